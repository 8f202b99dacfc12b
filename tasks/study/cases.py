"""Walking through the stored bars a year at a time, and keeping each case with its outcome."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import groupby

import numpy as np
import pandas as pd

from schemas.errors import MissingBarsError
from schemas.odds import LONG_DAYS
from schemas.rules import RuleSet
from schemas.rules.synthesis import SynthesisRules
from schemas.slots import Slot
from schemas.tables.korea import BARS
from tasks.features.market_features import LOOKBACK_DAYS
from tasks.study.leaders import LeaderWalk
from tasks.study.trades import longest_trade_days
from tasks.study.year import StudiedYear
from warehouse.as_of import View
from warehouse.batches import batches
from warehouse.panel import Flags, Indices

EARLIEST = date(2020, 1, 1)
"""Ticks, limits and tax are known from then."""
LAST_YEAR_DAYS = 250
SEASONED_DAYS = 60
_TRADE_COLUMNS = {"day": int, "code": str, "size": float, "without": str, "unsold": bool} | dict.fromkeys(
    ("return_pct", "excess_pct", "days"), float
)


class TooLittleHistoryError(MissingBarsError):
    """No stock was eligible on a day whose outcome is known."""


@dataclass(frozen=True)
class Cases:
    """In each frame `day` is a place in `days`, and `net_pct` the excess at D+20 after costs."""

    rules: RuleSet
    days: list[date]
    market: pd.DataFrame
    """Every eligible stock-day."""
    leaders: pd.DataFrame
    trades: pd.DataFrame
    """A row for each trade as the desk would play it, and one for each exit that it could go `without`."""
    lapses: int
    delisted: int
    missing_days: list[date]

    @cached_property
    def last_year_from(self) -> int:
        return max(int(self.market["day"].max()) + 1 - LAST_YEAR_DAYS, int(self.market["day"].min()))

    def earlier(self, day: Indices, horizon_days: int) -> Flags:
        """Those whose outcome was over before the last year's first open."""
        return day + horizon_days <= self.last_year_from

    def by_year(self, day: Indices) -> dict[int, Flags]:
        years = np.array([each.year for each in self.days])
        return {year: years[day] == year for year in np.unique(years[self.market["day"]]).tolist()}


def stored_days(view: View, first: date | None = None, last: date | None = None) -> list[date]:
    """The trading days from the first stored bar to the last, within those bounds and the view's cutoff."""
    stored, due = batches(view.history.home, BARS), view.calendar.latest_due(Slot.POST_MARKET, view.cutoff)
    first = max(first or EARLIEST, min((each.first for each in stored), default=date.max))
    return view.calendar.days(first, min(last or due, due, max((each.last for each in stored), default=date.min)))


def _years(view: View, rules: RuleSet, days: list[date]) -> Iterator[StudiedYear]:
    calendar, after = view.calendar, max(LONG_DAYS, longest_trade_days(rules))
    for _, of_year in groupby(days, lambda day: day.year):
        first, last = min(its_days := list(of_year)), its_days[-1]
        panel = view.panel(calendar.shift(first, -LOOKBACK_DAYS), min(calendar.shift(last, after), days[-1]))
        rows = slice(bisect_left(panel.days, first), bisect_right(panel.days, last))
        if panel.days[rows]:
            yield StudiedYear(panel, rows, rules, calendar)


def gather_cases(
    view: View,
    rules: RuleSet,
    days: list[date],
    tried: Sequence[SynthesisRules] = (),
    advance: Callable[[], None] = lambda: None,
) -> Cases:
    """No bar after the last of `days` is read. `advance` is called once a stored day."""
    numbers, walk, frames, seen = {day: n for n, day in enumerate(days)}, LeaderWalk(tried), [], set()
    listed: list[str] = []
    for year in _years(view, rules, days):
        frames.append(year.stock_days(numbers))
        seen.update(year.days)
        listed = np.compress(~np.isnan(year.panel.close[-1]), year.panel.codes).tolist()
        for day in year.days:
            if numbers[day] + LONG_DAYS < len(days):
                walk.visit(year, day, numbers[day])
            advance()
    if not sum(map(len, frames)) or not walk.cases:
        raise TooLittleHistoryError(
            f"Nothing to study: a stock needs {SEASONED_DAYS} days of bars to be eligible, and {LONG_DAYS} more for "
            "its outcome. Widen the dates, import more bars, or run without --offline."
        )
    market = pd.concat(frames, ignore_index=True)
    outcomes = market.loc[market["leader_like"], ["day", "code", "net_pct"]]
    return Cases(
        rules=rules,
        days=days,
        market=market,
        leaders=pd.DataFrame(walk.cases).merge(outcomes, on=["day", "code"]),
        trades=pd.DataFrame(walk.trades, columns=list(_TRADE_COLUMNS)).astype(_TRADE_COLUMNS),
        lapses=walk.lapses,
        delisted=len(set(market["code"].unique()) - set(listed)),
        missing_days=[day for day in days if day not in seen],
    )
