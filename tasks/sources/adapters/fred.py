"""FRED: with a key, each value as first published; without, its latest revision.

Evidence: fredapi 0.5.2 and FinanceDataReader 0.9.202.
"""

import csv
import io
from collections.abc import Iterable
from datetime import date

import pyarrow as pa

from schemas.tables.abroad import GLOBAL_PRICES
from tasks.sources.reading import day_of, is_blank, number, rows_of, some
from tasks.sources.services import FRED
from tasks.sources.session import Session
from tasks.sources.web import SourceError

_INITIAL_RELEASE_ONLY = 4


def _rows(series: str, observations: Iterable[tuple[str, str]]) -> pa.Table:
    known = ((day, value) for day, value in observations if not is_blank(value))
    return rows_of(
        GLOBAL_PRICES, ({"date": day_of(day), "symbol": series, "close": number(value)} for day, value in known)
    )


def first_published(session: Session, series: str, first: date, last: date) -> pa.Table:
    query = {
        "series_id": series,
        "api_key": session.secret("fred_api_key"),
        "file_type": "json",
        "output_type": _INITIAL_RELEASE_ONLY,
        "realtime_start": first.isoformat(),
        "realtime_end": "9999-12-31",
        "observation_start": first.isoformat(),
        "observation_end": last.isoformat(),
    }
    body = session.web.json(FRED, "https://api.stlouisfed.org/fred/series/observations", query)
    return _rows(series, ((row["date"], row["value"]) for row in some(body.get("observations"))))


def latest_revision(session: Session, series: str, first: date, last: date) -> pa.Table:
    query = {"id": series, "cosd": first.isoformat(), "coed": last.isoformat()}
    body = session.web.get(FRED, "https://fred.stlouisfed.org/graph/fredgraph.csv", query)
    heading, *lines = csv.reader(io.StringIO(body.decode("utf-8-sig")))
    if heading[1:] != [series]:
        raise SourceError(f"not a table of {series}")
    return _rows(series, ((day, value) for day, value in lines))
