"""`sihwang backfill`."""

import sys
import time
from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING, Annotated

import typer

from flows.clock import now
from schemas.errors import UsageError
from schemas.home import Home
from schemas.mending import mending_command
from schemas.slots import Slot
from sihwang.terminal import (
    PARTIAL_EXIT,
    HindsightFlag,
    JsonFlag,
    OfflineFlag,
    ReplaceLiveFlag,
    parse_date,
    print_json,
    say,
    warn,
)

if TYPE_CHECKING:
    from schemas.requests import BackfillSummary
    from schemas.settings import LlmSettings

app = typer.Typer()
FAILURES_SHOWN = 20


def _stale_by_a_model(home: Home, days: list[date], slots: tuple[Slot, ...]) -> list[list[Slot]]:
    from warehouse.queries.status import runs

    stale = {(run["date"], run["slot"]) for run in runs(home) if run["stale"] and run["analyst"] != "rule"}
    return [[slot for slot in slots if (day, slot) in stale] for day in days]


def _confirm_cost(llm: "LlmSettings", slots_by_day: Sequence[Sequence[Slot]], *, ask: bool) -> None:
    from tasks.runs.estimate import estimate

    if not llm.model:
        raise UsageError("--llm needs a model. Set llm.model in sihwang.toml, or SIHWANG_LLM__MODEL.")
    expected = estimate(llm, slots_by_day)
    cost = (
        "set the llm.usd_per_million prices to see the cost" if expected.usd is None else f"about ${expected.usd:,.2f}"
    )
    warn(f"Expect up to about {expected.calls:,} calls to {llm.model} and {expected.tokens:,} tokens: {cost}.")
    if ask:
        typer.confirm("Go on?", abort=True, err=True)


def _print_summary(summary: "BackfillSummary", home: Home, seconds: float) -> None:
    say(
        f"Slots: {summary.done:,} run, {summary.skipped:,} already done, {len(summary.failed):,} failed."
        f" Time: {seconds:.1f} s."
    )
    if summary.done:
        say("Verdicts: " + ", ".join(f"{call} {count:,}" for call, count in summary.verdicts.items()))
        say(f"Model calls: {summary.calls:,} ({summary.tokens:,} tokens).")
        say(f"Reports: {home.reports} (for a page: sihwang report SLOT --date D --html)")
    for gap in summary.gaps:
        say(f"Gap: {gap}")
    for turn in summary.partial:
        day, slot = turn.split()
        say(f"PARTIAL {turn}. To mend: {mending_command(day, slot)}")
    for turn, cause in list(summary.failed.items())[:FAILURES_SHOWN]:
        say(f"FAILED {turn}: {cause}")
    if len(summary.failed) > FAILURES_SHOWN:
        say(f"And {len(summary.failed) - FAILURES_SHOWN:,} more; --json lists them all.")


@app.command()
def backfill(
    first: Annotated[date, typer.Argument(parser=parse_date, metavar="FROM", help="The first day, as 2026-05-11.")],
    last: Annotated[date, typer.Argument(parser=parse_date, metavar="TO", help="The last day.")],
    slot: Annotated[
        list[Slot] | None, typer.Option(help="Only this slot; may be repeated. By default all three.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Run replays that are already done.")] = False,
    stale: Annotated[bool, typer.Option("--stale", help="Run only stale replays, each with its own analyst.")] = False,
    replace_live: ReplaceLiveFlag = False,
    llm: Annotated[bool, typer.Option("--llm", help="Use the model, not the rule analyst.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask before spending on the model.")] = False,
    dask: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Compute features on this Dask scheduler.")
    ] = None,
    hindsight: HindsightFlag = False,
    offline: OfflineFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Replay a range of trading days in order. Run it again to resume."""
    started = time.monotonic()
    from schemas.requests import BackfillRequest
    from schemas.settings import load_settings
    from schemas.timing import check_range
    from sihwang.progress_bars import progress_bars
    from sihwang.running import prefect_ready

    home, slots = Home.locate(), tuple(each for each in Slot if not slot or each in slot)
    settings = load_settings(home)
    calendar = settings.calendar.build()
    check_range(calendar, first, last, slots, now())
    if not (days := calendar.days(first, last)):
        warn(f"The market is closed on every day from {first} to {last}.")
    if stale and (force or replace_live):
        raise UsageError("--stale runs only what is stale, so it cannot go with --force or --replace-live.")
    if llm:
        slots_by_day = _stale_by_a_model(home, days, slots) if stale else [list(slots)] * len(days)
        _confirm_cost(settings.llm, slots_by_day, ask=not yes and sys.stdin.isatty())
    request = BackfillRequest(
        home=home.root,
        first=first,
        last=last,
        slots=slots,
        offline=offline,
        hindsight=hindsight,
        force=force,
        replace_live=replace_live,
        only_stale=stale,
        use_model=llm,
        dask_address=dask,
    )
    with progress_bars(), prefect_ready(home):
        from flows.backfill import backfill as backfill_flow

        summary = backfill_flow(request)
    if as_json:
        print_json(summary.model_dump())
    else:
        _print_summary(summary, home, time.monotonic() - started)
        if force and summary.skipped:
            say("Those already done ran live. To put replays in their place, add --replace-live.")
    if summary.failed or summary.partial:
        raise typer.Exit(1 if summary.failed else PARTIAL_EXIT)
