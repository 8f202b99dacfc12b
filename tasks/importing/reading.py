"""A Parquet file or a sheet, read into the typed columns of its layout."""

import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from schemas.errors import BadFileError
from schemas.tables.declaration import CODE_PATTERN, Column, Kind
from tasks.importing.layouts import PROVISIONAL, Layout, recognise
from tasks.spreadsheets import cells
from tasks.spreadsheets.reading import HeaderRow, Spreadsheet, check_header, check_size, check_spelling, find_columns
from warehouse.lake import ARROW_TYPES

_ALWAYS_READ_BYTES, _NEVER_READ_BYTES = 2**28, 2**32
_MOST_EXPANSION = 200
"""Market data takes 5 to 10 times its file in memory."""
_ROWS_PER_CHUNK = 20_000
_PARSERS: dict[Kind, Callable[[str], object]] = {
    Kind.DATE: cells.parse_date,
    Kind.TIMESTAMP: cells.parse_timestamp,
    Kind.INTEGER: cells.parse_integer,
    Kind.NUMBER: cells.parse_number,
}
_SYNONYMS = {"kosdaq global": "KOSDAQ", "stk": "KOSPI", "ksq": "KOSDAQ", "코스피": "KOSPI", "코스닥": "KOSDAQ"}
_SYNONYMS |= dict.fromkeys(("konex", "knx", "코넥스"), "KONEX")
_SYNONYMS |= dict.fromkeys(("코스피 200", "코스피200"), "KOSPI200") | {"코스피 200 변동성지수": "VKOSPI"}


@dataclass(frozen=True)
class Loaded:
    path: Path
    label: str
    layout: Layout
    header: HeaderRow
    rows: pa.Table
    numbers: NDArray[np.int64]
    """Each row's number in its file."""

    def locate(self, position: int) -> str:
        return f"{self.label}, row {self.numbers[position]}"

    def where(self, keep: pa.ChunkedArray) -> "Loaded":
        return replace(self, rows=self.rows.filter(keep), numbers=self.numbers[keep.to_numpy()])


def _parser(column: Column, *, pad: bool) -> Callable[[str], object]:
    if column.name == "code":
        return partial(cells.parse_code, pad=pad)
    if column is PROVISIONAL:
        return cells.parse_flag
    if column.choices:
        spellings = _SYNONYMS | {choice.lower(): choice for choice in column.choices}
        return lambda text: spellings.get(text.lower(), text)
    return _PARSERS.get(column.kind, partial(unicodedata.normalize, "NFC"))


def _parsed(texts: Any, column: Column, locate: Callable[[int], str], *, pad: bool) -> Any:
    """Parses each distinct text once."""
    parse, distinct = _parser(column, pad=pad), pc.unique(texts)
    no_value = {""} if column.kind is Kind.TEXT else cells.NO_VALUE
    values = []
    for text in distinct.to_pylist():
        try:
            values.append(None if text is None or text.strip().lower() in no_value else parse(text.strip()))
        except ValueError as error:
            where = locate(pc.index(texts, text).as_py())
            raise BadFileError(f"{where}, column {column.name}: {text[:60]!r} {error}.") from None
    typed = pa.array(values, pa.bool_() if column is PROVISIONAL else ARROW_TYPES[column.kind])
    return typed.take(pc.index_in(texts, value_set=distinct))


def _may_pad(column: Column, texts: pa.ChunkedArray) -> bool:
    """Where codes may be cut short, they lost their zeros only if none of them has kept one."""
    return column.name != "code" or column.pattern == CODE_PATTERN or not pc.any(pc.starts_with(texts, "0")).as_py()


def read_sheet(path: Path, sheet: Spreadsheet, names: Sequence[str], table: str | None) -> Loaded:
    layout, header = recognise(sheet.label, sheet.header, names, table)
    check_spelling(sheet.label, header, layout.headings)
    chunks: dict[str, list[pa.Array]] = {field: [] for field in header.columns}
    numbers: list[int] = []
    records = sheet.records(header)
    while chunk := list(islice(records, _ROWS_PER_CHUNK)):
        numbers += (row for row, _ in chunk)
        for field, position in header.columns.items():
            chunks[field].append(pa.array([each[position] for _, each in chunk], pa.string()))
    loaded = Loaded(path, sheet.label, layout, header, pa.table({}), np.array(numbers, np.int64))
    typed = {}
    for column in layout.columns:
        if column.name in chunks:
            texts = pa.chunked_array(chunks.pop(column.name), pa.string())
            typed[column.name] = _parsed(texts, column, loaded.locate, pad=_may_pad(column, texts))
    return replace(loaded, rows=pa.table(typed))


def _sizes_in_memory(path: Path, most: int) -> Iterator[int]:
    """The footer's figures come first, so that the caller can stop before any text is looked at."""
    footer, repeated = pq.read_metadata(path), []
    for group in range(footer.num_row_groups):
        for number in range(footer.num_columns):
            chunk, column = footer.row_group(group).column(number), footer.schema.column(number)
            yield chunk.total_uncompressed_size + chunk.num_values * max(column.length, 8)
            if column.physical_type == "BYTE_ARRAY":
                repeated.append((group, column, chunk))
    for group, column, chunk in repeated:
        # No value is longer than its chunk, but each may be a copy of the longest.
        longest = max(chunk.total_uncompressed_size, 1)
        if column.path != column.name:
            yield chunk.num_values * longest
        elif "DELTA_BYTE_ARRAY" in chunk.encodings:
            with pq.ParquetFile(path, metadata=footer) as file:
                yield from (each.nbytes for each in file.iter_batches(most // longest + 1, [group], [column.path]))
        elif chunk.has_dictionary_page:
            with pq.ParquetFile(path, metadata=footer, read_dictionary=[column.path]) as file:
                parts = [part for each in file.read_row_group(group, [column.path]).columns for part in each.chunks]
            for part in parts:
                is_text = pa.types.is_dictionary(part.type)
                lengths = pc.binary_length(part.dictionary).take(part.indices) if is_text else pa.array([part.nbytes])
                yield pc.sum(lengths).as_py() or 0


def open_parquet(path: Path) -> pa.Table:
    check_size(path)
    most = min(max(_MOST_EXPANSION * path.stat().st_size, _ALWAYS_READ_BYTES), _NEVER_READ_BYTES)
    try:
        if any(size > most for size in accumulate(_sizes_in_memory(path, most))):
            raise BadFileError(f"{path} would take over {most >> 20:,} MB of memory. Import it in parts.")
        with pq.ParquetFile(path) as file:
            return file.read()
    except (pa.ArrowException, OSError) as error:
        raise BadFileError(f"{path} is not a readable Parquet file: {error}") from None


def read_parquet(path: Path, names: Sequence[str], table: str | None) -> Loaded:
    """Folders called `column=value` supply that column, as in a partitioned data set."""
    given = open_parquet(path)
    for name, _, value in (folder.name.partition("=") for folder in path.parents):
        if value and name not in given.column_names:
            given = given.append_column(name, pa.repeat(value, len(given)))
    headings = given.column_names
    layout, header = recognise(
        str(path), lambda known: HeaderRow(1, headings, find_columns(headings, known)), names, table
    )
    check_header(str(path), header)
    check_spelling(str(path), header, layout.headings)
    loaded = Loaded(path, str(path), layout, header, given, np.arange(1, len(given) + 1))
    typed = {}
    for column in layout.columns:
        if column.name not in header.columns:
            continue
        values = given.column(header.columns[column.name])
        if pa.types.is_dictionary(values.type):
            values = values.cast(values.type.value_type)
        is_text = values.type in (pa.string(), pa.large_string(), pa.string_view())
        is_number = pa.types.is_integer(values.type) or pa.types.is_floating(values.type)
        if is_text or (is_number and (column.name == "code" or column.kind is Kind.DATE)):
            # A code stored as text never lost its zeros: a short one is cut, and padding it would name another stock.
            values = _parsed(values.cast(pa.string()), column, loaded.locate, pad=is_number)
        typed[column.name] = values
    return replace(loaded, rows=pa.table(typed))
