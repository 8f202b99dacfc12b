"""Kill, interrupt or starve a command at seeded moments, then give the same command again. Or harm each file of a home.

    python -m benchmarks.survival [--moments 30] [--mishap kill] [--while-sending] [--small-disk DIR]
    python -m benchmarks.survival --each-file [REGEX]

Needs Linux or macOS. A full disk is a limit on file size, unless DIR is an empty disk of 200 MB to 1 GB.
"""

import argparse
import os
import re
import shutil
import sys
import tempfile
import time
from collections import Counter
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import pyarrow.compute as pc
import pyarrow.parquet as pq

from flows.server.client import client_settings
from flows.server.settings import client_variables
from flows.server.starting import own_server
from schemas.calendar import in_seoul
from schemas.home import Home
from schemas.tables.korea import INDICES, THEMES
from tasks.demo.market import generate
from tasks.notify.messages import repeat
from tests.support.lake import put
from tests.support.receiver import Receiver, receiving
from tests.survival import damage, mishaps
from tests.survival.mishaps import Command, copy_of, finish
from warehouse.compaction import FILES_WORTH_MERGING

MISHAPS = ("kill", "ctrl-c", "full-disk")
PRIVATE_SERVER_EVERY = 7
"""The other trials share one Prefect server."""
ALIKE = ("outputs/*/*", "reports/*", "locks/*", "cache/odds/*", "warehouse/lake/*/empty.*", "warehouse/p*/*/empty.*")
"""Files that are harmed together."""


class Work(NamedTuple):
    start: Home
    arguments: list[object]
    is_live: bool = False


def prepare(folder: Path) -> dict[str, Work]:
    market, files, empty, stored = generate(stocks=120, days=90), folder / "files", folder / "empty", folder / "stored"
    files.mkdir()
    empty.mkdir()
    for table in (INDICES, THEMES):
        pq.write_table(market.tables[table], files / f"{table.name}.parquet")
    market.store(Home(stored))
    loose, indices = Home(folder / "loose"), market.tables[INDICES]
    for day in market.days[: FILES_WORTH_MERGING - 1]:
        put(loose, indices.filter(pc.field("date") == day).to_pylist(), INDICES)
    lived_in = damage.lived_in(folder / "lived-in")
    lost = copy_of(lived_in, folder / "lost")
    lost.private_database.unlink()
    live = Work(lived_in, ["run", "morning"], is_live=True)
    return {
        "live run": live,
        "compaction": Work(loose, ["import", files / "indices.parquet"]),
        "backup": Work(lived_in, ["backup", "home/backups/full.zip"]),
        "migration": Work(damage.unpack_old_home(folder / "old"), ["status"]),
        "scheduled run": live._replace(arguments=["schedule", "--once"]),
        "import": Work(Home(empty), ["import", files]),
        "repair": Work(lost, ["repair"]),
        "backfill": Work(Home(stored), ["backfill", *market.days[-10:-8], "--slot", "evening", "--offline"]),
    }


def bad_manners(mishap: str, ended: mishaps.Ended) -> list[str]:
    """A mishap may also come too late to stop the command. The schedule logs a failure to its standard output."""
    wanted = {"kill": (-9, ""), "ctrl-c": (130, "Interrupted"), "full-disk": (1, "no room")}[mishap]
    proper = ended.code == wanted[0] and wanted[1] in ended.errors and ended.errors.count("\n") <= 1
    is_logged = mishap == "full-disk" and (ended.code, ended.errors) == (1, "") and "no room" in ended.output
    return [] if proper or is_logged or ended.is_well else [f"exit {ended.code}: {ended.errors[-600:]!r}"]


def reports_sent(receiver: Receiver) -> list[str]:
    return [title for each in receiver.got if "리포트" in (title := each.json["title"])]


def bad_messages(titles: list[str]) -> list[str]:
    return [] if titles and all(each == repeat(each) for each in titles[1:]) else [f"messages: {titles}"]


def variables_of(work: Work, receiver: Receiver) -> dict[str, str]:
    clock = {mishaps.STOPPED_CLOCK: in_seoul(damage.DAY, 7, 35).isoformat()}
    return damage.notifying(receiver) | clock if work.is_live else {}


def strike_all(options: argparse.Namespace, folder: Path, receiver: Receiver) -> int:
    commands = {name: work for name, work in prepare(folder).items() if work.is_live or not options.while_sending}
    count, small_disk, expected, moments, failed = options.moments, options.small_disk, {}, {}, 0
    for name, work in commands.items():
        home = copy_of(work.start, folder / f"whole {name}" / "home")
        with patch.dict(os.environ, variables_of(work, receiver)):
            steps = finish(home, work.arguments).steps
        moments[name] = mishaps.moments({"channel": steps["channel"]} if options.while_sending else steps, seed=5)
        expected[name] = mishaps.state(home)
    full_disk, turns = mishaps.fill_disk if small_disk else mishaps.limit_files, cycle(commands)
    for mishap in options.mishap or MISHAPS:
        strike = {"kill": mishaps.kill, "ctrl-c": mishaps.interrupt, "full-disk": full_disk}[mishap]
        tally, slowest = Counter[str](), 0.0
        for number, name in enumerate(islice(turns, count)):
            work, moment = commands[name], next(moments[name])
            place = Path(tempfile.mkdtemp(dir=small_disk if small_disk and mishap == "full-disk" else folder))
            home = copy_of(work.start, place / "home")
            receiver.got.clear()
            with patch.dict(os.environ, variables_of(work, receiver)):
                if number % PRIVATE_SERVER_EVERY == 1:
                    del os.environ["PREFECT_API_URL"]
                ended = Command(home, work.arguments, strike, moment).wait()
                seconds = time.time() - (ended.struck_at or time.time())
                (place / "filler").unlink(missing_ok=True)
                if ended.code == 1:  # The schedule lets a job that failed rest, and the clock is stopped.
                    (home.root / "schedule.json").unlink(missing_ok=True)
                problems = bad_manners(mishap, ended) + mishaps.harm(home, work.arguments, expected[name])
            shutil.rmtree(place)
            problems += bad_messages(reports_sent(receiver)) if work.is_live else []
            repeats = sum(each == repeat(each) for each in reports_sent(receiver))
            tally.update(stopped=not ended.is_well, harmed=bool(problems), live=work.is_live, repeats=repeats)
            slowest = max(slowest, seconds)
            print(
                f"{mishap} {name} {moment}: exit {ended.code} in {seconds:.1f} s, {problems or 'no harm'}", flush=True
            )
        print(f"== {mishap}: {count} trials, {dict(tally)}, ended within {slowest:.1f} s", flush=True)
        failed += tally["harmed"]
    return int(failed > 0)


def harm_each_file(wanted: str, folder: Path, receiver: Receiver) -> int:
    start, tally = damage.lived_in(folder), Counter[str]()
    trials, groups = damage.Trials(start, receiver, folder), {each: set(start.root.glob(each)) for each in ALIKE}
    alone = {path for path in start.root.rglob("*") if path.is_file()}.difference(*groups.values())
    patterns = [path.relative_to(start.root).as_posix() for path in sorted(alone)]
    patterns += (each for each, paths in groups.items() if paths)
    for pattern in filter(re.compile(wanted).search, patterns):
        for harm in damage.HARMS:
            met, wrong = trials.outcome(pattern, harm)
            tally.update([met, *["harmed"] * bool(wrong)])
            print(f"{pattern} {harm}: {met}, {wrong or 'whole after repair'}", flush=True)
    print(f"== {len(alone)} files alone and {sum(map(len, groups.values()))} in groups: {dict(tally)}")
    return int(tally["harmed"] > 0)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--moments", type=int, default=30, help="for each mishap")
    parser.add_argument("--mishap", action="append", choices=MISHAPS)
    parser.add_argument("--while-sending", action="store_true", help="strike only as a message goes out")
    parser.add_argument("--small-disk", type=Path, metavar="DIR")
    parser.add_argument(
        "--each-file", nargs="?", const=".", metavar="REGEX", help="delete, empty and truncate each file instead"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, receiving() as channel:
        folder, servers_home = Path(scratch).resolve(), Home(Path(scratch) / "server")
        os.environ["GX_ANALYTICS_ENABLED"] = "false"
        with (
            own_server(servers_home) as server,
            client_settings(client_variables(servers_home, server.url), isolated=True),
        ):
            server.wait()
            if options.each_file:
                sys.exit(harm_each_file(options.each_file, folder, channel))
            sys.exit(strike_all(options, folder, channel))
