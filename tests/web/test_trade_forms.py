"""Recording a trade, moving a stop and watching a stock, from a stock's page."""

import re
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from tasks.user_files import editing
from tasks.user_files.files import FileReader
from tasks.user_files.stocks import Stocks
from warehouse.trades import recorded_trades


@pytest.fixture
def desk(market, market_home, serve):
    """A home with prices and no report, where the user holds 10 shares of one stock."""
    code = market.cast["held"]
    close = Stocks(market_home).last_close(code)
    editing.add_holding(Stocks(market_home), code, {"quantity": 10, "cost": close})
    with serve(market_home) as client:

        def open_tab():
            seen = re.search(r'name="seen" value="([^"]*)"', client.get(f"/stocks/{code}").text)[1]
            return lambda action, site="same-origin", **typed: client.post(
                f"/stocks/{code}/{action}",
                data={"seen": seen, **typed},
                headers={"Sec-Fetch-Site": site},
                follow_redirects=True,
            )

        def held():
            return [(each.quantity, each.stop) for each in FileReader(Stocks(market_home)).holdings()]

        yield SimpleNamespace(home=market_home, code=code, close=close, open_tab=open_tab, held=held)


def test_a_trade_tapped_four_times_at_once_is_recorded_once_and_a_new_one_like_it_again(desk):
    tab = desk.open_tab()
    with ThreadPoolExecutor(4) as pool:
        pages = list(pool.map(lambda _: tab("buy", quantity="5", price=f"{desk.close:,}").text, range(4)))
    assert sorted("이미 기록된 거래" in each for each in pages) == [False, True, True, True]
    assert desk.held() == [(15, None)]
    desk.open_tab()("buy", quantity=5, price=desk.close)
    assert "보유 없음" in desk.open_tab()("sell", quantity=20, price=desk.close).text
    assert (desk.held(), [each.side for each in recorded_trades(desk.home)]) == ([], ["buy", "buy", "sell"])


def test_a_stale_tab_changes_nothing_and_is_shown_the_position_as_it_is(desk):
    stale, stop = desk.open_tab(), desk.close - 100
    desk.open_tab()("sell", quantity=4, price=desk.close)
    for refused in (stale("sell", quantity=3, price=desk.close), stale("stop", stop=stop)):
        assert (refused.status_code, "보유 6주" in refused.text, desk.held()) == (409, True, [(6, None)])
    fresh = desk.open_tab()
    assert all(f">손절 {stop:,}</text>" in fresh("stop", stop=stop).text for _ in range(2))
    assert desk.held() == [(6, stop)]


def test_bad_input_is_refused_in_korean_and_an_unlikely_figure_needs_a_confirmation(desk):
    tab, good = desk.open_tab(), {"quantity": 1, "price": desk.close}
    for action, typed, why in [
        ("buy", {"quantity": "1.5"}, "수량 칸을"),
        ("buy", {"quantity": "9" * 30}, "수량 칸을"),
        ("buy", {"price": "nan"}, "체결가 칸을"),
        ("buy", {"price": '"><b>'}, "체결가 칸을"),
        ("buy", {"on": "2099-01-05"}, "아직 오지 않은 날"),
        ("buy", {"on": "2026-05-10"}, "휴장일"),
        ("buy", {"price": desk.close * 10}, "많이 다릅니다"),
        ("buy", {"price": desk.close * 10, "stop": desk.close * 20}, "다릅니다. 손절가"),
        ("sell", {"quantity": 11}, "많이 팔 수 없습니다"),
        ("stop", {"stop": "-1"}, "손절가 칸을"),
        ("stop", {"stop": desk.close * 2}, "이상입니다"),
    ]:
        refused = tab(action, **good | typed)
        assert (refused.status_code, why in refused.text, 'value=""><b>' in refused.text) == (400, True, False), typed
    assert tab("buy", site="cross-site", **good).status_code == 403
    assert desk.held() == [(10, None)]
    tab("stop", stop=desk.close * 2, confirmed=1)
    assert desk.held() == [(10, desk.close * 2)]


def test_watching_or_unwatching_twice_is_the_same_as_once(desk):
    tab = desk.open_tab()
    for action, watched in (("watch", [desk.code]), ("unwatch", [])):
        assert [tab(action).status_code for _ in range(2)] == [200, 200]
        assert list(FileReader(Stocks(desk.home)).watchlist()) == watched
