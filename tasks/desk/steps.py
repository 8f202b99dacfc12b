"""A slot's steps. A flow runs each as a task; a backfill runs them in turn."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from tasks.agents.domains import AGENTS
from tasks.desk.desk import Desk
from tasks.report.assembly import Edition, assemble
from tasks.units.slots import UNITS, graph
from tasks.units.unit import SYNTHESIS, write


class Step(NamedTuple):
    id: str
    name: str
    needs: tuple[str, ...]
    run: Callable[[], None]


def steps(desk: Desk, on_answer: Callable[[], None] = lambda: None) -> list[Step]:
    work: dict[str, tuple[str, Callable[[], None]]] = {SYNTHESIS: (SYNTHESIS, desk.decide)}
    for domain in AGENTS:
        work[domain] = f"{domain} agent", partial(desk.analyse, domain, on_answer)
    for unit in UNITS[desk.slot]:
        work[unit.id] = f"unit {unit.id}", partial(write, unit, desk)
    return [Step(step, work[step][0], needs, work[step][1]) for step, needs in graph(desk.slot).items()]


def run_in_turn(desk: Desk) -> Edition:
    for step in steps(desk):
        step.run()
    return assemble(desk)
