"""OpenDART's full statements, as single quarters on one basis.

Evidence: recorded replies in imengineerhwang-cpu/stockiq and Horororong/quant-marcap-runner.
"""

import re
from collections.abc import Collection, Sequence
from datetime import date
from functools import cache
from typing import Any

import pyarrow as pa

from schemas.tables.korea import FINANCIALS
from tasks.sources.adapters import dart
from tasks.sources.reading import Json, day_of, integer_or_none, rows_of
from tasks.sources.session import Session
from tasks.sources.web import SourceError

_REPORTS = {3: "11013", 6: "11012", 9: "11014", 12: "11011"}
_BASES = {"consolidated": "CFS", "separate": "OFS"}
_ABSENCES_TO_STOP = 3
# Each figure's standard ids, then the names under which companies file it without one; the best first.
_INCOME = {
    "revenue_krw": ("ifrs-full_Revenue", "매출액", "수익(매출액)", "영업수익", "매출"),
    "operating_income_krw": (
        "dart_OperatingIncomeLoss",
        "ifrs-full_ProfitLossFromOperatingActivities",
        "영업이익",
        "영업이익(손실)",
        "영업손익",
    ),
    "net_income_krw": ("ifrs-full_ProfitLossAttributableToOwnersOfParent", "ifrs-full_ProfitLoss", "당기순이익(손실)"),
}
_BALANCE = {
    "equity_krw": ("ifrs-full_EquityAttributableToOwnersOfParent", "ifrs-full_Equity", "자본총계"),
    "capital_stock_krw": ("ifrs-full_IssuedCapital", "자본금"),
}


def _accounts(report: Sequence[Json], statements: Collection[str]) -> dict[str, Json]:
    """By id and by name, without the name's numbering. The first line of each wins."""
    lines = [line for line in reversed(report) if line["sj_div"] in statements]
    by_name = {re.sub(r"^[\dⅠ-ⅫIVX]+\.|\s", "", line["account_nm"]): line for line in lines}
    # Older reports have `ifrs_` where newer ones have `ifrs-full_`.
    return by_name | {re.sub("^ifrs_", "ifrs-full_", line["account_id"]): line for line in lines}


def _amount(accounts: dict[str, Json], name: str, field: str = "thstrm_amount") -> int | None:
    line = accounts.get(name, {})
    # A line named only as a loss may be filed without its minus, and must not pass for a profit.
    amounts = [integer_or_none(line.get(each)) or 0 for each in ("thstrm_amount", "thstrm_add_amount")]
    if min(amounts) >= 0 and re.fullmatch("[^익]*손실[^익]*", line.get("account_nm", "")):
        return None
    return integer_or_none(line.get(field))


def quarter(report: Sequence[Json], nine_months: Sequence[Json] | None) -> dict[str, Any]:
    """An interim report's amounts are of three months. An annual report's need `nine_months` taken off."""
    if foreign := {line["currency"] for line in report} - {"KRW"}:
        raise SourceError(f"a statement in {foreign.pop()}")
    income, balance = _accounts(report, ("IS", "CIS")), _accounts(report, ("BS",))
    earlier = _accounts(nine_months or (), ("IS", "CIS"))

    def three_months(name: str) -> int | None:
        amount = _amount(income, name)
        if nine_months is None or amount is None:
            return amount
        before = _amount(earlier, name, "thstrm_add_amount")
        return None if before is None else amount - before

    def first_known(amounts: Any) -> int | None:
        return next((amount for amount in amounts if amount is not None), None)

    return (
        {"filed_on": day_of(report[0]["rcept_no"])}
        | {column: first_known(map(three_months, names)) for column, names in _INCOME.items()}
        | {column: first_known(_amount(balance, name) for name in names) for column, names in _BALANCE.items()}
    )


def statements(session: Session, code: str, periods: Sequence[date], held: Collection[tuple[date, str]]) -> pa.Table:
    """`periods` are quarter ends, newest first. The newest report decides the basis of them all."""
    company = dart.corp_code(session, code)

    @cache
    def report(year: int, month: int, basis: str) -> list[Json]:
        query = {"corp_code": company, "bsns_year": year, "reprt_code": _REPORTS[month], "fs_div": _BASES[basis]}
        lines = dart.rows(session, "fnlttSinglAcntAll", **query)
        if any((line["bsns_year"], line["reprt_code"]) != (str(year), _REPORTS[month]) for line in lines):
            raise SourceError("a statement of another period")
        return lines

    bases, absences, records = list(_BASES), 0, []
    for end in periods:
        basis = next((each for each in bases if (end, each) in held), None) or next(
            (each for each in bases if report(end.year, end.month, each)), None
        )
        absences = 0 if basis else absences + 1
        if absences == _ABSENCES_TO_STOP:
            break
        if basis is None:
            continue
        bases = [basis]
        if (end, basis) not in held:
            nine_months = report(end.year, 9, basis) if end.month == 12 else None
            figures = quarter(report(end.year, end.month, basis), nine_months)
            records.append({"code": code, "period_end": end, "basis": basis, **figures})
    if len(bases) > 1:
        raise SourceError("no statements")
    if records and (dart.call(session, "company", corp_code=company) or {})["acc_mt"] != "12":
        raise SourceError("its financial year does not end in December, so its quarters cannot be dated")
    return rows_of(FINANCIALS, records)
