"""The gate: a model's points become text only if the sheet bears them out. Each failure is `name: what to mend`."""

from collections.abc import Iterator, Sequence

from schemas.facts import FactSheet, Item
from tasks.llm.grounding import comparisons, directions, numerals, statements, verdicts
from tasks.llm.grounding.companies import MarketNames, swapped_parties, unknown_companies
from tasks.llm.grounding.evidence import CitedFacts
from tasks.llm.grounding.reading import PointReading
from tasks.llm.points import Point, ShownPoint, joined, shown_evidence

__all__ = ["MAX_POINTS", "MAX_READING_CHARS", "Gate", "MarketNames"]

MAX_POINTS = 8
MAX_READING_CHARS = 600
_ECHOED_CHARS = 60


class Gate:
    """For one answer. An event that one of its points has quoted may be spoken of in the later ones."""

    def __init__(self, sheet: FactSheet, market_names: MarketNames) -> None:
        self._sheet, self._market_names = sheet, market_names
        self._quoted: list[Item] = []

    def compose(self, points: Sequence[Point]) -> str:
        """Raises ValueError, with a failure on each line."""
        if len(points) > MAX_POINTS:
            raise ValueError(f"length: give at most {MAX_POINTS} points")
        shown, failures = [], []
        for number, point in enumerate(points, 1):
            evidence, reading = CitedFacts(point, self._sheet), " ".join(point.reading.split())
            self._quoted += evidence.items
            for failure in dict.fromkeys([*evidence.failures, *self._objections(reading, point, evidence)]):
                failures.append(f'{" ".join(failure.split())} (point {number}, "{reading[:_ECHOED_CHARS]}")')
            shown.append(ShownPoint(shown_evidence(self._sheet, evidence.entries, evidence.findings), reading))
        if failures:
            raise ValueError("\n".join(failures))
        return joined(shown)

    def _objections(self, text: str, point: Point, evidence: CitedFacts) -> Iterator[str]:
        if not 0 < len(text) <= MAX_READING_CHARS:
            yield f"length: write a reading of 1 to {MAX_READING_CHARS} characters"
            return
        reading = PointReading(text, evidence, self._sheet)
        yield from numerals.figures(reading)
        yield from unknown_companies(reading, self._market_names)
        yield from verdicts.other_verdicts(reading)
        yield from statements.unfound_mentions(reading, point.mentions)
        if not evidence.failures:
            yield from swapped_parties(reading)
            yield from directions.wrong_directions(reading)
            yield from comparisons.wrong_comparisons(reading)
            yield from statements.wrong_states(reading)
            yield from statements.unheld_records(reading)
            yield from statements.unquoted_events(reading, self._quoted)
