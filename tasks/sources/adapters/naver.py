"""Naver's indices, market flows, program trading, futures and minute bars.

Evidence: dd3ok/naverstock-api-skill for the paths and other clients for the fields, autumn 2026. Naver retired its
pages at finance.naver.com on 2026-09-10, and is retiring the old family, /api/domestic/.
"""

from collections.abc import Callable, Iterator, Sequence
from datetime import date, datetime, timedelta
from typing import Any

from schemas.tables.korea import FUTURES_BASIS, INDICES, MARKET_FLOWS, PROGRAM_TRADING
from tasks.sources.adapters.naver_listing import OLD_API
from tasks.sources.reading import Json, by_day, day_of, integer, listed, number, pages, rows_of, some
from tasks.sources.services import NAVER
from tasks.sources.session import Session
from tasks.sources.source import Answers
from tasks.sources.web import SourceError

_MOBILE = "https://m.stock.naver.com/api"
_CHARTS = "https://api.stock.naver.com/chart/domestic"
_MARKET_PAGE = 100
_MINUTE_DAYS = 8
_AUCTION_ENDS_WITHIN = timedelta(minutes=5)
_EOK = 100_000_000
_MOBILE_PAGE = 30
_MAX_CONTRACTS = 1_000_000
_THEIR_NAMES = {"KOSPI200": "KPI200", "K200_FUTURES": "FUT"}
_INVESTORS = {
    "foreign_net": {"9000", "9001"},
    "institution_net": {"1000", "2000", "3000", "3100", "4000", "5000", "6000", "7000"},
    "individual_net": {"8000"},
}


def _back_to(
    first: date, fetch: Callable[[int], Any], size: int, dated_by: str = "bizdate"
) -> Iterator[tuple[date, Json]]:
    """Rows come newest first."""
    for page in pages(fetch, size, lambda row: row[dated_by]):
        dated = [(day_of(row[dated_by]), row) for row in page]
        yield from dated
        if any(day <= first for day, _ in dated):
            return


def _market_rows(session: Session, path: str, query: Json, days: Sequence[date]) -> Iterator[tuple[date, Json]]:
    query = {**query, "tradeType": "KRX", "bizdate": f"{days[-1]:%Y%m%d}", "pageSize": _MARKET_PAGE}
    url = f"{OLD_API}/market/{path}"
    return _back_to(
        days[0], lambda page: session.web.json(NAVER, url, {**query, "startIdx": page})["content"], _MARKET_PAGE
    )


def indices(index: str, session: Session, days: Sequence[date]) -> Answers[date]:
    first, last = days[0], days[-1]
    url = f"{_CHARTS}/index/{_THEIR_NAMES.get(index, index)}/day"
    body = session.web.json(NAVER, url, {"startDateTime": f"{first:%Y%m%d}0000", "endDateTime": f"{last:%Y%m%d}2359"})
    levels = (
        {"date": day_of(row["localDate"]), "index": index}
        | {name: number(row[f"{name}Price"]) for name in ("open", "high", "low", "close")}
        for row in some(body)
    )
    return by_day(rows_of(INDICES, levels), days)


def index_now(session: Session, index: str) -> tuple[datetime, float, float]:
    """When it last moved, its level, and the close before."""
    body = session.web.json(NAVER, f"{_MOBILE}/index/{index}/basic")
    level, change = number(body["closePrice"]), number(body["compareToPreviousClosePrice"])
    change = -abs(change) if number(body["fluctuationsRatio"]) < 0 else change
    return datetime.fromisoformat(body["localTradedAt"]), level, round(level - change, 2)


def official_close(session: Session, code: str, day: date) -> int:
    """From the last minute bar of regular hours, since the daily close follows the after-market."""
    calendar = session.calendar
    if day < calendar.shift(session.today, -_MINUTE_DAYS):
        raise SourceError(f"no minute bars are kept of {day}")
    since, until = (
        f"{at:%Y%m%d%H%M}" for at in (calendar.opens_at(day), calendar.closes_at(day) + _AUCTION_ENDS_WITHIN)
    )
    minutes = session.web.json(NAVER, f"{_CHARTS}/item/{code}/minute", {"startDateTime": since, "endDateTime": until})
    regular = [row for row in listed(minutes) if since <= row["localDateTime"][: len(since)] <= until]
    return integer(max(some(regular), key=lambda row: row["localDateTime"])["currentPrice"])


def _net_amounts(row: Json) -> dict[str, int]:
    amounts = {str(each["investorGubun"]): each["diffValue"] for each in row["netAmounts"]}
    if not all(codes & amounts.keys() for codes in _INVESTORS.values()):
        raise SourceError("an investor group is absent")
    return {name: sum(integer(amounts[code]) for code in codes & amounts.keys()) for name, codes in _INVESTORS.items()}


def market_flows(market: str, session: Session, days: Sequence[date]) -> Answers[date]:
    unit = "contracts" if market == "K200_FUTURES" else "krw"
    flows = (
        {"date": day, "market": market, "unit": unit, "provisional": not session.is_settled(day), **_net_amounts(row)}
        for day, row in _market_rows(session, "trend/daily", {"marketType": _THEIR_NAMES.get(market, market)}, days)
    )
    rows = rows_of(MARKET_FLOWS, flows)
    if unit == "contracts" and any(abs(net) > _MAX_CONTRACTS for net in rows["foreign_net"].to_pylist()):
        raise SourceError("amounts too large to be contracts")
    return by_day(rows, days)


def program_trading(market: str, session: Session, days: Sequence[date]) -> Answers[date]:
    amounts = (
        {
            "date": day,
            "market": market,
            "arbitrage_net_krw": integer(row["diffPureBuyAmt"]),
            "non_arbitrage_net_krw": integer(row["biDiffPureBuyAmt"]),
            "provisional": not session.is_settled(day),
        }
        for day, row in _market_rows(session, "trendProgram", {"krxMarketType": market, "periodType": "DAY"}, days)
    )
    return by_day(rows_of(PROGRAM_TRADING, amounts), days)


def latest_program_trading(market: str, session: Session, days: Sequence[date]) -> Answers[date]:
    """One day, rounded to 100 million won, so it stays provisional."""
    row = session.web.json(NAVER, f"{_MOBILE}/index/{market}/integration")["programTrendInfo"]
    amounts = {"arbitrage_net_krw": "indexDifferenceReal", "non_arbitrage_net_krw": "indexBiDifferenceReal"}
    latest = {ours: integer(row[theirs]) * _EOK for ours, theirs in amounts.items()}
    about = {"date": day_of(row["bizdate"]), "market": market, "provisional": True}
    return by_day(rows_of(PROGRAM_TRADING, [about | latest]), days)


def _closes(session: Session, name: str, first: date) -> dict[date, float]:
    def page(number: int) -> Any:
        return session.web.json(NAVER, f"{_MOBILE}/index/{name}/price", {"pageSize": _MOBILE_PAGE, "page": number + 1})

    return {day: number(row["closePrice"]) for day, row in _back_to(first, page, _MOBILE_PAGE, "localTradedAt")}


def futures_basis(index: str, session: Session, days: Sequence[date]) -> Answers[date]:
    futures, spot = _closes(session, "FUT", days[0]), _closes(session, _THEIR_NAMES[index], days[0])
    # The future's quote is 20 minutes late, so at 16:00 it is not yet its 15:45 close.
    closes = (
        {"date": day, "index": index, "futures_close": futures[day], "spot_close": spot[day]}
        | {"provisional": not session.is_settled(day)}
        for day in futures.keys() & spot.keys()
    )
    return by_day(rows_of(FUTURES_BASIS, closes), days)
