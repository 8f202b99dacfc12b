"""What the study is checked against, in tests and in benchmarks/study.py: shuffled outcomes, and alphalens."""

import contextlib
import io
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd

from schemas.odds import LONG_DAYS
from tasks.features.odds.excess import forward_return_pct, over_the_mean
from tasks.study.signals import mean_by_tenth, order_by
from warehouse.prices import DIGITS

OUTCOMES = ["excess_pct", "net_pct"]


def shuffled(cases, random, span_days):
    """For `span_days` at a time each stock takes another's outcomes, so windows still overlap. Trades change sign."""
    market = cases.market
    day, stock = market["day"].to_numpy(), pd.factorize(market["code"])[0]
    row_at = np.full((day.max() + 1, stock.max() + 1), -1)
    row_at[day, stock] = np.arange(len(market))
    donor = np.full_like(row_at, -1)
    for start in range(day.min(), len(row_at), span_days):
        present = np.flatnonzero(row_at[start] >= 0)
        donor[start : start + span_days, present] = row_at[start : start + span_days, random.permutation(present)]
    rows = donor[day, stock]
    market = market.assign(**{name: market[name].to_numpy()[rows] for name in OUTCOMES})[rows >= 0]
    outcomes = market.loc[market["leader_like"], ["day", "code", "net_pct"]]
    spell = cases.trades.groupby([cases.trades["day"] // span_days, "code"]).ngroup().to_numpy()
    return replace(
        cases,
        market=market,
        leaders=cases.leaders.drop(columns="net_pct").merge(outcomes),
        trades=cases.trades.assign(excess_pct=cases.trades["excess_pct"] * random.choice([-1, 1], len(spell))[spell]),
    )


def our_figures(panel, opens, signal):
    """Each day's rank correlation and each tenth's mean excess, of a signal by day and stock."""
    excess_pct = over_the_mean(forward_return_pct(panel, opens, LONG_DAYS), ~np.isnan(signal), DIGITS)
    day, _ = cases = np.nonzero(~np.isnan(signal + excess_pct))
    ordering = order_by(day, signal[cases], excess_pct[cases])
    return ordering.correlation[~np.isnan(ordering.correlation)], mean_by_tenth(day, ordering.tenth, excess_pct[cases])


def alphalens_figures(panel, opens, signal):
    """The same by alphalens-reloaded, as a function so that it can be timed without the making of its inputs."""
    from alphalens import performance, utils

    labels = {"index": pd.DatetimeIndex(panel.days, name="date"), "columns": pd.Index(panel.codes, name="asset")}
    entries, closes, factor = (pd.DataFrame(each, **labels) for each in (opens, panel.adjusted(panel.close), signal))
    factor = factor.stack().dropna()

    def figures():
        # Its own returns run from close to close. Rounding makes equal returns tie, as they do in ours.
        returns = (100 * (closes.ffill().shift(-LONG_DAYS) / entries.shift(-1) - 1)).round(DIGITS)
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
            clean = utils.get_clean_factor(factor, returns.stack().to_frame("20D"), quantiles=10, max_loss=1)
            correlations = performance.factor_information_coefficient(clean)["20D"].dropna()
            return correlations.to_numpy(), performance.mean_return_by_quantile(clean)[0]["20D"].to_numpy()

    return figures
