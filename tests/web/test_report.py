import re
import shutil
from datetime import date
from html import unescape

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from schemas.calendar import Calendar, in_seoul
from schemas.facts import traced
from schemas.slots import Slot
from schemas.tables.korea import BARS
from tasks.markdown import as_text
from tasks.quality.conform import conform
from tasks.report import html
from tasks.report.candles import Level, candle_chart, spread_out
from tasks.report.html import page_of
from tasks.report.links import Links, stock_address, theme_address
from tasks.report.prices import ChartPrices, read_prices
from tasks.report.prose import prose, sections
from tasks.runs.ledger_rows import run_rows
from warehouse import lake
from warehouse.as_of import History
from warehouse.prices import Series
from warehouse.queries.revisions import NotFoundError


def report_html(report, rows=None):
    return html.report_html(rows or run_rows(report), report.context.market)


def charts(page):
    return dict(re.findall(r'<article class="stock-chart" id="chart-(\w+)">(.*?)</article>', page, re.DOTALL))


def test_a_run_in_hand_and_its_stored_revision_give_the_same_page(played):
    for (day, slot), report in played.reports.items():
        if (day, slot) != (played.days[1], Slot.EVENING):
            assert page_of(played.home, day, slot, 1) == report_html(report), (day, slot)


def test_a_saved_earlier_revision_says_so_in_its_title_and_its_first_line(played):
    earlier, current = (page_of(played.home, played.days[1], Slot.EVENING, revision) for revision in (1, 2))
    assert "<title>예전 판: " in earlier
    assert '<main><p class="notice"><b>예전 판(1판)입니다.</b> 이 내용은 2판으로' in earlier
    assert "예전 판" not in current


def test_the_default_revision_is_the_current_one_and_an_absent_one_is_named(played):
    day = played.days[1]
    assert "PARTIAL</span>" in page_of(played.home, day, Slot.EVENING)
    assert "PARTIAL</span>" not in page_of(played.home, day, Slot.EVENING, 1)
    with pytest.raises(NotFoundError, match="at revision 3"):
        page_of(played.home, day, Slot.EVENING, 3)


def test_each_go_wait_and_holding_has_a_chart_with_its_own_levels(played):
    report = played.reports[played.days[-1], Slot.EVENING]
    decisions, drawn = report.decisions, charts(report_html(report))
    held = {each.code for each in (*decisions.book.holdings, *decisions.book.positions)}
    called = [decision for call in ("GO", "WAIT") for decision in decisions.called(call)]
    assert set(drawn) == held | {decision.code for decision in called}
    gos = [decision for decision in decisions.called("GO") if decision.code not in held]
    assert decisions.book.holdings and gos
    for decision in gos:
        chart = decision.candidate.chart
        for text in (
            f"손절 {chart.sl:,.0f}",
            f"목표{'≈' * chart.tp_estimated} {chart.tp:,.0f}",
            f"상한 {chart.buy_limit:,}",
            "■ 외인",
            '"profile"',
        ):
            assert text in drawn[decision.code]
    # The busiest price can lie off a chart, which shows fewer days than the profile counts.
    assert any('"poc"' in chart for chart in drawn.values())
    for holding in decisions.book.holdings:
        assert f"손절 {holding.stop:,.0f}" in drawn[holding.code]
        assert f"종가 {holding.close:,}" in drawn[holding.code]


def test_a_morning_chart_ends_on_the_day_before(played):
    _, before, day = played.days
    assert set(re.findall(r"부터 (\S+)까지", page_of(played.home, day, Slot.MORNING))) == {str(before)}


def test_bars_corrected_after_a_run_leave_its_page_as_it_was(played, market, home):
    shutil.copytree(played.home.root, home.root)
    day, code = played.days[-1], played.cast["own_loser"]
    before = page_of(home, day, Slot.EVENING)
    rows = [row for row in market.tables[BARS][-400:].to_pylist() if (row["date"], row["code"]) == (day, code)]
    corrected = pa.Table.from_pylist([rows[0] | {"high": rows[0]["high"] * 2}], market.tables[BARS].schema)
    # Fetched before the cutoff, so only the run's batch can keep it out.
    stored = lake.append(
        home, BARS, conform(BARS, corrected), source="t", fetched_at=in_seoul(day, 17), calendar=Calendar()
    )
    assert stored.corrected == 1
    assert page_of(home, day, Slot.EVENING) == before


def test_a_delisted_stock_does_not_shorten_the_others_charts(played, market):
    bars = market.tables[BARS].group_by("code").aggregate([("date", "max")]).to_pylist()
    gone = min(bars, key=lambda row: row["date_max"])
    view = History(played.home, Calendar()).as_of(market.fetched_at)
    found = read_prices(view, [gone["code"], played.cast["held"]], market.days[-1], 120)
    assert found[gone["code"]].series.days[-1] == gone["date_max"] < market.days[-1]
    assert found[played.cast["held"]].series.days == market.days[-120:]


def test_with_hundreds_of_waits_the_page_stays_small_and_says_what_it_left_out(played):
    report = played.reports[played.days[-1], Slot.POST_MARKET]
    record = run_rows(report)
    wait = next(row for row in record.verdicts if row["verdict"] == "WAIT")
    record.verdicts[:] = [wait | {"code": code} for code in report.context.market.names]
    page = report_html(report, record)
    assert 1_300_000 < len(page.encode()) < html.MAX_BYTES
    left_out = int(re.search(r"뒤쪽 (\d+)종목", page)[1])
    assert len(charts(page)) + left_out == len(report.context.market.names)


def test_a_rising_candle_is_red_and_a_level_lies_at_its_price():
    one, days = np.ones(2), [date(2026, 5, 14), date(2026, 5, 15)]
    opened, close = np.array([100.0, 120.0]), np.array([120.0, 110.0])
    series = Series("000010", "가", "KOSPI", days, opened, 120 * one, 100 * one, close, one, one, one, one, 0, 1)
    svg = candle_chart(
        ChartPrices(series, np.array([np.nan, 3e8]), np.array([np.nan, -1e8])), [Level("stop", "손절", 100)]
    )
    (_, top, height), (_, falls_from, fall) = (
        map(int, re.search(rf'"body {way}" d="M(\d+) (\d+)v(\d+)"', svg).groups()) for way in ("up", "down")
    )
    assert (falls_from, fall) == (top, pytest.approx(height / 2, abs=1))
    assert int(re.search(r'"level stop" d="M0 (\d+)', svg)[1]) == pytest.approx(top + height, abs=1)
    assert re.findall(r'"flow (\w+)" d="M\d+ \d+v(-?\d+)"', svg) == [("foreign", "-210"), ("institution", "70")]
    assert "+3.0억" in svg


@given(st.lists(st.integers(0, 1000), max_size=5))
def test_labels_never_overlap_or_leave_the_chart(wanted):
    placed = spread_out(sorted(wanted), 100, 1000)
    assert all(0 <= each <= 1000 for each in placed)
    assert all(gap >= 100 for gap in np.diff(placed))


def test_only_signed_figures_are_coloured():
    assert prose("+1.2%, -3억. 05-18 D+1 +0.00%") == (
        '<span class="up">+1.2%</span>, <span class="down">-3억</span>. 05-18 D+1 +0.00%'
    )


def test_a_holding_to_sell_stands_out_in_the_header_and_on_its_chart(played):
    page, badge = page_of(played.home, played.days[-1], Slot.MORNING), '<span class="tag act">매도</span>'
    assert page.count(f'<span class="who">{badge}') == 1
    assert [code for code, chart in charts(page).items() if badge in chart] == [played.cast["own_loser"]]


def test_in_the_viewer_every_stock_and_theme_of_a_table_leads_to_its_page_as_of_that_run(played):
    day = played.days[1]
    report, body = (
        played.reports[day, Slot.EVENING],
        html.draw_stored(played.home, day, Slot.EVENING, 1, linked=True).body,
    )
    market, query = report.context.market, f"date={day}&slot=evening&revision=1"
    pages = {name: stock_address(code, query) for code, name in market.names.items()}
    pages |= {name: theme_address(name, query) for name in market.survey.themes.themes}
    cells = [(cell, unescape(re.sub("<[^>]*>", "", cell))) for cell in re.findall(r"<td[^>]*>(.*?)</td>", body)]
    named = [(cell, pages[text]) for cell, text in cells if text in pages]
    assert {page.split("/")[1] for _, page in named} == {"stocks", "themes"}
    assert [page for cell, page in named if f'href="{page}"' not in unescape(cell)] == []
    assert 'href="/' not in page_of(played.home, day, Slot.EVENING)


@pytest.mark.parametrize(
    ("text", "linked"),
    [
        ("SK하이닉스는 SK, 대상 +1.00%", ["SK하이닉스", "SK", "대상"]),
        ("분석 대상 종목의 SK증권우", []),
        ("3등 SK -1.00% (대상, 대상 외 2종목), 대상 (WATCH)", ["SK", "대상", "대상", "대상"]),
        ("반도체 기판(업종), 사업: “반도체 기판 제조”, 반도체 기판의 SK하이닉스", ["반도체 기판", "SK하이닉스"]),
        ("「SK하이닉스 급등」 전선 +2.00%, 5G(5세대 이동통신)", ["전선", "5G(5세대 이동통신)"]),
    ],
)
def test_only_a_whole_name_is_linked_and_never_an_ordinary_word_or_a_quotation(text, linked):
    stocks = {"000660": "SK하이닉스", "034730": "SK", "001680": "대상"}
    links = Links(stocks, ["000660", "034730"], ["전선", "반도체 기판", "5G(5세대 이동통신)"], "date=2026-05-14")
    assert re.findall(r"<a [^>]*>(.*?)</a>", links.added_to(f"<p>{text}</p>")) == linked


@settings(max_examples=300)
@given(st.text("\\|*_`<>[]()!&;#~:-+1a가 ", max_size=12))
def test_any_outside_text_comes_out_as_it_went_in(text):
    given = f"가{text}나"
    [section] = sections(f"# 제목\n\n| a | b |\n|---|---|\n| {as_text(given)} | c |\n\n{as_text(given)}\n")
    found = re.findall(r"<(?:td|p)>(.*)</(?:td|p)>", re.sub(r"</?span[^>]*>", "", section.html))
    assert [unescape(each) for each in found] == [given, "c", given]
    assert "<" not in "".join(found)


def test_a_cited_figure_carries_its_origin_as_text():
    [section] = sections(f"# 제목\n\n{as_text(traced('17위', 'RS <b> · bars'))}\n")
    assert '<span class="fact" tabindex="0">17위<span class="origin">RS &lt;b&gt; · bars</span></span>' in section.html


def test_images_html_and_other_links_never_survive_even_if_a_template_lets_them_through():
    [section] = sections("# 제목\n\n[a](javascript:x) ![b](c.png) <file:///x> [d](/e) <script>x</script>\n")
    assert re.findall(r"<(\w+)", section.html) == ["p"]
