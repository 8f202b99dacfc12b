"""Filings, results and headlines that became knowable since a given time, anywhere in the market."""

from dataclasses import dataclass
from datetime import datetime

from schemas.calendar import SEOUL
from schemas.tables.earnings import EARNINGS
from schemas.tables.korea import FILINGS, FINANCIALS, NEWS, company_code
from tasks.features.market import Market
from tasks.features.material import by_weight
from tasks.features.published import Published


@dataclass(frozen=True, slots=True)
class Arrival:
    code: str
    name: str
    theme: str | None
    item: Published
    """The weightiest of the stock's new items."""
    others: int
    value_krw: int


class Arrivals:
    """What is new since a time. A reprint is not, nor a repeat of results."""

    def __init__(self, market: Market, since: datetime, results_since: datetime | None = None) -> None:
        view, self._market, self._since = market.view, market, since
        self._filings, self._stories = view.arrivals(FILINGS, since), view.arrivals(NEWS, since)
        self._releases = view.arrivals(EARNINGS, results_since or since)
        self._statements = view.arrivals(FINANCIALS, results_since or since)

    def includes(self, code: str, item: Published) -> bool:
        issuers = (code, company_code(code))
        if item.kind == "뉴스":
            return item.known_at is not None and item.known_at > self._since
        if item.kind == "공시":
            return any(row.receipt_no == item.receipt_no for each in issuers for row in self._filings.get(each, ()))
        if not (result := self._market.result(code)):
            return False
        rows = self._releases if result.release else self._statements
        return any((result.release or result.comparison.statements.latest) in rows.get(each, ()) for each in issuers)

    def _of(self, code: str) -> list[Published]:
        """The weightiest first. Most stocks have only a new story, and nothing older need be read."""
        market, tables = self._market, (self._filings, self._releases, self._statements)
        has_filed = any(each in rows for rows in tables for each in (code, company_code(code)))
        found = market.stories.headlines(code, self._since.astimezone(SEOUL).date())
        weighed = by_weight(market.filed(code) + found if has_filed else found, market.recently)
        return [item for item in weighed if self.includes(code, item)]

    def by_stock(self) -> list[Arrival]:
        """One per stock: bad news first, then by grade, then the most traded. Unremarkable results are left out."""
        market, arrivals = self._market, []
        for code in sorted({*self._filings, *self._stories, *self._releases, *self._statements} & market.names.keys()):
            found = [item for item in self._of(code) if item.kind == "뉴스" or item.label != "D" or item.beat]
            if found:
                # A headline on a miss must not stand in for its figures.
                first = next(
                    (item for item in found if item.kind != "뉴스" or item.bad or item.grade in "SA"), found[0]
                )
                theme, bar = market.printed_theme(code), market.features.panel.bar(code, market.day)
                name, value_krw = market.names[code], bar.value_krw if bar else 0
                arrivals.append(Arrival(code, name, theme, first.shortened(), len(found) - 1, value_krw))
        return sorted(arrivals, key=lambda each: (not each.item.bad, each.item.rank, -each.value_krw))
