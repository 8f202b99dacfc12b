"""The trade book: what a purchase or a sale does to a holding, and what it has made."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property
from math import inf
from typing import TYPE_CHECKING, NamedTuple

from schemas.calendar import SEOUL, Calendar
from schemas.costs import sell_tax_pct
from schemas.errors import UsageError
from schemas.rules import load_rules
from schemas.settings import load_settings
from schemas.user_files import Holding, RealTrade, Side
from tasks.user_files.editing import RefusedChangeError, StalePositionError, StockFile, position_stamp
from tasks.user_files.files import HOLDINGS
from tasks.user_files.stocks import Stocks
from warehouse.trades import book_lock, recorded_trades

if TYPE_CHECKING:
    from warehouse.prices import Panel

_SPLITS_WITHIN = timedelta(days=380)
SENT_TWICE = "This trade had been recorded already."


class Fill(NamedTuple):
    day: date
    code: str
    side: Side
    quantity: int
    price: float

    @property
    def change(self) -> int:
        return self.quantity if self.side == "buy" else -self.quantity

    @classmethod
    def of(cls, trade: RealTrade) -> "Fill":
        return cls(trade.date, trade.code, trade.side, trade.quantity, trade.price)

    def unused_id(self, trades: Iterable[RealTrade]) -> str:
        alike = sum(each.code == self.code and Fill.of(each) == self for each in trades)
        return f"{self.day} {self.code} {self.side} {self.quantity} at {self.price:.6f} #{alike + 1}"


@dataclass(frozen=True)
class Broker:
    """The calendar, costs and prices under which the user trades."""

    stocks: Stocks
    now: datetime

    @cached_property
    def calendar(self) -> Calendar:
        return load_settings(self.stocks.home).calendar.build()

    @cached_property
    def _commission_pct(self) -> float:
        return load_rules(self.stocks.home, load_settings(self.stocks.home).rules).tracking.commission_pct

    @property
    def today(self) -> date:
        return self.now.astimezone(SEOUL).date()

    def profit_krw(self, sale: Fill, cost: float, typed_name: str) -> int:
        """After the sell tax, which an ETF does not pay, and the commission on both sides."""
        tax_pct = 0 if self.stocks.is_etf(sale.code, typed_name) else sell_tax_pct(sale.day, self.calendar)
        charges = (sale.price * tax_pct + (sale.price + cost) * self._commission_pct) / 100
        return round(sale.quantity * (sale.price - cost - charges))

    def panel(self, codes: Sequence[str], first: date = date.max) -> "Panel":
        """Their last year of bars, or more to reach `first`."""
        from warehouse.as_of import History
        from warehouse.etfs import with_etfs

        view, last = History(self.stocks.home, self.calendar).as_of(self.now), self.stocks.last_day or self.today
        first = min(first, last - _SPLITS_WITHIN)
        # An ETF takes its days from the stocks beside it.
        beside = [self.stocks.most_traded] if self.stocks.most_traded and self.stocks.etfs.keys() & codes else []
        return with_etfs(view, view.panel(first, last, [*codes, *beside]), [*codes, *beside])

    def unshown_split(self, held: Holding, panel: "Panel", through: date) -> date | None:
        """The day of a split, if the holding's cost looks like a price from before it."""
        if held.code not in panel.column_of:
            return None
        return panel.split_predating(held.code, held.cost, held.bought_on, through)

    def check_day(self, day: date) -> None:
        if day > self.today:
            raise ValueError("is in the future")
        if not self.calendar.is_open(day):
            raise ValueError("is no trading day")


def after(held: Holding | None, fill: Fill) -> Holding | None:
    """A purchase moves the mean cost, and a sale does not. The holding must cover a sale."""
    if held is None:
        return Holding(code=fill.code, quantity=fill.quantity, cost=fill.price, bought_on=fill.day)
    quantity = held.quantity + fill.change
    if fill.side == "sell":
        return held.model_copy(update={"quantity": quantity}) if quantity else None
    cost = round((held.quantity * held.cost + fill.quantity * fill.price) / quantity, 6)
    bought_on = held.bought_on and min(held.bought_on, fill.day)
    return held.model_copy(update={"quantity": quantity, "cost": cost, "bought_on": bought_on})


def as_trade(
    fill: Fill, before: Iterable[RealTrade], name: str, profit: int | None, held: int, *, imported: bool
) -> RealTrade:
    terms = {"code": fill.code, "side": fill.side, "quantity": fill.quantity, "price": fill.price, "date": fill.day}
    results = {"realised_krw": profit, "held_after": held, "name": name, "imported": imported}
    return RealTrade.model_validate({"id": fill.unused_id(before), **terms, **results})


class Traded(NamedTuple):
    trade: RealTrade
    held: Holding | None
    """What is left."""
    notes: list[str]


def _check(broker: Broker, fill: Fill, held: Holding | None, label: str, *, force: bool) -> None:
    try:
        broker.check_day(fill.day)
    except ValueError as error:
        korean = f"{fill.day}: {'아직 오지 않은 날' if fill.day > broker.today else '휴장일'}입니다."
        raise RefusedChangeError(f"{fill.day} {error}.", korean) from None
    if held is None:
        return
    if not force and (split := broker.unshown_split(held, broker.panel([fill.code]), fill.day)):
        raise RefusedChangeError(
            f"Your {held.quantity:,} of {label} at {held.cost:,.0f} look to be from before its split of {split}. "
            "Give the new totals with `holdings add --replace` first, or --force if they are right.",
            f"보유 수량과 평단이 {split}의 분할·병합 전 값으로 보입니다. holdings.csv를 먼저 고치세요.",
        )
    if fill.side == "sell" and fill.quantity > held.quantity:
        raise RefusedChangeError(
            f"You hold {held.quantity:,} of {label}, so {fill.quantity:,} cannot be sold.",
            f"보유 수량 {held.quantity:,}주보다 많이 팔 수 없습니다.",
        )
    if fill.side == "sell" and held.bought_on and fill.day < held.bought_on:
        raise RefusedChangeError(
            f"You bought {label} on {held.bought_on}, so it cannot be sold on {fill.day}.",
            f"매수일 {held.bought_on}보다 앞선 날에 팔 수 없습니다.",
        )


def trade(
    broker: Broker,
    side: Side,
    stock: str,
    quantity: int,
    price: float,
    day: date | None = None,
    *,
    stop: float | None = None,
    target: float | None = None,
    force: bool = False,
    seen: str | None = None,
) -> Traded:
    """Record a trade, by default of the last trading day, and change the holding to match.

    With `seen`, a `position_stamp`, a form that is sent twice is recorded once, and an outdated one is refused.
    """
    stocks, day = broker.stocks, day or broker.calendar.on_or_before(broker.today)
    levels = {name: level for name, level in (("stop", stop), ("target", target)) if level is not None}
    if not all(0 < figure < inf for figure in (quantity, price, *levels.values())):
        raise UsageError("Quantities and prices must be above 0.")
    with book_lock(stocks.home) as interrupted:
        book = StockFile(stocks, HOLDINGS)
        fill = Fill(day, book.code(stock, force=force or side == "sell"), side, quantity, price)
        held, label, name = book.held(fill.code), book.label(fill.code), book.typed_name(fill.code)
        if list(map(Fill.of, interrupted)) == [fill]:
            return Traded(interrupted[0], held, ["An interrupted command had made this trade. It is recorded once."])
        earlier = [each for each in recorded_trades(stocks.home) if each.code == fill.code]
        if seen is not None and seen != position_stamp(fill.code, held, earlier):
            if earlier and seen.startswith(f"{len(earlier) - 1}-") and Fill.of(earlier[-1]) == fill:
                return Traded(earlier[-1], held, [SENT_TWICE])
            raise StalePositionError
        if side == "sell":
            book.present(fill.code)
        _check(broker, fill, held, label, force=force)
        profit = broker.profit_krw(fill, held.cost, name) if held and side == "sell" else None
        left = after(held, fill)
        left = left and left.model_copy(update=levels)
        name, shares = stocks.name(fill.code) or name, left.quantity if left else 0
        made = as_trade(fill, earlier, name, profit, shares, imported=False)
        book.put(fill.code, left)
        book.file.save([made])
    close = stocks.far_close(fill.code, price)
    return Traded(made, left, [f"Check the price: {label} last closed at {close:,}."] if close else [])


class Profit(NamedTuple):
    """Of one stock, after tax and commission. What is unknown is None."""

    close: int | None
    open_krw: int | None
    """If it were all sold at the last close."""
    realised_krw: int | None


def realised_krw(trades: Iterable[RealTrade]) -> int | None:
    profits = [each.realised_krw for each in trades if each.side == "sell"]
    return None if None in profits else sum(filter(None, profits))


def profits(
    broker: Broker, holdings: Sequence[Holding], names: dict[str, str], trades: Sequence[RealTrade]
) -> list[Profit]:
    """Each holding's. `names` are those that the user typed."""
    panel = broker.panel([each.code for each in holdings]) if holdings and broker.stocks.last_day else None
    found = []
    for held in holdings:
        bar, open_krw = panel.last_bar(held.code, broker.today) if panel else None, None
        if (
            panel
            and bar
            and not broker.stocks.is_unknown(held.code)
            and not broker.unshown_split(held, panel, bar.date)
        ):
            sale = Fill(bar.date, held.code, "sell", held.quantity, bar.close)
            open_krw = broker.profit_krw(sale, held.cost, names.get(held.code, ""))
        realised = realised_krw(each for each in trades if each.code == held.code)
        found.append(Profit(bar.close if bar else None, open_krw, realised))
    return found
