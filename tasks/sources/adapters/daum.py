"""Daum's daily series: bars one stock at a time, index closes, and each market's flows.

Evidence: ksm951125-hub/SIMON for September 2026's shape, and clients of 2026-11-13 to 11-24 for November's.
"""

from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any

import pyarrow as pa

from schemas.tables.korea import BARS, INDICES, MARKET_FLOWS
from tasks.sources.feed import Listed, Sample
from tasks.sources.listing import trading
from tasks.sources.reading import Json, by_day, day_of, integer, integer_or_none, number, pages, rows_of
from tasks.sources.services import DAUM
from tasks.sources.session import Session
from tasks.sources.source import Answers, all_of, for_each
from tasks.sources.web import SourceError

API = "https://finance.daum.net/api"
_PAGE = 100
_REACH_DAYS = 400
_PROBES = 3
_TOLERATED_FAILURES = 0.01
_THEIR_NAMES = {"KOSPI200": "KOSPI_200"}


def paged(session: Session, path: str, query: Json, size: int, identity: str) -> Iterator[list[Json]]:
    def page(number: int) -> Any:
        paging = {"page": number + 1, "perPage": size, "pagination": "true"}
        return session.web.json(DAUM, f"{API}/{path}", {**query, **paging})["data"]

    return pages(page, size, lambda row: row[identity])


def _days(session: Session, path: str, query: Json, days: Sequence[date]) -> Iterator[tuple[date, Json]]:
    """Rows come newest first. The newest may be an empty one for a day that has not opened."""
    for page in paged(session, path, query, _PAGE, "date"):
        dated = [(day_of(row["date"]), row) for row in page]
        yield from (each for each in dated if each[0] <= days[-1])
        if any(day <= days[0] for day, _ in dated):
            return


def indices(index: str, session: Session, days: Sequence[date]) -> Answers[date]:
    """Closes only, so the rows stay provisional until a source gives the open, high and low."""
    levels = (
        {"date": day, "index": index, "close": number(row["tradePrice"]), "provisional": True}
        for day, row in _days(session, "market_index/days", {"market": _THEIR_NAMES.get(index, index)}, days)
    )
    return by_day(rows_of(INDICES, levels), days)


def market_flows(market: str, session: Session, days: Sequence[date]) -> Answers[date]:
    flows = (
        {"date": day, "market": market, "unit": "krw", "provisional": not session.is_settled(day)}
        | {
            f"{who}_net": integer(row[f"{who}StraightPurchasePrice"])
            for who in ("foreign", "institution", "individual")
        }
        for day, row in _days(session, f"investor/{market}/days", {}, days)
    )
    return by_day(rows_of(MARKET_FLOWS, flows), days)


def _bar(row: Json, code: str, stock: Listed) -> dict[str, Any]:
    price, change = integer(row["tradePrice"]), integer(row["changePrice"])
    if row.get("change") in ("FALL", "LOWER_LIMIT"):
        change = -abs(change)
    # Where a row has both, the totals are the ones that count trades after hours, as KRX does.
    traded = "accTrade" if row.get("totalAccTradeVolume") is None else "totalAccTrade"
    return trading(row, price, "openingPrice", "highPrice", "lowPrice", f"{traded}Volume", f"{traded}Price") | {
        "date": day_of(row["date"]),
        "code": code,
        "name": stock.name,
        "market": stock.market,
        "close": price,
        "base_price": price - change,
        "listed_shares": integer_or_none(row.get("listedSharesCount")) or stock.listed_shares,
        "provisional": True,
    }


def bars(stocks: Sample, session: Session, days: Sequence[date]) -> pa.Table:
    """From the first of `days` to the present. `stocks` starts with the most traded.

    A close may be the evening's last trade. Delisted stocks are absent, so the rows stay provisional.
    """
    count = min(len(session.calendar.days(days[0], session.today)) + 1, _REACH_DAYS)

    def history(code: str) -> pa.Table:
        rows = next(paged(session, f"quote/A{code}/days", {"symbolCode": f"A{code}"}, count, "date"))
        return rows_of(BARS, (_bar(row, code, stocks[code]) for row in rows))

    # A few stocks show whether it has these days at all, before thousands are asked for.
    codes = list(stocks)
    found = pa.concat_tables(all_of(codes[:_PROBES], history).values())
    if all(isinstance(answer, SourceError) for answer in by_day(found, days).values()):
        return found
    outcomes = for_each(codes[_PROBES:], history).values()
    failures = [outcome for outcome in outcomes if isinstance(outcome, SourceError)]
    if len(failures) > _TOLERATED_FAILURES * len(codes):
        raise SourceError(f"{len(failures):,} of {len(codes):,} stocks failed: {failures[0]}")
    return pa.concat_tables([found, *(each for each in outcomes if not isinstance(each, SourceError))])
