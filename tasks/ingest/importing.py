"""Import files: all of them pass the gate before any is stored."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from schemas.calendar import Calendar
from schemas.errors import BadFileError, QualityError, suggestion
from schemas.home import Home
from schemas.tables import TABLES
from schemas.tables.declaration import Table
from tasks.ingest.conform import conform
from tasks.ingest.quality import check
from tasks.ingest.store import quarantining
from warehouse import lake
from warehouse.database import ensure_published


class Loaded(NamedTuple):
    path: Path
    rows: pa.Table


def _files(paths: Sequence[Path]) -> Iterator[Path]:
    for path in paths:
        found = sorted(path.glob("*.parquet")) if path.is_dir() else [path]
        if not found or not path.exists():
            raise BadFileError(f"{path}: no file to import there.")
        yield from found


def _load(path: Path) -> tuple[Table, pa.Table]:
    if path.stem not in TABLES:
        raise BadFileError(f"{path}: no table is called {path.stem!r}.{suggestion(path.stem, TABLES)}")
    try:
        return TABLES[path.stem], pq.read_table(path)
    except (pa.ArrowException, OSError) as error:
        raise BadFileError(f"{path} is not a readable Parquet file: {error}") from None


def _checked(home: Home, table: Table, files: list[Loaded], calendar: Calendar, now: datetime) -> pa.Table:
    starts = [0, *accumulate(len(each.rows) for each in files)]

    def locate(position: int) -> str:
        file = bisect_right(starts, position) - 1
        return f"{files[file].path}, row {position - starts[file] + 1}"

    rows = pa.concat_tables([each.rows for each in files])
    with quarantining(home, table, rows, now):
        return check(table, rows, calendar, now, locate)


def import_files(
    home: Home, paths: Sequence[Path], calendar: Calendar, now: datetime, report: Callable[[str], None] = lambda _: None
) -> list[lake.Stored]:
    loaded: dict[Table, list[Loaded]] = {}
    for path in _files(paths):
        report(f"Reading {path.name}")
        table, rows = _load(path)
        try:
            with quarantining(home, table, rows, now):
                loaded.setdefault(table, []).append(Loaded(path, conform(table, rows)))
        except QualityError as error:
            raise QualityError(f"{path}: {error}") from None
    good = {}
    for table, files in loaded.items():
        report(f"Checking {table.name}")
        good[table] = _checked(home, table, files, calendar, now)
    report("Storing")
    stored = [
        lake.append(home, table, rows, source="import", fetched_at=now, calendar=calendar)
        for table, rows in good.items()
    ]
    ensure_published(home)
    return stored
