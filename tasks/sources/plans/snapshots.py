"""What exists only as it stands now: companies with their warnings, and the day's checkpoints."""

from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from functools import partial

import pyarrow as pa

from schemas.calendar import in_seoul
from schemas.runs import Gap
from schemas.tables.korea import CHECKPOINTS, COMPANIES, MARKETS
from schemas.words import Words, alike
from tasks.sources.adapters import daum_quotes, fdr_cache, naver, naver_listing
from tasks.sources.adapters.fdr_cache import Description
from tasks.sources.feed import Feed, Route
from tasks.sources.listing import ListingStatus
from tasks.sources.plans.bar_checks import require_whole
from tasks.sources.plans.daily import JUST_NOW
from tasks.sources.plans.gaps import gap
from tasks.sources.plans.same_day import MARKET_LIST, Quotes, quotes_of_the_day
from tasks.sources.reading import rows_of
from tasks.sources.services import DAUM, FDR_CACHE, NAVER
from tasks.sources.session import Session
from tasks.sources.source import WHOLE, Source, as_a_whole, attempt, fill, part_by_part
from tasks.sources.web import SourceError

_ATTENTION = "투자주의환기"
_DESCRIPTIONS = "descriptions"
_EARLY = timedelta(minutes=1)
LATE = {"10:30": timedelta(minutes=15), "15:20": timedelta(minutes=9), "15:45": timedelta(minutes=14)}
"""Any later, and the 15:20 would hold the closing auction and the 15:45 the after-market."""
_INDEX_LAG = timedelta(minutes=25)


Standings = Callable[[Session, bool], dict[str, ListingStatus]]
"""Of the whole market, or if told so only the first page of it."""

WARNINGS: Feed[Standings] = Feed(
    "warnings",
    (Route(DAUM, daum_quotes.standings), Route(NAVER, naver_listing.standings, "old family")),
    lambda route, session, _: f"{len(route.fetch(session, True)):,} stocks on the first page",
    "The last warnings are kept, and reports name the gap.",
)
DESCRIPTIONS: Feed[Callable[[Session], dict[str, Description]]] = Feed(
    "descriptions",
    (Route(FDR_CACHE, fdr_cache.descriptions),),
    lambda route, session, _: f"{len(route.fetch(session)):,} companies",
    "The last descriptions are kept.",
)
INDEX_NOW: Feed[Callable[[Session, str], tuple[datetime, float, float]]] = Feed(
    "index now",
    (Route(NAVER, naver.index_now),),
    lambda route, session, _: f"KOSPI at {route.fetch(session, 'KOSPI')[1]:,.2f}",
    "No checkpoint is taken.",
)


def _descriptions(session: Session) -> dict[str, Description]:
    for route in DESCRIPTIONS.routes:
        if route.is_open(session):
            outcome = attempt(partial(route.fetch, session.hurried(0.5)))
            if not isinstance(outcome, SourceError):
                session.note(route.service, COMPANIES, _DESCRIPTIONS, row_count=len(outcome))
                return outcome
            session.note(route.service, COMPANIES, _DESCRIPTIONS, failure=outcome)
    return {}


def _company(code: str, standing: ListingStatus, known: Description | None, today: date) -> dict[str, object]:
    industry, products, listed_on, needs_attention = known or (None, None, None, False)
    warning = ",".join(standing.warnings + (_ATTENTION,) * needs_attention) or None
    business = {"industry": industry, "products": products, "listed_on": listed_on or standing.listed_on}
    return {"date": today, "code": code, "warning": warning, **business}


def companies(session: Session) -> list[Gap]:
    """Without the warnings there is no snapshot. A business that cannot be fetched is carried over."""
    if session.fetched_within(JUST_NOW, COMPANIES):
        return []
    last = session.lake().snapshot(COMPANIES)
    carried = {
        row.code: Description(row.industry, row.products, row.listed_on, _ATTENTION in (row.warning or ""))
        for row in (last.rows if last else ())
    }
    described = _descriptions(session)
    known = carried | described

    def snapshot(fetch: Standings, session: Session) -> pa.Table:
        found = fetch(session, False)
        require_whole(len(found), len(described or carried), "stocks")
        return rows_of(COMPANIES, (_company(code, found[code], known.get(code), session.today) for code in found))

    if fill(session, COMPANIES, as_a_whole(WARNINGS, snapshot), [WHOLE]):
        return [gap(session, COMPANIES, held_to=last.date if last else None)]
    if not any(each.industry for each in known.values()):
        return [gap(session, COMPANIES, Words("industries and products", "업종·주요제품"), subjects=[_DESCRIPTIONS])]
    return []


def _index_now(session: Session, index: str, moved_since: datetime) -> dict[str, object]:
    failure = SourceError("no source of the indices is switched on")
    for route in INDEX_NOW.routes:
        if route.is_open(session):
            if isinstance(outcome := attempt(partial(route.fetch, session, index)), SourceError):
                failure = outcome
            elif outcome[0] < moved_since:
                failure = SourceError(f"a stale copy: {index} last moved at {outcome[0]:%Y-%m-%d %H:%M}")
            else:
                return {"symbol": index, "price": outcome[1], "base_price": outcome[2]}
    raise failure


def _checkpoint_rows(day: date, fetch: Quotes, session: Session, name: str) -> pa.Table:
    calendar, nominal = session.calendar, time.fromisoformat(name)
    due = in_seoul(day, nominal.hour, nominal.minute) + calendar.delay(day)

    def require_on_time() -> None:
        if not due - _EARLY <= session.clock() <= due + LATE[name]:
            raise SourceError(f"the {name} checkpoint can be taken only from {due:%H:%M} to {due + LATE[name]:%H:%M}")

    require_on_time()
    rows = [_index_now(session, index, min(due, calendar.closes_at(day)) - _INDEX_LAG) for index in MARKETS]
    rows += [
        {"symbol": quote.code, "price": quote.price, "base_price": quote.base_price, "value_krw": quote.value_krw}
        for quote in quotes_of_the_day(fetch, session, day)
    ]
    require_on_time()
    taken_at = session.clock()
    return rows_of(CHECKPOINTS, (row | {"date": day, "checkpoint": name, "taken_at": taken_at} for row in rows))


def checkpoint(session: Session, day: date, name: str) -> list[Gap]:
    if not session.calendar.is_open(day) or len(session.held(CHECKPOINTS, day, day, [name])):
        return []
    sources: list[Source[str]] = part_by_part(MARKET_LIST, partial(_checkpoint_rows, day))
    failed = fill(session, CHECKPOINTS, sources, [name])
    return [gap(session, CHECKPOINTS, alike(f"{day} {name}"), subjects=[name])] if failed else []
