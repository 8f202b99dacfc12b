"""Every day trades 1,000 shares, so 30 net shares a day is an N5 of 3%."""

import pytest

from schemas.rules import DEFAULT
from tasks.features.flow import read_flow
from tests.support.features import UNTRADED, ago, bars, before_a_split, flows, series

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
FLAT = [10_000] * 80


def flow(rows, closes=FLAT, **options):
    return read_flow(series(bars(closes, **options)), rows, DEFAULT.flow)


@pytest.mark.parametrize(
    ("earlier", "last_five", "tail", "pattern"),
    [
        (0, [-100] * 5, [9500] * 5, "폭탄"),
        (0, [-100] * 5, [9510] * 5, "혼조"),
        (0, [-100] * 4 + [-99], [9500] * 5, "혼조"),
        (0, [-30] * 5, [11_000] * 20, "차익실현"),
        (0, [-30] * 5, [11_000] * 21, "혼조"),
        (0, [-30] * 5, [11_500] * 5, "차익실현"),
        (0, [30] * 5, [11_500] * 5, "추격"),
        (0, [30] * 5, [11_490] * 5, "매집"),
        (-20, [30] * 5, [], "전환"),
        (20, [-30] * 5, [], "전환"),
        (-10, [30] * 5, [], "혼조"),
        (0, [30] * 4 + [29], [], "혼조"),
        (0, [50, 50, 50, 0, 0], [], "매집"),
        (0, [75, 75, 0, 0, 0], [], "혼조"),
    ],
)
def test_the_first_pattern_that_matches_wins_from_its_exact_threshold(earlier, last_five, tail, pattern):
    assert flow(flows([earlier] * 15 + last_five), FLAT + tail).pattern == pattern


def test_a_pattern_that_needs_twenty_days_is_unknown_without_them():
    found = flow(flows([30] * 19))
    assert (found.n5_pct, found.n20_pct, found.foreign_20d_shares, found.pattern) == (3, None, None, None)
    assert flow(flows([1] * 19)).pattern == "혼조"


@pytest.mark.parametrize(("institution", "dual_buy"), [([5] * 5, True), ([5] * 4 + [4], False)])
def test_dual_buy_needs_half_a_percent_from_each_group(institution, dual_buy):
    assert flow(flows([100] * 5, institution)).dual_buy is dual_buy


def test_every_window_ends_on_the_last_day_with_flows():
    found = flow(flows([10, 20, 30, 40, 50], last=1), [*FLAT, 13_000], at={0: {"volume": 10**6}})
    assert (found.day, found.n1_pct, found.n5_pct, found.r5_pct, found.streak) == (ago(1), 5, 3, 0, 5)
    assert found.foreign_5d_krw == 150 * 10_000


def test_flows_that_are_stale_short_holed_or_untraded_are_no_flows():
    holed = [row for row in flows([30] * 20) if row.date != ago(4)]
    assert flow(flows([30] * 20, last=3))
    assert [flow(rows) for rows in ([], flows([30] * 4), flows([30] * 20, last=4), holed)] == [None] * 4
    assert flow(flows([0] * 20), at=dict.fromkeys(range(5), UNTRADED)) is None


def test_a_day_without_bars_is_skipped_not_the_end_of_the_flows():
    rows = [row for row in bars(FLAT) if row["date"] != ago(2)]
    found = read_flow(series(rows), flows([30] * 22 + [999, 30, 30]), DEFAULT.flow)
    assert (found.n5_pct, found.n20_pct) == (3, 3)


@pytest.mark.parametrize(
    ("net", "extreme"),
    [([1] * 59 + [500], True), ([1] * 60, False), ([1] * 59 + [-500], False), ([1] * 58 + [500], None)],
)
def test_positioning_needs_forty_earlier_values_of_n20(net, extreme):
    assert flow(flows(net)).positioning_extreme is extreme


@pytest.mark.parametrize(("listed", "extreme"), [(4999, True), (5000, None)])
def test_turning_over_every_share_is_extreme_with_no_history(listed, extreme):
    assert flow(flows([1] * 5), listed_shares=listed).positioning_extreme is extreme


@pytest.mark.parametrize("ratio", [2, 5, 10])
def test_a_split_changes_no_figure(ratio):
    before = flows([100 // ratio] * 17 + [100] * 3, [10 // ratio] * 17 + [10] * 3)
    split = read_flow(series(before_a_split(bars(FLAT), 2, ratio)), before, DEFAULT.flow)
    assert split == flow(flows([100] * 20, [10] * 20))
