"""A range of slots as replays: features in bulk, a stretch at a time, and the rest replayed in date order."""

from bisect import bisect_right
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import date, datetime
from itertools import dropwhile, groupby
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from schemas.calendar import DAY, Calendar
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
from warehouse.as_of import History, View
from warehouse.batches import highest_batch
from warehouse.ledger import Ledger
from warehouse.prices import Panel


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
    corrections: dict[datetime, date]
    """When bars were corrected between its first cutoff and its last, and from which day."""

    @property
    def name(self) -> str:
        return f"{self.turns[0].day} to {self.turns[-1].day}"


def turns_between(calendar: Calendar, first: date, last: date, slots: Collection[Slot], now: datetime) -> list[SlotDay]:
    """In order, and only those whose cutoff has passed."""
    turns = [SlotDay(day, slot) for day in calendar.days(first, last) for slot in Slot if slot in slots]
    return [turn for turn in turns if calendar.cutoff(turn.slot, turn.day) <= now]


def stretches(setup: Setup, history: History, turns: list[SlotDay], *, hindsight: bool) -> Iterator[Stretch]:
    """A month each, cut wherever a new grouping of stocks changes what earlier days look like."""
    calendar = setup.calendar
    since = calendar.shift(turns[0].day, -LOOKBACK_DAYS - 1)
    themes = history.revision_times(THEMES, since)
    industries = [each for each in history.revision_times(COMPANIES, since) if not themes or each < themes[0]]
    revisions = sorted(themes + industries)
    corrections = history.corrections(BARS, after=calendar.cutoff(turns[0].slot, turns[0].day))

    def era(turn: SlotDay) -> tuple[date, int]:
        return turn.day.replace(day=1), bisect_right(revisions, calendar.cutoff(turn.slot, turn.day))

    for shared in (list(each) for _, each in groupby(turns, era)):
        first, last = (calendar.cutoff(turn.slot, turn.day) for turn in (shared[0], shared[-1]))
        within = {at: day for at, day in corrections.items() if first < at <= last}
        yield Stretch(
            shared, setup.home, calendar, history.batch, hindsight, setup.user_files.themes, setup.rules, within
        )


class StretchFeatures:
    """Each turn's features. A correction has only the bars from its day on read again, and keeps the earlier work."""

    def __init__(self, stretch: Stretch) -> None:
        self._stretch, self._era = stretch, 0
        self._first = stretch.calendar.price_day(stretch.turns[0].slot, stretch.turns[0].day)
        self._start = stretch.calendar.shift(self._first, -LOOKBACK_DAYS)
        view, self._days = self._open(0)
        bars = view.table(BARS, self._start, self._days[-1], columns=BARS.column_names)
        features = self._built(view, bars)
        # With no correction to come, it holds nothing but its results while it waits for its turn.
        self._bars = bars if stretch.corrections else bars.schema.empty_table()
        del bars
        self._survey(features)

    def _survey(self, features: MarketFeatures) -> None:
        self._features, self._progress = features, features.progress() if self._stretch.corrections else None
        features.survey_all(self._days)

    def _era_of(self, turn: SlotDay) -> int:
        return bisect_right(list(self._stretch.corrections), self._stretch.calendar.cutoff(turn.slot, turn.day))

    def _open(self, era: int) -> tuple[View, list[date]]:
        stretch, calendar = self._stretch, self._stretch.calendar
        turns = [turn for turn in stretch.turns if self._era_of(turn) == era]
        history = History(stretch.home, calendar, stretch.batch)
        view = history.as_of(calendar.cutoff(turns[-1].slot, turns[-1].day), hindsight=stretch.hindsight)
        return view, [calendar.price_day(slot, day) for day, slot in turns]

    def _built(self, view: View, bars: pa.Table) -> MarketFeatures:
        stretch, last = self._stretch, self._days[-1]
        panel = Panel.of(bars, stretch.calendar, last)
        return MarketFeatures(view, self._first, last, stretch.own_themes, stretch.rules, panel)

    def at(self, turn: SlotDay) -> MarketFeatures:
        if not self._progress or (era := self._era_of(turn)) == self._era:
            return self._features
        view, days = self._open(era)
        corrected = list(self._stretch.corrections.values())[min(era, self._era) : max(era, self._era)]
        changed = min(*corrected, min(days[-1], self._days[-1]) + DAY)
        tail = view.table(BARS, max(changed, self._start), days[-1], columns=BARS.column_names)
        same = int(np.searchsorted(self._bars["date"].to_numpy(), np.datetime64(changed)))
        # A correction may only have made provisional bars final.
        figures = (each.select(BARS.column_names) for each in (tail, self._bars[same:]))
        is_unchanged = changed >= self._start and days[-1] == self._days[-1] and pa.Table.equals(*figures)
        self._era, self._days = era, days
        if not is_unchanged:
            self._bars = pa.concat_tables([self._bars[:same], tail])
            features = self._built(view, self._bars)
            features.carry_on_from(self._progress, changed)
            self._survey(features)
        return self._features


def survey_stretch(stretch: Stretch) -> StretchFeatures:
    if highest_batch(stretch.home) < stretch.batch:
        raise SihwangError(
            f"A worker finds no current data in {stretch.home.root}. Share the home with every worker at the same path."
        )
    return StretchFeatures(stretch)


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

    def run(
        self, history: History, features: StretchFeatures, turn: SlotDay, analyst: Analyst, now: datetime
    ) -> Report:
        inputs = self.inputs(history, turn)
        report = run_in_turn(read_context(history, inputs, features.at(turn)), analyst)
        if analyst.trouble and (entry := self.ledger.current(*turn)) and entry.analyst != RULE_ANALYST:
            refuse_if_worse(self.ledger.revision(entry), report, analyst.trouble)
        rows = run_rows(report)
        write_files(self.setup.home, report, rows, html=False)
        self.ledger.add(rows, live=False, published_at=now)
        return report
