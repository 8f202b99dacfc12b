import json
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from datetime import timedelta

import psutil
import pytest

from flows.clock import now
from schemas.calendar import Calendar
from tasks.demo.market import LAST_DAY
from tasks.sources.services import SERVICES


@pytest.fixture
def configure(small_home, receiver):
    """Every source is disabled, so a run is online, and may notify, yet contacts nothing else."""

    def write(closed=()):
        small_home.settings_file.write_text(
            f"[sources]\ndisabled = {json.dumps(list(SERVICES))}\n"
            f"[notify]\nurls = ['json://{receiver.address}']\nretry_seconds = 0\n"
            f"[calendar]\nclosed = [{', '.join(map(str, closed))}]\n",
            encoding="utf-8",
        )
        return small_home

    return write


@pytest.fixture
def live_home(configure):
    """The market has been closed since its last day, so that day's late slots are live whenever the test runs."""
    return configure(Calendar().days(LAST_DAY + timedelta(days=1), now().date() + timedelta(days=7)))


@pytest.fixture
def hostile_folder(tmp_path):
    for name in ("tasks", "flows", "schemas"):
        (tmp_path / f"{name}.py").write_text(f"raise RuntimeError('the user\\'s own {name}.py')", encoding="utf-8")


def _wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.2)
    return found


@pytest.fixture
def wait_for():
    return _wait_for


@pytest.fixture
def started(tmp_path):
    """Starts `python -m ...`, whose output goes to its `log`. Whatever is left of it is ended afterwards."""

    @contextmanager
    def start(*arguments):
        log = tmp_path / "log.txt"
        with log.open("wb") as output:
            process = psutil.Popen([sys.executable, "-P", "-m", *arguments], stdout=output, stderr=subprocess.STDOUT)
        process.log = lambda: log.read_text(encoding="utf-8")
        try:
            yield process
        finally:
            print(process.log())  # noqa: T201 - pytest shows it if the test fails
            with suppress(psutil.NoSuchProcess):
                for each in [process, *process.children(recursive=True)]:
                    each.kill()

    return start
