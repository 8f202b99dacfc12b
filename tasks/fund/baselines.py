"""What others would have made of a fund's days, at its prices and costs: equal weight, the index, luck, itself late."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import bottleneck
import numpy as np

from schemas.funds import FundDay
from tasks.fund.bars import Bars
from tasks.fund.venues import NO, Venue
from tasks.scoring.accounting import FeeRates, Floats, step_returns
from tasks.scoring.luck import luck_of_allocators
from tasks.scoring.odds import Luck
from tasks.scoring.scorer import score_portfolio
from warehouse.panel import Flags, Indices

DELAYS = (1, 2, 4, 8, 16)
_WORTHLESS = 1e-12
"""The scorer wants prices above zero, and a losing side pays none."""
_SIDE_DRAWS = 20


def _on_days(bars: Bars | None, days: Sequence[FundDay]) -> Floats:
    """Each day's close, open, and whether it could be bought. NaN on a day with no bar."""
    if not bars:
        return np.full((3, len(days)), np.nan)
    row_of = {day: row for row, day in enumerate(bars.days)}
    figures = np.c_[np.array([bars.close, bars.open, bars.can_buy]), np.full(3, np.nan)]
    return np.asarray(figures[:, [row_of.get(day.date, -1) for day in days]])


@dataclass(frozen=True)
class Course:
    """A row for each of a fund's days and a column for each asset, all in the shares of the last day."""

    venue: Venue
    days: Sequence[FundDay]
    assets: list[str]
    closes: Floats
    fills: Floats
    """The price at which the orders of the day before filled. NaN where nothing could be bought."""
    offered: Flags
    """Whether those orders could name it."""
    ended: Flags
    """It has paid out, and its price stays at the payout."""
    index: str | None
    index_closes: Floats
    index_fills: Floats

    @classmethod
    def of(cls, venue: Venue, days: Sequence[FundDay], before: FundDay | None) -> "Course":
        """`before` is the fund's day before these, if it had one."""
        last, length = days[-1].date, len(days) + 1
        view = venue.history.as_of(max(day.cutoff for day in days))
        named = (asset for day in days for asset in (*day.offered, *(each.asset for each in day.positions)))
        assets = sorted(set(named))
        figures = [_on_days(venue.bars(view, asset, last, length), days) for asset in assets]
        closes, opens, buyable = np.stack(figures, axis=-1) if assets else np.zeros((3, len(days), 0))
        offered = np.array([np.isin(assets, day.offered if day else []) for day in (before, *days[:-1])])
        at_open = ~(offered & np.isnan(opens) & ~np.isnan(closes)).any(axis=1, keepdims=True)
        # A window that opens on a running fund finds it invested, so the others buy at that close.
        at_open[0] = False
        fills = np.where(buyable == 1, np.where(at_open, opens, closes), np.nan)
        ended = np.zeros_like(offered)
        for column, asset in enumerate(assets):
            if (payout := venue.payout(view, asset, last)) is not None:
                ended[:, column] = rows = [venue.payout(view, asset, day.date) is not None for day in days]
                closes[rows, column] = fills[rows, column] = max(payout, _WORTHLESS)
        course = partial(cls, venue, days, assets, closes, fills, offered & ~ended, ended)
        for symbol in venue.indices:
            levels, index_opens, _ = _on_days(venue.index(view, symbol, last, length), days)
            if not np.isnan(levels).any():
                return course(symbol, levels, np.where(at_open[:, 0] & ~np.isnan(index_opens), index_opens, levels))
        return course(None, np.zeros(0), np.zeros(0))

    @property
    def _first_fill(self) -> int:
        return 0 if self.offered[0].any() else 1

    def _fees(self, rows: Indices, ended: Flags | None = None) -> FeeRates:
        """For these days. What has paid out is cash, and costs nothing to trade."""
        rates, pays = self.venue.fees([day.date for day in self.days]), True if ended is None else ~ended[rows]
        return FeeRates(*(np.broadcast_to(each, len(self.days))[rows, None] * pays for each in (rates.buy, rates.sell)))

    def _curve(self, fills: Floats, closes: Floats, weights: Floats, ended: Flags | None = None) -> Floats:
        """What 1 is worth at each close. Each day has two rows: its fill, where the weights trade, and its close."""
        prices = np.stack([fills, closes], axis=1).reshape(-1, closes.shape[1])
        wanted = np.stack([weights, np.full_like(weights, np.nan)], axis=1).reshape(prices.shape)
        return score_portfolio(prices, wanted, self._fees(np.arange(len(prices)) // 2, ended)).curve[1::2]

    def equal_weight(self) -> Floats:
        """Restored every day. In a prediction market it holds each YES."""
        if not self.assets:
            return np.ones(len(self.days))
        chosen = self.offered & ~np.char.endswith(self.assets, NO)
        weights = chosen / np.maximum(chosen.sum(axis=1, keepdims=True), 1)
        if self.venue.settings.assets:
            # It had no price to be ordered at. Only a stock that has left the pool is sold for not being offered.
            weights[~self.offered & ~self.ended] = np.nan
        return self._curve(self.fills, self.closes, weights, self.ended)

    def held_index(self) -> Floats | None:
        """Bought with the fund's first orders."""
        if not self.index:
            return None
        weights = np.where(np.arange(len(self.days)) == self._first_fill, 1, np.nan)
        return self._curve(self.index_fills[:, None], self.index_closes[:, None], weights[:, None])

    def luck(self, players: int) -> Luck | None:
        """Random allocators trade at each fill, and end at the last close."""
        if len(self.days) < 2 or not self.offered.any():
            return None
        first, last = self._first_fill, len(self.days) - 1
        rows, prices = np.r_[first : last + 1, last], np.r_[self.fills, self.closes[-1:]][first:]
        if not self.venue.settings.assets:
            return luck_of_allocators(self._seats()[first:], self._fees(rows), players=players)
        if self.venue.settings.market != "polymarket":
            return luck_of_allocators(prices, self._fees(rows), players=players)
        # A player who held both sides would be holding cash. Sorted, each NO is followed by its YES.
        pairs, random, returns_pct = np.arange(0, len(self.assets), 2), np.random.default_rng(0), []
        for seed in range(_SIDE_DRAWS):
            sides = pairs + random.integers(2, size=len(pairs))
            fees, size = self._fees(rows, self.ended[:, sides]), max(players // _SIDE_DRAWS, 1)
            returns_pct.append(luck_of_allocators(prices[:, sides], fees, players=size, seed=seed).returns_pct)
        return Luck.among(returns_pct)

    def _seats(self) -> Floats:
        """Prices of seats that each day's pool fills in turn. All stocks ever pooled would know tomorrow's pool."""
        unbuyable = np.isnan(self.fills)
        marks = bottleneck.push(np.r_[np.where(unbuyable, self.closes, self.fills), self.closes[-1:]], axis=0)
        seats = np.zeros((len(self.days), self.offered.sum(axis=1).max()))
        for row, move in enumerate(step_returns(marks)):
            if len(members := move[self.offered[row] & ~unbuyable[row]]):
                seats[row] = np.resize(np.roll(members, row), seats.shape[1])
        return np.cumprod(np.r_[np.ones((1, seats.shape[1])), 1 + seats], axis=0, dtype=np.float64)

    def delay_deltas_pct(self) -> dict[int, float | None]:
        """The return of holding the quantities of k days before, less that of the day's own, over the same days."""
        closes = bottleneck.push(self.closes, axis=0)
        values = [{each.asset: each.value for each in day.positions} for day in self.days]
        quantities = np.nan_to_num(np.array([[own.get(asset, 0) for asset in self.assets] for own in values]) / closes)
        cash = np.array([day.cash for day in self.days])
        invested = next((row for row, own in enumerate(values) if own), len(values))

        def return_pct(start: int, delay: int) -> float:
            then = slice(start - delay, len(cash) - delay)
            held = quantities[then] * np.nan_to_num(closes[start:])
            weights = held / np.maximum(held.sum(axis=1) + cash[then], _WORTHLESS)[:, None]
            return score_portfolio(closes[start:], weights).return_pct

        return {
            k: return_pct(invested + k, k) - return_pct(invested + k, 0) if invested + k < len(cash) - 1 else None
            for k in DELAYS
        }
