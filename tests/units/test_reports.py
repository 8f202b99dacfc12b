"""What the units say, and that their criteria can fail."""

import re
from dataclasses import replace
from typing import get_args

import pyarrow as pa
import pyarrow.compute as pc
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from schemas.agents import Conflict, PricedIn, Regime, StructuralGrade
from schemas.errors import MissingBarsError, UsageError
from schemas.facts import plain
from schemas.home import Home
from schemas.slots import Slot
from schemas.tables import korea
from schemas.tracking import VerdictChange
from schemas.user_files import US_TO_KOREA
from schemas.verdicts import RANK, Size
from tasks.demo.home import furnish
from tasks.markdown import as_text, korean, us_sector
from tasks.units.draft import Draft
from tasks.units.evening.scenarios import doubts_about
from tasks.units.slots import UNITS, dependants
from tests.support.runs import play, post_market, text


@pytest.fixture(scope="module")
def reports(market, tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("reports"))
    furnish(home, market)
    return play(home, market.days[-8], market.days[-1])


def stored(home, market, **changes):
    """The market with some tables passed through a function."""
    tables = {table: changes.get(table.name, lambda rows: rows)(rows) for table, rows in market.tables.items()}
    replace(market, tables=tables).store(home)
    return home


_LOWERED = VerdictChange(code="000010", name="가", before="GO", after="WAIT", reason="악재")
RARE_FACTS = {
    "names_sectors_without_data": lambda facts: replace(facts, unknown=["XLK"]),
    "gives_a_reason_for_each_downgrade": lambda facts: replace(facts, verdict_changes=[_LOWERED]),
    "gives_a_reason_for_each_drop": lambda facts: replace(facts, by_standing={"추적 중단": [_LOWERED]}),
}
CRITERIA = [(slot, unit, each) for slot, units in UNITS.items() for unit in units for each in unit.criteria]


@pytest.mark.parametrize(("slot", "unit", "criterion"), CRITERIA, ids=lambda each: getattr(each, "__name__", ""))
def test_each_criterion_holds_on_real_output_and_fails_on_damaged_output(reports, slot, unit, criterion):
    extra = "\n".join(("## 1. x", "## TL;DR", "- **교정** (3/6 긍정)"))
    failed = False
    for (_, each_slot), report in reports.items():
        if each_slot is slot:
            written = report.units[unit.id]
            body = plain(written.markdown).split("\n\n", 2)[2]
            draft = Draft(written.facts, {key: said.answer for key, said in written.said.items()}, body)
            assert criterion(draft)
            giants = "".join(f"\n| {name} |" for name in getattr(written.facts, "unchanged_giants", ()))
            damaged = [replace(draft, markdown=markdown) for markdown in ("", extra, f"## 1. x{giants}")]
            failed = failed or not all(map(criterion, damaged))
    if not failed:
        assert not criterion(Draft(RARE_FACTS[criterion.__name__](written.facts), {}, ""))


def test_the_users_holdings_lead_the_header_and_are_always_analysed(reports, market):
    for report in reports.values():
        lines = text(report).partition("## 행동 요약\n\n")[2].splitlines()
        assert lines[0].startswith("매도 ") and lines[2].startswith("- **매도") == bool(report.header.sheet.sales)
        assert {
            *market.user_files.watchlist,
            *(each.code for each in report.decisions.book.holdings),
        } <= report.decisions.stocks.keys()


def test_every_header_has_the_live_record_and_replays_are_not_in_it(reports):
    assert all("- 실시간 예측 성적: 채점된 예측 없음\n" in text(report) for report in reports.values())


def test_the_morning_never_lifts_the_evenings_verdict(reports, market):
    for eve, day in zip(market.days[-8:-1], market.days[-7:], strict=True):
        evening, morning = reports[eve, Slot.EVENING].decisions.stocks, reports[day, Slot.MORNING].decisions.stocks
        shared = morning.keys() & evening.keys()
        assert shared
        assert all(RANK[morning[code].verdict.verdict] <= RANK[evening[code].verdict.verdict] for code in shared)


def test_every_evening_flip_is_listed_with_a_cause(reports):
    flips = 0
    for (day, slot), report in reports.items():
        if slot is Slot.EVENING:
            before, after = reports[day, Slot.POST_MARKET].decisions.stocks, report.decisions.stocks
            changed = {code for code in before.keys() & after.keys() if before[code].call != after[code].call}
            listed = report.units["ev2"].facts.flips
            assert {flip.decision.code for flip in listed if flip.causes} == changed
            flips += len(changed)
    assert flips


def test_the_post_market_grades_that_mornings_signals_and_last_evenings_calls(reports, market):
    eve, day = market.days[-2:]
    made = reports[eve, Slot.EVENING].units["ev3"].predictions + reports[day, Slot.MORNING].units["mo5"].predictions
    graded = reports[day, Slot.POST_MARKET]
    assert [each.prediction for each in graded.context.grades] == list(made)
    assert "체크포인트 없음" not in text(graded)


def test_the_morning_after_a_holiday_covers_every_us_day_missed(reports, market):
    may_6 = next(day for day in market.days[-8:] if day.day == 6)
    night = reports[may_6, Slot.MORNING].units["mo1"].facts
    index = night.assets["S&P 500"]
    assert [day.day for day in night.us_days] == [day.day for day in index.by_day] == [4, 5]
    first, second = index.by_day.values()
    assert index.change == pytest.approx(100 * ((1 + first / 100) * (1 + second / 100) - 1))


def test_a_day_that_opens_late_shows_its_own_hours(small_home, small_market):
    small_home.settings_file.write_text(f"[calendar]\ndelayed = [{small_market.days[-1]}]", encoding="utf-8")
    assert "**오전 (10:00~11:30)**" in text(post_market(small_home, small_market.days[-1]))


def test_bars_alone_still_give_every_report_with_each_gap_named_and_no_go(home, small_market):
    replace(small_market, tables={korea.BARS: small_market.tables[korea.BARS]}).store(home)
    for report in play(home, small_market.days[-1]).values():
        assert report.status == "OK"
        assert not report.decisions.called("GO")
        assert {"indices", "themes", "stock_flows", "filings", "global_prices"} <= {
            gap.table for gap in report.header.gaps
        }


def test_a_fraction_of_the_market_fails_naming_the_last_good_day(home, small_market):
    last = small_market.days[-1]
    stored(
        home, small_market, bars=lambda rows: rows.filter((pc.field("date") != last) | (pc.field("market") == "KOSPI"))
    )
    with pytest.raises(MissingBarsError, match=rf"Only \d+ of \d+ stocks .* last good day is {small_market.days[-2]}"):
        post_market(home, last)


def test_a_missing_recent_day_is_named_and_allows_no_go(home, small_market):
    stored(home, small_market, bars=lambda rows: rows.filter(pc.field("date") != small_market.days[-3]))
    report = post_market(home, small_market.days[-1])
    assert f"시세 1거래일 누락({small_market.days[-3]:%m-%d})" in text(report)
    assert not report.decisions.called("GO")


def test_filings_that_nothing_declares_complete_clear_no_red_flag_and_give_no_go(home, small_market):
    stored(home, small_market, filing_searches=lambda rows: rows.slice(0, 0))
    report = post_market(home, small_market.days[-1])
    assert not report.decisions.called("GO") and "공시 미확인: 빠짐없이" in report.markdown
    assert None in (flags := {decision.candidate.red_flag for decision in report.decisions.stocks.values()})
    assert False not in flags


def test_what_every_stock_lacks_is_named_in_the_header_and_in_no_unit(home, small_market):
    unsearched = {table: rows for table, rows in small_market.tables.items() if table is not korea.FILING_SEARCHES}
    furnish(home, replace(small_market, tables=unsearched))
    for (_, slot), report in play(home, small_market.days[-1]).items():
        assert report.decisions.book.holdings and "- **GO 없음**: 전 종목 공시 미확인" in text(report)
        for unit in report.units.values():
            assert "공시 미확인" not in unit.markdown and unit.markdown.count("최초 발표일 미확인") <= 2, unit.id
        assert slot is not Slot.POST_MARKET or "| 전 종목 공통의 자료 공백뿐 | 공시 수집" in report.units["8"].markdown


def test_no_verdict_gives_one_reason_twice(reports):
    dumped = [
        each for report in reports.values() for each in report.decisions.stocks.values() if each.candidate.is_dumped
    ]
    assert dumped
    assert all(" ".join(reason.text for reason in each.candidate.own_blockers).count("폭탄") == 1 for each in dumped)


def test_stories_that_report_no_event_are_counted_and_not_listed(reports):
    lists = [report.units["mo3"].facts for (_, slot), report in reports.items() if slot is Slot.MORNING]
    assert any(each.left_out for each in lists) and any(each.shown for each in lists)
    assert not [each for found in lists for each in found.shown if (each.item.kind, each.item.label) == ("뉴스", "D")]


def test_each_test_of_the_regime_shows_the_figure_that_it_read(reports, market):
    report = reports[market.days[-1], Slot.EVENING]
    macro, printed = report.context.market.macro, report.units["ev1"].markdown
    assert f": 원/달러 5일 {macro.usd_krw.change_pct(5):+.2f}%, 기준 +2.00% 이상" in printed
    assert f": MA20 위 종목 {macro.breadth_pct:.1f}%, 기준 30.0% 미만" in printed
    assert "자료 없음" not in printed


def test_q2_names_what_speaks_against_a_theme_that_drew_money(reports, market):
    unit = reports[market.days[-1], Slot.EVENING].units["ev3"]
    theme = unit.facts.gaining[0]
    assert f"| {theme.name} | {theme.r5_pct:+.2f}% | {theme.above_ma20_pct:+.2f}% |" in unit.markdown
    sound = replace(theme, r5_pct=1, above_ma20_pct=2, value_ratio=1.5, share_is_high=False)
    assert doubts_about(sound) == []
    assert doubts_about(replace(sound, r5_pct=-1, value_ratio=0.7)) == ["거래는 늘고 값은 내림", "오늘 거래가 식음"]
    assert doubts_about(replace(sound, value_ratio=None)) == ["이력 부족"]


def test_stocks_that_a_search_left_out_are_counted_in_the_header(home, small_market):
    stored(
        home, small_market, filing_searches=lambda rows: rows.set_column(0, "stock", [[small_market.cast["last_go"]]])
    )
    report = post_market(home, small_market.days[-1])
    count = len(report.context.stocks)
    assert [decision.code for decision in report.decisions.called("GO")] == [small_market.cast["last_go"]]
    assert f"공시 미확인: 분석한 {count}종목 중 {count - 1}종목" in report.markdown


def test_before_the_first_theme_snapshot_it_stops_unless_hindsight_is_asked_for(home, small_market):
    def only_today(rows):
        latest = rows.filter(pc.field("date") == pc.max(rows["date"]))
        return latest.set_column(0, "date", pa.repeat(small_market.days[-1], len(latest)))

    stored(home, small_market, themes=only_today)
    with pytest.raises(UsageError, match="--hindsight-themes"):
        post_market(home, small_market.days[-2])
    assert "사후 스냅샷(hindsight)" in text(post_market(home, small_market.days[-2], hindsight=True))
    assert "hindsight" not in text(post_market(home, small_market.days[-1], hindsight=True))


@given(st.text("ab 가1.)-+=#>|*_`~[]()<&;!\\\n:/", max_size=20))
def test_outside_text_stays_text_in_a_paragraph_a_list_and_a_table(outside):
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    shown = as_text(f"{outside}끝".lstrip())
    for markdown in (shown, f"- {shown}", f"| h |\n|---|\n| {shown} |"):
        children = [token for token in parser.parse(markdown) if token.type == "inline"][-1].children
        assert {child.type for child in children} == {"text"}
        assert "".join(child.content for child in children).split() == f"{outside}끝".split()


def test_a_rerun_reaches_only_what_depends_on_the_unit():
    assert dependants(Slot.POST_MARKET, {"7"}) == {"8", "9"}
    assert dependants(Slot.POST_MARKET, {"flow"}) == {"synthesis", "3", "5", "6", "6.5", "7", "8", "9"}


def test_a_holding_that_is_kept_shows_how_far_its_stop_is(reports):
    kept = [
        (each, text(report).partition("\n# ")[0])
        for report in reports.values()
        for each in report.decisions.book.holdings
        if each.action == "HOLD" and each.stop
    ]
    assert kept
    for each, header in kept:
        assert f"손절가까지 {100 * (each.stop / each.close - 1):+.2f}%" in header


def test_json_words_and_sector_symbols_reach_the_reader_in_korean(reports):
    words = [word for kind in (Size, StructuralGrade, PricedIn, Regime, Conflict) for word in get_args(kind)]
    assert all(re.match("[가-힣]", name) for name in [*map(korean, words), *map(us_sector, US_TO_KOREA)])
    assert us_sector("ARKK") == "ARKK"
    for report in reports.values():
        assert not re.search(r"\b(half|full|temporary|semi_structural)\b", text(report))


def test_bad_news_is_read_as_such_and_gets_no_grade(reports):
    decisions = (each for report in reports.values() for each in report.decisions.stocks.values())
    bad = [each for each in decisions if each.stock.catalysts and each.stock.catalysts[0].item.bad]
    assert bad
    assert all(", 악재, " in each.readings()["material"] and "급)" not in each.verdict.summary for each in bad)


def test_a_wait_has_one_price_that_ends_it_and_a_stock_that_no_price_helps_has_no_plan(reports):
    closes = [report for (_, slot), report in reports.items() if slot is Slot.POST_MARKET]
    waits = [line for each in closes for line in each.units["6"].markdown.splitlines() if "미만이면 추적 종료" in line]
    assert waits and not any("무효" in line for line in waits)
    barred = [
        line
        for each in closes
        for line in each.units["5"].markdown.splitlines()
        if line.startswith("|") and ("대상 아님" in line or "매도 신호" in line)
    ]
    assert barred and not any("매수권" in line for line in barred)


def test_a_go_made_before_the_days_flows_says_that_the_evening_may_withdraw_it(reports):
    gos = [(slot, row) for (_, slot), report in reports.items() for row in report.header.sheet.buys]
    assert {(slot is Slot.POST_MARKET, "취소될 수" in row.reason) for slot, row in gos} == {
        (True, True),
        (False, False),
    }
