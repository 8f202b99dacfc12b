"""The funds' DAG: each fund's sources, then every fund at once, each through its days in order."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from threading import Event

from prefect import flow

from flows.clock import now
from flows.display import named_task
from flows.progress import PROGRESS
from schemas.errors import SihwangError
from schemas.funds import FundRequest, FundRun
from schemas.home import Home
from schemas.settings import load_keys
from schemas.slots import Slot
from tasks.fund.files import fund_names
from tasks.fund.running import DaysToRun, FinishedReplayError, korean_names, plan, run_fund, sharing_the_line
from tasks.user_files.setup import Setup

_STAGE = "Fund days"


def _ingest(setup: Setup, planned: DaysToRun) -> list[str]:
    """One fund at a time, so that a second fund finds what the first has fetched."""
    if setup.settings.offline or not planned.days:
        return []
    from flows.ingest import Ingestion
    from tasks.fund.fetching import fetch

    PROGRESS.get().begin(f"Ingesting for {planned.name}")
    ingestion = Ingestion(setup.home, setup.settings, load_keys(setup.home), setup.calendar, now)
    first, last, gaps = planned.days[0], planned.days[-1], []
    if planned.terms.market == "korea":
        gaps += ingestion.market(Slot.EVENING, first, last)
        gaps += ingestion.stocks(Slot.EVENING, first, last, korean_names(setup, planned))
    fetching = partial(fetch, ingestion.session, planned.terms, first, last)
    return [*(gap.text for gap in gaps), *named_task(f"ingest {planned.name}", fetching)()]


def _run(setup: Setup, plans: Sequence[DaysToRun]) -> list[FundRun]:
    source_gaps = [_ingest(setup, each) for each in plans]
    history, progress, ending = setup.history(), PROGRESS.get(), Event()
    progress.begin(_STAGE, sum(len(each.days) for each in plans))

    def on_day() -> None:
        # Ctrl-C reaches only the main thread, and a fund left running would go on spending.
        if ending.is_set():
            raise SihwangError("Interrupted.")
        progress.advance(_STAGE)

    try:
        futures = [
            named_task(f"fund {each.name}", partial(run_fund, setup, history, each, now, on_day)).submit()
            for each in sharing_the_line(plans)
        ]
        for future in futures:
            future.wait()
    finally:
        ending.set()
    runs: list[FundRun] = [future.result() for future in futures]
    return [run.model_copy(update={"gaps": gaps + run.gaps}) for run, gaps in zip(runs, source_gaps, strict=True)]


@flow(name="fund")
def run_funds(request: FundRequest) -> list[FundRun]:
    setup = Setup.load(Home(request.home), offline=request.offline)
    return _run(setup, [plan(setup, name, request.first, request.last, now()) for name in request.names])


@flow(name="due funds")
def run_due_funds(home: Path) -> list[FundRun]:
    """Every fund's due days. A finished replay is left alone, and a fund with a bad file stops no other."""
    setup = Setup.load(Home(home))
    plans, refused = [], []
    for name in fund_names(setup.home):
        try:
            plans.append(plan(setup, name, None, None, now()))
        except FinishedReplayError as behind:
            refused.append(FundRun(fund=name, gaps=[str(behind)]))
        except SihwangError as error:
            refused.append(FundRun(fund=name, error=str(error)))
    return [*_run(setup, plans), *refused]
