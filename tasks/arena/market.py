"""The prices that players may see, and those on which a season is scored."""

from dataclasses import dataclass
from datetime import UTC, date, datetime

from schemas.arena import Asset, Interval, PriceBar, PriceHistory, Season
from schemas.calendar import DAY, HOUR
from schemas.errors import UsageError
from schemas.words import Words
from tasks.scoring.prices import PriceError, Prices, closing_time, daily_prices, hourly_prices, trading_days
from warehouse.as_of import View

MAX_BARS = 5_000
_HOURLY_DELAY = 2 * HOUR
"""A day's last hourly bar arrives after its daily bar, and that wait must not change the grid."""


@dataclass(frozen=True)
class Grid:
    interval: Interval
    prices: Prices
    """The closes inside the season."""
    daily: Prices
    """Every daily close, the ones before the season included."""
    notes: list[Words]


def _closed_days(view: View, symbol: str, first: date, until: datetime) -> list[date]:
    days = trading_days(symbol, view.calendar, first, until.date())
    return [day for day in days if closing_time(symbol, view.calendar, day) <= until]


def _staleness(view: View, prices: Prices, until: datetime) -> list[Words]:
    if len(prices) and _closed_days(view, prices.symbol, prices.days[-1] + DAY, until):
        last = prices.days[-1]
        return [Words(f"Prices are behind: they end on {last}.", f"시세가 {last}에서 멈춰 있습니다.")]
    return []


def season_grid(view: View, season: Season, asset: Asset) -> Grid:
    """Hourly bars, unless they lack a day that the daily bars have. No missing bar is ever filled in."""
    symbol, until = asset.symbol, min(view.cutoff, season.closes_at)
    history = daily_prices(view, symbol)
    daily, hourly = (each.between(season.opens_at, until) for each in (history, hourly_prices(view, symbol)))
    lacking = sorted({day for day in daily.days if day >= season.first} - set(hourly.days))
    # Hourly bars that stop before the last daily close would leave that part of the day unscored.
    if len(hourly) and len(daily) and hourly.closed_at[-1] < daily.closed_at[-1] <= view.cutoff - _HOURLY_DELAY:
        lacking.append(daily.days[-1])
    interval: Interval = "1h" if len(hourly) and not lacking else "1d"
    prices, notes = hourly if interval == "1h" else daily, []
    if interval == "1d" and len(daily):
        cause = f"hourly bars are missing on {lacking[0]}" if len(hourly) else "there are no hourly bars"
        korean = f"{f'{lacking[0]}의 ' if len(hourly) else ''}시간별 시세가 없어 일봉으로 채점합니다."
        notes.append(Words(f"Scored on daily bars, because {cause}.", korean))
    if holes := prices.holes(view.calendar):
        prices = prices[: holes[0]]
    due = _closed_days(view, symbol, season.first, until)
    if due and not len(prices):
        notes.append(Words("No prices of this season are stored.", "이 시즌의 시세가 저장되어 있지 않습니다."))
    elif due and prices.days[0] > due[0]:
        korean = f"시세가 {prices.days[0]}부터 있어, 그 전은 채점하지 않습니다."
        notes.append(Words(f"Prices begin late, on {prices.days[0]}: the days before are not scored.", korean))
    return Grid(interval, prices, history, notes + _staleness(view, prices, until))


def price_history(view: View, asset: Asset, interval: str, bars: int) -> PriceHistory:
    """The last finished bars at the view's cutoff, at that interval or not at all."""
    if interval not in ("1d", "1h"):
        raise UsageError(f"There are no {interval[:10]!r} bars. Ask for 1d or 1h.")
    if not 1 <= bars <= MAX_BARS:
        raise UsageError(f"Ask for 1 to {MAX_BARS:,} bars.")
    stored = (daily_prices if interval == "1d" else hourly_prices)(view, asset.symbol)
    if not len(stored):
        other = "Ask for 1d, or have" if interval == "1h" else "Have"
        raise PriceError(f"No {interval} bars of {asset.symbol} are stored. {other} the organiser refresh the prices.")
    prices = stored.unbroken(view.calendar)[-bars:]
    rows = zip(prices.days, prices.closed_at, prices.close.tolist(), strict=True)
    fewer = [f"Only {len(prices):,} unbroken bars are stored."] if len(prices) < bars else []
    return PriceHistory(
        asset=asset.symbol,
        interval="1d" if interval == "1d" else "1h",
        as_of=view.cutoff.astimezone(UTC),
        bars=[PriceBar(date=day, closed_at=at.astimezone(UTC), close=round(close, 8)) for day, at, close in rows],
        notes=fewer + [each.english for each in _staleness(view, prices, view.cutoff)],
    )
