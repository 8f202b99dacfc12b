"""The rule analyst's scores, on one stock whose features are set by hand."""

from copy import copy
from dataclasses import replace

import pytest

from schemas.home import Home
from schemas.tables.korea import FINANCIALS, STOCK_FLOWS
from tasks.agents import AGENTS
from tasks.agents.judgement import Judgement, disagreements
from tasks.features.material import Catalyst
from tasks.features.published import Published
from tasks.llm.job import rule_outcome
from tests.support.features import CODE, TODAY, bars, flows, market_at, quarters
from tests.support.lake import put

CODES = (CODE, "100020", "100030")


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("small"))
    put(home, [row for code in CODES for row in bars([10_000] * 90, code, listed_shares=10_000)])
    put(home, [row._asdict() | {"code": CODE} for row in flows([1] * 60)], STOCK_FLOWS)
    put(home, [row._asdict() | {"provisional": False} for row in quarters([10**7] * 10)], FINANCIALS)
    return market_at(home, themes={"로봇": CODES})


def answer(market, domain, **changes):
    brief = AGENTS[domain](replace(market.stock(CODE), **changes), market)
    result = brief.result(rule_outcome(brief.job), code=CODE, name="회사")
    assert not disagreements(result)
    assert "{" not in f"{result.key_evidence}{result.risk_factor}"
    return result


@pytest.mark.parametrize(
    ("trend", "structure", "peak", "score", "verdict"),
    [
        ("상승", "base_breakout", None, 9, "긍정"),
        ("상승", "pullback", "업스러스트", 7, "긍정"),
        ("상승", "channel", "5일 급등", 5, "중립"),
        ("횡보", "range", "클라이맥스", 3, "부정"),
        ("하락", "base_breakout", None, 4, "중립"),
        ("하락", "range", "업스러스트", 0, "부정"),
    ],
)
def test_the_chart_score(small, trend, structure, peak, score, verdict):
    chart = replace(small.stock(CODE).chart, trend=trend, structure=structure, peak_evidence=peak)
    found = answer(small, "chart", chart=chart)
    assert (found.score, found.verdict, found.confidence) == (score, verdict, 90 / 120)
    assert found.domain_specific.at_peak_signal is bool(peak)


@pytest.mark.parametrize(
    ("pattern", "n5_pct", "dual_buy", "score"),
    [
        ("매집", 3, True, 9),
        ("매집", 3, False, 8),
        ("전환", 3, False, 7),
        ("추격", 0, False, 5),
        ("혼조", 1, True, 6),
        ("전환", -3, False, 3),
        ("차익실현", -3, False, 3),
        ("폭탄", -10, False, 1),
    ],
)
def test_the_flow_score(small, pattern, n5_pct, dual_buy, score):
    flow = replace(small.stock(CODE).flow, pattern=pattern, n5_pct=n5_pct, dual_buy=dual_buy)
    assert answer(small, "flow", flow=flow).score == score


def test_an_unknown_pattern_is_named_and_lowers_confidence(small):
    flow = replace(small.stock(CODE).flow, pattern=None, n20_pct=None, positioning_extreme=None)
    found = answer(small, "flow", flow=flow)
    assert (found.confidence, found.risk_factor) == (0.4, "이력이 짧아 패턴 미확인")


def catalyst(kind, grade, freshness="Fresh", **flags):
    return Catalyst(Published(kind, "계약", TODAY, TODAY, grade, **flags), 0, freshness, 1.0, "no")


@pytest.mark.parametrize(
    ("item", "score", "structural_grade"),
    [
        (catalyst("공시", "S", lasting=True, reaches_revenue=True), 9, "semi_structural"),
        (catalyst("공시", "S", "Stale", lasting=True, reaches_revenue=True), 7, "semi_structural"),
        (catalyst("실적", "A", "Aging", lasting=True, reaches_revenue=True), 7, "semi_structural"),
        (catalyst("공시", "B"), 6, "temporary"),
        (catalyst("뉴스", "C"), 4, "temporary"),
        (catalyst("뉴스", "C", "Aging"), 4, "temporary"),
        (catalyst("뉴스", "D", "Stale"), 4, "temporary"),
        (catalyst("공시", "B", bad=True), 2, "temporary"),
    ],
)
def test_the_material_score(small, item, score, structural_grade):
    found = answer(small, "material", catalysts=[item])
    fields = found.domain_specific
    assert (found.score, fields.structural_grade, fields.monopoly) == (score, structural_grade, None)


@pytest.mark.parametrize(
    ("trend", "income_krw", "valuation", "score"),
    [
        ("가속", 1, "저평가", 9),
        ("가속", 1, "극단", 6),
        ("유지", 1, "고평가", 6),
        ("흑자전환", 1, "적정", 6),
        ("감속", 1, "적정", 4),
        ("적자전환", -1, "적정", 2),
        ("적자지속", -1, "극단", 0),
        (None, -1, "극단", 0),
        (None, 1, None, 5),
    ],
)
def test_the_fundamentals_score(small, trend, income_krw, valuation, score):
    found = small.stock(CODE).fundamentals
    multiple = replace(found.earnings.multiple, grade=valuation)
    earnings = replace(found.earnings, trend=trend, operating_income_krw=income_krw, multiple=multiple)
    assert answer(small, "fundamentals", fundamentals=replace(found, earnings=earnings)).score == score


@pytest.mark.parametrize(
    ("comp", "regime", "score", "confidence"),
    [(65, "neutral", 7, 0.75), (64.9, None, 6, 0.5), (100, "risk_off", 8, 0.75), (5, "risk_off", 0, 0.75)],
)
def test_the_environment_score(small, comp, regime, score, confidence):
    market = copy(small)
    market.macro = replace(small.macro, regime=regime)
    found = answer(market, "environment", theme=replace(small.stock(CODE).theme, comp=comp))
    assert (found.score, found.confidence) == (score, confidence)


def test_a_domain_with_no_data_gets_no_call(small):
    bare = replace(small.stock(CODE), chart=None, flow=None, catalysts=None, fundamentals=None, theme=None)
    assert [brief(bare, small) for brief in AGENTS.values()] == [None] * 5


@pytest.mark.parametrize(
    ("verdict", "scores"), [("긍정", [6, 7, 8, 9, 10]), ("중립", [4, 5, 6]), ("부정", [0, 1, 2, 3, 4])]
)
def test_a_verdict_must_agree_with_its_score(verdict, scores):
    def agrees(score):
        return not disagreements(
            Judgement(verdict=verdict, score=score, confidence=1, key_evidence="근거", risk_factor=None)
        )

    assert list(filter(agrees, range(11))) == scores


@pytest.mark.parametrize(("trend", "is_boxed"), [("상승", False), ("횡보", True)])
def test_only_a_chart_that_goes_sideways_is_called_a_range(small, trend, is_boxed):
    chart = replace(small.stock(CODE).chart, trend=trend, structure="range")
    assert ("박스권" in answer(small, "chart", chart=chart).key_evidence) is is_boxed


def test_a_turn_to_loss_is_given_no_percentage(small):
    found = small.stock(CODE).fundamentals
    earnings = replace(found.earnings, operating_income_krw=-(10**9), op_yoy_pct=-120.0)
    assert "-120" not in answer(small, "fundamentals", fundamentals=replace(found, earnings=earnings)).key_evidence
