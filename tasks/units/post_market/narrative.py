"""UNIT 1: how the day went, and whether the morning was right."""

from dataclasses import dataclass
from datetime import date

from schemas.calendar import in_seoul
from schemas.facts import FactSheet, Measure
from schemas.predictions import Grade
from schemas.tables.korea import INDICES
from tasks.agents.fact_sheets import add_indices, add_theme, add_themes
from tasks.decisions.context import SlotContext
from tasks.features.causes import IndexCauses
from tasks.features.derivatives import NetBuying
from tasks.features.intraday import HalfDay, read_sessions
from tasks.features.macro import Macro
from tasks.features.movers import Movers
from tasks.features.quotes import Gauge, foreign_quote
from tasks.features.themes import Theme
from tasks.llm.job import Answer, Job, Prose
from tasks.units.draft import Draft
from tasks.units.needs import NOTHING
from tasks.units.unit import Unit
from warehouse.as_of import View
from warehouse.prices import pct

_US_MARKETS = {"^GSPC": "S&P 500", "^IXIC": "나스닥", "^SOX": "필라델피아 반도체"}


@dataclass(frozen=True)
class Missed:
    theme: Theme
    excess_pct: float


@dataclass(frozen=True)
class IndexPath:
    name: str
    levels: list[tuple[str, float, float | None]]
    """The open, high, low and close, each with its change on the day before."""
    off_high_pct: float
    off_low_pct: float
    off_open_pct: float


@dataclass(frozen=True)
class NarrativeFacts:
    day: date
    macro: Macro
    paths: list[IndexPath]
    causes: IndexCauses | None
    """None if the KOSPI's change is unknown."""
    overnight: dict[str, Gauge]
    hours: tuple[str, ...]
    """The open and the two checkpoints, which move on a day that opens late."""
    morning: HalfDay | None
    afternoon: HalfDay | None
    movers: Movers
    limit_up_count: int
    kospi_flows: NetBuying | None
    grades: list[Grade]
    stock_names: dict[str, str]
    missed: list[Missed]
    fell: bool
    telling: list[Theme]
    """The themes that moved most in the index's direction."""
    strong: list[str]
    """Of the graded calls' themes, those that are LEADING or STRONG today."""


class Narrative(Answer):
    summary: Prose
    did_well: Prose | None
    carry_over: Prose | None


class Lesson(Answer):
    cause: Prose
    lesson: Prose


def _path(view: View, quote: Gauge) -> IndexPath | None:
    bar = next(row for row in reversed(view.rows(INDICES, quote.symbol)) if row.date == quote.day)
    levels = {"시가": bar.open, "고가": bar.high, "저가": bar.low, "종가": bar.close}
    if not all(levels.values()):
        return None
    before = quote.before.get(1)
    changes = [(name, level, pct(level, before) if before else None) for name, level in levels.items()]
    return IndexPath(quote.symbol, changes, pct(bar.close, bar.high), pct(bar.close, bar.low), pct(bar.close, bar.open))


def day_facts(context: SlotContext) -> NarrativeFacts:
    market, rules = context.market, context.rules.grading
    board = market.survey.themes
    called = {
        board.themes[each.theme].group
        for each in context.inputs.past.predictions
        if each.direction == "up" and each.theme in board.themes
    }
    missed = [
        Missed(group, excess)
        for group in board.groups
        if group.name not in called
        and group.return_pct > 0
        and (group.value_ratio or 0) >= rules.missed_value_ratio
        and (excess := market.excess_pct(group) or 0) >= rules.missed_excess_pct
    ]
    checkpoints = [in_seoul(context.day, *at) + context.calendar.delay(context.day) for at in ((10, 30), (15, 20))]
    morning, afternoon = read_sessions(market.view, market.day, market.names)
    grades = [each for each in context.grades if each.prediction.kind == "signal"]
    indices = {name: quote for name in ("KOSPI", "KOSDAQ") if (quote := market.macro.indices.get(name))}
    change_pct = indices["KOSPI"].change_pct() if "KOSPI" in indices else None
    fell = (change_pct or 0) < 0
    return NarrativeFacts(
        day=market.day,
        macro=market.macro,
        paths=[path for quote in indices.values() if (path := _path(market.view, quote))],
        causes=None if change_pct is None else context.causes.of_index(change_pct),
        overnight={
            name: quote for symbol, name in _US_MARKETS.items() if (quote := foreign_quote(market.view, symbol))
        },
        hours=tuple(f"{each:%H:%M}" for each in (context.calendar.opens_at(context.day), *checkpoints)),
        morning=morning,
        afternoon=afternoon,
        movers=market.survey.movers,
        limit_up_count=len(market.survey.limit_ups.limit_ups),
        kospi_flows=market.derivatives.today.get("KOSPI"),
        grades=grades,
        stock_names={code: market.names.get(code, code) for each in grades for code in each.prediction.codes},
        missed=sorted(missed, key=lambda each: -each.excess_pct),
        fell=fell,
        telling=(board.weakest if fell else sorted(board.groups[:20], key=lambda group: -group.return_pct))[:2],
        strong=[
            theme.name
            for each in grades
            if (theme := board.themes.get(each.prediction.theme)) and theme.grade in ("LEADING", "STRONG")
        ],
    )


def _narrative_job(day: NarrativeFacts) -> Job[Narrative]:
    sheet = FactSheet()
    add_indices(sheet, day.macro)
    add = sheet.about("", "bars", day.day)
    add.fact("value", "양시장 거래대금", day.movers.value_krw, Measure.KRW)
    add.fact("advancing", "상승 종목", day.movers.advancing, Measure.COUNT)
    add.fact("declining", "하락 종목", day.movers.declining, Measure.COUNT)
    add.fact("limit_ups", "상한가 종목", day.limit_up_count, Measure.COUNT)
    if flows := day.kospi_flows:
        bought = sheet.about("", "market_flows", day.day)
        bought.fact("foreign", "KOSPI 외인 순매수", flows.foreign, flows.measure)
        bought.fact("institution", "KOSPI 기관 순매수", flows.institution, flows.measure)
    prefixes = add_themes(sheet, day.telling, day.day)
    for path in day.paths:
        levels = sheet.about("", "indices", day.day, f"{path.name.lower()}_")
        levels.fact("off_high", f"{path.name} 고가 대비 종가", path.off_high_pct, Measure.CHANGE_PCT)
    for number, cause in enumerate(day.causes.quotes if day.causes else (), 1):
        sheet.items[f"n{number}"] = cause.as_item("")
    for each in day.grades:
        call = each.prediction
        graded = sheet.about(call.theme, "grades", day.day, f"{call.id.lower()}_")
        graded.state("아침 시그널", "지수보다 강세" if call.direction == "up" else "지수보다 약세")
        graded.state("채점", "지수 대비로만 맞음" if each.is_only_relative else each.result)
        graded.fact("excess", "대표 종목의 시가 이후 초과수익", each.excess_pct, Measure.CHANGE_POINTS_PCT)
        graded.fact("gap", "대표 종목의 시가 갭", each.gap_pct, Measure.CHANGE_PCT)

    def by_rule() -> Narrative:
        top = next((each for each in day.telling if (each.return_pct < 0) == day.fell), None)
        lead = f", {'약세' if day.fell else '강세'} 테마 {top.name} {{{prefixes[top.name]}r1}}" if top else ""
        hits = [each.prediction.theme for each in day.grades if each.result == "HIT" and not each.is_only_relative]
        misses = [each.prediction for each in day.grades if each.result == "MISS"]
        # The table has the misses. What carries over is a theme whose grade still agrees with the call.
        standing = [each.theme for each in misses if (each.theme in day.strong) == (each.direction == "up")]
        return Narrative(
            summary=f"상승 {{advancing}} 대 하락 {{declining}}{lead}",
            did_well=f"시가 이후 지수 대비 방향이 맞은 시그널은 {', '.join(hits)}." if hits else None,
            carry_over=f"빗나갔지만 테마 등급은 아직 같은 쪽인 시그널은 {', '.join(standing)}." if standing else None,
        )

    return Job("1", "units/narrative", sheet, Narrative, by_rule, is_checked=True)


def _lesson_job(missed: Missed, day: date) -> Job[Lesson]:
    sheet, theme = FactSheet(), missed.theme
    add = sheet.about(theme.name, "themes, bars", day)
    add_theme(add, theme)
    add.fact("excess", "지수 대비 초과수익", missed.excess_pct, Measure.CHANGE_POINTS_PCT)
    add.fact("value", "20일 평균 대비 거래대금", theme.value_ratio, Measure.TIMES)
    add.state("전일 등급", theme.previous_grade or "없음")
    known = theme.previous_grade in ("LEADING", "STRONG")
    lesson = f"전일 이미 {theme.previous_grade} 등급이었다." if known else "전일 등급으로는 알 수 없었다."
    answer = Lesson(cause="테마 평균 {r1}, 지수 대비 {excess}, 거래대금은 평소의 {value}.", lesson=lesson)
    return Job("1", "units/lesson", sheet, Lesson, lambda: answer, is_checked=True)


def day_jobs(day: NarrativeFacts) -> dict[str, Job[Answer]]:
    return {"day": _narrative_job(day)} | {f"miss {each.theme.name}": _lesson_job(each, day.day) for each in day.missed}


def opens_with_the_kospi(draft: Draft[NarrativeFacts]) -> bool:
    return draft.markdown.startswith("> **KOSPI ")


def tells_all_four_stages(draft: Draft[NarrativeFacts]) -> bool:
    return all(f"**{stage}" in draft.markdown for stage in ("장 전", "오전", "오후", "종가"))


def quotes_the_reported_causes(draft: Draft[NarrativeFacts]) -> bool:
    quotes = draft.facts.causes.quotes if draft.facts.causes else []
    return "**보도된 배경**" in draft.markdown and draft.has(*(each.dated for each in quotes))


def grades_every_signal(draft: Draft[NarrativeFacts]) -> bool:
    return draft.section("## 2.").table_rows == len(draft.facts.grades)


def covers_every_miss(draft: Draft[NarrativeFacts]) -> bool:
    return draft.section("## 3.").has(*(each.theme.name for each in draft.facts.missed))


def has_no_tldr(draft: Draft[NarrativeFacts]) -> bool:
    return not any(line.startswith("#") and "TL;DR" in line for line in draft.markdown.splitlines())


NARRATIVE = Unit(
    id="1",
    title="오늘의 시장",
    question="오늘 시장이 어떻게 흘러갔는가? 아침 예측은 맞았는가?",
    needs=NOTHING,
    facts=day_facts,
    jobs=day_jobs,
    template="post_market/narrative",
    criteria=(
        opens_with_the_kospi,
        tells_all_four_stages,
        quotes_the_reported_causes,
        grades_every_signal,
        covers_every_miss,
        has_no_tldr,
    ),
)
