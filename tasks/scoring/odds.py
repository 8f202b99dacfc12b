"""Where a return stands among those of players with no skill."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from tasks.scoring.accounting import Floats, ScoringError

LINE_PERCENTILE = 95
_TIE_PCT = 1e-9


@dataclass(frozen=True)
class Luck:
    returns_pct: Floats
    """Each random player's cumulative return, lowest first."""

    @classmethod
    def among(cls, returns_pct: ArrayLike) -> "Luck":
        ordered = np.sort(np.asarray(returns_pct, np.float64).ravel())
        if not len(ordered) or not np.isfinite(ordered).all():
            raise ScoringError("A luck line needs at least one random player, each with a finite return.")
        return cls(ordered)

    @property
    def line_pct(self) -> float:
        return float(np.percentile(self.returns_pct, LINE_PERCENTILE))

    @property
    def median_pct(self) -> float:
        return float(np.median(self.returns_pct))

    def p_value(self, return_pct: float) -> float:
        """The chance of doing as well by luck. A tie counts as better, or a flat market would show skill."""
        if not math.isfinite(return_pct):
            raise ScoringError("A return must be a finite number to be scored.")
        players = len(self.returns_pct)
        better = players - int(np.searchsorted(self.returns_pct, return_pct - _TIE_PCT))
        return (better + 1) / (players + 1)

    def score(self, return_pct: float) -> float:
        """2 means one chance in a hundred, and 3 one in a thousand."""
        return abs(math.log10(self.p_value(return_pct)))

    def is_beaten_by(self, return_pct: float) -> bool:
        return return_pct > self.line_pct + _TIE_PCT
