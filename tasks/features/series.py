"""One stock's recent bars, restated in the prices and shares of the last day."""

from bisect import bisect_left
from dataclasses import dataclass
from datetime import date

import numpy as np

from tasks.features.arrays import pct
from warehouse.panel import Floats, Panel

HISTORY_DAYS = 250
PRICE_DIGITS = 6
"""Prices that were equal must stay equal across a split."""


@dataclass(frozen=True, slots=True)
class Series:
    code: str
    name: str
    market: str
    days: list[date]
    open: Floats
    high: Floats
    low: Floats
    close: Floats
    volume: Floats
    value_krw: Floats
    cap_krw: Floats
    restated_by: Floats
    """What each day's prices were multiplied by."""
    return_pct: float
    listed_shares: float

    def change_pct(self, days: int, ago: int = 0) -> float | None:
        """The return over `days`, ending `ago` days before the last."""
        return pct(self.close[-1 - ago], self.close[-1 - ago - days]) if len(self.days) > days + ago else None

    @property
    def adv20_krw(self) -> float | None:
        return float(self.value_krw[-21:-1].mean()) if len(self.days) > 20 else None


def series_of(panel: Panel, code: str, day: date, length: int = HISTORY_DAYS) -> Series | None:
    """The unbroken run of bars that ends on `day`. None if the stock has no bar that day."""
    row, column = panel.row_of[day], panel.column_of.get(code)
    if column is None or np.isnan(panel.close[row, column]):
        return None
    # Counted in trading days, not rows: past missing days, a longer panel would give a longer history.
    trading_days = list(panel.stock_counts)
    start = bisect_left(panel.days, trading_days[max(bisect_left(trading_days, day) + 1 - length, 0)])
    holes = np.flatnonzero(np.isnan(panel.close[start : row + 1, column]))
    window = slice(start + (holes[-1] + 1 if len(holes) else 0), row + 1), column
    restated_by = np.ones(window[0].stop - window[0].start)
    restated_by[:-1] = np.cumprod(panel.adjustment[window][:0:-1])[::-1]
    prices = np.array([each[window] for each in (panel.open, panel.high, panel.low, panel.close)])
    opened, high, low, close = (prices * restated_by).round(PRICE_DIGITS)
    return Series(
        code=code,
        name=panel.name(row, column),
        market="KOSPI" if panel.in_kospi[row, column] else "KOSDAQ",
        days=panel.days[window[0]],
        open=opened,
        high=high,
        low=low,
        close=close,
        volume=panel.volume[window] / restated_by,
        value_krw=panel.value_krw[window].copy(),
        cap_krw=panel.close[window] * panel.listed_shares[window],
        restated_by=restated_by,
        return_pct=pct(panel.close[row, column], panel.base_price[row, column]),
        listed_shares=float(panel.listed_shares[row, column]),
    )
