"""The reference rules replayed over a range of days. A replay shows a market's character, not a rule's future."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from datetime import date

from schemas.calendar import DAY, Calendar
from schemas.errors import UsageError
from schemas.rules.tracking import TrackingRules
from tasks.scoring.accounting import step_returns
from tasks.scoring.luck import luck_on_path
from tasks.scoring.metrics import Metrics, measure
from tasks.scoring.prices import PriceError, Prices, daily_prices, fee_rates, trading_days
from tasks.scoring.rules import RULES, Rule
from tasks.scoring.scorer import score_positions
from warehouse.as_of import View

MAX_FEE_PCT = 5


@dataclass(frozen=True)
class Performance:
    metrics: Metrics
    """Beta and alpha are against the asset itself."""
    fees_pct: float
    score: float
    beats_luck: bool
    position: float
    """What the rule holds from the last close."""
    curve_pct: list[float]
    """The cumulative return at each of the replay's days."""


@dataclass(frozen=True)
class RuleResult:
    rule: str
    korean: str
    performance: Performance | None
    note: str | None = None
    """Why there is no performance."""


@dataclass(frozen=True)
class Replay:
    symbol: str
    days: list[date]
    halted_days: int
    """No rule could trade on these."""
    luck_line_pct: float
    results: list[RuleResult]


def _covering(prices: Prices, korea: Calendar, first: date, last: date) -> tuple[Prices, int]:
    """The prices up to `last` with their warm-up, and the row of the first close in the range."""
    symbol, begins, ends = prices.symbol, prices.days[0], prices.days[-1]
    # A month is longer than any closure, and spares a walk over centuries for a mistyped year.
    if last > ends and trading_days(symbol, korea, ends + DAY, min(last, ends + 31 * DAY)):
        raise PriceError(f"Prices of {symbol} end on {ends}, before {last}. End the range there, or add later prices.")
    if first < begins and trading_days(symbol, korea, max(first, begins - 31 * DAY), begins - DAY):
        raise PriceError(f"Prices of {symbol} begin on {begins}, after {first}. Begin there, or add earlier prices.")
    for row in prices.holes(korea):
        before, after = prices.days[row - 1], prices.days[row]
        if trading_days(symbol, korea, max(first, before + DAY), min(last, after - DAY)):
            raise PriceError(f"Prices of {symbol} are missing between {before} and {after}. Import them first.")
    prices = prices[: bisect_right(prices.days, last)].unbroken(korea)
    start = bisect_left(prices.days, first)
    if len(prices) - start < 2:
        raise PriceError(f"{symbol} has fewer than two closes from {first} to {last}. Give a longer range.")
    return prices, start


def replay_rules(
    view: View,
    symbol: str,
    first: date | None,
    last: date | None,
    tracking: TrackingRules,
    fee_pct: float | None = None,
) -> Replay:
    """From the first close on or after `first`. By default, from the start of the year to the last stored day."""
    if fee_pct is not None and not 0 <= fee_pct <= MAX_FEE_PCT:
        raise UsageError(f"The fee is in percent, from 0 to {MAX_FEE_PCT}: 0.02 means 0.02%.")
    if first and last and first >= last:
        raise UsageError(f"The range must begin before it ends, not run from {first} to {last}.")
    stored = daily_prices(view, symbol)
    if not len(stored):
        raise PriceError(f"No prices of {symbol} are stored. Check the symbol, or add them with `sihwang import`.")
    last = last or max(stored.days[-1], first or date.min)
    history, start = _covering(stored, view.calendar, first or max(date(last.year, 1, 1), stored.days[0]), last)
    shown = history[start:]
    rates = fee_rates(shown, fee_pct, tracking, view.calendar)
    luck = luck_on_path(shown.close, rates)

    def result(rule: Rule) -> RuleResult:
        if (needed := rule.closes_needed(history)) > start + 1:
            note = f"needs {needed} closes by {shown.days[0]}, and has {start + 1}"
            return RuleResult(rule.name, rule.korean, None, note)
        positions = shown.filled(rule.positions(history)[start:])
        outcome = score_positions(shown.close, positions, rates)
        metrics = measure(
            outcome.returns,
            turnover=outcome.turnover,
            benchmark=step_returns(shown.close),
            periods_per_year=shown.days_per_year,
        )
        standing = luck.score(outcome.return_pct), luck.is_beaten_by(outcome.return_pct)
        performance = Performance(metrics, outcome.fees_pct, *standing, float(positions[-1]), outcome.curve_pct)
        return RuleResult(rule.name, rule.korean, performance)

    return Replay(symbol, shown.days, int((~shown.traded).sum()), luck.line_pct, [result(rule) for rule in RULES])
