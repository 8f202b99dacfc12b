"""Everything that the study tries, and the rules that it cannot."""

from dataclasses import dataclass
from typing import Literal

from schemas.agents import Structure
from schemas.words import Words
from tasks.synthesis.table import CAPS, GO_CONDITIONS

Family = Literal["signal", "setup", "rule", "chart", "exit", "against"]
FAMILIES: dict[Family, Words] = {
    "signal": Words("Signals, on every eligible stock (rank correlation)", "시장 전체의 신호"),
    "setup": Words("Setups, on every eligible stock", "시장 전체의 패턴"),
    "rule": Words("The rule table, on the most leader-like", "거부권, GO 조건, 과열도"),
    "chart": Words("Structures and signs of a peak, on the most leader-like", "차트 구조와 고점 신호"),
    "exit": Words("Trades and exits, on those that pass every price rule", "손절과 청산"),
    "against": Words("Against the other rule set", "다른 규칙과의 비교"),
}


@dataclass(frozen=True)
class TriedRule:
    family: Family
    label: Words
    """It says which side the desk takes."""
    wanted: bool = True
    """Whether the desk favours the cases that have it, or have more of it."""


def _family(family: Family, **rows: tuple[bool, str, str]) -> dict[str, TriedRule]:
    return {name: TriedRule(family, Words(english, korean), wanted) for name, (wanted, english, korean) in rows.items()}


TRIED = (
    _family(
        "signal",
        heat=(False, "favour low heat", "과열도가 낮은 종목 선호"),
        leader_score=(True, "favour a high leader score", "주도주 점수가 높은 종목 선호"),
        value5=(True, "favour 5-day traded value", "5일 거래대금이 큰 종목 선호"),
        r20=(True, "favour the 20-day return", "20일 수익률이 높은 종목 선호"),
        near_high=(True, "favour nearness to the 60-day high", "60일 고점에 가까운 종목 선호"),
        r1=(True, "favour the day's gainers", "당일 많이 오른 종목 선호"),
        above_ma20=(False, "shun a stretch above MA20", "MA20 이격이 작은 종목 선호"),
    )
    | _family(
        "setup",
        leader_like=(True, "buy the 40 most leader-like", "주도주 점수 상위 40종목 매수"),
        limit_up=(True, "buy limit-ups", "상한가 종목 매수"),
        breakout=(True, "buy breakouts", "돌파 종목 매수"),
        pullback=(True, "buy pullbacks", "눌림목 종목 매수"),
        falling_leader=(True, "buy falling leaders", "꺾인 주도주 매수"),
    )
    | _family(
        "rule",
        VETO_CHART=(False, "veto a negative chart", "차트 부정 제외"),
        VETO_RR=(False, "veto a low R:R", "R:R 미달 제외"),
        G1=(False, "require no sign of a peak", "고점 신호 제외"),
        G2=(False, "require a stop and enough R:R", "SL 미확보 제외"),
        HEAT=(False, "wait on the hottest", "가장 과열된 종목 제외"),
        HEAT_HALF=(False, "halve the next hottest", "그다음 과열 종목 비중 절반"),
        STOPPED_OUT=(False, "cool off after a stop", "손절 직후 재진입 금지"),
        price_rules=(True, "all price rules together", "가격 규칙 모두 통과"),
    )
    | _family(
        "chart",
        base_breakout_chart=(True, "favour a base breakout", "베이스 돌파 선호"),
        pullback_chart=(True, "favour a pullback", "눌림목 선호"),
        channel_chart=(False, "no credit for a channel", "채널 비선호"),
        range_chart=(False, "no credit for a range", "박스권 비선호"),
        broken_chart=(False, "mark down a broken chart", "무너진 차트 감점"),
        upthrust=(False, "shun an upthrust", "업스러스트 제외"),
        climax=(False, "shun a climax", "클라이맥스 제외"),
        stretched=(False, "shun a close far above MA20", "MA20 이격 과다 제외"),
        surge=(False, "shun a 5-day surge", "5일 급등 제외"),
    )
    | _family(
        "exit",
        trades=(True, "the trades, against the market", "매매 전체 (시장 대비)"),
        stop=(True, "the first stop", "최초 손절가"),
        target=(True, "half at the target, and what follows", "목표가 절반 매도와 그 뒤의 규칙"),
        trail=(True, "the trailing average", "이동평균 이탈 청산"),
        time=(True, "the time limit, against twice that", "보유 기한 (두 배 기한 대비)"),
        exits=(True, "all exits, against holding to the limit", "청산 규칙 전체 (기한까지 보유 대비)"),
    )
    | _family(
        "against",
        changed_calls=(True, "the calls that differ", "판정이 달라진 종목"),
        changed_trades=(True, "the trades that differ", "달라진 매매"),
    )
)
PRICE_RULES = frozenset(
    {name for name, each in TRIED.items() if each.family == "rule"} - {"price_rules"} | {"HALTED", "UNKNOWN_HEAT"}
)
"""Of the rule table. The last two are obeyed, but fire too seldom to be measured."""
STRUCTURE_RULES: dict[Structure, str] = {
    "base_breakout": "base_breakout_chart",
    "pullback": "pullback_chart",
    "channel": "channel_chart",
    "range": "range_chart",
}
PEAK_SIGNS = {"upthrust": "업스러스트", "climax": "클라이맥스", "stretched": "MA20 이격 과다", "surge": "5일 급등"}

_FLOWS, _THEMES = Words("past flows", "과거 수급"), Words("past themes", "과거 테마 구성")
_FILINGS = Words("past filings, statements and news", "과거 공시·재무·뉴스")
_LACKING = {
    _FLOWS: ("G4", "X4", "X6", "FLOW_NEGATIVE", "dumping"),
    _FILINGS: (
        *("VETO_RED_FLAG", "G3", "X3", "X5", "MATERIAL_NEGATIVE", "BAD_RESULTS", "STALE_MATERIAL", "WEAK_MATERIAL"),
        "red_flag",
    ),
    _THEMES: ("X2", "X7", "COOLING"),
    Words("past rates, spreads and indices", "과거 금리·스프레드·지수"): ("X1", "RISK_OFF"),
    Words("all five agents' past scores", "다섯 에이전트의 과거 점수"): ("SCORE",),
}


def untested() -> dict[Words, tuple[str, ...]]:
    """By what they would need. A rule of the table that is not placed above is among the last."""
    placed = PRICE_RULES.union(*_LACKING.values())
    rest = tuple(each.rule for each in (*CAPS, *GO_CONDITIONS) if each.rule not in placed)
    return _LACKING | {Words("a run's own inputs and your book", "실행 당시의 자료 상태와 내 보유 내역"): rest}
