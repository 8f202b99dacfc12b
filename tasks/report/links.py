"""In the viewer, a stock's or a theme's name leads to its page, as the same run saw it."""

import re
from collections.abc import Collection, Mapping
from functools import cache
from html import escape, unescape
from typing import NamedTuple
from urllib.parse import quote

from markupsafe import Markup

# What is left alone, or else a run of text. A quotation is someone else's words, and a fold's line only opens it.
_PARTS = re.compile(
    r'<(a|svg|th|h1|code)\b.*?</\1>|<summary class="line">.*?</summary>|<[^>]*>'
    r"|「[^」\n]*」|“[^”\n]*”|(?P<text>[^<「“]{2,})",
    re.DOTALL,
)
_WORD = re.compile(r"\w+")
_PARTICLE = "(?:은|는|이|가|을|를|의|와|과|도|에|로|으로)"
_WITH_PARTICLE = re.compile(f"{_PARTICLE}$")
_ENDS_A_WORD = re.compile(rf"{_PARTICLE}?(?![\w&]|\(업종\))")
_ENDS_A_NAME = re.compile(r" ?(?:$|[,:·—)]|\((?:\w{5,6}\)|$)|외 \d|[+-]\d|\d[\d,]*[원주]|\.(?!\w))")
_STARTS_A_NAME = re.compile(r"(?:^|[,:·.()—]|\d등|매도|매수|필요|보유|관심|모의|취소|테마|대장주|은|는) ?$")
_SHORT = 2


class _Name(NamedTuple):
    text: str
    before_word: int
    """How many characters come before its first word."""
    code: str | None
    """None for a theme."""
    is_plain_word: bool
    """It may be an ordinary word, as 대상 and 전선 are, so it counts only where a name stands in a list or a cell."""


def stock_address(code: str, query: str) -> str:
    return f"/stocks/{quote(code, safe='')}?{query}"


def theme_address(name: str, query: str) -> str:
    return f"/themes/{quote(name, safe='')}?{query}"


class Links:
    def __init__(
        self, stocks: Mapping[str, str], analysed: Collection[str], themes: Collection[str], query: str
    ) -> None:
        """`stocks` are names by code. `query` names the run."""
        self._by_first_word: dict[str, list[_Name]] = {}
        self._query = query
        named: list[tuple[str, str | None, bool]] = [
            (name, code, code not in analysed) for code, name in stocks.items()
        ]
        named += ((name, None, False) for name in themes)
        for name, code, is_stranger in sorted(named, key=lambda each: (-len(each[0]), each[2])):
            if word := _WORD.search(name):
                entry = _Name(name, word.start(), code, is_stranger or len(name) <= _SHORT)
                self._by_first_word.setdefault(word[0], []).append(entry)

    def _name_at(self, text: str, word: re.Match[str]) -> _Name | None:
        names = self._by_first_word.get(word[0]) or self._by_first_word.get(_WITH_PARTICLE.sub("", word[0]), [])
        for name in names:
            start = word.start() - name.before_word
            if start < 0 or not text.startswith(name.text, start):
                continue
            end = start + len(name.text)
            if not name.is_plain_word and _ENDS_A_WORD.match(text, end):
                return name
            if _ENDS_A_NAME.match(text, end) and _STARTS_A_NAME.search(text, max(start - 4, 0), start):
                return name
        return None

    def _linked(self, escaped: str) -> str:
        text, pieces, done = unescape(escaped), list[str](), 0
        for word in _WORD.finditer(text):
            if word.start() >= done and (name := self._name_at(text, word)):
                start = word.start() - name.before_word
                path = stock_address(name.code, self._query) if name.code else theme_address(name.text, self._query)
                pieces += escape(text[done:start]), f'<a href="{escape(path)}">{escape(name.text)}</a>'
                done = start + len(name.text)
        return "".join(pieces) + escape(text[done:]) if pieces else escaped

    def added_to(self, html: str) -> Markup:
        linked = cache(self._linked)
        return Markup(_PARTS.sub(lambda part: linked(part[0]) if part["text"] else part[0], html))
