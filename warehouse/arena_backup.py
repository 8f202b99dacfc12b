"""A copy of the arena's ledger in one file. Neither direction can lose a row."""

import json
from datetime import date, datetime
from hashlib import sha256
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from schemas.errors import BadFileError
from schemas.home import Home
from warehouse.database import Database, opened
from warehouse.files import replacing

FORMAT = "sihwang-arena-1"
KEYS = {
    "arena_seasons": ("name",),
    "arena_participants": ("name",),
    "private_arena_keys": ("key_hash",),
    "arena_positions": ("participant", "submitted_at"),
    "arena_removals": ("season",),
}
Rows = dict[str, dict[tuple[Any, ...], dict[str, Any]]]
"""Each table's rows, by key."""


def _keyed(tables: dict[str, list[dict[str, Any]]]) -> Rows:
    # A backup by 0.1.0 has no removals.
    return {
        table: {tuple(row[name] for name in key): row for row in tables.get(table, [])} for table, key in KEYS.items()
    }


def _stored(database: Database) -> Rows:
    return _keyed({table: database.select(f"FROM {table} ORDER BY {', '.join(key)}") for table, key in KEYS.items()})


def _typed(row: dict[str, Any]) -> dict[str, Any]:
    dates = {name: date.fromisoformat(row[name]) for name in row if name == "date" or name.endswith("_day")}
    return row | dates | {name: datetime.fromisoformat(row[name]) for name in row if name.endswith("_at")}


def _header(body: bytes) -> bytes:
    return f"{FORMAT} {sha256(body).hexdigest()}".encode()


def _read(path: Path) -> Rows:
    header, _, body = path.read_bytes().partition(b"\n")
    if header != _header(body):
        raise BadFileError(f"{path} is not an arena backup, or is damaged. Nothing was changed; name another file.")
    return _keyed({table: [_typed(row) for row in rows] for table, rows in json.loads(body).items()})


def back_up(home: Home, path: Path) -> dict[str, int]:
    """Returns the rows written, by table. An older backup is replaced only if the ledger holds all of it."""
    with opened(home) as database:
        stored = _stored(database)
    if path.exists():
        kept = _read(path)
        if lost := sum(stored[table].get(key) != row for table in KEYS for key, row in kept[table].items()):
            raise BadFileError(f"{path} holds {lost:,} rows that the ledger lacks. Restore it, or name another file.")
    body = json.dumps({table: list(rows.values()) for table, rows in stored.items()}, default=str).encode()
    with replacing(path, durable=True) as scratch:
        scratch.touch(mode=0o600)
        scratch.write_bytes(_header(body) + b"\n" + body)
    return {table: len(rows) for table, rows in stored.items()}


def restore(home: Home, path: Path) -> dict[str, int]:
    """Adds the rows that the ledger lacks, all or none, and returns their number by table."""
    kept, added = _read(path), {}
    try:
        with opened(home) as database:
            for table, stored in _stored(database).items():
                if clash := next((key for key, row in kept[table].items() if stored.get(key, row) != row), None):
                    raise BadFileError(
                        f"{path} and this ledger disagree about {clash[0]!r} in {table}. "
                        "Nothing was changed; restore it into an empty home."
                    )
                missing = [row for key, row in kept[table].items() if key not in stored]
                database.insert(table, missing)
                added[table] = len(missing)
    except (duckdb.ConstraintException, duckdb.ConversionException, pa.ArrowInvalid) as error:
        raise BadFileError(f"{path} holds a row that the ledger refuses. Nothing was changed: {error}") from None
    return added
