from dataclasses import replace

import pytest

from schemas.rules import DEFAULT
from schemas.slots import Slot
from schemas.user_files import Holding
from tasks.tracking.plans import with_reached
from tasks.tracking.restraints import book_restraints, has_sell_signal
from tests.support.paper_desk import CALENDAR, CODE, QUIET, PaperDesk, candidate, day, panel_of

PLAN = {"buy_at": 9800, "breakout_at": 10_500, "dead_below": 9400}
PASSED = candidate(chart={"rr_ratio": 1.0, "plan": PLAN})


def closing(price):
    return (price, price, price, price)


def reached(book):
    return [(each.kind, each.price, each.day) for each in book.reached]


@pytest.mark.parametrize(
    ("bar", "found", "kept"),
    [
        (closing(9800), [("dip", 9800, day(1))], False),
        (closing(10_500), [("breakout", 10_500, day(1))], False),
        (closing(9390), [], False),
        ((10_000, 10_600, 9700, 9810), [], True),
    ],
)
def test_a_close_reaches_or_ends_a_passs_plan_and_orders_nothing(bar, found, kept):
    desk = PaperDesk(bar)
    desk.run(0, PASSED)
    book = desk.run(1)
    assert (reached(book), bool(book.plans), desk.events) == (found, kept, [])


def test_a_reached_price_stands_until_the_next_close():
    desk = PaperDesk(closing(9800), QUIET)
    desk.run(0, PASSED)
    first = with_reached(desk.book, desk.panel, day(1), DEFAULT, CALENDAR).reached
    assert first == desk.run(1).reached
    assert first == desk.run(1, slot=Slot.EVENING).reached == desk.run(2, slot=Slot.MORNING).reached != ()
    assert desk.run(2).reached == ()


@pytest.mark.parametrize(("quiet_days", "count"), [(9, 1), (10, 0)])
def test_a_plan_is_kept_for_ten_days(quiet_days, count):
    desk = PaperDesk(*[QUIET] * quiet_days, closing(9800))
    desk.run(0, PASSED)
    assert len(desk.run(quiet_days + 1).reached) == count


def test_a_plan_follows_a_split():
    bars = [(2000, 2000, 2000, 2000, 2000), closing(1960)]
    desk = PaperDesk(panel=panel_of({CODE: bars}, listed_shares={1: 5_000_000, 2: 5_000_000}))
    desk.run(0, PASSED)
    assert desk.run(1).plans[0].plan.text == "매수권 1,960원 이하 · 돌파 2,100원 · 무효 1,880원 미만"
    assert reached(desk.run(2)) == [("dip", 1960, day(2))]


def test_a_stock_that_was_already_at_its_buying_price_has_not_come_to_it():
    desk = PaperDesk(QUIET)
    desk.run(0, candidate(chart={"at_peak_signal": True, "plan": PLAN | {"buy_at": 10_200}}))
    assert desk.run(1).reached == ()


def test_a_stop_is_a_sale_that_day_and_bars_a_go_for_five():
    desk = PaperDesk(QUIET, closing(9400), *[QUIET] * 5)
    desk.run(0, candidate())
    books = {n: desk.run(n) for n in range(1, 8)}
    assert [n for n, book in books.items() if has_sell_signal(book, candidate(), day(n), day(n), CALENDAR)] == [2]
    found = (
        book_restraints(book, candidate(), day(n), day(n), DEFAULT.tracking, CALENDAR) for n, book in books.items()
    )
    ends = [each["cooling_off_until"] for each in found]
    assert ends == [None, *[day(7)] * 5, None]


@pytest.mark.parametrize(("stop", "is_sold"), [(9950, True), (9000, False)])
def test_a_holding_past_its_stop_has_a_sell_signal(stop, is_sold):
    desk = PaperDesk(QUIET)
    desk.holdings = [Holding(code=CODE, quantity=10, cost=10_000, stop=stop, bought_on=day(0))]
    desk.run(0)
    assert has_sell_signal(desk.run(1), candidate(), day(1), day(1), CALENDAR) is is_sold


def test_a_paper_order_keeps_to_the_room_in_its_theme():
    assert PaperDesk(QUIET).run(0, replace(candidate(), theme_room_krw=1_020_000)).orders[0].shares == 100
    full = PaperDesk(QUIET).run(0, replace(candidate(), theme_room_krw=0))
    assert [each.reason for each in full.events] == ["모의 주문 없음: 로봇 테마 한도가 차서 살 수량 없음"]
