"""One asset's daily bars, in the prices and shares of the last of them."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from schemas.ticks import lower_limit, upper_limit
from warehouse.as_of import Row
from warehouse.panel import Flags, Floats, Panel

HISTORY_DAYS = 250


@dataclass(frozen=True)
class Bars:
    """Oldest first, and never empty. What the source lacks is NaN."""

    name: str
    days: list[date]
    open: Floats
    high: Floats
    low: Floats
    close: Floats
    volume: Floats
    can_buy: Flags
    can_sell: Flags

    @property
    def price(self) -> float:
        return float(self.close[-1])

    def trades_on(self, day: date) -> bool:
        return self.days[-1] == day and bool(self.can_buy[-1] or self.can_sell[-1])

    def last_closes(self, count: int) -> dict[date, float]:
        return dict(zip(self.days[-count:], self.close[-count:].tolist(), strict=True))


def from_closes(name: str, days: list[date], closes: Sequence[float]) -> Bars | None:
    unknown, always = np.full(len(days), np.nan), np.ones(len(days), np.bool_)
    return Bars(name, days, unknown, unknown, unknown, np.array(closes), unknown, always, always) if days else None


def up_to(rows: list[Row], day: date, length: int) -> list[Row]:
    end = bisect_right(rows, day, key=lambda row: row.date)
    return rows[max(end - length, 0) : end]


def from_rows(name: str, rows: list[Row]) -> Bars | None:
    rows = [row for row in rows if row.close > 0]
    if not rows:
        return None
    figures = np.array([(row.open, row.high, row.low, row.close, getattr(row, "volume", None)) for row in rows], float)
    opened, high, low, close, volume = np.where(figures > 0, figures, np.nan).T
    always = np.ones(len(rows), np.bool_)
    return Bars(name, [row.date for row in rows], opened, high, low, close, volume, always, always)


def from_panel(panel: Panel, code: str, day: date, length: int) -> Bars | None:
    """Unlike a chart's series it reaches across missing days, since a holding outlives them."""
    if (column := panel.column_of.get(code)) is None:
        return None
    rows = np.flatnonzero(~np.isnan(panel.close[: bisect_right(panel.days, day), column]))[-length:]
    if not len(rows):
        return None
    opened, high, low, close, volume, base, scale = (
        each[rows, column]
        for each in (panel.open, panel.high, panel.low, panel.close, panel.volume, panel.base_price, panel.scale)
    )
    can_buy, can_sell = volume > 0, volume > 0
    # A day spent wholly at a limit has a queue on that side, which a new order does not get through.
    for row in np.flatnonzero((high == low) & (close != base)):
        can_buy[row] &= close[row] != upper_limit(int(base[row]))
        can_sell[row] &= close[row] != lower_limit(int(base[row]))
    by = scale[-1] / scale
    days, name = [panel.days[row] for row in rows], panel.name(int(rows[-1]), column)
    return Bars(name, days, opened * by, high * by, low * by, close * by, volume / by, can_buy, can_sell)
