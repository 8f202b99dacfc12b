"""One section's paper trades day by day, beside KOSPI and pickers with no skill.

A random picker copies every trade's day, money and exits, on another stock drawn from that day's pool.
"""

from bisect import bisect_right
from dataclasses import dataclass
from datetime import date

import bottleneck
import numpy as np

from schemas.costs import Costs
from tasks.inference import LEAST_DAYS, Estimate
from tasks.scoring.luck import PLAYERS, SEED
from tasks.scoring.metrics import measure
from tasks.scoring.odds import LINE_PERCENTILE, Luck
from tasks.scoring.scorer import score_positions
from tasks.track_record.evidence import Evidence
from tasks.track_record.shapes import PaperDay, PaperRecord
from warehouse.panel import Floats, Indices
from warehouse.queries import published

LEAST_TRADES = 20
Trade = list[published.TradeEvent]
"""Its events, the purchase first."""


def trades_of(evidence: Evidence, through: date) -> list[Trade]:
    """A trade belongs to the section of the open at which it was bought, however long it is held."""
    opens, trades = set(evidence.opens), dict[tuple[date, str], Trade]()
    for event in published.trade_events(evidence.home, evidence.chain):
        if event["entered_on"] in opens and event["day"] <= through:
            trades.setdefault((event["entered_on"], event["code"]), []).append(event)
    return [trade for trade in trades.values() if trade[0]["kind"] == "buy"]


def has_ended(trade: Trade) -> bool:
    return trade[-1]["kind"] == "write_off" or trade[-1]["trade_return_pct"] is not None


def _carried(prices: Floats) -> Floats:
    return np.nan_to_num(np.asarray(bottleneck.push(prices, axis=0), np.float64))


@dataclass(frozen=True)
class _Played:
    rows: slice
    held_krw: Floats
    traded_krw: Floats
    gain_krw: Floats
    """On each day of the trade."""
    gains_by_pick_krw: Floats
    """The same, with a column for each stock that could have been bought instead."""


def _buyable(evidence: Evidence, day: date, own_code: str) -> Indices:
    outcomes = evidence.outcomes
    pool = evidence.verdicts["code"][evidence.day == outcomes.row_of[day]].tolist()
    codes = [code for code in pool if (bar := outcomes.panel.bar(code, day)) and bar.volume and not bar.locked_up]
    return outcomes.columns(codes or [own_code])


def _play(evidence: Evidence, trade: Trade, last_row: int) -> _Played:
    outcomes, bought, costs = evidence.outcomes, trade[0], Costs(evidence.rules.tracking, evidence.calendar)
    first = outcomes.row_of[bought["day"]]
    rows = slice(first, (outcomes.row_of[trade[-1]["day"]] if has_ended(trade) else last_row) + 1)
    picks, paid_krw = _buyable(evidence, bought["day"], bought["code"]), -bought["cash_krw"]
    opens = np.where(np.isnan(outcomes.open[rows, picks]), outcomes.close[rows, picks], outcomes.open[rows, picks])
    worth_krw = paid_krw / costs.paid_krw(1) / opens[0]
    at_open_krw, at_close_krw = (_carried(each * worth_krw) for each in (opens, outcomes.close[rows, picks]))
    shares, cash_krw, traded_krw = np.zeros((3, rows.stop - first))
    left, picks_cash_krw = np.ones(len(shares)), np.full(at_close_krw.shape, -float(paid_krw))
    for event in trade:
        at, day = outcomes.row_of[event["day"]] - first, event["day"]
        cash_krw[at:] += event["cash_krw"]
        if event["kind"] in ("buy", "sell"):
            traded_krw[at] += event["price"] * event["shares"]
        if event["kind"] in ("buy", "split"):
            shares[at:] = event["shares"]
            continue
        part = left[at] * event["shares"] / max(shares[at], event["shares"])
        # A stop or target reached during the day has no time, so the pickers sell at that day's close.
        bar = outcomes.panel.bar(event["code"], day)
        value_krw = (at_open_krw if at and bar and bar.open == event["price"] else at_close_krw)[at]
        picks_cash_krw[at:] += value_krw * costs.received_krw(part, day)
        left[at:] -= part
        shares[at:] = max(shares[at] - event["shares"], 0)
    held_krw = shares * _carried(outcomes.quoted_close[rows, outcomes.columns([bought["code"]])[0]])
    by_pick_krw = np.diff(picks_cash_krw + left[:, None] * at_close_krw, axis=0, prepend=0)
    return _Played(rows, held_krw, traded_krw, np.diff(cash_krw + held_krw, prepend=0), by_pick_krw)


def _kospi_returns(evidence: Evidence, rows: slice) -> Floats | None:
    """Held from the first open, free of costs. A missing close is carried, unless it is the last."""
    opens, closes = evidence.outcomes.kospi[:, rows]
    if np.isnan(opens[0]) or np.isnan(closes[-1]):
        return None
    levels = _carried(np.r_[opens[0], closes])
    return score_positions(levels, np.ones(len(levels))).returns


def _returns(gains_krw: Floats, capital_krw: Floats) -> Floats:
    """Each day's gain on the equity that it began with, so that a change of capital is no return."""
    before_krw = capital_krw + np.cumsum(gains_krw, axis=0) - gains_krw
    return np.asarray(np.maximum(gains_krw / np.maximum(before_krw, 1), -1), np.float64)


def against_luck(paper: PaperRecord) -> Estimate:
    """The paper book as one more of its section's comparisons."""
    lead_pct, p_value = paper.metrics.return_pct - paper.luck_median_pct, paper.two_sided_p_value
    return Estimate(lead_pct, None, None, paper.trades, len(paper.curve), 1, p_value, paper.standing)


def _capital_krw(evidence: Evidence, days: list[date]) -> Floats:
    by_open = published.capital_by_open(evidence.home, evidence.runs)
    opens = list(by_open)
    return np.array([by_open[opens[bisect_right(opens, day) - 1]] for day in days], np.float64)


def paper_book(evidence: Evidence) -> PaperRecord | None:
    """None until a run has settled the section's first open. Its standing is yet to be judged."""
    outcomes, newest = evidence.outcomes, evidence.chain[-1]
    through = min(evidence.calendar.price_day(newest.slot, newest.day), evidence.last, outcomes.through or date.min)
    if through < evidence.opens[0]:
        return None
    settled_row, trades = bisect_right(outcomes.days, through) - 1, trades_of(evidence, through)
    played = [_play(evidence, trade, settled_row) for trade in trades]
    stop = max([min(outcomes.row_of[evidence.opens[-1]], settled_row) + 1, *(each.rows.stop for each in played)])
    rows = slice(outcomes.row_of[evidence.opens[0]], stop)
    gains_krw, held_krw, traded_krw = np.zeros((3, stop))
    pickers_krw, random = np.zeros((stop, PLAYERS if played else 1)), np.random.default_rng(SEED)
    for each in played:
        gains_krw[each.rows] += each.gain_krw
        held_krw[each.rows] += each.held_krw
        traded_krw[each.rows] += each.traded_krw
        pickers_krw[each.rows] += random.choice(each.gains_by_pick_krw, PLAYERS, axis=1)
    days = outcomes.days[rows]
    capital_krw = _capital_krw(evidence, days)
    equity_krw = capital_krw + np.cumsum(gains_krw[rows])
    returns, kospi = _returns(gains_krw[rows], capital_krw), _kospi_returns(evidence, rows)
    pickers_pct = _curve_pct(_returns(pickers_krw[rows], capital_krw[:, None]))
    luck = Luck.among(pickers_pct[-1])
    bands_pct = np.percentile(pickers_pct, [100 - LINE_PERCENTILE, 50, LINE_PERCENTILE], axis=1).tolist()
    kospi_pct = [None] * len(days) if kospi is None else _curve_pct(kospi).tolist()
    metrics = measure(returns, turnover=float((traded_krw[rows] / equity_krw).sum()), benchmark=kospi)
    as_well, as_badly = luck.p_value(metrics.return_pct), Luck.among(-luck.returns_pct).p_value(-metrics.return_pct)
    ended_pct = [pct for trade in trades if (pct := trade[-1]["trade_return_pct"]) is not None]
    columns = days, equity_krw.round().astype(int).tolist(), _curve_pct(returns).tolist(), kospi_pct, *bands_pct
    return PaperRecord(
        capital_krw=int(capital_krw[0]),
        trades=len(trades),
        closed=len(ended_pct),
        wins=sum(pct > 0 for pct in ended_pct),
        mean_trade_pct=float(np.mean(ended_pct)) if ended_pct else None,
        invested_pct=float((held_krw[rows] / equity_krw).mean()) * 100,
        metrics=metrics,
        kospi=None if kospi is None else measure(kospi),
        luck_line_pct=luck.line_pct,
        luck_median_pct=luck.median_pct,
        p_value=as_well,
        two_sided_p_value=min(2 * as_well, 2 * as_badly, 1),
        score=luck.score(metrics.return_pct),
        standing="too_few" if len(trades) < LEAST_TRADES or len(days) < LEAST_DAYS else "within_luck",
        curve=[PaperDay(*each) for each in zip(*columns, strict=True)],
    )


def _curve_pct(returns: Floats) -> Floats:
    return (np.cumprod(1 + returns, axis=0) - 1) * 100
