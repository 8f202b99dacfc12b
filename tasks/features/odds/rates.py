"""Base rates by heat and by setup, and each stock's odds."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pyarrow as pa

from schemas.errors import DamagedStoreError
from schemas.odds import LONG_DAYS, SETUPS, SHORT_DAYS, WIDE_POINTS, BaseRate, Ranged, SetupName, StockOdds
from schemas.rules import RuleSet
from tasks.features.odds.precedents import PRECEDENTS, MonthlyPrecedents
from tasks.inference import rate_interval_pct
from warehouse.as_of import View
from warehouse.panel import Flags, Floats, Indices

LEAST_COUNT, LEAST_DAYS = 100, 120
"""Under either, a rate is unknown. So many days make three blocks for the interval."""


@dataclass(frozen=True)
class DaySignals:
    eligible: frozenset[str]
    heat: dict[str, int]
    """By code, where it is known."""
    setups: dict[str, SetupName]


def _ranged(value: float, low: float, high: float) -> Ranged:
    return Ranged(*(round(float(each), 2) for each in (value, low, high)))


def _chance_pct(day: Indices, hits: Flags, horizon_days: int) -> Ranged:
    counts = np.bincount(day)
    low, high = rate_interval_pct(np.arange(len(counts)), np.bincount(day, hits).astype(float), horizon_days, counts)
    return _ranged(100 * hits.mean(), low or 0, 100 if high is None else high)


def _median(day: Indices, excess: Floats, horizon_days: int) -> Ranged:
    """Woodruff's interval: that of the share under the median, read back as quantiles."""
    median = float(np.median(excess))
    under = _chance_pct(day, excess <= median, horizon_days)
    shares = np.clip(50 + np.array([under.low, under.high]) - under.value, 0, 100)
    return _ranged(median, *np.percentile(excess, shares))


class BaseRates:
    def __init__(self, precedents: pa.Table, *, unreadable: bool = False) -> None:
        self._columns = {name: precedents[name].to_numpy() for name in precedents.column_names if name != "known_on"}
        self._unreadable = unreadable
        self._rates: dict[tuple[str, int], BaseRate | None] = {}

    @classmethod
    def known(cls, view: View, rules: RuleSet, day: date) -> "BaseRates":
        """From the outcomes that ended before `day`'s month. A damaged file of past years must stop no report."""
        try:
            return cls(MonthlyPrecedents(view, rules, day).read())
        except (OSError, DamagedStoreError):
            return cls(PRECEDENTS.empty_table(), unreadable=True)

    def _rate(self, rows: Indices) -> BaseRate | None:
        dates = self._columns["day"][rows]
        if len(rows) < LEAST_COUNT or (days := int(np.count_nonzero(np.diff(dates))) + 1) < LEAST_DAYS:
            return None
        day = np.busday_count(dates[0], dates)
        short, long = (self._columns[name][rows].astype(np.float64) for name in ("excess_d5", "excess_d20"))
        return BaseRate(
            count=len(rows),
            days=days,
            first_day=dates[0].item(),
            last_day=dates[-1].item(),
            median_d5=_median(day, short, SHORT_DAYS),
            median_d20=_median(day, long, LONG_DAYS),
            trails_pct=_chance_pct(day, long <= -WIDE_POINTS, LONG_DAYS),
            leads_pct=_chance_pct(day, long >= WIDE_POINTS, LONG_DAYS),
        )

    def _of(self, column: str, value: int, among: Flags | bool) -> BaseRate | None:
        if (column, value) not in self._rates:
            self._rates[column, value] = self._rate(np.flatnonzero((self._columns[column] == value) & among))
        return self._rates[column, value]

    def by_heat(self, heat: int) -> BaseRate | None:
        return self._of("heat", heat, self._columns["eligible"])

    def by_setup(self, setup: SetupName) -> BaseRate | None:
        return self._of("setup", SETUPS.index(setup), True)

    def odds(self, signals: DaySignals, code: str) -> StockOdds:
        heat, setup = signals.heat.get(code), signals.setups.get(code)
        return StockOdds(
            heat=heat,
            eligible=code in signals.eligible,
            setup=setup,
            by_heat=self.by_heat(heat) if heat else None,
            by_setup=self.by_setup(setup) if setup else None,
            unreadable=self._unreadable,
        )
