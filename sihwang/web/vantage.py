"""Where a stock's or a theme's page stands: at one run, seeing what it saw, or at a stored day that has none."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Annotated
from urllib.parse import urlencode

from fastapi import Depends, HTTPException, Query

from schemas.inputs import Carry, Past, RunInputs
from schemas.orders import OrderSheet
from schemas.slots import Slot
from schemas.tables.korea import BARS, COMPANIES, THEMES
from schemas.tracking import Book
from sihwang.web.cached_reader import CachedReader, Reader
from tasks.features.membership import Membership, build_membership
from tasks.user_files.setup import Setup
from warehouse.as_of import History, View
from warehouse.batches import batches, highest_batch
from warehouse.queries.revisions import Publication
from warehouse.queries.stocks import run_state
from warehouse.rows import VerdictRow

DayQuery = Annotated[date | None, Query(alias="date")]


@dataclass(frozen=True)
class Vantage:
    reader: CachedReader
    run: Publication | None
    inputs: RunInputs
    book: Book
    sheet: OrderSheet | None
    """None too for a run that 0.1.0 stored."""
    verdicts: dict[str, VerdictRow]
    view: View
    is_current: bool
    """No report has followed it."""
    later_close: date | None
    """The last stored one, if this does not see it."""

    @property
    def day(self) -> date:
        return self.inputs.day

    @property
    def price_day(self) -> date:
        return self.view.calendar.price_day(self.inputs.slot, self.day)

    @property
    def kept_day(self) -> date | None:
        """For the menu and the search box."""
        return None if self.is_current else self.day

    @property
    def query(self) -> str:
        """What a link adds to stay here."""
        return run_query(self.run) if self.run else f"?date={self.day}"

    @cached_property
    def membership(self) -> Membership:
        themes, own, rules = self.view.snapshot(THEMES), self.inputs.user_files.themes, self.inputs.rules
        companies = None if themes else self.view.snapshot(COMPANIES)
        state = (self.view.history, rules.hash, repr(own), *(each and each.date for each in (themes, companies)))
        return self.reader.keep("membership", state, lambda: build_membership(themes, own, rules.themes, companies))


def run_query(run: Publication) -> str:
    return "?" + urlencode({"date": run["date"], "slot": run["slot"], "revision": run["revision"]})


def _stored(reader: CachedReader, run: Publication) -> tuple[RunInputs, Book, OrderSheet | None, dict[str, VerdictRow]]:
    state = run_state(reader.home, run)
    inputs = RunInputs.model_validate_json(state["inputs"]).model_copy(update={"past": Past()})
    sheet = OrderSheet.model_validate_json(state["sheet"]) if state["sheet"] else None
    book = Carry.model_validate_json(state["tracking"]).book
    return inputs, book, sheet, {row["code"]: row for row in state["verdicts"]}


def _without_a_run(reader: CachedReader, day: date) -> RunInputs:
    """What that day's evening would be given."""
    setup = Setup.load(reader.home)
    return RunInputs(
        day=day,
        slot=Slot.EVENING,
        cutoff=min(reader.calendar.cutoff(Slot.EVENING, day), reader.clock()),
        batch=highest_batch(reader.home),
        mode="replay",
        hindsight=True,
        rules=setup.rules,
        calendar=setup.settings.calendar,
        capital_krw=setup.settings.capital_krw,
        user_files=setup.user_files,
    )


def find_vantage(
    reader: Reader,
    day: DayQuery = None,
    slot: Slot | None = None,
    revision: Annotated[int | None, Query(ge=1, le=1_000_000)] = None,
) -> Vantage:
    """The last run that matches. By default that is Today's report."""
    published, stored = reader.revisions(), batches(reader.home, BARS)
    if not stored:
        raise HTTPException(404, "저장된 시세가 없습니다.")
    first, last = min(each.first for each in stored), max(each.last for each in stored)
    last = min(last, reader.calendar.latest_due(Slot.POST_MARKET, reader.clock()))
    if day and first <= day <= last:
        day = reader.calendar.on_or_before(day)
    wanted = {"date": day, "slot": slot, "revision": revision}.items()
    run = next((row for row in published[::-1] if all(value in (None, row.get(name)) for name, value in wanted)), None)
    if run:
        key = "run state", run["date"], run["slot"], run["revision"]
        inputs, book, sheet, verdicts = reader.keep(key, (run["digest"], run["batch"]), lambda: _stored(reader, run))
    elif slot or revision:
        raise HTTPException(404, "그 리포트는 없습니다.")
    elif day and not first <= day <= last:
        raise HTTPException(404, f"저장된 시세는 {first}부터 {last}까지입니다.")
    else:
        inputs, book, sheet, verdicts = _without_a_run(reader, day or last), Book(), None, {}
    history = reader.keep(
        "vantage history",
        (inputs.batch, inputs.calendar.model_dump_json(), reader.lake_state()),
        lambda: History(reader.home, inputs.calendar.build(), inputs.batch),
    )
    view, price_day = history.as_of(inputs.cutoff, hindsight=inputs.hindsight), history.calendar.price_day
    is_current = (
        run is published[-1] if run else inputs.day == last and not (published and published[-1]["date"] > last)
    )
    later_close = last if last > price_day(inputs.slot, inputs.day) else None
    return Vantage(reader, run, inputs, book, sheet, verdicts, view, is_current, later_close)


At = Annotated[Vantage, Depends(find_vantage)]
