"""Each theme's stage of life, replayed one step a day so that a first run has its history."""

import numpy as np

from schemas.agents import Lifecycle
from schemas.rules.features import ThemeRules
from tasks.features.theme_strength import Strength
from warehouse.panel import Flags, Indices

REPLAY_DAYS = 120
EMERGING_LAPSES_DAYS = 5
NONE, EMERGING, ACCELERATING, LEADING, COOLING, RE_ACCELERATING = range(6)
NAMES: tuple[Lifecycle | None, ...] = (None, "EMERGING", "ACCELERATING", "LEADING", "COOLING", "RE_ACCELERATING")


def _held_for(flags: Flags, days: int) -> Flags:
    held = flags.copy()
    for lag in range(1, days):
        held[lag:] &= flags[:-lag]
        held[:lag] = False
    return held


def replay(strength: Strength, rows: slice, graded_leading: Flags, rules: ThemeRules) -> Indices:
    """The stage of each theme on each of `rows`. `graded_leading` covers the same rows."""
    comp, level = strength.comp[rows], strength.level[rows]
    bursts = strength.surging_members[rows] >= 3
    leads = _held_for(graded_leading, 3)
    rises = _held_for((strength.accel[rows] >= rules.accelerating) & (comp >= rules.strong_comp), 2) | leads
    recovers = rises & (strength.above_ma20_pct[rows] > 0)
    faded = ~(comp >= rules.strong_comp)
    floor = 1 - rules.cooling_drawdown_pct / 100

    stages = np.zeros(comp.shape, np.intp)
    stage, age = np.zeros(comp.shape[1], np.intp), np.zeros(comp.shape[1], np.intp)
    peak, was_weak = np.zeros(comp.shape[1]), np.zeros(comp.shape[1], bool)
    for day in range(len(comp)):
        emerging, cooling = stage == EMERGING, stage == COOLING
        running = (stage > EMERGING) & ~cooling
        # The peak is that of the present run: a rebound is not judged against the high before its fall.
        peak = np.fmax(peak * running, level[day])
        weak = faded[day] | (level[day] <= floor * peak)
        age += 1
        age[emerging & bursts[day]] = 0
        after = stage.copy()
        after[(stage == NONE) & (bursts[day] | rises[day])] = EMERGING
        after[(emerging & (age >= EMERGING_LAPSES_DAYS)) | (cooling & (age >= rules.cooling_days))] = NONE
        after[emerging & rises[day]] = ACCELERATING
        after[cooling & recovers[day]] = RE_ACCELERATING
        after[running & leads[day]] = LEADING
        after[running & weak & was_weak] = COOLING
        age[after != stage] = 0
        stages[day] = stage = after
        was_weak = weak
    return stages
