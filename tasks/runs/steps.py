"""A slot's steps, as plain functions. A flow runs each as a task; a backfill runs them in turn."""

from collections.abc import Callable, Mapping, Sequence

from attrs import evolve, frozen

from schemas.agents import Domain
from tasks.agents import AGENTS
from tasks.agents.asking import Attention, DomainAnswers, ask_agent
from tasks.decisions.attention import attention_for
from tasks.decisions.context import SlotContext
from tasks.decisions.deciding import decide
from tasks.features.market import Stock
from tasks.llm.analyst import Analyst
from tasks.report.assembly import Report, assemble
from tasks.runs.rerun import KeptAnswers
from tasks.units.needs import DECISIONS, StepResult
from tasks.units.result import UnitAnswer, UnitResult
from tasks.units.slots import UNITS, in_running_order
from tasks.units.unit import Jobs, ReportUnit, UnitAsker


@frozen
class _AskerWithSpares(UnitAsker):
    spares: Mapping[str, UnitAnswer]

    def answers(self, jobs: Jobs) -> dict[str, UnitAnswer]:
        said = super().answers(jobs)
        return {key: self.spares.get(key, each) if each.author == "fallback" else each for key, each in said.items()}


def run_agent(
    domain: Domain,
    context: SlotContext,
    analyst: Analyst,
    kept: KeptAnswers,
    on_done: Callable[[], None] = lambda: None,
) -> DomainAnswers:
    def attention(stock: Stock) -> Attention:
        due = attention_for(context, domain, stock)
        return "model" if due == "rule" and (domain, stock.code) in kept.asked_for else due

    found = ask_agent(
        domain,
        context.stocks,
        context.market,
        analyst,
        context.inputs.cutoff,
        context.inputs.past.carry.views,
        attention=attention,
        kept=kept.agents.get(domain),
        fresh=domain in kept.fresh,
        on_done=on_done,
    )
    spares = kept.spare_agents.get(domain, {})
    return evolve(found, answers={**found.answers, **{code: spares[code] for code in found.stood_in if code in spares}})


def run_unit(
    unit: ReportUnit, context: SlotContext, given: Sequence[StepResult], analyst: Analyst, kept: KeptAnswers
) -> UnitResult:
    ask = _AskerWithSpares(
        analyst, kept.units.get(unit.id, {}), unit.id in kept.fresh, kept.spare_units.get(unit.id, {})
    )
    return unit.write(context, given, ask)


def run_in_turn(context: SlotContext, analyst: Analyst) -> Report:
    analyst.know_stocks(context.market.names)
    kept, written = KeptAnswers(), dict[str, UnitResult]()
    decisions = decide(context, [run_agent(domain, context, analyst, kept) for domain in AGENTS])
    for unit in in_running_order(UNITS[context.slot]):
        given = [decisions if step == DECISIONS.id else written[step] for step in unit.reads]
        written[unit.id] = run_unit(unit, context, given, analyst, kept)
    return assemble(context, decisions, [written[unit.id] for unit in UNITS[context.slot]], analyst)
