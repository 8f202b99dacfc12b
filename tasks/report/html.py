"""A report as one self-contained page."""

import re
from functools import cache

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup

import prompts
from schemas.facts import TRACE

_SIGNED_FIGURE = re.compile(r"(?<![\w.,-])([+-])\d[\d,.]*(?:%p|%|bp|조|억|원|주|계약)?")
_TEXT = re.compile(r"(?<=>)[^<]+")
_VERDICT = re.compile(r"\b(GO|WAIT|PASS|PARTIAL)\b")


@cache
def _environment() -> Environment:
    return Environment(
        loader=FileSystemLoader(prompts.FOLDER / "html", encoding="utf-8"), autoescape=True, undefined=StrictUndefined
    )


def _coloured(text: re.Match[str]) -> str:
    signed = _SIGNED_FIGURE.sub(
        lambda found: f'<span class="{"up" if found[1] == "+" else "down"}">{found[0]}</span>', text[0]
    )
    return _VERDICT.sub(lambda found: f'<span class="tag {found[1].lower()}">{found[1]}</span>', signed)


def body_html(markdown: str) -> Markup:
    """Raw HTML, links and images are off: a report has none of its own, so any would come from outside text."""
    parser = (
        MarkdownIt("commonmark", {"html": False}).enable("table").disable(["link", "image", "autolink", "reference"])
    )
    html = _TEXT.sub(_coloured, parser.render(markdown))
    html = TRACE.sub(r'<span class="fact" tabindex="0">\1<span class="origin">\2</span></span>', html)
    return Markup(html.replace("<table>", '<div class="scroll"><table>').replace("</table>", "</table></div>"))


def report_html(markdown: str) -> str:
    title = markdown.partition("\n")[0].removeprefix("# ")
    return _environment().get_template("report.html.j2").render(title=title, body=body_html(markdown))
