"""Read-only SQL over the published views. It takes no lock, so it works while a run writes."""

import glob
import re
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

import duckdb
from filelock import Timeout

from schemas.errors import DamagedStoreError, SihwangError, suggestion
from schemas.home import Home
from warehouse import mirror, views
from warehouse.files import check_format, lock

if TYPE_CHECKING:
    import pyarrow as pa

T = TypeVar("T")
_ASKS_FOR_CATALOGUE = re.compile(r"\b(show|information_schema|duckdb_\w+|pragma\w*|sqlite_master)\b", re.IGNORECASE)
_UNREADABLE_FILE = re.compile(r"\.parquet|TProtocolException|decompress", re.IGNORECASE)


class QueryError(SihwangError):
    """The SQL is wrong, or would write."""


def _is_being_written(home: Home) -> bool:
    with suppress(Timeout), lock(home, "database").acquire(timeout=0):
        return False
    return True


def _ensure_published(home: Home, reached: Collection[str]) -> None:
    """A file that is lost, or that a kill left unwritten, must not read as though nothing had happened."""
    check_format(home)
    if not mirror.has_views(home, views.script(views.definitions(home))):
        is_current = False
    elif mirror.pending_path(home).exists():
        is_current = _is_being_written(home)
    else:
        is_current = mirror.is_whole(home, (table for table in views.ledger_tables() if table in reached))
    if not is_current:
        from warehouse.database import ensure_published

        ensure_published(home)


def _explained(home: Home, error: duckdb.Error) -> SihwangError:
    if unknown := re.search(r'Table with name "?(\w+)"? does not exist', str(error)):
        hint = suggestion(unknown[1], views.definitions(home))
        return QueryError(f"There is no view {unknown[1]!r}.{hint} SHOW TABLES lists them.")
    if isinstance(error, duckdb.PermissionException):
        return QueryError("A query can read only the warehouse's views. SHOW TABLES lists them.")
    cause = " ".join(str(error).split("\n\n")[0].splitlines()[:2])
    if isinstance(error, duckdb.IOException) or _UNREADABLE_FILE.search(cause):
        return DamagedStoreError(f"A stored file cannot be read ({cause}).")
    return QueryError(cause)


@lru_cache(maxsize=1)
def _confined_to(warehouse: Path) -> duckdb.DuckDBPyConnection:
    """An empty database that can reach nothing else. Starting one takes longer than most queries."""
    connection, folder = views.connect(), warehouse.as_posix()
    # DuckDB checks a file pattern as written, and then each file that it matches.
    connection.execute(f"SET allowed_directories = [{views.literal(folder)}, {views.literal(glob.escape(folder))}]")
    connection.execute("SET enable_external_file_cache = false; SET enable_external_access = false")
    connection.execute("SET lock_configuration = true")
    return connection


@contextmanager
def _connection_for(home: Home, sql: str) -> Iterator[duckdb.DuckDBPyConnection]:
    """It holds the views that `sql` needs."""
    if "trades" in sql.lower() and home.trade_journal.exists():
        from warehouse.trades import book_lock

        with book_lock(home):
            pass
    reached = views.reached_by(home, None if _ASKS_FOR_CATALOGUE.search(sql) else sql)
    _ensure_published(home, reached)
    with views.interruptible(), _confined_to(home.warehouse).cursor() as connection:
        try:
            statements = connection.extract_statements(sql)
            if len(statements) != 1 or statements[0].type != duckdb.StatementType.SELECT:
                hint = " A PIVOT must list its values with IN (...)." if "pivot" in sql.lower() else ""
                raise QueryError(f"Give one SELECT statement: the warehouse is read-only here.{hint}")
            connection.execute(views.script(reached, "TEMP VIEW"))
            yield connection
        except duckdb.Error as error:
            _confined_to.cache_clear()  # Some errors leave a database unusable.
            raise _explained(home, error) from None


def _fetched(home: Home, sql: str, fetch: Callable[[duckdb.DuckDBPyConnection], T]) -> T:
    """In a thread, since DuckDB can miss Ctrl-C for as long as a query runs."""

    def once() -> T:
        with _connection_for(home, sql) as connection, ThreadPoolExecutor(1) as thread:
            try:
                return thread.submit(fetch, connection).result()
            except KeyboardInterrupt:
                connection.interrupt()
                raise

    # A writer may have merged or removed a file under the first try.
    with suppress(DamagedStoreError):
        return once()
    return once()


def query(home: Home, sql: str, most: int | None = None) -> list[dict[str, Any]]:
    """Put values into `sql` with `views.literal`."""
    return _fetched(home, sql, lambda connection: views.as_dicts(connection.execute(sql), most))


def select(home: Home, row_type: type[T], source: str) -> list[T]:
    """The fields of a TypedDict, as columns of `source`, which starts at FROM. So a row has what its type says."""
    columns = ", ".join(f'"{name}"' for name in row_type.__annotations__)
    return cast(list[T], query(home, f"SELECT {columns} {source}"))


def query_table(home: Home, sql: str) -> "pa.Table":
    """The same by columns, for a large result."""
    table = _fetched(home, sql, lambda connection: connection.sql(sql).to_arrow_table())
    return table.rename_columns(views.distinct_names(table.column_names))
