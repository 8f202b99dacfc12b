"""Commands that meet a mishap at a chosen write, and the whole state of the home that they leave.

Each command is a fork of one process that has loaded the libraries, so that the time goes into the part that writes.
"""

import io
import multiprocessing
import os
import random
import shutil
import signal
import sys
import threading
import time
from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import psutil
import pyarrow.parquet as pq

from flows import clock
from schemas.home import Home
from schemas.tables import TABLES
from tests.support.command import stopped
from warehouse import archive, lake, lake_repair, views
from warehouse.batches import batches
from warehouse.files import lock

_LOADED_ONCE = [
    "sihwang.cli",
    "flows.backfill",
    "flows.ingest",
    "tasks.importing.importer",
    "tasks.report.html",
    "tasks.backups.repair",
    "flows.slots",
    "apprise",
    "great_expectations",
]
_WRITES = ("open", "os.rename", "os.remove")
_CLOCKS = ("fetched_at", "published_at")
_LIMIT_SECONDS = 240
_OF_EACH_TRY = ("failures", "fetches", "notifications")
STOPPED_CLOCK = "STOPPED_CLOCK"
"""A variable that holds a command's time."""


@dataclass(frozen=True)
class Moment:
    """`delay` seconds after the `nth` step of writing in `area`. A delay reaches DuckDB's own writes."""

    area: str
    nth: int
    delay: float = 0


@dataclass(frozen=True)
class Ended:
    code: int
    errors: str
    steps: Counter
    """Of writing, by area."""
    struck_at: float | None
    output: str

    @property
    def is_well(self):
        """A run with every source disabled is PARTIAL."""
        return self.code in (0, 3) and not self.errors


def kill(_home):
    os.kill(os.getpid(), signal.SIGKILL)


def interrupt(_home):
    os.kill(os.getpid(), signal.SIGINT)


def limit_files(_home):
    """From now on no file can grow, as on a full disk."""
    import resource

    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))


def fill_disk(home):
    """Only for a home on a small disk of its own."""
    assert shutil.disk_usage(home.root).total < 2**30
    with (home.root.parent / "filler").open("wb", buffering=0) as filler:
        try:
            while True:
                filler.write(bytes(2**20))
        except OSError:
            return


def _area(home, path):
    parts = Path(path).relative_to(home.root).parts
    if parts[0] in ("locks", "warehouse") and len(parts) > 1:
        return f"{parts[0]}/{'database' if 'duckdb' in parts[1] else parts[1]}"
    return parts[0] if len(parts) > 1 else "root"


def _is_a_write(event, details, root):
    """But not of an empty file: a copied home writes them all again, and they would draw most moments."""
    if event not in _WRITES or not str(details[0]).startswith(root) or "empty.parquet" in str(details[0]):
        return False
    return event != "open" or details[2] & (os.O_WRONLY | os.O_RDWR)


def _command(home, arguments, variables, mishap, moment, errors, news):
    if stopped_at := variables.get(STOPPED_CLOCK):
        clock.datetime = stopped(datetime.fromisoformat(stopped_at))
    from sihwang.cli import main

    os.environ.clear()
    os.environ.update(variables, SIHWANG_HOME=str(home.root))
    os.chdir(home.root.parent)
    os.dup2(errors.fileno(), 2)
    sys.stdout, sys.stderr = io.StringIO(), io.TextIOWrapper(io.FileIO(2, "w"), encoding="utf-8", write_through=True)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    steps, root = Counter(), f"{home.root}{os.sep}"

    def strike():
        news.send(time.time())
        mishap(home)

    def watch(event, details):
        if event == "http.client.send" and bytes(details[1]).startswith(b"{"):
            area = "channel"
        elif _is_a_write(event, details, root):
            area = _area(home, details[0])
        else:
            return
        steps[area] += 1
        if moment and (area, steps[area]) == (moment.area, moment.nth):
            threading.Timer(moment.delay, strike).start() if moment.delay else strike()

    sys.addaudithook(watch)
    sys.argv = ["sihwang", *map(str, arguments)]
    try:
        main()
    finally:
        news.send(steps)
        news.send(sys.stdout.getvalue()[-2000:])


class Command:
    """`sihwang ARGUMENTS`, started at once."""

    def __init__(self, home, arguments, mishap=None, moment=None):
        forks = multiprocessing.get_context("forkserver")
        forks.set_forkserver_preload(_LOADED_ONCE)
        (self._errors, errors), (self._news, news) = forks.Pipe(duplex=False), forks.Pipe(duplex=False)
        self._process = forks.Process(
            target=_command, args=(home, arguments, dict(os.environ), mishap, moment, errors, news)
        )
        self._process.start()
        errors.close()
        news.close()

    def is_running(self):
        return self._process.is_alive()

    def wait(self):
        deadline = threading.Timer(_LIMIT_SECONDS, self._process.kill)
        deadline.start()
        with open(self._errors.fileno(), encoding="utf-8", closefd=False) as stream:
            errors = stream.read()
        self._process.join()
        deadline.cancel()
        told = {}
        try:
            while True:
                each = self._news.recv()
                told[type(each)] = each
        except EOFError:
            return Ended(
                self._process.exitcode, errors, told.get(Counter, Counter()), told.get(float), told.get(str, "")
            )


def finish(home, arguments):
    ended = Command(home, arguments).wait()
    assert ended.is_well, ended
    return ended


def copy_of(home, folder):
    shutil.copytree(home.root, folder)
    return Home(folder)


def moments(steps, seed):
    """Without end. The areas take turns, or a backfill's many small outputs would draw nearly every one."""
    rng = random.Random(seed)
    areas = sorted(area for area in steps if area != "prefect") + ["channel"] * 2 * ("channel" in steps)
    while True:
        for area in rng.sample(areas, len(areas)):
            longest = {"locks/database.lock": 0.25, "channel": 0.05}.get(area, 0)
            yield Moment(area, rng.randint(1, steps[area]), round(rng.uniform(0, longest), 3))


def _rows(rows):
    kept = [name for name in rows.column_names if name not in _CLOCKS]
    return sorted(map(repr, rows.select(kept).to_pylist()))


def state(home):
    """Every file's name and content, and the private database's rows, less the times at which they were written."""
    found = {"the lake's problems": [each.path.name for each in lake_repair.problems(home, thorough=True)]}
    for table in TABLES.values():
        rows = lake.read_files(home, table, batches(home, table)).drop_columns("fetched_at")
        found[table.name] = rows.sort_by([(key, "ascending") for key in (*table.key, "batch")])
    # The lake's files are named after its merges, so its rows are compared instead.
    passed_over = ("prefect/", "locks/", "cache/", "warehouse/lake/", "warehouse/quarantine/", "schedule.json")
    passed_over += tuple(f"warehouse/published/{name}/" for name in _OF_EACH_TRY)
    for path in home.root.rglob("*"):
        name = path.relative_to(home.root).as_posix()
        if path.is_dir() or name.startswith(passed_over):
            continue
        if path.suffix == ".zip":
            found[name] = archive.is_sound(path) and archive.contents_of(path).files
        elif path.suffix == ".parquet":
            found[name] = _rows(pq.read_table(path, partitioning=None))
        else:
            found[name] = (
                None if path.suffix in (".duckdb", ".sql") or path.name == "index.json" else path.read_bytes().rstrip()
            )
    with views.connect(home.private_database) as private:
        for name in set(views.ledger_tables(private=True)) - set(_OF_EACH_TRY):
            found[name] = _rows(private.sql(f"FROM {name}").to_arrow_table())
    with views.connect(home.readers_database) as readers:
        found["views"] = readers.execute("SHOW TABLES").fetchall()
    return found


def differences(home, expected):
    found = state(home)
    return sorted(name for name in found | expected if found.get(name, "absent") != expected.get(name, "absent"))


def held_locks(home):
    held = []
    for path in home.locks.glob("*.lock"):
        try:
            with lock(home, path.stem).acquire(timeout=0):
                pass
        except TimeoutError:
            held.append(path.name)
    return held


def orphans(home, patience_seconds=60):
    """A private server names its home on its command line."""
    servers = [each for each in psutil.process_iter(["cmdline"]) if str(home.root) in (each.info["cmdline"] or ())]
    deadline = time.monotonic() + patience_seconds
    while (alive := [each.pid for each in servers if _is_alive(each)]) and time.monotonic() < deadline:
        time.sleep(0.1)
    return alive


def _is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def harm(home, arguments, expected):
    """What is wrong once the same command has been given again."""
    left = [f"orphan {pid}" for pid in orphans(home)] + held_locks(home)
    again = Command(home, arguments).wait()
    return left + ([f"again: exit {again.code}, {again.errors}"] if not again.is_well else differences(home, expected))
