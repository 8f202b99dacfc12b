"""A unit gets what it declares, and nothing else."""

import attrs
import pytest

from schemas.slots import Slot
from tasks.units.needs import NOTHING, results_of
from tasks.units.post_market.cooling import COOLING
from tasks.units.post_market.entry_board import ENTRY_BOARD
from tasks.units.post_market.leaders import LEADERS
from tasks.units.slots import UNITS, in_running_order
from tests.support.runs import post_market


def test_a_unit_whose_facts_take_an_undeclared_result_cannot_be_made():
    for needs in (NOTHING, results_of(COOLING)):
        with pytest.raises(TypeError, match="unit 8 must take the context, and then exactly"):
            attrs.evolve(ENTRY_BOARD, needs=needs)


def test_reaching_for_verdicts_through_the_context_is_a_named_failure_and_not_an_empty_list(small_home, small_market):
    context = post_market(small_home, small_market.days[-1]).context
    forgetful = attrs.evolve(LEADERS, needs=NOTHING, facts=lambda context: context.decisions.called("GO"))
    result = forgetful.write(context, [], ask=None)
    assert result.status == "PARTIAL" and "'SlotContext' object has no attribute 'decisions'" in result.markdown
    with pytest.raises(attrs.exceptions.FrozenInstanceError):
        context.stocks = ()


def test_every_need_is_in_the_units_own_slot_and_runs_before_it():
    for slot in Slot:
        done = {"synthesis"}
        for unit in in_running_order(UNITS[slot]):
            assert set(unit.reads) <= done
            done.add(unit.id)
        assert len(done) == 1 + len(UNITS[slot])
