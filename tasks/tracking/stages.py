"""A stock's stage, which follows from what the book holds of it."""

from datetime import date

from schemas.plans import KeptPlan
from schemas.rules.tracking import TrackingRules
from schemas.tracking import ACTIVE_STAGES, Followed, Order, Position, Stage
from tasks.tracking.exits import won


def _held(position: Position, rules: TrackingRules) -> tuple[str, str]:
    if position.exit_due:
        return "다음 시가 청산", position.exit_due.reason
    kill = f"손절가 {won(position.stop)}, 신규 레드플래그, 수급 폭탄, 보유 {rules.max_holding_days}거래일"
    if position.target is None:
        return f"종가 MA{rules.trailing_average_days} 하회 시 잔량 청산", kill
    return f"목표가 {won(position.target)}에서 절반 매도", kill


def _described(
    stock: Followed,
    order: Order | None,
    position: Position | None,
    kept: KeptPlan | None,
    settled_through: date | None,
    rules: TrackingRules,
) -> tuple[Stage, str, str]:
    """The stage, its trigger and its kill condition."""
    if position:
        return "보유", *_held(position, rules)
    if order:
        trigger = f"{order.for_day:%m-%d} 시가 {won(order.buy_limit)} 이하"
        return "진입가능", trigger, f"시가 {won(order.stop)} 이하 또는 매수 상한 초과, 판정 하향"
    if stock.verdict == "GO" and (settled_through is None or stock.decided_for > settled_through):
        return "진입가능", "모의 주문 없음", "판정 하향"
    if wait := stock.wait:
        stop = f"종가 {won(wait.first_stop)} 하회, " if wait.first_stop else ""
        return (
            "대기",
            f"{stock.remedy} ({kept.plan.triggers})" if kept else stock.remedy,
            f"{stop}PASS 전환, {wait.expires_on:%m-%d} 만료",
        )
    if stock.wait_spent:
        return "종료", "GO 판정", "해당 없음"
    if stock.previous_stage in ACTIVE_STAGES:
        return "종료", "새 WAIT 또는 GO 판정", "해당 없음"
    return "검증" if stock.has_all_domains else "발견", stock.remedy, "후보군 이탈"


def restaged(
    stock: Followed,
    order: Order | None,
    position: Position | None,
    kept: KeptPlan | None,
    cause: str | None,
    settled_through: date | None,
    rules: TrackingRules,
) -> Followed:
    """`cause` is the reason of the stock's last event in this slot."""
    stage, trigger, kill = _described(stock, order, position, kept, settled_through, rules)
    stands = stage == stock.stage and stage in ("보유", "종료")
    reason = cause or (stock.reason if stands else stock.why)
    if (stage, reason, trigger, kill) == (stock.stage, stock.reason, stock.trigger, stock.kill):
        return stock
    return stock.model_copy(update={"stage": stage, "reason": reason, "trigger": trigger, "kill": kill})
