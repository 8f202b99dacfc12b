"""Append-only Parquet storage. Each row carries when it became knowable and the batch that brought it."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from schemas.calendar import SEOUL, Calendar
from schemas.home import Home
from schemas.tables.declaration import Kind, Table
from warehouse.batches import batch_path, batches, highest_batch
from warehouse.files import lock, replacing, stamp_format

TIMESTAMP = pa.timestamp("us", "Asia/Seoul")
ARROW_TYPES = {
    Kind.DATE: pa.date32(),
    Kind.TIMESTAMP: TIMESTAMP,
    Kind.TEXT: pa.string(),
    Kind.INTEGER: pa.int64(),
    Kind.NUMBER: pa.float64(),
}
_STAMPS = (
    pa.field("available_at", TIMESTAMP),
    pa.field("fetched_at", TIMESTAMP),
    pa.field("batch", pa.int64()),
    pa.field("source", pa.string()),
    pa.field("provisional", pa.bool_()),
    pa.field("correction", pa.bool_()),
)
_ROWS_PER_GROUP = 65_536


@dataclass(frozen=True)
class Stored:
    table: str
    new: int
    corrected: int
    unchanged: int


def arrow_schema(table: Table) -> pa.Schema:
    return pa.schema([(column.name, ARROW_TYPES[column.kind]) for column in table.columns])


def stored_schema(table: Table) -> pa.Schema:
    return pa.schema([*arrow_schema(table), *_STAMPS])


def read(
    home: Home,
    table: Table,
    *,
    batch: int | None = None,
    first: date = date.min,
    last: date = date.max,
    subjects: Collection[str] | None = None,
    columns: list[str] | None = None,
) -> pa.Table:
    """Every version of every row up to `batch`, in the order stored. Only `as_of` and `append` may call this."""
    schema = stored_schema(table)
    filters: list[tuple[str, str, Any]] = []
    if schema.field(table.dated_by).type == pa.date32():
        filters += [(table.dated_by, ">=", first), (table.dated_by, "<=", last)]
    if subjects is not None:
        filters.append((table.subject, "in", list(subjects)))
    paths = [
        str(each.path)
        for each in batches(home, table)
        if (batch is None or each.number <= batch) and each.first <= last and each.last >= first
    ]
    if not paths or (subjects is not None and not subjects):
        return schema.empty_table().select(columns or schema.names)
    return pq.read_table(paths, schema=schema, filters=filters or None, columns=columns, partitioning=None)


def latest(table: Table, rows: pa.Table) -> pa.Table:
    """The last version of each row, or of each snapshot."""
    if not pc.any(rows["correction"]).as_py():
        return rows
    by = [table.dated_by] if table.revised == "by_snapshot" else list(table.key)
    newest = rows.group_by(by).aggregate([("batch", "max")]).rename_columns({"batch_max": "batch"})
    return rows.join(newest, [*by, "batch"], join_type="left semi")


def _span(table: Table, rows: pa.Table) -> tuple[date, date]:
    ends = pc.min_max(rows[table.dated_by]).as_py()
    first, last = (end.astimezone(SEOUL).date() if isinstance(end, datetime) else end for end in ends.values())
    return first, last


def _published_at(table: Table, rows: pa.Table, calendar: Calendar) -> pa.Array:
    """Applies the table's rule once for each distinct combination of the columns that it reads."""
    columns = list(table.knowable.columns)
    numbered = rows.select(columns).append_column("row", pa.array(np.arange(len(rows))))
    groups = numbered.group_by(columns).aggregate([("row", "list")])
    combinations = zip(*(groups[name].to_pylist() for name in columns), strict=True)
    times = pa.array([table.knowable.rule(calendar, *values) for values in combinations], TIMESTAMP)
    members = groups["row_list"].combine_chunks()
    group_of_row = np.empty(len(rows), np.int64)
    group_of_row[members.flatten().to_numpy()] = pc.list_parent_indices(members).to_numpy()
    return times.take(group_of_row)


def _same(left: pa.ChunkedArray, right: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.coalesce(pc.equal(left, right), pc.and_(pc.is_null(left), pc.is_null(right)))


def _changed_rows(table: Table, rows: pa.Table, stored: pa.Table) -> pa.Table:
    """The rows worth storing, with their `correction` flag."""
    if not len(stored):
        return rows.append_column("correction", pa.repeat(False, len(rows)))
    values = [name for name in rows.column_names if name not in table.key]
    before = stored.select([*table.key, *values]).rename_columns({name: f"{name}_was" for name in values})
    paired = rows.join(before, list(table.key), join_type="left outer")
    known = pc.is_valid(paired["provisional_was"])
    keep = pc.invert(known)
    if table.revised == "by_row":
        differs = keep
        for name in values:
            differs = pc.or_(differs, pc.invert(_same(paired[name], paired[f"{name}_was"])))
        would_unsettle = pc.and_not(paired["provisional"], pc.fill_null(paired["provisional_was"], True))
        keep = pc.and_not(differs, would_unsettle)
    return paired.select(rows.column_names).append_column("correction", known).filter(keep)


def _changed_snapshots(table: Table, rows: pa.Table, stored: pa.Table) -> pa.Table:
    order = [(name, "ascending") for name in table.key]
    parts = []
    for day in pc.unique(rows[table.dated_by]):
        given, held = (each.filter(pc.equal(each[table.dated_by], day)).sort_by(order) for each in (rows, stored))
        would_unsettle = pc.any(given["provisional"]).as_py() and pc.any(held["provisional"]).as_py() is False
        if would_unsettle or given.equals(held.select(given.column_names)):
            given = given.slice(0, 0)
        parts.append(given.append_column("correction", pa.repeat(len(held) > 0, len(given))))
    return pa.concat_tables(parts)


def append(
    home: Home, table: Table, rows: pa.Table, *, source: str, fetched_at: datetime, calendar: Calendar
) -> Stored:
    """Store what is new or changed among rows that have passed the quality gate.

    `rows` has the table's columns and `provisional`. A provisional row never replaces a final one.
    """
    if not len(rows):
        return Stored(table.name, 0, 0, 0)
    stamp_format(home)
    with lock(home, "lake"):
        first, last = _span(table, rows) if table.dated_by in table.key else (date.min, date.max)
        stored = latest(table, read(home, table, first=first, last=last))
        changed = (_changed_snapshots if table.revised == "by_snapshot" else _changed_rows)(table, rows, stored)
        if len(changed):
            _write(home, table, changed, source, pa.scalar(fetched_at, TIMESTAMP), calendar)
    corrected = pc.sum(changed["correction"]).as_py() or 0
    return Stored(table.name, len(changed) - corrected, corrected, len(rows) - len(changed))


def _write(home: Home, table: Table, rows: pa.Table, source: str, fetched_at: pa.Scalar, calendar: Calendar) -> None:
    number = highest_batch(home) + 1
    rows = rows.sort_by([(name, "ascending") for name in dict.fromkeys((table.dated_by, *table.key))])
    published_at = _published_at(table, rows, calendar)
    from_fetch = pc.or_(rows["correction"], pc.less(fetched_at, published_at))
    stamps = {
        "available_at": pc.if_else(from_fetch, fetched_at, published_at),
        "fetched_at": pa.repeat(fetched_at, len(rows)),
        "batch": pa.repeat(number, len(rows)),
        "source": pa.repeat(source, len(rows)),
    }
    schema = stored_schema(table)
    stamped = pa.table([stamps[name] if name in stamps else rows[name] for name in schema.names], schema=schema)
    with replacing(batch_path(home, table, number, *_span(table, rows)), durable=True) as scratch:
        pq.write_table(stamped, scratch, row_group_size=_ROWS_PER_GROUP)
