"""Daily prices from Yahoo, for a symbol that the lake lacks."""

from datetime import date, timedelta

from schemas.calendar import DAY
from schemas.tables.abroad import GLOBAL_PRICES
from tasks.scoring.prices import daily_prices, is_korean
from tasks.sources.prices import store_daily_prices
from tasks.sources.session import Session
from warehouse import fetches

WARM_UP = timedelta(days=400)
"""Enough for the slowest rule, which needs a year."""
_EARLIEST = date(1972, 1, 1)


def fetch_daily(session: Session, symbol: str, first: date, last: date) -> str | None:
    """Returns the cause of a failure. What is stored is asked for again too, since a split rewrites the past."""
    stored = daily_prices(session.lake(), symbol).days
    first, last = min([max(first, _EARLIEST) - WARM_UP, *stored[:1]]), max([min(last, session.today), *stored[-1:]])
    if first > last or not store_daily_prices(session, [symbol], first, last):
        return None
    asked = (each for each in fetches.read(session.home, last, last) if each.table_name == GLOBAL_PRICES.name)
    causes = [each.cause for each in asked if each.subject == symbol and not each.ok]
    return f"Yahoo gave no daily prices for {symbol}: {causes[-1] if causes else 'it is switched off'}."


def fetch_if_lacking(session: Session, symbol: str, first: date | None, last: date | None) -> str | None:
    """Imported prices may be adjusted otherwise than Yahoo's, so they are neither extended nor replaced."""
    sources = session.held(GLOBAL_PRICES, subjects=[symbol])["source"].unique().to_pylist()
    if is_korean(symbol) or "import" in sources:
        return None
    stored, until = daily_prices(session.lake(), symbol).days, last or session.today - DAY
    first = first or date(until.year, 1, 1)
    if stored and stored[0] + WARM_UP - 7 * DAY <= first and until <= stored[-1]:
        return None
    return fetch_daily(session, symbol, first, last or session.today)
