from datetime import date

import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from schemas.ticks import lower_limit, round_down, round_up, tick, upper_limit


@pytest.mark.parametrize(
    ("price", "below", "at"),
    [(2_000, 1, 5), (5_000, 5, 10), (20_000, 10, 50), (50_000, 50, 100), (200_000, 100, 500), (500_000, 500, 1_000)],
)
def test_the_tick_widens_exactly_at_each_step(price, below, at):
    assert (tick(price - 1), tick(price)) == (below, at)


@pytest.mark.parametrize(("base", "upper", "lower"), [(65_600, 85_200, 46_000), (1_999, 2_595, 1_400), (1, 1, 1)])
def test_limits_have_their_known_values(base, upper, lower):
    assert (upper_limit(base), lower_limit(base)) == (upper, lower)


def test_float_noise_does_not_cost_a_tick():
    assert (round_down(4_999.9999999), round_up(1_100 * 1.1)) == (5_000, 1_210)


@given(st.integers(100, 300_000_000))
def test_rounding_gives_the_nearest_valid_prices(hundredths):
    price = hundredths / 100
    low, high = round_down(price), round_up(price)
    assert low <= price <= high <= low + tick(low)
    assert low % tick(low) == high % tick(high) == 0


@given(st.integers(1, 3_000_000).map(round_down))
def test_limits_are_valid_prices_within_thirty_percent(base):
    lower, upper = lower_limit(base), upper_limit(base)
    assert 7 * base <= 10 * lower <= 10 * upper <= 13 * base
    assert lower % tick(lower) == upper % tick(upper) == 0


@pytest.mark.parametrize(("day", "count"), [(12, 14), (13, 28), (14, 13), (15, 9)])
def test_the_real_limit_ups_are_counted_exactly(shared, day, count):
    bars = pq.read_table(shared / "market" / "bars.parquet", filters=[("date", "=", date(2026, 5, day))]).to_pylist()
    assert sum(row["close"] == upper_limit(row["base_price"]) > row["base_price"] for row in bars) == count
