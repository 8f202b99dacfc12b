"""Arithmetic on a sheet's figures: their units and signs, and the streaks and records among those of one kind."""

import re
from itertools import groupby

from schemas.facts import Fact, FactSheet, Measure

_SHARED_UNITS = {
    Measure.LEVEL_PCT: Measure.CHANGE_PCT,
    Measure.CHANGE_POINTS_PCT: Measure.CHANGE_PCT,
    Measure.NET_KRW: Measure.KRW,
    Measure.NET_SHARES: Measure.SHARES,
    Measure.NET_LEVEL: Measure.LEVEL,
}
_LONGEST_STEP_DAYS = 100
"""A missing quarter breaks a streak."""


def sign(value: float) -> int:
    return int(value > 0) - int(value < 0)


def unit(fact: Fact) -> Measure:
    return _SHARED_UNITS.get(fact.measure, fact.measure)


def is_ratio(fact: Fact) -> bool:
    """To the usual, so that it points down under one."""
    return fact.measure is Measure.TIMES and bool(re.search("대비|가속", fact.label))


def fitting_signs(fact: Fact) -> set[int | None]:
    """None is no sign, which fits a figure that is printed without one."""
    rounded = {0} if not set(fact.text) & set("123456789") or fact.text == "1.00배" else set()
    if fact.text[0] in "+-":
        return {sign(fact.value), *rounded}
    falls = {-1} if re.search("하락|순매도|손절 폭", fact.label) else set()
    return {None, sign(fact.value - is_ratio(fact)), *rounded, *falls}


def _kind(fact: Fact) -> str:
    return re.sub("당일 |일별 ", "", fact.label)


def over_time(fact: Fact, sheet: FactSheet) -> list[Fact]:
    alike = (each for each in sheet.facts.values() if (each.subject, _kind(each)) == (fact.subject, _kind(fact)))
    return sorted({each.as_of: each for each in (*alike, fact)}.values(), key=lambda each: each.as_of)


def among_peers(fact: Fact, sheet: FactSheet) -> list[Fact]:
    """It, and each other subject's latest."""
    alike = sorted((each for each in sheet.facts.values() if each.label == fact.label), key=lambda each: each.as_of)
    return list({each.subject: each for each in (*alike, fact)}.values())


def streak(fact: Fact, sheet: FactSheet, way: int, *, by_steps: bool) -> list[Fact]:
    """The run that holds the fact: of figures that have this sign or, `by_steps`, that moved this way from the last."""
    series, marked = over_time(fact, sheet), []
    for earlier, each in zip([None, *series], series, strict=False):
        follows = earlier is not None and (each.as_of - earlier.as_of).days < _LONGEST_STEP_DAYS
        marked += [] if follows else [(False, each)]
        moved = (each.value - earlier.value if earlier and follows else 0) if by_steps else each.value
        marked.append((sign(moved) == way, each))
    runs = ([each for _, each in run] for goes, run in groupby(marked, lambda pair: pair[0]) if goes)
    return next((run for run in runs if fact in run), [])
