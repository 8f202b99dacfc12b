"""`sihwang schedule`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from flows import clock
from schemas.errors import UsageError
from schemas.home import Home
from sihwang.terminal import JsonFlag, OfflineFlag, print_json, print_table, say

if TYPE_CHECKING:
    from schemas.settings import Settings

app = typer.Typer()
DEFAULT_PORT = 4280


def _log(text: str) -> None:
    from schemas.calendar import SEOUL

    for line in text.splitlines():
        say(f"{clock.now().astimezone(SEOUL):%Y-%m-%d %H:%M:%S} KST  {line}")


def print_timetable(settings: "Settings", *, as_json: bool = False) -> None:
    from flows.schedule.jobs import JOBS

    calendar = settings.calendar.build()
    coming = sorted((job.upcoming(calendar, clock.now()), job.name, job.description) for job in JOBS.values())
    if as_json:
        print_json([{"job": name, "next": moment, "description": text} for moment, name, text in coming])
    else:
        print_table(("next, in Seoul", "job", ""), [(f"{moment:%a %Y-%m-%d %H:%M}", *rest) for moment, *rest in coming])


def _once(home: Home, settings: "Settings") -> bool:
    """Whether every job ended well."""
    from flows.schedule.alerts import check_if_due
    from flows.schedule.arena import refresh_if_due
    from flows.schedule.backlog import owed
    from flows.schedule.checkpoints import tell_if_missed
    from flows.schedule.copies import copy_if_due
    from flows.server.starting import prefect_server
    from tasks.notify import send_owed

    for line in [*check_if_due(home, settings), *send_owed(home, settings, clock.now())]:
        _log(line)
    failed = False
    if jobs := owed(home, settings.calendar.build(), clock.now()):
        with prefect_server(home) as server:
            from flows.schedule.turns import JOB_FLOWS

            server.wait()
            for job, due in jobs:
                state = JOB_FLOWS[job.name](home.root, due=due, return_state=True)
                _log(f"{state.name}: {state.message}")
                failed |= not state.is_completed()
    for line in refresh_if_due(home, settings):
        _log(line)
    # A job that failed has told of its trouble, which these would tell again.
    for line in () if failed else [*copy_if_due(home, settings), *tell_if_missed(home, settings)]:
        _log(line)
    return not failed


def _serve(home: Home, settings: "Settings", port: int, catch_up: bool) -> None:
    from flows.server.starting import prefect_server

    with prefect_server(home, persistent=True, port=port) as server:
        from flows.schedule.service import serve

        def greet() -> None:
            print_timetable(settings)
            if not settings.notify.urls:
                say("No channel is set in notify.urls, so reports are only written to the home, and no alert is sent.")
            # A server that the user named may have a password in its address.
            where = f"Prefect's UI is at {server.ui_url}" if server.url.startswith("http://127.") else "Prefect is up"
            _log(f"Serving {home.root}. {where}. Ctrl-C stops it.")

        server.wait()
        serve(home, _log, greet, catch_up=catch_up)
    _log("Stopped.")


@contextmanager
def _trouble_told(home: Home) -> Iterator[None]:
    """Nobody reads what cron or a service prints."""
    try:
        yield
    except Exception as error:
        from flows.server.starting import scheduled_url
        from tasks.notify import alert_trouble

        # A schedule that is up already is doing the work, and tells of its own trouble.
        for warning in () if scheduled_url(home) else alert_trouble(home, error, clock.now()):
            _log(warning)
        raise


@app.command()
def schedule(
    port: Annotated[int, typer.Option(min=0, max=65535, help="Of Prefect's UI, on this machine only.")] = DEFAULT_PORT,
    once: Annotated[bool, typer.Option("--once", help="Do what is due now and exit, as for cron.")] = False,
    only_list: Annotated[bool, typer.Option("--list", help="Print each job's next time and exit.")] = False,
    catch_up: Annotated[bool, typer.Option(help="Start missed and failed jobs between the scheduled times.")] = True,
    offline: OfflineFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Run the reports, checkpoints and alerts on time, on a Prefect server with its UI, until stopped."""
    from schemas.settings import load_settings

    if once and (only_list or as_json):
        raise UsageError("--list and --json only print the timetable, so they cannot go with --once.")
    if offline:
        os.environ["SIHWANG_OFFLINE"] = "1"  # Each job is a process that reads its own settings.
    home = Home.locate()
    if only_list or as_json:
        print_timetable(load_settings(home), as_json=as_json)
        return
    with _trouble_told(home):
        if not once:
            _serve(home, load_settings(home), port, catch_up)
        failed = once and not _once(home, load_settings(home))
    raise typer.Exit(int(failed))
