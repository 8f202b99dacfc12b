"""`sihwang run` and `sihwang rerun`."""

import time
from datetime import date
from typing import TYPE_CHECKING, Annotated, Any

import typer

from flows.clock import now
from schemas.errors import MarketClosedError, cause_of, korean_cause_of
from schemas.home import Home
from schemas.mending import mending_command
from schemas.slots import Slot
from sihwang.terminal import (
    PARTIAL_EXIT,
    DateOption,
    HindsightFlag,
    JsonFlag,
    OfflineFlag,
    ReplaceLiveFlag,
    print_json,
    say,
    warn,
)

if TYPE_CHECKING:
    from schemas.requests import Redo, Summary
    from schemas.settings import Settings

app = typer.Typer()


def _print_summary(summary: "Summary", seconds: float) -> None:
    mode = "live" if summary.live else "replay"
    why = ""
    if summary.lost:
        scope = " for most stocks" if all(each.stocks for each in summary.lost) else ""
        tables = ", ".join(each.table.replace("_", " ") for each in summary.lost)
        why = f". No GO was possible{scope}: fetching failed for {tables}."
    say(f"{summary.date} {summary.slot}: {summary.status} (revision {summary.revision}, {mode}){why}")
    say(
        "Verdicts: "
        + ", ".join(f"{call} {count}" for call, count in summary.verdicts.items() if count or call != "NO_VERDICT")
    )
    for label, lines in (
        ("Action", summary.actions),
        ("Gap", summary.gaps),
        ("Changed", summary.changes),
        ("Warning", summary.warnings),
    ):
        for line in lines:
            say(f"{label}: {line}")
    cost = "" if summary.cost_usd is None else f", ${summary.cost_usd:.2f}"
    say(f"Model calls: {summary.calls:,} ({summary.tokens:,} tokens{cost}). Time: {seconds:.1f} s.")
    say(f"Report: {summary.report} (and .html)")
    if summary.status == "PARTIAL":
        units = ", ".join(unit.id for unit in summary.units if unit.status == "PARTIAL") or "none"
        if summary.failed_agents or units != "none":
            say(f"Failed agent answers: {len(summary.failed_agents)}. Partial units: {units}.")
        if summary.lost:
            say("To see which sources fail: sihwang doctor")
        say(f"To mend: {mending_command(summary.date, summary.slot)}")


def _stored_run(home: Home, slot: Slot, day: date) -> dict[str, Any] | None:
    from warehouse.queries.status import runs

    return next((dict(each) for each in runs(home) if (each["date"], each["slot"]) == (day, slot)), None)


def _leave_untouched(home: Home, settings: "Settings", run: dict[str, Any], why: str, as_json: bool) -> None:
    """Its message may still be owed, if the run was killed."""
    from tasks.notify import send_owed
    from warehouse.queries.status import overview

    for warning in send_owed(home, settings, now()):
        warn(warning)
    report = home.report(run["date"], Slot(run["slot"]))
    if as_json:
        stored = ("date", "slot", "status", "revision", "live", "actions")
        [its_units] = (each["units"] for each in overview(home, run["date"])["runs"] if each["slot"] == run["slot"])
        units = [{name: unit[name] for name in ("id", "status", "attempts")} for unit in its_units]
        print_json(
            {name: run[name] for name in stored}
            | {"gaps": run["gaps_english"], "report": report, "units": units, "note": why}
        )
    else:
        say(f"{why}\nReport: {report}")


def _run(
    slot: Slot,
    day: date | None,
    *,
    offline: bool,
    as_json: bool,
    hindsight: bool = False,
    replace_live: bool = False,
    redo: "Redo | None" = None,
) -> None:
    started = time.monotonic()
    from schemas.requests import SlotRequest
    from schemas.settings import load_settings
    from schemas.timing import check_due, closed_day_text, live_stays_text, run_mode_at
    from sihwang.progress_bars import progress_bars
    from sihwang.running import run_request

    home = Home.locate()
    settings = load_settings(home)
    settings = settings.model_copy(update={"offline": settings.offline or offline})
    calendar = settings.calendar.build()
    nothing_new = "" if day else "Nothing new is due: "
    day = day or calendar.latest_due(slot, now())
    is_replay = not redo and run_mode_at(calendar, slot, day, now()) == "replay"
    if is_replay and not replace_live and (stored := _stored_run(home, slot, day)) and stored["book"] == "live":
        _leave_untouched(home, settings, stored, nothing_new + live_stays_text(slot, day), as_json)
        return
    only_failed = redo and redo.failed and not (redo.refresh or redo.model)
    if only_failed and (stored := _stored_run(home, slot, day)) and stored["status"] == "OK" and not stored["error"]:
        text = f"Nothing failed in {day} {slot} that a GO needs, so nothing was run. For other gaps, use --refresh."
        _leave_untouched(home, settings, stored, text, as_json)
        return
    request = SlotRequest(
        home=home.root, slot=slot, day=day, offline=offline, hindsight=hindsight, redo=redo, replace_live=replace_live
    )
    try:
        if not calendar.is_open(day):
            raise MarketClosedError(closed_day_text(calendar, day))
        check_due(calendar, slot, day, now())
        with progress_bars():
            summary = run_request(request)
    except MarketClosedError as closed:
        if as_json:
            print_json({"date": day, "slot": slot, "status": "CLOSED", "report": None, "units": []})
        else:
            say(str(closed))
        return
    if as_json:
        print_json(summary.model_dump(mode="json"))
    else:
        _print_summary(summary, time.monotonic() - started)
        if redo and not summary.changes:
            say("Nothing changed from the revision before.")
    if summary.status == "PARTIAL":
        raise typer.Exit(PARTIAL_EXIT)


@app.command()
def run(
    slot: Slot,
    day: DateOption = None,
    offline: OfflineFlag = False,
    hindsight: HindsightFlag = False,
    replace_live: ReplaceLiveFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Run one slot, by default for the latest day that is due."""
    _run(slot, day, offline=offline, as_json=as_json, hindsight=hindsight, replace_live=replace_live)


@app.command()
def rerun(
    slot: Slot,
    day: DateOption = None,
    unit: Annotated[str | None, typer.Option(help="A unit (3, 7.5, mo5) or a domain agent (chart, flow, ...).")] = None,
    code: Annotated[str | None, typer.Option(help="Only this stock's part of it.")] = None,
    failed: Annotated[
        bool, typer.Option("--failed", help="Every failed answer, unit, and fetch that a GO needs.")
    ] = False,
    refresh: Annotated[bool, typer.Option("--refresh", help="Take in data that arrived after the run.")] = False,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="Have another model, or `rule`, answer the whole slot.")
    ] = None,
    offline: OfflineFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Run one unit again on the run's frozen inputs, then what depends on it, as a new revision."""
    from schemas.requests import Redo
    from tasks.runs.rerun import check_redo

    redo = Redo(
        unit=unit and unit.lower(), code=code and code.upper(), failed=failed, refresh=refresh, model=model or None
    )
    check_redo(slot, redo)
    try:
        _run(slot, day, offline=offline, as_json=as_json, redo=redo)
    except Exception as error:
        if as_json and not isinstance(error, typer.Exit):
            print_json({"error": cause_of(error), "error_korean": korean_cause_of(error)})
        raise
