"""A re-run: which answers of the current revision stay, and what came out differently."""

import json
from dataclasses import dataclass, field

from pydantic import TypeAdapter

from schemas.agents import DOMAIN_NAMES, AgentResult, Domain
from schemas.errors import NotRenewedError, UsageError, suggestion
from schemas.requests import Redo
from schemas.runs import GO_INPUTS
from schemas.settings import LlmSettings
from schemas.slots import Slot
from schemas.words import Words, alike
from tasks.agents import AGENTS
from tasks.agents.asking import AgentAnswer
from tasks.report.assembly import Report
from tasks.units.result import UnitAnswer
from tasks.units.slots import UNITS, dependants
from warehouse.ledger import Ledger, Revision

_RESULT: TypeAdapter[AgentResult] = TypeAdapter(AgentResult)
_AUTHORS = {"model": "모델", "rule": "규칙", "fallback": "규칙 대체"}
RULE_ANALYST = "rule"


@dataclass(frozen=True)
class KeptAnswers:
    """Answers of an earlier revision that a re-run leaves as they are, and the steps that it asks past the cache."""

    agents: dict[Domain, dict[str, AgentAnswer]] = field(default_factory=dict)
    units: dict[str, dict[str, UnitAnswer]] = field(default_factory=dict)
    fresh: frozenset[str] = frozenset()
    asked_for: frozenset[tuple[Domain, str]] = frozenset()
    """Domains and codes that go to the model even if code has vetoed the stock."""
    spare_agents: dict[Domain, dict[str, AgentAnswer]] = field(default_factory=dict)
    spare_units: dict[str, dict[str, UnitAnswer]] = field(default_factory=dict)
    """Good answers that are asked for again on the same facts. Each stays if the model now fails."""


def model_for(analyst: str, llm: LlmSettings, asked: str | None) -> LlmSettings:
    """The run's own analyst, unless the user has `asked` for another. Any other could release a GO under its name."""
    if (asked or analyst) == RULE_ANALYST:
        return LlmSettings()
    if not asked and llm.model != analyst:
        here = f"this process has {llm.model}" if llm.model else "none is set here"
        raise UsageError(
            f"That run used the model {analyst}, and {here}. Set llm.model to it, or have another analyst answer the "
            "whole slot with `rerun --model NAME`, or `rerun --model rule`."
        ).in_korean(f"이 실행은 {analyst} 모델이 맡았습니다. 같은 모델을 llm.model에 설정해야 다시 돌릴 수 있습니다.")
    return llm.model_copy(update={"model": asked or analyst})


def check_redo(slot: Slot, redo: Redo) -> None:
    choices = [*(unit.id for unit in UNITS[slot]), *AGENTS]
    if redo.unit is not None and redo.unit not in choices:
        hint = suggestion(redo.unit, choices)
        raise UsageError(f"The {slot} slot has no unit {redo.unit!r}.{hint} Choose from: {', '.join(choices)}.")
    if (redo.unit and redo.failed) or not (redo.unit or redo.failed or redo.refresh or redo.model):
        raise UsageError(
            f"Give --unit or --failed, or --refresh or --model alone. The units are: {', '.join(choices)}."
        )
    if redo.code and not redo.unit:
        raise UsageError(f"--code goes with --unit {' | '.join(AGENTS)}.")


def with_failed_fetches(before: Revision, redo: Redo) -> Redo:
    """Mending what failed includes asking again for what a GO needs, and so taking in new data."""
    unfetched = any(gap.table in GO_INPUTS for gap in before.inputs.source_gaps)
    return redo.model_copy(update={"refresh": True}) if redo.failed and unfetched else redo


def _unit_answers(before: Revision) -> dict[str, dict[str, UnitAnswer]]:
    return {
        row["id"]: {key: UnitAnswer(**each) for key, each in json.loads(row["answer"]).items()} for row in before.units
    }


def plan(before: Revision, redo: Redo) -> KeptAnswers:
    """The named or failed parts are asked past the cache, their dependants through it, and the rest not at all."""
    if redo.model not in (None, before.entry.analyst):
        if redo.unit:
            raise UsageError(
                f"A run has one analyst, and this one's is {before.entry.analyst}. "
                f"For {redo.model} to answer the whole slot, leave out --unit."
            )
        return KeptAnswers()

    def is_target(step: str, part: str, author: str) -> bool:
        return (redo.failed and author == "fallback") or (step == redo.unit and redo.code in (None, part))

    agents = [(row, is_target(row["domain"], row["code"], row["author"])) for row in before.agent_results]
    said = _unit_answers(before)
    targets: set[str] = {row["domain"] for row, targeted in agents if targeted}
    targets |= {
        unit for unit, parts in said.items() if any(is_target(unit, key, each.author) for key, each in parts.items())
    }
    # A step that raised has no answer to keep, so any re-run runs it again.
    raised = {row["id"] for row in before.units if row["status"] == "PARTIAL" and not said[row["id"]]}
    if redo.code and not targets and redo.unit not in raised:
        parts = [row["code"] for row in before.agent_results if row["domain"] == redo.unit] or list(
            said.get(redo.unit or "", ())
        )
        raise UsageError(
            f"{redo.unit} has no answer for {redo.code} in that run. It has: {', '.join(parts) or 'none'}."
        )
    asked_for = (row for row, targeted in agents if targeted and (redo.code or row["author"] != "rule"))
    # No failed answer is in the cache, and a refresh keeps nothing else that could spare the good ones a call.
    fresh = frozenset(() if redo.refresh and redo.failed else targets)
    kept = KeptAnswers(fresh=fresh, asked_for=frozenset((row["domain"], row["code"]) for row in asked_for))
    if redo.refresh:
        return kept
    for row, targeted in agents:
        if not targeted or row["author"] != "fallback":
            result = _RESULT.validate_json(row["result"])
            answered = AgentAnswer(result, row["rule_verdict"], row["rule_score"], row["attempts"], row["failures"])
            (kept.spare_agents if targeted else kept.agents).setdefault(row["domain"], {})[row["code"]] = answered
    for unit in said.keys() - dependants(before.entry.slot, targets | raised):
        kept.units[unit] = {key: each for key, each in said[unit].items() if not is_target(unit, key, each.author)}
        kept.spare_units[unit] = {
            key: each for key, each in said[unit].items() if key not in kept.units[unit] and each.author != "fallback"
        }
    return kept


def refuse_if_worse(before: Revision, report: Report, trouble: str | None) -> None:
    """An answer to facts that have since changed cannot stand in, so the whole revision stays."""
    good = {(str(row["domain"]), row["code"]) for row in before.agent_results if row["author"] == "model"}
    for unit, parts in _unit_answers(before).items():
        good |= {(unit, key) for key, each in parts.items() if each.author == "model"}
    failed = {(str(each.domain), code) for each in report.decisions.agents for code in each.stood_in}
    for unit, written in report.units.items():
        failed |= {(unit, key) for key, each in written.said.items() if each.author == "fallback"}
    if lost := sorted(good & failed):
        entry = before.entry
        raise NotRenewedError(
            f"The model failed on {len(lost)} of the answers that revision {entry.revision} has, such as "
            f"{' '.join(lost[0])}, so that revision stays current. {trouble or 'Its answers were rejected or lost.'} "
            "Give the command again, or accept the rule analyst's in their place: "
            f"sihwang rerun {entry.slot} --date {entry.date} --model {RULE_ANALYST} --refresh"
        ).in_korean(f"모델이 앞 판에 있던 답 {len(lost)}개에 실패해, {entry.revision}판을 그대로 둡니다.")


def refuse_worse_repeat(ledger: Ledger, report: Report, trouble: str) -> None:
    """A slot that is run again while the model is down. A live one that knows more goes out: an order may be void."""
    now = report.context.inputs
    entry = ledger.current(now.day, now.slot)
    if not entry or entry.analyst == RULE_ANALYST or entry.mode != now.mode:
        return
    before = ledger.revision(entry)
    was_early = before.inputs.cutoff < report.context.calendar.starts_at(now.slot, now.day)
    knows_more = was_early or before.inputs.model_copy(update={"cutoff": now.cutoff}) != now
    if now.mode == "replay" or not knows_more:
        refuse_if_worse(before, report, trouble)


def unrenewed(kept: KeptAnswers, report: Report) -> list[Words]:
    count = sum(
        each.answers.get(code) is spare
        for each in report.decisions.agents
        for code, spare in kept.spare_agents.get(each.domain, {}).items()
    ) + sum(
        written.said.get(key) is spare
        for unit, written in report.units.items()
        for key, spare in kept.spare_units.get(unit, {}).items()
    )
    korean = f"모델이 답 {count}개에 실패해, 앞 판의 답을 그대로 두었습니다."
    return [Words(f"The model failed on {count} of the answers, so the earlier ones stay.", korean)] * bool(count)


def _change(what: Words, was: Words, now: Words) -> list[Words]:
    korean, english = f"{what.korean}: {was.korean} → {now.korean}", f"{what.english}: {was.english} -> {now.english}"
    return [Words(english, korean)] * (was != now)


def _opinion(verdict: str, score: int, author: str) -> Words:
    return Words(f"{verdict} {score} by {author}", f"{verdict} {score}점({_AUTHORS[author]})")


def _call(verdict: str | None) -> Words:
    return alike(verdict) if verdict else Words("none", "없음")


def changes(before: Revision, report: Report) -> list[Words]:
    agents = {str(each.domain): each for each in report.decisions.agents}
    names = {row["code"]: row["name"] for row in before.verdicts} | dict(report.context.market.names)
    found = _change(Words("analyst", "분석가"), alike(before.entry.analyst), alike(report.analyst))
    for unit in before.units:
        step = unit["id"]
        if written := report.units.get(step):
            found += _change(Words(f"unit {step}", f"유닛 {step}"), alike(unit["status"]), alike(written.status))
            if unit["status"] == written.status and written.markdown not in before.run["report"]:
                found.append(Words(f"unit {step}: text changed", f"유닛 {step}: 본문이 바뀜"))
        elif step in agents and not agents[step].raised:
            found += _change(Words(f"{step} agent", unit["title"]), alike("PARTIAL"), alike("OK"))
    for row in before.agent_results:
        code, domain = row["code"], row["domain"]
        if each := agents[domain].answers.get(code):
            found += _change(
                Words(f"{code} {domain}", f"{names.get(code, code)} {DOMAIN_NAMES[domain]}"),
                _opinion(row["verdict"], row["score"], row["author"]),
                _opinion(each.result.verdict, each.result.score, each.result.author),
            )
    earlier = {row["code"]: row["verdict"] for row in before.verdicts}
    later = {code: decision.verdict.verdict for code, decision in report.decisions.stocks.items()}
    for code in sorted(earlier | later):
        what = Words(f"{code} verdict", f"{names.get(code, code)} 판정")
        found += _change(what, _call(earlier.get(code)), _call(later.get(code)))
    # As when a source has come back with nothing new, and its gap is gone.
    return found or [Words("header: text changed", "행동 요약: 본문이 바뀜")] * (
        report.markdown != before.run["report"]
    )
