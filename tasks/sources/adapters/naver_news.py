"""A stock's latest stories, the market's main ones, and an article's text, from Naver.

Evidence: public clients of autumn 2026.
"""

import html
import re
from datetime import datetime

import pyarrow as pa
from bs4 import BeautifulSoup

from schemas.calendar import SEOUL
from schemas.tables.korea import NEWS
from schemas.tables.stories import MARKET_NEWS
from tasks.sources.reading import Json, listed, pages, rows_of, some
from tasks.sources.services import NAVER, NAVER_ARTICLES
from tasks.sources.session import Session
from tasks.sources.web import Http404Error, SourceError

_MOBILE = "https://m.stock.naver.com"
_ARTICLES = "https://n.news.naver.com/mnews/article"
_ARTICLE = re.compile(r"https?://n\.news\.naver\.com/(?:mnews/)?article/(\d{3}/\d{6,12})(\?.*)?", re.ASCII)
_PAGE, _MARKET_PAGE, _MARKET_PAGES = 30, 20, 6
_BODY_CHARACTERS = 1_500


def _text(marked_up: str) -> str:
    return " ".join(html.unescape(re.sub("</?b>", "", marked_up)).split())


def _story(item: Json) -> Json:
    return {
        "published_at": datetime.strptime(item["datetime"][:12], "%Y%m%d%H%M").replace(tzinfo=SEOUL),
        "title": _text(item.get("titleFull") or item["title"]),
        "summary": _text(item.get("body") or "") or None,
        "publisher": item["officeName"],
        "url": item.get("mobileNewsUrl")
        or (item.get("articleId") and f"{_ARTICLES}/{item['officeId']}/{item['articleId']}"),
    }


def news(session: Session, code: str) -> pa.Table:
    groups = listed(session.web.json(NAVER, f"{_MOBILE}/api/news/stock/{code}", {"pageSize": _PAGE, "page": 1}))
    seen = {"first_seen_at": session.clock(), "code": code}
    return rows_of(NEWS, ({**seen, **_story(item)} for group in some(groups) for item in group["items"]))


def market_news(session: Session, since: datetime) -> pa.Table:
    """Its editors' choice, about 60 a day, the newest first."""

    def page(number: int) -> object:
        query = {"category": "mainnews", "page": number + 1, "pageSize": _MARKET_PAGE}
        return session.web.json(NAVER, f"{_MOBILE}/front-api/news/category", query)["result"]

    stories: list[Json] = []
    for number, items in enumerate(pages(page, _MARKET_PAGE, lambda item: (item["officeId"], item["articleId"])), 1):
        stories += map(_story, items)
        if number == _MARKET_PAGES or stories[-1]["published_at"] < since:
            break
    return rows_of(MARKET_NEWS, stories)


def article_number(url: str | None) -> str | None:
    """Only this is taken from a stored address, so no story can send a request elsewhere."""
    return found[1] if (found := _ARTICLE.fullmatch(url or "")) else None


def body(session: Session, number: str) -> str | None:
    """None if the article has been withdrawn."""
    try:
        page = BeautifulSoup(session.web.get(NAVER_ARTICLES, f"{_ARTICLES}/{number}", html=True), "html.parser")
    except Http404Error:
        return None
    if not (article := page.select_one("#dic_area")):
        raise SourceError("not the expected shape (a page with no article)")
    for picture in article.select("script, style, table, figure, .end_photo_org, .img_desc"):
        picture.extract()
    for line_break in article.select("br"):
        line_break.replace_with("\n")
    lines = (" ".join(line.split()) for line in article.get_text().splitlines())
    return "\n".join(filter(None, lines))[:_BODY_CHARACTERS] or None
