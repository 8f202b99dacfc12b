"""One slot in progress. Each step adds its own part, and reads only what the steps that it needs have added."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from schemas.agents import Author, Domain
from schemas.calendar import SEOUL
from schemas.inputs import RunInputs
from schemas.predictions import Grade, Prediction
from schemas.runs import Status
from schemas.slots import Slot
from schemas.tables.korea import INDICES
from schemas.verdicts import Call
from tasks import tracking
from tasks.agents.analyst import Analyst
from tasks.agents.domains import AGENTS
from tasks.desk.cards import Answered, Card, ask_agent, best_first
from tasks.desk.limit_up_axes import GradedLimitUp, grade_limit_up
from tasks.desk.pool import choose_pool
from tasks.features.arrays import pct
from tasks.features.market import Market
from tasks.features.tape import Tape
from tasks.tracking.grading import grade
from warehouse.as_of import History


@dataclass(frozen=True)
class Said:
    """One of a unit's answers, as JSON, and how it was come by."""

    answer: dict[str, Any]
    author: Author
    attempts: int
    failures: list[str]


@dataclass(frozen=True)
class Kept:
    """Answers of an earlier revision that a re-run leaves as they are, and the jobs that it asks past the cache."""

    agents: dict[Domain, dict[str, Answered]] = field(default_factory=dict)
    units: dict[str, dict[str, Said]] = field(default_factory=dict)
    fresh: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Written:
    """A finished unit."""

    status: Status
    facts: Any
    said: dict[str, Said]
    unmet: list[str]
    """The criteria that it fails."""
    markdown: str
    predictions: list[Prediction]

    @property
    def attempts(self) -> int:
        return max((each.attempts for each in self.said.values()), default=int(self.status != "SKIP"))

    @property
    def author(self) -> str:
        authors = {each.author for each in self.said.values()}
        return next((author for author in ("fallback", "model", "rule") if author in authors), "code")

    @property
    def failures(self) -> list[str]:
        return [*self.unmet, *(failure for each in self.said.values() for failure in each.failures)]


def open_market(history: History, inputs: RunInputs, tape: Tape | None = None) -> Market:
    view = history.as_of(inputs.cutoff, hindsight=inputs.hindsight)
    day = view.calendar.price_day(inputs.slot, inputs.day)
    return Market(view, tape or Tape(view, day, day, inputs.user_book.themes, inputs.rules), day)


class Desk:
    def __init__(self, market: Market, inputs: RunInputs, analyst: Analyst, kept: Kept | None = None) -> None:
        self.market, self.inputs, self.analyst, self.kept = market, inputs, analyst, kept or Kept()
        self.day, self.slot, self.rules, self.calendar = inputs.day, inputs.slot, inputs.rules, market.view.calendar
        holdings = inputs.user_book.holdings
        self.book = tracking.settle(
            inputs.past.carry.book, market.tape.panel, market.day, holdings, self.rules, self.calendar
        )
        self.pool = choose_pool(market, self.slot, self.book, inputs.user_book)
        self.stocks = [stock for code in self.pool if (stock := market.stock(code))]
        self.answers: dict[Domain, dict[str, Answered]] = {domain: {} for domain in AGENTS}
        self.cards: dict[str, Card] = {}
        self.limit_ups: list[GradedLimitUp] = []
        self.written: dict[str, Written] = {}
        analyst.know_stocks(market.names)

    def analyse(self, domain: Domain, on_done: Callable[[], None] = lambda: None) -> None:
        kept = self.kept.agents.get(domain, {})
        asked = [stock for stock in self.stocks if stock.code not in kept]
        as_of, fresh = self.inputs.cutoff.astimezone(SEOUL), domain in self.kept.fresh
        answers = kept | ask_agent(domain, asked, self.market, self.analyst, as_of, fresh=fresh, on_done=on_done)
        self.answers[domain] = {stock.code: answers[stock.code] for stock in self.stocks if stock.code in answers}

    def _ceilings(self) -> dict[str, Call]:
        """Overnight facts can only downgrade."""
        if self.slot is not Slot.MORNING:
            return {}
        return {each.code: each.verdict for each in self.book.stocks if each.decided_for == self.day}

    def decide(self) -> None:
        inputs, ceilings = self.inputs, self._ceilings()
        self.cards = {
            stock.code: Card(
                stock, self.pool[stock.code], self.answers, self.rules, inputs.capital_krw, ceilings.get(stock.code)
            )
            for stock in self.stocks
        }
        self.book = tracking.record(
            self.book,
            [card.candidate for card in self.cards.values()],
            day=self.day,
            slot=self.slot,
            holdings=inputs.user_book.holdings,
            capital_krw=inputs.capital_krw,
            rules=self.rules,
            calendar=self.calendar,
        )
        if self.slot is not Slot.MORNING:
            self.limit_ups = [
                grade_limit_up(each, self.cards[each.stock.code], self.slot is Slot.EVENING, self.rules.limit_ups)
                for each in self.market.survey.limit_ups.limit_ups
            ]
            graded = [(each.card.code, each.card.name, each.grade) for each in self.limit_ups if each.grade != "NOISE"]
            self.book = tracking.follow_limit_ups(self.book, graded, self.day, self.calendar)

    def called(self, verdict: Call) -> list[Card]:
        return best_first([card for card in self.cards.values() if card.verdict.verdict == verdict])

    @cached_property
    def grades(self) -> list[Grade]:
        """Of the predictions for the day. Only the post-market grades."""
        if self.slot is not Slot.POST_MARKET:
            return []
        bars = [row for name in ("KOSPI", "KOSDAQ") for row in self.market.view.rows(INDICES, name)[-1:]]
        moves = {row.index: pct(row.close, row.open) for row in bars if row.date == self.day and row.open}
        return [grade(each, self.market.tape.panel, moves, self.rules) for each in self.inputs.past.predictions]
