from collections import namedtuple
from datetime import date

import pytest

from schemas.rules import DEFAULT
from schemas.tables.filing_texts import FILING_TERMS
from schemas.tables.korea import FILINGS
from tasks.features.material import aged, by_weight, filed_items, weightiest
from tasks.features.published import Published
from tests.support.features import DAYS, TODAY, ago, bars, filing, market_at, series
from tests.support.lake import put

RULES = DEFAULT.material


def catalyst(published_on, closes=(10_000,) * 70, *, at_peak=False, index_pct=0):
    item = Published("공시", "계약", published_on, published_on or TODAY, "A")
    return aged(item, series(bars(closes)), DAYS, at_peak, lambda _: index_pct, RULES)


def headline(title):
    return Published("뉴스", title, TODAY, TODAY, "C")


def published(filings=(), news=(), terms=()):
    return by_weight([*filed_items(filings, terms, ago(20), RULES), *news], ago(20))


@pytest.mark.parametrize(("age", "freshness"), [(0, "Fresh"), (5, "Fresh"), (6, "Aging"), (20, "Aging"), (21, "Stale")])
def test_freshness_counts_trading_days(age, freshness):
    found = catalyst(ago(age))
    assert (found.freshness_days, found.freshness) == (age, freshness)


def test_a_weekends_news_ages_from_monday_and_tomorrows_is_new():
    assert catalyst(date(2026, 5, 9)).freshness_days == 3
    assert catalyst(date(2026, 5, 15)).freshness_days == 0


def test_a_short_history_makes_no_old_item_fresh():
    found = catalyst(ago(30), [10_000] * 3)
    assert (found.freshness_days, found.freshness, found.priced_in) == (30, "Stale", None)


def test_no_date_or_no_index_is_unknown():
    assert (catalyst(None).freshness, catalyst(None).priced_in) == (None, None)
    assert catalyst(ago(1), index_pct=None).priced_in is None


@pytest.mark.parametrize(
    ("close", "index_pct", "at_peak", "priced_in"),
    [
        (13_000, 0, False, "yes"),
        (12_990, 0, False, "partial"),
        (13_230, 2.3, False, "yes"),
        (11_500, 0, True, "yes"),
        (11_490, 0, True, "partial"),
        (11_000, 0, False, "partial"),
        (11_000, 0.1, False, "no"),
    ],
)
def test_priced_in_is_the_excess_since_five_days_before_publication(close, index_pct, at_peak, priced_in):
    closes = [5000] * 30 + [10_000] + [close] * 8
    assert catalyst(ago(3), closes, at_peak=at_peak, index_pct=index_pct).priced_in == priced_in


@pytest.mark.parametrize(
    ("kind", "size_pct", "grade", "reaches_revenue"),
    [
        ("contract", 30, "S", True),
        ("contract", 29.9, "A", True),
        ("contract", 10, "A", True),
        ("contract", 9.9, "B", None),
        ("contract", None, "C", None),
        ("approval", None, "B", None),
        ("policy", None, "B", None),
        ("mou", None, "C", None),
    ],
)
def test_a_filing_is_graded_by_its_kind_and_size(kind, size_pct, grade, reaches_revenue):
    [item] = published([filing(kind, 1, size_pct)])
    assert (item.grade, item.reaches_revenue, item.lasting, item.bad) == (grade, reaches_revenue, None, False)


def test_a_contract_lasts_if_its_term_as_amended_is_a_year():
    Terms = namedtuple("Terms", FILING_TERMS.column_names, defaults=[None] * len(FILING_TERMS.columns))
    row = filing("contract", 3, 12)
    year = Terms(row.filed_on, receipt_no=row.receipt_no, form="contract", customer="가상조선", amount_krw=10**10)
    year = year._replace(starts_on=date(2026, 6, 1), ends_on=date(2027, 5, 31))
    shorter = year._replace(filed_on=TODAY, receipt_no="2", amends_on=row.filed_on, ends_on=date(2027, 5, 30))
    [item] = published([row], terms=[year])
    assert (item.lasting, item.text) == (
        True,
        "contract 공시 (100억, 매출 대비 12.0%, 가상조선, 2026-06-01~2027-05-31)",
    )
    assert published([row], terms=[year, shorter])[0].lasting is False


@pytest.mark.parametrize("first_was_read", [True, False])
def test_a_dilution_that_an_amendment_enlarges_is_a_red_flag(small_home, small_market, first_was_read):
    code, (first, amended, day) = small_market.cast["last_go"], small_market.days[-3:]
    filed = {"code": code, "filed_on": first, "receipt_no": "1", "size_pct": 8.0}
    amendment = filed | {"filed_on": amended, "receipt_no": "2", "size_pct": 15.0, "amends_on": first}
    put(small_home, [filed | {"title": "유상증자결정", "kind": "dilution"}], FILINGS)
    read = [filed | {"amends_on": None}] * first_was_read + [amendment]
    put(small_home, [row | {"form": "new_shares"} for row in read], FILING_TERMS)
    before, after = (market_at(small_home, each).stock(code) for each in (amended, day))
    assert not first_was_read or "15.0%" in after.catalysts[0].item.text
    assert (before.fundamentals.red_flag, after.fundamentals.red_flag) == (False, True)


def test_texts_tell_a_bad_opinion_from_a_clean_one_and_monthly_sales_from_results(small_home, small_market):
    code, days = small_market.cast["last_go"], small_market.days[-3:]
    audit = {"title": "감사보고서제출", "kind": "other", "form": "audit"}
    sales = {"title": "영업(잠정)실적(공정공시) (2026.06)", "kind": "earnings", "form": "monthly_sales", "quote": None}
    rows = [
        row | {"code": code, "filed_on": days[at], "receipt_no": str(number)}
        for number, (at, row) in enumerate([(0, sales), (0, audit | {"quote": "적정"}), (1, audit | {"quote": "한정"})])
    ]
    for table in (FILINGS, FILING_TERMS):
        put(small_home, [{name: row[name] for name in table.column_names if name in row} for row in rows], table)
    before, after = (market_at(small_home, each).stock(code) for each in days[1:])
    assert (before.results_unknown, before.fundamentals.red_flag) == (None, False)
    assert "감사의견 한정" in after.fundamentals.red_flag_detail


def test_recent_bad_news_comes_first():
    filings = [filing("contract", 0, 50), filing("dilution", 20), filing("embezzlement", 21), filing("other")]
    found = published(filings, [headline("소식")])
    assert [(item.text.split()[0], item.bad) for item in found] == [
        ("dilution", True),
        ("contract", False),
        ("소식", False),
    ]


def test_headlines_do_not_crowd_out_filings():
    found = published([filing("mou", 2), filing("contract", 30, 50)], [headline(f"소식 {n}") for n in range(9)])
    assert [item.text.split()[0] for item in weightiest(found, 4)] == ["소식", "소식", "mou", "contract"]


@pytest.mark.parametrize(("title", "count"), [("분기보고서 (2026.03)", 0), ("영업(잠정)실적(공정공시)", 1)])
def test_a_periodic_report_is_no_catalyst(title, count):
    row = filing("earnings")._replace(title=title)
    assert len(published([row])) == count
