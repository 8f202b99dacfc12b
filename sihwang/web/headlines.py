"""The filings and stories that a stock's or a theme's page lists, as they stood at the cutoff."""

import re
from collections.abc import Callable, Iterable, Mapping
from datetime import date, datetime
from typing import Any, NamedTuple

from schemas.calendar import SEOUL, in_seoul
from schemas.facts import without_marks
from schemas.links import filing_address, web_address
from schemas.tables.korea import FILINGS, NEWS, company_code
from schemas.tables.stories import MARKET_NEWS
from tasks.news.names import CompanyNames
from tasks.news.stamps import printed
from warehouse.as_of import View

_STORY_COLUMNS = ["published_at", "title", "publisher", "url"]


class Headline(NamedTuple):
    at: datetime
    when: str
    title: str
    source: str
    url: str | None
    code: str | None = None

    @property
    def day(self) -> date:
        return self.at.astimezone(SEOUL).date()


def _with_companies(codes: Iterable[str]) -> set[str]:
    return {each for code in codes for each in (code, company_code(code))}


def filings(view: View, code: str, first: date) -> list[Headline]:
    """The latest first."""
    rows = view.table(FILINGS, first, subjects=_with_companies([code]), columns=["filed_on", "filed_at", "title"])
    found = [
        Headline(
            row["filed_at"] or in_seoul(row["filed_on"]),
            printed(row["filed_at"]) if row["filed_at"] else f"{row['filed_on']:%m-%d}",
            without_marks(row["title"]),
            "공시",
            filing_address(row["receipt_no"]),
        )
        for row in {row["receipt_no"]: row for row in rows.to_pylist()}.values()
    ]
    return sorted(found, key=lambda each: (each.at, each.title), reverse=True)


def _latest(rows: list[dict[str, Any]], is_wanted: Callable[[dict[str, Any]], object], a_day: int) -> list[Headline]:
    """The last few of each day, since reading a title is the slow part. An undated story has no place on a chart."""
    days: dict[date, dict[str, Headline]] = {}
    dated = (row for row in rows if row["published_at"])
    for row in sorted(dated, key=lambda row: (row["published_at"], row["title"], row.get("code", "")), reverse=True):
        at, title = row["published_at"], without_marks(row["title"])
        kept = days.setdefault(at.date(), {})
        if len(kept) < a_day and title not in kept and is_wanted(row):
            kept[title] = Headline(
                at, printed(at), title, row["publisher"] or "뉴스", web_address(row["url"]), row.get("code")
            )
    return [each for kept in days.values() for each in kept.values()]


def company_stories(view: View, names: Mapping[str, str], first: date, a_day: int) -> list[Headline]:
    """Those whose title names the stock that they were filed under, the latest first."""
    rows = view.table(NEWS, first, subjects=_with_companies(names), columns=[*_STORY_COLUMNS, NEWS.dated_by])
    companies = CompanyNames(names)
    found = _latest(rows.to_pylist(), lambda row: companies.is_named(row["code"], row["title"]), a_day)
    return [each for each in found if each.day >= first]


def stories_matching(view: View, pattern: re.Pattern[str], first: date, a_day: int) -> list[Headline]:
    """Wherever they were filed, the latest first."""
    rows = []
    for table in (NEWS, MARKET_NEWS):
        read = view.table(table, first, columns=[*_STORY_COLUMNS, table.dated_by]).select(_STORY_COLUMNS)
        if matching := [at for at, title in enumerate(read["title"].to_pylist()) if pattern.search(title)]:
            rows += read.take(matching).to_pylist()
    return [each for each in _latest(rows, bool, a_day) if each.day >= first]
