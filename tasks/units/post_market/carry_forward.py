"""UNIT 9: what the evening should pick up."""

from dataclasses import dataclass
from datetime import date

from schemas.facts import Measure, Sheet, show
from schemas.korean import korean
from schemas.tracking import VerdictChange
from tasks.agents.job import Answer, Job, Prose
from tasks.agents.sheets import add_indices, add_macro, add_themes
from tasks.desk.cards import Card
from tasks.desk.desk import Desk
from tasks.features.macro import Macro
from tasks.features.themes import Theme
from tasks.units.post_market.entry_board import Board
from tasks.units.post_market.limit_ups import LimitUps
from tasks.units.post_market.themes import Landscape
from tasks.units.unit import Draft, Unit


@dataclass(frozen=True)
class Handover:
    day: date
    macro: Macro
    gos: list[Card]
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


def _checkpoints(desk: Desk, board: Board, limit_ups: LimitUps, leading: list[Theme]) -> list[tuple[str, str]]:
    points = []
    for card in board.gos:
        chart = card.candidate.chart
        between = f"{show(chart.sl, Measure.PRICE)} 초과 {show(chart.buy_limit, Measure.PRICE)} 이하"
        points.append((f"GO {card.name}", f"시가가 {between}인지"))
    points += [
        (f"WAIT {card.name}", card.verdict.blockers[0].remedy)
        for card in board.conditional[:2]
        if card.verdict.blockers
    ]
    points.append(("종목 수급", "오늘 확정 수급으로 판정이 바뀌는지 (저녁 리포트)"))
    if followed := [each.card.name for each in limit_ups.graded if each.grade != "NOISE"]:
        points.append(("상한가 후속", f"{', '.join(followed)}의 시가와 거래대금"))
    if leading:
        points.append(
            ("주도 테마", f"{leading[0].name} 거래대금 비중 {show(leading[0].share_pct, Measure.LEVEL_PCT)} 유지 여부")
        )
    if (kospi := desk.market.macro.indices.get("KOSPI")) and kospi.ma20:
        side = "지지" if kospi.above(kospi.ma20) else "회복"
        points.append(("KOSPI", f"MA20 {show(kospi.ma20, Measure.LEVEL)} {side} 여부"))
    lit = [name for name, on in desk.market.macro.stress.items() if on]
    points.append(("위험 신호", f"{', '.join(lit)} 해소 여부" if lit else "밤사이 VIX와 환율"))
    return points + [("자료", "머리말에 적힌 공백이 채워지는지")] * (len(points) < 3)


def handover_facts(desk: Desk) -> Handover:
    board: Board = desk.written["8"].facts
    landscape: Landscape = desk.written["4"].facts
    leading = [group for group in landscape.shown if group.grade == "LEADING"]
    return Handover(
        day=desk.day,
        macro=desk.market.macro,
        gos=board.gos,
        wait_count=len(desk.called("WAIT")),
        go_changes=[each for each in desk.book.verdict_changes if "GO" in (each.before, each.after)],
        leading=leading[:3],
        rising=desk.market.survey.themes.rising[:2],
        fading=desk.market.survey.themes.fading[:2],
        checkpoints=_checkpoints(desk, board, desk.written["3"].facts, leading),
    )


def handover_jobs(facts: Handover) -> dict[str, Job[Conclusions]]:
    sheet = Sheet(stocks={card.code: card.name for card in facts.gos})
    sheet.verdicts = {card.code: card.verdict.verdict for card in facts.gos}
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


def concludes_in_three_lines(draft: Draft[Handover]) -> bool:
    return 1 <= len(draft.section("### 오늘 결론").markdown.strip().splitlines()[2:]) <= 3


def lists_three_checkpoints(draft: Draft[Handover]) -> bool:
    return draft.section("### 내일 확인").table_rows >= 3


def reflects_each_go_change(draft: Draft[Handover]) -> bool:
    return draft.section("### 오늘 결론").has(*(each.name for each in draft.facts.go_changes))


CARRY_FORWARD = Unit(
    id="9",
    title="저녁으로 넘기는 판단",
    question="EVENING에 넘길 판단은?",
    needs=("1", "2", "3", "4", "7.5", "8"),
    facts=handover_facts,
    jobs=handover_jobs,
    template="post_market/carry_forward",
    criteria=(concludes_in_three_lines, lists_three_checkpoints, reflects_each_go_change),
)
