"""Where everything lives. Light enough for the commands that must start at once."""

import os
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from dotenv import dotenv_values
from platformdirs import user_data_path

from schemas.errors import BadFileError
from schemas.slots import Slot


def read_env_file(path: Path) -> dict[str, str | None]:
    try:
        return dotenv_values(path, encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise BadFileError(f"{path.resolve()} is not UTF-8 text. Save it as UTF-8.") from None


@dataclass(frozen=True)
class Home:
    root: Path

    @classmethod
    def locate(cls) -> "Home":
        named = os.environ.get("SIHWANG_HOME") or read_env_file(Path(".env")).get("SIHWANG_HOME")
        return cls(Path(named).expanduser().resolve() if named else user_data_path("sihwang", appauthor=False))

    @property
    def settings_file(self) -> Path:
        return self.root / "sihwang.toml"

    @property
    def rules(self) -> Path:
        return self.root / "rules"

    @property
    def closures(self) -> Path:
        return self.root / "closures.txt"

    def recognised_closures(self) -> set[date]:
        """Days that the sources showed to be closed. One that is lost from the file is recognised again."""
        days = set()
        for word in self.closures.read_bytes().split() if self.closures.exists() else ():
            with suppress(ValueError):
                days.add(date.fromisoformat(word.decode("utf-8-sig")))
        return days

    @property
    def reports(self) -> Path:
        return self.root / "reports"

    @property
    def cache(self) -> Path:
        return self.root / "cache"

    @property
    def locks(self) -> Path:
        return self.root / "locks"

    @property
    def warehouse(self) -> Path:
        return self.root / "warehouse"

    @property
    def lake(self) -> Path:
        return self.warehouse / "lake"

    @property
    def quarantine(self) -> Path:
        return self.warehouse / "quarantine"

    @property
    def published(self) -> Path:
        return self.warehouse / "published"

    @property
    def private_database(self) -> Path:
        return self.warehouse / "ledger.duckdb"

    @property
    def readers_database(self) -> Path:
        return self.warehouse / "sihwang.duckdb"

    @property
    def trade_journal(self) -> Path:
        """It outlives a command only if that was killed."""
        return self.warehouse / "trade_journal.json"

    @property
    def backups(self) -> Path:
        return self.root / "backups"

    def daily_copies(self) -> list[Path]:
        """Newest first."""
        return sorted(self.backups.glob("daily-????-??-??.zip"), reverse=True)

    def report(self, day: date, slot: Slot, suffix: str = ".md") -> Path:
        return self.reports / f"{day:%Y%m%d}_{slot.file_stem}{suffix}"

    @property
    def outputs_folder(self) -> Path:
        return self.root / "outputs"

    def outputs(self, day: date) -> Path:
        """Each unit's Markdown and each slot's view JSON."""
        return self.outputs_folder / f"{day:%Y%m%d}"
