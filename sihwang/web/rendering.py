"""Templates to responses. They share the report's filters, and escape every value."""

from contextvars import ContextVar
from datetime import date, datetime
from functools import cache
from importlib.metadata import version
from operator import add
from pathlib import Path
from typing import Any

from fastapi.responses import HTMLResponse
from jinja2 import Environment
from markupsafe import Markup, escape

from schemas.agents import DOMAIN_NAMES
from schemas.calendar import SEOUL
from schemas.causes import cause_in_korean
from schemas.slots import Slot
from schemas.tracking import ACTION_NAMES
from tasks.markdown import korean_date
from tasks.report.html import html_environment

FOLDER = Path(__file__).parent
MENU = {
    "/": "오늘",
    "/reports": "리포트",
    "/stocks": "종목",
    "/themes": "테마",
    "/limit-ups": "상한가",
    "/record": "성적",
    "/funds": "펀드",
    "/arena": "아레나",
    "/runs": "실행",
}
STATUS_NAMES = {"OK": "정상", "PARTIAL": "일부 실패", "FAILED": "실패", "SKIP": "건너뜀"}
SIGNED_IN = ContextVar("signed_in", default=False)
"""Whether this request came with the cookie that signing out removes."""


def _menu_link(path: str, day: date | None) -> str:
    """From a page of a past day, the pages that have days open on that one."""
    if day and path == "/reports":
        return f"{path}?month={day:%Y-%m}"
    return f"{path}?date={day}" if day and path in ("/stocks", "/themes", "/limit-ups") else path


def _labelled(rows: Markup, headings: list[str]) -> Markup:
    """Each cell carries its heading, which a phone shows beside it."""
    cells = [f'<td data-h="{escape(each.removeprefix(">"))}"' for each in headings]
    return Markup(
        "".join(f"<tr>{''.join(map(add, cells, row.split('<td')[1:]))}" for row in str(rows).split("<tr>")[1:])
    )


def seoul_time(moment: datetime) -> str:
    return f"{moment.astimezone(SEOUL):%Y-%m-%d %H:%M}"


@cache
def _environment() -> Environment:
    environment = html_environment(FOLDER / "templates")
    environment.filters |= {
        "korean_date": korean_date,
        "seoul_time": seoul_time,
        "slot": lambda slot: Slot(slot).korean,
        "amount": lambda value: f"{value:,.{4 if abs(value) < 1 else 2}f}".rstrip("0").rstrip("."),
        "domain": DOMAIN_NAMES.get,
        "labelled": _labelled,
        "cause": cause_in_korean,
    }
    environment.globals |= {
        "menu": MENU,
        "menu_link": _menu_link,
        "signed_in": SIGNED_IN.get,
        "slots": list(Slot),
        "action_names": ACTION_NAMES,
        "author_names": {"model": "모델", "rule": "규칙 기반", "fallback": "모델 실패", "code": "코드"},
        "status_names": STATUS_NAMES,
        "plotly_version": version("plotly"),
    }
    return environment


def compile_templates() -> None:
    environment = _environment()
    for path in (FOLDER / "templates").glob("*.j2"):
        environment.get_template(path.name)


def render(template: str, /, status: int = 200, **values: Any) -> HTMLResponse:
    return HTMLResponse(_environment().get_template(f"{template}.html.j2").render(values), status)


def problem(status: int, message: str, original: str = "") -> HTMLResponse:
    """`original` is an error as the command line words it."""
    return render("problem", status=status, message=message, original=original)
