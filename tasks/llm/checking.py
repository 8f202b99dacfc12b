"""The checking call: a second reading of a model's points against the facts. What it does not support is dropped."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, Literal

from pydantic import create_model

from schemas.facts import FactSheet, Item, plain
from tasks.llm.analyst import Analyst
from tasks.llm.job import A, Answer, Job, Outcome, prose_fields, rule_outcome
from tasks.llm.outside_text import readable
from tasks.llm.points import ShownPoint, joined, points_of

Ruling = Literal["맞음", "주체 틀림", "방향·상태 틀림", "비교 틀림", "자료와 다름", "근거 없음"]
_SUPPORTED, _UNSUPPORTED = "맞음", "근거 없음"


@cache
def _rulings(count: int) -> type[Answer]:
    fields: dict[str, Any] = {f"p{number}": (Ruling, ...) for number in range(1, count + 1)}
    return create_model("Rulings", __base__=Answer, **fields)


def checking_job(facts: FactSheet, points: Sequence[ShownPoint], step: str = "check", code: str = "") -> Job[Answer]:
    claims = {
        f"p{number}": Item(
            "검토할 논점", f"근거: {plain(each.evidence) or '없음'} / 해석: {each.reading}", "", None, code
        )
        for number, each in enumerate(points, 1)
    }
    answer = _rulings(len(points))
    unchecked = answer.model_validate(dict.fromkeys(claims, _UNSUPPORTED))
    sheet = replace(facts, items=facts.items | claims)
    return Job(step, "check", sheet, answer, lambda: unchecked, code=code)


def is_supported(point: ShownPoint, ruling: str) -> bool:
    """A reading that gives a model orders is cut from the prompt, so nobody has checked it."""
    return ruling == _SUPPORTED and readable(point.reading).split() == point.reading.split()


def _points(outcome: Outcome[A]) -> list[tuple[str, ShownPoint]]:
    """A model's, each with its field."""
    fields = prose_fields(type(outcome.answer)) if outcome.author == "model" else ()
    texts = ((name, text) for name, text in vars(outcome.answer).items() if name in fields and text)
    return [(name, point) for name, text in texts for point in points_of(text)]


def _checked(job: Job[A], outcome: Outcome[A], check: Outcome[Answer], keep_judgement: bool) -> Outcome[A]:
    found = _points(outcome)
    failed = [
        each.model_copy(update={"failures": tuple(f"checking call: {failure}" for failure in each.failures)})
        for each in check.attempts
        if each.failures
    ]
    by_rule = rule_outcome(job, "fallback", [*outcome.attempts, *failed])
    if check.author != "model" and not keep_judgement:
        return by_rule
    rulings = zip(found, vars(check.answer).values(), strict=True)
    kept = [(name, point) for (name, point), ruling in rulings if is_supported(point, ruling)]
    texts = {name: joined(point for field, point in kept if field == name) for name, _ in found}
    update = {name: text or getattr(by_rule.answer, name) for name, text in texts.items()}
    return Outcome(outcome.answer.model_copy(update=update), "model", by_rule.attempts)


def answer_and_check(
    analyst: Analyst,
    jobs: Sequence[Job[A]],
    *,
    fresh: bool = False,
    on_done: Callable[[], None] = lambda: None,
    keep_judgement: bool = False,
) -> list[Outcome[A]]:
    """Checks those that ask for it. A field that loses all its points gets the rule analyst's text.

    So does every field if the check fails. The answer is then a fallback, unless `keep_judgement` spares its scores.
    """
    outcomes = analyst.answer_all(jobs, fresh=fresh, on_done=on_done)
    checks = {
        at: checking_job(job.sheet, points, job.id, job.code)
        for at, job in enumerate(jobs)
        if job.is_checked and (points := [point for _, point in _points(outcomes[at])])
    }
    for at, check in zip(checks, analyst.answer_all(list(checks.values()), fresh=fresh), strict=True):
        outcomes[at] = _checked(jobs[at], outcomes[at], check, keep_judgement)
    return outcomes
