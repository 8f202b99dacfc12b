"""Sending with nothing but a channel, for when the home is what is broken."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from tempfile import gettempdir

from schemas.alerts import Alert
from schemas.home import Home
from schemas.settings import NotifySettings
from tasks.notify.channels import Channel, open_channels

_told: set[str] = set()


def _folders(home: Home) -> list[Path]:
    with suppress(OSError):
        return [home.locks, Path(gettempdir())]
    return [home.locks]


def _was_told(home: Home, mark: str) -> bool:
    with suppress(OSError):
        return mark in _told or any((folder / mark).exists() for folder in _folders(home))
    return False


def _note_told(home: Home, mark: str) -> None:
    """An empty file fits on most full disks. If none does, the next process repeats the alert."""
    _told.add(mark)
    for folder in _folders(home):
        with suppress(OSError):
            folder.mkdir(exist_ok=True)
            (folder / mark).touch(exist_ok=False)
            return


def _send(home: Home, channel: Channel, alerts: Sequence[Alert]) -> list[str]:
    for alert in alerts:
        mark = "sihwang-told-" + sha256(repr((home.root, channel.id, alert.day, alert.event)).encode()).hexdigest()[:24]
        if not _was_told(home, mark):
            if cause := channel.send(alert.title, alert.body).cause:
                return [channel.warning("An alert", cause)]
            _note_told(home, mark)
    return []


def send_directly(home: Home, settings: NotifySettings, alerts: Sequence[Alert]) -> list[str]:
    channels = open_channels(settings)
    with ThreadPoolExecutor(len(channels)) as threads:
        return [
            warning for each in threads.map(lambda channel: _send(home, channel, alerts), channels) for warning in each
        ]
