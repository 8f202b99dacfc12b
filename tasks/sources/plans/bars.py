"""Daily bars: final history where it exists, provisional rows for the days that it has not reached."""

from collections.abc import Callable, Sequence
from datetime import date, timedelta
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from schemas.runs import Gap
from schemas.tables.korea import BARS
from tasks.sources.adapters import daum, fdr_cache, kis, krx, marcap
from tasks.sources.adapters.naver_listing import Quote
from tasks.sources.plans import same_day
from tasks.sources.plans.bar_checks import checked, fractions
from tasks.sources.plans.daily import HISTORY_DAYS, JUST_NOW, recent_days
from tasks.sources.plans.gaps import gap, span_of
from tasks.sources.reading import split_by_day
from tasks.sources.services import DAUM, FDR_CACHE, KIS, KRX, MARCAP, NAVER, Service
from tasks.sources.session import Session
from tasks.sources.source import Answers, Source, ask

_HISTORY_CHANGES_EVERY = timedelta(hours=6)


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
        service: Service,
        fetch: Callable[[Session, Sequence[date]], Answers[date]],
        days: list[date],
        share: float = 0.5,
    ) -> None:
        def fetch_checked(session: Session, asked: Sequence[date]) -> Answers[date]:
            return checked(fetch(session, asked), self.held, session.calendar)

        delivered = ask(self.session.hurried(share), BARS, Source(service, fetch_checked), days)
        self._hold(delivered)
        self.unconfirmed -= delivered.keys()
        self.provisional -= delivered.keys()


def stocks_by_value(quotes: list[Quote] | None, held: dict[date, pa.Table]) -> dict[str, daum.Stock]:
    rows = [quote._asdict() for quote in quotes or ()]
    if not rows and held:
        rows = held[max(held)].to_pylist()
    rows.sort(key=lambda row: -row["value_krw"])
    return {row["code"]: daum.Stock(row["name"], row["market"], row["listed_shares"]) for row in rows}


def bars(session: Session, first: date, last: date) -> list[Gap]:
    days = session.calendar.days(session.calendar.shift(first, -HISTORY_DAYS), session.last_published(BARS, last))
    if not days:
        return []
    progress = _Progress(session, days)
    for service, history in ((KRX, krx.bars), (MARCAP, marcap.bars)):
        again = () if session.fetched_within(_HISTORY_CHANGES_EVERY, BARS, service=service) else progress.unconfirmed
        progress.ask(service, history, [day for day in days if day not in progress.held or day in again])

    latest = days[-1]
    moving = latest in progress.provisional and not session.fetched_within(JUST_NOW, BARS)
    is_live = session.is_quoting(latest) and (moving or latest in progress.missing)
    quotes = same_day.quotes_or_none(session) if is_live or progress.missing else None
    if is_live and quotes:
        for service, closes in ((DAUM, daum.official_closes), (NAVER, same_day.closes_before_the_after_market)):
            if latest in progress.provisional or latest in progress.missing:
                progress.ask(service, partial(same_day.bars, closes), [latest])
        # KIS takes a request a stock, three minutes for the market, where Daum takes one for eighty.
        if latest in progress.missing:
            progress.ask(KIS, partial(same_day.bars, kis.official_closes), [latest])

    progress.ask(FDR_CACHE, fdr_cache.bars, progress.missing, share=0.25)
    if progress.missing:
        progress.ask(DAUM, partial(daum.bars, stocks_by_value(quotes, progress.held)), progress.missing, share=1)
    if progress.missing:
        return [gap(session, BARS, span_of(progress.missing), held_to=max(progress.held, default=None))]
    return []
