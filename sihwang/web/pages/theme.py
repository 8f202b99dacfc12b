"""One theme, as one run saw it: its members, its history and its stories."""

from datetime import date

from fastapi import APIRouter, HTTPException, Response
from markupsafe import Markup

from schemas.tables.korea import INDICES
from sihwang.web import headlines, plots
from sihwang.web.pages.themes import THEME_WORDS, closing_runs
from sihwang.web.rendering import render
from sihwang.web.vantage import At, Vantage
from tasks.features.business import ThemeReasons
from tasks.features.causes import theme_pattern
from tasks.features.indicators import Indicators, compute_indicators
from tasks.features.theme_members import LOOKBACK_DAYS, ThemeMembers, read_theme
from warehouse.prices import Panel, pct
from warehouse.queries.stocks import theme_rows

router = APIRouter()
STORY_DAYS, STORIES_A_DAY, HISTORY_SHOWN = 10, 3, 60


def _members(at: Vantage, name: str) -> ThemeMembers:
    def market() -> tuple[Panel, Indicators]:
        panel = at.view.panel(at.view.calendar.shift(at.price_day, -LOOKBACK_DAYS), at.price_day)
        if at.price_day not in panel.row_of:
            raise HTTPException(404, f"{at.price_day}의 시세가 없습니다.")
        return panel, compute_indicators(panel)

    panel, stocks = at.reader.keep("theme panel", (at.view.history, at.query), market)
    return read_theme(panel, stocks, at.membership, name, at.inputs.rules.themes)


def _against_kospi(at: Vantage, name: str, path_pct: dict[date, float]) -> Markup | None:
    if not (days := list(path_pct)):
        return None
    lines = [plots.line(name, days, list(path_pct.values()))]
    rows = at.view.table(INDICES, days[0], days[-1], ["KOSPI"], ["close"]).to_pylist()
    if days[0] in (closes := {row["date"]: row["close"] for row in rows}):
        moves = [pct(closes[day], closes[days[0]]) if day in closes else None for day in days]
        lines.append(plots.line("KOSPI", days, moves, color="var(--muted)"))
    return plots.returns("테마와 KOSPI의 누적 등락", lines)


@router.get("/themes/{name:path}")
def theme(at: At, name: str) -> Response:
    reader, membership = at.reader, at.membership
    if name not in membership.members:
        raise HTTPException(404, f"{at.day}의 테마 구성에 “{name[:60]}” 테마가 없습니다.")
    found = reader.keep(
        ("theme", name, at.query),
        (at.inputs.batch, reader.lake_state(), hash(membership.members[name])),
        lambda: _members(at, name),
    )
    graded = {(row["date"], row["slot"], row["revision"]): row for row in reader.ask(theme_rows, name)}
    runs = [run for day, run in closing_runs(reader).items() if day <= at.price_day][-HISTORY_SHOWN:]
    history = [(run, graded.get((run["date"], run["slot"], run["revision"]))) for run in runs]
    since, pattern = at.view.calendar.shift(at.price_day, 1 - STORY_DAYS), theme_pattern(name)
    names, reasons = {each.code: each.name for each in found.members if each.counts}, ThemeReasons(at.view)
    return render(
        "theme",
        at=at,
        kept_day=at.kept_day,
        name=name,
        it=found,
        words=THEME_WORDS,
        row=at.run and graded.get((at.day, at.run["slot"], at.run["revision"])),
        history=history,
        plot=_against_kospi(at, name, found.path_pct),
        parts=list(membership.parts[name]),
        membership=membership,
        reasons=[
            (each, reason)
            for each in found.members
            if (reason := next(filter(None, (reasons.of(each.code, part) for part in membership.parts[name])), None))
        ],
        on_the_theme=headlines.stories_matching(at.view, pattern, since, STORIES_A_DAY) if pattern else [],
        on_members=headlines.company_stories(at.view, names, since, STORIES_A_DAY),
        story_days=STORY_DAYS,
        stories_a_day=STORIES_A_DAY,
    )
