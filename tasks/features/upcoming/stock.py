"""A stock's next results, ex-dates and listings."""

import re
from collections.abc import Iterator
from datetime import date, datetime
from functools import lru_cache
from itertools import count

from schemas.calendar import DAY, SEOUL, Calendar, in_seoul
from schemas.facts import Measure, show
from schemas.links import filing_address
from schemas.tables.earnings import EARNINGS
from schemas.tables.korea import FINANCIALS, company_code
from schemas.tables.publication import report_deadline
from tasks.features.results import period_named
from tasks.features.upcoming.announcements import standing_terms
from tasks.features.upcoming.event import DueEvent, still_to_come
from warehouse.as_of import Row, View
from warehouse.filings import filings_of
from warehouse.issuers import issuer_rows

_LAST_FILING_HOUR = 19
_PERIODIC = re.compile(r"(분기|반기|사업)보고서")
_FOREIGN_CODES = ("900", "950")


def _month(day: date) -> int:
    return day.year * 12 + day.month - 1


def _end_of(month: int) -> date:
    return date((month + 1) // 12, (month + 1) % 12 + 1, 1) - DAY


def _action_days(row: Row, calendar: Calendar, is_common: bool) -> list[tuple[date | None, str]]:
    # A trade settles two days later, so the last day to buy is two before the record date.
    ex_date = row.record_on and calendar.shift(calendar.on_or_before(row.record_on), -1)
    shares = f" {show(row.shares, Measure.SHARES)}" if row.shares else ""
    match row.form:
        case "dividend":
            amount = (
                f"({'' if is_common else '보통주 '}주당 {show(row.price_krw, Measure.PRICE)})" if row.price_krw else ""
            )
            return [(ex_date, f"배당락{amount}")]
        case "bonus_issue":
            ratio = f"(1주당 신주 {row.ratio - 1:g}주)" if row.ratio else ""
            return [(ex_date, f"무상증자 권리락{ratio}"), (row.listed_on, f"무상증자 신주{shares} 상장 예정")]
        case "new_shares":
            return [(ex_date, "유상증자 권리락"), (row.listed_on, f"유상증자 신주{shares} 상장 예정")]
        case "convertible":
            return [(row.starts_on, "사채의 주식 전환·행사 청구 시작")]
        case "split":
            action = "주식 분할·병합" if not row.ratio else "주식분할" if row.ratio > 1 else "주식병합"
            return [(row.starts_on, f"{action} 거래정지 시작 예정"), (row.listed_on, f"{action} 신주 상장 예정")]
    return []


def _announced(row: Row, day: date, text: str, hour: int | None, calendar: Calendar) -> DueEvent:
    over_at = in_seoul(day, hour) if hour else calendar.closes_at(day)
    return DueEvent(day, text, over_at, row.filed_on, filing_address(row.receipt_no))


@lru_cache(maxsize=64)
def _deadline(reported: int, year_end: int, calendar: Calendar, cutoff: datetime) -> DueEvent:
    """Of the first period after the month `reported` whose report is not yet overdue."""

    def due(month: int) -> DueEvent:
        end, into_year = _end_of(month), (month - year_end) % 12
        day = report_deadline(calendar, end, is_annual=not into_year)
        report = {0: "사업", 6: "반기"}.get(into_year, "분기")
        text = f"{end:%Y.%m} {report}보고서 법정 제출 기한({year_end % 12 + 1}월 결산 기준, 발표일 아님)"
        return DueEvent(day, text, in_seoul(day, _LAST_FILING_HOUR))

    first = max(reported + 1, _month(cutoff.astimezone(SEOUL).date()) - 4)
    deadlines = (due(month) for month in count(first) if (month - year_end) % 3 == 0)
    return next(each for each in deadlines if each.over_at > cutoff)


def _results(view: View, code: str, name: str, terms: list[Row]) -> Iterator[DueEvent]:
    reports = [
        (found[1], _month(period))
        for row in filings_of(view, code)
        if (found := _PERIODIC.search(row.title)) and (period := period_named(row.title))
        if not re.search("종속회사|자회사|연장", row.title)
    ]
    ends = [row.period_end for table in (FINANCIALS, EARNINGS) for row in issuer_rows(view, table, code)]
    reported = max((*map(_month, sorted(ends)[-1:]), *(month for _, month in reports)), default=0)
    # A day in the three months after the next period's end is for results that are not out yet.
    awaited = [row for row in terms if row.starts_on and _month(row.starts_on) > reported + 3]
    dated = [
        _announced(row, row.starts_on, "실적 발표 예정", _LAST_FILING_HOUR, view.calendar)
        for row in awaited
        if row.form == "results_date"
    ]
    yield from dated
    for row in awaited:
        if row.form == "investor_meeting" and "실적" in (row.quote or ""):
            yield _announced(row, row.starts_on, "실적을 다루는 기업설명회(IR)", _LAST_FILING_HOUR, view.calendar)
    # Foreign companies and REITs report on other schedules.
    if not still_to_come(dated, view.cutoff) and not code.startswith(_FOREIGN_CODES) and not name.endswith("리츠"):
        year_ends = [month + (6 if kind == "반기" else 0) for kind, month in reports if kind != "분기"]
        year_end = year_ends[-1] if year_ends else 11
        if not reports or (reports[-1][1] - year_end) % 3 == 0:
            yield _deadline(reported, year_end, view.calendar, view.cutoff)


def stock_events(view: View, code: str, name: str) -> list[DueEvent]:
    """The soonest first, however far off."""
    terms, calendar = standing_terms(view, code), view.calendar
    actions = [
        _announced(row, day, text, None, calendar)
        for row in terms
        for day, text in _action_days(row, calendar, company_code(code) == code)
        if day
    ]
    distinct = {(each.day, each.text): each for each in (*actions, *_results(view, code, name, terms))}
    return still_to_come(distinct.values(), view.cutoff)
