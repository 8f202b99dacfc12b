"""One stock, as one run saw it: the user's position and order first."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import groupby
from operator import itemgetter
from typing import Annotated, Any, Literal

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import RedirectResponse

from schemas.agents import ChartFields
from schemas.codes import normal_code
from schemas.errors import BadFileError, MissingBarsError
from schemas.settings import LlmSettings, load_keys
from schemas.tables.earnings import EARNINGS
from schemas.tables.korea import FINANCIALS, company_code
from schemas.user_files import Holding, RealTrade
from schemas.verdicts import Verdict
from sihwang.web import headlines
from sihwang.web.cached_reader import CachedReader
from sihwang.web.pages.stocks import stock_index
from sihwang.web.rendering import render
from sihwang.web.stock_chart import stock_chart
from sihwang.web.vantage import At, Vantage
from tasks.decisions.analysis import analyse_stocks
from tasks.decisions.context import open_market
from tasks.decisions.deciding import is_left_out
from tasks.features.business import present_business
from tasks.features.companies import read_companies
from tasks.features.levels import PROFILE_DAYS
from tasks.features.results import in_order
from tasks.features.statements import BASIS_NAMES, ReleasedQuarter, read_statements
from tasks.llm.analyst import Analyst
from tasks.report.candles import SHOWN_DAYS, Level
from tasks.report.chart_specs import (
    ChartedVerdict,
    choose_charts,
    holding_levels,
    verdict_levels,
    verdict_of,
    with_estimates,
)
from tasks.report.prices import ChartPrices, read_prices
from tasks.runs.ledger_rows import verdict_row
from tasks.user_files.editing import StockFile, position_stamp
from tasks.user_files.files import HOLDINGS, FileReader
from tasks.user_files.stocks import Stocks
from warehouse.issuers import issuer_rows
from warehouse.prices import Series
from warehouse.queries.stocks import PastVerdict, stock_rows
from warehouse.rows import VerdictRow
from warehouse.trades import recorded_trades

router = APIRouter()
SPANS_DAYS = (SHOWN_DAYS, PROFILE_DAYS, 250)
STORIES_A_DAY = 2
Done = Literal["trade", "repeat", "stop", "watch", "unwatch"]


@dataclass(frozen=True)
class JudgedStock:
    row: ChartedVerdict
    verdict: Verdict
    chart: ChartFields
    agents: dict[str, Any]
    is_ineligible: bool = False
    """A report would give it a PASS for that alone. Asking for it lifts that rule, as watching it does."""

    @classmethod
    def of(cls, row: VerdictRow, results: Sequence[str]) -> "JudgedStock":
        agents = {each["domain"]: each for each in map(json.loads, results)}
        chart = ChartFields.model_validate(agents["chart"]["domain_specific"] if "chart" in agents else {})
        return cls(with_estimates([row], results)[0], verdict_of(row), chart, agents)


@dataclass(frozen=True)
class OwnPosition:
    """As the user's files have it now, whatever a report saw."""

    held: Holding | None
    is_watched: bool
    trades: list[RealTrade]
    stamp: str


def _own_position(reader: CachedReader, code: str) -> OwnPosition | None:
    """None if the holding cannot be read."""
    stocks, trades = Stocks(reader.home), [each for each in reader.ask(recorded_trades) if each.code == code]
    try:
        held = StockFile(stocks, HOLDINGS).held(code)
    except (BadFileError, OSError):
        return None
    return OwnPosition(held, code in FileReader(stocks).watchlist(), trades, position_stamp(code, held, trades))


def judge_by_rule(at: Vantage, code: str) -> JudgedStock | None:
    """On what the page's run saw. Nothing is recorded. None if the stock has no bar that day."""
    inputs, home = at.inputs, at.reader.home
    try:
        state = at.view.history, inputs.model_dump_json()
        market = at.reader.keep("market", state, lambda: open_market(at.view.history, inputs))
    except MissingBarsError:
        return None
    with Analyst(LlmSettings(), load_keys(home), home.cache) as analyst:
        held, capital_krw = inputs.user_files.holdings, inputs.capital_krw
        for decision in analyse_stocks(market, [code], analyst, capital_krw, inputs.cutoff, held, {}, at.book, at.day):
            results = [each.model_dump_json() for each in decision.analysis.results]
            is_ineligible = is_left_out(decision.stock, at.book, inputs.user_files)
            return replace(JudgedStock.of(verdict_row(decision), results), is_ineligible=is_ineligible)
    return None


def _prices(at: Vantage, code: str, days: int) -> ChartPrices | None:
    """Of a stock that was delisted long before, its last."""

    def up_to(last: date) -> ChartPrices | None:
        return read_prices(at.view, [code], last, max(days + 1, PROFILE_DAYS)).get(code)

    def read() -> ChartPrices | None:
        if prices := up_to(at.price_day):
            return prices
        listed = stock_index(at.reader).listed.get(code)
        return up_to(listed["last_day"]) if listed and listed["last_day"] < at.price_day else None

    return at.reader.keep(("prices", code, at.query, days), (at.inputs.batch, at.reader.lake_state()), read)


def _levels(at: Vantage, code: str, judged: JudgedStock | None) -> tuple[str, list[Level]]:
    """Those of the report's own chart, if it has one, and whose they are unless the verdict's."""
    specs = choose_charts(at.book, [judged.row] if judged else [])
    charted = ((each.role, each.levels) for each in specs if each.code == code)
    return next(charted, ("", verdict_levels(judged.row) if judged else []))


def _stretches(at: Vantage, history: list[PastVerdict]) -> list[list[PastVerdict]]:
    """Consecutive runs with the same verdict, the latest first. Only current revisions count."""
    runs = {(run["date"], run["slot"]): run["revision"] for run in at.reader.revisions()}
    by_run = {(row["date"], row["slot"], row["revision"]): row for row in history}
    rows = [row for key, revision in reversed(runs.items()) if (row := by_run.get((*key, revision)))]
    return [list(alike) for _, alike in groupby(rows, itemgetter("verdict"))]


def _untraded_since(series: Series) -> date | None:
    quiet = next((count for count, volume in enumerate(series.volume[::-1]) if volume), len(series.days))
    return series.days[-quiet] if quiet else None


def _company(at: Vantage, code: str) -> dict[str, object]:
    view = at.view
    companies, warned_on = read_companies(view)
    company = next((row for row in (companies.rows if companies else ()) if row.code == code), None)
    releases = in_order(issuer_rows(view, EARNINGS, code))
    statements = read_statements(issuer_rows(view, FINANCIALS, code), at.price_day, releases)
    quarters = statements.quarters.values() if statements else ()
    return {
        # A snapshot from later knows which stocks went on to be halted.
        "warning": company.warning if company and companies and not companies.hindsight else None,
        "warned_on": warned_on,
        "business": present_business(view, code, company, companies),
        "themes": at.membership.themes_of.get(company_code(code), ()),
        "statements": statements,
        "basis": statements and BASIS_NAMES[statements.latest.basis],
        "released": {row.period_end for row in quarters if isinstance(row, ReleasedQuarter) and row.filed_on},
    }


def stock_page(
    at: Vantage, code: str, days: int = SHOWN_DAYS, *, judge: bool = False, status: int = 200, **outcome: Any
) -> Response:
    """`outcome` is what came of a form."""
    reader, prices = at.reader, _prices(at, code, days)
    held = next((each for each in at.book.holdings if each.code == code), None)
    if prices or held:
        name = prices.series.name if prices else held.name if held else code
    elif listed := stock_index(reader).listed.get(code):
        name = listed["name"]
    else:
        raise HTTPException(404, f"저장된 시세에 {code[:20]} 종목이 없습니다.")
    rows = reader.keep(("stock", code, at.query), reader.state(), lambda: stock_rows(reader.home, code, at.run))
    is_outside = judge and code not in at.verdicts
    if code in at.verdicts:
        judged: JudgedStock | None = JudgedStock.of(at.verdicts[code], rows["results"])
        plan = next((each.plan for each in at.book.plans if each.code == code), None)
    else:
        judged = judge_by_rule(at, code) if judge else None
        plan = judged.chart.plan if judged and judged.row["verdict"] != "GO" else None
    first = prices.series.days[-days:][0] if prices else at.price_day
    filings = headlines.filings(at.view, code, first)
    stories = headlines.company_stories(at.view, {code: name}, first, STORIES_A_DAY)
    own = _own_position(reader, code) if at.is_current else None
    is_changed = bool(own and own.held != (held.entered if held else None))
    levels_of, levels = _levels(at, code, judged)
    if is_changed and own and (now := own.held):
        levels_of, levels = "지금 내 보유", holding_levels(now.target, now.cost, now.stop)
    elif is_changed:
        levels_of, levels = "", verdict_levels(judged.row) if judged else []
    return render(
        "stock",
        status,
        **{"done": None, "refused": None} | outcome,
        at=at,
        kept_day=at.kept_day,
        code=code,
        name=name,
        series=prices and prices.series,
        untraded_since=prices and _untraded_since(prices.series),
        chart=prices and stock_chart(prices, levels, days, filings, stories),
        levels_of=levels_of,
        stories_a_day=STORIES_A_DAY,
        spans=SPANS_DAYS,
        held=held,
        order=[row for row in (at.sheet.rows_of(code) if at.sheet else ()) if row.side != "WATCH"],
        paper=next((each for each in at.book.positions if each.code == code), None),
        own=own,
        is_changed=is_changed,
        judged=judged,
        plan=plan,
        is_outside=is_outside,
        open_has_passed=reader.clock() >= at.view.calendar.live_until(at.inputs.slot, at.day),
        filings=filings,
        stories=stories,
        stretches=_stretches(at, rows["history"]),
        **_company(at, code),
    )


@router.get("/stocks/{code}")
def stock(
    request: Request,
    at: At,
    code: str,
    days: Annotated[int, Query(ge=5, le=SPANS_DAYS[-1])] = SHOWN_DAYS,
    judge: bool = False,
    done: Done | None = None,
) -> Response:
    if (normal := normal_code(code)) != code and normal.isalnum():
        return RedirectResponse(f"/stocks/{normal}?{request.url.query}".removesuffix("?"), 303)
    return stock_page(at, code, days, judge=judge, done=done)
