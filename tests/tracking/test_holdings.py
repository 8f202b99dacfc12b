from dataclasses import replace

import pytest

from schemas.calendar import in_seoul
from schemas.rules import DEFAULT
from schemas.slots import Slot
from schemas.tracking import Book
from schemas.user_files import Holding
from tasks.features.published import Published
from tasks.tracking import settle
from tests.support.paper_desk import CALENDAR, CODE, PASS, QUIET, PaperDesk, candidate, day, panel_of, untraded

DIP = (9_800, 10_000, 8_900, 10_000)
SPLIT = (2_000,) * 5
FLAGGED = {"fundamentals": {"red_flag": True, "red_flag_detail": "관리종목"}}
DUMPED = {"flow": {"pattern": "폭탄"}}
STANDS = "보유 내역을 고칠 때까지 유지"
HALT = [untraded(10_000)] * 3


def held(**changes):
    return Holding(**{"code": CODE, "quantity": 100, "cost": 8_000, "stop": 9_000} | changes)


def status(desk, n, holding=None, slot=Slot.POST_MARKET, **changes):
    desk.holdings = [holding] if holding else desk.holdings or [held()]
    return desk.run(n, candidate(**PASS | changes), slot=slot).holdings[0]


def test_a_quiet_holding_shows_its_figures_and_touches_no_paper():
    desk = PaperDesk(QUIET)
    found = status(desk, 0)
    assert (found.action, found.name, found.close) == ("HOLD", "종목000010", 10_000)
    assert (found.return_pct, found.stop_distance_pct) == pytest.approx((25, -10))
    assert (desk.book.followed_codes(), desk.book.positions, desk.events) == ([CODE], (), [])
    desk.holdings = []
    assert desk.run(1).holdings == ()


def test_what_is_not_set_or_not_known_is_named():
    found = status(PaperDesk(QUIET), 0, held(stop=None), flow=None, fundamentals={"red_flag": None})
    assert (found.action, found.reason, found.stop_distance_pct) == ("HOLD", "손절가 미설정; 공시·수급 미확인", None)


def test_a_touched_stop_stands_through_a_recovery_until_an_edit():
    desk = PaperDesk(DIP, QUIET, QUIET)
    status(desk, 0)
    found = status(desk, 2)
    assert (found.action, found.reason, found.quantity) == ("SELL", f"03-23 손절가 9,000원 도달; {STANDS}", 100)
    assert status(desk, 3, held(stop=8_500)).action == "HOLD"


@pytest.mark.parametrize(("edit", "action"), [({"quantity": 50}, "SELL"), ({"stop": 8_950}, "HOLD")])
def test_a_touch_not_yet_shown_is_dropped_only_if_that_stop_was_changed(edit, action):
    desk = PaperDesk(DIP)
    status(desk, 0)
    assert status(desk, 1, held(**edit)).action == action


def test_at_first_sight_only_the_close_is_held_against_the_stop():
    assert status(PaperDesk(DIP), 1).action == "HOLD"
    found = status(PaperDesk(QUIET), 0, held(stop=10_500))
    assert (found.action, found.reason) == ("SELL", f"03-20 종가 10,000원, 이미 손절가 10,500원 이하; {STANDS}")


def test_the_target_asks_for_half_then_raises_the_stop_and_trails():
    high = (11_000, 11_600, 10_900, 11_400)
    desk = PaperDesk(high, high, (11_000, 11_000, 10_100, 10_100))
    status(desk, 0, held(cost=9_800, target=11_500))
    assert (status(desk, 1).action, desk.book.holdings[0].stop) == ("TRIM", 9_800)
    assert status(desk, 2, held(cost=9_800, target=11_500, quantity=50)).action == "HOLD"
    assert [each.rule for each in status(desk, 3).signals] == ["trail"]


@pytest.mark.parametrize(("bought", "action"), [(-38, "HOLD"), (-39, "SELL"), (1, "HOLD"), (2, "CHECK")])
def test_the_holding_period_counts_from_the_day_bought(bought, action):
    assert status(PaperDesk(QUIET), 0, held(bought_on=day(bought))).action == action


def test_a_new_red_flag_or_dumping_sells_and_an_old_flag_is_named():
    for changes, reason in ((FLAGGED, "신규 레드플래그: 관리종목"), (DUMPED, "수급 폭탄")):
        desk = PaperDesk(QUIET)
        status(desk, 0)
        found = status(desk, 1, **changes)
        assert (found.action, found.reason) == ("SELL", f"03-23 {reason}; {STANDS}")
    found = status(PaperDesk(QUIET), 0, **FLAGGED)
    assert (found.action, found.reason) == ("CHECK", "레드플래그: 관리종목")


@pytest.mark.parametrize("kind", ["뉴스", "공시", "실적"])
@pytest.mark.parametrize(
    ("bought_on", "action", "lead"),
    [(day(-5), "CHECK", ""), (None, "CHECK", ""), (day(-1), "HOLD", "청산 신호 없음; 매수 전 ")],
)
def test_bad_news_calls_for_a_look_unless_it_came_before_the_purchase(kind, bought_on, action, lead):
    desk = PaperDesk(QUIET)
    desk.holdings = [held(cost=10_000, bought_on=bought_on)]
    news = [Published(kind, "가상", day(-2), day(-2), "C", bad=True, topic="dilution")]
    if kind == "공시":
        news.append(Published("뉴스", "후속 기사", day(0), day(0), "C", bad=True, topic="dilution"))
    [found] = desk.run(0, replace(candidate(**PASS), bad_news=tuple(news))).holdings
    assert (found.action, found.reason) == (action, f"{lead}{kind} 악재: 가상 (03-18)")
    assert [each.kind for each in found.orders] == ["stop"]


@pytest.mark.parametrize(
    ("hour", "actions", "words"),
    [
        (8, ["HOLD", "HOLD"], "매수 전 실적"),
        (12, ["CHECK", "HOLD"], "매수 당일 실적"),
        (None, ["CHECK", "HOLD"], "매수 당일 실적"),
        (16, ["CHECK", "CHECK"], "실적"),
    ],
)
def test_bad_news_of_the_day_of_purchase_goes_by_its_hour(hour, actions, words):
    desk = PaperDesk(QUIET, QUIET)
    desk.holdings = [held(cost=10_000, bought_on=day(0))]
    news = Published("실적", "가상", day(0), day(0), "B", bad=True, known_at=hour and in_seoul(day(0), hour))
    found = [desk.run(n, replace(candidate(**PASS), bad_news=(news,))).holdings[0] for n in (1, 2)]
    assert [each.action for each in found] == actions
    assert found[1].reason.split("; ")[-1] == f"{words} 악재: 가상 (03-20)"


def test_stale_warnings_are_not_called_unknown_filings_and_are_left_to_the_header_if_all_lack_them():
    stale = {"fundamentals": {"red_flag": None, "red_flag_lacks": "시장경보"}}
    assert status(PaperDesk(QUIET), 0, held(cost=10_000), **stale).reason == "청산 신호 없음; 시장경보 미확인"
    assert replace(candidate(**stale), missing_for_all=("뉴스",)).why == "시장경보 미확인"
    assert replace(candidate(**stale), missing_for_all=("시장경보",)).remedies == ["시장경보 수집"]


def test_a_grave_story_is_only_named_after_five_days():
    desk, news = PaperDesk(*[QUIET] * 5), Published("뉴스", "압수수색", day(0), day(0), "C", bad=True)
    desk.holdings = [held(cost=10_000)]
    found = [desk.run(n, replace(candidate(**PASS), bad_news=(news,))).holdings[0] for n in (4, 5)]
    assert [each.action for each in found] == ["CHECK", "HOLD"] and "압수수색" in found[1].reason


def test_a_split_is_followed_and_named_until_every_price_is_retyped():
    desk = PaperDesk(*[SPLIT] * 3)
    status(desk, 0)
    found = status(desk, 1)
    assert (found.action, found.quantity, found.stop, found.return_pct) == ("CHECK", 500, 1_800, 25)
    found = status(desk, 2, held(quantity=500, cost=1_600))
    assert (found.action, found.stop, found.return_pct) == ("CHECK", 1_800, 25)
    assert status(desk, 3, held(quantity=500, cost=1_600, stop=1_800)).action == "HOLD"


@pytest.mark.parametrize(("bar", "factor"), [(SPLIT, 0.2), ((100_000,) * 5, 10)])
def test_prices_from_before_an_unseen_split_give_no_figure_and_no_signal(bar, factor):
    desk = PaperDesk(bar, bar, bar)
    found = status(desk, 1)
    assert (found.action, found.return_pct, found.stop_distance_pct) == ("CHECK", None, None)
    assert "매수가·손절가가 2026-03-23 분할" in found.reason
    assert list(status(desk, 2, held(cost=8_000 * factor)).doubts) == ["stop"]
    corrected = held(cost=8_000 * factor, stop=9_000 * factor)
    assert status(desk, 3, corrected).action == status(PaperDesk(bar), 1, corrected).action == "HOLD"


@pytest.mark.parametrize(
    ("bars", "code", "words"),
    [
        ([QUIET, QUIET], "123450", "종목코드"),
        ([QUIET, untraded(10_000)], CODE, "거래정지"),
        ([QUIET, None], CODE, "03-23 이후 시세 없음"),
        ([None, QUIET], CODE, "03-23 시세 누락"),
    ],
)
def test_an_unknown_halted_or_unpriced_stock_is_never_a_plain_hold(bars, code, words):
    desk = PaperDesk(panel=panel_of({CODE: bars}))
    status(desk, 0, held(code=code))
    found = status(desk, 2)
    assert found.action == "CHECK"
    assert words in found.reason


def test_lots_of_one_stock_keep_their_own_signals():
    desk = PaperDesk(DIP, QUIET)
    desk.holdings = [held(stop=8_000), held()]
    desk.run(0)
    assert [each.action for each in desk.run(1).holdings] == ["HOLD", "SELL"]
    desk.holdings = [held()]
    assert [each.action for each in desk.run(2).holdings] == ["SELL"]


def after_a_halt(price, listed_shares, *later):
    bars = [*HALT, (price,) * 5, *later]
    return PaperDesk(panel=panel_of({CODE: bars}, listed_shares=dict.fromkeys(range(4, 9), listed_shares)))


def orders(found):
    return [(each.side, each.kind, each.shares, each.price, each.on) for each in found.orders]


@pytest.mark.parametrize(("price", "action"), [(19_700, "HOLD"), (8_500, "SELL")])
def test_a_resumption_is_a_real_move_and_the_stop_applies(price, action):
    desk = after_a_halt(price, 1_000_000)
    status(desk, 0)
    found = status(desk, 4)
    assert (found.action, found.quantity, found.cost, found.stop) == (action, 100, 8_000, 9_000)


def test_a_spin_off_gives_no_order_and_no_return_until_the_holding_is_edited():
    desk = after_a_halt(6_700, 904_000, (6_700,) * 4, (6_700,) * 4)
    status(desk, 0, held(bought_on=day(-37)))
    for found in (status(desk, 4, **DUMPED), status(desk, 5, **FLAGGED)):
        assert (found.action, found.orders, found.return_pct, found.stop_distance_pct) == ("CHECK", (), None, None)
    found = status(desk, 6, held(quantity=90, cost=5_000, stop=6_000))
    assert (found.action, found.return_pct) == ("HOLD", pytest.approx(34))


@pytest.mark.parametrize(("factor", "listed_shares"), [(10, 100_000), (0.2, 5_000_000)])
@pytest.mark.parametrize("edited_on", [0, 3, 4, "first sight"])
def test_a_holding_that_the_user_has_converted_is_not_converted_again(factor, listed_shares, edited_on):
    desk = after_a_halt(int(10_000 * factor), listed_shares)
    converted = held(quantity=int(100 / factor), cost=8_000 * factor, stop=9_000 * factor, target=12_000 * factor)
    if edited_on != "first sight":
        status(desk, 0, held(target=12_000))
    if edited_on != 4:
        early = status(desk, 3 if edited_on else 0, converted, Slot.EVENING)
        assert (early.action, early.orders) == ("CHECK", ())
    found = status(desk, 4, converted)
    assert (found.action, found.quantity, found.stop, found.return_pct) == ("HOLD", 100 / factor, converted.stop, 25)


def test_only_what_the_user_left_unconverted_is_converted():
    desk = after_a_halt(100_000, 100_000)
    status(desk, 0)
    status(desk, 3, held(quantity=10, cost=80_000))
    found = status(desk, 4)
    assert (found.action, found.quantity, found.cost, found.stop) == ("CHECK", 10, 80_000, 90_000)


def test_figures_that_could_be_from_either_side_of_a_merger_give_no_order():
    desk = after_a_halt(100_000, 100_000)
    status(desk, 3, held(cost=11_000, stop=60_000))
    found = status(desk, 4)
    assert (found.action, found.orders, found.return_pct) == ("CHECK", (), None)


@pytest.mark.parametrize(("cost", "action"), [(100_000, "CHECK"), (12_000, "SELL")])
def test_a_replay_before_a_merger_sells_nothing_on_figures_from_after_it(cost, action):
    holding = held(cost=cost, stop=cost * 9 // 10, bought_on=day(0))
    assert status(PaperDesk(QUIET, QUIET), 1, holding).action == action


def test_shares_that_a_bonus_issue_has_yet_to_bring_are_not_in_the_order():
    desk = PaperDesk((5_000, 5_000, 4_400, 4_400, 5_000))
    status(desk, 0)
    found = status(desk, 1)
    assert (found.quantity, orders(found)) == (200, [("sell", "market", 100, 4_400, day(2))])


def test_no_exit_rests_on_a_close_a_low_or_flows_from_before_the_purchase():
    desk, bought = PaperDesk((10_200, 11_000, 10_100, 11_000), *[(11_000,) * 4] * 4), held(stop=10_500, cost=10_900)
    bought = bought.model_copy(update={"bought_on": day(1)})
    found = status(desk, 1, bought, Slot.MORNING, **DUMPED)
    assert (found.action, found.orders, "매수 전 종가 기준" in found.reason) == ("HOLD", (), True)
    assert [status(desk, n, **DUMPED).action for n in range(1, 6)] == ["HOLD", "CHECK", "CHECK", "CHECK", "SELL"]


def test_without_a_date_the_close_before_first_sight_only_asks_for_a_check():
    desk = PaperDesk(QUIET)
    assert status(desk, 1, held(stop=10_500), Slot.MORNING).action == "CHECK"
    assert status(desk, 1).signals[0].day == day(1)


def test_a_stock_that_is_bought_again_leaves_the_old_lots_signals_behind():
    desk = PaperDesk(DIP, QUIET)
    status(desk, 0, held(bought_on=day(0)))
    assert status(desk, 2, held(bought_on=day(2))).action == "HOLD"


@pytest.mark.parametrize(("bought_on", "action"), [(None, "HOLD"), (day(0), "SELL")])
def test_a_backfill_sells_only_what_is_known_to_have_been_held(bought_on, action):
    panel, book, holdings = panel_of({CODE: [DIP, QUIET]}), Book(), [held(bought_on=bought_on)]
    for n in range(2):
        book = settle(book, panel, day(n), holdings, DEFAULT, CALENDAR, in_backfill=True)
    assert settle(book, panel, day(2), holdings, DEFAULT, CALENDAR).holdings[0].action == action


def test_a_signal_from_flows_becomes_a_check_five_days_after_its_cause_and_can_return():
    desk = PaperDesk(*[QUIET] * 9)
    status(desk, 0)
    actions = [status(desk, n, **(DUMPED if n in (1, 2, 9) else {})).action for n in range(1, 10)]
    assert actions == ["SELL"] * 6 + ["CHECK"] * 2 + ["SELL"]
    assert desk.book.holdings[0].reason == f"{day(9):%m-%d} 수급 폭탄; {STANDS}"


@pytest.mark.parametrize(
    ("first", "final", "action", "correction"),
    [
        pytest.param(None, DIP, "SELL", "03-23 손절가 9,000원 도달 신호 추가", id="late"),
        pytest.param(DIP, QUIET, "HOLD", "03-23 손절가 9,000원 도달 신호 취소", id="a wrong low"),
        pytest.param(None, SPLIT, "CHECK", "수량 100주 → 500주", id="a late split"),
        pytest.param(None, QUIET, "HOLD", None, id="nothing to correct"),
    ],
)
@pytest.mark.parametrize("days_late", [0, 9])
def test_a_late_or_corrected_bar_settles_a_holding_again(first, final, action, correction, days_late):
    rest = [(final[3],) * 4] * days_late
    desk = PaperDesk(panel=panel_of({CODE: [first, *rest]}))
    if final is SPLIT and days_late:
        desk.panel = panel_of({CODE: [None] * 10})
    for n in range(days_late + 2):
        status(desk, n)
    desk.panel = panel_of({CODE: [final, *rest]})
    found = status(desk, days_late + 1, slot=Slot.EVENING)
    assert (found.action, found.correction) == (action, correction)
    found = status(desk, days_late + 2, slot=Slot.MORNING)
    assert (found.action, found.correction) == (action, None)


def test_an_answered_signal_stays_answered_and_a_standing_one_outlives_the_days_that_are_played_again():
    answered, ignored = PaperDesk(DIP, *[QUIET] * 14), PaperDesk(DIP, *[QUIET] * 14)
    for n in range(15):
        sold_some, kept = status(answered, n, held(quantity=100 if n < 2 else 50)), status(ignored, n)
        assert (sold_some.action, kept.action) == ("SELL" if n == 1 else "HOLD", "SELL" if n else "HOLD")
    assert sold_some.edits == kept.edits == ()


@pytest.mark.parametrize(
    ("cost", "stop", "offer"),
    [(9_700, 9_390, None), (9_700, 9_400, 9_700), (8_000, 7_000, 9_000), (8_000, 9_000, 9_600), (8_000, 9_550, None)],
)
def test_a_holding_that_is_up_by_one_risk_is_offered_a_higher_stop(cost, stop, offer):
    found = status(PaperDesk(QUIET), 0, held(cost=cost, stop=stop))
    assert (found.higher_stop, found.stop, "상향" in found.reason) == (offer, stop, bool(offer))


def test_each_action_comes_with_its_orders():
    desk = PaperDesk((11_000, 11_600, 10_900, 11_400), DIP, untraded(10_000))
    found = [orders(status(desk, n, held(quantity=7, cost=9_800, stop=9_005, target=11_500))) for n in range(4)]
    assert found == [
        [("sell", "stop", 7, 9_000, day(1)), ("sell", "limit", 4, 11_500, day(1))],
        [("sell", "market", 4, 11_400, day(2)), ("sell", "stop", 3, 9_800, day(2))],
        [("sell", "market", 7, 10_000, day(3))],
        [("sell", "market", 7, 10_000, None)],
    ]


def test_a_stock_under_supervision_asks_for_one_check_and_any_other_flag_for_one_every_day():
    desk = PaperDesk(*[QUIET] * 3)
    both = {"fundamentals": {"red_flag": True, "red_flag_detail": "관리종목 (2026-03-20 기준); 횡령 (2026-03-24 공시)"}}
    found = [status(desk, n, **flags) for n, flags in enumerate([FLAGGED, FLAGGED, both, both])]
    assert [each.action for each in found] == ["CHECK", "HOLD", "CHECK", "CHECK"]
    assert all("레드플래그: 관리종목" in each.reason for each in found)


def test_a_stop_hit_under_a_standing_signal_is_told_first_and_no_faded_signal_questions_the_sale():
    desk = PaperDesk(QUIET, DIP, *[QUIET] * 6)
    status(desk, 0)
    reasons = [status(desk, n, **(DUMPED if n == 1 else {})).reason for n in range(1, 8)]
    stopped = f"{day(2):%m-%d} 손절가 9,000원 도달; {STANDS}"
    assert (reasons[1], reasons[-1]) == (f"{day(1):%m-%d} 수급 폭탄, {stopped}", stopped)
