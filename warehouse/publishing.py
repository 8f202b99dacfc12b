"""Bringing the ledger's copy in Parquet up to date. Tables only grow, so their counts of rows tell what is due."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from itertools import accumulate, pairwise
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from schemas.errors import DamagedStoreError
from schemas.home import Home
from warehouse import mirror, views
from warehouse.files import replacing
from warehouse.mirror import EMPTY, Index, Part
from warehouse.packing import plain

PART_NAME = re.compile(rf"\d{{4}}-\d\d(-\d\d)?|all|{EMPTY}")
_GROUPS_WORTH_MERGING = 8
# These go last: views join on them, so a reader sees a revision or a fund's day whole or not at all.
_LAST = ("all_runs", "fund_days")


def _part_of_row(table: str) -> str:
    """A call is large until it is pruned, so a run rewrites only its own day's."""
    if table.startswith("private_"):
        return "'all'"
    return "left(date::TEXT, if(pruned, 7, 10))" if table == "llm_calls" else "left(date::TEXT, 7)"


def _rows_of(table: str, part: str) -> str:
    if part in (EMPTY, "all"):
        return f"FROM {table} WHERE {part != EMPTY}"
    first = f"DATE '{part[:7]}-01'"
    return f"FROM {table} WHERE date >= {first} AND date < {first} + 31 AND {_part_of_row(table)} = '{part}'"


def month_of(part: str) -> str:
    return part[:7]


def read_part(path: Path) -> pa.Table | None:
    """None if it is missing or damaged."""
    with suppress(OSError, pa.ArrowException), pq.ParquetFile(path, page_checksum_verification=True) as file:
        return file.read()
    return None


def _group_sizes(path: Path) -> list[int]:
    try:
        footer = pq.read_metadata(path)
    except (OSError, pa.ArrowException):
        return []
    return [footer.row_group(each).num_rows for each in range(footer.num_row_groups)]


def export(
    connection: duckdb.DuckDBPyConnection, home: Home, table: str, part: str, groups: Sequence[int] = ()
) -> Part:
    """Rows already exported keep their row `groups`, and so their bytes.

    DuckDB opens a file once for its footer and again for its rows, so a query may use the old footer on the new file.
    """
    rows = plain(table, connection.sql(f"{_rows_of(table, part)} ORDER BY rowid").to_arrow_table()).combine_chunks()
    ends = sorted({0, len(rows), *(end for end in accumulate(groups) if end < len(rows))})
    path = mirror.part_path(home, table, part)
    with (
        replacing(path, durable=part != EMPTY) as scratch,
        pq.ParquetWriter(scratch, rows.schema, write_statistics=["date"], write_page_checksum=True) as writer,
    ):
        for start, end in pairwise(ends):
            writer.write_table(rows[start:end])
    return Part(len(rows), path.stat().st_size)


def rows_by_part(connection: duckdb.DuckDBPyConnection, table: str) -> dict[str, int]:
    counts = connection.execute(f"SELECT {_part_of_row(table)}, count(*) FROM {table} GROUP BY 1 ORDER BY 1")
    return {**dict(counts.fetchall()), EMPTY: 0}


def by_month(rows: Mapping[str, int]) -> Counter[str]:
    months = Counter[str]()
    for part, count in rows.items():
        months[month_of(part)] += count
    return months


def rows_published(home: Home, index: Index, table: str) -> Counter[str]:
    """By month, the most that the index or the files know of."""
    indexed, found = index.tables.get(table, {}), {}
    for name, size in mirror.sizes_on_disk(home, table).items():
        if name in indexed and indexed[name].size == size:
            found[name] = indexed[name].rows
        elif PART_NAME.fullmatch(name):
            found[name] = sum(_group_sizes(mirror.part_path(home, table, name)))
    return by_month(found) | by_month({name: part.rows for name, part in indexed.items()})


def refuse_if_behind(home: Home, index: Index, stored: Mapping[str, Mapping[str, int]]) -> None:
    """Publishing from an old or an empty ledger would erase history."""
    for table, rows in stored.items():
        if lacked := rows_published(home, index, table) - by_month(rows):
            raise DamagedStoreError(
                f"{home.private_database} lacks {lacked.total():,} rows of {table} that were published."
            )


def _publish_table(
    home: Home, connection: duckdb.DuckDBPyConnection, table: str, stored: Mapping[str, int], known: Mapping[str, Part]
) -> dict[str, Part]:
    sizes, parts = mirror.sizes_on_disk(home, table), {}
    for name in sizes.keys() - stored.keys():
        path = mirror.part_path(home, table, name)
        # Pruned calls move to their month's file. Anything else, as a sync tool's copy, would double rows.
        if PART_NAME.fullmatch(name):
            path.unlink()
        else:
            mirror.set_aside(home, path)
    months = [name for name in stored if name != EMPTY]
    # A group for each run slows every query, so a month's are merged when the next month begins.
    closing = {name for name, following in pairwise(months) if following not in sizes}
    for name, rows in stored.items():
        path, intact = mirror.part_path(home, table, name), name in known and known[name].size == sizes.get(name)
        if name in closing and len(_group_sizes(path)) > _GROUPS_WORTH_MERGING:
            parts[name] = export(connection, home, table, name)
        elif intact and known[name].rows == rows:
            parts[name] = known[name]
        else:
            parts[name] = export(connection, home, table, name, _group_sizes(path))
    return parts


def _due(home: Home, connection: duckdb.DuckDBPyConnection, index: Index) -> list[str]:
    tables = views.ledger_tables(private=True)
    if index.migrations != views.migration_names() or mirror.pending_path(home).exists():
        return list(tables)
    counts = connection.execute(" UNION ALL ".join(f"SELECT '{table}', count(*) FROM {table}" for table in tables))
    return [
        table
        for table, rows in counts.fetchall()
        if not mirror.is_as_indexed(home, index, table)
        or rows != sum(each.rows for each in index.tables[table].values())
    ]


def publish(
    home: Home, connection: duckdb.DuckDBPyConnection, tables: Collection[str] | None = None, *, anew: bool = False
) -> None:
    """By default whatever differs, as after a kill or a deletion. `anew` replaces every file, whatever it holds."""
    index = Index([], {}) if anew else mirror.read_index(home)
    due = _due(home, connection, index) if tables is None else tables
    if not due:
        return
    stored = {table: rows_by_part(connection, table) for table in sorted(due, key=lambda table: table in _LAST)}
    if tables is None and not anew:
        refuse_if_behind(home, index, stored)
    # A migration can add a column, which every file of the table must then have.
    parts = index.tables if index.migrations == views.migration_names() else {}
    for table, rows in stored.items():
        parts[table] = _publish_table(home, connection, table, rows, parts.get(table, {}))
    mirror.write_index(home, Index(views.migration_names(), parts))
    mirror.pending_path(home).unlink(missing_ok=True)
