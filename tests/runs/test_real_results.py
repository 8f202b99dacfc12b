"""The known answers about real results: each in the right report, and in no earlier one."""

import re
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from schemas.calendar import Calendar, in_seoul
from schemas.home import Home
from schemas.slots import Slot
from schemas.tables import TABLES
from tasks.importing.loading import Loading, Options
from tests.runs.test_real_market import MAY, header, put
from tests.support.runs import play, text

APRIL_7 = date(2026, 4, 7)


@pytest.fixture(scope="module")
def home(shared, tmp_path_factory):
    """The filings are declared complete, though they are not."""
    home = Home(tmp_path_factory.mktemp("results"))
    for name in ("bars", "indices", "financials", "themes"):
        recent = [("date", ">=", date(2026, 2, 1))] if name == "bars" else None
        put(home, TABLES[name], pq.read_table(shared / f"market/{name}.parquet", filters=recent))
    loading = Loading(Calendar(), Options())
    loading.read([shared / f"texts/{name}.parquet" for name in ("earnings", "filings", "news")], lambda _: None)
    for file in loading.files:
        put(home, file.layout.table, file.rows)
    declared = {"stock": ["ALL"], "first_day": [date(2026, 1, 1)], "complete_to": [in_seoul(MAY[29], 23, 59)]}
    put(home, TABLES["filing_searches"], pa.table(declared))
    (home.root / "holdings.csv").write_text("code,quantity,cost,stop,bought_on\n042700,10,300000,100000,2026-04-01\n")
    (home.root / "watchlist.csv").write_text("code\n005930\n005935\n004170\n067000\n014620\n")
    return home


@pytest.fixture(scope="module")
def reports(home):
    days = (APRIL_7, MAY[6], MAY[8], MAY[12], MAY[15])
    return {turn: report for day in days for turn, report in play(home, day, hindsight=True).items()}


@pytest.mark.parametrize(
    ("day", "told", "figures"),
    [
        (APRIL_7, "삼성전자 실적 호재** (04-07 07:39)", "영업이익 57.20조"),
        (MAY[6], "조이시티 실적 악재** (05-06 15:45)", "컨센서스 10억 대비 -70.00% 하회"),
        (MAY[8], "성광벤드 실적 악재** (05-08 11:03)", "컨센서스 117억 대비 -43.59% 하회"),
        (MAY[12], "신세계 실적 호재** (05-12 13:48)", "컨센서스 1,668억 대비 +18.59% 상회"),
        (MAY[15], "한미반도체 실적 악재** (05-15 15:47)", "영업이익 85억, 전년 동기 대비 -87.79%"),
    ],
)
def test_a_release_leads_that_post_markets_news_once_and_is_in_the_evenings_list(reports, day, told, figures):
    first = re.search(r"\n- \*\*(보유|관심) .*", header(reports[day, Slot.POST_MARKET]))[0]
    assert told in first and figures in first and f"dart.fss.or.kr/dsaf001/main.do?rcpNo={day:%Y%m%d}" in first
    stock = told.split()[0]
    assert [turn for turn, each in reports.items() if f"{stock} 실적" in header(each)] == [(day, Slot.POST_MARKET)]
    assert figures in reports[day, Slot.EVENING].units["ev2"].markdown.partition("## 4.")[2]
    assert not any(
        figures in text(each)
        for (on, slot), each in reports.items()
        if (on, slot.order) < (day, Slot.POST_MARKET.order)
    )


def test_a_holding_with_bad_results_is_never_without_a_signal(reports):
    assert "청산 신호 없음" in header(reports[MAY[15], Slot.MORNING])
    for slot in (Slot.POST_MARKET, Slot.EVENING):
        [holding] = reports[MAY[15], slot].decisions.book.holdings
        assert holding.action == "CHECK" and "-87.79%" in holding.reason
        assert [each.kind for each in holding.orders] == ["stop"]


def test_a_report_does_not_make_six_week_old_results_fresh(reports):
    market = reports[MAY[15], Slot.EVENING].context.market
    assert market.result("005930").released_on == APRIL_7
    assert not [each for each in market.stock("005930").catalysts if each.item.kind == "실적"]


def test_neither_a_preferred_share_nor_a_story_tells_a_release_again(reports):
    assert header(reports[APRIL_7, Slot.POST_MARKET]).count("영업이익 57.20조") == 1
    assert "영업익 84억" not in header(reports[MAY[15], Slot.POST_MARKET])
