"""The phone hears of a fund or an arena that has stopped, though no report is at stake."""

from datetime import date, timedelta

import pytest

from flows import clock, fund
from flows.schedule.arena import refresh_if_due
from flows.schedule.jobs import JOBS
from schemas.arena import Season
from schemas.calendar import in_seoul
from schemas.settings import load_settings
from tasks.arena.refresh import Refreshed
from tasks.arena.seasons import _asset
from tasks.fund.running import run_fund
from tests.fund.helpers import DAYS, LATER, by_model, create, run, store_closes
from tests.support.model_server import ModelServer, error
from warehouse.arena import add_season
from warehouse.database import opened
from warehouse.files import write_text


def morning_after(day):
    return in_seoul(day + timedelta(1), 7, 45)


@pytest.fixture
def told(home, receiver):
    write_text(home.settings_file, f"[notify]\nurls = ['json://{receiver.address}']\nretry_seconds = 0\n")
    return lambda: [(each.json["title"], each.json["message"]) for each in receiver.got]


@pytest.fixture
def funds_job(home, monkeypatch):
    """The job at a given time, with no fetching and no Prefect."""
    store_closes(home, {"AAA": [10] * len(DAYS), "BBB": [5] * len(DAYS)}, at=morning_after(DAYS[0]))

    def in_turn(setup, plans):
        return [run_fund(setup, setup.history(), each, clock.now) for each in plans]

    def work(moment):
        monkeypatch.setattr(clock, "now", lambda: moment)
        monkeypatch.setattr(fund, "now", lambda: moment)
        return JOBS["funds"].work(home)

    monkeypatch.setattr(fund, "_run", in_turn)
    return work


def test_a_dead_model_alerts_and_does_not_fail_the_job_whose_retries_would_spoil_more_days(home, told, funds_job):
    with ModelServer() as server:
        server.script = lambda _: error(401)
        create(home, **by_model(server))
        assert funds_job(morning_after(DAYS[0])) == []
    [(title, body)] = told()
    assert title == "경고: 모의 펀드 f 운용 중단" and "401" in body and "리포트" not in body


@pytest.mark.parametrize("was_live", [True, False])
def test_a_live_fund_that_fell_behind_alerts_once_a_day_and_a_finished_replay_never(home, told, funds_job, was_live):
    create(home)
    run(home, DAYS[0], DAYS[0], now=morning_after(DAYS[0]) if was_live else LATER)
    for later in (timedelta(0), timedelta(minutes=90), timedelta(1)):
        assert len(funds_job(morning_after(DAYS[-3]) + later)) == was_live
    assert [f"sihwang fund backfill f {DAYS[1]}" in body for _, body in told()] == [True, True] * was_live


def test_an_arena_without_prices_alerts_once_a_day_and_names_the_asset(home, told, monkeypatch):
    day = date(2026, 5, 14)
    failed = [Refreshed("BTC-USD", interval, None, "HTTP 503") for interval in ("1d", "1h")]
    monkeypatch.setattr("tasks.arena.refresh.refresh", lambda *_: failed)
    with opened(home) as db:
        add_season(db, Season(name="s", first=day, last=day, assets=[_asset("BTC-USD")]), date(2026, 5, 1))
    for hour in (12, 13):
        monkeypatch.setattr(clock, "now", lambda hour=hour: in_seoul(day, hour, 5))
        assert "s: no 1h bars of BTC-USD: HTTP 503" in refresh_if_due(home, load_settings(home))
    [(title, body)] = told()
    assert title == "경고: 아레나 시세 갱신 실패" and body.count("BTC-USD") == 1 and "리포트" not in body
