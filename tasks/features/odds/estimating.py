"""Base rates, with their intervals, from precedents."""

import numpy as np
import pyarrow as pa

from schemas.odds import LONG_DAYS, SETUPS, SHORT_DAYS, WIDE_POINTS, BaseRate, Ranged
from tasks.inference import rate_interval_pct
from warehouse.panel import Flags, Floats, Indices

LEAST_COUNT, LEAST_DAYS = 100, 120
"""Under either, a rate is unknown. So many days make three blocks for the interval."""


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


def _rate(dates: np.ndarray, short: Floats, long: Floats) -> BaseRate | None:
    if len(dates) < LEAST_COUNT or (days := int(np.count_nonzero(np.diff(dates))) + 1) < LEAST_DAYS:
        return None
    day = np.busday_count(dates[0], dates)
    return BaseRate(
        count=len(dates),
        days=days,
        first_day=dates[0].item(),
        last_day=dates[-1].item(),
        median_d5=_median(day, short, SHORT_DAYS),
        median_d20=_median(day, long, LONG_DAYS),
        trails_pct=_chance_pct(day, long <= -WIDE_POINTS, LONG_DAYS),
        leads_pct=_chance_pct(day, long >= WIDE_POINTS, LONG_DAYS),
    )


def estimate_rates(precedents: pa.Table) -> dict[str, BaseRate]:
    """Those that are known, by the heat's number or the setup's name."""
    dates, eligible, heat, setup = (precedents[name].to_numpy() for name in ("day", "eligible", "heat", "setup"))
    short, long = (precedents[name].to_numpy().astype(np.float64) for name in ("excess_d5", "excess_d20"))
    groups = {str(each): eligible & (heat == each) for each in range(1, 11)}
    groups |= {name: setup == place for place, name in enumerate(SETUPS)}
    return {name: rate for name, rows in groups.items() if (rate := _rate(dates[rows], short[rows], long[rows]))}
