"""UNIT 9: what the evening should pick up."""

from dataclasses import dataclass
from datetime import date

from schemas.facts import FactSheet, Measure, show
from schemas.korean import korean
from schemas.tracking import VerdictChange
from tasks.agents.fact_sheets import add_indices, add_macro, add_themes
from tasks.decisions.context import SlotContext
from tasks.decisions.deciding import Decisions
from tasks.decisions.stock_decision import StockDecision
from tasks.features.macro import Macro
from tasks.features.themes import Theme
from tasks.llm.job import Answer, Job, Prose
from tasks.units.agenda import read_agenda
from tasks.units.draft import Draft
from tasks.units.needs import DECISIONS, results_of
from tasks.units.post_market.derivatives import DERIVATIVES
from tasks.units.post_market.entry_board import ENTRY_BOARD, EntryBoardFacts
from tasks.units.post_market.limit_ups import LIMIT_UPS, LimitUpFacts
from tasks.units.post_market.narrative import NARRATIVE
from tasks.units.post_market.q3_check import Q3_CHECK
from tasks.units.post_market.themes import THEMES, ThemeMapFacts
from tasks.units.unit import Unit


@dataclass(frozen=True)
class HandoverFacts:
    day: date
    macro: Macro
    gos: list[StockDecision]
    wait_count: int
    go_changes: list[VerdictChange]
    leading: list[Theme]
    rising: list[Theme]
    fading: list[Theme]
    checkpoints: list[tuple[str, str]]


class Conclusions(Answer):
    market: Prose
    themes: Prose
    rotation: Prose


def _checkpoints(
    context: SlotContext, board: EntryBoardFacts, limit_ups: LimitUpFacts, leading: list[Theme]
) -> list[tuple[str, str]]:
    agenda, tomorrow = read_agenda(context), context.calendar.shift(context.day, 1)
    due = [(", ".join(each.names), each.event) for each in agenda.own]
    due += [("시장", event) for event in agenda.market.events]
    points = [(f"{name} 일정", f"{event.day:%m-%d} {event.text}") for name, event in due if event.day <= tomorrow]
    for decision in board.gos:
        chart = decision.candidate.chart
        between = f"{show(chart.sl, Measure.PRICE)} 초과 {show(chart.buy_limit, Measure.PRICE)} 이하"
        points.append((f"GO {decision.name}", f"시가가 {between}인지"))
    points += [(f"WAIT {decision.name}", decision.candidate.remedies[0]) for decision in board.conditional[:2]]
    points.append(("종목 수급", "오늘 확정 수급으로 판정이 바뀌는지 (저녁 리포트)"))
    if followed := [each.decision.name for each in limit_ups.graded if each.grade != "NOISE"]:
        points.append(("상한가 후속", f"{', '.join(followed)}의 시가와 거래대금"))
    if leading:
        points.append(
            ("주도 테마", f"{leading[0].name} 거래대금 비중 {show(leading[0].share_pct, Measure.LEVEL_PCT)} 유지 여부")
        )
    if (kospi := context.market.macro.indices.get("KOSPI")) and kospi.ma20:
        side = "지지" if kospi.above(kospi.ma20) else "회복"
        points.append(("KOSPI", f"MA20 {show(kospi.ma20, Measure.LEVEL)} {side} 여부"))
    lit = [name for name, on in context.market.macro.stress.items() if on]
    points.append(("위험 신호", f"{', '.join(lit)} 해소 여부" if lit else "밤사이 VIX와 환율"))
    return points + [("자료", "머리말에 적힌 공백이 채워지는지")] * (len(points) < 3)


def handover_facts(
    context: SlotContext, decisions: Decisions, limit_ups: LimitUpFacts, themes: ThemeMapFacts, board: EntryBoardFacts
) -> HandoverFacts:
    leading = [group for group in themes.shown if group.grade == "LEADING"]
    return HandoverFacts(
        day=context.day,
        macro=context.market.macro,
        gos=board.gos,
        wait_count=len(decisions.called("WAIT")),
        go_changes=[each for each in decisions.book.verdict_changes if "GO" in (each.before, each.after)],
        leading=leading[:3],
        rising=context.market.survey.themes.rising[:2],
        fading=context.market.survey.themes.fading[:2],
        checkpoints=_checkpoints(context, board, limit_ups, leading),
    )


def handover_jobs(facts: HandoverFacts) -> dict[str, Job[Conclusions]]:
    sheet = FactSheet(stocks={decision.code: decision.name for decision in facts.gos})
    sheet.verdicts = {decision.code: decision.verdict.verdict for decision in facts.gos}
    add_indices(sheet, facts.macro)
    add_macro(sheet, facts.macro, facts.day)
    prefixes = add_themes(sheet, facts.leading + facts.rising + facts.fading, facts.day)

    def listed(themes: list[Theme], fact: str) -> str:
        return ", ".join(f"{each.name}({{{prefixes[each.name]}{fact}}})" for each in themes) or "없음"

    def by_rule() -> Conclusions:
        figures = (("kospi_r1", "KOSPI {kospi_r1}, "), ("breadth", "MA20 위 종목 {breadth}, "))
        market = "".join(text for name, text in figures if name in sheet.facts)
        fading, rising = listed(facts.fading, "accel"), listed(facts.rising, "accel")
        return Conclusions(
            market=f"{market}매크로 국면 {korean(facts.macro.regime)}.",
            themes=f"주도 그룹의 오늘 등락은 {listed(facts.leading, 'r1')}." if facts.leading else "주도 그룹이 없다.",
            rotation=f"거래대금 가속으로 보면 식는 테마는 {fading}, 붙는 강세 테마는 {rising}.",
        )

    return {"conclusions": Job("9", "units/carry_forward", sheet, Conclusions, by_rule)}


def concludes_in_three_lines(draft: Draft[HandoverFacts]) -> bool:
    return 1 <= len(draft.section("### 오늘 결론").markdown.strip().splitlines()[2:]) <= 3


def lists_three_checkpoints(draft: Draft[HandoverFacts]) -> bool:
    return draft.section("### 내일 확인").table_rows >= 3


def reflects_each_go_change(draft: Draft[HandoverFacts]) -> bool:
    return draft.section("### 오늘 결론").has(*(each.name for each in draft.facts.go_changes))


CARRY_FORWARD = Unit(
    id="9",
    title="저녁으로 넘기는 판단",
    question="EVENING에 넘길 판단은?",
    needs=results_of(DECISIONS, LIMIT_UPS, THEMES, ENTRY_BOARD),
    after=(NARRATIVE, DERIVATIVES, Q3_CHECK),
    facts=handover_facts,
    jobs=handover_jobs,
    template="post_market/carry_forward",
    criteria=(concludes_in_three_lines, lists_three_checkpoints, reflects_each_go_change),
)
