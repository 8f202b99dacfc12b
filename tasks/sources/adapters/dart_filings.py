"""OpenDART's list of the whole market's filings, and their texts.

Evidence: a recorded page and documents, dart-fss 0.4.17 and OpenDartReader 0.2.2.
"""

import re
from datetime import date, timedelta
from itertools import count

from schemas.tables.declaration import CODE_PATTERN
from tasks.forms.reading import PERIODIC, form_of
from tasks.forms.reports import income_statement
from tasks.forms.text import plain_text
from tasks.quality.same_filing import is_kinds
from tasks.sources.adapters import dart
from tasks.sources.adapters.filing_lists import PAGE, filing
from tasks.sources.reading import Json, day_of, some
from tasks.sources.session import Session
from tasks.sources.source import all_of
from tasks.sources.web import SourceError

_BOARDS = ("Y", "K")
_WINDOW_DAYS = 14
_MAX_FORM_BYTES, _MAX_REPORT_BYTES = 2_000_000, 100_000_000
_STATEMENTS = r"<TITLE[^>]*>\s*[24]\.\s*(?:연결\s*)?재무제표\s*</TITLE>(.*?)<TITLE[^>]*>\s*[35]\."


def text(session: Session, wanted: Json) -> str:
    if is_kinds(wanted):
        raise SourceError("it is held under KIND's number")
    is_report = form_of(wanted["title"]) == PERIODIC
    limit = _MAX_REPORT_BYTES if is_report else _MAX_FORM_BYTES
    # The exchange's forms declare EUC-KR, and are UTF-8.
    document = dart.unzipped(session, "document", limit, rcept_no=wanted["receipt_no"]).decode()
    if not is_report:
        return plain_text(document)
    sections = (found[1] for found in re.finditer(_STATEMENTS, document, re.DOTALL))
    return next(filter(None, (income_statement(plain_text(each)) for each in sections)), "")


def _listed_between(session: Session, board: str, first: date, last: date) -> list[Json]:
    query = {"bgn_de": f"{first:%Y%m%d}", "end_de": f"{last:%Y%m%d}", "corp_cls": board, "last_reprt_at": "N"}
    found: list[Json] = []
    seen: set[str] = set()
    for page in count(1):
        body = dart.call(session, "list", page_no=page, page_count=PAGE, **query)
        if body is None:
            if page > 1:
                raise SourceError("a page is missing")
            break
        rows = some(body["list"])
        receipts = {row["rcept_no"] for row in rows}
        if int(body["page_no"]) != page or (len(rows) == PAGE and receipts <= seen):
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


def filings(session: Session, first: date, last: date) -> list[Json]:
    """All or nothing: a stock with no filing must truly have none."""
    starts = [first + timedelta(days=offset) for offset in range(0, (last - first).days + 1, _WINDOW_DAYS)]
    windows = [
        (board, start, min(start + timedelta(days=_WINDOW_DAYS - 1), last)) for start in starts for board in _BOARDS
    ]
    rows = [
        row for found in all_of(windows, lambda window: _listed_between(session, *window)).values() for row in found
    ]
    if not rows and session.calendar.days(first, min(last, session.today - timedelta(days=1))):
        raise SourceError("no filings on a business day")
    listed = {(row["stock_code"], row["rcept_no"]): row for row in rows if re.match(CODE_PATTERN, row["stock_code"])}
    return [
        {**filing(*key, row["report_nm"], day_of(row["rcept_dt"])), "corp_code": row["corp_code"]}
        for key, row in listed.items()
    ]
