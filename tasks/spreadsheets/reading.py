"""The one reader of CSV and Excel: cells as text, the header among them, and the rows of data below it."""

import codecs
import csv
import gzip
import io
import re
import unicodedata
import warnings
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property, lru_cache
from itertools import islice, pairwise
from pathlib import Path
from typing import Any, NamedTuple

from schemas.errors import BadFileError, UsageError
from tasks.spreadsheets.cells import SCALED_UNIT

TEXT_SUFFIXES = (".csv", ".tsv", ".gz")
EXCEL_SUFFIXES = (".xlsx", ".xlsm", ".xls")
MAX_FILE_BYTES = 500 * 2**20
MAX_UNZIPPED_BYTES = 200 * 2**20
MAX_COLUMNS = 500
HEADER_WITHIN_ROWS = 50

Headings = Mapping[str, Sequence[str]]
"""By field, its other headings, the preferred first. The field's own name comes before them all."""

_ENCODINGS = ("utf-8", "cp949")
"""Korean Excel, KRX and brokers save CP949."""
_MARKED_AS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_TOTAL = re.compile(r"\W*((grand |sub)?totals?|합\s*계|총\s*합?\s*계|소\s*계|계)\W*", re.IGNORECASE)
_COMMENT = re.compile(r"##?\s|#$|#A?\d{3}|```")
"""A remark, or a stock commented out. #N/A and #AI are values."""
_BRACKETED = re.compile(r"[(\[].*?[)\]]")
_SCALED = re.compile(rf"(?:^|[(\[]|단위|\bunits?\b|\bin\b)[^()\[\]]{{0,20}}?{SCALED_UNIT}", re.IGNORECASE)


@lru_cache(maxsize=4096)
def heading_key(heading: str) -> str:
    """Without case, spacing, punctuation or a unit in brackets."""
    return re.sub(r"[\W_]", "", _BRACKETED.sub("", unicodedata.normalize("NFKC", heading).casefold()))


class HeaderRow(NamedTuple):
    row: int
    """Counted from 1, as a spreadsheet shows it; 0 if there is none."""
    cells: Sequence[str]
    columns: dict[str, int]
    """Each recognised field's position."""


def find_columns(cells: Sequence[str], headings: Headings) -> dict[str, int]:
    keys = [heading_key(cell) for cell in cells]
    found = {
        field: [keys.index(key) for name in (field, *others) if (key := heading_key(name)) in keys]
        for field, others in headings.items()
    }
    return {field: positions[0] for field, positions in found.items() if positions}


def unused_headings(header: HeaderRow) -> list[str]:
    return [cell for n, cell in enumerate(header.cells) if cell.strip() and n not in header.columns.values()]


def check_spelling(label: str, header: HeaderRow, headings: Headings) -> None:
    """Other columns are ignored, but a misspelt one would lose its values unnoticed."""
    absent = {heading_key(field): field for field in headings if field not in header.columns}
    for cell in unused_headings(header):
        if meant := get_close_matches(heading_key(cell), absent, n=1, cutoff=0.75):
            raise BadFileError(f"{label}: unknown column {cell!r}. Did you mean {absent[meant[0]]!r}? Rename it.")


def check_header(label: str, header: HeaderRow) -> None:
    keys = [heading_key(cell) for cell in header.cells]
    for position in header.columns.values():
        heading = header.cells[position]
        if keys.count(keys[position]) > 1:
            raise BadFileError(f"{label}: two columns are headed {heading!r}. Remove or rename one.")
        if _SCALED.search(heading) or "%" in heading:
            raise BadFileError(f"{label}: {heading!r} is in another unit. Save amounts in won and shares.")


@dataclass(frozen=True)
class Spreadsheet:
    label: str
    """The file, and the sheet if it has several."""
    cells: Callable[[], Iterator[list[str]]]
    """Every row, exactly as typed."""
    separator: str | None = None
    title: str = ""

    @cached_property
    def top(self) -> list[list[str]]:
        return list(islice(self.cells(), HEADER_WITHIN_ROWS))

    def header(self, headings: Headings) -> HeaderRow:
        """The first row that names the most fields."""
        headers = (HeaderRow(row, cells, find_columns(cells, headings)) for row, cells in enumerate(self.top, 1))
        named = (each for each in headers if each.columns and not _COMMENT.match(each.cells[0]))
        return max(named, key=lambda each: len(each.columns), default=HeaderRow(0, (), {}))

    def records(self, header: HeaderRow) -> Iterator[tuple[int, list[str]]]:
        """Each row of data with its number, as wide as the header."""
        width = len(header.cells)
        return ((row, self.fitted(row, cells, width)) for row, cells in self.data_rows(header))

    def data_rows(self, header: HeaderRow) -> Iterator[tuple[int, list[str]]]:
        """Blank, comment and totals rows are no data."""
        check_header(f"{self.label}, row {header.row}", header)
        heading = [cell.strip() for cell in header.cells]
        for row, typed in enumerate(self.cells(), 1):
            cells = list(map(str.strip, typed))
            first = next(filter(None, cells), None)
            if first is None or _COMMENT.match(cells[0]) or cells == heading:
                continue
            if row < header.row:
                if unit := next(filter(_SCALED.search, cells), None):
                    raise BadFileError(f"{self.label}, row {row}: {unit!r}. Save amounts in won and shares.")
            elif not _TOTAL.fullmatch(first):
                yield row, cells

    def fitted(self, row: int, cells: list[str], width: int) -> list[str]:
        if len(cells) == width:
            return cells
        if self.separator == ",":
            for pair in map(",".join, pairwise(cells)):
                if re.fullmatch(r"-?\d{1,3},\d{3}(\.\d+)?", pair):
                    raise BadFileError(
                        f"{self.label}, row {row}: {pair} could be one number or two. "
                        f"Write numbers without commas, and give the row all {width} cells."
                    )
        if self.separator and any(cells[width:]):
            raise BadFileError(
                f"{self.label}, row {row}: {len(cells)} cells under {width} headings. "
                f"Put quotes around a value that holds {self.separator!r}."
            )
        return (cells + [""] * width)[:width]


def _separator(top: str) -> str:
    """The one that splits the most lines into the same number of cells."""

    def evenness(separator: str) -> tuple[int, int]:
        lines = re.sub(r'"[^"]*"', "", top).splitlines()[:HEADER_WITHIN_ROWS]
        counts = Counter(line.count(separator) for line in lines if separator in line and not _COMMENT.match(line))
        return counts.total(), max(counts.values(), default=0)

    return max(",\t;|", key=evenness)


def _decoded(label: str, content: bytes, encoding: str | None) -> str:
    try:
        tried = [codecs.lookup(encoding).name] if encoding else list(_ENCODINGS)
    except LookupError:
        raise UsageError(f"There is no encoding {encoding!r}. Try cp949, utf-8 or utf-16.") from None
    mark = next((each for each in _MARKED_AS if content.startswith(each)), b"")
    # Past these, a guess would misread names.
    for each in filter(None, (_MARKED_AS.get(mark), *tried)):
        with suppress(UnicodeError, LookupError):
            return content.removeprefix(mark).decode(each)
    raise BadFileError(f"{label} is not {' or '.join(tried)} text. Save it as CSV UTF-8.")


def text_sheet(label: str, text: str) -> Spreadsheet:
    separator = _separator(text[:20_000])

    def cells() -> Iterator[list[str]]:
        row = 0
        lines = (line[0] for line in re.finditer(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text))
        try:
            for each in csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True):
                row += 1
                yield each
        except csv.Error as error:
            raise BadFileError(f"{label}, row {row + 1}: {error}. Look for a stray or unclosed quote.") from None

    return Spreadsheet(label, cells, separator)


def _html_rows(label: str, table: Any) -> Iterator[list[str]]:
    merged: dict[int, int] = {}
    """By column, the last row that a cell from above covers."""
    for row, line in enumerate(table.find_all("tr")):
        cells: list[str] = []
        for cell in line.find_all(("td", "th"), recursive=False):
            while merged.get(len(cells), -1) >= row:
                cells.append("")
            across, down = (int(n) if (n := cell.get(span, "")).isdecimal() else 1 for span in ("colspan", "rowspan"))
            if len(cells) + across > MAX_COLUMNS:
                raise BadFileError(f"{label} has over {MAX_COLUMNS} columns. Delete the unused ones.")
            merged |= dict.fromkeys(range(len(cells), len(cells) + across), row + down - 1)
            cells += [" ".join(cell.get_text().split()), *[""] * (across - 1)]
        yield cells


def _html_sheets(label: str, text: str) -> list[Spreadsheet]:
    """KIND and some brokers serve a web page under the suffix .xls."""
    from bs4 import BeautifulSoup

    tables = [each for each in BeautifulSoup(text, "html.parser").find_all("table") if not each.find("table")]
    if not tables:
        raise BadFileError(f"{label} is a web page with no table. Save it as .xlsx or CSV.")
    return [
        Spreadsheet(f"{label}, table {n}" if len(tables) > 1 else label, list(_html_rows(label, table)).__iter__)
        for n, table in enumerate(tables, 1)
    ]


def _excel_rows(label: str, worksheet: Any) -> Iterator[list[str]]:
    # Some exporters declare a range that is too small, which would hide rows.
    worksheet.reset_dimensions()
    for row in worksheet.iter_rows(values_only=True):
        if len(row) > MAX_COLUMNS:
            raise BadFileError(f"{label} has over {MAX_COLUMNS} columns. Delete the unused ones.")
        yield ["" if cell is None else str(cell) for cell in row]


def _excel_sheets(path: Path, content: io.BytesIO) -> list[Spreadsheet]:
    import openpyxl

    try:
        if sum(part.file_size for part in zipfile.ZipFile(content).infolist()) > MAX_UNZIPPED_BYTES:
            raise BadFileError(f"{path} unzips to over {MAX_UNZIPPED_BYTES >> 20} MB. Save it as CSV or Parquet.")
        with warnings.catch_warnings(action="ignore"):
            workbook = openpyxl.load_workbook(content, read_only=True, data_only=True)
            visible = (each for each in workbook.worksheets if each.sheet_state == "visible")
            grids = {each.title: list(_excel_rows(str(path), each)) for each in visible}
    except BadFileError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML parsers raise.
        raise BadFileError(f"{path} is not a readable .xlsx workbook ({error}). Save it as .xlsx or CSV.") from None
    grids = {title: rows for title, rows in grids.items() if any(map(any, rows))} or {"": []}
    return [
        Spreadsheet(f"{path}, sheet {title}" if len(grids) > 1 else str(path), rows.__iter__, title=title)
        for title, rows in grids.items()
    ]


def check_size(path: Path) -> None:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise BadFileError(f"{path} is over {MAX_FILE_BYTES >> 20} MB. Split it into smaller files.")


def _unzipped(path: Path) -> bytes:
    try:
        with gzip.open(path) as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise BadFileError(f"{path} is not a readable gzip file ({error}). Download it again.") from None
    if len(content) > MAX_FILE_BYTES:
        raise BadFileError(f"{path} unzips to over {MAX_FILE_BYTES >> 20} MB. Split it into smaller files.")
    return content


def read_sheets(path: Path, encoding: str | None = None) -> list[Spreadsheet]:
    """A text file's one sheet, a workbook's visible ones, or a web page's tables."""
    check_size(path)
    suffix = path.suffix.lower()
    content = _unzipped(path) if suffix == ".gz" else path.read_bytes()
    if suffix not in EXCEL_SUFFIXES:
        return [text_sheet(str(path), _decoded(str(path), content, encoding))]
    if content.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"<"):
        return _html_sheets(str(path), _decoded(str(path), content, encoding))
    return _excel_sheets(path, io.BytesIO(content))
