"""Overlapping themes folded into groups, and each group's leaders."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from schemas.rules import RuleSet
from tasks.features.arrays import percentile
from tasks.features.indicators import Indicators, eligible_stocks
from tasks.features.theme_fit import Fits
from tasks.features.theme_strength import Strength
from warehouse.panel import Flags, Floats, Indices
from warehouse.prices import Panel

LEADERS_SHOWN = 3


def leader_scores(figures: Floats) -> Floats:
    """From rivals' five-day value, 20-day return and distance from the high. The value rank breaks ties."""
    value, r20, near_high = percentile(figures)
    scores: Floats = np.round(0.4 * value + 0.3 * r20 + 0.3 * near_high, 6) + value * 1e-9
    return scores


@dataclass(frozen=True)
class Grouping:
    """One day. Themes and stocks are positions in the arrays."""

    order: list[int]
    """Themes with a Comp, the strongest first."""
    head_of: Indices
    leading: list[int]
    leaders: dict[int, int]
    """By LEADING group, its first leader."""


class Grouper:
    def __init__(self, panel: Panel, stocks: Indicators, fits: Fits, strength: Strength, rules: RuleSet) -> None:
        self._panel, self._stocks, self._fits, self._strength, self._rules = panel, stocks, fits, strength, rules
        self._starts = np.searchsorted(fits.theme, np.arange(len(fits.names) + 1))
        pairs_of: dict[int, list[int]] = {}
        for pair, stock in enumerate(fits.stock.tolist()):
            pairs_of.setdefault(stock, []).append(pair)
        self._pairs_of = pairs_of
        # Every two themes that share a stock: a day's overlaps are then one weighted count.
        shared = [(one, other) for pairs in pairs_of.values() for one in pairs for other in pairs]
        self._one, self._other = np.array(shared, np.intp).reshape(-1, 2).T
        self._shared_stock = fits.stock[self._one]
        self._shared_themes = fits.theme[self._one] * len(fits.names) + fits.theme[self._other]
        self.by_row: dict[int, Grouping] = {}

    def eligible(self, row: int) -> Flags:
        return eligible_stocks(self._panel, self._stocks, self._rules.pool, row)

    def _ranked(self, row: int, group: int, eligible: Flags) -> list[int]:
        """The eligible stocks that count in it, the best first."""
        pairs = slice(self._starts[group], self._starts[group + 1])
        rivals = self._fits.stock[pairs][self._fits.counts[row, pairs]]
        rivals = rivals[~np.isnan(self._stocks.off_high60_pct[row, rivals])]
        if not eligible[rivals].any():
            return []
        figures = (self._stocks.value5_krw, self._stocks.r20_pct, self._stocks.off_high60_pct)
        score = leader_scores(np.array([figure[row, rivals] for figure in figures]))
        rivals = rivals[np.argsort(-score, kind="stable")]
        ranked: list[int] = rivals[eligible[rivals]].tolist()
        return ranked

    def _fits_best(self, row: int, stock: int) -> int | None:
        pairs = self._pairs_of[stock]
        fit = np.nan_to_num(self._fits.fit[row, pairs])
        return int(self._fits.theme[pairs[fit.argmax()]]) if fit.max() > 0 else None

    def leaders(self, row: int, leading: list[int], others: Sequence[int] = ()) -> dict[int, list[int]]:
        """The stronger group picks first, since a stock is the first leader of one group only.

        But only a LEADING group may take a stock from the head of the group that it fits best.
        """
        eligible, taken, leaders = self.eligible(row), set[int](), {}
        ranked = {group: self._ranked(row, group, eligible) for group in (*leading, *others)}
        kept = {each: group for group in others for each in ranked[group][:1] if self._fits_best(row, each) == group}
        for group, rivals in ranked.items():
            free = [
                each for each in rivals if each not in taken and (group in leading or kept.get(each, group) == group)
            ]
            if free:
                leaders[group] = free[:LEADERS_SHOWN]
                taken.add(free[0])
        return leaders

    def _fold(self, row: int, order: list[int]) -> Indices:
        count, counts = len(self._strength.names), self._fits.counts[row]
        value = np.nan_to_num(self._stocks.value5_krw[row])[self._shared_stock] * (
            counts[self._one] & counts[self._other]
        )
        overlap = np.bincount(self._shared_themes, value, count * count).reshape(count, count)
        folds_under = (overlap >= self._rules.themes.fold_share * overlap.diagonal()) & (overlap > 0)
        head_of = np.full(count, -1)
        for theme in order:
            if head_of[theme] < 0:
                head_of[folds_under[theme] & (head_of < 0)] = theme
                head_of[theme] = theme
        return head_of

    def on(self, row: int) -> Grouping:
        if row not in self.by_row:
            rules, comp = self._rules.themes, self._strength.comp[row]
            order = np.argsort(-comp, kind="stable")[: np.count_nonzero(~np.isnan(comp))].tolist()
            head_of = self._fold(row, order)
            leads = (head_of == np.arange(len(comp))) & (comp >= rules.leading_comp) & (self._strength.r20_pct[row] > 0)
            leading = [theme for theme in order if leads[theme]][: rules.leading_groups]
            firsts = {group: stocks[0] for group, stocks in self.leaders(row, leading).items()}
            self.by_row[row] = Grouping(order, head_of, leading, firsts)
        return self.by_row[row]
