import errno
import os
import shutil
from contextlib import contextmanager, suppress
from datetime import timedelta
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from schemas.calendar import in_seoul
from schemas.errors import DamagedStoreError
from schemas.home import Home
from schemas.tables.korea import BARS, FILINGS, THEMES
from tasks.quality.conform import conform
from tests.support.lake import CALENDAR, FRIDAY, LATER, THURSDAY, TUESDAY, WEDNESDAY, bar, put
from warehouse import batches, compaction, lake, lake_repair, lake_view, views
from warehouse.as_of import History

DAYS, CODES, TABLES = (TUESDAY, WEDNESDAY, THURSDAY, FRIDAY), ("100010", "100020"), (BARS, THEMES, FILINGS)


@pytest.fixture(autouse=True)
def eager(monkeypatch):
    monkeypatch.setattr(compaction, "FILES_WORTH_MERGING", 2)
    monkeypatch.setattr(os, "fsync", lambda _: None)


def row(table, day, code, value):
    """A bar's date is part of its key, a filing's can be corrected, and themes are replaced a day at a time."""
    if table is BARS:
        return bar(day, code, 1000 + value // 2, volume=10 + value, provisional=value < 2)
    if table is THEMES:
        return {"date": day, "code": code, "theme": f"테마{value}"}
    return {"code": code, "filed_on": day, "receipt_no": code, "title": f"공시{value}", "kind": "other"}


def answers(home, batch=None, cutoff=LATER):
    view = (history := History(home, CALENDAR, batch)).as_of(cutoff)
    return (
        [view.table(each).to_pylist() for each in TABLES],
        view.table(BARS, WEDNESDAY, THURSDAY, CODES[:1], ["close"]).to_pylist(),
        [view.rows(each, code) for each in (BARS, FILINGS) for code in CODES],
        view.snapshot(THEMES),
        [history.revision_times(each, WEDNESDAY) for each in (BARS, THEMES)],
    )


def in_sql(connection, home, table=BARS):
    query = f"SELECT COLUMNS(lambda c: c NOT LIKE '%_at') FROM ({lake_view.current_rows(home, table)}) ORDER BY ALL"
    return connection.execute(query).fetchall()


def fill(home):
    for value in range(3):
        put(home, [row(BARS, day, code, value) for day in DAYS for code in CODES], at=in_seoul(FRIDAY, 16 + value))
    put(home, [row(THEMES, FRIDAY, CODES[0], 0)], THEMES)
    return every_answer(home)


def every_answer(home):
    return [answers(home, cutoff=in_seoul(FRIDAY, hour)) for hour in (16, 17, 18)]


def stored_files(home):
    return sorted(home.lake.glob("*/0*.parquet"))


STEP = st.tuples(
    st.sampled_from((0, 0, 1, 2)),
    st.dictionaries(st.sampled_from(CODES), st.tuples(st.sampled_from(DAYS), st.integers(0, 3)), min_size=1),
    st.integers(0, 100),
    st.booleans(),
)


@settings(max_examples=5)
@given(st.lists(STEP, min_size=10, max_size=14), st.sampled_from((3, 1000)))
def test_merging_changes_no_answer_at_any_batch_or_cutoff(steps, full_rows):
    with TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch, views.connect() as sql:
        patch.setattr(compaction, "FULL_ROWS", full_rows)
        plain, merged = homes = [Home(Path(folder) / name) for name in ("plain", "merged")]
        cutoffs = [LATER]
        for kind, rows, hours, merging in steps:
            table = TABLES[kind]
            cutoffs.append(in_seoul(TUESDAY, 16) + timedelta(hours=hours))
            for home in homes:
                put(home, [row(table, day, code, value) for code, (day, value) in rows.items()], table, cutoffs[-1])
            if merging:
                compaction.compact(merged, [table])
        compaction.compact(merged, TABLES)
        last = batches.highest_batch(plain)
        for batch, cutoff in (*zip(range(1, last, 2), cutoffs, strict=False), *((last, at) for at in cutoffs[::3])):
            assert answers(merged, batch, cutoff) == answers(plain, batch, cutoff)
        for home in homes:
            lake.write_empty_files(home)
        assert [in_sql(sql, merged, each) for each in TABLES] == [in_sql(sql, plain, each) for each in TABLES]


def test_a_replaced_bar_keeps_only_the_figures_that_changed(home, monkeypatch):
    monkeypatch.setattr(batches, "LINGER_SECONDS", 0)
    before = fill(home)
    compaction.compact(home)
    put(home, [row(THEMES, THURSDAY, CODES[0], 0)], THEMES)
    last, replaced = (pq.read_table(path) for path in stored_files(home)[:2])
    assert len(last) == 8
    assert [replaced[name].null_count for name in ("name", "listed_shares", "volume")] == [16, 16, 0]
    assert [each[0][0] for each in every_answer(home)] == [each[0][0] for each in before]


def test_readers_that_began_before_a_merge_go_on_and_an_open_file_is_deleted_later(home, monkeypatch):
    before = fill(home)
    lake.write_empty_files(home)
    with views.connect() as notebook:
        notebook.execute(f"CREATE VIEW bars AS {lake_view.current_rows(home, BARS)}")
        history, held = History(home, CALENDAR), stored_files(home)[0]
        monkeypatch.setattr(batches, "LINGER_SECONDS", 0)
        unlink = Path.unlink

        def as_on_windows(path, **options):
            if path == held:
                raise PermissionError(errno.EACCES, "used by another process")
            unlink(path, **options)

        with monkeypatch.context() as windows:
            windows.setattr(Path, "unlink", as_on_windows)
            compaction.compact(home)
            put(home, [bar(FRIDAY, "100030")], at=LATER)
            assert held.exists()
            assert notebook.execute("SELECT count(*), min(volume) FROM bars WHERE code < '100030'").fetchall() == [
                (8, 12)
            ]
            assert history.as_of(in_seoul(FRIDAY, 16)).table(BARS).to_pylist() == before[0][0][0]
        put(home, [bar(FRIDAY, "100040")], at=LATER)
    assert not held.exists()
    assert lake_repair.problems(home, thorough=True) == []


def as_version_1(home):
    batches.manifest_path(home).unlink()
    (home.root / "format_version").write_text("1\n", encoding="utf-8")


def import_two_tables(home):
    given = {
        table: conform(table, pa.Table.from_pylist([row(table, TUESDAY, "100030", 3)])) for table in (BARS, FILINGS)
    }
    lake.append_all(home, given, source="test", fetched_at=LATER, calendar=CALENDAR)


@contextmanager
def before_each_change_on_disk(monkeypatch, do):
    def then(real):
        return lambda *arguments, **options: (do(), real(*arguments, **options))[1]

    with monkeypatch.context() as patch:
        for name in ("replace", "unlink"):
            patch.setattr(Path, name, then(getattr(Path, name)))
        yield


@pytest.mark.parametrize(
    "work", [compaction.compact, import_two_tables, batches.stamp_format], ids=lambda f: f.__name__
)
def test_a_kill_a_full_disk_or_an_interrupt_at_any_step_leaves_all_or_nothing(work, home, tmp_path, monkeypatch):
    """A copy of the home between two steps is what a kill there would leave."""
    fill(home)
    before, stopped = answers(home), []
    if work is batches.stamp_format:
        as_version_1(home)

    def copy(source):
        stopped.append(Home(shutil.copytree(source.root, tmp_path / str(len(stopped)))))
        return stopped[-1]

    start = copy(home)
    with before_each_change_on_disk(monkeypatch, lambda: copy(home)):
        work(home)
    for step in range(len(stopped) - 1):
        steps, error = count(), OSError(errno.ENOSPC, "No space") if step % 4 else KeyboardInterrupt()

        def fail(steps=steps, step=step, error=error):
            if next(steps) == step:
                raise error

        victim = copy(start)
        with before_each_change_on_disk(monkeypatch, fail), suppress(type(error)):
            work(victim)
    after = answers(home)
    assert len(stopped) > 8
    for each in stopped:
        assert answers(each) in (before, after)
        work(each)
        assert answers(each) == after
        assert lake_repair.problems(each) == []


DAMAGE = {
    "deleted": Path.unlink,
    "emptied": lambda path: path.write_bytes(b""),
    "truncated": lambda path: path.write_bytes(path.read_bytes()[: path.stat().st_size // 2]),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_lost_file_is_an_error_that_names_the_mend_which_brings_back_every_answer(
    damage, home, tmp_path, monkeypatch
):
    monkeypatch.setattr(batches, "LINGER_SECONDS", 0)
    before = fill(home)
    spare = shutil.copytree(home.lake, tmp_path / "spare")
    compaction.compact(home)
    with batches.changing(home):
        pass
    for number, path in enumerate((*stored_files(home), batches.manifest_path(home))):
        hurt = Home(shutil.copytree(home.root, tmp_path / str(number)))
        DAMAGE[damage](hurt.root / path.relative_to(home.root))
        with pytest.raises(DamagedStoreError, match=f"{path.name}.*sihwang repair"):
            History(hurt, CALENDAR)
        assert [each.path.name for each in lake_repair.problems(hurt)] == [path.name]
        assert lake_repair.repair(hurt, [spare]).lost == []
        assert every_answer(hurt) == before
        assert lake_repair.problems(hurt, thorough=True) == []


def test_with_no_copy_repair_names_what_is_lost_and_no_replaced_bar_comes_back(home, monkeypatch):
    monkeypatch.setattr(batches, "LINGER_SECONDS", 0)
    fill(home)
    compaction.compact(home)
    with batches.changing(home):
        next(each for each in batches.batches(home, BARS) if each.folded).path(home).unlink()
    [lost] = lake_repair.repair(home).lost
    assert "24 rows of bars from 2026-05-12 to 2026-05-15" in lost
    assert answers(home)[0][0] == []
    assert put(home, [bar(FRIDAY)]) == (1, 0, 0)


def test_a_conflicted_copy_is_named_and_read_by_nobody(home):
    before = fill(home)
    lake.write_empty_files(home)
    path = stored_files(home)[2]
    stray = Path(shutil.copy(path, path.with_stem(f"{path.stem} (conflicted copy)")))
    with views.connect() as sql:
        assert len(in_sql(sql, home)) == 8
    assert every_answer(home) == before
    assert [(each.path, each.harmless) for each in lake_repair.problems(home)] == [(stray, True)]


def test_a_copy_taken_while_the_lake_is_merged_is_whole(home, tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "LINGER_SECONDS", 0)
    before, copy = fill(home), Home(tmp_path / "copy")
    with lake_repair.held_still(home) as files:
        compaction.compact(home)
        put(home, [bar(FRIDAY, "100030")])
        for name, source in files.items():
            (copy.root / name).parent.mkdir(parents=True, exist_ok=True)
            (copy.root / name).write_bytes(source if isinstance(source, bytes) else source.read_bytes())
    assert every_answer(copy) == before


def test_a_snapshot_counts_from_its_fetch_on_its_own_day_and_an_imported_one_from_its_date(home):
    put(home, [row(THEMES, THURSDAY, CODES[0], 0)], THEMES, LATER)
    put(home, [row(THEMES, FRIDAY, CODES[0], 1)], THEMES, in_seoul(FRIDAY, 16))
    cutoffs = in_seoul(THURSDAY, 7), in_seoul(FRIDAY, 7), in_seoul(FRIDAY, 16)
    assert [History(home, CALENDAR).as_of(at).snapshot(THEMES).date for at in cutoffs] == [THURSDAY, THURSDAY, FRIDAY]
