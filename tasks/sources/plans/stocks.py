"""What is fetched stock by stock, and so only for the day's pool."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import date, timedelta
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from schemas.calendar import DAY, SEOUL
from schemas.runs import Gap
from schemas.tables.declaration import Table
from schemas.tables.korea import BARS, FINANCIALS, INSIDER_TRADES, NEWS, STOCK_FLOWS
from tasks.sources.adapters import dart, dart_statements, google_news, kis, naver, yahoo
from tasks.sources.plans.abroad import fresh
from tasks.sources.plans.daily import JUST_NOW, recent_days
from tasks.sources.plans.gaps import gap, some_of
from tasks.sources.services import DART, GOOGLE_NEWS, KIS, NAVER, YAHOO
from tasks.sources.session import Session
from tasks.sources.source import Answers, Source, fill, for_each, part_by_part
from tasks.sources.web import SourceError

Names = Mapping[str, str]

_FLOW_HISTORY_DAYS = 190
_NEWS_HISTORY_DAYS = 30
_FULL_SEARCH = 80
_QUARTERS = 12
_FILED_DAILY = timedelta(hours=12)


def _gaps(session: Session, table: Table, failed: Sequence[str], names: Names) -> list[Gap]:
    return [gap(session, table, some_of([names[code] for code in failed]), failed)] if failed else []


def _days_by_code(rows: pa.Table) -> dict[str, set[date]]:
    days = defaultdict(set)
    for row in rows.select(["code", "date"]).to_pylist():
        days[row["code"]].add(row["date"])
    return days


def flows(session: Session, first: date, last: date, names: Names) -> list[Gap]:
    start, last = session.calendar.shift(first, -_FLOW_HISTORY_DAYS), session.last_published(BARS, last)
    bars, rows = (session.held(table, start, last, list(names)) for table in (BARS, STOCK_FLOWS))
    traded, held = _days_by_code(bars.filter(pc.greater(bars["volume"], 0))), _days_by_code(rows)
    unsettled = _days_by_code(rows.filter(rows["provisional"]))
    since: dict[str, date] = {}
    for code in names:
        wanted = traded[code] - held[code] | unsettled[code]
        if session.fetched_within(JUST_NOW, STOCK_FLOWS, code):
            wanted = {day for day in wanted - unsettled[code] if session.is_settled(day)}
        if wanted:
            since[code] = min(wanted | recent_days(session))

    def due(code: str) -> date:
        """Until the evening, the day's own row may rightly be absent."""
        return max((day for day in traded[code] if session.is_settled(day)), default=date.min)

    def closed_days(fetch: Callable[[Session, str], pa.Table], session: Session, code: str) -> pa.Table:
        rows = fetch(session, code)
        within = pc.and_(
            pc.greater_equal(rows["date"], since[code]), pc.less_equal(rows["date"], session.last_published(BARS))
        )
        return fresh(rows.filter(within), due(code))

    def from_kis(short: bool, session: Session, codes: Sequence[str]) -> Answers[str]:
        reach = session.calendar.shift(session.today, -kis.FLOW_DAYS)
        asked = [code for code in codes if (since[code] > reach) == short and last > reach]
        return for_each(asked, partial(closed_days, kis.stock_flows, session))

    # KIS has only 30 days: enough to keep a stock up to date, and better than nothing for a new one.
    sources = [
        Source(KIS, partial(from_kis, True)),
        part_by_part(NAVER, partial(closed_days, lambda session, code: naver.stock_flows(session, code, since[code]))),
        Source(KIS, partial(from_kis, False)),
    ]
    left = fill(session, STOCK_FLOWS, sources, list(since))
    return _gaps(session, STOCK_FLOWS, [code for code in left if due(code) not in held[code] - unsettled[code]], names)


def company_name(code: str, name: str) -> str:
    """Headlines name the company, not its preferred share (삼성전자우, 현대차2우B)."""
    return name if code.endswith("0") else re.sub(r"\d?우B?(\(전환\))?$", "", name) or name


def _naming(name: str, rows: pa.Table) -> pa.Table:
    """A search also finds market summaries that only mention the stock, and those are not its news."""
    titles = pc.replace_substring(rows["title"], " ", "")
    return rows.filter(pc.match_substring(titles, name.replace(" ", ""), ignore_case=True))


def news(session: Session, first: date, last: date, names: Names) -> list[Gap]:
    is_current = last >= session.calendar.shift(session.today, -1)
    start = first - DAY * _NEWS_HISTORY_DAYS

    def is_due(code: str) -> bool:
        if is_current:
            return not session.fetched_within(JUST_NOW, NEWS, code)
        return not any(
            each.date == last and each.fetched_at.astimezone(SEOUL).date() > last
            for each in session.successes(NEWS, code)
        )

    def from_google(session: Session, code: str) -> pa.Table:
        name = company_name(code, names[code])
        if not is_current:
            return _naming(name, google_news.news(session, code, name, f"after:{start} before:{last + 2 * DAY}"))
        looked = [each.date for each in session.successes(NEWS, code) if first == last]
        days = (session.today - max([start, *looked])).days + 1
        rows = google_news.news(session, code, name, f"when:{days}d")
        if len(rows) >= _FULL_SEARCH and days > 2:
            # A full answer holds the most relevant stories, which need not be the latest.
            rows = pa.concat_tables([rows, google_news.news(session, code, name, "when:2d")])
        return _naming(name, rows)

    def from_naver(session: Session, code: str) -> pa.Table:
        return _naming(company_name(code, names[code]), naver.news(session, code))

    sources = [part_by_part(GOOGLE_NEWS, from_google), *([part_by_part(NAVER, from_naver)] if is_current else [])]
    return _gaps(session, NEWS, fill(session, NEWS, sources, [code for code in names if is_due(code)]), names)


def quarter_ends(first: date, last: date) -> list[date]:
    """Newest first: those that ended before `last`, back to twelve before `first`."""
    years = range(last.year, first.year - _QUARTERS // 4 - 1, -1)
    ends = [date(year, month, day) for year in years for month, day in ((12, 31), (9, 30), (6, 30), (3, 31))]
    return [end for end in ends if first <= end < last] + [end for end in ends if end < first][:_QUARTERS]


def statements(session: Session, first: date, last: date, names: Names) -> list[Gap]:
    periods = quarter_ends(first, last)
    held = defaultdict(list)
    for row in session.held(FINANCIALS, periods[-1], last, list(names)).to_pylist():
        held[row["code"]].append(row)
    bars = session.held(BARS, session.calendar.shift(first, -5), last, list(names)).sort_by("date")
    markets = dict(zip(bars["code"].to_pylist(), bars["market"].to_pylist(), strict=True))

    def filed(code: str) -> set[tuple[date, str]]:
        return {(row["period_end"], row["basis"]) for row in held[code] if row["filed_on"]}

    def is_complete(code: str) -> bool:
        if session.can_ask(DART):
            return {end for end, _ in filed(code)} >= set(periods)
        return any(row["period_end"] == periods[0] for row in held[code])

    def from_yahoo(session: Session, code: str) -> pa.Table:
        if any(basis == "separate" for _, basis in sorted(filed(code))[-1:]):
            raise SourceError("its series is of separate statements, and Yahoo names no basis")
        if code not in markets:
            raise SourceError("no bars say which market it is on")
        rows = yahoo.statements(session, code if code.endswith("0") else f"{code[:5]}0", markets[code])
        # A filed quarter is the better record, and must not lose its date.
        rows = rows.filter(
            pc.invert(pc.is_in(rows["period_end"], pa.array([end for end, _ in filed(code)], pa.date32())))
        )
        return rows.set_column(0, "code", pa.repeat(code, len(rows)))

    def from_dart(session: Session, code: str) -> pa.Table:
        return dart_statements.statements(session, code, periods, filed(code))

    due = [
        code for code in names if not is_complete(code) and not session.fetched_within(_FILED_DAILY, FINANCIALS, code)
    ]
    left = fill(session, FINANCIALS, [part_by_part(DART, from_dart), part_by_part(YAHOO, from_yahoo)], due)
    return _gaps(session, FINANCIALS, left, names)


def insider_trades(session: Session, names: Names) -> list[Gap]:
    """One request brings all of a company's reports. With no key, the filings' gap has already said so."""
    if not session.can_ask(DART):
        return []
    due = [code for code in names if not session.fetched_within(_FILED_DAILY, INSIDER_TRADES, code)]
    return _gaps(
        session, INSIDER_TRADES, fill(session, INSIDER_TRADES, [part_by_part(DART, dart.insider_trades)], due), names
    )
