import json
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest

from schemas.user_files import Holding
from tasks.user_files.files import load_user_files
from tasks.user_files.stocks import Stocks
from tasks.user_files.trading import Broker, trade
from tests.support.lake import FRIDAY, LATER, THURSDAY, bar, put
from warehouse import trades as trade_book
from warehouse.readers import query

FILLS = "체결일자,종목코드,종목명,매매구분,체결수량,체결단가\n"
BUY, SELL = "2026-05-12,000270,기아,현금매수,10,150000\n", "2026-05-20,000270,기아,현금매도,4,160000\n"
PROFIT = 40_000 - 1_280 - 96 - 90
"""Of that sale: less 0.2% of 640,000, and 0.015% of 640,000 and of 600,000."""


@pytest.fixture
def home(home, stocked):
    return stocked


def held(home):
    return {each.code: (each.quantity, each.cost) for each in load_user_files(home).holdings}


def trades(home):
    return [
        tuple(row.values())
        for row in query(home, "SELECT side, quantity, price, realised_krw FROM trades ORDER BY number")
    ]


def test_trades_keep_quantity_mean_cost_and_profit_after_tax(home, sihwang):
    sihwang("holdings", "buy", "기아", "5", "140,000", "--on", "2026-05-12", "--stop", "130000")
    sihwang("holdings", "buy", "000270", "5", "160000", "--on", "2026-05-13")
    assert f"+{PROFIT:,}" in sihwang("holdings", "sell", "기아", "4", "160000")[1]
    sihwang("holdings", "stop", "기아", "150000")
    assert load_user_files(home).holdings == (
        Holding(code="000270", quantity=6, cost=150_000, stop=150_000, bought_on=date(2026, 5, 12)),
    )
    [row] = json.loads(sihwang("holdings", "list", "--json")[1])
    assert (row["open_krw"], row["realised_krw"]) == (PROFIT * 6 / 4, PROFIT)
    sihwang("holdings", "sell", "기아", "6", "160000")
    assert held(home) == {} and f"+{PROFIT * 10 // 4:,}" in sihwang("holdings", "list")[1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("sell", "기아", "8", "160000"), "You hold 7"),
        (("sell", "카카오", "1", "40000"), "is not in"),
        (("sell", "기아", "1", "160000", "--on", "2026-05-11"), "bought"),
        (("buy", "기아", "1", "160000", "--on", "2026-06-02"), "future"),
        (("buy", "기아", "1", "160000", "--on", "2026-05-16"), "no trading day"),
        (("buy", "기아", "0", "160000"), "above 0"),
    ],
)
def test_an_impossible_trade_changes_nothing(home, sihwang, saved, arguments, cause):
    saved("holdings.csv", "code,quantity,cost,bought_on\n000270,7,151000,2026-05-12")
    code, _, err = sihwang("holdings", *arguments)
    assert (code, held(home), trade_book.recorded_trades(home)) == (2, {"000270": (7, 151_000)}, []) and cause in err


def test_an_etf_pays_no_tax_and_lots_become_one_row(home, sihwang, saved):
    path = saved("holdings.csv", "code,name,quantity,cost,why\n069500,KODEX 200,5,80000,a\n069500,,5,100000,b")
    sihwang("holdings", "sell", "KODEX 200", "2", "110000")
    assert (trades(home), held(home)) == ([("sell", 2, 110_000, 40_000 - 60)], {"069500": (8, 90_000)})
    assert "# 069500,,5,100000,b" in path.read_text(encoding="utf-8")


def test_no_trade_mixes_shares_from_both_sides_of_a_split(home, sihwang, saved):
    put(home, [bar(THURSDAY, "011930", 4000, listed_shares=50_000), bar(FRIDAY, "011930", 40_000)])
    history = saved("history.csv", FILLS + "2026-05-14,011930,,매수,1000,4000\n2026-05-15,011930,,매도,100,40000")
    assert "a split" in sihwang("holdings", "import", history)[2]
    saved("holdings.csv", "code,quantity,cost\n011930,1000,3900")
    assert "before its split" in sihwang("holdings", "sell", "011930", "100", "40000")[2]
    assert trades(home) == []


def test_trades_made_at_once_all_count(home):
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(lambda _: trade(Broker(Stocks(home), LATER), "buy", "000270", 1, 150_000), range(3)))
    assert (held(home), len(trades(home))) == ({"000270": (3, 150_000)}, 3)


@pytest.mark.parametrize(("renamed", "shares"), [(False, 0), (True, 10)])
def test_a_kill_around_the_rename_leaves_the_trade_in_both_places_or_neither(
    home, sihwang, monkeypatch, renamed, shares
):
    settle, rename = trade_book._settle_journal, trade_book.replace_file

    def killed(staged, target):
        if renamed:
            rename(staged, target)
        monkeypatch.setattr(trade_book, "_settle_journal", lambda _: [])
        raise SystemExit(137)

    def buy_and_die():
        monkeypatch.setattr(trade_book, "replace_file", killed)
        assert sihwang("holdings", "buy", "기아", "10", "150000")[0] == 137
        monkeypatch.setattr(trade_book, "replace_file", rename)
        monkeypatch.setattr(trade_book, "_settle_journal", settle)

    buy_and_die()
    assert sum(each[1] for each in trades(home)) == held(home).get("000270", [0])[0] == shares
    buy_and_die()
    sihwang("holdings", "buy", "기아", "10", "150000")
    assert sum(each[1] for each in trades(home)) == held(home)["000270"][0] == shares + 10


def test_a_daily_history_that_sold_everything_leaves_no_holding(home, sihwang, files):
    assert "3 trades recorded" in sihwang("holdings", "import", files / "daily_pnl.csv")[1]
    assert "0 trades recorded, 3 already known" in sihwang("holdings", "import", files / "daily_pnl.csv")[1]
    assert held(home) == {}
    assert trades(home) == [("buy", 20, 40_000, None), ("buy", 10, 43_000, None), ("sell", 30, 43_000, 57_042)]


@pytest.mark.parametrize(
    "text",
    [
        FILLS + BUY + SELL,
        FILLS + SELL + BUY + "2026-05-12,AAPL,애플,매수,1,200\n2026-05-12,035720,카카오,매수,0,0",
        "Date;Code;Side;Quantity;Price\n2026.5.12;270;BUY;10;150000\n2026.5.20;270;Sell;-4;160000",
        "거래일자,거래종류,종목명,거래수량,거래금액\n2026.05.14,주식매수입고,기아,10,1500000\n"
        "2026.05.14,주식매수출금,,0,1500000\n2026.05.22,주식매도출고,기아,4,640000",
        "일자,종목명,매수수량,매수금액,매도수량,매도금액\n20260512,기아,10,1500000,0,0\n20260520,기아,,,4,640000",
    ],
)
def test_histories_in_each_layout_give_the_same_trades_once(home, sihwang, saved, text):
    sihwang("holdings", "import", saved("first.csv", text, "cp949"))
    sihwang("holdings", "import", saved("again.csv", FILLS + BUY + SELL))
    assert held(home) == {"000270": (6, 150_000)}
    assert trades(home) == [("buy", 10, 150_000, None), ("sell", 4, 160_000, PROFIT)]


def test_equal_fills_both_count_and_overlapping_files_do_not(home, sihwang, saved):
    err = sihwang("holdings", "import", saved("a.csv", FILLS + BUY * 2), saved("b.csv", FILLS + BUY * 2 + SELL))[2]
    assert held(home) == {"000270": (16, 150_000)} and "different accounts" in err


@pytest.mark.parametrize("commands", [["ab"], ["a", "b"]])
def test_identical_trades_in_two_accounts_both_count_and_only_once(home, sihwang, saved, commands):
    files = {
        "a": saved("a.csv", f"계좌번호,{FILLS}1234-5678-01,{BUY}"),
        "b": saved("b.csv", f"계좌번호 : 1234-5678-22\n{FILLS}{BUY}"),
        "m": saved("masked.csv", f"계좌번호,{FILLS}1234-****-01,{BUY}"),
    }
    for names in [*commands, "ba", "m"]:
        sihwang("holdings", "import", *map(files.get, names))
    assert (held(home), len(trades(home))) == ({"000270": (20, 150_000)}, 2)


def test_an_import_that_cannot_save_the_holdings_says_what_it_stored(home, sihwang, saved, monkeypatch):
    def held_by_excel(*_):
        raise PermissionError("holdings.csv is in use.")

    files = saved("themes.csv", "date,theme,code\n2026-05-14,자동차,000270"), saved("history.csv", FILLS + BUY)
    with monkeypatch.context() as patch:
        patch.setattr(trade_book, "replace_file", held_by_excel)
        code, _, err = sihwang("import", *files)
    assert (code, held(home)) == (1, {}) and "Stored themes. Import again for the holdings" in err
    sihwang("import", *files)
    assert (held(home), len(trades(home))) == ({"000270": (10, 150_000)}, 1)


def test_a_typed_trade_is_not_doubled_by_its_fills(home, sihwang, saved):
    sihwang("holdings", "buy", "기아", "10", "150000", "--on", "2026-05-12")
    parts = "2026-05-12,000270,기아,매수,5,149900\n2026-05-12,000270,기아,매수,5,150100\n"
    sihwang("holdings", "import", saved("history.csv", FILLS + parts + SELL))
    assert (held(home), len(trades(home))) == ({"000270": (6, 150_000)}, 2)


def test_a_history_after_a_balance_only_fills_the_trade_book(home, sihwang, saved):
    sihwang("holdings", "import", saved("balance.csv", "종목코드,보유수량,매입단가\n000270,6,150000"))
    sihwang("holdings", "import", saved("history.csv", FILLS + SELL))
    assert (held(home), trades(home)) == ({"000270": (6, 150_000)}, [("sell", 4, 160_000, PROFIT)])


@pytest.mark.parametrize(("stands", "shares"), [("before", 6), ("after", 10)])
def test_the_user_says_what_nothing_else_tells(home, sihwang, saved, stands, shares):
    saved("holdings.csv", "code,quantity,cost\n000270,10,150000")
    history = saved("history.csv", FILLS + SELL)
    assert "--holdings before" in sihwang("holdings", "import", history)[2] and trades(home) == []
    sihwang("holdings", "import", history, "--holdings", stands)
    assert (held(home), len(trades(home))) == ({"000270": (shares, 150_000)}, 1)


@pytest.mark.parametrize(
    "row", ["매도,11,160000", "매도,열,160000", "매도취소,4,160000", "타사대체출고,10,0", "매도,,160000"]
)
def test_a_stock_with_a_doubtful_row_is_left_out_whole(home, sihwang, saved, row):
    other = "2026-05-12,035720,카카오,매수,1,41000\n"
    err = sihwang("holdings", "import", saved("history.csv", f"{FILLS}{other}{BUY}2026-05-20,000270,기아,{row}"))[2]
    assert held(home) == {"035720": (1, 41_000)} and "the trades in 기아 000270" in err
