"""Is the catalyst structural, and does it reach this company's revenue?"""

from functools import cache, partial
from typing import Any, Literal

from pydantic import create_model

from schemas.agents import (
    BizMatch,
    CatalystGrade,
    FourAnswers,
    MaterialFields,
    MaterialResult,
    MetricSummary,
    StructuralGrade,
)
from schemas.facts import FactSheet, Item, Measure
from schemas.links import web_address
from tasks.agents.findings import NO_FINDING, QUESTIONS, Finding, settle, unquoted
from tasks.agents.judgement import Brief, Judgement, disagreements, scored, share_present, sheet_for
from tasks.features.market import Market, Stock
from tasks.features.material import Catalyst
from tasks.features.published import Published
from tasks.llm.job import Job, Prose

_SCORES = {"S": 9, "A": 8, "B": 6, "C": 4, "D": 4}
_AGE_PENALTY = {"Fresh": 0, "Aging": 1, "Stale": 2, None: 0}
_SOURCES = {"공시": "filings", "실적": "earnings, financials", "뉴스": "news"}
_BUSINESS = "biz"
_BEST_FOR_A_STORY: CatalystGrade = "B"


class MaterialJudgement(Judgement):
    catalyst: str | None
    catalyst_grade: CatalystGrade
    reaches_revenue: Finding
    lasts_four_quarters: Finding
    hard_to_substitute: Finding
    policy: Finding
    monopoly: Finding
    biz_match: BizMatch | None
    propagation: Prose | None


@cache
def reading_of(catalysts: tuple[str, ...]) -> type[MaterialJudgement]:
    """The schema offers only catalysts that exist."""
    one_of: Any = Literal[catalysts] | None if catalysts else None
    return create_model("Reading", __base__=MaterialJudgement, catalyst=(one_of, ...))


def item_of(published: Published, code: str) -> Item:
    return Item(published.kind, published.text, _SOURCES[published.kind], published.published_on, code)


def _sheet(stock: Stock, catalysts: dict[str, Catalyst]) -> FactSheet:
    sheet = sheet_for(stock)
    add = sheet.about(stock.code, "bars", stock.day)
    add.fact("r1", "당일 등락", stock.return_pct, Measure.CHANGE_PCT)
    add.state("테마", stock.theme.name if stock.theme else "없음")
    for name, catalyst in catalysts.items():
        sheet.items[name] = item_of(catalyst.item, stock.code)
        if day := catalyst.item.published_on:
            label = f"{day:%m-%d} {catalyst.item.kind} 발표 5일 전부터 초과수익"
            add.fact(f"{name}_excess", label, catalyst.excess_pct, Measure.CHANGE_POINTS_PCT)
    if stock.business:
        sheet.items[_BUSINESS] = Item("사업", stock.business, "companies", None, stock.code)
    return sheet


def _by_rule(catalysts: dict[str, Catalyst], looked_at: dict[str, bool]) -> MaterialJudgement:
    unread: dict[str, Any] = dict.fromkeys(QUESTIONS, NO_FINDING) | {"biz_match": None, "propagation": None}
    name, top = next(iter(catalysts.items()), (None, None))
    if not top:
        searched = "와 ".join(source for source, looked in looked_at.items() if looked)
        score, evidence = _SCORES["D"], f"최근 {searched}에 촉매가 없다."
        risks = [None if looked else f"{source} 미확인" for source, looked in looked_at.items()]
    else:
        # Age fades a catalyst to nothing, never to bad news.
        score = 2 if top.item.bad else max(_SCORES[top.item.grade] - _AGE_PENALTY[top.freshness], _SCORES["D"])
        evidence = f"{'악재 ' if top.item.bad else ''}{top.item.kind} {{{name}}}."
        if top.excess_pct is not None:
            evidence += f" 발표 5일 전부터 초과수익 {{{name}_excess}}."
        risks = [
            None if top.item.published_on else top.item.dated,
            "이미 주가에 반영" if top.priced_in == "yes" and not top.item.bad and top.item.grade != "D" else None,
        ]
    return MaterialJudgement(
        **scored(score, evidence, risks),
        **unread,
        catalyst=name,
        catalyst_grade=top.item.grade if top else "D",
    )


def _graded(catalysts: dict[str, Catalyst], reading: MaterialJudgement) -> tuple[str, CatalystGrade]:
    """Code picks and grades filings, results and bad news, whoever the analyst is. It leaves a choice among stories."""
    name, top = next(iter(catalysts.items()), ("", None))
    if top and (top.item.bad or top.item.kind != "뉴스"):
        return name, top.item.grade
    if not top or not reading.catalyst:
        return "", "D"
    if catalysts[reading.catalyst].item.kind != "뉴스":
        return name, top.item.grade
    return reading.catalyst, max(reading.catalyst_grade, _BEST_FOR_A_STORY, key="SABCD".index)


def _findings(
    catalysts: dict[str, Catalyst], graded: str, reading: MaterialJudgement, sheet: FactSheet
) -> tuple[dict[str, bool | None], list[str]]:
    """By question. Code's answer stands where it has one. Also returns the quotations of the analyst's yeses."""
    item = catalysts[graded].item if graded else None
    found = {
        "reaches_revenue": item.reaches_revenue if item else None,
        "lasts_four_quarters": item.lasting if item else None,
        "policy": any(each.item.policy and each.item.published_on for each in catalysts.values()) or None,
    }
    quotations = []
    for question in QUESTIONS:
        finding = getattr(reading, question)
        source = finding.id.partition("_")[0]
        is_fit_source = {
            "reaches_revenue": source == graded,
            "lasts_four_quarters": source == graded,
            "policy": source in catalysts and bool(catalysts[source].item.published_on),
        }.get(question, True)
        if found.setdefault(question, None) is None and is_fit_source:
            found[question], quotation = settle(question, finding, sheet)
            quotations += [quotation] if quotation else []
    return found, quotations


def _structural_grade(answers: FourAnswers) -> StructuralGrade | None:
    reaches_revenue, lasts, is_primary, _ = answers
    if reaches_revenue and answers.count(True) >= 3:
        return "structural" if all(answers) else "semi_structural"
    return None if reaches_revenue and is_primary and lasts is None else "temporary"


def _fields(
    stock: Stock, catalysts: dict[str, Catalyst], sheet: FactSheet, reading: MaterialJudgement
) -> MaterialFields:
    graded, grade = _graded(catalysts, reading)
    found, quoted = _findings(catalysts, graded, reading, sheet)
    answers: FourAnswers | None = None
    if chosen := catalysts.get(graded):
        is_primary = chosen.item.kind != "뉴스"
        answers = found["reaches_revenue"], found["lasts_four_quarters"], is_primary, found["hard_to_substitute"]
    bad_results = [each.item for each in catalysts.values() if each.item.bad and each.item.kind == "실적"]
    return MaterialFields(
        catalyst_grade=grade,
        structural_grade=_structural_grade(answers) if chosen and answers and not chosen.item.bad else "temporary",
        freshness=chosen.freshness if chosen else None,
        freshness_days=chosen.freshness_days if chosen else None,
        priced_in=chosen.priced_in if chosen else "no",
        propagation=reading.propagation or None,
        theme=stock.theme.name if stock.theme else None,
        catalyst=f"{chosen.item.text} ({chosen.item.dated})" if chosen else None,
        catalyst_url=web_address(chosen.item.url) if chosen else None,
        catalyst_is_bad=bool(chosen and chosen.item.bad),
        four_questions=answers,
        quotations=tuple(quoted),
        bad_results=f"{bad_results[0].text} ({bad_results[0].seen_on:%m-%d})" if bad_results else None,
        results_unknown=stock.results_unknown,
        news_missing=not stock.news_searched,
        biz_match=reading.biz_match if stock.business and stock.theme else None,
        # A few texts cannot show that there is none, so what is not found is unknown.
        policy=found["policy"] or None,
        monopoly=found["monopoly"] or None,
    )


def brief(stock: Stock, market: Market) -> Brief[MaterialJudgement] | None:
    if stock.catalysts is None:
        return None
    catalysts = {f"n{number}": catalyst for number, catalyst in enumerate(stock.catalysts, 1)}

    def merge(reading: MaterialJudgement, common: dict[str, Any]) -> MaterialResult:
        chosen = catalysts.get(_graded(catalysts, reading)[0])
        frame = MetricSummary(primary_metric="excess_since_catalyst_pct", value=chosen.excess_pct if chosen else None)
        fields = _fields(stock, catalysts, sheet, reading)
        return MaterialResult(**common, data_frame=frame, domain_specific=fields)

    def check(reading: MaterialJudgement) -> list[str]:
        return [*disagreements(reading), *unquoted(reading, sheet)]

    answer = reading_of(tuple(catalysts))
    sheet = _sheet(stock, catalysts)
    dated = not catalysts or any(each.item.published_on for each in catalysts.values())
    looked_at = {"공시": stock.filings_searched, "뉴스": stock.news_searched}
    by_rule = partial(_by_rule, catalysts, looked_at)
    return Brief(
        Job("material", "domains/material", sheet, answer, by_rule, check, stock.code),
        share_present(*(each or None for each in (*looked_at.values(), dated, stock.business))),
        "당일 {r1}" if catalysts else "",
        merge,
    )
