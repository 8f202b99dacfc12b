"""Naver's net buying of one stock, from its desktop site or its mobile one. Both send the same rows.

Evidence: choonghyun-medtech/medtech and bakkakas/Funding-dashboard, autumn 2026; clients of 2026-11-09 for the mobile
site. /api/domestic/detail/{code}/trend was gone by 2026-10-22.
"""

from collections.abc import Callable
from datetime import date

import pyarrow as pa

from schemas.tables.korea import STOCK_FLOWS
from tasks.sources.reading import Json, day_of, integer, is_blank, linked_pages, rows_of
from tasks.sources.services import NAVER
from tasks.sources.session import Session

_PAGE = 200
_MOBILE_PAGE = 100


def _flows(session: Session, code: str, first: date, page: Callable[[int, Json], Json]) -> pa.Table:
    """Rows come newest first. NXT's trades are in a block of their own, which never stands in for KRX's."""
    on_krx: dict[date, Json] = {}
    for rows in linked_pages(page, lambda row: row["localTradedAt"]):
        on_krx |= {day_of(row["localTradedAt"]): row["krx"] for row in rows}
        if on_krx and min(on_krx) <= first:
            break
    flows = (
        {
            "date": day,
            "code": code,
            "foreign_net_shares": integer(block["foreignNetVolume"]),
            "institution_net_shares": integer(block["organizationNetVolume"]),
            "provisional": not session.is_settled(day),
        }
        for day, block in on_krx.items()
        if block and not is_blank(block["foreignNetVolume"]) and not is_blank(block["organizationNetVolume"])
    )
    return rows_of(STOCK_FLOWS, flows)


def stock_flows(session: Session, code: str, first: date) -> pa.Table:
    url = f"https://stock.naver.com/api/stockSecurity/investor-trend/v2/domestic/{code}/paged"
    query = {"exchangeType": "krx", "size": min(len(session.calendar.days(first, session.today)), _PAGE)}
    return _flows(session, code, first, lambda index, _: session.web.json(NAVER, url, {**query, "index": index}))


def mobile_stock_flows(session: Session, code: str, first: date) -> pa.Table:
    url = "https://m.stock.naver.com/front-api/stock/domestic/trend"
    size = min(len(session.calendar.days(first, session.today)), _MOBILE_PAGE)
    query = {"code": code, "exchangeType": "KRX", "size": size}
    return _flows(session, code, first, lambda _, cursor: session.web.json(NAVER, url, {**query, **cursor})["result"])
