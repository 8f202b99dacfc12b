"""The one way into the lake: conform, check, and only then append."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

import pyarrow as pa
import pyarrow.parquet as pq

from schemas.calendar import Calendar
from schemas.errors import QualityError
from schemas.home import Home
from schemas.tables.declaration import Table
from tasks.quality.conform import conform
from tasks.quality.gate import check
from warehouse import lake
from warehouse.compaction import compact
from warehouse.files import replacing, write_text


@contextmanager
def quarantining(home: Home, table: Table, rows: pa.Table, now: datetime) -> Iterator[None]:
    """Keep a refused batch, with the reason, where it can be inspected and nothing reads it."""
    try:
        yield
    except QualityError as error:
        kept = home.quarantine / f"{table.name}_{now:%Y%m%dT%H%M%S%f}.parquet"
        with replacing(kept) as scratch:
            pq.write_table(rows, scratch)
        write_text(kept.with_suffix(".txt"), f"{error}\n")
        raise


def store(
    home: Home, table: Table, rows: pa.Table, *, source: str, fetched_at: datetime, calendar: Calendar
) -> lake.Stored:
    """`rows` has the table's columns, and may have `provisional`. A bad batch raises QualityError."""
    with quarantining(home, table, rows, fetched_at):
        good = check(table, conform(table, rows), calendar, fetched_at)
    stored = lake.append(home, table, good, source=source, fetched_at=fetched_at, calendar=calendar)
    compact(home, [table])
    return stored
