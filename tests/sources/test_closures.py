"""A day that the calendar has open, and on which nothing traded."""

import pytest

from schemas.calendar import in_seoul
from schemas.settings import load_settings
from tasks.sources.plans.closures import settle_closures
from tests.support.providers_data import CALENDAR, Data
from tests.support.providers_market import DAY
from warehouse.queries import status
from warehouse.readers import query

NEXT = CALENDAR.shift(DAY, 1)


@pytest.fixture
def closed(tables, providers, monkeypatch):
    """What the market did from DAY on, it does a day later."""

    def put_off(rows):
        if "date" not in rows:
            return rows
        return rows.assign(date=rows["date"].map({day: CALENDAR.shift(day, day >= DAY) for day in set(rows["date"])}))

    monkeypatch.setattr(providers, "data", Data({name: put_off(rows) for name, rows in tables.items()}))


def settle(session):
    return settle_closures(session, DAY, DAY, lacks_bars=True), load_settings(session.home).calendar.closed


def test_one_source_alone_closes_no_day(used_home, closed, providers, connect):
    providers.faults["daum"] = "broken"
    assert settle(connect()) == (False, ())
    providers.faults.clear()
    assert settle(connect()) == (True, (DAY,))


def test_a_day_is_open_while_any_source_shows_a_trade_and_again_once_one_does(used_home, providers, connect):
    providers.faults["daum"] = "stale"
    assert settle(connect()) == (False, ())
    providers.faults["naver"] = "stale"
    assert settle(connect()) == (True, (DAY,))
    providers.faults.clear()
    assert settle(connect()) == (True, ())


@pytest.fixture
def online(used_home, closed, providers, receiver, monkeypatch):
    for name, value in providers.environment(disabled=("yahoo", "fred", "dart", "kind")).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("SIHWANG_NOTIFY__URLS", f'["json://{receiver.address}"]')


def test_a_closure_is_told_and_is_no_failure(online, used_home, providers, command, set_time, receiver):
    set_time(providers.now)
    assert "calendar.closed" in command("run", "post-market", "--offline", expect=1)
    assert f"No source shows a trade. The market is closed on {DAY}" in command("run", "post-market")
    assert [each.json["title"] for each in receiver.got] == ["2026-10-22 (목) 임시 휴장"]
    assert status.runs(used_home) == []


def test_the_next_morning_finds_the_closure_and_lacks_no_bars(online, used_home, providers, command, set_time):
    providers.now = in_seoul(NEXT, 7)
    set_time(providers.now)
    (used_home.root / "holdings.csv").write_text("code,quantity,cost,stop\n000010,1,20000,1000\n", encoding="utf-8")
    assert "bars" not in command("run", "morning").lower()
    [verdict] = query(used_home, "SELECT date, fired FROM verdicts WHERE code = '000010'")
    assert (verdict["date"], "BARS_MISSING" in verdict["fired"]) == (NEXT, False)
