"""The columns that a file of filings or results may leave out, since its titles and quarters tell them."""

import re
from collections.abc import Callable
from dataclasses import replace
from datetime import date
from typing import Any

import pyarrow as pa

from schemas.errors import BadFileError
from schemas.tables.earnings import UNSTATED
from tasks.features.results import period_named
from tasks.forms.kinds import kind_of
from tasks.forms.periods import month_end
from tasks.importing.reading import Loaded

_QUARTER = re.compile(r"(20\d\d)[ ./-]?(?:Q([1-4])|([1-4])Q)", re.IGNORECASE)


def _basis(row: dict[str, Any]) -> str:
    """The preliminary form has a title for each basis."""
    title = "".join((row.get("title") or "").split())
    return "consolidated" if "연결" in title else "separate" if "(잠정)실적" in title else UNSTATED


def _period_end(row: dict[str, Any]) -> date:
    """A report's title names its own period, which need not end with a calendar quarter."""
    if named := period_named(row.get("title") or ""):
        return named
    if not (quarter := _QUARTER.fullmatch(row.get("quarter") or "")):
        raise ValueError("give its period_end, or a quarter such as 2026Q1")
    return month_end(int(quarter[1]), 3 * int(quarter[2] or quarter[3]))


def _months(row: dict[str, Any]) -> int:
    if not row.get("quarter") and re.search("사업보고서|반기보고서|손익구조", row.get("title") or ""):
        raise ValueError("its figures may be of more than a quarter, so give its months, or a quarter such as 2025Q4")
    return 3


_RULES: dict[str, Callable[[dict[str, Any]], object]] = {
    "kind": lambda row: kind_of(row.get("title") or ""),
    "basis": _basis,
    "period_end": _period_end,
    "months": _months,
}


def with_derived(file: Loaded) -> Loaded:
    rows = file.rows
    for name in file.layout.derived:
        if name in rows.column_names and not rows[name].null_count:
            continue
        values = []
        for position, row in enumerate(rows.to_pylist()):
            try:
                values.append(row.get(name) or _RULES[name](row))
            except ValueError as error:
                raise BadFileError(f"{file.locate(position)}: {error}.") from None
        rows = rows.select([each for each in rows.column_names if each != name]).append_column(name, pa.array(values))
    return replace(file, rows=rows)
