"""Whole runs through the flow, on an empty home."""

import logging
import time
from datetime import timedelta
from types import SimpleNamespace

import pytest
from prefect import flow

from flows.ingest import Ingestion
from schemas.calendar import Calendar, in_seoul
from schemas.errors import UsageError
from schemas.slots import Slot
from schemas.tables import TABLES
from schemas.tables.korea import BARS, COMPANIES, FILINGS, NEWS, THEMES
from tasks.sources import web
from tasks.sources.plans import abroad, news
from tasks.sources.plans.gaps import KOREAN
from tests.sources.helpers import YESTERDAY, as_set, assert_holds_what_was_served, lake_files, served_rows
from tests.support.providers import keys
from tests.support.providers_data import CALENDAR, KEY
from tests.support.providers_market import CODES, DAY, POOL
from warehouse import fetches
from warehouse.as_of import History
from warehouse.readers import query

pytestmark = pytest.mark.usefixtures("prefect_url")


@pytest.fixture
def run(home, providers):
    def run(*keyed, slot=Slot.POST_MARKET, days=(DAY, DAY), settings=None, **market):
        ingestion = Ingestion(home, settings or providers.settings(), keys(*keyed), CALENDAR, providers.clock)
        providers.requests.clear()
        gaps = flow(name="test")(
            lambda: ingestion.market(slot, *days, **market) + ingestion.stocks(slot, *days, POOL)
        )()
        return ingestion.session, gaps

    return run


@pytest.mark.soak
def test_with_no_key_a_first_run_stores_the_market_and_later_runs_ask_only_for_what_moved(run, tables, providers, home):
    session, gaps = run()
    assert gaps == []
    start = CALENDAR.shift(DAY, -270)
    for name in ("bars", "indices", "market_flows"):
        assert_holds_what_was_served(session, tables, name, start)
    for name in ("futures_basis", "program_trading"):
        assert_holds_what_was_served(session, tables, name, CALENDAR.shift(DAY, -59))
    assert_holds_what_was_served(
        session,
        tables,
        "global_prices",
        CALENDAR.shift(DAY, -260),
        CALENDAR.shift(DAY, -2),
        ["date", "symbol", "close"],
    )
    assert_holds_what_was_served(session, tables, "cot", last=DAY - timedelta(days=9))
    for table in (THEMES, COMPANIES):
        columns = table.column_names[1:]
        assert as_set(session.held(table, DAY), columns) == as_set(served_rows(tables, table.name), columns)
    bars = session.held(BARS)
    assert set(bars.filter(bars["provisional"])["date"].to_pylist()) == {YESTERDAY, DAY}
    assert set(session.held(TABLES["stock_flows"])["code"].to_pylist()) == set(POOL)
    assert History(home, Calendar()).as_of(providers.now).looked_for(NEWS, [DAY]) == set(POOL)
    assert not History(home, Calendar()).as_of(providers.now - timedelta(seconds=1)).looked_for(NEWS, [DAY])

    stored = lake_files(home)
    providers.now += timedelta(minutes=5)
    run()
    assert not providers.requests and lake_files(home) == stored

    tomorrow = CALENDAR.shift(DAY, 1)
    providers.now = in_seoul(tomorrow, 7)
    session, gaps = run(slot=Slot.MORNING, days=(tomorrow, tomorrow))
    assert gaps == []
    assert not providers.asked("naver.mobile_theme_list") and not providers.asked("daum.days")
    bars = session.held(BARS)
    assert set(bars.filter(bars["provisional"])["date"].to_pylist()) == {DAY}
    assert_holds_what_was_served(
        session, tables, "global_prices", CALENDAR.shift(DAY, -260), YESTERDAY, ["date", "symbol", "close"]
    )


def test_keyed_sources_are_preferred_and_their_keys_reach_no_file_or_log(run, tables, providers, home, caplog):
    caplog.set_level(logging.DEBUG, "httpx")
    providers.faults["dart.insider_trades"] = providers.faults["fred.api"] = "error"
    session, gaps = run("dart", "krx", "kis", "fred", extra_symbols=())
    assert [gap.table for gap in gaps] == ["insider_trades"]
    assert_holds_what_was_served(session, tables, "bars", CALENDAR.shift(DAY, -270))
    assert set(session.held(BARS)["source"].to_pylist()) == {"krx", "daum"}
    assert len(providers.asked("kis.minutes")) == len(POOL)
    columns = ["code", "receipt_no", "filed_on", "title", "kind"]
    assert_holds_what_was_served(session, tables, "filings", CALENDAR.shift(DAY, -60), columns=columns)
    assert set(session.held(FILINGS)["size_pct"].drop_null().to_pylist()) == {12.5, 8.12, 31.5}
    assert len(providers.asked("kis.token")) == 1
    assert KEY not in caplog.text + repr(fetches.read(home)) + repr(gaps)
    assert not [path for path in home.root.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]
    failed = query(home, "SELECT DISTINCT source, table_name FROM fetches WHERE NOT ok ORDER BY 1")
    assert [tuple(row.values()) for row in failed] == [("dart", "insider_trades"), ("fred", "global_prices")]


def test_a_backfill_fetches_history_before_its_first_day_and_nothing_live(run, tables, providers):
    first, last = CALENDAR.shift(DAY, -10), CALENDAR.shift(DAY, -6)
    session, _ = run(days=(first, last), extra_symbols=())
    assert_holds_what_was_served(session, tables, "bars", last=last)
    assert not len(session.held(BARS, CALENDAR.shift(last, 1))) and not providers.asked("naver.polling")
    assert f"before:{last + timedelta(days=2)}" in providers.asked("google_news.search")[-1].query["q"]
    assert set(session.held(NEWS)["code"].to_pylist()) <= {CODES[0]}


def test_when_every_source_hangs_the_run_ends_and_names_every_gap(run, providers):
    providers.faults = dict.fromkeys(("marcap", "fdr_cache", "naver", "daum", "yahoo", "fred", "cftc"), "slow")
    providers.faults |= {"google_news": "trickle", "dart": "trickle", "krx": "slow", "kis": "slow"}
    providers.faults |= {"kind": "slow", "dart_site": "slow"}
    _, gaps = run("dart", "krx", "kis", settings=providers.settings(deadline_seconds=1))
    assert {gap.table for gap in gaps} == {*KOREAN, "filing_searches"} - {"checkpoints", "etf_bars", "stock_flows"}


def test_a_long_span_gets_more_time_than_one_day(home, providers, monkeypatch):
    def gaps(days):
        def ask_after_two_deadlines(session, **_):
            monkeypatch.setattr(web, "time", SimpleNamespace(monotonic=lambda: time.monotonic() + 1800))
            return abroad.cot(session, DAY, DAY)

        monkeypatch.setattr(web, "time", time)
        monkeypatch.setattr(news, "news", ask_after_two_deadlines)
        ingestion = Ingestion(home, providers.settings(disabled=("yahoo",)), keys(), CALENDAR, providers.clock)
        found = flow(name="test")(lambda: ingestion.stocks(Slot.EVENING, CALENDAR.shift(DAY, -days), DAY, POOL))()
        return {gap.table for gap in found}

    assert "cot" in gaps(0) - gaps(60)


def test_offline_nothing_is_contacted(run, providers):
    _, gaps = run("dart", settings=providers.settings().model_copy(update={"offline": True}))
    assert gaps == [] and not providers.requests


def test_a_checkpoint_holds_every_stock_and_both_indices(used_home, providers, tables):
    providers.now = in_seoul(DAY, 10, 31)
    ingestion = Ingestion(used_home, providers.settings(), keys(), CALENDAR, providers.clock)
    assert flow(name="test")(lambda: ingestion.checkpoint(DAY, "10:30"))() == []
    rows = {row["symbol"]: row for row in ingestion.session.held(TABLES["checkpoints"]).to_pylist()}
    [bar] = [row for row in served_rows(tables, "bars", DAY, DAY).to_pylist() if row["code"] == CODES[0]]
    assert rows.keys() == {*CODES, "KOSPI", "KOSDAQ"}
    assert (rows[CODES[0]]["price"], rows[CODES[0]]["base_price"]) == (bar["open"], bar["base_price"])
    with pytest.raises(UsageError, match="no checkpoint"):
        ingestion.checkpoint(DAY, "11:00")
