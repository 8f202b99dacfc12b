"""Every rule of synthesis: vetoes, cross-checks, guards and the GO conditions."""

from collections.abc import Callable
from typing import NamedTuple

from schemas.agents import NO_CATALYST
from schemas.facts import UNKNOWN, Measure, show
from schemas.korean import korean
from schemas.verdicts import BAD_MATERIAL, ConditionId, Effect
from tasks.synthesis.stock import RuleInputs

Words = str | Callable[[RuleInputs], str]


class Cap(NamedTuple):
    rule: str
    effect: Effect
    fires: Callable[[RuleInputs], bool]
    text: Words
    remedy: Words


class Requirement(NamedTuple):
    rule: ConditionId
    name: str
    met: Callable[[RuleInputs], bool]
    evidence: Callable[[RuleInputs], str]
    remedy: Words


def under(value: float, bar: float) -> str:
    """Two decimals, or as many more as it takes not to look like the bar that it misses."""
    shown = next((text for places in range(2, 17) if float(text := f"{value:.{places}f}") < bar), repr(value))
    return f"{shown} < {bar:g}"


def _detailed(text: str, detail: str | None) -> str:
    return f"{text}: {detail}" if detail else text


def _rr(stock: RuleInputs) -> str:
    chart, least = stock.chart, stock.rules.min_rr
    if chart.stop_too_far:
        return "유효한 손절선 없음"
    if chart.rr_ratio is None:
        return f"R:R {UNKNOWN}"
    figure = under(chart.rr_ratio, least) if stock.rr_falls_short else f"{chart.rr_ratio:.2f} ≥ {least:g}"
    return f"R:R {figure}{' (추정)' if chart.tp_estimated else ''}"


def _rr_remedy(stock: RuleInputs) -> str:
    chart, least = stock.chart, stock.rules.min_rr
    if not chart.plan:
        return "변동성 진정" if chart.stop_too_far else f"R:R {least:g} 이상 확보"
    if not chart.plan.buy_at:
        return "거래 재개" if chart.halted else "손절가를 둘 수 있을 만큼 변동성 진정"
    dip, breakout = (show(price, Measure.PRICE) for price in (chart.plan.buy_at, chart.plan.breakout_at))
    return f"{dip} 이하로 조정(R:R {least:g}), 또는 {breakout} 돌파 후 재판정"


def _heat(stock: RuleInputs) -> str:
    return f"과열도 {stock.chart.heat}/10"


def _peak(stock: RuleInputs) -> str:
    if stock.chart.at_peak_signal:
        return _detailed("고점 신호", stock.chart.peak_evidence)
    return f"고점 신호 {UNKNOWN if stock.chart.at_peak_signal is None else '없음'}"


def _structure(stock: RuleInputs) -> str:
    if stock.material.catalyst_is_bad:
        return BAD_MATERIAL
    if stock.material.is_no_catalyst:
        return NO_CATALYST
    grade = stock.material.catalyst_grade
    lasting = korean(stock.material.structural_grade)
    return f"재료 {'지속성 ' * bool(grade and lasting == UNKNOWN)}{lasting}{f' ({grade}급)' if grade else ''}"


def _negative_material(stock: RuleInputs) -> str:
    is_plain = stock.material.catalyst_is_bad or stock.material.is_no_catalyst
    return f"{_structure(stock) if is_plain else '재료 부정'} ({stock.scores['material']}점)"


def _buying(stock: RuleInputs) -> str:
    if stock.flow.pattern is None and stock.flow.dual_buy is None:
        return f"수급 {UNKNOWN}"
    both = {True: "있음", False: "없음", None: UNKNOWN}[stock.flow.dual_buy]
    return f"수급 {stock.flow.pattern or f'패턴 {UNKNOWN}'}, 동반 매수 {both}"


# fmt: off
VETOES = (
    Cap("NO_CHART", "NO_VERDICT", lambda stock: not stock.has("chart"),
        "판정불가: 차트 없음", "가격 이력 확보"),
    Cap("VETO_CHART", "PASS", lambda stock: stock.is_negative("chart"),
        lambda stock: f"차트 부정 ({stock.scores['chart']}점)", "차트 중립 이상 회복"),
    Cap("VETO_RR", "PASS", lambda stock: stock.rr_falls_short,
        _rr, _rr_remedy),
    Cap("VETO_RED_FLAG", "WAIT", lambda stock: stock.fundamentals.red_flag is True,
        lambda stock: _detailed("레드플래그", stock.fundamentals.red_flag_detail), "레드플래그 해소"),
)

CROSS_CHECKS = (
    Cap("X1", "WAIT", lambda stock: stock.environment.bond_equity_conflict == "severe",
        "채권·주식 충돌 심각", "금리·신용 스프레드 진정"),
    Cap("X2", "note", lambda stock: stock.environment.crowding == "high",
        "테마 과밀", "쏠림 완화"),
    Cap("X3", "WAIT", lambda stock: stock.material.priced_in == "yes",
        "촉매 선반영", "가격 조정 또는 새 촉매"),
    Cap("X4", "note", lambda stock: {stock.stances.get("chart"), stock.stances.get("flow")} == {"긍정", "부정"},
        lambda stock: f"차트 {stock.stances['chart']}·수급 {stock.stances['flow']} 괴리", "차트와 수급의 방향 일치"),
    Cap("X5", "WAIT", lambda stock: stock.is_positive("material") and stock.is_negative("fundamentals"),
        lambda stock: f"재료 긍정·실적 부정 ({stock.scores['fundamentals']}점) 불일치", "실적으로 재료 확인"),
    Cap("X6", "half", lambda stock: stock.flow.positioning_extreme is True,
        "포지셔닝 극단", "포지셔닝 정상화"),
    Cap("X7", "WAIT", lambda stock: stock.environment.crowding == "high" and stock.material.priced_in == "yes",
        "과밀·선반영 동시", "쏠림 완화와 가격 조정"),
)

GUARDS = (
    Cap("HALTED", "WAIT", lambda stock: stock.chart.halted,
        "거래정지", "거래 재개"),
    Cap("BARS_MISSING", "WAIT", lambda stock: stock.chart.bars_missing,
        "최근 시세 일부 누락", "빠진 거래일의 시세 수집"),
    Cap("THEMES_MISSING", "WAIT", lambda stock: stock.environment.themes_missing,
        "테마 구성 없음", "테마 구성 수집"),
    Cap("MISSING_DOMAIN", "WAIT", lambda stock: bool(stock.missing),
        lambda stock: f"{'·'.join(stock.missing)} 자료 없음", lambda stock: f"{'·'.join(stock.missing)} 자료 확보"),
    Cap("FALLBACK", "WAIT", lambda stock: bool(stock.stood_in),
        lambda stock: f"{'·'.join(stock.stood_in)} 모델 실패, 규칙 기반 대체", "실패한 에이전트 재실행"),
    Cap("MATERIAL_NEGATIVE", "WAIT", lambda stock: stock.is_negative("material"),
        _negative_material,
        lambda stock: "악재 해소 또는 새 촉매" if stock.material.catalyst_is_bad else "새 촉매"),
    Cap("BAD_RESULTS", "WAIT", lambda stock: bool(stock.material.bad_results) and not stock.is_negative("material"),
        lambda stock: f"실적 악재: {stock.material.bad_results}", "다음 실적 확인"),
    Cap("FLOW_NEGATIVE", "WAIT", lambda stock: stock.is_negative("flow") or stock.flow.pattern == "폭탄",
        lambda stock: f"수급 {'폭탄' if stock.flow.pattern == '폭탄' else '부정'} ({stock.scores['flow']}점)",
        "외국인·기관 매도 진정"),
    Cap("HEAT", "WAIT", lambda stock: (stock.chart.heat or 0) >= stock.rules.wait_heat,
        _heat, lambda stock: f"거래와 변동폭이 줄어 과열도 {stock.rules.wait_heat} 미만"),
    Cap("HEAT_HALF", "half", lambda stock: stock.rules.half_heat <= (stock.chart.heat or 0) < stock.rules.wait_heat,
        _heat, lambda stock: f"거래와 변동폭이 줄어 과열도 {stock.rules.half_heat} 미만"),
    Cap("INELIGIBLE", "PASS", lambda stock: stock.analysis.ineligible,
        "대상 아님(소형·저유동성·신규·우선주)", "관심 종목에 추가"),
    Cap("SELL_SIGNAL", "PASS", lambda stock: stock.analysis.sell_signal,
        "매도 신호가 난 종목", "매도를 마치거나 보유 내역을 고친 뒤 재판정"),
    Cap("STOPPED_OUT", "WAIT", lambda stock: stock.analysis.cooling_off_until is not None,
        "모의 손절 후 냉각 기간", lambda stock: f"{stock.analysis.cooling_off_until:%m-%d} 종가부터 재판정"),
)

# A missing domain is named once, by MISSING_DOMAIN, and not again for each of its fields.
UNKNOWNS = (
    Cap("UNKNOWN_PRICED_IN", "WAIT", lambda stock: stock.has("material") and stock.material.priced_in is None,
        f"선반영 여부 {UNKNOWN}", "재료 공개일 확인"),
    Cap("UNKNOWN_CONFLICT", "WAIT",
        lambda stock: stock.has("environment") and stock.environment.bond_equity_conflict is None,
        f"채권·주식 충돌 {UNKNOWN}", "금리 자료 확보"),
    Cap("UNKNOWN_RED_FLAG", "WAIT", lambda stock: stock.has("fundamentals") and stock.fundamentals.red_flag is None,
        lambda stock: f"{stock.fundamentals.unchecked} {UNKNOWN}",
        lambda stock: f"{stock.fundamentals.unchecked} 확인"),
    Cap("UNKNOWN_NEWS", "WAIT", lambda stock: stock.material.news_missing,
        f"뉴스 {UNKNOWN}", "뉴스 검색"),
    Cap("UNKNOWN_RESULTS", "WAIT", lambda stock: bool(stock.material.results_unknown),
        lambda stock: stock.material.results_unknown or "", "실적 수치 확인"),
    Cap("UNKNOWN_HEAT", "WAIT", lambda stock: stock.chart.heat_missing,
        f"과열도 {UNKNOWN}", "시장 전체와 이 종목의 20일 거래 이력 확보"),
    Cap("UNKNOWN_POSITIONING", "note", lambda stock: stock.has("flow") and stock.flow.positioning_extreme is None,
        f"포지셔닝 {UNKNOWN}", "수급 이력 확보"),
)

STRICT_EXTRAS = (
    Cap("STALE_MATERIAL", "WAIT", lambda stock: stock.rules.cap_weak_material and stock.material.freshness == "Stale",
        "오래된 재료", "새 촉매"),
    Cap("WEAK_MATERIAL", "WAIT", lambda stock: stock.rules.cap_weak_material and stock.material.catalyst_grade == "D",
        "재료 D급", "C급 이상의 촉매"),
    Cap("COOLING", "WAIT", lambda stock: stock.rules.cap_cooling and stock.environment.theme_lifecycle == "COOLING",
        "테마 COOLING", "테마 재가속"),
    Cap("RISK_OFF", "half",
        lambda stock: stock.rules.halve_in_risk_off and stock.environment.macro_regime == "risk_off",
        "위험 회피 국면", "국면 회복"),
)

GO_CONDITIONS = (
    Requirement("G1", "고점 신호 부재", lambda stock: stock.chart.at_peak_signal is False,
                _peak, "고점 신호 해소"),
    Requirement("G2", "SL 확보", lambda stock: stock.chart.rr_ratio is not None and not stock.rr_falls_short,
                _rr, _rr_remedy),
    Requirement("G3", "재료 뒷받침", lambda stock: stock.material.structural_grade in ("structural", "semi_structural"),
                _structure, "이어질 실적 개선이나 장기 계약 공시"),
    Requirement("G4", "수급 확인", lambda stock: stock.flow.dual_buy is True or stock.flow.pattern == "매집",
                _buying, "외국인·기관 동반 매수 또는 매집"),
)
# fmt: on

CAPS = VETOES + CROSS_CHECKS + GUARDS + UNKNOWNS + STRICT_EXTRAS
