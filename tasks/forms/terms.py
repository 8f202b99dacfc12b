"""The terms of contracts, share issues, buybacks, splits and dividends, announced dates, and audit opinions."""

import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from schemas.tables.filing_texts import CLEAN_OPINION
from tasks.forms.cells import dates_in, figure, label
from tasks.forms.form import Form, main_table
from tasks.forms.text import Block, compact

Terms = dict[str, Any]
"""Columns of `filing_terms`."""

_TOLERATED_SHARE = 0.02
_ROUNDING_POINTS = 0.5
_COMMON, _OTHER = r"보통주식?(\(.\))?", r"(기타|종류|우선)주식?(\(.\))?"
_USES = ("시설자금", "영업양수자금", "운영자금", "채무상환자금", "타법인증권취득자금", "기타자금")
_LISTED = "신주(의|권)?상장예정일"


def _float(value: Decimal | None) -> float | None:
    return None if value is None else float(value)


def _differ(stated: float, implied: float, slack: float = 0) -> bool:
    return abs(stated - implied) > max(_TOLERATED_SHARE * implied, slack)


def _span(form: Form, heading: str) -> Terms:
    first, last = form.day(heading, "시작일"), form.day(heading, "종료일")
    return {} if first and last and last < first else {"starts_on": first, "ends_on": last}


def _contract(form: Form) -> Terms:
    # KOSDAQ's form totals a firm and a conditional amount. The company's revenue comes before its customer's.
    amount = form.whole(r"계약금액(총액)?\(원\)")
    revenue, percent = form.whole(r"최근매출액\(원\)"), _float(form.number(r"매출액대비\(%\)"))
    if amount and revenue and percent is not None and _differ(percent, 100 * amount / revenue, _ROUNDING_POINTS):
        amount = percent = None
    return _span(form, "계약기간") | {
        "amount_krw": amount,
        "size_pct": percent,
        "customer": form.words("계약상대방?"),
        "quote": form.words("체결계약명|세부내용|판매.?공급계약내용"),
    }


def _rights_price(form: Form) -> int | None:
    return form.whole("확정발행가", _COMMON) or form.whole("예정발행가", _COMMON)


def _new_shares(form: Form) -> Terms:
    new, before = (form.total(each, _COMMON, _OTHER) for each in ("신주의종류와수", r"증자전발행주식총수(\(주\))?"))
    uses = [rf"{use}\(원\)" for use in _USES]
    amount = form.total("자금조달의목적", *uses)
    price = form.whole("신주발행가액", _COMMON) or _rights_price(form) or form.whole("신주발행가액", _OTHER)
    # A price is left out where the money raised does not bear it out, as when there are two classes of share.
    if price and new and amount and _differ(price * new, amount):
        price = None
    return {
        "shares": new,
        "size_pct": round(100 * new / before, 2) if new and before else None,
        "amount_krw": amount,
        "price_krw": price,
        "record_on": form.day("신주배정기준일"),
        "paid_on": form.day("납입일"),
        "listed_on": form.day(_LISTED),
        "quote": form.words("증자방식"),
    }


def _convertible(form: Form) -> Terms:
    """Bonds with warrants too."""
    amount, price = form.whole(r"사채의권면(\(전자등록\))?총액\(원\)"), form.whole(r"(전환|행사)가액\(원/주\)")
    issued = "(전환|신주인수권행사)에따라발행할주식"
    shares, percent = form.whole(issued, "주식수"), _float(form.number(r"주식총수대비비율\(%\)"))
    converted = form.number(r"(전환|행사)비율\(%\)") or 100
    if amount and price and shares and _differ(shares, amount * float(converted) / 100 / price):
        price = shares = percent = None
    # Some companies state the percent of all shares after conversion, which understates it.
    if shares and (before := form.whole(r"기발행주식총수\(주\)\(C\)")):
        percent = round(100 * shares / before, 2)
    return _span(form, "전환청구기간|권리행사기간") | {
        "amount_krw": amount,
        "price_krw": price,
        "shares": shares,
        "size_pct": percent,
        "paid_on": form.day("납입일"),
        "quote": form.words("사채의종류", "종류"),
    }


def _buyback(form: Form) -> Terms:
    """On the market, or through a trust."""
    shares = r"취득예정주식\(주\)"
    return _span(form, "취득예상기간|계약기간") | {
        "amount_krw": form.whole(r"계약금액\(원\)") or form.total(r"취득예정금액\(원\)", _COMMON, _OTHER),
        "shares": form.total(shares, _COMMON, _OTHER),
        "quote": form.words("취득목적|계약목적"),
    }


def _bonus_issue(form: Form) -> Terms:
    each = form.number("1주당신주배정주식수", _COMMON)
    new, before = form.whole("신주의종류와수", _COMMON), form.whole(r"증자전발행주식총수(\(주\))?", _COMMON)
    # The company's own shares get none, so fewer may be issued than the ratio gives, and never more.
    if each and new and before and new > float(each) * before and _differ(new, float(each) * before):
        each = None
    return {
        "ratio": float(1 + each) if each else None,
        "shares": form.total("신주의종류와수", _COMMON, _OTHER),
        "record_on": form.day("신주배정기준일"),
        "listed_on": form.day(_LISTED),
    }


def _split(form: Form) -> Terms:
    def quotient(cells: list[str]) -> float | None:
        before, after = map(figure, cells) if len(cells) == 2 else (None, None)
        return float(before / after) if before and after and min(before, after) > 0 else None

    ratio, inverse = quotient(form.cells(r"1주당(액면)?가액\(원\)")), quotient(form.cells("발행주식총수", _COMMON))
    return _span(form, "매매거래정지(예정)?기간") | {
        "ratio": None if ratio and inverse and _differ(ratio * inverse, 1) else ratio,
        "listed_on": form.day(_LISTED),
        "quote": form.words("주식(분할|병합)의?목적"),
    }


def _dividend(form: Form) -> Terms:
    return {
        "price_krw": form.whole(r"1주당배당금\(원\)", _COMMON),
        "amount_krw": form.whole(r"배당금총액\(원\)"),
        "record_on": form.day("배당기준일"),
        "paid_on": form.day("배당금지급예정일자?"),
        "quote": form.words("배당구분"),
    }


def _results_date(form: Form) -> Terms:
    return {"starts_on": form.day("결산실적공시예정일")}


def _investor_meeting(form: Form) -> Terms:
    # KOSDAQ's form has its dates in a row of their own, under their headings.
    days = [day for row in form.rows[:4] for day in dates_in(" ; ".join(row))]
    return {
        "starts_on": days[0] if days else None,
        "quote": form.words("(개최|실시)목적"),
    }


# Each form's reader, and the labels that tell its table.
_READERS: dict[str, tuple[Callable[[Form], Terms], tuple[str, ...]]] = {
    "contract": (_contract, (r"계약금액(총액)?\(원\)", r"매출액대비\(%\)")),
    "new_shares": (_new_shares, ("신주의종류와수", "증자방식")),
    "convertible": (_convertible, ("사채의종류", r"주식총수대비비율\(%\)")),
    "buyback": (_buyback, (r"취득예정금액\(원\)|계약금액\(원\)", "취득예상기간|계약기간")),
    "bonus_issue": (_bonus_issue, ("신주의종류와수", "1주당신주배정주식수")),
    "split": (_split, (r"1주당(액면)?가액\(원\)",)),
    "dividend": (_dividend, ("배당구분", "배당기준일")),
    "results_date": (_results_date, ("결산실적공시예정일",)),
    "investor_meeting": (_investor_meeting, ("일시(및장소)?", "(개최|실시)목적")),
}


def _audit(blocks: list[Block]) -> Terms | None:
    """The worse of this year's consolidated and separate opinions. Last year's stands in the next column."""
    tables = (table for table in blocks if not any("정정전" in map(label, row) for row in table))
    stated = (Form([row]).words("감사의견") or "" for table in tables for row in table)
    opinions = [found[0] for each in stated if (found := re.search("의견거절|부적정|한정|^적정", compact(each)))]
    return {"quote": max(opinions, key=lambda each: each != CLEAN_OPINION)} if opinions else None


def terms(form: str, blocks: list[Block]) -> Terms | None:
    if form == "audit":
        return _audit(blocks)
    read, labels = _READERS[form]
    at = main_table(blocks, *labels)
    if at is None:
        return None
    # A share issue's form goes on in further tables.
    tables = blocks[at:] if form in ("new_shares", "convertible") else blocks[at : at + 1]
    return read(Form([row for table in tables for row in table]))
