"""What is owed, and what a trigger does about it, at a clock that the test sets."""

import errno
import os
from contextlib import nullcontext
from datetime import date, timedelta

import duckdb
import pytest
from typer.testing import CliRunner

from flows import clock
from flows.schedule import turns
from flows.schedule.arena import refresh_if_due
from flows.schedule.backlog import job_lock, opened_diary, owed
from flows.schedule.checkpoints import tell_if_missed
from flows.schedule.jobs import JOBS
from schemas.arena import Season
from schemas.calendar import Calendar, in_seoul
from schemas.settings import load_settings
from schemas.slots import Slot
from sihwang.commands.schedule import app
from tasks.arena.seasons import _asset
from tasks.notify import direct
from tests.support.receiver import receiving
from warehouse.arena import add_season
from warehouse.database import opened
from warehouse.files import write_text
from warehouse.ledger import record_failure
from warehouse.readers import query


def may(day, hour=0, minute=0):
    return in_seoul(date(2026, 5, day), hour, minute)


class Schedule:
    """The real backlog and ledger, with a slot that only notes that it ran."""

    def __init__(self, home, monkeypatch):
        self.home, self.now, self.ran, self.failing = home, None, [], set()
        monkeypatch.setattr(clock, "now", lambda: self.now)
        monkeypatch.setattr(turns, "_slot", self._slot)

    def publish(self, day, slot, moment):
        with opened(self.home) as db:
            blank = {"TEXT": "", "VARCHAR": "", "VARCHAR[]": [], "BOOLEAN": False, "BIGINT": 0}
            row = {each["column_name"]: blank.get(each["column_type"], moment) for each in db.select("DESC all_runs")}
            revision = len(db.select("FROM all_runs")) + 1
            db.insert("all_runs", [row | {"date": day, "slot": slot, "revision": revision}])

    def _slot(self, home, settings, day, slot, own):
        self.ran.append(f"{day.day} {slot}")
        if slot not in self.failing:
            self.publish(day, slot.value, self.now)
        return "Failed" if slot in self.failing else "Completed", ""

    def owed(self, moment):
        return [(job, due) for job, due in owed(self.home, Calendar(), moment) if not job.work]

    def wake(self, moment):
        self.now, self.ran = moment, []
        for job, due in self.owed(moment):
            if job.slot:
                turns.take_turn(self.home, job, due)
        return self.ran

    def fire(self, job, scheduled, moment=None):
        self.now, self.ran = moment or scheduled, []
        turns.take_turn(self.home, JOBS[job], scheduled)
        return self.ran


@pytest.fixture
def desk(home, monkeypatch):
    return Schedule(home, monkeypatch)


@pytest.mark.parametrize(
    ("moment", "ran"),
    [(may(14, 12), []), (may(14, 18), ["14 post-market"]), (may(17), ["15 post-market", "15 evening"])],
)
def test_a_first_start_runs_only_what_is_still_live(desk, moment, ran):
    desk.publish(date(2026, 5, 11), "evening", may(11, 21))
    assert desk.wake(moment) == ran


def test_after_sleep_the_missed_slots_run_once_and_in_order(desk):
    desk.wake(may(14, 18))
    assert desk.wake(may(18, 12)) == ["14 evening", "15 morning", "15 post-market", "15 evening", "18 morning"]
    assert desk.wake(may(18, 13)) == []


def test_catching_up_goes_back_five_trading_days_at_most(desk):
    desk.wake(may(4, 12))
    ran = desk.wake(may(22, 21))
    assert (len(ran), ran[0], ran[-1]) == (15, "18 morning", "22 evening")


def test_a_late_trigger_takes_its_day_from_the_scheduled_time(desk):
    desk.wake(may(14, 12))
    assert desk.fire("post-market", may(14, 16), moment=may(15, 17)) == ["14 post-market"]


def test_a_second_trigger_or_one_on_a_closed_day_does_nothing(desk):
    desk.wake(may(3))
    assert desk.fire("morning", may(4, 7)) == ["4 morning"]
    assert desk.fire("morning", may(4, 7), moment=may(4, 7, 5)) == desk.fire("morning", may(5, 7)) == []


@pytest.mark.parametrize(
    ("by_hand", "moment", "ran"),
    [(may(14, 5), may(14, 7), ["14 morning"]), (may(14, 5), may(14, 10), []), (may(14, 7, 1), may(14, 7, 2), [])],
)
def test_a_run_by_hand_is_repeated_only_if_it_was_early_and_is_still_live(desk, by_hand, moment, ran):
    desk.publish(date(2026, 5, 14), "morning", by_hand)
    assert desk.fire("morning", may(14, 7), moment) == ran


def test_a_failing_slot_is_tried_six_times_ever_more_slowly(desk):
    desk.failing = {"post-market"}
    tried = [minutes for minutes in range(0, 200, 5) if desk.wake(may(14, 16) + timedelta(minutes=minutes))]
    assert tried == [0, 5, 15, 35, 75, 155]


def test_a_failed_slot_does_not_hold_up_the_next_and_never_runs_after_it(desk):
    desk.failing = {"post-market"}
    assert desk.wake(may(14, 21)) == ["14 post-market", "14 evening"]
    assert desk.wake(may(14, 22)) == []


def test_a_slot_is_not_owed_while_one_is_running(desk):
    with job_lock(desk.home, JOBS["evening"]):
        assert desk.owed(may(14, 18)) == []
    assert desk.owed(may(14, 18)) == [(JOBS["post-market"], may(14, 16))]


def test_a_checkpoint_is_owed_only_within_its_minutes(desk):
    desk.wake(may(14, 10))
    assert desk.owed(may(14, 10, 44)) == [(JOBS["checkpoint-1030"], may(14, 10, 30))]
    assert desk.owed(may(14, 10, 46)) == []
    assert turns.take_turn(desk.home, JOBS["checkpoint-1030"], may(13, 10, 30)) == []


def test_a_damaged_diary_is_a_first_start(desk):
    desk.wake(may(12, 12))
    (desk.home.root / "schedule.json").write_bytes(b"{\xff")
    assert desk.wake(may(14, 18)) == ["14 post-market"]


def once(monkeypatch, moment):
    monkeypatch.setattr(clock, "now", lambda: moment)
    return CliRunner().invoke(app, ["--once"], catch_exceptions=False)


def test_late_work_is_a_silent_replay_and_live_work_is_sent(configure, receiver, prefect_url, monkeypatch):
    home = configure()
    with opened_diary(home, may(15, 6)):
        pass
    record_failure(home, date(2026, 5, 14), Slot.EVENING, OSError("some history"), may(14, 21))
    for published in home.published.rglob("*.parquet"):
        published.write_bytes(b"")
    with receiving() as monitor:
        monkeypatch.setenv("SIHWANG_NOTIFY__HEARTBEAT_URL", f"http://{monitor.address}/up")
        assert once(monkeypatch, may(15, 17)).exit_code == 0
    assert len(monitor.got) == 2
    runs = query(home, "SELECT slot, live FROM all_runs ORDER BY slot")
    assert runs == [{"slot": "morning", "live": False}, {"slot": "post-market", "live": True}]
    assert [each.json["title"] for each in receiver.got] == ["2026-05-15 (금) 장마감 리포트"]
    assert once(monkeypatch, may(15, 17, 5)).stdout == ""


def test_a_broken_file_of_the_users_alerts_once(configure, receiver, prefect_url, monkeypatch):
    home = configure()
    home.settings_file.write_text("rules = 'absent'\n" + home.settings_file.read_text("utf-8"), encoding="utf-8")
    results = [once(monkeypatch, may(15, 17, minute)) for minute in (0, 6)]
    assert [(each.exit_code, "absent" in each.stdout) for each in results] == [(1, True)] * 2
    assert [each.json["title"] for each in receiver.got] == ["2026-05-15 (금) 장마감 실행 실패"]


def no_room(home, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr("warehouse.files.replace_file", refuse)


def damaged_ledger(home, _):
    os.truncate(home.private_database, 5000)


def ledger_in_a_notebook(home, _):
    return duckdb.connect(home.private_database, read_only=True)


def typo(home, _):
    home.settings_file.write_text("capitol_krw = 1\n" + home.settings_file.read_text("utf-8"), encoding="utf-8")


@pytest.mark.parametrize(
    ("trouble", "named"),
    [
        (no_room, "no room"),
        (damaged_ledger, "sihwang repair"),
        (ledger_in_a_notebook, "Another program"),
        (typo, "capitol"),
    ],
)
def test_trouble_with_the_home_alerts_once(configure, receiver, prefect_url, monkeypatch, trouble, named):
    record_failure(home := configure(), date(2026, 5, 14), Slot.EVENING, OSError("some history"), may(14, 21))
    with trouble(home, monkeypatch) or nullcontext():
        for minute in (0, 6):
            monkeypatch.setattr(direct, "_told", set())
            monkeypatch.setattr(clock, "now", lambda minute=minute: may(15, 17, minute))
            assert CliRunner().invoke(app, ["--once"]).exit_code
    [told] = receiver.got
    assert named in told.json["message"]


def test_a_season_gets_its_prices_once_an_hour(home, monkeypatch):
    asked = []
    monkeypatch.setattr("tasks.arena.refresh.refresh", lambda session, _: asked.append(session.clock()) or [])
    with opened(home) as db:
        add_season(
            db,
            Season(name="s", first=date(2026, 5, 14), last=date(2026, 5, 14), assets=[_asset("BTC-USD")]),
            date(2026, 5, 1),
        )
    for moment in (may(13, 12), may(14, 12, 5), may(14, 13, 4), may(14, 13, 5), may(16, 12), may(17, 12)):
        monkeypatch.setattr(clock, "now", lambda moment=moment: moment)
        assert refresh_if_due(home, load_settings(home)) == []
    assert asked == [may(14, 12, 5), may(14, 13, 5), may(16, 12)]


def test_a_checkpoint_that_no_source_gives_fails_its_job_and_alerts_once_it_is_too_late(
    configure, receiver, prefect_url, monkeypatch
):
    with opened_diary(home := configure(), may(18, 10)):
        pass
    result = once(monkeypatch, may(18, 10, 31))
    assert (result.exit_code, "10:30 checkpoint of 2026-05-18 was not taken" in result.stdout) == (1, True)
    for moment, missed in ((may(18, 10, 44), 0), (may(18, 10, 48), 1), (may(18, 10, 49), 0), (may(18, 16), 1)):
        monkeypatch.setattr(clock, "now", lambda moment=moment: moment)
        assert len(tell_if_missed(home, load_settings(home))) == missed
    assert [each.json["title"] for each in receiver.got if "누락" in each.json["title"]] == [
        "경고: 10:30 시세 기록 누락"
    ]


def test_a_checkpoint_that_was_taken_is_not_missed(configure, monkeypatch):
    with opened_diary(home := configure(), may(15, 10)):
        monkeypatch.setattr(clock, "now", lambda: may(15, 16))
    assert tell_if_missed(home, load_settings(home)) == []


def test_a_fund_with_a_bad_file_fails_the_funds_job_and_alerts(configure, receiver, prefect_url, monkeypatch):
    home = configure()
    write_text(home.root / "funds" / "broken.toml", "not toml")
    with opened_diary(home, may(14, 9, 5)):
        pass
    result = once(monkeypatch, may(14, 9, 20))
    assert (result.exit_code, "The fund broken stopped" in result.stdout) == (1, True)
    assert sum("모의 펀드 broken" in each.json["title"] for each in receiver.got) == 1


@pytest.mark.parametrize("name", ["funds", "weekly-review", "monthly-review"])
def test_funds_and_reviews_run_on_a_new_home(name, configure, prefect_url, monkeypatch):
    job = JOBS[name]
    due = job.upcoming(Calendar(), may(15, 21))
    monkeypatch.setattr(clock, "now", lambda: due)
    state = turns.JOB_FLOWS[job.name](configure().root, due=due, return_state=True)
    assert state.message == f"{job.name} of {due:%Y-%m-%d} is done."
