"""Which days a fund has to run, and running them in order."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime

from schemas.calendar import DAY
from schemas.errors import MissingBarsError, UsageError
from schemas.funds import RULE, FundDay, FundRun, FundSettings
from schemas.settings import LlmSettings, load_keys
from tasks.fund.day import run_day
from tasks.fund.files import fund_file, load_fund
from tasks.fund.manager_view import total
from tasks.fund.venues import venue_of
from tasks.llm.analyst import Analyst
from tasks.llm.cache import prune_answers
from tasks.user_files.setup import Setup
from warehouse import funds
from warehouse.as_of import History
from warehouse.files import lock
from warehouse.ledger import prune_calls

Clock = Callable[[], datetime]

MOST_DAYS_CAUGHT_UP = 10
"""Further behind, a fund is a finished replay, and months of model calls should be asked for by name."""
_EARLIEST = date(1990, 1, 1)
_FREE_DAYS_PER_WRITE = 60


class FinishedReplayError(UsageError):
    """The fund's last day is a replay, and too long ago to catch up unasked."""


@dataclass(frozen=True)
class DaysToRun:
    name: str
    terms: FundSettings
    """With its model settled, and its [llm] settings moved to `llm`."""
    llm: LlmSettings
    days: list[date]
    past: list[FundDay]


def _terms(setup: Setup, name: str, recorded: FundSettings | None) -> FundSettings:
    written = load_fund(setup.home, name)
    model = written.model or (recorded.model if recorded else setup.settings.llm.model) or RULE
    terms = written.model_copy(update={"model": model})
    for field, was in recorded or ():
        if field != "llm" and getattr(terms, field) != was:
            raise UsageError(
                f"{name} has run with {field} = {was!r}, and its record would mix two funds. "
                f"Restore that in {fund_file(setup.home, name)}, or create a fund under a new name."
            )
    return terms


def plan(setup: Setup, name: str, first: date | None, last: date | None, now: datetime) -> DaysToRun:
    """The days from `first` to `last` that have not run. With no `first`, those since the fund's last day."""
    fund_file(setup.home, name)
    recorded, started_on, past = funds.progress(setup.home, name)
    terms = _terms(setup, name, recorded)
    venue = venue_of(terms, setup.history(), setup.rules, date.min, date.max)
    due = venue.latest_due(now)
    last = last or due
    if not _EARLIEST <= (first or last) <= last:
        raise UsageError(f"Give the earlier day first, and none before {_EARLIEST}.")
    if last > due and (last > due + 14 * DAY or venue.days(due + DAY, last)):
        raise UsageError(f"{last} has not closed yet. The latest day that {name} can run is {due}.")
    asked = venue.days(first or last, last)
    if started_on and asked and asked[0] < started_on:
        raise UsageError(
            f"{name} began on {started_on}, and an account cannot go back. Create a new fund for {asked[0]}."
        )
    days = venue.days(past[-1].date + DAY, last) if past and asked else asked
    if days and (days[0] < first if first else len(days) > MOST_DAYS_CAUGHT_UP):
        raise (UsageError if past[-1].live else FinishedReplayError)(
            f"{name} last ran on {past[-1].date}, and an account cannot skip days. "
            f"To continue it: sihwang fund backfill {name} {days[0]} {last}"
        )
    llm = setup.settings.llm.model_dump() | terms.llm | {"model": None if terms.model == RULE else terms.model}
    return DaysToRun(name, terms.model_copy(update={"llm": {}}), LlmSettings.model_validate(llm), days, past)


def sharing_the_line(plans: Sequence[DaysToRun]) -> list[DaysToRun]:
    """Funds run at once, and those at one endpoint divide its limit of calls in flight."""
    callers = Counter(each.llm.base_url for each in plans if each.days and each.llm.model)
    shares = (max(each.llm.concurrency // (callers[each.llm.base_url] or 1), 1) for each in plans)
    return [
        replace(each, llm=each.llm.model_copy(update={"concurrency": share}))
        for each, share in zip(plans, shares, strict=True)
    ]


def korean_names(setup: Setup, planned: DaysToRun) -> dict[str, str]:
    """By code, every stock that a Korean fund will look at on its days."""
    history = setup.history()
    venue = venue_of(planned.terms, history, setup.rules, planned.days[0], planned.days[-1])
    held = [each.asset for day in planned.past[-1:] for each in day.positions]
    return {
        code: bars.name
        for day in planned.days
        for view in [history.as_of(venue.cutoff(day))]
        for code in [*venue.assets(view, day), *held]
        if (bars := venue.bars(view, code, day, 1))
    }


def gap_summary(days: Iterable[FundDay]) -> list[str]:
    """Each kind of gap once, with every asset that it touched."""
    counts: Counter[str] = Counter()
    assets: dict[str, dict[str, None]] = {}
    for gap in (each for day in days for each in day.gaps):
        kind, _, named = gap.partition(": ")
        counts[kind] += 1
        assets.setdefault(kind, {}).update(dict.fromkeys(named.split(", ")))
    return [f"{kind}: {', '.join(assets[kind])} ({count} day{'s' * (count > 1)})" for kind, count in counts.items()]


def summary(planned: DaysToRun, done: list[FundDay], trouble: str | None = None, error: str | None = None) -> FundRun:
    latest = next(reversed(done or planned.past), None)
    return FundRun(
        fund=planned.name,
        days_run=[day.date for day in done],
        failed_days=[day.date for day in done if day.failures],
        last_day=latest and latest.date,
        value=latest and latest.value,
        cash=latest and latest.cash,
        trades=sum(len(day.trades) for day in done),
        effort=total([day.effort for day in done]),
        gaps=gap_summary(done),
        model_trouble=trouble,
        error=error,
    )


def run_fund(
    setup: Setup, history: History, planned: DaysToRun, clock: Clock, on_day: Callable[[], None] = lambda: None
) -> FundRun:
    """Stops after a day on which the model was given up on, since a failed day is final."""
    if not planned.days:
        return summary(planned, [])
    home, keys, trouble, error = setup.home, load_keys(setup.home), None, None
    prune_answers(home.cache, setup.settings.retention.model_cache_days)
    prune_calls(home, setup.settings.retention.call_log_days, clock())
    with lock(home, f"fund-{planned.name}"):
        # Another command may have run some of the days since they were planned.
        recorded, _, past = funds.progress(home, planned.name)
        days = [day for day in planned.days if not past or day > past[-1].date]
        if past and not planned.past and (past[-1].date not in planned.days or recorded != planned.terms):
            raise UsageError(f"Another command has just started {planned.name}. Run this again.")
        planned = replace(planned, days=days, past=past)
        done: list[FundDay] = []
        unkept: list[funds.Finished] = []
        venue = venue_of(planned.terms, history, setup.rules, min(days, default=date.min), max(days, default=date.min))
        try:
            for day in days:
                with Analyst(planned.llm, keys, home.cache) as analyst:
                    ended, decisions = run_day(venue, day, [*past, *done][-funds.MEMORY_DAYS :], analyst, clock)
                done.append(ended)
                unkept.append(funds.Finished(ended, decisions, analyst.attempts))
                # The rule analyst's days cost nothing to run again, and come out the same.
                if planned.llm.model or len(unkept) >= _FREE_DAYS_PER_WRITE:
                    funds.keep(home, planned.name, planned.terms, unkept)
                    unkept = []
                on_day()
                if trouble := analyst.trouble if ended.failures else None:
                    break
        except MissingBarsError as stopped:
            error = str(stopped)
        if unkept:
            funds.keep(home, planned.name, planned.terms, unkept)
    return summary(planned, done, trouble, error)
