"""One day in the life of a paper order or position."""

from datetime import date
from math import floor
from typing import Any

from schemas.ticks import TickGrid, round_down, round_up, tick_grid
from schemas.tracking import EventKind, Order, PaperTrade, Position, Signal
from tasks.tracking.draft import OpenBook, changed
from tasks.tracking.exits import stop_after_target, time_signal, touches, trail_signal, won
from warehouse.prices import Bar, Panel, Reset


def _whole_shares(shares: int, adjustment: float) -> int:
    return floor(round(shares / adjustment, 6))


def _grid(panel: Panel, code: str, day: date) -> TickGrid:
    return tick_grid(day, panel.market(panel.row_of[day], panel.column_of[code]))


def _adjusted_order(order: Order, adjustment: float, grid: TickGrid) -> Order:
    return changed(
        order,
        shares=_whole_shares(order.shares, adjustment),
        buy_limit=round_down(order.buy_limit * adjustment, grid),
        stop=round_down(order.stop * adjustment, grid),
        target=round_up(order.target * adjustment, grid),
    )


def _why_no_fill(order: Order, bar: Bar) -> str | None:
    if not bar.volume:
        return "거래 없음"
    if bar.reset is Reset.UNEXPLAINED:
        return "환산할 수 없는 권리 변동"
    if bar.locked_up:
        return "상한가 잠김"
    if bar.open > order.buy_limit:
        return f"시가 {won(bar.open)}, 매수 상한 {won(order.buy_limit)} 초과"
    if bar.open <= order.stop:
        return f"시가 {won(bar.open)}, 손절가 {won(order.stop)} 이하"
    return None if order.shares else "주식 병합으로 1주 미만"


def fill_or_lapse(draft: OpenBook, order: Order, panel: Panel) -> None:
    """An order is good for one open."""
    day = order.for_day
    del draft.orders[order.code]
    draft.trades[order.code] = PaperTrade(order=order, stock=draft.stocks[order.code])
    bar = panel.bar(order.code, day)
    if bar and bar.adjustment != 1:
        order = _adjusted_order(order, bar.adjustment, _grid(panel, order.code, day))
    obstacle = _why_no_fill(order, bar) if bar else "시세 없음"
    if obstacle or not bar:
        draft.log("lapse", order, day, f"미체결: {obstacle}", shares=order.shares)
        draft.count(lapses=1)
        return
    paid_krw = round(draft.costs.paid_krw(bar.open * order.shares))
    position = Position(
        code=order.code,
        name=order.name,
        entered_on=day,
        entry_price=bar.open,
        shares=order.shares,
        stop=order.stop,
        target=order.target,
        paid_krw=paid_krw,
        basis_krw=paid_krw,
        close=bar.close,
        close_day=day,
    )
    draft.amend(order.code, wait=None)
    draft.count(entries=1)
    reason = f"시가 {won(bar.open)} 체결"
    draft.log("buy", order, day, reason, price=bar.open, shares=order.shares, cash_krw=-paid_krw, entered_on=day)
    _trade(draft, position, bar, panel)


def _cash_in(
    draft: OpenBook, position: Position, kind: EventKind, day: date, reason: str, basis_krw: int, **figures: Any
) -> Position:
    """Book the event's cash against `basis_krw`. The position is as the event leaves it."""
    cash_krw = figures["cash_krw"]
    left = changed(position, basis_krw=position.basis_krw - basis_krw, received_krw=position.received_krw + cash_krw)
    draft.count(realised_krw=cash_krw - basis_krw)
    if not left.shares:
        figures["trade_return_pct"] = trade_return_pct = (left.received_krw / left.paid_krw - 1) * 100
        draft.count(closed=1, wins=int(trade_return_pct > 0), return_sum_pct=trade_return_pct)
    draft.log(kind, left, day, reason, entered_on=left.entered_on, **figures)
    return left


def _sell(draft: OpenBook, position: Position, shares: int, price: float, day: date, signal: Signal) -> Position:
    cash_krw = round(draft.costs.received_krw(price * shares, day))
    basis_krw = round(position.basis_krw * shares / position.shares)
    reason = f"{signal.reason}, {'전량' if shares == position.shares else '절반'} 매도"
    figures = {"price": round(price), "shares": shares, "cash_krw": cash_krw, "rule": signal.rule}
    left = changed(position, shares=position.shares - shares)
    return _cash_in(draft, left, "sell", day, reason, basis_krw, return_pct=(cash_krw / basis_krw - 1) * 100, **figures)


def _split(draft: OpenBook, position: Position, bar: Bar, grid: TickGrid) -> Position:
    """The fraction of a share is paid out at the base price, so the position is worth what it was."""
    factor = bar.adjustment
    shares = _whole_shares(position.shares, factor)
    fraction = max(position.shares / factor - shares, 0)
    after = changed(
        position,
        shares=shares,
        entry_price=position.entry_price * factor,
        stop=round_down(position.stop * factor, grid),
        target=position.target and round_up(position.target * factor, grid),
    )
    reason = f"권리 조정: {position.shares:,}주 → {shares:,}주, 손절가 {won(after.stop)}"
    basis_krw = round(position.basis_krw * fraction / (shares + fraction))
    figures = {"price": bar.base_price, "shares": shares, "cash_krw": round(fraction * bar.base_price)}
    return _cash_in(draft, after, "split", bar.date, reason, basis_krw, **figures)


def flag_exit(draft: OpenBook, position: Position, signal: Signal, day: date) -> Position:
    if position.exit_due:
        return position
    reason = f"{signal.reason}, 다음 시가 청산"
    draft.log("exit_due", position, day, reason, rule=signal.rule, entered_on=position.entered_on)
    return changed(position, exit_due=signal)


def _sell_at_levels(draft: OpenBook, position: Position, bar: Bar) -> Position:
    for signal, price in touches(bar, position.stop, position.target, position.entry_price):
        if bar.locked_down:
            return flag_exit(draft, position, changed(signal, reason=f"{signal.reason} (하한가 잠김)"), bar.date)
        if signal.rule == "target" and position.target:
            raised = stop_after_target(position.stop, position.target, position.entry_price) or position.stop
            position = changed(position, stop=round(raised), target=None)
            position = _sell(draft, position, (position.shares + 1) // 2, price, bar.date, signal)
        elif position.shares:
            position = _sell(draft, position, position.shares, price, bar.date, signal)
    return position


def _keep(draft: OpenBook, position: Position, day: date) -> None:
    if not position.shares:
        draft.positions.pop(position.code, None)
        return
    if position.age_days + 1 >= draft.rules.max_holding_days:
        position = flag_exit(draft, position, time_signal(day, draft.rules), day)
    draft.positions[position.code] = position


def _trade(draft: OpenBook, position: Position, bar: Bar, panel: Panel) -> None:
    if bar.volume and position.shares:
        due = position.exit_due
        if due and due.day < bar.date and not bar.locked_down:
            position = _sell(draft, position, position.shares, bar.open, bar.date, due)
        else:
            position = _sell_at_levels(draft, position, bar)
        trailing = position.shares and position.target is None
        if trailing and (signal := trail_signal(panel, position.code, bar, draft.rules)):
            position = flag_exit(draft, position, signal, bar.date)
    _keep(draft, position, bar.date)


def _without_bar(draft: OpenBook, position: Position, day: date, panel: Panel) -> None:
    if draft.calendar.shift(position.close_day, 1) == day:
        draft.log("no_bar", position, day, "시세 없음, 청산 규칙 확인 불가", entered_on=position.entered_on)
    # A day that the whole market lacks says nothing about this stock's listing.
    position = changed(position, days_without_bar=position.days_without_bar + (day in panel.row_of))
    if position.days_without_bar >= draft.rules.delisted_after_days:
        reason = f"{position.close_day:%m-%d} 이후 시세 없음, 가격 없이 정리"
        draft.log("write_off", position, day, reason, shares=position.shares, entered_on=position.entered_on)
        draft.count(written_off_krw=position.basis_krw)
        draft.trades.pop(position.code, None)
        position = changed(position, shares=0)
    _keep(draft, position, day)


def _close_unexplained(draft: OpenBook, position: Position, day: date) -> None:
    """What it became is unknown, so it leaves the book at its last close, and counts in no return."""
    cash_krw, reason = (
        position.shares * position.close,
        "환산할 수 없는 권리 변동, 직전 종가로 정리하고 수익률에서 제외",
    )
    draft.log(
        "write_off", position, day, reason, shares=position.shares, cash_krw=cash_krw, entered_on=position.entered_on
    )
    draft.count(realised_krw=cash_krw - position.basis_krw)
    del draft.positions[position.code]


def play_position(draft: OpenBook, position: Position, day: date, panel: Panel) -> None:
    position = changed(position, age_days=position.age_days + 1)
    bar = panel.bar(position.code, day)
    if bar is None:
        _without_bar(draft, position, day, panel)
        return
    if bar.reset is Reset.UNEXPLAINED:
        _close_unexplained(draft, position, day)
        return
    if bar.adjustment != 1:
        position = _split(draft, position, bar, _grid(panel, position.code, day))
    _trade(draft, changed(position, close=bar.close, close_day=day, days_without_bar=0), bar, panel)
