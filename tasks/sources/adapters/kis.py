"""Korea Investment & Securities: same-day closes and flows. Only its quotation paths are ever called.

Evidence: its own examples, koreainvestment/open-trading-api.
"""

import hashlib
from datetime import date, datetime, timedelta

import pyarrow as pa

from schemas.tables.korea import STOCK_FLOWS
from tasks.sources.reading import Json, day_of, integer, is_blank, listed, rows_of, some
from tasks.sources.services import KIS
from tasks.sources.session import Session
from tasks.sources.source import attempt
from tasks.sources.web import SourceError
from warehouse.files import lock, replacing

_API = "https://openapi.koreainvestment.com:9443"
_TOKEN_KEPT = timedelta(hours=6)
"""A token lasts a day, but one that is asked for again within six hours is the same token."""
_AUCTION_ENDS_WITHIN = timedelta(minutes=5)
FLOW_DAYS = 30


def _credentials(session: Session) -> dict[str, str]:
    return {"appkey": session.secret("kis_app_key"), "appsecret": session.secret("kis_app_secret")}


def _token(session: Session) -> str:
    """Kept on disk, since KIS issues one a minute at most and messages the account's owner each time."""
    owner = hashlib.sha256(repr(_credentials(session)).encode()).hexdigest()[:16]
    path = session.home.cache / f"kis-{owner}.token"
    with lock(session.home, "kis"):
        # The line's end shows that the token is whole.
        if path.exists() and (kept := path.read_text(encoding="utf-8", errors="replace")).endswith("\n"):
            issued_at, token = kept.split()
            if session.clock() - datetime.fromisoformat(issued_at) < _TOKEN_KEPT:
                return token
        request = {"grant_type": "client_credentials", **_credentials(session)}
        issued = attempt(lambda: session.web.json(KIS, f"{_API}/oauth2/tokenP", post=request)["access_token"])
        if isinstance(issued, SourceError):
            raise session.web.stop(KIS, f"no token was issued: {issued}")
        with replacing(path) as scratch:
            scratch.touch(0o600)
            scratch.write_text(f"{session.clock().isoformat()} {issued}\n", encoding="utf-8")
        return str(issued)


def _quotations(session: Session, path: str, transaction: str, code: str, **query: str) -> Json:
    token = session.once("kis token", lambda: _token(session))
    headers = {"authorization": f"Bearer {token}", "tr_id": transaction, "custtype": "P", **_credentials(session)}
    # J is KRX alone, without NXT.
    query |= {"FID_COND_MRKT_DIV_CODE": "J", "FID_INPUT_ISCD": code}
    body: Json = session.web.json(KIS, f"{_API}/uapi/domestic-stock/v1/quotations/{path}", query, headers=headers)
    if body["rt_cd"] != "0":
        raise SourceError(f"an error inside the answer ({body.get('msg_cd')})")
    return body


def official_close(session: Session, code: str, day: date) -> int:
    """From the last minute bar of regular hours, since the current price follows the after-market."""
    until = f"{session.calendar.closes_at(day) + _AUCTION_ENDS_WITHIN:%H%M%S}"
    query = {"FID_INPUT_DATE_1": f"{day:%Y%m%d}", "FID_INPUT_HOUR_1": until}
    query |= {"FID_PW_DATA_INCU_YN": "N", "FID_FAKE_TICK_INCU_YN": ""}
    minutes = listed(_quotations(session, "inquire-time-dailychartprice", "FHKST03010230", code, **query)["output2"])
    regular = [
        row for row in minutes if row and day_of(row["stck_bsop_date"]) == day and row["stck_cntg_hour"] <= until
    ]
    return integer(max(some(regular), key=lambda row: row["stck_cntg_hour"])["stck_prpr"])


def stock_flows(session: Session, code: str) -> pa.Table:
    flows = (
        {
            "date": (day := day_of(row["stck_bsop_date"])),
            "code": code,
            "foreign_net_shares": integer(row["frgn_ntby_qty"]),
            "institution_net_shares": integer(row["orgn_ntby_qty"]),
            "provisional": not session.is_settled(day),
        }
        for row in some(_quotations(session, "inquire-investor", "FHKST01010900", code)["output"])
        if not is_blank(row["frgn_ntby_qty"])
    )
    return rows_of(STOCK_FLOWS, flows)
