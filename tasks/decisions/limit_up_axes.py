"""The six axes of a limit-up stock, and the grade that follows from them."""

from dataclasses import dataclass
from typing import Literal

from schemas.agents import MaterialFields
from schemas.rules.features import LimitUpRules
from tasks.decisions.stock_decision import StockDecision
from tasks.features.limit_ups import LimitUp

AXES = ("테마리더", "구조변화", "정책", "독점", "수급", "재료직접")
_MARKS = {True: "O", False: "X", None: "?"}


@dataclass(frozen=True, slots=True)
class GradedLimitUp:
    limit_up: LimitUp
    decision: StockDecision
    marks: str
    """O, X or ? for each of AXES."""
    grade: Literal["TRACK", "WATCH", "NOISE"]
    provisional: bool

    @property
    def total(self) -> int:
        return self.marks.count("O")

    @property
    def label(self) -> str:
        return grade_label(self.grade, self.marks)


def grade_label(grade: str, marks: str) -> str:
    return f"{grade} (자료부족)" if grade == "NOISE" and marks.count("?") >= 3 else grade


def _own_catalyst(decision: StockDecision, material: MaterialFields, days: int) -> bool | None:
    """Any recent item counts, not only the one that was graded."""
    if not (result := decision.analysis.material):
        return None
    good = [each for each in decision.stock.catalysts or () if not each.item.bad]
    recent = [each for each in good if each.freshness_days is None or each.freshness_days <= days]
    if material.catalyst_grade == "D" or not recent:
        return False if decision.stock.filings_searched else None
    # A filing is the company's own. A headline may be sympathy with another stock, unless it was graded above C.
    graded = material.catalyst_grade != "C" and result.verdict != "부정"
    graded_recently = graded and material.freshness_days is not None and material.freshness_days <= days
    return True if graded_recently or any(each.item.kind != "뉴스" for each in recent) else None


def grade_limit_up(limit_up: LimitUp, decision: StockDecision, is_evening: bool, rules: LimitUpRules) -> GradedLimitUp:
    material = decision.analysis.material.domain_specific if decision.analysis.material else MaterialFields()
    flow = decision.stock.flow
    bought_pct = flow.n1_pct if flow and flow.day == decision.stock.day else None
    structural = None if material.structural_grade is None else material.structural_grade != "temporary"
    direct = _own_catalyst(decision, material, rules.catalyst_days)
    bought = None if bought_pct is None else bought_pct >= rules.net_buying_pct
    axes = (limit_up.leads_theme, structural, material.policy, material.monopoly, bought, direct)
    tracked = axes.count(True) >= rules.track_axes and (direct or structural)
    return GradedLimitUp(
        limit_up,
        decision,
        "".join(_MARKS[axis] for axis in axes),
        "TRACK" if tracked else "WATCH" if axes.count(True) >= rules.watch_axes else "NOISE",
        provisional=not is_evening or bought is None or not decision.stock.news_searched,
    )
