"""Stored revisions: the list of them, and the rows of one."""

from collections.abc import Iterator
from datetime import date, datetime

from schemas.errors import SihwangError
from schemas.home import Home
from schemas.slots import Slot
from warehouse.readers import query, select
from warehouse.rows import RevisionRows, RunKey
from warehouse.views import SLOT_ORDER, matching


class NotFoundError(SihwangError):
    """No run, report or verdict matches."""


class Publication(RunKey):
    status: str
    live: bool
    hindsight: bool
    analyst: str
    cutoff: datetime
    batch: int
    published_at: datetime
    digest: str


class StoredReport(RunKey):
    report: str
    """With trace marks; `schemas.facts.plain` drops them."""


def publications(home: Home) -> list[Publication]:
    """Every revision, oldest first."""
    return select(home, Publication, f"FROM all_runs ORDER BY date, {SLOT_ORDER}, revision")


def current_reports(home: Home) -> Iterator[tuple[date, Slot, str]]:
    """A year at a time, since they are large."""
    for row in query(home, "SELECT DISTINCT year(date) AS year FROM all_runs ORDER BY year"):
        for run in select(home, StoredReport, f"FROM runs WHERE year(date) = {row['year']}"):
            yield run["date"], Slot(run["slot"]), run["report"]


def _latest(day: date | None, slot: str | None, revision: int | None) -> str:
    where = matching(date=day, slot=slot, revision=revision)
    return f"FROM all_runs WHERE {where} ORDER BY date DESC, {SLOT_ORDER} DESC, revision DESC LIMIT 1"


def _no_report(day: date | None, slot: str | None, revision: int | None) -> NotFoundError:
    wanted = f"{slot or ''} report".strip() + f" of {day}" * bool(day) + f" at revision {revision}" * bool(revision)
    return NotFoundError(f"There is no {wanted}. `sihwang status` lists the runs.")


def find_report(home: Home, day: date | None, slot: Slot | None, revision: int | None = None) -> StoredReport:
    """The latest that matches."""
    if not (rows := select(home, StoredReport, _latest(day, slot, revision))):
        raise _no_report(day, slot, revision)
    return rows[0]


def revision_sql(day: date, slot: str, revision: int | None) -> str:
    """One row, with the fields of `RevisionRows`."""
    same = f"{matching(date=day, slot=slot)} AND revision = run.revision"
    lists = (
        f"coalesce((SELECT list(part) FROM all_{name} part WHERE {same}), []) AS {name}"
        for name in ("units", "agent_results", "verdicts", "themes")
    )
    return f"SELECT run, {', '.join(lists)} FROM ({_latest(day, slot, revision)}) run"


def revision_rows(home: Home, day: date, slot: str, revision: int | None) -> RevisionRows:
    """By default the current revision's."""
    if not (rows := query(home, revision_sql(day, slot, revision))):
        raise _no_report(day, slot, revision)
    return RevisionRows(**rows[0])
