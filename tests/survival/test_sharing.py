"""Two commands at once on one home, and a notebook that holds the readers' database."""

import subprocess
import sys
import time
from datetime import date, timedelta
from itertools import pairwise

import duckdb
import pyarrow.parquet as pq
import pytest

from schemas.slots import Slot
from schemas.tables.korea import NEWS, STOCK_FLOWS
from tests.support.runs import LONG_AFTER, play
from tests.survival.futures import put
from tests.survival.mishaps import Command, copy_of, finish
from warehouse import database, readers, views
from warehouse.files import lock
from warehouse.ledger import record_failure
from warehouse.queries import status

pytestmark = [
    pytest.mark.skipif(sys.platform == "win32", reason="the commands are forks"),
    pytest.mark.new_warehouse,
]

NOTEBOOK = """
import sys, duckdb
connection = duckdb.connect(sys.argv[1], read_only=sys.argv[2] == "read-only")
for query in sys.stdin:
    print(connection.execute(query).fetchall(), flush=True)
"""
DOUBLES = "SELECT date, slot, code FROM verdicts GROUP BY ALL HAVING count(*) > 1"


def at_once(home, *commands):
    """They queue at the database, and are let go together."""
    with lock(home, "database"):
        started = [Command(home, arguments) for arguments in commands]
        time.sleep(1)
    assert [(ended.code, ended.errors) for ended in map(Command.wait, started)] == [(0, "")] * len(commands)
    assert readers.query(home, DOUBLES) == []


def run(slot, day):
    return ["run", slot, "--date", day, "--offline"]


def reports(home):
    return {path.name: path.read_bytes() for path in home.reports.glob("*.md")}


@pytest.mark.soak
def test_the_same_run_twice_at_once_stores_one_revision(small_home, small_market, prefect_url, tmp_path):
    day, alone = small_market.days[-1], copy_of(small_home, tmp_path / "alone")
    at_once(small_home, run("evening", day), run("evening", day))
    play(alone, day, slots=[Slot.EVENING])
    assert readers.query(small_home, "SELECT revision FROM all_runs") == [{"revision": 1}]
    assert reports(small_home) == reports(alone)


@pytest.mark.soak
def test_a_run_during_a_backfill_leaves_the_days_in_order(small_home, small_market, prefect_url, tmp_path):
    (first, last), alone = small_market.days[-2:], copy_of(small_home, tmp_path / "alone")
    at_once(small_home, ["backfill", first, last, "--offline"], run("post-market", last))
    play(alone, first, last)
    assert status.overview(small_home, None)["mend"] == []
    assert reports(small_home) == reports(alone)


@pytest.mark.soak
def test_a_run_during_an_import_sees_the_batches_that_it_records(home, small_market, prefect_url, tmp_path):
    day, late = small_market.days[-1], [STOCK_FLOWS, NEWS]
    for table, rows in small_market.tables.items():
        if table in late:
            pq.write_table(rows, tmp_path / f"{table.name}.parquet")
        else:
            put(home, table, rows, small_market.fetched_at)
    at_once(home, ["import", *tmp_path.glob("*.parquet")], run("evening", day))
    for table in late:
        assert readers.query(home, f"SELECT count(*) n FROM {table.name}") == [{"n": len(small_market.tables[table])}]
    published = reports(home)
    finish(home, ["rerun", "evening", "--date", day, "--unit", "flow", "--offline"])
    assert reports(home) == published


class Notebook(subprocess.Popen):
    def __init__(self, path, mode):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
        super().__init__([sys.executable, "-c", NOTEBOOK, path, mode], **pipes)

    def ask(self, query):
        print(query, file=self.stdin, flush=True)
        return self.stdout.readline().strip()


@pytest.mark.soak
@pytest.mark.parametrize("mode", ["read-only", "read-write"])
def test_an_open_notebook_blocks_nothing_and_sees_each_run_whole(small_home, small_market, prefect_url, mode):
    first, last = small_market.days[-2:]
    play(small_home, first, slots=[Slot.POST_MARKET])
    counts = "SELECT count(*), count(DISTINCT (date, slot)) FROM verdicts"
    with Notebook(small_home.readers_database, mode) as notebook:
        before, running = notebook.ask(counts), Command(small_home, run("evening", last))
        seen = {before}
        while running.is_running():
            seen.add(notebook.ask(counts))
            time.sleep(0.02)
        assert running.wait().code == 0
        [after] = readers.query(small_home, counts)
        assert seen | {notebook.ask(counts)} == {before, str([tuple(after.values())])}
        assert list(after.values())[1] == 2


def test_a_months_file_keeps_its_earlier_bytes_for_a_query_that_has_read_only_its_footer(home):
    month, bodies = home.published / "failures" / "2026-05.parquet", []
    for number in range(1, 5):
        failure = {"date": date(2026, 5, 9 - number), "slot": "evening", "failed_at": LONG_AFTER}
        with database.opened(home) as db:
            db.insert("failures", [failure | {"error": f"{each} " * 99} for each in range(number**6)])
        bodies.append(month.read_bytes()[: -pq.read_metadata(month).serialized_size - len(b"sizePAR1")])
    assert all(later.startswith(earlier) for earlier, later in pairwise(bodies))
    assert readers.query(home, "SELECT count(*) n FROM failures") == [{"n": 1 + 2**6 + 3**6 + 4**6}]


def test_a_month_of_many_runs_is_merged_when_the_next_begins(home):
    days = [date(2026, 5, 22) + timedelta(number) for number in range(11)]
    for day in days:
        record_failure(home, day, Slot.EVENING, OSError("no bars"), LONG_AFTER)
    assert pq.read_metadata(home.published / "failures" / "2026-05.parquet").num_row_groups == 1
    assert readers.query(home, "SELECT date FROM failures ORDER BY date") == [{"date": day} for day in days]


def test_new_views_open_even_while_a_notebook_has_unsaved_tables_in_the_old_ones(small_home):
    database.ensure_published(small_home)
    with Notebook(small_home.readers_database, "read-write") as notebook:
        notebook.ask("CREATE TABLE mine AS FROM bars LIMIT 5")
        (small_home.published / "views.sql").write_text("as an older release wrote them", encoding="utf-8")
        database.ensure_published(small_home)
        assert notebook.ask("SELECT count(*) FROM mine") == "[(5,)]"
        with duckdb.connect(small_home.readers_database, read_only=True) as second:
            assert {name for (name,) in second.execute("SHOW TABLES").fetchall()} == set(views.definitions(small_home))


def test_a_notebook_on_the_private_database_is_named_with_the_file_to_open_instead(small_home, small_market):
    database.ensure_published(small_home)
    with Notebook(small_home.private_database, "read-only") as notebook:
        notebook.ask("SELECT 1")
        with pytest.raises(database.DatabaseHeldError, match=r"sihwang\.duckdb"):
            play(small_home, small_market.days[-1])
