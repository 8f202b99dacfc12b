"""Whether a slot can run yet, and what it may know."""

from collections.abc import Collection
from datetime import date, datetime, timedelta

from schemas.calendar import SEOUL, Calendar, in_seoul
from schemas.errors import UsageError
from schemas.inputs import RunMode
from schemas.slots import Slot
from schemas.ticks import TICKS_SINCE

EARLIEST_DAY = TICKS_SINCE


def check_due(calendar: Calendar, slot: Slot, day: date, now: datetime) -> None:
    earliest = in_seoul(day) if slot is Slot.MORNING else calendar.closes_at(day) + timedelta(minutes=10)
    if now < earliest:
        raise UsageError(
            f"The {slot} slot of {day} cannot run before {earliest.astimezone(SEOUL):%Y-%m-%d %H:%M} in Seoul. "
            f"The latest that is due is {calendar.latest_due(slot, now)}."
        )


def run_mode_at(calendar: Calendar, slot: Slot, day: date, now: datetime) -> RunMode:
    return "live" if now < calendar.live_until(slot, day) else "replay"


def cutoff_at(calendar: Calendar, slot: Slot, day: date, now: datetime) -> datetime:
    """A live run knows all that has arrived; a replay, only what was knowable at the slot's fixed time."""
    return now if run_mode_at(calendar, slot, day, now) == "live" else calendar.cutoff(slot, day)


def closed_day_text(calendar: Calendar, day: date) -> str:
    return f"The market is closed on {day}. The last trading day before it is {calendar.shift(day, -1)}."


def live_stays_text(slot: Slot, day: date) -> str:
    return (
        f"{day} {slot} was published live. To put a replay in its place: sihwang run {slot} --date {day} --replace-live"
    )


def check_range(calendar: Calendar, first: date, last: date, slots: Collection[Slot], now: datetime) -> None:
    if first > last:
        raise UsageError(f"The range runs backwards. Give the earlier day first: {last} {first}.")
    if last > now.astimezone(SEOUL).date():
        latest = max(calendar.latest_due(slot, now) for slot in slots)
        raise UsageError(f"{last} is in the future. The latest day that can be backfilled is {latest}.")
    if first < EARLIEST_DAY:
        raise UsageError(f"{first} is too early: orders are priced in the ticks in force since {EARLIEST_DAY}.")
