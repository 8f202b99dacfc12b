"""A range of slots as replays: features in bulk, a stretch at a time, and the rest replayed in date order."""

from bisect import bisect_right
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import date, datetime
from itertools import dropwhile, groupby
from typing import NamedTuple

from schemas.calendar import Calendar
from schemas.errors import SihwangError, UsageError
from schemas.home import Home
from schemas.inputs import RunInputs
from schemas.rules import RuleSet
from schemas.runs import Gap
from schemas.settings import LlmSettings
from schemas.slots import Slot
from schemas.tables.korea import BARS, COMPANIES, THEMES
from tasks.decisions.context import read_context
from tasks.features.market_features import LOOKBACK_DAYS, MarketFeatures
from tasks.llm.analyst import Analyst
from tasks.report.assembly import Report
from tasks.runs.inputs import fix_inputs
from tasks.runs.ledger_rows import run_rows
from tasks.runs.publishing import write_files
from tasks.runs.rerun import RULE_ANALYST, model_for, refuse_if_worse
from tasks.runs.steps import run_in_turn
from tasks.user_files.setup import Setup
from warehouse.as_of import History
from warehouse.batches import highest_batch
from warehouse.ledger import Ledger


class SlotDay(NamedTuple):
    day: date
    slot: Slot


@dataclass(frozen=True)
class Stretch:
    """Slots that can share their features, and all that a worker on another machine needs to compute them."""

    turns: list[SlotDay]
    home: Home
    calendar: Calendar
    batch: int
    hindsight: bool
    own_themes: dict[str, tuple[str, ...]]
    rules: RuleSet

    @property
    def name(self) -> str:
        return f"{self.turns[0].day} to {self.turns[-1].day}"


def turns_between(calendar: Calendar, first: date, last: date, slots: Collection[Slot], now: datetime) -> list[SlotDay]:
    """In order, and only those whose cutoff has passed."""
    turns = [SlotDay(day, slot) for day in calendar.days(first, last) for slot in Slot if slot in slots]
    return [turn for turn in turns if calendar.cutoff(turn.slot, turn.day) <= now]


def stretches(setup: Setup, history: History, turns: list[SlotDay], *, hindsight: bool) -> Iterator[Stretch]:
    """A month each, cut wherever a corrected bar or a new grouping of stocks changes what earlier days look like."""
    calendar = setup.calendar
    since = calendar.shift(turns[0].day, -LOOKBACK_DAYS - 1)
    themes = history.revision_times(THEMES, since)
    industries = [each for each in history.revision_times(COMPANIES, since) if not themes or each < themes[0]]
    # Base rates rest on the bars of every year.
    revisions = sorted(history.revision_times(BARS, date.min) + themes + industries)

    def era(turn: SlotDay) -> tuple[date, int]:
        return turn.day.replace(day=1), bisect_right(revisions, calendar.cutoff(turn.slot, turn.day))

    for _, shared in groupby(turns, era):
        yield Stretch(
            list(shared), setup.home, calendar, history.batch, hindsight, setup.user_files.themes, setup.rules
        )


def survey_stretch(stretch: Stretch) -> MarketFeatures:
    if highest_batch(stretch.home) < stretch.batch:
        raise SihwangError(
            f"A worker finds no current data in {stretch.home.root}. Share the home with every worker at the same path."
        )
    calendar, (last_day, last_slot) = stretch.calendar, stretch.turns[-1]
    view = History(stretch.home, calendar, stretch.batch).as_of(
        calendar.cutoff(last_slot, last_day), hindsight=stretch.hindsight
    )
    days = [calendar.price_day(slot, day) for day, slot in stretch.turns]
    features = MarketFeatures(view, days[0], days[-1], stretch.own_themes, stretch.rules)
    features.survey_all(days)
    return features


@dataclass
class Replayer:
    """Runs turns one after another, each from the book that the last one left."""

    setup: Setup
    ledger: Ledger
    hindsight: bool
    force: bool
    uses_model: bool
    source_gaps: list[Gap] = field(default_factory=list)
    in_backfill: bool = True
    """False takes the user's files as those of each day, as `run` does."""
    replace_live: bool = False
    only_stale: bool = False

    def is_done(self, turn: SlotDay) -> bool:
        """A live run counts, and a replay does unless it is stale or a model is now to do the rule analyst's work."""
        entry = self.ledger.current(*turn)
        if entry and entry.mode == "live":
            return not self.replace_live
        if self.force or not entry:
            return False
        if self.only_stale:
            return not self.ledger.is_stale(entry)
        if entry.analyst == RULE_ANALYST:
            return not (self.uses_model or self.ledger.is_stale(entry))
        return not (self.uses_model and self.ledger.is_stale(entry))

    def stale_among(self, turns: list[SlotDay]) -> list[SlotDay]:
        """The replays from the first stale one on, since running one can make the next stale."""
        replays = [(turn, entry) for turn in turns if (entry := self.ledger.current(*turn)) and entry.mode == "replay"]
        return [turn for turn, _ in dropwhile(lambda each: not self.ledger.is_stale(each[1]), replays)]

    def model_of(self, turn: SlotDay, llm: LlmSettings) -> LlmSettings:
        """Mending a stale replay keeps its analyst."""
        entry = self.ledger.current(*turn)
        if not (self.only_stale and entry):
            return llm
        if entry.analyst != RULE_ANALYST and not self.uses_model:
            raise UsageError(f"{turn.day} {turn.slot} used the model {entry.analyst}. Add --llm to run it again.")
        return model_for(entry.analyst, llm, None)

    def inputs(self, history: History, turn: SlotDay) -> RunInputs:
        cutoff = self.setup.calendar.cutoff(turn.slot, turn.day)
        inputs = fix_inputs(
            self.setup, history, self.ledger, turn.slot, turn.day, "replay", cutoff, hindsight=self.hindsight
        )
        return inputs.model_copy(update={"source_gaps": tuple(self.source_gaps), "in_backfill": self.in_backfill})

    def run(self, history: History, features: MarketFeatures, turn: SlotDay, analyst: Analyst, now: datetime) -> Report:
        inputs = self.inputs(history, turn)
        report = run_in_turn(read_context(history, inputs, features), analyst)
        if analyst.trouble and (entry := self.ledger.current(*turn)) and entry.analyst != RULE_ANALYST:
            refuse_if_worse(self.ledger.revision(entry), report, analyst.trouble)
        rows = run_rows(report)
        write_files(self.setup.home, report, rows, html=False)
        self.ledger.add(rows, live=False, published_at=now)
        return report
