"""One rule set against another on the same days, and the thresholds that a monthly review may propose."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from schemas.odds import LONG_DAYS
from schemas.rules import RuleSet
from schemas.rules.synthesis import SynthesisRules
from tasks.inference import day_means, judge
from tasks.study.cases import Cases
from tasks.study.findings import RuleWorth, change_worth, trade_horizon_days
from warehouse.panel import Floats

_STUDIED = (
    *("chart.", "pool.min_", "themes.falling_drawdown_pct", "synthesis.min_rr", "synthesis.wait_heat"),
    *("synthesis.half_heat", "tracking.cooling_off_days", "tracking.max_holding_days", "tracking.trailing_"),
    *("tracking.delisted_after_days", "tracking.commission_pct", "tracking.slippage_pct"),
)
_HEAT_OFF = 11
_CHANGES: tuple[dict[str, Any], ...] = (
    *({"wait_heat": heat, "half_heat": heat - (heat < _HEAT_OFF)} for heat in (10, 9, 8, _HEAT_OFF)),
    *({"min_rr": ratio} for ratio in (1.5, 1.0, 2.0, 3.0)),
)


@dataclass(frozen=True)
class RuleDifference:
    name: str
    ours: Any
    theirs: Any
    studied: bool
    """If not, it cannot show in the comparison."""


def differences(ours: RuleSet, theirs: RuleSet) -> list[RuleDifference]:
    one, other = (each.model_dump(exclude={"name"}) for each in (ours, theirs))
    return [
        RuleDifference(name, value, other[section][key], name.startswith(_STUDIED))
        for section, values in one.items()
        for key, value in values.items()
        for name in [f"{section}.{key}"]
        if value != other[section][key]
    ]


def _over_the_pool_pct(cases: Cases) -> Floats:
    """Against the market, any rule that buys fewer of a lagging pool would seem to gain."""
    day, net_pct = (cases.leaders[name].to_numpy() for name in ("day", "net_pct"))
    over: Floats = net_pct - day_means(day, net_pct)
    return over


def _gains(cases: Cases) -> tuple[pd.DataFrame, pd.DataFrame]:
    calls, trades = cases.leaders, cases.trades[cases.trades["without"] == ""]
    return (
        calls[["day", "code"]].assign(gain=calls["size"] * _over_the_pool_pct(cases)),
        trades[["day", "code"]].assign(gain=trades["size"] * trades["excess_pct"]).dropna(),
    )


def compare(ours: Cases, theirs: Cases) -> list[RuleWorth]:
    """Above zero, ours did better."""
    horizon_days = max(map(trade_horizon_days, (ours, theirs)))
    spans = ("changed_calls", LONG_DAYS), ("changed_trades", horizon_days)
    found = []
    for (rule, days), one, other in zip(spans, _gains(ours), _gains(theirs), strict=True):
        both = one.merge(other, "outer", on=["day", "code"]).fillna(0)
        # Near the end, only the set with the shorter limit can still finish a trade.
        both = both[both["day"] + days < len(ours.days)]
        day, *gains = (both[name].to_numpy() for name in ("day", "gain_x", "gain_y"))
        found.append(change_worth(ours, rule, day, gains[0], gains[1], days))
    return found


def threshold_candidates(current: SynthesisRules) -> list[SynthesisRules]:
    return [each for change in _CHANGES if (each := current.model_copy(update=change)) != current]


@dataclass(frozen=True)
class ThresholdTrial:
    """The candidate that gained most before the last year, tried once on that year."""

    candidates: int
    best: SynthesisRules | None = None
    gain: RuleWorth | None = None

    @property
    def passes(self) -> bool:
        return self.gain is not None and self.gain.earlier.standing == self.gain.last_year.standing == "better"


def try_thresholds(cases: Cases, tried: list[SynthesisRules]) -> ThresholdTrial:
    """`cases` were gathered with `tried`."""
    leaders, over_pct = cases.leaders, _over_the_pool_pct(cases)
    day, as_now = leaders["day"].to_numpy(), leaders["size"].to_numpy() * over_pct
    gains = {
        each: change_worth(cases, "changed_calls", day, leaders[f"size {n}"].to_numpy() * over_pct, as_now, LONG_DAYS)
        for n, each in enumerate(tried)
    }
    judge([each.earlier for each in gains.values()], hindsight=False)
    merits = {
        each: (gain.earlier.standing == "better", gain.earlier.n * value)
        for each, gain in gains.items()
        if (value := gain.earlier.value or 0) > 0
    }
    if not merits:
        return ThresholdTrial(len(tried))
    best = max(merits, key=merits.__getitem__)
    judge([gains[best].last_year], hindsight=False)
    return ThresholdTrial(len(tried), best, gains[best])
