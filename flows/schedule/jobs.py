"""The jobs that `sihwang schedule` serves and `sihwang deploy` registers, and when each is due."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Literal

from dateutil.rrule import rrulestr

from flows import clock
from schemas.calendar import DAY, SEOUL, Calendar, in_seoul
from schemas.home import Home
from schemas.slots import Slot
from tasks.sources.plans.snapshots import LATE

_WEEKDAYS = "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR"
_HORIZON_YEARS = 5
"""How far ahead a rule lists KRX's exceptions. Prefect takes about 400 of them."""
_ORDINARY_DAY = date(2026, 5, 14)


@dataclass(frozen=True)
class ScheduledJob:
    name: str
    description: str
    at: time
    """In Seoul, on an ordinary day."""
    days: str = _WEEKDAYS
    """An iCalendar rule."""
    work: Callable[[Home], list[str]] | None = None
    """It runs inside the job's flow, and returns what failed."""
    worth_starting: timedelta = timedelta(days=1)
    """How long after its time. A slot has its own rule."""
    on_trading_day: Callable[[Calendar, date], datetime] | None = None
    """Its time on that day, if it follows KRX's calendar."""
    slot: Slot | None = None
    checkpoint: str | None = None

    def _usual(self, first: date, last: date) -> list[datetime]:
        start = datetime.combine(first, self.at, SEOUL)
        return rrulestr(self.days, dtstart=start).between(start, in_seoul(last + DAY), inc=True)

    def times(self, calendar: Calendar, first: date, last: date) -> list[datetime]:
        if self.on_trading_day:
            return [self.on_trading_day(calendar, day) for day in calendar.days(first, last)]
        return self._usual(first, last)

    def _times_from(self, calendar: Calendar, moment: datetime, step: timedelta) -> Iterator[datetime]:
        day = moment.astimezone(SEOUL).date()
        while True:
            yield from (each for each in self.times(calendar, day, day) if each.date() == day)
            day += step

    def latest(self, calendar: Calendar, moment: datetime) -> datetime:
        return next(each for each in self._times_from(calendar, moment, -DAY) if each <= moment)

    def upcoming(self, calendar: Calendar, moment: datetime) -> datetime:
        return next(each for each in self._times_from(calendar, moment, DAY) if each > moment)

    def rule(self, calendar: Calendar, year: int) -> str:
        """The endless usual rule in Seoul's time, less closed days and with late days moved, from that year on."""
        first, last = date(year, 1, 1), date(year + _HORIZON_YEARS, 12, 31)
        usual, actual = set(self._usual(first, last)), set(self.times(calendar, first, last))
        lines = [f"DTSTART:{datetime.combine(first, self.at):%Y%m%dT%H%M%S}", f"RRULE:{self.days}"]
        for name, moments in (("EXDATE", usual - actual), ("RDATE", actual - usual)):
            if moments:
                lines.append(f"{name}:" + ",".join(f"{each:%Y%m%dT%H%M%S}" for each in sorted(moments)))
        return "\n".join(lines)


def _slot(slot: Slot) -> ScheduledJob:
    def starts_at(calendar: Calendar, day: date) -> datetime:
        return calendar.starts_at(slot, day)

    usual = starts_at(Calendar(), _ORDINARY_DAY).time()
    return ScheduledJob(
        slot.value, f"The {slot} report, after any that was missed.", usual, on_trading_day=starts_at, slot=slot
    )


def _checkpoint(name: str) -> ScheduledJob:
    usual = time.fromisoformat(name)
    return ScheduledJob(
        f"checkpoint-{usual:%H%M}",
        f"Every stock's price at {name}.",
        usual,
        worth_starting=LATE[name],
        on_trading_day=lambda calendar, day: datetime.combine(day, usual, SEOUL) + calendar.delay(day),
        checkpoint=name,
    )


def _funds(name: str, description: str, at: time) -> ScheduledJob:
    def work(home: Home) -> list[str]:
        from flows.fund import run_due_funds
        from tasks.notify import alert_stopped

        runs = run_due_funds.fn(home.root)
        for run in runs:
            # A dead model does not fail the job, since each retry would spoil another day for good.
            if cause := run.error or run.model_trouble:
                alert_stopped(home, f"모의 펀드 {run.fund} 운용 중단", f"원인: {cause}", clock.now())
        return [f"The fund {run.fund} stopped: {run.error}" for run in runs if run.error]

    return ScheduledJob(name, description, at, "FREQ=DAILY", work)


def _review(period: Literal["weekly", "monthly"], days: str, at: time, worth_starting: timedelta) -> ScheduledJob:
    def work(home: Home) -> list[str]:
        from tasks.track_record.reviews import NothingToReviewError, review

        with suppress(NothingToReviewError):
            review(home, period, clock.now())
        return []

    return ScheduledJob(f"{period}-review", f"The {period} review of our calls.", at, days, work, worth_starting)


JOBS = {
    job.name: job
    for job in (
        *map(_slot, Slot),
        *map(_checkpoint, LATE),
        _funds("funds", "Paper funds, after the US close and before KRX opens.", time(7, 45)),
        _funds("funds-utc", "Paper funds whose day ends at midnight UTC.", time(9, 15)),
        _review("weekly", "FREQ=WEEKLY;BYDAY=SA", time(10), worth_starting=timedelta(days=6)),
        _review("monthly", "FREQ=MONTHLY;BYMONTHDAY=1", time(12), worth_starting=timedelta(days=27)),
    )
}
