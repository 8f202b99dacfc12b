"""Damage to a home, and `doctor`, `repair`, `backup` and `restore`."""

import json
import os
import shutil
import sys
from datetime import date, timedelta
from zipfile import ZipFile

import duckdb
import pytest

from flows.schedule.copies import copy_if_due
from schemas.calendar import in_seoul
from schemas.errors import DamagedStoreError, UsageError
from schemas.home import Home
from schemas.settings import load_settings
from schemas.slots import Slot
from tasks.backups import restore
from tasks.backups.copies import lost_files, refuse_damaged_files, with_damage_noted
from tasks.backups.secrets import without_secrets
from tasks.user_files.setup import Setup
from tests.survival.damage import DAY, HARMS, Trials, lived_in, unpack_old_home
from tests.survival.mishaps import copy_of
from warehouse import archive, database, views
from warehouse.ledger import prune_calls, record_failure
from warehouse.packing import plain
from warehouse.queries.status import runs
from warehouse.readers import query

pytestmark = pytest.mark.new_warehouse


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    return lived_in(tmp_path_factory.mktemp("lived-in"))


@pytest.fixture
def used(start, home):
    return copy_of(start, home.root)


@pytest.fixture(scope="module")
def backup(start):
    return start.root.parent / "backup.zip"


def ledger_rows(home):
    """Each table's count and checksum."""
    with database.opened(home) as db:
        tables = {name: db.connection.table(name).to_arrow_table() for name in views.ledger_tables(private=True)}
    rows = {name: plain(name, table).to_pylist() for name, table in tables.items()}
    return {name: [len(each), sum(hash(repr(row)) for row in each)] for name, each in rows.items()}


@pytest.fixture(scope="module")
def whole(start):
    return ledger_rows(start)


@pytest.mark.soak
def test_a_harmed_file_gives_the_right_report_or_an_alert_and_repair_brings_all_back(
    start, receiver, prefect_url, tmp_path
):
    """The quick form of `benchmarks.survival --each-file`."""
    trials = Trials(start, receiver, tmp_path)
    assert trials.outcome("warehouse/lake/bars/0*", "truncated") == ("told", [])
    assert trials.outcome("holdings.csv", "emptied") == ("told", [])
    assert trials.outcome("outputs/*/*", "emptied") == ("right", [])


@pytest.mark.parametrize("harm", HARMS)
def test_a_lost_ledger_is_refused_fails_doctor_and_is_rebuilt_from_what_was_published(used, whole, sihwang, harm):
    shutil.rmtree(used.backups)
    HARMS[harm](used.private_database)
    with pytest.raises(DamagedStoreError, match=r"ledger\.duckdb is (damaged|missing).*`sihwang repair`"):
        ledger_rows(used)
    code, out, _ = sihwang("doctor", "--offline", "--json")
    assert (code, [each["name"] for each in json.loads(out)["checks"] if each["status"] == "fail"]) == (1, ["ledger"])
    assert sihwang("repair")[:2] == (0, f"Rebuilt {used.private_database}, with 9 runs.\n")
    assert ledger_rows(used) == whole


def test_an_old_copy_of_the_ledger_is_refused_and_brought_up_to_date(used, sihwang, tmp_path):
    shutil.copy(used.private_database, tmp_path / "old")
    record_failure(used, DAY, Slot.MORNING, OSError("later"), in_seoul(DAY, 8))
    shutil.copy(tmp_path / "old", used.private_database)
    with pytest.raises(DamagedStoreError, match="lacks 1 rows of failures"):
        database.ensure_published(used)
    assert sihwang("repair")[0] == 0 and ledger_rows(used)["failures"][0] == 1


def test_what_was_published_is_published_again_by_any_reader(used):
    shutil.rmtree(used.published)
    assert len(runs(used)) == 9


def test_a_changed_byte_of_a_published_file_is_found_and_mended(used, start, sihwang):
    path = used.published / "all_verdicts" / "2026-05.parquet"
    before = path.read_bytes()
    path.write_bytes(before[:3000] + bytes([before[3000] ^ 1]) + before[3001:])
    os.truncate(used.readers_database, 100)
    code, out, _ = sihwang("doctor", "--offline", "--json")
    assert code == 1 and "2026-05.parquet is not as" in out and "sihwang.duckdb is not as" in out
    assert sihwang("repair")[0] == 0 and query(used, "FROM all_verdicts") == query(start, "FROM all_verdicts")
    assert sihwang("repair")[1] == "Nothing needed repair.\n"


def test_a_lake_that_never_merged_gets_its_manifest_back(used, start, sihwang):
    (used.lake / "manifest.json").unlink()
    assert sihwang("repair")[:2] == (0, "Listed the lake's files again.\n")
    assert query(used, "SELECT count(*) FROM bars") == query(start, "SELECT count(*) FROM bars")


def test_with_the_warehouse_gone_the_daily_copy_gives_the_ledger_and_the_themes(used, start, whole, sihwang):
    shutil.rmtree(used.warehouse)
    code, out, _ = sihwang("repair")
    assert code == 3 and "Not recovered: The market data" in out and "latest rows" in out
    assert ledger_rows(used) == whole and query(used, "FROM bars") == []
    assert query(used, "FROM themes ORDER BY ALL") == query(start, "FROM themes ORDER BY ALL") != []


@pytest.mark.parametrize(("table", "left", "failed"), [("all_verdicts", 9, 9), ("all_runs", 0, 0)])
def test_what_no_copy_has_is_counted_and_no_run_passes_for_whole(used, whole, sihwang, table, left, failed):
    shutil.rmtree(used.backups)
    for path in (used.private_database, used.published / table / "2026-05.parquet"):
        path.unlink()
    code, out, _ = sihwang("repair")
    assert code == 3 and f"{whole[table][0]:,} of {table} in 2026-05" in out
    assert (len(runs(used)), sum(bool(each["error"]) for each in runs(used))) == (left, failed)
    assert bool(query(used, "FROM all_units")) == bool(left)


def test_a_home_of_the_first_release_is_sound_and_its_ledger_can_be_rebuilt(home, whole, sihwang):
    unpack_old_home(home.root.parent)
    assert sihwang("doctor", "--offline")[0] == 0
    shutil.rmtree(home.root)
    unpack_old_home(home.root.parent).private_database.unlink()
    assert sihwang("repair")[0] == 3
    # That release did not publish the hashes of the arena's keys.
    assert ledger_rows(home) == whole | {"private_arena_keys": [0, 0]}


@pytest.mark.parametrize(
    "error",
    [
        duckdb.IOException('Could not set lock on file "x": Conflicting lock is held in /usr/bin/python3 (PID 7)'),
        duckdb.IOException('Cannot open file "x": Zugriff verweigert\n\nFile is already open in \npython.exe (PID 7)'),
        UnicodeDecodeError(
            "utf-8", "다른 프로세스가 사용 중\nFile is already open in \npython.exe".encode("cp949"), 0, 1, ""
        ),
    ],
    ids=["linux and macos", "windows", "korean windows"],
)
def test_a_held_ledger_is_not_taken_for_a_damaged_one(home, monkeypatch, error):
    """The words are those of DuckDB's local_file_system.cpp. Its issue 15424 shows the UnicodeDecodeError."""

    def refuse(_):
        raise error

    monkeypatch.setattr(database, "_attached", refuse)
    with pytest.raises(database.DatabaseHeldError):
        database.ensure_published(home)


def test_a_ledger_held_within_this_process_is_named_and_opens_once_it_is_let_go(home):
    database.ensure_published(home)
    with duckdb.connect(home.private_database), pytest.raises(database.DatabaseHeldError):
        database.ensure_published(home)
    database.ensure_published(home)


@pytest.mark.new_warehouse
def test_a_home_that_duckdb_cannot_write_in_is_refused_by_name(tmp_path):
    if sys.platform == "win32":
        pytest.skip("Windows allows no such name")
    with pytest.raises(UsageError, match="Rename"):
        database.ensure_published(Home(tmp_path / "why?"))


def test_old_calls_lose_their_texts_and_nothing_else_changes(used, whole):
    now = in_seoul(DAY, 8)
    call = dict.fromkeys(("slot", "job", "code", "model", "prompt", "answer"), "x") | {"failures": [], "passed": True}
    call |= dict.fromkeys(("attempt", "input_tokens", "output_tokens", "seconds"), 7)
    # The second is of a backfill, whose day is old and whose call is not.
    made = [(date(2026, 4, 1), 31), (date(2026, 4, 2), 29), (date(2026, 4, 3), 31)]
    with database.opened(used) as db:
        db.insert("llm_calls", [call | {"date": day, "started_at": now - timedelta(age)} for day, age in made])
    for days, prompts in ((0, ["x", "x", "x"]), (30, ["", "x", ""]), (1, ["", "", ""])):
        prune_calls(used, days, now)
        left = query(used, "SELECT prompt, answer, input_tokens FROM llm_calls ORDER BY date")
        assert left == [{"prompt": each, "answer": each or None, "input_tokens": 7} for each in prompts]
    assert ledger_rows(used) | {"llm_calls": whole["llm_calls"]} == whole


def test_a_backup_holds_no_secret_and_restores_the_rest(used, whole, sihwang, tmp_path):
    (used.root / ".env").write_text("DART_API_KEY=s3cret-dart-key\n", encoding="utf-8")
    (used.cache / "kis-1.token").write_text("s3cret", encoding="utf-8")
    used.settings_file.write_text(
        "capital_krw = 5 # tgram://s3cret/1\n[notify]\nurls = ['tgram://s3cret/1']\nheartbeat_url = 'https://h/s3cret'\n"
        "[llm]\nmodel = 'm'\nbase_url = 'http://me:s3cret@127.0.0.1:9/v1?key=s3cret'\n"
        "extra_body = {api_key = 's3cret', user = 's3cret-dart-key', thinking = {budget_tokens = 9}}\n",
        encoding="utf-8",
    )
    with (used.root / "funds" / "committee.toml").open("a", encoding="utf-8") as fund:
        fund.write("# base_url = 'https://me:s3cret@h'\n")
    code, out, _ = sihwang("backup", "a.zip")
    assert code == 0 and "notify.urls of sihwang.toml" in out
    with ZipFile("a.zip") as written:
        assert [name for name in written.namelist() if b"s3cret" in written.read(name)] == []
    new = Home(tmp_path / "새 집")
    assert [sihwang("--home", new.root, *each)[0] for each in (["status"], ["restore", "a.zip"])] == [0, 0]
    settings = load_settings(new)
    assert (settings.capital_krw, settings.llm.base_url) == (5, "http://127.0.0.1:9/v1")
    assert settings.llm.extra_body == {"thinking": {"budget_tokens": 9}}
    assert ledger_rows(new) == whole
    assert query(new, "SELECT sum(close) FROM bars") == query(used, "SELECT sum(close) FROM bars")
    for path in (
        *used.root.glob("*.csv"),
        *used.root.glob("funds/a*"),
        *used.reports.iterdir(),
        *used.outputs_folder.glob("*/*"),
    ):
        assert (new.root / path.relative_to(used.root)).read_bytes() == path.read_bytes()
    code, _, error = sihwang("restore", "a.zip")
    assert code == 2 and "is not empty" in error


def test_settings_that_cannot_be_parsed_are_left_out_whole(tmp_path):
    (tmp_path / "a.toml").write_text("urls = ['tgram://s3cret", encoding="utf-8")
    assert without_secrets(tmp_path / "a.toml") == (None, ["all of a.toml, which is not valid TOML"])


def test_a_backup_is_of_one_moment_while_writers_go_on(used, whole, sihwang, monkeypatch, tmp_path):
    def write_late(*arguments, write=archive.write):
        record_failure(used, date(2026, 5, 14), Slot.EVENING, OSError(), in_seoul(DAY, 8))
        with database.opened(used) as db:
            db.insert("all_events", db.select("FROM all_events"))
        return write(*arguments)

    monkeypatch.setattr(archive, "write", write_late)
    assert sihwang("backup", "a.zip")[0] == sihwang("--home", "new", "restore", "a.zip")[0] == 0
    assert ledger_rows(Home(tmp_path / "new")) == whole != ledger_rows(used)


def test_a_backup_replaces_no_other_file_and_no_fuller_backup(home, backup, sihwang, tmp_path):
    assert "nothing to back up" in sihwang("backup", "a.zip")[2]
    record_failure(home, DAY, Slot.MORNING, OSError(), in_seoul(DAY, 8))
    (tmp_path / "mine.txt").write_text("mine", encoding="utf-8")
    assert "left alone" in sihwang("backup", "mine.txt")[2]
    assert "more history" in sihwang("backup", shutil.copy(backup, "a.zip"))[2]
    assert sihwang("backup", "b.zip")[0] == sihwang("backup", "b.zip")[0] == 0


def test_repair_draws_on_no_other_homes_backup(home, backup, sihwang):
    record_failure(home, DAY, Slot.MORNING, OSError(), in_seoul(DAY, 8))
    assert "of another home" in sihwang("repair", "--from", backup)[2]
    assert len(runs(home)) == 1 and not list(home.root.glob("*.csv"))


def rewritten(source, path, change):
    """An archive that is sound as a zip, and lists what it holds."""
    with ZipFile(source) as old, ZipFile(path, "w") as new:
        files = change({name: old.read(name) for name in old.namelist() if name != archive.CONTENTS})
        files[archive.CONTENTS] = json.dumps(json.loads(old.read(archive.CONTENTS)) | {"files": list(files)})
        for name, content in files.items():
            new.writestr(name, content)


def test_a_damaged_or_foreign_archive_is_refused_and_leaves_nothing(home, backup, sihwang, tmp_path):
    good, bad = backup.read_bytes(), tmp_path / "bad.zip"
    middle = len(good) // 2

    def foreign():
        with ZipFile(bad, "w") as other:
            other.writestr("holdings.csv", "")

    def without(part):
        rewritten(backup, bad, lambda files: {name: each for name, each in files.items() if part not in name})

    for spoil in (
        lambda: bad.write_bytes(b""),
        lambda: bad.write_bytes(good[:middle]),
        lambda: bad.write_bytes(good[middle:]),
        lambda: bad.write_bytes(good[:middle] + bytes(500) + good[middle + 500 :]),
        foreign,
        lambda: rewritten(backup, bad, lambda files: files | {"reports/../../outside.md": b""}),
        lambda: rewritten(backup, bad, lambda files: files | {".env": b""}),
        lambda: without("lake/bars/0"),
        lambda: without("all_verdicts/2026"),
    ):
        spoil()
        code, _, error = sihwang("restore", bad)
        assert (code, error.count("\n"), "damaged" in error) == (1, 1, True), error
        assert list(tmp_path.iterdir()) == [bad]


def test_a_restore_that_is_cut_short_is_refused_until_it_is_finished(home, backup, whole, sihwang, monkeypatch):
    def stamp_once(path, text, write=restore.write_text):
        if path.exists():
            raise KeyboardInterrupt
        write(path, text)

    with monkeypatch.context() as patched:
        patched.setattr(restore, "write_text", stamp_once)
        assert sihwang("restore", backup)[0] == 130
    assert "sihwang repair" in sihwang("status")[2]
    assert sihwang("repair")[:2] == (0, "Finished a restore that was cut short.\n")
    assert ledger_rows(home) == whole


def test_an_edit_is_told_from_a_cut(used):
    path = used.root / "holdings.csv"
    text = path.read_bytes()
    header, *rows = text.splitlines()
    for edited, is_lost in (
        (text[:-20], True),
        (b"", True),
        (text.rstrip(), False),
        (header, False),
        (b"\r\n".join([header, *rows[1:]]), False),
        (text.replace(b"2026-04-27", b""), False),
    ):
        path.write_bytes(edited)
        assert bool(lost_files(used)) == is_lost, edited


def test_an_emptied_or_cut_holdings_file_stops_no_run_and_the_holdings_as_last_read_stand_in(used):
    path, held = used.root / "holdings.csv", Setup.load(used).user_files.holdings
    for text in (path.read_bytes()[:-20], b""):
        path.write_bytes(text)
        refuse_damaged_files(used, excuse_csv=True)
        files = with_damage_noted(Setup.load(used)).user_files.with_stand_ins(held)
        assert held and (files.holdings, [line.stands_in for line in files.unused]) == (held, [True])
    path.write_bytes(b"\n")
    assert with_damage_noted(Setup.load(used)).user_files.with_stand_ins(held).holdings == ()


def test_the_schedule_keeps_the_last_copies_and_none_of_a_damaged_home(used, monkeypatch, set_time):
    monkeypatch.setenv("SIHWANG_RETENTION__DAILY_COPIES", "2")

    def at(day, hour):
        set_time(in_seoul(date(2026, 5, day), hour))
        return copy_if_due(used, load_settings(used)), [each.stem[-2:] for each in used.daily_copies()]

    assert [at(16, 0), at(16, 23), at(17, 0)] == [([], ["16", "15"]), ([], ["16", "15"]), ([], ["17", "16"])]
    (used.root / "holdings.csv").write_bytes(b"")
    [said], kept = at(18, 0)
    assert "holdings.csv is empty" in said and kept == ["17", "16"]
