"""One domain agent's work on a set of stocks."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from attrs import frozen

from schemas.agents import AgentResult, Domain, Stance
from schemas.calendar import SEOUL
from schemas.errors import cause_of
from schemas.opinions import StockViews, view_before
from tasks.agents import AGENTS
from tasks.agents.details import DETAILS, add_last_view
from tasks.features.market import Market, Stock
from tasks.llm.analyst import Analyst
from tasks.llm.checking import answer_and_check
from tasks.llm.job import numbered_failures, rule_outcome

Attention = Literal["rule", "model", "checked"]
"""Who reads a stock: the rule analyst, a model, or a model and then the checking call."""


@dataclass(frozen=True, slots=True)
class AgentAnswer:
    result: AgentResult
    rule_verdict: Stance
    """What the rule analyst says of the same facts: the baseline that a model has to beat."""
    rule_score: int
    attempts: int
    failures: list[str]


@frozen
class DomainAnswers:
    """By code. A stock with no data for the domain is in neither, and synthesis takes both kinds as unknown."""

    domain: Domain
    answers: Mapping[str, AgentAnswer]
    raised: Mapping[str, Exception]

    @property
    def stood_in(self) -> list[str]:
        """The stocks on which the model failed, so that the rule analyst answered."""
        return [code for code, each in self.answers.items() if each.result.author == "fallback"]

    @property
    def causes(self) -> list[str]:
        return list(dict.fromkeys(map(cause_of, self.raised.values())))


def _in_halves(ask: Callable[[Sequence[Stock]], None], asked: Sequence[Stock]) -> Iterator[tuple[str, Exception]]:
    """So that one stock's odd data costs no other its answer. It yields the errors, by code."""
    try:
        ask(asked)
    except CancelledError:
        raise
    except Exception as error:
        if len(asked) == 1:
            yield asked[0].code, error
        for half in (asked[: len(asked) // 2], asked[len(asked) // 2 :]) if len(asked) > 1 else ():
            yield from _in_halves(ask, half)


def ask_agent(
    domain: Domain,
    stocks: Sequence[Stock],
    market: Market,
    analyst: Analyst,
    as_of: datetime,
    views: StockViews,
    *,
    attention: Callable[[Stock], Attention] = lambda _: "checked",
    kept: Mapping[str, AgentAnswer] | None = None,
    fresh: bool = False,
    on_done: Callable[[], None] = lambda: None,
) -> DomainAnswers:
    """The stocks that `kept` has no answer for are asked at once, and past the cache if `fresh`."""
    found = dict(kept or {})

    def ask(asked: Sequence[Stock]) -> None:
        briefs = [(stock, brief) for stock in asked if (brief := AGENTS[domain](stock, market))]
        jobs = {
            stock.code: replace(brief.job, is_checked=reader == "checked")
            for stock, brief in briefs
            if analyst.has_model and (reader := attention(stock)) != "rule"
        }
        for stock in (each for each in asked if each.code in jobs):
            DETAILS[domain](jobs[stock.code].sheet, stock, market)
            add_last_view(jobs[stock.code].sheet, domain, stock.code, view_before(views, stock.code, market.day))
        for _ in range(len(asked) - len(jobs)):
            on_done()
        answered = answer_and_check(analyst, list(jobs.values()), fresh=fresh, on_done=on_done, keep_judgement=True)
        outcomes = dict(zip(jobs, answered, strict=True))
        for stock, brief in briefs:
            outcome = outcomes.get(stock.code) or rule_outcome(brief.job)
            baseline = brief.job.by_rule() if outcome.author == "model" else outcome.answer
            result = brief.result(outcome, code=stock.code, name=stock.name, as_of=as_of.astimezone(SEOUL))
            attempts, failures = max(len(outcome.attempts), 1), numbered_failures(outcome.attempts)
            found[stock.code] = AgentAnswer(result, baseline.verdict, baseline.score, attempts, failures)

    raised = dict(_in_halves(ask, [stock for stock in stocks if stock.code not in found]))
    return DomainAnswers(domain, {stock.code: found[stock.code] for stock in stocks if stock.code in found}, raised)
