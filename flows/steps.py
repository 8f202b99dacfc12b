"""A slot's steps as Prefect tasks.

What passes between them is frozen with attrs, and not as dataclasses, whose every field Prefect would walk through.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from functools import partial

from attrs import evolve, frozen
from prefect import get_run_logger
from prefect.futures import PrefectFuture

from flows import clock
from flows.display import marked, show, step, table
from flows.progress import PROGRESS
from flows.slot_run import SlotRun
from schemas.agents import Domain
from schemas.alerts import Alert
from schemas.errors import MarketClosedError
from schemas.facts import plain
from schemas.inputs import RunInputs
from schemas.requests import Summary
from schemas.settings import load_keys
from schemas.slots import Slot
from schemas.tables.korea import BARS, THEMES
from schemas.timing import closed_day_text, cutoff_at, run_mode_at
from schemas.words import Words
from tasks import notify
from tasks.agents import AGENTS
from tasks.agents.asking import DomainAnswers
from tasks.backups.copies import lost_files
from tasks.decisions.context import SlotContext, open_market, read_context
from tasks.decisions.deciding import Decisions, decide
from tasks.decisions.pool import unlisted_holdings, wanted_from_sources
from tasks.features.market_features import MarketFeatures
from tasks.markdown import korean_date
from tasks.notify.heartbeat import beat
from tasks.report.assembly import assemble
from tasks.runs import rerun
from tasks.runs.inputs import fix_inputs
from tasks.runs.ledger_rows import run_rows
from tasks.runs.publishing import write_files
from tasks.runs.steps import run_agent, run_unit
from tasks.runs.summary import summarise
from tasks.units.needs import DECISIONS, StepResult
from tasks.units.result import UnitResult
from tasks.units.slots import UNITS, in_running_order
from tasks.units.unit import ReportUnit
from tasks.user_files.setup import Setup
from warehouse.as_of import History
from warehouse.batches import highest_batch


@frozen
class Ingested:
    history: History
    inputs: RunInputs
    features: MarketFeatures | None = None
    """If choosing the pool has computed them already."""


def _inputs(run: SlotRun, history: History) -> RunInputs:
    slot, day, calendar, moment = run.request.slot, run.request.day, run.setup.calendar, clock.now()
    cutoff = cutoff_at(calendar, slot, day, moment)
    if run.before:
        was = run.before.inputs
        cutoff = max(cutoff, was.cutoff) if was.mode == "live" else was.cutoff
        past, days = run.ledger.past(day, slot, was.mode), run.setup.settings.calendar
        return was.model_copy(update={"batch": history.batch, "cutoff": cutoff, "past": past, "calendar": days})
    hindsight = run.request.hindsight or day == calendar.latest_due(slot, moment)
    mode = run_mode_at(calendar, slot, day, moment)
    return fix_inputs(run.setup, history, run.ledger, slot, day, mode, cutoff, hindsight=hindsight)


def _tell_closed(setup: Setup, slot: Slot, day: date) -> None:
    """A report that does not come must be explained, and the user knows whether the market really closed."""
    if run_mode_at(setup.calendar, slot, day, clock.now()) == "live":
        body = "어느 출처에도 거래가 없어 휴장으로 봅니다. 장이 열렸다면 보유 종목을 직접 확인하세요."
        closure = Alert(day=day, event="closed", title=f"{korean_date(day)} 임시 휴장", body=body)
        for warning in notify.tell(setup.home, setup.settings, [closure]):
            get_run_logger().warning(warning)


@step(task_run_name="ingest")
def ingest(run: SlotRun, *, eligible_flows: bool = False) -> Ingested:
    """Fetch, then fix the cutoff. Per-stock sources are asked only once the market has given the pool."""
    request, setup, log = run.request, run.setup, get_run_logger()
    if run.before and not (request.redo and request.redo.refresh):
        was = run.before.inputs
        log.info("Nothing is fetched: a re-run sees what revision %d saw.", run.before.entry.revision)
        return Ingested(History(setup.home, was.calendar.build(), was.batch), was)
    if setup.settings.offline:
        log.info("Nothing is fetched: the run is offline.")
        return Ingested(history := setup.history(), _inputs(run, history))

    from flows.ingest import Ingestion

    slot, day = request.slot, request.day
    ingestion = Ingestion(setup.home, setup.settings, load_keys(setup.home), setup.calendar)
    PROGRESS.get().begin("Ingesting the market")
    gaps = ingestion.market(slot, day, day, setup.user_files.us_to_korea)
    if ingestion.session.calendar != setup.calendar:
        run = evolve(run, setup=(setup := replace(Setup.load(setup.home), user_files=setup.user_files)))
        if not setup.calendar.is_open(day):
            _tell_closed(setup, slot, day)
            raise MarketClosedError(f"No source shows a trade. {closed_day_text(setup.calendar, day)}")
    surveyed = setup.history()
    market = open_market(surveyed, inputs := _inputs(run, surveyed))
    PROGRESS.get().begin("Ingesting the pool")
    others = market.features.eligible(market.day) if eligible_flows else []
    gaps += ingestion.etfs(slot, day, day, unlisted_holdings(market.features, setup.user_files))
    gaps += ingestion.stocks(slot, day, day, wanted_from_sources(market, inputs), others)
    history = setup.history()
    log.info("The lake is at batch %d, with %d gaps.", history.batch, len(gaps))
    # The pool's step can correct a close, which the first features do not hold.
    outdated = highest_batch(setup.home, BARS, THEMES) > surveyed.batch
    inputs = _inputs(run, history).model_copy(update={"source_gaps": tuple(gaps)})
    return marked(Ingested(history, inputs, None if outdated else market.features), bool(gaps))


@step(task_run_name="features")
def features(run: SlotRun, ingested: Ingested) -> SlotContext:
    progress = PROGRESS.get()
    progress.begin("Features")
    context = read_context(ingested.history, ingested.inputs, ingested.features)
    run.analyst.know_stocks(context.market.names)
    get_run_logger().info("%d of %d stocks are in the pool.", len(context.stocks), len(context.market.names))
    progress.begin("Agents", max(len(context.stocks) * len(AGENTS) - sum(map(len, run.kept.agents.values())), 0))
    progress.begin("Units", len(UNITS[context.slot]))
    return context


@step(task_run_name="{domain} agent")
def agent(run: SlotRun, domain: Domain, context: SlotContext) -> DomainAnswers:
    found = run_agent(domain, context, run.analyst, run.kept, partial(PROGRESS.get().advance, "Agents"))
    log = get_run_logger()
    log.info("%s: %d stocks answered, %d model failures.", domain, len(found.answers), len(found.stood_in))
    for code, error in list(found.raised.items())[:1]:
        log.error("It raised on %d stocks, first on %s.", len(found.raised), code, exc_info=error)
    return marked(found, bool(found.raised or found.stood_in))


@step(task_run_name="synthesis")
def synthesis(context: SlotContext, answers: Sequence[DomainAnswers]) -> Decisions:
    decisions = decide(context, answers)
    counts = len(decisions.stocks), len(decisions.called("GO")), len(decisions.called("WAIT"))
    get_run_logger().info("%d verdicts: %d GO, %d WAIT.", *counts)
    return decisions


@step(task_run_name="unit {declared.id}")
def unit(run: SlotRun, declared: ReportUnit, context: SlotContext, given: Sequence[StepResult]) -> UnitResult:
    result = run_unit(declared, context, given, run.analyst, run.kept)
    PROGRESS.get().advance("Units")
    get_run_logger().info("Unit %s, %s: %s.", result.id, result.title, result.status, exc_info=result.raised)
    return marked(result, result.status == "PARTIAL")


def submit_units(
    run: SlotRun, units: Sequence[ReportUnit], context: SlotContext, decisions: PrefectFuture[Decisions]
) -> list[PrefectFuture[UnitResult]]:
    """Each is handed the futures of exactly what it declares."""
    futures: dict[str, PrefectFuture[UnitResult]] = {}
    for each in in_running_order(units):
        given = [decisions if need == DECISIONS.id else futures[need] for need in each.reads]
        futures[each.id] = unit.submit(run, each, context, given, wait_for=[futures[other.id] for other in each.after])
    return [futures[each.id] for each in units]


@step(task_run_name="publish")
def publish(run: SlotRun, context: SlotContext, decisions: Decisions, units: Sequence[UnitResult]) -> Summary:
    PROGRESS.get().begin("Assembly")
    home, report = run.setup.home, assemble(context, decisions, units, run.analyst)
    if run.before:
        rerun.refuse_if_worse(run.before, report, run.analyst.trouble)
    elif run.analyst.trouble:
        rerun.refuse_worse_repeat(run.ledger, report, run.analyst.trouble)
    rows = run_rows(report)
    write_files(home, report, rows)
    published_at = clock.now()
    live = context.inputs.mode == "live" == run_mode_at(context.calendar, context.slot, context.day, published_at)
    entry = run.ledger.add(rows, live=live, published_at=published_at, always=run.before is not None)
    setup = replace(run.setup, calendar=context.calendar)
    warnings = notify.announce(setup, entry, report.header.actions, report.header.sheet, published_at, run.ledger.flush)
    warnings += [] if run.before else beat(run.setup.settings)
    lost = [] if run.before else [each for each in lost_files(home) if each.is_gone or each.name.endswith(".csv")]
    if live and not setup.settings.offline:
        warnings += (line for each in lost for line in notify.alert_trouble(home, each, published_at))
    about, gaps = f"{context.day} {context.slot}, revision {entry.revision}", report.header.gaps
    get_run_logger().info("%s is %s: %s", about, report.status, home.report(context.day, context.slot))
    show(f"{context.slot}-report", f"{about}: {report.status}", lambda: plain(report.markdown))
    rows_lacked = [(gap.table, gap.english) for gap in gaps]
    show(f"{context.slot}-gaps", f"{about}: {len(gaps)} gaps", lambda: table(("input", "gap"), rows_lacked))
    changes = rerun.changes(run.before, report) if run.before else []
    unsent = [Words(each, "알림을 보내지 못했습니다. sihwang notify test로 확인하세요.") for each in warnings]
    unsent += (Words(str(each), each.korean) for each in lost if each.is_gone)
    return summarise(home, report, entry, changes, run.analyst.trouble, rerun.unrenewed(run.kept, report) + unsent)
