"""What the viewer's pages list across runs."""

from datetime import date, datetime
from typing import Any, TypedDict

from schemas.home import Home
from warehouse.readers import select
from warehouse.rows import LimitUpRow, ThemeRow
from warehouse.views import literal, matching


class DatedTheme(ThemeRow):
    date: date


class DatedLimitUp(LimitUpRow):
    date: date


class Spending(TypedDict):
    date: date
    slot: str
    job: str | None
    calls: int
    tokens: int
    cost_usd: float | None


class Answered(TypedDict):
    code: str
    domain: str
    author: str
    attempts: int
    failures: list[str]


class RunSteps(TypedDict):
    units: list[dict[str, Any]]
    answers: list[Answered]


class SourceState(TypedDict):
    source: str
    table_name: str
    last_good: datetime | None
    last_asked: datetime
    ok: bool
    cause: str


def theme_ranks(home: Home, first: date, last: date) -> list[DatedTheme]:
    return select(home, DatedTheme, f"FROM theme_ranks WHERE date BETWEEN {literal(first)} AND {literal(last)}")


def limit_ups_between(home: Home, first: date, last: date) -> list[DatedLimitUp]:
    """The most traded first."""
    where = f"date BETWEEN {literal(first)} AND {literal(last)}"
    return select(home, DatedLimitUp, f"FROM limit_ups WHERE {where} ORDER BY value_krw DESC")


def run_steps(home: Home, day: date, slot: str, revision: int | None) -> RunSteps:
    """How each went, without what it said."""
    where = f"{matching(date=day, slot=slot)} AND revision = {revision or 0}"
    parts = {
        "units": f"SELECT id, title, needs, status, author, attempts, failures FROM all_units WHERE {where}",
        "answers": f"SELECT {', '.join(Answered.__annotations__)} FROM all_agent_results WHERE {where}",
    }
    lists = (f"coalesce((SELECT list(part) FROM ({rows}) part), []) AS {name}" for name, rows in parts.items())
    return select(home, RunSteps, f"FROM (SELECT {', '.join(lists)})")[0]


def spending(home: Home, day: date | None = None, slot: str | None = None) -> list[Spending]:
    """On a model: by each job of the slot given, or else by each slot."""
    sums = "count(*) AS calls, sum(input_tokens + output_tokens) AS tokens, sum(cost_usd) AS cost_usd"
    calls = f"FROM llm_calls WHERE {matching(date=day, slot=slot)}"
    return select(
        home, Spending, f"FROM (SELECT date, slot, {'job' if slot else 'NULL AS job'}, {sums} {calls} GROUP BY ALL)"
    )


def source_states(home: Home) -> list[SourceState]:
    """Those that failed last come first."""
    latest = """
        SELECT source, table_name, max(fetched_at) FILTER (ok) AS last_good, max(fetched_at) AS last_asked,
            arg_max(ok, fetched_at) AS ok, arg_max(cause, fetched_at) AS cause
        FROM fetches GROUP BY ALL
    """
    return select(home, SourceState, f"FROM ({latest}) ORDER BY ok, source, table_name")
