"""What the loopback providers know at a moment, and how a fault bends it."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cache
from typing import Any

import pandas as pd

from schemas.calendar import SEOUL, Calendar
from schemas.tables import TABLES

KEY = "s3cr3t-KEY"
CALENDAR = Calendar()


class Data:
    def __init__(self, tables):
        self.frames = {name: pd.DataFrame(columns=table.column_names) for name, table in TABLES.items()}
        for name, rows in tables.items():
            frame = rows if isinstance(rows, pd.DataFrame) else rows.to_pandas(integer_object_nulls=True)
            frame = frame.reindex(columns=TABLES[name].column_names)
            self.frames[name] = frame.sort_values(TABLES[name].dated_by, kind="stable")
        self.positions = cache(lambda name, column: self.frames[name].groupby(column).indices)
        self.rows = cache(lambda name, column, value: records(self.where(name, column, value)))
        self.all_rows = cache(lambda name: records(self.frames[name]))

    def where(self, name, column, value):
        return self.frames[name].iloc[self.positions(name, column).get(value, [])]


def records(frame):
    names = list(frame.columns)
    return [dict(zip(names, row, strict=True)) for row in frame.to_numpy(object, na_value=None).tolist()]


def compact(day):
    return f"{day:%Y%m%d}"


def parse_day(text):
    return date.fromisoformat(text[:10] if "-" in text else text[:8])


@dataclass
class Request:
    data: Data
    now: datetime
    fault: str | None
    query: dict
    headers: Any
    parts: tuple

    @property
    def today(self):
        return self.now.astimezone(SEOUL).date()

    @property
    def day(self):
        """The trading day that live quotes show. A stale copy shows the one before."""
        day = CALENDAR.on_or_before(self.today)
        day = day if self.now >= CALENDAR.opens_at(day) else CALENDAR.shift(day, -1)
        return self.meant(day)

    def meant(self, day):
        return CALENDAR.shift(day, -1) if self.fault == "stale" else day

    @property
    def in_session(self):
        return self.fault == "intraday" or self.now < CALENDAR.closes_at(self.day)

    def after_market(self, day):
        return day >= date(2026, 9, 14) and self.now >= CALENDAR.closes_at(day) + timedelta(minutes=30)

    def halved(self, rows):
        return rows[::2] if self.fault == "half" else rows

    def series(self, name, column, value):
        """Up to the day that quotes show, oldest first."""
        day = self.day
        return [row for row in self.data.rows(name, column, value) if row["date"] <= day]

    def page(self, rows, number, size):
        start = 0 if self.fault == "repeated" else int(number) * int(size)
        return rows[start : start + int(size)]

    def bars(self, day, unfinished=False):
        """An unfinished day stands at its open, on half its volume."""
        bars = [dict(bar) for bar in self.halved(self.data.rows("bars", "date", day))]
        for bar in bars if unfinished else ():
            if bar["high"]:
                bar.update(high=bar["open"], low=bar["open"], close=bar["open"])
                bar.update(volume=(bar["volume"] + 1) // 2, value_krw=bar["value_krw"] // 2)
        return bars

    def last_trade(self, bar):
        """What portals call the close: from 16:00, the after-market's last price, here a won off the official one."""
        if not bar["high"] or not self.after_market(bar["date"]):
            return bar["close"]
        return bar["close"] + (1 if bar["close"] < bar["high"] else -1 if bar["close"] > bar["low"] else 0)


def routes():
    """A list of routes, and the decorator that adds to it."""
    table = []

    def route(name, pattern):
        def add(function):
            table.append((name, pattern, function))
            return function

        return add

    return table, route
