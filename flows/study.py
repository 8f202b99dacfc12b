"""`study`: fetch the years that the home lacks, then find what each rule has been worth."""

from dataclasses import dataclass
from datetime import date, datetime
from functools import partial
from pathlib import Path

from flows.progress import PROGRESS
from schemas.calendar import SEOUL
from schemas.errors import UsageError
from schemas.home import Home
from schemas.rules import RuleSet, load_rules
from schemas.settings import load_keys
from schemas.slots import Slot
from tasks.features.market_features import LOOKBACK_DAYS
from tasks.study.cases import EARLIEST, Cases, TooLittleHistoryError, gather_cases, stored_days
from tasks.study.comparing import differences
from tasks.study.page import write_page
from tasks.study.summary import StudyResult, summarise
from tasks.user_files.setup import Setup

_FETCHING = "Fetching earlier years"


@dataclass(frozen=True)
class WrittenStudy:
    result: StudyResult
    page: Path
    warnings: list[str]


def _fetch(setup: Setup, first: date, last: date, now: datetime) -> list[str]:
    """Returns what went wrong. A year that cannot be had only makes the study shorter."""
    from tasks.sources.plans.bars import earlier_bars
    from tasks.sources.session import Session

    progress, failures = PROGRESS.get(), []
    years = range(last.year, first.year - 1, -1)
    progress.begin(_FETCHING, len(years))
    session = Session.open(setup.home, setup.settings, load_keys(setup.home), setup.calendar, lambda: now)
    for year in years:
        if cause := earlier_bars(session, max(first, date(year, 1, 1)), min(last, date(year, 12, 31))):
            failures.append(f"Could not fetch all of {year}: {cause}")
        session.web.extend(1)
        progress.advance(_FETCHING)
    return failures


def _check(first: date | None, last: date | None, today: date) -> None:
    if first and last and first > last:
        raise UsageError(f"--from, {first}, is after --to, {last}.")
    if min(first or EARLIEST, last or EARLIEST) < EARLIEST:
        raise UsageError(f"A study begins on {EARLIEST} or later: earlier ticks and taxes are not known.")
    if first and first > today:
        raise UsageError(f"{first} is in the future.")


def study(
    home: Home,
    now: datetime,
    first: date | None = None,
    last: date | None = None,
    rules: str | None = None,
    against: str | None = None,
    *,
    offline: bool = False,
) -> WrittenStudy:
    _check(first, last, now.astimezone(SEOUL).date())
    setup = Setup.load(home, offline=offline)
    ours, theirs = load_rules(home, rules) if rules else setup.rules, load_rules(home, against) if against else None
    last = min(last or date.max, setup.calendar.latest_due(Slot.POST_MARKET, now))
    since = max(setup.calendar.shift(first or EARLIEST, -LOOKBACK_DAYS), EARLIEST)
    warnings = [] if setup.settings.offline else _fetch(setup, since, last, now)
    view, progress = setup.history().as_of(now), PROGRESS.get()
    days = stored_days(view, first, last)

    def cases_under(rule_set: RuleSet) -> Cases:
        progress.begin(stage := f"Studying {rule_set.name}", len(days))
        try:
            return gather_cases(view, rule_set, days, advance=partial(progress.advance, stage))
        except TooLittleHistoryError as error:
            raise TooLittleHistoryError("\n".join((str(error), *warnings))) from None

    differ = theirs and any(each.studied for each in differences(ours, theirs))
    result = summarise(cases_under(ours), theirs, cases_under(theirs) if theirs and differ else None)
    return WrittenStudy(result, write_page(home, result, first), warnings)
