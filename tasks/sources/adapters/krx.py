"""KRX Open API: the exchange's own rows, a day at a time, from 08:00 on the next business day.

Evidence: replies of 2024-01-05 recorded in seobaeksol/krx-rs, and clients of 2026-11-05. Never ask data.krx.co.kr: it
needs a login, and its terms forbid automated collection.
"""

from collections.abc import Callable, Sequence
from datetime import date

import pyarrow as pa

from schemas.calendar import in_seoul
from schemas.tables.korea import BARS, FUTURES_BASIS, INDICES
from tasks.sources.reading import Json, day_of, integer, integer_or_none, is_blank, number, rows_of, some
from tasks.sources.services import KRX
from tasks.sources.session import Session
from tasks.sources.source import Answers, for_each
from tasks.sources.web import SourceError

_API = "https://data-dbg.krx.co.kr/svc/apis"
_BOARDS = {"KOSPI": "sto/stk_bydd_trd", "KOSDAQ": "sto/ksq_bydd_trd"}
_INDICES = {
    "KOSPI": ("idx/kospi_dd_trd", "코스피"),
    "KOSPI200": ("idx/kospi_dd_trd", "코스피 200"),
    "KOSDAQ": ("idx/kosdaq_dd_trd", "코스닥"),
    "VKOSPI": ("idx/drvprod_dd_trd", "코스피 200 변동성지수"),
}
_WORKERS = 8


def _rows(session: Session, path: str, day: date) -> list[Json]:
    key = {"AUTH_KEY": session.secret("krx_api_key")}
    rows = some(session.web.json(KRX, f"{_API}/{path}", {"basDd": f"{day:%Y%m%d}"}, headers=key).get("OutBlock_1"))
    if any(day_of(row["BAS_DD"]) != day for row in rows):
        raise SourceError("rows of another day")
    return rows


def _published(session: Session, days: Sequence[date], fetch: Callable[[date], pa.Table]) -> Answers[date]:
    due = [day for day in days if in_seoul(session.calendar.shift(day, 1), 8) <= session.clock()]
    return for_each(reversed(due), fetch, _WORKERS)


def bars(session: Session, days: Sequence[date]) -> Answers[date]:
    def of(day: date) -> pa.Table:
        stocks = (
            {
                "date": day,
                "code": row["ISU_CD"],
                "name": row["ISU_NM"],
                "market": market,
                "open": integer(row["TDD_OPNPRC"]),
                "high": integer(row["TDD_HGPRC"]),
                "low": integer(row["TDD_LWPRC"]),
                "close": integer(row["TDD_CLSPRC"]),
                "base_price": integer(row["TDD_CLSPRC"]) - integer(row["CMPPREVDD_PRC"]),
                "volume": integer(row["ACC_TRDVOL"]),
                "value_krw": integer(row["ACC_TRDVAL"]),
                "listed_shares": integer(row["LIST_SHRS"]),
            }
            for market, path in _BOARDS.items()
            for row in _rows(session, path, day)
        )
        return rows_of(BARS, stocks)

    return _published(session, days, of)


def indices(index: str, session: Session, days: Sequence[date]) -> Answers[date]:
    path, name = _INDICES[index]
    fields = {"open": "OPNPRC_IDX", "high": "HGPRC_IDX", "low": "LWPRC_IDX", "close": "CLSPRC_IDX"}

    def of(day: date) -> pa.Table:
        row = {row["IDX_NM"]: row for row in _rows(session, path, day)}[name]
        levels = {ours: number(row[theirs]) for ours, theirs in fields.items() if not is_blank(row[theirs])}
        return rows_of(
            INDICES, [{"date": day, "index": index, "value_krw": integer_or_none(row.get("ACC_TRDVAL")), **levels}]
        )

    return _published(session, days, of)


def futures_basis(index: str, session: Session, days: Sequence[date]) -> Answers[date]:
    def of(day: date) -> pa.Table:
        # Spreads ("SP") and night sessions share the product's name. Names end in the month, so the least is the front.
        outright = (
            row
            for row in _rows(session, "drv/fut_bydd_trd", day)
            if row["ISU_NM"].startswith("코스피200 F ")
            and row["MKT_NM"] == "정규"
            and integer_or_none(row["ACC_TRDVOL"])
        )
        front = min(outright, key=lambda row: row["ISU_NM"])
        closes = {"futures_close": number(front["TDD_CLSPRC"]), "spot_close": number(front["SPOT_PRC"])}
        return rows_of(FUTURES_BASIS, [{"date": day, "index": index, **closes}])

    return _published(session, days, of)
