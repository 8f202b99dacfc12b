"""Heat's table, and how good the odds were, walked forward. Run it as `python -m benchmarks.odds BARS.parquet...`."""

import sys
import time
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow.compute as pc
import pyarrow.parquet as pq

from schemas.calendar import Calendar, in_seoul
from schemas.home import Home
from schemas.odds import SETUPS, WIDE_POINTS
from schemas.rules import DEFAULT
from schemas.tables.korea import BARS
from tasks.features.odds.precedents import MonthlyPrecedents
from tasks.features.odds.rates import BaseRates
from tasks.quality.conform import conform
from warehouse import lake
from warehouse.as_of import History

HEATS = range(1, 11)
CALENDAR, LONG_AFTER = Calendar(), in_seoul(date(2100, 1, 1))


def show(title: str, table: pd.DataFrame) -> None:
    print(f"\n{title}\n{table.round(1).to_string()}", flush=True)


def measure(home: Home, last: date) -> None:
    view, after = History(home, CALENDAR).as_of(LONG_AFTER), (pd.Timestamp(last) + pd.offsets.MonthBegin()).date()
    for work in ("Built", "Read"):
        started = time.process_time()
        precedents = MonthlyPrecedents(view, DEFAULT, after).read()
        print(f"{work} {len(precedents):,} precedents in {time.process_time() - started:.2f} CPU seconds")
    print(f"{sum(each.stat().st_size for each in home.cache.rglob('*.parquet')) / 1e6:.1f} MB")

    rows = precedents.to_pandas(date_as_object=False).query("eligible and heat > 0")
    rows = rows.assign(year=rows.day.dt.year, month=rows.day.dt.to_period("M"))
    rows = rows.assign(trails=100 * (rows.excess_d20 <= -WIDE_POINTS), leads=100 * (rows.excess_d20 >= WIDE_POINTS))
    show(f"By heat, of {len(rows):,}", rows.groupby("heat")[["excess_d20", "trails", "leads"]].mean().T)
    show("Mean excess by year", rows.pivot_table("excess_d20", "year", "heat"))
    rates = BaseRates.of(precedents)
    print(*(f"{name}: {rates.by_setup(name)}" for name in SETUPS), sep="\n")

    forecasts = []
    for month, now in rows.groupby("month"):
        earlier = precedents.filter(pc.field("known_on") < month.start_time.date())
        rates = BaseRates.of(earlier)
        said = {heat: rate.trails_pct.value for heat in HEATS if (rate := rates.by_heat(heat))}
        if len(said) == len(HEATS):
            plain = rows.trails[rows.known_on < month.start_time].mean()
            forecasts.append(now.assign(said=now.heat.map(said), plain=plain))
    walked = pd.concat(forecasts)
    errors = (walked[["said", "plain"]].sub(walked.trails, axis=0) ** 2).groupby(walked.year).mean() / 1e4
    said, happened = (walked.pivot_table(name, "year", "heat") for name in ("said", "trails"))
    print(f"\nBrier scores\n{errors.round(4)}")
    by_year = {"days": walked.groupby("year").day.nunique(), "better_pct": 100 * (1 - errors.said / errors.plain)}
    show("Against the plain rate", pd.DataFrame(by_year | {"mean_miss": np.abs(said - happened).mean(axis=1)}))
    show("Said", said)
    show("Happened", happened)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        home, last = Home(Path(folder)), date.min
        for path in sys.argv[1:]:
            bars = conform(BARS, pq.read_table(path))
            lake.append(home, BARS, bars, source="import", fetched_at=LONG_AFTER, calendar=CALENDAR)
            last = max(last, pc.max(bars["date"]).as_py())
        del bars
        measure(home, last)
