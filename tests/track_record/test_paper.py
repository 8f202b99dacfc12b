from datetime import date

import numpy as np
import pytest

from schemas.rules import DEFAULT, RuleSet
from schemas.slots import Slot
from schemas.tracking import Book
from tasks.tracking import apply_verdicts, settle
from tests.support.lake import CALENDAR, bar, put
from tests.support.paper_desk import candidate
from tests.support.track_record import DAYS, GO, NOW, PASS, Ledger, code, store_market
from warehouse.as_of import History

CAPITAL = 100_000_000


def trade(home, days, buys, pool, *, run=lambda n: {}, capital=lambda n: CAPITAL, rules=DEFAULT):
    """Carry the real book through the evenings. `buys` gives the day on which each stock is a GO."""
    panel, ledger, books = History(home, CALENDAR).as_of(NOW).panel(date.min, DAYS[days]), Ledger(home), [Book()]
    for n in range(days):
        book = settle(books[-1], panel, DAYS[n], [], rules, CALENDAR)
        bought = [stock for stock, day in buys.items() if day == n]
        settings = {"holdings": [], "capital_krw": capital(n), "rules": rules, "calendar": CALENDAR}
        books.append(
            apply_verdicts(book, [candidate(code(each)) for each in bought], day=DAYS[n], slot=Slot.EVENING, **settings)
        )
        ledger.run(n, dict.fromkeys(pool, PASS) | dict.fromkeys(bought, GO), paper=books[-1], **run(n))
    return ledger, books[1:]


def moves(days, *first_stocks):
    grid = np.zeros((days, 24))
    grid[1:, : len(first_stocks)] = first_stocks
    return grid


def test_equity_is_the_books_own_through_targets_stops_splits_and_a_write_off(home):
    halved = dict.fromkeys(("open", "high", "low", "close", "base_price"), 5_000)
    changes = {(n, 2): halved for n in range(4, 30)} | {(n, 3): None for n in range(3, 30)}
    store_market(home, moves(30, 3, -2), kospi_pct=1, changes=changes)
    ledger, books = trade(home, 30, dict.fromkeys(range(4), 0), range(8))
    assert {"buy", "sell", "split", "write_off"} <= {event.kind for book in books for event in book.events}
    paper = ledger.record().live.paper
    assert [(each.day, each.equity_krw) for each in paper.curve] == [
        (DAYS[n], books[n].equity_krw) for n in range(1, 30)
    ]
    assert paper.metrics.return_pct == pytest.approx((books[-1].equity_krw / CAPITAL - 1) * 100)
    assert paper.curve[-1].kospi_pct == pytest.approx((1.01**29 - 1) * 100)
    totals = books[-1].totals
    assert (paper.trades, paper.closed, paper.mean_trade_pct) == (4, totals.closed, totals.mean_return_pct)
    assert paper.standing == "too_few"


def test_pickers_who_can_only_buy_the_same_stock_pay_the_same_costs(home):
    store_market(home, moves(45, 0.1))
    paper = trade(home, 45, {0: 0}, [0])[0].record().live.paper
    assert paper.closed == 1
    for each in paper.curve:
        assert (each.luck_low_pct, each.luck_high_pct) == pytest.approx((each.return_pct,) * 2, abs=1e-5)


@pytest.mark.parametrize(("picked_pct", "standing"), [(3, "better"), (0.5, "within_luck"), (-3, "worse")])
def test_standing_says_whether_the_picks_beat_their_pool_allowing_for_other_comparisons(home, picked_pct, standing):
    grid = np.random.default_rng(1).normal(0, 1, (44, 40)) * (np.arange(40) >= 20)
    for stock in range(20):
        grid[2 * stock + 1, stock] += picked_pct
    store_market(home, grid)
    brief = RuleSet(tracking={"max_holding_days": 2})
    ledger, _ = trade(home, 44, {stock: 2 * stock for stock in range(20)}, range(40), rules=brief)
    paper = ledger.record().live.paper
    assert (paper.trades, paper.standing) == (20, standing) and paper.two_sided_p_value < 0.05


def test_a_trade_stays_with_the_section_that_bought_it(home):
    store_market(home, moves(8, 1))
    ledger, books = trade(home, 8, {0: 0}, [1], run=lambda n: {"book": "replay", "hindsight": n < 2})
    found = ledger.record()
    assert found.hindsight.paper.curve[-1].equity_krw == books[-1].equity_krw > CAPITAL
    assert (found.replay.paper.trades, found.replay.paper.metrics.return_pct) == (0, 0)
    assert ledger.record(last=DAYS[3]).hindsight.paper.curve[-1].equity_krw == books[3].equity_krw


def test_more_capital_is_no_return(home):
    store_market(home, moves(6))
    paper = trade(home, 6, {0: 0}, [0], capital=lambda n: CAPITAL * (2 if n > 2 else 1))[0].record().live.paper
    assert paper.curve[-1].equity_krw > 1.99 * CAPITAL
    assert -0.02 < paper.metrics.return_pct < 0


def test_a_fill_that_two_slots_report_counts_once(home):
    store_market(home, moves(4, 1))
    ledger, books = trade(home, 4, {0: 0}, [0])
    ledger.run(1, slot=Slot.POST_MARKET, paper=books[1])
    assert ledger.record().live.paper.curve[-1].equity_krw == books[-1].equity_krw


def test_replays_that_do_not_follow_on_give_no_book_and_say_how_to_mend_it(home):
    store_market(home, moves(5, 1))
    ledger, _ = trade(home, 5, {0: 0}, [0], run=lambda n: {"book": "replay", "started_from": "other" * (n == 2)})
    replay = ledger.record().replay
    assert replay.paper is None
    assert f"sihwang backfill {DAYS[2]} {DAYS[4]} --stale`" in replay.notes[-1].english


def test_a_sale_that_a_corrected_bar_takes_back_leaves_the_record(home):
    store_market(home, moves(4, 0), changes={(2, 0): {"low": 9_000}})
    ledger, books = trade(home, 3, {0: 0}, range(8))
    put(home, [bar(DAYS[2], code(0), 10_000, open=10_000, high=10_000, low=10_000, base_price=10_000)], at=NOW)
    panel = History(home, CALENDAR).as_of(NOW).panel(date.min, DAYS[3])
    ledger.run(
        3, dict.fromkeys(range(8), PASS), paper=(book := settle(books[-1], panel, DAYS[3], [], DEFAULT, CALENDAR))
    )
    paper = ledger.record().live.paper
    assert (books[-1].totals.closed, paper.trades, paper.closed) == (1, 1, 0)
    assert paper.curve[-1].equity_krw == book.equity_krw
