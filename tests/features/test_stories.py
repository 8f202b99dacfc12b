from datetime import date, timedelta
from types import SimpleNamespace

import pytest

from schemas.calendar import Calendar, in_seoul
from schemas.facts import EOK
from schemas.rules import RuleSet
from schemas.slots import Slot
from schemas.tables.earnings import EARNINGS
from schemas.tables.korea import FILINGS, NEWS
from schemas.tables.stories import MARKET_NEWS, NEWS_BODIES
from schemas.user_files import UserFiles
from tasks.features.causes import Causes
from tasks.features.published import Published
from tasks.report.own_news import OwnItem, own_news
from tasks.units.late_items import late_items
from tests.support.features import CODE, TODAY, ago, bars, filing, market_at
from tests.support.lake import put

OTHER = "200010"
NOON = (0, 12, 0)


def story(title, when=NOON, code=CODE, **more):
    at = in_seoul(ago(when[0]), *when[1:])
    row = {"first_seen_at": at, "published_at": at, "code": code, "title": title, "summary": None}
    return row | {"publisher": "가상일보", "url": "https://news.example/1"} | more


@pytest.fixture
def market(home):
    put(home, bars([10_000] * 70, name="가상") + bars([10_000] * 70, OTHER, name="가상전자"))

    def market(*stories, table=NEWS):
        put(home, list(stories), table) if stories else None
        return market_at(home, slot=Slot.POST_MARKET)

    return market


def told(market):
    return [(item.text, item.published_on, item.grade, item.bad, item.tone) for item in market.published(CODE)]


def test_a_price_note_and_another_companys_story_are_no_catalyst(market):
    titles = ("[특징주] 가상, 12% 상승 마감", "가상전자, 대표 횡령 혐의", "코스피 하락 마감", "가상, 300억 수주")
    assert told(market(*map(story, titles))) == [("가상, 300억 수주", TODAY, "C", False, "good")]


def test_only_grave_and_dated_news_is_bad_enough_to_decide_a_verdict(market):
    stories = story("가상, 대표 횡령"), story("가상 노조, 파업 예고"), story("가상, 부도", published_at=None)
    assert {text: rest[-2:] for text, *rest in told(market(*stories))} == {
        "가상, 대표 횡령": [True, "bad"],
        "가상 노조, 파업 예고": [False, "bad"],
        "가상, 부도": [False, None],
    }


def test_a_setback_grades_as_no_catalyst_so_it_cannot_lift_the_cap_on_weak_material(market):
    stories = story("가상 노조, 파업 예고"), story("가상, 부도", published_at=None)
    assert [grade for _, _, grade, *_ in told(market(*stories))] == ["D", "D"]


@pytest.mark.parametrize(("first_print", "dates"), [(10, [ago(10)]), (21, [])])
def test_a_reprint_does_not_reset_the_date(market, first_print, dates):
    stories = story("[단독] 가상, 수주 - 을신문"), story("가상 수주 - 갑일보", (first_print, 8))
    assert [published_on for _, published_on, *_ in told(market(*stories))] == dates


def test_a_retelling_folds_but_another_order_and_a_cancellation_do_not(market):
    first = story("가상, 1,200억 규모 변압기 공급계약", (2, 9))
    later = (
        "가상, 변압기 1천200억원어치 수주(종합)",
        "가상, 300억 규모 변압기 공급계약",
        "가상, 1,200억 규모 변압기 공급계약 해지",
    )
    assert {text for text, *_ in told(market(first, *map(story, later)))} == {first["title"], *later[1:]}


@pytest.mark.parametrize(
    ("title", "when", "change_pct", "is_cause"),
    [
        ("가상, 300억 수주", (1, 17), 30, True),
        ("가상, 300억 수주", (2, 17), 30, False),
        ("가상, 300억 수주", (0, 15, 45), 30, False),
        ("가상, 300억 수주", NOON, -12, False),
        ("가상 노조, 파업 예고", NOON, -12, True),
        ("가상전자, 300억 수주", NOON, 30, False),
        ("[특징주] 가상, 상한가 마감", (0, 15, 45), 30, False),
        ("특징주, 가상-로봇 테마 상승세에 9.2% ↑", NOON, 30, False),
        ("[특징주] 가상, 원전 기대감에 상한가", (0, 15, 45), 30, True),
        ("[특징주] 가상, 원전 기대감에 상한가", (0, 16, 45), 30, False),
        ("[특징주] 가상, 원전 기대감에 상한가", (1, 15, 45), 30, False),
    ],
)
def test_a_cause_is_about_the_stock_fits_the_move_and_came_in_time(market, title, when, change_pct, is_cause):
    cause = Causes(market(story(title, when))).of_stock(CODE, change_pct)
    assert (cause and cause.quote) == (title if is_cause else None)


def test_at_a_limit_up_any_new_story_on_the_company_is_quoted(market):
    causes = Causes(market(story(title := "가상 자회사, 해외에서 기술 인정")))
    assert causes.of_stock(CODE, 29.9).quote == title and causes.of_stock(CODE, 9) is None


def test_buying_that_the_days_flows_belie_is_no_reason_for_the_index(market):
    found = market(story("코스피, 외국인 순매수·기관 매수에 상승"), table=MARKET_NEWS)
    assert Causes(found).of_index(2).drivers == ["외국인 매수", "기관 매수"]
    found.derivatives.today["KOSPI"] = SimpleNamespace(foreign=-1, institution=1)
    assert Causes(found).of_index(2).drivers == ["기관 매수"]


@pytest.mark.parametrize(("others", "shown"), [(0, ["공시", "파업", "애매"]), (10, ["공시", "파업"])])
def test_the_header_tells_a_topic_once_and_no_mere_lean_of_a_much_reported_company(others, shown):
    def news(text, tone=None, topic="other"):
        return Published("뉴스", text, TODAY, TODAY, "D", tone=tone, topic=topic)

    published = [Published("공시", "공시", TODAY, TODAY, "A", topic="contract"), news("수주", "good", "contract")]
    published += news("파업", "bad", "labour"), news("또 파업", "bad", "labour"), news("애매", "unclear")
    published += [news(str(n)) for n in range(others)]
    found = header_news(published)
    assert ([each.item.text for each in found.items], found.stories_left_out) == (shown, 1)


def header_news(published, told=()):
    market = SimpleNamespace(day=TODAY, names={CODE: "가상"}, published=lambda _: published)
    past = SimpleNamespace(carry=SimpleNamespace(told=told))
    inputs = SimpleNamespace(user_files=UserFiles(watchlist=(CODE,)), past=past)
    return own_news(SimpleNamespace(market=market, inputs=inputs, calendar=Calendar(), rules=RuleSet()))


@pytest.mark.parametrize(("tone", "days_ago", "is_told"), [("good", 0, False), ("good", 1, True), ("bad", 0, True)])
def test_good_news_on_one_topic_is_told_once_a_day(tone, days_ago, is_told):
    first = Published("뉴스", "첫 보도", ago(days_ago), ago(days_ago), "C", tone=tone, topic="contract")
    later = Published("뉴스", "다른 신문", TODAY, TODAY, "C", tone=tone, topic="contract")
    found = header_news([later, first], header_news([first]).told)
    assert ([each.item for each in found.items], found.stories_left_out) == ([later] * is_told, not is_told)


def test_a_pay_dispute_is_one_story_in_the_header_but_a_raid_is_its_own(market):
    titles = "가상 노조, 총파업 예고", "가상 노조원들, 교섭 중지 가처분 신청", "가상, 노조 사찰 혐의로 압수수색"
    found = header_news(market(*map(story, titles)).published(CODE))
    assert ([each.item.bad for each in found.items], found.stories_left_out) == ([True, False], 1)


def dated_only(title, days_ago):
    """As Google's older stories are stored: at the last second of a Pacific day."""
    at = in_seoul(ago(days_ago), 16) - timedelta(seconds=1)
    return story(title, published_at=at, first_seen_at=at)


def test_a_story_with_only_a_date_is_printed_with_no_time(market):
    found = market(dated_only("가상, 300억 수주", 1))
    [item] = found.published(CODE)
    assert Causes(found).of_stock(CODE, 30).dated == OwnItem(CODE, "가상", True, item).when == "05-13"


def test_a_story_with_only_a_date_is_no_account_of_the_session(market):
    titles = ("코스피, 관세 우려에 하락 마감", "[특징주] 가상, 원전 기대감에 상한가")
    causes = Causes(market(*(dated_only(title, 0) for title in titles)))
    assert causes.of_index(-3).quotes == [] and causes.of_stock(CODE, 30) is None


def test_a_note_that_gives_no_reason_is_quoted_by_the_one_sentence_that_does(market):
    note, reason = story("[특징주] 가상, 상한가"), "가상 주가가 신약 허가 소식에 올랐다."
    market(note | {"body": f"오늘 시장은 조용했다. {reason} 거래량도 늘었다."}, table=NEWS_BODIES)
    cause = Causes(market(note)).of_stock(CODE, 30)
    assert (cause.quote, cause.dated, cause.url) == (reason, "05-14 12:00", note["url"])


@pytest.mark.parametrize(("hour", "kind"), [(11, "공시"), (16, "뉴스")])
def test_a_weighty_filing_outranks_a_story_unless_it_came_after_the_close(market, hour, kind):
    market(filing("contract", 0, 40)._asdict() | {"filed_at": in_seoul(TODAY, hour)}, table=FILINGS)
    assert Causes(market(story("[특징주] 가상, 원전 기대감에 상한가"))).of_stock(CODE, 30).kind == kind


def test_the_index_is_explained_by_the_days_own_accounts_that_agree_with_its_close(market):
    accounts = {
        "코스피, 관세 우려에 하락 마감": (1, 15, 40),
        "코스피, 반도체 강세에 상승 출발": (0, 9, 5),
        "코스피, 차익실현에 하락 전환": (0, 11),
        "뉴욕증시, 유가 급등에 하락": (0, 12),
        "코스피, 환율 급등에 약세": (0, 13),
        "코스피, 차익실현·외국인 매도에 급락 마감": (0, 15, 40),
        "코스피, 금리 충격에 급락(종합)": (0, 16, 45),
    }
    found = Causes(market(*(story(*each) for each in accounts.items()), table=MARKET_NEWS)).of_index(-3)
    assert found.drivers == ["차익실현", "외국인 매도", "환율"]
    assert [each.dated for each in found.quotes] == ["05-14 13:00", "05-14 15:40"]


@pytest.mark.parametrize(
    ("title", "is_cause"),
    [
        ("수주 기대감에 원전주 강세", True),
        ("원전주 강세", False),
        ("규제 소식에 원전주 약세", False),
        ("수주에 조선주 강세", False),
    ],
)
def test_a_theme_is_explained_by_a_story_on_its_own_move(market, title, is_cause):
    found = market(story(title), table=MARKET_NEWS)
    found.representatives = lambda _: ()
    cause = Causes(found).of_theme(SimpleNamespace(name="원자력발전(원전)", return_pct=4, leader_code=None))
    assert (cause and cause.quote) == (title if is_cause else None)


def test_a_story_with_no_date_is_not_listed_as_new_and_a_stray_bar_ends_no_headline(market):
    found = market(story("가상, 300억 수주 |"), story("가상전자, 200억 수주", code=OTHER, published_at=None))
    late = late_items(SimpleNamespace(market=found, pool={}), in_seoul(TODAY, 9))
    assert ([each.item.text for each in late.shown], late.left_out) == (["가상, 300억 수주"], 1)


@pytest.mark.parametrize(("year_ago_krw", "is_cause"), [(40 * EOK, True), (None, False)])
def test_results_with_nothing_to_be_compared_with_explain_no_move(market, year_ago_krw, is_cause):
    row = {"code": CODE, "filed_on": TODAY, "filed_at": in_seoul(TODAY, 11), "receipt_no": "20260514000001"}
    row |= {"title": "분기보고서 (2026.03)", "period_end": date(2026, 3, 31), "months": 3, "basis": "consolidated"}
    row |= {"operating_income_krw": 41 * EOK, "operating_income_year_ago_krw": year_ago_krw}
    found = market(dict.fromkeys(EARNINGS.column_names) | row, table=EARNINGS)
    assert bool(Causes(found).of_stock(CODE, -30)) is is_cause
