"""Unadjusted daily bars as wide arrays: one row per day, one column per stock."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from schemas.calendar import Calendar

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]

COMPLETE_SHARE = 0.9
"""A day with under this share of the last complete day's stocks is a fraction of the market."""


@dataclass(frozen=True)
class RawPanel:
    """NaN where a stock has no bar. A day that is absent or a fraction of the market has no row."""

    days: list[date]
    stock_counts: dict[date, int]
    """For every trading day from the first stored one, complete or not."""
    codes: list[str]
    open: Floats
    high: Floats
    low: Floats
    close: Floats
    base_price: Floats
    volume: Floats
    value_krw: Floats
    listed_shares: Floats
    in_kospi: Flags
    name_ids: Indices
    names: list[str]

    @cached_property
    def row_of(self) -> dict[date, int]:
        return {day: row for row, day in enumerate(self.days)}

    @cached_property
    def column_of(self) -> dict[str, int]:
        return {code: column for column, code in enumerate(self.codes)}

    @cached_property
    def missing_days(self) -> list[date]:
        return [day for day in self.stock_counts if day not in self.row_of]

    def name(self, row: int, column: int) -> str:
        return str(self.names[self.name_ids[row, column]])

    def market(self, row: int, column: int) -> str:
        return "KOSPI" if self.in_kospi[row, column] else "KOSDAQ"

    @classmethod
    def of(cls, bars: pa.Table, calendar: Calendar, last: date) -> Self:
        counted = {each["values"]: each["counts"] for each in pc.value_counts(bars["date"]).to_pylist()}
        stock_counts = {day: counted.get(day, 0) for day in calendar.days(min(counted, default=last), last)}
        days = _complete_days(stock_counts)
        day_values = pa.array(days, pa.date32())
        if len(days) < len(counted):
            bars = bars.filter(pc.is_in(bars["date"], value_set=day_values))
        coded, named = (pc.dictionary_encode(bars[each]).combine_chunks() for each in ("code", "name"))
        codes = coded.dictionary.sort()
        columns = _positions(coded.dictionary, codes)[coded.indices.to_numpy()]
        cells = _positions(bars["date"], day_values) * len(codes) + columns

        def wide(values: NDArray[np.generic], empty: float | bool) -> NDArray[np.generic]:
            grid = np.full(len(days) * len(codes), empty)
            grid[cells] = values
            return grid.reshape(len(days), len(codes))

        figures = ("open", "high", "low", "close", "base_price", "volume", "value_krw", "listed_shares")
        grids = {name: np.asarray(wide(bars[name].to_numpy(), np.nan), np.float64) for name in figures}
        untraded = grids["high"] == 0
        for name in ("open", "high", "low"):
            np.copyto(grids[name], grids["close"], where=untraded)
        return cls(
            days=days,
            stock_counts=stock_counts,
            codes=codes.to_pylist(),
            in_kospi=np.asarray(wide(pc.equal(bars["market"], "KOSPI").to_numpy(), False), np.bool_),
            name_ids=np.asarray(wide(named.indices.to_numpy(), 0), np.intp),
            names=named.dictionary.to_pylist(),
            **grids,
        )


def _complete_days(stock_counts: dict[date, int]) -> list[date]:
    days: list[date] = []
    for day, count in stock_counts.items():
        if count and (not days or count >= COMPLETE_SHARE * stock_counts[days[-1]]):
            days.append(day)
    return days


def _positions(values: pa.ChunkedArray, among: pa.Array) -> Indices:
    return np.asarray(pc.index_in(values, value_set=among).to_numpy(), np.intp)
