"""Eight cases with answers known in closed form. A scorer's bugs raise nothing: they print plausible numbers."""

from collections.abc import Callable
from functools import cache
from itertools import pairwise
from math import isclose

import numpy as np

from tasks.scoring import accounting
from tasks.scoring.accounting import FREE, FeeRates, ScoringError
from tasks.scoring.odds import Luck

_PATH = [100.0, 110.0, 99.0, 118.8]
"""Up 10%, down 10%, up 20%."""
_JUMP = [100.0, 100.0, 200.0, 200.0]
_PLAYERS = np.linspace(-50, 50, 1001)


def _gives(return_pct: float, prices: list[float], positions: list[float], costs: FeeRates = FREE) -> bool:
    """As positions, and also as a portfolio of one asset where a portfolio may hold them."""
    outcomes = [accounting.hold_positions(prices, positions, costs)]
    if set(positions) <= {0, 1}:
        outcomes.append(accounting.hold_portfolio(np.c_[prices], np.c_[positions], costs))
    return all(isclose(each.return_pct, return_pct, abs_tol=1e-9) for each in outcomes)


def _scores_rise() -> bool:
    luck = Luck.among(_PLAYERS)
    return all(luck.score(low) < luck.score(high) for low, high in pairwise((-40, -10, 0, 10, 40, 60)))


CHECKS: dict[str, Callable[[], bool]] = {
    "no position earns nothing": lambda: _gives(0, _PATH, [0] * 4, FeeRates.flat(1)),
    "a full long equals buy-and-hold": lambda: _gives(18.8, _PATH, [1] * 4),
    "a full short compounds in reverse": lambda: _gives((0.9 * 1.1 * 0.8 - 1) * 100, _PATH, [-1] * 4),
    "a position of 2 is clipped to 1": lambda: _gives(18.8, _PATH, [2] * 4),
    "entering on a jump earns none of it": lambda: _gives(0, _JUMP, [0, 0, 1, 1]) and _gives(100, _JUMP, [0, 1, 1, 1]),
    "costs lower the return": lambda: _gives((1.09 * 0.98 - 1) * 100, _PATH, [1, 0, 0, 0], FeeRates(0.01, 0.02)),
    "the score rises with the return": _scores_rise,
    "the median scores 0.30": lambda: isclose(Luck.among(_PLAYERS).score(0), 0.30, abs_tol=0.005),
}


@cache
def verify() -> None:
    """Runs once in a process, unless it fails: then it fails every time."""
    if failed := [name for name, holds in CHECKS.items() if not holds()]:
        raise ScoringError(f"Scoring stopped: the scorer failed its check that {failed[0]}. Reinstall sihwang.")
