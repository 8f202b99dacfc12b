"""Small invented batches, put straight into the lake."""

from dataclasses import replace
from datetime import date

import pyarrow as pa

from schemas.calendar import Calendar, in_seoul
from schemas.tables.korea import BARS
from tasks.quality.conform import conform
from warehouse import lake
from warehouse.batches import manifest, write_manifest

CALENDAR = Calendar()
TUESDAY, WEDNESDAY, THURSDAY, FRIDAY = (date(2026, 5, day) for day in (12, 13, 14, 15))
LATER = in_seoul(date(2026, 6, 1), 12)


def bar(day, code="100010", close=1000, **changes):
    prices = dict.fromkeys(("open", "high", "low", "close", "base_price"), close)
    rest = {"name": f"회사{code}", "market": "KOSPI", "volume": 10, "value_krw": close * 10, "listed_shares": 5000}
    return {"date": day, "code": code, **prices, **rest, "provisional": False} | changes


def put(home, rows, table=BARS, at=LATER):
    """Returns how many were new, corrected and unchanged."""
    typed = conform(table, pa.Table.from_pylist(rows))
    stored = lake.append(home, table, typed, source="test", fetched_at=at, calendar=CALENDAR)
    return stored.new, stored.corrected, stored.unchanged


def forget(home, *tables):
    """As though those tables had never been stored. Returns the manifest that had them."""
    whole = manifest(home)
    write_manifest(home, replace(whole, files=tuple(each for each in whole.files if each.table not in tables)))
    return whole
