"""Daum's quotes of the moment, in batches: official closes, exchange warnings, and the whole market's prices.

Evidence: ksm951125-hub/SIMON and other clients, autumn 2026; recorded `stockState` blocks of single quotes. Its word
for 투자위험 has not been seen. Its market list may count trades on NXT in its ranges and volumes.
"""

from collections.abc import Sequence
from datetime import date, datetime
from itertools import islice
from statistics import mode

from schemas.calendar import SEOUL
from schemas.tables.korea import BARS, MARKETS
from tasks.sources.adapters.daum import API, paged
from tasks.sources.listing import ListingStatus, Quote, in_batches, require_both_markets, trading, warnings_among
from tasks.sources.live_quote import LiveQuote
from tasks.sources.probing import MONTH
from tasks.sources.reading import Json, day_of, integer, integer_or_none, is_blank, some
from tasks.sources.services import DAUM
from tasks.sources.session import Session
from tasks.sources.web import SourceError

_BATCH = 80
_PAGE = 1000
_COMPANY_GROUPS = ("STOCK", "FOREIGN_STOCK")
_ALERTS = {"NONE": "", "CAUTION": "투자주의", "ALERT": "투자경고"}
_GRAVEST_ALERT = "투자위험"
"""Daum's word for it has not been seen, so any other word counts as this."""
_STATES = {"관리종목": "isAdministrativeIssue", "거래정지": "isTradingSuspended", "정리매매": "isPreDelistingTrading"}


def quotes_of(session: Session, codes: Sequence[str]) -> list[Json]:
    def batch(codes: Sequence[str]) -> list[Json]:
        return some(session.web.json(DAUM, f"{API}/quotes", {"symbolCodes": ",".join(f"A{code}" for code in codes)}))

    return in_batches(codes, _BATCH, batch)


def official_closes(session: Session, codes: Sequence[str], day: date) -> dict[str, int]:
    """A stock that did not trade in regular hours has none."""
    quotes = quotes_of(session, codes)
    of_the_day = [quote for quote in quotes if quote["date"] and day_of(quote["date"]) == day]
    if not of_the_day:
        raise SourceError(f"a stale copy: the quotes are of {quotes[0]['date']}")
    if mode(quote["marketStatus"] for quote in of_the_day) == "REGULAR_HOURS":
        raise SourceError("a copy from during the day")
    closes = {quote["symbolCode"][1:]: integer_or_none(quote["regularTradePrice"]) for quote in of_the_day}
    return {code: close for code, close in closes.items() if close}


def _market(session: Session, first_page_only: bool) -> dict[str, Json]:
    """Daum's list holds funds too. A REIT or a depositary receipt is told from them by its stored bars."""
    size = _BATCH // len(MARKETS) if first_page_only else _PAGE
    query = {"fieldName": "marketCap", "order": "desc"}
    symbols = {
        row["symbolCode"]: None
        for market in MARKETS
        for page in islice(
            paged(session, "trend/market_capitalization", query | {"market": market}, size, "symbolCode"),
            1 if first_page_only else None,
        )
        for row in page
    }
    stored = set(session.held(BARS, session.today - MONTH)["code"].unique().to_pylist())
    # The order moves with prices, so a stock can slip between two pages.
    codes = {symbol[1:] for symbol in symbols if symbol.startswith("A")} | (set() if first_page_only else stored)
    found = {
        code: quote
        for quote in quotes_of(session, sorted(codes))
        if (code := quote["symbolCode"][1:]) in stored or quote["securityGroup"] in _COMPANY_GROUPS
        if quote["market"] in MARKETS and integer_or_none(quote["tradePrice"]) and not quote.get("isDelisted")
    }
    require_both_markets(quote["market"] for quote in found.values())
    return found


def quotes(session: Session, first_page_only: bool) -> list[Quote]:
    """Unlike Naver's, its ranges and volumes may count trades on NXT."""
    rows = _market(session, first_page_only)
    latest = mode(row["date"] for row in rows.values())
    fields = "openingPrice", "highPrice", "lowPrice", "accTradeVolume", "accTradePrice"

    def quote(code: str, row: Json) -> Quote:
        price, shares = integer(row["tradePrice"]), integer(row["listedShareCount"])
        if row["date"] != latest:
            return Quote(code, row["name"], row["market"], price, price, shares)
        base_price = integer(row["basePrice"])
        return Quote(code, row["name"], row["market"], price, base_price, shares, **trading(row, price, *fields))

    return [quote(code, row) for code, row in rows.items()]


def _standing(quote: Json) -> ListingStatus:
    state, listed_on = quote["stockState"], quote.get("listingDate")
    designated = {name: state[field] for name, field in _STATES.items()}
    if not all(isinstance(each, bool) for each in designated.values()) or not state["marketWarning"]:
        raise SourceError("not the expected shape: a stock's warnings are not stated")
    alert = _ALERTS.get(state["marketWarning"], _GRAVEST_ALERT)
    return ListingStatus(
        warnings_among(designated | {alert: alert}), None if is_blank(listed_on) else day_of(listed_on)
    )


def standings(session: Session, first_page_only: bool) -> dict[str, ListingStatus]:
    quotes = _market(session, first_page_only)
    if mode(quote["stockState"]["marketWarning"] for quote in quotes.values()) != "NONE":
        raise SourceError("not the expected shape: most stocks have a market warning")
    return {code: _standing(quote) for code, quote in quotes.items()}


def _live_quote(quote: Json) -> LiveQuote:
    stamp = f"{quote['tradeDate']}{quote['tradeTime']}" if quote["regularTradePrice"] else None
    # The range of a stock that also trades on NXT may hold that morning's pre-market.
    fields = ("openingPrice", "highPrice", "lowPrice") if quote.get("afterMarketAvailable") is False else ()
    return LiveQuote(
        quote["name"],
        datetime.strptime(stamp, "%Y%m%d%H%M%S").replace(tzinfo=SEOUL) if stamp else None,
        integer(quote["tradePrice"]),
        integer(quote["basePrice"]),
        quote["stockState"]["isTradingSuspended"] is True,
        *(integer_or_none(quote[name]) or None for name in fields),
    )


def live_quotes(session: Session, codes: Sequence[str]) -> dict[str, LiveQuote]:
    priced = (quote for quote in quotes_of(session, codes) if integer_or_none(quote["tradePrice"]))
    return {quote["symbolCode"][1:]: _live_quote(quote) for quote in priced}
