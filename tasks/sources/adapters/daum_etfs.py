"""Daum's prices of ETFs: its quotes say which codes are ETFs, and its daily rows give their history.

Evidence: a stock's quote recorded in ksm951125-hub/SIMON, 2026-09-30. No reply for an ETF has been seen.
"""

from collections.abc import Sequence
from datetime import date

import pyarrow as pa

from schemas.etfs import is_etf_name
from schemas.tables.etfs import ETF_BARS
from tasks.sources.adapters import daum
from tasks.sources.adapters.daum_quotes import quotes_of
from tasks.sources.feed import Listed
from tasks.sources.reading import Json, day_of, integer, integer_or_none, rows_of
from tasks.sources.session import Session
from tasks.sources.source import Answers, for_each, fresh


def _is_etf(quote: Json) -> bool:
    """Daum's word for the group has not been seen, so the name counts too."""
    group = quote["securityGroup"]
    return group in ("ETF", "ETN") or (group != "STOCK" and is_etf_name(quote["name"]))


def bars(session: Session, codes: Sequence[str], days: Sequence[date]) -> Answers[str]:
    """Codes that are no ETF's are left out."""
    quotes = {quote["symbolCode"][1:]: quote for quote in quotes_of(session, codes) if _is_etf(quote)}

    def history(code: str) -> pa.Table:
        quote = quotes[code]
        listed = Listed(quote["name"], "KOSPI", integer(quote["listedShareCount"]))
        product = "ETN" if "ETN" in quote["securityGroup"] + quote["name"] else "ETF"
        official = {day_of(quote["date"]): integer_or_none(quote["regularTradePrice"])}
        found = (
            bar | {"product": product, "close": official.get(bar["date"]) or bar["close"]}
            for bar in daum.bars({code: listed}, session, days).to_pylist()
            if bar["date"] in days
        )
        return fresh(rows_of(ETF_BARS, found), days[-1])

    return for_each([code for code in codes if code in quotes], history)
