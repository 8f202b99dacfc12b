import json
import shutil
import subprocess
import sys
from datetime import date

import pytest

from schemas.errors import HomeVersionError
from schemas.home import Home
from tests.support.lake import LATER, THURSDAY, bar, put
from warehouse import database, files, mirror, readers, views
from warehouse.database import ensure_published, opened

pytestmark = pytest.mark.new_warehouse
NOTEBOOK = """
import sys, duckdb
connection = duckdb.connect(sys.argv[1])
for _ in sys.stdin:
    print(connection.sql("SELECT count(*) FROM failures").fetchall()[0][0], flush=True)
"""


def failure(day=THURSDAY):
    return {"date": day, "slot": "morning", "failed_at": LATER, "error": "cause", "error_korean": "원인"}


def record(home, *rows):
    with opened(home) as ledger:
        ledger.insert("failures", rows)


def count(home, view="failures"):
    return readers.query(home, f"SELECT count(*) AS n FROM {view}")[0]["n"]


def test_rows_of_several_months_and_transactions_are_each_published_once(home):
    record(home, failure(), failure(date(2026, 4, 30)))
    record(home, failure(date(2026, 5, 31)))
    assert count(home) == 3
    assert readers.query(home, "FROM failures WHERE date = '2026-05-14'") == [failure()]


def test_a_column_that_only_a_later_row_has_is_kept(home):
    call = {"date": THURSDAY, "attempt": 1, "passed": True, "failures": [], "seconds": 1.0}
    call |= dict.fromkeys(("slot", "job", "code", "model", "prompt"), "x") | {"input_tokens": 1, "output_tokens": 1}
    with opened(home) as ledger:
        ledger.insert("llm_calls", [call, call | {"answer": "kept"}])
    assert count(home, "llm_calls WHERE answer = 'kept'") == 1


def test_a_reader_is_not_blocked_by_a_transaction_and_sees_none_of_one_that_fails(home):
    with pytest.raises(RuntimeError), opened(home) as ledger:
        ledger.insert("failures", [failure()])
        assert count(home) == 0
        raise RuntimeError
    record(home, failure())
    assert count(home) == 1


def test_what_a_crash_left_unpublished_is_seen_by_the_next_reader(home, monkeypatch):
    ensure_published(home)
    with monkeypatch.context() as crashing:
        crashing.setattr(database, "publish", lambda *_: None)
        record(home, failure())
    assert count(home) == 1


def test_a_migration_reaches_every_month_and_an_older_release_then_refuses_the_home(home, tmp_path, monkeypatch):
    record(home, failure())
    script = tmp_path / "999_later.sql"
    script.write_text("ALTER TABLE failures ADD COLUMN later INTEGER DEFAULT 7", encoding="utf-8")
    with monkeypatch.context() as upgraded:
        upgraded.setattr(views, "MIGRATIONS", [*views.MIGRATIONS, script])
        record(home, failure(date(2026, 6, 1)))
        assert count(home, "failures WHERE later = 7") == 2
    with pytest.raises(HomeVersionError, match="999_later"):
        ensure_published(home)


def test_a_notebook_holding_the_readers_database_blocks_no_writer_and_sees_new_rows(home):
    ensure_published(home)
    command = [sys.executable, "-c", NOTEBOOK, str(home.readers_database)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as notebook:
        notebook.stdin.write(b"\n")
        assert int(notebook.stdout.readline()) == 0
        record(home, failure())
        assert count(home) == 1
        assert int(notebook.communicate(b"\n")[0]) == 1


def test_new_views_lose_no_table_of_a_notebooks(home):
    for own_work in ("SELECT 1", "CREATE TABLE mine AS SELECT 7"):
        ensure_published(home)
        with views.connect(home.readers_database) as notebook:
            notebook.execute(own_work)
        mirror.views_path(home).unlink()
        ensure_published(home)
    [kept] = home.quarantine.rglob("*.duckdb")
    with views.connect(kept) as old:
        assert old.execute("FROM mine").fetchall() == [(7,)]


def test_a_readers_database_that_windows_will_not_replace_blocks_no_writer(home, monkeypatch):
    replace = files.replace_file

    def refusing(scratch, path):
        if path == home.readers_database:
            raise PermissionError
        replace(scratch, path)

    with monkeypatch.context() as held:
        held.setattr(files, "replace_file", refusing)
        record(home, failure())
        assert count(home) == 1
    ensure_published(home)
    assert home.readers_database.exists()


@pytest.mark.parametrize("name", ["it's [my] 시황 {1} 100%", "code=1"])
def test_a_home_with_an_awkward_path_works_and_can_be_moved(tmp_path, name):
    home, moved = Home(tmp_path / name), Home(tmp_path / "moved")
    put(home, [bar(THURSDAY)])
    record(home, failure())
    assert put(home, [bar(THURSDAY)]) == (0, 0, 1)
    assert (count(home, "bars WHERE code = '100010'"), count(home)) == (1, 1)
    shutil.move(home.root, moved.root)
    assert (count(moved, "bars"), count(moved)) == (1, 1)


def test_sql_refuses_whatever_would_write_or_read_outside_the_warehouse(home, sihwang, tmp_path):
    put(home, [bar(THURSDAY)])
    (tmp_path / "mine.csv").write_text("a\n1", encoding="utf-8")
    target = home.warehouse / "copy.csv"
    for query in ("DELETE FROM bars", "SELECT 1; DROP VIEW bars", f"COPY bars TO '{target}'", f"ATTACH '{target}'", ""):
        assert sihwang("sql", query) == (1, "", "Error: Give one SELECT statement: the warehouse is read-only here.\n")
    assert "only the warehouse's views" in sihwang("sql", "FROM 'mine.csv'")[2]
    assert (count(home, "bars"), target.exists()) == (1, False)


@pytest.mark.parametrize(
    ("query", "message"),
    [("FROM bar", "no view 'bar'. Did you mean 'bars'?"), ("SELECT clos FROM bars", '"close"'), ("SELEC 1", "SELEC")],
)
def test_a_wrong_query_gets_one_line_with_the_cause(sihwang, query, message):
    code, out, err = sihwang("sql", query)
    assert (code, out, err.count("\n")) == (1, "", 1)
    assert message in err


def test_every_listed_view_can_be_read_on_an_empty_home(home):
    names = [row["name"] for row in readers.query(home, "SHOW TABLES")]
    assert {"bars", "verdicts", "limit_ups", "llm_calls"} <= set(names)
    assert readers.query(home, " UNION ALL ".join(f"SELECT 1 FROM {name}" for name in names)) == []


def test_sql_prints_strict_json_with_numbers_as_numbers(sihwang):
    query = """SELECT 'nan'::DOUBLE a, [1.50, NULL] b, TIMESTAMPTZ '2026-05-14 07:30:00Z' c,
        12345678901234567891::DECIMAL(38, 0) d, MAP {DATE '2026-05-14': 'inf'::DOUBLE} e, '시황' a"""
    assert json.loads(sihwang("sql", query, "--json")[1], parse_constant=pytest.fail) == [
        {
            "a": None,
            "b": [1.5, None],
            "c": "2026-05-14T16:30:00+09:00",
            "d": 12345678901234567891,
            "e": {"2026-05-14": None},
            "a_": "시황",
        }
    ]
