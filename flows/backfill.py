"""The backfill's DAG: coarse tasks over a slot's own functions, since a DAG a day would cost more than the day."""

import gc
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any

from prefect import flow
from prefect.task_runners import ThreadPoolTaskRunner

from flows import clock
from flows.display import named_task
from flows.progress import PROGRESS
from flows.slot_run import one_run_at_a_time
from schemas.errors import MissingBarsError, SihwangError, UsageError
from schemas.home import Home
from schemas.requests import BackfillRequest, BackfillSummary
from schemas.runs import Gap
from schemas.settings import Keys, LlmSettings, load_keys
from schemas.tables.korea import BARS
from tasks.backups.copies import refuse_damaged_files
from tasks.decisions.context import open_market
from tasks.decisions.pool import unlisted_holdings, wanted_from_sources
from tasks.llm.analyst import Analyst
from tasks.llm.dialect import Dialect
from tasks.news.kept_events import events_kept_in
from tasks.runs.backfill import Replayer, SlotDay, Stretch, StretchFeatures, stretches, survey_stretch, turns_between
from tasks.runs.inputs import require_themes
from tasks.runs.upkeep import keep_house
from tasks.user_files.setup import Setup
from warehouse.as_of import History
from warehouse.ledger import Ledger, record_failure

STAGE = "Slots"
_AHEAD_ON_THIS_MACHINE = 1
_AHEAD_ON_DASK = 8
"""Stretches surveyed before their turn. Each holds about 100 MB until it is replayed."""


@contextmanager
def _surveyor(dask_address: str | None) -> Iterator[Callable[[Stretch], StretchFeatures]]:
    """Dask gets a plain function, so its workers need neither Prefect's server, which is on loopback, nor its keys."""
    if not dask_address:
        yield survey_stretch
        return
    try:
        from distributed import Client
    except ImportError:
        raise UsageError("--dask needs the dask extra. Install sihwang[dask].") from None
    try:
        client: Any = Client(dask_address, timeout=10, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise SihwangError(f"No Dask scheduler answers at {dask_address}: {error}") from None

    def survey_on_dask(stretch: Stretch) -> StretchFeatures:
        try:
            features: StretchFeatures = client.submit(survey_stretch, stretch, pure=False).result()
        except SihwangError:
            raise
        except Exception as error:
            raise SihwangError(
                f"Dask failed on {stretch.name} ({type(error).__name__}: {error}). Its scheduler and workers need "
                "this release of sihwang. Run the same command again to resume, with or without --dask."
            ) from error
        return features

    with client:
        yield survey_on_dask


def _surveyed(planned: Iterator[Stretch], dask_address: str | None) -> Iterator[tuple[Stretch, StretchFeatures]]:
    """Later stretches are surveyed while an earlier one is replayed."""
    lead = _AHEAD_ON_DASK if dask_address else _AHEAD_ON_THIS_MACHINE
    # The surveyor closes first, which frees the threads that wait for it.
    with ThreadPoolTaskRunner[Any](max_workers=lead + 1) as runner, _surveyor(dask_address) as survey:
        started = (
            (stretch, runner.submit(named_task(f"features {stretch.name}", partial(survey, stretch)), {}))
            for stretch in planned
        )
        ahead = deque(islice(started, lead))
        while ahead:
            ahead.extend(islice(started, 1))
            stretch, future = ahead.popleft()
            yield stretch, future.result()


@dataclass
class _Backfill:
    setup: Setup
    replayer: Replayer
    llm: LlmSettings
    keys: Keys
    history: History
    market_gaps: list[Gap]
    counts: Counter[str] = field(default_factory=Counter)
    verdicts: Counter[str] = field(default_factory=Counter)
    pool_gaps: list[Gap] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)
    dialect: Dialect | None = None

    def ingest_pools(self, stretch: Stretch, features: StretchFeatures) -> None:
        from flows.ingest import Ingestion

        setup, names = self.setup, dict[str, str]()
        for turn in stretch.turns:
            if setup.calendar.price_day(turn.slot, turn.day) in features.at(turn).panel.row_of:
                inputs = self.replayer.inputs(self.history, turn)
                names |= wanted_from_sources(open_market(self.history, inputs, features.at(turn)), inputs)
        first, last = setup.calendar.shift(stretch.turns[0].day, -1), stretch.turns[-1].day
        ingestion = Ingestion(setup.home, setup.settings, self.keys, setup.calendar)
        unlisted = unlisted_holdings(features.at(stretch.turns[-1]), setup.user_files)
        gaps = ingestion.etfs(stretch.turns[-1].slot, first, last, unlisted)
        gaps += ingestion.stocks(stretch.turns[-1].slot, first, last, names)
        self.pool_gaps += gaps
        # A disputed close quotes the last day's prices, which no earlier report may show.
        self.replayer.source_gaps = self.market_gaps + [gap for gap in gaps if gap.table != BARS.name]
        self.history = setup.history()

    def _take(self, turn: SlotDay, features: StretchFeatures) -> None:
        home = self.setup.home
        with Analyst(self.replayer.model_of(turn, self.llm), self.keys, home.cache, self.dialect) as analyst:
            try:
                report = self.replayer.run(self.history, features, turn, analyst, clock.now())
            except MissingBarsError as error:
                self.failed[f"{turn.day} {turn.slot}"] = str(error)
                record_failure(home, turn.day, turn.slot, error, clock.now())
                return
        if analyst.has_model:
            self.dialect = analyst.dialect
        self.counts.update(done=1, calls=sum(each.called for each in analyst.attempts))
        self.counts.update(tokens=sum(each.input_tokens + each.output_tokens for each in analyst.attempts))
        self.verdicts.update({str(call): count for call, count in report.header.counts.items()})
        if analyst.trouble:
            raise SihwangError(
                f"{analyst.trouble} The backfill stopped after {turn.day} {turn.slot}, which is PARTIAL."
            )

    def replay_stretch(self, stretch: Stretch, features: StretchFeatures) -> None:
        try:
            for turn in stretch.turns:
                if not self.replayer.is_done(turn):
                    self._take(turn, features)
                if self.llm.model:
                    self.replayer.ledger.flush()
                PROGRESS.get().advance(STAGE)
        finally:
            self.replayer.ledger.flush()


@flow(name="backfill", flow_run_name="{request.first} to {request.last}")
def backfill(request: BackfillRequest) -> BackfillSummary:
    home, progress = Home(request.home), PROGRESS.get()
    setup, keys = Setup.load(home, offline=request.offline), load_keys(home)
    settings, calendar = setup.settings, setup.calendar
    turns = turns_between(calendar, request.first, request.last, request.slots, clock.now())
    with one_run_at_a_time(home), events_kept_in(home.cache):
        replayer = Replayer(
            setup,
            Ledger(home, request.first),
            request.hindsight,
            request.force,
            request.use_model,
            replace_live=request.replace_live,
            only_stale=request.only_stale,
        )
        llm = settings.llm if request.use_model else LlmSettings()
        if request.only_stale:
            turns = replayer.stale_among(turns)
            for turn in turns:  # A refusal comes before anything is spent.
                replayer.model_of(turn, llm)
        # Running a slot can make every later one stale, so only those before the first to run are surely done.
        due = next((turns[at:] for at, turn in enumerate(turns) if not replayer.is_done(turn)), [])
        refuse_damaged_files(setup.home)
        keep_house(setup, clock.now())
        gaps: list[Gap] = []
        if due and not settings.offline:
            from flows.ingest import Ingestion

            progress.begin("Ingesting the market")
            first = calendar.price_day(due[0].slot, due[0].day)
            ingestion = Ingestion(home, settings, keys, calendar)
            gaps = ingestion.market(due[-1].slot, first, due[-1].day, setup.user_files.us_to_korea)
            if ingestion.session.calendar != calendar:
                replayer.setup = setup = Setup.load(home)
                turns, due = ([each for each in listed if setup.calendar.is_open(each.day)] for listed in (turns, due))
        work = _Backfill(setup, replayer, llm, keys, setup.history(), gaps)
        if due:
            if not request.hindsight:
                require_themes(work.history, due[0].day, calendar.cutoff(due[0].slot, due[0].day))
            progress.begin(STAGE, len(due))
            planned = stretches(setup, work.history, due, hindsight=request.hindsight)
            for earlier, (stretch, features) in enumerate(_surveyed(planned, request.dask_address)):
                if earlier:
                    gc.collect()  # Prefect's finished tasks hold the last stretch's features in a cycle.
                if not settings.offline:
                    work.ingest_pools(stretch, features)
                named_task(f"slots {stretch.name}", partial(work.replay_stretch, stretch, features))()
    entries = filter(None, (replayer.ledger.current(*turn) for turn in turns))
    return BackfillSummary(
        done=work.counts["done"],
        skipped=len(turns) - work.counts["done"] - len(work.failed),
        partial=[f"{each.date} {each.slot}" for each in entries if each.status == "PARTIAL"],
        failed=work.failed,
        gaps=list(dict.fromkeys(gap.english for gap in gaps + work.pool_gaps)),
        verdicts=dict(work.verdicts),
        calls=work.counts["calls"],
        tokens=work.counts["tokens"],
    )
