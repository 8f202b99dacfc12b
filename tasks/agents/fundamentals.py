"""Is profit improving?"""

from schemas.agents import FundamentalsFields, FundamentalsResult, MetricSummary
from schemas.facts import FactSheet, Item, Measure
from tasks.agents.judgement import Brief, Judgement, disagreements, scored, share_present, sheet_for
from tasks.features.fundamentals import Fundamentals
from tasks.features.market import Market, Stock
from tasks.features.statements import BASIS_NAMES
from tasks.llm.job import Job

_SCORES = {"가속": 8, "유지": 6, "흑자전환": 6, "감속": 4, "적자전환": 2, "적자지속": 2, None: 5}
_CITED = {
    "revenue": "매출 {revenue}",
    "revenue_yoy": "({revenue_yoy})",
    "op": ", 영업이익 {op}",
    "op_yoy": "({op_yoy})",
    "consensus": ", 컨센서스 {consensus}",
    "surprise": " 대비 {surprise}",
}


def _sheet(stock: Stock, found: Fundamentals) -> FactSheet:
    sheet, earnings = sheet_for(stock), found.earnings
    add = sheet.about(stock.code, "financials, earnings", earnings.period_end if earnings else stock.day)
    if earnings:
        add.state("분기", f"{earnings.period_end:%Y.%m} {BASIS_NAMES[earnings.basis]}".strip())
        add.state("이익 추세", earnings.trend)
        add.fact("revenue", "분기 매출", earnings.revenue_krw, Measure.KRW)
        add.fact("revenue_yoy", "매출 전년 동기 대비", earnings.revenue_yoy_pct, Measure.CHANGE_PCT)
        add.fact("op", "분기 영업이익", earnings.operating_income_krw, Measure.NET_KRW)
        # A percentage between a profit and a loss means nothing.
        if (earnings.operating_income_krw or 0) >= 0:
            add.fact("op_yoy", "영업이익 전년 동기 대비", earnings.op_yoy_pct, Measure.CHANGE_PCT)
        add.fact("op_yoy_before", "직전 분기의 영업이익 증감률", earnings.previous_op_yoy_pct, Measure.CHANGE_PCT)
    if earnings and stock.result and stock.result.statements.latest.period_end == earnings.period_end:
        released = sheet.about(stock.code, "earnings", earnings.period_end)
        released.fact("consensus", "영업이익 컨센서스", stock.result.consensus_krw, Measure.NET_KRW)
        if (stock.result.consensus_krw or 0) > 0 <= stock.result.income_krw:
            released.fact("surprise", "영업이익 컨센서스 대비", stock.result.surprise_pct, Measure.CHANGE_PCT)
    if earnings and (multiple := earnings.multiple):
        valued = sheet.about(stock.code, "financials, bars", stock.day)
        valued.fact("multiple", multiple.name, multiple.value, Measure.TIMES)
        valued.fact("percentile", f"{multiple.name}의 1년 백분위", multiple.percentile, Measure.SCORE)
        valued.state("밸류에이션", multiple.grade)
    add.state("레드 플래그", found.red_flag)
    if found.red_flag_detail:
        sheet.items["flag"] = Item("공시", found.red_flag_detail, "filings, companies", None, stock.code)
    return sheet


def _by_rule(found: Fundamentals, sheet: FactSheet) -> Judgement:
    flag = "레드 플래그 {flag}" if found.red_flag else None
    if not (earnings := found.earnings):
        return Judgement(**scored(2, "재무제표 없이 레드 플래그만 확인된다.", [flag]))
    multiple = earnings.multiple
    valuation = multiple.grade if multiple else None
    # A loss is a loss, even with no year-ago quarter to name its trend.
    trend = earnings.trend or ("적자지속" if (earnings.operating_income_krw or 0) < 0 else None)
    score = _SCORES[trend] + (valuation == "저평가") - 2 * (valuation == "극단")
    figures = "".join(text for name, text in _CITED.items() if name in sheet.facts)
    evidence = f"{earnings.period_end:%Y.%m} 분기 {figures.removeprefix(', ')}, 이익 추세 {earnings.trend or '미확인'}."
    if multiple:
        evidence += f" {multiple.name} {{multiple}}({f'자기 이력 대비 {valuation}' if valuation else '이력 부족'})."
    return Judgement(**scored(score, evidence, [flag, "밸류에이션 극단" if valuation == "극단" else None]))


def brief(stock: Stock, market: Market) -> Brief[Judgement] | None:
    if not (found := stock.fundamentals):
        return None
    earnings, sheet = found.earnings, _sheet(stock, found)
    fields = FundamentalsFields(
        op_yoy_trend=earnings.trend if earnings else None,
        op_yoy_quarters=(earnings.previous_op_yoy_pct, earnings.op_yoy_pct) if earnings else None,
        valuation_grade=earnings.multiple.grade if earnings and earnings.multiple else None,
        red_flag=found.red_flag,
        red_flag_detail=found.red_flag_detail,
        red_flag_lacks=found.red_flag_lacks,
        dart_confirmed=bool(earnings and earnings.filed_on),
    )
    frame = MetricSummary(
        primary_metric="operating_income_krw", value=earnings.operating_income_krw if earnings else None
    )
    return Brief(
        Job(
            "fundamentals",
            "domains/fundamentals",
            sheet,
            Judgement,
            lambda: _by_rule(found, sheet),
            disagreements,
            stock.code,
        ),
        share_present(earnings, fields.op_yoy_trend, fields.valuation_grade, found.red_flag),
        "영업이익 {op}" if "op" in sheet.facts else "",
        lambda _, common: FundamentalsResult(**common, data_frame=frame, domain_specific=fields),
    )
