"""One question put to a model or to the rule analyst, and what came of it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Annotated, Any, Generic, TypeVar, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, TypeAdapter, ValidationInfo

from schemas.agents import Author
from schemas.facts import FactSheet
from schemas.runs import Attempt
from tasks.llm.points import Point, shown_figure, shown_quotation


class _IsProse:
    """Marks a field that a model writes as points."""


_POINTS = TypeAdapter(list[Point])


def _composed(written: Any, info: ValidationInfo) -> Any:
    """A model's answer is validated with the gate as its context. Any other is text already."""
    return info.context.compose(_POINTS.validate_python(written)) if info.context else written


Prose = Annotated[str, BeforeValidator(_composed, json_schema_input_type=list[Point]), _IsProse]
"""A model gives points, which code checks and prints. The rule analyst writes sentences that cite `{id}`."""
CITATION = re.compile(r"\{([^{}]*)\}")


class Answer(BaseModel):
    """What an analyst returns: judgement and prose only. Every free-text field is `Prose`."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


A = TypeVar("A", bound=Answer)
A_co = TypeVar("A_co", bound=Answer, covariant=True)


def _no_objection(_: Any) -> Sequence[str]:
    return ()


@dataclass(frozen=True)
class Job(Generic[A_co]):
    id: str
    """A unit's id, or a domain's name."""
    prompt: str
    """The name of its instructions in prompts/. The runner appends the sheet."""
    sheet: FactSheet
    answer: type[A_co]
    by_rule: Callable[[], A_co]
    """The rule analyst's answer."""
    check: Callable[[A_co], Sequence[str]] = _no_objection
    """The criteria that an answer fails, each as `name: what is wrong`. It sees printed figures."""
    code: str = ""
    """The stock, for a domain agent."""
    is_checked: bool = False
    """A second call holds a model's points against the facts. Those that it does not support are dropped."""


@dataclass(frozen=True)
class Outcome(Generic[A]):
    answer: A
    """With each citation printed and traced. Rejected prose is never here."""
    author: Author
    attempts: list[Attempt] = field(default_factory=list)


@cache
def prose_fields(answer: type[BaseModel]) -> frozenset[str]:
    def holds_prose(annotation: Any) -> bool:
        return annotation is _IsProse or any(holds_prose(argument) for argument in get_args(annotation))

    fields = answer.model_fields.items()
    return frozenset(name for name, info in fields if _IsProse in info.metadata or holds_prose(info.annotation))


def _printed_within(value: Any, sheet: FactSheet, is_prose: bool) -> Any:
    if isinstance(value, str):
        return printed(value, sheet) if is_prose and "{" in value else value
    if isinstance(value, list):
        return [_printed_within(each, sheet, is_prose) for each in value]
    return _with_citations_printed(value, sheet) if isinstance(value, Answer) else value


def _with_citations_printed(answer: A, sheet: FactSheet) -> A:
    prose, fields = prose_fields(type(answer)), vars(answer)
    shown = {name: _printed_within(value, sheet, name in prose) for name, value in fields.items()}
    return answer if shown == fields else answer.model_copy(update=shown)


def printed(text: str, sheet: FactSheet) -> str:
    """Replace each `{id}` with its value. Other braces are text."""

    def value(citation: re.Match[str]) -> str:
        if fact := sheet.facts.get(citation[1]):
            return shown_figure(fact)
        if item := sheet.items.get(citation[1]):
            return shown_quotation(item)
        return citation[0]

    return CITATION.sub(value, text)


def numbered_failures(attempts: Sequence[Attempt], about: str = "") -> list[str]:
    return [f"{about}attempt {each.number}: {failure}" for each in attempts for failure in each.failures]


def rule_outcome(job: Job[A], author: Author = "rule", attempts: Sequence[Attempt] = ()) -> Outcome[A]:
    return Outcome(_with_citations_printed(job.by_rule(), job.sheet), author, list(attempts))
