"""A flow for each job. It does what was owed at the scheduled time, so a second trigger is harmless."""

from datetime import date, datetime
from pathlib import Path
from typing import Literal

from prefect import Flow, State, flow
from prefect.runtime import flow_run
from prefect.states import Completed, Failed

from flows import clock
from flows.logs import hide_keys_of
from flows.schedule.backlog import LastTry, job_lock, missed_slots, opened_diary
from flows.schedule.jobs import JOBS, ScheduledJob
from flows.stopping import no_stop_lost
from schemas.calendar import SEOUL
from schemas.errors import MarketClosedError, UsageError, cause_of
from schemas.home import Home
from schemas.redaction import without_keys
from schemas.requests import SlotRequest
from schemas.settings import Settings, load_keys, load_settings
from schemas.slots import Slot
from tasks.notify import alert, alert_trouble

WorkDone = tuple[Literal["Completed", "Partial", "Failed"], str]
"""How a piece of work ended, and what to say of it."""


def _slot(home: Home, settings: Settings, day: date, slot: Slot, *, own: bool) -> WorkDone:
    """The job's own slot runs in the job's flow run, and one that was missed as a subflow."""
    from flows.slots import SLOT_FLOWS

    try:
        ended = (SLOT_FLOWS[slot].fn if own else SLOT_FLOWS[slot])(SlotRequest(home=home.root, slot=slot, day=day))
    except MarketClosedError as closed:
        return "Completed", str(closed)
    except Exception as error:
        # Nobody is at a terminal, so even a mistake in the user's files alerts. One cause alerts only once.
        warnings = alert(home, settings, day, slot, error, clock.now())
        return "Failed", " ".join([f"{day} {slot} failed: {cause_of(error)}", *warnings])
    summary = ended.data if isinstance(ended, State) else ended
    said = f"{day} {slot}: {summary.status}, {'live' if summary.live else 'replay'}, {summary.report}"
    return "Partial" if summary.status == "PARTIAL" else "Completed", "\n".join([said, *summary.warnings])


def _checkpoint(home: Home, settings: Settings, day: date, name: str) -> WorkDone:
    from flows.ingest import Ingestion

    gaps = Ingestion(home, settings, load_keys(home), settings.calendar.build(), clock.now).checkpoint(day, name)
    if gaps:
        return "Failed", f"The {name} checkpoint of {day} was not taken. The `fetches` view says why."
    return "Completed", f"The {name} checkpoint of {day} {'is skipped offline' if settings.offline else 'was taken'}."


def _work(home: Home, settings: Settings, job: ScheduledJob, due: datetime, since: datetime) -> list[WorkDone]:
    if job.slot:
        missed = missed_slots(home, settings.calendar.build(), since, due, clock.now())
        return [_slot(home, settings, day, slot, own=(day, slot) == (due.date(), job.slot)) for day, slot in missed]
    if due < since or clock.now() > due + job.worth_starting:
        return []
    if job.checkpoint:
        return [_checkpoint(home, settings, due.date(), job.checkpoint)]
    problems = job.work(home) if job.work else []
    return [("Failed", problem) for problem in problems] or [("Completed", f"{job.name} of {due:%Y-%m-%d} is done.")]


def _failed(home: Home, job: ScheduledJob, error: Exception) -> WorkDone:
    warnings = alert_trouble(home, error, clock.now())
    return "Failed", " ".join([f"{job.name} failed: {cause_of(error)}", *warnings])


def take_turn(home: Home, job: ScheduledJob, scheduled: datetime) -> list[WorkDone]:
    """Call it inside a flow. The day comes from `scheduled`, however late the work starts."""
    settings = load_settings(home)
    due = job.latest(settings.calendar.build(), scheduled)
    with job_lock(home, job):
        with opened_diary(home, scheduled) as diary:
            before = diary.turn(job, due)
            if before and (before.done or before.due > due):
                return []
            turn = diary.turns[job.name] = LastTry(due=due, tries=before.tries + 1 if before else 1)
        try:
            lines = _work(home, settings, job, due, diary.since)
        except Exception as error:
            lines = [_failed(home, job, error)]
        with opened_diary(home, scheduled) as diary:
            done = "Failed" not in dict(lines)
            diary.turns[job.name] = turn.model_copy(update={"done": done, "failed_at": None if done else clock.now()})
    return lines


def _on_day(home: Home, job: ScheduledJob, day: date) -> list[WorkDone]:
    settings = load_settings(home)
    if not job.slot:
        raise UsageError(f"Only a slot can be run for a given day, and {job.name} is none.")
    return [_slot(home, settings, day, job.slot, own=True)]


def _run_name() -> str:
    given = flow_run.parameters
    return str(given["day"] or (given["due"] or flow_run.scheduled_start_time).astimezone(SEOUL).date())


def _job_flow(job: ScheduledJob) -> Flow[..., State[None]]:
    def run(home: Path, day: date | None = None, due: datetime | None = None) -> State[None]:
        """With `day`, a slot runs for that day whether or not it is owed."""
        try:
            if not home.is_dir():
                raise UsageError(f"There is no home at {home} on this machine. Deploy again with --home.")
            hide_keys_of(Home(home))
            scheduled = (due or flow_run.scheduled_start_time).astimezone(SEOUL)
            with no_stop_lost():
                lines = _on_day(Home(home), job, day) if day else take_turn(Home(home), job, scheduled)
        except Exception as error:
            lines = [_failed(Home(home), job, error)]
        worst = next((name for name in ("Failed", "Partial", "Completed") if name in dict(lines)), "Skipped")
        message = without_keys("\n".join(text for _, text in lines)) or f"{job.name}: nothing is owed."
        return (Failed if worst == "Failed" else Completed)(name=worst, message=message)

    run.__name__ = job.name.replace("-", "_")
    return flow(name=job.name, description=job.description, flow_run_name=_run_name)(run)


JOB_FLOWS = {name: _job_flow(job) for name, job in JOBS.items()}
# A worker finds a deployment's flow as an attribute of its module.
globals().update({each.fn.__name__: each for each in JOB_FLOWS.values()})
