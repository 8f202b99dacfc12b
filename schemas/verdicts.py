"""What synthesis decides about a stock, and why."""

from typing import Literal

from schemas.agents import NO_CATALYST
from schemas.frozen import Frozen

Call = Literal["GO", "WAIT", "PASS", "NO_VERDICT"]
Size = Literal["full", "half"]
Effect = Literal["NO_VERDICT", "PASS", "WAIT", "half", "note"]
ConditionId = Literal["G1", "G2", "G3", "G4"]
CALL_NAMES: dict[Call, str] = {"NO_VERDICT": "판정불가", "PASS": "PASS", "WAIT": "WAIT", "GO": "GO"}
BAD_MATERIAL = "재료가 악재"
RANK: dict[Call, int] = {"NO_VERDICT": 0, "PASS": 1, "WAIT": 2, "GO": 3}


class Reason(Frozen):
    rule: str
    """Such as VETO_RR, X3, G4."""
    effect: Effect
    """The highest verdict that it allows, or its effect on the size."""
    text: str
    """A few words of Korean, with the figure that fired it."""
    remedy: str
    """What would have to change, in Korean."""


class Condition(Frozen):
    rule: ConditionId
    name: str
    met: bool
    evidence: str


class Verdict(Frozen):
    code: str
    name: str
    verdict: Call
    size: Size | None
    """Only a GO has one."""
    weighted_score: float
    reasons: tuple[Reason, ...]
    """Every rule that fired and every unmet condition, the most limiting first."""
    conditions: tuple[Condition, ...]
    rules_hash: str

    @property
    def blockers(self) -> list[Reason]:
        return [reason for reason in self.reasons if reason.effect not in ("half", "note")]

    @property
    def distinct_blockers(self) -> list[Reason]:
        """Without those that only say again what another has said."""
        fired = {reason.rule: reason.text for reason in self.blockers}
        missing, is_bad = fired.get("MISSING_DOMAIN", ""), fired.get("G3") == BAD_MATERIAL
        material_is_named = {"MATERIAL_NEGATIVE", "WEAK_MATERIAL"} & fired.keys() or (is_bad and "BAD_RESULTS" in fired)
        nothing_to_price_in = is_bad or fired.get("G3") == NO_CATALYST
        repeats = {
            "X3": nothing_to_price_in or "X7" in fired,
            "X7": nothing_to_price_in,
            "UNKNOWN_PRICED_IN": nothing_to_price_in,
            "MISSING_DOMAIN": missing.startswith("차트 "),
            "G1": "NO_CHART" in fired,
            "G3": "재료" in missing or material_is_named,
            "G4": "수급" in missing or "FLOW_NEGATIVE" in fired,
            "G2": "VETO_RR" in fired or "NO_CHART" in fired,
        }
        return [reason for reason in self.blockers if not repeats.get(reason.rule)]

    @property
    def summary(self) -> str:
        """What holds it back most, or why it is a GO, in a few words of Korean."""
        if self.verdict != "GO":
            return ", ".join(reason.text for reason in self.distinct_blockers[:2])
        halvings = ", ".join(reason.text for reason in self.reasons if reason.effect == "half")
        return f"4조건 충족, 비중 절반 ({halvings})" if halvings else "4조건 충족"
