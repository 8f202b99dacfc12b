from copy import copy
from datetime import date
from itertools import permutations

import pytest

from schemas.costs import Costs, sell_tax_pct
from schemas.rules import DEFAULT
from schemas.slots import Slot
from tasks.tracking import shares_for
from tests.support.paper_desk import CALENDAR, CODE, PASS, QUIET, WAIT, PaperDesk, candidate, day, panel_of, untraded

TO_TARGET = (10_500, 11_600, 10_400, 11_400)


def played(*bars, **market):
    desk = PaperDesk(panel=panel_of({CODE: bars}, **market))
    desk.run(0, candidate())
    desk.run(len(bars))
    return desk


@pytest.mark.parametrize(
    ("traded_on", "tax_pct"),
    [
        (date(2020, 12, 28), 0.25),
        (date(2020, 12, 29), 0.23),
        (date(2022, 12, 27), 0.23),
        (date(2022, 12, 28), 0.20),
        (date(2024, 6, 3), 0.18),
        (date(2025, 12, 26), 0.15),
        (date(2025, 12, 29), 0.20),
        (date(2027, 3, 2), 0.20),
    ],
)
def test_the_sell_tax_is_that_of_the_year_of_settlement(traded_on, tax_pct):
    assert sell_tax_pct(traded_on, CALENDAR) == tax_pct


def test_a_flat_round_trip_loses_its_costs():
    costs = Costs(DEFAULT.tracking, CALENDAR)
    assert (costs.received_krw(100, day(0)) / costs.paid_krw(100) - 1) * 100 == pytest.approx(-0.42951, abs=1e-5)


@pytest.mark.parametrize(
    ("changes", "shares"),
    [
        ({}, 714),
        ({"chart": {"sl": 10_000}}, 980),
        ({"adv20_krw": 1.02e8}, 100),
        ({"flow": {"positioning_extreme": True}, "environment": {"macro_regime": "risk_off"}}, 357),
        ({"fundamentals": {"red_flag": None}}, 0),
        ({"adv20_krw": None}, 0),
        ({"adv20_krw": float("nan")}, 0),
        ({"chart": {"sl": 10_200}}, 0),
        ({"chart": {"buy_limit": None}}, 0),
        (WAIT, 0),
    ],
)
def test_the_size_is_the_least_of_three_limits_at_the_buy_limit(changes, shares):
    assert shares_for(candidate(**changes), 100_000_000, DEFAULT) == shares


def test_an_open_at_the_buy_limit_fills_and_pays_costs():
    desk = played((10_200, 10_300, 10_100, 10_250))
    [bought] = desk.of_kind("buy")
    assert (bought.day, bought.price, bought.shares, bought.cash_krw) == (day(1), 10_200, 714, -7_291_175)
    assert desk.book.equity_krw == 100_000_000 - 7_291_175 + 714 * 10_250
    assert desk.book.followed_codes() == [CODE]


@pytest.mark.parametrize(
    ("bar", "why"),
    [
        ((10_210, 10_300, 9_900, 10_000), "매수 상한 10,200원 초과"),
        ((9_500, 10_000, 9_400, 10_000), "손절가 9,500원 이하"),
        ((13_000,) * 4, "상한가 잠김"),
        (untraded(10_000), "거래 없음"),
        (None, "시세 없음"),
    ],
)
def test_an_order_that_cannot_fill_at_its_open_lapses_for_good(bar, why):
    desk = played(bar, QUIET)
    assert why in desk.of_kind("lapse")[0].reason
    assert (desk.book.orders, desk.book.positions, desk.book.cash_krw) == ((), (), 100_000_000)


def test_a_stop_sells_at_its_price_net_of_costs():
    desk = played(QUIET, (9_800, 9_900, 9_500, 9_900))
    assert desk.sales == [(day(2), "stop", 9_500, 714)]
    assert desk.book.totals.realised_krw == desk.book.totals.cash_flow_krw == 6_761_634 - 7_148_211
    assert desk.book.totals.mean_return_pct == pytest.approx(-5.408, abs=1e-3)
    assert (desk.book.stocks[0].stage, desk.book.followed_codes()) == ("종료", [])


@pytest.mark.parametrize(
    ("bars", "sales"),
    [
        pytest.param([(10_000, 10_000, 9_400, 9_600)], [(1, "stop", 9_500, 714)], id="on the day of entry"),
        pytest.param([QUIET, (9_000, 9_900, 8_900, 9_800)], [(2, "stop", 9_000, 714)], id="a gap fills at the open"),
        pytest.param([QUIET, (10_000, 12_000, 9_400, 11_900)], [(2, "stop", 9_500, 714)], id="the stop wins"),
        pytest.param([QUIET, (7_000, 7_500, 7_000, 7_000)], [(2, "stop", 7_000, 714)], id="a limit-down that opens"),
        pytest.param(
            [QUIET, (7_000,) * 4, (4_900,) * 4, untraded(4_900), (5_000, 5_200, 4_800, 5_100)],
            [(5, "stop", 5_000, 714)],
            id="a locked limit-down and a halt do not fill",
        ),
        pytest.param([QUIET, (500,) * 4], [(2, "stop", 500, 714)], id="liquidation has no limit"),
        pytest.param([QUIET, TO_TARGET], [(2, "target", 11_500, 357)], id="half at the target"),
        pytest.param([QUIET, (12_000, 12_100, 11_800, 12_000)], [(2, "target", 12_000, 357)], id="a gap over it"),
        pytest.param(
            [QUIET, TO_TARGET, TO_TARGET, (11_000, 11_100, 10_000, 10_900)],
            [(2, "target", 11_500, 357), (4, "stop", 10_000, 357)],
            id="then a stop at the entry",
        ),
        pytest.param(
            [QUIET, (10_000, 11_500, 9_800, 9_900)],
            [(2, "target", 11_500, 357), (2, "stop", 10_000, 357)],
            id="even on the same day",
        ),
        pytest.param([QUIET, (9_900, 11_500, 9_800, 11_000)], [(2, "target", 11_500, 357)], id="not on an earlier low"),
        pytest.param(
            [QUIET, TO_TARGET, (11_000, 11_000, 10_100, 10_100), (10_300, 10_400, 10_200, 10_300)],
            [(2, "target", 11_500, 357), (4, "trail", 10_300, 357)],
            id="or a close under MA10",
        ),
        pytest.param([QUIET, (9_900, 9_900, 9_600, 9_600), QUIET], [], id="which waits for the target"),
        pytest.param([QUIET] * 40, [], id="day 40 is held"),
        pytest.param([QUIET] * 42, [(41, "time", 10_000, 714)], id="and sold at the next open"),
    ],
)
def test_each_exit_rule_sells_the_known_shares_at_the_known_price(bars, sales):
    assert played(*bars).sales == [(day(n), *rest) for n, *rest in sales]


@pytest.mark.parametrize(
    ("changes", "sales"),
    [
        ({"fundamentals": {"red_flag": True}}, [(day(2), "red_flag", 9_900, 714)]),
        ({"flow": {"pattern": "폭탄"}}, [(day(2), "dumping", 9_900, 714)]),
        (PASS, []),
        ({"chart": None}, []),
        ({}, []),
    ],
)
@pytest.mark.parametrize(("n", "slot"), [(1, Slot.EVENING), (2, Slot.MORNING)])
def test_a_position_leaves_on_a_red_flag_or_dumping_and_ignores_verdicts(changes, sales, n, slot):
    desk = PaperDesk(QUIET, (9_900, 10_000, 9_800, 10_000))
    desk.run(0, candidate())
    assert desk.run(n, candidate(**changes), slot=slot).orders == ()
    desk.run(2)
    assert desk.sales == sales


def test_levels_and_shares_follow_a_split_and_the_moving_average_too():
    desk = played(QUIET, (2_000, 2_020, 1_980, 2_000, 2_000), (2_100, 2_300, 2_100, 2_250), (2_250,) * 4)
    [position] = desk.book.positions
    assert desk.sales == [(day(3), "target", 2_300, 1_785)]
    assert (position.shares, position.stop, position.exit_due) == (1_785, 2_000, None)


def test_a_merger_of_shares_pays_out_the_fraction_and_changes_no_wealth():
    desk = played(QUIET, (100_000,) * 5)
    [position] = desk.book.positions
    assert (position.shares, position.stop, position.target, position.return_pct) == (71, 95_000, 115_000, 0)
    assert desk.of_kind("split")[0].cash_krw == 40_000
    assert desk.book.equity_krw == played(QUIET, QUIET).book.equity_krw


def test_an_order_follows_a_split_on_its_own_day():
    [position] = played((2_000,) * 5).book.positions
    assert (position.shares, position.entry_price, position.stop) == (3_570, 2_000, 1_900)


def test_a_split_among_missing_bars_is_no_crash():
    desk = played(QUIET, None, (2_000,) * 5, listed_shares={3: 5_000_000})
    assert (desk.sales, desk.book.positions[0].shares) == ([], 3_570)


def test_a_stock_whose_bars_end_is_written_off_with_no_price_and_no_return():
    assert played(QUIET, *[None] * 19).book.positions[0].close_day == day(1)
    desk = played(QUIET, *[None] * 20)
    assert [(each.kind, each.price) for each in desk.events[2:]] == [("no_bar", None), ("write_off", None)]
    assert (desk.book.positions, desk.book.totals.closed, desk.book.totals.written_off_krw) == ((), 0, 7_148_211)


def test_the_last_verdict_before_the_open_trades():
    desk = PaperDesk(QUIET, QUIET)
    desk.run(0, candidate())
    assert desk.run(0, candidate(), slot=Slot.EVENING).events == ()
    assert [each.kind for each in desk.run(1, candidate(**WAIT), slot=Slot.MORNING).events] == ["wait", "cancel"]
    assert desk.run(1, candidate()).positions == ()
    desk.run(1, candidate(flow={"positioning_extreme": True}), slot=Slot.EVENING)
    assert desk.run(2).positions[0].shares == 357


def test_when_a_bar_is_late_a_later_verdict_changes_no_fill():
    desk = PaperDesk(panel=panel_of({CODE: [QUIET]}, absent=[1]))
    desk.run(0, candidate())
    assert desk.run(2, candidate(**PASS), slot=Slot.MORNING).settled_through == day(0)
    desk.panel = panel_of({CODE: [QUIET, QUIET]})
    assert desk.run(2).positions[0].entered_on == day(1)


def test_cash_goes_to_the_highest_scores_and_never_below_zero():
    codes = [f"0000{n:02}" for n in range(12)]
    desk = PaperDesk(panel=panel_of({code: [(10_200,) * 4] for code in codes}))
    pool = [candidate(code, chart={"sl": 10_000, "confidence": n / 12}) for n, code in enumerate(codes)]
    assert [each.shares for each in desk.run(0, *pool).orders] == [972] + [980] * 9
    assert [each.code for each in desk.of_kind("no_order")] == ["000001", "000000"]
    assert 0 <= desk.run(1).cash_krw < 10_200
    desk.capital_krw = 1_000_000
    assert desk.run(1, slot=Slot.EVENING).cash_krw == 0


def test_a_position_that_is_spun_off_leaves_at_its_last_close_with_no_return():
    desk = played(QUIET, *[untraded(10_000)] * 2, (6_700,) * 5, listed_shares={4: 904_000})
    assert (desk.sales, desk.book.positions, desk.book.totals.closed) == ([], (), 0)
    assert desk.book.equity_krw == played(QUIET).book.equity_krw


BARS = [QUIET, None, TO_TARGET, (9_800, 9_900, 9_000, 9_900), (2_000,) * 5, (10_300,) * 4]


@pytest.mark.parametrize("lead", [[], [QUIET]])
def test_a_late_or_corrected_bar_leaves_the_book_as_if_it_had_been_right_at_once(lead):
    def state(desk):
        return desk.book.positions, sum(each.cash_krw for each in desk.events)

    for first, right in permutations([played(*lead, bar) for bar in BARS], 2):
        desk = copy(first)
        desk.events = list(first.events)
        desk.panel = right.panel
        desk.run(len(lead) + 1, slot=Slot.EVENING)
        assert state(desk) == state(right)
        assert dict(desk.book.totals) == pytest.approx(dict(right.book.totals))
        assert desk.run(len(lead) + 2, slot=Slot.MORNING).events == ()


def test_a_withdrawn_stop_restores_the_position_with_its_flag_and_cancels_a_new_order():
    desk = PaperDesk(QUIET, (9_800, 9_900, 9_000, 9_900))
    desk.run(0, candidate())
    desk.run(2, candidate())
    desk.panel = panel_of({CODE: [QUIET, QUIET]})
    book = desk.run(2, candidate(flow={"pattern": "폭탄"}), slot=Slot.EVENING)
    assert [each.kind for each in book.events if each.kind != "cancel"] == ["void", "exit_due"] and not book.orders
    desk.panel = panel_of({CODE: [QUIET, (9_900, 10_000, 9_800, 10_000), QUIET]})
    assert desk.run(3).events[0].rule == "dumping"
