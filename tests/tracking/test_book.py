import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from schemas.errors import SihwangError
from schemas.predictions import Prediction
from schemas.rules import DEFAULT
from schemas.slots import Slot
from schemas.ticks import round_down
from schemas.tracking import Book
from schemas.user_files import Holding
from tasks.tracking import follow_limit_ups, settle
from tasks.tracking.grading import grade
from tests.support.paper_desk import CALENDAR, CODE, PASS, QUIET, WAIT, PaperDesk, candidate, day, panel_of, untraded


def test_a_repeated_wait_expires_on_day_ten_and_restarts_only_after_another_verdict():
    desk = PaperDesk(*[QUIET] * 14)
    assert [len(desk.run(n, candidate(**WAIT)).waiting) for n in range(13)] == [1] * 10 + [0] * 3
    assert [(each.kind, each.day) for each in desk.events] == [("wait", day(0)), ("wait_expired", day(10))]
    desk.run(13, candidate(**PASS))
    assert desk.run(14, candidate(**WAIT)).waiting[0].wait.expires_on == day(24)


def test_only_a_close_under_the_first_stop_ends_a_wait():
    desk = PaperDesk((9_800, 9_800, 9_000, 9_500), (9_500, 9_500, 9_400, 9_490))
    lower_stop = candidate(chart={"at_peak_signal": True, "sl": 9_000})
    desk.run(0, candidate(**WAIT))
    assert desk.run(1, lower_stop).followed_codes() == [CODE]
    [stock] = desk.run(2, lower_stop).stage_changes
    assert (stock.stage, stock.reason) == ("종료", "종가 9,490원, 최초 손절가 9,500원 하회")


UNDER_THE_STOP = (9_800, 10_000, 9_400, 9_400)


@pytest.mark.parametrize(
    ("first", "corrected", "events"),
    [
        ([UNDER_THE_STOP], [QUIET], ["wait"]),
        ([QUIET], [UNDER_THE_STOP], ["wait_stopped"]),
        ([UNDER_THE_STOP], [UNDER_THE_STOP], []),
        ([UNDER_THE_STOP, QUIET], [QUIET, UNDER_THE_STOP], ["wait", "wait_stopped"]),
    ],
)
def test_a_corrected_close_brings_a_wait_back_or_ends_it(first, corrected, events):
    desk, last = PaperDesk(*first), len(first)
    for n in range(last + 1):
        desk.run(n, candidate(**WAIT))
    desk.panel = panel_of({CODE: corrected})
    book = desk.run(last, candidate(**WAIT), slot=Slot.EVENING)
    assert [each.kind for each in book.events] == events
    assert [each.wait.since for each in book.waiting] == [day(0)] * (events == ["wait"])


def test_a_wait_follows_a_split_and_survives_no_verdict_but_not_a_pass():
    desk = PaperDesk((2_000,) * 5, (2_000,) * 4)
    desk.run(0, candidate(**WAIT))
    assert desk.run(1, candidate(chart=None)).waiting[0].wait.first_stop == 1_900
    assert desk.run(2, candidate(**PASS)).waiting == []
    assert desk.events[-1].reason == "PASS 전환: R:R 1.00 < 1.5"


def test_a_wait_follows_a_split_whose_bar_came_late():
    desk = PaperDesk(None)
    desk.run(0, candidate(**WAIT))
    desk.run(1)
    desk.panel = panel_of({CODE: [(2_000,) * 5, (2_000,) * 4]})
    assert desk.run(2).waiting[0].wait.first_stop == 1_900


def test_a_withdrawn_go_does_not_reset_the_wait():
    desk = PaperDesk(*[QUIET] * 3)
    desk.run(0, candidate(**WAIT))
    assert desk.run(3, candidate()).waiting == []
    assert desk.run(3, candidate(**WAIT), slot=Slot.EVENING).waiting[0].wait.since == day(0)


def test_a_stock_moves_through_every_stage_with_a_reason_a_trigger_and_a_kill():
    desk = PaperDesk(*[QUIET] * 4, (9_000,) * 4)
    steps = [PASS | {"flow": None}, PASS, WAIT, {}, PASS, PASS]
    books = [desk.run(n, candidate(**changes)) for n, changes in enumerate(steps)]
    stocks = [book.stocks[0] for book in books]
    assert [each.stage for each in stocks] == ["발견", "검증", "대기", "진입가능", "보유", "종료"]
    assert all(each.reason and each.trigger and each.kill for each in stocks)
    assert [len(book.stage_changes) for book in books] == [0, 0, 1, 1, 1, 1]
    assert [(each.before, each.after, each.reason) for book in books for each in book.verdict_changes] == [
        ("PASS", "WAIT", "해소: R:R 1.00 < 1.5"),
        ("WAIT", "GO", "해소: 고점 신호"),
        ("GO", "PASS", "R:R 1.00 < 1.5"),
    ]


def test_a_pool_of_ever_new_passes_makes_no_noise_and_no_growth():
    desk = PaperDesk(*[QUIET] * 8)
    for n in range(8):
        book = desk.run(n, *(candidate(f"1000{n}{m}", **PASS) for m in range(5)))
        assert (book.events, book.verdict_changes, book.stage_changes) == ((), (), [])
    assert len(book.stocks) == 10


def test_a_book_refuses_to_go_back_in_time_or_take_two_verdicts():
    desk = PaperDesk(QUIET)
    desk.run(1, slot=Slot.EVENING)
    for n in (0, 1):
        with pytest.raises(SihwangError, match="earlier book"):
            desk.run(n)
    with pytest.raises(ValueError, match="one verdict"):
        desk.run(1, candidate(), candidate(**PASS), slot=Slot.EVENING)


@st.composite
def bar_series(draw):
    bars, close = [], 10_000
    for kind in draw(st.lists(st.sampled_from("......hms"), min_size=6, max_size=10)):
        base = round_down(close * draw(st.sampled_from([0.5, 3]))) if kind == "s" else close
        if kind in "hm":
            bars.append(untraded(close) if kind == "h" else None)
            continue
        opened, close = (round_down(base * (1 + draw(st.integers(-4, 12)) / 100)) for _ in "oc")
        bars.append((opened, max(opened, close), min(opened, close), close, base))
    return bars


@settings(max_examples=25)
@given(bar_series(), st.integers(1, 5))
def test_settling_is_the_same_in_steps_twice_or_with_later_bars_in_the_panel(bars, n):
    desk = PaperDesk(*bars)
    desk.holdings = [Holding(code=CODE, quantity=10, cost=10_000, stop=9_700, target=11_000)]
    start = desk.run(0, candidate())

    def settled(book, through, panel=desk.panel):
        return settle(book, panel, day(through), desk.holdings, DEFAULT, CALENDAR)

    def state(book):
        return book.orders, book.positions, book.totals, [(each.signals, each.stop) for each in book.holdings]

    part = settled(start, n)
    assert part == settled(start, n, panel_of({CODE: bars[:n]}))
    assert (state(settled(part, n)), settled(part, n).events) == (state(part), ())
    rest, whole = settled(part, len(bars)), settled(start, len(bars))
    assert (state(rest), part.events + rest.events) == (state(whole), whole.events)


@settings(max_examples=25)
@given(bar_series(), st.lists(st.sampled_from([{}, {}, WAIT, PASS, {"flow": {"pattern": "폭탄"}}]), min_size=10))
def test_events_alone_rebuild_cash_shares_and_profit(bars, verdicts):
    desk = PaperDesk(*bars)
    for n, changes in zip(range(len(bars) + 1), [{}, *verdicts], strict=False):
        book = desk.run(n, candidate(**changes))
        shares = 0
        for event in desk.events:
            moves = {"buy": event.shares, "split": event.shares, "sell": shares - (event.shares or 0)}
            shares = moves.get(event.kind, shares)
        assert shares == sum(each.shares for each in book.positions)
        cash_flow_krw = sum(each.cash_krw for each in desk.events)
        assert book.cash_krw == 100_000_000 + cash_flow_krw
        assert book.totals.realised_krw == cash_flow_krw + sum(each.basis_krw for each in book.positions)


def test_limit_ups_are_regraded_in_the_evening_and_followed_through_day_twenty():
    book = follow_limit_ups(Book(), [("000020", "나", "NOISE"), ("000010", "가", "NOISE")], day(0), CALENDAR)
    book = follow_limit_ups(book, [("000020", "나", "TRACK"), ("000010", "가", "NOISE")], day(0), CALENDAR)
    book = follow_limit_ups(book, [("000010", "가", "WATCH")], day(20), CALENDAR)
    assert [each.grade for each in book.limit_ups] == ["NOISE", "TRACK", "WATCH"]
    assert [each.day for each in follow_limit_ups(book, [], day(21), CALENDAR).limit_ups] == [day(20)]


@pytest.mark.parametrize(
    ("codes", "direction", "indices", "expected"),
    [
        ("A", "up", {"KOSPI": 1.0}, ("HIT", 1, 10)),
        ("A", "down", {"KOSPI": 1.0}, ("MISS", 1, 10)),
        ("A", "down", {"KOSPI": 3.0}, ("HIT", -1, 10)),
        ("A", "up", {"KOSPI": 1.5}, ("HIT", 0.5, 10)),
        ("A", "up", {"KOSPI": 2.5}, ("MISS", -0.5, 10)),
        ("A", "up", {"KOSPI": 1.51}, ("FLAT", 0.49, 10)),
        ("AABHX", "up", {"KOSPI": 1.0, "KOSDAQ": -1.0}, ("MISS", -1, 5)),
        ("AB", "up", {"KOSPI": 1.0}, ("HIT", 1, 10)),
        ("HX", "up", {"KOSPI": 1.0}, ("VOID", None, None)),
        ("A", "up", {"KOSPI": float("nan")}, ("VOID", None, None)),
    ],
)
def test_a_call_is_graded_open_to_close_against_each_stocks_index(codes, direction, indices, expected):
    bars = {"A": [(11_000, 11_300, 11_000, 11_220)], "B": [(10_000, 10_000, 9_600, 9_600)], "H": [untraded(10_000)]}
    words = dict.fromkeys(("id", "theme", "reason", "trigger", "void_if"), "")
    call = Prediction(kind="signal", target_day=day(1), codes=tuple(codes), direction=direction, **words)
    found = grade(call, panel_of(bars, kosdaq=["B"]), indices, DEFAULT)
    assert (found.result, found.excess_pct, found.gap_pct) == pytest.approx(expected)
