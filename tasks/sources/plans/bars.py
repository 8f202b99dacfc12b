"""Daily bars: final history where it exists, provisional rows for the days that it has not reached."""

from collections.abc import Callable, Sequence
from datetime import date, timedelta
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from schemas.runs import Gap
from schemas.tables.korea import BARS
from tasks.sources.adapters import fdr_cache, krx, marcap
from tasks.sources.feed import Feed, Listed, Route, Sample
from tasks.sources.listing import Quote
from tasks.sources.plans import same_day, stock_by_stock
from tasks.sources.plans.bar_checks import checked, fractions
from tasks.sources.plans.daily import HISTORY_DAYS, JUST_NOW, recent_days
from tasks.sources.plans.gaps import gap, span_of
from tasks.sources.probing import due_from, of_day
from tasks.sources.reading import split_by_day
from tasks.sources.services import FDR_CACHE, KRX, MARCAP
from tasks.sources.session import Session
from tasks.sources.source import Answers, Source, ask

_HISTORY_CHANGES_EVERY = timedelta(hours=6)


Fetch = Callable[[Session, Sequence[date]], Answers[date]]


def _probe(route: Route[Fetch], session: Session, _: Sample) -> str:
    day = due_from(route, session, BARS)
    return of_day(day, checked(route.fetch(session, [session.calendar.shift(day, -1), day]), {}, session.calendar))


HISTORY: Feed[Fetch] = Feed(
    "history",
    (Route(KRX, krx.bars, lag_days=2), Route(MARCAP, marcap.bars, lag_days=3)),
    _probe,
    "History comes from fdr_cache, or slowly from daum.",
)
RECENT_DAYS: Feed[Fetch] = Feed(
    "recent days", (Route(FDR_CACHE, fdr_cache.bars, lag_days=1),), _probe, "Missing days come slowly from daum."
)


class _Progress:
    """The whole days that the lake holds, kept up to date as sources deliver."""

    def __init__(self, session: Session, days: list[date]) -> None:
        self.session, self.days = session, days
        shift = session.calendar.shift
        self.held: dict[date, pa.Table] = {}
        self._hold(split_by_day(session.held(BARS, shift(days[0], -1), shift(days[-1], 1))))
        self.provisional = {day for day, rows in self.held.items() if pc.any(rows["provisional"]).as_py()}
        self.unconfirmed = self.provisional | recent_days(session)

    def _hold(self, more: dict[date, pa.Table]) -> None:
        """A full day can show that those held before it were only part of the market."""
        self.held |= more
        for day in fractions(self.held) if more else ():
            del self.held[day]

    @property
    def missing(self) -> list[date]:
        return [day for day in self.days if day not in self.held]

    def ask(
        self,
        route: Route[object],
        fetch: Fetch,
        days: list[date],
        share: float = 0.5,
    ) -> None:
        def fetch_checked(session: Session, asked: Sequence[date]) -> Answers[date]:
            return checked(fetch(session, asked), self.held, session.calendar)

        delivered = ask(self.session.hurried(share), BARS, Source(route, fetch_checked), days)
        self._hold(delivered)
        self.unconfirmed -= delivered.keys()
        self.provisional -= delivered.keys()


def stocks_by_value(quotes: list[Quote] | None, held: dict[date, pa.Table]) -> dict[str, Listed]:
    rows = [quote._asdict() for quote in quotes or ()]
    if not rows and held:
        rows = held[max(held)].to_pylist()
    rows.sort(key=lambda row: -row["value_krw"])
    return {row["code"]: Listed(row["name"], row["market"], row["listed_shares"]) for row in rows}


def bars(session: Session, first: date, last: date) -> list[Gap]:
    days = session.calendar.days(session.calendar.shift(first, -HISTORY_DAYS), session.last_published(BARS, last))
    if not days:
        return []
    progress = _Progress(session, days)
    for route in HISTORY.routes:
        is_recent = session.fetched_within(_HISTORY_CHANGES_EVERY, BARS, service=route.service)
        again = () if is_recent else progress.unconfirmed
        progress.ask(route, route.fetch, [day for day in days if day not in progress.held or day in again])

    latest = days[-1]
    moving = latest in progress.provisional and not session.fetched_within(JUST_NOW, BARS)
    is_live = session.is_quoting(latest) and (moving or latest in progress.missing)
    listing = same_day.first_listing(session, partial(same_day.quotes_of_the_day, day=latest)) if is_live else None
    if listing:
        quick: list[tuple[Route[object], same_day.Closes]] = [(each, each.fetch) for each in same_day.CLOSES.routes]
        quick.append((listing.route, partial(same_day.closes_before_the_after_market, listing)))
        for by, closes in quick:
            if latest in progress.provisional or latest in progress.missing:
                progress.ask(by, partial(same_day.bars, listing, closes), [latest])

    for route in RECENT_DAYS.routes:
        progress.ask(route, route.fetch, progress.missing, share=0.25)

    # What follows takes a request a stock: minutes for the market.
    for by_minute in same_day.CLOSE_BY_MINUTE.routes:
        if listing and latest in progress.missing:
            closes = partial(same_day.one_by_one, by_minute.fetch)
            progress.ask(by_minute, partial(same_day.bars, listing, closes), [latest], share=1)
    if progress.missing and not is_live:
        listing = same_day.first_listing(session, lambda fetch, session: fetch(session, False))
    for slow in stock_by_stock.DAILY_ROWS.routes if progress.missing else ():
        stocks = stocks_by_value(listing.quotes if listing else None, progress.held)
        progress.ask(slow, partial(stock_by_stock.bars, slow.fetch, stocks), progress.missing, share=1)
    if progress.missing:
        return [gap(session, BARS, span_of(progress.missing), held_to=max(progress.held, default=None))]
    return []


def earlier_bars(session: Session, first: date, last: date) -> str | None:
    """The days that the lake lacks, from marcap alone, at a request a year. Returns why any is still lacking."""
    route = next(each for each in HISTORY.routes if each.service is MARCAP)
    days = session.calendar.days(first, min(last, session.calendar.shift(session.today, -route.lag_days)))
    if not days or not (progress := _Progress(session := session.step(days[-1]), days)).missing:
        return None
    try:
        progress.ask(route, route.fetch, progress.missing, share=1)
    finally:
        session.record()
    causes = (each.cause for each in session.fetches if not each.ok)
    return next(causes, f"{MARCAP.name} is among sources.disabled") if progress.missing else None
