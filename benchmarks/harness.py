"""Timing whole processes against T, a trivial Prefect flow on a running server."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory, TemporaryFile

import psutil

from flows.server.settings import client_variables
from flows.server.starting import own_server
from schemas.home import Home

TRIVIAL_FLOW = "from prefect import flow, task; flow(lambda: task(lambda: 1, name='one')(), name='trivial')()"
_T_HOLDS_SECONDS = 15


@dataclass(frozen=True)
class Timed:
    seconds: float
    peak_gb: float
    output: str
    cpu_seconds: float


@dataclass
class Bench:
    folder: Path
    on_server: dict[str, str]
    _t: float = 0
    _t_expires: float = 0

    @property
    def t_seconds(self) -> float:
        """Taken anew beside each row, since a machine's speed drifts within a run."""
        if time.monotonic() > self._t_expires:
            self._t = median(self.python("-c", TRIVIAL_FLOW).seconds for _ in range(5))
            self._t_expires = time.monotonic() + _T_HOLDS_SECONDS
        return self._t

    def python(self, *arguments: object, server: bool = True, **variables: str) -> Timed:
        ours = ("SIHWANG_", "PREFECT_", "OPENAI_")
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
        environment = inherited | (self.on_server if server else {}) | {"SIHWANG_OFFLINE": "1"} | variables
        with TemporaryFile() as output, TemporaryFile() as errors:
            started, peak, used = time.perf_counter(), 0, sum(os.times()[2:4])
            command = [sys.executable, "-P", *map(str, arguments)]
            process = psutil.Popen(
                command, env=environment, cwd=self.folder, stdin=subprocess.DEVNULL, stdout=output, stderr=errors
            )
            while process.poll() is None:
                with suppress(psutil.Error):
                    peak = max(peak, process.memory_info().rss)
                time.sleep(0.01)
            seconds = time.perf_counter() - started
            if process.returncode:
                errors.seek(0)
                raise SystemExit(f"{arguments} exited with {process.returncode}: {errors.read().decode()}")
            output.seek(0)
            return Timed(seconds, peak / 1e9, output.read().decode(), sum(os.times()[2:4]) - used)

    def sihwang(self, home: Path, command: str, *more: object, server: bool = True, **variables: str) -> Timed:
        return self.python("-m", "sihwang", *command.split(), *more, server=server, SIHWANG_HOME=str(home), **variables)

    def copy(self, home: Path, name: str) -> Path:
        return Path(shutil.copytree(home, self.folder / name))

    def row(self, work: str, measured: float, goal: float | None, unit: str, note: str = "") -> None:
        verdict = "" if goal is None else "met" if measured <= goal else "MISSED"
        limit = "" if goal is None else f"{goal:,.2f} {unit}"
        print(f"| {work} | {measured:,.2f} {unit} | {limit} | {verdict} | {note} |", flush=True)

    def row_in_t(self, work: str, timed: Timed, goal: float | None, per: int = 1) -> None:
        t = self.t_seconds
        self.row(
            work, timed.seconds / per / t, goal, "T", f"{timed.seconds:.2f} s, {timed.peak_gb:.2f} GB, T {t:.2f} s"
        )


def middle(runs: list[Timed]) -> Timed:
    return sorted(runs, key=lambda each: each.seconds)[len(runs) // 2]


@contextmanager
def bench() -> Iterator[Bench]:
    with TemporaryDirectory() as folder:
        home = Home(Path(folder) / "server")
        with own_server(home) as server:
            server.wait()
            ready = Bench(Path(folder), client_variables(home, server.url))
            print(f"T = {ready.t_seconds:.2f} s on {os.cpu_count()} cores\n")
            yield ready
