"""The one set of metrics. A figure that the sample cannot give is None, never zero."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from tasks.scoring.accounting import Floats, ScoringError
from tasks.scoring.self_checks import verify

TRADING_DAYS = 252
_NO_SPREAD = 1e-12


@dataclass(frozen=True)
class Metrics:
    periods: int
    return_pct: float
    volatility_pct: float | None
    """The population standard deviation, annualised."""
    sharpe: float | None
    max_drawdown_pct: float
    """The deepest fall from a peak, the starting capital included, as a positive number."""
    win_rate_pct: float | None
    """The share of periods above zero."""
    turnover: float | None
    """Everything bought and sold, in multiples of the capital."""
    beta: float | None
    alpha_pct: float | None
    """Jensen's, annualised without compounding."""


def _series(returns: ArrayLike, name: str) -> Floats:
    series = np.asarray(returns, np.float64)
    if series.ndim != 1 or not (np.isfinite(series) & (series >= -1)).all():
        raise ScoringError(f"The {name} must be one series of finite fractions, none below -1.")
    return series


def _varies(series: Floats) -> bool:
    return len(series) > 1 and float(series.std()) > _NO_SPREAD


def measure(
    returns: ArrayLike,
    *,
    turnover: float | None = None,
    benchmark: ArrayLike | None = None,
    periods_per_year: float = TRADING_DAYS,
    risk_free_pct: float = 0.0,
) -> Metrics:
    """`returns` and `benchmark` are fractions, for the same periods. `risk_free_pct` is for a year."""
    verify()
    own = _series(returns, "returns")
    curve = np.cumprod(np.r_[1.0, 1 + own])

    def excess_pct(series: Floats) -> float:
        return float(series.mean()) * periods_per_year * 100 - risk_free_pct

    volatility_pct = float(own.std()) * math.sqrt(periods_per_year) * 100 if len(own) > 1 else None
    beta = alpha_pct = None
    if benchmark is not None:
        market = _series(benchmark, "benchmark")
        if len(market) != len(own):
            raise ScoringError(f"The benchmark has {len(market)} periods and the returns have {len(own)}.")
        if _varies(market):
            beta = float(np.cov(own, market, ddof=0)[0, 1] / market.var())
            alpha_pct = excess_pct(own) - beta * excess_pct(market)
    return Metrics(
        periods=len(own),
        return_pct=float(curve[-1] - 1) * 100,
        volatility_pct=volatility_pct,
        sharpe=excess_pct(own) / volatility_pct if volatility_pct and _varies(own) else None,
        max_drawdown_pct=float((1 - curve / np.maximum.accumulate(curve)).max()) * 100,
        win_rate_pct=float((own > 0).mean()) * 100 if len(own) else None,
        turnover=turnover,
        beta=beta,
        alpha_pct=alpha_pct,
    )
