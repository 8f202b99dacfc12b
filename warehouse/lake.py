"""Append-only Parquet storage. Each row carries when it became knowable and the batch that brought it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from schemas.calendar import SEOUL, Calendar, in_seoul
from schemas.home import Home
from schemas.tables import TABLES
from schemas.tables.declaration import Kind, Table
from warehouse.batches import EMPTY_FILE, Change, LakeFile, batches, changing, require_whole
from warehouse.files import replacing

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


@cache
def empty_file(table: Table) -> bytes:
    pq.write_table(stored_schema(table).empty_table(), sink := pa.BufferOutputStream())
    return bytes(sink.getvalue())


def write_empty_files(home: Home) -> None:
    for table in TABLES.values():
        with replacing(home.lake / table.name / EMPTY_FILE) as scratch:
            scratch.write_bytes(empty_file(table))


def microseconds(moment: datetime) -> int:
    return round(moment.timestamp() * 1_000_000)


def dated(table: Table, first: date, last: date) -> pc.Expression:
    """A time goes by its date in Seoul."""
    column = pc.field(table.dated_by)
    if arrow_schema(table).field(table.dated_by).type == pa.date32():
        return (column >= first) & (column <= last)
    since = column >= pa.scalar(in_seoul(first, 0), TIMESTAMP) if first > date.min else pc.scalar(True)
    return since & (column < pa.scalar(in_seoul(last + timedelta(1), 0), TIMESTAMP)) if last < date.max else since


def thinned_columns(table: Table) -> list[str]:
    """A replaced row leaves these empty where the last version says the same, so that only a change is stored."""
    return [each.name for each in table.columns if not each.nullable and each.name not in (*table.key, table.subject)]


def last_versions_of(path: Path) -> Path | None:
    """For a file of replaced rows, the one that fills them in."""
    return path.with_stem(path.stem[:-1]) if path.stem.endswith("r") else None


def _scan(paths: Sequence[Path], table: Table, wanted: pc.Expression, columns: list[str]) -> pa.Table:
    if not paths:
        return stored_schema(table).empty_table().select(columns)
    return pq.read_table(
        list(map(str, paths)),
        schema=stored_schema(table),
        filters=wanted,
        columns=columns,
        partitioning=None,
        page_checksum_verification=True,
    )


def read_paths(
    paths: Sequence[Path], table: Table, wanted: pc.Expression, columns: list[str] | None = None
) -> pa.Table:
    columns = columns or stored_schema(table).names
    thinned = [name for name in thinned_columns(table) if name in columns]
    fillers = {path: filler for path in paths if thinned and (filler := last_versions_of(path))}
    found = [_scan([path for path in paths if path not in fillers], table, wanted, columns)]
    for path, filler in fillers.items():
        if len(rows := _scan([path], table, wanted, list(dict.fromkeys((*columns, *table.key))))):
            last = _scan([filler], table, dated(table, *_span(table, rows)), [*table.key, *thinned])
            rows = rows.join(last, list(table.key), right_suffix="_last")
            filled = {name: pc.coalesce(rows[name], rows[f"{name}_last"]) for name in thinned}
            found.append(pa.table({name: filled.get(name, rows[name]) for name in columns}))
    return pa.concat_tables(found)


def unreadable(path: Path) -> str | None:
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            for group in range(file.num_row_groups):
                file.read_row_group(group)
    except PermissionError:
        raise
    except (OSError, pa.ArrowException):
        return "cannot be read as Parquet"
    return None


def read_files(
    home: Home,
    table: Table,
    files: Sequence[LakeFile],
    first: date = date.min,
    last: date = date.max,
    only: pc.Expression | None = None,
    columns: list[str] | None = None,
    batch: int | None = None,
) -> pa.Table:
    """A file that is missing or damaged is an error, never a lack of rows."""
    files = [each for each in files if each.first <= last and each.last >= first]
    wanted = dated(table, first, last) if only is None else dated(table, first, last) & only
    if batch is not None and any(each.highest > batch for each in files):
        wanted &= pc.field("batch") <= batch
    require_whole(home, files)
    try:
        return read_paths([each.path(home) for each in files], table, wanted, columns)
    except (OSError, pa.ArrowException):
        for each in (*files, *batches(home, table)):
            if fault := each.fault(home) or unreadable(each.path(home)):
                raise each.damaged(home, fault) from None
        raise


def files_up_to(home: Home, table: Table, batch: int | None) -> list[LakeFile]:
    return [each for each in batches(home, table) if batch is None or each.lowest <= batch]


def read(
    home: Home,
    table: Table,
    *,
    batch: int | None = None,
    first: date = date.min,
    last: date = date.max,
    columns: list[str] | None = None,
) -> pa.Table:
    """In no order, every version of every row up to `batch`. Only the warehouse may call this."""
    return read_files(home, table, files_up_to(home, table, batch), first, last, None, columns, batch)


def overlapping(files: Iterable[LakeFile]) -> list[list[LakeFile]]:
    """In date order, the runs of files that share dates."""
    runs: list[list[LakeFile]] = []
    end = date.min
    for each in sorted(files, key=lambda each: (each.first, each.lowest)):
        if not runs or each.first > end:
            runs.append([])
        runs[-1].append(each)
        end = max(end, each.last)
    return runs


def in_order(table: Table, rows: pa.Table, *then: str) -> pa.Table:
    return rows.sort_by([(name, "ascending") for name in dict.fromkeys((table.dated_by, *table.key, *then))])


def _latest(table: Table, rows: pa.Table) -> pa.Table:
    """The last version of each row, or of each snapshot."""
    if not pc.any(rows["correction"]).as_py():
        return rows
    by = [table.dated_by] if table.revised == "by_snapshot" else list(table.key)
    newest = rows.group_by(by).aggregate([("batch", "max")]).rename_columns({"batch_max": "batch"})
    return rows.join(newest, [*by, "batch"], join_type="left semi")


def current(
    home: Home,
    table: Table,
    *,
    batch: int | None = None,
    cutoff: datetime | None = None,
    first: date = date.min,
    last: date = date.max,
    subjects: Collection[str] | None = None,
    columns: list[str] | None = None,
) -> pa.Table:
    """The last version of each row that was knowable by `batch` and `cutoff`, in order of date and key."""

    def is_replaced(file: LakeFile) -> bool:
        if not file.replaced or (batch is not None and batch < file.replaced[0]):
            return False
        return cutoff is None or microseconds(cutoff) >= file.replaced[1]

    def known(run: Sequence[LakeFile], since: date, until: date) -> pa.Table:
        rows = read_files(home, table, run, since, until, only, wanted, batch)
        if cutoff is None:
            return rows
        is_known = pc.less_equal(rows["available_at"], pa.scalar(cutoff, TIMESTAMP))
        return rows if pc.all(is_known).as_py() else rows.filter(is_known)

    only = None if subjects is None else pc.field(table.subject).isin(pa.array(list(subjects), pa.string()))
    stamps = ("available_at", "batch", "correction")
    wanted = columns and list(dict.fromkeys((*columns, table.dated_by, *table.key, *stamps)))
    files = [each for each in files_up_to(home, table, batch) if not is_replaced(each)]
    # A correction can move a row out of the range, unless its date is part of its key.
    if table.revised == "by_row" and table.dated_by not in table.key:
        return in_order(table, _latest(table, known(files, date.min, date.max)).filter(dated(table, first, last)))
    found = []
    for run in overlapping(each for each in files if each.first <= last and each.last >= first) or [[]]:
        rows = known(run, first, last)
        is_settled = len(run) == 1 and (run[0].folded or (run[0].lowest == run[0].highest and not run[0].replaced))
        found.append(rows if is_settled else in_order(table, _latest(table, rows)))
    return pa.concat_tables(found)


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


def same(left: pa.ChunkedArray, right: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.coalesce(pc.equal(left, right), pc.and_(pc.is_null(left), pc.is_null(right)))


def _changed_rows(table: Table, rows: pa.Table, stored: pa.Table) -> pa.Table:
    """The rows worth storing, with their `correction` flag."""
    if not len(stored):
        return rows.append_column("correction", pa.repeat(False, len(rows)))
    values = [name for name in rows.column_names if name not in table.key and name in stored.column_names]
    before = stored.select([*table.key, *values]).rename_columns({name: f"{name}_was" for name in values})
    paired = rows.join(before, list(table.key), join_type="left outer")
    known = pc.is_valid(paired["provisional_was"])
    keep = pc.invert(known)
    if table.revised == "by_row":
        differs = keep
        for name in values:
            differs = pc.or_(differs, pc.invert(same(paired[name], paired[f"{name}_was"])))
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


def _held(home: Home, table: Table, rows: pa.Table) -> pa.Table:
    """The stored rows that these could replace."""
    first, last = _span(table, rows) if table.dated_by in table.key else (date.min, date.max)
    subjects = None if table.revised == "by_snapshot" else pc.unique(rows[table.subject]).to_pylist()
    columns = ["provisional"] if table.revised == "never" else None
    return current(home, table, first=first, last=last, subjects=subjects, columns=columns)


def append_all(
    home: Home, given: Mapping[Table, pa.Table], *, source: str, fetched_at: datetime, calendar: Calendar
) -> list[Stored]:
    """Store what is new or changed among rows that have passed the quality gate: a batch a table, and all or none.

    The rows have their table's columns and `provisional`. A provisional row never replaces a final one.
    """
    stored = {table: Stored(table.name, 0, 0, 0) for table in given}
    if not any(map(len, given.values())):
        return list(stored.values())
    with changing(home) as change:
        for table, rows in given.items():
            if not len(rows):
                continue
            compare = _changed_snapshots if table.revised == "by_snapshot" else _changed_rows
            if len(changed := compare(table, rows, _held(home, table, rows))):
                change.batch += 1
                stamped = _stamped(table, in_order(table, changed), change.batch, source, fetched_at, calendar)
                change.added.append(write_file(change, table, stamped))
            corrected = pc.sum(changed["correction"]).as_py() or 0
            stored[table] = Stored(table.name, len(changed) - corrected, corrected, len(rows) - len(changed))
    return list(stored.values())


def append(
    home: Home, table: Table, rows: pa.Table, *, source: str, fetched_at: datetime, calendar: Calendar
) -> Stored:
    return append_all(home, {table: rows}, source=source, fetched_at=fetched_at, calendar=calendar)[0]


def _stamped(table: Table, rows: pa.Table, batch: int, source: str, now: datetime, calendar: Calendar) -> pa.Table:
    fetched_at, published_at = pa.scalar(now, TIMESTAMP), _published_at(table, rows, calendar)
    from_fetch = pc.or_(rows["correction"], pc.less(fetched_at, published_at))
    if table.knowable.as_fetched:
        today = pa.scalar(in_seoul(now.astimezone(SEOUL).date(), 0), TIMESTAMP)
        from_fetch = pc.or_(from_fetch, pc.equal(published_at, today))
    stamps = {
        "available_at": pc.if_else(from_fetch, fetched_at, published_at),
        "fetched_at": pa.repeat(fetched_at, len(rows)),
        "batch": pa.repeat(batch, len(rows)),
        "source": pa.repeat(source, len(rows)),
    }
    schema = stored_schema(table)
    return pa.table([stamps[name] if name in stamps else rows[name] for name in schema.names], schema=schema)


def write_file(change: Change, table: Table, rows: pa.Table, suffix: str = "", name: str = "") -> LakeFile:
    (first, last), (lowest, highest) = _span(table, rows), pc.min_max(rows["batch"]).as_py().values()
    name = name or f"{highest:08d}_{first}_{last}{suffix}.parquet"
    repeating = [each.name for each in rows.schema if each.type not in (pa.int64(), pa.float64())]
    with change.placing(table, name) as scratch:
        pq.write_table(
            rows,
            scratch,
            row_group_size=_ROWS_PER_GROUP,
            compression="zstd",
            use_dictionary=[*repeating, "batch"],
            write_page_checksum=True,
        )
        size = scratch.stat().st_size
    return LakeFile(table.name, name, first, last, lowest, highest, len(rows), size)
