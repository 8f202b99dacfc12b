"""The daily copy. Like the arena's prices it is no flow, so that it needs no server."""

from contextlib import suppress
from datetime import timedelta

from filelock import Timeout

from flows import clock
from flows.schedule.backlog import LastTry, opened_diary
from schemas.errors import cause_of
from schemas.home import Home
from schemas.settings import Settings
from tasks.backups.backup import daily_path, keep_daily_copy
from tasks.backups.copies import lost_files
from tasks.notify import alert_trouble
from warehouse.files import lock

_RETRY = timedelta(hours=1)


def copy_if_due(home: Home, settings: Settings) -> list[str]:
    """At the first call of a day in Seoul. Returns lines for the log."""
    now, troubles = clock.now(), list[Exception]()
    if not settings.retention.daily_copies or daily_path(home, now).exists():
        return []
    with suppress(Timeout), lock(home, "daily-copy").acquire(timeout=0):
        with opened_diary(home, now) as diary:
            if (last := diary.turns.get("copy")) and last.due <= now < last.due + _RETRY:
                return []
            diary.turns["copy"] = LastTry(due=now, tries=1, done=True)
        try:
            troubles += (each for each in lost_files(home) if each.is_gone)
            keep_daily_copy(home, now, settings.retention.daily_copies)
        except Exception as error:
            troubles.append(error)
    return [line for each in troubles for line in (f"Daily copy: {cause_of(each)}", *alert_trouble(home, each, now))]
