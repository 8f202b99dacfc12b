"""The lake's files. A batch is one immutable file of one table, named by its number and the dates that it spans."""

from datetime import date
from pathlib import Path
from typing import NamedTuple

from schemas.home import Home
from schemas.tables.declaration import Table


class Batch(NamedTuple):
    number: int
    first: date
    last: date
    path: Path


def batch_path(home: Home, table: Table, number: int, first: date, last: date) -> Path:
    return home.lake / table.name / f"{number:08d}_{first}_{last}.parquet"


def _parsed(path: Path) -> Batch:
    number, first, last = path.stem.split("_")
    return Batch(int(number), date.fromisoformat(first), date.fromisoformat(last), path)


def batches(home: Home, table: Table) -> list[Batch]:
    return sorted(_parsed(path) for path in (home.lake / table.name).glob("[0-9]*_*_*.parquet"))


def highest_batch(home: Home) -> int:
    return max((_parsed(path).number for path in home.lake.glob("*/[0-9]*_*_*.parquet")), default=0)
