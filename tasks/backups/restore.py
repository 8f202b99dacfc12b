"""Filling an empty home from an archive. It is unpacked and verified aside, and only then moved in."""

import shutil
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import duckdb

from schemas.errors import BadFileError, DamagedStoreError, UsageError
from schemas.home import Home
from warehouse import archive, lake_repair, ledger_repair, mirror
from warehouse.archive import Contents
from warehouse.batches import highest_batch
from warehouse.database import ensure_published
from warehouse.files import explaining_no_room, lock, write_text

_DISPOSABLE = {"locks", "cache", "prefect", "format_version", "desktop.ini"}
_STAMP = "format_version"


def _verified(home: Home) -> Path:
    return home.root / ".restored"


def _has_blank_warehouse(home: Home) -> bool:
    """As any command that only looks leaves it."""
    with suppress(DamagedStoreError):
        ensure_published(home)
        return not (mirror.has_history(home) or highest_batch(home) or home.quarantine.exists())
    return False


def _require_empty(home: Home, path: Path) -> None:
    for each in sorted(home.root.glob("[!.]*"), key=lambda each: each == home.warehouse):
        if each.name in _DISPOSABLE or each.resolve() == path.resolve():
            continue
        if each != home.warehouse or not _has_blank_warehouse(home):
            raise UsageError(
                f"{home.root} is not empty: it holds {each.name}. Restore into another folder with --home DIR, "
                f"or mend this one with `sihwang repair --from {path}`."
            )


def _unpack(path: Path, staged: Home, now: datetime) -> Contents:
    contents = archive.unpack(path, staged.root)
    try:
        wrong = [each.text for each in lake_repair.problems(staged, thorough=True)]
        wrong = wrong or ledger_repair.repair(staged, now).lost
    except (DamagedStoreError, duckdb.DataError, duckdb.IntegrityError, duckdb.ProgrammingError) as error:
        wrong = [str(error)]
    if wrong or not (staged.root / _STAMP).exists():
        cause = "".join(wrong[:1]).replace(f"{staged.root}", "").partition(" Run `")[0]
        raise BadFileError(f"{path} is damaged, and nothing was restored. {cause}")
    for folder in (staged.locks, staged.cache):
        shutil.rmtree(folder, ignore_errors=True)
    return contents


def finish_restoring(home: Home) -> bool:
    """Whether there was one to finish. Until the stamp is in place, every other command refuses the home."""
    if not _verified(home).exists():
        return False
    for each in sorted(_verified(home).iterdir(), key=lambda each: each.name == _STAMP):
        write_text(home.root / _STAMP, "restoring\n")
        if each.name == home.warehouse.name:
            shutil.rmtree(home.warehouse, ignore_errors=True)
        each.replace(home.root / each.name)
    ensure_published(home)
    _verified(home).rmdir()
    return True


def restore(home: Home, path: Path, now: datetime) -> Contents:
    contents, staged = archive.contents_of(path), Home(home.root / ".restoring")
    made = [each for each in (home.root, home.locks) if not each.exists()]
    try:
        with explaining_no_room(home.root), lock(home, "run"):
            if not _verified(home).exists():
                _require_empty(home, path)
                shutil.rmtree(staged.root, ignore_errors=True)
                staged.root.mkdir()
                _unpack(path, staged, now)
                staged.root.replace(_verified(home))
            made = []
            finish_restoring(home)
    finally:
        for folder in (staged.root, *made):
            shutil.rmtree(folder, ignore_errors=True)
    return contents
