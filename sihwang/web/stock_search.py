"""Finding a stock by its code, or by any name that it has had or that people call it."""

from collections.abc import Sequence
from difflib import get_close_matches
from functools import cached_property
from string import ascii_lowercase

from schemas.codes import normal_code
from tasks.news.names import CompanyNames
from tasks.user_files.stocks import folded, letters
from warehouse.queries.stocks import StockName

_LETTER_NAMES = (
    "에이 비 씨 디 이 에프 지 에이치 아이 제이 케이 엘 엠 엔 오 피 큐 알 에스 티 유 브이 더블유 엑스 와이 제트 앤"
)
_SPOKEN = str.maketrans(dict(zip(f"{ascii_lowercase}&", _LETTER_NAMES.split(), strict=True)))
NEAR_SHOWN = 5


def _spoken(name: str) -> str:
    """엘지전자 for LG전자."""
    return letters(folded(name).translate(_SPOKEN))


class StockIndex:
    def __init__(self, names: Sequence[StockName]) -> None:
        """`names` has each stock's latest last."""
        latest = {row["code"]: row for row in names}.values()
        self.listed = {
            row["code"]: row
            for row in sorted(latest, key=lambda row: (row["last_day"], row["value_krw"]), reverse=True)
        }
        self._names = names

    @cached_property
    def _spellings(self) -> list[tuple[str, str, str]]:
        return [(row["code"], letters(row["name"]), _spoken(row["name"])) for row in self._names]

    @cached_property
    def _companies(self) -> CompanyNames:
        return CompanyNames({code: row["name"] for code, row in self.listed.items()})

    def find(self, typed: str) -> list[StockName]:
        """A whole code finds only its stock. Otherwise whole names come first, and then the most traded."""
        if (code := normal_code(folded(typed))) in self.listed:
            return [self.listed[code]]
        wanted, said, begun = letters(typed), _spoken(typed), normal_code(folded(typed), pad=False)
        whole = {code for code, _, spoken in self._spellings if spoken == said}
        if not whole:
            whole = {
                each.code
                for each in self._companies.mentions(folded(typed))
                if each.end == len(folded(typed)) and not each.start
            }
        found = whole | {
            code
            for code, written, spoken in self._spellings
            if wanted in written or spoken.startswith(said) or (begun and code.startswith(begun))
        }
        return sorted(
            (row for code, row in self.listed.items() if code in found), key=lambda row: row["code"] not in whole
        )

    def near(self, typed: str) -> list[StockName]:
        codes = {written: code for code, written, _ in self._spellings}
        return [self.listed[codes[name]] for name in get_close_matches(letters(typed), codes, NEAR_SHOWN)]
