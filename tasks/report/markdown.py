"""Templates to Markdown. Every value that a template prints stays text, whoever wrote it."""

import re
from datetime import date
from functools import cache, partial
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

import prompts
from schemas.agents import DOMAIN_NAMES, AgentResult
from schemas.facts import TRACE, UNKNOWN, Measure, show
from schemas.tracking import ACTION_NAMES
from schemas.verdicts import CALL_NAMES

_LINE_BREAKS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+")
_INLINE_MARKUP = re.compile(r"[\\`*|]|<(?! )|~(?=~)|(?<=~)~|&(?=#?\w+;)|\](?=[(\[:])|(?<![^\W_])_|_(?![^\W_])")
_BLOCK_MARKUP = re.compile(r"^ *(?=[#>]|[-+=][-+= ])|^ *\d+(?=[.)] )")
_MAY_NEED_CARE = re.compile(r"[\\`*|<~&\]_\x00-\x1f\x7f-\x9f\u2028\u2029]|" + _BLOCK_MARKUP.pattern)


def as_text(value: object) -> str:
    text = UNKNOWN if value is None else str(value)
    if not _MAY_NEED_CARE.search(text):
        return text
    return _BLOCK_MARKUP.sub(r"\g<0>\\", _INLINE_MARKUP.sub(r"\\\g<0>", _LINE_BREAKS.sub(" ", text)), count=1)


def korean_date(day: date) -> str:
    return f"{day} ({'월화수목금토일'[day.weekday()]})"


def _opinion(result: AgentResult) -> str:
    risk = f" 위험: {result.risk_factor}" if result.risk_factor else ""
    return f"{result.key_evidence}{risk}{' (모델 실패, 규칙 기반)' if result.author == 'fallback' else ''}"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(prompts.FOLDER / "templates", encoding="utf-8"),
        finalize=as_text,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {measure.value: partial(show, measure=measure) for measure in Measure if measure != "count"}
    environment.filters |= {
        "show": show,
        "korean_date": korean_date,
        "month_day": lambda day: f"{day:%m-%d}" if day else UNKNOWN,
        "yes_no": {True: "예", False: "아니오", None: UNKNOWN}.get,
        "mark": {True: "O", False: "X", None: "?"}.get,
        "arrow": {"up": "상승", "down": "하락"}.get,
        "call": CALL_NAMES.get,
        "action": ACTION_NAMES.get,
        "domain": DOMAIN_NAMES.get,
        "opinion": _opinion,
    }
    environment.tests["citing"] = lambda prose: bool(TRACE.search(prose))
    return environment


def render(template: str, **values: Any) -> str:
    text = _environment().get_template(f"{template}.md.j2").render(values)
    return re.sub(r"\n{3,}", "\n\n", text).strip() + "\n"
