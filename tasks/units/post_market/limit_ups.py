"""UNIT 3: where traded value moved, and the six axes of each limit-up."""

from collections import Counter
from dataclasses import dataclass
from datetime import date

from schemas.facts import FactSheet, Measure
from tasks.decisions.context import SlotContext
from tasks.decisions.deciding import Decisions
from tasks.decisions.limit_up_axes import AXES, GradedLimitUp
from tasks.decisions.stock_decision import StockDecision
from tasks.features.causes import Causes, Explained
from tasks.features.limit_ups import Aftermath, FollowUp, Soarer
from tasks.features.movers import Mover, Shift
from tasks.features.themes import Theme
from tasks.llm.job import Answer, Job, Prose
from tasks.units.draft import Draft
from tasks.units.needs import DECISIONS, results_of
from tasks.units.unit import Unit

ALONE = "개별"
LARGE_MOVE_PCT = 8
SHOWN_FOR_DAYS = 3
"""Older limit-ups are listed only if they were graded TRACK or WATCH. All count in the averages."""


@dataclass(frozen=True)
class Group:
    name: str
    theme: Theme | None
    stocks: list[GradedLimitUp]
    explained: list[Explained]
    """One for each stock."""


@dataclass(frozen=True)
class LimitUpFacts:
    day: date
    shifts: list[Shift]
    unchanged_giants: list[str]
    anomalies: list[Mover]
    gainers: list[tuple[Mover, StockDecision]]
    large_moves: list[Explained]
    """Among the most traded, the anomalies and the gainers, other than limit-ups."""
    graded: list[GradedLimitUp]
    groups: list[Group]
    mismatches: list[GradedLimitUp]
    counts: dict[str, int]
    set_apart: list[Soarer]
    follow_ups: list[tuple[FollowUp, str | None]]
    aftermath: list[Aftermath]


class Why(Answer):
    why: Prose


def _explained(stock: Mover | Soarer, causes: Causes) -> Explained:
    return Explained(stock.name, stock.return_pct, causes.of_stock(stock.code, stock.return_pct))


def _groups(graded: list[GradedLimitUp], themes: dict[str, Theme], causes: Causes) -> list[Group]:
    sizes = Counter(each.limit_up.theme for each in graded if each.limit_up.theme)
    shared = [name for name, size in sizes.most_common() if size > 1]
    members = {name: [each for each in graded if each.limit_up.theme == name] for name in shared}
    members[ALONE] = [each for each in graded if each.limit_up.theme not in shared]
    return [
        Group(name, themes.get(name), stocks, [_explained(each.limit_up.stock, causes) for each in stocks])
        for name, stocks in members.items()
        if stocks
    ]


def limit_up_facts(context: SlotContext, decisions: Decisions) -> LimitUpFacts:
    survey, graded = context.market.survey, list(decisions.limit_ups)
    earlier = {(each.code, each.day): each.grade for each in decisions.book.limit_ups}
    shifted = {each.mover.code for each in survey.movers.shifts}
    causes, limit_ups = context.causes, {each.decision.code for each in graded}
    movers = {
        each.code: each for each in (*survey.movers.most_traded, *survey.movers.anomalies, *survey.movers.gainers)
    }
    large = [each for code, each in movers.items() if abs(each.return_pct) >= LARGE_MOVE_PCT and code not in limit_ups]
    return LimitUpFacts(
        day=survey.day,
        shifts=survey.movers.shifts,
        unchanged_giants=[each.name for each in survey.movers.most_traded[:2] if each.code not in shifted],
        anomalies=[each for each in survey.movers.anomalies if each.code not in shifted],
        gainers=[(each, decisions.stocks[each.code]) for each in survey.movers.gainers],
        large_moves=[_explained(each, causes) for each in sorted(large, key=lambda each: -each.return_pct)],
        graded=graded,
        groups=_groups(graded, survey.themes.themes, causes),
        mismatches=[
            each
            for each in graded
            if each.decision.analysis.material and each.decision.analysis.material.domain_specific.biz_match == "NONE"
        ],
        counts={grade: sum(each.grade == grade for each in graded) for grade in ("TRACK", "WATCH", "NOISE")},
        set_apart=survey.limit_ups.set_apart,
        follow_ups=[
            (each, earlier.get((each.code, each.day)))
            for each in survey.limit_ups.follow_ups
            if each.days_since in (1, SHOWN_FOR_DAYS) or (each.code, each.day) in earlier
        ],
        aftermath=survey.limit_ups.aftermath,
    )


def _why_job(group: Group, day: date) -> Job[Why]:
    sheet = FactSheet(stocks={each.decision.code: each.decision.name for each in group.stocks})
    if group.theme:
        add = sheet.about(group.name, "themes, bars", day)
        add.fact("r1", "테마 당일 등락", group.theme.return_pct, Measure.CHANGE_PCT)
        add.fact("value", "20일 평균 대비 테마 거래대금", group.theme.value_ratio, Measure.TIMES)
    for number, (each, move) in enumerate(zip(group.stocks, group.explained, strict=True), 1):
        sheet.about(each.decision.code, "themes", day).state("테마", each.decision.theme or "없음")
        sheet.about(each.decision.code, "bars", day).state("마감", "상한가")
        if move.cause:
            sheet.items[f"n{number}"] = move.cause.as_item(each.decision.code)

    def by_rule() -> Why:
        value = ", 거래대금은 평소의 {value}" if "value" in sheet.facts else ""
        return Why(why=f"테마 평균 {{r1}}{value}." if group.theme else "서로 묶이는 테마가 없다.")

    return Job("3", "units/limit_ups", sheet, Why, by_rule)


def leaves_out_the_usual_giants(draft: Draft[LimitUpFacts]) -> bool:
    shifts = draft.section("## 1.").markdown.partition("### 상승률 상위")[0]
    return not any(f"| {name} |" in shifts for name in draft.facts.unchanged_giants)


def lists_the_top_gainers(draft: Draft[LimitUpFacts]) -> bool:
    return draft.section("### 상승률 상위").table_rows == len(draft.facts.gainers)


def covers_every_limit_up(draft: Draft[LimitUpFacts]) -> bool:
    names = [each.decision.name for each in draft.facts.graded]
    return draft.section("## 2.").has(*names) and draft.section("## 3.").table_rows == len(names)


def marks_every_axis(draft: Draft[LimitUpFacts]) -> bool:
    rows = (f"| {' | '.join(each.marks)} |" for each in draft.facts.graded if len(each.marks) == len(AXES))
    return sum(row in draft.markdown for row in rows) == len(draft.facts.graded)


def corrects_theme_mismatches(draft: Draft[LimitUpFacts]) -> bool:
    return draft.markdown.count("**교정**") == len(draft.facts.mismatches)


LIMIT_UPS = Unit(
    id="3",
    title="거래대금과 상한가",
    question="거래대금은 어디로 이동했는가? 상한가 종목의 6축 판정은?",
    needs=results_of(DECISIONS),
    facts=limit_up_facts,
    jobs=lambda facts: {group.name: _why_job(group, facts.day) for group in facts.groups},
    template="post_market/limit_ups",
    criteria=(
        leaves_out_the_usual_giants,
        lists_the_top_gainers,
        covers_every_limit_up,
        marks_every_axis,
        corrects_theme_mismatches,
    ),
)
