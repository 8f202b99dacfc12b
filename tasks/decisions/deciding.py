"""The synthesis step: a verdict on every stock of the pool, and the book once it has taken them in."""

from collections.abc import Mapping, Sequence

from attrs import frozen

from schemas.slots import Slot
from schemas.tracking import Book
from schemas.user_files import UserFiles
from schemas.verdicts import Call
from tasks import tracking
from tasks.agents.asking import DomainAnswers
from tasks.decisions.context import SlotContext
from tasks.decisions.exposure import held_by_theme, values_of, within_theme_limit
from tasks.decisions.limit_up_axes import GradedLimitUp, grade_limit_up
from tasks.decisions.stock_decision import StockDecision, best_first, decide_stock, restrained
from tasks.features.market import Stock
from tasks.tracking.restraints import book_restraints


@frozen
class Decisions:
    agents: tuple[DomainAnswers, ...]
    stocks: Mapping[str, StockDecision]
    book: Book
    limit_ups: tuple[GradedLimitUp, ...]

    def called(self, verdict: Call) -> list[StockDecision]:
        return best_first([each for each in self.stocks.values() if each.verdict.verdict == verdict])


def _ceilings(context: SlotContext) -> dict[str, Call]:
    """Overnight facts can only downgrade."""
    followed = context.opening_book.stocks if context.slot is Slot.MORNING else ()
    return {each.code: each.verdict for each in followed if each.decided_for == context.day}


def _graded(context: SlotContext, stocks: Mapping[str, StockDecision]) -> tuple[GradedLimitUp, ...]:
    limit_ups = () if context.slot is Slot.MORNING else context.market.survey.limit_ups.limit_ups
    return tuple(
        grade_limit_up(each, stocks[each.stock.code], context.slot is Slot.EVENING, context.rules.limit_ups)
        for each in limit_ups
    )


def _following_limit_ups(context: SlotContext, stocks: Mapping[str, StockDecision]) -> Book:
    if context.slot is Slot.MORNING:
        return context.opening_book
    graded = [
        (each.decision.code, each.decision.name, each.grade)
        for each in _graded(context, stocks)
        if each.grade != "NOISE"
    ]
    return tracking.follow_limit_ups(context.opening_book, graded, context.day, context.calendar)


def is_left_out(stock: Stock, book: Book, user_files: UserFiles) -> bool:
    """It is not eligible, and neither the user nor the book wants it."""
    followed = (each.code for group in (book.holdings, book.positions, book.limit_ups) for each in group)
    return not (stock.eligible or stock.code in user_files.watchlist or stock.code in followed)


def _restraints(context: SlotContext, book: Book, decision: StockDecision) -> dict[str, object]:
    days = context.day, context.market.day
    found = book_restraints(book, decision.candidate, *days, context.rules.tracking, context.calendar)
    return found | {"ineligible": is_left_out(decision.stock, book, context.inputs.user_files)}


def decide(context: SlotContext, agents: Sequence[DomainAnswers]) -> Decisions:
    inputs, rules, ceilings, missing = context.inputs, context.rules, _ceilings(context), context.missing_for_all
    # Limit-ups' grades and sell signals come from the agents' answers, and bear on the verdict in turn.
    on_merit = {
        each.code: decide_stock(
            each, context.pool[each.code], agents, rules, inputs.capital_krw, ceilings.get(each.code), missing
        )
        for each in context.stocks
    }
    book = _following_limit_ups(context, on_merit)
    decided = (
        restrained(each, _restraints(context, book, each), rules, inputs.capital_krw, ceilings.get(code))
        for code, each in on_merit.items()
    )
    held_krw = held_by_theme(context.market, values_of(book.holdings))
    stocks = within_theme_limit(decided, held_krw, inputs.capital_krw, rules)
    book = tracking.apply_verdicts(
        book,
        [each.candidate for each in stocks.values()],
        day=context.day,
        slot=context.slot,
        holdings=inputs.user_files.holdings,
        capital_krw=inputs.capital_krw,
        rules=rules,
        calendar=context.calendar,
    )
    return Decisions(tuple(agents), stocks, book, _graded(context, stocks))
