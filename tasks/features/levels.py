"""Where a trade would be wrong and where it would be done: volume profile, stop, target, R:R and the plan."""

from dataclasses import dataclass

import bottleneck as bn
import numpy as np

from schemas.plans import Plan
from schemas.rules import RuleSet
from schemas.rules.features import ChartRules
from schemas.ticks import TickGrid, round_down, round_up, tick_grid
from warehouse.panel import Floats
from warehouse.prices import Series

PROFILE_DAYS = 120
PROFILE_BINS = 40
SWING_DAYS = 5
VOLATILITY_STOP = "변동성 손절"
_NOISE = 1e-6


@dataclass(frozen=True, slots=True)
class Levels:
    poc: int
    sl: int | None
    """None when neither a support nor the stock's volatility leaves an acceptable risk."""
    sl_basis: str | None
    nearest_risk_pct: float | None
    """To the best stop, even when that is too far to be valid."""
    tp: int
    tp_basis: str
    tp_estimated: bool
    rr_ratio: float | None
    buy_limit: int | None
    plan: Plan


@dataclass(frozen=True, slots=True)
class _Stops:
    """Where the stop would lie, for a purchase at any price."""

    under_supports: list[tuple[float, str]]
    atr: float
    rules: ChartRules
    grid: TickGrid

    @property
    def volatility_risk(self) -> float:
        return max(self.rules.volatility_stop_atr, self.rules.min_risk_atr) * self.atr

    def highest_entry(self, stop: int) -> float:
        """Above it, that stop is too far."""
        rules = self.rules
        if rules.max_risk_pct:
            return stop / (1 - rules.max_risk_pct / 100)
        usual = max(stop / (1 - rules.usual_risk_pct / 100), stop + self.volatility_risk)
        return min(usual, stop / (1 - rules.widest_risk_pct / 100))

    def tried_at(self, price: float) -> list[tuple[int, str]]:
        """The highest support's and the volatility stop, however far they lie."""
        if self.atr <= 0:
            return []
        highest = price - self.rules.min_risk_atr * self.atr
        supports = sorted(each for each in self.under_supports if 1 <= each[0] <= highest)[-1:]
        found = [(round_down(level, self.grid), basis) for level, basis in supports]
        if (level := price - self.volatility_risk) >= 1:
            found.append((min(round_up(level, self.grid), round_down(highest, self.grid)), VOLATILITY_STOP))
        return found

    def at(self, price: float) -> tuple[int, str] | None:
        return next((each for each in self.tried_at(price) if price <= self.highest_entry(each[0]) + _NOISE), None)

    def best_dip(self, close: float, target: int, least_rr: float) -> tuple[int, int] | None:
        """The highest price under the close that reaches `least_rr`, and the stop that it would then get.

        Today's stop would not do: a volatility stop falls with the price, and a support can come too near.
        """
        stops = [round_down(level, self.grid) for level, _ in self.under_supports if 1 <= level < close]
        prices = [min((target + least_rr * stop) / (1 + least_rr), self.highest_entry(stop)) for stop in stops]
        prices.append(target - least_rr * self.volatility_risk)
        ticks = {round_down(each, self.grid) for each in prices if 2 <= each < close}
        # Rounding a stop can cost the last tick.
        for price in sorted(ticks | {round_down(each - 1, self.grid) for each in ticks}, reverse=True):
            if (found := self.at(price)) and target - price >= least_rr * (price - found[0]):
                return price, found[0]
        return None


def volume_profile(series: Series) -> tuple[Floats, Floats]:
    """Bin edges, and the volume in each bin, with each day's volume spread evenly over its range."""
    low, high, volume = (each[-PROFILE_DAYS:] for each in (series.low, series.high, series.volume))
    edges = np.linspace(low.min(), max(high.max(), low.min() + 1), PROFILE_BINS + 1)
    below = np.clip((edges - low[:, None]) / np.maximum(high - low, 1e-9)[:, None], 0, 1)
    below[:, -1] = 1
    return edges, np.diff((below * volume[:, None]).sum(axis=0))


def swing_highs(high: Floats) -> list[float]:
    """Highs that top the five days on either side. A recent one counts once a day has failed to pass it."""
    padded = np.concatenate((high, np.zeros(SWING_DAYS)))
    tops = high == bn.move_max(padded, 2 * SWING_DAYS + 1)[SWING_DAYS:]
    swings: list[float] = high[:-1][tops[:-1]].tolist()
    return swings


def find_levels(series: Series, atr: float, base_top: float | None, rules: RuleSet) -> Levels:
    chart, close, grid = rules.chart, float(series.close[-1]), tick_grid(series.days[-1], series.market)
    edges, volume = volume_profile(series)
    around = np.concatenate(((0,), volume, (0,)))
    nodes = np.flatnonzero(
        (volume >= around[:-2]) & (volume >= around[2:]) & (volume >= chart.hvn_ratio * volume.mean())
    )
    centres, swings = (edges[:-1] + edges[1:]) / 2, swing_highs(series.high)

    supports = [
        (float(series.low[-3:].min()), "3일 저가"),
        (float(series.low[-10:].min()), "10일 저가"),
        (float(series.close[-20:].mean()), "MA20"),
        *((swing, "돌파한 전고점") for swing in swings),
        *((floor, "HVN 하단") for floor in edges[nodes].tolist()),
        *([(base_top, "베이스 상단")] if base_top else []),
    ]
    stops = _Stops([(level - chart.stop_buffer_atr * atr, basis) for level, basis in supports], atr, chart, grid)

    overhead = [*((centre, "HVN") for centre in centres[nodes].tolist()), *((swing, "전고점") for swing in swings)]
    nearest = min((each for each in overhead if each[0] > close + atr), default=None)
    top, bottom = float(series.high[-21:-1].max()), float(series.low[-21:-1].min())
    price, tp_basis = nearest or (top + max(top - bottom, chart.target_atr * atr), "20일 범위 연장")
    poc, target = round_down(centres[volume.argmax()], grid), round_down(price, grid)
    if target <= close:
        # The day's jump has outrun the estimate. One tick of reward fails R:R without naming a target below the price.
        target, tp_basis = round_up(close + 1, grid), "상승 여력 없음"

    least_rr, (stop, basis) = rules.synthesis.min_rr, stops.at(close) or (None, None)
    nearest_stop = stop or max((level for level, _ in stops.tried_at(close)), default=None)
    risk_pct = round(100 * (close - nearest_stop) / close, 9) if nearest_stop else None
    rr_ratio = buy_limit = None
    if stop:
        rr_ratio = (target - close) / (close - stop)
        keeps_rr = (target + least_rr * stop) / (1 + least_rr)
        buy_limit = round_down(min(keeps_rr, stops.highest_entry(stop), close + chart.chase_atr * atr), grid)
    if (rr_ratio or 0) >= least_rr:
        buy_at, dead_below = buy_limit, stop
    else:
        buy_at, dead_below = stops.best_dip(close, target, least_rr) or (None, round_down(series.low[-10:].min(), grid))
    # Within one ATR, any ordinary day would be a breakout.
    resistance = target if nearest else max(float(series.high[-20:].max()), close + atr)
    plan = Plan(buy_at=buy_at, breakout_at=round_up(max(resistance, buy_at or 0) + 1, grid), dead_below=dead_below)
    return Levels(poc, stop, basis, risk_pct, target, tp_basis, not nearest, rr_ratio, buy_limit, plan)
