"""The quick form of benchmarks/survival.py: a mishap, then the same command again."""

import os
import subprocess
import sys

import pyarrow.parquet as pq
import pytest

from schemas.slots import Slot
from schemas.tables.korea import INDICES, THEMES
from tasks.runs.ledger_rows import run_rows
from tests.support.runs import LONG_AFTER, play
from tests.survival.mishaps import Command, Moment, copy_of, finish, harm, interrupt, kill, limit_files, state
from warehouse import database, readers
from warehouse.files import write_text
from warehouse.ledger import Ledger

pytestmark = pytest.mark.new_warehouse
forks = pytest.mark.skipif(sys.platform == "win32", reason="the commands are forks")
ENDINGS = {kill: (-9, ""), interrupt: (130, "Interrupted"), limit_files: (1, "no room")}


def survive(start, arguments, trials, folder):
    whole = copy_of(start, folder / "whole")
    finish(whole, arguments)
    expected = state(whole)
    for number, (mishap, moment) in enumerate(trials):
        home, (code, words) = copy_of(start, folder / str(number)), ENDINGS[mishap]
        ended = Command(home, arguments, mishap, moment).wait()
        assert (ended.code, words in ended.errors, ended.errors.count("\n") <= 1) == (code, True, True), ended
        assert harm(home, arguments, expected) == [], moment


@pytest.mark.soak
@forks
def test_an_import_killed_between_tables_or_out_of_room_can_be_given_again(home, small_market, tmp_path):
    home.root.mkdir()
    for table in (INDICES, THEMES):
        pq.write_table(small_market.tables[table], tmp_path / f"{table.name}.parquet")
    trials = [(kill, Moment("warehouse/lake", 5)), (limit_files, Moment("locks/lake.lock", 2))]
    survive(home, ["import", *tmp_path.glob("*.parquet")], trials, tmp_path)


@pytest.mark.soak
@forks
def test_a_run_killed_while_publishing_or_out_of_room_can_be_given_again(
    small_home, small_market, prefect_url, tmp_path
):
    database.ensure_published(small_home)
    trials = [(kill, Moment("warehouse/published", 5)), (limit_files, Moment("locks/database.lock", 2))]
    survive(small_home, ["run", "evening", "--date", small_market.days[-1], "--offline"], trials, tmp_path)


@pytest.mark.soak
@forks
def test_a_backfill_killed_or_interrupted_among_its_reports_resumes(small_home, small_market, prefect_url, tmp_path):
    database.ensure_published(small_home)
    arguments = ["backfill", *small_market.days[-10:-8], "--slot", "evening", "--offline"]
    survive(small_home, arguments, [(kill, Moment("reports", 7)), (interrupt, Moment("reports", 6))], tmp_path)


@pytest.mark.soak
@forks
def test_ctrl_c_inside_duckdb_is_an_interruption_and_not_an_error(home):
    database.ensure_published(home)
    endless = ["sql", "SELECT sum(hash(range)) FROM range(1000000000000)"]
    (home.published / "views.sql").unlink()
    assert Command(home, endless, interrupt, Moment("locks/database.lock", 1, delay=3)).wait().code == 130


def test_a_write_sweeps_only_the_scratch_files_of_dead_processes(tmp_path):
    with subprocess.Popen([sys.executable, "-c", ""]) as dead:
        pass
    swept = [f".a.md.{dead.pid}-1.tmp", f".a.duckdb.{dead.pid}-1.tmp.wal"]
    kept = [f".b.md.{os.getppid()}-1.tmp", ".notes.tmp", f"c.{dead.pid}-1.tmp"]
    for name in swept + kept:
        (tmp_path / name).touch()
    write_text(tmp_path / "d.md", "")
    assert {path.name for path in tmp_path.iterdir()} == {*kept, "d.md"}


@pytest.fixture
def record(small_home, small_market, tmp_path):
    other = copy_of(small_home, tmp_path / "other")
    [report] = play(other, small_market.days[-1], slots=[Slot.EVENING]).values()
    return run_rows(report)


def stored(home):
    return readers.query(home, "SELECT (SELECT count(*) FROM all_runs) runs, count(*) verdicts FROM all_verdicts")[0]


def interrupting(*_):
    raise KeyboardInterrupt


def test_ctrl_c_while_a_revision_is_being_held_stores_no_part_of_it(small_home, record, monkeypatch):
    ledger = Ledger(small_home, record.day)
    monkeypatch.setattr(ledger, "_remember", interrupting)
    with pytest.raises(KeyboardInterrupt):
        ledger.add(record, live=False, published_at=LONG_AFTER)
    ledger.flush()
    assert stored(small_home) == {"runs": 0, "verdicts": 0}


def test_ctrl_c_just_after_a_commit_does_not_store_the_revision_twice(small_home, record, monkeypatch):
    ledger = Ledger(small_home, record.day)
    ledger.add(record, live=False, published_at=LONG_AFTER)
    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(database, "publish", lambda _home, _connection, changed=(): changed and interrupting())
        ledger.flush()
    ledger.flush()
    database.ensure_published(small_home)
    assert stored(small_home) == {"runs": 1, "verdicts": len(record.verdicts)}
