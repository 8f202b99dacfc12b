"""Does this chart favour an entry?"""

from typing import Any

from schemas.agents import ChartFields, ChartResult, MetricSummary
from schemas.facts import FactSheet, Measure
from tasks.agents.judgement import Brief, Judgement, direction, disagreements, scored, sheet_for
from tasks.features.chart import Chart
from tasks.features.market import Market, Stock
from tasks.llm.job import Job

STRUCTURES = {"base_breakout": "베이스 돌파", "pullback": "눌림목", "channel": "채널", "range": "박스권"}
_BROKEN_SCORE = 6
"""The most that a broken chart gets."""


def _structure(chart: Chart) -> str:
    """`range` is whatever fits no other, such as a stock that has just doubled."""
    return "뚜렷한 구조 없음" if chart.structure == "range" and chart.trend != "횡보" else STRUCTURES[chart.structure]


def _sheet(stock: Stock, chart: Chart) -> FactSheet:
    sheet, levels = sheet_for(stock), chart.levels
    add = sheet.about(stock.code, "bars", chart.day)
    add.fact("close", "종가", chart.close, Measure.PRICE)
    add.fact("r1", "당일 등락", chart.return_pct, Measure.CHANGE_PCT)
    add.fact("r5", "5일 수익률", chart.r5_pct, Measure.CHANGE_PCT)
    add.fact("r20", "20일 수익률", chart.r20_pct, Measure.CHANGE_PCT)
    add.fact("ma20", "MA20", chart.ma20, Measure.PRICE)
    add.fact("ma60", "MA60", chart.ma60, Measure.PRICE)
    add.fact("gap20", "MA20 이격", chart.above_ma20_pct, Measure.CHANGE_PCT)
    add.fact("off_peak", "60일 고점 대비", chart.off_peak_pct, Measure.CHANGE_PCT)
    add.fact("volume", "20일 평균 대비 거래량", chart.volume_ratio, Measure.TIMES)
    add.fact("body", "캔들 몸통 비율", chart.body_pct, Measure.LEVEL_PCT)
    add.fact("poc", "최대 매물대 POC", levels.poc, Measure.PRICE)
    add.fact("sl", "손절가", levels.sl, Measure.PRICE)
    add.fact("risk", "손절 폭", levels.nearest_risk_pct, Measure.LEVEL_PCT)
    add.fact("tp", "목표가(추정)" if levels.tp_estimated else "목표가", levels.tp, Measure.PRICE)
    add.fact("rr", "R:R", levels.rr_ratio, Measure.LEVEL)
    add.state("추세", chart.trend)
    add.state("주봉 추세", chart.weekly_trend)
    add.state("구조", _structure(chart))
    add.state("VSA", chart.vsa or "없음")
    add.state("고점 신호", chart.peak_evidence or "없음")
    add.state("손절 근거", levels.sl_basis or "유효한 손절 없음")
    return sheet


def judge_by_rule(chart: Chart) -> Judgement:
    score = 5 + {"상승": 2, "횡보": 0, "하락": -3}[chart.trend]
    score += 2 * (chart.structure in ("base_breakout", "pullback")) - 2 * bool(chart.peak_evidence)
    evidence = f"{chart.trend} 추세, {_structure(chart)}. 5일 {{r5}}, 20일 {{r20}}, MA20 이격 {{gap20}}."
    too_far = "손절 폭 {risk}로 과다" if chart.levels.nearest_risk_pct else "손절가를 정할 수 없음"
    risks = [chart.peak_evidence and f"고점 신호({chart.peak_evidence})", None if chart.levels.sl else too_far]
    if chart.is_broken:
        score = min(score, _BROKEN_SCORE)
        risks.append("MA20 아래, 고점 대비 {off_peak}")
    return Judgement(**scored(score, evidence, risks))


def _held_down(chart: Chart, judged: dict[str, Any]) -> dict[str, Any]:
    """A broken chart is not 긍정, whoever says so."""
    if chart.is_broken and judged["verdict"] == "긍정":
        return judged | {"verdict": "중립", "score": _BROKEN_SCORE}
    return judged


def chart_fields(
    chart: Chart, heat: int | None, *, bars_missing: bool, suspended: bool = False, odds: str | None = None
) -> ChartFields:
    levels = chart.levels
    return ChartFields(
        trend=chart.trend,
        sl=levels.sl,
        tp=levels.tp,
        rr_ratio=levels.rr_ratio,
        sl_basis=levels.sl_basis,
        at_peak_signal=bool(chart.peak_evidence),
        peak_evidence=chart.peak_evidence,
        structure=chart.structure,
        stop_too_far=levels.sl is None,
        tp_estimated=levels.tp_estimated,
        buy_limit=levels.buy_limit,
        plan=levels.plan,
        heat=heat,
        heat_missing=heat is None,
        odds=odds,
        halted=chart.halted or suspended,
        bars_missing=bars_missing,
    )


def brief(stock: Stock, market: Market) -> Brief[Judgement] | None:
    if not (chart := stock.chart):
        return None
    bars_missing = market.recent_bars_missing or market.any_recent(chart.missing_days)
    fields = chart_fields(chart, stock.heat, bars_missing=bars_missing, suspended=stock.suspended, odds=stock.odds.line)
    frame = MetricSummary(
        primary_metric="close",
        value=chart.close,
        change_1d=chart.return_pct,
        change_5d=chart.r5_pct,
        change_20d=chart.r20_pct,
        streak=chart.streak,
        direction=direction(chart.r5_pct, chart.r20_pct),
    )
    return Brief(
        Job(
            "chart",
            "domains/chart",
            _sheet(stock, chart),
            Judgement,
            lambda: judge_by_rule(chart),
            disagreements,
            stock.code,
        ),
        chart.history_share,
        "20일 {r20}",
        lambda _, common: ChartResult(**_held_down(chart, common), data_frame=frame, domain_specific=fields),
    )
