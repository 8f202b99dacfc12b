"""One question about a whole stock: the case for and against, what would prove it wrong, and what has changed."""

from attrs import frozen

from schemas.agents import DOMAIN_NAMES
from schemas.facts import FactSheet, Item, Measure
from schemas.opinions import StockView
from schemas.verdicts import CALL_NAMES
from tasks.agents import AGENTS
from tasks.agents.details import DETAILS, OPINION, score_text
from tasks.decisions.opinions import domain_view
from tasks.decisions.pool import HOLDING
from tasks.decisions.stock_decision import StockDecision
from tasks.features.market import Market
from tasks.llm.job import Answer, Job, Prose


class StockCase(Answer):
    case_for: Prose
    case_against: Prose
    wrong_if: Prose
    changed: Prose | None


class FirstCase(StockCase):
    changed: None


_UNWRITTEN = StockCase(case_for="", case_against="", wrong_if="", changed=None)


def deserves_a_case(decision: StockDecision) -> bool:
    """A near-GO is a WAIT that one rule alone holds back."""
    is_near = decision.call == "WAIT" and len(decision.verdict.blockers) == 1
    return decision.call == "GO" or is_near or HOLDING in decision.roles


def _merge(whole: FactSheet, part: FactSheet, prefix: str) -> None:
    """What two domains share is kept once. Items keep their ids, which labels refer to."""
    facts, states = set(whole.facts.values()), set(whole.states.values())
    whole.facts |= {prefix + name: fact for name, fact in part.facts.items() if fact not in facts}
    for state in (each for each in part.states.values() if each not in states):
        whole.about(state.subject, "", state.as_of).state(state.label, state.value)
    whole.items |= part.items
    whole.stocks |= part.stocks


@frozen(eq=False)
class CaseFile:
    decision: StockDecision
    market: Market
    last: StockView | None
    """Of an earlier day."""

    @property
    def code(self) -> str:
        return self.decision.code

    def job(self, step: str) -> Job[StockCase]:
        stock = self.decision.stock
        sheet = FactSheet(stocks={stock.code: stock.name}, verdicts={stock.code: self.decision.call})
        for prefix, (domain, agent) in zip("abcde", AGENTS.items(), strict=True):
            if brief := agent(stock, self.market):
                DETAILS[domain](brief.job.sheet, stock, self.market)
                _merge(sheet, brief.job.sheet, f"{prefix}_")
        self._add_today(sheet)
        if self.last:
            self._add_last(sheet, self.last)
        answer = StockCase if self.last else FirstCase
        return Job(step, "case", sheet, answer, lambda: _UNWRITTEN, code=stock.code, is_checked=True)

    def _add_today(self, sheet: FactSheet) -> None:
        decision, day = self.decision, self.market.day
        add = sheet.about(self.code, "verdicts", day)
        add.state("판정 사유", decision.verdict.summary)
        for condition in decision.verdict.conditions:
            add.state(f"조건 {condition.name}", "충족" if condition.met else "미충족")
        for result in decision.analysis.results:
            name, view = DOMAIN_NAMES[result.domain], domain_view(result)
            add.state(f"{name} 의견", score_text(view))
            if view.reading:
                sheet.items[result.domain] = Item(f"{name} 의견", view.reading, "agent_results", day, OPINION)

    def _add_last(self, sheet: FactSheet, last: StockView) -> None:
        add = sheet.about(self.code, "verdicts", last.day)
        add.state("직전 판정", CALL_NAMES[last.verdict])
        add.state("직전 판정 사유", last.summary)
        for domain, view in last.domains.items():
            add.state(f"직전 {DOMAIN_NAMES[domain]} 의견", score_text(view))
        series = self.market.features.series(self.code, self.market.day)
        if series and last.day in series.days[:-1]:
            since = series.change_pct(series.days[::-1].index(last.day))
            sheet.about(self.code, "bars", self.market.day).fact(
                "since", "직전 판정 이후 등락", since, Measure.CHANGE_PCT
            )
