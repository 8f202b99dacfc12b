"""KRX price ticks and daily limits. Unless a grid is given, they are those in force since 2023-01-25."""

from bisect import bisect_right
from datetime import date
from math import ceil, floor
from typing import NamedTuple

TICK_STEPS_AT = (2_000, 5_000, 20_000, 50_000, 200_000, 500_000)
TICKS = (1, 5, 10, 50, 100, 500, 1_000)
TICKS_SINCE = date(2023, 1, 25)
_FLOAT_NOISE = 1e-6


class TickGrid(NamedTuple):
    steps_at: tuple[int, ...]
    ticks: tuple[int, ...]


_PRESENT = TickGrid(TICK_STEPS_AT, TICKS)
_FORMER_KOSPI = TickGrid((1_000, 5_000, 10_000, 50_000, 100_000, 500_000), TICKS)
_FORMER_KOSDAQ = TickGrid(_FORMER_KOSPI.steps_at[:4], TICKS[:5])


def tick_grid(day: date, market: str) -> TickGrid:
    if day >= TICKS_SINCE:
        return _PRESENT
    return _FORMER_KOSPI if market == "KOSPI" else _FORMER_KOSDAQ


def tick(price: float, grid: TickGrid = _PRESENT) -> int:
    return grid.ticks[bisect_right(grid.steps_at, price)]


def round_down(price: float, grid: TickGrid = _PRESENT) -> int:
    step = tick(price + _FLOAT_NOISE, grid)
    return floor((price + _FLOAT_NOISE) / step) * step


def round_up(price: float, grid: TickGrid = _PRESENT) -> int:
    step = tick(price - _FLOAT_NOISE, grid)
    return ceil((price - _FLOAT_NOISE) / step) * step


def _limit_width(base_price: int, grid: TickGrid) -> int:
    step = tick(base_price, grid)
    return base_price * 3 // 10 // step * step


def upper_limit(base_price: int, grid: TickGrid = _PRESENT) -> int:
    return round_down(base_price + _limit_width(base_price, grid), grid)


def lower_limit(base_price: int, grid: TickGrid = _PRESENT) -> int:
    return base_price - _limit_width(base_price, grid)
