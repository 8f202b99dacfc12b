"""Taking a slot's verdicts into the book."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date

from schemas.agents import DOMAIN_NAMES
from schemas.calendar import Calendar
from schemas.errors import SihwangError
from schemas.rules import RuleSet
from schemas.slots import Slot
from schemas.tracking import ACTIVE_STAGES, Book, Followed, Order, VerdictChange, Wait
from schemas.user_files import Holding
from schemas.verdicts import CALL_NAMES, RANK
from tasks.tracking.advice import record_holding
from tasks.tracking.candidate import Candidate, shares_for
from tasks.tracking.draft import OpenBook, changed
from tasks.tracking.exits import analysis_signals, won
from tasks.tracking.paper import flag_exit
from tasks.tracking.plans import keep_plan


@dataclass(frozen=True)
class _Days:
    today: date
    last_close: date
    next_open: date
    wait_expiry: date


def _listed(texts: Iterable[str]) -> str:
    return ", ".join(list(dict.fromkeys(texts))[:3])


def _with_verdict(before: Followed | None, candidate: Candidate, next_open: date) -> Followed:
    verdict = candidate.verdict
    binding = [reason for reason in candidate.own_blockers if reason.effect == verdict.verdict]
    fields = {
        "code": verdict.code,
        "name": verdict.name,
        "theme": candidate.theme or (before.theme if before else None),
        "verdict": verdict.verdict,
        "why": _listed(reason.text for reason in binding) or candidate.why,
        "remedy": _listed(reason.remedy for reason in binding) or _listed(candidate.remedies) or "GO 재판정",
        "decided_for": next_open,
        "has_all_domains": len(candidate.analysis.results) == len(DOMAIN_NAMES),
    }
    return changed(before, **fields) if before else Followed.model_validate(fields)


def _verdict_change(before: Followed | None, after: Followed, is_held: bool) -> VerdictChange | None:
    was = before.verdict if before else None
    if was == after.verdict or not ({was, after.verdict} & {"GO", "WAIT"} or (before and is_held)):
        return None
    reason = f"해소: {before.why}" if before and RANK[after.verdict] > RANK[before.verdict] else after.why
    return VerdictChange(code=after.code, name=after.name, before=was, after=after.verdict, reason=reason)


def _update_wait(draft: OpenBook, stock: Followed, candidate: Candidate, days: _Days) -> None:
    """A stock with no verdict keeps its place, since nothing is known against it."""
    if stock.verdict in ("GO", "PASS") and stock.wait_spent:
        draft.amend(stock.code, wait_spent=False, stopped_wait=None)
    elif stock.verdict == "PASS" and stock.wait:
        draft.log("wait_passed", stock, days.today, f"PASS 전환: {stock.why}", price=candidate.close)
        draft.amend(stock.code, wait=None)
    elif stock.verdict == "WAIT" and not (stock.wait or stock.wait_spent):
        stop = round(candidate.chart.sl) if candidate.chart.sl else None
        wait = Wait(since=days.last_close, expires_on=days.wait_expiry, first_close=candidate.close, first_stop=stop)
        draft.log("wait", stock, days.today, stock.why, price=candidate.close)
        draft.amend(stock.code, wait=changed(wait, priced_on=days.last_close))


def _committed_krw(draft: OpenBook) -> int:
    """The capital that is spent, or reserved for orders at their worst price."""
    reserved_krw = sum(round(draft.costs.paid_krw(each.buy_limit * each.shares)) for each in draft.orders.values())
    return reserved_krw - draft.totals.cash_flow_krw


def _place_order(
    draft: OpenBook, candidate: Candidate, replaced: Order | None, capital_krw: int, rules: RuleSet, days: _Days
) -> None:
    verdict, chart, wanted = candidate.verdict, candidate.chart, shares_for(candidate, capital_krw, rules)
    if not (wanted and chart.buy_limit and chart.sl and chart.tp):
        known = chart.buy_limit and chart.sl and chart.tp and candidate.adv20_krw
        cause = "한도 내 수량 1주 미만" if known else "가격 기준 또는 거래대금 미확인"
        draft.log("no_order", verdict, days.today, f"모의 주문 없음: {candidate.size_note or cause}")
        return
    free_krw = capital_krw - _committed_krw(draft)
    shares = min(wanted, int(free_krw // draft.costs.paid_krw(chart.buy_limit)))
    if shares < 1:
        draft.log("no_order", verdict, days.today, "모의 주문 없음: 현금 부족")
        return
    draft.orders[verdict.code] = order = Order(
        code=verdict.code,
        name=verdict.name,
        for_day=days.next_open,
        shares=shares,
        buy_limit=chart.buy_limit,
        stop=round(chart.sl),
        target=round(chart.tp),
    )
    if order != replaced:
        reason = f"{verdict.summary}, {won(order.buy_limit)} 이하 {shares:,}주 주문"
        reason += " (현금 부족으로 축소)" if shares < wanted else ""
        draft.log("order", order, days.today, reason, price=order.buy_limit, shares=shares)


def _forget_stale(draft: OpenBook, days: _Days) -> None:
    """A last verdict is kept for a day, since the morning's pool may be smaller, and a spent WAIT for longer."""
    recent = draft.calendar.shift(days.next_open, -1)
    spell = draft.calendar.shift(days.next_open, -draft.rules.wait_days)
    draft.stocks = {
        code: stock
        for code, stock in draft.stocks.items()
        if stock.decided_for >= (spell if stock.wait_spent else recent)
        or stock.stage in ACTIVE_STAGES
        or stock.previous_stage in ACTIVE_STAGES
    }


def _check(book: Book, candidates: Sequence[Candidate], holdings: Sequence[Holding], day: date, slot: Slot) -> None:
    if book.recorded and (book.recorded[0], book.recorded[1].order) > (day, slot.order):
        raise SihwangError(f"The book already holds {book.recorded[1]} of {book.recorded[0]}. Use an earlier book.")
    if len({each.code for each in candidates}) < len(candidates):
        raise ValueError("A stock has one verdict per slot.")
    if Counter(holdings) != Counter(each.entered for each in book.holdings):
        raise ValueError("The book must first be settled with the same holdings.")


def apply_verdicts(
    book: Book,
    candidates: Sequence[Candidate],
    *,
    day: date,
    slot: Slot,
    holdings: Sequence[Holding],
    capital_krw: int,
    rules: RuleSet,
    calendar: Calendar,
) -> Book:
    """End a slot that `settle` began. When cash is short, the higher score is served first."""
    _check(book, candidates, holdings, day, slot)
    last_close = calendar.price_day(slot, day)
    if book.settled_through and book.settled_through > last_close:
        raise SihwangError(f"The book has seen {book.settled_through}, after {slot} of {day}. Use an earlier book.")
    days = _Days(
        day, last_close, calendar.predicted_day(slot, day), calendar.shift(last_close, rules.tracking.wait_days)
    )
    draft = OpenBook(book, rules, calendar)
    by_code = {each.code: each for each in sorted(candidates, key=lambda each: each.code)}
    held = {each.code for each in holdings} | draft.positions.keys()
    changes, entries = list(book.verdict_changes), []
    for code, candidate in by_code.items():
        before = draft.stocks.get(code)
        draft.stocks[code] = stock = _with_verdict(before, candidate, days.next_open)
        if change := _verdict_change(before, stock, code in held):
            changes.append(change)
        keep_plan(draft, candidate, last_close)
        if code in draft.positions:
            # It was a GO, so either is new.
            for signal in analysis_signals(candidate, last_close, red_flag_is_new=True, dumping_is_new=True):
                draft.remember_flag(code, signal)
                draft.positions[code] = flag_exit(draft, draft.positions[code], signal, day)
            continue
        order = draft.orders.get(code)
        if order and order.for_day < days.next_open:
            continue  # Its open has passed and its bar is late. No later verdict may change that fill.
        draft.orders.pop(code, None)
        _update_wait(draft, stock, candidate, days)
        if stock.verdict == "GO":
            entries.append((candidate, order))
        elif order:
            draft.log("cancel", order, day, f"주문 취소, {CALL_NAMES[stock.verdict]}: {stock.why}", shares=order.shares)
    for candidate, replaced in sorted(entries, key=lambda entry: -entry[0].verdict.weighted_score):
        _place_order(draft, candidate, replaced, capital_krw, rules, days)
    _forget_stale(draft, days)
    return draft.finish(
        recorded=(day, slot),
        capital_krw=max(capital_krw, _committed_krw(draft)),
        verdict_changes=tuple(changes),
        holdings=tuple(record_holding(each, by_code.get(each.code), day, calendar) for each in book.holdings),
    )
