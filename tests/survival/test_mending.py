"""The commands that `status` prints, given as printed, leave what running the days in order would have left."""

from datetime import timedelta

import pyarrow.compute as pc
import pytest

from flows import clock
from flows.slots import SLOT_FLOWS
from schemas.requests import SlotRequest
from schemas.slots import Slot
from schemas.tables.korea import BARS, STOCK_FLOWS, THEMES
from tests.support.runs import play
from tests.survival.futures import CALENDAR, put
from tests.survival.mishaps import copy_of
from warehouse import readers
from warehouse.queries import status

POST_MARKET = [Slot.POST_MARKET]


@pytest.fixture
def days(small_market):
    return small_market.days[-4:]


@pytest.fixture
def command(sihwang, prefect_url):
    def give(line, expect=0):
        code, _, errors = sihwang(*line.removeprefix("sihwang ").split(), "--offline")
        assert code == expect, errors

    return give


def advice(home):
    return status.overview(home, None)["mend"]


def follow(home, command):
    printed = advice(home)
    assert printed
    for line in printed:
        command(line)


def assert_as_if_run_in_order(home, fresh, **options):
    """`fresh` has the same lake and no runs."""
    assert advice(home) == []
    for run in status.runs(home):
        day, slot = run["date"], Slot(run["slot"])
        if not run["live"]:
            play(fresh, day, slots=[slot], **options)
            assert home.report(day, slot).read_bytes() == fresh.report(day, slot).read_bytes(), (day, slot)


def store(home, market, without=None):
    """`without` is a table and a filter. Returns a function that stores the rows held back."""
    late, where = without
    for table, rows in market.tables.items():
        put(home, table, rows.filter(~where) if table is late else rows, market.fetched_at)
    return lambda: put(home, late, market.tables[late].filter(where), market.fetched_at)


def test_one_slot_a_day_is_mended_without_running_the_others(small_home, days, command, tmp_path):
    fresh = copy_of(small_home, tmp_path / "fresh")
    play(small_home, days[2], days[3], POST_MARKET)
    play(small_home, days[0], slots=POST_MARKET)
    follow(small_home, command)
    assert [run["date"] for run in status.runs(small_home)] == [days[0], days[2], days[3]]
    assert_as_if_run_in_order(small_home, fresh)


@pytest.mark.soak
def test_different_slots_on_different_days_and_a_gap_are_mended(small_home, days, command, tmp_path):
    fresh = copy_of(small_home, tmp_path / "fresh")
    play(small_home, days[1], slots=[Slot.EVENING])
    play(small_home, days[3], slots=[Slot.MORNING])
    play(small_home, days[0], slots=POST_MARKET)
    follow(small_home, command)
    assert len(status.runs(small_home)) == 3
    assert_as_if_run_in_order(small_home, fresh)


@pytest.mark.soak
def test_mending_around_live_days_leaves_them_as_published(small_home, days, command, tmp_path, monkeypatch):
    def run_live(slot, day):
        with monkeypatch.context() as patched:
            patched.setattr(clock, "now", lambda: CALENDAR.cutoff(slot, day) + timedelta(minutes=1))
            assert SLOT_FLOWS[slot](SlotRequest(home=small_home.root, slot=slot, day=day, offline=True)).live

    def published():
        rows = [
            readers.query(small_home, f"FROM {view} WHERE live ORDER BY ALL")
            for view in ("runs", "verdicts", "predictions")
        ]
        return [*rows, small_home.report(days[2], Slot.EVENING).read_bytes()]

    run_live(Slot.EVENING, days[2])
    fresh, before = copy_of(small_home, tmp_path / "fresh"), published()
    for day, slot in ((days[1], Slot.EVENING), (days[3], Slot.MORNING), (days[0], Slot.POST_MARKET)):
        play(small_home, day, slots=[slot])
    follow(small_home, command)
    assert all(before)
    assert published() == before
    assert_as_if_run_in_order(small_home, fresh)


@pytest.mark.soak
def test_a_failed_day_is_mended_once_its_bars_come(home, small_market, stored_small_market, days, command, tmp_path):
    bars_arrive = store(home, small_market, without=(BARS, pc.field("date") == days[1]))
    command(f"backfill {days[0]} {days[2]}", expect=1)
    assert [run["status"] for run in status.runs(home)].count("FAILED") == 3
    bars_arrive()
    follow(home, command)
    follow(home, command)
    assert_as_if_run_in_order(home, copy_of(stored_small_market, tmp_path / "fresh"))


@pytest.mark.soak
def test_refreshing_a_middle_day_makes_later_ones_stale_and_a_plain_rerun_does_not(
    home, small_market, stored_small_market, days, command, tmp_path
):
    flows_arrive = store(home, small_market, without=(STOCK_FLOWS, pc.field("date") == days[1]))
    play(home, days[0], days[3], [Slot.EVENING])
    flows_arrive()
    command(f"rerun evening --date {days[1]} --unit flow")
    assert advice(home) == []
    command(f"rerun evening --date {days[1]} --refresh")
    assert advice(home) == [f"sihwang backfill {days[2]} {days[3]} --stale"]
    follow(home, command)
    assert_as_if_run_in_order(home, copy_of(stored_small_market, tmp_path / "fresh"))


@pytest.mark.soak
def test_days_before_the_first_snapshot_are_mended_with_hindsight(home, small_market, days, command, tmp_path):
    store(home, small_market, without=(THEMES, pc.field("date") < days[2]))
    fresh = copy_of(home, tmp_path / "fresh")
    for day in (days[1], days[3], days[0]):
        play(home, day, slots=POST_MARKET, hindsight=True)
    follow(home, command)
    assert_as_if_run_in_order(home, fresh, hindsight=True)


def test_a_good_run_after_a_failed_one_clears_the_failure_even_if_it_says_the_same(small_home, days, command):
    line, page = f"run evening --date {days[0]}", small_home.report(days[0], Slot.EVENING, ".html")
    command(line)
    page.unlink()
    page.mkdir()
    command(line, expect=1)
    assert status.runs(small_home)[0]["error"]
    page.rmdir()
    command(line)
    assert not status.runs(small_home)[0]["error"]
