"""Order sheets made by hand."""

from datetime import date

from schemas.calendar import in_seoul
from schemas.orders import NewsItem, OrderSheet, SheetRow
from schemas.slots import Slot

DAY = date(2026, 5, 14)
OPEN = in_seoul(date(2026, 5, 15), 9)


def row(side, **fields):
    usual = {"code": "000010", "name": "가나", "close": 10_000, "stop": 9_500, "reason": "05-14 손절가 9,500원 도달"}
    order = (
        {"shares": 40, "price": 10_000, "target": 12_000, "opens_at": OPEN} if side in ("SELL", "TRIM", "BUY") else {}
    )
    return SheetRow(side=side, **usual | order | fields)


def story(text, url=None):
    return NewsItem(code="000010", name="가나", held=True, kind="뉴스", tone="", when="05-14", text=text, url=url)


def sheet(*rows, slot=Slot.POST_MARKET, **fields):
    return OrderSheet(day=DAY, slot=slot, title=f"2026-05-14 (목) {slot.korean} 리포트", rows=rows, **fields)
