"""Nothing that becomes knowable after a cutoff moves a result before it."""

import tempfile
from datetime import timedelta
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from schemas.calendar import in_seoul
from schemas.home import Home
from schemas.slots import Slot
from schemas.tables import TABLES
from schemas.tables.korea import BARS, THEMES
from tasks.demo.market import LAST_DAY
from tasks.report.assembly import view_json
from tasks.runs.backfill import stretches, turns_between
from tasks.runs.ledger_rows import run_rows
from tasks.user_files.setup import Setup
from tests.support.runs import LONG_AFTER, play
from tests.survival.futures import CALENDAR, UNLISTED, befall, every_table, put, scrambled, split
from tests.survival.mishaps import copy_of
from warehouse import lake
from warehouse.as_of import History, View

DAYS = CALENDAR.days(CALENDAR.shift(LAST_DAY, -4), CALENDAR.shift(LAST_DAY, -2))
TURNS = turns_between(CALENDAR, DAYS[0], DAYS[-1], tuple(Slot), LONG_AFTER)


def results(reports):
    return {turn: (each.markdown, view_json(each), run_rows(each).details()) for turn, each in reports.items()}


def one_by_one(home, turns):
    """Each on a features of its own, which ends at its cutoff, as in `sihwang run`."""
    return results({turn: play(home, turn.day, slots=[turn.slot])[turn] for turn in turns})


def knowable(home, cutoff):
    view = History(home, CALENDAR).as_of(cutoff)
    return {
        name: view.table(table).select(table.column_names).sort_by([(key, "ascending") for key in table.key])
        for name, table in TABLES.items()
    }


def check_nothing_moves(market, last_turn, corrected_after, snapshot_after_days, seed):
    turns, tables = TURNS[: last_turn + 1], every_table(market)
    cutoff = CALENDAR.cutoff(turns[-1].slot, turns[-1].day)
    with tempfile.TemporaryDirectory() as folder:
        then = Home(Path(folder, "then"))
        for table, rows in tables.items():
            put(then, table, split(table, rows, cutoff)[0], cutoff)
        (then.root / "watchlist.csv").write_text(f"code\n{UNLISTED}\n", encoding="utf-8")
        now = copy_of(then, Path(folder, "now"))
        snapshot_day = turns[-1].day + timedelta(snapshot_after_days)
        assert befall(now, tables, cutoff, cutoff + corrected_after, snapshot_day, seed) == set(TABLES)

        expected = one_by_one(then, turns)
        assert any(details["all_verdicts"] for *_, details in expected.values())
        backfilled = results(play(now, DAYS[0], CALENDAR.shift(DAYS[-1], 1)))
        assert [turn for turn in turns if backfilled[turn] != expected[turn]] == [], "moved in a backfill"
        assert one_by_one(now, turns[-1:])[turns[-1]] == expected[turns[-1]], "moved in a single run"
        assert knowable(now, cutoff) == knowable(then, cutoff)


def test_rows_added_or_changed_after_a_cutoff_in_every_table_move_no_earlier_result(small_market):
    check_nothing_moves(small_market, last_turn=3, corrected_after=timedelta(days=9), snapshot_after_days=9, seed=1)


@pytest.mark.soak
@settings(max_examples=3, phases=[Phase.generate])
@given(
    last_turn=st.integers(1, len(TURNS) - 1),
    corrected_after=st.timedeltas(timedelta(microseconds=1), timedelta(days=5)),
    snapshot_after_days=st.integers(1, 5),
    seed=st.integers(0, 2**32),
)
def test_nothing_moves_whatever_the_cutoff_and_whenever_the_changes_come(
    small_market, last_turn, corrected_after, snapshot_after_days, seed
):
    check_nothing_moves(small_market, last_turn, corrected_after, snapshot_after_days, seed)


@pytest.mark.soak
def test_the_property_notices_a_view_that_sees_a_second_too_far(small_market, monkeypatch):
    monkeypatch.setattr(View, "_cutoff_us", property(lambda view: (view.cutoff.timestamp() + 1) * 10**6))
    with pytest.raises(AssertionError, match="moved in a backfill"):
        check_nothing_moves(small_market, 1, timedelta(days=9), 9, 1)


@pytest.mark.soak
def test_the_property_notices_a_tape_shared_across_a_correction(small_market, monkeypatch):
    monkeypatch.setattr(History, "corrections", lambda *_, **__: {})
    monkeypatch.setattr(History, "revision_times", lambda *_: [])
    with pytest.raises(AssertionError, match="moved in a backfill"):
        check_nothing_moves(small_market, 1, timedelta(hours=1), 9, 1)


@pytest.mark.soak
def test_a_backfill_over_corrections_and_mid_month_snapshots_equals_the_days_run_one_by_one(
    small_market, home, tmp_path
):
    market, rng = small_market, np.random.default_rng(3)
    first, second, third, fourth = market.days[-5:-1]
    market.store(home)
    bars, themes = market.tables[BARS], market.tables[THEMES]
    old_bars = bars.filter(pc.equal(bars["date"], market.days[-7]))
    assert put(home, BARS, scrambled(BARS, old_bars, rng), in_seoul(second, 18)).corrected
    for day, hour, more in ((first, 20, 1), (second, 20, 1), (second, 23, 2)):
        todays = bars.filter(pc.equal(bars["date"], day))
        traded = pc.add(todays["value_krw"], pa.array(rng.integers(0, more * 10**10, len(todays))))
        todays = todays.set_column(todays.column_names.index("value_krw"), "value_krw", traded)
        assert put(home, BARS, todays, in_seoul(day, hour)).corrected
    in_force = themes.filter(pc.equal(themes["date"], pc.max(themes.filter(pc.less(themes["date"], first))["date"])))
    assert put(home, THEMES, scrambled(THEMES, in_force, rng), in_seoul(third, 12)).corrected
    assert fourth in lake.read(home, THEMES)["date"].to_pylist()

    single, turns = copy_of(home, tmp_path / "single"), turns_between(CALENDAR, first, fourth, tuple(Slot), LONG_AFTER)
    setup = Setup.load(home)
    assert [len(each.turns) for each in stretches(setup, setup.history(), turns, hindsight=False)] == [7, 2, 3]
    backfilled, expected = results(play(home, first, fourth)), one_by_one(single, turns)
    assert [turn for turn in turns if backfilled[turn] != expected[turn]] == []
