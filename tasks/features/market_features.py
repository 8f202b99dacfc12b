"""Everything that follows from bars and theme membership alone. It serves a run, or a stretch of a backfill."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import compress
from math import isnan

import numpy as np

from schemas.errors import MissingBarsError
from schemas.odds import SETUPS
from schemas.rules import RuleSet
from schemas.tables.korea import BARS, COMPANIES, THEMES
from tasks.features.chart import Chart, read_chart
from tasks.features.heat import compute_heat
from tasks.features.indicators import Indicators, compute_indicators, eligible_stocks
from tasks.features.limit_ups import LimitUpBoard, LimitUpSurveyor, Soarer
from tasks.features.membership import Membership, build_membership
from tasks.features.movers import HIGH_DAYS, Movers, at_new_high, find_movers
from tasks.features.odds.rates import BaseRates, DaySignals
from tasks.features.odds.setups import NO_SETUP, SetupIds, find_setups
from tasks.features.theme_fit import Fits, compute_fits
from tasks.features.theme_groups import Grouping
from tasks.features.theme_strength import compute_strength
from tasks.features.themes import ThemeBoard, ThemeSurveyor
from warehouse.as_of import History, View
from warehouse.panel import Floats
from warehouse.prices import Panel, Series

LOOKBACK_DAYS = 260


@dataclass(frozen=True)
class Survey:
    """The whole market on one day."""

    day: date
    themes: ThemeBoard
    movers: Movers
    limit_ups: LimitUpBoard
    eligible: frozenset[str]
    heat: dict[str, int]
    """By code, where it is known."""
    charts: dict[str, Chart | None]
    """Of the stocks that the market puts in the pool, and of any other once it is asked for."""


@dataclass(frozen=True)
class FinishedWork:
    """The slowest work of one MarketFeatures, for another to carry on from."""

    membership: Membership
    fits: Fits
    grouped: dict[int, Grouping]
    soarers: dict[int, list[Soarer]]
    base_rates: dict[tuple[date, int], BaseRates]


class MarketFeatures:
    """A day's features read no later row, so they equal those computed up to that day alone.

    That holds while no bar is corrected and no theme snapshot arrives between the first day's cutoff and the view's.
    """

    def __init__(
        self,
        view: View,
        first: date,
        last: date,
        own_themes: Mapping[str, Sequence[str]],
        rules: RuleSet,
        panel: Panel | None = None,
    ):
        self.rules, self._calendar = rules, view.calendar
        self.panel = panel or view.panel(view.calendar.shift(first, -LOOKBACK_DAYS), last)
        themes = view.snapshot(THEMES)
        self.membership = build_membership(
            themes, own_themes, rules.themes, None if themes else view.snapshot(COMPANIES)
        )
        self.surveys: dict[date, Survey] = {}
        self._last_setups: SetupIds = np.empty(0, np.int8)
        self._signals: dict[date, DaySignals] = {}
        self._base_rates: dict[tuple[date, int], BaseRates] = {}
        self._series: tuple[date, dict[str, Series | None]] = date.min, {}
        self._names: tuple[date, dict[str, str]] | None = None

    @cached_property
    def _indicators(self) -> Indicators:
        return compute_indicators(self.panel)

    @cached_property
    def _fits(self) -> Fits:
        return compute_fits(self.panel, self._indicators, self.membership, self.rules.themes)

    @cached_property
    def _themes(self) -> ThemeSurveyor:
        strength = compute_strength(self.panel, self._indicators, self.membership, self._fits, self.rules.themes)
        return ThemeSurveyor(self.panel, self._indicators, self._fits, strength, self.rules)

    @cached_property
    def _adjusted_close(self) -> Floats:
        return self.panel.adjusted(self.panel.close)

    @cached_property
    def _limit_ups(self) -> LimitUpSurveyor:
        return LimitUpSurveyor(self.panel, self._indicators, self.membership, self.rules.limit_ups)

    def progress(self) -> FinishedWork:
        grouped, soarers = self._themes.grouper.by_row, self._limit_ups.by_row
        return FinishedWork(self.membership, self._fits, grouped, soarers, self._base_rates)

    def carry_on_from(self, before: FinishedWork, first_changed: date) -> None:
        """Take over the work on the days before `first_changed`, on which the two panels must agree."""
        self._base_rates = {key: rates for key, rates in before.base_rates.items() if key[0] <= first_changed}
        rows = bisect_left(self.panel.days, first_changed)
        self._limit_ups.by_row = {row: each for row, each in before.soarers.items() if row < rows}
        if (self.panel.codes, self.membership) == (before.fits.codes, before.membership):
            themes = self.rules.themes
            self._fits = compute_fits(self.panel, self._indicators, self.membership, themes, before.fits, rows)
            self._themes.grouper.by_row = {row: each for row, each in before.grouped.items() if row < rows}

    def _setups_on(self, row: int) -> SetupIds:
        """Days are asked for in order, so those to the panel's end are found at once."""
        if (to_end := len(self.panel.days) - row) > len(self._last_setups):
            self._last_setups = find_setups(self.panel, self._indicators, self.rules, row)
        setups: SetupIds = self._last_setups[-to_end]
        return setups

    def require(self, day: date, history: History) -> None:
        """Never pass an earlier day off as this one."""
        if day in self.panel.row_of:
            return
        good = max((each for each in self.panel.days if each < day), default=None)
        count = self.panel.stock_counts.get(day, 0)
        found = (
            f"Only {count:,} of {self.panel.stock_counts[good]:,} stocks have a bar" if count and good else "No bars"
        )
        last_good = f"The last good day is {good}." if good else "No earlier day is stored within a year of it."
        step = "Import that day's bars, or run without --offline."
        if failures := history.why_not_fetched(BARS, day):
            causes = "; ".join(f"{source}: {cause}" for source, cause in failures.items())
            step = f"Fetching failed ({causes}). Try again later, or import that day's bars."
        if good and not count:
            step += f" If the exchange was closed, add {day} to the setting calendar.closed."
        korean = f"{day}의 시세가 {'일부뿐입니다.' if count else '없습니다. 휴장이었다면 calendar.closed에 넣으세요.'}"
        raise MissingBarsError(f"{found} for {day}. {last_good} {step}").in_korean(korean)

    def signals(self, day: date) -> DaySignals:
        if day not in self._signals:
            codes, row = self.panel.codes, self.panel.row_of[day]
            eligible = eligible_stocks(self.panel, self._indicators, self.rules.pool, row)
            heats = zip(codes, compute_heat(self.panel, eligible[None], row)[0].tolist(), strict=True)
            setups = zip(codes, self._setups_on(row).tolist(), strict=True)
            self._signals[day] = DaySignals(
                frozenset(compress(codes, eligible)),
                {code: int(each) for code, each in heats if not isnan(each)},
                {code: SETUPS[each] for code, each in setups if each != NO_SETUP},
            )
        return self._signals[day]

    def base_rates(self, view: View, day: date) -> BaseRates:
        key = day.replace(day=1), view.history.batch
        if key not in self._base_rates:
            self._base_rates[key] = BaseRates.known(view, self.rules, day)
        return self._base_rates[key]

    def survey(self, day: date) -> Survey:
        if day not in self.surveys:
            row = self.panel.row_of[day]
            themes, limit_ups = self._themes.board(row), self._limit_ups.board(row)
            at_high = at_new_high(self.panel, self._adjusted_close, row, self._calendar.shift(day, 1 - HIGH_DAYS))
            eligible = self._themes.grouper.eligible(row)
            movers = find_movers(self.panel, self._indicators, row, eligible, at_high, self.rules)
            codes = [
                *(each.code for group in themes.leading for each in group.leaders),
                *(each.code for each in movers.most_traded_eligible + movers.gainers + movers.new_highs),
                *(each.code for each in themes.falling),
                *(each.stock.code for each in limit_ups.limit_ups),
            ]
            charts = {
                code: read_chart(series, self.rules)
                for code in dict.fromkeys(codes)
                if (series := self.series(code, day))
            }
            signals = self.signals(day)
            self.surveys[day] = Survey(day, themes, movers, limit_ups, signals.eligible, signals.heat, charts)
        return self.surveys[day]

    def survey_all(self, days: Iterable[date]) -> None:
        """Survey those that have bars, then let go of the working arrays, which are most of the memory."""
        for day in days:
            if day in self.panel.row_of:
                self.survey(day)
        for working in ("_indicators", "_fits", "_adjusted_close", "_themes", "_limit_ups"):
            vars(self).pop(working, None)

    def eligible(self, day: date) -> list[str]:
        """The most traded first."""
        return self._themes.eligible(self.panel.row_of[day])

    def names(self, day: date) -> dict[str, str]:
        if not self._names or self._names[0] != day:
            panel, row = self.panel, self.panel.row_of[day]
            listed = np.flatnonzero(~np.isnan(panel.close[row]))
            pairs = zip(listed.tolist(), panel.name_ids[row, listed].tolist(), strict=True)
            self._names = day, {panel.codes[column]: panel.names[name] for column, name in pairs}
        return self._names[1]

    def series(self, code: str, day: date) -> Series | None:
        """The latest day's are kept, since three slots read each close."""
        if (kept := self._series)[0] != day:
            kept = self._series = day, {}
        if code not in kept[1]:
            kept[1][code] = self.panel.series(code, day)
        return kept[1][code]

    def chart(self, series: Series) -> Chart | None:
        charts = self.survey(series.days[-1]).charts
        if series.code not in charts:
            charts[series.code] = read_chart(series, self.rules)
        return charts[series.code]
