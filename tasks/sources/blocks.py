"""Services that have blocked us. A block is kept on disk, so that later runs leave the service alone too."""

import json
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path

from schemas.calendar import SEOUL
from tasks.sources.services import Service
from warehouse.files import write_text

_THROTTLED = timedelta(hours=1)
_REFUSED = timedelta(hours=12)
_LONGEST_SECONDS = 24 * 3600


def pause_after(status: int, retry_after: str) -> timedelta:
    usual = _REFUSED if status in (403, 451) else _THROTTLED
    asked = min(float(retry_after), _LONGEST_SECONDS) if retry_after.isdecimal() else 0
    return max(usual, timedelta(seconds=asked))


class Blocks:
    def __init__(self, folder: Path, clock: Callable[[], datetime]) -> None:
        self._folder, self._clock = folder, clock

    def _path(self, service: Service) -> Path:
        return self._folder / f"blocked-{service.name}.json"

    def add(self, service: Service, cause: str, pause: timedelta) -> str:
        """Returns the cause, with when it ends."""
        until = (self._clock() + pause).astimezone(SEOUL)
        cause = f"blocked ({cause}), so it is left alone until {until:%Y-%m-%d %H:%M} in Seoul"
        write_text(self._path(service), json.dumps({"until": until.isoformat(), "cause": cause}))
        return cause

    def cause(self, service: Service) -> str | None:
        """Read afresh, since another process may have met the block."""
        try:
            block = json.loads(self._path(service).read_bytes())
        except FileNotFoundError:
            return None
        return block["cause"] if self._clock() < datetime.fromisoformat(block["until"]) else None
