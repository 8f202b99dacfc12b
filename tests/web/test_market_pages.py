"""The pages of stocks, themes and limit-ups."""

import html
import json
import re
from datetime import date, timedelta
from itertools import pairwise
from urllib.parse import quote

import pytest

from schemas.facts import Measure, plain, show
from schemas.slots import Slot
from schemas.tables.korea import BARS, FILINGS
from sihwang.web.cached_reader import CachedReader
from sihwang.web.pages.stock import judge_by_rule, stock_page
from sihwang.web.stock_search import StockIndex
from sihwang.web.vantage import find_vantage
from tasks.notify.messages import report_message
from tasks.runs.ledger_rows import verdict_row
from tests.support.runs import LONG_AFTER
from warehouse.queries.viewer import theme_ranks


def words(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def chart_days(page):
    return re.findall(r'<div tabindex="-1"><p><b>([\d-]+)</b>', page)


def part(page, name):
    return re.search(rf'<section class="card" id="{name}">.*?</section>', page, re.DOTALL)[0]


def order_lines(page, code):
    rows = re.findall(rf'<details class="row \w+" data-code="{code}"[^>]*>\s*<summary>(.*?)</summary>', page, re.DOTALL)
    return [words(each) for each in rows]


def tags_beside(page, code):
    """In each table row that begins with the stock."""
    cells = re.findall(rf'<tr><td[^>]*><a href="/stocks/{code}\?[^>]*>[^<]*</a>(.*?)</td>', page)
    return {tuple(re.findall(r'class="tag[^>]*>([^<]*)', each)) for each in cells}


def chart_levels(markup):
    return dict(re.findall(r'<text class="(stop|target|entry)"[^>]*>\S+ ([\d,]+)<', markup))


def won(price):
    return show(price, Measure.PRICE)


def test_a_stocks_order_verdict_and_levels_are_the_same_on_every_page_in_the_report_and_in_the_message(played, viewer):
    sides = set()
    for day, slot in ((played.days[0], Slot.EVENING), (played.days[-1], Slot.POST_MARKET)):
        report, query = played.reports[day, slot], f"?date={day}&slot={slot}"
        sheet, markdown = report.header.sheet, plain(report.markdown)
        report_page, listing = viewer.get(f"/reports/{day}/{slot}").text, viewer.get(f"/stocks{query}").text
        for row in sheet.rows:
            decision, rows = report.decisions.stocks[row.code], sheet.rows_of(row.code)
            # As a reader gets there: by the report's own link, whatever later runs have said.
            link = html.unescape(re.search(rf'href="(/stocks/{row.code}\?[^"]*)"', report_page)[1])
            page = viewer.get(link).text
            position, verdict = part(page, "position"), words(part(page, "verdict"))
            sides.add(row.side)

            assert verdict.startswith(f"{row.call} ")
            assert all(plain(each) in verdict for each in (row.plan, row.odds) if each)
            tags = (*(each.label for each in rows if each.is_holding), row.call)
            assert tags_beside(listing, row.code) == {tags}
            if theme := decision.candidate.theme:
                assert tags_beside(viewer.get(f"/themes/{quote(theme, safe='')}{query}").text, row.code) == {tags}
            if row.side == "WATCH":
                continue

            assert order_lines(position, row.code) == order_lines(report_page, row.code) != []
            chart = re.search(rf'id="chart-{row.code}".*?</article>', report_page, re.DOTALL)[0]
            assert chart_levels(part(page, "chart")) == chart_levels(chart)
            if row.is_holding:
                assert f"내 손절 {won(row.stop) if row.stop else '미설정'}" in words(position)
                assert chart_levels(chart).get("stop") == (row.stop and f"{row.stop:,.0f}")
            if row.side == "BUY":
                figures = f"매수 상한 {won(row.price)} 수량 {row.size} 새로 살 때 손절 {won(row.stop)} 목표"
                assert re.search(rf"{figures}( \(추정\))? {won(row.target)}", verdict)
            if row.is_order:
                assert f"{row.label} {row.name} {row.brief}" in report_message(sheet)[1]
                assert f"({row.code})** {row.brief}" in markdown
                assert all(each in words(position) for each in (row.size, *row.terms, row.when))
    assert sides >= {"SELL", "BUY", "HOLD", "WATCH"}


def test_a_stock_outside_the_report_is_judged_on_request_and_marked_so(played, viewer):
    report = played.reports[played.days[-1], Slot.EVENING]
    code = max(report.context.market.names.keys() - report.decisions.stocks.keys())
    before = part(viewer.get(f"/stocks/{code}").text, "verdict")
    assert words(before).startswith("판정 없음")
    after = viewer.get(html.unescape(re.search(r'href="([^"]*)"', before)[1])).text
    assert re.match("(GO|WAIT|PASS) .* 리포트 밖의 판정입니다", words(part(after, "verdict")))
    assert f"/stocks/{code}?" not in viewer.get("/stocks").text
    assert "리포트 밖" not in viewer.get(f"/stocks/{played.cast['waiting']}?judge=1").text


def test_a_verdict_on_request_is_the_one_that_the_report_would_give(played):
    at = find_vantage(CachedReader(played.home, lambda: LONG_AFTER), slot=Slot.POST_MARKET)
    decisions = played.reports[played.days[-1], Slot.POST_MARKET].decisions
    sold = next(each for each in decisions.stocks.values() if each.analysis.sell_signal)
    for decision in (sold, *(decisions.called(call)[0] for call in ("GO", "WAIT", "PASS"))):
        judged, row = judge_by_rule(at, decision.code).row, verdict_row(decision)
        assert all(judged[name] == row[name] for name in ("verdict", "weighted_score", "sl", "tp", "buy_limit"))
    market = played.reports[played.days[-1], Slot.POST_MARKET].context.market
    for code in market.names.keys() - at.verdicts.keys():
        if (stock := market.stock(code)) and not stock.eligible:
            assert "대상 아님" in stock_page(at, code, judge=True).body.decode()
            break
    else:
        raise AssertionError("The demo has no ineligible stock outside the pool.")


def test_a_halted_stock_says_so_and_a_split_leaves_one_scale_of_prices(played, market, viewer):
    bars = market.tables[BARS].select(["code", "date", "volume"]).to_pylist()
    quiet = sorted(row["date"] for row in bars if row["code"] == played.cast["halt"] and not row["volume"])
    assert f"{quiet[0]}부터 거래가 없습니다" in viewer.get(f"/stocks/{played.cast['halt']}?date={quiet[-1]}").text
    chart = part(viewer.get(f"/stocks/{played.cast['split']}?days=250").text, "chart")
    closes = [int(each.replace(",", "")) for each in re.findall(r" 종 ([\d,]+)", chart)]
    assert len(closes) > 60 and all(0.69 < after / before < 1.31 for before, after in pairwise(closes))


def test_filings_and_stories_are_marked_on_the_chart_and_none_is_from_after_the_page(played, market, viewer):
    filed = [row for row in market.tables[FILINGS].to_pylist() if row["code"] == played.cast["big_contract"]]
    last = max(filed, key=lambda row: row["filed_on"])
    path = f"/stocks/{last['code']}?date="
    page = viewer.get(f"{path}{played.days[-1]}").text
    assert 'class="mark filing"' in page and 'class="mark story"' in page and last["receipt_no"] in page
    assert last["receipt_no"] not in viewer.get(f"{path}{last['filed_on'] - timedelta(1)}").text


def test_a_themes_page_has_the_reports_figures_and_links_each_member_on_its_day(played, viewer):
    day = played.days[0]
    market = played.reports[day, Slot.EVENING].context.market
    for row in theme_ranks(played.home, day, day)[:3]:
        address = f"/themes/{quote(row['theme'], safe='')}?date={day}"
        assert f'href="{address}"' in viewer.get("/stocks", params={"q": row["theme"], "date": str(day)}).text
        page = viewer.get(address).text
        moves = [show(row[name], Measure.CHANGE_PCT) for name in ("return_pct", "r20_pct")]
        share = show(row["share_pct"], Measure.LEVEL_PCT)
        assert re.search(
            r"등락 {} 5일 \S+ 20일 {} 거래대금 비중 {} ".format(*map(re.escape, [*moves, share])), words(page)
        )
        linked = re.findall(rf'<tr><td[^>]*><a href="/stocks/(\w+)\?date={day}&', page)
        assert sorted(linked) == sorted(market.features.membership.members[row["theme"]] & market.names.keys())


def test_each_label_of_the_rotation_graph_lies_in_its_own_quadrant(viewer):
    layout = json.loads(html.unescape(re.search(r'data-figure="([^"]*)"', viewer.get("/themes").text)[1]))["layout"]
    beyond_100 = {
        each["text"]: tuple(layout[f"{axis}axis"]["range"][each[axis]] > 100 for axis in "xy")
        for each in layout["annotations"]
    }
    assert beyond_100 == {"선도": (True, True), "약화": (True, False), "부진": (False, False), "개선": (False, True)}


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("5930", ["005930"]),
        ("45226k", ["45226K"]),
        ("LIG넥스원", ["079550"]),
        ("네이버", ["035420"]),
        ("엘지 전자", ["066570"]),
        ("sk", ["034730", "000660"]),
        ("없는회사", []),
    ],
)
def test_search_knows_short_codes_and_former_and_spoken_names(typed, found):
    names = "079550 LIG넥스원,079550 LIG디펜스앤에어로스페이스,005930 삼성전자,45226K 한화갤러리아우,035420 NAVER"
    listed = map(str.split, f"{names},066570 LG전자,000660 SK하이닉스,034730 SK".split(","))
    index = StockIndex([{"code": code, "name": name, "last_day": date.max, "value_krw": 1} for code, name in listed])
    assert [row["code"] for row in index.find(typed)] == found


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/stocks/45226k", 303),
        ("/stocks/000000?date=0001-01-01", 404),
        ("/stocks?date=9999-12-31", 404),
        ("/stocks/000000?days=0", 400),
        ("/stocks/000000?revision=9", 404),
        ("/themes/<b>/none", 404),
    ],
)
def test_a_wrong_address_of_a_stock_or_theme_is_mended_or_explained(viewer, path, status):
    assert viewer.get(path).status_code == status


def test_a_stock_is_found_by_code_by_name_and_by_a_near_name(played, viewer):
    code = played.cast["held"]
    name = played.reports[played.days[-1], Slot.EVENING].context.market.names[code]
    for typed in (code, f"A{code}", f"{code}.KS", f" {name} "):
        assert viewer.get("/stocks", params={"q": typed}).headers["location"] == f"/stocks/{code}"
    assert f'href="/stocks/{code}"' in viewer.get("/stocks", params={"q": f"{name}쀍"}).text


def test_a_stock_page_shows_the_verdict_its_rules_and_their_remedies(played, viewer):
    decision = played.reports[played.days[-1], Slot.EVENING].decisions.stocks[played.cast["waiting"]]
    page = viewer.get(f"/stocks/{decision.code}").text
    assert decision.verdict.reasons
    for reason in decision.verdict.reasons:
        assert reason.rule in page and f"바뀌려면: {reason.remedy}" in page
    assert "지난 날" not in page


def test_a_past_day_is_marked_has_no_forms_and_its_chart_stops_there(played, viewer):
    day = played.days[0]
    page = viewer.get(f"/stocks/{played.cast['waiting']}?date={day}").text
    assert "지난 날의 화면" in page and 'method="post"' not in page
    assert (len(chart_days(page)), chart_days(page)[-1]) == (60, str(day))


def test_follow_ups_of_limit_ups_are_those_of_the_report(played, viewer):
    board = played.reports[played.days[-1], Slot.EVENING].context.market.survey.limit_ups
    text = words(viewer.get("/limit-ups").text)
    assert board.aftermath
    for each in board.aftermath:
        assert re.search(rf"D\+{each.horizon} 표본 부족 {each.count} \S+ .{abs(each.from_open_pct):.2f}%", text)
