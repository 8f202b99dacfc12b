"""Net buying of single stocks, which takes a request a stock."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from schemas.runs import Gap
from schemas.tables.korea import BARS, STOCK_FLOWS
from tasks.sources.adapters import daum_flows, kis, naver_flows
from tasks.sources.feed import Feed, Route, Sample
from tasks.sources.plans.daily import JUST_NOW, recent_days
from tasks.sources.plans.gaps import Names, gap_in, stock_gaps
from tasks.sources.probing import MONTH, days_ago, up_to
from tasks.sources.services import DAUM, KIS, NAVER, SERVICES
from tasks.sources.session import Session
from tasks.sources.source import Answers, Source, StaleError, attempt, fill, for_each, fresh
from tasks.sources.web import SourceError

_HISTORY_DAYS = 190
_NEEDED_DAYS = 5
"""A stock's flows say nothing without its last so many days in a row."""
_OTHERS = "eligible"
"""The one subject under which the ledger files the stocks outside the pool."""
_OTHERS_SHARE_OF_TIME = 0.8

Fetch = Callable[[Session, str, date], pa.Table]
_BY_KIS = Route[Fetch](KIS, lambda session, code, _: kis.stock_flows(session, code))
_BY_DAUM = Route[Fetch](DAUM, daum_flows.stock_flows)


def _probe(route: Route[Fetch], session: Session, sample: Sample) -> str:
    return up_to(fresh(route.fetch(session, next(iter(sample)), session.today - MONTH), days_ago(session, 1)))


FLOWS = Feed(
    "stock flows",
    (_BY_KIS, Route(NAVER, naver_flows.stock_flows), Route(NAVER, naver_flows.mobile_stock_flows, "mobile"), _BY_DAUM),
    _probe,
    without="No GO is given for a stock whose flows are unknown.",
)


@dataclass(frozen=True)
class _Want:
    """What one stock is asked for."""

    oldest: date
    """The first day that is missing or provisional."""
    needed: set[date]
    """Its last settled days of trading. Until the evening, the day's own row may rightly be absent."""
    held: set[date]


def _days_by_code(rows: pa.Table) -> dict[str, set[date]]:
    groups = rows.group_by("code").aggregate([("date", "list")])
    return defaultdict(set, zip(groups["code"].to_pylist(), map(set, groups["date_list"].to_pylist()), strict=True))


def _published(route: Route[Fetch], session: Session) -> date:
    """KIS has the day from the close. What a portal shows before 18:00 is at best an estimate."""
    return session.last_published(BARS if route is _BY_KIS else STOCK_FLOWS)


def _wants(session: Session, first: date, last: date, subjects: dict[str, str]) -> dict[str, _Want]:
    """`subjects` are the ledger's, by code. The most traded come first: a route is judged by its first answers."""
    start = session.calendar.shift(first, -_HISTORY_DAYS)
    bars, rows = (session.held(table, start, last, list(subjects)) for table in (BARS, STOCK_FLOWS))
    traded, held = _days_by_code(bars.filter(pc.greater(bars["volume"], 0))), _days_by_code(rows)
    provisional = _days_by_code(rows.filter(rows["provisional"]))
    settled = {day for day in session.calendar.days(start, last) if session.is_settled(day)}
    turnover = bars.group_by("code").aggregate([("value_krw", "sum")]).sort_by([("value_krw_sum", "descending")])
    wants = {}
    for code in turnover["code"].to_pylist():
        needed = set(sorted(traded[code] & settled)[-_NEEDED_DAYS:])
        missing = traded[code] - held[code]
        just_fetched = session.fetched_within(JUST_NOW, STOCK_FLOWS, subjects[code])
        wanted = missing & settled if just_fetched else missing | provisional[code]
        if first == last and _history_was_asked_for(session, subjects[code], needed, last):
            wanted = {day for day in wanted if day >= min(needed)}
        if wanted:
            wants[code] = _Want(min(wanted), needed, held[code])
    return wants


def _history_was_asked_for(session: Session, subject: str, needed: set[date], last: date) -> bool:
    """Naver lacks some old days. They are asked for again with each new day, and never by themselves."""
    asked = (each.date for each in session.successes(STOCK_FLOWS, subject) if each.source == NAVER.name)
    return subject != _OTHERS and bool(needed) and any(max(needed) <= day <= last for day in asked)


def _answer(route: Route[Fetch], session: Session, wants: dict[str, _Want], since: date, code: str) -> pa.Table:
    want = wants[code]
    since = min(since, want.oldest)
    rows = route.fetch(session, code, since)
    days, published = rows["date"], _published(route, session)
    rows = rows.filter(pc.and_(pc.greater_equal(days, since), pc.less_equal(days, published)))
    fresh(rows, max(want.needed, default=date.min))
    if holes := want.needed - want.held - set(rows["date"].to_pylist()):
        raise StaleError(f"no row for {min(holes)}", rows)
    return rows


def _fetch(session: Session, routes: Sequence[Route[Fetch]], wants: dict[str, _Want]) -> list[str]:
    """Returns the stocks that no route delivered, and that lack the final figures of a day that they need."""
    reach, recent = session.calendar.shift(session.today, -kis.FLOW_DAYS), min(recent_days(session))

    # KIS has only 30 days: enough to keep a stock up to date, and as a last resort better than nothing for a new one.
    def source(route: Route[Fetch], last_resort: bool = False) -> Source[str]:
        def carries(want: _Want) -> bool:
            if last_resort:
                return want.oldest <= reach < max(want.needed, default=date.max)
            return route is not _BY_KIS or want.oldest > reach

        def fetch(session: Session, codes: Sequence[str]) -> Answers[str]:
            published = _published(route, session)
            asked = [code for code in codes if wants[code].oldest <= published and carries(wants[code])]
            return for_each(asked, partial(_answer, route, session, wants, recent))

        return Source(route, fetch)

    left = fill(session, STOCK_FLOWS, [*map(source, routes), source(_BY_KIS, last_resort=True)], list(wants))
    if not left:
        return []
    oldest = min(min(wants[code].needed, default=session.today) for code in left)
    rows = session.held(STOCK_FLOWS, oldest, subjects=left)
    final = _days_by_code(rows.filter(pc.invert(rows["provisional"])))
    return [code for code in left if wants[code].needed - final[code]]


def _stand_in_gaps(session: Session, first: date, last: date, names: Names) -> list[Gap]:
    rows = session.held(STOCK_FLOWS, session.calendar.shift(first, -_HISTORY_DAYS), last, list(names))
    codes = set(rows.filter(pc.equal(rows["source"], DAUM.name))["code"].to_pylist())
    listed = [name for code, name in names.items() if code in codes]
    korean = "종목 수급 일부는 다음(Daum) 잠정치: {} (외국인 집계 기준이 다름)"
    english = "Some stock flows are provisional, from Daum, which counts foreigners differently: {}"
    return [gap_in("stock_flows_stand_in", korean, english, listed)] if codes else []


def _others(session: Session, first: date, last: date, codes: Collection[str]) -> list[Gap]:
    """No report waits for these, so they get no stand-in, and the ledger gets a line a source for them all."""
    own = replace(session.hurried(_OTHERS_SHARE_OF_TIME), fetches=[])
    routes = [route for route in FLOWS.routes if route is not _BY_DAUM]
    outcome = attempt(lambda: _fetch(own, routes, _wants(own, first, last, dict.fromkeys(codes, _OTHERS))))
    for source in dict.fromkeys(each.source for each in own.fetches):
        lines = [each for each in own.fetches if each.source == source]
        if delivered := [each.row_count for each in lines if each.ok]:
            session.note(SERVICES[source], STOCK_FLOWS, _OTHERS, row_count=sum(delivered))
        if failed := {each.subject: each.cause for each in reversed(lines) if not each.ok}:
            code, cause = failed.popitem()
            failure = SourceError(f"{code} and {len(failed):,} more: {cause}")
            session.note(SERVICES[source], STOCK_FLOWS, _OTHERS, failure=failure)
    lacking = len(codes if isinstance(outcome, SourceError) else outcome)
    text = f"후보 밖 종목 수급 수집 실패: {len(codes):,}종목 중 {lacking:,}종목"
    english = f"Fetching flows failed for {lacking:,} of the {len(codes):,} stocks outside the pool"
    return [Gap(table="stock_flows_market", text=text, english=english)] if lacking else []


def flows(session: Session, first: date, last: date, names: Names, others: Collection[str] = ()) -> list[Gap]:
    """The pool's, given as names by code, and then those of `others` with the time that is left."""
    last = session.last_published(BARS, last)
    lacking = _fetch(session, FLOWS.routes, _wants(session, first, last, {code: code for code in names}))
    gaps = stock_gaps(session, STOCK_FLOWS, lacking, names) + _stand_in_gaps(session, first, last, names)
    rest = set(others) - names.keys()
    return gaps + (_others(session, first, last, rest) if rest else [])
