"""Every use of Prefect's private or undocumented modules. Check this file when upgrading Prefect."""

import asyncio
import logging
import os
import sys
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import Any

_DRAIN_LIMIT_SECONDS = 60


def reload_settings() -> None:
    """Prefect reads the environment once, on import. Its own refresh would create ~/.prefect."""
    if "prefect.context" in sys.modules:
        _read_settings(frozenset(each for each in os.environ.items() if each[0].upper().startswith("PREFECT_")))


@lru_cache(maxsize=1)
def _read_settings(_variables: frozenset[tuple[str, str]]) -> None:
    from prefect import context, settings
    from prefect.logging.configuration import PROCESS_LOGGING_CONFIG, setup_logging

    profile = context.GLOBAL_SETTINGS_CONTEXT.profile
    context.GLOBAL_SETTINGS_CONTEXT = context.SettingsContext(profile=profile, settings=settings.Settings())
    if PROCESS_LOGGING_CONFIG:
        setup_logging()


def send_what_is_queued() -> None:
    """Task runs and logs reach the server from queues that Prefect would empty only at exit."""
    if "prefect.events.worker" in sys.modules:
        from prefect.events.worker import EventsWorker
        from prefect.logging.handlers import APILogWorker

        # In a thread with an event loop, as in a notebook, `drain_all` would return without waiting.
        with ThreadPoolExecutor() as threads:
            for worker in (EventsWorker, APILogWorker):
                # It warns of a queue that is not yet empty, on a logger that Prefect's settings do not reach.
                logging.getLogger(worker.__name__).setLevel(logging.ERROR)
                threads.submit(worker.drain_all, timeout=_DRAIN_LIMIT_SECONDS)


def filter_state_messages(through: Callable[[str], str]) -> None:
    """A failed or crashed run's state quotes its exception, and is sent to the server."""
    from prefect import states

    quote = states.format_exception
    states.format_exception = lambda *given, **named: through(quote(*given, **named))


def stop_behind(error: BaseException | None) -> BaseException | None:
    """A signal that comes while Prefect is making a task's run leaves Prefect as a ValueError."""
    from prefect.exceptions import ExternalSignal

    while error and not isinstance(error, ExternalSignal | KeyboardInterrupt):
        error = error.__context__
    return error


def keep_scratch_in(runner: Any, folder: Path) -> None:
    """A runner's own is under one fixed name in the temporary folder, which only its first user may write in."""
    runner._tmp_dir = folder


def database_at(path: Path) -> tuple[Callable[[], Awaitable[None]], Callable[[], Awaitable[None]]]:
    """Have the server use it. Returns how to create it, and how to prune it."""
    from prefect.server.database import configurations, dependencies
    from prefect.server.services.db_vacuum import vacuum_old_flow_runs

    class LockFirst(configurations.AioSqliteConfiguration):
        """A read that turns into a write is refused while task runs are recorded, and its client sleeps two seconds."""

        def begin_transaction(self, session: Any, with_for_update: bool = False) -> Any:
            return super().begin_transaction(session, with_for_update=True)

    dependencies.set_database_config(LockFirst(connection_url=f"sqlite+aiosqlite:///{path}"))
    interface = dependencies.provide_database_interface()
    return interface.create_db, lambda: vacuum_old_flow_runs(db=interface)


def server_app() -> Any:
    from prefect.server.api.server import create_app
    from prefect.settings import get_current_settings

    return create_app(ephemeral=not get_current_settings().server.ui.enabled)


async def events_taken() -> None:
    """Stopping the server's services drops the events that they have not yet taken from the queue."""
    from prefect.server.utilities.messaging.memory import METRICS

    while METRICS["events"]["consumed"] < METRICS["events"]["published"]:
        await asyncio.sleep(0.01)
