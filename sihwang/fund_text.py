"""Funds in the terminal."""

from collections.abc import Sequence
from textwrap import shorten
from typing import TYPE_CHECKING

from schemas.facts import figure
from schemas.funds import Effort, FundDay, FundDecision, FundRun, FundSettings
from sihwang.terminal import print_table, say, warn

if TYPE_CHECKING:
    from tasks.fund.leaderboard import FundLeaderboard, RankedGroup
    from tasks.scoring.metrics import Metrics

_DAYS_SHOWN = 15
_GAP_CHARS = 300


def _cost(effort: Effort) -> str:
    return "unpriced" if effort.cost_usd is None else f"${effort.cost_usd:,.2f}"


def _amount(value: float | None) -> str:
    return "-" if value is None else f"{value:,.4f}".rstrip("0").rstrip(".")


def print_run(run: FundRun) -> None:
    days, effort = run.days_run, run.effort
    did = f"ran {days[0]} to {days[-1]} (days: {len(days)}, trades: {run.trades:,})" if days else "no day was run"
    stands = f" On {run.last_day}: value {run.value:,.2f}, cash {run.cash:,.2f}." if run.last_day else ""
    say(f"{run.fund}: {did}.{stands}")
    if effort.questions:
        say(f"  Valid answers: {effort.valid:,} of {effort.questions:,}. Calls: {effort.calls:,} ({_cost(effort)}).")
    for gap in run.gaps:
        say(f"  Gap: {shorten(gap, _GAP_CHARS, placeholder=' ... (--json has all)')}")
    if run.failed_days:
        say(
            f"  Days on which an agent failed and its positions were kept: {len(run.failed_days)}. "
            f"See: sihwang fund show {run.fund} --date {run.failed_days[-1]}"
        )
    if run.model_trouble:
        warn(f"{run.fund} stopped after {run.last_day}. {run.model_trouble}")
    if run.error:
        warn(f"Error: {run.fund}: {run.error}")


def _print_positions(day: FundDay) -> None:
    weights = day.weights
    rows = [
        (
            each.asset,
            "" if each.name == each.asset else each.name,
            _amount(each.quantity),
            _amount(each.price) + ("" if each.priced_on == day.date else f" (of {each.priced_on})"),
            f"{each.value:,.2f}",
            f"{weights[each.asset]:.1%}",
        )
        for each in day.positions
    ]
    rows.append(("CASH", "", "", "", f"{day.cash:,.2f}", f"{weights['CASH']:.1%}"))
    print_table(("Asset", "Name", "Quantity", "Price", "Value", "Weight"), rows, f"Held on {day.date}")
    for label, lines in (("Gap", day.gaps), ("Failed", day.failures)):
        for line in lines:
            say(f"{label}: {line}")


def print_fund(name: str, terms: FundSettings, days: Sequence[FundDay]) -> None:
    say(f"{name}: {terms.market}, {terms.manager}, {terms.model or 'the model in llm.model'}")
    if not days:
        say(f"It has not run. Next: sihwang fund run {name}")
        return
    rows = (
        (
            day.date,
            f"{day.value:,.2f}",
            f"{day.value / terms.cash - 1:+.2%}",
            f"{day.cash:,.2f}",
            len(day.trades),
            ("live" if day.live else "replay") + (", failed" if day.failures else ""),
        )
        for day in days[-_DAYS_SHOWN:]
    )
    title = f"The last {_DAYS_SHOWN} of {len(days)} days (--json has all)" if len(days) > _DAYS_SHOWN else None
    print_table(("Date", "Value", "Return", "Cash", "Trades", "Book"), rows, title)
    _print_positions(days[-1])


def print_day(day: FundDay, decisions: Sequence[FundDecision]) -> None:
    if day.trades:
        trades = ((t.asset, _amount(t.quantity), _amount(t.price), f"{t.fee:,.2f}", t.kind) for t in day.trades)
        print_table(("Asset", "Quantity", "Price", "Fee", "At"), trades, "Traded")
    _print_positions(day)
    if day.orders:
        orders = (
            (o.asset, f"{o.weight:.1%}", *map(_amount, (o.shares, o.reference_price, o.stop, o.target)))
            for o in day.orders
        )
        print_table(("Asset", "Weight", "Shares", "Reference price", "Stop", "Target"), orders, "For the next price")
    for each in sorted(decisions, key=lambda each: each.asset):
        verdict = f" {each.answer['signal']} {each.answer['confidence']:.2f}" if "signal" in each.answer else ""
        say(f"{each.asset} {each.agent}{verdict} [{each.author}]: {each.explanation or 'failed'}".strip())


def _metric_cells(metrics: "Metrics") -> list[str]:
    levels = (metrics.max_drawdown_pct, metrics.win_rate_pct, metrics.volatility_pct, metrics.beta)
    signed = (figure(each) for each in (metrics.return_pct, metrics.sharpe))
    return [*signed, *(figure(each, ".2f") for each in levels), figure(metrics.alpha_pct)]


def _print_board(board: "RankedGroup") -> None:
    costs = "usual costs" if board.fee_pct is None else f"fee {board.fee_pct:g}%"
    assets = f"assets: {len(board.assets)}" if board.assets else "the desk's pool"
    rows = [
        [
            each.fund,
            f"{each.model} {each.manager}",
            each.book,
            *_metric_cells(each.metrics),
            figure(each.p_value, ".3f"),
        ]
        for each in board.standings
    ]
    rows += [[f"({each.name})", "", "", *_metric_cells(each.metrics), ""] for each in board.baselines]
    rows += [["(luck line)", "", "", figure(board.luck_line_pct)]]
    headings = ("Fund", "Run by", "Book", "Return %", "Sharpe", "Drawdown %", "Win %", "Vol %", "Beta", "Alpha %", "p")
    print_table(headings, rows, f"{board.market}, {assets}, {costs}, {board.days[0]} to {board.days[-1]}")
    delays = [f"k={k}" for k in board.standings[0].delay_deltas_pct]
    behaviour = (
        [
            each.fund,
            *map(figure, each.delay_deltas_pct.values()),
            "/".join(figure(share, ".0f") for share in each.cites_pct.values()),
            figure(each.valid_pct, ".1f"),
            each.failed_days,
            _cost(each.effort),
        ]
        for each in board.standings
    )
    headings_below = ("Fund", *delays, "Cites position/price/news %", "Valid %", "Failed days", "Model cost")
    print_table(headings_below, behaviour, "Points gained by acting k days late, and how each fund answered")
    for each in board.standings:
        if each.book == "mixed":
            say(f"{each.fund} on its live days alone: {figure(each.live_return_pct)}%")


def print_leaderboard(found: "FundLeaderboard") -> None:
    for board in found.boards:
        _print_board(board)
    for board in found.on_shared_days:
        say("On the days that these funds share:")
        _print_board(board)
    for name, cause in found.unreadable.items():
        warn(f"Left out {name}: {cause}")
    for each in found.correlations:
        value = "needs three entrants that differ" if each.spearman is None else f"{each.spearman:+.3f}"
        say(f"Rank correlation, {' with '.join(each.between)} (in both: {each.entrants}): {value}")
    if any(each.book != "live" for board in found.boards for each in board.standings):
        say("A replay was decided after the fact, and a model may remember the period.")
    if len(found.boards) > 1:
        say("Funds share a table when their assets, costs and days agree.")
    if found.without_days:
        say(f"With no days to compare: {', '.join(found.without_days)}")
    elif not (found.boards or found.unreadable):
        say("There are no funds. First: sihwang fund create NAME --preset livetradebench")
