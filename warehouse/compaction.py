"""Merging a table's small files into a few large ones. Every row keeps its batch and times, so no answer changes."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from schemas.errors import DamagedStoreError
from schemas.home import Home
from schemas.tables import TABLES
from schemas.tables.declaration import Table
from warehouse import lake
from warehouse.batches import Change, LakeFile, batches, changing, manifest, manifest_path
from warehouse.panel import Flags

FILES_WORTH_MERGING = 12
FULL_ROWS = 300_000
_FULL_BYTES = 16 * 2**20


def _fullness(files: Iterable[LakeFile]) -> float:
    return sum(max(each.rows / FULL_ROWS, each.size / _FULL_BYTES) for each in files)


def _groups(files: list[LakeFile]) -> Iterator[list[LakeFile]]:
    """Files that share dates stay together, and neighbours join while they fit in one file."""
    group: list[LakeFile] = []
    for run in lake.overlapping(files):
        if group and _fullness(group + run) > 1:
            yield group
            group = []
        group += run
    yield group


def _due(home: Home, files: list[LakeFile]) -> list[list[LakeFile]]:
    """A group with a damaged file is left for `repair`."""
    counted = [(group, sum(not each.replaced for each in group)) for group in _groups(files)]
    loose = [(group, count) for group, count in counted if count > 1 and not any(each.fault(home) for each in group)]
    return [group for group, _ in loose] if sum(count for _, count in loose) >= FILES_WORTH_MERGING else []


def _spans(home: Home, table: Table, group: list[LakeFile]) -> Iterator[tuple[date, date]]:
    """Whole days, and a file's worth at a time, so that memory does not grow with the table."""
    if (fullness := _fullness(group)) <= 1:
        yield date.min, date.max
        return
    dates = lake.read_files(home, table, group, columns=[table.dated_by])[table.dated_by].cast(pa.date32())
    counts = sorted((each["values"], each["counts"]) for each in pc.value_counts(dates).to_pylist())
    first, last, held = counts[0][0], counts[0][0], 0
    for day, count in counts:
        if held and held + count > len(dates) / fullness:
            yield first, last
            first, held = day, 0
        last, held = day, held + count
    yield first, last


def _same_as_next(rows: pa.Table, names: Iterable[str]) -> Flags:
    same = np.arange(len(rows)) < len(rows) - 1
    for name in names:
        same[:-1] &= lake.same(rows[name][:-1], rows[name][1:]).to_numpy()
    return same


def _thinned(table: Table, rows: pa.Table, is_replaced: Flags) -> pa.Table:
    """The replaced rows, with only what differs from their last versions."""
    old, last = np.flatnonzero(is_replaced), np.flatnonzero(~is_replaced)
    thinned, finals = rows.take(old), rows.take(last[np.searchsorted(last, old)])
    for name in lake.thinned_columns(table):
        changed = pc.if_else(lake.same(thinned[name], finals[name]), None, thinned[name])
        thinned = thinned.set_column(rows.column_names.index(name), name, changed)
    return thinned


def merge(change: Change, table: Table, group: list[LakeFile]) -> None:
    """The rows that were replaced go to a file of their own, which only a view from before that has to read."""
    change.merges += 1
    for first, last in _spans(change.home, table, group):
        rows = lake.in_order(table, lake.read_files(change.home, table, group, first, last), "batch")
        # After a repair, two files may hold the same row.
        if (doubled := _same_as_next(rows, (*table.key, "batch"))).any():
            rows = rows.filter(~doubled)
        suffix = f"_m{change.merges}"
        if table.revised != "by_row" or table.dated_by not in table.key:
            change.added.append(lake.write_file(change, table, rows, suffix))
            continue
        is_replaced = _same_as_next(rows, table.key)
        folded = lake.write_file(change, table, rows.filter(~is_replaced), suffix)
        change.added.append(folded._replace(folded=True))
        if is_replaced.any():
            successors = rows.select(["batch", "available_at"]).filter(np.roll(is_replaced, 1))
            by = pc.max(successors["batch"]).as_py(), pc.max(successors["available_at"].cast(pa.int64())).as_py()
            name = folded.name.replace(".", "r.")
            file = lake.write_file(change, table, _thinned(table, rows, is_replaced), name=name)
            change.added.append(file._replace(replaced=by))
    change.retired.update(group)


def _views_would_double(home: Home) -> bool:
    """Those of format 1 read every file, and stay for as long as a notebook on Windows holds them."""
    with suppress(FileNotFoundError):
        return manifest_path(home).name.encode() not in (home.published / "views.sql").read_bytes()
    return False


def compact(home: Home, tables: Iterable[Table] = TABLES.values()) -> None:
    """It only saves time, so a full disk or a damaged file puts it off. Whoever needs that file reports it."""
    for table in tables:
        if _due(home, batches(home, table)) and not _views_would_double(home):
            with suppress(OSError, DamagedStoreError), changing(home) as change:
                for group in _due(home, change.before.live(table)):
                    merge(change, table, group)


def sweep(home: Home) -> None:
    """Delete the files that were merged away, as every change does."""
    if any(each.until is not None for each in manifest(home).files):
        with suppress(OSError), changing(home):
            pass
