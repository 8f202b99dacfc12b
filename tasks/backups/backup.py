"""Writing an archive of a home, whole or of what cannot be fetched again."""

from contextlib import ExitStack, suppress
from datetime import datetime
from pathlib import Path

from schemas.calendar import SEOUL
from schemas.errors import BadFileError, DamagedStoreError, SihwangError, UsageError
from schemas.home import Home
from schemas.settings import load_keys
from schemas.tables import TABLES
from schemas.tables.korea import CHECKPOINTS
from tasks.backups import copies
from tasks.backups.secrets import without_secrets
from warehouse import archive, lake, lake_repair, ledger_repair, mirror
from warehouse.archive import Contents
from warehouse.batches import highest_batch
from warehouse.trades import book_lock

_OF_THE_MOMENT = [table for table in TABLES.values() if table.revised == "by_snapshot" or table is CHECKPOINTS]
"""No source gives these for an earlier day."""


def _place(home: Home, path: Path) -> str:
    return path.relative_to(home.root).as_posix()


def _files_under(home: Home, *folders: Path) -> dict[str, Path | bytes]:
    paths = (path for folder in folders for path in sorted(folder.rglob("*")))
    found = {_place(home, path): path for path in paths if path.is_file() and not path.is_symlink()}
    return {name: path for name, path in found.items() if archive.can_hold(name)}


def _users_files(home: Home, contents: Contents) -> dict[str, Path | bytes]:
    """As they are now. It notes in `contents` their lines, and what it leaves out."""
    with suppress(SihwangError):
        load_keys(home)  # So that one is known wherever it was pasted.
    files = _files_under(home, home.rules / "proposed")
    if home.closures.exists():
        files[_place(home, home.closures)] = home.closures.read_bytes()
    for path in copies.edited_files(home):
        name, text = _place(home, path), path.read_bytes()
        contents.line_ends[name] = copies.line_ends(text)
        public, left_out = (text, []) if path.suffix == ".csv" or path.parent == home.rules else without_secrets(path)
        contents.left_out += left_out
        if public is not None and archive.can_hold(name):
            files[name] = public
    return files


def _write(home: Home, path: Path, now: datetime, *, full: bool) -> Contents:
    contents = Contents(kind="full" if full else "daily", taken_at=now, ledger_rows=0, left_out=[], line_ends={})
    with ExitStack() as held:
        # The holdings agree with the trades, and the lake comes last, so that it has all that any run read.
        with book_lock(home):
            ledger, contents.ledger_rows = held.enter_context(ledger_repair.held_still(home))
            files = _users_files(home, contents) | ledger
        if full and path.exists() and archive.contents_of(path).ledger_rows > contents.ledger_rows:
            raise BadFileError(f"{path} holds more history than {home.root}. Name another file.")
        stored = held.enter_context(lake_repair.held_still(home, None if full else _OF_THE_MOMENT))
        for source in stored.values():
            if isinstance(source, Path) and (fault := lake.unreadable(source)):
                raise DamagedStoreError(f"{source} {fault}.")
        files |= stored | (_files_under(home, home.reports, home.outputs_folder) if full else {})
        return archive.write(path, contents, files)


def _holds_nothing(home: Home) -> bool:
    return mirror.is_new(home) and not highest_batch(home) and not copies.edited_files(home)


def back_up(home: Home, path: Path, now: datetime) -> Contents:
    """It replaces only a backup, and none that holds more."""
    if _holds_nothing(home):
        raise UsageError(f"There is nothing to back up in {home.root}.")
    if not path.parent.is_dir() or path.is_dir():
        raise UsageError(f"{path} is not a file in a folder that exists. Name one, such as sihwang.zip.")
    if path.exists() and not next(copies.readable([path]), None):
        raise BadFileError(f"{path} exists and is not a sound backup, so it was left alone. Name another file.")
    return _write(home, path, now, full=True)


def daily_path(home: Home, now: datetime) -> Path:
    return home.backups / f"daily-{now.astimezone(SEOUL):%Y-%m-%d}.zip"


def keep_daily_copy(home: Home, now: datetime, most: int) -> None:
    """A damaged home is refused, so that good copies do not make way for bad ones."""
    if _holds_nothing(home):
        return
    copies.refuse_damaged_files(home)
    _write(home, path := daily_path(home, now), now, full=False)
    for old in [each for each in home.daily_copies() if each != path][most - 1 :]:
        old.unlink()
