"""Google News' RSS search: headlines only, about a hundred a search.

Evidence: replies recorded in calebwhite-io/monument-watch.
"""

import io
import re
from calendar import timegm
from datetime import UTC, date, datetime
from time import struct_time

import feedparser
import pyarrow as pa

from schemas.calendar import DAY
from schemas.tables.korea import NEWS
from schemas.tables.stories import MARKET_NEWS
from tasks.news.stamps import published_by
from tasks.sources.reading import rows_of
from tasks.sources.services import GOOGLE_NEWS
from tasks.sources.session import Session
from tasks.sources.web import SourceError

# Many names are ordinary words (대상, 전방), so the story must also be about a business.
_ABOUT_BUSINESS = "(주가 OR 특징주 OR 공시 OR 실적 OR 수주 OR 계약 OR 투자)"


def _published_by(stamp: struct_time, now: datetime) -> datetime:
    stated = datetime.fromtimestamp(timegm(stamp), UTC)
    return max(stated, min(published_by(stated), now))


def parse(body: bytes, code: str, now: datetime) -> pa.Table:
    feed = feedparser.parse(io.BytesIO(body), sanitize_html=False, resolve_relative_uris=False)
    if feed.bozo or not feed.get("version"):
        raise SourceError("not a whole RSS feed")
    headlines = []
    for entry in feed.entries:
        publisher, published = entry.get("source", {}).get("title"), entry.get("published_parsed")
        headlines.append(
            {
                "first_seen_at": now,
                "published_at": published and _published_by(published, now),
                "code": code,
                # Some papers end their titles with their name, and Google adds it again.
                "title": re.sub(f"( - {re.escape(publisher)})+$", "", entry.title) if publisher else entry.title,
                "publisher": publisher,
                "url": entry.get("link"),
            }
        )
    return rows_of(NEWS, headlines)


def _search(session: Session, words: str, code: str = "") -> pa.Table:
    query = {"q": words, "hl": "ko", "gl": "KR", "ceid": "KR:ko"}
    return parse(session.web.get(GOOGLE_NEWS, "https://news.google.com/rss/search", query), code, session.clock())


def news(session: Session, code: str, name: str, period: str) -> pa.Table:
    """`period` is in the search's own words: `when:2d`, or `after:2026-05-01 before:2026-05-15`."""
    phrase = name.replace('"', " ")
    return _search(session, f'"{phrase}" {_ABOUT_BUSINESS} {period}', code)


def market_wraps(session: Session, day: date) -> pa.Table:
    """Its days are Pacific, and a session in Seoul falls on the one before."""
    stories = _search(session, f"코스피 마감 OR 급락 OR 급등 after:{day - DAY} before:{day + DAY}").to_pylist()
    return rows_of(MARKET_NEWS, (story for story in stories if story["published_at"]))
