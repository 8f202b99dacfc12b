"""Daum's net buying of one stock.

In replies recorded side by side, its institutions' figure equals Naver's and its foreigners' is up to 2% off.
So its rows stay provisional: they never replace another source's final ones, and give way to them.

Evidence: replies recorded in jeongsk/daily_stock_analysis, and clients of 2026-11.
"""

from datetime import date
from typing import Any

import pyarrow as pa

from schemas.tables.korea import STOCK_FLOWS
from tasks.sources.reading import Json, day_of, integer, is_blank, pages, rows_of
from tasks.sources.services import DAUM
from tasks.sources.session import Session

_PAGE = 100
_FIELDS = {
    "foreign_net_shares": "foreignStraightPurchaseVolume",
    "institution_net_shares": "institutionStraightPurchaseVolume",
}


def stock_flows(session: Session, code: str, first: date) -> pa.Table:
    size = min(len(session.calendar.days(first, session.today)), _PAGE)

    def page(number: int) -> Any:
        query = {"symbolCode": f"A{code}", "page": number + 1, "perPage": size, "pagination": "true"}
        return session.web.json(DAUM, "https://finance.daum.net/api/investor/days", query)["data"]

    found: dict[date, Json] = {}
    for rows in pages(page, size, lambda row: row["date"]):
        found |= {day_of(row["date"]): row for row in rows}
        if min(found) <= first:
            break
    flows = (
        {"date": day, "code": code, "provisional": True} | {ours: integer(row[name]) for ours, name in _FIELDS.items()}
        for day, row in found.items()
        if not any(is_blank(row[name]) for name in _FIELDS.values())
    )
    return rows_of(STOCK_FLOWS, flows)
