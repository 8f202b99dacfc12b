"""Results: their comparisons, their age, and what is left in doubt."""

from datetime import date

import pytest

from schemas.calendar import in_seoul
from schemas.facts import EOK
from schemas.rules import DEFAULT
from schemas.tables.earnings import EARNINGS
from tasks.features.results import doubt_about, in_order, read_result, unread_results
from tasks.features.statements import read_statements
from tests.support.features import TODAY, ago, as_row, filing, quarters

SINCE, PRELIMINARY, REPORT = ago(20), "영업(잠정)실적(공정공시)", "분기보고서 (2026.03)"


def past(*incomes, **every):
    """Statements up to the quarter before, in 억."""
    return quarters([*(each * EOK for each in incomes), ...], revenue_krw=1000 * EOK, **every)


PAST = past(70, 80, 90, 100, 100, 100, 100)


def release(income, consensus=None, days_ago=1, *, revenue=1100, before=None, **changes):
    amounts = {"operating_income": income, "operating_income_consensus": consensus, "revenue": revenue}
    amounts["operating_income_year_ago"] = before
    row = dict.fromkeys(EARNINGS.column_names) | {f"{name}_krw": each and each * EOK for name, each in amounts.items()}
    row |= {"filed_on": ago(days_ago), "filed_at": in_seoul(ago(days_ago), 15), "receipt_no": f"{days_ago:014}"}
    row |= {"title": PRELIMINARY, "period_end": date(2026, 3, 31), "months": 3, "basis": "consolidated"}
    return as_row(**row | changes)


def titled(title, days_ago):
    return filing("earnings", days_ago)._replace(title=title)


def read(*releases, statements=PAST, filings=(), searched=True):
    return read_result(statements, in_order(releases), filings, lambda _: searched, TODAY, DEFAULT.material)


@pytest.mark.parametrize(
    ("income", "consensus", "label", "words", "doubt"),
    [
        (130, None, "A", "130억, 전년 동기 대비 +30.00%, 매출 1,100억 (+10.00%)", None),
        (130, 200, "A", "컨센서스 200억 대비 -35.00% 하회", None),
        (110, 100, "B", "컨센서스 100억 대비 +10.00% 상회", None),
        (109, 100, "D", "+9.00%, 매출", None),
        (108, 120, "하회", "-10.00% 하회", None),
        (90, 100, "악재", "-10.00% 하회", None),
        (90, 50, "D", "상회", None),
        (90, None, "D", "-10.00%", "이익 감소, 컨센서스 미확인"),
        (70, 50, "악재", "-30.00%", None),
        (-20, 30, "악재", "-20억, 전년 동기 100억, 적자전환, 컨센서스 30억 하회", None),
    ],
)
def test_results_are_news_in_both_directions(income, consensus, label, words, doubt):
    result = read(release(income, consensus))
    item = result.as_item(SINCE)
    assert (item.label, doubt_about(result, [], SINCE)) == (label, doubt)
    assert words in item.text


def test_a_repeat_keeps_the_first_releases_date_and_consensus():
    item = read(release(150, 100, 9), release(151, 160, 0, title=REPORT, basis="unstated")).as_item(SINCE)
    assert (item.published_on, item.known_at, item.beat) == (ago(9), in_seoul(ago(9), 15), True)
    assert item.text.startswith("2026.03 분기 연결 영업이익 151억")


@pytest.mark.parametrize(
    ("title", "revenue", "filed_on", "income"),
    [(REPORT, 1000, None, 152), (REPORT, 1000, ago(1), 145), (REPORT, 3000, None, 145), (PRELIMINARY, 1000, None, 145)],
)
def test_the_companys_report_overrules_only_a_vendors_undated_copy_of_it(title, revenue, filed_on, income):
    statements = quarters([100 * EOK] * 7 + [145 * EOK], revenue_krw=1000 * EOK, filed_on=filed_on)
    result = read(release(152, revenue=revenue, title=title), statements=statements)
    assert result.comparison.income_krw == income * EOK


def test_a_correction_that_turns_the_news_is_news_again_but_no_younger():
    item = read(release(150, days_ago=25), release(50, title=f"[기재정정]{PRELIMINARY}")).as_item(SINCE)
    assert (item.bad, item.seen_on, item.published_on) == (True, ago(1), ago(25))
    assert "정정 영업이익 50억" in item.text


def test_the_parents_own_figures_meet_neither_the_groups_past_nor_its_consensus():
    alone = release(40, 150, 5, basis="separate")
    assert read(alone).comparison.text == "영업이익 40억, 전년 동기 미확인, 매출 1,100억"
    assert doubt_about(read(alone), [], SINCE) == "전년 동기 실적 미확인"
    both = read(alone, release(150)).as_item(SINCE)
    assert (both.grade, both.published_on) == ("A", ago(5))


def test_a_groups_report_is_not_set_against_its_parents_statements():
    parent = past(70, 80, 90, 100, 100, basis="separate")
    report = release(50, title=REPORT, basis="unstated")
    assert read(report, statements=parent).comparison.tone == "bad"
    earlier = release(120, None, 40, revenue=1500, basis="unstated", period_end=date(2025, 12, 31))
    assert (
        read(earlier, report, statements=parent)
        .as_item(SINCE)
        .text.startswith("2026.03 분기 연결 영업이익 50억, 전년 동기 미확인")
    )


def test_a_filings_own_year_ago_column_is_the_comparison_and_a_year_gives_its_last_quarter():
    assert read(release(150, before=300)).comparison.tone == "bad"
    assert read(release(150, before=300), statements=[]).comparison.tone == "bad"
    assert read(release(450, 400, revenue=4100, months=12)).comparison.text == read(release(150)).comparison.text
    assert read(release(450, months=12), statements=past(100, 100)).comparison.statements.latest.period_end.year == 2025


def test_revenue_that_is_no_revenue_is_not_printed_and_on_another_scale_not_compared():
    assert "매출" not in read(release(150, revenue=149)).comparison.text
    assert read(release(150, revenue=4000)).comparison.text.endswith("매출 4,000억")
    assert read(release(-50, revenue=-3000)).release is None


def test_a_report_of_zeros_does_not_replace_the_release_before_it():
    assert read(release(150, days_ago=5), release(0, revenue=0)).comparison.income_krw == 150 * EOK


@pytest.mark.parametrize(
    ("incomes", "lasts"),
    [((70, 80, 100, 100, 100, 100, 100), True), ((70, 100, 100, 100, 100, 100, 100), False), ((100,) * 4, None)],
)
def test_results_last_if_three_of_four_quarters_grew(incomes, lasts):
    assert read(release(150), statements=past(*incomes)).as_item(SINCE).lasting is lasts


@pytest.mark.parametrize(
    ("titles", "filed_on", "searched", "released", "grade"),
    [
        ({2: "분기보고서(일반법인)(2026.03)"}, None, True, ago(2), "A"),
        ({20: PRELIMINARY, 2: REPORT}, ago(2), True, ago(20), "A"),
        ({21: PRELIMINARY, 2: REPORT}, ago(2), True, ago(21), "D"),
        ({25: "사업보고서 (2025.12)", 2: REPORT}, None, True, ago(2), "A"),
        ({2: REPORT}, ago(2), False, None, "A"),
    ],
)
def test_a_statement_is_as_old_as_its_first_release_if_that_is_known(titles, filed_on, searched, released, grade):
    statements = quarters([100, 1, 1, 1, 130], filed_on=filed_on)
    filings = [titled(title, days) for days, title in titles.items()]
    item = read(statements=statements, filings=filings, searched=searched).as_item(SINCE)
    assert (item.published_on, item.grade) == (released, grade)


def test_a_release_whose_figures_were_not_read_is_a_doubt():
    filings = [titled("사업보고서 (2025.12)", 25), titled(PRELIMINARY, 1)]
    assert doubt_about(None, unread_results(filings, read_statements(PAST, TODAY)), SINCE) == (
        "05-13 실적 공시의 수치 미확인"
    )
    assert not unread_results(filings, read_statements(PAST, TODAY, [release(150)]))
