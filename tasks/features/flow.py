"""Who has been buying one stock."""

from bisect import bisect_left
from dataclasses import dataclass
from datetime import date
from itertools import compress
from operator import attrgetter

import numpy as np

from schemas.agents import FlowPattern
from schemas.rules.features import FlowRules
from tasks.features.arrays import known, moving_sum, ratio
from warehouse.as_of import Row
from warehouse.prices import DIGITS, Series

STALE_DAYS = 3
LEAST_N20_DAYS = 40
"""Earlier values of N20 that a percentile needs, which takes 60 days of flows."""
_DATE = attrgetter("date")


@dataclass(frozen=True, slots=True)
class Flow:
    day: date
    """The last day whose flows are knowable. Every window ends there."""
    foreign_1d_shares: int
    institution_1d_shares: int
    foreign_5d_shares: int
    institution_5d_shares: int
    foreign_20d_shares: int | None
    institution_20d_shares: int | None
    foreign_5d_krw: float
    institution_5d_krw: float
    n1_pct: float | None
    n5_pct: float
    n20_pct: float | None
    r5_pct: float | None
    buying_days: int
    """Of the last five."""
    streak: int
    pattern: FlowPattern | None
    dual_buy: bool
    positioning_extreme: bool | None
    provisional: bool

    @property
    def is_accumulating(self) -> bool:
        return self.pattern == "매집" or (self.pattern == "전환" and self.n5_pct > 0)


def _pattern(
    n5: float, n20: float | None, r5: float | None, r20: float | None, buying_days: int, rules: FlowRules
) -> FlowPattern | None:
    """The first match wins, so a test that cannot be decided leaves the pattern unknown."""
    selling, buying = n5 <= -rules.significant_n5_pct, n5 >= rules.significant_n5_pct
    if r5 is None:
        return None
    if n5 <= rules.dump_n5_pct and r5 <= rules.dump_r5_pct:
        return "폭탄"
    if selling and (r20 is None or r20 >= rules.profit_taking_r20_pct):
        return None if r20 is None else "차익실현"
    if r5 >= rules.chase_r5_pct:
        return "추격"
    if not (selling or buying):
        return "혼조"
    if n20 is None:
        return None
    if n5 * n20 < 0:
        return "전환"
    return "매집" if buying and n20 > 0 and buying_days >= 3 else "혼조"


def read_flow(series: Series, rows: list[Row], rules: FlowRules) -> Flow | None:
    """None without five recent days in a row."""
    if not rows:
        return None
    # A day whose bars are missing is skipped here too, or it would end every window.
    rows = rows[bisect_left(rows, series.days[0], key=_DATE) :]
    rows = list(compress(rows, map(set(series.days).__contains__, map(_DATE, rows))))
    if not rows or rows[-1].date not in series.days[-1 - STALE_DAYS :]:
        return None
    ago = series.days[::-1].index(rows[-1].date)
    end = len(series.days) - ago
    # Once a day has been skipped, no earlier row lines up again.
    length = bisect_left(range(len(rows)), True, key=lambda back: rows[-1 - back].date != series.days[end - 1 - back])
    window = slice(end - length, end)
    volume, close, restated_by = series.volume[window], series.close[window], series.restated_by[window]
    volume5 = float(volume[-5:].sum())
    if length < 5 or not volume5:
        return None
    foreign = np.fromiter(map(attrgetter("foreign_net_shares"), rows[-length:]), float, length) / restated_by
    institution = np.fromiter(map(attrgetter("institution_net_shares"), rows[-length:]), float, length) / restated_by
    net = foreign + institution
    foreign5, institution5 = float(foreign[-5:].sum()), float(institution[-5:].sum())
    n5 = round(100 * (foreign5 + institution5) / volume5, DIGITS)
    n20s = ratio(100 * moving_sum(net, 20), moving_sum(volume, 20))
    n20, earlier = known(n20s[-1]), n20s[:-1][~np.isnan(n20s[:-1])]
    extreme: bool | None = True if volume5 > series.listed_shares else None
    if not extreme and n20 is not None and len(earlier) >= LEAST_N20_DAYS:
        extreme = 100 * int(np.count_nonzero(earlier < n20)) > rules.extreme_percentile * len(earlier)
    r5, buying_days, signs = series.change_pct(5, ago), int(np.count_nonzero(net[-5:] > 0)), np.sign(net[::-1])
    return Flow(
        day=rows[-1].date,
        foreign_1d_shares=round(foreign[-1]),
        institution_1d_shares=round(institution[-1]),
        foreign_5d_shares=round(foreign5),
        institution_5d_shares=round(institution5),
        foreign_20d_shares=round(foreign[-20:].sum()) if length >= 20 else None,
        institution_20d_shares=round(institution[-20:].sum()) if length >= 20 else None,
        foreign_5d_krw=float((foreign[-5:] * close[-5:]).sum()),
        institution_5d_krw=float((institution[-5:] * close[-5:]).sum()),
        n1_pct=round(float(100 * net[-1] / volume[-1]), DIGITS) if volume[-1] else None,
        n5_pct=n5,
        n20_pct=n20,
        r5_pct=r5,
        buying_days=buying_days,
        streak=int(signs[0] * (np.argmax(signs != signs[0]) or length)),
        pattern=_pattern(n5, n20, r5, series.change_pct(20, ago), buying_days, rules),
        dual_buy=round(100 * min(foreign5, institution5) / volume5, DIGITS) >= rules.dual_buy_pct,
        positioning_extreme=extreme,
        provisional=rows[-1].provisional,
    )
