"""What the daily copies tell of the user's files: one that is gone or cut short would read as though it were meant."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal

from schemas.errors import BadFileError, DamagedStoreError
from schemas.home import Home
from schemas.user_files import UnusedLine
from tasks.user_files.files import HOLDINGS, THEMES, US_MAP, WATCHLIST
from tasks.user_files.setup import Setup
from warehouse import archive
from warehouse.archive import Contents

Fault = Literal["gone", "empty", "cut short"]
_KOREAN = {"gone": "없어졌습니다", "empty": "비어 있습니다", "cut short": "중간에 잘렸습니다"}


def edited_files(home: Home) -> list[Path]:
    named = [home.settings_file, *(form.path(home) for form in (HOLDINGS, WATCHLIST, THEMES, US_MAP))]
    found = [*named, *home.rules.glob("[!.]*.toml"), *home.root.glob("funds/[!.]*.toml")]
    return [path for path in found if path.is_file()]


def line_ends(text: bytes) -> list[int]:
    return [at for at, byte in enumerate(text) if byte in b"\r\n"]


def _fault(path: Path, ends: list[int]) -> Fault | None:
    """Cut short is the same lines as before, up to the middle of one. An edit keeps that line's end."""
    if not path.exists():
        return "gone"
    text = path.read_bytes()
    if not ends or len(text) >= ends[-1]:
        return None
    if not text:
        return "empty"
    is_mid_line = len(text) not in ends and len(text) - 1 not in ends
    return "cut short" if is_mid_line and line_ends(text) == [at for at in ends if at < len(text)] else None


def readable(archives: Sequence[Path]) -> Iterator[tuple[Path, Contents]]:
    for path in archives:
        with suppress(BadFileError):
            yield path, archive.contents_of(path)


def faults(home: Home, contents: Contents) -> dict[str, Fault]:
    """Of the files that the archive can put back."""
    found = {
        name: _fault(home.root / name, ends) for name, ends in contents.line_ends.items() if name in contents.files
    }
    return {name: fault for name, fault in found.items() if fault}


class LostFileError(DamagedStoreError):
    def __init__(self, home: Home, name: str, fault: Fault) -> None:
        meant = "do nothing" if fault == "gone" else "end it with a line break"
        super().__init__(f"{home.root / name} is {fault}, and a daily copy has it. If you meant that, {meant}.")
        self.name, self.is_gone = name, fault == "gone"
        self.korean = f"{name} 파일이 {_KOREAN[fault]}. 일부러 한 일이 아니면 sihwang repair로 되살리세요."
        self.korean += " 일부러 했다면 파일 끝에 줄바꿈을 넣으세요." * (not self.is_gone)

    def __str__(self) -> str:
        return f"{self.finding} Otherwise run `sihwang repair`."


def lost_files(home: Home) -> list[LostFileError]:
    """Since the latest daily copy."""
    _, contents = next(readable(home.daily_copies()), (None, None))
    return [LostFileError(home, *each) for each in faults(home, contents).items()] if contents else []


def refuse_damaged_files(home: Home, *, excuse_csv: bool = False) -> None:
    """Deleting a file is a way to say that it is empty, so that only warns. A slot reads no fund's file."""
    for error in lost_files(home):
        if not (error.is_gone or error.name.startswith("funds/") or (excuse_csv and error.name.endswith(".csv"))):
            raise error


def with_damage_noted(setup: Setup) -> Setup:
    """A CSV file that is empty or cut short counts as unread, so the holdings as last read stay under watch."""
    files = setup.user_files
    for error in lost_files(setup.home):
        if not error.is_gone and error.name.endswith(".csv"):
            line = UnusedLine(file=error.name, cause=str(error))
            unused = (*(each for each in files.unused if each.file != line.file), line)
            files = files.model_copy(update={"unused": unused, "holdings": () if line.is_holding else files.holdings})
    return replace(setup, user_files=files)
