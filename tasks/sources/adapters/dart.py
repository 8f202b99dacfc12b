"""OpenDART: its envelope, its company codes, and insiders' reports.

Evidence: recorded replies in imengineerhwang-cpu/stockiq and Horororong/quant-marcap-runner; clients for insiders.
"""

import io
import json
import zipfile
from collections.abc import Iterator
from datetime import date, timedelta
from xml.etree import ElementTree

import pyarrow as pa

from schemas.calendar import in_seoul
from schemas.tables.korea import INSIDER_TRADES
from tasks.sources.reading import Json, day_of, integer_or_none, is_blank, rows_of, some
from tasks.sources.services import DART
from tasks.sources.session import Session
from tasks.sources.web import MAX_BYTES, SourceError
from warehouse.files import write_text

_API = "https://opendart.fss.or.kr/api/"
_OK, _NO_DATA, _NO_FILE, _QUOTA_SPENT = "000", "013", "014", "020"
_FINAL_REFUSALS = {
    "010": "the key was refused: it is not registered",
    "011": "the key was refused: it is suspended",
    "012": "the key was refused from this IP address",
    "901": "the key was refused: its account has expired",
    "800": "closed for maintenance",
}
_MAX_CODES_BYTES = 200_000_000
_CODES_KEPT_DAYS = 7


def _failure(session: Session, status: str | None) -> SourceError:
    if status == _QUOTA_SPENT:
        until_midnight = in_seoul(session.today + timedelta(days=1)) - session.clock()
        return session.web.block(DART, "the day's quota is used up", until_midnight)
    if status == _NO_FILE:
        return SourceError("the document is not available yet")
    if status in _FINAL_REFUSALS:
        return session.web.stop(DART, f"{_FINAL_REFUSALS[status]} (status {status})")
    return SourceError(f"an error inside the answer (status {status})")


def call(session: Session, path: str, **query: object) -> Json | None:
    """None when DART says that it has no such data, which is normal."""
    body: Json = session.web.json(DART, f"{_API}{path}.json", {"crtfc_key": session.secret("dart_api_key"), **query})
    if body["status"] not in (_OK, _NO_DATA):
        raise _failure(session, body["status"])
    return body if body["status"] == _OK else None


def rows(session: Session, path: str, **query: object) -> list[Json]:
    body = call(session, path, **query)
    return some(body["list"]) if body else []


def unzipped(session: Session, path: str, max_bytes: int, **query: str) -> bytes:
    """The main file of a ZIP, after which any attachments are named. An error arrives as plain XML."""
    query |= {"crtfc_key": session.secret("dart_api_key")}
    body = session.web.get(DART, f"{_API}{path}.xml", query, large=max_bytes > MAX_BYTES)
    if not zipfile.is_zipfile(io.BytesIO(body)):
        raise _failure(session, ElementTree.fromstring(body).findtext("status"))
    with zipfile.ZipFile(io.BytesIO(body)) as archive:
        member = min(archive.infolist(), key=lambda each: len(each.filename))
        if member.file_size > max_bytes:
            raise SourceError(f"the file is larger than {max_bytes // 1_000_000} MB")
        return archive.read(member)


def _download_codes(session: Session) -> dict[str, str]:
    codes = {}
    for _, element in ElementTree.iterparse(io.BytesIO(unzipped(session, "corpCode", _MAX_CODES_BYTES))):
        if element.tag == "list":
            if code := element.findtext("stock_code", "").strip():
                codes[code] = element.findtext("corp_code", "")
            element.clear()
    if not codes:
        raise SourceError("no listed company in its list of companies")
    return codes


def _codes(session: Session) -> dict[str, str]:
    path = session.home.cache / "dart-companies.json"
    try:
        kept = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        kept = None
    if not kept or (session.today - date.fromisoformat(kept["date"])).days >= _CODES_KEPT_DAYS:
        kept = {"date": session.today.isoformat(), "codes": _download_codes(session)}
        write_text(path, json.dumps(kept))
    return dict(kept["codes"])


def corp_code(session: Session, code: str) -> str:
    """A preferred share has its common stock's company."""
    codes = session.once("dart codes", lambda: _codes(session))
    if found := codes.get(code) or codes.get(f"{code[:5]}0"):
        return found
    raise SourceError("not in its list of companies")


def _changes(reports: list[Json]) -> Iterator[tuple[Json, int]]:
    """A first or renewed report gives the whole holding as its change, and that is no purchase."""
    last_held: dict[str, int | None] = {}
    for report in sorted(reports, key=lambda each: each["rcept_no"]):
        held, change = (integer_or_none(report[name]) for name in ("sp_stock_lmp_cnt", "sp_stock_lmp_irds_cnt"))
        if change and change == held:
            before = last_held.get(report["repror"])
            change = None if before is None else change - before
        last_held[report["repror"]] = held
        if change:
            yield report, change


def insider_trades(session: Session, code: str) -> pa.Table:
    changes = (
        {
            "filed_on": day_of(row["rcept_dt"]),
            "symbol": code,
            "insider": row["repror"],
            "position": None if is_blank(row["isu_exctv_ofcps"]) else row["isu_exctv_ofcps"],
            "change_shares": change,
        }
        for row, change in _changes(rows(session, "elestock", corp_code=corp_code(session, code)))
    )
    distinct = {tuple(each[name] for name in INSIDER_TRADES.key): each for each in changes}
    return rows_of(INSIDER_TRADES, distinct.values())
