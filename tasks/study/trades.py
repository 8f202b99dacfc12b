"""An order played by the paper book's own code, and again with each exit rule switched off."""

from dataclasses import dataclass
from datetime import date
from math import nan

from schemas.rules import RuleSet
from schemas.tracking import Book, Event, Followed, Order, Position
from tasks.study.year import StudiedYear
from tasks.tracking.draft import OpenBook, changed
from tasks.tracking.paper import fill_or_lapse, play_position

WITHOUT = ("stop", "target", "trail", "time", "exits")
"""What each variant of a trade goes without. With no time limit, it ends after twice that."""
_OUT_OF_REACH = 10**12


def longest_trade_days(rules: RuleSet) -> int:
    return 2 * rules.tracking.max_holding_days + 1


@dataclass(frozen=True)
class PlayedTrade:
    return_pct: float
    """After costs. NaN across an unexplained reset of the base price."""
    excess_pct: float
    """Over the mean eligible stock, for as long as each part was held."""
    days: int
    ended_on: date
    sales: tuple[Event, ...]
    unsold: bool
    """It was delisted or halted, or the bars ended. What was left counts at its last close."""


class Trader:
    """Of the orders that are placed at one day's close."""

    def __init__(self, year: StudiedYear, day: date) -> None:
        self._year, rules, panel = year, year.rules, year.panel
        entry, limit = panel.row_of[day] + 1, rules.tracking.max_holding_days
        self._days = panel.days[entry : entry + longest_trade_days(rules)]
        # Taking only the trades that have ended would favour those that were stopped early.
        self.can_finish = len(self._days) > limit and self._days[limit] == year.calendar.shift(day, limit + 1)
        self._market_pct = year.market_path_pct(day, len(self._days)).tolist() if self.can_finish else []

    def _ignoring_the_trail(self, position: Position) -> Position:
        is_trail = position.exit_due and position.exit_due.rule == "trail"
        has_time = position.age_days + 1 < self._year.rules.tracking.max_holding_days
        return changed(position, exit_due=None) if is_trail and has_time else position

    def _opened(self, order: Order, without: str | None) -> OpenBook:
        draft = OpenBook(Book(), self._year.rules, self._year.calendar)
        if without in ("stop", "exits"):
            order = changed(order, stop=0)
        if without in ("target", "exits"):
            order = changed(order, target=_OUT_OF_REACH)
        if without == "time":
            draft.rules = changed(draft.rules, max_holding_days=2 * draft.rules.max_holding_days)
        blank = dict.fromkeys(("theme", "why", "remedy"), "")
        stock = {"code": order.code, "name": order.name, "verdict": "GO", "decided_for": order.for_day}
        draft.stocks[order.code] = Followed.model_validate(stock | blank | {"has_all_domains": False})
        draft.orders[order.code] = order
        fill_or_lapse(draft, order, self._year.panel)
        return draft

    def play(self, order: Order, without: str | None = None) -> PlayedTrade | None:
        """None if it lapses."""
        draft = self._opened(order, without)
        if not draft.totals.entries:
            return None
        paid_krw = held_krw = -draft.events[0].cash_krw
        market_pct, position, age = 0.0, None, 0
        for age, day in enumerate(self._days):
            if position:
                kept = self._ignoring_the_trail(position) if without == "trail" else position
                play_position(draft, kept, day, self._year.panel)
            left = draft.positions.get(order.code)
            left_krw = left.basis_krw if left and day < self._days[-1] else 0
            market_pct += self._market_pct[age] * (held_krw - left_krw) / paid_krw
            position, held_krw = left or position, left_krw
            if not left:
                break
        last, cash_krw = draft.events[-1], float(draft.totals.cash_flow_krw)
        unsold = last.trade_return_pct is None
        if last.kind == "write_off" and last.cash_krw:
            cash_krw = nan
        elif unsold and position:
            cash_krw += draft.costs.received_krw(position.shares * position.close, self._days[age])
        return_pct, sales = 100 * cash_krw / paid_krw, tuple(each for each in draft.events if each.kind == "sell")
        return PlayedTrade(return_pct, return_pct - market_pct, age + 1, self._days[age], sales, unsold)

    def variants(self, order: Order, played: PlayedTrade) -> dict[str, PlayedTrade]:
        """A rule that sold nothing changed nothing."""
        fired = {each.rule for each in played.sales}
        return {each: (each in (*fired, "exits") and self.play(order, each)) or played for each in WITHOUT}
