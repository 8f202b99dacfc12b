"""Saying that a checkpoint was missed, whether its job failed or never started."""

from datetime import timedelta

from flows import clock
from flows.schedule.backlog import LastTry, opened_diary
from flows.schedule.jobs import JOBS
from schemas.alerts import Alert
from schemas.calendar import SEOUL
from schemas.home import Home
from schemas.settings import Settings
from tasks.notify import tell

_STORING = timedelta(minutes=2)


def tell_if_missed(home: Home, settings: Settings) -> list[str]:
    """Of the day's first that was missed. Each is looked for once, when its time is over. Returns lines for the log."""
    now, calendar, lines = clock.now(), settings.calendar.build(), []
    for job in (each for each in JOBS.values() if each.checkpoint and not settings.offline):
        due, name = job.latest(calendar, now), f"after-{job.name}"
        is_over = due.date() == now.astimezone(SEOUL).date() and now > due + job.worth_starting + _STORING
        # The one after the close only keeps the closes, which have other routes.
        if not is_over or due > calendar.closes_at(due.date()):
            continue
        with opened_diary(home, now) as diary:
            if due < diary.since or ((last := diary.turns.get(name)) and last.due >= due):
                continue
            diary.turns[name] = LastTry(due=due, tries=1, done=True)
        from schemas.tables.korea import CHECKPOINTS
        from warehouse.as_of import History

        taken = History(home, calendar).as_of(now).table(CHECKPOINTS, due.date(), due.date())
        if job.checkpoint not in taken["checkpoint"].to_pylist():
            body = "컴퓨터가 꺼져 있었거나 시세를 받지 못했습니다. 리포트의 장중 흐름이 빠집니다. 점검: sihwang doctor"
            missed = Alert(day=due.date(), event="checkpoint", title=f"경고: {due:%H:%M} 시세 기록 누락", body=body)
            lines += [f"The {job.checkpoint} checkpoint of {due:%Y-%m-%d} was missed.", *tell(home, settings, [missed])]
    return lines
