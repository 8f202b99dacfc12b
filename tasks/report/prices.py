"""What a stock's chart draws: its bars and its investors' flows, as an as-of view knows them."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date

import numpy as np
import pyarrow.compute as pc

from schemas.tables.korea import BARS, STOCK_FLOWS
from warehouse.as_of import View
from warehouse.panel import Floats
from warehouse.prices import Panel, Series


@dataclass(frozen=True)
class ChartPrices:
    series: Series
    foreign_krw: Floats
    """Net shares at that day's close, for each day of the series. NaN where unknown."""
    institution_krw: Floats


def read_prices(view: View, codes: Collection[str], last: date, days: int) -> dict[str, ChartPrices]:
    """By code, for those with a bar in the `days` trading days to `last`. A halted stock ends at its last bar."""
    first = view.calendar.shift(last, 1 - days)
    bars, found = view.table(BARS, first, last, codes, BARS.column_names).combine_chunks(), {}
    flows = view.table(STOCK_FLOWS, first, last, codes)
    columns = ("code", "date", "foreign_net_shares", "institution_net_shares")
    net = {(code, day): pair for code, day, *pair in zip(*(flows[name].to_pylist() for name in columns), strict=True)}
    for code in codes:
        # A panel of a few stocks would take one stock's delisting for a day that the market lacks.
        panel = Panel.of(bars.filter(pc.equal(bars["code"], code)), view.calendar, last)
        if panel.days and (series := panel.series(code, panel.days[-1], days)):
            shares = np.array([net.get((code, day), (np.nan, np.nan)) for day in series.days], np.float64)
            found[code] = ChartPrices(series, *(shares.T * series.close / series.restated_by))
    return found
