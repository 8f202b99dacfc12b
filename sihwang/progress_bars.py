"""A flow's progress in the terminal."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console

from flows.progress import PROGRESS, Progress


class _Bars(Progress):
    def __init__(self, display: bars.Progress) -> None:
        self._display = display
        self._counted: dict[str, bars.TaskID] = {}
        self._uncounted = display.add_task("", total=None, visible=False)

    def begin(self, stage: str, total: int | None = None) -> None:
        self._display.update(self._uncounted, description=stage, visible=total is None)
        if total is not None:
            if stage in self._counted:
                self._display.remove_task(self._counted[stage])
            self._counted[stage] = self._display.add_task(stage, total=total)

    def advance(self, stage: str) -> None:
        self._display.advance(self._counted[stage])


@contextmanager
def progress_bars() -> Iterator[None]:
    """On stderr, and only if that is a terminal."""
    if not sys.stderr.isatty():
        yield
        return
    columns = (
        bars.SpinnerColumn(),
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn("{task.completed}/{task.total}"),
        bars.TimeRemainingColumn(),
    )
    with bars.Progress(*columns, console=Console(stderr=True), transient=True) as display:
        token = PROGRESS.set(_Bars(display))
        try:
            yield
        finally:
            PROGRESS.reset(token)
