"""A filing, a result or a story, as the analysts and the reports read it."""

from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import Literal

from schemas.agents import CatalystGrade
from schemas.facts import UNKNOWN, clipped
from schemas.korean import UNDATED_RESULTS

TITLE_CHARACTERS = 200


@dataclass(frozen=True, slots=True)
class Published:
    kind: Literal["공시", "실적", "뉴스"]
    text: str
    published_on: date | None
    seen_on: date
    grade: CatalystGrade
    lasting: bool | None = None
    """It lasts four quarters. With `reaches_revenue`, code's answers to the four questions; None if it has none."""
    bad: bool = False
    policy: bool = False
    known_at: datetime | None = None
    """The time of publication, or for a story with none, when it was first seen."""
    url: str | None = None
    receipt_no: str | None = None
    reaches_revenue: bool | None = None
    missed: bool = False
    beat: bool = False
    tone: Literal["good", "bad", "unclear"] | None = None
    """Of a story that a holder should hear of. Only `bad` decides a verdict."""
    topic: str | None = None
    """What a story is about, or a filing's kind."""
    identity: str | None = None
    """What stays the same while its text is filled in or corrected."""

    @property
    def rank(self) -> int:
        return "SABCD".index(self.grade)

    @property
    def label(self) -> str:
        """In place of a grade, for news that goes against the stock."""
        if self.tone == "bad" and not self.bad:
            return "부정적"
        return "악재" if self.bad else "하회" if self.missed and self.grade == "D" else self.grade

    @property
    def dated(self) -> str:
        if self.kind == "실적" and self.published_on != self.seen_on:
            return f"최초 발표일 {self.published_on}" if self.published_on else UNDATED_RESULTS
        return str(self.published_on or f"발행일 {UNKNOWN}")

    def shortened(self) -> "Published":
        return replace(self, text=clipped(self.text, TITLE_CHARACTERS))
