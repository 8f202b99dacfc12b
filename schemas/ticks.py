"""KRX price ticks (since 2023-01-25) and daily limits."""

from bisect import bisect_right
from math import ceil, floor

TICK_STEPS_AT = (2_000, 5_000, 20_000, 50_000, 200_000, 500_000)
TICKS = (1, 5, 10, 50, 100, 500, 1_000)
_FLOAT_NOISE = 1e-6


def tick(price: float) -> int:
    return TICKS[bisect_right(TICK_STEPS_AT, price)]


def round_down(price: float) -> int:
    step = tick(price + _FLOAT_NOISE)
    return floor((price + _FLOAT_NOISE) / step) * step


def round_up(price: float) -> int:
    step = tick(price - _FLOAT_NOISE)
    return ceil((price - _FLOAT_NOISE) / step) * step


def _limit_width(base_price: int) -> int:
    step = tick(base_price)
    return base_price * 3 // 10 // step * step


def upper_limit(base_price: int) -> int:
    return round_down(base_price + _limit_width(base_price))


def lower_limit(base_price: int) -> int:
    return base_price - _limit_width(base_price)
