"""The market's small daily series: indices, flows by investor, the futures basis and program trading."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date, timedelta
from functools import partial
from typing import NamedTuple

import pyarrow as pa

from schemas.runs import Gap
from schemas.tables.declaration import Table
from schemas.tables.korea import BARS, FUTURES_BASIS, INDICES, MARKET_FLOWS, MARKETS, PROGRAM_TRADING
from tasks.sources.adapters import cnbc, daum, krx, naver
from tasks.sources.feed import Feed, Route, Sample
from tasks.sources.plans.gaps import gap, some_of, span_of
from tasks.sources.probing import due_from, of_day
from tasks.sources.services import CNBC, DAUM, KRX, NAVER
from tasks.sources.session import Session
from tasks.sources.source import Answers, Source, fill

HISTORY_DAYS = 270
JUST_NOW = timedelta(minutes=15)
"""What was fetched this recently is not fetched again, unless something is missing."""
_RECENT_DAYS = 5


Fetch = Callable[[str, Session, Sequence[date]], Answers[date]]


class Subject(NamedTuple):
    name: str
    feed: Feed[Fetch]
    history_days: int


class DailySeries(NamedTuple):
    table: Table
    subjects: tuple[Subject, ...]


def _feed(name: str, table: Table, probed: Sequence[str], *routes: Route[Fetch]) -> Feed[Fetch]:
    def probe(route: Route[Fetch], session: Session, _: Sample) -> str:
        day = due_from(route, session, table)
        # While the market trades, a route of one day has only today.
        days = [day] if route.lag_days else session.calendar.days(day, session.today)
        for subject in probed:
            answers = route.fetch(subject, session, days)
            newest = max((each for each, rows in answers.items() if isinstance(rows, pa.Table)), default=day)
            found = of_day(newest, answers)
        return f"{', '.join(probed)}: {found}"

    return Feed(name, routes, probe)


_INDICES = (*MARKETS, "KOSPI200")
# The portals send a year in a few requests where KRX needs one a day, so here KRX comes last.
INDEX_LEVELS = _feed(
    "indices",
    INDICES,
    _INDICES,
    Route(NAVER, naver.indices),
    Route(DAUM, daum.indices),
    Route(KRX, krx.indices, lag_days=2),
)
VOLATILITY = replace(
    _feed("VKOSPI", INDICES, ["VKOSPI"], Route(KRX, krx.indices, lag_days=2), Route(CNBC, cnbc.indices)),
    without="Reports do without it.",
    optional=True,
)
_OLD_FLOWS = Route[Fetch](NAVER, naver.market_flows, "old family")
BY_INVESTOR = _feed("market flows", MARKET_FLOWS, MARKETS, Route(DAUM, daum.market_flows), _OLD_FLOWS)
FUTURES_BY_INVESTOR = _feed("futures flows", MARKET_FLOWS, ["K200_FUTURES"], _OLD_FLOWS)
BASIS = _feed(
    "futures basis",
    FUTURES_BASIS,
    ["KOSPI200"],
    Route(NAVER, naver.futures_basis),
    Route(KRX, krx.futures_basis, lag_days=2),
)
# Only the old family has past days and exact amounts.
PROGRAMS = _feed(
    "program trading",
    PROGRAM_TRADING,
    MARKETS,
    Route(NAVER, naver.program_trading),
    Route(NAVER, naver.latest_program_trading, "latest day"),
)
SERIES = (
    DailySeries(
        INDICES, (*(Subject(name, INDEX_LEVELS, HISTORY_DAYS) for name in _INDICES), Subject("VKOSPI", VOLATILITY, 20))
    ),
    DailySeries(
        MARKET_FLOWS,
        (
            *(Subject(name, BY_INVESTOR, HISTORY_DAYS) for name in MARKETS),
            Subject("K200_FUTURES", FUTURES_BY_INVESTOR, HISTORY_DAYS),
        ),
    ),
    DailySeries(FUTURES_BASIS, (Subject("KOSPI200", BASIS, 59),)),
    DailySeries(PROGRAM_TRADING, tuple(Subject(name, PROGRAMS, 59) for name in MARKETS)),
)


def recent_days(session: Session) -> set[date]:
    """Sources still correct these."""
    latest = session.last_published(BARS)
    return set(session.calendar.days(session.calendar.shift(latest, 1 - _RECENT_DAYS), latest))


def series(plan: DailySeries, session: Session, first: date, last: date) -> list[Gap]:
    table, calendar = plan.table, session.calendar
    lacking: dict[str, list[date]] = {}
    held_to = None
    for subject, feed, history_days in plan.subjects:
        if not (days := calendar.days(calendar.shift(first, -history_days), session.last_published(table, last))):
            continue
        rows = session.held(table, days[0], days[-1], [subject]).select(["date", "provisional"]).to_pylist()
        held = {row["date"] for row in rows}
        again = {row["date"] for row in rows if row["provisional"]} | recent_days(session)
        if session.fetched_within(JUST_NOW, table, subject):
            again = set()
        sources = [Source(route, partial(route.fetch, subject)) for route in feed.routes]
        left = fill(session, table, sources, [day for day in days if day not in held or day in again], subject)
        if not feed.optional and (missing := [day for day in left if day not in held]):
            lacking[subject], held_to = missing, max(held, default=None)
    if not lacking:
        return []
    missing = sorted({day for each in lacking.values() for day in each})
    return [gap(session, table, some_of(list(lacking)), span_of(missing), subjects=lacking, held_to=held_to)]
