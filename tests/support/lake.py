"""Small invented batches, put straight into the lake, and the command line run in this process."""

import sys
from datetime import date

import pyarrow as pa
import pytest

from schemas.calendar import Calendar, in_seoul
from schemas.tables.korea import BARS
from tasks.ingest.conform import conform
from warehouse import lake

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


@pytest.fixture
def sihwang(monkeypatch, capsys):
    """Runs a command, and returns its exit code, stdout and stderr."""
    from sihwang.cli import main

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["sihwang", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    return run
