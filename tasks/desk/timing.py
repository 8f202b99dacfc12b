"""Whether a slot can run yet, and what it may know."""

from datetime import date, datetime, timedelta

from schemas.calendar import SEOUL, Calendar, in_seoul
from schemas.errors import UsageError
from schemas.inputs import BookName
from schemas.slots import Slot


def check_due(calendar: Calendar, slot: Slot, day: date, now: datetime) -> None:
    earliest = in_seoul(day) if slot is Slot.MORNING else calendar.closes_at(day) + timedelta(minutes=10)
    if now < earliest:
        raise UsageError(
            f"The {slot} slot of {day} cannot run before {earliest.astimezone(SEOUL):%Y-%m-%d %H:%M} in Seoul. "
            f"The latest that is due is {calendar.latest_due(slot, now)}."
        )


def book_at(calendar: Calendar, slot: Slot, day: date, now: datetime) -> BookName:
    return "live" if now < calendar.live_until(slot, day) else "replay"
