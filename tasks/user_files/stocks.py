"""Which stock a code or name means: any name that it has had in the stored bars."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from difflib import get_close_matches
from functools import cached_property
from typing import TYPE_CHECKING

from schemas.errors import UsageError
from schemas.etfs import is_etf_name
from schemas.home import Home
from schemas.tables.declaration import CODE_PATTERN
from schemas.tables.etfs import ETF_BARS
from schemas.tables.korea import BARS
from tasks.spreadsheets.cells import parse_code
from warehouse.batches import batches

if TYPE_CHECKING:
    from warehouse.queries.stocks import StoredStock

_PLAUSIBLE_TIMES = 10
_STILL_LISTED = timedelta(days=31)


def folded(name: str) -> str:
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())


def letters(name: str) -> str:
    """Hangul as its letters, so that a half-typed syllable or one wrong vowel is a small difference."""
    return unicodedata.normalize("NFD", folded(name))


def codes_by_name(named: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    codes: dict[str, list[str]] = {}
    for code, name in dict.fromkeys((code, folded(name)) for code, name in named):
        codes.setdefault(name, []).append(code)
    return codes


@dataclass(frozen=True)
class Stocks:
    """Reads the warehouse only when a name is needed. Its methods raise ValueError, as the parsers of cells do."""

    home: Home

    @cached_property
    def last_day(self) -> date | None:
        return max((each.last for each in batches(self.home, BARS)), default=None)

    @cached_property
    def _listed(self) -> dict[str, "StoredStock"]:
        if not self.last_day:
            return {}
        from warehouse.queries.stocks import stored_stocks

        return {row["code"]: row for row in stored_stocks(self.home, self.last_day - _STILL_LISTED)}

    @property
    def most_traded(self) -> str | None:
        return next(iter(self._listed), None)

    @cached_property
    def etfs(self) -> dict[str, str]:
        """Names by code, of those with stored prices."""
        if not batches(self.home, ETF_BARS):
            return {}
        from warehouse.etfs import etf_names

        return etf_names(self.home)

    @cached_property
    def names(self) -> dict[str, str]:
        """By code, of the stocks with a bar in the last month of bars, and of ETFs."""
        return self.etfs | {code: self._listed[code]["name"] for code in sorted(self._listed)}

    @cached_property
    def _every_name(self) -> list[tuple[str, str]]:
        """It reads all the bars, so it is asked last."""
        if not self._listed:
            return []
        from warehouse.queries.stocks import every_name

        return [(row["code"], row["name"]) for row in every_name(self.home)]

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        return codes_by_name(self.names.items())

    @cached_property
    def _by_former_name(self) -> dict[str, list[str]]:
        return codes_by_name(self._every_name)

    def called(self, name: str) -> list[str]:
        """The stocks that have this name now, or else those that once had it."""
        return self._by_name.get(folded(name)) or self._by_former_name.get(folded(name), [])

    def was_called(self, code: str, name: str) -> bool:
        return code in self._by_name.get(folded(name), ()) or code in self._by_former_name.get(folded(name), ())

    def name(self, code: str) -> str:
        """Its latest, or nothing if it never had a bar."""
        return self.names.get(code) or dict(self._every_name).get(code, "")

    def label(self, code: str) -> str:
        return f"{self.name(code)} {code}".strip()

    def is_unknown(self, code: str) -> bool:
        """With no bars stored, nothing can be said against a code."""
        return bool(self._listed) and code not in self.names

    def is_etf(self, code: str, typed_name: str = "") -> bool:
        return code in self.etfs or (is_etf_name(typed_name) and not self.name(code))

    def last_close(self, code: str) -> int | None:
        return self._listed[code]["close"] if code in self._listed else None

    def far_close(self, code: str, price: float, times: float = _PLAUSIBLE_TIMES) -> int | None:
        """The last close, if the price is too far from it to be this stock's in won."""
        close = self.last_close(code)
        return close if close and not close / times <= price <= close * times else None

    def nearest(self, text: str, among: Collection[str] | None = None) -> str:
        """A sentence to append, or nothing if no stock is near."""
        among = self.names if among is None else among
        if re.fullmatch(CODE_PATTERN, text):
            slips = {code: [typed != meant for typed, meant in zip(text, code, strict=True)] for code in among}
            # The fewest wrong characters; then swapped ones; then the latest.
            near = (code for code in among if sum(slips[code]) <= 2)
            found = sorted(near, key=lambda code: (sum(slips[code]), sorted(code) != sorted(text), slips[code]))
        else:
            codes = {letters(self.names.get(code, code)): code for code in among}
            found = [codes[name] for name in get_close_matches(letters(text), codes, n=1, cutoff=0.5)]
        return f" Did you mean {self.label(found[0])}?" if found else ""

    def code(self, text: str) -> str:
        """A well-formed code is taken as it is; anything else is looked up as a name."""
        try:
            code = parse_code(text)
        except ValueError as error:
            if text[:1].isdigit() and text.isascii() and not self.called(text):
                raise
            if not self.names:
                raise ValueError(f"{error}: names need stored bars") from None
            return self._named(text)
        if len(code) < 6:
            raise ValueError("is a code cut short. Write all six characters")
        return code

    def codes(self, texts: Iterable[str]) -> list[str]:
        """Of a command's arguments, so it raises UsageError."""
        codes = []
        for text in texts:
            try:
                codes.append(self.code(text))
            except ValueError as error:
                raise UsageError(f"{text!r} {error}") from None
        return codes

    def require_bars(self, codes: Iterable[str], with_bars: Collection[str], day: date) -> None:
        if unknown := next((code for code in codes if code not in with_bars), None):
            if self.is_etf(unknown):
                raise UsageError(f"{self.label(unknown)} is an ETF, which gets no verdict.")
            if self.name(unknown):
                raise UsageError(f"{self.label(unknown)} has no bar on {day}: it was delisted, or not yet listed.")
            raise UsageError(f"{unknown} has no bar on {day}.{self.nearest(unknown, with_bars)}")

    def _named(self, name: str) -> str:
        codes = self.called(name)
        if len(codes) > 1:
            raise ValueError(f"names {' and '.join(codes)}. Give the code")
        if not codes:
            raise ValueError(f"is no stock in the stored bars.{self.nearest(name)}")
        return codes[0]
