"""The rules for when a row becomes knowable. This module needs no calendar until a rule is applied."""

from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from schemas.tables.declaration import Knowable

if TYPE_CHECKING:
    from schemas.calendar import Calendar

_DAY = timedelta(days=1)
FRED_SERIES = frozenset({"DGS2", "DGS10", "BAMLH0A0HYM2", "DCOILWTICO"})
_COT_OUTAGES = (
    (date(2018, 12, 24), date(2019, 3, 8)),  # A government shutdown
    (date(2023, 1, 31), date(2023, 3, 31)),  # The attack on ION
    (date(2025, 9, 30), date(2026, 1, 23)),  # A government shutdown
)
"""The first report that was delayed, and a day by which the CFTC had caught up."""


def _at(day: date, hour: int, minute: int = 0, zone: str = "Asia/Seoul") -> datetime:
    return datetime.combine(day, time(hour, minute), ZoneInfo(zone))


def _in_new_york(day: date, hour: int, minute: int = 0) -> datetime:
    return _at(day, hour, minute, "America/New_York")


@cache
def _federal_holidays(year: int) -> frozenset[date]:
    import holidays

    return frozenset(holidays.country_holidays("US", years=year))


def _next_us_business_day(day: date) -> date:
    day += _DAY
    while day.weekday() >= 5 or day in _federal_holidays(day.year):
        day += _DAY
    return day


def next_morning(day: date) -> datetime:
    return _at(day + _DAY, 6)


def report_deadline(calendar: "Calendar", period_end: date, *, is_annual: bool) -> date:
    return calendar.on_or_after(period_end + _DAY * (90 if is_annual else 45))


def _statement(calendar: "Calendar", period_end: date, filed_on: date | None) -> datetime:
    return next_morning(filed_on or report_deadline(calendar, period_end, is_annual=period_end.month == 12))


def _foreign_close(_: "Calendar", day: date, symbol: str) -> datetime:
    if symbol in FRED_SERIES:
        return _in_new_york(_next_us_business_day(day), 17)
    if symbol.endswith("-USD"):
        return datetime.combine(day + _DAY, time(), UTC)
    if symbol.endswith(("=X", "=F", ".NYB")):
        return _in_new_york(day, 17)
    return _in_new_york(day, 16, 15 if symbol.startswith("^VIX") else 0)


def _cot_release(_: "Calendar", tuesday: date) -> datetime:
    """The third business day after the position date, so a holiday pushes Friday to Monday."""
    usual = _next_us_business_day(_next_us_business_day(_next_us_business_day(tuesday)))
    return _in_new_york(max([usual, *(caught_up for first, caught_up in _COT_OUTAGES if first <= tuesday)]), 15, 30)


def after_close(minutes: int) -> Knowable:
    return Knowable(
        f"{minutes} minutes after that day's close",
        ("date",),
        lambda calendar, day: calendar.closes_at(day) + timedelta(minutes=minutes),
    )


def when_stamped(column: str) -> Knowable:
    return Knowable(f"at its `{column}`", (column,), lambda _, stamp: stamp)


def morning_after(column: str) -> Knowable:
    return Knowable(f"06:00 on the day after `{column}`", (column,), lambda _, day: next_morning(day))


AT_SIX_PM = Knowable("18:00 that day", ("date",), lambda calendar, day: _at(day, 18) + calendar.delay(day))
ON_ITS_DATE = Knowable(
    "from the start of its date, or if stored on that date from then", ("date",), lambda _, day: _at(day, 0), True
)
WHEN_TAKEN = Knowable(
    f"at `taken_at`, or else {ON_ITS_DATE.meaning}", ("date", "taken_at"), lambda _, day, at: at or _at(day, 0), True
)
WHEN_PUBLISHED = Knowable(
    "when published, or else when first seen",
    ("published_at", "first_seen_at"),
    lambda _, published_at, first_seen_at: published_at or first_seen_at,
)
WHEN_FILED = Knowable(
    "at `filed_at`, or else 06:00 on the day after `filed_on`",
    ("filed_on", "filed_at"),
    lambda _, filed_on, filed_at: filed_at or next_morning(filed_on),
)
WITH_ITS_SPAN = Knowable(
    "from the start of `first_day`; each item in the span keeps its own time",
    ("first_day",),
    lambda _, day: _at(day, 0),
)
STATEMENT = Knowable(
    "06:00 on the day after `filed_on`, or else after the legal deadline (45 days, 90 for December)",
    ("period_end", "filed_on"),
    _statement,
)
FOREIGN_CLOSE = Knowable(
    "at the symbol's own close; FRED series at the end of the next US business day",
    ("date", "symbol"),
    _foreign_close,
)
COT_RELEASE = Knowable(
    "15:30 in New York, three business days after its date, or when the CFTC had caught up with a listed outage",
    ("date",),
    _cot_release,
)
