"""Writes that a crash cannot tear, locks that a crash cannot leave behind, and the home's format stamp."""

import errno
import os
import re
import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from filelock import FileLock

from schemas.errors import DamagedStoreError, HomeVersionError, SihwangError, UsageError
from schemas.home import Home

FORMAT_VERSION = 2
_REPLACE_TRIES = 20
_SCRATCH = re.compile(r"\..+\.(?P<pid>\d{1,9})-\d+\.tmp(\.wal)?")
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_FULL_UNDER_BYTES = 2**20


class NoRoomError(SihwangError, OSError):
    """The disk, or the user's share of it, is full."""


@contextmanager
def explaining_no_room(folder: Path) -> Iterator[None]:
    """DuckDB and Arrow quote the system's words in errors of their own, and Prefect's server says nothing."""
    try:
        yield
    except (NoRoomError, UsageError):
        raise
    except Exception as error:
        causes = [words for words in map(os.strerror, _NO_ROOM) if words in str(error)]
        if not causes and folder.exists() and shutil.disk_usage(folder).free < _FULL_UNDER_BYTES:
            causes = ["the disk is full"]
        if not causes:
            raise
        raise NoRoomError(
            f"There is no room to write in {folder} ({causes[0]}). Free some space, then run the same command again."
        ) from error


@cache
def _sweep(folder: Path) -> None:
    """Remove the scratch files of killed processes. Once per folder, so that many writes list it once."""
    for path in folder.glob(".*.tmp*"):
        if scratch := _SCRATCH.fullmatch(path.name):
            import psutil

            if not psutil.pid_exists(int(scratch["pid"])):
                with suppress(OSError):
                    path.unlink()


def replace_file(scratch: Path, path: Path) -> None:
    # Windows refuses while a reader has the file open, which a query does only briefly.
    for _ in range(_REPLACE_TRIES - 1):
        try:
            scratch.replace(path)
        except PermissionError:
            time.sleep(0.1)
        else:
            return
    scratch.replace(path)


@contextmanager
def replacing(path: Path, *, durable: bool = False) -> Iterator[Path]:
    """Yield a scratch path, which becomes `path` whole or not at all. A durable file also survives a power cut."""
    scratch = path.with_name(f".{path.name}.{os.getpid()}-{threading.get_ident()}.tmp")
    path.parent.mkdir(parents=True, exist_ok=True)
    _sweep(path.parent)
    try:
        with explaining_no_room(path.parent):
            yield scratch
            if durable:
                with scratch.open("rb+") as written:
                    os.fsync(written.fileno())
            replace_file(scratch, path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(text.encode())


def lock(home: Home, name: str) -> FileLock:
    """The operating system releases it when its holder dies."""
    home.locks.mkdir(parents=True, exist_ok=True)
    return FileLock(home.locks / f"{name}.lock")


@contextmanager
def scratch_folder(home: Home, name: str) -> Iterator[Path]:
    """An empty folder on the home's disk. What a kill leaves of it goes the next time."""
    folder = home.cache / f"scratch-{name}"
    with lock(home, folder.name):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def keep_as(path: Path, kept: Path) -> Path:
    """What the file holds now, however it is replaced later. A link takes no time or room, where the disk has them."""
    kept.parent.mkdir(parents=True, exist_ok=True)
    try:
        kept.hardlink_to(path)
    except OSError:
        shutil.copyfile(path, kept)
    return kept


def check_format(home: Home) -> int | None:
    """The home's version, if it has been stamped. Refuses one that this release cannot read."""
    stamp = home.root / "format_version"
    try:
        found = stamp.read_bytes().strip()
    except (FileNotFoundError, NotADirectoryError):
        return None
    if not re.fullmatch(rb"[1-9]\d{0,8}", found):
        raise DamagedStoreError(f"{stamp} is damaged: it should hold one number.")
    if int(found) > FORMAT_VERSION:
        raise HomeVersionError(
            f"{home.root} has format version '{int(found)}', and this release reads {FORMAT_VERSION}. Upgrade sihwang."
        )
    return int(found)
