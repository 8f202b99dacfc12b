"""KIND, the exchange's own site for filings: one company's, each with its time, and their texts.

Evidence: public clients, undated.
"""

from datetime import date, datetime

from bs4 import BeautifulSoup, Tag

from schemas.calendar import SEOUL
from schemas.tables.korea import KIND_PREFIX
from tasks.forms.text import plain_text
from tasks.quality.same_filing import is_kinds
from tasks.sources.adapters.filing_lists import PAGE, filing, found_in, number_among, text_of, whole_list
from tasks.sources.reading import Json
from tasks.sources.services import KIND
from tasks.sources.session import Session
from tasks.sources.web import SourceError

_SITE = "https://kind.krx.co.kr"


def _title(link: Tag) -> str:
    """The link's text may be cut short, and its attribute may lack the tag of an amendment."""
    shown = text_of(link)
    whole = str(link.get("title") or shown).replace("[연결포함]", "")
    is_amendment = "[정정]" in shown and not whole.startswith("[정정]")
    return "[정정]" * is_amendment + whole


def filings(session: Session, code: str, name: str, first: date, last: date) -> list[Json]:
    def ask(page: int) -> bytes:
        form = {"method": "searchDisclosureByCorpSub", "forward": "searchdisclosurebycorp_sub"}
        form |= {"searchCodeType": "number", "searchCorpName": code, "repIsuSrtCd": f"A{code}"}
        form |= {"fromDate": str(first), "toDate": str(last), "reportNm": "", "lastReport": ""}
        form |= {"currentPageSize": str(PAGE), "pageIndex": str(page), "orderMode": "1", "orderStat": "D"}
        return session.web.get(KIND, f"{_SITE}/disclosure/searchdisclosurebycorp.do", form=form, html=True)

    def read(line: Tag) -> Json:
        _, when, company, title, *_ = line.find_all("td")
        # A foreign company's id is not its code.
        if found_in(company, r"companysummary_open\('(\w+)'", "company")[1] != code[:5] and text_of(company) != name:
            raise SourceError("another company's filings")
        number = found_in(title, r"openDisclsViewer\('(\d{14})'", "receipt number")[1]
        filed_at = datetime.strptime(text_of(when), "%Y-%m-%d %H:%M").replace(tzinfo=SEOUL)
        return filing(code, KIND_PREFIX + number, _title(title.find_all("a")[0]), filed_at.date(), filed_at)

    counted, empty = r"전체 ?([\d,]+) ?건", "조회된 결과값이 없습니다"
    return whole_list(ask, read, counted=counted, empty=empty, first=first, last=last)


def text(session: Session, wanted: Json) -> str:
    def viewer(**query: str) -> str:
        return session.web.get(KIND, f"{_SITE}/common/disclsviewer.do", query, html=True).decode()

    number, day = wanted["receipt_no"], wanted["filed_on"]
    if not is_kinds(wanted):
        number = number_among(filings(session, wanted["code"], wanted["name"], day, day), wanted)
    versions = BeautifulSoup(viewer(method="search", acptno=number.removeprefix(KIND_PREFIX)), "html.parser")
    # The selected version is this filing's own. The others are its amendments.
    document = found_in(versions.select_one("#mainDoc option[selected]"), r"(\d{14})\|", "document")[1]
    contents = viewer(method="searchContents", docNo=document)
    path = found_in(contents, r"setPath\('[^']*',\s*'https?://kind\.krx\.co\.kr(/external/[\w/.]+)'", "path")[1]
    return plain_text(session.web.get(KIND, _SITE + path, html=True).decode())
