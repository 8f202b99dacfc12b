"""FinanceData's marcap: KRX's own daily rows, a file a year, usually up to the day before yesterday.

Evidence: that repository, and clients of 2026-11-12.
"""

from collections.abc import Sequence
from datetime import date
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from schemas.tables.korea import BARS
from tasks.sources.reading import by_day, row_schema
from tasks.sources.services import MARCAP
from tasks.sources.session import Session
from tasks.sources.source import Answers, attempt
from tasks.sources.web import Http404Error, SourceError

_FILE = "https://raw.githubusercontent.com/FinanceData/marcap/master/data/marcap-{year}.parquet"
_MAX_ROWS = 3_000_000
_USUAL_LAG_DAYS = 2
_MARKETS = {"STK": "KOSPI", "KSQ": "KOSDAQ"}
_COPIED = {
    "code": "Code",
    "name": "Name",
    "open": "Open",
    "high": "High",
    "low": "Low",
    "close": "Close",
    "volume": "Volume",
    "value_krw": "Amount",
    "listed_shares": "Stocks",
}
COLUMNS = [*_COPIED.values(), "Changes", "MarketId"]


def as_bars(listing: pa.Table, *, provisional: bool) -> pa.Table:
    """From marcap's columns, which FinanceDataReader's cache shares. KONEX is left out."""
    market_ids = pa.array(list(_MARKETS))
    listing = listing.filter(pc.is_in(listing["MarketId"].cast(pa.string()), market_ids))
    columns = {ours: listing[theirs] for ours, theirs in _COPIED.items()} | {
        "date": listing["Date"],
        "market": pa.array(list(_MARKETS.values())).take(
            pc.index_in(listing["MarketId"].cast(pa.string()), market_ids)
        ),
        "base_price": pc.subtract(listing["Close"].cast(pa.int64()), listing["Changes"].cast(pa.int64())),
        "provisional": pa.repeat(provisional, len(listing)),
    }
    return pa.table(columns).select(row_schema(BARS).names).cast(row_schema(BARS))


def _year(session: Session, days: Sequence[date]) -> Answers[date]:
    file = pq.ParquetFile(pa.BufferReader(session.web.get(MARCAP, _FILE.format(year=days[0].year), large=True)))
    if file.metadata.num_rows > _MAX_ROWS:
        raise SourceError(f"a year of more than {_MAX_ROWS:,} rows")
    return by_day(as_bars(file.read(["Date", *COLUMNS]), provisional=False), days)


def bars(session: Session, days: Sequence[date]) -> Answers[date]:
    answers: dict[date, pa.Table | SourceError] = {}
    outcome: Answers[date] | SourceError = {}
    for year in sorted({day.year for day in days if day < session.today}, reverse=True):
        its_days = [day for day in days if day.year == year]
        # A new year's file comes late. Any other failure would recur, and a second wait would close the host to all.
        if not isinstance(outcome, SourceError) or isinstance(outcome, Http404Error):
            outcome = attempt(partial(_year, session, its_days))
        answers |= dict.fromkeys(its_days, outcome) if isinstance(outcome, SourceError) else outcome
    due = session.calendar.shift(session.today, -_USUAL_LAG_DAYS)
    return {day: answer for day, answer in answers.items() if day <= due or not isinstance(answer, SourceError)}
