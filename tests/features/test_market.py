"""What Market makes of the lake at a cutoff."""

from datetime import timedelta

import pytest

from schemas.calendar import in_seoul
from schemas.rules import DEFAULT
from schemas.slots import Slot
from schemas.tables.korea import (
    COMPANIES,
    FILING_SEARCHES,
    FILINGS,
    FINANCIALS,
    NEWS,
    NEWS_SEARCHES,
    STOCK_FLOWS,
    THEMES,
)
from schemas.tables.outlook import THEME_REASONS
from schemas.tracking import Book
from schemas.user_files import UserFiles
from tasks.agents import AGENTS
from tasks.decisions.pool import choose_pool
from tasks.features.market import Market
from tasks.features.market_features import MarketFeatures
from tasks.llm.job import rule_outcome
from tests.support.features import CALENDAR, CODE, TODAY, ago, bars, filing, flows, market_at, quarters
from tests.support.lake import put
from warehouse import fetches
from warehouse.as_of import History

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
CODES = (CODE, "100020", "100030")
TOMORROW = CALENDAR.shift(TODAY, 1)


@pytest.fixture
def lake(home):
    put(home, [row for code in CODES for row in bars([10_000] * 70, code)])
    store(home, FILINGS, filing("other", 90, code="100090"))
    store(home, NEWS, {"code": "100090", "title": "옛 기사", "first_seen_at": in_seoul(ago(90))})
    return home


def store(home, table, *rows, **every):
    put(
        home,
        [(row if isinstance(row, dict) else row._asdict()) | {"provisional": False} | every for row in rows],
        table,
    )


def search(code, day=TODAY, at=None, *, ok=True, table=NEWS):
    return fetches.Fetch(day, at or in_seoul(day, 16), "google_news", table.name, code, ok, 0, "")


def searched(home, first=None, to=None, stock="ALL"):
    span = {"first_day": first or ago(60), "complete_to": to or in_seoul(TODAY, 23, 59)}
    store(home, FILING_SEARCHES, {"stock": stock, **span})


def material(market):
    brief = AGENTS["material"](market.stock(CODE), market)
    return brief and brief.result(rule_outcome(brief.job), code=CODE, name="회사")


def test_a_search_that_found_nothing_is_grade_d_and_no_search_is_no_data(lake):
    assert material(market_at(lake)) is None
    fetches.record(lake, [search(CODE)])
    found = material(market_at(lake))
    assert (found.domain_specific.catalyst_grade, found.score, found.confidence) == ("D", 4, 0.5)
    assert (found.key_evidence, found.risk_factor) == ("최근 뉴스에 촉매가 없다.", "공시 미확인")
    assert not found.domain_specific.news_missing


def test_only_a_complete_search_shows_that_nothing_was_filed_and_it_claims_nothing_of_the_news(lake):
    store(lake, FILINGS, filing("other", 3, code="100020"), filing("other", 60), filing("other", 0))
    assert material(market_at(lake)) is None
    searched(lake)
    found = material(market_at(lake))
    assert (found.key_evidence, found.risk_factor) == ("최근 공시에 촉매가 없다.", "뉴스 미확인")


def test_only_a_search_for_this_close_that_was_answered_by_the_cutoff_counts(lake):
    cutoff = CALENDAR.cutoff(Slot.POST_MARKET, TODAY)
    useless = [search(CODE, ago(1)), search(CODE, ok=False), search(CODE, table=STOCK_FLOWS)]
    late = [search(CODE, TOMORROW, in_seoul(TOMORROW, 7)), search("100020", at=cutoff + timedelta(seconds=1))]
    fetches.record(lake, [*useless, *late, search("100030", at=cutoff)])
    history = History(lake, CALENDAR)

    def catalysts(day, slot):
        return [market_at(lake, day, slot, history=history).stock(code).catalysts for code in CODES]

    assert catalysts(TOMORROW, Slot.MORNING) == [[], [], []]
    assert catalysts(TODAY, Slot.EVENING) == [None, [], []]
    assert catalysts(TODAY, Slot.POST_MARKET) == [None, None, []]


@pytest.mark.parametrize(
    ("taken", "warning", "red_flag", "suspended"),
    [
        (TODAY, None, False, False),
        (TODAY, "거래정지", False, True),
        (ago(5), "거래정지", False, False),
        (ago(40), None, None, False),
        (ago(40), "관리종목", True, False),
        (TOMORROW, "관리종목,거래정지", True, True),
        (CALENDAR.shift(TODAY, 3), "관리종목,거래정지", None, False),
        (CALENDAR.shift(TODAY, 3), None, None, False),
    ],
)
def test_warnings_clear_a_stock_only_when_fresh_and_never_come_from_later(lake, taken, warning, red_flag, suspended):
    store(lake, COMPANIES, {"date": taken, "code": CODE, "warning": warning, "industry": "제조"})
    searched(lake)
    store(lake, FINANCIALS, *quarters([100]))
    stock = market_at(lake, hindsight=True).stock(CODE)
    assert (stock.fundamentals.red_flag, stock.suspended, stock.business) == (red_flag, suspended, "제조")


@pytest.mark.parametrize(
    ("stock", "first", "to", "slots"),
    [
        (CODE, 60, in_seoul(TODAY, 15, 45), [True, False, False]),
        (CODE, 60, in_seoul(TODAY, 20, 31), [True, True, False]),
        ("ALL", 60, in_seoul(TODAY, 23, 59), [True, True, True]),
        (CODE, 60, in_seoul(TODAY, 7), [False] * 3),
        (CODE, 59, in_seoul(TOMORROW, 7), [False] * 3),
        ("100020", 60, in_seoul(TOMORROW, 7), [False] * 3),
    ],
)
def test_only_a_search_of_this_stock_from_sixty_days_ago_to_the_slot_clears_a_red_flag(lake, stock, first, to, slots):
    store(lake, COMPANIES, {"date": TODAY, "code": CODE})
    store(lake, FINANCIALS, *quarters([100]))
    searched(lake, ago(first), to, stock)
    turns = ((TODAY, Slot.POST_MARKET), (TODAY, Slot.EVENING), (TOMORROW, Slot.MORNING))
    found = [market_at(lake, *turn).stock(CODE) for turn in turns]
    assert [each.filings_searched for each in found] == slots
    assert [each.fundamentals.red_flag for each in found] == [False if each else None for each in slots]


@pytest.mark.parametrize(("first", "missing"), [(20, False), (19, True)])
def test_a_headline_is_no_search_of_the_news_and_a_declared_span_is(lake, first, missing):
    store(lake, NEWS, {"code": CODE, "title": "회사100010, 공급계약 체결", "first_seen_at": in_seoul(TODAY, 9)})
    store(lake, NEWS_SEARCHES, {"stock": "ALL", "first_day": ago(first), "complete_to": in_seoul(TODAY, 23, 59)})
    searched(lake)
    assert material(market_at(lake)).domain_specific.news_missing == missing


@pytest.mark.parametrize(("days_ago", "flagged"), [(60, True), (61, False)])
def test_a_filing_flags_a_stock_for_sixty_days(lake, days_ago, flagged):
    store(lake, FILINGS, filing("embezzlement", days_ago))
    assert bool(market_at(lake).stock(CODE).fundamentals) == flagged


@pytest.mark.parametrize(
    ("net_shares", "warning", "crowding"),
    [(None, ..., None), (1, ..., "low"), (-1, ..., None), (-1, None, "low"), (-1, "투자경고", "moderate")],
)
def test_crowding_is_low_only_if_what_is_unknown_could_not_raise_it(lake, net_shares, warning, crowding):
    if net_shares:
        store(lake, STOCK_FLOWS, *flows([net_shares] * 5, [net_shares] * 5), code=CODE)
    if warning is not ...:
        store(lake, COMPANIES, {"date": TODAY, "code": "100020", "warning": warning})
    assert market_at(lake, themes={"로봇": CODES}).stock(CODE).crowding == crowding


@pytest.mark.parametrize(("days_ago", "capped"), [(20, True), (21, False)])
def test_a_day_without_bars_is_named_and_counts_for_twenty_days(home, days_ago, capped):
    put(home, [row for row in bars([10_000] * 70) if row["date"] != ago(days_ago)])
    market = market_at(home)
    assert (market.missing_days, market.recent_bars_missing) == ([ago(days_ago)], capped)


def test_the_morning_pool_is_only_what_is_followed(home):
    put(home, bars([10_000, 10_000, 13_000], spread=0))
    market, watching = market_at(home), UserFiles(watchlist=(CODE, "100020"))
    assert choose_pool(market, Slot.EVENING, Book(), watching) == {CODE: ["관심", "상한가"], "100020": ["관심"]}
    assert choose_pool(market, Slot.MORNING, Book(), UserFiles()) == {}


def test_a_day_computed_in_bulk_equals_the_day_alone(stored_market, market):
    history, day = History(stored_market, CALENDAR), market.days[-4]
    features = MarketFeatures(history.as_of(market.fetched_at), market.days[-30], market.days[-1], {}, DEFAULT)
    features.survey_all(market.days[-6:])
    alone = market_at(stored_market, day, history=history)
    in_bulk = Market(alone.view, features, day)
    assert alone.survey.themes.leading and alone.survey.limit_ups.follow_ups
    assert in_bulk.survey == alone.survey
    assert [in_bulk.stock(code) for code in alone.names] == [alone.stock(code) for code in alone.names]


def test_a_joined_theme_gives_the_reason_of_its_part(lake):
    rows = [{"date": ago(5), "theme": "HBM(고대역폭메모리)", "code": code} for code in CODES]
    put(lake, rows, THEMES)
    put(lake, [rows[0] | {"reason": "적층 장비 공급."}], THEME_REASONS)
    assert market_at(lake).theme_reason(CODE, "메모리 반도체").text == "적층 장비 공급."
