"""`sihwang schedule` at work: Prefect's runner starts the deployments on time, and a watch starts what it missed."""

import asyncio
import os
import signal
from collections.abc import Awaitable, Callable
from contextlib import chdir, suppress
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from uuid import UUID

from prefect.client.orchestration import PrefectClient, get_client
from prefect.client.schemas import filters
from prefect.runner import Runner
from prefect.states import Scheduled

from flows import clock
from flows.schedule.alerts import check_if_due
from flows.schedule.arena import refresh_if_due
from flows.schedule.backlog import FIRST_RETRY, opened_diary, owed
from flows.schedule.checkpoints import tell_if_missed
from flows.schedule.copies import copy_if_due
from flows.schedule.deployments import deployments, retire_old_deployments
from flows.server.internals import keep_scratch_in
from flows.server.settings import prefect_folder
from schemas.calendar import SEOUL, Calendar
from schemas.errors import SihwangError, cause_of
from schemas.home import Home, read_env_file
from schemas.settings import Settings, load_settings
from schemas.slots import Slot
from tasks.notify import alert, alert_trouble, send_owed

_POLL_SECONDS = 2
_WATCH_SECONDS = 10
_RUNS_AT_ONCE = 4
"""After a long sleep dozens are late, and each is a process."""
_PATIENCE = timedelta(minutes=2)
"""For Prefect to start a job by itself."""
_GRACE = timedelta(minutes=1)
"""For a trouble to pass by itself, as that of a half-saved file does."""


class Scheduler:
    def __init__(self, home: Home, say: Callable[[str], None], *, catch_up: bool) -> None:
        self._home, self._say, self._catch_up = home, say, catch_up
        self._runner = Runner("sihwang", query_seconds=_POLL_SECONDS, limit=_RUNS_AT_ONCE)
        keep_scratch_in(self._runner, prefect_folder(home) / "runner")
        self._started_at = self._reported_to = clock.now()
        self._resent_at = self._started_at - FIRST_RETRY
        self._registered_for: tuple[Calendar, int] | None = None
        self._ids: dict[str, UUID] = {}
        self._triggered: dict[str, datetime] = {}
        self._troubles: dict[object, str] = {}

    async def _register(self, calendar: Calendar, now: datetime) -> None:
        """Again whenever the calendar's settings or the year change."""
        wanted = calendar, now.astimezone(SEOUL).year
        if wanted != self._registered_for:
            for deployment in deployments(str(self._home.root), calendar, now):
                self._ids[deployment.name] = await self._runner.aadd_deployment(deployment)
            self._registered_for = wanted

    async def _start_owed(self, client: PrefectClient, calendar: Calendar, now: datetime) -> None:
        for job, due in await asyncio.to_thread(owed, self._home, calendar, now):
            left_to_prefect = self._started_at < due and now < due + _PATIENCE
            if left_to_prefect or (job.name in self._triggered and now < self._triggered[job.name] + FIRST_RETRY):
                continue
            deployment = await client.read_deployment(self._ids[job.name])
            if not deployment.paused and any(each.active for each in deployment.schedules):
                self._triggered[job.name] = now
                self._say(f"Catching up: {job.name}, due {due:%Y-%m-%d %H:%M}.")
                await client.create_flow_run_from_deployment(deployment.id, state=Scheduled(scheduled_time=due))

    async def _report_ended(self, client: PrefectClient) -> None:
        ended = await client.read_flow_runs(
            deployment_filter=filters.DeploymentFilter(id=filters.DeploymentFilterId(any_=list(self._ids.values()))),
            flow_run_filter=filters.FlowRunFilter(end_time=filters.FlowRunFilterEndTime(after_=self._reported_to)),
        )
        for run in ended:
            assert run.deployment_id and run.end_time and run.state and run.expected_start_time
            self._reported_to = max(self._reported_to, run.end_time + timedelta(microseconds=1))
            self._say(f"{run.state.name}: {run.state.message}")
            killed = run.state.is_crashed() and not self._runner.stopping
            if killed and (slot := {self._ids[each]: each for each in Slot}.get(run.deployment_id)):
                await asyncio.to_thread(self._alert_crash, slot, run.expected_start_time)

    def _alert_crash(self, slot: Slot, scheduled: datetime) -> None:
        """A process that was killed, as for want of memory, could not say so itself."""
        settings = load_settings(self._home)
        day = settings.calendar.build().latest_due(slot, scheduled)
        killed = SihwangError("Its process was killed.").in_korean("실행 중에 강제로 종료되었습니다.")
        for warning in alert(self._home, settings, day, slot, killed, clock.now()):
            self._say(warning)

    def _resend(self, home: Home, settings: Settings) -> list[str]:
        if clock.now() < self._resent_at + FIRST_RETRY:
            return []
        self._resent_at = clock.now()
        return send_owed(home, settings, clock.now())

    async def _tend(self, client: PrefectClient) -> None:
        await self._report_ended(client)
        settings, now = load_settings(self._home), clock.now()
        await self._register(settings.calendar.build(), now)
        if self._catch_up:
            await self._start_owed(client, settings.calendar.build(), now)

    async def _call(self, work: Callable[[Home, Settings], list[str]]) -> None:
        """Apart from the rest, so that neither a slow source nor Prefect's server holds up the other."""
        for line in await asyncio.to_thread(work, self._home, load_settings(self._home)):
            self._say(line)

    async def _keep_doing(self, work: Callable[[], Awaitable[None]]) -> None:
        tell_at = None
        while True:
            try:
                await work()
                self._troubles.pop(work, None)
                tell_at = None
            except Exception as error:  # Nothing must end a service that runs for months.
                if (trouble := f"Warning: {cause_of(error)}") not in self._troubles.values():
                    self._say(trouble)
                self._troubles[work] = trouble
                if clock.now() >= (tell_at := tell_at or clock.now() + _GRACE):
                    tell_at = clock.now() + FIRST_RETRY
                    for warning in await asyncio.to_thread(alert_trouble, self._home, error, clock.now()):
                        self._say(warning)
            await asyncio.sleep(_WATCH_SECONDS)

    async def run(self, on_ready: Callable[[], None]) -> None:
        """Until Ctrl-C or SIGTERM, which cancel the runs in progress and wait for their processes."""
        await self._register(load_settings(self._home).calendar.build(), clock.now())
        async with get_client() as client:
            chores = check_if_due, tell_if_missed, refresh_if_due, copy_if_due, self._resend
            calls = (partial(self._call, each) for each in chores)
            watch = asyncio.gather(*map(self._keep_doing, (partial(self._tend, client), *calls)))
            interrupt = signal.signal(signal.SIGINT, self._runner.handle_sigterm)
            terminate = signal.getsignal(signal.SIGTERM)
            try:
                on_ready()
                await self._runner.start()
            finally:
                signal.signal(signal.SIGINT, interrupt)
                signal.signal(signal.SIGTERM, terminate)
                watch.cancel()
                with suppress(asyncio.CancelledError):
                    await watch


def serve(home: Home, say: Callable[[str], None], on_ready: Callable[[], None], *, catch_up: bool = True) -> None:
    with opened_diary(home, clock.now()):  # Opening it notes a first start.
        pass
    # Prefect imports a flow from the working folder first, where a tasks.py or flows.py would hide our packages.
    # So the runs start in a folder of ours, and get this one's `.env` through the environment.
    for name, value in read_env_file(Path(".env")).items():
        if value and not name.upper().startswith("PREFECT_") and not os.environ.get(name):
            os.environ[name] = value
    os.environ["SIHWANG_HOME"] = str(home.root)
    prefect_folder(home).mkdir(parents=True, exist_ok=True)
    retire_old_deployments()
    with chdir(prefect_folder(home)):
        asyncio.run(Scheduler(home, say, catch_up=catch_up).run(on_ready))
