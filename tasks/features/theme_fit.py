"""How closely each stock moves with each of its themes, and so where it counts, on every day of a panel.

Everything that is summed is a whole number, so a day's fit is the same wherever the panel begins.
"""

from dataclasses import dataclass

import bottleneck as bn
import numpy as np

from schemas.rules.features import ThemeRules
from schemas.tables.korea import company_code
from tasks.features.indicators import Indicators
from tasks.features.membership import Membership
from warehouse.panel import Flags, Floats, Indices
from warehouse.prices import Panel

FIT_DAYS = 60
LEAST_DAYS = 20
"""Of trading, before a stock has a fit."""
SMOOTHED_DAYS = 10
PAST_THE_LIMIT_PCT = 30.5
_STEPS = 1000
"""A fit is kept in thousandths."""
_PAIRS_AT_ONCE = 100
"""Whole parts are worked out a few at a time, so that their arrays stay in the processor's cache."""


@dataclass(frozen=True)
class Placement:
    """Where every stock belongs on one day."""

    fits: dict[str, dict[str, float]]
    """By theme, each member's fit, where it is known."""
    counts_in: dict[str, tuple[str, ...]]
    """By the code of a common share, its best fit first."""

    def themes_of(self, code: str) -> tuple[str, ...]:
        """Those that it counts in. A preferred share takes its company's."""
        return self.counts_in.get(company_code(code), ())

    def home(self, code: str) -> str | None:
        return next(iter(self.themes_of(code)), None)

    def counted(self, theme: str) -> list[str]:
        return sorted(code for code, themes in self.counts_in.items() if theme in themes)

    def fit(self, code: str, theme: str) -> float | None:
        return self.fits.get(theme, {}).get(company_code(code))


@dataclass(frozen=True)
class Fits:
    """A pair is a common share in one of its themes. Arrays are days by pairs, which are in order of theme."""

    codes: list[str]
    names: list[str]
    stock: Indices
    theme: Indices
    fit: Floats
    counts: Flags

    def by_theme(self, values: Floats) -> Floats:
        """Each theme's sum of a days-by-stocks array, over the members that count in it."""
        return _reduced(np.add, values[:, self.stock] * self.counts, self.theme, len(self.names))

    def themes_counted_in(self) -> Floats:
        """Days by stocks."""
        return _reduced(np.add, self.counts.astype(np.float64), self.stock, len(self.codes))

    def placement(self, row: int) -> Placement:
        fits: dict[str, dict[str, float]] = {}
        counts_in: dict[str, tuple[str, ...]] = {}
        best_first = np.argsort(-self.fit[row], kind="stable")
        columns = (self.stock, self.theme, self.fit[row], self.counts[row])
        for stock, theme, fit, counts in zip(*(each[best_first].tolist() for each in columns), strict=True):
            code, name = self.codes[stock], self.names[theme]
            if fit == fit:
                fits.setdefault(name, {})[code] = fit
            if counts:
                counts_in[code] = (*counts_in.get(code, ()), name)
        return Placement(fits, counts_in)


def _reduced(how: np.ufunc, values: Floats, owner: Indices, owners: int) -> Floats:
    """A column for each owner, from the columns that it owns. An owner of none has zeros."""
    order = np.argsort(owner, kind="stable")
    present, starts = np.unique(owner[order], return_index=True)
    reduced = np.zeros((len(values), owners), order="F")
    reduced[:, present] = how.reduceat(values[:, order], starts, axis=1)
    return reduced


def _window_sum(values: Floats, days: int = FIT_DAYS) -> Floats:
    total: Floats = bn.move_sum(values, min(days, len(values)), min_count=1, axis=0) if values.size else values
    return total


def ordinary_moves(stocks: Indicators) -> Flags:
    """A first day, or a move past the daily limit as in a liquidation, says nothing about a theme."""
    ordinary: Flags = (np.abs(stocks.return_pct) <= PAST_THE_LIMIT_PCT) & ~stocks.first_day
    return ordinary


class _Returns:
    """Each stock's, in hundredths of a percent; with the market's, and its weight. A stock's days lie together."""

    def __init__(self, panel: Panel, stocks: Indicators, start: int) -> None:
        traded = np.asfortranarray(ordinary_moves(stocks)[start:] & (panel.value_krw[start:] > 0))
        own: Floats = np.rint(100 * np.where(traded, np.asfortranarray(stocks.return_pct[start:]), 0))
        mean = own.sum(axis=1, keepdims=True) / np.maximum(traded.sum(axis=1, keepdims=True), 1)
        market: Floats = np.rint(mean) * traded
        self.traded, self.own, self.market = traded, own, np.asfortranarray(market)
        self.weight: Floats = np.rint(np.sqrt(np.where(traded, np.asfortranarray(panel.value_krw[start:]), 0)))

    def partial_correlations(self, stock: Indices, part: Indices) -> Floats:
        """Of each stock's return with that of its part's other members, once the equal-weight market is taken out."""
        traded = self.traded[:, stock]
        own, market, weight = self.own[:, stock], self.market[:, stock], self.weight[:, stock]
        parts, own_part = np.unique(part, return_inverse=True)

        def of_the_others(each: Floats) -> Floats:
            return _reduced(np.add, each, own_part, len(parts))[:, own_part] - each

        peers: Floats = np.rint(of_the_others(weight * own) / np.maximum(of_the_others(weight), 1)) * traded
        days, own_sum, market_sum, peers_sum = map(_window_sum, (traded.astype(np.float64), own, market, peers))
        own_own = days * _window_sum(own * own) - own_sum**2
        own_market = days * _window_sum(own * market) - own_sum * market_sum
        market_market = np.maximum(days * _window_sum(market * market) - market_sum**2, 1)
        beta = own_market / market_market
        own_left = np.where(days >= LEAST_DAYS, own_own - beta * own_market, np.nan)

        peers_market = days * _window_sum(peers * market) - peers_sum * market_sum
        peers_left = days * _window_sum(peers * peers) - peers_sum**2 - peers_market**2 / market_market
        shared = days * _window_sum(peers * own) - peers_sum * own_sum
        spread = own_left * peers_left
        spread[spread < 1] = np.nan
        correlations: Floats = (shared - beta * peers_market) / np.sqrt(spread)
        return correlations


def _smoothed(correlations: Floats) -> Floats:
    """In thousandths. It is unknown on a day whose own correlation is."""
    known = ~np.isnan(correlations)
    total = _window_sum(np.rint(_STEPS * correlations), SMOOTHED_DAYS)
    count = np.maximum(_window_sum(known.astype(np.float64), SMOOTHED_DAYS), 1)
    return np.where(known, np.rint(total / count), np.nan)


def compute_fits(
    panel: Panel,
    stocks: Indicators,
    membership: Membership,
    rules: ThemeRules,
    before: Fits | None = None,
    same_rows: int = 0,
) -> Fits:
    """A stock's fit with a joined theme is its best with any part. The first `same_rows` are taken from `before`."""
    start = max(same_rows - FIT_DAYS - SMOOTHED_DAYS, 0)
    parts = [(theme, codes) for theme, joined in enumerate(membership.parts.values()) for codes in joined.values()]
    listed = [
        (theme, part, panel.column_of[code])
        for part, (theme, codes) in enumerate(parts)
        for code in codes
        if code in panel.column_of and code == company_code(code)
    ]
    theme, part, stock = np.array(listed, np.intp).reshape(-1, 3).T
    returns, cuts = _Returns(panel, stocks, start), np.searchsorted(part, part[::_PAIRS_AT_ONCE])[1:]
    blocks = zip(np.split(stock, cuts), np.split(part, cuts), strict=True)
    with_parts = np.hstack([_smoothed(returns.partial_correlations(*each))[same_rows - start :] for each in blocks])
    pairs, pair = np.unique(theme * len(panel.codes) + stock, return_inverse=True)
    theme, stock = np.divmod(pairs, len(panel.codes))
    fit, on_the_market = _reduced(np.fmax, with_parts, pair, len(pairs)), ~np.isnan(panel.close[same_rows:])[:, stock]
    fit[~on_the_market] = np.nan
    # An unknown fit is the worst, so it counts only where the rules let every member count.
    ranked = np.where(np.isnan(fit), -_STEPS, fit)
    best = _reduced(np.maximum, ranked, stock, len(panel.codes))[:, stock]
    # The giants move together and outweigh all others, so they would fit, and lead, every theme that lists both.
    margin = np.where(np.isin(panel.codes, rules.giants), 0, round(_STEPS * rules.fit_margin))[stock]
    counts = (ranked >= round(_STEPS * rules.min_fit)) & (best - ranked <= margin)
    fit, counts = fit / _STEPS, counts & on_the_market
    if before:
        fit, counts = np.vstack([before.fit[:same_rows], fit]), np.vstack([before.counts[:same_rows], counts])
    return Fits(panel.codes, list(membership.parts), stock, theme, fit, counts)
