"""The checks while the market is open. They are plain calls, not flow runs: a missed one is never made up."""

from contextlib import suppress
from datetime import date

from filelock import Timeout

from flows import clock
from schemas.calendar import SEOUL
from schemas.errors import cause_of
from schemas.home import Home
from schemas.settings import Settings, load_keys
from schemas.slots import Slot
from tasks.alerts.checks import FILINGS_EVERY, QUOTES_EVERY, check_filings, check_quotes, is_due
from tasks.alerts.memory import Memory
from tasks.alerts.watched import read_watched
from tasks.backups.copies import with_damage_noted
from tasks.notify import send_alerts
from tasks.sources.session import Session
from tasks.user_files.setup import Setup
from warehouse.files import lock

_DEADLINE_SECONDS = 120


def _check(home: Home, settings: Settings, day: date) -> list[str]:
    memory, calendar, started = Memory.load(home, day), settings.calendar.build(), clock.now()
    if not is_due(calendar, QUOTES_EVERY, memory.checked_at, started):
        return []
    earlier, said = set(memory.alerts), []

    def send() -> list[str]:
        with suppress(OSError):  # A stop is told on a full disk too.
            memory.save(home)
        unsent = [alert for event, alert in memory.alerts.items() if event not in memory.sent]
        warnings = send_alerts(home, settings, unsent, calendar.starts_at(Slot.POST_MARKET, day), clock.now())
        if not warnings:
            memory.sent = set(memory.alerts)
        return warnings

    try:
        memory.watched = read_watched(with_damage_noted(Setup.load(home)), day, started, memory.watched)
        hurried = settings.sources.model_copy(update={"deadline_seconds": _DEADLINE_SECONDS})
        session = Session.open(
            home, settings.model_copy(update={"sources": hurried}), load_keys(home), calendar, clock.now
        )
        said += [f"No quotes from {cause}" for cause in check_quotes(memory, session)]
        if is_due(calendar, FILINGS_EVERY, memory.searched_at, started):
            said += send()  # A stop does not wait for the filings.
            check_filings(memory, session)
            memory.searched_at = started
    except Exception as error:
        said.append(f"The check of your stocks failed: {cause_of(error)}")
        memory.tell("failure", "경고: 장중 감시 실패", f"원인: {cause_of(error)}", "손절가와 공시를 직접 확인하세요.")
    said += send()
    # Last, so that a check which a kill cut short is made again at once.
    memory.checked_at = started
    memory.save(home)
    return [f"Alert: {alert.title}" for event, alert in memory.alerts.items() if event not in earlier] + said


def check_if_due(home: Home, settings: Settings) -> list[str]:
    """Call it as often as you like. Returns lines for the log."""
    now = clock.now()
    is_wanted = settings.notify.alerts and settings.notify.urls and not settings.offline
    if is_wanted and is_due(settings.calendar.build(), QUOTES_EVERY, None, now):
        with suppress(Timeout), lock(home, "alerts").acquire(timeout=0):
            return list(dict.fromkeys(_check(home, settings, now.astimezone(SEOUL).date())))
    return []
