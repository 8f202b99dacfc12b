"""One theme's members and index on a day, without surveying the whole market."""

from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from schemas.rules.features import ThemeRules
from tasks.features.arrays import known
from tasks.features.indicators import Indicators
from tasks.features.membership import Membership
from tasks.features.theme_fit import FIT_DAYS, SMOOTHED_DAYS, compute_fits
from tasks.features.theme_strength import compute_strength
from warehouse.prices import Panel, pct

LOOKBACK_DAYS = FIT_DAYS + SMOOTHED_DAYS + 20
"""A fit's window, and the days before it that tell a listing from a lost bar."""


@dataclass(frozen=True, slots=True)
class Member:
    code: str
    name: str
    close: float
    return_pct: float
    r20_pct: float | None
    value_krw: float
    fit: float | None
    counts: bool
    """It moves with the theme, so its traded value is the theme's."""


@dataclass(frozen=True)
class ThemeMembers:
    members: list[Member]
    """Those with a bar on the day: the counted ones first, each by traded value."""
    return_pct: float | None
    r5_pct: float | None
    r20_pct: float | None
    share_pct: float | None
    path_pct: dict[date, float]
    """Its index over a fit's window, from that window's start."""


def read_theme(panel: Panel, stocks: Indicators, membership: Membership, name: str, rules: ThemeRules) -> ThemeMembers:
    """On the panel's last day."""
    # Where a member counts depends on its own themes alone.
    related = {theme for code in membership.members[name] for theme in membership.themes_of[code]}
    near = replace(membership, parts={theme: parts for theme, parts in membership.parts.items() if theme in related})
    fits, row = compute_fits(panel, stocks, near, rules), len(panel.days) - 1
    placement, strength = fits.placement(row), compute_strength(panel, stocks, near, fits, rules)
    members = [
        Member(
            code,
            panel.name(row, column),
            float(panel.close[row, column]),
            float(stocks.return_pct[row, column]),
            known(stocks.r20_pct[row, column]),
            float(panel.value_krw[row, column]),
            placement.fit(code, name),
            name in placement.counts_in.get(code, ()),
        )
        for code in membership.members[name]
        if (column := panel.column_of.get(code)) is not None and not np.isnan(panel.close[row, column])
    ]
    theme = strength.names.index(name)
    levels = [(day, level) for day, level in zip(panel.days, strength.level[:, theme], strict=True) if known(level)]
    levels = levels[-FIT_DAYS - 1 :]
    return ThemeMembers(
        sorted(members, key=lambda each: (not each.counts, -each.value_krw)),
        known(strength.return_pct[row, theme]),
        known(strength.r5_pct[row, theme]),
        known(strength.r20_pct[row, theme]),
        known(strength.share_pct[row, theme]),
        {day: pct(level, levels[0][1]) for day, level in levels},
    )
