import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tasks.scoring import accounting, self_checks
from tasks.scoring.accounting import FeeRates, ScoringError
from tasks.scoring.luck import luck_by_bootstrap, luck_of_allocators, luck_on_path
from tasks.scoring.metrics import measure
from tasks.scoring.odds import Luck
from tasks.scoring.scorer import score_portfolio, score_positions

NAN = np.nan
SAWTOOTH = [100, 110] * 5 + [100]
bars = st.lists(st.tuples(st.floats(50, 90), st.floats(-1, 1)), min_size=3, max_size=30)


@pytest.mark.parametrize(
    ("positions", "growth"),
    [([1] * 11, 1), ([-1] * 11, (0.9 * 12 / 11) ** 5), ([1, -1] * 5 + [1], (1.1 * 12 / 11) ** 5)],
)
def test_sawtooth_gives_its_closed_form(positions, growth):
    assert score_positions(SAWTOOTH, positions).curve[-1] == pytest.approx(growth)


def test_long_in_a_rise_equals_short_in_the_mirrored_fall():
    long = score_positions(1.01 ** np.arange(21), np.ones(21))
    short = score_positions(0.99 ** np.arange(21), -np.ones(21))
    assert long.return_pct == pytest.approx(short.return_pct) == pytest.approx((1.01**20 - 1) * 100)


def test_flat_market_earns_exactly_nothing_and_flipping_pays_the_fees():
    assert score_positions([7] * 4, [1, -1, 1, -1]).return_pct == 0
    paying = score_positions([7] * 4, [1, -1, 1, -1], FeeRates.flat(0.06))
    assert (paying.turnover, paying.fees_pct) == pytest.approx((5, 0.3))
    assert paying.curve[-1] == pytest.approx(0.9994 * 0.9988**2)


def test_costs_may_differ_by_side_and_by_day():
    costs = FeeRates(0.001, np.array([0.1, 0.02, 0.3]))
    assert score_positions([5, 5, 5], [1, 0, 0], costs).fees.tolist() == [0.001, 0.02]


def test_ruined_short_stays_at_zero():
    assert score_positions([10, 30, 90, 10], [-1] * 4).curve.tolist() == [1, 0, 0, 0]


def test_one_price_has_nothing_to_score():
    assert score_positions([10], [1], FeeRates.flat(1)).curve.tolist() == [1]


@given(bars)
def test_later_prices_and_positions_change_no_earlier_return(rows):
    prices, positions = np.array(rows).T
    whole = score_positions(prices, positions, FeeRates.flat(0.1)).returns
    assert score_positions(prices[:-1], positions[:-1], FeeRates.flat(0.1)).returns.tolist() == whole[:-1].tolist()


@pytest.mark.parametrize(
    ("prices", "positions"), [([1, NAN], [0, 0]), ([1, 0], [0, 0]), ([1, 2], [NAN, 0]), ([1, 2], [1]), ([], [])]
)
def test_bad_prices_or_positions_are_refused(prices, positions):
    with pytest.raises(ScoringError):
        score_positions(prices, positions)


def test_portfolio_left_alone_equals_its_shares():
    outcome = score_portfolio([[10, 20], [20, 10], [30, 40]], [[0.5, 0.25], [NAN, NAN], [NAN, NAN]])
    assert outcome.curve == pytest.approx([1, 1 + 0.125 + 0.25, 1.5 + 0.5 + 0.25])
    assert outcome.turnover == 0.75


def test_restoring_drifted_weights_is_a_trade():
    outcome = score_portfolio([[10, 10], [30, 10], [30, 10]], [[0.5, 0.5]] * 3, FeeRates(0.01, 0.02))
    assert outcome.traded == pytest.approx([1, 0.5])
    assert outcome.fees == pytest.approx([0.01, 0.25 * 0.01 + 0.25 * 0.02])


def test_missing_price_neither_sells_a_holding_nor_frees_its_cash():
    outcome = score_portfolio([[10, 10], [NAN, 10], [12, 20]], [[0.75, 0], [0, 1], [0, 1]])
    assert outcome.return_pct == pytest.approx(0.75 * 20 + 0.25 * 100)


def test_asset_is_not_bought_before_its_first_price():
    assert score_portfolio([[NAN], [10], [11]], [[1], [1], [1]]).returns == pytest.approx([0, 0.1])


@pytest.mark.parametrize("weights", [[25, 40], [0.7, 0.7], [-0.1, 0.5], [np.inf, 0]])
def test_weights_that_borrow_or_go_short_are_refused(weights):
    with pytest.raises(ScoringError, match="sum to at most 1"):
        score_portfolio([[1, 1], [2, 2]], [weights] * 2)


def test_many_portfolios_at_once_score_as_each_alone():
    random = np.random.default_rng(1)
    prices, weights = random.uniform(5, 9, (6, 3)), random.uniform(0, 0.3, (4, 6, 3))
    alone = [score_portfolio(prices, each, FeeRates.flat(0.1)).return_pct for each in weights]
    assert score_portfolio(prices, weights, FeeRates.flat(0.1)).totals_pct == pytest.approx(alone)


@pytest.mark.parametrize(
    ("owner", "name", "broken"),
    [
        (accounting, "step_returns", lambda prices: np.roll(prices[1:] / prices[:-1] - 1, 1, axis=0)),
        (accounting, "_fees", lambda change, buy, sell: change * 0),
        (Luck, "score", lambda luck, value: luck.p_value(value)),
    ],
)
def test_broken_scorer_stops_every_kind_of_scoring(monkeypatch, owner, name, broken):
    monkeypatch.setattr(owner, name, broken)
    self_checks.verify.cache_clear()
    for scoring in (
        lambda: score_positions([1, 2], [1, 1]),
        lambda: score_portfolio([[1], [2]], [[1], [1]]),
        lambda: measure([0.1]),
        lambda: luck_on_path([1, 2]),
        lambda: luck_by_bootstrap([1] * 99, 5),
        lambda: luck_of_allocators([[1], [2]]),
    ):
        with pytest.raises(ScoringError, match="Scoring stopped"):
            scoring()
