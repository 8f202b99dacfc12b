"""What a model thought of a stock: its views, which later runs show it again, and its case."""

from collections.abc import Mapping
from datetime import date

from schemas.agents import Domain, Stance
from schemas.frozen import Frozen
from schemas.verdicts import Call

CASE_PARTS = {"case_for": "강세 논거", "case_against": "약세 논거", "wrong_if": "틀렸다는 신호", "changed": "달라진 점"}


class DomainView(Frozen):
    stance: Stance
    score: int
    reading: str


class StockView(Frozen):
    day: date
    """The last close that it saw."""
    verdict: Call
    summary: str
    domains: dict[Domain, DomainView]
    """Those that a model answered."""


StockViews = Mapping[str, tuple[StockView, ...]]
"""By code, oldest first."""


def view_before(views: StockViews, code: str, day: date) -> StockView | None:
    return next((each for each in reversed(views.get(code, ())) if each.day < day), None)
