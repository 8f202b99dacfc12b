from datetime import date, timedelta

import numpy as np
import pytest

from tasks.scoring.accounting import FeeRates, ScoringError
from tasks.scoring.luck import STANCES, draw_stances, luck_by_bootstrap, luck_of_allocators, luck_on_path
from tasks.scoring.odds import Luck
from tasks.scoring.scorer import score_portfolio, score_positions

FEE = FeeRates.flat(0.06)
DAYS, HOURS = 60, 7
DAY_OF_BAR = [date(2026, 1, 1) + timedelta(days=(n - 1) // HOURS) for n in range(DAYS * HOURS + 1)]


def walk(shape, drift=0.0, spread=0.008):
    return 100 * np.cumprod(1 + np.random.default_rng(5).normal(drift, spread, shape), axis=0)


def hourly(stances):
    return np.c_[np.repeat(stances, HOURS, axis=1), np.zeros(len(stances))]


def test_random_players_earn_what_the_scorer_gives_their_positions():
    prices, costs = walk(len(DAY_OF_BAR)), FeeRates(0.001, 0.003)
    positions = hourly(STANCES[draw_stances(np.random.default_rng(9), 50, DAYS)])
    luck = luck_on_path(prices, costs, DAY_OF_BAR, players=50, seed=9)
    assert luck.returns_pct == pytest.approx(np.sort(score_positions(prices, positions, costs).totals_pct))


@pytest.mark.parametrize("drift", [-0.002, 0, 0.002])
def test_players_with_no_skill_beat_the_line_one_time_in_twenty(drift):
    prices = walk(len(DAY_OF_BAR), drift)
    luck = luck_on_path(prices, FEE, DAY_OF_BAR)
    random, stances = np.random.default_rng(77), np.zeros((4000, DAYS))
    for day in range(DAYS):
        stays = (random.random(4000) > 1 / np.resize([1, 5, 20], 4000)) & (day > 0)
        stances[:, day] = np.where(stays, stances[:, day - 1], random.choice([-1, 0, 1], 4000))
    strangers = hourly(stances)
    totals = score_positions(prices, strangers, FEE).totals_pct
    assert (totals > luck.line_pct).mean() == pytest.approx(0.05, abs=0.012)
    assert luck.score(np.median(totals)) == pytest.approx(0.30, abs=0.03)


def test_heavy_fees_do_not_make_doing_nothing_a_skill():
    assert not luck_on_path(walk(500, spread=0.015), FeeRates(0.00115, 0.00315)).is_beaten_by(0)


@pytest.mark.parametrize("days_held", [1, 5, 20])
def test_no_pace_of_guessing_beats_the_line_much_more_than_one_time_in_twenty(days_held):
    guesses = np.repeat(np.random.default_rng(8).choice([-1, 0, 1], (300, 120 // days_held)), days_held, axis=1)
    beaten = [
        score_positions(prices, guesses, FEE).totals_pct > luck_on_path(prices, FEE, players=2000).line_pct
        for prices in walk((120, 100), spread=0.025).T
    ]
    assert 0.03 < np.mean(beaten) < 0.07


def test_same_seed_gives_the_same_line_and_fees_lower_it():
    prices = walk(100)
    assert luck_on_path(prices, FEE).line_pct == luck_on_path(prices, FEE).line_pct < luck_on_path(prices).line_pct


def test_p_value_counts_the_player_and_every_tie():
    luck = Luck.among(range(99))
    assert (luck.p_value(98), luck.p_value(500), luck.p_value(-1)) == (0.02, 0.01, 1)
    assert luck.score(500) == 2


def test_flat_market_makes_nobody_skilled():
    luck = luck_on_path([5] * 30)
    assert (luck.score(0), luck.is_beaten_by(0)) == (0, False)


def test_bootstrap_line_follows_from_the_past_volatility():
    past = walk(2000, spread=0.01)
    spread = 0.01 * np.sqrt(2 / 3 * 100)
    expected_pct = np.expm1(1.645 * spread - spread**2 / 2) * 100
    assert luck_by_bootstrap(past, 100).line_pct == pytest.approx(expected_pct, rel=0.06)


def test_bootstrap_refuses_a_short_past():
    with pytest.raises(ScoringError, match="60 days"):
        luck_by_bootstrap(walk(30), 100)


def test_allocators_with_no_skill_beat_their_line_one_time_in_twenty():
    prices = walk((20, 4), spread=0.02)
    draws = np.random.default_rng(3).exponential(size=(4000, 20, 5))
    stays = np.random.default_rng(4).random((4000, 19)) > 1 / np.resize([1, 5, 20], (4000, 1))
    draws[:, 1:][stays] = np.nan
    totals = score_portfolio(prices, (draws / draws.sum(axis=2, keepdims=True))[..., 1:], FEE).totals_pct
    assert (totals > luck_of_allocators(prices, FEE).line_pct).mean() == pytest.approx(0.05, abs=0.012)
