"""The ledger's copy in Parquet, and the index that tells whether it is whole. Light enough for every reader."""

import json
import os
import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from schemas.home import Home
from warehouse import views
from warehouse.files import replacing

EMPTY = "empty"
"""The part that gives a table its columns before it has rows. Any other is named by its month or its day."""


class Part(NamedTuple):
    rows: int
    size: int


class Index(NamedTuple):
    migrations: list[str]
    """Those that the ledger had when its rows were copied."""
    tables: dict[str, dict[str, Part]]


def folder(home: Home, table: str) -> Path:
    return (home.warehouse / "private" if table.startswith("private_") else home.published) / table


def part_path(home: Home, table: str, part: str) -> Path:
    return folder(home, table) / f"{part}.parquet"


def index_path(home: Home) -> Path:
    return home.published / "index.json"


def pending_path(home: Home) -> Path:
    """It is there from just before a commit until that is published."""
    return home.published / "pending"


def views_path(home: Home) -> Path:
    """The script that made the readers' database."""
    return home.published / "views.sql"


def has_views(home: Home, script: str) -> bool:
    return views_path(home).exists() and views_path(home).read_bytes() == script.encode()


def sizes_on_disk(home: Home, table: str) -> dict[str, int]:
    """Of each file that the table's view would read."""
    sizes = {}
    with suppress(FileNotFoundError), os.scandir(folder(home, table)) as entries:
        for entry in entries:
            if entry.name.endswith(".parquet"):
                sizes[entry.name.removesuffix(".parquet")] = entry.stat().st_size
    return sizes


def read_index(home: Home) -> Index:
    """A lost or damaged one is empty."""
    try:
        migrations, tables = json.loads(index_path(home).read_bytes())
        return Index(
            migrations, {table: {name: Part(*part) for name, part in parts.items()} for table, parts in tables.items()}
        )
    except (FileNotFoundError, ValueError, TypeError, AttributeError):
        return Index([], {})


def write_index(home: Home, index: Index) -> None:
    with replacing(index_path(home), durable=True) as scratch:
        scratch.write_text(json.dumps(index, sort_keys=True), encoding="utf-8")


def is_as_indexed(home: Home, index: Index, table: str) -> bool:
    sizes = {name: part.size for name, part in index.tables.get(table, {}).items()}
    return bool(sizes) and sizes == sizes_on_disk(home, table)


def is_whole(home: Home, tables: Iterable[str]) -> bool:
    index = read_index(home)
    return index.migrations == views.migration_names() and all(is_as_indexed(home, index, each) for each in tables)


def set_aside(home: Home, path: Path, *, keep: bool = False) -> Path:
    """Nothing that is damaged or stray is deleted. Returns where it went, or with `keep` where its copy did."""
    place = home.quarantine / "set_aside" / f"{time.time_ns()}_{path.parent.name}_{path.name}"
    place.parent.mkdir(parents=True, exist_ok=True)
    if keep:
        return shutil.copytree(path, place) if path.is_dir() else shutil.copyfile(path, place)
    return Path(shutil.move(path, place))


def has_history(home: Home) -> bool:
    """Whether anything shows that the home has had a ledger with rows in it."""
    return (
        any(part.rows for parts in read_index(home).tables.values() for part in parts.values())
        or any(sizes_on_disk(home, table).keys() - {EMPTY} for table in views.ledger_tables())
        or bool(home.daily_copies())
    )


def is_new(home: Home) -> bool:
    return not home.private_database.exists() and not has_history(home)
