"""The order of the sources of bars, and that the close is always the official one."""

import pytest

from schemas.calendar import in_seoul
from schemas.tables.korea import BARS, COMPANIES
from tasks.quality.conform import conform
from tasks.sources.plans import daily, same_day, snapshots
from tasks.sources.plans.bars import bars
from tasks.sources.session import Session
from tests.sources.helpers import YESTERDAY, as_set, assert_holds_what_was_served, causes, served_rows
from tests.support import providers_korea
from tests.support.providers import Providers, keys
from tests.support.providers_data import CALENDAR
from tests.support.providers_market import CODES, DAY, NAMES, POOL
from warehouse import lake


def sources_of(session, day):
    return set(session.held(BARS, day, day)["source"].to_pylist())


@pytest.mark.parametrize(
    ("keyed", "down", "source"),
    [
        (["kis"], [], "daum"),
        ([], ["naver"], "daum"),
        (["kis"], ["daum"], "fdr_cache"),
        (["kis"], ["daum", "fdr_cache"], "kis"),
        ([], ["daum", "fdr_cache"], "naver"),
        ([], ["naver", "daum.stocks", "fdr_cache"], "daum"),
    ],
)
def test_in_the_after_market_each_route_stores_the_official_close(
    used_home, providers, connect, tables, keyed, down, source
):
    providers.now, providers.faults = in_seoul(DAY, 18), dict.fromkeys(down, "broken")
    session = connect(*keyed)
    assert bars(session, DAY, DAY) == []
    assert sources_of(session, DAY) == {source}
    assert bool(providers.counts()["kis"]) == (source == "kis")
    assert_holds_what_was_served(session, tables, "bars", DAY)


def test_navers_list_alone_is_refused_after_four_unless_the_checkpoint_kept_the_closes(
    used_home, providers, connect, tables
):
    alone, providers.faults = {"disabled": ("daum", "fdr_cache")}, {"naver.minutes": "gone"}
    session = connect(**alone)
    assert bars(session, DAY, DAY) and "after-market" in causes(session, "naver")
    providers.now = in_seoul(DAY, 15, 46)
    assert snapshots.checkpoint(connect(), DAY, "15:45") == []
    providers.now = in_seoul(DAY, 16, 5)
    assert bars(connect(**alone), DAY, DAY) == []
    assert_holds_what_was_served(session, tables, "bars", DAY)


@pytest.mark.parametrize(
    "dead",
    ["marcap", "fdr_cache", "naver", "daum", "naver.stocks", "naver.polling", "daum.stocks", "daum.quotes"],
)
def test_a_first_run_without_keys_is_whole_with_a_route_or_a_provider_dead(providers, connect, tables, dead):
    providers.faults[dead] = "gone"
    session, start = connect(), CALENDAR.shift(DAY, -270)
    assert bars(session, DAY, DAY) == daily.series(daily.SERIES[0], session, DAY, DAY) == []
    assert [gap.text for gap in snapshots.companies(session) if "업종" not in gap.text] == []
    assert_holds_what_was_served(session, tables, "bars", start)
    assert_holds_what_was_served(session, tables, "indices", start, columns=["date", "index", "close"])
    served = dict(as_set(served_rows(tables, "companies"), ["code", "warning"]))
    # Only the descriptions have 투자주의환기.
    served |= {CODES[20]: None} if dead == "fdr_cache" else {}
    assert dict(as_set(session.held(COMPANIES), ["code", "warning"])) == served


def test_a_sound_run_asks_nothing_of_navers_old_list(used_home, providers, connect):
    session = connect()
    assert bars(session, DAY, DAY) == snapshots.companies(session) == []
    assert not providers.asked("naver.listing") and not providers.asked("naver.minutes")


def test_a_stale_list_gives_way_to_the_next(used_home, providers, connect, tables):
    providers.faults = {"naver.polling": "stale", "fdr_cache": "gone"}
    session = connect()
    assert bars(session, DAY, DAY) == [] and "a stale copy" in causes(session, "naver")
    assert providers.asked("naver.listing") and not providers.asked("daum.days")
    assert_holds_what_was_served(session, tables, "bars", DAY)


def test_a_stock_that_slips_between_two_pages_is_found_on_another_walk(used_home, providers, connect, serve, tables):
    def shifting(request):
        body = providers_korea.naver_stocks(request)
        return body | {"items": body["items"][len(providers.asked("own")) == 1 :]}

    serve("stock.naver.com/api/stockSecurity/individual-stocks/v3/domestic", shifting)
    session = connect()
    assert bars(session, DAY, DAY) == [] and len(providers.asked("own")) == 2
    assert_holds_what_was_served(session, tables, "bars", DAY)


def with_bar(tables, code, day, **changes):
    frame = tables["bars"].copy()
    frame.loc[(frame["date"] == day) & (frame["code"] == code), list(changes)] = list(changes.values())
    return tables | {"bars": frame}


def test_a_few_shares_whose_value_is_rounded_to_nothing_do_not_cost_the_day(used_home, tables):
    with Providers(with_bar(tables, CODES[0], DAY, volume=3, value_krw=60_000), in_seoul(DAY, 15, 50)) as providers:
        providers.faults = {"naver.polling": "millions", "fdr_cache": "gone", "daum.days": "gone"}
        session = Session.open(used_home, providers.settings(), keys(), CALENDAR, providers.clock)
        assert bars(session, DAY, DAY) == []
    [bar] = session.held(BARS, DAY, DAY, CODES[:1]).to_pylist()
    assert bar["value_krw"] == 3 * bar["close"]


@pytest.mark.parametrize(
    ("faults", "is_filled"),
    [
        ({}, True),
        ({"naver.minutes": "gone"}, True),
        ({"daum.days": "september"}, True),
        ({"daum.days": "september", "naver.minutes": "gone"}, False),
    ],
)
def test_on_the_eve_of_an_ex_date_the_close_is_the_true_one_or_the_day_stays_missing(
    used_home, tables, faults, is_filled
):
    last = CALENDAR.shift(DAY, 3)
    [eve] = tables["bars"].query("date == @DAY and code == @CODES[0]").itertuples()
    # A small stock dividend: the new base price still lies within the eve's range.
    tables = with_bar(tables, eve.code, CALENDAR.shift(DAY, 1), base_price=eve.close - 10)
    with Providers(tables, in_seoul(last, 16, 5)) as providers:
        providers.faults = {"marcap": "broken", "fdr_cache": "empty"} | faults
        session = Session.open(used_home, providers.settings(), keys(), CALENDAR, providers.clock)
        gaps = bars(session, last, last)
    assert bool(gaps) != is_filled
    assert_holds_what_was_served(session, tables, "bars", DAY if is_filled else last, last)
    assert session.held(BARS, DAY, DAY, [eve.code])["close"].to_pylist() == [eve.close] * is_filled


def test_final_rows_replace_provisional_ones_and_an_earlier_cutoff_still_sees_the_old(used_home, providers, connect):
    bars(connect(), DAY, DAY)
    providers.now = in_seoul(CALENDAR.shift(DAY, 2), 7)
    session = connect()
    assert bars(session, DAY, DAY) == []
    earlier = session.lake().history.as_of(in_seoul(DAY, 16, 30)).table(BARS, DAY, DAY)
    assert set(earlier["provisional"].to_pylist()) == {True}
    assert set(session.held(BARS, DAY, DAY)["provisional"].to_pylist()) == {False}


def test_during_the_day_nothing_of_that_day_is_stored(used_home, providers, connect):
    providers.now = in_seoul(DAY, 14)
    session = connect()
    assert bars(session, DAY, DAY) == []
    assert not len(session.held(BARS, DAY)) and not providers.counts()["naver"]


def test_a_slow_first_source_leaves_time_for_the_next(used_home, providers, connect):
    providers.now, providers.faults = in_seoul(CALENDAR.shift(DAY, 2), 9), {"krx": "slow"}
    session = connect("krx", deadline_seconds=3)
    assert bars(session, DAY, DAY) == []
    assert sources_of(session, DAY) == {"marcap"} and "out of time" in causes(session, "krx")


def test_a_day_that_no_source_has_costs_daum_only_a_few_requests(used_home, tables):
    without = tables | {"bars": tables["bars"][tables["bars"]["date"] != DAY]}
    with Providers(without, in_seoul(CALENDAR.shift(DAY, 1), 12)) as providers:
        session = Session.open(used_home, providers.settings(), keys(), CALENDAR, providers.clock)
        assert bars(session, DAY, DAY)
        assert len(providers.asked("daum.days")) == 3


def test_one_bad_day_is_quarantined_and_fetched_elsewhere_while_the_rest_are_kept(used_home, tables):
    home, frame, bad_day, last = used_home, tables["bars"].copy(), DAY, CALENDAR.shift(DAY, 1)
    frame.loc[(frame["date"] == bad_day) & (frame["code"] == CODES[0]), "listed_shares"] = 0
    with Providers(tables | {"bars": frame}, in_seoul(CALENDAR.shift(last, 1), 23)) as providers:
        session = Session.open(home, providers.settings(disabled=("fdr_cache",)), keys(), CALENDAR, providers.clock)
        assert bars(session, last, last) == []
    assert "listed_shares must be at least 1" in causes(session, "marcap") and list(home.quarantine.glob("*.txt"))
    assert sources_of(session, bad_day) == {"daum"} and sources_of(session, last) == {"marcap"}


def test_a_history_of_half_the_stocks_is_found_out_by_the_first_whole_day_and_filled(home, tables, providers, connect):
    half = tables["bars"][tables["bars"]["code"].isin(CODES[::2])]
    rows = conform(BARS, served_rows({"bars": half}, "bars", YESTERDAY))
    lake.append(home, BARS, rows, source="import", fetched_at=in_seoul(DAY), calendar=CALENDAR)
    session = connect(disabled=("marcap", "fdr_cache"))
    assert bars(session, DAY, DAY) == []
    assert_holds_what_was_served(session, tables, "bars", CALENDAR.shift(DAY, -270))


def test_kis_checks_each_close_of_the_pool_once_and_one_that_differs_is_replaced_and_named(
    used_home, providers, connect, tables
):
    bars(connect(), DAY, DAY)
    for _ in range(2):
        session = connect("kis")
        assert same_day.pool_closes(session, DAY, POOL) == []
        session.record()
    assert len(providers.asked("kis.minutes")) == len(POOL) and sources_of(session, DAY) == {"daum"}

    providers.faults["kis.minutes"], code = "differing", CODES[2]
    [gap] = same_day.pool_closes(connect("kis"), DAY, {code: NAMES[code]})
    [served] = [bar for bar in served_rows(tables, "bars", DAY, DAY).to_pylist() if bar["code"] == code]
    assert gap.text == f"종가 불일치: {NAMES[code]} {served['close']:,}(daum)·{served['high']:,}(KIS)"
    assert session.held(BARS, DAY, DAY, [code])["close"].to_pylist() == [served["high"]]
