"""The known answers and the traps of the real market."""

import re
import shutil
from datetime import date
from itertools import pairwise

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

from schemas.calendar import Calendar, in_seoul
from schemas.home import Home
from schemas.rules import DEFAULT
from schemas.slots import Slot
from schemas.tables import TABLES
from schemas.tracking import Book
from schemas.user_files import UserFiles
from tasks.decisions.pool import choose_pool
from tasks.features.market import Market
from tasks.features.market_features import MarketFeatures
from tasks.forms.kinds import kind_of
from tasks.quality.conform import conform
from tests.support.features import market_at
from tests.support.runs import LONG_AFTER, play, post_market, text
from warehouse import lake, readers
from warehouse.as_of import History

MAY = {day: date(2026, 5, day) for day in range(1, 30)}


def put(home, table, rows):
    lake.append(home, table, conform(table, rows), source="test", fetched_at=LONG_AFTER, calendar=Calendar())


@pytest.fixture(scope="module")
def as_it_is(shared, tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("real"))
    for path in (shared / "market").glob("*.parquet"):
        table, recent = TABLES[path.stem], [("date", ">=", date(2025, 3, 1))] if path.stem == "bars" else None
        put(home, table, pq.read_table(path, filters=recent))
    (home.root / "watchlist.csv").write_text("code\n004170\n")
    return home


@pytest.fixture(scope="module")
def real_home(as_it_is, shared, tmp_path_factory):
    """To reach a GO, it pretends that no filing or story is missing, and that March's warnings still stood in May."""
    home = Home(shutil.copytree(as_it_is.root, tmp_path_factory.mktemp("declared") / "home"))
    companies = pq.read_table(shared / "market/companies.parquet").drop_columns("date")
    put(home, TABLES["companies"], companies.append_column("date", pa.repeat(MAY[4], len(companies))))
    declared = {"stock": ["ALL"], "first_day": [date(2026, 1, 1)], "complete_to": [in_seoul(MAY[29], 23, 59)]}
    put(home, TABLES["filing_searches"], pa.table(declared))
    put(home, TABLES["news_searches"], pa.table(declared))
    filings = pq.read_table(shared / "texts/filings.parquet")
    put(home, TABLES["filings"], filings.append_column("kind", [list(map(kind_of, filings["title"].to_pylist()))]))
    return home


@pytest.fixture(scope="module")
def may(real_home):
    return play(real_home, MAY[11], MAY[29])


@pytest.mark.parametrize(
    ("day", "kospi", "limit_ups", "value_krw"),
    [
        (12, "7,643.15", 14, 88_430_670_642_521),
        (13, "7,844.01", 28, 64_972_849_938_403),
        (14, "7,981.41", 13, 65_537_444_069_844),
        (15, "7,493.18(-6.12%)", 9, 77_435_103_861_422),
    ],
)
def test_each_day_agrees_with_the_known_answers(may, real_home, day, kospi, limit_ups, value_krw):
    report = may[MAY[day], Slot.POST_MARKET]
    assert f"> **KOSPI {kospi}" in text(report)
    assert f"상한가 {limit_ups}종목" in text(report)
    assert report.context.market.survey.movers.value_krw == value_krw
    assert readers.query(real_home, f"SELECT count(*) n FROM limit_ups WHERE date = '{MAY[day]}'") == [{"n": limit_ups}]


def test_every_unit_of_every_slot_meets_its_criteria(may):
    assert len(may) == 42
    assert {report.status for report in may.values()} == {"OK"}


def test_the_leading_groups_of_may_14_are_the_expected_ones(may):
    leading = may[MAY[14], Slot.POST_MARKET].context.market.survey.themes.leading
    assert [group.leader_name for group in leading[:5]] == [
        "대한전선",
        "LG전자",
        "주성엔지니어링",
        "삼성전기",
        "현대차",
    ]


@pytest.fixture(scope="module")
def all_may(as_it_is):
    """Each day's market, from the last day of April."""
    history, days = History(as_it_is, Calendar()), Calendar().days(date(2026, 4, 30), MAY[29])
    features = MarketFeatures(history.as_of(in_seoul(MAY[29], 17)), days[0], days[-1], {}, DEFAULT)
    return {day: Market(history.as_of(in_seoul(day, 17)), features, day) for day in days}


def test_the_most_traded_and_the_best_gainers_are_analysed_on_every_day_of_may(all_may):
    for day, market in all_may.items():
        bars = {code: market.features.panel.bar(code, day) for code in market.features.eligible(day)}
        traded = sorted(bars, key=lambda code: -bars[code].value_krw)[:20]
        gainers = sorted(bars, key=lambda code: -bars[code].close / bars[code].base_price)[:10]
        assert {*traded, *gainers} <= choose_pool(market, Slot.POST_MARKET, Book(), UserFiles()).keys()


def test_large_stocks_have_the_themes_that_traders_give_them(all_may):
    market = all_may[MAY[14]]
    expected = {
        "삼성전기": "MLCC",
        "SK하이닉스": "메모리 반도체",
        "한미반도체": "메모리 반도체",
        "삼성전자우": "메모리 반도체",
        "현대차": "로봇/피지컬 AI",
        "두산에너빌리티": "원자력",
        "대한전선": "전선",
        "아주IB투자": "스페이스X",
        "SK스퀘어": "지주사(업종)",
        "한화갤러리아": "유통(업종)",
        "코스모로보틱스": "신규상장",
    }
    assert {name: market.printed_theme(code) for code, name in market.names.items() if name in expected} == expected


def test_a_stock_heads_the_group_that_it_fits_best_though_a_stronger_one_counts_it(all_may):
    board = all_may[MAY[14]].survey.themes
    assert board.placement.themes_of("034020") == ("원자력", "풍력")
    assert [each.name for each in board.groups if each.leader_code == "034020"] == ["원자력"]


def test_a_leader_seldom_changes_its_printed_theme(all_may):
    changed = [
        before.printed_theme(group.leader_code) != market.printed_theme(group.leader_code)
        for before, market in pairwise(all_may.values())
        for group in market.survey.themes.leading
        if group.leaders
    ]
    assert len(changed) > 100 and sum(changed) < 0.1 * len(changed)


def test_a_real_day_surveyed_with_its_month_equals_the_day_alone(all_may):
    assert all_may[MAY[14]].survey.themes == market_at(all_may[MAY[14]].view.history.home).survey.themes


def test_every_go_has_a_card_and_every_other_stock_a_card_or_a_row(may):
    for (_, slot), report in may.items():
        shown = text(report)
        if slot is not Slot.MORNING:
            assert all(f"({each.code}) — [G]" in shown for each in report.decisions.called("GO"))
        if slot is Slot.POST_MARKET:
            facts, fallen = report.units["5"].facts, report.units["7"].facts.fallen
            listed = [*facts.profiled, *facts.rest, *(each.decision for each in fallen)]
            assert {each.code for each in listed} == report.decisions.stocks.keys()


def test_a_sharp_fall_in_us_chips_puts_korean_chips_under_avoid(may):
    report = may[MAY[18], Slot.MORNING]
    avoided = {name for names, _ in report.units["mo7"].facts.avoid for name in names.split(", ")}
    assert {"메모리 반도체 테마", "반도체 소부장 테마", "로봇/피지컬 AI 테마"} <= avoided
    assert "| 마이크론 (MU) | 05-15 | 724.55 | -6.62% |" in text(report)


def test_a_signal_keeps_only_a_call_that_the_evening_made_on_its_own_theme(may):
    kept = [
        (each.theme.name, each.direction)
        in {(call.theme, call.direction) for call in report.context.inputs.past.predictions}
        for (_, slot), report in may.items()
        if slot is Slot.MORNING
        for each in report.units["mo5"].facts.proposals
        if "저녁 시나리오 유지" in each.grounds
    ]
    assert kept and all(kept)


def test_a_reverse_split_is_no_return(may):
    stock = may[MAY[15], Slot.POST_MARKET].context.market.stock("011930")
    assert (stock.close, stock.return_pct, stock.chart.r5_pct) == (39_950, 0, 0)


def test_a_liquidation_is_no_part_of_a_themes_return(real_home):
    view = History(real_home, Calendar()).as_of(in_seoul(MAY[26], 17))
    features = MarketFeatures(view, MAY[26], MAY[26], {"own": ("230980", "005930", "000660", "066570")}, DEFAULT)
    others = [features.series(code, MAY[26]).return_pct for code in ("005930", "000660", "066570")]
    assert features.series("230980", MAY[26]).return_pct == pytest.approx(-93.89, abs=0.01)
    assert features.survey(MAY[26]).themes.themes["own"].return_pct == pytest.approx(sum(others) / 3)


def test_a_first_day_is_set_apart_and_a_lettered_code_is_not(may):
    board = may[MAY[14], Slot.POST_MARKET].context.market.survey.limit_ups
    assert {each.code: each.kind for each in board.set_apart}["487580"] == "신규상장"
    assert "45226K" in [each.decision.code for each in may[MAY[13], Slot.POST_MARKET].decisions.limit_ups]


def test_flows_that_are_absent_or_not_yet_out_are_unknown_not_zero(may):
    after_close, evening = (may[MAY[14], slot].decisions for slot in (Slot.POST_MARKET, Slot.EVENING))
    assert {each.marks[4] for each in after_close.limit_ups} == {"?"}
    assert [each.marks[4] for each in evening.limit_ups].count("?") == 12
    assert after_close.stocks["066570"].stock.flow.day == MAY[13]


def test_a_statement_is_unknown_until_the_morning_after_its_filing(may):
    def last_quarter(day, slot):
        return may[MAY[day], slot].context.market.stock("066570").fundamentals.earnings.period_end

    assert last_quarter(15, Slot.EVENING) == date(2025, 9, 30)
    assert last_quarter(18, Slot.MORNING) == date(2026, 3, 31)


def test_a_stale_vix3m_is_named_and_not_used(may):
    report = text(may[MAY[14], Slot.POST_MARKET])
    assert "VIX3M 2026-04-24 이후 없음" in report
    assert "콘탱고/백워데이션 미확인" in report


def test_the_morning_of_the_crash_knows_nothing_of_it(may):
    market = may[MAY[15], Slot.MORNING].context.market
    assert market.macro.indices["KOSPI"].close == 7_981.41
    assert market.macro.sp500.day == MAY[14]
    assert "7,493" not in text(may[MAY[15], Slot.MORNING])


def test_each_grade_of_may_15_is_the_open_to_close_excess_in_the_bars(may, shared):
    on_the_day = [("date", "=", MAY[15])]
    bars = {row["code"]: row for row in pq.read_table(shared / "market/bars.parquet", filters=on_the_day).to_pylist()}
    indices = pq.read_table(shared / "market/indices.parquet", filters=on_the_day).to_pylist()
    index = {row["index"]: row["close"] / row["open"] for row in indices}
    grades = may[MAY[15], Slot.POST_MARKET].context.grades
    assert {each.prediction.kind for each in grades} == {"signal", "q3"}
    for each in grades:
        rows = [bars[code] for code in each.prediction.codes]
        excess = 100 * sum(row["close"] / row["open"] - index[row["market"]] for row in rows) / len(rows)
        called = excess if each.prediction.direction == "up" else -excess
        assert each.excess_pct == pytest.approx(excess)
        assert each.return_pct == pytest.approx(100 * sum(row["close"] / row["open"] - 1 for row in rows) / len(rows))
        assert each.result == ("HIT" if called > 0.5 else "MISS" if called < -0.5 else "FLAT")


def test_a_go_fills_at_the_next_open_and_a_wait_ends(may):
    assert "004170" in [decision.code for decision in may[MAY[18], Slot.EVENING].decisions.called("GO")]
    next_day = may[MAY[19], Slot.POST_MARKET]
    [bought] = [each for each in next_day.decisions.book.events if each.kind == "buy" and each.code == "004170"]
    assert bought.price == next_day.context.market.features.panel.bar("004170", MAY[19]).open
    kinds = {event.kind for report in may.values() for event in report.decisions.book.events}
    assert {"wait", "wait_passed", "wait_stopped"} <= kinds


def test_only_the_rows_knowable_by_may_14_give_the_same_report(real_home, tmp_path):
    cutoff = pa.scalar(in_seoul(MAY[14], 16, 30), lake.TIMESTAMP)
    homes = {"all": Home(tmp_path / "all"), "knowable": Home(tmp_path / "knowable")}
    for path in real_home.lake.glob("*/0*.parquet"):
        rows = pq.read_table(path)
        for name, kept in (("all", rows), ("knowable", rows.filter(pc.less_equal(rows["available_at"], cutoff)))):
            (homes[name].lake / path.parent.name).mkdir(parents=True, exist_ok=True)
            pq.write_table(kept, homes[name].lake / path.parent.name / path.name)
    assert post_market(homes["all"], MAY[14]).markdown == post_market(homes["knowable"], MAY[14]).markdown


def header(report):
    return text(report).partition("\n# ")[0]


def test_with_no_search_of_filings_the_go_of_may_19_is_a_wait(as_it_is):
    report = play(as_it_is, MAY[19], slots=[Slot.EVENING])[MAY[19], Slot.EVENING]
    assert not report.decisions.called("GO") and report.decisions.stocks["004170"].call == "WAIT"
    assert "공시 미확인: 빠짐없이" in header(report)


def test_the_header_tells_of_the_crash(may):
    assert "시장: KOSPI 7,493.18(-6.12%)" in header(may[MAY[15], Slot.POST_MARKET])
    assert "시장: 전일 KOSPI 7,493.18(-6.12%)" in header(may[MAY[18], Slot.MORNING])
    assert re.search(r"WAIT 추적 종료\(지지선 이탈\).*현대건설", header(may[MAY[15], Slot.POST_MARKET]))


def test_the_header_alone_is_enough_to_follow_a_go_from_entry_to_exit(may):
    assert "GO는 05-19 시가가" in header(may[MAY[18], Slot.EVENING])
    assert "GO는 05-19 시가가" in header(may[MAY[19], Slot.MORNING])
    assert "신세계 (모의 보유 중, 신규 매수 기준)" in header(may[MAY[20], Slot.POST_MARKET])
    assert "모의 보유 신세계 4주: 수익률 +15.95%, 손절 498,500원" in header(may[MAY[21], Slot.POST_MARKET])
    assert "손절가 498,500원 도달, 전량 매도 (4주, 체결 498,500원" in header(may[MAY[27], Slot.POST_MARKET])


def test_the_morning_does_not_call_yesterdays_move_todays(may):
    assert "| ret | 전일 |" in text(may[MAY[20], Slot.MORNING])
    assert "| ret | 오늘 |" in text(may[MAY[20], Slot.POST_MARKET])


def test_weighty_items_beyond_the_rows_shown_are_kept_for_the_signals(may):
    items = may[MAY[18], Slot.MORNING].units["mo3"].facts
    assert {each.item.label for each in items.weighty if each not in items.shown} == {"A", "악재"}


def test_beating_a_falling_index_is_no_missed_rise_and_earns_no_praise(may):
    narratives = [report.units["1"] for (_, slot), report in may.items() if slot is Slot.POST_MARKET]
    missed = [each.theme.return_pct for unit in narratives for each in unit.facts.missed]
    assert missed and min(missed) > 0
    relative = [(unit, each) for unit in narratives for each in unit.facts.grades if each.is_only_relative]
    assert relative
    for unit, each in relative:
        assert "HIT (지수 대비로만" in unit.markdown
        assert each.prediction.theme not in unit.markdown.partition("## 4.")[2].partition("## 5.")[0]


def test_a_limit_up_is_printed_with_its_home_theme_everywhere(may):
    report = text(may[MAY[14], Slot.POST_MARKET])
    assert "| TPC로보틱스 (로봇/피지컬 AI) |" in report
    assert "| TPC로보틱스 | +29.96% | PASS | 로봇/피지컬 AI |" in report


def test_the_board_does_not_wait_for_a_stock_that_it_drops(may):
    board = may[MAY[12], Slot.POST_MARKET].units["8"].facts
    assert "남선알미늄" in [each.decision.name for each in board.dropped if each.decision.call == "WAIT"]
    assert "남선알미늄" not in [decision.name for decision in board.conditional]


def test_a_stock_in_a_rising_and_a_falling_signal_is_named(may):
    assert re.search(r"함께 든 종목.*: 한미반도체, 하나마이크론\n", text(may[MAY[19], Slot.MORNING]))
