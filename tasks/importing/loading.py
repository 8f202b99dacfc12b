"""From the paths that a user names to rows in their table's own columns."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from schemas.calendar import SEOUL, Calendar
from schemas.errors import BadFileError, UsageError, suggestion
from schemas.tables import TABLES
from schemas.tables.korea import BARS, COMPANIES, NEWS, THEMES
from tasks.importing import listings
from tasks.importing.completing import as_its_table
from tasks.importing.derived import with_derived
from tasks.importing.layouts import LISTING, UnrecognisedError, named_table
from tasks.importing.reading import Loaded, read_parquet, read_sheet
from tasks.importing.stories import set_apart_market_news
from tasks.quality.conform import conform
from tasks.spreadsheets.reading import EXCEL_SUFFIXES, TEXT_SUFFIXES, Spreadsheet, read_sheets
from tasks.user_files.merging import PARTS, part_of

_PARQUET_SUFFIXES = (".parquet", ".pq")
_DATA_SUFFIXES = (*_PARQUET_SUFFIXES, *TEXT_SUFFIXES, *EXCEL_SUFFIXES)
_HIDDEN = (".", "~$", "_")
_NAMED = 20
_DATE_IN_NAME = re.compile(r"(?<!\d)((?:19|20)\d\d)([-._]?)(\d\d)\2(\d\d)(?!\d)")


@dataclass(frozen=True)
class Options:
    day: date | None = None
    """For a file with no date column. By default it is taken from the file's name."""
    table: str | None = None
    encoding: str | None = None


def data_files(paths: Sequence[Path]) -> Iterator[tuple[Path, list[str]]]:
    """Each file, with its own name and those of its folders up to the one given."""
    for given in paths:
        if not given.exists():
            raise BadFileError(
                f"{given} does not exist.{suggestion(given.name, (p.name for p in given.parent.glob('*')))}"
            )
        if not given.is_dir():
            if given.suffix.lower() not in (*_DATA_SUFFIXES, ".txt", ""):
                raise BadFileError(f"{given}: import takes Parquet, CSV and Excel files.")
            yield given, [given.stem, given.resolve().parent.name]
            continue
        inside = (path.relative_to(given) for path in sorted(given.rglob("*")) if path.is_file())
        # Hidden files, Excel's locks and Spark's markers carry data suffixes too.
        found = [
            path
            for path in inside
            if path.suffix.lower() in _DATA_SUFFIXES and not any(part.startswith(_HIDDEN) for part in path.parts)
        ]
        if not found:
            raise BadFileError(f"{given} holds no Parquet, CSV or Excel file.")
        for path in found:
            yield given / path, [path.stem, *reversed(path.parent.parts), given.resolve().name]


def _skipped(folder: Path, read: set[Path]) -> str | None:
    """A subfolder from which nothing was read is named in place of its files."""
    used = {each for path in read for each in (path.resolve(), *path.resolve().parents)}
    names = [
        path.relative_to(folder).as_posix() + "/" * path.is_dir()
        for path in sorted(folder.rglob("*"))
        if path.resolve() not in used and not path.name.startswith(_HIDDEN)
        if path.parent == folder or path.parent.resolve() in used
    ]
    more = f" and {len(names) - _NAMED:,} more" * (len(names) > _NAMED)
    return f"{folder}: skipped {', '.join(names[:_NAMED])}{more}: no table matches." if names else None


def _day_in_name(file: Loaded) -> date:
    for name in (file.path.stem, file.path.parent.name):
        days = set()
        for year, _, month, day in _DATE_IN_NAME.findall(name):
            with suppress(ValueError):
                days.add(date(int(year), int(month), int(day)))
        if len(days) == 1:
            return days.pop()
        if days:
            break
    if file.layout.table is COMPANIES and "warning" not in file.header.columns:
        # KIND's list has no date, and nothing in it depends on one.
        return datetime.fromtimestamp(file.path.stat().st_mtime, SEOUL).date()
    raise BadFileError(f"{file.label} has no date column, and its name does not give one date. Give --date.")


def _with(file: Loaded, name: str, value: object) -> Loaded:
    kept = [each for each in file.rows.column_names if each != name]
    return replace(file, rows=file.rows.select(kept).append_column(name, pa.repeat(value, len(file.rows))))


@dataclass
class Loading:
    """Reads files, and collects what they hold. It stores nothing."""

    calendar: Calendar
    options: Options
    files: list[Loaded] = field(default_factory=list)
    undated: list[listings.Undated] = field(default_factory=list)
    book: dict[str, list[Spreadsheet]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    _konex_rows: int = 0

    def __post_init__(self) -> None:
        known = (*TABLES, *PARTS)
        if self.options.table is not None and self.options.table not in known:
            hint = suggestion(self.options.table, known)
            raise UsageError(f"No table is called {self.options.table!r}.{hint} Choose from: {', '.join(known)}.")

    def read(self, paths: Sequence[Path], report: listings.Note) -> None:
        read: set[Path] = set()
        unrecognised = []
        for path, names in {path.resolve(): (path, names) for path, names in data_files(paths)}.values():
            report(f"Reading {path.name}")
            try:
                self._read_file(path, names)
                read.add(path)
            except UnrecognisedError as error:
                if path in paths or self.options.table or named_table(names):
                    raise
                unrecognised.append(error)
        if unrecognised and not read:
            raise unrecognised[0]
        self.notes += filter(None, (_skipped(folder, read) for folder in paths if folder.is_dir()))
        if self.options.day and all("date" in file.header.columns for file in self.files):
            raise UsageError("--date is for a file with no date column, and none of these needs it. Leave it out.")
        for each in listings.superseded(self.undated):
            self.notes.append(f"{each.file.path.name}: left out, since a later copy of {each.day} is final.")
            self.files = [file for file in self.files if file is not each.file]
            self.undated = [other for other in self.undated if other is not each]
        if self._konex_rows:
            self.notes.append(f"{self._konex_rows:,} KONEX rows were dropped.")

    def _read_file(self, path: Path, names: list[str]) -> None:
        if path.suffix.lower() not in _PARQUET_SUFFIXES:
            self._read_sheets(path, names)
        elif self.options.table in PARTS:
            raise BadFileError(f"{path}: save the {self.options.table} as CSV or Excel.")
        else:
            self._add(read_parquet(path, names, self.options.table))

    def _book_part(self, sheet: Spreadsheet, names: Sequence[str]) -> str | None:
        if self.options.table:
            return PARTS.get(self.options.table)
        return part_of(sheet, names)

    def _read_sheets(self, path: Path, names: list[str]) -> None:
        sheets, skipped = read_sheets(path, self.options.encoding), []
        for sheet in sheets:
            own_names = [sheet.title, *names] if named_table([sheet.title]) else names
            if part := self._book_part(sheet, (sheet.title, path.stem)):
                self.book.setdefault(part, []).append(sheet)
                continue
            try:
                self._add(read_sheet(path, sheet, own_names, self.options.table))
            except UnrecognisedError:
                skipped.append(sheet.label)
                if len(skipped) == len(sheets):
                    raise
        self.notes += (f"{label}: skipped, since it matches no table." for label in skipped)

    def _add(self, file: Loaded) -> None:
        table, name = file.layout.table, file.path.name
        if not len(file.rows):
            self.notes.append(f"{file.label} has no rows.")
        if table is BARS and file.rows["market"].type == pa.string():
            konex = pc.fill_null(pc.equal(file.rows["market"], "KONEX"), False)
            if count := pc.sum(konex).as_py():
                self._konex_rows += count
                file = file.where(pc.invert(konex))
        file, listing = as_its_table(file, self.notes.append), None
        if "date" in table.column_names and "date" not in file.header.columns:
            day = named_day = self.options.day or _day_in_name(file)
            if file.layout is LISTING and not self.options.day:
                day = self.calendar.on_or_before(named_day)
            if day != named_day:
                self.notes.append(f"{name}: KRX was closed on {named_day}, so it was read as {day}.")
            file = _with(file, "date", day)
            if file.layout is LISTING:
                listing = listings.Undated(file, day, named_day)
            elif not self.options.day:
                self.notes.append(f"{name}: dated {day}, after its name or else the day it was saved.")
        if file.layout is LISTING:
            file = listings.as_bars(file, self.notes.append)
        if listing and listing.provisional:
            file = _with(file, "provisional", True)
        file = replace(file, rows=conform(table, with_derived(file).rows, file.locate))
        if table is NEWS and file.rows["code"].null_count:
            file, about_market = set_apart_market_news(file)
            self.files.append(about_market)
            self.notes.append(f"{name}: {len(about_market.rows):,} stories have no code, and went to market_news.")
        self.files.append(file)
        if listing:
            self.undated.append(listing._replace(file=file))
        if table is THEMES and len(cut := file.rows.filter(pc.utf8_length(pc.field("code")) < 6)["code"]):
            self.notes.append(f"{name}: {len(cut):,} rows have a code cut short, such as {cut[0]}, and match no stock.")
