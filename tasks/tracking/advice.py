"""What the user should do about a holding: its action, the reason, and the orders that carry it out."""

import re
from collections.abc import Collection, Sequence
from datetime import date

from schemas.calendar import Calendar
from schemas.etfs import round_down_etf
from schemas.facts import UNKNOWN
from schemas.ticks import round_down, round_up
from schemas.tracking import Action, HoldingOrder, HoldingStatus
from tasks.features.published import Published
from tasks.news.stamps import has_a_time
from tasks.tracking.candidate import Candidate
from tasks.tracking.draft import changed
from tasks.tracking.etfs import NOT_COVERED
from tasks.tracking.exits import analysis_signals, red_flag_text, won
from tasks.tracking.lots import cleared, signalled

_FLOW_DAYS = 5
"""A 폭탄 is read from this many days, and its signal fades after as many without one."""
_STORY_DAYS = 5
"""A grave story calls for a look for this long. After that it is only named."""
_BEFORE, _SAME_DAY = "매수 전", "매수 당일"
_ONLY_SUPERVISED = re.compile(r"관리종목[^;]*")
_LEAST_RAISE = 1.01
"""Or a rising stock would ask for an edit every day."""


def _on_a_tick(status: HoldingStatus, price: float) -> int:
    return round_down_etf(price) if status.is_etf else round_down(price)


def _higher_stop(status: HoldingStatus) -> int | None:
    """Up by one risk or more: out of the daily noise, a risk or more from the close, and never at a loss."""
    cost, stop, close = status.trusted("cost"), status.trusted("stop"), status.close
    if not (cost and stop and close and status.out_of_noise) or close - cost < max(cost - stop, 1):
        return None
    offer = max(_on_a_tick(status, min(status.out_of_noise, close - (cost - stop))), round_up(cost))
    return offer if stop * _LEAST_RAISE <= offer < close else None


def _orders(status: HoldingStatus, action: Action) -> tuple[HoldingOrder, ...]:
    if (
        action == "CHECK"
        or not (status.close and status.shares and status.is_watched)
        or status.is_priced_before_purchase
    ):
        return ()
    shares, half, on = status.shares, (status.shares + 1) // 2, status.next_open
    now = {"SELL": shares, "TRIM": half}.get(action, 0)
    orders = [HoldingOrder(kind="market", shares=now, price=status.close, on=on)]
    if stop := status.trusted("stop"):
        orders.append(HoldingOrder(kind="stop", shares=shares - now, price=_on_a_tick(status, stop), on=on))
    if not (now or status.target_reached) and (target := status.trusted("target")):
        orders.append(HoldingOrder(kind="limit", shares=half, price=_on_a_tick(status, target), on=on))
    return tuple(each for each in orders if each.shares)


def advised(
    status: HoldingStatus, cautions: Sequence[str] = (), notes: Sequence[str] = (), bad_news: Sequence[str] = ()
) -> HoldingStatus:
    """Bad news calls for a look, but puts no figure in doubt, so the stop's order stands."""
    signals = () if status.is_unclear else sorted(status.signals, key=lambda each: each.day)
    sells = [each for each in signals if each.rule != "target"]
    cautions = [*status.cautions, *cautions]
    if status.faded and not sells:
        cautions.append(f"{status.faded.day:%m-%d} {status.faded.reason} 신호는 원인이 사라짐, 계속 보유할지 확인")
    action: Action = "SELL" if sells else "TRIM" if signals else "CHECK" if cautions else "HOLD"
    # One clause, since the header prints only the first, and a stop that is hit later is news.
    words = [", ".join(f"{each.day:%m-%d} {each.reason}" for each in sells or signals)] * bool(signals)
    words += ["보유 내역을 고칠 때까지 유지"] * bool(signals) + cautions + ["손절가 미설정"] * (status.stop is None)
    orders = _orders(status, action)
    words += bad_news
    action = "CHECK" if bad_news and action == "HOLD" else action
    higher_stop = _higher_stop(status) if action == "HOLD" and orders else None
    offer = [f"손절가 {won(higher_stop)}으로 상향 제안"] if higher_stop else []
    early = ["매수 전 종가 기준"] * status.is_priced_before_purchase
    reason = "; ".join([*(words or ["청산 신호 없음"]), *offer, *early, *status.notes, *notes])
    return changed(status, action=action, reason=reason, higher_stop=higher_stop, orders=orders)


def _after_flows(status: HoldingStatus, is_dumped: bool | None, through: date, calendar: Calendar) -> HoldingStatus:
    standing = next((each for each in status.signals if each.rule == "dumping"), None)
    if is_dumped:
        return changed(status, dumped_through=through, faded=None if standing else status.faded)
    if is_dumped is None:
        return status
    if standing and calendar.days_since(status.dumped_through or standing.day, through) >= _FLOW_DAYS:
        status = changed(cleared(status, "dumping"), faded=standing)
    return changed(status, was_undumped=True)


def unknown_note(candidate: Candidate, named_already: Collection[str] = ()) -> list[str]:
    """The last clause of a holding's reason, if an exit rule could not be checked."""
    lacking = candidate.red_flag_lacks, "수급" if candidate.is_dumped is None else None
    unknown = [name for name in lacking if name and name not in named_already]
    return [f"{'·'.join(unknown)} {UNKNOWN}"] * bool(unknown)


def _against_purchase(item: Published, bought_on: date | None, calendar: Calendar) -> str:
    """The hour of a purchase is unknown, so news of that session calls for a look only until the next has closed."""
    if not bought_on or item.seen_on > bought_on:
        return ""
    at = item.known_at if item.known_at and has_a_time(item.known_at) else None
    if item.seen_on < bought_on or (at and at < calendar.opens_at(bought_on)):
        return _BEFORE
    return "" if at and at >= calendar.closes_at(bought_on) else _SAME_DAY


def record_holding(status: HoldingStatus, candidate: Candidate | None, day: date, calendar: Calendar) -> HoldingStatus:
    """A red flag or a 폭탄 sells only if it came about while the stock was held. Any other is named."""
    if candidate is None:
        return advised(status, notes=[NOT_COVERED if status.is_etf else f"공시·수급 {UNKNOWN}"])
    flows_through = candidate.flows_through or day
    since_held = flows_through > status.held_from
    all_since_held = calendar.shift(flows_through, 1 - _FLOW_DAYS) >= status.held_from
    dumping_is_new = all_since_held or (since_held and status.was_undumped)
    signals = analysis_signals(candidate, day, red_flag_is_new=status.red_flag is False, dumping_is_new=dumping_is_new)
    status = _after_flows(signalled(status, signals), candidate.is_dumped, flows_through, calendar)
    # On the morning of a purchase, a filing may yet come before it.
    if candidate.red_flag is not None and not status.is_priced_before_purchase:
        status = changed(status, red_flag=candidate.red_flag)
    fired, cautions, notes = {each.rule for each in status.signals}, list[str](), list[str]()
    if candidate.red_flag and ("red_flag" not in fired or status.is_unclear):
        # A stock stays 관리종목 for months. Once the holder has been told, it is only named.
        only_supervised = _ONLY_SUPERVISED.fullmatch(candidate.red_flag_detail or "")
        status = changed(status, supervised_on=(status.supervised_on or day) if only_supervised else None)
        (notes if (status.supervised_on or day) < day else cautions).append(red_flag_text(candidate))
    if candidate.is_dumped and "dumping" not in fired:
        (cautions if since_held else notes).append("보유 전부터의 수급 폭탄")
    bad_news = list[str]()
    # Stories on a share issue run for weeks after its filing.
    filed = {each.topic for each in candidate.bad_news if each.kind == "공시"}
    events = (each for each in candidate.bad_news if each.kind != "뉴스" or each.topic not in filed)
    newest = {each.kind: each for each in sorted(events, key=lambda each: each.seen_on)}
    for item in sorted(newest.values(), key=lambda each: each.seen_on, reverse=True):
        text = f"{item.kind} 악재: {item.text} ({item.seen_on:%m-%d})"
        when, age = _against_purchase(item, status.entered.bought_on, calendar), calendar.days_since(item.seen_on, day)
        text = f"{when} {text}".lstrip()
        if when == _BEFORE or (when == _SAME_DAY and age > 1) or (item.kind == "뉴스" and age >= _STORY_DAYS):
            notes.append(text)
        elif not (item.kind == "공시" and candidate.red_flag):
            bad_news.append(text)
    return advised(status, cautions, notes + unknown_note(candidate), bad_news)
