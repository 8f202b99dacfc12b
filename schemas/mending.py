"""The command that mends a run, wherever it is printed."""

from collections.abc import Iterable
from datetime import date


def mending_command(
    day: date | str, slot: str, *, published: bool = True, unit: str | None = None, code: str | None = None
) -> str:
    """For one unit or agent of a published run, or else for all of it that failed."""
    if not published:
        return f"sihwang run {slot} --date {day}"
    part = f"--unit {unit}" + f" --code {code}" * bool(code) if unit else "--failed"
    return f"sihwang rerun {slot} --date {day} {part}"


def stale_command(first: date, last: date, *, hindsight: bool, analysts: Iterable[str | None]) -> str:
    """For the replays of those days that no longer follow from the runs before them."""
    flags = " --hindsight-themes" * hindsight + " --llm" * any(each != "rule" for each in analysts)
    return f"sihwang backfill {first} {last} --stale{flags}"
