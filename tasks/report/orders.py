"""The order sheet's rows: one for each lot that is held, each GO, and each other stock that is watched."""

from collections.abc import Iterator, Sequence
from typing import Any

from schemas.facts import Measure, plain, show
from schemas.orders import Line, SheetRow, Side
from schemas.slots import Slot
from schemas.tracking import HoldingStatus
from tasks.decisions.context import SlotContext
from tasks.decisions.deciding import Decisions
from tasks.decisions.pool import WATCHED
from tasks.decisions.stock_decision import StockDecision
from tasks.features.published import Published
from tasks.tracking.exits import won

_ORDER: tuple[Side, ...] = ("SELL", "TRIM", "BUY", "WITHDRAWN", "CHECK", "UNSIZED", "HOLD", "WATCH")
_ITEMS_QUOTED = 2


def _quoted(items: Sequence[Published]) -> list[Line]:
    return [
        Line(label=item.kind, text=f"「{item.shortened().text}」 ({item.dated})", url=item.url)
        for item in items[:_ITEMS_QUOTED]
    ]


def _of_stock(decision: StockDecision) -> dict[str, Any]:
    stock = decision.stock
    figures = {"close": stock.close, "change_pct": stock.return_pct, "odds": stock.odds.line}
    return {"code": stock.code, "name": stock.name, "verdict": decision.verdict.verdict} | figures


def _flows_source(decision: StockDecision | None) -> str:
    return f", {decision.stock.flow.day:%m-%d}까지의 수급" if decision and decision.stock.flow else ""


def _holding_particulars(held: HoldingStatus, quote: str) -> Iterator[Line]:
    far = held.stop_distance_pct
    distance = f", 손절가까지 {show(far, Measure.CHANGE_PCT)}" if far is not None and far < 0 else ""
    position = f"{show(held.quantity, Measure.SHARES)}, 평단 {won(held.cost)}, 종가 {quote}"
    yield Line(label="보유", text=f"{position}, 수익률 {show(held.return_pct, Measure.CHANGE_PCT)}{distance}")
    resting = [
        f"{won(each.price)} {'이하' if each.kind == 'stop' else '이상'}에서 {show(each.shares, Measure.SHARES)} 매도"
        for each in held.orders
        if each.kind != "market"
    ]
    if resting:
        yield Line(label="예약 주문", text=", ".join(resting))


def _holding(context: SlotContext, held: HoldingStatus, decision: StockDecision | None) -> SheetRow:
    sale = next((each for each in held.orders if each.kind == "market"), None)
    priced = f", {held.close_day:%m-%d}까지의 시세" if held.close_day else ""
    bad = [item for item in context.market.published(held.code) if item.bad] if decision else []
    row = SheetRow(
        **(_of_stock(decision) if decision else {"code": held.code, "name": held.name, "close": held.close}),
        side=held.action,
        shares=sale.shares if sale else None,
        price=sale.price if sale else None,
        opens_at=context.calendar.opens_at(sale.on) if sale and sale.on else None,
        stop=held.trusted("stop"),
        target=held.trusted("target"),
        return_pct=held.return_pct,
        higher_stop=held.higher_stop,
        reason=decision.reason_for(held) if decision else held.reason,
        sources=(
            Line(label="출처", text=f"holdings.csv{priced}{_flows_source(decision)}"),
            *_quoted(sorted(bad, key=lambda item: item.seen_on, reverse=True)),
        ),
    )
    return row.model_copy(update={"particulars": tuple(_holding_particulars(held, row.quote))})


def _go(context: SlotContext, go: StockDecision, is_held: bool) -> SheetRow:
    chart, note, opens_on = go.candidate.chart, go.candidate.size_note, context.calendar.shift(context.market.day, 1)
    clauses = [go.verdict.summary, note] if go.shares else [note or "위험 한도 안에서 살 수량 없음", go.verdict.summary]
    if context.slot is Slot.POST_MARKET and go.stock.flow and go.stock.flow.day < go.stock.day:
        clauses.append("오늘 수급이 나오는 저녁에 취소될 수 있음")
    sized = f"수량은 자본 {won(context.inputs.capital_krw)} 기준입니다."
    if go.shares and chart.buy_limit and chart.sl:
        risk_krw = go.shares * (chart.buy_limit - chart.sl)
        sized += f" 상한에 사면 {won(go.shares * chart.buy_limit)}, 손절가에 팔면 {won(risk_krw)} 손실(비용 전)."
    valid = f"GO는 {opens_on:%m-%d} 시가가 손절가보다 높고 매수 상한 이하일 때만 유효합니다."
    catalysts = [each.item for each in go.stock.catalysts or () if each.item.label in "SAB"]
    return SheetRow(
        **_of_stock(go),
        side="BUY" if go.shares else "UNSIZED",
        shares=go.shares or None,
        price=chart.buy_limit,
        stop=chart.sl,
        target=chart.tp,
        target_estimated=chart.tp_estimated,
        opens_at=context.calendar.opens_at(opens_on),
        reason="; ".join(filter(None, [*clauses, "이미 보유 중" * is_held])),
        particulars=(
            *(Line(label=each.name, text=plain(each.evidence)) for each in go.verdict.conditions),
            Line(label="주문", text=f"{valid} {sized}"),
        ),
        sources=(Line(label="출처", text=f"{go.stock.day:%m-%d}까지의 시세{_flows_source(go)}"), *_quoted(catalysts)),
    )


def _withdrawn(context: SlotContext, decisions: Decisions) -> Iterator[SheetRow]:
    """The reader may have left the order with their broker overnight."""
    opens_on = context.calendar.shift(context.market.day, 1)
    for before in context.opening_book.stocks:
        now = decisions.stocks.get(before.code)
        if (before.verdict, before.decided_for) == ("GO", opens_on) and not (now and now.verdict.verdict == "GO"):
            why = f"{now.call}: {now.why}" if now else "시세 없음"
            yield SheetRow(
                **(_of_stock(now) if now else {"code": before.code, "name": before.name}),
                side="WITHDRAWN",
                reason=f"{why}; 앞선 리포트의 {opens_on:%m-%d} 매수 주문을 냈다면 취소",
            )


def sheet_rows(context: SlotContext, decisions: Decisions) -> tuple[SheetRow, ...]:
    book = decisions.book
    held, plans = {each.code for each in book.holdings}, {each.code: each.plan for each in book.plans}
    rows = [_holding(context, each, decisions.stocks.get(each.code)) for each in book.holdings]
    rows += (_go(context, go, go.code in held) for go in decisions.called("GO"))
    rows += _withdrawn(context, decisions)
    listed = {row.code for row in rows}
    watched = [each for each in decisions.stocks.values() if WATCHED in each.roles and each.code not in listed]
    rows += (
        SheetRow(**_of_stock(each), side="WATCH", reason=each.why, plan=plan.text if plan else None)
        for each in sorted(watched, key=lambda each: -abs(each.stock.return_pct))
        for plan in [plans.get(each.code)]
    )
    return tuple(sorted(rows, key=lambda row: _ORDER.index(row.side)))
