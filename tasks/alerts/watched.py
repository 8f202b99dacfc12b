"""What a day's checks watch: the holdings as they stand now, and the last live report's GOs and signals."""

from collections import Counter
from datetime import date, datetime
from hashlib import sha256
from typing import Literal

from schemas.frozen import Frozen
from schemas.inputs import Carry
from schemas.slots import Slot
from schemas.tables.etfs import ETF_BARS
from schemas.tables.korea import BARS, company_code
from schemas.tracking import Book, HoldingStatus
from tasks import tracking
from tasks.features.market_features import LOOKBACK_DAYS
from tasks.tracking.etfs import mark_etfs
from tasks.user_files.setup import Setup
from warehouse.batches import highest_batch
from warehouse.etfs import with_etfs
from warehouse.filings import filings_of
from warehouse.queries import standing
from warehouse.queries.standing import LiveRun

LevelName = Literal["stop", "target"]


class WatchedLevel(Frozen):
    price: float
    since_the_open: bool
    """It stood before the open. If not, the day's low or high may have come before it."""


class WatchedStock(Frozen):
    """A holding, or with a buy limit, a GO."""

    code: str
    name: str
    close: int | None
    """The last stored one, in whose shares the levels are. None if they were set today, in today's."""
    levels: dict[LevelName, WatchedLevel]
    cost: float | None = None
    shares: int = 0
    buy_limit: int | None = None
    is_etf: bool = False
    is_unconfirmed: bool = False
    """Yesterday's close is not stored, so a split cannot be ruled out."""


class WatchedSignal(Frozen):
    id: str
    theme: str
    codes: tuple[str, ...]
    direction: Literal["up", "down"]


class Watched(Frozen):
    fingerprint: str = ""
    stocks: tuple[WatchedStock, ...] = ()
    signals: tuple[WatchedSignal, ...] = ()
    known_filings: dict[str, int] = {}
    """How many of each `filing_event` the last report saw."""


def filing_event(code: str, filed_on: date, kind: str) -> str:
    """Sources number and word one filing differently, but agree on these."""
    return f"filing {company_code(code)} {filed_on} {kind}"


def _levels(status: HoldingStatus, reported: HoldingStatus | None) -> dict[LevelName, WatchedLevel]:
    """Less any that the report has already called touched. Once it has called the stop, none is left."""

    def stood(name: LevelName) -> bool:
        return reported is not None and getattr(reported.entered, name) == getattr(status.entered, name)

    called = {each.rule for each in reported.signals} if reported else set()
    if "stop" in called and stood("stop"):
        return {}
    names: list[LevelName] = ["stop"] if status.target_reached else ["stop", "target"]
    return {
        name: WatchedLevel(price=price, since_the_open=stood(name)) for name in names if (price := status.trusted(name))
    }


def _holding(status: HoldingStatus, reported: HoldingStatus | None, today: date, yesterday: date) -> WatchedStock:
    bought_today = status.entered.bought_on == today
    return WatchedStock(
        code=status.code,
        name=status.name,
        close=None if bought_today else status.close,
        levels=_levels(status, None if bought_today else reported),
        cost=status.trusted("cost"),
        shares=status.shares,
        is_etf=status.is_etf,
        is_unconfirmed=not bought_today and status.close_day != yesterday,
    )


def _holdings(setup: Setup, book: Book, today: date, now: datetime) -> list[WatchedStock]:
    """Settled as the next report will settle them, so that edits and splits are read alike."""
    calendar, user_files = setup.calendar, setup.user_files.with_stand_ins(each.entered for each in book.holdings)
    holdings = [each for each in user_files.holdings if not each.bought_on or each.bought_on <= today]
    if not holdings:
        return []
    view, yesterday = setup.history().as_of(now), calendar.shift(today, -1)
    stocks = view.panel(calendar.shift(yesterday, -LOOKBACK_DAYS), yesterday)
    panel = with_etfs(view, stocks, book.codes() | {each.code for each in holdings})
    settled = tracking.settle(book, panel, yesterday, holdings, setup.rules, calendar, today=today)
    reported = {each.code: each for each in book.holdings}
    statuses = mark_etfs(settled, stocks, panel, user_files.etfs).holdings
    return [_holding(each, reported.get(each.code), today, yesterday) for each in statuses]


def _gos(setup: Setup, run: LiveRun) -> list[WatchedStock]:
    found = []
    for go in standing.gos_of(setup.home, run):
        prices: dict[LevelName, int | None] = {"stop": go["sl"], "target": go["tp"]}
        levels = {name: WatchedLevel(price=price, since_the_open=True) for name, price in prices.items() if price}
        found.append(
            WatchedStock(code=go["code"], name=go["name"], close=go["close"], buy_limit=go["buy_limit"], levels=levels)
        )
    return found


def _known_filings(setup: Setup, run: LiveRun, stocks: list[WatchedStock], since: date) -> dict[str, int]:
    view = setup.history(run["batch"]).as_of(run["cutoff"])
    rows = (row for code in {company_code(each.code) for each in stocks} for row in filings_of(view, code))
    return Counter(filing_event(row.code, row.filed_on, row.kind) for row in rows if row.filed_on >= since)


def read_watched(setup: Setup, today: date, now: datetime, before: Watched) -> Watched:
    """Reading the bars is most of a check's work, so `before` serves until a holding, a bar or the report changes."""
    run, calendar = standing.last_live_run(setup.home), setup.calendar
    bars = highest_batch(setup.home, BARS, ETF_BARS)
    fingerprint = sha256(repr((run, setup.user_files, bars)).encode()).hexdigest()
    if fingerprint == before.fingerprint:
        return before
    book = Carry.model_validate_json(standing.carry_json(setup.home, run)).book if run else Book()
    stocks, signals = _holdings(setup, book, today, now), []
    if run and calendar.predicted_day(Slot(run["slot"]), run["date"]) == today:
        stocks += _gos(setup, run)
        signals = [WatchedSignal.model_validate(each) for each in standing.signals_of(setup.home, run)]
    known = _known_filings(setup, run, stocks, calendar.shift(today, -1)) if run else {}
    return Watched(fingerprint=fingerprint, stocks=tuple(stocks), signals=tuple(signals), known_filings=known)
