"""A report's Markdown as HTML: signed figures in colour, cited figures with their origin, one section a unit."""

import re
from dataclasses import dataclass
from html import escape, unescape
from itertools import cycle

from markupsafe import Markup

from schemas.facts import TRACE, without_marks
from schemas.links import web_address
from schemas.tracking import ACTION_NAMES
from tasks.markdown import to_html

_SIGNED_FIGURE = re.compile(r"(?<![\w.,-])([+-])(?=[0,.]*[1-9])\d(?:[\d,.]*\d)?(?:%p|%|bp|조|억|원|주|계약)?")
_TEXT = re.compile(r"(?<=>)[^<]{2,}")
_IMAGE = re.compile(r"<img\b[^>]*>")
_LINK = re.compile(r'<a href="([^"]*)"[^>]*>(.*?)</a>', re.DOTALL)
# Only where a template puts a verdict, so that a word in a headline never looks like one.
_VERDICT = re.compile(r"(?:(?<=<td>)|(?<=<strong>))(GO(?! 없음)|WAIT|PASS|PARTIAL)(?=[ <,])")
_URGENT = "|".join(name for action, name in ACTION_NAMES.items() if action != "HOLD")
_ACTION = re.compile(rf"(?<=\): )({_URGENT})(?=</strong>)")
_HEADING = re.compile(r"<h([2-5])>(.*)</h\1>")
_HEADING_VERDICT = re.compile(r"(?:\| )?\[(GO|WAIT|PASS|판정불가)\]")
_TABLE = re.compile(r"<table>(.*?)</table>", re.DOTALL)
_HEADING_CELL = re.compile(r"<th\b[^>]*>(.*?)</th>")
_TAGS = re.compile(r'<[^>]*>|"')
_WIDE_COLUMNS = 5
_WIDE_CHARACTERS = 55
_PROFILE = re.compile(r"<h4>(.* \(\w{6}\) — .*)</h4>((?s:.*?))(?=<h[34]>|<hr|\Z)")


@dataclass(frozen=True)
class ReportSection:
    title: Markup
    html: Markup

    @property
    def is_partial(self) -> bool:
        return '<span class="tag PARTIAL">' in self.html


def _signed(figure: re.Match[str]) -> str:
    return f'<span class="{"up" if figure[1] == "+" else "down"}">{figure[0]}</span>'


def _marked_up(escaped: str) -> str:
    coloured = _SIGNED_FIGURE.sub(_signed, escaped)
    if "\ue000" not in coloured:
        return coloured
    return without_marks(
        TRACE.sub(r'<span class="fact" tabindex="0">\1<span class="origin">\2</span></span>', coloured)
    )


def prose(text: str) -> Markup:
    """Plain text that may hold trace marks."""
    return Markup(_marked_up(escape(text, quote=False)))


def _link(found: re.Match[str]) -> str:
    """Templates escape outside text, so a link is code's. Even so, only a web address stays one."""
    address = web_address(unescape(found[1]))
    return f'<a href="{escape(address)}" rel="noopener noreferrer">{found[2]}</a>' if address else found[2]


def _tag(verdict: re.Match[str]) -> str:
    return f'<span class="tag {verdict[1]}">{verdict[1]}</span>'


def _heading(found: re.Match[str]) -> str:
    """One level down, since each unit's title is a section's."""
    level = int(found[1]) + 1
    return f"<h{level}>{_HEADING_VERDICT.sub(_tag, found[2])}</h{level}>"


def _folded(profile: re.Match[str]) -> str:
    """A report has dozens of stock profiles. Only a GO's starts open."""
    state = " open" if 'class="tag GO"' in profile[1] else ""
    return f'<details class="profile"{state}><summary>{profile[1]}</summary>{profile[2]}</details>'


def _table(found: re.Match[str]) -> str:
    """A wide table's cells carry their headings, so that on a phone each row can wrap and hide no verdict."""
    headings = [_TAGS.sub("", each) for each in _HEADING_CELL.findall(found[0])]
    longest_row = max(len(_TAGS.sub("", row)) for row in found[1].split("</tr>"))
    if len(headings) < _WIDE_COLUMNS and longest_row < _WIDE_CHARACTERS:
        return f'<div class="scroll">{found[0]}</div>'
    labels = cycle(headings)
    cells = re.sub("<td", lambda _: f'<td data-h="{next(labels)}"', found[1])
    return f'<div class="scroll"><table class="stack">{cells}</table></div>'


def sections(markdown: str) -> list[ReportSection]:
    """The header, then each unit."""
    html = _LINK.sub(_link, _IMAGE.sub("", to_html(markdown)))
    html = _TEXT.sub(lambda text: _marked_up(text[0]), html)
    html = _ACTION.sub(r'<span class="tag act">\1</span>', html)
    html = _HEADING.sub(_heading, _VERDICT.sub(_tag, html))
    html = _TABLE.sub(_table, html)
    html = html.replace(' align="right"', ' class="n"').replace(' align="center"', ' class="c"')
    parts = (part.partition("</h1>") for part in html.split("<h1>")[1:])
    return [ReportSection(Markup(title), Markup(_PROFILE.sub(_folded, body))) for title, _, body in parts]
