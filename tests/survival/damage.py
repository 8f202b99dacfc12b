"""A home that has been lived in, harm to its files, and whether the next scheduled report is right or told of."""

import json
import os
import shutil
import tarfile
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from unittest.mock import patch

from typer.testing import CliRunner

from flows import clock
from schemas.calendar import in_seoul
from schemas.home import Home
from schemas.slots import Slot
from sihwang.cli import app
from tasks.backups.backup import back_up, keep_daily_copy
from tasks.doctor.stores import check_stores
from tasks.notify import direct
from tasks.sources.services import SERVICES
from tests.support.command import stopped
from tests.survival.mishaps import copy_of, differences, state

DAY = date(2026, 5, 15)
HARMS = {
    "deleted": Path.unlink,
    "emptied": lambda path: os.truncate(path, 0),
    "truncated": lambda path: os.truncate(path, path.stat().st_size * 3 // 5),
}


def unpack_old_home(folder):
    with tarfile.open(Path(__file__).with_name("home-0.1.0.tar.xz")) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # Python has it from 3.11.4.
        archive.extractall(folder)
    return Home(folder / "home")


def lived_in(folder):
    """The home of 0.1.0, upgraded, with a daily copy, and a backup beside it."""
    home = unpack_old_home(folder)
    home.settings_file.write_text("capital_krw = 30000000\n", encoding="utf-8")
    keep_daily_copy(home, in_seoul(DAY, 0, 1), 5)
    back_up(home, folder / "backup.zip", in_seoul(DAY, 0, 2))
    return home


def notifying(receiver):
    """The variables of a run that may notify, and contacts nothing else, whatever becomes of its settings file."""
    return {
        "SIHWANG_OFFLINE": "0",
        "SIHWANG_SOURCES__DISABLED": json.dumps(list(SERVICES)),
        "SIHWANG_NOTIFY__URLS": json.dumps([f"json://{receiver.address}"]),
    }


class Trials:
    def __init__(self, start, receiver, folder):
        self.start, self.receiver, self.folder = start, receiver, folder
        with self._copy() as home:
            assert self._run(home, "schedule", "--once").exit_code == 0
            self.report, self.expected = self._report(home), state(home)

    @contextmanager
    def _copy(self):
        home = copy_of(self.start, self.folder / "trial")
        self.receiver.got.clear()
        with patch.dict(os.environ, self._variables(home)), patch.object(direct, "_told", set()):
            yield home
        shutil.rmtree(home.root)

    def _variables(self, home):
        return notifying(self.receiver) | {"SIHWANG_HOME": str(home.root)}

    def _run(self, home, *arguments):
        with patch.object(clock, "datetime", stopped(in_seoul(DAY, 7, 35))):
            return CliRunner().invoke(app, list(map(str, arguments)))

    def _report(self, home):
        path = home.report(DAY, Slot.MORNING)
        return path.read_bytes() if path.exists() else None

    def outcome(self, pattern, harm):
        """What the scheduled run did, and then what is wrong after `repair`."""
        with self._copy() as home:
            assert [HARMS[harm](path) for path in sorted(home.root.glob(pattern))], pattern
            ran = self._run(home, "schedule", "--once")
            told = [each.json["message"] for each in self.receiver.got]
            if self._report(home) == self.report:
                met = "right"
            elif "sihwang repair" in f"{ran.output}{ran.exception}" and any("repair" in each for each in told):
                met = "told"
            else:
                return "silent", [ran.output, repr(ran.exception), *told]
            repaired = self._run(home, "repair", "--from", self.start.root.parent / "backup.zip")
            wrong = [repaired.output + repr(repaired.exception)] if repaired.exit_code else []
            wrong += (f"{each.name}: {each.detail}" for each in check_stores(home) if each.status in ("fail", "warn"))
            if met == "right":
                return met, wrong + self._differences(home)
            self._run(home, "run", "morning")
            if ran.exit_code == 0:
                # A deleted file may have been meant, so a report came with the warning. This one corrects it.
                return met, wrong + ["the corrected report"] * (self._report(home) != self.report)
            reports = [each for each in self.receiver.got if "리포트" in each.json["title"]]
            return met, wrong + self._differences(home) + ["not one message"] * (len(reports) != 1)

    def _differences(self, home):
        aside = ("backups/", "sihwang.toml")
        return [name for name in differences(home, self.expected) if not name.startswith(aside)]
