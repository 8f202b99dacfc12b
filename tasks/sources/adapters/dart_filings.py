"""OpenDART's list of the whole market's filings, each with its kind and, for new shares and contracts, its size."""

import re
from collections.abc import Collection
from datetime import date, timedelta
from itertools import count

import pyarrow as pa

from schemas.tables.declaration import CODE_PATTERN
from schemas.tables.korea import FILINGS
from tasks.sources.adapters import dart, dart_contracts
from tasks.sources.reading import Json, day_of, integer_or_none, is_blank, number, rows_of, some
from tasks.sources.session import Session
from tasks.sources.source import all_of, for_each
from tasks.sources.web import SourceError

_BOARDS = ("Y", "K")
_WINDOW_DAYS = 14
_PAGE = 100

# The first match wins. Titles are compared without their spaces.
_KINDS = (
    # An amendment is no second event, and a rumour, a reprieve or a withdrawal is no event at all.
    ("other", r"^\[(기재정정|첨부정정|변경등록|발행조건확정|정정)|조회공시|풍문|미지정|지정예고|무혐의|무죄|해소"),
    ("contract_cancelled", r"(공급|판매|기술이전|라이선스)계약.*(해지|해제|취소)"),
    ("embezzlement", r"횡령|배임"),
    ("unfaithful_disclosure", r"불성실공시법인지정"),
    ("audit_opinion", r"의견거절|부적정|비적정|한정의견|의견한정|범위제한"),
    ("other", r"철회|취하|반려|해지|취소"),
    ("contract", r"단일판매|(공급|기술이전|라이선스)계약.*체결"),
    ("other", r"종속회사|자회사"),
    ("dilution", r"(유상증자|유무상증자|전환사채권?발행|신주인수권부사채권?발행)결정"),
    ("buyback", r"자기주식취득(신탁계약체결)?결정|주식소각결정"),
    ("earnings", r"\(잠정\)실적|매출액또는손익구조|^(\[첨부추가\])?(분기|반기|사업)보고서\("),
    ("approval", r"(품목허가|판매허가|시판허가|FDA승인)(?!.*(신청|제출))"),
    ("policy", r"(국책|정부)(과제|사업).*선정"),
    ("mou", r"양해각서|업무협약|MOU"),
)
_SIZED_BY = {
    "유상증자": "piicDecsn",
    "유무상증자": "pifricDecsn",
    "전환사채": "cvbdIsDecsn",
    "신주인수권부": "bdwtIsDecsn",
}


def kind_of(title: str) -> str:
    compact = "".join(title.split())
    return next((kind for kind, pattern in _KINDS if re.search(pattern, compact)), "other")


def _new_shares_pct(row: Json) -> float | None:
    for stated in ("cvisstk_tisstk_vs", "nstk_isstk_tisstk_vs"):
        if stated in row:
            return None if is_blank(row[stated]) else number(row[stated])

    def total(*names: str) -> int:
        return sum(integer_or_none(row.get(name, row.get(f"piic_{name}"))) or 0 for name in names)

    new, before = total("nstk_ostk_cnt", "nstk_estk_cnt"), total("bfic_tisstk_ostk", "bfic_tisstk_estk")
    return round(100 * new / before, 2) if new and before else None


def _size_pct(session: Session, filing: Json) -> float | None:
    title = "".join(filing["report_nm"].split())
    path = next(path for word, path in _SIZED_BY.items() if word in title)
    day = filing["rcept_dt"]
    decisions = dart.rows(session, path, corp_code=filing["corp_code"], bgn_de=day, end_de=day)
    # A decision that was amended keeps its first date and takes the amendment's number.
    matching = [row for row in decisions if row["rcept_no"] == filing["rcept_no"]] or decisions
    return _new_shares_pct(matching[0]) if len(matching) == 1 else None


def listed_between(session: Session, board: str, first: date, last: date) -> list[Json]:
    query = {"bgn_de": f"{first:%Y%m%d}", "end_de": f"{last:%Y%m%d}", "corp_cls": board, "last_reprt_at": "N"}
    found: list[Json] = []
    seen: set[str] = set()
    for page in count(1):
        body = dart.call(session, "list", page_no=page, page_count=_PAGE, **query)
        if body is None:
            if page > 1:
                raise SourceError("a page is missing")
            break
        rows = some(body["list"])
        receipts = {row["rcept_no"] for row in rows}
        if int(body["page_no"]) != page or (len(rows) == _PAGE and receipts <= seen):
            raise SourceError("a repeated page")
        if not all(first <= day_of(row["rcept_dt"]) <= last for row in rows):
            raise SourceError("filings of other days")
        found += rows
        seen |= receipts
        if page >= int(body["total_page"]):
            if len(found) < int(body["total_count"]):
                raise SourceError(f"only {len(found):,} of {body['total_count']} filings")
            break
    return found


def filings(session: Session, first: date, last: date, known: Collection[str], contracts_from: date) -> pa.Table:
    """Those whose receipt numbers are not `known`. All or nothing: a stock with no filing must truly have none.

    A contract costs a request, so only those filed on or after `contracts_from` are sized.
    """
    starts = [first + timedelta(days=offset) for offset in range(0, (last - first).days + 1, _WINDOW_DAYS)]
    windows = [
        (board, start, min(start + timedelta(days=_WINDOW_DAYS - 1), last)) for start in starts for board in _BOARDS
    ]
    rows = [row for found in all_of(windows, lambda window: listed_between(session, *window)).values() for row in found]
    if not rows and session.calendar.days(first, min(last, session.today - timedelta(days=1))):
        raise SourceError("no filings on a business day")
    new = {
        (row["stock_code"], row["rcept_no"]): row
        for row in rows
        if re.match(CODE_PATTERN, row["stock_code"]) and row["rcept_no"] not in known
    }
    kinds = {key: kind_of(row["report_nm"]) for key, row in new.items()}
    sizes = all_of([key for key in new if kinds[key] == "dilution"], lambda key: _size_pct(session, new[key]))
    forms = [
        key
        for key, row in new.items()
        if kinds[key] == "contract"
        and dart_contracts.has_form(row["report_nm"])
        and day_of(row["rcept_dt"]) >= contracts_from
    ]
    outcomes = for_each(forms, lambda key: dart_contracts.size(session, key[1], new[key]["report_nm"]))
    # One that fails is asked for again if its stock joins a pool.
    contracts = {key: each for key, each in outcomes.items() if not isinstance(each, SourceError)}
    records = (
        {"code": key[0], "receipt_no": key[1], "filed_on": day_of(row["rcept_dt"])}
        | {"title": " ".join(row["report_nm"].split()), "kind": kinds[key], "size_pct": sizes.get(key)}
        | contracts.get(key, {})
        for key, row in new.items()
    )
    return rows_of(FILINGS, records)
