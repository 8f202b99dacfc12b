"""Grading a published call against the day that it was for."""

from collections.abc import Mapping
from math import isfinite, nan
from statistics import fmean

from schemas.predictions import Grade, Prediction, Result
from schemas.rules import RuleSet
from warehouse.panel import Panel


def _result(called_excess_pct: float, band_pct: float) -> Result:
    # Rounded, so that float noise cannot move an excess off the edge of the band.
    excess = round(called_excess_pct, 9)
    if excess == 0 or abs(excess) < band_pct:
        return "FLAT"
    return "HIT" if excess > 0 else "MISS"


def grade(prediction: Prediction, panel: Panel, index_open_to_close_pct: Mapping[str, float], rules: RuleSet) -> Grade:
    """By the mean of its stocks, leaving out any that did not trade or whose market's index is unknown."""
    excesses, gaps = [], []
    for code in dict.fromkeys(prediction.codes):
        bar = panel.bar(code, prediction.target_day)
        if bar is None or not bar.volume:
            continue
        in_kospi = panel.in_kospi[panel.row_of[bar.date], panel.column_of[code]]
        index_pct = index_open_to_close_pct.get("KOSPI" if in_kospi else "KOSDAQ", nan)
        if isfinite(index_pct):
            excesses.append((bar.close / bar.open - 1) * 100 - index_pct)
            gaps.append((bar.open / bar.base_price - 1) * 100)
    if not excesses:
        return Grade(prediction=prediction, result="VOID", excess_pct=None, gap_pct=None)
    excess_pct = fmean(excesses)
    result = _result(excess_pct if prediction.direction == "up" else -excess_pct, rules.grading.call_band_pct)
    return Grade(prediction=prediction, result=result, excess_pct=excess_pct, gap_pct=fmean(gaps))
