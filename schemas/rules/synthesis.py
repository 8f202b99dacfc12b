"""The numbers behind a verdict."""

from typing import Self

from pydantic import Field, model_validator

from schemas.strict import Strict

_MOST_TOTAL_WEIGHT = 5


class Weights(Strict):
    chart: float = Field(0.25, ge=0)
    flow: float = Field(0.25, ge=0)
    material: float = Field(0.20, ge=0)
    fundamentals: float = Field(0.15, ge=0)
    environment: float = Field(0.15, ge=0)

    @model_validator(mode="after")
    def _are_fractions(self) -> Self:
        """They are not scaled, so percents would lift every score over every threshold."""
        if sum(self.model_dump().values()) > _MOST_TOTAL_WEIGHT:
            raise ValueError("they should add up to about 1. Write 25% as 0.25")
        return self


class SynthesisRules(Strict):
    """The weighted score is the sum of score × confidence × weight. A missing domain adds nothing."""

    weights: Weights = Weights()
    min_rr: float = Field(1.5, gt=0)
    """Under it VETO_RR fires and G2 fails."""
    go_score: float = 1.2
    """With all four GO conditions."""
    near_go_score: float = 1.0
    """WAIT, with three of the four."""
    wait_score: float = 0.8
    """WAIT, with fewer."""
    wait_heat: int = Field(10, ge=1, le=11)
    """This heat or more caps at WAIT. 11 turns that off."""
    half_heat: int = Field(9, ge=1, le=11)
    """This heat or more halves the size."""
    cap_weak_material: bool = False
    """Stale or D-grade material caps at WAIT."""
    cap_cooling: bool = False
    """A COOLING theme caps at WAIT."""
    halve_in_risk_off: bool = False

    @model_validator(mode="after")
    def _thresholds_descend(self) -> Self:
        if not self.go_score >= self.near_go_score >= self.wait_score:
            raise ValueError("go_score, near_go_score and wait_score must not rise in that order")
        return self
