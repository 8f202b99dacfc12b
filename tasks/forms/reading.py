"""Which filings are worth reading, and the rows that a text gives."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any

from schemas.tables.filing_texts import FORMS
from tasks.forms import extracts, releases, reports, terms
from tasks.forms.cells import dates_in
from tasks.forms.text import blocks_of, compact

Filing = Mapping[str, Any]

PERIODIC = "periodic"
RESULTS = ("preliminary", "structure_change", PERIODIC)
# The first match wins. A licence deal is announced in free text, and has no form.
_TITLES = (
    (None, r"첨부정정|철회|취소|해지|조회공시|풍문|매매거래정지"),
    ("contract", r"단일판매"),
    (None, r"종속회사|자회사"),
    ("preliminary", r"\(잠정\)실적"),
    ("structure_change", r"매출액또는손익구조"),
    (PERIODIC, r"^(\[\w+\])*(분기|반기|사업)보고서\("),
    ("new_shares", r"유무?상증자결정"),
    ("convertible", r"(전환|신주인수권부)사채권?발행결정"),
    ("buyback", r"자기주식취득(신탁계약체결)?결정"),
    ("bonus_issue", r"무상증자결정"),
    ("split", r"주식(분할|병합)결정"),
    ("dividend", r"현물배당결정"),
    ("results_date", r"결산실적공시예고"),
    ("investor_meeting", r"기업설명회"),
    ("audit", r"감사보고서제출(?!.*(지연|기한))"),
)
_AMENDED = r"\[(기재정정|정정|발행조건확정|연장결정|변경등록)\]"
_SUBSIDIARY = r"(자회사|종속회사)인.{0,60}의주요경영사항"
_SIZED = ("contract", "dilution")


def form_of(title: str) -> str | None:
    return next((form for form, pattern in _TITLES if re.search(pattern, compact(title))), None)


def is_amendment(title: str) -> bool:
    return bool(re.search(_AMENDED, title))


def has_size(filing: Filing) -> bool:
    return filing["kind"] in _SIZED and form_of(filing["title"]) is not None


@dataclass(frozen=True)
class Reading:
    """Rows of `filing_terms` and `earnings`. Neither, if the text could not be read."""

    terms: Filing | None = None
    result: Filing | None = None

    def sized(self, filing: Filing) -> Filing:
        """The row of `filings`, with any size that it lacked."""
        if not self.terms or not has_size(filing):
            return filing
        columns = ("size_pct", "amount_krw") if filing["kind"] == "contract" else ("size_pct",)
        return {**filing, **{name: self.terms.get(name) for name in columns if filing[name] is None}}


def _amended_day(text: str) -> date | None:
    found = re.search(r"공시서류(?:의 ?최초)? ?제출일(.*\n?.*)", text)
    return next(iter(dates_in(found[1].replace("\n", ";"))), None) if found else None


def _result(form: str, row: Filing) -> releases.Result | None:
    blocks = blocks_of(row["text"])
    if form == PERIODIC:
        return reports.headline(blocks, row["title"])
    if form == "preliminary":
        return releases.preliminary(blocks, row["title"], row["filed_on"])
    return releases.structure_change(blocks)


def _terms(form: str, row: Filing) -> terms.Terms | None:
    text = row["text"]
    found = terms.terms(form, blocks_of(text)) if row["text_kind"] == "body" else extracts.terms(form, text)
    if found is None or not is_amendment(row["title"]):
        return found
    # Without its day, an amendment would pass for a second event.
    return found | {"amends_on": day} if (day := _amended_day(text)) else None


def read(row: Filing) -> Reading:
    """`row` is one of `filing_texts`. An extract's results are not read: it names neither basis nor year-ago figure."""
    form, about = form_of(row["title"]), {name: row[name] for name in ("filed_on", "filed_at", "code", "receipt_no")}
    is_own = not re.search("자회사|종속회사", row["title"]) and not re.search(_SUBSIDIARY, compact(row["text"][:300]))
    if form in FORMS and (is_own or form == "contract") and (found := _terms(form, row)):
        # A subsidiary's contract may be measured against the subsidiary's own revenue.
        return Reading(terms=about | {"form": form} | found | ({} if is_own else {"size_pct": None}))
    result = _result(form, row) if form in RESULTS and is_own and row["text_kind"] == "body" else None
    if result and result["period_end"] <= row["filed_on"]:
        return Reading(result=about | {"title": row["title"]} | result)
    is_monthly = form == "preliminary" and releases.is_monthly(blocks_of(row["text"]))
    return Reading(terms=about | {"form": "monthly_sales"}) if is_monthly else Reading()
