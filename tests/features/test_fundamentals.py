from datetime import date
from types import SimpleNamespace

import pytest

from schemas.rules import DEFAULT
from tasks.features.fundamentals import read_fundamentals
from tasks.features.statements import read_statements
from tests.support.features import TODAY, bars, filing, quarters, series

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
STEADY = [100] * 10


def read(rows, closes=(1000,) * 100, *, filings=(), warning=None, checkable=True, fresh=True):
    stock, company = series(bars(closes, spread=0, listed_shares=4)), SimpleNamespace(date=TODAY, warning=warning)
    return read_fundamentals(stock, read_statements(rows, TODAY), company, filings, checkable, fresh, DEFAULT)


@pytest.mark.parametrize(
    ("year_ago", "this_year", "trend", "yoy_pct"),
    [
        ((100, 100), (120, 130), "가속", 30),
        ((100, 100), (120, 129), "유지", 29),
        ((100, 100), (120, 111), "유지", 11),
        ((100, 100), (120, 110), "감속", 10),
        ((100, 100), (200, 140), "유지", 40),
        ((1000, 1000), (1062, 1162), "가속", 16.2),
        ((100, 100), (50, 99), "감속", -1),
        ((100, 100), (50, 100), "유지", 0),
        ((100, 100), (120, -10), "적자전환", -110),
        ((100, -50), (120, 10), "흑자전환", None),
        ((100, -50), (120, -10), "적자지속", None),
        ((100, 0), (120, 10), None, None),
        ((100, 0), (120, 0), None, None),
        ((100, ...), (120, 130), None, None),
        ((100, 100), (..., 130), None, 30),
        ((100, 100), (None, 130), None, 30),
        ((100, 100), (..., 90), "감속", -10),
        ((-100, 100), (120, 130), "유지", 30),
    ],
)
def test_the_profit_trend_compares_this_quarters_growth_with_the_last(year_ago, this_year, trend, yoy_pct):
    earnings = read(quarters([*year_ago, 100, 100, *this_year])).earnings
    assert (earnings.trend, earnings.op_yoy_pct) == (trend, yoy_pct)


def test_a_quarter_without_operating_income_is_not_the_latest_and_alone_is_no_data():
    assert read(quarters([100, 100, None])).earnings.period_end == date(2025, 12, 31)
    assert read(quarters([None])) is None


def test_statements_lapse():
    assert read(quarters([100, ..., ...]))
    assert read(quarters([100, ..., ..., ...])) is None


def test_two_bases_are_never_mixed():
    def latest(*groups):
        rows = sorted((row for group in groups for row in group), key=lambda row: (row.period_end, row.basis))
        earnings = read(rows).earnings
        return earnings.basis, earnings.op_yoy_pct

    separate = quarters([10, 10, 10, 10, 20], basis="separate")
    assert latest(quarters([100] * 5), separate) == ("consolidated", 0)
    assert latest(quarters([100] * 4 + [...]), separate) == ("separate", 100)


@pytest.mark.parametrize(
    ("operating", "changes", "jumped"),
    [
        ([100, 1, 1, 1, 130], {}, True),
        ([100, 1, 1, 1, 129], {}, False),
        ([-100, 1, 1, 1, 130], {}, False),
        ([100, -1, 1, 1, 130], {}, False),
        ([100, 1, 1, ..., 130], {}, False),
        ([100, 1, 1, 1, 130], {"revenue_krw": 500}, False),
    ],
)
def test_an_earnings_jump_needs_every_part(operating, changes, jumped):
    assert read_statements(quarters(operating, **changes), TODAY).jumped(30) is jumped


@pytest.mark.parametrize(
    ("changes", "name", "value"),
    [
        ({"net_income_krw": 50}, "PER", 20),
        ({"net_income_krw": -1}, "POR", 10),
        ({"net_income_krw": None}, "POR", 10),
        ({"net_income_krw": 0, "operating_income_krw": -1}, "PBR", 0.8),
    ],
)
def test_the_multiple_is_on_the_first_positive_base(changes, name, value):
    multiple = read(quarters(STEADY, **changes)).earnings.multiple
    assert (multiple.name, multiple.value, multiple.percentile, multiple.grade) == (name, value, 50, "적정")


@pytest.mark.parametrize(
    ("cheaper_days", "grade"),
    [(24, "저평가"), (25, "적정"), (74, "적정"), (75, "고평가"), (94, "고평가"), (95, "극단")],
)
def test_valuation_is_graded_against_its_own_history(cheaper_days, grade):
    closes = [900] * cheaper_days + [1100] * (98 - cheaper_days) + [1000] * 2
    multiple = read(quarters(STEADY), closes).earnings.multiple
    assert (multiple.percentile, multiple.grade) == (cheaper_days + 1, grade)


def test_each_past_day_is_valued_on_what_had_been_published():
    assert read(quarters([*STEADY, 500])).earnings.multiple.percentile == 1


@pytest.mark.parametrize(("close", "grade"), [(10_000, None), (10_010, "극단")])
def test_a_short_history_has_no_grade_unless_over_a_hundred_times(close, grade):
    assert read(quarters(STEADY), [close] * 59).earnings.multiple.grade == grade


@pytest.mark.parametrize(
    ("options", "changes", "red_flag"),
    [
        ({}, {}, False),
        ({"checkable": False}, {}, None),
        ({"checkable": False, "warning": "투자주의,투자경고"}, {}, True),
        ({"warning": "투자주의"}, {}, False),
        ({"filings": [filing("embezzlement")]}, {}, True),
        ({"filings": [filing("dilution", 1, 10)]}, {}, True),
        ({"filings": [filing("dilution", 1, 9.9)]}, {}, False),
        ({"filings": [filing("dilution", 30, 6), filing("dilution", 1, 4)]}, {}, True),
        ({"filings": [filing("dilution")]}, {}, None),
        ({}, {"capital_stock_krw": 10_000}, True),
        ({}, {"capital_stock_krw": 9999}, False),
        ({}, {"equity_krw": -1}, True),
    ],
)
def test_a_red_flag_is_cited_and_its_absence_is_known_only_when_all_was_checked(options, changes, red_flag):
    found = read(quarters(STEADY, **changes), **options)
    assert found.red_flag is red_flag
    assert bool(found.red_flag_detail) == bool(red_flag)


def test_a_red_flag_is_data_without_statements():
    assert read([], warning="관리종목").red_flag


@pytest.mark.parametrize(
    ("options", "lacks"),
    [
        ({}, None),
        ({"checkable": False, "fresh": False}, "공시"),
        ({"fresh": False}, "시장경보"),
        ({"fresh": False, "warning": "관리종목"}, None),
        ({"filings": [filing("dilution")]}, "증자·사채 규모"),
    ],
)
def test_an_unknown_red_flag_names_what_it_lacks(options, lacks):
    assert read(quarters(STEADY), **options).red_flag_lacks == lacks
