"""Naver's page of a company's quarters, which also has the consensus and a few sentences on its business.

Evidence: public clients of 2026-11-03.
"""

from typing import NamedTuple

from tasks.forms.periods import month_end
from tasks.sources.reading import Json, is_blank, number
from tasks.sources.services import NAVER
from tasks.sources.session import Session
from tasks.sources.web import SourceError

_EOK = 10**8
_LINES = {"revenue_krw": "매출액", "operating_income_krw": "영업이익", "net_income_krw": "당기순이익"}


class Profile(NamedTuple):
    business: Json | None
    consensus: list[Json]


def profile(session: Session, code: str) -> Profile:
    body = session.web.json(NAVER, f"https://m.stock.naver.com/api/stock/{code}/finance/quarter")
    if body["itemCode"] != code:
        raise SourceError("another company's page")
    finance = body.get("financeInfo") or {}
    lines = {row["title"]: row["columns"] for row in finance.get("rowList") or ()}

    def amount(line: str, month: int) -> int | None:
        value = (lines.get(line, {}).get(str(month)) or {}).get("value")
        return None if is_blank(value) else round(number(value) * _EOK)

    consensus: list[Json] = []
    for month in (int(each["key"]) for each in finance.get("trTitleList") or () if each["isConsensus"] == "Y"):
        expected = {column: amount(line, month) for column, line in _LINES.items()}
        if any(expected.values()) and (year_ago := amount("매출액", month - 100)):
            about = {"taken_at": session.clock(), "code": code, "period_end": month_end(*divmod(month, 100))}
            consensus.append(about | expected | {"revenue_year_ago_krw": year_ago})
    summary = body.get("corporationSummary") or {}
    text = "\n".join(filter(None, (" ".join((summary.get(f"comment{n}") or "").split()) for n in (1, 2, 3))))
    business = {"date": session.today, "code": code, "text": text, "publisher": "네이버 증권"}
    url = f"https://m.stock.naver.com/domestic/stock/{code}/total"
    return Profile(business | {"url": url} if text else None, consensus)
