"""Keeping each stock's latest plan, and noticing when a close comes to one of its prices."""

from datetime import date
from math import prod

from schemas.calendar import DAY, Calendar
from schemas.plans import KeptPlan, Plan, PriceReached
from schemas.rules import RuleSet
from schemas.ticks import round_down, round_up
from schemas.tracking import Book
from tasks.tracking.candidate import Candidate
from tasks.tracking.draft import OpenBook, changed
from warehouse.prices import Panel, Reset


def adjustment_since(panel: Panel, calendar: Calendar, code: str, priced_on: date | None, day: date) -> float:
    """What restates a price of `priced_on` in the shares of `day`, even if a split's bar came late."""
    unseen = calendar.days(priced_on + DAY if priced_on else day, day)
    return prod(bar.adjustment for each in unseen if (bar := panel.bar(code, each)))


def keep_plan(draft: OpenBook, candidate: Candidate, last_close: date) -> None:
    verdict, plan = candidate.verdict, candidate.chart.plan
    if candidate.needs_no_plan:
        draft.plans.pop(verdict.code, None)
    elif plan:
        awaits_dip = plan.buy_at is not None and plan.buy_at < candidate.close
        draft.plans[verdict.code] = KeptPlan(
            code=verdict.code,
            name=verdict.name,
            plan=plan,
            made_on=last_close,
            awaits_dip=awaits_dip,
            priced_on=last_close,
        )


def _restated(plan: Plan, factor: float) -> Plan:
    return Plan(
        buy_at=plan.buy_at and round_down(plan.buy_at * factor),
        breakout_at=round_up(plan.breakout_at * factor),
        dead_below=plan.dead_below and round_down(plan.dead_below * factor),
    )


def _play_plan(draft: OpenBook, kept: KeptPlan, day: date, panel: Panel) -> PriceReached | None:
    """A plan ends when it is reached, dead or too old, or its prices can no longer be converted."""
    del draft.plans[kept.code]
    bar = panel.bar(kept.code, day)
    if bar:
        factor = adjustment_since(panel, draft.calendar, kept.code, kept.priced_on, day)
        plan = kept.plan if factor == 1 else _restated(kept.plan, factor)
        if bar.reset is Reset.UNEXPLAINED or bar.close < (plan.dead_below or 0):
            return None
        dip = plan.buy_at if kept.awaits_dip and bar.close <= (plan.buy_at or 0) else None
        if bar.volume and (dip or bar.close >= plan.breakout_at):
            return PriceReached(
                code=kept.code,
                name=kept.name,
                kind="dip" if dip else "breakout",
                price=dip or plan.breakout_at,
                close=bar.close,
                day=day,
                made_on=kept.made_on,
            )
        kept = changed(kept, plan=plan, priced_on=day)
    if draft.calendar.days_since(kept.made_on, day) < draft.rules.plan_days:
        draft.plans[kept.code] = kept
    return None


def play_plans(draft: OpenBook, days: list[date], panel: Panel) -> tuple[PriceReached, ...]:
    """Those reached on these days. With no new day, the last ones stand."""
    reached = [] if days else list(draft.book.reached)
    for day in days:
        watched = [each for each in draft.plans.values() if each.made_on < day]
        reached += filter(None, (_play_plan(draft, each, day, panel) for each in watched))
    return tuple(reached)


def with_reached(book: Book, panel: Panel, through: date, rules: RuleSet, calendar: Calendar) -> Book:
    """A look ahead of settling, so that these stocks' flows and news are fetched in time."""
    days = calendar.days((book.settled_through or through) + DAY, through)
    return changed(book, reached=play_plans(OpenBook(book, rules, calendar), days, panel))
