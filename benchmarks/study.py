"""The study's speed beside alphalens-reloaded, and its false alarms: python -m benchmarks.study FOLDER...

The folders hold the whole market's bars from 2020, in the import format.
"""

import sys
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness import Bench, bench
from schemas.calendar import Calendar, in_seoul
from schemas.home import Home
from schemas.rules import DEFAULT
from tasks.features.indicators import compute_indicators, eligible_stocks
from tasks.features.odds.excess import buyable_opens
from tasks.study.cases import gather_cases, stored_days
from tasks.study.findings import judge_together, leader_worth, rule_worths
from tests.support.study import alphalens_figures, our_figures, shuffled
from warehouse.as_of import History, View
from warehouse.prices import Reset

SHUFFLES, SHUFFLED_SPAN_DAYS = 100, 120
PLANTED_POINTS = (1, 2, 3)


def cpu_seconds(work: Callable[[], Any]) -> tuple[float, Any]:
    """The least of three tries, and the result."""
    tries = []
    for _ in range(3):
        started, result = time.process_time(), work()
        tries.append(time.process_time() - started)
    return min(tries), result


def one_signal(run: Bench, view: View) -> None:
    """Both are handed the prices and the signal, the 20-day return of each eligible stock."""
    days = stored_days(view)
    panel = view.panel(days[0], days[-1])
    stocks, opens = compute_indicators(panel), buyable_opens(panel)
    # alphalens knows nothing of unexplained resets, across which we count no return.
    counted = eligible_stocks(panel, stocks, DEFAULT.pool) & ~(panel.resets == Reset.UNEXPLAINED).any(axis=0)
    signal = np.where(counted, stocks.r20_pct, np.nan)
    del stocks
    ours, our = cpu_seconds(lambda: our_figures(panel, opens, signal))
    theirs, their = cpu_seconds(alphalens_figures(panel, opens, signal))
    gap = max(np.abs(one - other).max() for one, other in zip(our, their, strict=True))
    note = f"{ours:.2f} against {theirs:.2f} CPU seconds, {counted.sum():,} stock-days; figures differ by {gap:.0e}"
    run.row("One signal, over alphalens' time", ours / theirs, 0.2, "x", note)


def false_alarms(view: View) -> None:
    cases, random = gather_cases(view, DEFAULT, stored_days(view)), np.random.default_rng(0)
    alarms, alone, found = 0, [], dict.fromkeys(PLANTED_POINTS, 0)
    for _ in range(SHUFFLES):
        worths = rule_worths(mixed := shuffled(cases, random, SHUFFLED_SPAN_DAYS))
        judge_together(worths)
        tested = [each.earlier for each in worths if each.earlier.standing != "too_few"]
        alarms += any(each.standing != "within_luck" for each in tested)
        alone += [(each.p_value or 0) < 0.05 for each in tested]
        leaders, peaks = mixed.leaders, np.array(["G1" in each for each in mixed.leaders["fired"]])
        for points in PLANTED_POINTS:
            planted = replace(mixed, leaders=leaders.assign(net_pct=leaders["net_pct"] - points * peaks))
            judge_together([worth := leader_worth(planted, "G1"), *(each for each in worths if each.rule != "G1")])
            found[points] += worth.earlier.standing == "better"
    print(f"\nOf {SHUFFLES} shuffles {alarms} showed an effect. {np.mean(alone):.1%} of single intervals missed zero.")
    print(f"Times that an effect planted on G1 was found, by its points: {found}")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        raise SystemExit(__doc__)
    with bench() as ready:
        print("| Work | Measured | Goal | | Detail |\n|---|--:|--:|---|---|")
        for folder in sys.argv[1:]:
            ready.sihwang(ready.folder / "home", "import", Path(folder).resolve())
        ready.row_in_t("`study`, all of it", timed := ready.sihwang(ready.folder / "home", "study"), 60)
        ready.row("Its peak memory", timed.peak_gb, 3, "GB")
        everything = History(Home(ready.folder / "home"), Calendar()).as_of(in_seoul(date(2100, 1, 1)))
        one_signal(ready, everything)
        false_alarms(everything)
