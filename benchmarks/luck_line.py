"""Time and peak memory of the luck line: 20,000 players on 122 days of generated hourly bars, round the clock."""

import time
import tracemalloc
from collections.abc import Callable
from datetime import date, timedelta

import numpy as np
import psutil

from tasks.scoring.accounting import FeeRates
from tasks.scoring.luck import luck_by_bootstrap, luck_of_allocators, luck_on_path
from tasks.scoring.odds import Luck

FEE = FeeRates.flat(0.06)


def walk(shape: int | tuple[int, int], spread: float) -> np.ndarray:
    return 100 * np.cumprod(1 + np.random.default_rng(1).normal(0, spread, shape), axis=0)


def hourly(days: int) -> Luck:
    day_of_bar = [date(2026, 1, 1) + timedelta(hours=hour) for hour in range(days * 24)]
    return luck_on_path(walk(days * 24, 0.005), FEE, day_of_bar)


def report(name: str, job: Callable[[], Luck]) -> None:
    started = time.perf_counter()
    line_pct = job().line_pct
    seconds = time.perf_counter() - started
    resident = psutil.Process().memory_info().rss
    tracemalloc.start()
    job()
    peak = resident + tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(f"{name:<34}{seconds:6.2f} s  at most {peak / 1e6:4.0f} MB  line {line_pct:+.1f}%")


if __name__ == "__main__":
    report("122 days of hourly bars", lambda: hourly(122))
    report("1,220 days of hourly bars", lambda: hourly(1220))
    report("bootstrap, 122 days", lambda: luck_by_bootstrap(walk(365, 0.025), 122, FEE))
    report("allocators, 15 assets, 49 days", lambda: luck_of_allocators(walk((49, 15), 0.02), FEE))
