"""The words behind a stock's catalysts, what the company does, and why it is in its theme."""

from operator import attrgetter

from schemas.facts import FactSheet, Item, clipped
from schemas.tables.filing_texts import BUSINESSES, FILING_TEXTS
from schemas.tables.stories import NEWS_BODIES
from tasks.features.market import Market, Stock
from tasks.features.published import Published
from warehouse.issuers import issuer_rows

TEXT_CHARACTERS = (700, 400, 400, 150, 150, 150)
"""For each catalyst, from the weightiest."""
BUSINESS_CHARACTERS = 300
SETBACKS = 2
"""Lesser bad news ranks last among catalysts, so a much-reported stock would show none."""


def _text_of(item: Published, code: str, market: Market) -> Item | None:
    if item.receipt_no:
        rows = (row for row in issuer_rows(market.view, FILING_TEXTS, code) if row.receipt_no == item.receipt_no)
        if row := next(rows, None):
            kind = "공시 본문" if row.text_kind == "body" else "공시 발췌"
            return Item(kind, row.text, FILING_TEXTS.name, row.filed_on, code)
    for story in market.stories.of(code) if item.kind == "뉴스" else ():
        if story.known_at == item.known_at and story.title.startswith(item.text.removesuffix("…")):
            bodies = (row.body for row in issuer_rows(market.view, NEWS_BODIES, code) if row.title == story.title)
            if body := next(bodies, None):
                return Item("기사 본문", body, NEWS_BODIES.name, item.published_on, code)
            return Item("기사 요약", story.summary, "news", item.published_on, code) if story.summary else None
    return None


def add_texts(sheet: FactSheet, stock: Stock, market: Market) -> None:
    for number, (catalyst, limit) in enumerate(zip(stock.catalysts or (), TEXT_CHARACTERS, strict=False), 1):
        if text := _text_of(catalyst.item, stock.code, market):
            sheet.items[f"n{number}_text"] = text._replace(text=clipped(text.text, limit))
    shown = "\n".join(each.item.text for each in stock.catalysts or ())
    told = market.stories.headlines(stock.code)
    setbacks = [each for each in told if each.tone == "bad" and each.shortened().text not in shown]
    for number, each in enumerate(sorted(setbacks, key=attrgetter("seen_on"))[-SETBACKS:], 1):
        sheet.items[f"bad{number}"] = Item(each.kind, each.shortened().text, "news", each.published_on, stock.code)
    for row in issuer_rows(market.view, BUSINESSES, stock.code)[-1:]:
        business = clipped(row.text, BUSINESS_CHARACTERS)
        sheet.items["biz_text"] = Item("사업", business, BUSINESSES.name, row.date, stock.code)
    # A reason that was written later knows what the stock went on to do.
    if stock.theme and (reason := market.theme_reason(stock.code, stock.theme.name)) and not reason.hindsight:
        sheet.items["why"] = Item("테마 편입 사유", reason.text, reason.table, reason.as_of, stock.code)
