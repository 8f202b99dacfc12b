"""Each stock's setup on each day, from bars alone. A row reads no later one."""

import bottleneck as bn
import numpy as np
from numpy.typing import NDArray

from schemas.odds import SETUPS
from schemas.rules import RuleSet
from schemas.rules.features import ChartRules
from tasks.features.arrays import change_pct, lagged, moving_max, moving_mean, moving_sum, ratio
from tasks.features.chart import LEAST_DAYS, RECENT_DAYS
from tasks.features.indicators import Indicators, eligible_stocks
from tasks.features.limit_ups import SoarerFinder
from tasks.features.theme_groups import leader_scores
from tasks.features.themes import CONTEXT_DAYS, LED_DAYS
from warehouse.panel import Flags, Floats
from warehouse.prices import Panel

SetupIds = NDArray[np.int8]
"""Places in SETUPS."""
NO_SETUP = -1
LEADER_LIKE = 40
_LEAST_BASE_DAYS = 15


def _structures(panel: Panel, rows: slice, rules: ChartRules) -> tuple[Flags, Flags]:
    """Breakouts and pullbacks as `read_chart` finds them, but for its skipping of untraded days."""
    scale = np.cumprod(panel.adjustment[rows], axis=0)
    high, low, close = (each[rows] / scale for each in (panel.high, panel.low, panel.close))
    volume, previous = panel.volume[rows] * scale, lagged(close, 1)
    top, bottom = (lagged(moving_max(each, _LEAST_BASE_DAYS), 1) for each in (high, -low))
    heavy = ratio(volume, lagged(moving_mean(volume, 20), 1)) >= rules.volume_ratio
    left = heavy & (change_pct(-bottom, top) >= -rules.base_depth_pct) & (change_pct(close, top) > 0)
    base_top = np.where(left, top, np.nan)
    recent_tops = [base_top, *(lagged(base_top, ago) for ago in range(1, RECENT_DAYS))]
    breakout = change_pct(close, np.fmin.reduce(recent_tops)) > 0

    ma20, ma60 = moving_mean(close, 20), moving_mean(close, 60)
    atr = moving_mean(np.maximum(high, previous) - np.minimum(low, previous), 14)
    dip_pct = -change_pct(close, moving_max(high, 20))
    rising = (change_pct(close, ma60) > 0) & (change_pct(ma20, ma60) > 0)
    dipped = (rules.pullback_min_pct <= dip_pct) & (dip_pct <= rules.pullback_max_pct)
    charted = ~np.isnan(lagged(close, LEAST_DAYS - 1))
    return charted & breakout, charted & rising & dipped & (ratio(abs(close - ma20), atr) <= 1)


def leader_likeness(stocks: Indicators, eligible: Flags, rows: slice) -> tuple[Floats, Flags]:
    """Each eligible stock's leader score against all the others, and the day's best.

    Past themes are not known, so these stand in for their leaders. `eligible` is of `rows`.
    """
    scores, leads, ever = np.full(eligible.shape, np.nan), np.zeros_like(eligible), eligible.any(axis=0)
    if ever.any():
        figures = [each[rows][:, ever] for each in (stocks.value5_krw, stocks.r20_pct, stocks.off_high60_pct)]
        scores[:, ever] = found = leader_scores(np.where(eligible[:, ever], figures, np.nan))
        leads[:, ever] = bn.nanrankdata(-found, axis=1) <= LEADER_LIKE
    return scores, leads


def _falling_leaders(panel: Panel, stocks: Indicators, rows: slice, rules: RuleSet) -> Flags:
    leads = leader_likeness(stocks, eligible_stocks(panel, stocks, rules.pool, rows), rows)[1]
    padded = np.concatenate((np.zeros((CONTEXT_DAYS, leads.shape[1])), leads.astype(np.float64)))
    days_led = moving_sum(padded, CONTEXT_DAYS)[CONTEXT_DAYS - 1 : -1]
    fallen = stocks.off_high60_pct[rows] <= -rules.themes.falling_drawdown_pct
    falling: Flags = (days_led >= LED_DAYS) & ~leads & fallen
    return falling


def find_setups(panel: Panel, stocks: Indicators, rules: RuleSet, first_row: int = 0) -> SetupIds:
    """By day and stock, from `first_row` to the last."""
    rows = slice(max(first_row - max(LEAST_DAYS, CONTEXT_DAYS), 0), None)
    breakout, pullback = _structures(panel, rows, rules.chart)
    limit_up, finder = np.zeros_like(breakout), SoarerFinder(panel, stocks)
    for row in range(first_row, len(panel.days)):
        closed = [panel.column_of[each.code] for each in finder.soarers(row) if each.kind == "상한가"]
        limit_up[row - rows.start, closed] = True
    found = [limit_up, breakout, pullback, _falling_leaders(panel, stocks, rows, rules)]
    return np.select(found, list(range(len(SETUPS))), NO_SETUP).astype(np.int8)[first_row - rows.start :]
