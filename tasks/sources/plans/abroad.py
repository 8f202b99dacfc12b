"""Prices outside Korea, and the CFTC's positions."""

from collections.abc import Callable, Iterable
from datetime import date, datetime, timedelta
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from schemas.calendar import DAY, US_CALENDAR
from schemas.runs import Gap
from schemas.tables.abroad import COT, GLOBAL_PRICES
from schemas.tables.publication import FRED_SERIES
from tasks.sources.adapters import cboe, cftc, fred, yahoo
from tasks.sources.feed import Feed, Route, Sample
from tasks.sources.plans.daily import JUST_NOW
from tasks.sources.plans.gaps import gap, some_of
from tasks.sources.probing import MONTH, up_to
from tasks.sources.services import CBOE, CFTC, FRED, YAHOO
from tasks.sources.session import Session
from tasks.sources.source import WHOLE, as_a_whole, fill, fresh, part_by_part

SYMBOLS = (
    "^GSPC",
    "^IXIC",
    "^SOX",
    "^DJI",
    "^VIX",
    "^VIX3M",
    "KRW=X",
    "ES=F",
    "NQ=F",
    "^TNX",
    "CL=F",
    "GC=F",
    *sorted(FRED_SERIES),
)
_STAND_INS = {"DGS10": "^TNX", "DCOILWTICO": "CL=F", "^TNX": "DGS10", "CL=F": "DCOILWTICO"}
HISTORY = timedelta(days=400)
_COT_HISTORY = timedelta(weeks=157)
_GRACE = timedelta(minutes=30)
_USUAL_LAG_DAYS = {"DCOILWTICO": 7} | dict.fromkeys(FRED_SERIES - {"DCOILWTICO"}, 2)
"""Beyond the publication rule: oil is posted weekly, and bonds have holidays that stocks do not."""
_HOLIDAY_SLACK = timedelta(days=5)
_BENCHMARK_CONTRACT = "S&P 500"


def latest_due(session: Session, symbol: str, last: date) -> date:
    """The newest close that a sound source has by now."""
    day = US_CALENDAR.on_or_before(min(last, session.today))
    while GLOBAL_PRICES.knowable.rule(session.calendar, day, symbol) + _GRACE > session.clock():
        day = US_CALENDAR.shift(day, -1)
    # Other exchanges keep other holidays, and so do currencies and bonds.
    slack = _HOLIDAY_SLACK if "." in symbol else DAY if symbol.endswith("=X") or symbol == "^TNX" else timedelta()
    return US_CALENDAR.on_or_before(US_CALENDAR.shift(day, -_USUAL_LAG_DAYS.get(symbol, 0)) - slack)


Prices = Callable[[Session, str, date, date], pa.Table]


def _probe(symbol: str, route: Route[Prices], session: Session, _: Sample) -> str:
    rows = route.fetch(session, symbol, session.today - MONTH, session.today)
    return up_to(fresh(rows, US_CALENDAR.shift(latest_due(session, symbol, session.today), -route.lag_days)))


PRICES: Feed[Prices] = Feed("prices", (Route(YAHOO, yahoo.daily_prices),), partial(_probe, "^GSPC"))
YIELDS: Feed[Prices] = Feed(
    "yields",
    (Route(FRED, fred.first_published, "as first published", ("fred_api_key",)), Route(FRED, fred.latest_revision)),
    partial(_probe, "DGS10"),
    "The 10-year yield and oil come from yahoo.",
)
_FROM_CBOE = Route(CBOE, cboe.daily_prices, lag_days=1)
VIX: Feed[Prices] = Feed("VIX", (*PRICES.routes, _FROM_CBOE), partial(_probe, "^VIX"))
# Yahoo's VIX3M can stop for weeks, but at 07:30 in Seoul only Yahoo has last night's close.
VIX3M: Feed[Prices] = Feed("VIX3M", (_FROM_CBOE, *PRICES.routes), partial(_probe, "^VIX3M"))


def daily_prices(session: Session, symbols: Iterable[str], first: date, last: date) -> list[str]:
    """Bring `global_prices` up to date for Yahoo symbols and FRED series. Returns those that could not be.

    A symbol that lacks anything is fetched over the whole range, in one request. A split rewrites its past, so
    Yahoo is also asked again for every day that it gave before.
    """
    symbols = list(dict.fromkeys(symbols))
    ever = session.held(GLOBAL_PRICES, subjects=symbols)
    held = ever.filter((pc.field("date") >= first) & (pc.field("date") <= last))

    def is_due(symbol: str) -> bool:
        rows = held.filter(pc.equal(held["symbol"], symbol))
        days = rows["date"].to_pylist()
        if not days or max(days) < latest_due(session, symbol, last):
            return True
        if session.fetched_within(JUST_NOW, GLOBAL_PRICES, symbol):
            return False
        has_holes = len(days) < 0.9 * len(US_CALENDAR.days(first, max(days)))
        may_have_more = max(days) < last and session.today - last < _HOLIDAY_SLACK
        return bool(has_holes or may_have_more or pc.any(rows["provisional"]).as_py())

    def prices(fetch: Prices, session: Session, symbol: str) -> pa.Table:
        return fresh(fetch(session, symbol, first, last), latest_due(session, symbol, last))

    def restated(fetch: Prices, session: Session, symbol: str) -> pa.Table:
        given = ever.filter((pc.field("symbol") == symbol) & (pc.field("source") == YAHOO.name))
        days = [first, last, *given["date"].to_pylist()]
        return fresh(fetch(session, symbol, min(days), max(days)), latest_due(session, symbol, last))

    def volatility(fetch: Prices, session: Session, symbol: str) -> pa.Table:
        rows = fetch(session, symbol, first, last)
        # VIX is also calculated on some holidays, and VIX3M is not.
        days = set(US_CALENDAR.days(first, last))
        if fetch is not _FROM_CBOE.fetch:
            stored = session.held(GLOBAL_PRICES, first, last, [symbol])
            days -= set(stored.filter(pc.field("source") == CBOE.name)["date"].to_pylist())
        wanted = rows.filter(pc.is_in(rows["date"], pa.array(days, pa.date32())))
        return fresh(wanted, latest_due(session, symbol, last), rows)

    due, left = [symbol for symbol in symbols if is_due(symbol)], []
    for sources, carried in (
        (part_by_part(PRICES, restated), {*symbols} - {"^VIX", "^VIX3M", *FRED_SERIES}),
        (part_by_part(VIX, volatility), {"^VIX"}),
        (part_by_part(VIX3M, volatility), {"^VIX3M"}),
        (part_by_part(YIELDS, prices), FRED_SERIES),
    ):
        left += fill(session, GLOBAL_PRICES, sources, [symbol for symbol in due if symbol in carried])
    newest = {
        row["symbol"]: row["date_max"] for row in held.group_by("symbol").aggregate([("date", "max")]).to_pylist()
    }
    return [
        symbol
        for symbol in left
        if symbol in yahoo.NIGHT_FUTURES or newest.get(symbol, date.min) < latest_due(session, symbol, last)
    ]


def global_prices(session: Session, first: date, last: date, extra_symbols: Iterable[str] = ()) -> list[Gap]:
    failed = daily_prices(session, (*SYMBOLS, *extra_symbols), first - HISTORY, last)
    lacking = [symbol for symbol in failed if _STAND_INS.get(symbol, symbol) in failed]
    return [gap(session, GLOBAL_PRICES, some_of(lacking), subjects=lacking)] if lacking else []


def latest_report(session: Session, by: datetime) -> date:
    """The Tuesday of the newest report that was due by then."""
    tuesday = by.date() - DAY * ((by.weekday() - 1) % 7)
    while COT.knowable.rule(session.calendar, tuesday) + _GRACE > by:
        tuesday -= 7 * DAY
    return tuesday


Positions = Callable[[Session, date], pa.Table]


def _positions(fetch: Positions, session: Session, first: date, due: date) -> pa.Table:
    rows = fetch(session, first)
    # When Tuesday is a holiday, positions are Monday's.
    return fresh(rows, due - DAY, rows.filter(pc.equal(rows["contract"], _BENCHMARK_CONTRACT)))


def _probe_positions(route: Route[Positions], session: Session, _: Sample) -> str:
    return up_to(_positions(route.fetch, session, session.today - 2 * MONTH, latest_report(session, session.clock())))


POSITIONS: Feed[Positions] = Feed("positions", (Route(CFTC, cftc.positions),), _probe_positions)


def cot(session: Session, first: date, last: date) -> list[Gap]:
    due = latest_report(session, min(session.clock(), session.calendar.closes_at(last)))
    weeks = session.held(COT, first - 7 * DAY * 2, last, [_BENCHMARK_CONTRACT])["date"].to_pylist()
    if weeks and max(weeks) >= due - DAY and min(weeks) <= first:
        return []
    sources = as_a_whole(POSITIONS, lambda fetch, session: _positions(fetch, session, first - _COT_HISTORY, due))
    return [gap(session, COT, held_to=max(weeks, default=None))] if fill(session, COT, sources, [WHOLE]) else []
