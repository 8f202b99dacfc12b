"""The private DuckDB file: one short-lived, locked writer, which publishes what it wrote as Parquet.

Tables are append-only and have a `date`, by whose month they are published. Tables named `private_*` are not.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from schemas.errors import HomeVersionError
from schemas.home import Home
from schemas.tables import TABLES
from warehouse import views
from warehouse.files import lock, replacing, stamp_format, write_text
from warehouse.lake import stored_schema

MIGRATIONS = sorted((Path(__file__).parent / "migrations").glob("*.sql"))


class Database:
    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self.connection = connection

    def select(self, query: str, *parameters: object) -> list[dict[str, Any]]:
        return views.as_dicts(self.connection.execute(query, parameters))

    def insert(self, table: str, rows: Sequence[Mapping[str, Any]]) -> None:
        if not rows:
            return
        names = dict.fromkeys(name for row in rows for name in row)
        self.connection.register("incoming", pa.table({name: [row.get(name) for row in rows] for name in names}))
        self.connection.execute(f"INSERT INTO {table} BY NAME FROM incoming")
        self.connection.unregister("incoming")
        if not table.startswith("private_"):
            for month in {row["date"].replace(day=1) for row in rows}:
                self.connection.execute("INSERT INTO private_unpublished VALUES (?, ?)", (table, month))


def _migrate(home: Home, connection: duckdb.DuckDBPyConnection) -> None:
    connection.execute("CREATE TABLE IF NOT EXISTS private_migrations (name TEXT PRIMARY KEY)")
    connection.execute("CREATE TABLE IF NOT EXISTS private_unpublished (name TEXT, month DATE)")
    applied = {name for (name,) in connection.execute("FROM private_migrations").fetchall()}
    if unknown := applied - {path.stem for path in MIGRATIONS}:
        raise HomeVersionError(f"{home.root} was written by a later release ({min(unknown)}). Upgrade sihwang.")
    for path in MIGRATIONS:
        if path.stem not in applied:
            connection.begin()
            connection.execute(path.read_text(encoding="utf-8"))
            connection.execute("INSERT INTO private_migrations VALUES (?)", (path.stem,))
            connection.commit()


def _export(connection: duckdb.DuckDBPyConnection, query: str, path: Path) -> None:
    with replacing(path) as scratch:
        connection.execute(f"COPY ({query}) TO {views.literal(scratch)} (FORMAT parquet, USE_TMP_FILE false)")


def _define_views(home: Home, connection: duckdb.DuckDBPyConnection) -> None:
    """The readers' database holds only views over file patterns, so it is rewritten only when they change."""
    script = views.script(home)
    written = home.published / "views.sql"
    if home.readers_database.exists() and written.exists() and written.read_text(encoding="utf-8") == script:
        return
    # An empty file in each folder gives its view columns before there are rows.
    for table in TABLES.values():
        with replacing(home.lake / table.name / "empty.parquet") as scratch:
            pq.write_table(stored_schema(table).empty_table(), scratch)
    for name in views.ledger_tables():
        _export(connection, f"FROM {name} LIMIT 0", home.published / name / "empty.parquet")
    # Windows refuses while a notebook holds the file. Its old views still work, and the next writer tries again.
    with suppress(PermissionError):
        with replacing(home.readers_database) as scratch, views.connect(scratch) as readers:
            readers.execute(script)
        write_text(written, script)


def _publish(home: Home, connection: duckdb.DuckDBPyConnection) -> None:
    # Runs go last: views join on them, so a reader sees a revision whole or not at all.
    due = connection.execute("SELECT DISTINCT * FROM private_unpublished ORDER BY name = 'all_runs'").fetchall()
    for name, month in due:
        rows = f"FROM {name} WHERE date >= '{month}' AND date < DATE '{month}' + INTERVAL 1 MONTH"
        _export(connection, rows, home.published / name / f"{month:%Y-%m}.parquet")
    if due:
        connection.execute("DELETE FROM private_unpublished")


@contextmanager
def opened(home: Home) -> Iterator[Database]:
    """One transaction. Keep it short: every other writer waits. It also publishes what a crash left unpublished."""
    stamp_format(home)
    with lock(home, "database"):
        if not home.private_database.exists():
            # DuckDB refuses a file whose header a crash cut short.
            with replacing(home.private_database, durable=True) as scratch:
                views.connect(scratch).close()
        with views.connect(home.private_database) as connection:
            _migrate(home, connection)
            _define_views(home, connection)
            connection.begin()
            yield Database(connection)
            connection.commit()
            _publish(home, connection)


def ensure_published(home: Home) -> None:
    with opened(home):
        pass
