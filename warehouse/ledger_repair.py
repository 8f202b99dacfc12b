"""Checking the ledger against what it published, mending either from the other, and holding both still for a backup."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

import duckdb

from schemas.errors import DamagedStoreError
from schemas.home import Home
from warehouse import database, mirror, publishing, views
from warehouse.files import keep_as, lock, replacing, scratch_folder
from warehouse.lake_repair import Problem, Repaired
from warehouse.publishing import PART_NAME, month_of, read_part

Counts = Counter[tuple[str, str]]
"""Rows, by table and month."""

_RUN_KEY = "date, slot, revision"
_LOST_ROWS = "Some of this run's rows were lost with the ledger.", "원장이 손상되어 이 실행의 기록 일부가 없어졌습니다."


def _tables() -> tuple[str, ...]:
    return views.ledger_tables(private=True)


def _of_runs(table: str) -> bool:
    return table.startswith("all_") and table != "all_runs"


def _parts(home: Home, table: str) -> dict[str, Path]:
    return {name: mirror.part_path(home, table, name) for name in sorted(mirror.sizes_on_disk(home, table))}


def _readable(home: Home) -> tuple[Counts, list[Path]]:
    """What a copy in Parquet holds, and those of its files that are damaged or stray."""
    counts, bad = Counts(), []
    for table in _tables():
        for name, path in _parts(home, table).items():
            if PART_NAME.fullmatch(name) and (rows := read_part(path)) is not None:
                counts[table, month_of(name)] += len(rows)
            else:
                bad.append(path)
    return +counts, bad


def _indexed(home: Home) -> Counts:
    counts = Counts()
    for table, parts in mirror.read_index(home).tables.items():
        for name, part in parts.items():
            counts[table, month_of(name)] += part.rows
    return +counts


def _scanned(home: Home) -> Counts:
    """It reads every value, since DuckDB checks a block only when it loads it."""
    counts = Counts()
    with database.connected(home) as connection:
        for table in _tables():
            connection.execute(f"SELECT bit_xor(hash(COLUMNS(*))) FROM {table}").fetchall()
            for name, rows in publishing.rows_by_part(connection, table).items():
                counts[table, month_of(name)] += rows
    if database.damage_mark(home).exists():
        raise DamagedStoreError(f"{home.private_database} was found damaged by an earlier command.")
    return +counts


def _listed(counts: Counts) -> str:
    named = [f"{rows:,} of {table}{f' in {month}' * (month != 'all')}" for (table, month), rows in counts.items()]
    return ", ".join(named[:4]) + f", and more in {len(named) - 4} files" * (len(named) > 4)


def _copy_faults(home: Home, stored: Counts, published: Counts, bad: Sequence[Path]) -> list[Path]:
    """What a kill left unpublished, or an earlier release never did publish, is no fault."""
    index, faults = mirror.read_index(home), [*bad]
    if mirror.index_path(home).exists() and not index.tables:
        faults.append(mirror.index_path(home))
    if not mirror.pending_path(home).exists():
        short = {table for table, _ in stored - published if table in views.ledger_tables()}
        short |= {
            table for table in _tables() if index.tables.get(table) and not mirror.is_as_indexed(home, index, table)
        }
        faults += sorted({mirror.folder(home, table) for table in short} - {path.parent for path in bad})
    try:
        if home.readers_database.exists():
            with duckdb.connect(home.readers_database, read_only=True) as readers:
                readers.execute("SELECT count(sql) FROM duckdb_views()").fetchall()
    except (duckdb.Error, UnicodeDecodeError) as error:
        faults += [] if database.is_held(error) else [home.readers_database]
    return faults


def problems(home: Home) -> list[Problem]:
    if mirror.is_new(home):
        return []
    with lock(home, "database"):
        (published, bad), stored, findings = _readable(home), Counts(), {}
        try:
            stored = _scanned(home)
            if lacked := (published | _indexed(home)) - stored:
                raise DamagedStoreError(f"{home.private_database} lacks rows that were published: {_listed(lacked)}.")
        except DamagedStoreError as error:
            findings[home.private_database] = error
        for path in _copy_faults(home, stored, published, bad):
            findings[path] = DamagedStoreError(f"{path} is not as it was published.")
    return [Problem(path, str(error)) for path, error in findings.items()]


def _salvage(home: Home, into: Home) -> None:
    """Each table that can still be read. Damage ends a connection, so each has its own."""
    for table in _tables():
        with suppress(DamagedStoreError), database.connected(home) as connection:
            for part in publishing.rows_by_part(connection, table):
                publishing.export(connection, into, table, part)


def _fill(connection: duckdb.DuckDBPyConnection, sources: Mapping[Home, Counts]) -> None:
    """Tables only grow, so the fullest copy of a month is its latest."""
    for table, month in sorted({key for counts in sources.values() for key in counts}):
        fullest = max(sources, key=lambda source: sources[source][table, month])
        for name, path in _parts(fullest, table).items():
            if PART_NAME.fullmatch(name) and month_of(name) == month and (rows := read_part(path)):
                database.Database(connection).insert_table(table, rows)
    # These would be doubled when the lost run or day is made again.
    for table in filter(_of_runs, _tables()):
        connection.execute(f"DELETE FROM {table} WHERE ({_RUN_KEY}) NOT IN (SELECT ({_RUN_KEY}) FROM all_runs)")
    for table in ("fund_trades", "fund_decisions"):
        connection.execute(f"DELETE FROM {table} WHERE (fund, date) NOT IN (SELECT (fund, date) FROM fund_days)")


def _fail_partial_runs(connection: duckdb.DuckDBPyConnection, lacked: Counts, now: datetime) -> int:
    """A run that lost its verdicts must not pass for one that had none. It is the later ones that a copy lacks."""
    suspects = [
        f"""
        SELECT date, slot FROM all_runs ANTI JOIN {table} USING ({_RUN_KEY})
        WHERE left(date::TEXT, 7) = {views.literal(month)} AND published_at >= (
            SELECT coalesce(max(published_at), '-infinity') FROM all_runs SEMI JOIN {table} USING ({_RUN_KEY})
            WHERE left(date::TEXT, 7) = {views.literal(month)})
        """
        for table, month in lacked
        if _of_runs(table)
    ]
    if not suspects:
        return 0
    runs = f"SELECT DISTINCT date, slot FROM ({' UNION '.join(suspects)})"
    insert = f"INSERT INTO failures (date, slot, failed_at, error, error_korean) SELECT *, ?, ?, ? FROM ({runs})"
    return int(connection.execute(insert, (now, *_LOST_ROWS)).fetchall()[0][0])


def _rebuild(home: Home, sources: Mapping[Home, Counts], lacked: Counts, now: datetime, done: Repaired) -> None:
    path = home.private_database
    with replacing(path, durable=True) as scratch:
        with views.interruptible(), views.connect(scratch) as connection:
            database.migrate(home, connection)
            _fill(connection, sources)
            if failed := _fail_partial_runs(connection, lacked, now):
                done.lost.append(f"Rows of {failed:,} slots, which `sihwang status` now shows as failed.")
            [(runs,)] = connection.execute("SELECT count(*) FROM all_runs").fetchall()
            # DuckDB's own, on closing, would pass over a full disk.
            connection.execute("CHECKPOINT")
            publishing.publish(home, connection, anew=True)
        for old in (Path(f"{path}.wal"), path):
            if old.exists():
                mirror.set_aside(home, old)
    database.damage_mark(home).unlink(missing_ok=True)
    done.mended.append(f"Rebuilt {path}, with {runs:,} runs.")


def repair(home: Home, now: datetime, spares: Sequence[Home] = ()) -> Repaired:
    """`spares` are unpacked archives. Whatever is damaged goes to the quarantine."""
    done = Repaired()
    if mirror.is_new(home) and not spares:
        return done
    with lock(home, "database"), scratch_folder(home, "salvage") as folder:
        index, (published, bad) = mirror.read_index(home), _readable(home)
        database.refuse_later_release(home, index.migrations)
        sources, salvaged = {home: published} | {each: _readable(each)[0] for each in spares}, Home(folder)
        is_sound, stored = False, Counts()
        if home.private_database.exists():
            with suppress(DamagedStoreError):
                stored, is_sound = _scanned(home), True
        known = _indexed(home)
        for counts in sources.values():
            known |= counts
        faults = _copy_faults(home, stored, published, bad)
        for path in faults:
            if path.is_file():
                mirror.set_aside(home, path)
        if not is_sound or known - stored:
            if home.private_database.exists():
                _salvage(home, salvaged)
            sources, lacked = {salvaged: _readable(salvaged)[0]} | sources, known
            for counts in sources.values():
                lacked &= known - counts
            if lacked:
                done.lost.append(f"Rows of the ledger: {_listed(lacked)}.")
                if home.published.exists():
                    mirror.set_aside(home, home.published, keep=True)
            if not is_sound and (not index.tables or mirror.pending_path(home).exists()):
                done.lost.append("Perhaps the ledger's latest rows, since nothing is left to count them against.")
            _rebuild(home, sources, lacked, now, done)
        elif faults:
            with database.connected(home) as connection:
                publishing.publish(home, connection, anew=True)
            done.mended.append(f"Published the ledger again, for {len(faults):,} damaged or missing files and folders.")
    database.ensure_published(home)
    return done


@contextmanager
def held_still(home: Home) -> Iterator[tuple[dict[str, Path], int]]:
    """The ledger at one moment, as Parquet files by their places in the home, and its rows. Writers go on meanwhile."""
    with scratch_folder(home, "ledger") as folder:
        with database.opened(home):
            paths = [mirror.index_path(home), *(path for table in _tables() for path in _parts(home, table).values())]
            files = {
                path.relative_to(home.root).as_posix(): keep_as(path, folder / path.relative_to(home.root))
                for path in paths
            }
        counts, bad = _readable(Home(folder))
        if bad:
            raise DamagedStoreError(f"{home.root / bad[0].relative_to(folder)} cannot be read.")
        yield files, counts.total()
