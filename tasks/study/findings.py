"""From cases to what each rule was worth. Above zero, the side that the desk takes did better."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from schemas.odds import LONG_DAYS
from tasks.features.arrays import known
from tasks.inference import Estimate, judge, mean_of, same_day_slope
from tasks.study.cases import Cases
from tasks.study.catalogue import TRIED, Family
from tasks.study.signals import TENTHS, mean_by_tenth, order_by
from tasks.study.trades import WITHOUT, longest_trade_days
from warehouse.panel import Flags, Floats, Indices


@dataclass(frozen=True)
class RuleFigures:
    worth: float | None
    taken: int
    taken_pct: float | None
    other: int
    other_pct: float | None
    """The count and the mean excess after costs of the side that the desk takes, and of the other."""


@dataclass(frozen=True)
class Tenths:
    """Mean excess, from the lowest figures to the highest."""

    rank_correlation: float | None
    before_costs_pct: list[float | None]
    after_costs_pct: list[float | None]


@dataclass(frozen=True)
class RuleWorth:
    """In points between stocks of one day; of a signal, in rank correlation; of an exit, in points a trade."""

    rule: str
    family: Family
    label: str
    earlier: Estimate
    """Before the last year. Its standing is the finding."""
    last_year: Estimate
    whole: RuleFigures
    years: dict[int, RuleFigures]
    tenths: Tenths | None = None

    @property
    def held(self) -> bool | None:
        """Whether the last year went the same way."""
        return self.earlier.value * self.last_year.value > 0 if self.earlier.value and self.last_year.value else None


def _mean(values: Floats) -> tuple[int, float | None]:
    values = values[~np.isnan(values)]
    return len(values), float(values.mean()) if len(values) else None


def _worth(
    cases: Cases,
    rule: str,
    day: Indices,
    horizon_days: int,
    estimate: Callable[[Flags], Estimate],
    sides: tuple[Floats, Floats],
    tenths: Tenths | None = None,
) -> RuleWorth:
    """`estimate` is given the cases to count. Each of `sides` is NaN at the cases that are not on it."""

    def figures(among: Flags) -> RuleFigures:
        return RuleFigures(estimate(among).value, *_mean(sides[0][among]), *_mean(sides[1][among]))

    return RuleWorth(
        rule=rule,
        family=TRIED[rule].family,
        label=TRIED[rule].label.english,
        earlier=estimate(cases.earlier(day, horizon_days)),
        last_year=estimate(day >= cases.last_year_from),
        whole=figures(np.ones(len(day), bool)),
        years={year: figures(among) for year, among in cases.by_year(day).items()},
        tenths=tenths,
    )


def _mean_among(day: Indices, values: Floats, horizon_days: int) -> Callable[[Flags], Estimate]:
    counted = np.flatnonzero(~np.isnan(values))
    return lambda among: mean_of(day[counted][among[counted]], values[counted][among[counted]], horizon_days)


def signal_worth(cases: Cases, rule: str) -> RuleWorth:
    day, figure, excess_pct, net_pct = (
        cases.market[name].to_numpy() for name in ("day", rule, "excess_pct", "net_pct")
    )
    ordering, wanted = order_by(day, figure, excess_pct), TRIED[rule].wanted
    # Heat is in tenths already, and they are those that the rule table reads.
    tenth = np.nan_to_num(figure).astype(np.intp) if rule == "heat" else ordering.tenth
    before, after = ([known(each) for each in mean_by_tenth(day, tenth, values)] for values in (excess_pct, net_pct))
    top, bottom = (np.where(tenth == each, net_pct, np.nan) for each in (TENTHS, 1))
    estimate = _mean_among(day, ordering.correlation * (1 if wanted else -1), LONG_DAYS)
    tenths = Tenths(_mean(ordering.correlation)[1], before, after)
    return _worth(cases, rule, day, LONG_DAYS, estimate, (top, bottom) if wanted else (bottom, top), tenths)


def _choice_worth(cases: Cases, rule: str, frame: pd.DataFrame, has_it: "pd.Series[bool]") -> RuleWorth:
    day, net_pct = frame["day"].to_numpy(), frame["net_pct"].to_numpy()
    taken = has_it[frame.index].to_numpy(bool) == TRIED[rule].wanted

    def estimate(among: Flags) -> Estimate:
        return same_day_slope(day[among], taken[among].astype(np.float64), net_pct[among], LONG_DAYS)

    sides = np.where(taken, net_pct, np.nan), np.where(taken, np.nan, net_pct)
    return _worth(cases, rule, day, LONG_DAYS, estimate, sides)


def leader_worth(cases: Cases, rule: str) -> RuleWorth:
    leaders = cases.leaders

    def fired(name: str) -> "pd.Series[bool]":
        return pd.Series([name in each for each in leaders["fired"]], leaders.index, bool)

    # These two matter only to a stock that nothing else has stopped.
    if rule == "HEAT_HALF":
        leaders = leaders[~fired("HEAT")]
    elif rule == "STOPPED_OUT":
        leaders = leaders[leaders["size"] > 0]
    return _choice_worth(cases, rule, leaders, leaders["size"] > 0 if rule == "price_rules" else fired(rule))


def trade_horizon_days(cases: Cases) -> int:
    return cases.rules.tracking.max_holding_days + 1


def _exit_worths(cases: Cases) -> Iterator[RuleWorth]:
    horizon_days, trades = trade_horizon_days(cases), cases.trades
    day, played = (trades.loc[trades["without"] == "", name].to_numpy() for name in ("day", "excess_pct"))
    yield _worth(cases, "trades", day, horizon_days, _mean_among(day, played, horizon_days), (played, played * np.nan))
    for rule in WITHOUT:
        other = trades.loc[trades["without"] == rule, "excess_pct"].to_numpy()
        sides = played + 0 * other, other + 0 * played
        days = longest_trade_days(cases.rules) if rule == "time" else horizon_days
        yield _worth(cases, rule, day, days, _mean_among(day, played - other, days), sides)


def rule_worths(cases: Cases) -> list[RuleWorth]:
    """Their standings are open until `judge_together`."""
    found = []
    for rule, each in TRIED.items():
        if each.family == "signal":
            found.append(signal_worth(cases, rule))
        elif each.family == "setup":
            found.append(_choice_worth(cases, rule, cases.market, cases.market[rule]))
        elif each.family in ("rule", "chart"):
            found.append(leader_worth(cases, rule))
    return [*found, *_exit_worths(cases)]


def change_worth(cases: Cases, rule: str, day: Indices, ours: Floats, theirs: Floats, horizon_days: int) -> RuleWorth:
    """Over the cases on which two rule sets would have made different amounts."""
    differ = ~np.isclose(ours, theirs) & ~np.isnan(ours + theirs)
    day, ours, theirs = day[differ], ours[differ], theirs[differ]
    return _worth(cases, rule, day, horizon_days, _mean_among(day, ours - theirs, horizon_days), (ours, theirs))


def judge_together(worths: list[RuleWorth]) -> None:
    judge([each.earlier for each in worths], hindsight=False)
    judge([each.last_year for each in worths], hindsight=False)
