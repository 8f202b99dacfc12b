"""What is sent to a model: the instructions, the sheet, the answer's schema and, on a retry, what failed."""

import json
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from string import Template
from typing import Any, Literal, TypedDict

from prompts import instructions
from schemas.facts import FactSheet, without_marks
from tasks.llm.job import A, Job, prose_fields
from tasks.llm.outside_text import readable

_ECHOED_ANSWER_CHARS = 6_000
_LISTED_FAILURES = 12
_NO_TAGS = str.maketrans("<>{}", "‹›()")


class Message(TypedDict):
    role: Literal["system", "user", "assistant"]
    content: str


def _compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _one_line(outside_text: str) -> str:
    return " ".join(without_marks(outside_text).split())


def _stock_list(sheet: FactSheet) -> str:
    return ", ".join(f"{_one_line(name)}({code})" for code, name in sheet.stocks.items())


def _verdict_list(sheet: FactSheet) -> str:
    return ", ".join(f"{_one_line(sheet.stocks.get(code, code))} {word}" for code, word in sheet.verdicts.items())


def _sheet_lines(sheet: FactSheet) -> Iterator[str]:
    def title(subject: str) -> str:
        return _one_line(sheet.name(subject))

    if sheet.stocks:
        yield f"종목: {_stock_list(sheet)}"
    if sheet.verdicts:
        yield f"판정: {_verdict_list(sheet)}"
    latest = max((fact.as_of for fact in sheet.facts.values()), default=None)
    if latest:
        yield f"기준일: {latest}"
    lines: dict[str, dict[date | None, list[str]]] = {}
    for name, state in sheet.states.items():
        lines.setdefault(state.subject, {}).setdefault(None, []).append(f"{{{name}}} {state.label}: {state.text}")
    for name, fact in sheet.facts.items():
        lines.setdefault(fact.subject, {}).setdefault(fact.as_of, []).append(f"{{{name}}} {fact.label} {fact.text}")
    for subject, by_day in lines.items():
        yield f"[{title(subject)}]"
        for day, entries in by_day.items():
            yield _one_line(" ".join(entries if day in (None, latest) else [f"{day}:", *entries]))
    if sheet.items:
        yield "<자료>"
        for name, item in sheet.items.items():
            text = _compact(readable(item.text).translate(_NO_TAGS))
            yield f"{{{name}}} {title(item.subject)} {item.kind} {item.as_of or '날짜 미확인'} {text}"
        yield "</자료>"


def question(job: Job[A]) -> list[Message]:
    asked = "\n\n".join([instructions(job.prompt), "\n".join(_sheet_lines(job.sheet))])
    system = "\n".join(map(instructions, ["system", *["points"] * bool(prose_fields(job.answer))]))
    return [{"role": "system", "content": system}, {"role": "user", "content": asked}]


def with_schema(messages: Sequence[Message], schema: dict[str, Any]) -> list[Message]:
    """Spells the schema out after the question, for an endpoint that does not apply it as a parameter."""
    system, asked, *later = messages
    return [system, {"role": "user", "content": f"{asked['content']}\n\nJSON schema: {_compact(schema)}"}, *later]


def retry(asked: Sequence[Message], last_answer: str, failures: Sequence[str], sheet: FactSheet) -> list[Message]:
    correction = Template(instructions("retry")).substitute(
        failures="\n".join(f"- {failure}" for failure in failures[:_LISTED_FAILURES]),
        ids=" ".join([*sheet.facts, *sheet.states, *sheet.items]) or "없음",
        stocks=_stock_list(sheet) or "없음",
        verdicts=_verdict_list(sheet) or "없음",
    )
    # Some endpoints refuse an empty message.
    echoed = last_answer[:_ECHOED_ANSWER_CHARS].strip() or "(빈 답)"
    return [*asked, {"role": "assistant", "content": echoed}, {"role": "user", "content": correction}]


def transcript(messages: Iterable[Message]) -> str:
    return "\n\n".join(f"[{message['role']}]\n{message['content']}" for message in messages)
