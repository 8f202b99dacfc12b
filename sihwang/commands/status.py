"""`sihwang status` and `sihwang report`."""

from datetime import timedelta
from functools import partial
from itertools import groupby
from typing import Annotated, Any

import typer

from schemas.home import Home
from schemas.mending import mending_command
from schemas.slots import Slot
from sihwang.terminal import DateOption, JsonFlag, print_json, say

app = typer.Typer()
WEEKS_SHOWN = 8
COMMANDS_SHOWN = 10
AGENTS_SHOWN = 10
_MARKS = {"OK": "o", "PARTIAL": "P", "FAILED": "F"}


def _mark(run: dict[str, Any] | None) -> str:
    if not run:
        return "."
    return (
        "s"
        if run["stale"] and run["status"] == "OK"
        else "O"
        if run["live"] and run["status"] == "OK"
        else _MARKS[run["status"]]
    )


def _print_calendar(runs: list[dict[str, Any]]) -> None:
    by_key = {(run["date"], run["slot"]): run for run in runs}
    mondays = sorted({day - timedelta(day.weekday()) for day, _ in by_key})
    say("Week of     Mon  Tue  Wed  Thu  Fri")
    for monday in mondays[-WEEKS_SHOWN:]:
        days = ("".join(_mark(by_key.get((monday + timedelta(n), slot))) for slot in Slot) for n in range(5))
        say(f"{monday}  {'  '.join(days)}")
    say("Morning, post-market, evening. O live, o replay, P partial, F failed, s stale, . not run or closed.")
    say(f"{len(runs):,} runs from {runs[0]['date']} to {runs[-1]['date']}.")


def _print_failures(name: str, part: dict[str, Any], command: str | None) -> None:
    say(f"  {name}")
    for failure in part["failures"]:
        say(f"    {failure}")
    if command:
        say(f"    To re-run: {command}")


def _print_run(run: dict[str, Any]) -> None:
    book = "live" if run["live"] else "replay"
    detail = f" (revision {run['revision']}, {book}, by {run['analyst']})" if run["revision"] else ""
    say(f"\n{run['date']} {run['slot']}: {run['status']}{detail}{', stale' if run['stale'] else ''}")
    if run["error"]:
        say(f"  The last try failed: {run['error']}")
    rerun = partial(mending_command, run["date"], run["slot"])
    for status, units in groupby(sorted(run["units"], key=lambda unit: unit["status"]), lambda unit: unit["status"]):
        say(f"  Units {status}: {', '.join(unit['id'] for unit in units)}")
    for unit in run["units"]:
        if unit["failures"]:
            name = f"Unit {unit['id']}: {unit['status']} after {unit['attempts']} attempts"
            _print_failures(name, unit, rerun(unit=unit["id"]) if unit["status"] == "PARTIAL" else None)
    for agent in run["failed_agents"][:AGENTS_SHOWN]:
        name = f"The {agent['domain']} agent failed on {agent['code']}"
        _print_failures(name, agent, rerun(unit=agent["domain"], code=agent["code"]))
    if more := run["failed_agents"][AGENTS_SHOWN:]:
        say(f"  And {len(more)} more failed agent answers; --json lists them all.")
    if run["gaps"]:
        say(f"  Gaps: {'; '.join(run['gaps_english'])}")


@app.command()
def status(day: DateOption = None, as_json: JsonFlag = False) -> None:
    """A calendar of runs, and for one day (by default the latest) each unit, what failed, and how to mend it."""
    from warehouse.queries.status import overview

    home = Home.locate()
    found = overview(home, day)
    if as_json:
        print_json(found)
        return
    if not found["runs"]:
        say(f"No run on {day}." if day else "No runs yet. Try `sihwang demo`, or `sihwang run post-market`.")
        if not day and (demo := home.root / "demo").is_dir():
            say(f'The demo has a home of its own: sihwang --home "{demo}" status')
    elif not day:
        _print_calendar(found["runs"])
    for run in found["runs"]:
        if "units" in run:
            _print_run(run)
    for each in found["undelivered"]:
        say(f"Not delivered: {each['date']} {each['slot']} to {each['channel']}: {each['cause']}")
    if found["mend"]:
        say("\nTo mend:")
    for command in found["mend"][-COMMANDS_SHOWN:]:
        say(f"  {command}")


@app.command()
def report(
    slot: Annotated[Slot | None, typer.Argument(help="By default the latest.")] = None,
    day: DateOption = None,
    revision: Annotated[int | None, typer.Option(min=1, help="By default the current one.")] = None,
    html: Annotated[bool, typer.Option("--html", help="Write its page, and print the page's path.")] = False,
) -> None:
    """Print a stored report, of any revision."""
    from schemas.facts import plain
    from warehouse.queries.revisions import find_report

    home = Home.locate()
    run = find_report(home, day, slot, revision)
    if not html:
        say(plain(run["report"]).rstrip())
        return
    from tasks.report.html import page_of
    from warehouse.files import write_text

    slot = Slot(run["slot"])
    path = home.report(run["date"], slot, f"_r{revision}.html" if revision else ".html")
    write_text(path, page_of(home, run["date"], slot, run["revision"]))
    say(str(path))
