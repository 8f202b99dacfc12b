"""The book that each slot hands to the next. Prices are in today's shares: they follow splits."""

from datetime import date
from math import floor
from typing import Literal

from schemas.frozen import Frozen
from schemas.plans import KeptPlan, PriceReached
from schemas.slots import Slot
from schemas.user_files import Holding
from schemas.verdicts import RANK, Call

Stage = Literal["발견", "검증", "대기", "진입가능", "보유", "종료"]
ACTIVE_STAGES: tuple[Stage, ...] = ("대기", "진입가능", "보유")
ExitRule = Literal["stop", "target", "trail", "time", "red_flag", "dumping"]
EventKind = Literal[
    "wait", "wait_passed", "wait_expired", "wait_stopped",
    "order", "no_order", "cancel", "lapse",
    "buy", "sell", "exit_due", "split", "no_bar", "write_off", "void",
]  # fmt: skip
Action = Literal["SELL", "TRIM", "CHECK", "HOLD"]
ACTION_NAMES: dict[Action, str] = {"SELL": "매도", "TRIM": "절반 매도", "CHECK": "확인 필요", "HOLD": "보유"}


class Event(Frozen):
    """One change to the WAIT list or the paper book. The user's holdings make none."""

    kind: EventKind
    code: str
    name: str
    day: date
    reason: str
    price: int | None = None
    """Quoted, before costs."""
    shares: int | None = None
    """Ordered, bought, sold or written off; on a split, those held after it."""
    cash_krw: int = 0
    """The change in paper cash, costs included."""
    rule: ExitRule | None = None
    entered_on: date | None = None
    """With the code, it names the trade."""
    return_pct: float | None = None
    """On the shares sold, net of costs."""
    trade_return_pct: float | None = None
    """On the whole trade, net of costs. Only the event that ends a priced trade has it."""


class Wait(Frozen):
    since: date
    expires_on: date
    first_close: float
    first_stop: int | None
    priced_on: date | None = None
    """Its prices are in the shares of that day, so a split is followed even if its bar comes late."""


class Followed(Frozen):
    """A stock of a recent pool, with its last verdict and its stage on paper."""

    code: str
    name: str
    theme: str | None
    verdict: Call
    why: str
    """What set the verdict."""
    remedy: str
    """What would lift it."""
    decided_for: date
    """The open that the verdict was for."""
    has_all_domains: bool
    wait: Wait | None = None
    """It keeps running under a GO, so that a GO which is withdrawn does not reset it."""
    wait_spent: bool = False
    """Its WAIT expired or broke its stop. Only a PASS, a GO or a spell out of the pool allows another."""
    stopped_wait: Wait | None = None
    """One that a recent close ended, kept in case that close is corrected."""
    stage: Stage = "발견"
    previous_stage: Stage | None = None
    """Before this slot."""
    reason: str = ""
    trigger: str = ""
    kill: str = ""


class VerdictChange(Frozen):
    code: str
    name: str
    before: Call | None
    """None for a stock that is new to the pool."""
    after: Call
    reason: str

    @property
    def is_downgrade(self) -> bool:
        return self.before is not None and RANK[self.after] < RANK[self.before]


class Order(Frozen):
    code: str
    name: str
    for_day: date
    shares: int
    buy_limit: int
    stop: int
    target: int


class Signal(Frozen):
    """An exit rule that has fired."""

    rule: ExitRule
    day: date
    reason: str


class Position(Frozen):
    code: str
    name: str
    entered_on: date
    entry_price: float
    shares: int
    stop: int
    target: int | None
    """None once half has been sold there."""
    paid_krw: int
    """For all the shares first bought, costs included."""
    basis_krw: int
    """The part of that which belongs to the shares still held."""
    received_krw: int = 0
    close: int
    close_day: date
    age_days: int = 0
    """The N of D+N."""
    days_without_bar: int = 0
    exit_due: Signal | None = None
    """It is sold at the first open after the signal's day at which it can be."""

    @property
    def return_pct(self) -> float:
        """From the entry to the last close, before costs."""
        return (self.close / self.entry_price - 1) * 100


class PaperTrade(Frozen):
    """What it takes to play a recent order again, should one of its bars come late or be corrected."""

    order: Order
    stock: Followed
    flag: Signal | None = None
    """The exit that an analysis set, which no bar can tell."""
    events: tuple[Event, ...] = ()
    """Its fill or lapse, sales and splits."""
    fingerprint: int = 0
    """Of the bars that it has seen."""


class Lot(Frozen):
    """One line of the user's holdings, as the bars have left it."""

    entered: Holding
    """As the user wrote it. The next four fields have followed splits since."""
    quantity: float
    cost: float
    stop: float | None
    target: float | None
    first_seen: date | None = None
    played_through: date | None = None
    issued_share: float = 1
    """Of `quantity`. The rest is the worth of rights to new shares, which cannot be sold yet."""
    target_reached: bool = False
    split_on: date | None = None
    """A split that the user's entry does not show yet."""
    unexplained_on: date | None = None
    """A corporate action that could not be followed. It stands until the user edits the holding."""
    doubts: dict[str, date] = {}
    """By field, a corporate action that the price seems to be older than. It is not used."""
    replaced: dict[str, float] = {}
    """By field, what the user has typed over since the stock last traded."""
    signals: tuple[Signal, ...] = ()
    """Each stands until the user edits the holding."""

    @property
    def code(self) -> str:
        return self.entered.code

    @property
    def held_from(self) -> date:
        """No exit rests on a fact from before it."""
        return self.entered.bought_on or self.first_seen or date.max

    @property
    def shares(self) -> int:
        """Those that can be sold."""
        return floor(round(self.quantity * self.issued_share, 6))

    @property
    def is_converted_early(self) -> bool:
        """The user has restated it for a split that has not come: other shares, for the same money."""
        quantity, cost = self.replaced.get("quantity"), self.replaced.get("cost")
        if not (quantity and cost):
            return False
        return abs(cost / self.cost - 1) > 0.05 and abs(quantity * cost / self.cost - self.quantity) <= 1

    @property
    def is_unclear(self) -> bool:
        """Its figures may not be in today's shares, so it has no return and gives no order."""
        return self.unexplained_on is not None or self.is_converted_early

    def trusted(self, price: str) -> float | None:
        """Its "cost", "stop" or "target", unless that is in doubt."""
        return None if self.is_unclear or price in self.doubts else getattr(self, price)


class Edit(Frozen):
    """A line as one slot found it, new or changed."""

    holding: Holding
    seen_on: date
    after: date
    """The last close of the slot before."""
    through: date
    """The slot's own."""
    answers: tuple[ExitRule, ...] = ()
    """The signals that the user had been shown."""


class HoldingOrder(Frozen):
    """What the user would give their broker."""

    side: Literal["sell"] = "sell"
    kind: Literal["market", "stop", "limit"]
    """At the open; once the price falls to `price`; or at `price` or better."""
    shares: int
    price: int
    """Of a market order, the last close."""
    on: date | None
    """The open that it is for. None while the stock does not trade: then the first at which it does."""


class HoldingStatus(Lot):
    """One of the user's holdings. Nothing is ever sold for them."""

    name: str
    is_etf: bool = False
    is_watched: bool = True
    """Not in a backfill, if nothing says that it was held at the time."""
    origin: Lot | None = None
    edits: tuple[Edit, ...] = ()
    """Each slot plays it again from `origin` through these, so that late and corrected bars count."""
    correction: str | None = None
    """How such a bar has changed what the last slot said."""
    close: int | None = None
    close_day: date | None = None
    out_of_noise: float | None = None
    """A price under its recent low, and two usual days' ranges or more under the close."""
    next_open: date | None = None
    """None while it does not trade."""
    red_flag: bool | None = None
    """As last known."""
    supervised_on: date | None = None
    """When the user was first told that it is a 관리종목."""
    was_undumped: bool = False
    """Its flows have been seen to be no 폭탄, so one that they turn into is new."""
    dumped_through: date | None = None
    """The last day of the flows that were last a 폭탄."""
    faded: Signal | None = None
    """A signal from flows whose cause has gone."""
    cautions: tuple[str, ...] = ()
    """What the user should check before relying on it."""
    notes: tuple[str, ...] = ()
    """What they should know, though it asks nothing of them."""
    action: Action = "HOLD"
    reason: str = ""
    higher_stop: int | None = None
    """On offer to a winner. The user's own stop applies until they change it."""
    orders: tuple[HoldingOrder, ...] = ()
    """Those that carry out the action. A CHECK has none."""

    @property
    def is_priced_before_purchase(self) -> bool:
        return (self.close_day or date.max) < (self.entered.bought_on or date.min)

    @property
    def return_pct(self) -> float | None:
        """On cost, before the costs of selling."""
        return (self.close / cost - 1) * 100 if self.close and (cost := self.trusted("cost")) else None

    @property
    def stop_distance_pct(self) -> float | None:
        """The move from the close to the stop: negative while the stop lies below."""
        return (stop / self.close - 1) * 100 if self.close and (stop := self.trusted("stop")) else None


class FollowedLimitUp(Frozen):
    code: str
    name: str
    day: date
    grade: str


class Totals(Frozen):
    """Of the paper book since it began, net of costs."""

    cash_flow_krw: int = 0
    realised_krw: int = 0
    entries: int = 0
    lapses: int = 0
    closed: int = 0
    wins: int = 0
    return_sum_pct: float = 0
    written_off_krw: int = 0
    """The cost of positions whose bars ended. It is out of equity, and in no return."""

    @property
    def mean_return_pct(self) -> float | None:
        return self.return_sum_pct / self.closed if self.closed else None


class Book(Frozen):
    """`Book()` is an empty one. Lists are in order of code; limit-ups and events, of time."""

    settled_through: date | None = None
    recorded: tuple[date, Slot] | None = None
    capital_krw: int = 0
    """The setting, or what the book has already committed if that is more."""
    stocks: tuple[Followed, ...] = ()
    orders: tuple[Order, ...] = ()
    positions: tuple[Position, ...] = ()
    trades: tuple[PaperTrade, ...] = ()
    holdings: tuple[HoldingStatus, ...] = ()
    limit_ups: tuple[FollowedLimitUp, ...] = ()
    plans: tuple[KeptPlan, ...] = ()
    reached: tuple[PriceReached, ...] = ()
    """Plans that the latest bars have come to. They stay until the next close."""
    totals: Totals = Totals()
    events: tuple[Event, ...] = ()
    """This slot's."""
    verdict_changes: tuple[VerdictChange, ...] = ()
    """This slot's: those to or from GO or WAIT, and any of a stock that is held."""

    @property
    def waiting(self) -> list[Followed]:
        """The WAIT list. Each has a `wait`."""
        return [each for each in self.stocks if each.stage == "대기"]

    @property
    def stage_changes(self) -> list[Followed]:
        """This slot's moves into or out of 대기, 진입가능 and 보유."""
        return [
            each
            for each in self.stocks
            if each.stage != each.previous_stage
            and (each.stage in ACTIVE_STAGES or each.previous_stage in ACTIVE_STAGES)
        ]

    @property
    def cash_krw(self) -> int:
        return self.capital_krw + self.totals.cash_flow_krw

    @property
    def equity_krw(self) -> int:
        """Cash, and positions at their last close."""
        return self.cash_krw + sum(each.shares * each.close for each in self.positions)

    def codes(self) -> set[str]:
        """Whose bars settling it reads."""
        traded = [each.order for each in self.trades]
        groups = self.stocks, self.orders, self.positions, self.holdings, traded
        return {each.code for group in groups for each in group}

    def followed_codes(self) -> list[str]:
        """What must be in the pool."""
        active = {each.code for each in self.stocks if each.stage in ACTIVE_STAGES}
        return sorted(active | {each.code for each in self.holdings})
