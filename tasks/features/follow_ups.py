"""What became of earlier limit-ups, without surveying the whole market."""

from datetime import date

from schemas.rules import DEFAULT
from tasks.features.indicators import compute_indicators
from tasks.features.limit_ups import FOLLOWED_DAYS, LimitUpBoard, LimitUpSurveyor
from tasks.features.membership import build_membership
from warehouse.as_of import View

LOOKBACK_DAYS = FOLLOWED_DAYS + 27
"""Telling a limit-up from liquidation trading takes a week of earlier bars, and from a listing 20 days more."""


def follow_up_board(view: View, day: date) -> LimitUpBoard:
    """Follow-ups need bars alone: neither themes nor the rule set bear on them."""
    panel = view.panel(view.calendar.shift(day, -LOOKBACK_DAYS), day)
    no_themes = build_membership(None, {}, DEFAULT.themes)
    return LimitUpSurveyor(panel, compute_indicators(panel), no_themes, DEFAULT.limit_ups).board(panel.row_of[day])
