"""The SQL views that readers get, over Parquet files alone, so that no reader can block a run."""

import glob
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import duckdb

from schemas.facts import TRACE_MARKS
from schemas.home import Home
from schemas.slots import Slot
from schemas.tables import TABLES
from warehouse.lake_view import current_rows
from warehouse.lake_view import literal as literal

MIGRATIONS = sorted((Path(__file__).parent / "migrations").glob("*.sql"))
_PER_REVISION = ("units", "agent_results", "verdicts", "predictions", "grades", "events")
_PER_DAY = ("limit_ups", "themes")


SLOT_ORDER = f"list_position([{', '.join(map(literal, Slot))}], slot)"


def matching(**values: object) -> str:
    """A WHERE condition on those of `values` that are not None."""
    return " AND ".join(f"{name} = {literal(value)}" for name, value in values.items() if value is not None) or "true"


def connect(database: Path | str = ":memory:") -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(database, config={"autoinstall_known_extensions": False})
    connection.execute("SET GLOBAL TimeZone = 'Asia/Seoul'; SET enable_progress_bar = false")
    return connection


@contextmanager
def interruptible() -> Iterator[None]:
    """DuckDB turns Ctrl-C into an error, which would be recorded and announced as a failure."""
    try:
        yield
    except RuntimeError as error:
        if str(error) == "Query interrupted":
            raise KeyboardInterrupt from None
        raise


def distinct_names(headings: Iterable[str]) -> list[str]:
    names: list[str] = []
    for name in headings:
        while name in names:
            name += "_"
        names.append(name)
    return names


def as_dicts(result: duckdb.DuckDBPyConnection, most: int | None = None) -> list[dict[str, Any]]:
    names = distinct_names(name for name, *_ in result.description)
    return [dict(zip(names, row, strict=True)) for row in (result.fetchmany(most) if most else result.fetchall())]


def migration_names() -> list[str]:
    return [path.stem for path in MIGRATIONS]


@cache
def ledger_tables(*, private: bool = False) -> tuple[str, ...]:
    """Those that have a view, or with `private` all."""
    scripts = "".join(path.read_text(encoding="utf-8") for path in MIGRATIONS)
    return tuple(name for name in re.findall(r"CREATE TABLE (\w+)", scripts) if private or "private_" not in name)


def _files(folder: Path) -> str:
    pattern = f"{glob.escape(folder.as_posix())}/*.parquet"
    return f"read_parquet({literal(pattern)}, hive_partitioning = false, union_by_name = False)"


def _untraced(column: str) -> str:
    return f"REPLACE (regexp_replace({column}, {literal(TRACE_MARKS.pattern)}, '', 'g') AS {column})"


@lru_cache(maxsize=1)
def definitions(home: Home) -> Mapping[str, str]:
    """Each view's query, by name. A view follows those that it reads."""
    views = {name: current_rows(home, table) for name, table in TABLES.items()}
    views |= {name: f"FROM {_files(home.published / name)}" for name in ledger_tables()}
    views["runs"] = (
        f"SELECT * {_untraced('report')} FROM all_runs "
        "SEMI JOIN (SELECT date, slot, max(revision) AS revision FROM all_runs GROUP BY ALL) "
        "USING (date, slot, revision)"
    )
    current = "(SELECT date, slot, revision, live, hindsight FROM runs)"
    for name in _PER_REVISION:
        views[name] = f"FROM all_{name} JOIN {current} USING (date, slot, revision)"
    views["agent_results"] = f"SELECT * {_untraced('result')} {views['agent_results']}"
    for name in _PER_DAY:
        # The evening's rows, on final flows, replace the post-market's.
        views["theme_ranks" if name == "themes" else name] = (
            f"FROM all_{name} JOIN {current} USING (date, slot, revision) WHERE slot != 'morning' "
            "QUALIFY rank() OVER (PARTITION BY date ORDER BY slot = 'evening' DESC) = 1"
        )
    return views


def reached_by(home: Home, query: str | None) -> dict[str, str]:
    """The definitions of the views that `query` can reach, or of all."""
    views = dict(definitions(home))
    if query is None:
        return views
    words = set(re.findall(r"\w+", query.lower()))
    for name in reversed(views):
        if name in words:
            words |= set(re.findall(r"(?:FROM|JOIN) (\w+)", views[name]))
    return {name: definition for name, definition in views.items() if name in words}


def script(views: Mapping[str, str], kind: str = "VIEW") -> str:
    return "".join(f'CREATE {kind} "{name}" AS {query};\n' for name, query in views.items())
