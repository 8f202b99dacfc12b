"""`analyze`: one stock's five agents on demand. Only fetching needs Prefect, so offline it starts no server."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from flows import clock
from flows.server.starting import prefect_server
from schemas.errors import UsageError
from schemas.runs import Gap
from schemas.settings import load_keys
from schemas.slots import Slot
from schemas.tables.korea import BARS
from schemas.timing import check_due, closed_day_text, cutoff_at, run_mode_at
from tasks.decisions.analysis import analyse_stocks, write_cases
from tasks.decisions.cases import StockCase
from tasks.decisions.context import settled_book
from tasks.decisions.deciding import is_left_out
from tasks.decisions.health import data_gaps
from tasks.decisions.stock_decision import StockDecision
from tasks.features.market import Market
from tasks.features.market_features import MarketFeatures
from tasks.llm.analyst import Analyst
from tasks.llm.job import Outcome
from tasks.runs.inputs import fix_inputs
from tasks.user_files.setup import Setup
from tasks.user_files.stocks import Stocks
from warehouse.batches import batches
from warehouse.ledger import Ledger, record_calls


@dataclass(frozen=True)
class Analysed:
    day: date
    slot: Slot
    decisions: list[StockDecision]
    cases: dict[str, Outcome[StockCase]]
    notes: list[str]


def _ingest(setup: Setup, wanted: Sequence[str], slot: Slot, day: date) -> list[Gap]:
    with prefect_server(setup.home) as server:
        from prefect import flow

        from flows.ingest import Ingestion

        @flow(name="analyze")
        def fetch() -> list[Gap]:
            ingestion = Ingestion(setup.home, setup.settings, load_keys(setup.home), setup.calendar)
            gaps, names = ingestion.market(slot, day, day), Stocks(setup.home).names
            gaps += ingestion.stocks(
                slot, day, day, {code: names[code] for code in Stocks(setup.home).codes(wanted) if code in names}
            )
            return gaps

        server.wait()
        return fetch()


def _latest_day(setup: Setup, slot: Slot) -> date:
    """Offline, the latest that is stored. Every result prints its date."""
    due = setup.calendar.latest_due(slot, clock.now())
    return (
        min(due, max((each.last for each in batches(setup.home, BARS)), default=due)) if setup.settings.offline else due
    )


def analyze(setup: Setup, wanted: Sequence[str], slot: Slot, day: date | None) -> Analysed:
    home, calendar = setup.home, setup.calendar
    day = day or _latest_day(setup, slot)
    if not calendar.is_open(day):
        raise UsageError(closed_day_text(calendar, day))
    check_due(calendar, slot, day, clock.now())
    fetch_gaps = [] if setup.settings.offline else _ingest(setup, wanted, slot, day)
    codes, moment, close = Stocks(setup.home).codes(wanted), clock.now(), calendar.price_day(slot, day)
    cutoff = cutoff_at(calendar, slot, day, moment)
    is_latest = day == calendar.latest_due(slot, moment)
    view = setup.history().as_of(cutoff, hindsight=is_latest)
    market = Market(view, MarketFeatures(view, close, close, setup.user_files.themes, setup.rules), close)
    Stocks(home).require_bars(codes, market.names, close)
    notes = [gap.english for gap in data_gaps(market, slot, fetch_gaps)]
    if is_latest and cutoff < moment and slot is not Slot.MORNING:
        notes.append(
            f"This knows only what was out by {cutoff:%Y-%m-%d %H:%M} in Seoul. "
            "For the night's flows, filings and news, give --slot morning."
        )
    # After the next open a new run would be a replay, but the book that counts is that of the published one.
    ledger = Ledger(home, day)
    mode = run.mode if (run := ledger.current(day, slot)) else run_mode_at(calendar, slot, day, moment)
    # The book needs no themes, so a day before their first snapshot is not refused.
    inputs = fix_inputs(setup, view.history, ledger, slot, day, mode, cutoff, hindsight=True)
    book, views = settled_book(market, inputs), inputs.past.carry.views
    with Analyst(setup.settings.llm, load_keys(home), home.cache) as analyst:
        held = setup.user_files.holdings
        decisions = analyse_stocks(market, codes, analyst, inputs.capital_krw, cutoff, held, views, book, day)
        cases = write_cases(market, decisions, analyst, day, views)
    notes += (
        f"{each.name} is not eligible, so it is judged as if watched. A report may give it a PASS for that alone."
        for each in decisions
        if is_left_out(each.stock, book, inputs.user_files)
    )
    record_calls(home, day, "analyze", analyst.attempts)
    return Analysed(day, slot, decisions, cases, [*notes, *filter(None, [analyst.trouble])])
