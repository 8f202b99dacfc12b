"""The only way to read the lake: what was knowable at a cutoff, among the batches that a run saw."""

from bisect import bisect_right
from collections import namedtuple
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from functools import cache, cached_property, lru_cache
from operator import attrgetter
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from schemas.calendar import SEOUL, Calendar
from schemas.home import Home
from schemas.tables.declaration import Table
from schemas.tables.korea import BARS
from warehouse import lake
from warehouse.batches import LakeFile, manifest, require_whole
from warehouse.prices import Panel

Row = Any
"""A named tuple of the table's columns, then `provisional`."""
_Taken = tuple[date, int, datetime]
"""A snapshot's date and batch, and when it became knowable."""
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@cache
def _row_type(table: Table) -> Any:
    return namedtuple(table.name, [*table.column_names, "provisional"])


def _as_python(column: pa.ChunkedArray) -> list[Any]:
    """Arrow makes dates and times many times slower than other values."""
    if column.type == pa.date32():
        return list(column.to_numpy().tolist())
    if column.type == lake.TIMESTAMP:
        return list(map(_moment, column.cast(pa.int64()).to_pylist()))
    return list(column.to_pylist())


@lru_cache(maxsize=4096)
def _moment(microseconds: int | None) -> datetime | None:
    return None if microseconds is None else (_EPOCH + timedelta(microseconds=microseconds)).astimezone(SEOUL)


def _as_rows(table: Table, rows: pa.Table) -> list[Row]:
    row_type = _row_type(table)
    return list(map(row_type._make, zip(*(_as_python(rows[name]) for name in row_type._fields), strict=True)))


class _BySubject:
    """A table in memory, turned into Python rows one subject at a time."""

    def __init__(self, table: Table, rows: pa.Table) -> None:
        order = dict.fromkeys((table.subject, table.dated_by, *table.key, "batch"))
        rows = rows.sort_by([(name, "ascending") for name in order]).combine_chunks()
        self._table, self._arrow = table, rows
        self._key = attrgetter(*table.key)
        self._times = rows["available_at"].cast(pa.int64()).to_numpy()
        self._batches = rows["batch"].to_numpy()
        self._corrections = rows["correction"].to_numpy()
        self._dates = rows[table.dated_by].cast(pa.date32()).cast(pa.int32()).to_numpy()
        self.spans: dict[str, slice] = {}
        start = 0
        for each in pc.value_counts(rows[table.subject]).to_pylist():
            self.spans[each["values"]] = slice(start, start := start + each["counts"])
        self._rows: dict[str, tuple[list[Row], list[int]]] = {}
        self._last_visible: dict[str, tuple[int, list[Row]]] = {}

    def extreme_date(self, cutoff_us: int, pick: Callable[[Any], Any]) -> date | None:
        days = self._dates[self._times <= cutoff_us]
        return date(1970, 1, 1) + timedelta(int(pick(days))) if len(days) else None

    def arrived(self, since_us: int, cutoff_us: int) -> list[Row]:
        is_new = (self._times > since_us) & (self._times <= cutoff_us) & ~self._corrections
        return _as_rows(self._table, self._arrow.take(np.flatnonzero(is_new))) if is_new.any() else []

    def visible(self, subject: str, cutoff_us: int) -> list[Row]:
        span = self.spans.get(subject)
        if span is None:
            return []
        if subject not in self._rows:
            self._rows[subject] = _as_rows(self._table, self._arrow[span]), sorted(set(self._times[span].tolist()))
        rows, times = self._rows[subject]
        # Most subjects gain no row from one slot to the next.
        arrivals, last = bisect_right(times, cutoff_us), self._last_visible.get(subject)
        if not last or last[0] != arrivals:
            last = self._last_visible[subject] = arrivals, self._known(rows, span, cutoff_us) if arrivals else []
        return last[1][:]

    def _known(self, rows: list[Row], span: slice, cutoff_us: int) -> list[Row]:
        known = self._times[span] <= cutoff_us
        if self._corrections[span].any():
            by_batch = np.argsort(self._batches[span], kind="stable")
            newest = {self._key(rows[n]): n for n in by_batch[known[by_batch]].tolist()}
            return [rows[n] for n in sorted(newest.values())]
        count = int(np.count_nonzero(known))
        return rows[:count] if known[:count].all() else [rows[n] for n in np.flatnonzero(known)]


@dataclass(frozen=True)
class Snapshot:
    date: date
    rows: list[Row]
    hindsight: bool
    """It was taken after the cutoff, and stands in because no earlier one exists."""


class History:
    """The lake up to one batch. It keeps what it has read, so many views cost little more than one."""

    def __init__(self, home: Home, calendar: Calendar, batch: int | None = None) -> None:
        # Up front, or a step that survives its own failure would turn a lost file into a thinner report.
        require_whole(home, (found := manifest(home)).live())
        self.home, self.calendar = home, calendar
        self.batch = found.batch if batch is None else batch
        self._loading = Lock()
        self._tables: dict[Table, _BySubject] = {}
        self._snapshot_index: dict[Path, list[_Taken]] = {}
        self._snapshots: dict[tuple[Table, date, int], list[Row]] = {}
        self._answers: dict[tuple[Table, date], list[tuple[str, datetime]]] = {}

    def as_of(self, cutoff: datetime, *, hindsight: bool = False) -> "View":
        return View(self, cutoff, hindsight)

    def revision_times(self, table: Table, first: date, last: date = date.max) -> list[datetime]:
        """When rows already published changed: each correction of a row dated from `first`, or each new snapshot."""
        if table.revised == "by_snapshot":
            return sorted({available_at for *_, available_at in self._all_snapshots(table)})
        return list(self.corrections(table, first, last))

    def corrections(
        self, table: Table, first: date = date.min, last: date = date.max, after: datetime | None = None
    ) -> dict[datetime, date]:
        """In order, each time at which rows were corrected, with the earliest date among them."""
        files, wanted = lake.files_up_to(self.home, table, self.batch), pc.field("correction")
        if after:
            wanted &= pc.field("available_at") > pa.scalar(after, lake.TIMESTAMP)
        names = ["available_at", table.dated_by]
        rows = lake.read_files(self.home, table, files, first, last, wanted, names, self.batch)
        earliest = rows.group_by("available_at").aggregate([(table.dated_by, "min")])
        return dict(sorted((each["available_at"], each[f"{table.dated_by}_min"]) for each in earliest.to_pylist()))

    def why_not_fetched(self, table: Table, day: date) -> dict[str, str]:
        """By source, its last failure in a run that reached the day. It explains an error, and is no part of a view."""
        from warehouse import fetches

        asked = (each for each in fetches.read(self.home, day) if each.table_name == table.name and not each.subject)
        return {each.source: each.cause for each in asked if not each.ok}

    def _by_subject(self, table: Table) -> _BySubject:
        with self._loading:
            if table not in self._tables:
                self._tables[table] = _BySubject(table, lake.read(self.home, table, batch=self.batch))
            return self._tables[table]

    def _snapshots_in(self, table: Table, file: LakeFile) -> list[_Taken]:
        if (path := file.path(self.home)) not in self._snapshot_index:
            names = [table.dated_by, "batch", "available_at"]
            rows = (
                lake.read_files(self.home, table, [file], columns=names, batch=self.batch).group_by(names).aggregate([])
            )
            self._snapshot_index[path] = list(zip(*(rows[name].to_pylist() for name in names), strict=True))
        return self._snapshot_index[path]

    def _all_snapshots(self, table: Table) -> list[_Taken]:
        return [
            each for file in lake.files_up_to(self.home, table, self.batch) for each in self._snapshots_in(table, file)
        ]

    def _last_snapshot(self, table: Table, cutoff: datetime) -> _Taken | None:
        """From the latest files back, so that years of daily snapshots are not read."""
        known: list[_Taken] = []
        for file in sorted(lake.files_up_to(self.home, table, self.batch), key=attrgetter("last"), reverse=True):
            if known and max(known)[0] > file.last:
                break
            known += (each for each in self._snapshots_in(table, file) if each[2] <= cutoff)
        return max(known, default=None)

    def _answered(self, table: Table, day: date) -> list[tuple[str, datetime]]:
        if (table, day) not in self._answers:
            from warehouse import fetches  # It brings in DuckDB, which no other reading needs.

            asked = (each for each in fetches.read(self.home, day, day) if each.table_name == table.name)
            self._answers[table, day] = [(each.subject, each.fetched_at) for each in asked if each.ok]
        return self._answers[table, day]

    def _snapshot_rows(self, table: Table, day: date, batch: int) -> list[Row]:
        if (table, day, batch) not in self._snapshots:
            rows = lake.read(self.home, table, batch=batch, first=day, last=day)
            self._snapshots[table, day, batch] = _as_rows(table, rows.filter(pc.equal(rows["batch"], batch)))
        return self._snapshots[table, day, batch]


@dataclass(frozen=True)
class View:
    history: History
    cutoff: datetime
    hindsight: bool = False
    """Let the earliest snapshot stand in when none was knowable."""
    _rows: dict[tuple[str, str], list[Row]] = field(default_factory=dict, repr=False)
    _snapshots: dict[Table, Snapshot | None] = field(default_factory=dict, repr=False)

    @property
    def calendar(self) -> Calendar:
        return self.history.calendar

    @cached_property
    def _cutoff_us(self) -> int:
        return lake.microseconds(self.cutoff)

    def first_date(self, table: Table) -> date | None:
        return self.history._by_subject(table).extreme_date(self._cutoff_us, np.min)

    def last_date(self, table: Table) -> date | None:
        return self.history._by_subject(table).extreme_date(self._cutoff_us, np.max)

    def rows(self, table: Table, subject: str) -> list[Row]:
        """One stock's, symbol's or market's rows, oldest first. It loads the whole table, so it is not for bars."""
        if (table.name, subject) not in self._rows:
            self._rows[table.name, subject] = self.history._by_subject(table).visible(subject, self._cutoff_us)
        return self._rows[table.name, subject]

    def arrivals(self, table: Table, since: datetime) -> dict[str, list[Row]]:
        """By subject, the rows that first became knowable after `since`."""
        found: dict[str, list[Row]] = {}
        for row in self.history._by_subject(table).arrived(lake.microseconds(since), self._cutoff_us):
            found.setdefault(getattr(row, table.subject), []).append(row)
        return found

    def looked_for(self, table: Table, days: Collection[date]) -> set[str]:
        """The subjects that a run for one of these days had asked about, and had an answer on, by the cutoff."""
        answers = (each for day in days for each in self.history._answered(table, day))
        return {subject for subject, fetched_at in answers if fetched_at <= self.cutoff}

    def subjects(self, table: Table) -> list[str]:
        return [subject for subject in self.history._by_subject(table).spans if self.rows(table, subject)]

    def table(
        self,
        table: Table,
        first: date = date.min,
        last: date = date.max,
        subjects: Collection[str] | None = None,
        columns: list[str] | None = None,
    ) -> pa.Table:
        """The latest knowable version of each row, by date and key, read afresh from the files that can hold it."""
        home, batch = self.history.home, self.history.batch
        return lake.current(
            home, table, batch=batch, cutoff=self.cutoff, first=first, last=last, subjects=subjects, columns=columns
        )

    def snapshot(self, table: Table) -> Snapshot | None:
        if table not in self._snapshots:
            known = self.history._last_snapshot(table, self.cutoff)
            taken = known or (min(self.history._all_snapshots(table), default=None) if self.hindsight else None)
            self._snapshots[table] = taken and Snapshot(
                taken[0], self.history._snapshot_rows(table, *taken[:2]), hindsight=not known
            )
        return self._snapshots[table]

    def panel(self, first: date, last: date, codes: Collection[str] | None = None) -> Panel:
        return Panel.of(self.table(BARS, first, last, codes, BARS.column_names), self.calendar, last)
