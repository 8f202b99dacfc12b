"""The private DuckDB file: one short-lived, locked writer, which publishes what it wrote as Parquet.

Tables are append-only. Those named `private_*` have no view; the others have a `date`, and are published by its month.
"""

import re
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from schemas.errors import DamagedStoreError, HomeVersionError, SihwangError, UsageError
from schemas.home import Home
from warehouse import mirror, views
from warehouse.batches import stamp_format
from warehouse.files import explaining_no_room, lock, replacing, write_text
from warehouse.lake import write_empty_files
from warehouse.packing import packed
from warehouse.publishing import publish

# DuckDB's own words on Linux and macOS, on Windows, and within one process. The system's words are translated.
_HELD = re.compile(r"Could not set lock|File is already open in|used by another process|file handle conflict")
_UNREADABLE = (duckdb.IOException, duckdb.SerializationException, duckdb.FatalException, duckdb.InternalException)
_ROWS_IN_A_GROUP = 16_384
"""DuckDB merges small groups in memory. At its own size, one of agents' results or of calls takes up to a gigabyte."""
_idle_engines: list[duckdb.DuckDBPyConnection] = []


class DatabaseHeldError(SihwangError):
    """Another program has the private database open."""


def is_held(error: Exception) -> bool:
    # Windows words its part in the system's code page, so in Korea the message cannot even be decoded.
    return bool(_HELD.search(repr(error.object) if isinstance(error, UnicodeDecodeError) else str(error)))


class Database:
    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self.connection = connection
        self.changed: set[str] = set()

    def select(self, query: str, *parameters: object) -> list[dict[str, Any]]:
        return views.as_dicts(self.connection.execute(query, parameters))

    def tuples(self, query: str, *parameters: object) -> list[tuple[Any, ...]]:
        return self.connection.execute(query, parameters).fetchall()

    def value(self, query: str, *parameters: object) -> Any:
        """Of a query that gives one row of one column."""
        [(found,)] = self.tuples(query, *parameters)
        return found

    def insert(self, table: str, rows: Sequence[Mapping[str, Any]]) -> None:
        if rows:
            names = dict.fromkeys(name for row in rows for name in row)
            self.insert_table(table, pa.table({name: [row.get(name) for row in rows] for name in names}))

    def insert_table(self, table: str, rows: pa.Table) -> None:
        self.connection.register("incoming", packed(table, rows))
        self.connection.execute(f"INSERT INTO {table} BY NAME FROM incoming")
        self.connection.unregister("incoming")
        self.changed.add(table)


def refuse_later_release(home: Home, applied: Iterable[str]) -> None:
    if unknown := set(applied) - set(views.migration_names()):
        raise HomeVersionError(f"{home.root} was written by a later release ({min(unknown)}). Upgrade sihwang.")


def migrate(home: Home, connection: duckdb.DuckDBPyConnection) -> None:
    connection.execute("CREATE TABLE IF NOT EXISTS private_migrations (name TEXT PRIMARY KEY)")
    applied = {name for (name,) in connection.execute("FROM private_migrations").fetchall()}
    refuse_later_release(home, applied)
    for path in views.MIGRATIONS:
        if path.stem not in applied:
            connection.begin()
            connection.execute(path.read_text(encoding="utf-8"))
            connection.execute("INSERT INTO private_migrations VALUES (?)", (path.stem,))
            connection.commit()


def _keep_own_work(home: Home) -> None:
    """A notebook may have put tables or views in the readers' database. One that cannot be read is kept unseen."""
    path, log = home.readers_database, Path(f"{home.readers_database}.wal")
    with suppress(duckdb.Error, UnicodeDecodeError), duckdb.connect(path, read_only=True) as old:
        if {
            name for (name,) in old.execute("SELECT table_name FROM information_schema.tables").fetchall()
        } <= views.definitions(home).keys():
            return
    kept = mirror.set_aside(home, path, keep=True)
    with suppress(FileNotFoundError):
        shutil.copyfile(log, f"{kept}.wal")


def _define_views(home: Home) -> None:
    """The readers' database holds only views over file patterns, so it is rewritten only when they change."""
    script = views.script(views.definitions(home))
    if home.readers_database.exists() and mirror.has_views(home, script):
        return
    write_empty_files(home)
    # Windows refuses while a notebook holds the file. Its old views still work, and the next writer tries again.
    with suppress(PermissionError):
        if home.readers_database.exists():
            _keep_own_work(home)
        with replacing(home.readers_database) as scratch, views.connect(scratch) as readers:
            readers.execute(script)
            # A notebook's log of changes to the old file would stop the new one from opening.
            Path(f"{home.readers_database}.wal").unlink(missing_ok=True)
        write_text(mirror.views_path(home), script)


def damage_mark(home: Home) -> Path:
    """Left for `doctor` and `repair`, since damage to an index shows only when a row is added."""
    return home.warehouse / "ledger.damaged"


@contextmanager
def _attached(path: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    """Starting DuckDB takes six times as long as opening a file in it, so one that met no error is used again."""
    try:
        engine = _idle_engines.pop()
    except IndexError:
        engine = views.connect()
    with ExitStack() as unless_sound:
        unless_sound.callback(engine.close)
        with engine.cursor() as connection:
            attach = f"ATTACH {views.literal(str(path))} AS ledger (ROW_GROUP_SIZE {_ROWS_IN_A_GROUP})"
            connection.execute(f"SET enable_progress_bar = false; {attach}; USE ledger")
            yield connection
        # What was committed is safe in the log, even if a full disk stops it from being folded into the file.
        with suppress(duckdb.Error):
            engine.execute("DETACH ledger")
            unless_sound.pop_all()
            _idle_engines.append(engine)


@contextmanager
def connected(home: Home) -> Iterator[duckdb.DuckDBPyConnection]:
    """The migrated ledger. Hold the `database` lock. It is made only in a home that never had one."""
    path = home.private_database
    if "?" in str(path).removeprefix("\\\\?"):
        raise UsageError(f"DuckDB cannot write in a folder with a '?' in its path. Rename {home.root}.")
    try:
        with explaining_no_room(home.root), views.interruptible():
            if not path.exists():
                if mirror.has_history(home):
                    raise DamagedStoreError(f"{path} is missing, and this home has history.")
                # DuckDB refuses a file whose header a crash cut short.
                with replacing(path, durable=True) as scratch:
                    views.connect(scratch).close()
            with _attached(path) as connection:
                migrate(home, connection)
                yield connection
    except (duckdb.Error, UnicodeDecodeError) as error:
        if is_held(error):
            raise DatabaseHeldError(
                f"Another program has {path} open. Close it, and open {home.readers_database.name} "
                "instead: that one never blocks a run."
            ) from None
        if not isinstance(error, _UNREADABLE):
            raise
        path.open("rb+").close()  # A file that we may not open is not a damaged one.
        with suppress(OSError):
            damage_mark(home).touch()
        raise DamagedStoreError(f"{path} is damaged ({str(error).splitlines()[0][:200]}).") from error


@contextmanager
def opened(home: Home) -> Iterator[Database]:
    """One transaction. Keep it short: every other writer waits. It first publishes whatever is not published."""
    stamp_format(home)
    with explaining_no_room(home.root), lock(home, "database"), connected(home) as connection:
        publish(home, connection)
        _define_views(home)
        connection.begin()
        yield (database := Database(connection))
        if database.changed:
            mirror.pending_path(home).touch()
        connection.commit()
        publish(home, connection, database.changed)


def ensure_published(home: Home) -> None:
    with opened(home):
        pass
