"""A broker's list of holdings: only sure rows are taken, and the rest are named."""

import shutil
import unicodedata

import pytest

from tasks.user_files.files import load_user_files

KIA = {"000270": (7, 151_000)}


@pytest.fixture
def home(home, stocked):
    return stocked


def held(home):
    return {each.code: (each.quantity, each.cost) for each in load_user_files(home).holdings}


@pytest.mark.parametrize(
    ("name", "left_out"),
    [
        ("us_tickers.csv", ["row 3", "row 4"]),
        ("fraction.csv", ["'0.316'"]),
        ("hong_kong.csv", ["00700"]),
        ("blank_total.csv", ["row 3"]),
        ("zero_quantity.csv", ["035720"]),
        ("irp.csv", []),
    ],
)
def test_the_sure_row_is_taken_and_each_odd_one_is_named(home, sihwang, files, name, left_out):
    code, _, err = sihwang("holdings", "import", files / name)
    assert (code, held(home), err.count("Left out")) == (0, KIA, len(left_out))
    assert all(each in err for each in left_out)


@pytest.mark.parametrize(
    "row",
    [
        "GS,골드만삭스,2,812.40,",
        "GS,,2,812.40,",
        ",GS,2,812.40,",
        "6920,레이저텍,100,4100,",
        "6920,,100,41,",
        "7203,도요타,100,2900,",
        "002460,간펑리튬,100,61.5,",
        "035720,GS,30,41000,",
        "035720,카카오,30,41000,99000",
        "035720,카카오,30,41000,\n035720,카카오,열,41000,",
    ],
)
def test_a_row_that_may_be_something_else_is_left_out(home, sihwang, saved, row):
    export = saved("export.csv", f"종목코드,종목명,보유수량,매입단가,매입금액\n270,기아,7,151000,1057000\n{row}")
    assert "Left out" in sihwang("holdings", "import", export)[2]
    assert held(home) == KIA


def test_a_brokers_own_spelling_of_a_name_is_borne_out_by_code_and_price(home, sihwang, saved):
    sihwang(
        "holdings",
        "import",
        saved("export.csv", "종목코드,종목명,수량,평단가\nA000270,기아보통주,7,151000\n,GS,1,70000"),
    )
    assert held(home) == KIA | {"078930": (1, 70_000)}


def test_headings_on_two_lines_are_refused(home, sihwang, files):
    code, _, err = sihwang("holdings", "import", files / "two_lines.csv")
    assert (code, held(home)) == (1, {}) and "one line a stock" in err


def test_replace_keeps_an_etf_and_a_renamed_stock_that_the_export_names(home, sihwang, files):
    shutil.copy(files / "four_holdings.csv", home.root / "holdings.csv")
    before = load_user_files(home)
    assert sihwang("holdings", "import", files / "etf_by_name.csv", "--replace")[1:] == (
        "0 new, 0 changed, 4 unchanged.\n",
        "",
    )
    assert load_user_files(home) == before and before.etfs == {"069500": "KODEX 200"}


def test_replace_removes_nothing_that_an_unread_row_may_be(home, sihwang, saved):
    saved("holdings.csv", "code,quantity,cost\n069500,5,90000\n035720,1,41000\n078930,1,70000")
    export = saved("export.csv", "종목명,수량,평단가\n기아,7,151000\nKODEX 200,5,90000\n카카오,여럿,41000\nGS,0,0")
    assert "may be one of them: 069500" in sihwang("holdings", "import", export, "--replace")[2]
    assert set(held(home)) == {"069500", "035720", "000270"}


def test_an_exported_etf_keeps_its_name(home, sihwang, saved):
    sihwang("holdings", "import", saved("export.csv", "종목코드,종목명,수량,평단가\n69500,KODEX 200,5,90000"))
    assert load_user_files(home).etfs == {"069500": "KODEX 200"}


@pytest.mark.parametrize("encoding", ["cp949", "utf-16", "utf-8-sig"])
def test_holdings_are_read_however_excel_encoded_them(home, saved, encoding):
    saved("holdings.csv", "name,quantity,cost\n기아,7,151000", encoding)
    assert held(home) == KIA


def test_any_name_that_a_stock_has_had_finds_it(home, sihwang, saved):
    saved("watchlist.csv", "name\n푸른기술\n코오롱ENP\n없는회사")
    assert load_user_files(home).watchlist == ("094940", "138490")
    assert sihwang("watchlist", "remove", "푸른로보틱스", "코오롱ENP", "없는회사")[0] == 0
    assert sihwang("watchlist", "list", "--json") == (0, "[]\n", "")
    assert "may be delisted" in sihwang("watchlist", "add", "코오롱ENP")[2]


def test_no_rewrite_makes_a_shifted_row_fit(home, sihwang, saved):
    path = saved("holdings.csv", "code,quantity,cost\n035720,10,41,500")
    assert "row 2" in sihwang("holdings", "buy", "기아", "1", "150000")[2]
    assert path.read_text(encoding="utf-8") == "code,quantity,cost\n035720,10,41,500"


@pytest.mark.parametrize(
    "text",
    [
        "기준일자,종목명,보유수량,매입단가\n2026-05-28,기아,7,151000\n2026-05-29,기아,7,151000",
        "체결일,종목명,매매구분,수량,평균단가\n2026-05-28,기아,2,7,151000\n2026-05-29,기아,1,7,160000",
        unicodedata.normalize(
            "NFD", "일자,종목명,구분,수량,평균단가\n20260528,기아,매수,7,1510\n20260529,기아,매도,7,1600"
        ),
    ],
)
def test_days_of_balances_and_odd_histories_never_add_up_as_lots(home, sihwang, saved, text):
    assert any(sihwang("holdings", "import", saved("export.csv", text))[1:])
    assert held(home) == {}


def test_a_stock_that_adds_up_from_two_lists_is_named(home, sihwang, saved):
    lists = [saved(name, "종목명,보유수량,매입단가\n기아,7,151000") for name in ("account.csv", "account (1).csv")]
    assert "Added up from several lists: 기아 000270" in "".join(sihwang("holdings", "import", *lists)[1:])
    assert "Added up" not in "".join(sihwang("holdings", "import", lists[0])[1:])
    assert [each.quantity for each in load_user_files(home).holdings] == [7]
