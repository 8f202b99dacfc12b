"""What synthesis decides about a stock, and why."""

from typing import Literal

from schemas.agents import Record

Call = Literal["GO", "WAIT", "PASS", "NO_VERDICT"]
Size = Literal["full", "half"]
RANK: dict[Call, int] = {"NO_VERDICT": 0, "PASS": 1, "WAIT": 2, "GO": 3}


class Reason(Record):
    rule: str
    """Such as VETO_RR, X3, G4."""
    effect: Literal["NO_VERDICT", "PASS", "WAIT", "half", "note"]
    """The highest verdict that it allows, or its effect on the size."""
    text: str
    """A few words of Korean, with the figure that fired it."""
    remedy: str
    """What would have to change, in Korean."""


class Condition(Record):
    rule: Literal["G1", "G2", "G3", "G4"]
    name: str
    met: bool
    evidence: str


class Verdict(Record):
    code: str
    name: str
    verdict: Call
    size: Size | None
    weighted_score: float
    reasons: tuple[Reason, ...]
    """Every rule that fired and every unmet condition, the most limiting first."""
    conditions: tuple[Condition, ...]
    rules_hash: str

    @property
    def blockers(self) -> list[Reason]:
        return [reason for reason in self.reasons if reason.effect not in ("half", "note")]
