"""Playing the bars that have come since the book was last settled."""

from bisect import bisect_right
from collections.abc import Sequence
from datetime import date

from schemas.calendar import DAY, Calendar
from schemas.errors import SihwangError
from schemas.rules import RuleSet
from schemas.ticks import round_down
from schemas.tracking import Book, Followed, Wait
from schemas.user_files import Holding
from tasks.tracking.draft import RESETTLED_DAYS, OpenBook, changed
from tasks.tracking.exits import won
from tasks.tracking.holdings import settle_holdings
from tasks.tracking.lots import LotPlayer
from tasks.tracking.paper import fill_or_lapse, play_position
from tasks.tracking.plans import adjustment_since, play_plans
from tasks.tracking.resettling import resettle_trades, seal_trades
from warehouse.prices import Panel


def _play_wait(draft: OpenBook, stock: Followed, wait: Wait, day: date, panel: Panel) -> None:
    bar = panel.bar(stock.code, day)
    if bar:
        factor = adjustment_since(panel, draft.calendar, stock.code, wait.priced_on, day)
        stop = round_down(wait.first_stop * factor) if wait.first_stop and factor != 1 else wait.first_stop
        wait = changed(wait, first_stop=stop, first_close=wait.first_close * factor, priced_on=day)
        draft.amend(stock.code, wait=wait)
    if bar and wait.first_stop and bar.close < wait.first_stop:
        reason = f"종가 {won(bar.close)}, 최초 손절가 {won(wait.first_stop)} 하회"
        draft.log("wait_stopped", stock, day, reason, price=bar.close)
        draft.amend(stock.code, stopped_wait=wait)
    elif day >= wait.expires_on:
        reason = f"WAIT 만료 ({wait.since:%m-%d}부터 {draft.calendar.days_since(wait.since, day)}거래일)"
        draft.log("wait_expired", stock, day, reason, price=bar.close if bar else None)
    else:
        return
    draft.amend(stock.code, wait=None, wait_spent=True)


def _resettle_wait(draft: OpenBook, stock: Followed, through: date, panel: Panel) -> None:
    """A correction of the last close that it saw may end a WAIT, or bring it back."""
    wait = stock.wait or stock.stopped_wait
    if not (wait and wait.first_stop and (seen := wait.priced_on) and seen > wait.since):
        return
    if draft.calendar.days_since(seen, through) >= RESETTLED_DAYS:
        draft.amend(stock.code, stopped_wait=None)
    elif (bar := panel.bar(stock.code, seen)) and (bar.close < wait.first_stop) == bool(stock.wait):
        if not stock.wait:
            draft.log(
                "wait", stock, seen, f"시세 정정으로 추적 재개: {seen:%m-%d} 종가 {won(bar.close)}", price=bar.close
            )
            draft.amend(stock.code, wait=wait, wait_spent=False, stopped_wait=None)
        for day in draft.calendar.days(seen, through):
            if running := draft.stocks[stock.code].wait:
                _play_wait(draft, stock, running, day, panel)


def _play_day(draft: OpenBook, day: date, panel: Panel) -> None:
    for code in sorted(draft.positions):
        play_position(draft, draft.positions[code], day, panel)
    for order in [each for each in draft.orders.values() if each.for_day <= day]:
        fill_or_lapse(draft, order, panel)
    for stock in list(draft.stocks.values()):
        if stock.wait and stock.wait.since < day:
            _play_wait(draft, stock, stock.wait, day, panel)


def _for_a_new_slot(book: Book) -> Book:
    stocks = tuple(
        each if each.previous_stage == each.stage else changed(each, previous_stage=each.stage) for each in book.stocks
    )
    return changed(book, stocks=stocks, events=(), verdict_changes=())


def settle(
    book: Book,
    panel: Panel,
    through: date,
    holdings: Sequence[Holding],
    rules: RuleSet,
    calendar: Calendar,
    *,
    today: date | None = None,
    in_backfill: bool = False,
) -> Book:
    """Begin a slot that runs `today`, by default the day of its close. Last days whose bars have not come can wait."""
    start = book.settled_through
    if start and through < start:
        raise SihwangError(f"The book is settled through {start}, so it cannot serve {through}. Use an earlier book.")
    draft = OpenBook(_for_a_new_slot(book), rules, calendar)
    if start:
        resettle_trades(draft, start, panel, rules)
        for stock in list(draft.stocks.values()):
            _resettle_wait(draft, stock, start, panel)
    rows = bisect_right(panel.days, through)
    end = max(filter(None, (start, panel.days[rows - 1] if rows else None)), default=None)
    if start is None and book.recorded:
        start = calendar.price_day(book.recorded[1], book.recorded[0])
    days = calendar.days(start + DAY, end) if start and end else []
    for day in days:
        _play_day(draft, day, panel)
    reached = play_plans(draft, days, panel)
    if end and draft.trades:
        seal_trades(draft, end, panel)
    player = LotPlayer(panel, rules.tracking, calendar)
    statuses = settle_holdings(book.holdings, holdings, player, through, today or through, in_backfill=in_backfill)
    return draft.finish(settled_through=end, holdings=statuses, reached=reached)
