"""Invented forms in the real ones' shapes: each figure is read as stated, or left unknown."""

from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tasks.forms.reading import Reading, read
from tasks.forms.text import plain_text
from tests.support import forms
from tests.support.forms import page, table

CONTRACT, RELEASE = "단일판매ㆍ공급계약체결", "연결재무제표기준영업(잠정)실적(공정공시)"
STRUCTURE, REPORT = "매출액또는손익구조30%(대규모법인은15%)이상변동", "분기보고서 (2026.03)"
QUARTER = {"period_end": date(2026, 3, 31), "months": 3, "basis": "consolidated"}
YEAR = QUARTER | {"period_end": date(2025, 12, 31), "months": 12}
FIGURES = {"revenue_krw": 9000, "revenue_year_ago_krw": 6000, "operating_income_krw": -70}
FIGURES |= {"operating_income_year_ago_krw": 500, "net_income_krw": 40, "net_income_year_ago_krw": -30}
AMENDMENT = table(
    ("2. 정정관련 공시서류제출일", "2026-01-05"),
    ("3. 정정사유", "변경"),
    ("정정항목", "정정전", "정정후"),
    ("계약금액(원)", "1", "2"),
    ("매출액대비(%)", "3", "4"),
)


def reading(title, *parts, text=None, kind="body"):
    about = {"filed_on": date(2026, 5, 7), "filed_at": None, "code": "000010", "receipt_no": "1", "title": title}
    return read(about | {"text": text or plain_text(page(*parts)), "text_kind": kind})


def holds(row, **expected):
    assert {name: row.get(name) for name in expected} == expected


def kospi(amount="1,200,000,000", percent="12.50"):
    return table(
        ("2. 계약내역", "계약금액(원)", amount), ("최근매출액(원)", "9,600,000,000"), ("매출액대비(%)", percent)
    )


KOSDAQ = table(
    ("1. 판매ㆍ공급계약 내용", "검사 장비 | 2대"),
    ("2. 계약내역", "조건부 계약여부", "해당"),
    ("확정 계약금액", "1,000,000,000"),
    ("계약금액 총액(원)", "5,000,000,000"),
    ("최근 매출액(원)", "400,000,000"),
    ("매출액 대비(%)", "1,250.00"),
    ("3. 계약상대방", "가상상사"),
    ("- 최근 매출액(원)", "77,000,000,000"),
    ("5. 계약기간", "시작일", "2026-05-07"),
    ("종료일", "2028년 1월 31일"),
)


@pytest.mark.parametrize(
    ("form", "title", "amount", "percent"),
    [
        (kospi(), CONTRACT, 1_200_000_000, 12.5),
        (KOSDAQ, CONTRACT, 5_000_000_000, 1250),
        (table(("틀", kospi())), CONTRACT, 1_200_000_000, 12.5),
        (kospi(percent="12.50" + table(("주", "1"))), CONTRACT, 1_200_000_000, 12.5),
        (kospi("-", "-"), CONTRACT, None, None),
        (kospi("USD 1,200", "2.5% 이상"), CONTRACT, None, None),
        (kospi(percent="125.0"), CONTRACT, None, None),
        (kospi(), f"{CONTRACT}(자회사의 주요경영사항)", 1_200_000_000, None),
        (AMENDMENT + kospi(), f"[기재정정]{CONTRACT}", 1_200_000_000, 12.5),
    ],
    ids=["kospi", "kosdaq", "framed", "nested", "withheld", "in words", "contradicted", "subsidiary", "amended"],
)
def test_a_contracts_size_is_read_from_its_form_or_left_empty(form, title, amount, percent):
    holds(reading(title, form).terms, amount_krw=amount, size_pct=percent)


def test_a_contract_has_its_term_and_customer_and_an_amendment_names_its_original():
    terms = reading(f"[기재정정]{CONTRACT}", AMENDMENT, KOSDAQ).terms
    holds(terms, customer="가상상사", quote="검사 장비 / 2대", amends_on=date(2026, 1, 5))
    holds(terms, starts_on=date(2026, 5, 7), ends_on=date(2028, 1, 31))
    assert reading(f"[기재정정]{CONTRACT}", KOSDAQ) == reading(CONTRACT, table(("해지금액(원)", "1,000"))) == Reading()


def bond(shares):
    return table(
        ("1. 사채의 종류", "회차", "3", "종류", "사모 전환사채"),
        ("2. 사채의 권면(전자등록)총액 (원)", "5,000,000,000"),
        ("9. 전환에 관한 사항", "전환비율 (%)", "100"),
        ("전환가액 (원/주)", "2,000"),
        ("전환에 따라 발행할 주식", "종류", "보통주"),
        ("주식수", shares),
        ("주식총수 대비 비율(%)", "20.0"),
        ("전환청구기간", "시작일", "2027.05.20"),
    ) + table(("기발행주식 총수(주) (C)", "10,000,000"))


def split(after):
    return table(
        ("1. 주식분할 내용", "구분", "분할 전", "분할 후"),
        ("1주당 가액(원)", "500", "100"),
        ("발행주식총수", "보통주식(주)", "1,000", after),
        ("매매거래정지기간", "시작일", "2026-07-07"),
        ("종료일", "2026-07-24"),
        ("신주권상장예정일", "2026-07-27"),
    )


BONUS = table(
    ("1. 신주의 종류와 수", "보통주식 (주)", "490"),
    ("3. 증자전 발행주식총수", "보통주식 (주)", "1,000"),
    ("4. 신주배정기준일", "2026 년 05월 27일"),
    ("5. 1주당 신주배정 주식수", "보통주식 (주)", "0.5"),
)
BUYBACK = table(
    ("1. 취득예정주식(주)", "보통주식", "1,000"),
    ("기타주식", "200"),
    ("2. 취득예정금액(원)", "보통주식", "57,000,000"),
    ("기타주식", "-"),
    ("3. 취득예상기간", "시작일", "2026년 05월 08일"),
    ("종료일", "2026년 08월 07일"),
)
DIVIDEND = table(
    ("1. 배당구분", "분기배당"), ("3. 1주당 배당금(원)", "보통주식", "400"), ("6. 배당기준일", "2026-05-31")
)
MEETING = table(("1. 일시 및 장소", "일시", "2026-05-11", "15:45"), ("3. 개최목적", "1분기 경영실적 발표"))


@pytest.mark.parametrize(
    ("title", "form", "expected"),
    [
        ("유상증자결정", forms.new_shares(12.5), {"shares": 125_000, "size_pct": 12.5}),
        ("전환사채권발행결정", bond("2,500,000"), {"size_pct": 25, "price_krw": 2000, "starts_on": date(2027, 5, 20)}),
        ("전환사채권발행결정", bond("250,000"), {"size_pct": None, "price_krw": None, "amount_krw": 5 * 10**9}),
        ("무상증자결정", BONUS, {"ratio": 1.5, "record_on": date(2026, 5, 27)}),
        ("무상증자결정", BONUS.replace("0.5", "0.05"), {"ratio": None}),
        ("자기주식취득결정", BUYBACK, {"shares": 1200, "amount_krw": 57_000_000, "ends_on": date(2026, 8, 7)}),
        ("주식분할결정", split("5,000"), {"ratio": 5, "ends_on": date(2026, 7, 24), "listed_on": date(2026, 7, 27)}),
        ("주식분할결정", split("2,000"), {"ratio": None}),
        ("현금ㆍ현물배당결정", DIVIDEND, {"price_krw": 400, "record_on": date(2026, 5, 31)}),
        ("결산실적공시예고", table(("3. 결산실적 공시예정일", "2026-05-14")), {"starts_on": date(2026, 5, 14)}),
        ("기업설명회(IR)개최", MEETING, {"starts_on": date(2026, 5, 11), "quote": "1분기 경영실적 발표"}),
    ],
    ids=lambda each: None if isinstance(each, dict) else "",
)
def test_terms_are_read_unless_the_forms_own_arithmetic_contradicts_them(title, form, expected):
    holds(reading(title, form).terms, **expected)


@pytest.mark.parametrize(
    ("title", "write", "period"),
    [
        (RELEASE, forms.preliminary, QUARTER),
        ("[기재정정]영업(잠정)실적(공정공시)", forms.preliminary, QUARTER | {"basis": "separate"}),
        (STRUCTURE, forms.structure_change, YEAR),
        (REPORT, forms.income_statement, QUARTER),
        ("사업보고서 (2025.12)", forms.income_statement, YEAR | {"basis": "separate"}),
    ],
)
def test_results_have_their_period_basis_unit_and_year_ago_figures(title, write, period):
    form = write(period | FIGURES)
    in_millions = reading(
        title, AMENDMENT * ("정정" in title), form.replace(": 원", ": 백만원").replace(":원", ":백만원")
    )
    holds(in_millions.result, **period, **{name: value * 10**6 for name, value in FIGURES.items()})
    assert reading(title, form.replace(": 원", ": 천USD").replace(":원", ":USD")) == Reading()
    assert reading(f"{title}(자회사의 주요경영사항)", form) == reading(title, form, kind="extract") == Reading()


@pytest.mark.parametrize(
    ("second", "now", "year_ago"),
    [
        (("　비지배지분", "0", "7", "25", "9"), -480, 1325),
        (("　비지배지분", "-", "7", "25", "9"), None, 1325),
        (("　비지배지분", "　", "　", "　", "　"), None, None),
        (("기타포괄손익", "0", "7", "25", "9"), None, None),
    ],
)
def test_net_income_left_blank_is_the_sum_of_the_owners_and_the_minoritys_shares(second, now, year_ago):
    caption, _, _ = forms.income_statement(QUARTER | FIGURES).partition("</table>")
    statement = table(
        ("　", "제 9 기 1분기", "제 8 기 1분기"),
        ("3개월", "누적", "3개월", "누적"),
        ("영업이익(손실)", "(70)", "1", "500", "1"),
        ("분기순이익(손실)", "　", "　", "　", "　"),
        ("　지배기업 소유주지분", "(480)", "1", "1,300", "1"),
        second,
        ("총 포괄손익의 귀속", "　", "　", "　", "　"),
        ("　지배기업 소유주지분", "(620)", "1", "1,400", "1"),
        ("　비지배지분", "3", "1", "4", "1"),
    )
    result = reading(REPORT, caption, "</table>", statement).result
    holds(result, operating_income_krw=-70, net_income_krw=now, net_income_year_ago_krw=year_ago)


def test_a_releases_periods_may_stand_in_its_main_table():
    year_ago = "<tr><td>전년동기실적</td><td>2025-01-01</td><td>~</td><td>2025-03-31</td></tr>"
    form = forms.preliminary(QUARTER | FIGURES).replace("</table><table>", year_ago)
    holds(reading(RELEASE, form).result, **QUARTER, **FIGURES)


def test_the_real_release_and_amended_contract_give_their_figures(shared):
    def real(name, title):
        markup = (shared / f"texts/raw/dart_document/{name}.xml").read_text(encoding="utf-8")
        about = {"filed_on": date.fromisoformat(name[:8]), "filed_at": None, "code": "000010", "receipt_no": "1"}
        return read(about | {"title": title, "text": plain_text(markup), "text_kind": "body"})

    result = real("20240424800359_preliminary_earnings", RELEASE).result
    holds(result, period_end=date(2024, 3, 31), operating_income_krw=712_311 * 10**6)
    holds(result, operating_income_year_ago_krw=640_517 * 10**6, revenue_krw=10_795_789 * 10**6)
    terms = real("20230428801032_supply_contract_corrected", f"[기재정정]{CONTRACT}").terms
    holds(terms, amount_krw=1_163_713_702_160, size_pct=3.74, ends_on=None, amends_on=date(2020, 2, 18))


def older_release(heading, year_ago="6.49", previous="12.17"):
    return table(
        ("1. 연결실적내용", "단위 : 조원, %"),
        ("구분", "당기실적", "전기실적", "전기대비증감율(%)", "전년동기실적", "전년동기대비증감율(%)"),
        (heading, "(전기)", "(전년)"),
        ("영업이익", "당해실적", "20.07", previous, "64.9%", year_ago, "209.17"),
    )


@pytest.mark.parametrize("heading", ["('26.1분기)", "(2026.1Q)", "(1Q26)", "(2026년 1/4분기)", "(26.01.01~26.03.31)"])
def test_an_older_release_is_dated_by_its_heading(heading):
    holds(reading(RELEASE, older_release(heading)).result, **QUARTER, operating_income_krw=20_070 * 10**9)


@pytest.mark.parametrize("heading", ["(2026년 3월)", "(2026.3분기)", "(2025.4분기)", "(제5기)"])
def test_what_may_be_a_quarter_of_another_financial_year_is_no_result(heading):
    assert reading(RELEASE, older_release(heading)) == Reading()


def test_a_months_sales_are_no_result():
    dated = forms.preliminary(FIGURES | {"period_end": date(2026, 3, 31), "months": 1})
    for form in (dated, older_release("(2026년 4월)"), older_release("('26.4월)")):
        found = reading(RELEASE, form)
        assert (found.result, found.terms["form"]) == (None, "monthly_sales")


@pytest.mark.parametrize(
    ("whole", "alone", "opinion"),
    [("적정", "적정", "적정"), ("적정", "의견 거절", "의견거절"), ("부적정", "-", "부적정"), ("-", "-", None)],
)
def test_an_audit_report_gives_this_years_worse_opinion(whole, alone, opinion):
    heads = ("구분", "당해 사업연도", "직전 사업연도")
    parts = [table(heads, ("가. 감사의견", whole, "한정")), table(heads, ("- 감사의견", alone, "한정"))]
    changed = table(("정정항목", "정정전", "정정후"), ("감사의견", "한정", "적정"))
    assert (reading("감사보고서제출", changed, *parts).terms or {}).get("quote") == opinion
    assert reading("감사보고서제출(자회사의 주요경영사항)", *parts) == Reading()


def test_a_result_that_its_own_form_contradicts_is_unknown():
    holds(
        reading(RELEASE, older_release("(1Q26)", "64.9")).result,
        operating_income_krw=20_070 * 10**9,
        operating_income_year_ago_krw=None,
    )
    assert reading(RELEASE, older_release("(1Q26)", "64.9", "1.2")) == Reading()
    changed = forms.structure_change(YEAR | FIGURES).replace("3,000", "300")
    holds(reading(STRUCTURE, changed).result, revenue_krw=None, operating_income_krw=-70)
    statement = forms.income_statement(QUARTER | FIGURES)
    unsigned = statement.replace("영업이익(손실)", "영업손실")
    holds(reading(REPORT, unsigned).result, operating_income_krw=-70, operating_income_year_ago_krw=None)
    assert reading("분기보고서 (2025.09)", statement) == Reading()


SAMPLES = [
    (title, plain_text(page(form)))
    for title, form in (
        (CONTRACT, KOSDAQ),
        ("전환사채권발행결정", bond("2,500,000")),
        ("주식분할결정", split("5,000")),
        (RELEASE, forms.preliminary(QUARTER | FIGURES)),
        (RELEASE, older_release("(1Q26)")),
        (STRUCTURE, forms.structure_change(YEAR | FIGURES)),
        (REPORT, forms.income_statement(QUARTER | FIGURES)),
    )
]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.sampled_from(SAMPLES), st.integers(0, 500), st.integers(0, 500), st.sampled_from(["", "0", "|", "\n", "\n\n"])
)
def test_a_damaged_text_never_stops_a_run(sample, start, length, put):
    title, text = sample
    assert isinstance(reading(title, text=f" {text[:start]}{put}{text[start + length :]}"), Reading)
