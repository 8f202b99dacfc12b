import empyrical
import numpy as np
import pytest

from tasks.scoring.accounting import ScoringError
from tasks.scoring.metrics import measure


@pytest.mark.parametrize(("seed", "days", "year"), [(1, 49, 252), (2, 500, 252), (3, 122, 365)])
def test_metrics_agree_with_empyrical(seed, days, year):
    random = np.random.default_rng(seed)
    market = random.normal(0.0005, 0.01, days)
    own = 1.3 * market + random.normal(0.0002, 0.01, days)
    ours = measure(own, benchmark=market, periods_per_year=year, risk_free_pct=4)
    # It takes the sample deviation and compounds alpha; the papers that we follow do neither.
    population, free = np.sqrt((days - 1) / days), 0.04 / year
    alpha, beta = empyrical.alpha_beta(own, market, free, annualization=year)
    assert ours.return_pct == pytest.approx(empyrical.cum_returns_final(own) * 100)
    assert ours.max_drawdown_pct == pytest.approx(-empyrical.max_drawdown(own) * 100)
    assert ours.volatility_pct == pytest.approx(empyrical.annual_volatility(own, annualization=year) * population * 100)
    assert ours.sharpe == pytest.approx(empyrical.sharpe_ratio(own, free, annualization=year) / population)
    assert ours.beta == pytest.approx(beta)
    assert ours.alpha_pct == pytest.approx(((1 + alpha) ** (1 / year) - 1) * year * 100)


def test_first_day_loss_is_a_drawdown_and_a_flat_day_is_no_win():
    metrics = measure([-0.1, 0, 0.05, 0.5])
    assert (metrics.max_drawdown_pct, metrics.win_rate_pct) == pytest.approx((10, 50))


@pytest.mark.parametrize("returns", [[], [0.01], [0.0] * 9, [0.001] * 9])
def test_sample_with_no_spread_has_no_sharpe_or_beta(returns):
    metrics = measure(returns, benchmark=returns)
    assert (metrics.sharpe, metrics.beta, metrics.alpha_pct) == (None, None, None)


@pytest.mark.parametrize(("returns", "benchmark"), [([np.nan], None), ([-5], None), ([0.1, 0.2], [0.1])])
def test_bad_series_is_refused(returns, benchmark):
    with pytest.raises(ScoringError):
        measure(returns, benchmark=benchmark)
