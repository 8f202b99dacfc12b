"""The state of runs, units and sources, from the published views."""

from datetime import date
from typing import Any, TypedDict

from schemas.causes import cause_in_korean
from schemas.home import Home
from schemas.mending import mending_command, stale_command
from warehouse.notifications import undelivered
from warehouse.readers import query, select
from warehouse.views import SLOT_ORDER, matching


class RunState(TypedDict):
    """A slot that has only failed has no revision, and nothing that a revision gives."""

    date: date
    slot: str
    status: str
    revision: int | None
    live: bool | None
    book: str | None
    hindsight: bool | None
    analyst: str | None
    stale: bool
    gaps: list[str] | None
    gaps_english: list[str] | None
    actions: list[str] | None
    error: str | None
    error_korean: str | None


def runs(home: Home) -> list[RunState]:
    """Each slot's current revision, oldest first. A failure since that revision is its `error`."""
    found = select(
        home,
        RunState,
        f"""FROM (WITH replays AS (
            SELECT date, slot, revision, started_from, ended_with FROM all_runs WHERE book = 'replay'
            QUALIFY revision = max(revision) OVER (PARTITION BY date, slot)
        ), links AS (
            SELECT *, started_from != lag(ended_with, 1, '') OVER (ORDER BY date, {SLOT_ORDER}) AS broken
            FROM replays
        ), chain AS (
            SELECT date, slot, revision, bool_or(broken) OVER (ORDER BY date, {SLOT_ORDER}) AS stale FROM links
        ), failed AS (
            SELECT date, slot, max(failed_at) AS failed_at, arg_max(error, failed_at) AS error,
                arg_max_null(error_korean, failed_at) AS error_korean
            FROM failures GROUP BY ALL
        )
        SELECT date, slot, coalesce(status, 'FAILED') AS status, revision, live, book, hindsight, analyst,
            coalesce(stale, false) AS stale, gaps, coalesce(gaps_english, gaps) AS gaps_english, actions, error_korean,
            CASE WHEN published_at IS NULL OR failed_at > published_at THEN error END AS error
        FROM runs LEFT JOIN chain USING (date, slot, revision) FULL JOIN failed USING (date, slot)
        ) ORDER BY date, {SLOT_ORDER}""",
    )
    for run in found:
        # 0.1.0 stored only the English.
        run["error_korean"] = run["error"] and (run["error_korean"] or cause_in_korean(run["error"]))
    closed = home.recognised_closures()
    return [run for run in found if run["revision"] or run["date"] not in closed]


def stale_after(all_runs: list[RunState], run: RunState) -> list[RunState]:
    """The runs that go stale if a re-run of this one hands on another book."""
    later = all_runs[all_runs.index(run) + 1 :] if run["book"] == "replay" else []
    return [each for each in later if each["book"] == "replay"]


def rerun_commands(all_runs: list[RunState]) -> list[str]:
    """For each run that failed or is PARTIAL, and for stale tracking."""
    commands = [
        mending_command(run["date"], run["slot"], published=run["status"] == "PARTIAL")
        for run in all_runs
        if run["status"] in ("FAILED", "PARTIAL")
    ]
    if stale := [run for run in all_runs if run["stale"]]:
        hindsight, analysts = any(run["hindsight"] for run in stale), (run["analyst"] for run in stale)
        commands.append(stale_command(stale[0]["date"], stale[-1]["date"], hindsight=hindsight, analysts=analysts))
    return commands


def _with_steps(home: Home, of_one_day: list[RunState]) -> list[dict[str, object]]:
    where = matching(date=of_one_day[0]["date"])
    units = f"SELECT slot, id, title, needs, status, author, attempts, failures FROM units WHERE {where} ORDER BY id"
    failed = f"SELECT slot, code, domain, attempts, failures FROM agent_results WHERE {where} AND author = 'fallback'"
    troubled = any(run["status"] == "PARTIAL" for run in of_one_day)
    parts = {"units": query(home, units), "failed_agents": query(home, f"{failed} ORDER BY ALL") if troubled else []}
    return [
        {**run, **{name: [row for row in rows if row["slot"] == run["slot"]] for name, rows in parts.items()}}
        for run in of_one_day
    ]


def overview(home: Home, day: date | None) -> dict[str, Any]:
    """Every run, or the day's. Those of `day`, by default the latest, also have their units and failed agents."""
    every = runs(home)
    shown = [run for run in every if day in (None, run["date"])]
    latest = [run for run in shown if run["date"] == shown[-1]["date"]]
    listed = [*shown[: -len(latest)], *_with_steps(home, latest)] if shown else []
    mend = rerun_commands([run for run in every if run["stale"] or run in shown])
    return {"runs": listed, "mend": mend, "undelivered": undelivered(home, day)}
