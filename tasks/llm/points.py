"""A point: the facts that a model rests on, kept apart from its reading of them. Code prints the first."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

from schemas.facts import Fact, FactSheet, Item, State, traced, without_marks

VIEW = "모델 해석"
_NO_BRACKETS = str.maketrans("〔〕", "()")
_SHOWN = re.compile(rf"([^〔〕]*)(?:〔{VIEW}: ([^〔〕]*)〕|\Z)")


class _Written(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Cited(_Written):
    id: str
    of: str
    """Whom the model takes it to be about."""
    claim: Literal["is", "above", "below", "outweighs", "streak", "highest", "lowest"]
    says: str
    """For `is`, a sign, a state's value or a quotation. Else the other figure's id, a way and a count, or a scope."""


class Point(_Written):
    facts: list[Cited]
    mentions: list[str]
    """The names, events and causes that the reading speaks of, for code to look up."""
    reading: str


class ShownPoint(NamedTuple):
    evidence: str
    """Written by code."""
    reading: str

    def __str__(self) -> str:
        view = self.reading and f"〔{VIEW}: {self.reading.translate(_NO_BRACKETS)}〕"
        return f"{self.evidence.translate(_NO_BRACKETS)} {view}".strip()


def joined(points: Iterable[ShownPoint]) -> str:
    return " ".join(filter(None, map(str, points)))


def points_of(text: str) -> list[ShownPoint]:
    """The inverse of `joined`. The rule analyst's text is one point with no reading."""
    found = (ShownPoint(evidence.strip(), reading) for evidence, reading in _SHOWN.findall(text))
    return [point for point in found if any(point)]


def shown_figure(fact: Fact) -> str:
    return traced(fact.text, f"{fact.label} · {fact.source} · {fact.as_of}")


def shown_quotation(item: Item) -> str:
    return traced(f"「{without_marks(item.text)}」", f"{item.kind} · {item.source} · {item.as_of or '날짜 미확인'}")


def _labelled(entry: Fact | State | Item) -> str:
    if isinstance(entry, Item):
        return f"{entry.kind} {shown_quotation(entry)}"
    return f"{entry.label} {shown_figure(entry) if isinstance(entry, Fact) else entry.text}"


def shown_evidence(sheet: FactSheet, entries: Sequence[Fact | State | Item], findings: Iterable[str]) -> str:
    """Each entry with its subject, label, value and date. An item's text is the part that was quoted."""
    parts = []
    for (subject, day), alike in groupby(entries, lambda each: (each.subject, each.as_of)):
        dated = f"{day:%y.%m.%d}" if day else "날짜 미확인"
        parts.append(f"{sheet.name(subject)} {', '.join(map(_labelled, alike))} ({dated})")
    return "; ".join([*parts, *dict.fromkeys(findings)])
