"""Templates to Markdown. Every value that a template prints stays text, whoever wrote it."""

import re
from collections.abc import Collection
from datetime import date
from functools import cache, partial
from pathlib import Path

from cmarkgfm import markdown_to_html_with_extensions  # type: ignore[import-untyped]
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from schemas.agents import DOMAIN_NAMES, AgentResult
from schemas.facts import TRACE, UNKNOWN, Measure, show
from schemas.korean import korean
from schemas.links import web_address
from schemas.opinions import CASE_PARTS
from schemas.tracking import ACTION_NAMES, Event
from schemas.verdicts import CALL_NAMES
from tasks.compiled_templates import CompiledTemplates

_LINE_BREAKS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+")
_INLINE_MARKUP = re.compile(r"[\\`*|]|<(?! )|~(?=~)|(?<=~)~|&(?=#?\w+;)|\](?=[(\[:]|\Z)|(?<![^\W_])_|_(?![^\W_])")
_ENTITY = re.compile(r"&(?=#?\w+;)")
_BLOCK_MARKUP = re.compile(r"^ *(?=[#>]|[-+=][-+= ])|^ *\d+(?=[.)] )")
_MAY_NEED_CARE = re.compile(r"[\\`*|<~&\]_\x00-\x1f\x7f-\x9f\u2028\u2029]|" + _BLOCK_MARKUP.pattern)

_US_SECTORS = {
    "SMH": "반도체",
    "XLK": "기술",
    "XLC": "미디어·통신",
    "XLY": "경기소비재",
    "XLP": "필수소비재",
    "XLE": "에너지",
    "XLF": "금융",
    "XLV": "헬스케어",
    "XBI": "바이오",
    "XLI": "산업재",
    "XLB": "소재",
    "XLU": "유틸리티",
    "ITA": "방산",
    "LIT": "리튬·배터리",
    "URA": "우라늄",
    "SOXX": "반도체",
    "BOTZ": "로봇",
    "NVDA": "엔비디아",
    "MU": "마이크론",
    "TSM": "대만 TSMC",
    "AMD": "에이엠디",
    "AVGO": "브로드컴",
    "ASML": "노광장비",
    "TSLA": "테슬라",
    "AAPL": "애플",
    "CAT": "캐터필러",
}


class _Link(str):
    """The only markup that a template can print from a value. Joined to other text, it is text again."""


def link(stored: str | None, label: str = "원문") -> str:
    """With a space before it. Nothing, unless the stored address is http(s)."""
    address = web_address(stored)
    # In a link's target, Markdown would read `&copy;` as a character.
    return _Link(f" [{as_text(label)}]({_ENTITY.sub('&amp;', address)})") if address else ""


def as_text(value: object) -> str:
    if isinstance(value, _Link):
        return value
    text = UNKNOWN if value is None else str(value)
    if not _MAY_NEED_CARE.search(text):
        return text
    return _BLOCK_MARKUP.sub(r"\g<0>\\", _INLINE_MARKUP.sub(r"\\\g<0>", _LINE_BREAKS.sub(" ", text)), count=1)


def to_html(markdown: str) -> str:
    """Raw HTML is dropped."""
    return str(markdown_to_html_with_extensions(markdown, extensions=["table"]))


def korean_date(day: date) -> str:
    return f"{day} ({'월화수목금토일'[day.weekday()]})"


def us_sector(symbol: str) -> str:
    """A symbol that the user added has no name."""
    return f"{_US_SECTORS[symbol]}({symbol})" if symbol in _US_SECTORS else symbol


def trade_text(event: Event) -> str:
    """A sale's reason names the price that triggered it, which need not be the price that it got."""
    figures = [show(event.shares, Measure.SHARES)] if event.kind in ("buy", "sell") else []
    if event.kind == "sell":
        figures += [f"체결 {show(event.price, Measure.PRICE)}", f"비용 후 {show(event.return_pct, Measure.CHANGE_PCT)}"]
    return f"{event.reason} ({', '.join(figures)})" if figures else event.reason


def _opinion(result: AgentResult, named_unknown: Collection[str] = ()) -> str:
    """Without the risk that is only that one of `named_unknown` is unknown."""
    said = [f"{name} {UNKNOWN}" for name in named_unknown]
    risks = ", ".join(each for each in (result.risk_factor or "").split(", ") if each not in said)
    risk = f" 위험: {risks}" if risks else ""
    return f"{result.key_evidence}{risk}{' (모델 실패, 규칙 기반)' if result.author == 'fallback' else ''}"


@cache
def _environment(folder: Path) -> Environment:
    environment = Environment(
        loader=FileSystemLoader([folder, Path(__file__).parent], encoding="utf-8"),
        finalize=as_text,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        bytecode_cache=CompiledTemplates(__file__),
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
        "korean": korean,
        "link": link,
        "us_sector": us_sector,
        "trade": trade_text,
    }
    environment.globals["CASE_PARTS"] = CASE_PARTS
    environment.tests["citing"] = lambda prose: bool(TRACE.search(prose))
    return environment


def render(package: str, template: str, **values: object) -> str:
    """`template` is in the `templates` folder of that package of tasks."""
    text = _environment(Path(__file__).parent / package / "templates").get_template(f"{template}.md.j2").render(values)
    return re.sub(r"\n{3,}", "\n\n", text).strip() + "\n"
