"""Keeping a season's prices current. A flow run an hour would cost every home that has no arena, so it is none."""

from contextlib import suppress
from datetime import timedelta

from filelock import Timeout

from flows import clock
from flows.schedule.backlog import LastTry, opened_diary
from schemas.home import Home
from schemas.settings import Settings, load_keys
from tasks.notify import alert_stopped
from tasks.sources.services import YAHOO
from warehouse.files import lock

_PAST_THE_HOUR = timedelta(minutes=5)
_AFTER_THE_SEASON = timedelta(days=2)
"""For its last closes."""


def _refresh(home: Home, settings: Settings) -> list[str]:
    from warehouse.arena import seasons

    now = clock.now()
    if not (playing := [each for each in seasons(home) if each.opens_at <= now < each.closes_at + _AFTER_THE_SEASON]):
        return []
    from tasks.arena.refresh import refresh
    from tasks.sources.session import Session

    said, assets = [], set()
    for season in playing:
        session = Session.open(home, settings, load_keys(home), settings.calendar.build(), clock.now)
        failed = [each for each in refresh(session, season) if each.failure]
        said += [f"{season.name}: no {each.interval} bars of {each.asset}: {each.failure}" for each in failed]
        assets |= {each.asset for each in failed}
    if assets:
        body = f"{', '.join(sorted(assets))} 시세를 받지 못했습니다. 매시간 다시 받습니다. 점검: sihwang arena refresh"
        said += alert_stopped(home, "아레나 시세 갱신 실패", body, now)
    return said


def refresh_if_due(home: Home, settings: Settings) -> list[str]:
    """Once an hour, however often it is called. Returns lines for the log."""
    if settings.offline or YAHOO.name in settings.sources.disabled:
        return []
    due = (clock.now() - _PAST_THE_HOUR).replace(minute=0, second=0, microsecond=0)
    with suppress(Timeout), lock(home, "arena-prices").acquire(timeout=0):
        with opened_diary(home, clock.now()) as diary:
            if (last := diary.turns.get("arena")) and last.due >= due:
                return []
            diary.turns["arena"] = LastTry(due=due, tries=1, done=True)
        return _refresh(home, settings)
    return []
