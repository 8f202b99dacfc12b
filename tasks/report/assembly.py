"""The last step: units into one report, and the view JSON that holds all that it says."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pydantic_core import to_json

from schemas.facts import plain
from schemas.runs import Attempt, Status
from tasks.decisions.context import SlotContext
from tasks.decisions.deciding import Decisions
from tasks.decisions.stock_decision import StockDecision
from tasks.llm.analyst import Analyst
from tasks.markdown import render
from tasks.report.header import ActionHeader, build_header
from tasks.units.result import UnitResult


@dataclass(frozen=True)
class Report:
    context: SlotContext
    decisions: Decisions
    units: Mapping[str, UnitResult]
    """In the order in which they are read."""
    header: ActionHeader
    status: Status
    markdown: str
    """With each cited figure's origin between trace marks."""
    analyst: str
    attempts: tuple[Attempt, ...]


def assemble(context: SlotContext, decisions: Decisions, units: Sequence[UnitResult], analyst: Analyst) -> Report:
    header = build_header(context, decisions, units)
    parts = [
        render("report", "header", it=header.sheet),
        *filter(None, (each.markdown for each in units)),
        render("report", "footer"),
    ]
    status: Status = "PARTIAL" if header.sheet.warnings else "OK"
    by_id = {each.id: each for each in units}
    return Report(context, decisions, by_id, header, status, "\n".join(parts), analyst.name, tuple(analyst.attempts))


def _stock(decision: StockDecision) -> dict[str, object]:
    return {
        "name": decision.name,
        "roles": decision.roles,
        "theme": decision.theme,
        "close": decision.stock.close,
        "shares": decision.shares,
        "verdict": decision.verdict,
        "agents": decision.analysis.results,
    }


def view_json(report: Report) -> str:
    """Units refer to a stock by its code; `stocks` holds each once."""
    context, header = report.context, report.header
    view = {
        "date": context.day,
        "slot": context.slot,
        "status": report.status,
        "labels": header.sheet.labels,
        "orders": header.sheet.rows,
        "actions": header.actions,
        "counts": header.counts,
        "gaps": header.gaps,
        "stocks": {code: _stock(decision) for code, decision in report.decisions.stocks.items()},
        "units": [
            {
                "id": unit.id,
                "title": unit.title,
                "status": unit.status,
                "author": unit.author,
                "facts": unit.facts_json,
                "answers": {key: each.answer for key, each in unit.said.items()},
                "predictions": unit.predictions,
            }
            for unit in report.units.values()
        ],
    }
    return plain(to_json(view, inf_nan_mode="null").decode())
