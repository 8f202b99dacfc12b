"""Streaks and records, worked out from the sheet's figures of one kind."""

from itertools import groupby, pairwise

from schemas.facts import Fact, FactSheet

_LONGEST_STEP_DAYS = 100
"""A missing quarter breaks a streak."""


def sign(value: float) -> int:
    return int(value > 0) - int(value < 0)


def _kind(fact: Fact) -> str:
    return fact.label.replace("당일", "일별")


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
    for earlier, each in pairwise([None, *series]):
        follows = earlier is not None and (each.as_of - earlier.as_of).days < _LONGEST_STEP_DAYS
        marked += [] if follows else [(False, each)]
        moved = (each.value - earlier.value if earlier and follows else 0) if by_steps else each.value
        marked.append((sign(moved) == way, each))
    runs = ([each for _, each in run] for goes, run in groupby(marked, lambda pair: pair[0]) if goes)
    return next((run for run in runs if fact in run), [])
