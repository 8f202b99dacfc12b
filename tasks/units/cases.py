"""Each slot's case on every GO, near-GO and holding. Only a model writes it, and it changes no verdict."""

from schemas.opinions import view_before
from schemas.slots import CASE_UNITS, Slot
from tasks.decisions.cases import CaseFile, deserves_a_case
from tasks.decisions.context import SlotContext
from tasks.decisions.deciding import Decisions
from tasks.decisions.pool import HOLDING
from tasks.decisions.stock_decision import best_first
from tasks.units.needs import DECISIONS, results_of
from tasks.units.unit import Unit


def case_files(context: SlotContext, decisions: Decisions) -> list[CaseFile]:
    """GOs, then holdings."""
    chosen = best_first([each for each in decisions.stocks.values() if deserves_a_case(each)])
    chosen.sort(key=lambda each: (each.call != "GO", HOLDING not in each.roles))
    views = context.inputs.past.carry.views
    return [CaseFile(each, context.market, view_before(views, each.code, context.day)) for each in chosen]


def _unit(unit_id: str) -> Unit[list[CaseFile], Decisions]:
    return Unit(
        id=unit_id,
        title="종목별 논거",
        question="GO, GO에 가까운 종목과 보유 종목의 강세·약세 논거는? 무엇이 나오면 틀린 것인가?",
        needs=results_of(DECISIONS),
        facts=case_files,
        jobs=lambda files: {each.code: each.job(unit_id) for each in files},
        template="cases",
        criteria=(),
        has_nothing_to_say=lambda files: not files,
        needs_model=True,
    )


CASES = {slot: _unit(CASE_UNITS[slot]) for slot in Slot}
