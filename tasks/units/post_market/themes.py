"""UNIT 4: the map of themes."""

from dataclasses import dataclass
from datetime import date
from typing import get_args

from schemas.facts import FactSheet
from tasks.agents.fact_sheets import add_themes, movement_by_rule
from tasks.decisions.context import SlotContext
from tasks.features.business import Quotation
from tasks.features.causes import Explained
from tasks.features.market import Market
from tasks.features.themes import Grade, Leader, Theme
from tasks.llm.job import Answer, Job, Prose
from tasks.units.draft import Draft
from tasks.units.needs import NOTHING
from tasks.units.unit import Unit

LEAST_GROUPS = 10
SHOWN_PER_GRADE = 4
MOVE_PCT = 1
"""A theme that moved less has nothing to explain."""
FALLING_EXPLAINED = 3
WEAKEST_SHOWN = 5
_FOLLOWED_STAGES = ("LEADING", "RE_ACCELERATING", "ACCELERATING", "EMERGING", "COOLING")


@dataclass(frozen=True)
class Belonging:
    leader: Leader
    fit: float | None
    reason: Quotation | None


@dataclass(frozen=True)
class ThemeMapFacts:
    day: date
    group_count: int
    shown: list[Theme]
    belongings: dict[str, list[Belonging]]
    """By group, its leaders: of a LEADING one, and of any other for which a reason is known."""
    weakest: list[Theme]
    folded: dict[str, list[str]]
    absent_grades: list[str]
    transitions: dict[str, list[str]]
    """Groups by their change of grade today."""
    by_stage: dict[str, list[str]]
    longest_leading: list[tuple[str, int]]
    gaining: list[Theme]
    losing: list[Theme]
    moves: list[Explained]
    """The LEADING groups, and those of the rest that rose and fell most."""


class Flows(Answer):
    reading: Prose


def _belongings(market: Market, group: Theme) -> list[Belonging]:
    found = [
        Belonging(each, market.placement.fit(each.code, group.name), market.theme_reason(each.code, group.name))
        for each in group.leaders
    ]
    return found if group.grade == "LEADING" or any(each.reason for each in found) else []


def landscape_facts(context: SlotContext) -> ThemeMapFacts:
    board = context.market.survey.themes
    by_grade = {grade: [group for group in board.groups if group.grade == grade] for grade in get_args(Grade)}
    picked = {group.name for groups in by_grade.values() for group in groups[:SHOWN_PER_GRADE]}
    picked |= {group.name for group in board.leading + board.groups[:LEAST_GROUPS]}
    transitions: dict[str, list[str]] = {}
    for theme in board.themes.values():
        # A LEADING group that folds under another today has changed too.
        if theme.grade != theme.previous_grade and (theme.group == theme.name or theme.previous_grade == "LEADING"):
            transitions.setdefault(f"{theme.previous_grade or '없음'} → {theme.grade or '없음'}", []).append(theme.name)
    led = sorted((each for each in board.themes.values() if each.leading_days), key=lambda each: -each.leading_days)
    shown, causes = [group for group in board.groups if group.name in picked], context.causes
    best = sorted(shown, key=lambda group: -group.return_pct)[:1]
    telling = {group.name: group for group in (*board.leading, *best, *board.weakest[:FALLING_EXPLAINED])}
    return ThemeMapFacts(
        day=context.market.day,
        group_count=len(board.groups),
        shown=shown,
        belongings={group.name: found for group in shown if (found := _belongings(context.market, group))},
        weakest=board.weakest[:WEAKEST_SHOWN],
        folded={
            name: [each.name for each in board.themes.values() if each.group == name != each.name]
            for name in sorted(picked)
        },
        absent_grades=[grade for grade, groups in by_grade.items() if not groups],
        transitions=dict(sorted(transitions.items(), key=lambda pair: "LEADING" not in pair[0])),
        by_stage={
            stage: [group.name for group in board.groups if group.lifecycle == stage] for stage in _FOLLOWED_STAGES
        },
        longest_leading=[(each.name, each.leading_days) for each in led[:5]],
        gaining=board.gaining[:3],
        losing=board.losing[:3],
        moves=[
            Explained(group.name, group.return_pct, causes.of_theme(group))
            for group in sorted(telling.values(), key=lambda group: -group.return_pct)
            if abs(group.return_pct) >= MOVE_PCT
        ],
    )


def landscape_jobs(facts: ThemeMapFacts) -> dict[str, Job[Flows]]:
    if not facts.shown:
        return {}
    sheet = FactSheet()
    prefixes = add_themes(sheet, facts.shown[:3] + facts.gaining + facts.losing, facts.day)
    for number, move in enumerate(facts.moves, 1):
        if move.cause and move.name in prefixes:
            sheet.items[f"n{number}"] = move.cause.as_item(move.name)
    answer = Flows(reading=movement_by_rule(facts.gaining, facts.losing, prefixes))
    return {"flows": Job("4", "units/themes", sheet, Flows, lambda: answer)}


def shows_ten_groups(draft: Draft[ThemeMapFacts]) -> bool:
    return draft.section("## 1.").table_rows >= min(LEAST_GROUPS, draft.facts.group_count)


def names_each_leader(draft: Draft[ThemeMapFacts]) -> bool:
    return draft.section("## 1.").has(*(each.name for group in draft.facts.shown for each in group.leaders))


def covers_all_four_grades(draft: Draft[ThemeMapFacts]) -> bool:
    return not draft.facts.shown or draft.section("## 1.").has(*get_args(Grade))


def states_each_transition(draft: Draft[ThemeMapFacts]) -> bool:
    return draft.has(*draft.facts.transitions, *(name for names in draft.facts.transitions.values() for name in names))


THEMES = Unit(
    id="4",
    title="테마 지형도",
    question="테마별 자금 흐름과 생명주기 상태는?",
    needs=NOTHING,
    facts=landscape_facts,
    jobs=landscape_jobs,
    template="post_market/themes",
    criteria=(shows_ten_groups, names_each_leader, covers_all_four_grades, states_each_transition),
)
