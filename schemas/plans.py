"""A stock's plan in prices. It says when to look again, and is never an order."""

from datetime import date
from typing import Literal

from schemas.facts import Measure, show
from schemas.frozen import Frozen


class Plan(Frozen):
    buy_at: int | None = None
    """The highest price at which R:R would be enough. None if the stock swings too widely for a stop at any."""
    breakout_at: int
    dead_below: int | None = None
    """The stop of a purchase at `buy_at`, or else the 10-day low."""

    @property
    def text(self) -> str:
        parts = ("매수권 {} 이하", self.buy_at), ("돌파 {}", self.breakout_at), ("무효 {} 미만", self.dead_below)
        return " · ".join(words.format(show(price, Measure.PRICE)) for words, price in parts if price)

    @property
    def triggers(self) -> str:
        """For where a WAIT's own stop is printed, which a second price would contradict."""
        return self.model_copy(update={"dead_below": None}).text


class KeptPlan(Frozen):
    code: str
    name: str
    plan: Plan
    made_on: date
    awaits_dip: bool
    """It was made above its buying price, so coming down to that is news."""
    priced_on: date
    """Its prices are in the shares of that day."""


class PriceReached(Frozen):
    code: str
    name: str
    kind: Literal["dip", "breakout"]
    price: int
    close: int
    day: date
    made_on: date

    @property
    def text(self) -> str:
        price, close = show(self.price, Measure.PRICE), show(self.close, Measure.PRICE)
        what = f"매수권 {price} 도달" if self.kind == "dip" else f"{price} 돌파"
        return f"{self.made_on:%m-%d} 계획의 {what} ({self.day:%m-%d} 종가 {close})"
