"""Which stocks a model is asked about. The others get the rule analyst, since no opinion could make them a GO."""

from weakref import WeakKeyDictionary

from schemas.agents import Analysis, Domain
from schemas.slots import Slot
from tasks.agents import AGENTS
from tasks.agents.asking import Attention
from tasks.decisions.context import SlotContext
from tasks.decisions.pool import FALLING, HOLDING, LEADER, LIMIT_UP, WATCHED
from tasks.features.market import Market, Stock
from tasks.llm.job import rule_outcome
from tasks.synthesis.decide import synthesize

_VETOES_OF_CODE = {"NO_CHART", "VETO_RR"}
_OF_OPINION = {"VETO_CHART", "X5", "MATERIAL_NEGATIVE", "FLOW_NEGATIVE", "SCORE"}
_OF_THE_CATALYST = {"G3", "X3", "X7", "UNKNOWN_PRICED_IN", "STALE_MATERIAL", "WEAK_MATERIAL"}
"""One reading of the texts can lift them all."""
_BLOCKERS: WeakKeyDictionary[Market, dict[str, set[str]]] = WeakKeyDictionary()
"""By code. All five agents ask about each stock."""


def _blockers(context: SlotContext, stock: Stock) -> set[str]:
    """Under the rule analyst, but for those that are only its opinion."""
    who = {"code": stock.code, "name": stock.name}
    briefs = {domain: agent(stock, context.market) for domain, agent in AGENTS.items()}
    results = {domain: brief and brief.result(rule_outcome(brief.job), **who) for domain, brief in briefs.items()}
    verdict = synthesize(Analysis.model_validate(who | dict(results.items())), context.rules)
    return {reason.rule for reason in verdict.blockers} - _OF_OPINION


def _is_shown(context: SlotContext, domain: Domain, stock: Stock) -> bool:
    """The post-market shows all five views of a leader. A limit-up's axes take only the material's."""
    roles = {WATCHED}
    roles |= {LEADER, FALLING} if context.slot is Slot.POST_MARKET else set()
    roles |= {LIMIT_UP} if domain == "material" else set()
    on_paper = any(each.code == stock.code for each in context.opening_book.positions)
    # The chart's view decides between WAIT and PASS, so a close keeps its reader. The answer is in the cache.
    views = context.inputs.past.carry.views.get(stock.code, ())
    was_read = domain == "chart" and any(each.day == context.market.day and domain in each.domains for each in views)
    return on_paper or was_read or not roles.isdisjoint(context.pool[stock.code])


def attention_for(context: SlotContext, domain: Domain, stock: Stock) -> Attention:
    """A model reads a stock that is one rule from a GO at most. What a source has left unknown does not count."""
    found = _BLOCKERS.setdefault(context.market, {})
    try:
        blockers = found[stock.code] = found[stock.code] if stock.code in found else _blockers(context, stock)
    except Exception:  # The agent that raises reports it. The other four still answer.
        blockers = set()
    if HOLDING in context.pool[stock.code] or blockers <= _OF_THE_CATALYST:
        return "checked"
    known = {"G3" if rule in _OF_THE_CATALYST else rule for rule in blockers if not rule.startswith("UNKNOWN_")}
    is_near = len(known) <= 1 and not known & _VETOES_OF_CODE
    return "model" if is_near or _is_shown(context, domain, stock) else "rule"
