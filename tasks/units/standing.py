"""Where the books stand after a slot's verdicts: the user's holdings, paper positions, GOs and the WAIT list."""

from dataclasses import dataclass
from datetime import date

from schemas.plans import PriceReached
from schemas.tracking import Event, Followed, HoldingStatus, Position, Totals, VerdictChange
from schemas.verdicts import RANK
from tasks.decisions.context import SlotContext
from tasks.decisions.deciding import Decisions
from tasks.decisions.pool import WATCHED
from tasks.decisions.stock_decision import StockDecision
from tasks.features.upcoming.event import DueEvent
from tasks.features.upcoming.stock import stock_events

_TOLD_IN_FULL = 8
_STAGE_ORDER = {"진입가능": 0, "보유": 1, "대기": 2}
_PAPER_EVENTS = ("buy", "sell", "lapse", "cancel", "exit_due", "split", "write_off", "no_order", "no_bar", "void")


@dataclass(frozen=True)
class Waiting:
    followed: Followed
    decision: StockDecision | None
    days_left: int
    next_event: DueEvent | None
    """The first that is due before the WAIT expires."""


@dataclass(frozen=True)
class BookStanding:
    day: date
    holdings: list[tuple[HoldingStatus, StockDecision | None]]
    watched: list[StockDecision]
    gos: list[StockDecision]
    positions: list[tuple[Position, StockDecision | None]]
    entries: list[StockDecision]
    """GOs and open paper positions."""
    trades: list[Event]
    totals: Totals
    waiting: list[Waiting]
    """The nearest to a GO first."""
    unlisted: list[StockDecision]
    """WAITs by verdict whose time on the list has ended, or that the paper book holds."""
    reached: list[tuple[PriceReached, StockDecision]]
    """The best verdict first."""
    passed: list[Event]
    ended: list[Event]
    stage_changes: list[Followed]
    verdict_changes: list[VerdictChange]

    def _is_yours(self, code: str) -> bool:
        return any(each.code == code for each in self.watched) or any(each.code == code for each, _ in self.holdings)

    @property
    def waits_to_check(self) -> list[Waiting]:
        """The nearest to a GO, the user's own, and any with an event ahead."""
        return [
            each
            for place, each in enumerate(self.waiting)
            if place < _TOLD_IN_FULL or each.next_event or self._is_yours(each.followed.code)
        ]

    @property
    def reached_untold(self) -> list[StockDecision]:
        """They are only named. A market-wide fall brings dozens to their price at once."""
        return [each for _, each in self.reached[_TOLD_IN_FULL:] if each.call != "GO" and not self._is_yours(each.code)]

    @property
    def corrected(self) -> list[HoldingStatus]:
        """Those of which a late or corrected bar has changed what the last report said."""
        return [each for each, _ in self.holdings if each.correction]


def _waiting(context: SlotContext, stock: Followed, expires_on: date, decision: StockDecision | None) -> Waiting:
    market = context.market
    due = (each for each in stock_events(market.view, stock.code, stock.name) if market.day < each.day <= expires_on)
    return Waiting(stock, decision, context.calendar.days_since(market.day, expires_on), next(due, None))


def _reached(decisions: Decisions) -> list[tuple[PriceReached, StockDecision]]:
    found = [
        (each, decision)
        for each in decisions.book.reached
        if (decision := decisions.stocks.get(each.code))
        and not (decision.analysis.sell_signal or decision.analysis.ineligible)
    ]
    return sorted(found, key=lambda pair: (-RANK[pair[1].verdict.verdict], -pair[1].verdict.weighted_score))


def standing_facts(context: SlotContext, decisions: Decisions) -> BookStanding:
    book, stocks, gos = decisions.book, decisions.stocks, decisions.called("GO")
    held = [stocks[each.code] for each in book.positions if each.code in stocks]
    rank = {decision.code: place for place, decision in enumerate(decisions.called("WAIT"))}
    waiting = [
        _waiting(context, each, each.wait.expires_on, stocks.get(each.code)) for each in book.waiting if each.wait
    ]
    listed = {each.followed.code for each in waiting}
    return BookStanding(
        day=context.day,
        holdings=[
            (each, stocks.get(each.code)) for each in sorted(book.holdings, key=lambda each: each.action == "HOLD")
        ],
        watched=[decision for decision in stocks.values() if WATCHED in decision.roles],
        gos=gos,
        positions=[(each, stocks.get(each.code)) for each in book.positions],
        entries=list(dict.fromkeys(gos + held)),
        trades=[each for each in book.events if each.kind in _PAPER_EVENTS],
        totals=book.totals,
        waiting=sorted(waiting, key=lambda each: rank.get(each.followed.code, len(rank))),
        unlisted=[each for each in decisions.called("WAIT") if each.code not in listed],
        reached=_reached(decisions),
        passed=[each for each in book.events if each.kind == "wait_passed"],
        ended=[each for each in book.events if each.kind in ("wait_expired", "wait_stopped")],
        stage_changes=sorted(book.stage_changes, key=lambda each: _STAGE_ORDER.get(each.stage, len(_STAGE_ORDER))),
        verdict_changes=list(book.verdict_changes),
    )
