"""ev3: where money went, whether it lasts, and where it goes tomorrow. Q3 is frozen, and graded the next day."""

from dataclasses import dataclass
from datetime import date

from schemas.facts import FactSheet, Measure
from schemas.predictions import Prediction
from tasks.agents.fact_sheets import add_themes
from tasks.decisions.context import SlotContext
from tasks.features.themes import Theme
from tasks.llm.job import Answer, Job, Prose
from tasks.units import calls
from tasks.units.agenda import Agenda, read_agenda
from tasks.units.calls import ProposedCall
from tasks.units.draft import Answers, Draft
from tasks.units.needs import NOTHING
from tasks.units.unit import Unit

MOST_CALLS = 3
"""In each direction."""
MOST_PROPOSALS = 4
_MOVEMENT = "Q1 and Q2"


@dataclass(frozen=True)
class ScenarioFacts:
    day: date
    target_day: date
    gaining: list[Theme]
    losing: list[Theme]
    proposals: list[ProposedCall]
    agenda: Agenda
    doubts: dict[str, list[str]]
    """By gaining theme, what speaks against the money staying."""


class Movement(Answer):
    went: Prose
    lasts: Prose


def doubts_about(theme: Theme) -> list[str]:
    tests = {
        "거래는 늘고 값은 내림": theme.r5_pct < 0,
        "MA20 아래": theme.above_ma20_pct is not None and theme.above_ma20_pct < 0,
        "오늘 거래가 식음": theme.value_ratio is not None and theme.value_ratio < 1,
        "거래 비중 쏠림": theme.share_is_high,
        "이력 부족": None in (theme.above_ma20_pct, theme.value_ratio),
    }
    return [doubt for doubt, holds in tests.items() if holds]


def scenario_facts(context: SlotContext) -> ScenarioFacts:
    market, board = context.market, context.market.survey.themes
    rising = [
        calls.propose(
            market,
            each,
            "up",
            [f"{each.grade} 등급", f"생명주기 {each.lifecycle}"],
            "대표 종목이 시가를 지키고 거래대금이 유지될 때",
            "연결된 미국 섹터 급락, 대표 종목 악재",
        )
        for each in board.rising[:MOST_PROPOSALS]
    ]
    fading = [
        calls.propose(
            market,
            each,
            "down",
            ["생명주기 COOLING", "거래대금 비중 감소"],
            "대표 종목이 시가를 회복하지 못할 때",
            "연결된 미국 섹터 급등, 대표 종목 A급 재료",
        )
        for each in board.fading[:MOST_PROPOSALS]
    ]
    proposals = [each for each in rising + fading if each.stocks]
    return ScenarioFacts(
        context.day,
        context.calendar.shift(context.day, 1),
        board.gaining[:5],
        board.losing[:3],
        proposals,
        read_agenda(context),
        {each.name: doubts_about(each) for each in board.gaining[:5]},
    )


def _movement_job(facts: ScenarioFacts) -> Job[Movement]:
    sheet = FactSheet()
    prefixes = add_themes(sheet, facts.gaining + facts.losing, facts.day)
    for theme in facts.gaining:
        add = sheet.about(theme.name, "themes, bars", facts.day, prefixes[theme.name])
        add.fact("r5", "테마 5일 수익률", theme.r5_pct, Measure.CHANGE_PCT)
        add.fact("ma20", "테마 지수의 MA20 이격", theme.above_ma20_pct, Measure.CHANGE_PCT)
        add.fact("value", "20일 평균 대비 오늘 거래대금", theme.value_ratio, Measure.TIMES)
    return Job("ev3", "units/movement", sheet, Movement, lambda: Movement(went="", lasts=""))


def scenario_jobs(facts: ScenarioFacts) -> dict[str, Job[Answer]]:
    jobs: dict[str, Job[Answer]] = {_MOVEMENT: _movement_job(facts)} if facts.gaining or facts.losing else {}
    return jobs | calls.adoption_jobs("ev3", "units/scenario", facts.proposals, facts.day)


def q3_calls(facts: ScenarioFacts, says: Answers) -> list[Prediction]:
    adopted = calls.adopted(facts.proposals, says)
    ups, downs = ([each for each in adopted if each.direction == side][:MOST_CALLS] for side in ("up", "down"))
    return calls.as_predictions(ups + downs, says, "q3", facts.target_day)


def answers_all_three_questions(draft: Draft[ScenarioFacts]) -> bool:
    return all(draft.section(f"## Q{number}.").markdown.strip().count("\n") for number in (1, 2, 3))


def gives_each_call_a_trigger(draft: Draft[ScenarioFacts]) -> bool:
    return draft.markdown.count("**trigger**") == len(q3_calls(draft.facts, draft.says))


SCENARIOS = Unit(
    id="ev3",
    title="내일 시나리오",
    question="내일 유력 테마와 시나리오?",
    needs=NOTHING,
    facts=scenario_facts,
    jobs=scenario_jobs,
    predictions=q3_calls,
    template="evening/scenarios",
    criteria=(answers_all_three_questions, gives_each_call_a_trigger),
)
