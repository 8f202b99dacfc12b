"""The sizes of contracts, and filings over a long span."""

import pytest

from schemas.calendar import in_seoul
from schemas.tables.korea import FILINGS
from tasks.sources.adapters import dart_contracts
from tasks.sources.plans import filings
from tasks.sources.web import SourceError
from tests.sources.helpers import as_set, assert_holds_what_was_served
from tests.support import providers_dart
from tests.support.providers_data import CALENDAR, compact
from tests.support.providers_market import DAY, POOL

TITLE = "단일판매ㆍ공급계약체결"
SIGNED_ON = CALENDAR.shift(DAY, -5)
SIZE = (6_300_000_000, 31.5)


def kospi_form(amount="1,200,000,000", revenue="9,600,000,000", percent="12.50"):
    return [("2. 계약내역", "계약금액(원)", amount), ("최근매출액(원)", revenue), ("매출액대비(%)", percent)]


KOSDAQ_FORM = [
    ("2. 계약내역", "조건부 계약여부", "해당"),
    ("확정 계약금액", "1,000,000,000"),
    ("조건부 계약금액", "4,000,000,000"),
    ("계약금액 총액(원)", "5,000,000,000"),
    ("최근 매출액(원)", "400,000,000"),
    ("매출액 대비(%)", "1,250.00"),
    ("3. 계약상대방", "가상상사"),
    ("- 최근 매출액(원)", "77,000,000,000"),
    ("계약금액은 부가세를 뺀 3억원",),
]


@pytest.mark.parametrize(
    ("rows", "title", "size"),
    [
        (kospi_form(), TITLE, (1_200_000_000, 12.5)),
        (KOSDAQ_FORM, TITLE, (5_000_000_000, 1250)),
        (kospi_form("-", percent="-"), TITLE, (None, None)),
        (kospi_form("-", percent="2.5% 이상"), TITLE, (None, None)),
        (kospi_form(percent="125.0"), TITLE, (1_200_000_000, None)),
        (kospi_form(), f"{TITLE}(자회사의 주요경영사항)", (1_200_000_000, None)),
    ],
    ids=["kospi", "kosdaq", "withheld", "in words", "contradicted", "subsidiary"],
)
def test_a_contracts_size_is_read_from_its_form_or_left_empty(serve, connect, rows, title, size):
    serve("opendart.*/document.xml", lambda _: providers_dart.form(*rows))
    assert tuple(dart_contracts.size(connect("dart"), "1", title).values()) == size


def test_another_form_is_a_failure_and_not_a_withheld_size(serve, connect):
    serve("opendart.*/document.xml", lambda _: providers_dart.form(("해지금액(원)", "1,000")))
    with pytest.raises(SourceError, match="not the form"):
        dart_contracts.size(connect("dart"), "1", TITLE)


def sizes(session, cutoff):
    rows = session.lake().history.as_of(cutoff).table(FILINGS, SIGNED_ON, SIGNED_ON)
    return {size[1:] for size in as_set(rows, ["kind", "amount_krw", "size_pct"]) if size[0] == "contract"}


def test_an_older_contract_is_sized_once_when_its_stock_joins_the_pool(providers, connect):
    session = connect("dart")
    assert filings.filings(session, DAY, DAY) == [] and sizes(session, providers.now) == {(None, None)}
    for fault in ("empty", "html", "error", "broken", "not ready"):
        providers.faults["dart.document"] = fault
        [gap] = filings.contract_sizes(connect("dart"), DAY, DAY, POOL)
        assert gap.text == "계약 규모 수집 실패: 가상개전자"
    providers.faults = {}
    providers.requests.clear()
    assert filings.contract_sizes(session, DAY, DAY, POOL) == filings.contract_sizes(session, DAY, DAY, POOL) == []
    assert sizes(session, providers.now) == {SIZE} and len(providers.requests) == 1


def test_a_backfill_that_fails_late_keeps_its_earlier_filings_and_resumes_with_sizes_known_from_their_filing(
    providers, connect, serve, tables
):
    def up_to_september(request):
        return {"status": "900"} if request.query["end_de"] > "20261000" else providers_dart.filings(request)

    first = CALENDAR.shift(DAY, -45)
    serve("opendart.*/list.json", up_to_september)
    session = connect("dart")
    assert filings.filings(session, first, DAY)
    kept_to = max(session.held(FILINGS)["filed_on"].to_pylist())
    serve("opendart.*/list.json", providers_dart.filings)
    providers.requests.clear()
    assert filings.filings(session, first, DAY) == []
    assert min(request.query["bgn_de"] for request in providers.asked("own")) == compact(kept_to)
    assert_holds_what_was_served(session, tables, "filings", CALENDAR.shift(first, -60), columns=["receipt_no"])
    assert sizes(session, in_seoul(CALENDAR.shift(SIGNED_ON, 1), 7)) == {SIZE}
