"""The re-run button: `sihwang rerun` as a child process, one at a time."""

import json
import os
import secrets
import subprocess
import sys
from dataclasses import dataclass
from datetime import date
from threading import Lock, Thread
from typing import Any

from schemas.causes import cause_in_korean
from schemas.errors import cause_of, korean_cause_of
from schemas.home import Home
from schemas.slots import Slot
from schemas.words import Words

KEPT = 50
_PUBLISHED_EXITS = (0, 3)
_ERROR_CHARS = 1000


@dataclass
class Rerun:
    id: str
    day: date
    slot: Slot
    arguments: list[str]
    summary: dict[str, Any] | None = None
    error: Words | None = None

    @property
    def running(self) -> bool:
        return self.summary is None and self.error is None


class Reruns:
    def __init__(self, home: Home) -> None:
        self._home, self._lock = home, Lock()
        self._started: list[Rerun] = []

    def find(self, rerun_id: str) -> Rerun | None:
        return next((each for each in self._started if each.id == rerun_id), None)

    @property
    def running(self) -> Rerun | None:
        return next((each for each in self._started if each.running), None)

    def start(self, day: date, slot: Slot, unit: str | None, code: str | None) -> Rerun | None:
        """Everything that failed, unless `unit` is given. None while a different re-run is going."""
        target = [f"--unit={unit}", *[f"--code={code}"] * bool(code)] if unit else ["--failed"]
        arguments = ["rerun", slot.value, f"--date={day}", *target]
        with self._lock:
            if running := self.running:
                return running if running.arguments == arguments else None
            rerun = Rerun(secrets.token_hex(8), day, slot, arguments)
            self._started = [*self._started[1 - KEPT :], rerun]
        Thread(target=self._run, args=(rerun,)).start()
        return rerun

    def _run(self, rerun: Rerun) -> None:
        try:
            # -P keeps a tasks.py in the current folder from hiding our own package.
            done = subprocess.run(
                [sys.executable, "-P", "-m", "sihwang", *rerun.arguments, "--json"],
                env=os.environ | {"SIHWANG_HOME": str(self._home.root)},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
            )
            if done.returncode in _PUBLISHED_EXITS:
                rerun.summary = json.loads(done.stdout)
            elif done.stdout.startswith("{"):
                said = json.loads(done.stdout)
                rerun.error = Words(said["error"], said["error_korean"])
            else:
                last_words = done.stderr.strip()[-_ERROR_CHARS:] or f"It ended with status {done.returncode}."
                rerun.error = Words(last_words, cause_in_korean(last_words, "프로그램이 도중에 끝났습니다."))
        except (OSError, ValueError, KeyError) as error:
            rerun.error = Words(cause_of(error), korean_cause_of(error))
