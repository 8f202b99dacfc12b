"""What surrounds a slot's DAG: its turn on the home, what its steps share, and the alert if it fails."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date, datetime

from attrs import frozen
from filelock import Timeout

from flows import clock
from flows.display import show, table
from flows.logs import hide_keys_of
from flows.progress import PROGRESS
from flows.server.internals import stop_behind
from flows.stopping import no_stop_lost
from schemas.errors import MarketClosedError, NotRenewedError, UsageError
from schemas.home import Home
from schemas.mending import mending_command
from schemas.requests import SlotRequest
from schemas.settings import LlmSettings, load_keys
from schemas.slots import Slot
from schemas.timing import check_due, closed_day_text, live_stays_text, run_mode_at
from tasks import notify
from tasks.backups.copies import refuse_damaged_files, with_damage_noted
from tasks.llm.analyst import Analyst
from tasks.news.kept_events import events_kept_in
from tasks.quality.results import GateResult, gate_results
from tasks.runs import rerun
from tasks.runs.rerun import KeptAnswers
from tasks.runs.upkeep import keep_house
from tasks.user_files.setup import Setup
from warehouse.files import lock
from warehouse.ledger import Ledger, Revision, record_calls, record_failure


@frozen
class SlotRun:
    """The ledger and the analyst are services. What a step finds, it returns."""

    request: SlotRequest
    setup: Setup
    ledger: Ledger
    analyst: Analyst
    before: Revision | None
    """The revision that a re-run starts from."""
    kept: KeptAnswers


@contextmanager
def one_run_at_a_time(home: Home) -> Iterator[None]:
    """Each run starts from the book that the last one left, so runs on one home take turns."""
    turn = lock(home, "run")
    with no_stop_lost():
        try:
            held = turn.acquire(timeout=0)
        except Timeout:
            PROGRESS.get().begin("Waiting for another run on this home")
            held = turn.acquire()
        with held:
            yield


@contextmanager
def _begun(request: SlotRequest, setup: Setup) -> Iterator[SlotRun]:
    home, day, slot, redo = setup.home, request.day, request.slot, request.redo
    refuse_damaged_files(home, excuse_csv=True)
    ledger, llm = Ledger(home, day), setup.settings.llm if request.use_model else LlmSettings()
    entry, before, kept = ledger.current(day, slot), None, KeptAnswers()
    is_replay = run_mode_at(setup.calendar, slot, day, clock.now()) == "replay"
    if redo:
        if not entry:
            raise UsageError(f"There is no run to mend. First: {mending_command(day, slot, published=False)}")
        llm, before = rerun.model_for(entry.analyst, llm, redo.model), ledger.revision(entry)
        redo = rerun.with_failed_fetches(before, redo)
        request, kept = request.model_copy(update={"redo": redo}), rerun.plan(before, redo)
    elif is_replay and entry and entry.mode == "live" and not request.replace_live:
        raise UsageError(live_stays_text(slot, day))
    keep_house(setup, clock.now())
    with events_kept_in(home.cache), Analyst(llm, load_keys(home), home.cache) as analyst:
        yield SlotRun(request, with_damage_noted(setup), ledger, analyst, before, kept)


def _gate_results(home: Home, request: SlotRequest, since: datetime) -> str:
    results = gate_results(home, request.day, since)
    return table(GateResult._fields, results) if results else "Nothing was fetched. Stored rows passed when they came."


@contextmanager
def _failure_told(setup: Setup, day: date, slot: Slot) -> Iterator[None]:
    try:
        yield
    except (UsageError, NotRenewedError):
        raise
    except Exception as error:
        if stop := stop_behind(error):
            raise stop from None
        with suppress(Exception):  # The first error is the one to report, as when the disk is full.
            record_failure(setup.home, day, slot, error, clock.now())
        notify.alert(setup.home, setup.settings, day, slot, error, clock.now())
        raise


@contextmanager
def slot_run(request: SlotRequest, slot: Slot) -> Iterator[SlotRun]:
    if request.slot is not slot:
        raise UsageError(f"This is the {slot} flow, and the request is for the {request.slot} slot.")
    home = Home(request.home)
    setup = Setup.load(home, offline=request.offline)
    hide_keys_of(home)
    if not setup.calendar.is_open(request.day):
        raise MarketClosedError(closed_day_text(setup.calendar, request.day))
    check_due(setup.calendar, slot, request.day, clock.now())
    with _failure_told(setup, request.day, slot), one_run_at_a_time(home), _begun(request, setup) as run:
        began = clock.now()
        try:
            yield run
        except BaseException:
            with suppress(Exception):
                record_calls(home, request.day, slot.value, run.analyst.attempts)
            raise
        finally:
            show(f"{slot}-quality-gate", f"{request.day} {slot}", lambda: _gate_results(home, request, began))
