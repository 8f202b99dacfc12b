"""Hand-built bars, rows and markets for the features' known answers."""

from collections import namedtuple
from datetime import date
from functools import cache

import numpy as np
import pyarrow as pa

from schemas.calendar import Calendar
from schemas.rules import DEFAULT, RuleSet
from schemas.rules.features import ThemeRules
from schemas.slots import Slot
from tasks.features.market import Market
from tasks.features.market_features import MarketFeatures
from warehouse.as_of import History
from warehouse.prices import Panel

CALENDAR = Calendar()
EVERY_MEMBER_COUNTS = RuleSet(themes=ThemeRules(min_fit=-1, fit_margin=2))
"""For themes of hand-built bars, which are too smooth to have a fit."""
TODAY = date(2026, 5, 14)
DAYS = CALENDAR.days(CALENDAR.shift(TODAY, -399), TODAY)
CODE = "100010"


def ago(days):
    return DAYS[-1 - days]


def bars(closes, code=CODE, *, spread=100, at=None, **every):
    """Bars that end today, each `spread` either side of its close. `at` changes single days, by how long ago."""
    rows = []
    for n, close in enumerate(closes):
        back = len(closes) - 1 - n
        row = {"date": ago(back), "code": code, "name": f"회사{code}", "market": "KOSPI", "provisional": False}
        row |= {"open": close, "high": close + spread, "low": close - spread, "close": close}
        row |= {"base_price": closes[max(n - 1, 0)], "volume": 1000, "listed_shares": 100_000_000}
        row |= every | (at or {}).get(back, {})
        rows.append({"value_krw": row["volume"] * close} | row)
    return rows


UNTRADED = {"open": 0, "high": 0, "low": 0, "volume": 0}


def before_a_split(rows, days_ago, ratio):
    """The same history, had each share become `ratio` shares that many days ago."""
    prices = ("open", "high", "low", "close", "base_price")
    return [
        row | {name: row[name] * ratio for name in prices} | {"volume": row["volume"] // ratio}
        if row["date"] < ago(days_ago)
        else row
        for row in rows
    ]


def panel_of(*stocks):
    return Panel.of(pa.Table.from_pylist([row for rows in stocks for row in rows]), CALENDAR, TODAY)


def series(rows):
    return panel_of(rows).series(rows[0]["code"], TODAY)


def flows(foreign, institution=None, last=0):
    """Net shares on the days that end `last` days ago."""
    pairs = zip(foreign, institution or [0] * len(foreign), strict=True)
    return [
        as_row(
            date=ago(last + len(foreign) - 1 - n),
            foreign_net_shares=one,
            institution_net_shares=other,
            provisional=False,
        )
        for n, (one, other) in enumerate(pairs)
    ]


@cache
def _row_type(columns):
    return namedtuple("Row", columns)


def as_row(**values):
    return _row_type(tuple(values))(**values)


def quarters(operating, **every):
    """Statements that end with 2026's first quarter, filed two days ago. A quarter given as `...` is absent."""
    rows = []
    for back, income in enumerate(reversed(operating)):
        end = (np.datetime64("2026-04") - np.timedelta64(3 * back, "M")).astype("datetime64[D]") - np.timedelta64(
            1, "D"
        )
        row = {"code": CODE, "period_end": end.item(), "basis": "consolidated"}
        row |= {"filed_on": (end + np.timedelta64(40, "D")).item() if back else ago(2), "revenue_krw": 10_000 - back}
        row |= {"operating_income_krw": income, "net_income_krw": income, "equity_krw": 5000, "capital_stock_krw": None}
        if income is not ...:
            rows.insert(0, as_row(**row | every))
    return rows


def filing(kind, days_ago=1, size_pct=None, code=CODE):
    return as_row(
        filed_on=ago(days_ago),
        filed_at=None,
        code=code,
        receipt_no=f"{kind}{days_ago}",
        title=f"{kind} 공시",
        kind=kind,
        amount_krw=None,
        size_pct=size_pct,
    )


def market_at(home, day=TODAY, slot=Slot.EVENING, *, hindsight=False, themes=None, history=None):
    view = (history or History(home, CALENDAR)).as_of(CALENDAR.cutoff(slot, day), hindsight=hindsight)
    close = CALENDAR.price_day(slot, day)
    return Market(
        view, MarketFeatures(view, close, close, themes or {}, EVERY_MEMBER_COUNTS if themes else DEFAULT), close
    )
