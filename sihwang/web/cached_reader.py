"""What pages have read from the home, kept until its files change. Reading takes no lock that a run needs."""

import os
from collections.abc import Callable, Hashable
from datetime import date, datetime
from pathlib import Path
from threading import Condition, Lock
from typing import Annotated, Any, TypeVar, TypeVarTuple, cast

from cachetools import LRUCache, cached
from fastapi import Depends, Request

from schemas.calendar import Calendar
from schemas.home import Home
from schemas.settings import load_settings
from warehouse.as_of import History, View
from warehouse.batches import manifest
from warehouse.queries import status
from warehouse.queries.revisions import Publication, publications

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")
KEPT = 128


def _entries(folder: Path | str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as found:
            return [each for each in found if not each.name.startswith(".")]
    except (FileNotFoundError, NotADirectoryError):
        return []


def _stamp(file: os.DirEntry[str]) -> tuple[str, int, int] | None:
    """A run may have deleted it since it was listed."""
    try:
        stat = file.stat()
    except FileNotFoundError:
        return None
    return file.path, stat.st_mtime_ns, stat.st_size


def files_state(folder: Path) -> int:
    """Changes when a file in the folder, or one level down, is added or replaced."""
    files = [file for each in _entries(folder) for file in (_entries(each.path) if each.is_dir() else [each])]
    return hash(frozenset(map(_stamp, files)))


def _new_keeper(_key: Hashable) -> Callable[[Hashable, Callable[[], Any]], Any]:
    """It holds one reading, so that an outdated one is let go at once."""
    return cached(LRUCache(1), key=lambda state, _: state, condition=Condition())(lambda _, read: read())


class CachedReader:
    def __init__(self, home: Home, clock: Callable[[], datetime]) -> None:
        self.home, self.clock = home, clock
        self.calendar: Calendar = load_settings(home).calendar.build()
        self._keeper = cached(LRUCache(KEPT), lock=Lock())(_new_keeper)
        self._lasting_keeper = cached({}, lock=Lock())(_new_keeper)

    def keep(self, key: Hashable, state: Hashable, read: Callable[[], T]) -> T:
        """Reads again only when `state` differs. Readers who ask at once share one reading.

        A key that is a plain name is a whole page's, and no other reading pushes it out.
        """
        keeper = self._lasting_keeper if isinstance(key, str) else self._keeper
        return cast(T, keeper(key)(state, read))

    def lake_state(self) -> int:
        """Merging files changes no answer."""
        found = manifest(self.home)
        return hash((found.identity, found.batch))

    def state(self) -> tuple[int, int]:
        return files_state(self.home.published), self.lake_state()

    def half_hour(self) -> int:
        """Markets close, and seasons begin and end, on the hour or the half hour."""
        return int(self.clock().timestamp() // 1800)

    def ask(self, question: Callable[[Home, *Arguments], T], *arguments: *Arguments) -> T:
        """The answer is shared: do not change it."""
        return self.keep((question, *arguments), self.state(), lambda: question(self.home, *arguments))

    def runs(self) -> list[status.RunState]:
        return self.ask(status.runs)

    def revisions(self) -> list[Publication]:
        return self.ask(publications)

    def view(self) -> View:
        """All that is knowable now."""
        history = self.keep("history", self.lake_state(), lambda: History(self.home, self.calendar))
        return history.as_of(self.clock())


def neighbours(days: list[date], day: date) -> tuple[date | None, date | None]:
    return max((each for each in days if each < day), default=None), min(
        (each for each in days if each > day), default=None
    )


async def _reader(request: Request) -> CachedReader:
    return cast(CachedReader, request.app.state.reader)


Reader = Annotated[CachedReader, Depends(_reader)]
