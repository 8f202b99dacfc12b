"""A US listing's news, statements and insider trades, through yfinance."""

from collections import Counter
from datetime import date, datetime
from typing import Any

import pyarrow as pa

from schemas.calendar import NEW_YORK, US_CALENDAR
from schemas.tables.funds import HEADLINES, US_FINANCIALS
from schemas.tables.korea import INSIDER_TRADES
from tasks.sources.adapters.yahoo import connection
from tasks.sources.reading import rows_of
from tasks.sources.session import Session
from tasks.sources.web import SourceError

_STORIES = 30
_STATEMENT_LINES = {"TotalRevenue": "revenue", "OperatingIncome": "operating_income", "NetIncome": "net_income"}
_SIDES = {"Purchase": 1, "Sale": -1}
_FORM_4_DAYS = 3
"""Form 4 is due by 22:00 on the second business day after a trade, so on the third it is public."""


def _ticker(session: Session, symbol: str) -> Any:
    import yfinance

    return yfinance.Ticker(symbol, session=connection(session))


def news(session: Session, symbol: str) -> pa.Table:
    """The latest stories only: Yahoo has no search by date."""
    stories = [each["content"] for each in _ticker(session, symbol).get_news(_STORIES) if each["content"]["title"]]
    if not stories:
        raise SourceError("no stories")
    headlines = (
        {
            "first_seen_at": session.clock(),
            "published_at": datetime.fromisoformat(story["pubDate"]) if story.get("pubDate") else None,
            "topic": symbol,
            "title": story["title"],
            "publisher": (story.get("provider") or {}).get("displayName"),
            "url": (story.get("canonicalUrl") or {}).get("url"),
        }
        for story in stories
    )
    return rows_of(HEADLINES, {each["title"]: each for each in headlines}.values())


def statements(session: Session, symbol: str) -> pa.Table:
    """About five quarters, with no filing dates."""
    frame = _ticker(session, symbol).get_income_stmt(freq="quarterly")
    quarters = [
        {"symbol": symbol, "period_end": end.date(), **figures}
        for end, lines in frame.items()
        if (figures := {_STATEMENT_LINES[name]: v for name, v in lines.dropna().items() if name in _STATEMENT_LINES})
    ]
    if not quarters:
        raise SourceError("no statements")
    return rows_of(US_FINANCIALS, quarters)


def insider_trades(session: Session, symbol: str) -> pa.Table:
    """Purchases and sales. Yahoo gives only the day of the trade, so each is dated by when it must be public."""
    today = session.clock().astimezone(NEW_YORK).date()
    changes: Counter[tuple[date, str, int]] = Counter()
    positions = {}
    for trade in _ticker(session, symbol).get_insider_transactions().to_dict("records"):
        side, shares = _SIDES.get(str(trade["Text"]).partition(" ")[0]), trade.get("Shares")
        public_on = US_CALENDAR.shift(trade["Start Date"].date(), _FORM_4_DAYS)
        if side and isinstance(shares, int | float) and shares > 0 and public_on <= today:
            changes[public_on, trade["Insider"], side] += side * int(shares)
            positions[trade["Insider"]] = trade["Position"] if isinstance(trade.get("Position"), str) else None
    records = (
        {"filed_on": day, "symbol": symbol, "insider": name, "position": positions[name], "change_shares": change}
        for (day, name, _), change in changes.items()
    )
    return rows_of(INSIDER_TRADES, records)
