"""What each stock did after each day, for someone who bought at the next open."""

import bottleneck as bn
import numpy as np

from tasks.features.arrays import change_pct, settled
from warehouse.panel import Flags, Floats
from warehouse.prices import Panel, Reset

_EXCESS_DIGITS = 4


def buyable_opens(panel: Panel) -> Floats:
    """Adjusted. NaN on a day that was untraded, or locked at the upper limit."""
    opens = np.where(panel.volume > 0, panel.adjusted(panel.open), np.nan)
    flat_and_up = (panel.high == panel.low) & (panel.close > panel.base_price)
    for row, column in np.argwhere(flat_and_up).tolist():
        if (bar := panel.bar(panel.codes[column], panel.days[row])) and bar.locked_up:
            opens[row, column] = np.nan
    return opens


def forward_return_pct(panel: Panel, opens: Floats, horizon_days: int) -> Floats:
    """By day and stock, to the close `horizon_days` later. It reads no row after that one.

    A delisted stock ends at its last close. NaN across an unexplained reset, or a day that the panel lacks.
    """
    returns = np.full_like(opens, np.nan)
    if len(opens) <= horizon_days:
        return returns
    days, entries, ends = slice(-horizon_days), slice(1, len(opens) + 1 - horizon_days), slice(horizon_days, None)
    closes = bn.push(panel.adjusted(panel.close), axis=0)
    unexplained = np.cumsum(panel.resets == Reset.UNEXPLAINED, axis=0)
    day_numbers = np.flatnonzero([day in panel.row_of for day in panel.stock_counts])
    unbroken = (day_numbers[ends] - day_numbers[days] == horizon_days)[:, None]
    known = unbroken & (unexplained[ends] == unexplained[entries])
    returns[days] = np.where(known, change_pct(closes[ends], opens[entries]), np.nan)
    return returns


def over_the_mean(returns_pct: Floats, eligible: Flags, digits: int = _EXCESS_DIGITS) -> Floats:
    """In points, less that day's mean of the eligible stocks."""
    means = bn.nanmean(np.where(eligible, returns_pct, np.nan), axis=1)
    return settled(returns_pct - means[:, None], digits)
