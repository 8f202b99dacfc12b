"""Players with no skill, who pay the same fees. Each draws short, flat or long afresh, at a pace of their own."""

from collections.abc import Iterator, Sequence
from datetime import date

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tasks.scoring.accounting import FREE, FeeRates, ScoringError, from_flat, settle, step_returns, valid_prices
from tasks.scoring.odds import Luck
from tasks.scoring.scorer import score_portfolio
from tasks.scoring.self_checks import verify

PLAYERS = 20_000
SEED = 0
STANCES = np.array([-1.0, 0.0, 1.0])
_FLAT = 1
PACES_DAYS = (1, 5, 20)
"""Mean days between draws. Were all players daily, their fees would sink the line until doing nothing beat it."""
BLOCK_DAYS = 5
LEAST_HISTORY_DAYS = 60
_CELLS_AT_ONCE = 500_000


def _groups(players: int, cells_each: int) -> Iterator[int]:
    """Sizes of groups of players, so that memory does not grow with their number."""
    size = max(_CELLS_AT_ONCE // max(cells_each, 1), 1)
    return (min(size, players - done) for done in range(0, players, size))


def _draws_afresh(random: np.random.Generator, players: int, days: int) -> NDArray[np.bool_]:
    afresh = np.asarray(random.random((players, days), np.float32) < 1 / random.choice(PACES_DAYS, (players, 1)))
    afresh[:, 0] = True
    return afresh


def draw_stances(random: np.random.Generator, players: int, days: int) -> NDArray[np.int32]:
    """Indices into STANCES, a row per player and a column per day."""
    last_draw = np.maximum.accumulate(_draws_afresh(random, players, days) * np.arange(days), axis=1)
    return np.take_along_axis(random.integers(len(STANCES), size=(players, days), dtype=np.int32), last_draw, axis=1)


def luck_on_path(
    prices: ArrayLike,
    costs: FeeRates = FREE,
    days: Sequence[date] | None = None,
    *,
    players: int = PLAYERS,
    seed: int = SEED,
) -> Luck:
    """On the path that really happened. With bars shorter than a day, `days` gives each price's day."""
    verify()
    closes = valid_prices(prices, 1)
    if len(closes) < 2 or (days is not None and len(days) != len(closes)):
        raise ScoringError("A luck line needs at least two prices, and one day for each.")
    day_of_step = np.arange(len(closes) - 1) if days is None else np.array([day.toordinal() for day in days[1:]])
    opens_day = np.r_[True, np.diff(day_of_step) != 0]
    # A day can go only nine ways, by yesterday's stance and today's: score those, and let players look them up.
    today, yesterday = STANCES[None, :, None], STANCES[:, None, None]
    ways = settle(step_returns(closes), today, np.where(opens_day, yesterday, today), *costs.per_step(closes))
    growth = np.multiply.reduceat(1 + ways.returns, np.flatnonzero(opens_day), axis=-1)
    day_count, random, totals = growth.shape[-1], np.random.default_rng(seed), []
    for size in _groups(players, day_count):
        stances = draw_stances(random, size, day_count)
        before = np.c_[np.full(size, _FLAT), stances[:, :-1]]
        totals.append(growth[before, stances, np.arange(day_count)].prod(axis=1))
    return Luck.among((np.concatenate(totals) - 1) * 100)


def luck_by_bootstrap(
    past_prices: ArrayLike, days_ahead: int, costs: FeeRates = FREE, *, players: int = PLAYERS, seed: int = SEED
) -> Luck:
    """For a season that has not begun. Each player gets a path spliced from weeks of past daily closes."""
    verify()
    closes = valid_prices(past_prices, 1)
    moves = step_returns(closes)
    if len(moves) < LEAST_HISTORY_DAYS or days_ahead < 1:
        raise ScoringError(f"A bootstrap needs {LEAST_HISTORY_DAYS} days of past prices and at least one day ahead.")
    buy, sell = (rates[-1:] for rates in costs.per_step(closes))
    block, offset = np.divmod(np.arange(days_ahead), BLOCK_DAYS)
    random, totals = np.random.default_rng(seed), []
    for size in _groups(players, days_ahead):
        starts = random.integers(len(moves), size=(size, block[-1] + 1))
        paths = moves.take(starts[:, block] + offset, mode="wrap")
        held = STANCES[draw_stances(random, size, days_ahead)]
        totals.append(settle(paths, held, from_flat(held), buy, sell).totals_pct)
    return Luck.among(np.concatenate(totals))


def luck_of_allocators(prices: ArrayLike, costs: FeeRates = FREE, *, players: int = PLAYERS, seed: int = SEED) -> Luck:
    """For portfolios. At each draw a player spreads the capital at random over the assets and cash."""
    closes = valid_prices(prices, 2)
    bars, assets = closes.shape
    random, totals = np.random.default_rng(seed), []
    for size in _groups(players, closes.size):
        weights = random.dirichlet(np.ones(assets + 1), size=(size, bars))[..., :assets]
        weights[~_draws_afresh(random, size, bars)] = np.nan
        totals.append(score_portfolio(closes, weights, costs).totals_pct)
    return Luck.among(np.concatenate(totals))
