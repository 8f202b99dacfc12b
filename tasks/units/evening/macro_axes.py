"""ev1: the four macro axes, the regime, and the bond-equity conflict."""

from dataclasses import dataclass
from datetime import date

from schemas.facts import FactSheet
from schemas.korean import korean
from schemas.rules.features import EnvironmentRules
from tasks.agents.fact_sheets import add_macro
from tasks.features.macro import Macro
from tasks.llm.job import Answer, Job, Prose
from tasks.units.draft import Draft
from tasks.units.needs import NOTHING
from tasks.units.unit import Unit


@dataclass(frozen=True)
class MacroFacts:
    day: date
    macro: Macro
    limits: EnvironmentRules


class Weather(Answer):
    reading: Prose


def backdrop_jobs(facts: MacroFacts) -> dict[str, Job[Weather]]:
    sheet = FactSheet()
    add_macro(sheet, facts.macro, facts.day)
    return {"weather": Job("ev1", "units/macro_axes", sheet, Weather, lambda: Weather(reading=""))}


def dates_all_four_axes(draft: Draft[MacroFacts]) -> bool:
    axes = draft.facts.macro.axes
    return draft.table_rows == 4 and draft.has(*(f"{axis.day:%m-%d}" for axis in axes if axis.day))


def states_regime_and_conflict(draft: Draft[MacroFacts]) -> bool:
    return draft.has(korean(draft.facts.macro.regime), korean(draft.facts.macro.conflict))


MACRO_AXES = Unit(
    id="ev1",
    title="매크로 4축",
    question="금리/원자재/환율/유동성 4축 환경?",
    needs=NOTHING,
    facts=lambda context: MacroFacts(context.day, context.market.macro, context.rules.environment),
    jobs=backdrop_jobs,
    template="evening/macro_axes",
    criteria=(dates_all_four_axes, states_regime_and_conflict),
)
