"""What the book holds against buying a stock: a sale, or a recent stop."""

from collections.abc import Iterable
from datetime import date

from schemas.calendar import Calendar
from schemas.rules.tracking import TrackingRules
from schemas.tracking import Book, Event
from tasks.tracking.advice import record_holding
from tasks.tracking.candidate import Candidate
from tasks.tracking.exits import analysis_signals


def _paper_sales(book: Book, code: str) -> list[Event]:
    """Read from the trades, so that a sale which a corrected bar took back no longer counts."""
    return [each for trade in book.trades if trade.order.code == code for each in trade.events if each.kind == "sell"]


def has_sell_signal(book: Book, candidate: Candidate, day: date, last_close: date, calendar: Calendar) -> bool:
    """This slot tells the user to sell some of it, or the paper book is selling it or did on the last day."""
    code = candidate.code
    actions = (record_holding(each, candidate, day, calendar).action for each in book.holdings if each.code == code)
    flagged = analysis_signals(candidate, last_close, red_flag_is_new=True, dumping_is_new=True)
    return (
        any(action in ("SELL", "TRIM") for action in actions)
        or any(each.exit_due or flagged for each in book.positions if each.code == code)
        or any(each.day == last_close for each in _paper_sales(book, code))
    )


def cooling_off_after(
    sales: Iterable[Event], last_close: date, rules: TrackingRules, calendar: Calendar
) -> date | None:
    """The first close that may give a GO again, while that lies ahead."""
    ends = (calendar.shift(each.day, rules.cooling_off_days) for each in sales if each.rule == "stop")
    return next((end for end in ends if end > last_close), None)


def book_restraints(
    book: Book, candidate: Candidate, day: date, last_close: date, rules: TrackingRules, calendar: Calendar
) -> dict[str, object]:
    """As fields of a stock's analysis."""
    return {
        "sell_signal": has_sell_signal(book, candidate, day, last_close, calendar),
        "cooling_off_until": cooling_off_after(_paper_sales(book, candidate.code), last_close, rules, calendar),
    }
