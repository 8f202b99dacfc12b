"""Google News' search for any words, over a range of days."""

from datetime import date

import pyarrow as pa

from schemas.calendar import DAY
from schemas.tables.funds import HEADLINES
from tasks.sources.adapters.google_news import parse
from tasks.sources.reading import Json, rows_of
from tasks.sources.services import GOOGLE_NEWS
from tasks.sources.session import Session

_EDITIONS = {False: {"hl": "en-US", "gl": "US", "ceid": "US:en"}, True: {"hl": "ko", "gl": "KR", "ceid": "KR:ko"}}
_DAYS_PER_SEARCH = 10
"""A search gives about a hundred stories however long its range."""


def headlines(session: Session, topic: str, words: str, first: date, last: date, *, korean: bool = False) -> pa.Table:
    found: dict[str, Json] = {}
    for offset in range(0, (last - first).days + 1, _DAYS_PER_SEARCH):
        start = first + DAY * offset
        period = f"after:{start - DAY} before:{min(start + DAY * _DAYS_PER_SEARCH, last + 2 * DAY)}"
        query = {"q": f"{words} {period}", **_EDITIONS[korean]}
        body = session.web.get(GOOGLE_NEWS, "https://news.google.com/rss/search", query)
        for row in parse(body, topic, session.clock()).to_pylist():
            if row["published_at"]:
                found.setdefault(row["title"], row | {"topic": topic})
    return rows_of(HEADLINES, found.values())
