"""Bring a season's prices up to date. A fetch that fails, or comes back cut short, changes nothing stored."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from difflib import get_close_matches

import pyarrow as pa

from schemas.arena import DEFAULT_ASSETS, Interval, Season
from schemas.calendar import HOUR, NEW_YORK
from schemas.errors import QualityError, UsageError, suggestion
from schemas.tables.abroad import GLOBAL_PRICES
from schemas.tables.hourly import HOURLY_PRICES
from schemas.tables.korea import BARS
from tasks.quality.store import store
from tasks.scoring.fetching import fetch_daily
from tasks.scoring.prices import closing_time, daily_prices, hourly_prices, is_coin, is_korean
from tasks.sources.prices import fetch_hourly_bars
from tasks.sources.services import YAHOO
from tasks.sources.session import Session
from tasks.sources.web import SourceError
from warehouse.batches import batches

LEAD = timedelta(days=30)
"""Hourly bars from before the season, for players to study."""
_YAHOO_KEEPS = timedelta(days=725)


@dataclass(frozen=True)
class Refreshed:
    asset: str
    interval: Interval
    last_close_at: datetime | None
    failure: str | None


def _store_hourly(session: Session, symbol: str, first: date, last: date) -> None:
    stored = hourly_prices(session.lake(), symbol)
    # A split rewrites the past, so what is stored is asked for again.
    first = max(min([first, *stored.days[:1]]), session.today - _YAHOO_KEEPS)
    last = max([last, *stored.days[-1:]])
    if first > last:
        raise SourceError(f"Yahoo keeps no hourly bars of {symbol} as old as {last}.")
    rows = []
    for bar in fetch_hourly_bars(session, [symbol], first, last):
        day = bar.starts_at.astimezone(UTC if is_coin(symbol) else NEW_YORK).date()
        closes_at = closing_time(symbol, session.calendar, day)
        if bar.starts_at < closes_at:
            ends_at = min(bar.starts_at + HOUR, closes_at).astimezone(UTC)
            rows.append({"date": day, "symbol": symbol, "ends_at": ends_at, "close": bar.close})
    ends = [row["ends_at"] for row in rows]
    expected = [at for day, at in zip(stored.days, stored.closed_at, strict=True) if day >= first]
    if not rows or (expected and not {expected[0], expected[-1]} <= set(ends)):
        raise SourceError(f"Yahoo's hourly bars for {symbol} cover less than those already stored.")
    bars, now = pa.Table.from_pylist(rows), session.clock()
    store(session.home, HOURLY_PRICES, bars, source=YAHOO.name, fetched_at=now, calendar=session.calendar)


def _hourly_failure(session: Session, symbol: str, first: date, last: date) -> str | None:
    try:
        _store_hourly(session, symbol, first, last)
    except SourceError as error:
        return str(error)
    except QualityError as error:
        return f"Yahoo's hourly bars for {symbol} were quarantined: {error}"
    return None


def refresh(session: Session, season: Season) -> list[Refreshed]:
    """One asset's failure leaves the others alone. Korean stocks are left out: the desk's runs bring their prices."""
    if not session.can_ask(YAHOO):
        raise UsageError("Prices come from Yahoo, which is switched off. Go online, or use `sihwang import`.")
    first, last = min(season.first, session.today), min(season.last, session.today)
    results = []
    for symbol in (asset.symbol for asset in season.assets if not is_korean(asset.symbol)):
        daily_failure = fetch_daily(session, symbol, first, last)
        hourly_failure = _hourly_failure(session, symbol, first - LEAD, last)
        daily, hourly = (read(session.lake(), symbol).closed_at for read in (daily_prices, hourly_prices))
        results.append(Refreshed(symbol, "1d", daily[-1].astimezone(UTC) if daily else None, daily_failure))
        results.append(Refreshed(symbol, "1h", hourly[-1].astimezone(UTC) if hourly else None, hourly_failure))
    return results


def check_symbols(session: Session, season: Season) -> list[str]:
    """Refuses an asset that seems misspelt, and returns those that there is no way to check."""
    unchecked = []
    for symbol in (each.symbol for each in season.assets if each.symbol not in DEFAULT_ASSETS):
        if len(daily_prices(session.lake(), symbol)):
            continue
        near = doubt = ""
        if is_korean(symbol):
            doubt = f"The stored market has no stock {symbol}." if batches(session.home, BARS) else ""
        else:
            stored = session.lake().table(GLOBAL_PRICES, columns=["symbol"])["symbol"].unique().to_pylist()
            near = suggestion(symbol, get_close_matches(symbol, {*DEFAULT_ASSETS, *stored}, cutoff=0.7))
            if session.can_ask(YAHOO):
                if not (doubt := fetch_daily(session, symbol, session.today, session.today) or ""):
                    continue
            elif near:
                doubt = f"No prices of {symbol} are stored."
        if doubt:
            raise UsageError(f"{doubt}{near} If {symbol} is right, add --unchecked.")
        unchecked.append(symbol)
    return unchecked
