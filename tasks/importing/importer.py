"""Import files: all pass the gate. Then all market data is stored or none, and last the book."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime
from itertools import accumulate
from pathlib import Path

import pyarrow as pa

from schemas.calendar import Calendar
from schemas.errors import SihwangError, cause_of
from schemas.home import Home
from schemas.tables.declaration import Table
from schemas.tables.filing_texts import FILING_TEXTS
from schemas.tables.korea import BARS, COMPANIES, FILINGS
from tasks.importing import listings
from tasks.importing.completing import over_last_snapshots
from tasks.importing.filing_texts import with_readings
from tasks.importing.loading import Loading, Options, data_files
from tasks.importing.reading import Loaded
from tasks.quality.gate import check, great_expectations
from tasks.quality.same_filing import without_doubles
from tasks.quality.store import quarantining
from tasks.user_files import merging
from tasks.user_files.stocks import Stocks
from tasks.user_files.trading import Broker
from warehouse import lake
from warehouse.as_of import History
from warehouse.compaction import compact
from warehouse.database import ensure_published
from warehouse.files import check_format

_SLOW_TO_READ_BYTES = 5 * 2**20
"""Under this, a bad file should be refused at once, without waiting for Great Expectations to load."""


@dataclass(frozen=True)
class Imported:
    tables: list[lake.Stored]
    notes: list[str]
    """What was dropped, assumed or left unconfirmed."""


def _checked(home: Home, table: Table, files: list[Loaded], calendar: Calendar, now: datetime) -> pa.Table:
    starts = [0, *accumulate(len(each.rows) for each in files)]

    def locate(position: int) -> str:
        file = bisect_right(starts, position) - 1
        return files[file].locate(position - starts[file])

    rows = pa.concat_tables([each.rows for each in files])
    with quarantining(home, table, rows, now):
        return check(table, rows, calendar, now, locate)


def _confirm_listings(home: Home, loading: Loading, now: datetime) -> None:
    bars = [file for file in loading.files if file.layout.table is BARS]
    # The latest first, so that of two copies of one day the repeat is blamed.
    for each in sorted(loading.undated, key=lambda each: each.day, reverse=True):
        others = pa.concat_tables([each.file.rows.slice(0, 0), *(file.rows for file in bars if file is not each.file)])
        doubt = listings.confirm(each, others, home, loading.calendar, now, date_given=bool(loading.options.day))
        if doubt:
            loading.notes.append(f"{each.file.path.name}: {doubt}.")
    if provisional := sum(each.provisional for each in loading.undated):
        loading.notes.append(f"{provisional} of the files date from their own day, so their rows are provisional.")


def import_files(
    home: Home,
    paths: Sequence[Path],
    calendar: Calendar,
    now: datetime,
    report: Callable[[str], None] = lambda _: None,
    options: Options | None = None,
) -> Imported:
    check_format(home)
    loading = Loading(calendar, options or Options())
    with ThreadPoolExecutor(1) as background:
        if sum(path.stat().st_size for path, _ in data_files(paths)) > _SLOW_TO_READ_BYTES:
            background.submit(great_expectations)
        loading.read(paths, report)
    _confirm_listings(home, loading, now)
    for part, sheets in loading.book.items():
        merging.check(Broker(Stocks(home), now), part, sheets)
    good = {}
    for table in dict.fromkeys(file.layout.table for file in loading.files):
        report(f"Checking {table.name}")
        good[table] = _checked(
            home, table, [each for each in loading.files if each.layout.table is table], calendar, now
        )
    if FILING_TEXTS in good:
        report("Reading the filings")
        good = with_readings(good, History(home, calendar).as_of(now))
    if FILINGS in good:
        held = History(home, calendar).as_of(now).table(FILINGS).to_pylist()
        good[FILINGS] = pa.Table.from_pylist(without_doubles(good[FILINGS].to_pylist(), held), good[FILINGS].schema)
    if COMPANIES in good:
        view = History(home, calendar).as_of(now)
        good[COMPANIES] = over_last_snapshots(good[COMPANIES], loading.files, view, loading.notes.append)
    report("Storing")
    ensure_published(home)
    stored = lake.append_all(home, good, source="import", fetched_at=now, calendar=calendar)
    if corrected := sum(each.corrected for each in stored):
        loading.notes.append(
            f"{corrected:,} rows differ from those stored and were kept as corrections. Only runs with a cutoff "
            "after now see them: a replay of an earlier day still reads the old values."
        )
    for part, sheets in loading.book.items():
        try:
            merged = merging.merge(Broker(Stocks(home), now), part, sheets)
        except (SihwangError, OSError) as error:
            done = ", ".join(each.table for each in stored) or "nothing"
            raise SihwangError(f"Stored {done}. Import again for the {part}, after this: {cause_of(error)}") from error
        if merged.new_trades or merged.known_trades:
            stored.append(lake.Stored("trades", merged.new_trades, 0, merged.known_trades))
        stored.append(lake.Stored(part, merged.new, merged.changed, merged.unchanged))
        loading.notes += merged.notes
    compact(home, good)
    return Imported(stored, loading.notes)
