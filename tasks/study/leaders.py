"""Each day's most leader-like stocks, put through the chart agent, the rule table and the paper book."""

from collections.abc import Sequence
from datetime import date
from math import isnan
from typing import Any

import numpy as np

from schemas.agents import Analysis, ChartFields, ChartResult
from schemas.rules.synthesis import SynthesisRules
from schemas.tracking import Order
from tasks.agents.chart import chart_fields, judge_by_rule
from tasks.features.chart import Chart, read_chart
from tasks.study.catalogue import PEAK_SIGNS, PRICE_RULES, STRUCTURE_RULES
from tasks.study.trades import PlayedTrade, Trader
from tasks.study.year import StudiedYear
from tasks.synthesis.stock import RuleInputs
from tasks.synthesis.table import CAPS, GO_CONDITIONS
from tasks.tracking.restraints import cooling_off_after

_CAPS = [each for each in CAPS if each.rule in PRICE_RULES]
_CONDITIONS = [each for each in GO_CONDITIONS if each.rule in PRICE_RULES]
_SHARES = 100_000
"""Enough that rounding to whole shares is lost in a return."""


def rules_fired(analysis: Analysis, rules: SynthesisRules) -> set[str]:
    stock = RuleInputs(analysis, rules)
    return {each.rule for each in _CAPS if each.fires(stock)} | {
        each.rule for each in _CONDITIONS if not each.met(stock)
    }


def size_allowed(fired: set[str]) -> float:
    """By its prices. A cooling-off is the book's affair."""
    return 0 if fired - {"HEAT_HALF", "STOPPED_OUT"} else 0.5 if "HEAT_HALF" in fired else 1


def _chart_result(code: str, chart: Chart, heat: float) -> ChartResult:
    fields = chart_fields(chart, None if isnan(heat) else int(heat), bars_missing=False)
    return ChartResult(code=code, name=code, domain_specific=fields, **dict(judge_by_rule(chart)))


def _traits(chart: Chart) -> set[str]:
    signs = {name for name, sign in PEAK_SIGNS.items() if sign in (chart.peak_evidence or "")}
    return signs | {STRUCTURE_RULES[chart.structure]} | ({"broken_chart"} if chart.is_broken else set())


class LeaderWalk:
    """Days must come in order: as in the paper book, a stock that is held or cooling off is not bought."""

    def __init__(self, tried: Sequence[SynthesisRules] = ()) -> None:
        """Each case also gets the size that each of `tried` would allow."""
        self.cases: list[dict[str, Any]] = []
        self.trades: list[dict[str, Any]] = []
        self.lapses = 0
        self._tried = tried
        self._latest: dict[str, PlayedTrade] = {}

    def visit(self, year: StudiedYear, day: date, number: int) -> None:
        panel, rules, calendar, trader = year.panel, year.rules, year.calendar, Trader(year, day)
        at = panel.row_of[day] - year.rows.start
        for column in np.flatnonzero(year.leads[at]).tolist():
            series = panel.series(code := panel.codes[column], day)
            if not (chart := read_chart(series, rules) if series else None):
                continue
            latest = self._latest.get(code)
            sales = latest.sales if latest and latest.ended_on <= day else ()
            result = _chart_result(code, chart, year.heat[at, column])
            until = cooling_off_after(sales, day, rules.tracking, calendar)
            analysis = Analysis(code=code, name=code, chart=result, cooling_off_until=until)
            fired = rules_fired(analysis, rules.synthesis)
            case = {"day": number, "code": code, "size": size_allowed(fired)}
            sizes = {f"size {n}": size_allowed(rules_fired(analysis, each)) for n, each in enumerate(self._tried)}
            self.cases.append(case | sizes | {"fired": frozenset(fired | _traits(chart))})
            is_free = "STOPPED_OUT" not in fired and not (latest and latest.ended_on >= day)
            if case["size"] and is_free and trader.can_finish:
                self._trade(trader, code, calendar.shift(day, 1), result.domain_specific, case)

    def _trade(self, trader: Trader, code: str, for_day: date, chart: ChartFields, case: dict[str, Any]) -> None:
        prices = {"buy_limit": chart.buy_limit, "stop": chart.sl, "target": chart.tp}
        order = Order.model_validate({"code": code, "name": code, "for_day": for_day, "shares": _SHARES} | prices)
        if not (played := trader.play(order)):
            self.lapses += 1
            return
        self._latest[code] = played
        for without, each in {"": played, **trader.variants(order, played)}.items():
            figures = {name: getattr(each, name) for name in ("return_pct", "excess_pct", "days", "unsold")}
            self.trades.append(case | figures | {"without": without})
