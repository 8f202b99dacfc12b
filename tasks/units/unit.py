"""A unit is a declaration, and this is the one runner that serves them all."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from schemas.facts import plain
from schemas.predictions import Prediction
from tasks.agents.job import Job
from tasks.desk.cards import numbered_failures
from tasks.desk.desk import Desk, Said, Written
from tasks.report.markdown import as_text, render

F = TypeVar("F")
Answers = Mapping[str, dict[str, Any]]
SYNTHESIS = "synthesis"


@dataclass(frozen=True)
class Draft(Generic[F]):
    """What a criterion judges: the typed facts and the rendered Markdown."""

    facts: F
    says: Answers
    markdown: str

    def has(self, *texts: str) -> bool:
        return all(as_text(text) in self.markdown for text in texts)

    def section(self, heading: str) -> "Draft[F]":
        """From the line that starts with `heading` to the next heading of its level or above."""
        level, lines = heading.index(" "), None
        for line in self.markdown.splitlines():
            if lines is None:
                lines = [line] if line.startswith(heading) else None
            elif line.startswith("#") and line.index(" ") <= level:
                break
            else:
                lines.append(line)
        return Draft(self.facts, self.says, "\n".join(lines or ()))

    @property
    def table_rows(self) -> int:
        lines = self.markdown.splitlines()
        return sum(line.startswith("|") for line in lines) - 2 * sum(line.startswith("|-") for line in lines)


@dataclass(frozen=True)
class Unit(Generic[F]):
    id: str
    title: str
    question: str
    facts: Callable[[Desk], F]
    template: str
    criteria: tuple[Callable[[Draft[F]], bool], ...]
    needs: tuple[str, ...] = ()
    """Other units' ids, or SYNTHESIS."""
    jobs: Callable[[F], Mapping[str, Job[Any]]] = lambda _: {}
    """Small questions, asked at once and retried alone. The template gets each answer as `says[key]`."""
    has_nothing_to_say: Callable[[F], bool] = lambda _: False
    predictions: Callable[[F, Answers], list[Prediction]] = lambda *_: []


def _ask(unit: Unit[F], facts: F, desk: Desk) -> dict[str, Said]:
    jobs, kept = unit.jobs(facts), desk.kept.units.get(unit.id, {})
    asked = {key: job for key, job in jobs.items() if key not in kept}
    outcomes = desk.analyst.answer_all(list(asked.values()), fresh=unit.id in desk.kept.fresh)
    said = kept | {
        key: Said(
            outcome.answer.model_dump(),
            outcome.author,
            max(len(outcome.attempts), 1),
            numbered_failures(outcome.attempts, f"{key}, " if len(jobs) > 1 else ""),
        )
        for key, outcome in zip(asked, outcomes, strict=True)
    }
    return {key: said[key] for key in jobs}


def write(unit: Unit[F], desk: Desk) -> None:
    facts = unit.facts(desk)
    said = _ask(unit, facts, desk)
    says = {key: each.answer for key, each in said.items()}
    predictions = unit.predictions(facts, says)
    body = render(unit.template, it=facts, says=says, predictions=predictions)
    draft = Draft(facts, says, plain(body))
    unmet = [criterion.__name__ for criterion in unit.criteria if not criterion(draft)]
    stood_in = any(each.author == "fallback" for each in said.values())
    desk.written[unit.id] = Written(
        status="PARTIAL" if unmet or stood_in else "SKIP" if unit.has_nothing_to_say(facts) else "OK",
        facts=facts,
        said=said,
        unmet=unmet,
        markdown=render("unit", unit=unit, stood_in=stood_in, unmet=unmet) + "\n" + body,
        predictions=predictions,
    )
