"""Whether two headlines on one company tell the same story."""

import re
from functools import lru_cache
from typing import NamedTuple

from tasks.news.subjects import ITSELF

_PUBLISHER_AND_TAGS = re.compile(rf" - [^-]*$|\[[^\]]*\]|\([^)]*\)|{ITSELF}")
_AMOUNT = re.compile(r"(?:(\d[\d.]*)조 ?)?(?:(\d)천)?(?:(\d)백)?(\d[\d.]*)?억|(\d[\d.]*)조")
_ROUNDING = 0.06
_ALIKE, _ALIKE_WITH_ONE_AMOUNT = 0.5, 0.15


class Phrasing(NamedTuple):
    letters: str
    pairs: frozenset[str]
    amounts_eok: tuple[float, ...]


@lru_cache(maxsize=50_000)
def wording(said: str) -> Phrasing:
    text = _PUBLISHER_AND_TAGS.sub("", said).replace(",", "")
    letters = re.sub(r"\W", "", text)
    amounts = (
        sum(_number(part) * unit for part, unit in zip(parts, (10_000, 1_000, 100, 1, 10_000), strict=True))
        for parts in _AMOUNT.findall(text)
    )
    pairs = frozenset(letters[at : at + 2] for at in range(len(letters) - 1))
    return Phrasing(letters, pairs, tuple(filter(None, amounts)))


def _number(text: str) -> float:
    return float(text) if re.fullmatch(r"\d+(\.\d+)?", text) else 0


@lru_cache(maxsize=50_000)
def retells(later: Phrasing, first: Phrasing) -> bool:
    """Papers round a sum each their own way, but two orders of different sizes are two stories."""
    likeness = 2 * len(later.pairs & first.pairs) / (len(later.pairs) + len(first.pairs) or 1)
    if not (later.amounts_eok and first.amounts_eok):
        return likeness >= _ALIKE
    agree = any(abs(one - other) <= _ROUNDING * one for one in later.amounts_eok for other in first.amounts_eok)
    return agree and likeness >= _ALIKE_WITH_ONE_AMOUNT
