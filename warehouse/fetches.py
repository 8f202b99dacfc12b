"""The ledger of what each source was asked for, and how that ended."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import NamedTuple

import pyarrow.parquet as pq

from schemas.home import Home
from warehouse import database, mirror


class Fetch(NamedTuple):
    date: date
    """The last day of the run that asked."""
    fetched_at: datetime
    source: str
    table_name: str
    subject: str
    """A stock, symbol or market; empty for a whole table."""
    ok: bool
    row_count: int
    cause: str


def record(home: Home, fetches: Sequence[Fetch]) -> None:
    if fetches:
        with database.opened(home) as ledger:
            ledger.insert("fetches", [each._asdict() for each in fetches])


def read(home: Home, first: date = date.min, last: date = date.max) -> list[Fetch]:
    """Oldest first, from the published files, so it waits for no writer."""
    if not mirror.is_new(home) and not mirror.is_whole(home, ["fetches"]):
        database.ensure_published(home)
    months = (home.published / "fetches").glob("????-??.parquet")
    paths = [str(path) for path in months if first.isoformat()[:7] <= path.stem <= last.isoformat()[:7]]
    if not paths:
        return []
    rows = pq.read_table(paths, filters=[("date", ">=", first), ("date", "<=", last)], partitioning=None)
    return [Fetch(**row) for row in rows.sort_by("fetched_at").to_pylist()]
