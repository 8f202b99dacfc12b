"""One day's map of themes: grades, groups, leaders, and the leaders that have fallen."""

from collections import Counter
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Literal

import numpy as np

from schemas.agents import Lifecycle
from schemas.rules import RuleSet
from tasks.features import lifecycle
from tasks.features.arrays import known
from tasks.features.indicators import Indicators
from tasks.features.theme_fit import Fits, Placement
from tasks.features.theme_groups import Grouper
from tasks.features.theme_strength import Strength
from warehouse.panel import Flags, Indices
from warehouse.prices import Panel

Grade = Literal["LEADING", "STRONG", "COOLING", "ACTIVE"]
CONTEXT_DAYS = 60
LED_DAYS = 3
RRG_DAYS = 39


@dataclass(frozen=True, slots=True)
class Leader:
    code: str
    name: str
    return_pct: float


@dataclass(frozen=True, slots=True)
class Theme:
    name: str
    group: str
    """The theme that it folds under, or its own name."""
    comp: float
    grade: Grade | None
    previous_grade: Grade | None
    lifecycle: Lifecycle | None
    rs: float
    rs_rank: int
    share_pct: float
    share_gain_pct: float
    """Points by which its 5-day mean share exceeds its 20-day mean."""
    share_is_high: bool
    """Above its own 90th percentile."""
    accel: float
    return_pct: float
    r5_pct: float
    r20_pct: float
    above_ma20_pct: float | None
    value_ratio: float | None
    kospi_share: float
    leading_days: int
    """Of the last 60."""
    leaders: tuple[Leader, ...]
    """The first three, of a group."""
    levels: tuple[float, ...]
    """The theme's index over the days that a rotation graph needs, ending at 1. Only for a graded group."""

    @property
    def leader_code(self) -> str | None:
        return self.leaders[0].code if self.leaders else None

    @property
    def leader_name(self) -> str | None:
        return self.leaders[0].name if self.leaders else None


@dataclass(frozen=True, slots=True)
class FallingLeader:
    code: str
    name: str
    theme: str
    last_led: date
    days_led: int
    off_peak_pct: float


@dataclass(frozen=True)
class ThemeBoard:
    themes: dict[str, Theme]
    """The strongest first."""
    falling: list[FallingLeader]
    strong_members: list[str]
    """Eligible members of STRONG or better themes, the most traded first. Results move a stock whatever its fit."""
    placement: Placement

    @cached_property
    def groups(self) -> list[Theme]:
        return [theme for theme in self.themes.values() if theme.group == theme.name]

    @property
    def leading(self) -> list[Theme]:
        return [group for group in self.groups if group.grade == "LEADING"]

    @cached_property
    def gaining(self) -> list[Theme]:
        """Groups whose share of traded value is above its usual, by the points gained."""
        return sorted((each for each in self.groups if each.accel > 1), key=lambda each: -each.share_gain_pct)

    @cached_property
    def losing(self) -> list[Theme]:
        return sorted((each for each in self.groups if each.accel < 1), key=lambda each: each.share_gain_pct)

    @property
    def weakest(self) -> list[Theme]:
        """Groups with a leader that fell today, the worst first."""
        fallen = (each for each in self.groups if each.return_pct < 0 and each.leaders)
        return sorted(fallen, key=lambda each: each.return_pct)

    @property
    def rising(self) -> list[Theme]:
        """Strong groups with a leader that still draw money."""
        strong = [each for each in self.groups if each.grade in ("LEADING", "STRONG") and each.accel > 1]
        return [each for each in strong if each.leaders and each.lifecycle not in (None, "COOLING")]

    @property
    def fading(self) -> list[Theme]:
        """Groups with a leader that have cooled and are losing money."""
        cooled = [each for each in self.losing if "COOLING" in (each.grade, each.lifecycle)]
        return [each for each in cooled if each.leaders and each.r5_pct < 0]


def _grades(comp: np.ndarray, graded_leading: Flags, rules: RuleSet) -> list[Grade | None]:
    """For the last day of `graded_leading`."""
    recently = graded_leading[-1 - rules.themes.cooling_days :].any(axis=0)
    tests = (graded_leading[-1], comp >= rules.themes.strong_comp, recently, comp >= rules.themes.active_comp)
    names: tuple[Grade | None, ...] = ("LEADING", "STRONG", "COOLING", "ACTIVE", None)
    return [names[first] for first in np.select(tests, range(4), 4).tolist()]


class ThemeSurveyor:
    def __init__(self, panel: Panel, stocks: Indicators, fits: Fits, strength: Strength, rules: RuleSet) -> None:
        self._panel, self._stocks, self._fits, self._strength, self._rules = panel, stocks, fits, strength, rules
        self.grouper = Grouper(panel, stocks, fits, strength, rules)

    def board(self, row: int) -> ThemeBoard:
        fits, strength, today = self._fits, self._strength, self.grouper.on(row)
        if not today.order:
            return ThemeBoard({}, [], [], fits.placement(row))
        rows = slice(max(row + 1 - lifecycle.REPLAY_DAYS, 0), row + 1)
        graded_leading = np.zeros((rows.stop - rows.start, len(strength.names)), bool)
        for offset, earlier in enumerate(range(rows.start, rows.stop)):
            graded_leading[offset, self.grouper.on(earlier).leading] = True
        stages = lifecycle.replay(strength, rows, graded_leading, self._rules.themes)
        grades = _grades(strength.comp[row], graded_leading, self._rules)
        themes = self._themes(row, grades, graded_leading, stages)
        in_strong = strength.comp[row, fits.theme] >= self._rules.themes.strong_comp
        strong = np.bincount(fits.stock[in_strong], minlength=len(fits.codes)) > 0
        return ThemeBoard(themes, self._falling(row, themes), self.eligible(row, strong), fits.placement(row))

    def eligible(self, row: int, among: Flags | np.bool_ = np.True_) -> list[str]:
        stocks = np.flatnonzero(self.grouper.eligible(row) & among)
        stocks = stocks[np.argsort(-self._panel.value_krw[row, stocks], kind="stable")]
        return [self._panel.codes[each] for each in stocks]

    def _themes(self, row: int, grades: list[Grade | None], graded_leading: Flags, stages: Indices) -> dict[str, Theme]:
        strength, panel, today = self._strength, self._panel, self.grouper.on(row)
        before = _grades(strength.comp[row - 1], graded_leading[:-1], self._rules)
        groups = [theme for theme in today.order if today.head_of[theme] == theme and theme not in today.leading]
        leaders = self.grouper.leaders(row, today.leading, groups)
        shares = strength.share_pct[row + 1 - len(stages) : row]
        share_is_high = (shares < strength.share_pct[row]).sum(axis=0) > 0.9 * (~np.isnan(shares)).sum(axis=0)
        rs_rank = (strength.rs[row] > strength.rs[row, :, None]).sum(axis=1) + 1
        leading_days = graded_leading[-CONTEXT_DAYS:].sum(axis=0)
        levels = np.round(strength.level[row + 1 - RRG_DAYS : row + 1] / strength.level[row], 9)
        themes = {}
        for theme in today.order:
            head = today.head_of[theme]
            themes[strength.names[theme]] = Theme(
                name=strength.names[theme],
                group=strength.names[head],
                comp=float(strength.comp[row, theme]),
                grade=grades[theme],
                previous_grade=before[theme],
                lifecycle=lifecycle.NAMES[stages[-1, theme]],
                rs=float(strength.rs[row, theme]),
                rs_rank=int(rs_rank[theme]),
                share_pct=float(strength.share_pct[row, theme]),
                share_gain_pct=float(strength.share_gain_pct[row, theme]),
                share_is_high=bool(share_is_high[theme]),
                accel=float(strength.accel[row, theme]),
                return_pct=float(strength.return_pct[row, theme]),
                r5_pct=float(strength.r5_pct[row, theme]),
                r20_pct=float(strength.r20_pct[row, theme]),
                above_ma20_pct=known(strength.above_ma20_pct[row, theme]),
                value_ratio=known(strength.value_ratio[row, theme]),
                kospi_share=float(strength.kospi_share[row, theme]),
                leading_days=int(leading_days[theme]),
                leaders=tuple(
                    Leader(panel.codes[each], panel.name(row, each), float(self._stocks.return_pct[row, each]))
                    for each in leaders.get(theme, ())
                ),
                levels=tuple(levels[:, theme].tolist()) if head == theme and grades[theme] else (),
            )
        return themes

    def _closed_at_a_high(self, row: int, stock: int) -> bool:
        closes = self._panel.closes(stock, max(row + 1 - CONTEXT_DAYS, 0), row)
        return bool(closes[-1] >= np.nanmax(closes))

    def _falling(self, row: int, themes: dict[str, Theme]) -> list[FallingLeader]:
        days_led: Counter[int] = Counter()
        last_led: dict[int, tuple[int, int]] = {}
        for earlier in range(max(row - CONTEXT_DAYS, 0), row):
            for group, stock in self.grouper.on(earlier).leaders.items():
                days_led[stock] += 1
                last_led[stock] = earlier, group
        falling = []
        for stock, (led_row, group) in last_led.items():
            name, off_peak_pct = self._strength.names[group], float(self._stocks.off_high60_pct[row, stock])
            cooled = name in themes and "COOLING" in (themes[name].grade, themes[name].lifecycle)
            # Strong themes crowd each other out of LEADING, so one may cool while its leader still climbs.
            fell = off_peak_pct <= -self._rules.themes.falling_drawdown_pct / (2 if cooled else 1)
            leads_today = stock in self.grouper.on(row).leaders.values()
            if fell and days_led[stock] >= LED_DAYS and not leads_today and not self._closed_at_a_high(row, stock):
                code, led_on = self._panel.codes[stock], self._panel.days[led_row]
                falling.append(
                    FallingLeader(code, self._panel.name(row, stock), name, led_on, days_led[stock], off_peak_pct)
                )
        falling.sort(key=lambda each: (-each.last_led.toordinal(), each.code))
        return falling[: self._rules.pool.falling_leaders]
