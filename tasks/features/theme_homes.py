"""Which of the themes that a stock moves with is its home, and the word for its business when none is."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from functools import lru_cache

import numpy as np

from schemas.rules.theme_words import BROAD_WORDS, LOOSE_THEMES, RESPELLED, SHORT_INDUSTRIES, THEME_WORDS
from schemas.tables.korea import company_code
from tasks.features.membership import HOLDING_COMPANY, Membership, industry_label
from tasks.features.theme_fit import FIT_DAYS, LEAST_DAYS, Placement
from warehouse.as_of import Row
from warehouse.prices import Panel

WEAK_FIT = 0.3
HOLDING_FIT = 0.5
NEW_LISTING = "신규상장"
_CHIP_SUPPLIERS = "반도체 소부장"
"""Their products are too many to list, and their industries say nothing: being listed here must do."""
_SPECIFIC, _BROAD = 2, 1
_WORDED = tuple(THEME_WORDS)
_INDUSTRY_PADDING = re.compile(r"^(그외 )?기타 | (개발 및 공급|제조)업.*")


@lru_cache(maxsize=16_384)
def _compact(*texts: str | None) -> str:
    text = "|".join(filter(None, texts)).lower().replace(" ", "")
    for word, meant in RESPELLED.items():
        text = text.replace(word, meant)
    return text


def _first_mention(theme: str, text: str) -> int | None:
    words = (*_compact(theme).split("/"), *THEME_WORDS.get(theme, ()))
    return min((text.index(word) for word in words if word and word in text), default=None)


@lru_cache(maxsize=8192)
def _named_first(themes: tuple[str, ...], text: str) -> str | None:
    """Of two at one place the longer, so that 건설기계 is not 건설."""
    named = [(at, -len(theme), theme) for theme in themes if (at := _first_mention(theme, text)) is not None]
    return min(named)[-1] if named else None


def _shortened(industry: str) -> str:
    short = (name for part, name in SHORT_INDUSTRIES.items() if part in industry)
    return next(short, _INDUSTRY_PADDING.sub("", industry))


@lru_cache(maxsize=16_384)
def _support(theme: str, text: str) -> int:
    if _first_mention(theme, text) is not None:
        return _SPECIFIC
    if theme in BROAD_WORDS and BROAD_WORDS[theme] in text:
        return _BROAD
    return -1 if theme in LOOSE_THEMES else 0


@dataclass(frozen=True)
class Homes(Placement):
    """A placement that also knows what each company does. That changes no stock's fit, nor where it counts."""

    membership: Membership
    names: Mapping[str, str]
    companies: Mapping[str, Row]

    def _business(self, code: str) -> tuple[str, str]:
        """All that it does, and what it mainly does: its first product and its industry."""
        company = self.companies.get(code)
        industry, products = (company.industry, company.products or "") if company else (None, "")
        first = re.split("[,/]", products)[0]
        return _compact(products, industry), _compact(first, industry)

    def _only_holds(self, code: str) -> bool:
        company = self.companies.get(code)
        return bool(company and "지주" in (company.products or ""))

    def _holds(self, code: str) -> bool:
        return code in self.membership.holding_companies or self._only_holds(code)

    def home(self, code: str) -> str | None:
        code = company_code(code)
        theme = super().home(code)
        if not theme or self.membership.by_industry or code not in self.companies:
            return theme
        text, main = self._business(code)
        # Products cannot speak against a theme that has no words, such as 스페이스X or one of the user's.
        is_judged = theme in THEME_WORDS or theme in LOOSE_THEMES
        if is_judged:
            theme = max(self.themes_of(code), key=lambda each: _support(each, text))
        if (fit := self.fit(code, theme)) is None:
            return theme
        if self._holds(code):
            follows_a_subsidiary = fit >= HOLDING_FIT and not self._only_holds(code)
            return theme if follows_a_subsidiary or _support(theme, main + _compact(self.names.get(code))) > 0 else None
        is_chance = is_judged and fit < WEAK_FIT and _support(theme, text) <= 0
        return None if is_chance and _named_first(self.membership.themes_of[code], text) else theme

    def business_label(self, code: str) -> str | None:
        """A trader's word for what it does, marked as no theme."""
        code = company_code(code)
        company = self.companies.get(code)
        industry = (company and company.industry) or ""
        (text, main), listed = self._business(code), self.membership.themes_of.get(code, ())
        if self.membership.by_industry:
            word = industry
        elif self._holds(code):
            word = HOLDING_COMPANY
        else:
            supplier = _CHIP_SUPPLIERS if _CHIP_SUPPLIERS in listed else None
            word = _named_first(listed, text) or supplier or _named_first(_WORDED, main) or _shortened(industry)
        return industry_label(word) if word else None


def is_newly_listed(panel: Panel, code: str, day: date) -> bool:
    """It has no bar in the 20 days before a fit's window, though the market has."""
    start, column = panel.row_of[day] - FIT_DAYS - LEAST_DAYS, panel.column_of.get(code)
    if column is None or start < 0:
        return False
    bars = ~np.isnan(panel.close[start : panel.row_of[day] + 1, column])
    return bool(bars.any() and not bars[:LEAST_DAYS].any())
