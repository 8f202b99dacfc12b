"""Each slot's units, and the graph that orders them."""

from graphlib import TopologicalSorter
from typing import Any

from schemas.agents import DOMAIN_NAMES
from schemas.slots import Slot
from tasks.units import evening, morning, post_market
from tasks.units.unit import SYNTHESIS, Unit

UNITS: dict[Slot, tuple[Unit[Any], ...]] = {
    Slot.MORNING: morning.UNITS,
    Slot.POST_MARKET: post_market.UNITS,
    Slot.EVENING: evening.UNITS,
}


def graph(slot: Slot) -> dict[str, tuple[str, ...]]:
    """What each step needs: the five agents, synthesis and the units. A step follows those that it needs."""
    needs: dict[str, tuple[str, ...]] = dict.fromkeys(DOMAIN_NAMES, ())
    needs |= {SYNTHESIS: tuple(needs)} | {unit.id: unit.needs for unit in UNITS[slot]}
    return {step: needs[step] for step in TopologicalSorter(needs).static_order()}


def dependants(slot: Slot, steps: set[str]) -> set[str]:
    found: set[str] = set()
    for step, needs in graph(slot).items():
        if (steps | found).intersection(needs):
            found.add(step)
    return found
