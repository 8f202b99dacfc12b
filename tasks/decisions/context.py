"""What every step of a slot starts from: its inputs, the market, and the stocks to analyse."""

from collections.abc import Mapping
from datetime import date
from functools import cached_property

from attrs import frozen

from schemas.calendar import Calendar
from schemas.inputs import RunInputs
from schemas.predictions import Grade
from schemas.rules import RuleSet
from schemas.slots import Slot
from schemas.tables.korea import INDICES
from schemas.tracking import Book
from tasks import tracking
from tasks.decisions.pool import choose_pool
from tasks.features.causes import Causes
from tasks.features.market import Market, Stock
from tasks.features.market_features import MarketFeatures
from tasks.tracking.etfs import mark_etfs
from tasks.tracking.grading import grade
from warehouse.as_of import History
from warehouse.etfs import with_etfs
from warehouse.prices import pct


@frozen
class SlotContext:
    """It holds no agent's or unit's result. A unit gets those only by declaring them."""

    day: date
    slot: Slot
    rules: RuleSet
    calendar: Calendar
    inputs: RunInputs
    market: Market
    opening_book: Book
    """With the new bars played, and before this slot's verdicts."""
    pool: Mapping[str, list[str]]
    """Each stock's roles, by code."""
    stocks: tuple[Stock, ...]
    """Those of the pool that have a bar."""
    grades: tuple[Grade, ...]
    """Of the predictions for the day. Only the post-market grades."""

    @cached_property
    def causes(self) -> Causes:
        return Causes(self.market)

    @property
    def missing_for_all(self) -> tuple[str, ...]:
        """Of 공시, 시장경보, 뉴스 and 수급, what no analysed stock has."""
        known = {
            "공시": any(stock.filings_searched for stock in self.stocks),
            "시장경보": self.market.warnings_are_fresh,
            "뉴스": any(stock.news_searched for stock in self.stocks),
            "수급": any(stock.flow for stock in self.stocks),
        }
        return tuple(name for name, is_known in known.items() if self.stocks and not is_known)


def open_market(history: History, inputs: RunInputs, features: MarketFeatures | None = None) -> Market:
    view = history.as_of(inputs.cutoff, hindsight=inputs.hindsight)
    day = view.calendar.price_day(inputs.slot, inputs.day)
    return Market(view, features or MarketFeatures(view, day, day, inputs.user_files.themes, inputs.rules), day)


def _grades(market: Market, inputs: RunInputs) -> tuple[Grade, ...]:
    bars = [row for name in ("KOSPI", "KOSDAQ") for row in market.view.rows(INDICES, name)[-1:]]
    moves = {row.index: pct(row.close, row.open) for row in bars if row.date == inputs.day and row.open}
    return tuple(grade(each, market.features.panel, moves, inputs.rules) for each in inputs.past.predictions)


def settled_book(market: Market, inputs: RunInputs) -> Book:
    """The last run's, with the new bars played."""
    calendar, holdings = market.view.calendar, inputs.user_files.holdings
    book, stock_panel = inputs.past.carry.book, market.features.panel
    panel = with_etfs(market.view, stock_panel, book.codes() | {each.code for each in holdings})
    book = tracking.settle(
        book, panel, market.day, holdings, inputs.rules, calendar, today=inputs.day, in_backfill=inputs.in_backfill
    )
    return mark_etfs(book, stock_panel, panel, inputs.user_files.etfs)


def read_context(history: History, inputs: RunInputs, features: MarketFeatures | None = None) -> SlotContext:
    """`features` spares computing them again, if they are at hand and still true of `history`."""
    market, calendar = open_market(history, inputs, features), history.calendar
    book = settled_book(market, inputs)
    pool = choose_pool(market, inputs.slot, book, inputs.user_files)
    stocks = tuple(stock for code in pool if (stock := market.stock(code)))
    grades = _grades(market, inputs) if inputs.slot is Slot.POST_MARKET else ()
    return SlotContext(inputs.day, inputs.slot, inputs.rules, calendar, inputs, market, book, pool, stocks, grades)
