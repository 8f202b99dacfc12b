"""Three years of daily ingestion against one import of the same rows: python -m benchmarks.growth FOLDER [STOCKS]

The two homes are built in FOLDER, which takes minutes, and are used again if they are there.
"""

import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing
from datetime import date, datetime, timedelta
from pathlib import Path
from statistics import median

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.harness import Bench, Timed, bench
from flows.server.settings import HISTORY_DAYS, prefect_folder
from schemas.calendar import Calendar, in_seoul
from schemas.home import Home
from schemas.slots import Slot
from schemas.tables.declaration import Table
from schemas.tables.korea import BARS, CHECKPOINTS, COMPANIES, STOCK_FLOWS, THEMES
from tasks.demo.market import LAST_DAY, generate
from tasks.quality.conform import conform
from warehouse import batches, lake
from warehouse.compaction import compact

CALENDAR = Calendar()
DAYS = 750
FLOWS_FETCHED = 300
"""Stocks, as for the pools of a few weeks."""


def snapshots(rows: pa.Table, days: list[date]) -> pa.Table:
    """The generated snapshots, taken again on each of these days."""
    taken = {day: rows.filter(pc.field("date") == day) for day in sorted(pc.unique(rows["date"]).to_pylist())}
    latest = (taken[max((each for each in taken if each <= day), default=min(taken))] for day in days)
    return pa.concat_tables(
        each.set_column(0, "date", pa.repeat(day, len(each))) for day, each in zip(days, latest, strict=True)
    )


def market(stocks: int) -> tuple[dict[Table, pa.Table], list[date]]:
    made = generate(stocks=stocks, days=DAYS)
    tables, flows = made.tables, made.tables[STOCK_FLOWS]
    tables[STOCK_FLOWS] = flows.filter(pc.is_in(flows["code"], pc.unique(flows["code"])[:FLOWS_FETCHED]))
    tables[COMPANIES] = snapshots(tables[COMPANIES], made.days)
    tables[THEMES] = snapshots(tables[THEMES], made.days[::5])
    return {table: conform(table, rows) for table, rows in tables.items()}, made.days


def provisional(rows: pa.Table, share_traded: float) -> pa.Table:
    """Every bar's volume and value still grow after it is first stored."""
    for name in {"volume", "value_krw"} & set(rows.column_names):
        so_far = pc.floor(pc.multiply(rows[name].cast(pa.float64()), share_traded)).cast(pa.int64())
        rows = rows.set_column(rows.column_names.index(name), name, so_far)
    return rows.set_column(rows.column_names.index("provisional"), "provisional", pa.repeat(True, len(rows)))


def fetches(imported: Home, tables: list[Table], days: list[date]) -> Iterator[tuple[datetime, Table, pa.Table]]:
    """What each slot brings: the rows that have become knowable, and the corrections of bars and flows."""
    cutoffs = [CALENDAR.cutoff(slot, day) for day in days for slot in Slot]
    cutoffs += [CALENDAR.cutoff(Slot.MORNING, CALENDAR.shift(days[-1], 1))]
    held = {table: lake.read(imported, table).sort_by("available_at") for table in tables}
    ends = {
        table: [
            0,
            *np.searchsorted(rows["available_at"].cast(pa.int64()), list(map(lake.microseconds, cutoffs)), "right"),
        ]
        for table, rows in held.items()
    }

    def new(table: Table, turn: int) -> pa.Table:
        since, until = ends[table][turn : turn + 2] if turn >= 0 else (0, 0)
        return held[table][since:until].select([*table.column_names, "provisional"])

    for turn, cutoff in enumerate(cutoffs):
        for table in tables:
            versions = [new(table, turn)]
            if table is BARS:
                versions = [
                    provisional(versions[0], 0.97),
                    provisional(new(table, turn - 1), 0.99),
                    new(table, turn - 2),
                ]
            elif table is STOCK_FLOWS:
                versions = [provisional(versions[0], 1), new(table, turn - 1)]
            yield from ((cutoff, table, rows) for rows in versions if len(rows))


def build(imported: Home, live: Home, stocks: int) -> None:
    tables, days = market(stocks)
    lake.append_all(imported, tables, source="import", fetched_at=in_seoul(days[-1] + timedelta(7)), calendar=CALENDAR)
    batches.LINGER_SECONDS = 0  # Hours pass between two slots.
    for at, table, rows in fetches(imported, list(tables), days):
        lake.append(live, table, rows, source="live", fetched_at=at, calendar=CALENDAR)
        compact(live, [table])
    for table in (BARS, STOCK_FLOWS, CHECKPOINTS):
        assert lake.current(live, table).select(table.column_names) == lake.read(
            imported, table, columns=table.column_names
        )


def megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


def compare(run: Bench, work: str, imported: list[Timed], live: list[Timed], goal: float) -> None:
    for what, unit, field in (("CPU", "s", "cpu_seconds"), ("memory", "GB", "peak_gb")):
        once, daily = (median(getattr(each, field) for each in runs) for runs in (imported, live))
        run.row(f"{work}, {what}", daily / once, goal, "x", f"{daily:.2f} {unit} against {once:.2f}")


def prefect_database(run: Bench, home: Home) -> None:
    """One day's growth, and that runs older than the history's limit leave nothing, even those that were killed."""
    path, sizes = prefect_folder(home) / "prefect.db", []
    for slot in (Slot.MORNING, *Slot):
        run.sihwang(home.root, f"run {slot} --date {LAST_DAY}", server=False)
        with closing(sqlite3.connect(path)) as database, database:
            pages, free, size = (database.execute(f"PRAGMA {each}").fetchone()[0] for each in _PAGES)
            sizes.append((pages - free) * size / 1e6)
            if slot is Slot.EVENING:
                database.execute("UPDATE flow_run SET end_time = '2000-01-01', state_timestamp = '2000-01-01'")
                database.execute("UPDATE flow_run SET end_time = NULL, state_type = 'RUNNING' WHERE rowid = 1")
    run.sihwang(home.root, f"run morning --date {LAST_DAY}", server=False)
    with closing(sqlite3.connect(path)) as database:
        [(kept,)] = database.execute("SELECT count(*) FROM flow_run WHERE state_timestamp < '2001-01-01'")
    daily = sizes[-1] - sizes[0]
    run.row(
        f"Prefect's database at {HISTORY_DAYS} days", sizes[0] + daily * HISTORY_DAYS, None, "MB", f"{daily:.2f} a day"
    )
    run.row("Older runs that it keeps", kept, 0, "runs")


_PAGES = ("page_count", "freelist_count", "page_size")


def measure(run: Bench, built: list[Home]) -> None:
    print("| Daily against imported | Measured | Goal | | Detail |\n|---|--:|--:|---|---|")
    imported, live = homes = [Home(run.copy(each.root, each.root.name)) for each in built]
    files = [len(list(home.lake.glob("*/0*.parquet"))) for home in homes]
    run.row("Lake files", files[1], None, "files", f"against {files[0]}; {batches.highest_batch(live):,} batches")
    for name in ("", BARS.name):
        once, daily = megabytes(imported.lake / name), megabytes(live.lake / name)
        run.row(f"Disk, {name or 'the lake'}", daily / once, None, "x", f"{daily:.0f} MB against {once:.0f}")
    days = CALENDAR.days(CALENDAR.shift(LAST_DAY, -3), LAST_DAY)
    # The first run of a home also works out the base rates of every year.
    slots = [[run.sihwang(home.root, f"run post-market --date {day}") for home in homes] for day in days][1:]
    compare(run, "A slot", [each[0] for each in slots], [each[1] for each in slots], 1.2)
    for length in (3, 20):
        command = f"backfill {CALENDAR.shift(LAST_DAY, 1 - length)} {LAST_DAY} --force"
        compare(run, f"A backfill of {length} days", *([run.sihwang(home.root, command)] for home in homes), goal=1)
    prefect_database(run, live)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        raise SystemExit(__doc__)
    both = [Home(Path(sys.argv[1]).resolve() / name) for name in ("imported", "live")]
    if not both[1].root.exists():
        build(both[0], both[1], int(sys.argv[2]) if sys.argv[2:] else 2_800)
    with bench() as ready:
        measure(ready, both)
