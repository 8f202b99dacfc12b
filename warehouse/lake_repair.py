"""Checking the lake, mending it, and holding it still for a backup."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from uuid import uuid4

import pyarrow as pa
import pyarrow.compute as pc

from schemas.errors import DamagedStoreError, SihwangError
from schemas.home import Home
from schemas.tables import TABLES
from schemas.tables.declaration import Table
from warehouse import batches, lake
from warehouse.batches import EMPTY_FILE, FILE_NAME, MEND, Change, LakeFile, Manifest
from warehouse.compaction import merge
from warehouse.files import FORMAT_VERSION, check_format, lock, replace_file
from warehouse.mirror import views_path


@dataclass(frozen=True)
class Problem:
    path: Path
    text: str
    harmless: bool = False
    """No answer is the worse for it."""


@dataclass
class Repaired:
    mended: list[str] = field(default_factory=list)
    lost: list[str] = field(default_factory=list)


def _fault(home: Home, file: LakeFile, *, thorough: bool) -> DamagedStoreError | None:
    if fault := file.fault(home):
        return file.damaged(home, fault)
    if (thorough or not file.rows) and (fault := lake.unreadable(file.path(home))):
        return file.damaged(home, fault)
    if thorough and (filler := lake.last_versions_of(file.path(home))) and lake.unreadable(filler):
        return file.damaged(home, f"cannot be read without {filler.name}")
    return None


def _strays(home: Home, manifest: Manifest) -> list[Path]:
    listed = sorted(home.lake.glob("*/[!.]*.parquet"))
    known = {each.path(home) for each in manifest.files} | batches.unfinished(home)
    return [path for path in listed if path not in known and path.name != EMPTY_FILE]


def _is_newer(path: Path, manifest: Manifest) -> bool:
    name = FILE_NAME.fullmatch(path.name)
    return bool(name and (int(name[1]) > manifest.batch or int(name[4] or 0) > manifest.merges))


def _stray(path: Path, manifest: Manifest) -> Problem:
    if _is_newer(path, manifest):
        return Problem(path, f"{path} is newer than the lake's manifest, which must be an old copy. {MEND}")
    text = f"{path} is not one of the lake's files, and is ignored. Delete it, or run `sihwang repair` to set it aside."
    return Problem(path, text, harmless=True)


def _broken_empty_files(home: Home) -> list[Table]:
    paths = {table: home.lake / table.name / EMPTY_FILE for table in TABLES.values()}
    # A table that an upgrade brought gets its file with the views, which the next command writes.
    script = views_path(home).read_bytes() if views_path(home).exists() else b""
    needed = {table: path for table, path in paths.items() if path.exists() or f"/{table.name}/".encode() in script}
    return [table for table, path in needed.items() if lake.unreadable(path)]


def problems(home: Home, *, thorough: bool = False) -> list[Problem]:
    """By each file's size, or if `thorough` by reading it all."""
    try:
        version = check_format(home)
    except SihwangError as error:
        return [Problem(home.root / "format_version", str(error))]
    if not home.lake.exists() and version != FORMAT_VERSION:
        return []
    is_old = version == 1 or not (version or batches.manifest_path(home).exists())
    with lock(home, "lake"):
        try:
            manifest = batches.manifest_of(batches.files_on_disk(home)) if is_old else batches.read_manifest(home)
        except DamagedStoreError as error:
            return [Problem(batches.manifest_path(home), str(error))]
        found = [_stray(path, manifest) for path in _strays(home, manifest)]
    with lock(home, "lake-files") if thorough else nullcontext():
        faults = {each: _fault(home, each, thorough=thorough) for each in manifest.live()}
    found += (Problem(file.path(home), str(fault)) for file, fault in faults.items() if fault)
    for table in _broken_empty_files(home) if thorough else ():
        path = home.lake / table.name / EMPTY_FILE
        found.append(Problem(path, f"{path}, which the SQL views need, is missing or damaged. {MEND}"))
    return found


def _set_aside(home: Home, path: Path) -> None:
    if path.exists():
        folder = home.quarantine / "lake" / path.parent.name
        folder.mkdir(parents=True, exist_ok=True)
        names = (folder / (f"{path.name}.{n}" if n else path.name) for n in count())
        replace_file(path, next(each for each in names if not each.exists()))


def _recovered(table: Table, file: LakeFile, spares: Sequence[Path]) -> pa.Table:
    """Whatever the spares hold of its batches and dates."""
    schema = lake.stored_schema(table)
    wanted = lake.dated(table, file.first, file.last) & (pc.field("batch") >= file.lowest)
    found = [schema.empty_table()]
    for path in spares:
        with suppress(OSError, pa.ArrowException):
            found.append(lake.read_paths([path], table, wanted & (pc.field("batch") <= file.highest)))
    return pa.concat_tables(found)


def _mend_table(change: Change, table: Table, damaged: list[LakeFile], spares: Sequence[Path], done: Repaired) -> None:
    for run in lake.overlapping(change.before.live(table)):
        if not (gone := [each for each in run if each in damaged]):
            continue
        sound, before = [each for each in run if each not in gone], len(change.added)
        for file in gone:
            if len(rows := _recovered(table, file, spares)):
                change.merges += 1
                sound.append(lake.write_file(change, table, rows, f"_m{change.merges}"))
        if sound:
            merge(change, table, sound)
        change.retired.update(gone)
        lacking = sum(each.rows for each in run) - sum(each.rows for each in change.added[before:])
        span = f"{table.name} from {min(each.first for each in gone)} to {max(each.last for each in gone)}"
        if lacking > 0 or not all(each.rows for each in gone):
            change.identity = uuid4().hex
            done.lost.append(
                f"{f'{lacking:,} rows' if lacking > 0 else 'Rows'} of {span} may be lost. Import them, or let a run "
                "fetch them. A re-run of a report that read them will not see them."
            )
        else:
            done.mended.append(f"Recovered {span}.")


def _rebuild_manifest(home: Home, done: Repaired) -> None:
    """From the files. Merged ones may lie beside those that they replaced, so all are merged again."""
    found = batches.files_on_disk(home)
    with suppress(DamagedStoreError):
        # An old copy still knows what the files that it names held.
        known = {each.path(home): each for each in batches.read_manifest(home).live()}
        found = [known.get(each.path(home), each) for each in found]
    change = Change(home, batches.manifest_of(found))
    for path in batches.unfinished(home):
        _set_aside(home, path)
    for table in TABLES.values():
        for run in lake.overlapping(change.before.live(table)):
            sound = [each for each in run if not _fault(home, each, thorough=True)]
            if len(sound) > 1 or any(each.lowest != each.highest for each in sound):
                merge(change, table, sound)
    if change.added:
        change.commit()
    else:
        batches.write_manifest(home, change.before)
    done.mended.append("Listed the lake's files again.")
    if not found and home.private_database.exists():
        done.lost.append(f"{home.lake} holds no data. Restore a backup, or import the data again.")


def repair(home: Home, spares: Sequence[Path] = ()) -> Repaired:
    """Damaged and stray files go to the quarantine. Rows come back from `spares`: older copies of the lake's folder."""
    done = Repaired()
    try:
        if not check_format(home) and not home.lake.exists():
            return done
    except DamagedStoreError:
        (home.root / "format_version").unlink()
        done.mended.append("Wrote format_version again.")
    with suppress(DamagedStoreError):
        batches.stamp_format(home)
    with lock(home, "lake"):
        try:
            manifest = batches.read_manifest(home)
            is_current = not any(_is_newer(path, manifest) for path in _strays(home, manifest))
        except DamagedStoreError:
            is_current = False
        if not is_current:
            _rebuild_manifest(home, done)
    with batches.changing(home) as change:
        strays = _strays(home, change.before)
        damaged = [each for each in change.before.live() if _fault(home, each, thorough=True)]
        for table in {TABLES[each.table] for each in damaged}:
            copies = [path for folder in (home.lake, *spares) for path in (folder / table.name).glob("*.parquet")]
            _mend_table(change, table, damaged, copies, done)
    retired = [each for each in change.before.files if each.until is not None and each.fault(home)]
    for path in (*strays, *(each.path(home) for each in damaged + retired)):
        _set_aside(home, path)
    done.mended += (f"Moved {path} to {home.quarantine}." for path in strays)
    if broken := _broken_empty_files(home):
        lake.write_empty_files(home)
        done.mended.append(f"Wrote {EMPTY_FILE} again for {', '.join(table.name for table in broken)}.")
    return done


@contextmanager
def held_still(home: Home, tables: Collection[Table] | None = None) -> Iterator[dict[str, Path | bytes]]:
    """One whole lake, by each file's place in the home. Runs and merges go on, but nothing is deleted."""
    batches.stamp_format(home)
    with lock(home, "lake-files"):
        manifest = batches.read_manifest(home)
        kept = [each._replace(since=None) for each in manifest.live() if tables is None or TABLES[each.table] in tables]
        for each in kept:
            if fault := _fault(home, each, thorough=False):
                raise fault
        files: dict[Path, Path | bytes] = {
            home.root / "format_version": f"{FORMAT_VERSION}\n".encode(),
            batches.manifest_path(home): replace(manifest, files=tuple(kept)).dumped(),
            **{home.lake / table.name / EMPTY_FILE: lake.empty_file(table) for table in TABLES.values()},
            **{each.path(home): each.path(home) for each in kept},
        }
        yield {path.relative_to(home.root).as_posix(): source for path, source in files.items()}
