"""DART's public site, which needs no key: one company's filings, with no times, and their texts.

Evidence: public clients; the search was in use in 2026-10.
"""

import re
from datetime import date

from bs4 import BeautifulSoup, Tag

from tasks.forms.reading import PERIODIC, form_of
from tasks.forms.reports import income_statement
from tasks.forms.text import compact, plain_text
from tasks.quality.same_filing import is_kinds
from tasks.sources.adapters.filing_lists import PAGE, filing, found_in, number_among, text_of, whole_list
from tasks.sources.reading import Json, day_of
from tasks.sources.services import DART_SITE
from tasks.sources.session import Session
from tasks.sources.web import SourceError

_SITE = "https://dart.fss.or.kr"
_PART = ("rcpNo", "dcmNo", "eleId", "offset", "length", "dtd")


def _page(session: Session, path: str, **query: str) -> bytes:
    return session.web.get(DART_SITE, _SITE + path, query, html=True)


def _stock_code(session: Session, company: str) -> str:
    profile = BeautifulSoup(_page(session, "/dsae001/selectPopup.ax", selectKey=company).decode(), "html.parser")
    return found_in(text_of(profile), r"종목코드 ?(\w{6})", "stock code")[1]


def filings(session: Session, code: str, name: str, first: date, last: date, types: tuple[str, ...] = ()) -> list[Json]:
    companies: dict[str, str] = {}

    def ask(page: int) -> bytes:
        # Without `finalReport`, so that an amended filing is still listed on its own day.
        form = {"option": "corp", "textCrpNm": code, "startDate": f"{first:%Y%m%d}", "endDate": f"{last:%Y%m%d}"}
        form |= {"currentPage": str(page), "maxResults": str(PAGE), "maxLinks": "10", "sort": "date", "series": "desc"}
        sent = {**form, "publicType": list(types)}
        return session.web.get(DART_SITE, f"{_SITE}/dsab007/detailSearch.ax", form=sent, html=True)

    def read(line: Tag) -> Json:
        _, company, title, _, when, *_ = line.find_all("td")
        companies[found_in(company, r"openCorpInfoNew\('(\d{8})'", "company")[1]] = text_of(company.find_all("a")[0])
        number = found_in(title, r"rcpNo=(\d{14})", "receipt number")[1]
        return filing(code, number, text_of(title.find_all("a")[0]), day_of(text_of(when).replace(".", "")))

    counted, empty = r"\[총 ?([\d,]+)건\]", "조회 결과가 없습니다"
    rows = whole_list(ask, read, counted=counted, empty=empty, first=first, last=last)
    # The list shows no code, and DART's name for a company need not be the exchange's: 현대자동차, 현대차.
    if any(called != name and _stock_code(session, company) != code for company, called in companies.items()):
        raise SourceError("another company's filings")
    return rows


def periodic_reports(session: Session, code: str, name: str, first: date, last: date) -> list[Json]:
    return filings(session, code, name, first, last, ("A001", "A002", "A003"))


def _parts(viewer: str, heading: str) -> list[dict[str, str]]:
    """Those in the table of contents that have such a heading."""
    nodes = re.findall(r"\['text'\] = \"[^\"]*\";.*?\['dtd'\] = \"[^\"]*\"", viewer, re.DOTALL)
    fields = (dict(re.findall(r"\['(\w+)'\] = \"([^\"]*)\"", node)) for node in nodes)
    return [{name: each[name] for name in _PART} for each in fields if re.fullmatch(heading, compact(each["text"]))]


def _only_part(viewer: str) -> dict[str, str]:
    only = found_in(viewer, r"viewDoc\(" + r",\s*".join([r'"([\w.]*)"'] * len(_PART)), "document")
    return dict(zip(_PART, only.groups(), strict=True))


def text(session: Session, wanted: Json) -> str:
    number, day = wanted["receipt_no"], wanted["filed_on"]
    if is_kinds(wanted):
        number = number_among(filings(session, wanted["code"], wanted["name"], day, day), wanted)
    viewer = _page(session, "/dsaf001/main.do", rcpNo=number).decode()

    def read(part: dict[str, str]) -> str:
        if part["rcpNo"] != number:
            raise SourceError("another filing's document")
        page = _page(session, "/report/viewer.do", **part)
        return plain_text(page.decode("cp949" if part["dtd"] == "HTML" else "utf-8"))

    if form_of(wanted["title"]) == PERIODIC:
        statements = (income_statement(read(part)) for part in _parts(viewer, r"\d\.(연결)?재무제표"))
        return next(filter(None, statements), "")
    # A decision follows its cover and any note of amendment. The exchange's forms are of one part.
    if decision := _parts(viewer, "(?!주요사항보고서).*결정")[:1]:
        return "\n\n".join(map(read, [*_parts(viewer, "정정신고.*")[:1], *decision]))
    return read(_only_part(viewer))
