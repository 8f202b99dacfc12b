"""The five agents' work on a set of stocks, and each stock's card once code has decided."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from schemas.agents import AgentResult, Analysis, Domain, Stance
from schemas.rules import RuleSet
from schemas.runs import Attempt
from schemas.verdicts import CALL_NAMES, Call, Verdict
from tasks.agents.analyst import Analyst
from tasks.agents.domains import AGENTS
from tasks.features.market import Market, Stock
from tasks.synthesis.decide import synthesize
from tasks.tracking import Candidate, shares_for


@dataclass(frozen=True, slots=True)
class Answered:
    result: AgentResult
    rule_verdict: Stance
    """What the rule analyst says of the same facts: the baseline that a model has to beat."""
    rule_score: int
    attempts: int
    failures: list[str]


def numbered_failures(attempts: Sequence[Attempt], about: str = "") -> list[str]:
    return [f"{about}attempt {each.number}: {failure}" for each in attempts for failure in each.failures]


def ask_agent(
    domain: Domain,
    stocks: Sequence[Stock],
    market: Market,
    analyst: Analyst,
    as_of: datetime,
    *,
    fresh: bool = False,
    on_done: Callable[[], None] = lambda: None,
) -> dict[str, Answered]:
    """By code. A stock with no data for the domain gets no call, and no result."""
    briefs = [(stock, brief) for stock in stocks if (brief := AGENTS[domain](stock, market))]
    for _ in range(len(stocks) - len(briefs)):
        on_done()
    outcomes = analyst.answer_all([brief.job for _, brief in briefs], fresh=fresh, on_done=on_done)
    answered = {}
    for (stock, brief), outcome in zip(briefs, outcomes, strict=True):
        baseline = brief.job.by_rule() if outcome.author == "model" else outcome.answer
        answered[stock.code] = Answered(
            brief.result(outcome, code=stock.code, name=stock.name, as_of=as_of),
            baseline.verdict,
            baseline.score,
            max(len(outcome.attempts), 1),
            numbered_failures(outcome.attempts),
        )
    return answered


class Card:
    """One stock in one slot. Every unit reads its verdict here, so it has only one."""

    def __init__(
        self,
        stock: Stock,
        roles: list[str],
        answers: dict[Domain, dict[str, Answered]],
        rules: RuleSet,
        capital_krw: int,
        ceiling: Call | None = None,
    ) -> None:
        self.stock, self.roles, self.code, self.name = stock, roles, stock.code, stock.name
        self.theme = stock.theme.name if stock.theme else None
        results: dict[str, Any] = {
            domain: each[stock.code].result for domain, each in answers.items() if stock.code in each
        }
        self.analysis = Analysis(code=stock.code, name=stock.name, **results)
        self.verdict: Verdict = synthesize(self.analysis, rules, ceiling=ceiling)
        self.candidate = Candidate(self.verdict, self.analysis, self.theme, stock.close, stock.adv20_krw)
        self.shares = shares_for(self.candidate, capital_krw, rules) if self.call == "GO" else 0

    @property
    def call(self) -> str:
        return CALL_NAMES[self.verdict.verdict]

    @property
    def conditions_met(self) -> int:
        return sum(each.met for each in self.verdict.conditions)

    @property
    def flow_pattern(self) -> str:
        if not (flow := self.stock.flow):
            return "자료 없음"
        return f"{'매수' if flow.n5_pct > 0 else '매도'} 전환" if flow.pattern == "전환" else flow.pattern or "미확인"

    def readings(self) -> dict[Domain, str]:
        """Each domain's state in the words that a verdict turns on."""
        found, words = (
            self.analysis,
            {result.domain: f"{result.verdict} {result.score}점" for result in self.analysis.results},
        )
        if found.flow:
            flow = found.flow.domain_specific
            words["flow"] += f", {self.flow_pattern}{', 동반 매수' if flow.dual_buy else ''}"
        if found.material:
            material = found.material.domain_specific
            words["material"] += (
                f", {material.catalyst_grade}급 {material.structural_grade}, 선반영 {material.priced_in or '미확인'}"
            )
        if found.fundamentals and found.fundamentals.domain_specific.red_flag:
            words["fundamentals"] += ", 레드 플래그"
        if found.environment:
            words["environment"] += f", 충돌 {found.environment.domain_specific.bond_equity_conflict or '미확인'}"
        return words


def best_first(cards: Sequence[Card]) -> list[Card]:
    return sorted(cards, key=lambda card: (-card.conditions_met, -card.verdict.weighted_score, card.code))
