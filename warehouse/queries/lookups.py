"""Runs and verdicts as the front doors hand them out: JSON documents, with the columns of the views."""

import json
import re
from datetime import date
from typing import Any

from schemas.codes import normal_code
from schemas.errors import suggestion
from schemas.home import Home
from schemas.slots import CASE_UNITS, Slot
from schemas.tables.declaration import CODE_PATTERN
from warehouse.queries.revisions import NotFoundError, find_report
from warehouse.readers import query
from warehouse.views import SLOT_ORDER, literal, matching

_BEST_FIRST = "list_position(['GO', 'WAIT', 'PASS'], verdict), weighted_score DESC, code"


def latest_runs(home: Home, count: int) -> list[dict[str, Any]]:
    columns = "date, slot, status, live, hindsight, analyst"
    return query(home, f"SELECT {columns} FROM runs ORDER BY date DESC, {SLOT_ORDER} DESC LIMIT {count}")


def run_verdicts(home: Home, day: date | None, slot: Slot | None) -> dict[str, Any]:
    """The latest run that matches: its date, slot and revision, and its `verdicts` without their reasons."""
    run = find_report(home, day, slot)
    identity = {"date": run["date"], "slot": run["slot"], "revision": run["revision"]}
    columns = "* EXCLUDE (date, slot, revision, reasons, conditions)"
    rows = query(home, f"SELECT {columns} FROM verdicts WHERE {matching(**identity)} ORDER BY {_BEST_FIRST}")
    return {**identity, "verdicts": rows}


def verdicts_sql(day: date | None, slot: Slot | None, code: str | None, start: date, end: date) -> str:
    """The current verdicts that match, oldest first, and best first within a run."""
    where = f"{matching(date=day, slot=slot, code=code)} AND date BETWEEN {literal(start)} AND {literal(end)}"
    return f"FROM verdicts WHERE {where} ORDER BY date, {SLOT_ORDER}, {_BEST_FIRST}"


def _no_verdict(home: Home, stock: str, where: str) -> NotFoundError:
    judged = query(home, f"SELECT DISTINCT code, name FROM verdicts WHERE {where}")
    hint = suggestion(stock, {text for row in judged for text in row.values()})
    return NotFoundError(f"No matching run has a verdict on {stock!r}.{hint} For any stock: sihwang analyze CODE")


def _case(home: Home, verdict: dict[str, Any]) -> dict[str, Any] | None:
    unit = matching(**{name: verdict[name] for name in ("date", "slot", "revision")}, id=CASE_UNITS[verdict["slot"]])
    for row in query(home, f"SELECT answer FROM all_units WHERE {unit}"):
        if (said := json.loads(row["answer"]).get(verdict["code"])) and said["author"] == "model":
            return dict(said["answer"])
    return None


def why(home: Home, code_or_name: str, day: date | None = None, slot: Slot | None = None) -> dict[str, Any]:
    """The stock's latest verdict that matches, with `reasons`, `conditions`, `agents` and `case`. Prose is traced."""
    stock, where = code_or_name.strip().upper(), matching(date=day, slot=slot)
    code = normal_code(stock)
    # The name gives only the code, so that a former one finds the verdicts since the change too.
    names = "SELECT code, name, date FROM bars UNION ALL SELECT code, name, date FROM verdicts"
    by_name = f"(SELECT arg_max(code, date) FROM ({names}) WHERE upper(name) = {literal(stock)})"
    named = f"code = {literal(code) if re.fullmatch(CODE_PATTERN, code) else by_name}"
    rows = query(home, f"FROM verdicts WHERE {named} AND {where} ORDER BY date DESC, {SLOT_ORDER} DESC LIMIT 1")
    if not rows:
        raise _no_verdict(home, code_or_name, where)
    verdict = rows[0]
    same = matching(**{name: verdict[name] for name in ("date", "slot", "revision", "code")})
    agents = [json.loads(row["result"]) for row in query(home, f"SELECT result FROM all_agent_results WHERE {same}")]
    return (
        verdict
        | {name: json.loads(verdict[name]) for name in ("reasons", "conditions")}
        | {"agents": agents, "case": _case(home, verdict)}
    )
