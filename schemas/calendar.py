"""KRX trading days and hours, and the cutoffs that follow from them."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import cache, lru_cache
from zoneinfo import ZoneInfo

import holidays

from schemas.slots import Slot

SEOUL = ZoneInfo("Asia/Seoul")
NEW_YORK = ZoneInfo("America/New_York")
DAY = timedelta(days=1)
HOUR = timedelta(hours=1)


def in_seoul(day: date, hour: int = 0, minute: int = 0) -> datetime:
    return datetime.combine(day, time(hour, minute), SEOUL)


@cache
def closures(exchange: str, year: int) -> frozenset[date]:
    return frozenset(holidays.financial_holidays(exchange, years=year))


def college_exam_day(year: int) -> date:
    """By custom the Thursday between 13 and 19 November. The market opens and closes an hour late."""
    earliest = date(year, 11, 13)
    return earliest + DAY * ((3 - earliest.weekday()) % 7)


@dataclass(frozen=True)
class Calendar:
    """The `holidays` package's calendar of an exchange, with the user's overrides. Hours are KRX's."""

    closed: frozenset[date] = frozenset()
    opened: frozenset[date] = frozenset()
    delayed: frozenset[date] = frozenset()
    exchange: str = "XKRX"

    @classmethod
    def with_overrides(cls, closed: Iterable[date], opened: Iterable[date], delayed: Iterable[date]) -> "Calendar":
        return cls(frozenset(closed), frozenset(opened), frozenset(delayed))

    def is_open(self, day: date) -> bool:
        if day in self.opened:
            return True
        return day.weekday() < 5 and day not in self.closed and day not in closures(self.exchange, day.year)

    def shift(self, day: date, trading_days: int) -> date:
        """The trading day that many after `day`, or before it if negative."""
        return _shifted(self, day, trading_days)

    def on_or_before(self, day: date) -> date:
        return day if self.is_open(day) else self.shift(day, -1)

    def on_or_after(self, day: date) -> date:
        return day if self.is_open(day) else self.shift(day, 1)

    def days(self, first: date, last: date) -> list[date]:
        """Trading days, both ends included."""
        return [day for n in range((last - first).days + 1) if self.is_open(day := first + DAY * n)]

    def days_since(self, earlier: date, later: date) -> int:
        """Trading days after `earlier`, up to and including `later`."""
        return len(self.days(earlier + DAY, later))

    def delay(self, day: date) -> timedelta:
        """How much later than usual the day closes."""
        return HOUR if day in self.delayed or day == college_exam_day(day.year) else timedelta()

    def opens_at(self, day: date) -> datetime:
        first_of_year = day == self.on_or_after(date(day.year, 1, 1))
        return in_seoul(day, 9) + (HOUR if first_of_year else self.delay(day))

    def closes_at(self, day: date) -> datetime:
        return in_seoul(day, 15, 30) + self.delay(day)

    def cutoff(self, slot: Slot, day: date) -> datetime:
        """What a replay of the slot may know, and the time by which a live report is due."""
        if slot is Slot.MORNING:
            return in_seoul(day, 7, 30)
        return self.closes_at(day) + HOUR * (1 if slot is Slot.POST_MARKET else 5)

    def starts_at(self, slot: Slot, day: date) -> datetime:
        """The earliest time at which the slot's data can be complete."""
        return self.cutoff(slot, day) - timedelta(minutes=0 if slot is Slot.EVENING else 30)

    def price_day(self, slot: Slot, day: date) -> date:
        """The last close that the slot can see."""
        return self.shift(day, -1) if slot is Slot.MORNING else day

    def predicted_day(self, slot: Slot, day: date) -> date:
        return day if slot is Slot.MORNING else self.shift(day, 1)

    def live_until(self, slot: Slot, day: date) -> datetime:
        """A result is live if it is published before this open."""
        return self.opens_at(self.predicted_day(slot, day))

    def latest_due(self, slot: Slot, now: datetime) -> date:
        day = self.on_or_before(now.astimezone(SEOUL).date())
        return day if self.starts_at(slot, day) <= now else self.shift(day, -1)


@lru_cache(maxsize=4096)
def _shifted(calendar: Calendar, day: date, trading_days: int) -> date:
    step = DAY if trading_days > 0 else -DAY
    for _ in range(abs(trading_days)):
        day += step
        while not calendar.is_open(day):
            day += step
    return day


US_CALENDAR = Calendar(exchange="XNYS")
