"""`analyze`: one stock's five agents on demand. Only fetching needs Prefect, so offline it starts no server."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from flows import clock
from flows.server import prefect_server
from schemas.errors import UsageError
from schemas.runs import Gap
from schemas.settings import load_keys
from schemas.slots import Slot
from schemas.tables.korea import BARS
from tasks.agents.analyst import Analyst
from tasks.book.stocks import Stocks
from tasks.desk.analysis import analyse_stocks
from tasks.desk.cards import Card
from tasks.desk.freezing import Setup
from tasks.desk.health import data_gaps
from tasks.desk.records import call_rows
from tasks.desk.timing import check_due, closed_day_text, cutoff_at
from tasks.features.market import Market
from tasks.features.tape import Tape
from warehouse.batches import batches
from warehouse.ledger import record_calls


@dataclass(frozen=True)
class Analysed:
    day: date
    slot: Slot
    cards: list[Card]
    notes: list[str]


def _codes(setup: Setup, wanted: Sequence[str]) -> list[str]:
    stocks, codes = Stocks(setup.home), []
    for text in wanted:
        try:
            codes.append(stocks.code(text))
        except ValueError as error:
            raise UsageError(f"{text!r} {error}") from None
    return codes


def _ingest(setup: Setup, wanted: Sequence[str], slot: Slot, day: date) -> list[Gap]:
    with prefect_server(setup.home) as server:
        from prefect import flow

        from flows.ingest import Ingestion

        @flow(name="analyze")
        def fetch() -> list[Gap]:
            ingestion = Ingestion(setup.home, setup.settings, load_keys(setup.home), setup.calendar)
            gaps, names = ingestion.market(slot, day, day), Stocks(setup.home).names
            gaps += ingestion.stocks(
                slot, day, day, {code: names[code] for code in _codes(setup, wanted) if code in names}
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
    codes, moment, close = _codes(setup, wanted), clock.now(), calendar.price_day(slot, day)
    cutoff = cutoff_at(calendar, slot, day, moment)
    is_latest = day == calendar.latest_due(slot, moment)
    view = setup.history().as_of(cutoff, hindsight=is_latest)
    market = Market(view, Tape(view, close, close, setup.user_book.themes, setup.rules), close)
    if unknown := next((code for code in codes if code not in market.names), None):
        stocks = Stocks(home)
        if unknown in stocks.names:
            raise UsageError(f"{stocks.label(unknown)} has no bar on {close}: it was delisted, or not yet listed.")
        raise UsageError(f"{unknown} has no bar on {close}.{stocks.nearest(unknown, market.names)}")
    notes = [gap.text for gap in data_gaps(market, slot, fetch_gaps)]
    if is_latest and cutoff < moment and slot is not Slot.MORNING:
        notes.append(
            f"This knows only what was out by {cutoff:%Y-%m-%d %H:%M} in Seoul. "
            "For the night's flows, filings and news, give --slot morning."
        )
    with Analyst(setup.settings.llm, load_keys(home), home.cache) as analyst:
        cards = analyse_stocks(market, codes, analyst, setup.settings.capital_krw, cutoff)
    record_calls(home, day, "analyze", call_rows(analyst.attempts))
    return Analysed(day, slot, cards, [*notes, *filter(None, [analyst.trouble])])
