from datetime import date
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.gate.measure import judged
from schemas.facts import Item, Measure, Sheet, show
from tasks.agents.grounding import MAX_PROSE_CHARS, Gate, MarketNames
from tasks.agents.grounding.numerals import figures

DAY = date(2026, 5, 14)
MARKET = MarketNames({"900010": "가람전자", "900020": "나루", "900030": "다온식품", "900040": "대상"})


@pytest.fixture(scope="module")
def gate():
    sheet = Sheet(stocks={"900010": "가람전자", "900020": "나루"}, verdicts={"900010": "WAIT", "900020": "GO"})
    sheet.about("900010", "bars", DAY).fact("r1", "당일 등락", -3.47, Measure.CHANGE_PCT)
    sheet.about("900020", "bars", DAY).fact("value", "거래대금", 1.23e12, Measure.KRW)
    sheet.items["n1"] = Item("뉴스", "가람전자, 신제품 7종 공개에 12% 급등", "news", None, "900010")
    return Gate(sheet, MARKET)


@pytest.mark.parametrize(
    ("text", "size", "unit"),
    [
        ("1조 2,300억 원", 1.23e12, "원"),
        ("42만 원", 420_000, "원"),
        ("36만 9,000원", 369_000, "원"),
        ("3천5백만 주", 35e6, "주"),
        ("1.5M주", 1.5e6, "주"),
        ("2.5%포인트", 2.5, "%p"),
        ("천삼백오십삼억 원", 1353e8, "원"),
        ("칠 점 오 퍼센트", 7.5, "%"),
        ("열두 배", 12, "배"),
    ],
)
def test_a_figure_is_read_with_its_size_and_unit(text, size, unit):
    assert [(figure.size, figure.unit) for figure in figures(text)] == [(pytest.approx(size), unit)]


def test_words_spelled_with_numerals_are_not_figures():
    assert not list(figures("사원 구조 원인, 이 주의 일조와 만일의 조정, 오만한 천사, 이 점"))


@pytest.mark.parametrize(
    ("text", "failure"),
    [
        ("{r1} 내렸고 나루에는 1조 2,300억 원이 몰렸다", None),
        ("20일선 위에서 3.5% 밀려 관찰 대상이며 WAIT이다", None),
        ("「신제품 7종 공개에 12% 급등」 보도", None),
        ("{r2}", "citation"),
        ("거래대금은 {value}", "citation"),
        ("{r1} 올랐다", "direction"),
        ("3.47% 올랐다", "direction"),
        ("3.74% 내렸다", "figure"),
        ("３.７\u200b４％ 내렸다", "figure"),
        ("나루는 3.47% 내렸다", "figure"),
        ("오늘 12% 올랐다", "figure"),
        ("5일 동안 3.47% 내렸다", "label"),
        ("5월 11일에 밀렸다", "date"),
        ("다온식품과 비슷하다", "stock"),
        ("대상 주가와 비슷하다", "stock"),
        ("「가람전자, 해외 공장 증설 확정」", "quote"),
        ("유상증자를 결정했다", "filing"),
        ("www.example.com", "link"),
        ("GO로 본다", "verdict"),
    ],
)
def test_each_kind_of_invention_is_named(gate, text, failure):
    assert [each.partition(":")[0] for each in gate.ungrounded(text, "900010")] == ([failure] if failure else [])


@given(st.sampled_from(Measure), st.integers(1_000, 10**15), st.booleans())
def test_a_fact_typed_as_printed_passes_and_its_double_does_not(measure, hundredths, negative):
    value = hundredths / 100 * (-1 if negative and show(1, measure).startswith("+") else 1)
    sheet = Sheet()
    sheet.about("", "bars", DAY).fact("x", "값", value, measure)
    after = " 연속" if measure is Measure.DAYS else ""
    assert not Gate(sheet, MARKET).ungrounded(f"값은 {show(value, measure)}{after}")
    assert Gate(sheet, MARKET).ungrounded(f"값은 {show(value * 2, measure)}{after}")


@given(st.lists(st.sampled_from([*"0159.,-~%()'「」{} 만억조천십점영일이주원배월/여", "{r1}", "나루", "각각", "GO"])))
def test_no_text_makes_the_gate_raise(gate, pieces):
    assert all(": " in failure for failure in gate.ungrounded("".join(pieces), "900010"))


@pytest.mark.parametrize("piece", ["9", "1,", "1만 ", "일천", "나루와 ", "{r1}", "'", "A"])
def test_the_longest_repetitive_text_is_judged_and_a_longer_one_refused(gate, piece):
    longest = (piece * MAX_PROSE_CHARS)[: MAX_PROSE_CHARS - 6]
    assert gate.ungrounded(f"{longest} 77.7%", "900010")
    assert gate.ungrounded(piece * 10**6)[0].startswith("length")


def test_the_development_set_is_judged_as_well_as_the_docs_say():
    results = list(judged(Path(__file__).parents[2] / "benchmarks/gate/development.toml", {}))
    true = [bool(failures) for kind, _, failures in results if kind == "true"]
    false = [bool(failures) for kind, _, failures in results if kind != "true"]
    assert sum(true) <= 0.02 * len(true)
    assert sum(false) >= 0.98 * len(false)
