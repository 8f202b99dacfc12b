"""The arena's leaderboards, and the page that tells an agent how to take part."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from fastapi.responses import PlainTextResponse

from schemas.arena import Asset, Leaderboard, Season
from schemas.calendar import SEOUL
from schemas.errors import SihwangError
from schemas.rules import DEFAULT
from sihwang.web import plots
from sihwang.web.cached_reader import CachedReader, Reader
from sihwang.web.rendering import FOLDER, render
from tasks.arena.briefing import RIVALS_SHOWN, RULES_IN_WORDS
from tasks.arena.seasons import find_season
from tasks.arena.standings import leaderboard
from tasks.scoring.replay import Replay, replay_rules
from tasks.scoring.rules import BUY_AND_HOLD, ENSEMBLE, RULES
from warehouse.arena import seasons

router = APIRouter()
Name = Annotated[str | None, Query(max_length=40)]
RULE_NAMES = {rule.name: rule.korean for rule in RULES}


def _curves(board: Leaderboard) -> list[plots.Trace]:
    scored = [each for each in board.standings if each.curve_pct]
    rivals = [each for each in scored if each.kind != "baseline"][:RIVALS_SHOWN]
    if not rivals:
        return []
    # plotly.js ignores a time's zone.
    times = [each.astimezone(SEOUL) for each in board.times]
    return [
        *(plots.line(each.name, times, each.curve_pct) for each in rivals),
        *(
            plots.line(RULE_NAMES[each.name], times, each.curve_pct, dash="dot", width=1.5)
            for each in scored
            if each.kind == "baseline"
        ),
    ]


def _rule_curves(replay: Replay) -> list[plots.Trace]:
    """Two rules stand out; the rest show the spread."""
    curves = []
    for each in replay.results:
        if each.performance:
            curve = plots.line(each.korean, replay.days, each.performance.curve_pct)
            faint = {"line": {"width": 1, "color": "var(--faint)"}, "showlegend": False}
            curves.append(curve if each.rule in (BUY_AND_HOLD.name, ENSEMBLE.name) else curve | faint)
    return sorted(curves, key=lambda curve: "showlegend" not in curve)


def _read(reader: CachedReader, season: Season, asset: Asset) -> dict[str, Any]:
    view = reader.view()
    board, replay, no_replay = leaderboard(view, season, asset), None, None
    try:
        replay = replay_rules(view, asset.symbol, None, None, DEFAULT.tracking, asset.fee_pct)
    except SihwangError as error:
        no_replay = str(error)
    curves, line = _curves(board), board.luck_line
    return {
        "board": board,
        "plot": curves and plots.returns("참가자의 누적 수익률", curves, line.return_pct if line else None),
        "replay": replay,
        "no_replay": no_replay,
        "rules_plot": replay and plots.returns("참고 규칙의 누적 수익률", _rule_curves(replay), replay.luck_line_pct),
    }


@router.get("/arena")
def arena(reader: Reader, season: Name = None, asset: Name = None) -> Response:
    now = reader.clock()
    if not (known := reader.ask(seasons)):
        return render("arena", season=None)
    running = [each.name for each in known if each.phase(now) == "running"]
    name = season or next(reversed(running), None)
    state = reader.state(), reader.half_hour()
    found = reader.keep(("season", name), state, lambda: find_season(reader.home, name, now))
    chosen = found.asset(asset) if asset else found.assets[0]
    values = reader.keep(f"arena {found.name} {chosen.symbol}", state, lambda: _read(reader, found, chosen))
    return render("arena", season=found, seasons=known, rules=RULES_IN_WORDS["ko"], rule_names=RULE_NAMES, **values)


@router.get("/llms.txt")
def llms_txt(reader: Reader) -> Response:
    listed = [
        f"{each.name} ({each.phase(reader.clock())}): {each.first} to {each.last}, "
        + ", ".join(asset.symbol for asset in each.assets)
        for each in reader.ask(seasons)
    ]
    lists = RULES_IN_WORDS | {"seasons": listed or ["None yet. 아직 없습니다."]}
    text = (FOLDER / "templates" / "llms.txt").read_text(encoding="utf-8")
    return PlainTextResponse(
        text.format(**{name: "\n".join(f"- {line}" for line in lines) for name, lines in lists.items()})
    )
