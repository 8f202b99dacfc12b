"""What code decides of one stock, from its five agents' answers."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from attrs import evolve, frozen

from schemas.agents import Analysis, Domain
from schemas.rules import RuleSet
from schemas.tracking import HoldingStatus
from schemas.verdicts import CALL_NAMES, Call, Verdict
from tasks.agents.asking import DomainAnswers
from tasks.features.market import Stock
from tasks.synthesis.decide import synthesize
from tasks.tracking import Candidate, shares_for
from tasks.tracking.advice import unknown_note


@frozen(eq=False)
class StockDecision:
    """One stock in one slot. Every unit reads its verdict here, so it has only one."""

    stock: Stock
    roles: list[str]
    candidate: Candidate
    shares: int

    @property
    def code(self) -> str:
        return self.stock.code

    @property
    def name(self) -> str:
        return self.stock.name

    @property
    def theme(self) -> str | None:
        """As it is printed. `candidate.theme` is its home theme alone."""
        return self.stock.printed_theme

    @property
    def analysis(self) -> Analysis:
        return self.candidate.analysis

    @property
    def verdict(self) -> Verdict:
        return self.candidate.verdict

    @property
    def call(self) -> str:
        return CALL_NAMES[self.verdict.verdict]

    @property
    def why(self) -> str:
        return self.candidate.why

    def reason_for(self, held: HoldingStatus) -> str:
        """A holding's reason, without what every stock lacks."""
        if not (unknown := unknown_note(self.candidate)):
            return held.reason
        own = unknown_note(self.candidate, self.candidate.missing_for_all)
        return "; ".join([held.reason.removesuffix(f"; {unknown[0]}"), *own])

    @property
    def conditions_met(self) -> int:
        return sum(each.met for each in self.verdict.conditions)

    @property
    def flow_pattern(self) -> str:
        if not (flow := self.stock.flow):
            return "자료 없음"
        return (
            f"{'매수' if flow.n5_pct > 0 else '매도'} 전환" if flow.pattern == "전환" else flow.pattern or "패턴 미확인"
        )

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
            lasting, priced_in = material.structural_grade or "지속성 미확인", material.priced_in or "미확인"
            words["material"] += f", {material.graded(lasting)}, 선반영 {priced_in}"
        if found.fundamentals and found.fundamentals.domain_specific.red_flag:
            words["fundamentals"] += ", 레드 플래그"
        if found.environment:
            words["environment"] += f", 충돌 {found.environment.domain_specific.bond_equity_conflict or '미확인'}"
        return words


def decide_stock(
    stock: Stock,
    roles: list[str],
    answers: Iterable[DomainAnswers],
    rules: RuleSet,
    capital_krw: int,
    ceiling: Call | None = None,
    missing_for_all: tuple[str, ...] = (),
) -> StockDecision:
    results = {each.domain: each.answers[stock.code].result for each in answers if stock.code in each.answers}
    analysis = Analysis.model_validate({"code": stock.code, "name": stock.name} | dict(results.items()))
    verdict, theme = synthesize(analysis, rules, ceiling=ceiling), stock.theme.name if stock.theme else None
    flows_through = stock.flow.day if stock.flow else None
    bad_news = tuple(each.item for each in stock.catalysts or () if each.item.bad)
    candidate = Candidate(
        verdict,
        analysis,
        theme,
        stock.close,
        stock.adv20_krw,
        flows_through,
        missing_for_all=missing_for_all,
        bad_news=bad_news,
    )
    return StockDecision(stock, roles, candidate, shares_for(candidate, capital_krw, rules))


def restrained(
    decision: StockDecision, facts: dict[str, object], rules: RuleSet, capital_krw: int, ceiling: Call | None
) -> StockDecision:
    """Decided again, with these fields of its Analysis."""
    if not any(facts.values()):
        return decision
    analysis = decision.analysis.model_copy(update=facts)
    candidate = replace(decision.candidate, analysis=analysis, verdict=synthesize(analysis, rules, ceiling=ceiling))
    return evolve(decision, candidate=candidate, shares=shares_for(candidate, capital_krw, rules))


def best_first(decisions: Sequence[StockDecision]) -> list[StockDecision]:
    return sorted(
        decisions, key=lambda decision: (-decision.conditions_met, -decision.verdict.weighted_score, decision.code)
    )
