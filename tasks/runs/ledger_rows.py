"""A finished run as the ledger's rows."""

from hashlib import sha256

from pydantic_core import to_json

from schemas.agents import DOMAIN_NAMES
from schemas.errors import cause_of
from schemas.inputs import Carry
from schemas.slots import Slot
from tasks.decisions.context import SlotContext
from tasks.decisions.deciding import Decisions
from tasks.decisions.opinions import views_after
from tasks.decisions.stock_decision import StockDecision
from tasks.report.assembly import Report
from tasks.units.slots import UNITS, graph
from warehouse.ledger import RunRows
from warehouse.rows import AgentRow, LimitUpRow, RunRow, ThemeRow, UnitRow, VerdictRow


def _fingerprint(*parts: str) -> str:
    return sha256("\0".join(parts).encode()).hexdigest()[:16]


def _json(value: object) -> str:
    return to_json(value).decode()


def _units(report: Report) -> list[UnitRow]:
    """An agent that raised has a row too, so that `status` and `rerun --failed` find it."""
    follows = graph(UNITS[report.context.slot])
    return [
        UnitRow(
            id=each.id,
            title=each.title,
            needs=follows[each.id],
            answer=_json(each.said),
            status=each.status,
            author=each.author,
            attempts=each.attempts,
            failures=each.failures,
        )
        for each in report.units.values()
    ] + [
        UnitRow(
            id=each.domain,
            title=f"{DOMAIN_NAMES[each.domain]} 에이전트",
            needs=[],
            answer="{}",
            status="PARTIAL",
            author="code",
            attempts=1,
            failures=[f"{code}, {cause_of(error)}" for code, error in each.raised.items()],
        )
        for each in report.decisions.agents
        if each.raised
    ]


def _agent_results(decisions: Decisions) -> list[AgentRow]:
    return [
        {
            "code": code,
            "domain": agent.domain,
            "verdict": each.result.verdict,
            "score": each.result.score,
            "confidence": each.result.confidence,
            "author": each.result.author,
            "rule_verdict": each.rule_verdict,
            "rule_score": each.rule_score,
            "attempts": each.attempts,
            "failures": each.failures,
            "result": each.result.model_dump_json(),
        }
        for agent in decisions.agents
        for code, each in agent.answers.items()
    ]


def verdict_row(decision: StockDecision) -> VerdictRow:
    chart = decision.candidate.chart
    return {
        "code": decision.code,
        "name": decision.name,
        "verdict": decision.verdict.verdict,
        "size": decision.verdict.size,
        "weighted_score": decision.verdict.weighted_score,
        "theme": decision.theme,
        "roles": decision.roles,
        "close": decision.stock.close,
        "sl": chart.sl,
        "tp": chart.tp,
        "rr_ratio": chart.rr_ratio,
        "buy_limit": chart.buy_limit,
        "shares": decision.shares or None,
        "fired": [reason.rule for reason in decision.verdict.reasons],
        "reasons": _json(decision.verdict.reasons),
        "conditions": _json(decision.verdict.conditions),
        "rules_hash": decision.verdict.rules_hash,
    }


def _limit_ups(decisions: Decisions) -> list[LimitUpRow]:
    return [
        {
            "code": each.decision.code,
            "name": each.decision.name,
            "theme": each.limit_up.theme,
            "close": each.limit_up.stock.close,
            "return_pct": each.limit_up.stock.return_pct,
            "value_krw": each.limit_up.stock.value_krw,
            "axes": each.marks,
            "grade": each.grade,
            "provisional": each.provisional,
        }
        for each in decisions.limit_ups
    ]


def _themes(context: SlotContext) -> list[ThemeRow]:
    return [
        {
            "theme": group.name,
            "comp": group.comp,
            "grade": group.grade,
            "lifecycle": group.lifecycle,
            "share_pct": group.share_pct,
            "accel": group.accel,
            "rs": group.rs,
            "return_pct": group.return_pct,
            "r20_pct": group.r20_pct,
            "rrg_ratio": turn.ratio if turn else None,
            "rrg_momentum": turn.momentum if turn else None,
            "leader_code": group.leader_code,
            "leader_name": group.leader_name,
        }
        for group in context.market.survey.themes.groups
        if group.grade
        for turn in [context.market.rotation(group.levels, "KOSPI")]
    ]


def run_rows(report: Report) -> RunRows:
    context, decisions, inputs = report.context, report.decisions, report.context.inputs
    made = [each for unit in report.units.values() for each in unit.predictions]
    readings = (
        {code: decision.readings() for code, decision in decisions.stocks.items()}
        if context.slot is Slot.POST_MARKET
        else {}
    )
    carry = Carry(
        book=decisions.book, readings=readings, told=report.header.news.told, views=views_after(context, decisions)
    )
    tracking = carry.model_dump_json()
    ended_with = _fingerprint(tracking, _json([*inputs.past.predictions, *made]))
    run: RunRow = {
        "status": report.status,
        "book": inputs.mode,
        "hindsight": report.header.hindsight,
        "analyst": report.analyst,
        "cutoff": inputs.cutoff,
        "batch": inputs.batch,
        "rules": inputs.rules.name,
        "rules_hash": inputs.rules.hash,
        "digest": _fingerprint(report.markdown, inputs.past.fingerprint, ended_with, report.analyst),
        "started_from": inputs.past.fingerprint,
        "ended_with": ended_with,
        "gaps": [gap.text for gap in report.header.gaps],
        "gaps_english": [gap.english for gap in report.header.gaps],
        "actions": report.header.actions,
        "inputs": inputs.model_dump_json(),
        "tracking": tracking,
        "report": report.markdown,
    }
    return RunRows(
        run,
        _units(report),
        _agent_results(decisions),
        [verdict_row(each) for each in decisions.stocks.values()],
        _themes(context),
        _limit_ups(decisions),
        context.day,
        context.slot,
        made,
        context.grades,
        report.attempts,
        carry,
        report.header.sheet,
    )
