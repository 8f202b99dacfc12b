"""Up to a year of days to study, with the desk's features on each and what followed it."""

from datetime import date

import bottleneck as bn
import numpy as np
import pandas as pd

from schemas.calendar import Calendar
from schemas.costs import Costs
from schemas.odds import LONG_DAYS, SETUPS
from schemas.rules import RuleSet
from tasks.features.arrays import change_pct
from tasks.features.heat import compute_heat
from tasks.features.indicators import compute_indicators, eligible_stocks
from tasks.features.odds.excess import buyable_opens, forward_return_pct, over_the_mean
from tasks.features.odds.setups import find_setups, leader_likeness
from warehouse.panel import Floats
from warehouse.prices import DIGITS, Panel


class StudiedYear:
    """Its arrays are by day and stock, for `rows` of the panel."""

    def __init__(self, panel: Panel, rows: slice, rules: RuleSet, calendar: Calendar) -> None:
        self.panel, self.rows, self.rules, self.calendar = panel, rows, rules, calendar
        self.days = panel.days[rows]
        self._stocks = compute_indicators(panel)
        self.eligible = eligible_stocks(panel, self._stocks, rules.pool, rows)
        self.heat = compute_heat(panel, self.eligible, rows.start)
        self._scores, self.leads = leader_likeness(self._stocks, self.eligible, rows)
        self._opens, self._closes = buyable_opens(panel), bn.push(panel.adjusted(panel.close), axis=0)

    def market_path_pct(self, day: date, days: int) -> Floats:
        """The mean return of that day's eligible stocks from the next open, to each of the next closes."""
        row = self.panel.row_of[day]
        columns = np.flatnonzero(self.eligible[row - self.rows.start])
        path: Floats = bn.nanmean(
            change_pct(self._closes[row + 1 : row + 1 + days, columns], self._opens[row + 1, columns]), axis=1
        )
        return path

    def _cost_pct(self, returns_pct: Floats) -> Floats:
        """What buying and then selling takes off each return."""
        costs = Costs(self.rules.tracking, self.calendar)
        kept = [costs.received_krw(1, self.calendar.shift(day, LONG_DAYS)) / costs.paid_krw(1) for day in self.days]
        cost_pct: Floats = (100 + returns_pct) * (1 - np.array(kept))[:, None]
        return cost_pct

    def stock_days(self, numbers: dict[date, int]) -> pd.DataFrame:
        """The eligible ones whose outcome is known, by day. `numbers` counts trading days."""
        panel, rows, stocks = self.panel, self.rows, self._stocks
        returns_pct = forward_return_pct(panel, self._opens, LONG_DAYS)[rows]
        excess_pct = over_the_mean(returns_pct, self.eligible, DIGITS)
        setups = find_setups(panel, stocks, self.rules, rows.start)[: len(self.days)]
        at, column = kept = np.nonzero(self.eligible & ~np.isnan(excess_pct))
        grids = {
            "excess_pct": excess_pct,
            "net_pct": excess_pct - self._cost_pct(returns_pct),
            "heat": self.heat,
            "leader_score": self._scores,
            "value5": stocks.value5_krw[rows],
            "r20": stocks.r20_pct[rows],
            "near_high": stocks.off_high60_pct[rows],
            "r1": stocks.return_pct[rows],
            "above_ma20": stocks.above_ma20_pct[rows],
            "leader_like": self.leads,
        } | {name: setups == place for place, name in enumerate(SETUPS)}
        return pd.DataFrame(
            {
                "day": np.array([numbers[day] for day in self.days])[at],
                "code": pd.array(panel.codes, "str").take(column),
                "ends_without_bar": np.isnan(panel.close[rows.start + at + LONG_DAYS, column]),
            }
            | {name: grid[kept] for name, grid in grids.items()}
        )
