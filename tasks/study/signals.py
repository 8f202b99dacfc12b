"""How well a figure has ordered each day's stocks: its rank correlation with what followed, and its tenths."""

from dataclasses import dataclass
from itertools import pairwise

import bottleneck as bn
import numpy as np

from warehouse.panel import Floats, Indices

TENTHS = 10


@dataclass(frozen=True)
class Ordering:
    correlation: Floats
    """Spearman's, at each day's first case. NaN at the others."""
    tenth: Indices
    """Of each case within its day, from 1. It is 0 where the figure is unknown, or the day has too few."""


def order_by(day: Indices, figure: Floats, outcome: Floats) -> Ordering:
    """The cases come in order of day. Equal figures share the lowest tenth that any of them would get."""
    correlation, tenth = np.full(len(day), np.nan), np.zeros(len(day), np.intp)
    known = np.flatnonzero(~np.isnan(figure + outcome))
    for start, end in pairwise(np.flatnonzero(np.diff(day[known], prepend=-1, append=-1))):
        if len(cases := known[start:end]) < TENTHS:
            continue
        values, last = figure[cases], len(cases) - 1
        tenth[cases] = np.maximum(-(-TENTHS * np.searchsorted(np.sort(values), values) // last), 1)
        causes, effects = (bn.rankdata(each) - 1 - last / 2 for each in (values, outcome[cases]))
        if spread := (causes @ causes) * (effects @ effects):
            correlation[cases[0]] = causes @ effects / spread**0.5
    return Ordering(correlation, tenth)


def mean_by_tenth(day: Indices, tenth: Indices, values: Floats) -> Floats:
    """Each day weighs the same. NaN for a tenth that no day has."""
    cells, width = day * (TENTHS + 1) + tenth, TENTHS + 1
    size = (int(day.max(initial=0)) + 1) * width
    with np.errstate(invalid="ignore"):
        daily = np.bincount(cells, values, size) / np.bincount(cells, minlength=size)
    means: Floats = bn.nanmean(daily.reshape(-1, width), axis=0)[1:]
    return means
