"""Stocks that closed at the exchange's upper limit, those that only look as if they did, and what came after."""

from dataclasses import dataclass
from datetime import date
from statistics import fmean
from typing import Literal

import numpy as np

from schemas.rules.features import LimitUpRules
from schemas.tables.korea import company_code
from tasks.features.arrays import known
from tasks.features.indicators import Indicators
from tasks.features.membership import Membership
from warehouse.prices import Panel, pct

Kind = Literal["상한가", "신규상장", "가격제한 없음", "장중 터치"]
HORIZONS = (1, 3, 5, 20)
FOLLOWED_DAYS = 25
_LIQUIDATION_DAYS = 7
_NEAR_LIMIT = 1.15


@dataclass(frozen=True, slots=True)
class Soarer:
    code: str
    name: str
    kind: Kind
    close: int
    return_pct: float
    value_krw: int
    volume: int


@dataclass(frozen=True, slots=True)
class LimitUp:
    stock: Soarer
    theme: str | None
    """Of its themes, the one that moved with it."""
    leads_theme: bool | None


@dataclass(frozen=True, slots=True)
class FollowUp:
    code: str
    name: str
    day: date
    days_since: int
    from_close_pct: dict[int, float | None]
    """By horizon, once it has passed."""
    from_open_pct: dict[int, float | None]
    now_pct: float | None
    now_from_open_pct: float | None


@dataclass(frozen=True, slots=True)
class Aftermath:
    horizon: int
    count: int
    from_close_pct: float
    from_open_pct: float


@dataclass(frozen=True)
class LimitUpBoard:
    limit_ups: list[LimitUp]
    set_apart: list[Soarer]
    follow_ups: list[FollowUp]
    """The latest first."""
    aftermath: list[Aftermath]


class SoarerFinder:
    def __init__(self, panel: Panel, stocks: Indicators) -> None:
        self._panel, self._stocks = panel, stocks
        self.by_row: dict[int, list[Soarer]] = {}

    def _unlimited(self, row: int, column: int) -> bool:
        """Liquidation trading has no limit, and shows itself by a price outside the band."""
        for day in range(max(row + 1 - _LIQUIDATION_DAYS, 0), row + 1):
            if not np.isnan(self._panel.close[day, column]) and not self._stocks.first_day[day, column]:
                lower, upper = self._panel.limits(day, column)
                if self._panel.high[day, column] > upper or self._panel.low[day, column] < lower:
                    return True
        return False

    def _kind(self, row: int, column: int) -> Kind | None:
        _, limit = self._panel.limits(row, column)
        if self._panel.high[row, column] < limit:
            return None
        closed_there = self._panel.close[row, column] >= limit
        if self._stocks.first_day[row, column]:
            return "신규상장" if closed_there else None
        if self._unlimited(row, column):
            return "가격제한 없음" if closed_there else None
        return "상한가" if closed_there else "장중 터치"

    def soarers(self, row: int) -> list[Soarer]:
        if row not in self.by_row:
            panel = self._panel
            near = np.flatnonzero((panel.high[row] >= _NEAR_LIMIT * panel.base_price[row]) & (panel.volume[row] > 0))
            found = [
                Soarer(
                    panel.codes[column],
                    panel.name(row, column),
                    kind,
                    int(panel.close[row, column]),
                    float(self._stocks.return_pct[row, column]),
                    int(panel.value_krw[row, column]),
                    int(panel.volume[row, column]),
                )
                for column in near.tolist()
                if (kind := self._kind(row, column))
            ]
            self.by_row[row] = sorted(found, key=lambda each: -each.value_krw)
        return self.by_row[row]


class LimitUpSurveyor(SoarerFinder):
    def __init__(self, panel: Panel, stocks: Indicators, membership: Membership, rules: LimitUpRules) -> None:
        super().__init__(panel, stocks)
        self._membership, self._rules = membership, rules

    def _placed(self, row: int, stock: Soarer, limit_up_codes: set[str]) -> LimitUp:
        panel, best = self._panel, None
        # A preferred share moves with its common share's themes.
        themes_of = self._membership.themes_of
        for theme in themes_of.get(stock.code) or themes_of.get(company_code(stock.code), ()):
            members = self._membership.members[theme]
            peers = [panel.column_of[code] for code in members if code != stock.code and code in panel.column_of]
            peers = [peer for peer in peers if not np.isnan(panel.close[row, peer])]
            risen = int(np.count_nonzero(self._stocks.return_pct[row, peers] >= self._rules.peer_return_pct))
            fit = (len(limit_up_codes.intersection(members) - {stock.code}), risen / max(len(peers), 1))
            if best is None or fit > best[0]:
                best = fit, theme, risen >= 2 and bool((panel.value_krw[row, peers] <= stock.value_krw).all())
        if best is None:
            return LimitUp(stock, None, False if self._membership.members else None)
        return LimitUp(stock, best[1], best[2])

    def _followed(self, row: int, then: int, stock: Soarer) -> FollowUp:
        panel, column = self._panel, self._panel.column_of[stock.code]
        start, *closes = panel.closes(column, then, row).tolist()
        # An untraded day has no open to buy at.
        first = then + 1, column
        opened = closes[0] * panel.open[first] / panel.close[first] if panel.volume[first] else np.nan
        passed = [days for days in HORIZONS if days <= len(closes)]
        return FollowUp(
            stock.code,
            stock.name,
            panel.days[then],
            row - then,
            {days: known(pct(closes[days - 1], start)) for days in passed},
            {days: known(pct(closes[days - 1], opened)) for days in passed},
            known(pct(closes[-1], start)),
            known(pct(closes[-1], opened)),
        )

    def board(self, row: int) -> LimitUpBoard:
        closed = [each for each in self.soarers(row) if each.kind == "상한가"]
        follow_ups = [
            self._followed(row, then, each)
            for then in reversed(range(max(row - FOLLOWED_DAYS, 0), row))
            for each in self.soarers(then)
            if each.kind == "상한가"
        ]
        aftermath = []
        for days in HORIZONS:
            pairs = [(each.from_close_pct.get(days), each.from_open_pct.get(days)) for each in follow_ups]
            if whole := [(close, opened) for close, opened in pairs if close is not None and opened is not None]:
                aftermath.append(Aftermath(days, len(whole), *(fmean(side) for side in zip(*whole, strict=True))))
        return LimitUpBoard(
            limit_ups=[self._placed(row, each, {other.code for other in closed}) for each in closed],
            set_apart=[each for each in self.soarers(row) if each.kind != "상한가"],
            follow_ups=follow_ups,
            aftermath=aftermath,
        )
