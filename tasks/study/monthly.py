"""The monthly review's study: of the bars as they stood at the month's end, with other thresholds tried."""

from dataclasses import dataclass
from pathlib import Path

from schemas.odds import LONG_DAYS
from schemas.rules import RuleSet
from tasks.inference import LEAST_BLOCKS
from tasks.study.cases import LAST_YEAR_DAYS, SEASONED_DAYS, TooLittleHistoryError, gather_cases, stored_days
from tasks.study.comparing import ThresholdTrial, threshold_candidates, try_thresholds
from tasks.study.page import write_page
from tasks.study.summary import StudyResult, summarise
from warehouse.as_of import View

_LEAST_DAYS = SEASONED_DAYS + 2 * LONG_DAYS * LEAST_BLOCKS + LAST_YEAR_DAYS + LONG_DAYS


@dataclass(frozen=True)
class MonthlyStudy:
    result: StudyResult
    page: Path
    trial: ThresholdTrial


def monthly_study(view: View, rules: RuleSet) -> MonthlyStudy | None:
    """None while the stored bars are too few to tell any rule from luck."""
    days, tried = stored_days(view), threshold_candidates(rules.synthesis)
    if len(days) < _LEAST_DAYS:
        return None
    try:
        cases = gather_cases(view, rules, days, tried)
    except TooLittleHistoryError:
        return None
    result = summarise(cases)
    return MonthlyStudy(result, write_page(view.history.home, result), try_thresholds(cases, tried))
