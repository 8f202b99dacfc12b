"""A unit is a declaration, and this is the one runner that serves them all."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import CancelledError
from inspect import signature
from typing import Generic, Protocol, TypeVar, TypeVarTuple, cast

from attrs import frozen

from schemas.errors import SihwangError, cause_of
from schemas.facts import plain
from schemas.korean import UNDATED_RESULTS
from schemas.predictions import Prediction
from tasks.decisions.context import SlotContext
from tasks.llm.analyst import Analyst
from tasks.llm.checking import answer_and_check
from tasks.llm.job import Answer, Job, numbered_failures
from tasks.markdown import render
from tasks.units.draft import Answers, Draft
from tasks.units.needs import Need, Needs, StepResult
from tasks.units.result import UnitAnswer, UnitResult, as_json

F = TypeVar("F")
Ts = TypeVarTuple("Ts")
Jobs = Mapping[str, Job[Answer]]


@frozen
class UnitAsker:
    analyst: Analyst
    kept: Mapping[str, UnitAnswer]
    fresh: bool

    def answers(self, jobs: Jobs) -> dict[str, UnitAnswer]:
        """The jobs that `kept` has no answer for are asked at once, and past the cache if `fresh`."""
        asked = {key: job for key, job in jobs.items() if key not in self.kept}
        outcomes = answer_and_check(self.analyst, list(asked.values()), fresh=self.fresh)
        said = dict(self.kept)
        for key, outcome in zip(asked, outcomes, strict=True):
            failures = numbered_failures(outcome.attempts, f"{key}, " if len(jobs) > 1 else "")
            attempts = max(len(outcome.attempts), 1)
            said[key] = UnitAnswer(outcome.answer.model_dump(), outcome.author, attempts, failures)
        return {key: said[key] for key in jobs}


def _footnoted(body: str) -> str:
    """With no search of filings every result is undated, which is said once."""
    undated = f" ({UNDATED_RESULTS})"
    return f"{body.replace(undated, '†')}\n† {UNDATED_RESULTS}\n" if body.count(undated) > 2 else body


class ReportUnit(Protocol):
    """A Unit, whatever the types of its facts and needs."""

    @property
    def id(self) -> str: ...

    @property
    def reads(self) -> list[str]: ...

    @property
    def after(self) -> Sequence[Need[object]]: ...

    def write(self, context: SlotContext, given: Sequence[StepResult], ask: UnitAsker) -> UnitResult: ...


@frozen(kw_only=True, slots=False)
class Unit(Generic[F, *Ts]):
    id: str
    title: str
    question: str
    needs: Needs[*Ts]
    facts: Callable[[SlotContext, *Ts], F]
    """It is given the context, and then each need."""
    template: str
    criteria: tuple[Callable[[Draft[F]], bool], ...]
    after: tuple[Need[object], ...] = ()
    """Units that it sums up without reading. It runs after them, and again when one of them is run again."""
    jobs: Callable[[F], Jobs] = lambda _: {}
    """Small questions, asked at once and retried alone. The template gets each answer as `says[key]`."""
    has_nothing_to_say: Callable[[F], bool] = lambda _: False
    predictions: Callable[[F, Answers], list[Prediction]] = lambda *_: []
    needs_model: bool = False
    """With no model it is skipped, and left out of the report."""

    def __attrs_post_init__(self) -> None:
        if len(signature(self.facts).parameters) != 1 + len(self.reads):
            raise TypeError(f"The facts of unit {self.id} must take the context, and then exactly {self.reads}.")

    @property
    def reads(self) -> list[str]:
        return [need.id for need in self.needs.each]

    def take(self, result: StepResult) -> F:
        return cast(F, cast(UnitResult, result).facts)

    def write(self, context: SlotContext, given: Sequence[StepResult], ask: UnitAsker) -> UnitResult:
        """`given` are the results of `reads`. Whatever goes wrong, the rest of the report must arrive."""
        if self.needs_model and not ask.analyst.has_model and not ask.kept:
            return UnitResult(self.id, self.title, "SKIP", "")
        try:
            for each in given:
                if isinstance(each, UnitResult) and each.raised:
                    raise SihwangError(f"unit {each.id} failed: {cause_of(each.raised)}")
            needed = tuple(need.take(each) for need, each in zip(self.needs.each, given, strict=True))
            return self._from_facts(self.facts(context, *cast(tuple[*Ts], needed)), ask)
        except CancelledError:
            raise
        except Exception as error:
            stub = render("units", "unit", unit=self, stood_in=False, unmet=(), cause=cause_of(error))
            return UnitResult(self.id, self.title, "PARTIAL", stub, raised=error)

    def _from_facts(self, facts: F, ask: UnitAsker) -> UnitResult:
        said = ask.answers(self.jobs(facts))
        says = {key: each.answer for key, each in said.items()}
        predictions = tuple(self.predictions(facts, says))
        body = render("units", self.template, it=facts, says=says, predictions=predictions)
        draft = Draft(facts, says, plain(body))
        unmet = tuple(criterion.__name__ for criterion in self.criteria if not criterion(draft))
        stood_in = any(each.author == "fallback" for each in said.values())
        return UnitResult(
            self.id,
            self.title,
            "PARTIAL" if unmet or stood_in else "SKIP" if self.has_nothing_to_say(facts) else "OK",
            render("units", "unit", unit=self, stood_in=stood_in, unmet=unmet, cause=None) + "\n" + _footnoted(body),
            facts,
            as_json(facts),
            said,
            unmet,
            predictions,
        )
