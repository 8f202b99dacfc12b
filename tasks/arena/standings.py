"""The leaderboard of one asset. Assets are never compared: no scale makes their tails alike."""

from bisect import bisect_right
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from schemas.arena import Asset, Leaderboard, LuckLine, Season, Standing
from schemas.rules import DEFAULT
from schemas.words import Words
from tasks.arena.market import Grid, season_grid
from tasks.scoring.accounting import FeeRates, Floats
from tasks.scoring.luck import LEAST_HISTORY_DAYS, luck_by_bootstrap, luck_on_path
from tasks.scoring.metrics import measure
from tasks.scoring.odds import Luck
from tasks.scoring.prices import Prices, fee_rates, trading_days
from tasks.scoring.rules import BASELINES, Rule
from tasks.scoring.scorer import score_positions
from warehouse.arena import position_histories
from warehouse.as_of import View

LEAST_DAYS = 10
"""With fewer, the random players have had so few draws that one lucky hour would beat them all."""


class _Entrant(NamedTuple):
    standing: Standing
    positions: Floats
    """At each close of the grid; NaN before the first."""


def _microseconds(times: list[datetime]) -> list[int]:
    return [round(each.timestamp() * 1_000_000) for each in times]


def _latest_before(closes_us: ArrayLike, stamps_us: ArrayLike, positions: ArrayLike) -> Floats:
    """At each close, the last position stamped strictly before it: one sent at the close may have seen it."""
    return np.asarray(np.append(np.nan, positions)[np.searchsorted(stamps_us, closes_us, side="left")])


def _participants(view: View, season: Season, asset: Asset, grid: Grid) -> list[_Entrant]:
    rows = position_histories(view.history.home, season.name, asset.symbol, view.cutoff)
    closes_us = np.array(_microseconds(grid.prices.closed_at))
    return [
        _Entrant(
            Standing(name=row["name"], kind=row["kind"], position=row["positions"][-1]),
            _latest_before(closes_us, row["stamps_us"], row["positions"]),
        )
        for row in rows
    ]


def _baseline(rule: Rule, grid: Grid) -> _Entrant:
    """It decides once a day. With no decision by the season's first close, it is not scored."""
    if rule.warm_up == 1:
        # It needs no past, so it can decide on the grid itself, even with no daily bars.
        positions = rule.positions(grid.prices)
    else:
        decided = np.append(np.nan, rule.positions(grid.daily))
        positions = decided[[bisect_right(grid.daily.closed_at, at) for at in grid.prices.closed_at]]
    if np.isnan(positions[:1]).any():
        positions = np.full(len(positions), np.nan)
    latest = float(positions[-1]) if len(positions) and not np.isnan(positions[-1]) else None
    return _Entrant(Standing(name=rule.name, kind="baseline", position=latest), positions)


def _rates(view: View, asset: Asset, prices: Prices) -> FeeRates:
    # The default rule set, not the organiser's own: a season's costs must not move.
    return fee_rates(prices, asset.fee_pct, DEFAULT.tracking, view.calendar)


def _scored(entry: _Entrant, prices: Prices, rates: FeeRates, luck: Luck, *, can_tell: bool) -> Standing:
    if np.isnan(entry.positions[:-1]).all():
        return entry.standing
    outcome = score_positions(prices.close, prices.filled(entry.positions), rates)
    return entry.standing.model_copy(
        update={
            "return_pct": outcome.return_pct,
            "turnover": outcome.turnover,
            "fees_pct": outcome.fees_pct,
            "max_drawdown_pct": measure(outcome.returns).max_drawdown_pct,
            "p_value": luck.p_value(outcome.return_pct),
            "score": luck.score(outcome.return_pct),
            "beats_luck": luck.is_beaten_by(outcome.return_pct) if can_tell else None,
            "curve_pct": outcome.curve_pct,
        }
    )


def _ranked(standings: list[Standing]) -> list[Standing]:
    """Equal returns share a rank."""
    rivals = [each.return_pct for each in standings if each.kind != "baseline" and each.return_pct is not None]
    return [
        each
        if each.kind == "baseline" or each.return_pct is None
        else each.model_copy(update={"rank": 1 + sum(rival > each.return_pct for rival in rivals)})
        for each in sorted(standings, key=lambda each: (each.return_pct is None, -(each.return_pct or 0), each.name))
    ]


def _preview(view: View, season: Season, asset: Asset, daily: Prices) -> LuckLine | None:
    past = daily[: bisect_right(daily.closed_at, season.opens_at)].unbroken(view.calendar)[-daily.days_per_year - 1 :]
    days = len(trading_days(asset.symbol, view.calendar, season.first, season.last))
    if len(past) <= LEAST_HISTORY_DAYS or not days:
        return None
    luck = luck_by_bootstrap(past.close, days, _rates(view, asset, past))
    return LuckLine(return_pct=luck.line_pct, method="bootstrap")


def leaderboard(view: View, season: Season, asset: Asset) -> Leaderboard:
    """As it stood at the view's cutoff."""
    grid = season_grid(view, season, asset)
    prices, notes = grid.prices, list(grid.notes)
    entries = _participants(view, season, asset, grid) + [_baseline(rule, grid) for rule in BASELINES]
    if len(prices) < 2:
        standings, line = [entry.standing for entry in entries], _preview(view, season, asset, grid.daily)
        korean = "시즌 안의 종가가 둘 모여야 채점을 시작합니다."
        notes.append(Words("Nothing to score yet: that takes two closes inside the season.", korean))
    else:
        rates, can_tell = _rates(view, asset, prices), len(set(prices.days[1:])) >= LEAST_DAYS
        luck = luck_on_path(prices.close, rates, prices.days)
        standings = [_scored(entry, prices, rates, luck, can_tell=can_tell) for entry in entries]
        line = LuckLine(return_pct=luck.line_pct, method="actual_path")
        if not can_tell:
            english = f"Under {LEAST_DAYS} trading days: too early for any score to tell skill from luck."
            notes.append(Words(english, f"표본 부족: {LEAST_DAYS}거래일이 안 되어 실력과 운을 가릴 수 없습니다."))
    times = [each.astimezone(UTC) for each in prices.closed_at]
    return Leaderboard(
        season=season.name,
        asset=asset.symbol,
        phase=season.phase(view.cutoff),
        interval=grid.interval,
        scored_through=times[-1] if len(times) > 1 else None,
        luck_line=line,
        notes=[each.english for each in notes],
        notes_korean=[each.korean for each in notes],
        standings=_ranked(standings),
        times=times,
    )
