"""Where the books stand after a slot's verdicts: the user's holdings, paper positions, GOs and the WAIT list."""

from dataclasses import dataclass
from datetime import date

from schemas.tracking import Event, Followed, HoldingStatus, Position, Totals, VerdictChange
from tasks.desk.cards import Card
from tasks.desk.desk import Desk
from tasks.desk.pool import WATCHED

_PAPER_EVENTS = ("buy", "sell", "lapse", "cancel", "exit_due", "split", "write_off", "no_order", "no_bar")


@dataclass(frozen=True)
class Waiting:
    followed: Followed
    card: Card | None
    days_left: int


@dataclass(frozen=True)
class Standing:
    day: date
    holdings: list[tuple[HoldingStatus, Card | None]]
    watched: list[Card]
    gos: list[Card]
    positions: list[tuple[Position, Card | None]]
    entries: list[Card]
    """GOs and open paper positions."""
    trades: list[Event]
    totals: Totals
    waiting: list[Waiting]
    """The nearest to a GO first."""
    passed: list[Event]
    ended: list[Event]
    stage_changes: list[Followed]
    verdict_changes: list[VerdictChange]


def standing_facts(desk: Desk) -> Standing:
    book, cards, gos = desk.book, desk.cards, desk.called("GO")
    held = [cards[each.code] for each in book.positions if each.code in cards]
    rank = {card.code: place for place, card in enumerate(desk.called("WAIT"))}
    waiting = [
        Waiting(each, cards.get(each.code), desk.calendar.days_since(desk.market.day, each.wait.expires_on))
        for each in book.waiting
        if each.wait
    ]
    return Standing(
        day=desk.day,
        holdings=[
            (each, cards.get(each.code)) for each in sorted(book.holdings, key=lambda each: each.action == "HOLD")
        ],
        watched=[card for card in cards.values() if WATCHED in card.roles],
        gos=gos,
        positions=[(each, cards.get(each.code)) for each in book.positions],
        entries=list(dict.fromkeys(gos + held)),
        trades=[each for each in book.events if each.kind in _PAPER_EVENTS],
        totals=book.totals,
        waiting=sorted(waiting, key=lambda each: rank.get(each.followed.code, len(rank))),
        passed=[each for each in book.events if each.kind == "wait_passed"],
        ended=[each for each in book.events if each.kind in ("wait_expired", "wait_stopped")],
        stage_changes=book.stage_changes,
        verdict_changes=list(book.verdict_changes),
    )
