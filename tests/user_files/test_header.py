"""What the report's header says of the user's files and account."""

from schemas.tables.korea import COMPANIES
from schemas.tracking import HoldingStatus
from schemas.user_files import Holding
from tasks.features.companies import read_companies
from tasks.report.account import Total, account
from tests.support.lake import CALENDAR, FRIDAY, LATER, THURSDAY, bar, put
from tests.support.runs import post_market, text
from warehouse.as_of import History


def status(code, quantity, stop, close, **entered):
    holding = Holding(code=code, quantity=quantity, cost=1050, stop=stop, **entered)
    figures = {"quantity": quantity, "cost": 1050, "stop": stop, "target": None}
    return HoldingStatus(entered=holding, name=code, close=close, close_day=close and FRIDAY, **figures)


def test_the_account_sums_what_is_known_and_names_the_rest(home):
    codes = ("100010", "100020", "100030", "100040")
    put(home, [each for code in codes for each in (bar(THURSDAY, code), bar(FRIDAY, code, 1100, base_price=1000))])
    holdings = [
        status("100010", 10, 900, 1100),
        status("100020", 20, None, 1100),
        status("100030", 30, 1200, 1100),
        status("100040", 40, 1000, 1100, bought_on=FRIDAY),
        status("999990", 50, 900, None),
    ]
    found = account(holdings, History(home, CALENDAR).as_of(LATER).panel(THURSDAY, FRIDAY), FRIDAY, ["7행"])
    assert found.value == Total(110_000, ["999990", "7행"])
    assert found.day_change == Total(60 * 100 + 40 * 50, ["999990", "7행"])
    assert (found.at_risk, found.past_stop) == (Total(10 * 200 + 40 * 100, ["100020", "999990", "7행"]), ["100030"])


def test_unusable_lines_are_named_and_a_known_holding_stays_watched(small_home, small_market):
    code, (first, second) = small_market.cast["waiting"], small_market.days[-2:]
    holdings = small_home.root / "holdings.csv"
    holdings.write_text(f"code,quantity,cost,stop\n{code},10,1000,1\n", encoding="utf-8")
    post_market(small_home, first)
    holdings.write_text(f"code,quantity,cost,stop\n{code},열,1000,1\n없는회사,1,1000,\n", encoding="utf-8")
    (small_home.root / "watchlist.csv").write_text("name\n<b>딴회사\n", encoding="utf-8")
    (small_home.root / "themes.csv").write_text(
        f"theme,code\n내 테마,{small_market.cast['delisting']}\n", encoding="utf-8"
    )
    (small_home.root / "us_to_korea.csv").write_text('symbol,theme\n"SMH,', encoding="utf-8")
    report = post_market(small_home, second)
    header, [held] = text(report).partition("\n# ")[0], report.decisions.book.holdings
    assert f"2행 ({code}, 열, 1000, 1)** quantity 칸 확인. 마지막으로 읽은" in header
    assert "3행 (없는회사, 1, 1000)** code 칸 확인. 손절가를 감시하지 못합니다" in header
    assert f"**내 계좌**: 평가액 {10 * held.close:,}원 (3행 미확인), 당일 손익" in header
    assert (
        r"watchlist.csv에서 읽지 못한 줄: 2행 (\<b>딴회사)" in header
        and "us_to_korea.csv에서 읽지 못한 줄: 전체" in header
    )
    assert f"themes.csv의 {small_market.cast['delisting']} 시세 없음" in header
    assert sum(each.startswith("CHECK holdings.csv") for each in report.header.actions) == 2


def test_a_snapshot_with_no_warnings_takes_those_of_the_last_final_one_whenever_that_came(home):
    put(home, [{"date": FRIDAY, "code": "100010", "industry": "새 업종", "provisional": True}], COMPANIES)
    assert read_companies(History(home, CALENDAR).as_of(LATER))[1] is None
    put(home, [{"date": THURSDAY, "code": code, "warning": "관리종목"} for code in ("100010", "100020")], COMPANIES)
    snapshot, day = read_companies(History(home, CALENDAR).as_of(LATER))
    assert (day, [(row.industry, row.warning) for row in snapshot.rows]) == (
        THURSDAY,
        [("새 업종", "관리종목"), (None, "관리종목")],
    )
