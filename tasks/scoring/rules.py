"""Textbook rules, as yardsticks. Each turns the daily bars up to a close into the position held from that close."""

from collections.abc import Callable
from dataclasses import dataclass
from hashlib import sha256
from typing import TypeAlias

import numpy as np
import pandas as pd

from tasks.scoring.accounting import Floats
from tasks.scoring.luck import STANCES
from tasks.scoring.prices import Prices

Series: TypeAlias = "pd.Series[float]"

TARGET_VOLATILITY = 0.20
_NOISE = 1e-7
"""A difference under this share of the price is rounding, and no signal."""


@dataclass(frozen=True)
class Rule:
    name: str
    korean: str
    warm_up: int | None
    """The closes that it needs, the one at which it first trades included. None means a year of them."""
    signal: Callable[[Prices], Series]

    def closes_needed(self, prices: Prices) -> int:
        return self.warm_up or prices.days_per_year + 1

    def positions(self, prices: Prices) -> Floats:
        """NaN until the rule has the closes that it needs."""
        positions = np.array(self.signal(prices).fillna(0).clip(-1, 1), np.float64)
        positions[: self.closes_needed(prices) - 1] = np.nan
        return positions


def _close(prices: Prices) -> Series:
    return pd.Series(prices.close)


def _mean(prices: Prices, bars: int) -> Series:
    return _close(prices).rolling(bars).mean()


def _extremes(prices: Prices, bars: int) -> tuple[Series, Series]:
    return pd.Series(prices.high).rolling(bars).max(), pd.Series(prices.low).rolling(bars).min()


def _side(prices: Prices, difference: Series) -> Series:
    noise = prices.close * _NOISE
    return (difference > noise).astype(float) - (difference < -noise).astype(float)


def _real(prices: Prices, spread: Series) -> Series:
    return spread.where(spread > prices.close * _NOISE)


def _outside(prices: Prices, top: Series, bottom: Series) -> Series:
    """1 above the band, -1 below it, and 0 inside."""
    close = _close(prices)
    return _side(prices, close - close.clip(bottom, top))


def _macd(prices: Prices) -> Series:
    line = _close(prices).ewm(span=12, adjust=False).mean() - _close(prices).ewm(span=26, adjust=False).mean()
    return _side(prices, line - line.ewm(span=9, adjust=False).mean())


def _ichimoku(prices: Prices) -> Series:
    conversion, base, slow = ((high + low) / 2 for high, low in (_extremes(prices, bars) for bars in (9, 26, 52)))
    cloud = pd.concat([(conversion + base) / 2, slow], axis=1).shift(26)
    return _outside(prices, cloud.max(axis=1), cloud.min(axis=1))


def _donchian(prices: Prices) -> Series:
    high, low = _extremes(prices, 20)
    breakout = _outside(prices, high.shift(), low.shift())
    return breakout.where(breakout != 0).ffill()


def _year_momentum(prices: Prices) -> Series:
    return _side(prices, _close(prices).diff(prices.days_per_year)).clip(lower=0)


def _rsi(prices: Prices) -> Series:
    change = _close(prices).diff()
    gain, travel = (each.ewm(alpha=1 / 14, adjust=False).mean() for each in (change.clip(lower=0), change.abs()))
    return (50 - 100 * gain / _real(prices, travel)) / 20


def _stochastic(prices: Prices) -> Series:
    high, low = _extremes(prices, 14)
    return (50 - (100 * (_close(prices) - low) / _real(prices, high - low)).rolling(3).mean()) / 30


def _bollinger(prices: Prices) -> Series:
    return (_mean(prices, 20) - _close(prices)) / _real(prices, _close(prices).rolling(20).std()) / 2


def _volatility_target(prices: Prices) -> Series:
    variance = (_close(prices).pct_change() ** 2).ewm(alpha=0.06).mean() * prices.days_per_year
    return TARGET_VOLATILITY / variance**0.5


def _random(prices: Prices) -> Series:
    # Drawn from the symbol and day alone, so that a day's draw is the same in every range.
    draws = (int.from_bytes(sha256(f"{prices.symbol} {day}".encode()).digest()) for day in prices.days)
    return pd.Series(STANCES[[draw % len(STANCES) for draw in draws]], dtype=float)


def _ensemble(prices: Prices) -> Series:
    return pd.DataFrame({rule.name: rule.positions(prices) for rule in REFERENCE_RULES}).mean(axis=1, skipna=False)


BUY_AND_HOLD = Rule("buy_and_hold", "단순 보유", 1, lambda p: pd.Series(np.ones(len(p))))
VOLATILITY_TARGET = Rule("volatility_target", "변동성 타겟팅", 30, _volatility_target)
RANDOM = Rule("random", "무작위", 1, _random)

REFERENCE_RULES = (
    BUY_AND_HOLD,
    Rule("above_sma_200", "200일선 위 보유", 200, lambda p: _side(p, _close(p) - _mean(p, 200)).clip(lower=0)),
    Rule("golden_cross_50_200", "골든크로스 50/200", 200, lambda p: _side(p, _mean(p, 50) - _mean(p, 200))),
    Rule("sma_cross_20_50", "이동평균 20/50", 50, lambda p: _side(p, _mean(p, 20) - _mean(p, 50))),
    # A smoothed indicator needs several times its length to forget where it began.
    Rule("macd_12_26_9", "MACD 12/26/9", 100, _macd),
    Rule("ichimoku", "일목균형표 구름", 78, _ichimoku),
    Rule("momentum_60", "60일 모멘텀", 61, lambda p: _side(p, _close(p).diff(60))),
    Rule("momentum_12_months", "12개월 절대 모멘텀", None, _year_momentum),
    Rule("donchian_20", "돈치안 20일 돌파", 60, _donchian),
    Rule("rsi_14", "RSI 14", 70, _rsi),
    Rule("stochastic_14_3", "스토캐스틱 14/3", 16, _stochastic),
    Rule("bollinger_20", "볼린저 20 복귀", 20, _bollinger),
    VOLATILITY_TARGET,
)
ENSEMBLE = Rule("ensemble", "13개 규칙 동일가중", None, _ensemble)
BASELINES = (BUY_AND_HOLD, VOLATILITY_TARGET, RANDOM)
RULES = (*REFERENCE_RULES, ENSEMBLE, RANDOM)
