"""The figures and items that an agent may speak of, and how each is printed."""

import json
import re
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum
from typing import Any, NamedTuple

from schemas.korean import KOREAN
from schemas.korean import UNKNOWN as UNKNOWN

EOK = 100_000_000
JO = 1_000_000_000_000


class Measure(StrEnum):
    CHANGE_PCT = "change_pct"
    LEVEL_PCT = "level_pct"
    CHANGE_POINTS_PCT = "change_points_pct"
    CHANGE_BP = "change_bp"
    PRICE = "price"
    KRW = "krw"
    NET_KRW = "net_krw"
    SHARES = "shares"
    NET_SHARES = "net_shares"
    NET_CONTRACTS = "net_contracts"
    LEVEL = "level"
    NET_LEVEL = "net_level"
    TIMES = "times"
    SCORE = "score"
    COUNT = "count"
    RANK = "rank"
    DAYS = "days"


_FORMATS = {
    Measure.CHANGE_PCT: "{:+,.2f}%",
    Measure.LEVEL_PCT: "{:,.1f}%",
    Measure.CHANGE_POINTS_PCT: "{:+,.2f}%p",
    Measure.CHANGE_BP: "{:+,.0f}bp",
    Measure.PRICE: "{:,.0f}원",
    Measure.SHARES: "{:,.0f}주",
    Measure.NET_SHARES: "{:+,.0f}주",
    Measure.NET_CONTRACTS: "{:+,.0f}계약",
    Measure.LEVEL: "{:,.2f}",
    Measure.NET_LEVEL: "{:+,.2f}",
    Measure.TIMES: "{:,.2f}배",
    Measure.SCORE: "{:,.0f}",
    Measure.COUNT: "{:,.0f}개",
    Measure.RANK: "{:,.0f}위",
    Measure.DAYS: "{:,.0f}일",
}


def _money(value: float, sign: str) -> str:
    size = abs(value)
    if size >= JO:
        return f"{value / JO:{sign},.2f}조"
    if size >= EOK / 10:
        return f"{value / EOK:{sign},.{0 if size >= 10 * EOK else 1}f}억"
    return f"{value:{sign},.0f}원"


def show(value: float | None, measure: Measure) -> str:
    if value is None or value != value:
        return UNKNOWN
    if measure in (Measure.KRW, Measure.NET_KRW):
        return _money(value, "+" if measure is Measure.NET_KRW else "")
    return _FORMATS[measure].format(value + 0.0)


def figure(value: float | None, form: str = "+.2f") -> str:
    """For a cell whose heading gives the unit."""
    return "-" if value is None else format(value, form)


class Fact(NamedTuple):
    label: str
    value: float
    measure: Measure
    source: str
    """The table that it was computed from."""
    as_of: date
    subject: str
    """The code of the stock or the name of the theme that it is about; empty for the market."""

    @property
    def text(self) -> str:
        return show(self.value, self.measure)


class Item(NamedTuple):
    """Outside text that can be cited: a headline, a filing, a business description."""

    kind: str
    """In Korean: 뉴스, 공시, 실적, 사업."""
    text: str
    source: str
    as_of: date | None
    """The day of publication, if known."""
    subject: str


class State(NamedTuple):
    """What code has decided that is not a figure, such as a trend."""

    label: str
    value: str
    as_of: date
    subject: str

    @property
    def text(self) -> str:
        return KOREAN.get(self.value, self.value)


@dataclass
class FactSheet:
    """All that one answer may draw on. An answer cites a fact, a state or an item by its id, and code prints it."""

    facts: dict[str, Fact] = field(default_factory=dict)
    items: dict[str, Item] = field(default_factory=dict)
    states: dict[str, State] = field(default_factory=dict)
    stocks: dict[str, str] = field(default_factory=dict)
    """Names by code, of the stocks that prose may mention."""
    verdicts: dict[str, str] = field(default_factory=dict)
    """By code. Prose may state no other."""

    @property
    def subjects(self) -> set[str]:
        entries: list[Fact | State | Item] = [*self.facts.values(), *self.states.values(), *self.items.values()]
        return {*self.stocks, *(each.subject for each in entries)}

    def name(self, subject: str) -> str:
        return self.stocks.get(subject, subject) or "시장"

    def about(self, subject: str, source: str, as_of: date, prefix: str = "") -> "FactAdder":
        return FactAdder(self, subject, source, as_of, prefix)


class FactAdder(NamedTuple):
    """Adds facts that share a subject, a source and a date. What is unknown is left out."""

    sheet: FactSheet
    subject: str
    source: str
    as_of: date
    prefix: str

    def fact(self, name: str, label: str, value: float | None, measure: Measure) -> None:
        if value is not None and value == value:
            self.sheet.facts[self.prefix + name] = Fact(label, value, measure, self.source, self.as_of, self.subject)

    def state(self, label: str, value: str | bool | None) -> None:
        word = UNKNOWN if value is None else {True: "예", False: "아니오"}[value] if isinstance(value, bool) else value
        self.sheet.states[f"st{len(self.sheet.states) + 1}"] = State(label, word, self.as_of, self.subject)


# Published prose carries each figure's origin between private-use marks: HTML shows it, plain text drops it.
TRACE = re.compile("\ue000([^\ue000-\ue002]*)\ue001([^\ue000-\ue002]*)\ue002")
_MARKS = re.compile("[\ue000-\ue002]")
# A stray mark, as in a stock's name, must not take the text up to the next figure with it.
_ORIGIN = re.compile("\ue001(?:[^\ue000-\ue002]*\ue002)?")
TRACE_MARKS = re.compile(f"{_ORIGIN.pattern}|\ue000|\ue002")


def without_marks(outside_text: str) -> str:
    return _MARKS.sub("", outside_text)


def clipped(outside_text: str, limit: int) -> str:
    """Cut between words, and before a figure rather than in it: `1조 2,000억` must not become `1조`."""
    text = without_marks(outside_text)
    if len(text) <= limit:
        return text
    words = text[:limit].rpartition(" ")[0] or text[: limit - 1]
    return re.sub(r"[-+]?\d[\d,.조억만천백 ]*$", "", words).rstrip() + "…"


def traced(text: str, origin: str) -> str:
    return f"\ue000{text}\ue001{origin}\ue002"


def plain(text: str) -> str:
    return _ORIGIN.sub("", text).replace("\ue000", "").replace("\ue002", "")


def plain_data(value: object) -> Any:
    """As JSON data, with every text in it plain."""
    return json.loads(plain(json.dumps(value, ensure_ascii=False, default=str)))
