"""Eligible stock-days and limit-ups with their outcomes, in a small table for the month in which each ended."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from schemas.odds import LONG_DAYS, SETUPS, SHORT_DAYS
from schemas.rules import RuleSet
from schemas.tables.korea import BARS
from tasks.features.heat import compute_heat
from tasks.features.indicators import compute_indicators, eligible_stocks
from tasks.features.odds.excess import buyable_opens, forward_return_pct, over_the_mean
from tasks.features.odds.setups import find_setups
from warehouse.as_of import View
from warehouse.derived import DerivedTables
from warehouse.prices import Panel

_METHOD = 1
"""Raise it whenever heat, eligibility, a setup, an outcome or a rate comes to be worked out differently."""
_LEAD_IN_DAYS = 150
"""The horizon, the days in which a leader is remembered, and those that made it eligible."""
PRECEDENTS = pa.schema(
    {
        "day": pa.date32(),
        "known_on": pa.date32(),
        "eligible": pa.bool_(),
        "heat": pa.int8(),
        "setup": pa.int8(),
        "excess_d5": pa.float32(),
        "excess_d20": pa.float32(),
    }
)
"""`heat` is 0 when unknown, and `setup` a place in SETUPS."""


def find_precedents(panel: Panel, rules: RuleSet) -> pa.Table:
    if len(panel.days) <= LONG_DAYS:
        return PRECEDENTS.empty_table()
    stocks, opens = compute_indicators(panel), buyable_opens(panel)
    eligible, setups = eligible_stocks(panel, stocks, rules.pool), find_setups(panel, stocks, rules)
    short, long = (over_the_mean(forward_return_pct(panel, opens, days), eligible) for days in (SHORT_DAYS, LONG_DAYS))
    kept = (eligible | (setups == SETUPS.index("limit_up"))) & ~np.isnan(short + long)
    days, rows = np.array(panel.days, "datetime64[D]"), np.nonzero(kept)[0]
    heat = np.nan_to_num(compute_heat(panel, eligible)[kept]).astype(np.int8)
    columns = days[rows], days[rows + LONG_DAYS], eligible[kept], heat, setups[kept], short[kept], long[kept]
    return pa.table(list(columns), PRECEDENTS.names).cast(PRECEDENTS)


def _month_ends(first: date, before: date) -> Iterator[date]:
    while (first := (first.replace(day=1) + timedelta(31)).replace(day=1)) <= before:
        yield first - timedelta(1)


@dataclass(frozen=True)
class MonthlyPrecedents:
    """Those of the months that ended before `day`, as the view knows the bars."""

    view: View
    rules: RuleSet
    day: date

    @property
    def recipe(self) -> str:
        pool, calendar = self.rules.pool, self.view.calendar
        thresholds = pool.min_cap_krw, pool.min_adv20_krw, self.rules.themes.falling_drawdown_pct, self.rules.chart
        return repr((_METHOD, thresholds, sorted(calendar.closed), sorted(calendar.opened)))

    def read(self) -> pa.Table:
        stored, tables = DerivedTables(self.view, BARS, "odds", self.recipe), [PRECEDENTS.empty_table()]
        for year, ends in groupby(_month_ends(stored.first_day or self.day, self.day), lambda end: end.year):
            # A year's months share a first row, so that one built alone equals one built with the rest.
            first = self.view.calendar.shift(date(year, 1, 1), -_LEAD_IN_DAYS)
            months = {end: stored.find(first, end) for end in ends}
            if lacking := [end for end, table in months.items() if table is None]:
                found = find_precedents(self.view.panel(first, lacking[-1]), self.rules)
                known_on = pc.field("known_on")
                built = {end: found.filter((known_on >= end.replace(day=1)) & (known_on <= end)) for end in lacking}
                stored.keep(first, built)
                months |= built
            tables += months.values()
        return pa.concat_tables(tables)
