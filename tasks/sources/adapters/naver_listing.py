"""Naver's two lists of the whole market. They carry no date, and after 16:00 no official close.

Evidence: dd3ok/naverstock-api-skill and Hyeokgi/stock-omakase, autumn 2026; clients of 2026-11-10 for quotes.
"""

from collections.abc import Sequence
from datetime import datetime
from itertools import count, islice
from statistics import median

from schemas.calendar import SEOUL
from schemas.tables.korea import MARKETS
from tasks.sources.listing import ListingStatus, Quote, in_batches, require_both_markets, trading, warnings_among
from tasks.sources.live_quote import LiveQuote
from tasks.sources.reading import Json, day_of, integer, integer_or_none, is_blank, number, pages, some
from tasks.sources.services import NAVER
from tasks.sources.session import Session
from tasks.sources.web import SourceError

OLD_API = "https://stock.naver.com/api/domestic"
"""The family that Naver is retiring."""
_STOCKS = "https://stock.naver.com/api/stockSecurity/individual-stocks/v3/domestic"
_POLLING = "https://stock.naver.com/api/polling/domestic/stock"
_PAGE = 100
_OLD_PAGE = 4000
_WALKS = 3
_MARKETS = {"0": "KOSPI", "1": "KOSDAQ"}
_FALLING = ("4", "5")
_ALERTS = {0: "", 1: "투자주의", 2: "투자경고", 3: "투자위험"}
_WARNING_FIELDS = ("manageStatusGb", "tradeStopYn", "marketAlertType")


def _stocks(session: Session, first_page_only: bool) -> dict[str, Json]:
    """The order moves with prices, so a stock can slip between two pages. Another walk finds it."""
    query = {"listingType": "marketCapDesc", "exchangeType": "krx", "size": _PAGE}
    found: dict[str, Json] = {}
    for _ in range(_WALKS):
        walked: dict[str, Json] = {}
        for index in count():
            body = session.web.json(NAVER, _STOCKS, query | {"index": index})
            page = {item["itemCode"]: item for item in some(body["items"])}
            if page.keys() <= walked.keys() and body["hasNext"]:
                raise SourceError("a repeated page")
            walked |= page
            found |= page
            if first_page_only or len(found) >= (total := integer(body["totalCount"])):
                return found
            if not body["hasNext"]:
                break
    raise SourceError(f"half a market: {len(found):,} stocks of {total:,}")


def _base_price(price: int, change: object, rate: object, direction: object) -> int:
    moved = integer_or_none(change) or 0
    return price + abs(moved) if moved and (number(rate) < 0 or str(direction) in _FALLING) else price - moved


def _polled(session: Session, codes: Sequence[str]) -> list[Json]:
    def batch(codes: Sequence[str]) -> list[Json]:
        return some(session.web.json(NAVER, _POLLING, {"itemCodes": ",".join(codes)})["datas"])

    # A stock on the eve of its listing has no price yet.
    return [row for row in in_batches(codes, _PAGE, batch) if integer_or_none(row["closePriceRaw"])]


def _polled_quote(row: Json, stock: Json) -> Quote:
    price, direction = integer(row["closePriceRaw"]), (row.get("compareToPreviousPrice") or {}).get("code")
    ranges = "openPriceRaw", "highPriceRaw", "lowPriceRaw"
    return Quote(
        row["itemCode"],
        stock["itemName"],
        stock["marketType"],
        price,
        _base_price(price, row["compareToPreviousClosePriceRaw"], row["fluctuationsRatioRaw"], direction),
        round(integer(row["marketValueFullRaw"]) / price),
        **trading(row, price, *ranges, "accumulatedTradingVolumeRaw", "accumulatedTradingValueRaw"),
    )


def quotes(session: Session, first_page_only: bool) -> list[Quote]:
    """The list names the stocks, and the polling route has their open, high and low."""
    stocks = {code: each for code, each in _stocks(session, first_page_only).items() if each["marketType"] in MARKETS}
    rows = _polled(session, list(stocks))
    if median(integer(row["marketValueFullRaw"]) % integer(row["closePriceRaw"]) for row in rows):
        raise SourceError("not the expected shape: the capitalisation does not give the listed shares")
    found = [_polled_quote(row, stocks[row["itemCode"]]) for row in rows]
    if not first_page_only:
        require_both_markets(quote.market for quote in found)
    return found


def _old_rows(session: Session, first_page_only: bool) -> list[Json]:
    size = _PAGE if first_page_only else _OLD_PAGE
    query = {"tradeType": "KRX", "marketType": "ALL", "orderType": "marketSum", "pageSize": size}
    paged = pages(
        lambda page: session.web.json(NAVER, f"{OLD_API}/market/stock/default", query | {"startIdx": page}),
        size,
        lambda row: row["itemcode"],
    )
    rows = {
        row["itemcode"]: row
        for page in islice(paged, 1 if first_page_only else None)
        for row in page
        if str(row["sosok"]) in _MARKETS and integer_or_none(row["nowPrice"])
    }
    if not first_page_only:
        require_both_markets(_MARKETS[str(row["sosok"])] for row in rows.values())
    return some(list(rows.values()))


def _old_quote(row: Json) -> Quote:
    price = integer(row["nowPrice"])
    return Quote(
        row["itemcode"],
        row["itemname"],
        _MARKETS[str(row["sosok"])],
        price,
        _base_price(price, row["prevChangePrice"], row["prevChangeRate"], row.get("upDownGb")),
        integer(row["listedStockCnt"]),
        **trading(row, price, "openPrice", "highPrice", "lowPrice", "tradeVolume", "tradeAmount"),
    )


def old_quotes(session: Session, first_page_only: bool) -> list[Quote]:
    return [_old_quote(row) for row in _old_rows(session, first_page_only)]


def _standing(row: Json) -> ListingStatus:
    alert = _ALERTS[integer_or_none(row["marketAlertType"]) or 0]
    designated = {
        "관리종목": integer_or_none(row["manageStatusGb"]),
        "거래정지": row["tradeStopYn"] == "Y",
        alert: alert,
    }
    return ListingStatus(warnings_among(designated), None if is_blank(row["listedDate"]) else day_of(row["listedDate"]))


def standings(session: Session, first_page_only: bool) -> dict[str, ListingStatus]:
    rows = _old_rows(session, first_page_only)
    for field in _WARNING_FIELDS:
        if all(is_blank(row[field]) for row in rows):
            raise SourceError(f"not the expected shape: {field} is empty")
    return {row["itemcode"]: _standing(row) for row in rows}


def _live_quote(row: Json) -> LiveQuote:
    price, direction = integer(row["closePriceRaw"]), (row.get("compareToPreviousPrice") or {}).get("code")
    opened, high, low = (integer_or_none(row[f"{name}PriceRaw"]) or None for name in ("open", "high", "low"))
    stamp = datetime.fromisoformat(row["localTradedAt"]) if opened else None
    return LiveQuote(
        row["stockName"],
        stamp and stamp.replace(tzinfo=stamp.tzinfo or SEOUL),
        price,
        _base_price(price, row["compareToPreviousClosePriceRaw"], row["fluctuationsRatioRaw"], direction),
        (row.get("tradeStopType") or {}).get("name") == "HALTED",
        opened,
        high,
        low,
    )


def live_quotes(session: Session, codes: Sequence[str]) -> dict[str, LiveQuote]:
    """A row's own figures are KRX's. NXT's are in a block apart, which is not read."""
    return {row["itemCode"]: _live_quote(row) for row in _polled(session, codes)}
