from datetime import date

import numpy as np

from schemas.calendar import in_seoul
from tests.support.lake import CALENDAR, FRIDAY, LATER, THURSDAY, TUESDAY, WEDNESDAY, bar, put
from warehouse.as_of import History


def panel(home, cutoff=LATER, codes=None):
    return History(home, CALENDAR).as_of(cutoff).panel(date(2026, 5, 1), FRIDAY, codes)


def market(day, stocks=20):
    return [bar(day, f"1{n:04}0", n * 100 + day.day) for n in range(stocks)]


def test_each_cell_holds_its_own_stock_and_day_up_to_the_cutoff(home):
    put(home, market(FRIDAY) + market(THURSDAY) + market(WEDNESDAY))
    seen = panel(home, in_seoul(FRIDAY, 7, 30), ["100070", "100020"])
    assert (seen.days, seen.codes, seen.missing_days) == ([WEDNESDAY, THURSDAY], ["100020", "100070"], [FRIDAY])
    assert seen.close.tolist() == [[213, 713], [214, 714]]
    assert seen.name(0, 1) == "회사100070"


def test_a_fraction_of_the_market_is_a_missing_day_and_one_absent_stock_is_nan(home):
    put(home, market(TUESDAY) + market(WEDNESDAY, 10) + market(FRIDAY, 19))
    seen = panel(home)
    assert (seen.days, seen.missing_days) == ([TUESDAY, FRIDAY], [WEDNESDAY, THURSDAY])
    assert np.isnan(seen.close[1, 19])
    assert seen.bar("100190", FRIDAY) is seen.bar("100000", WEDNESDAY) is None


def test_an_untraded_day_carries_its_close_into_open_high_and_low(home):
    put(home, [bar(FRIDAY, open=0, high=0, low=0, volume=0, value_krw=0)])
    assert panel(home).bar("100010", FRIDAY)[1:5] == (1000,) * 4


def test_a_reset_base_is_an_adjustment_and_a_rounded_one_is_not(home):
    put(home, [bar(WEDNESDAY, close=3995), bar(THURSDAY, close=39950), bar(FRIDAY, close=40000, base_price=39953)])
    assert panel(home).adjustment[:, 0].tolist() == [1, 10, 1]


def test_trading_on_a_missing_day_is_not_taken_for_an_adjustment(home):
    put(home, [bar(WEDNESDAY), bar(FRIDAY, close=1200), bar(WEDNESDAY, "100020"), bar(FRIDAY, "100020", 5000)])
    assert panel(home).adjustment[1].tolist() == [1, 5]


def test_an_empty_lake_gives_an_empty_panel(home):
    seen = panel(home)
    assert (seen.days, seen.close.shape, seen.bar("100010", FRIDAY)) == ([], (0, 0), None)
