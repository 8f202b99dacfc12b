"""The latest day's bars, before any history has them: a list of the market, with official closes from elsewhere."""

from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime, timedelta
from functools import partial
from typing import NamedTuple

import pyarrow as pa

from schemas.runs import Gap
from schemas.tables.korea import BARS, CHECKPOINTS
from tasks.sources.adapters import daum_quotes, kis, naver, naver_listing
from tasks.sources.feed import Feed, Route, Sample
from tasks.sources.listing import Quote
from tasks.sources.plans.bar_checks import follows, require_whole
from tasks.sources.plans.gaps import gap_in
from tasks.sources.probing import days_ago
from tasks.sources.reading import rows_of
from tasks.sources.services import DAUM, KIS, NAVER
from tasks.sources.session import Session
from tasks.sources.source import Answers, Source, ask, attempt, for_each
from tasks.sources.web import SourceError

Quotes = Callable[[Session, bool], list[Quote]]
"""The whole market, or if told so only the first page of it."""
Closes = Callable[[Session, Sequence[str], date], dict[str, int]]
Close = Callable[[Session, str, date], int]

_AFTER_MARKET_OPENS = timedelta(minutes=30)
_TOLERATED_SHARE = 0.02
_TOLERATED_VALUE_SHARE = 0.002
_WORKERS = 8


class Listing(NamedTuple):
    route: Route[Quotes]
    taken_at: datetime
    quotes: list[Quote]


def _probe_closes(route: Route[Closes], session: Session, sample: Sample) -> str:
    day = session.last_published(BARS)
    if not session.is_quoting(day):
        return "not asked while the market trades"
    if closes := route.fetch(session, list(sample), day):
        return f"{len(closes)} closes of {day}"
    raise SourceError("no official closes")


def _probe_close(route: Route[Close], session: Session, sample: Sample) -> str:
    code, day = next(iter(sample)), days_ago(session, 1)
    return f"{code} closed at {route.fetch(session, code, day):,} on {day}"


MARKET_LIST: Feed[Quotes] = Feed(
    "market list",
    (
        Route(NAVER, naver_listing.quotes),
        Route(NAVER, naver_listing.old_quotes, "old family"),
        Route(DAUM, daum_quotes.quotes),
    ),
    lambda route, session, _: f"{len(route.fetch(session, True)):,} stocks on the first page",
    "The day's bars come from fdr_cache, or slowly from daum.",
)
CLOSES: Feed[Closes] = Feed(
    "official closes",
    (Route(DAUM, daum_quotes.official_closes),),
    _probe_closes,
    "Closes come from the 15:45 checkpoint, fdr_cache, or slowly from minute bars.",
)
BY_KIS = Route[Close](KIS, kis.official_close)
CLOSE_BY_MINUTE: Feed[Close] = Feed(
    "closes from minute bars",
    (BY_KIS, Route(NAVER, naver.official_close)),
    _probe_close,
    "A close that no other source confirms stays missing.",
)


def one_by_one(close: Close, session: Session, codes: Sequence[str], day: date) -> dict[str, int]:
    outcomes = for_each(codes, lambda code: close(session, code, day), _WORKERS)
    closes = {code: each for code, each in outcomes.items() if not isinstance(each, SourceError)}
    for failure in outcomes.values():
        if not closes and isinstance(failure, SourceError):
            raise failure
    return closes


def closes_before_the_after_market(
    listing: Listing, session: Session, codes: Sequence[str], day: date
) -> dict[str, int]:
    """Between 15:30 and 16:00 the list's own prices are the closes. The 15:45 checkpoint keeps them."""
    if listing.taken_at < session.calendar.closes_at(day) + _AFTER_MARKET_OPENS:
        return {quote.code: quote.price for quote in listing.quotes}
    kept = session.held(CHECKPOINTS, day, day, ["15:45"]).select(["symbol", "price"]).to_pylist()
    if not kept:
        raise SourceError("after 16:00 its prices are the after-market's, and no 15:45 checkpoint was taken")
    return {row["symbol"]: round(row["price"]) for row in kept}


def _bars(quotes: Sequence[Quote], closes: dict[str, int], day: date) -> pa.Table:
    traded = [quote for quote in quotes if quote.high]
    unknown = [quote for quote in traded if quote.code not in closes]
    lost_value, value = (sum(quote.value_krw for quote in each) for each in (unknown, traded))
    if len(unknown) > _TOLERATED_SHARE * len(traded) or lost_value > _TOLERATED_VALUE_SHARE * value:
        raise SourceError(f"half a market: no close for {len(unknown):,} of {len(traded):,} traded stocks")
    outside = [quote for quote in traded if not quote.low <= closes.get(quote.code, quote.low) <= quote.high]
    if len(outside) > _TOLERATED_SHARE * len(traded):
        raise SourceError(f"a stale or intraday copy: {len(outside):,} closes lie outside the day's range")
    records = []
    for quote in quotes:
        # An untraded stock's close is its quoted price. A traded one with no official close is left out, not guessed.
        if close := closes.get(quote.code) if quote.high else quote.price:
            ends = {"high": max(quote.high, close), "low": min(quote.low, close)} if quote.high else {}
            records.append(quote._asdict() | ends | {"date": day, "close": close, "provisional": True})
    return rows_of(BARS, records)


def quotes_of_the_day(fetch: Quotes, session: Session, day: date) -> list[Quote]:
    """A list carries no date, so the day before must vouch for it."""
    quotes, eve = fetch(session, False), session.calendar.shift(day, -1)
    if not any(quote.high for quote in quotes):
        raise SourceError("a copy from before the open")
    before = session.held(BARS, eve, eve)
    require_whole(len(quotes), len(before), "stocks")
    bases = pa.table({"code": [quote.code for quote in quotes], "base_price": [quote.base_price for quote in quotes]})
    if len(before) and not follows(before, bases):
        raise SourceError("a stale copy: its base prices are not the previous day's closes")
    return quotes


def first_listing(session: Session, take: Callable[[Quotes, Session], list[Quote]]) -> Listing | None:
    """A failure is noted as the list's, and not as that of whoever would supply the closes."""
    for route in MARKET_LIST.routes:
        if route.is_open(session):
            outcome = attempt(partial(take, route.fetch, session.hurried(0.5)))
            if not isinstance(outcome, SourceError):
                return Listing(route, session.clock(), outcome)
            cause = ": ".join(filter(None, (route.name, str(outcome))))
            session.note(route.service, BARS, failure=SourceError(cause))
    return None


def quotes_or_none(session: Session) -> list[Quote] | None:
    """The largest stocks only."""
    listing = first_listing(session, lambda fetch, session: fetch(session, True))
    return listing.quotes if listing else None


def bars(listing: Listing, closes: Closes, session: Session, days: Sequence[date]) -> Answers[date]:
    [day], traded = days, [quote.code for quote in listing.quotes if quote.high]
    return {day: _bars(listing.quotes, closes(session, traded, day), day)}


def pool_closes(session: Session, last: date, names: Mapping[str, str]) -> list[Gap]:
    """KIS has the last word on the pool's provisional closes. The header names any that it changes."""
    if not BY_KIS.is_open(session):
        return []
    day = session.last_published(BARS, last)
    unchecked = {
        bar["code"]: bar
        for bar in session.held(BARS, day, day, list(names)).to_pylist()
        if bar["provisional"] and bar["high"] and bar["source"] != KIS.name
        if not any(each.fetched_at >= bar["fetched_at"] for each in session.successes(BARS, bar["code"]))
    }

    def checked(session: Session, code: str) -> pa.Table:
        bar, close = unchecked[code], BY_KIS.fetch(session, code, day)
        if not bar["low"] <= close <= bar["high"]:
            raise SourceError(f"a close of {close:,}, outside the day's range")
        return rows_of(BARS, [bar | {"close": close}])

    differing = [
        f"{names[code]} {unchecked[code]['close']:,}({unchecked[code]['source']})·{close:,}(KIS)"
        for code, rows in ask(
            session,
            BARS,
            Source(BY_KIS, lambda session, codes: for_each(codes, partial(checked, session))),
            list(unchecked),
        ).items()
        if (close := rows["close"][0].as_py()) != unchecked[code]["close"]
    ]
    return [gap_in(BARS.name, "종가 불일치: {}", "Closes differ: {}", differing)] if differing else []
