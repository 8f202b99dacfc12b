"""The weekly and monthly reviews: what fell due in the period, and the whole record as it stood at its end."""

from calendar import monthrange
from dataclasses import dataclass
from datetime import date, datetime
from functools import partial
from pathlib import Path
from typing import Literal

from schemas.calendar import DAY, SEOUL, Calendar
from schemas.errors import SihwangError, UsageError
from schemas.home import Home
from schemas.rules.synthesis import SynthesisRules
from schemas.settings import load_settings
from schemas.slots import Slot
from schemas.words import Words
from tasks.markdown import render
from tasks.study.catalogue import TRIED
from tasks.study.monthly import MonthlyStudy, monthly_study
from tasks.track_record import accuracy, wording
from tasks.track_record.evidence import Evidence, gather
from tasks.track_record.paper import Trade, has_ended, trades_of
from tasks.track_record.proposals import ProposedRules, changes_between, propose
from tasks.track_record.shapes import MAIN_HORIZON_DAYS, RecordSection
from tasks.track_record.summary import record_of
from tasks.track_record.tuning import Trial, try_rule_sets, winner
from warehouse.as_of import History
from warehouse.files import write_text
from warehouse.queries.published import counted_runs

Period = Literal["weekly", "monthly"]


class NothingToReviewError(SihwangError):
    """No run was published by the period's end."""


@dataclass(frozen=True)
class Review:
    period: Period
    first: date
    last: date
    report: Path
    accuracy_log: Path
    conclusions: dict[str, Words]
    trials: list[Trial]
    study: MonthlyStudy | None
    proposal: ProposedRules | None


def bounds(period: Period, day: date) -> tuple[date, date]:
    if period == "weekly":
        monday = day - DAY * day.weekday()
        return monday, monday + DAY * 6
    return day.replace(day=1), day.replace(day=monthrange(day.year, day.month)[1])


def _latest_day(period: Period, calendar: Calendar, now: datetime, ran_on: list[date]) -> date:
    """Of the last finished period that has runs, or else of the one under way."""
    due = calendar.latest_due(Slot.POST_MARKET, now)
    first, last = bounds(period, due)
    finished = last if calendar.on_or_before(last) <= due else first - DAY
    return max((day for day in ran_on if day <= finished), default=ran_on[-1])


def _closed_trades(evidence: Evidence, section: RecordSection, first: date, last: date) -> list[Trade]:
    trades = trades_of(evidence, last) if section.paper else []
    return [trade for trade in trades if has_ended(trade) and trade[-1]["day"] >= first]


def _shown_better(current: SynthesisRules, trials: list[Trial], study: MonthlyStudy | None) -> SynthesisRules | None:
    """The record tries weights and scores, and the study heat and R:R, so their changes never clash."""
    best = passed.best if (passed := winner(trials)) else None
    if not (study and study.trial.best and study.trial.passes):
        return best
    changes = changes_between(current, study.trial.best)
    return (best or current).model_copy(update={name: new for name, (_, new) in changes.items()})


def review(home: Home, period: Period, now: datetime, day: date | None = None) -> Review:
    """Of the period that holds `day`. Nothing that became knowable after the period is in it."""
    calendar = load_settings(home).calendar.build()
    if day and day > now.astimezone(SEOUL).date():
        raise UsageError(f"{day} is in the future. Give a day of the period to review.")
    ran_on = [run.day for run in counted_runs(home, calendar)]
    if not ran_on:
        raise NothingToReviewError("There is no run to review yet. Start with `sihwang run` or `sihwang backfill`.")
    first, last = bounds(period, day or _latest_day(period, calendar, now, ran_on))
    cutoff = min(now, calendar.cutoff(Slot.EVENING, last))
    if last < ran_on[0] or not (gathered := gather(home, cutoff, last=last)):
        raise NothingToReviewError(f"No call was due by {last}. The first run is of {ran_on[0]}.")
    record, rules = record_of(gathered), gathered[0].rules
    sections = [section for section in record.sections if section.days]
    trials, study, proposal = [], None, None
    if period == "monthly":
        trials = [trial for evidence in gathered if (trial := try_rule_sets(evidence))]
        study = monthly_study(History(home, calendar).as_of(cutoff), rules)
        proposal = propose(home, first, rules, _shown_better(rules.synthesis, trials, study))
    parts = [
        {
            "section": section,
            "lines": accuracy.lines_between(evidence, first, last),
            "trades": _closed_trades(evidence, section, first, last),
            "tables": wording.tables(section, "korean"),
        }
        for evidence, section in zip(gathered, sections, strict=True)
    ]
    text = render(
        "track_record",
        "review",
        period=period,
        first=first,
        last=last,
        record=record,
        parts=parts,
        rules=rules,
        trials=trials,
        study=study,
        tried=TRIED,
        proposal=proposal,
        changes=partial(changes_between, rules.synthesis),
        horizon_days=MAIN_HORIZON_DAYS,
        wording=wording,
    )
    path = home.reports / f"{max(calendar.on_or_before(last), first):%Y%m%d}_{period}_review.md"
    write_text(path, text)
    log = accuracy.write_log(home, gather(home, now))
    conclusions: dict[str, Words] = {each.name: each.conclusion for each in sections}
    return Review(period, first, last, path, log, conclusions, trials, study, proposal)
