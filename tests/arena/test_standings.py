from datetime import UTC, date, datetime, timedelta

import numpy as np
import pytest

from schemas.calendar import US_CALENDAR, Calendar
from schemas.errors import UsageError
from tasks.arena.ledger import join, submit
from tasks.arena.market import price_history
from tasks.arena.seasons import create_season
from tasks.arena.standings import leaderboard
from tasks.scoring.prices import PriceError
from tests.support.prices import put_daily, put_hourly, put_korean, view_at

OPEN = datetime(2026, 8, 24, tzinfo=UTC)


def at(hours):
    return OPEN + timedelta(hours=hours)


def board_at(home, season, asset, hours):
    board = leaderboard(view_at(home, at(hours)), season, season.asset(asset))
    return board, {each.name: each for each in board.standings}


def play(home, season, asset, **players):
    for name, moves in players.items():
        key = join(home, name, "human", at(-99))
        for hours, position in moves:
            submit(home, season, key, asset, position, at(hours))


def test_only_a_position_sent_before_the_bar_began_earns_its_jump(home, season):
    put_hourly(home, "BTC-USD", OPEN, [100, 100, 200, 200, 200])
    play(home, season, "BTC", early=[(0.99, 1)], on_the_close=[(1, 1)], on_the_jump=[(1.5, 1)], late=[(3.5, 1)])
    board, rows = board_at(home, season, "BTC", 4)
    assert board.interval == "1h"
    assert rows["early"].return_pct == pytest.approx(100 - 0.06)
    assert rows["on_the_close"].return_pct == rows["on_the_jump"].return_pct == pytest.approx(-0.06)
    assert [rows[name].rank for name in ("early", "on_the_close", "on_the_jump", "late")] == [1, 2, 2, None]
    assert (rows["late"].position, rows["late"].return_pct, rows["buy_and_hold"].rank) == (1, None, None)
    assert rows["early"].beats_luck is None


def test_board_at_an_earlier_time_knows_no_later_price_or_position(home, season):
    put_hourly(home, "BTC-USD", OPEN, [100, 110, 500])
    play(home, season, "BTC", ann=[(-5, 1), (-4, 0.5), (1.8, -1)])
    board, rows = board_at(home, season, "BTC", 1.5)
    assert (board.scored_through, rows["ann"].position) == (at(1), 0.5)
    assert rows["ann"].curve_pct == pytest.approx([0, 5 - 0.03])


def test_daily_bars_stand_in_and_a_weekend_order_misses_mondays_gap(home, season):
    put_daily(home, "NVDA", US_CALENDAR.days(date(2026, 8, 24), date(2026, 9, 1)), [100] * 5 + [150, 165])
    play(home, season, "NVDA", weekend=[(5 * 24, 1)])
    board, rows = board_at(home, season, "NVDA", 9 * 24)
    assert (board.interval, board.notes[0]) == ("1d", "Scored on daily bars, because there are no hourly bars.")
    assert (rows["weekend"].return_pct, rows["buy_and_hold"].return_pct) == pytest.approx((10, 65))
    assert "Prices are behind: they end on 2026-09-01." in board_at(home, season, "NVDA", 11 * 24)[0].notes


@pytest.mark.parametrize(("hours_stored", "interval"), [(49, "1h"), (30, "1d"), (20, "1d")])
def test_hourly_bars_are_used_only_while_they_keep_up_with_the_daily(home, season, hours_stored, interval):
    put_daily(home, "BTC-USD", [date(2026, 8, day) for day in (23, 24, 25)], [100] * 3)
    put_hourly(home, "BTC-USD", OPEN, [100] * hours_stored)
    assert board_at(home, season, "BTC", 50)[0].interval == interval
    assert board_at(home, season, "BTC", 24.5)[0].interval == "1h"


def test_opening_day_has_a_preview_and_later_the_real_path_decides(home, season):
    days = [date(2026, 8, 23) + timedelta(n) for n in range(-300, 200)]
    closes = 100 * np.cumprod(1 + np.random.default_rng(1).normal(0, 0.02, len(days)))
    put_daily(home, "BTC-USD", days, closes)
    foresight = [(24 * n - 1, np.sign(closes[301 + n] - closes[300 + n])) for n in range(14)]
    play(home, season, "BTC", seer=foresight, idle=[(-1, 0)])
    opening, rows = board_at(home, season, "BTC", 0.5)
    assert (opening.luck_line.method, opening.scored_through, rows["seer"].return_pct) == ("bootstrap", None, None)
    assert 20 < opening.luck_line.return_pct < 45
    later, rows = board_at(home, season, "BTC", 14 * 24)
    assert (later.luck_line.method, rows["seer"].beats_luck, rows["idle"].beats_luck) == ("actual_path", True, False)
    assert rows["seer"].score > 3
    assert 0 < rows["volatility_target"].position < 1
    final, _ = board_at(home, season, "BTC", 190 * 24)
    assert (final.phase, final.scored_through, len(final.notes)) == ("finished", season.closes_at, 1)


def test_korean_stock_is_scored_with_korean_costs_and_stops_at_a_missing_day(home):
    season = create_season(home, "kr", date(2026, 8, 24), None, ["005930"], OPEN)
    days = Calendar().days(date(2026, 8, 24), date(2026, 8, 28))
    put_korean(home, "005930", [(days[0], 100, 100, 1), (days[1], 50, 45, 1), (days[3], 60, 60, 1)])
    play(home, season, "005930", bear=[(0, -1)])
    board, rows = board_at(home, season, "005930", 4 * 24)
    assert rows["bear"].return_pct == pytest.approx(10 - 0.315)
    assert "Prices are behind: they end on 2026-08-25." in board.notes


def test_data_stops_at_the_last_finished_bar_and_no_other_interval_stands_in(home, season):
    put_daily(home, "NVDA", [date(2026, 8, 21), date(2026, 8, 24)], [21, 24])
    put_hourly(home, "BTC-USD", OPEN, range(100, 130))
    view, (btc, nvda) = view_at(home, at(19.99)), season.assets
    assert [bar.close for bar in price_history(view, nvda, "1d", 9).bars] == [21]
    assert [bar.close for bar in price_history(view, btc, "1h", 2).bars] == [118, 119]
    with pytest.raises(PriceError, match="No 1h bars of NVDA"):
        price_history(view, nvda, "1h", 9)
    with pytest.raises(UsageError, match="no '5m' bars"):
        price_history(view, btc, "5m", 9)
