"""A sales contract's size, which is in no structured answer: only in the exchange's form, an HTML table."""

import re

from bs4 import BeautifulSoup

from tasks.sources.adapters import dart
from tasks.sources.reading import number
from tasks.sources.session import Session
from tasks.sources.web import SourceError

_MAX_BYTES = 2_000_000
_FIGURE = re.compile(r"\d[\d,]*(\.\d+)?")
# Without their spaces. KOSDAQ's form totals a firm and a conditional amount.
_AMOUNTS = ("계약금액총액(원)", "계약금액(원)")
_REVENUE, _PERCENT = "최근매출액(원)", "매출액대비(%)"
_TOLERATED_SHARE = 0.02
_ROUNDING_POINTS = 0.5


def has_form(title: str) -> bool:
    """A licence deal is announced in free text."""
    return "단일판매" in title


def _cells(document: bytes) -> dict[str, str]:
    """Each row's last cell, by the one before it. The first wins: the customer's revenue comes later."""
    # It declares EUC-KR, and is UTF-8.
    rows = BeautifulSoup(document.decode(), "html.parser").find_all("tr")
    texts = (["".join(cell.get_text().split()) for cell in row.find_all("td")] for row in reversed(rows))
    return {cells[-2]: cells[-1] for cells in texts if len(cells) > 1}


def size(session: Session, receipt_no: str, title: str) -> dict[str, float | None]:
    """`amount_krw` and `size_pct`. A company may withhold them."""
    cells = _cells(dart.unzipped(session, "document", _MAX_BYTES, rcept_no=receipt_no))
    if _PERCENT not in cells:
        raise SourceError("not the form of a sales contract")

    def figure(*labels: str) -> float | None:
        return next((number(cells[each]) for each in labels if _FIGURE.fullmatch(cells.get(each, ""))), None)

    amount, revenue, percent = figure(*_AMOUNTS), figure(_REVENUE), figure(_PERCENT)
    if amount and revenue and percent is not None:
        implied = 100 * amount / revenue
        if abs(percent - implied) > max(_TOLERATED_SHARE * implied, _ROUNDING_POINTS):
            percent = None
    # A subsidiary's contract may be measured against the subsidiary's own revenue.
    if re.search("자회사|종속회사", title):
        percent = None
    return {"amount_krw": None if amount is None else round(amount), "size_pct": percent}
