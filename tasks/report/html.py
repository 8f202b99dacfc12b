"""A report as one self-contained page, drawn from the rows that the ledger keeps of its run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args
from urllib.parse import urlencode

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from schemas.facts import Measure, show
from schemas.home import Home
from schemas.inputs import Carry, RunInputs
from schemas.links import web_address
from schemas.orders import OrderSheet, SheetRow
from schemas.slots import Slot
from schemas.tables.korea import BARS, THEMES
from schemas.verdicts import CALL_NAMES
from tasks.compiled_templates import CompiledTemplates
from tasks.features.levels import PROFILE_DAYS
from tasks.features.membership import build_membership
from tasks.features.themes import Grade
from tasks.report.candles import candle_chart
from tasks.report.chart_specs import ChartSpec, choose_charts, with_estimates
from tasks.report.links import Links, stock_address, theme_address
from tasks.report.prices import read_prices
from tasks.report.prose import prose, sections
from warehouse.as_of import History, View
from warehouse.queries.orders import order_sheet
from warehouse.queries.revisions import find_report, revision_rows
from warehouse.rows import RevisionRows, ThemeRow

if TYPE_CHECKING:
    from tasks.features.market import Market
    from warehouse.ledger import RunRows

_TEMPLATES = Path(__file__).parent / "templates"
MAX_BYTES = 1_500_000
FRAME_BYTES = 60_000
"""Kept for the style sheet and the theme map."""
TILES_PER_GRADE = 8
_HEAT_STEPS_PCT = (0.005, 1, 2.5, 5)


@dataclass(frozen=True)
class Drawn:
    title: Markup
    body: Markup


def _heat(return_pct: float | None) -> str:
    steps = sum(abs(return_pct or 0) >= step for step in _HEAT_STEPS_PCT)
    return f"heat{steps} {'rose' if (return_pct or 0) > 0 else 'fell'}"


def _figure(value: float | None, measure: Measure) -> Markup:
    return prose(show(value, measure))


def html_environment(*folders: Any) -> Environment:
    """The report's templates and filters, after those in `folders`."""
    environment = Environment(
        loader=FileSystemLoader([*folders, _TEMPLATES], encoding="utf-8"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        bytecode_cache=CompiledTemplates(__file__),
    )
    environment.filters |= {each.value: partial(_figure, measure=each) for each in Measure if each != "count"}
    environment.filters |= {"prose": prose, "heat": _heat, "call": CALL_NAMES.get, "web_address": web_address}
    environment.filters |= {"stock_address": stock_address, "theme_address": theme_address}
    return environment


_environment = cache(html_environment)


def _render(template: str, **values: object) -> Markup:
    return Markup(_environment().get_template(f"{template}.html.j2").render(values))


@cache
def style_sheet() -> Markup:
    return Markup((_TEMPLATES / "report.css").read_text(encoding="utf-8"))


def theme_map(themes: Sequence[ThemeRow], query: str | None = None, words: dict[str, str] | None = None) -> Markup:
    """Every LEADING group, and the strongest of each other grade. With `query`, which names a run, they are links."""
    ranked, bands = sorted(themes, key=lambda row: (-row["comp"], row["theme"])), []
    for grade in get_args(Grade):
        if rows := [row for row in ranked if row["grade"] == grade]:
            bands.append((grade, len(rows), rows if grade == "LEADING" else rows[:TILES_PER_GRADE]))
    widest = max((row["share_pct"] for _, _, rows in bands for row in rows), default=0) or 1
    return _render("theme_map", bands=bands, widest=widest, query=query, words=words or {})


def _charts(specs: Sequence[ChartSpec], view: View, day: date, room: int) -> dict[str, Markup]:
    """By code, as many as fit in `room` bytes."""
    known, charts = read_prices(view, [spec.code for spec in specs], day, PROFILE_DAYS), {}
    for spec in specs:
        prices = known.get(spec.code)
        chart = prices and candle_chart(prices, spec.levels)
        html = _render("stock_chart", it=spec, series=prices and prices.series, chart=chart, day=day)
        if (room := room - len(html.encode())) < 0:
            break
        charts[spec.code] = html
    return charts


def _header(sheet: OrderSheet, charts: dict[str, Markup]) -> Markup:
    """Each row takes its chart out of `charts`. A holding's marks the user's own levels, so no GO shows it."""
    held = {row.code for row in sheet.rows if row.is_holding}

    def chart_of(row: SheetRow) -> str:
        return charts.pop(row.code, "") if row.is_holding or row.code not in held else ""

    return _render("header", it=sheet, chart_of=chart_of)


def _draw(rows: RevisionRows, sheet: OrderSheet | None, view: View, day: date, query: str | None = None) -> Drawn:
    """`day` is the last close that the run saw. A run with no sheet shows its header's Markdown."""
    markdown, _, footer = rows.run["report"].rpartition("\n---\n")
    header, *units = sections(markdown)
    verdicts = with_estimates(rows.verdicts, [row["result"] for row in rows.agent_results if row["domain"] == "chart"])
    specs = choose_charts(Carry.model_validate_json(rows.run["tracking"]).book, verdicts)
    room = MAX_BYTES - FRAME_BYTES - 2 * len(header.html.encode()) - sum(len(each.html.encode()) for each in units)
    charts = _charts(specs, view, day, room)
    left_out = len(specs) - len(charts)
    body = _render(
        "body",
        title=header.title,
        is_replay=rows.run["book"] == "replay",
        header=_header(sheet, charts) if sheet else header.html,
        units=units,
        charts=list(charts.values()),
        left_out=left_out,
        theme_map=theme_map(rows.themes, query),
        day=day,
        footer=footer.strip(),
    )
    return Drawn(header.title, body)


def _links(rows: RevisionRows, inputs: RunInputs, view: View, day: date, query: str) -> Links:
    listed = view.table(BARS, day, day, columns=["name"])
    analysed = {row["code"]: row["name"] for row in rows.verdicts}
    stocks = dict(zip(listed["code"].to_pylist(), listed["name"].to_pylist(), strict=True)) | analysed
    themes = build_membership(view.snapshot(THEMES), inputs.user_files.themes, inputs.rules.themes).parts
    return Links(stocks, analysed, {*themes, *(row["theme"] for row in rows.themes)}, query)


def _page(drawn: Drawn) -> str:
    return str(_render("report", it=drawn, style=style_sheet()))


def draw_stored(home: Home, day: date, slot: Slot, revision: int | None = None, *, linked: bool = False) -> Drawn:
    """The page's content. With `linked`, each stock and theme leads to the viewer's page on it, as of this run."""
    rows = revision_rows(home, day, slot, revision)
    inputs = RunInputs.model_validate_json(rows.run["inputs"])
    view = History(home, inputs.calendar.build(), inputs.batch).as_of(inputs.cutoff, hindsight=inputs.hindsight)
    sheet, last_close = order_sheet(home, day, slot, revision), view.calendar.price_day(slot, day)
    if not linked:
        return _draw(rows, sheet, view, last_close)
    query = urlencode({"date": day, "slot": slot} | ({"revision": revision} if revision else {}))
    drawn = _draw(rows, sheet, view, last_close, query)
    return replace(drawn, body=_links(rows, inputs, view, last_close, query).added_to(drawn.body))


def page_of(home: Home, day: date, slot: Slot, revision: int | None = None) -> str:
    """Any stored revision, by default the current one, with the prices that its run could see."""
    drawn = draw_stored(home, day, slot, revision)
    if revision and revision < (current := find_report(home, day, slot)["revision"]):
        mark = Markup('<p class="notice"><b>예전 판({}판)입니다.</b> 이 내용은 {}판으로 바뀌었습니다.</p>')
        drawn = Drawn(Markup("예전 판: ") + drawn.title, mark.format(revision, current) + drawn.body)
    return _page(drawn)


def report_html(rows: "RunRows", market: "Market") -> str:
    """Of a run in hand, from the rows that the ledger is about to get."""
    return _page(_draw(rows, rows.sheet, market.view, market.day))


def note_html(markdown: str) -> str:
    """Markdown under one title, such as a test message, with a report's look."""
    note = sections(markdown)[0]
    return _page(Drawn(note.title, Markup("<h1>{}</h1>{}").format(note.title, note.html)))
