"""Accepted answers, one file each, so that the same question is paid for once."""

import hashlib
import json
import time
from contextlib import suppress
from pathlib import Path

from warehouse.files import write_text

_DAY_SECONDS = 86_400


class CachedAnswer:
    """The place of one question's answer. The cache only saves money, so a file that fails is a miss."""

    def __init__(self, folder: Path, *question: object) -> None:
        """`question` is everything that shapes the answer. Only its hash is written."""
        digest = hashlib.sha256(json.dumps(question, sort_keys=True).encode()).hexdigest()
        self._path = folder / digest[:2] / f"{digest[2:]}.json"

    def read(self) -> str | None:
        with suppress(OSError, UnicodeDecodeError):
            answer = self._path.read_bytes().decode()
            with suppress(OSError):
                self._path.touch()
            return answer
        return None

    def write(self, answer: str) -> None:
        with suppress(OSError):
            write_text(self._path, answer)


def prune_answers(folder: Path, days: int) -> None:
    """Delete those unused for so many days; 0 keeps all. It looks once a day, since there are thousands."""
    now, looked = time.time(), folder / "pruned"
    if not days or (looked.exists() and 0 <= now - looked.stat().st_mtime < _DAY_SECONDS):
        return
    for path in folder.glob("[0-9a-f][0-9a-f]/*.json"):
        with suppress(OSError):
            if path.stat().st_mtime < now - days * _DAY_SECONDS:
                path.unlink()
    with suppress(OSError):
        looked.touch()
