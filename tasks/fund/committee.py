"""The committee: planner, analysts, risk agent, sizing by code, and the manager's explanation.

Each round asks about every stock at once. A stock whose agent fails leaves the later rounds, and is kept as it is.
"""

from collections.abc import Mapping, Sequence

from pydantic import Field

from schemas.facts import Item, Measure, Sheet, plain
from schemas.funds import AnalystName, Order
from tasks.agents.job import Job
from tasks.features.arrays import pct
from tasks.fund.account import shares_for, whole
from tasks.fund.analysts import ANALYSTS, Signal
from tasks.fund.scene import Minutes, Reasoned, Scene
from tasks.fund.technicals import stop_and_target

STEP = 0.05
REMEMBERED_DECISIONS = 5
_QUOTED_CHARS = 300
_SIGNAL_WORDS = {"Bullish": "강세", "Bearish": "약세", "Neutral": "중립"}

Jobs = dict[AnalystName, Job[Signal]]
Signals = dict[AnalystName, Signal]


class Plan(Reasoned):
    analysts: list[AnalystName] = Field(min_length=1, max_length=len(ANALYSTS))


class Risk(Reasoned):
    weight: float = Field(description="A share of the fund, such as 0.05")


def weight_cap(asset_count: int) -> float:
    """Twice an equal share, in whole steps. A large pool still gets one step."""
    return round(max(whole(min(2 / asset_count, 1) / STEP), 1) * STEP, 2)


def _plan_job(scene: Scene, asset: str, jobs: Jobs) -> Job[Plan]:
    sheet, close = scene.sheet(asset), scene.bars[asset].close
    add = scene.prices(sheet, asset)
    add.fact("r20", "20일 수익률", pct(close[-1], close[-21]) if len(close) > 20 else None, Measure.CHANGE_PCT)
    add.state("자료가 있는 애널리스트", ", ".join(jobs))

    def check(plan: Plan) -> list[str]:
        return [f"analyst: {name} has no data; choose among {', '.join(jobs)}" for name in set(plan.analysts) - {*jobs}]

    def by_rule() -> Plan:
        return Plan(reason="자료가 있는 애널리스트를 모두 부른다.", analysts=list(jobs))

    return Job("planner", "fund/planner", sheet, Plan, by_rule, check, asset)


def _briefing(scene: Scene, asset: str, signals: Signals) -> Sheet:
    sheet = scene.sheet(asset)
    add = scene.prices(sheet, asset)
    add.fact("price", "기준 가격", scene.bars[asset].price, scene.venue.price_measure)
    scene.add_position(sheet, asset)
    scene.add_cash(sheet)
    for name, (label, _) in ANALYSTS.items():
        if signal := signals.get(name):
            add.state(f"{label} 신호", f"{_SIGNAL_WORDS[signal.signal]}, 확신 {signal.confidence:.2f}")
            reason = plain(signal.reason)[:_QUOTED_CHARS]
            sheet.items[name] = Item(f"{label} 의견", reason, "fund_decisions", scene.day, asset)
        else:
            add.state(f"{label} 신호", None)
    return sheet


def _risk_job(scene: Scene, asset: str, signals: Signals) -> Job[Risk]:
    sheet, cap, price = _briefing(scene, asset, signals), weight_cap(scene.asset_count), scene.bars[asset].price
    add, last = scene.prices(sheet, asset), scene.last_orders.get(asset)
    stopped = bool(last and last.stop and price <= last.stop and scene.weight(asset))
    add.state("weight 상한", f"{cap:.2f} ({cap:.0%})")
    if last and last.target and scene.weight(asset):
        add.state("직전 손절가 이탈", stopped if last.stop else None)
        add.state("직전 목표가 도달", price >= last.target)

    def check(risk: Risk) -> list[str]:
        if not 0 <= risk.weight <= cap + 1e-9:
            return [f"weight: {risk.weight:g} is outside 0 to {cap:g}; write a share of 1, never a percent"]
        in_steps = abs(risk.weight / STEP - round(risk.weight / STEP)) < 1e-6
        return [] if in_steps else [f"weight: {risk.weight:g} is not a multiple of {STEP}"]

    def by_rule() -> Risk:
        if stopped:
            return Risk(reason="기준 가격 {price}, 직전 손절가 이탈.", weight=0)
        # No lean at all earns half the cap, which is an equal share. A lean of 0.3 either way earns all or none.
        lean = sum(signal.lean for signal in signals.values()) / len(signals)
        steps = round(cap / STEP * min(max(0.5 + lean / 0.6, 0), 1))
        said = ", ".join(f"{ANALYSTS[name][0]} {_SIGNAL_WORDS[each.signal]}" for name, each in signals.items())
        return Risk(reason=f"{said}.", weight=round(steps * STEP, 2))

    return Job("risk", "fund/risk", sheet, Risk, by_rule, check, asset)


def size(scene: Scene, weights: Mapping[str, float]) -> list[Order]:
    """Whole shares at the reference price. Weights that overfill the fund shrink together."""
    room = scene.account.cash / scene.value + sum(map(scene.weight, [*weights, *scene.leaving]))
    shrink = min(room / (sum(weights.values()) or 1), 1)
    orders = []
    for asset, wanted in weights.items():
        bars, weight = scene.bars[asset], round(wanted * shrink, 9)
        in_won = scene.venue.settings.market == "korea"
        stop, target = stop_and_target(bars, scene.venue.rules, in_won=in_won) if weight else (None, None)
        shares = shares_for(weight, scene.value, bars.price, scene.account.quantities.get(asset, 0))
        orders.append(
            Order(asset=asset, weight=weight, reference_price=bars.price, shares=shares, stop=stop, target=target)
        )
    return orders


def _action(order: Order) -> str:
    return f"{abs(order.shares):,.0f}주 {'매수' if order.shares > 0 else '매도'}" if order.shares else "유지"


def _manager_job(scene: Scene, order: Order, signals: Signals, risk: Risk) -> Job[Reasoned]:
    asset, measure = order.asset, scene.venue.price_measure
    sheet = _briefing(scene, asset, signals)
    sheet.items["risk"] = Item("리스크 의견", plain(risk.reason)[:_QUOTED_CHARS], "fund_decisions", scene.day, asset)
    add = scene.prices(sheet, asset)
    add.state("오늘의 결정", _action(order))
    add.fact("weight", "결정한 비중", 100 * order.weight, Measure.LEVEL_PCT)
    add.fact("stop", "손절가", order.stop, measure)
    add.fact("target", "목표가", order.target, measure)
    earlier = [(day.date, each) for day in scene.past for each in day.orders if each.asset == asset]
    for day, each in earlier[-REMEMBERED_DECISIONS:]:
        add.state(f"{day} 결정", f"{_action(each)}, 비중 {each.weight:.1%}, 기준 가격 {each.reference_price:,.2f}")

    def by_rule() -> Reasoned:
        levels = "".join(f" {sheet.facts[key].label} {{{key}}}." for key in ("stop", "target") if key in sheet.facts)
        change = f"보유 비중 {{held}}에서 {{weight}}로, 기준 가격 {{price}}에서 {_action(order)}."
        return Reasoned(reason=f"{plain(risk.reason)} {change}{levels}")

    return Job("manager", "fund/manager", sheet, Reasoned, by_rule, code=asset)


def _name_gaps(minutes: Minutes, names: Sequence[AnalystName], jobs: Mapping[str, Jobs]) -> None:
    for name in names:
        if lacking := [asset for asset, own in jobs.items() if name not in own]:
            minutes.gaps.append(f"The {name} analyst has no data: {', '.join(lacking)}")


def decide(scene: Scene, minutes: Minutes) -> list[Order]:
    settings = scene.venue.settings
    jobs: dict[str, Jobs] = {
        asset: {name: job for name in settings.analysts if (job := ANALYSTS[name][1](scene, asset))}
        for asset in scene.bars
    }
    _name_gaps(minutes, settings.analysts, jobs)
    jobs = {asset: own for asset, own in jobs.items() if own}
    if settings.planner:
        plans = minutes.ask([_plan_job(scene, asset, own) for asset, own in jobs.items()])
        jobs = {
            asset: {name: job for name, job in own.items() if name in plan.analysts}
            for (asset, own), plan in zip(jobs.items(), plans, strict=True)
            if plan
        }

    answers = iter(minutes.ask([job for own in jobs.values() for job in own.values()]))
    heard = {asset: {name: signal for name in own if (signal := next(answers))} for asset, own in jobs.items()}
    signals = {asset: own for asset, own in heard.items() if len(own) == len(jobs[asset])}

    assessed = minutes.ask([_risk_job(scene, asset, own) for asset, own in signals.items()])
    risks = {asset: risk for asset, risk in zip(signals, assessed, strict=True) if risk}

    orders = size(scene, {asset: risk.weight for asset, risk in risks.items()})
    to_explain = [_manager_job(scene, each, signals[each.asset], risks[each.asset]) for each in orders]
    return [order for order, said in zip(orders, minutes.ask(to_explain, final=True), strict=True) if said]
