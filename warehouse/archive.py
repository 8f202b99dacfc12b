"""A zip file of a home's files, with a list of them, so that one that is damaged or foreign is told."""

import re
import shutil
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from pydantic import AwareDatetime, BaseModel

from schemas.errors import BadFileError, HomeVersionError
from warehouse.files import FORMAT_VERSION, NoRoomError, replacing

CONTENTS = "sihwang-backup.json"
_LARGEST_CONTENTS_BYTES = 64 * 2**20
_NAME = r"[^./\\:\0][^/\\:\0]*"
_PLACE = re.compile(
    rf"format_version|sihwang\.toml|closures\.txt|\w+\.csv|(rules|funds|reports|outputs)(/{_NAME})+"
    rf"|warehouse/(lake|published|private)/(\w+/{_NAME}\.parquet|\w+\.json)"
)


class Contents(BaseModel):
    format_version: int = FORMAT_VERSION
    kind: Literal["full", "daily"]
    taken_at: AwareDatetime
    ledger_rows: int
    left_out: list[str]
    """Settings that may hold a secret."""
    line_ends: dict[str, list[int]]
    """Of each of the user's files as it was, secrets and all. They tell a cut file from an edited one."""
    files: list[str] = []


def can_hold(name: str) -> bool:
    """Only places within a home, and none that holds keys."""
    return bool(_PLACE.fullmatch(name))


def write(path: Path, contents: Contents, files: Mapping[str, Path | bytes]) -> Contents:
    with replacing(path, durable=True) as scratch:
        scratch.touch(mode=0o600)
        with ZipFile(scratch, "w") as archive:
            for name, source in files.items():
                entry = ZipInfo(name, contents.taken_at.timetuple()[:6])
                entry.compress_type = ZIP_STORED if name.startswith("warehouse/lake/") else ZIP_DEFLATED
                if isinstance(source, bytes):
                    archive.writestr(entry, source)
                    continue
                try:
                    opened = source.open("rb")
                except FileNotFoundError:
                    if name.startswith("warehouse/"):
                        raise
                    continue  # A backfill removes the page of a report that it replaces.
                with opened, archive.open(entry, "w", force_zip64=True) as member:
                    shutil.copyfileobj(opened, member)
            contents = contents.model_copy(update={"files": archive.namelist()})
            archive.writestr(CONTENTS, contents.model_dump_json(), ZIP_DEFLATED)
    return contents


@contextmanager
def _opened(path: Path) -> Iterator[tuple[ZipFile, Contents]]:
    try:
        with path.open("rb") as file, ZipFile(file) as archive:
            with archive.open(CONTENTS) as listing:
                contents = Contents.model_validate_json(listing.read(_LARGEST_CONTENTS_BYTES))
            if contents.format_version > FORMAT_VERSION:
                raise HomeVersionError(f"{path} was written by a later release. Upgrade sihwang.")
            if sorted(archive.namelist()) != sorted({*contents.files, CONTENTS}):
                raise BadZipFile("its files are not those that it lists")
            if foreign := [name for name in contents.files if not can_hold(name)]:
                raise BadZipFile(f"{foreign[0][:80]!r} is no file of a home")
            if any(each.header_offset < 0 or each.compress_type > ZIP_DEFLATED for each in archive.infolist()):
                raise BadZipFile("its directory is wrong")
            yield archive, contents
    except (FileNotFoundError, IsADirectoryError):
        raise BadFileError(f"There is no file {path}.") from None
    except (BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError) as error:
        cause = f" ({error})" if isinstance(error, BadZipFile) else ""
        raise BadFileError(f"{path} is not a sihwang backup, or is damaged{cause}.") from None


def contents_of(path: Path) -> Contents:
    with _opened(path) as (_, contents):
        return contents


def is_sound(path: Path) -> bool:
    """By the checksum of every file."""
    with suppress(BadFileError), _opened(path) as (archive, _):
        return archive.testzip() is None
    return False


def read(path: Path, name: str) -> bytes:
    with _opened(path) as (archive, _):
        return archive.read(name)


def unpack(path: Path, folder: Path) -> Contents:
    with _opened(path) as (archive, contents):
        needed = sum(each.file_size for each in archive.infolist())
        if needed > shutil.disk_usage(folder).free:
            raise NoRoomError(f"There is no room in {folder} for the {needed / 1e6:,.0f} MB that {path} holds.")
        for name in contents.files:
            with (
                replacing(folder / name, durable=not name.startswith(("reports/", "outputs/"))) as scratch,
                archive.open(name) as member,
                scratch.open("wb") as file,
            ):
                shutil.copyfileobj(member, file)
        return contents
