"""The six axes of a limit-up stock, and the grade that follows from them."""

from dataclasses import dataclass
from typing import Literal

from schemas.agents import MaterialFields
from schemas.rules.features import LimitUpRules
from tasks.desk.cards import Card
from tasks.features.limit_ups import LimitUp

AXES = ("테마리더", "구조변화", "정책", "독점", "수급", "재료직접")
_MARKS = {True: "O", False: "X", None: "?"}


@dataclass(frozen=True, slots=True)
class GradedLimitUp:
    limit_up: LimitUp
    card: Card
    marks: str
    """O, X or ? for each of AXES."""
    grade: Literal["TRACK", "WATCH", "NOISE"]
    provisional: bool

    @property
    def total(self) -> int:
        return self.marks.count("O")

    @property
    def label(self) -> str:
        return f"{self.grade} (자료부족)" if self.grade == "NOISE" and self.marks.count("?") >= 3 else self.grade


def _own_catalyst(card: Card, material: MaterialFields, days: int) -> bool | None:
    if material.catalyst_grade == "D" or any(each.item.bad for each in card.stock.catalysts or ()):
        return False
    if material.freshness_days is None or material.freshness_days > days:
        return None if material.freshness_days is None else False
    # A grade C headline may be sympathy with another stock; a filing is the company's own.
    return True if material.catalyst_grade != "C" or (material.four_questions or (0, 0, 0))[2] else None


def grade_limit_up(limit_up: LimitUp, card: Card, is_evening: bool, rules: LimitUpRules) -> GradedLimitUp:
    material = card.analysis.material.domain_specific if card.analysis.material else MaterialFields()
    flow = card.stock.flow
    bought_pct = flow.n1_pct if flow and flow.day == card.stock.day else None
    structural = None if material.structural_grade is None else material.structural_grade != "temporary"
    direct = _own_catalyst(card, material, rules.catalyst_days)
    bought = None if bought_pct is None else bought_pct >= rules.net_buying_pct
    axes = (limit_up.leads_theme, structural, material.policy, material.monopoly, bought, direct)
    tracked = axes.count(True) >= rules.track_axes and (direct or structural)
    return GradedLimitUp(
        limit_up,
        card,
        "".join(_MARKS[axis] for axis in axes),
        "TRACK" if tracked else "WATCH" if axes.count(True) >= rules.watch_axes else "NOISE",
        provisional=not is_evening or bought is None or card.analysis.material is None,
    )
