"""The stocks in the stored bars, and what runs have said of one stock or theme."""

from datetime import date
from typing import TypedDict

from schemas.home import Home
from warehouse.readers import select
from warehouse.rows import RunKey, ThemeRow, VerdictRow
from warehouse.views import literal, matching


class StoredStock(TypedDict):
    code: str
    name: str
    last_day: date
    close: int


class StockName(TypedDict):
    code: str
    name: str
    last_day: date
    value_krw: int
    """On that day."""


class StoredRun(TypedDict):
    inputs: str
    tracking: str
    sheet: str | None
    verdicts: list[VerdictRow]


class PastVerdict(RunKey):
    verdict: str
    weighted_score: float
    close: int | None


class StockRows(TypedDict):
    results: list[str]
    """The agents', as JSON."""
    history: list[PastVerdict]
    """Of every revision, in no order."""


class PastTheme(RunKey, ThemeRow):
    pass


def stored_stocks(home: Home, since: date = date.min) -> list[StoredStock]:
    """Each under its latest name. The most traded first."""
    latest = ", ".join(f"arg_max({name}, date) AS {name}" for name in ("name", "close", "value_krw"))
    stocks = f"SELECT code, max(date) AS last_day, {latest} FROM bars WHERE date >= {literal(since)} GROUP BY code"
    return select(home, StoredStock, f"FROM ({stocks}) ORDER BY last_day DESC, value_krw DESC, code")


def every_name(home: Home) -> list[StockName]:
    """Each name that each stock has had, a stock's latest last."""
    names = "SELECT code, name, max(date) AS last_day, arg_max(value_krw, date) AS value_krw FROM bars GROUP BY ALL"
    return select(home, StockName, f"FROM ({names}) ORDER BY code, last_day")


def _of(run: RunKey | None) -> str:
    return matching(date=run["date"], slot=run["slot"], revision=run["revision"]) if run else "false"


def run_state(home: Home, run: RunKey) -> StoredRun:
    sheet = f"(SELECT any_value(sheet) AS sheet FROM all_order_sheets WHERE {_of(run)})"
    verdicts = f"(SELECT coalesce(list(part), []) AS verdicts FROM all_verdicts part WHERE {_of(run)})"
    return select(home, StoredRun, f"FROM all_runs, {sheet}, {verdicts} WHERE {_of(run)}")[0]


def stock_rows(home: Home, code: str, run: RunKey | None) -> StockRows:
    own, past = matching(code=code), ", ".join(f"{name} := {name}" for name in PastVerdict.__annotations__)
    parts = f"""
        (SELECT coalesce(list(result), []) FROM all_agent_results WHERE {own} AND {_of(run)}) AS results,
        (SELECT coalesce(list(struct_pack({past})), []) FROM all_verdicts WHERE {own}) AS history
    """
    return select(home, StockRows, f"FROM (SELECT {parts})")[0]


def theme_rows(home: Home, theme: str) -> list[PastTheme]:
    """Of every revision that graded it, in no order."""
    return select(home, PastTheme, f"FROM all_themes WHERE {matching(theme=theme)}")
