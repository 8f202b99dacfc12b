"""The lake's manifest, which names every file that counts. Replacing it is the one commit of any change to the lake."""

import json
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import date
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

from schemas.errors import DamagedStoreError
from schemas.home import Home
from schemas.tables import TABLES
from schemas.tables.declaration import Table
from warehouse.files import FORMAT_VERSION, check_format, lock, replacing

MEND = "Run `sihwang repair`."
EMPTY_FILE = "empty.parquet"
"""In every table's folder, so that the views' pattern matches before there are rows."""
LINGER_SECONDS = 120
"""How long a file outlasts its merging, for the queries that had begun."""
FILE_NAME = re.compile(r"(\d{8,})_(\d{4}-\d\d-\d\d)_(\d{4}-\d\d-\d\d)(?:_m(\d+)r?)?\.parquet")
"""The highest batch, the first and last date, and for a merged file the merge's number. Replaced rows add an r."""


class LakeFile(NamedTuple):
    """An immutable file of one table, which holds one batch or, once merged, many."""

    table: str
    name: str
    first: date
    last: date
    lowest: int
    highest: int
    rows: int
    size: int
    folded: bool = False
    """No row of it replaces one in itself or in a file that is not `replaced`."""
    replaced: tuple[int, int] | None = None
    """It holds only rows that others had replaced by this batch and this microsecond."""
    since: float | None = None
    """When it began to count, while a query from before may still be running."""
    until: float | None = None
    """When it was merged away."""

    def path(self, home: Home) -> Path:
        return home.lake.joinpath(self.table, self.name)

    def fault(self, home: Home) -> str | None:
        """What is wrong with it, as far as its size shows."""
        try:
            size = self.path(home).stat().st_size
        except (FileNotFoundError, NotADirectoryError):
            return "is missing"
        if not size:
            return "is empty"
        return None if size == self.size else f"has {size:,} bytes, and had {self.size:,}"

    def damaged(self, home: Home, fault: str) -> DamagedStoreError:
        return DamagedStoreError(f"{self.path(home)} {fault}. It held {self.table} from {self.first} to {self.last}.")


@dataclass(frozen=True)
class Manifest:
    identity: str = ""
    """While it stays the same, so does what each batch holds."""
    batch: int = 0
    merges: int = 0
    files: tuple[LakeFile, ...] = ()

    def live(self, table: Table | None = None) -> list[LakeFile]:
        return [each for each in self.files if each.until is None and (not table or each.table == table.name)]

    def dumped(self) -> bytes:
        return json.dumps({**vars(self), "files": [each._asdict() for each in self.files]}, default=str).encode()


def manifest_path(home: Home) -> Path:
    return home.lake / "manifest.json"


def _unfinished_path(home: Home) -> Path:
    return home.lake / "unfinished.txt"


@lru_cache(maxsize=4)
def _parsed(text: bytes) -> Manifest:
    found = json.loads(text)
    files = tuple(
        LakeFile(**each)._replace(
            first=date.fromisoformat(each["first"]),
            last=date.fromisoformat(each["last"]),
            replaced=each["replaced"] and tuple(each["replaced"]),
        )
        for each in found["files"]
    )
    return Manifest(found["identity"], found["batch"], found["merges"], files)


def read_manifest(home: Home) -> Manifest:
    try:
        return _parsed(manifest_path(home).read_bytes())
    except (FileNotFoundError, ValueError, KeyError, TypeError) as error:
        fault = "missing" if isinstance(error, FileNotFoundError) else "damaged"
        raise DamagedStoreError(f"{manifest_path(home)}, the list of the lake's files, is {fault}.") from None


def write_manifest(home: Home, manifest: Manifest) -> None:
    with replacing(manifest_path(home), durable=True) as scratch:
        scratch.write_bytes(manifest.dumped())


def unfinished(home: Home) -> set[Path]:
    """The files of a change that is under way or was killed. Those that the manifest lacks never counted."""
    try:
        lines = _unfinished_path(home).read_text(encoding="utf-8", errors="replace").splitlines()
    except FileNotFoundError:
        return set()
    named = (line.partition("/") for line in lines)
    return {home.lake / table / name for table, _, name in named if table in TABLES and FILE_NAME.fullmatch(name)}


def files_on_disk(home: Home) -> list[LakeFile]:
    """As far as their names and footers tell. One that cannot be read has no rows."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    found, left_out = [], unfinished(home)
    for path in sorted(home.lake.glob("*/*.parquet")):
        if path.parent.name in TABLES and path not in left_out and (name := FILE_NAME.fullmatch(path.name)):
            rows, first, last = 0, date.fromisoformat(name[2]), date.fromisoformat(name[3])
            with suppress(OSError, pa.ArrowException):
                rows = pq.read_metadata(path).num_rows
            highest, size = int(name[1]), path.stat().st_size
            found.append(
                LakeFile(path.parent.name, path.name, first, last, 0 if name[4] else highest, highest, rows, size)
            )
    return found


def manifest_of(files: list[LakeFile]) -> Manifest:
    merges = (int(name[4] or 0) for each in files if (name := FILE_NAME.fullmatch(each.name)))
    highest = max((each.highest for each in files), default=0)
    return Manifest(uuid4().hex, highest, max(merges, default=0), tuple(files))


def write_stamp(home: Home) -> None:
    with replacing(home.root / "format_version", durable=True) as scratch:
        scratch.write_bytes(f"{FORMAT_VERSION}\n".encode())


def stamp_format(home: Home) -> None:
    """Begin a home, or migrate one of version 1, whose files need only a manifest. The stamp is written last."""
    if check_format(home) == FORMAT_VERSION:
        return
    with lock(home, "lake"):
        if (version := check_format(home)) == FORMAT_VERSION:
            return
        # After a killed migration the old release may have added batches, so its manifest is not trusted.
        if version or not manifest_path(home).exists():
            found = manifest_of(files_on_disk(home))
            write_manifest(home, read_manifest(home) if found.merges else found)
        write_stamp(home)


def manifest(home: Home) -> Manifest:
    if check_format(home) != FORMAT_VERSION:
        if not home.lake.exists():
            return Manifest()
        stamp_format(home)
    return read_manifest(home)


def batches(home: Home, table: Table) -> list[LakeFile]:
    return manifest(home).live(table)


def highest_batch(home: Home, *tables: Table) -> int:
    """Of those tables, or of the whole lake."""
    found = manifest(home)
    return max((each.highest for table in tables for each in found.live(table)), default=0) if tables else found.batch


def require_whole(home: Home, files: Iterable[LakeFile]) -> None:
    for each in files:
        if fault := each.fault(home):
            raise each.damaged(home, fault)


class Change:
    """Files to add and to retire, all or none."""

    def __init__(self, home: Home, before: Manifest) -> None:
        self.home, self.before = home, before
        self.identity, self.batch, self.merges = before.identity, before.batch, before.merges
        self.added: list[LakeFile] = []
        self.retired: set[LakeFile] = set()

    @contextmanager
    def placing(self, table: Table, name: str) -> Iterator[Path]:
        """The file is noted first, so that the next writer can tell it from one that is not ours to delete."""
        path = self.home.lake / table.name / name
        if path.exists():
            raise DamagedStoreError(f"{path} is not in the lake's manifest, which must be an old copy.")
        noted = {*unfinished(self.home), path}
        with replacing(_unfinished_path(self.home), durable=True) as scratch:
            scratch.write_bytes("".join(f"{each.parent.name}/{each.name}\n" for each in sorted(noted)).encode())
        with replacing(path, durable=True) as scratch:
            yield scratch

    def commit(self) -> None:
        now = time.time()
        files = _swept(self.home, self.before.files, now)
        if self.added or self.retired:
            # Later than every moment still noted, even if the clock was set back.
            moment = max([now, *(at + 0.001 for each in files for at in (each.since, each.until) if at)])
            retired = {(each.table, each.name) for each in self.retired}
            files = [each._replace(until=moment) if (each.table, each.name) in retired else each for each in files]
            files += (each._replace(since=moment) for each in self.added)
        elif len(files) == len(self.before.files):
            return
        after = replace(self.before, identity=self.identity, batch=self.batch, merges=self.merges, files=tuple(files))
        write_manifest(self.home, after)


def _swept(home: Home, files: tuple[LakeFile, ...], now: float) -> list[LakeFile]:
    """Deletes the merged files that have lingered. One that is open on Windows, or in a backup, waits for next time."""
    moments = [at for each in files for at in (each.since, each.until) if at]
    clock_was_set_back = max(moments, default=0) > now + LINGER_SECONDS

    def is_over(moment: float | None) -> bool:
        return moment is not None and (clock_was_set_back or moment <= now - LINGER_SECONDS)

    def deleted(file: LakeFile) -> bool:
        with suppress(OSError), lock(home, "lake-files").acquire(timeout=0):
            file.path(home).unlink(missing_ok=True)
            return True
        return False

    return [
        each._replace(since=None if is_over(each.since) else each.since, until=0 if is_over(each.until) else each.until)
        for each in files
        if not (is_over(each.until) and deleted(each))
    ]


def _clear_unfinished(home: Home) -> None:
    if _unfinished_path(home).exists():
        counted = {(each.table, each.name) for each in read_manifest(home).files}
        for path in unfinished(home):
            if (path.parent.name, path.name) not in counted:
                path.unlink(missing_ok=True)
        _unfinished_path(home).unlink()


@contextmanager
def changing(home: Home) -> Iterator[Change]:
    """One writer at a time. Readers see nothing of the change until the block ends well."""
    stamp_format(home)
    with lock(home, "lake"):
        _clear_unfinished(home)
        try:
            yield (change := Change(home, read_manifest(home)))
            change.commit()
        finally:
            with suppress(OSError):
                _clear_unfinished(home)
