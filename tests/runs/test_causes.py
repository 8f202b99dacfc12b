"""Why it moved, as whole reports tell it."""

from datetime import date

import pyarrow.parquet as pq
import pytest

from schemas.calendar import Calendar
from schemas.facts import plain
from schemas.home import Home
from schemas.slots import Slot
from schemas.tables import TABLES
from tasks.importing.loading import Loading, Options
from tests.runs.test_real_market import MAY, put
from tests.support.runs import play, post_market


def lines(report, unit):
    assert report.units[unit].status == "OK"
    return plain(report.units[unit].markdown).splitlines()


def test_the_crash_of_may_15_is_explained_from_its_own_stories(shared, tmp_path):
    home, loading = Home(tmp_path), Loading(Calendar(), Options())
    for name in ("bars", "indices", "themes"):
        recent = [("date", ">=", date(2026, 2, 1))] if name == "bars" else None
        put(home, TABLES[name], pq.read_table(shared / f"market/{name}.parquet", filters=recent))
    loading.read([shared / "texts/news.parquet"], lambda _: None)
    for file in loading.files:
        put(home, file.layout.table, file.rows)
    eve, crash = (lines(report, "1") for report in play(home, MAY[14], MAY[15], [Slot.POST_MARKET]).values())
    heading = next(line for line in crash if line.startswith("> **KOSPI 7,493.18(-6.12%)"))
    assert all(word in heading for word in ("차익실현", "금리", "외국인 매도", "사이드카")) and "강세" not in heading
    assert any("고가 8,046.78(+0.82%)" in line for line in crash)
    quotes = [line for line in crash if line.startswith("- 뉴스")]
    assert len(quotes) == 3 and all(" 05-15 1" in line and "](http" in line for line in quotes)
    assert not any("05-15" in line for line in eve)


@pytest.fixture(scope="module")
def demo(small_market, tmp_path_factory):
    small_market.store(home := Home(tmp_path_factory.mktemp("causes")))
    return small_market, post_market(home, small_market.days[-1])


@pytest.mark.parametrize(
    ("role", "told"),
    [
        ("last_head", "공시 「단일판매ㆍ공급계약체결"),
        ("last_follower", "소식에 가격제한폭까지 올랐다.」 (가상경제 05-15 10:20) [원문](https://news.example/"),
        ("last_alone", "찾지 못함"),
    ],
)
def test_each_limit_up_of_the_demo_has_its_source_or_says_that_none_was_found(demo, role, told):
    market, report = demo
    name = report.context.market.names[market.cast[role]]
    limit_ups = report.units["3"].markdown.partition("상한가 종목 WHY")[2].partition("\n## ")[0]
    [line] = [line for line in plain(limit_ups).splitlines() if line.startswith("- ") and name in line]
    assert told in line


def test_the_demos_index_and_themes_have_their_causes(demo):
    _, report = demo
    assert any(line.startswith("- 뉴스 「코스피") and "05-15 15:42" in line for line in lines(report, "1"))
    assert any(line.startswith("- 2차전지 -") and "관련주 동반 약세" in line for line in lines(report, "4"))
    assert any(line.startswith("- 로봇 +") and "「" in line for line in lines(report, "4"))
