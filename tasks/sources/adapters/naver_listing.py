"""Naver's list of the whole market, as it stands now. It carries no date, and after 16:00 no official close."""

from datetime import date, datetime
from typing import NamedTuple

from tasks.sources.reading import Json, day_of, integer, integer_or_none, is_blank, number, pages
from tasks.sources.services import NAVER
from tasks.sources.session import Session
from tasks.sources.web import SourceError

API = "https://stock.naver.com/api/domestic"
_PAGE = 4000
_MARKETS = {"0": "KOSPI", "1": "KOSDAQ"}
_FALLING = ("4", "5")
_ALERTS = {"01": "투자주의", "02": "투자경고", "03": "투자위험"}


class Quote(NamedTuple):
    code: str
    name: str
    market: str
    price: int
    base_price: int
    open: int
    high: int
    low: int
    volume: int
    value_krw: int
    listed_shares: int
    listed_on: date | None
    warnings: tuple[str, ...]


class Listing(NamedTuple):
    taken_at: datetime
    quotes: list[Quote]


def _warnings(row: Json) -> tuple[str, ...]:
    found = (
        "관리종목" if str(row["manageStatusGb"] or 0) != "0" else None,
        "거래정지" if row["tradeStopYn"] == "Y" else None,
        _ALERTS.get(row["marketAlertType"]),
    )
    return tuple(each for each in found if each)


def _quote(row: Json) -> Quote:
    price, change = integer(row["nowPrice"]), integer_or_none(row["prevChangePrice"]) or 0
    if change and (number(row["prevChangeRate"]) < 0 or str(row.get("upDownGb")) in _FALLING):
        change = -abs(change)
    volume = integer_or_none(row["tradeVolume"]) or 0
    opened, high, low = (
        (integer_or_none(row[name]) or 0) if volume else 0 for name in ("openPrice", "highPrice", "lowPrice")
    )
    return Quote(
        code=row["itemcode"],
        name=row["itemname"],
        market=_MARKETS[str(row["sosok"])],
        price=price,
        base_price=price - change,
        open=opened,
        high=high,
        low=low,
        volume=volume,
        value_krw=integer(row["tradeAmount"]) if volume else 0,
        listed_shares=integer(row["listedStockCnt"]),
        listed_on=None if is_blank(row["listedDate"]) else day_of(row["listedDate"]),
        warnings=_warnings(row),
    )


def fresh_listing(session: Session) -> Listing:
    query = {"tradeType": "KRX", "marketType": "ALL", "orderType": "marketSum", "pageSize": _PAGE}
    paged = pages(
        lambda page: session.web.json(NAVER, f"{API}/market/stock/default", query | {"startIdx": page}),
        _PAGE,
        lambda row: row["itemcode"],
    )
    # A stock on the eve of its listing has no price yet.
    rows = (row for page in paged for row in page if str(row["sosok"]) in _MARKETS and integer_or_none(row["nowPrice"]))
    quotes = list({row["itemcode"]: _quote(row) for row in rows}.values())
    if {quote.market for quote in quotes} != set(_MARKETS.values()):
        raise SourceError("half a market: KOSPI or KOSDAQ is absent")
    return Listing(session.clock(), quotes)


def listing(session: Session) -> Listing:
    return session.once("naver listing", lambda: fresh_listing(session))
