"""A finished run as the ledger's rows."""

from collections.abc import Sequence
from hashlib import sha256

from pydantic_core import to_json

from schemas.inputs import Carry
from schemas.runs import Attempt
from schemas.slots import Slot
from tasks.desk.desk import Desk
from tasks.report.assembly import Edition
from tasks.units.slots import UNITS
from warehouse.ledger import Rows, RunRecord


def _fingerprint(*parts: str) -> str:
    return sha256("\0".join(parts).encode()).hexdigest()[:16]


def _json(value: object) -> str:
    return to_json(value).decode()


def _units(desk: Desk) -> Rows:
    return [
        {
            "id": unit.id,
            "title": unit.title,
            "needs": list(unit.needs),
            "status": written.status,
            "author": written.author,
            "attempts": written.attempts,
            "failures": written.failures,
            "answer": _json(written.said),
        }
        for unit in UNITS[desk.slot]
        for written in [desk.written[unit.id]]
    ]


def _agent_results(desk: Desk) -> Rows:
    return [
        {
            "code": code,
            "domain": domain,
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
        for domain, answers in desk.answers.items()
        for code, each in answers.items()
    ]


def _verdicts(desk: Desk) -> Rows:
    return [
        {
            "code": card.code,
            "name": card.name,
            "verdict": card.verdict.verdict,
            "size": card.verdict.size,
            "weighted_score": card.verdict.weighted_score,
            "theme": card.theme,
            "roles": card.roles,
            "close": card.stock.close,
            "sl": chart.sl,
            "tp": chart.tp,
            "rr_ratio": chart.rr_ratio,
            "buy_limit": chart.buy_limit,
            "shares": card.shares or None,
            "fired": [reason.rule for reason in card.verdict.reasons],
            "reasons": _json(card.verdict.reasons),
            "conditions": _json(card.verdict.conditions),
            "rules_hash": card.verdict.rules_hash,
        }
        for card in desk.cards.values()
        for chart in [card.candidate.chart]
    ]


def _limit_ups(desk: Desk) -> Rows:
    return [
        {
            "code": each.card.code,
            "name": each.card.name,
            "theme": each.limit_up.theme,
            "close": each.limit_up.stock.close,
            "return_pct": each.limit_up.stock.return_pct,
            "value_krw": each.limit_up.stock.value_krw,
            "axes": each.marks,
            "grade": each.grade,
            "provisional": each.provisional,
        }
        for each in desk.limit_ups
    ]


def _themes(desk: Desk) -> Rows:
    copied = (
        "comp",
        "grade",
        "lifecycle",
        "share_pct",
        "accel",
        "rs",
        "return_pct",
        "r20_pct",
        "leader_code",
        "leader_name",
    )
    return [
        {name: getattr(group, name) for name in copied}
        | {"theme": group.name, "rrg_ratio": turn and turn.ratio, "rrg_momentum": turn and turn.momentum}
        for group in desk.market.survey.themes.groups
        if group.grade
        for turn in [desk.market.rotation(group.levels, "KOSPI")]
    ]


def _grades(desk: Desk) -> Rows:
    return [
        each.prediction.model_dump(include={"id", "kind", "theme", "direction"})
        | each.model_dump(exclude={"prediction"})
        | {"prediction_live": each.prediction.live}
        for each in desk.grades
    ]


def call_rows(attempts: Sequence[Attempt]) -> Rows:
    return [
        each.model_dump(exclude={"number", "called"}) | {"attempt": each.number, "passed": not each.failures}
        for each in attempts
        if each.called
    ]


def record_of(edition: Edition) -> RunRecord:
    desk, inputs = edition.desk, edition.desk.inputs
    made = [each for unit in UNITS[desk.slot] for each in desk.written[unit.id].predictions]
    readings = {code: card.readings() for code, card in desk.cards.items()} if desk.slot is Slot.POST_MARKET else {}
    carry = Carry(book=desk.book, readings=readings)
    tracking = carry.model_dump_json()
    ended_with = _fingerprint(tracking, _json([*inputs.past.predictions, *made]))
    run = {
        "status": edition.status,
        "book": inputs.book,
        "hindsight": edition.header.hindsight,
        "analyst": desk.analyst.name,
        "cutoff": inputs.cutoff,
        "batch": inputs.batch,
        "rules": inputs.rules.name,
        "rules_hash": inputs.rules.hash,
        "digest": _fingerprint(edition.markdown, inputs.past.fingerprint, ended_with, desk.analyst.name),
        "started_from": inputs.past.fingerprint,
        "ended_with": ended_with,
        "gaps": [gap.text for gap in edition.header.gaps],
        "actions": edition.header.actions,
        "inputs": inputs.model_dump_json(),
        "tracking": tracking,
        "report": edition.markdown,
    }
    details = {
        "all_units": _units(desk),
        "all_agent_results": _agent_results(desk),
        "all_verdicts": _verdicts(desk),
        "all_limit_ups": _limit_ups(desk),
        "all_themes": _themes(desk),
        "all_predictions": [each.model_dump(mode="python", exclude={"live"}) for each in made],
        "all_grades": _grades(desk),
        "all_events": [each.model_dump() for each in desk.book.events],
    }
    return RunRecord(desk.day, desk.slot, run, details, call_rows(desk.analyst.attempts), carry)
