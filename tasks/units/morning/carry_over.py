"""mo4: the evening's scenarios, kept or cancelled by code. A cancelled call is still graded as it was published."""

from dataclasses import dataclass

from schemas.predictions import Prediction
from tasks.decisions.context import SlotContext
from tasks.units.draft import Draft
from tasks.units.late_items import LateItems
from tasks.units.morning.materials import MATERIALS
from tasks.units.morning.transfers import TRANSFERS, TransferFacts, told
from tasks.units.needs import results_of
from tasks.units.unit import Unit


@dataclass(frozen=True)
class Scenario:
    call: Prediction
    cancelled_by: str | None


def _cancelled_by(call: Prediction, transfers: TransferFacts, items: LateItems) -> str | None:
    rising = call.direction == "up"
    if (pull := transfers.pulls.get(call.theme)) and pull.rose != rising:
        return told(pull)
    for arrival in items.weighty:
        if arrival.item.bad == rising and arrival.code in call.codes:
            return f"{arrival.name} {arrival.item.kind} 「{arrival.item.text}」"
    return None


def scenario_facts(context: SlotContext, transfers: TransferFacts, items: LateItems) -> list[Scenario]:
    return [
        Scenario(each, _cancelled_by(each, transfers, items))
        for each in context.inputs.past.predictions
        if each.kind == "q3"
    ]


def settles_every_scenario(draft: Draft[list[Scenario]]) -> bool:
    return draft.table_rows == len(draft.facts) if draft.facts else draft.markdown.startswith("[SKIP]")


CARRY_OVER = Unit(
    id="mo4",
    title="저녁 시나리오 점검",
    question="어제 저녁의 시나리오는 아직 유효한가?",
    needs=results_of(TRANSFERS, MATERIALS),
    facts=scenario_facts,
    has_nothing_to_say=lambda scenarios: not scenarios,
    template="morning/carry_over",
    criteria=(settles_every_scenario,),
)
