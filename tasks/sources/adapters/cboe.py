"""Cboe's own history of its volatility indices. A day's row is added about five hours after the close.

Evidence: public clients, undated. The first host redirects to the second.
"""

import csv
import io
from datetime import date
from time import strptime

import pyarrow as pa

from schemas.tables.abroad import GLOBAL_PRICES
from tasks.sources.reading import number, rows_of
from tasks.sources.services import CBOE
from tasks.sources.session import Session

_FOLDER = "https://cdn.cboe.com/api/global/us_indices/daily_prices"


def daily_prices(session: Session, symbol: str, first: date, last: date) -> pa.Table:
    body = session.web.get(CBOE, f"{_FOLDER}/{symbol.removeprefix('^')}_History.csv")
    levels = (
        {"date": day, "symbol": symbol} | {name: number(row[name.upper()]) for name in ("open", "high", "low", "close")}
        for row in csv.DictReader(io.StringIO(body.decode("utf-8-sig")))
        if first <= (day := date(*strptime(row["DATE"], "%m/%d/%Y")[:3])) <= last
    )
    return rows_of(GLOBAL_PRICES, levels)
