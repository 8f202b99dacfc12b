"""Intervals that allow for stocks moving together and for windows that overlap.

Observations are summed into blocks of days twice as long as the horizon, and only the blocks count as independent:
the error is a jackknife over blocks, read against Student's t.
"""

from dataclasses import dataclass
from math import sqrt
from typing import Literal

import numpy as np
from scipy.special import stdtr, stdtrit

from schemas.words import Words
from warehouse.panel import Floats, Indices

ALPHA = 0.05
LEAST_N, LEAST_DAYS, LEAST_BLOCKS = 30, 20, 5
_NO_WEIGHT = 1e-9
Standing = Literal["too_few", "within_luck", "better", "worse", "not_evidence"]
"""Against luck. `not_evidence` takes the place of `better` on hindsight days."""
STANDINGS: dict[Standing, Words] = {
    "too_few": Words("sample too small", "표본 부족"),
    "within_luck": Words("within luck", "운의 범위"),
    "better": Words("better than luck", "운보다 나음"),
    "worse": Words("worse than luck", "운보다 못함"),
    "not_evidence": Words("hindsight: no evidence", "사후 정보, 근거 아님"),
}


@dataclass
class Estimate:
    """A mean with its 95% interval. Above zero is good for the desk."""

    value: float | None
    low: float | None
    high: float | None
    n: int
    """For a comparison of two groups, the smaller."""
    days: int
    blocks: int
    """Stretches of days long enough to count as independent."""
    p_value: float | None
    """Two-sided, on its own. The standing also allows for the section's other comparisons."""
    standing: Standing


def _critical(blocks: int) -> float:
    return float(stdtrit(blocks - 1, 1 - ALPHA / 2))


def estimate(day: Indices, top: Floats, bottom: Floats, horizon_days: int, n: int | None = None) -> Estimate:
    """The sum of `top` over that of `bottom`. `day` numbers trading days. Its standing is open until `judge`."""
    counts = bottom > _NO_WEIGHT
    day, top, bottom = day[counts], top[counts], bottom[counts]
    if not len(day):
        return Estimate(None, None, None, 0, 0, 0, None, "too_few")
    span = int(np.ptp(day)) + 1
    wanted = max(span // (2 * horizon_days), 1)
    block = np.unique((day - day.min()) * wanted // span, return_inverse=True)[1]
    tops, bottoms = np.bincount(block, top), np.bincount(block, bottom)
    value, blocks = float(tops.sum() / bottoms.sum()), len(tops)
    n, days = len(day) if n is None else n, len(np.unique(day))
    if blocks < 2:
        return Estimate(value, None, None, n, days, blocks, None, "too_few")
    without_each = (tops.sum() - tops) / (bottoms.sum() - bottoms)
    # Windows that straddle two blocks hide this share of the variance.
    hidden = (horizon_days**2 - 1) / (3 * horizon_days) / (span / wanted)
    variance = float(((without_each - value) ** 2).sum()) * (blocks - 1) / blocks / (1 - hidden)
    # A few blocks can agree by chance, so never claim more than independent observations would give.
    error = sqrt(max(variance, float(((top - value * bottom) ** 2).sum() / bottom.sum() ** 2)))
    p_value = float(2 * stdtr(blocks - 1, -abs(value) / max(error, _NO_WEIGHT)))
    margin = _critical(blocks) * error
    enough = n >= LEAST_N and days >= LEAST_DAYS and blocks >= LEAST_BLOCKS
    return Estimate(
        value, value - margin, value + margin, n, days, blocks, p_value, "within_luck" if enough else "too_few"
    )


def mean_of(day: Indices, values: Floats, horizon_days: int) -> Estimate:
    return estimate(day, values, np.ones(len(day)), horizon_days)


def day_means(day: Indices, values: Floats) -> Floats:
    """For each observation, the mean of its day's known values."""
    known = ~np.isnan(values)
    sums, counts = np.bincount(day, np.where(known, values, 0))[day], np.bincount(day, known)[day]
    return np.asarray(np.where(counts > 0, sums / np.maximum(counts, 1), np.nan), np.float64)


def same_day_slope(day: Indices, cause: Floats, excess_pct: Floats, horizon_days: int) -> Estimate:
    """Excess per unit of `cause` among one day's stocks, so that no market move can pass for stock picking.

    With a cause of 0 or 1 it is the difference between two groups.
    """
    known = ~np.isnan(excess_pct)
    day, cause, excess_pct = day[known], cause[known], excess_pct[known]
    lean = cause - day_means(day, cause)
    n = int(min((lean > _NO_WEIGHT).sum(), (lean < -_NO_WEIGHT).sum()))
    return estimate(day, lean * (excess_pct - day_means(day, excess_pct)), lean**2, horizon_days, n)


def rate_interval_pct(
    day: Indices, hits: Floats, horizon_days: int, counts: Indices | None = None
) -> tuple[float | None, float | None]:
    """Wilson's interval, on as many independent calls as these are worth. A row may sum `counts` of them."""
    calls = np.ones(len(day)) if counts is None else counts.astype(np.float64)
    found = estimate(day, hits, calls, horizon_days, int(calls.sum()))
    if found.value is None:
        return None, None
    if found.high is None:
        return 0.0, 100.0
    rate, critical = found.value, _critical(found.blocks)
    variance = ((found.high - rate) / critical) ** 2
    worth = min(found.n, rate * (1 - rate) / variance) if variance > _NO_WEIGHT else found.blocks
    pull = critical**2 / max(worth, 1)
    middle, margin = rate + pull / 2, sqrt(pull * rate * (1 - rate) + pull**2 / 4)
    return max((middle - margin) / (1 + pull), 0) * 100, min((middle + margin) / (1 + pull), 1) * 100


def judge(estimates: list[Estimate], *, hindsight: bool) -> None:
    """Set their standings by Holm's method: of forty comparisons, two would pass one at a time by luck alone."""
    tested = sorted((each for each in estimates if each.standing != "too_few"), key=lambda each: each.p_value or 0)
    for passed, each in enumerate(tested):
        if (each.p_value or 0) * (len(tested) - passed) > ALPHA:
            return
        each.standing = "worse" if (each.value or 0) <= 0 else "not_evidence" if hindsight else "better"
