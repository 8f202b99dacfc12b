"""An approximation of a relative rotation graph's two coordinates."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isnan

from tasks.features.themes import RRG_DAYS


@dataclass(frozen=True, slots=True)
class Rotation:
    ratio: float
    momentum: float

    @property
    def quadrant(self) -> str:
        if self.ratio >= 100:
            return "Leading" if self.momentum >= 100 else "Weakening"
        return "Improving" if self.momentum >= 100 else "Lagging"


def rotation(prices: Sequence[float], index: Sequence[float]) -> Rotation | None:
    """Both run over the same days."""
    if min(len(prices), len(index)) < RRG_DAYS or isnan(sum(prices[-RRG_DAYS:])):
        return None
    relative = [price / level for price, level in zip(prices[-RRG_DAYS:], index[-RRG_DAYS:], strict=True)]
    ratios = [300 * sum(relative[end - 10 : end]) / sum(relative[end - 30 : end]) for end in range(30, RRG_DAYS + 1)]
    return Rotation(ratios[-1], 1000 * ratios[-1] / sum(ratios))
