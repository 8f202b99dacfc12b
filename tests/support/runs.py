"""Running slots in a test: as plain functions, or through the command line."""

import json
import os
import subprocess
import sys
from datetime import UTC, datetime

from schemas.facts import plain
from schemas.settings import Keys, LlmSettings
from schemas.slots import Slot
from tasks.llm.analyst import Analyst
from tasks.runs.backfill import Replayer, stretches, survey_stretch, turns_between
from tasks.user_files.setup import Setup
from warehouse.ledger import Ledger

LONG_AFTER = datetime(2030, 1, 1, tzinfo=UTC)


def play(home, first, last=None, slots=tuple(Slot), *, llm=None, hindsight=False, may_raise=False, backfill=False):
    """Replays the slots in order, with no Prefect, and returns each report by (day, slot)."""
    setup = Setup.load(home, offline=True)
    history, ledger = setup.history(), Ledger(home, first)
    replayer, reports = Replayer(setup, ledger, hindsight, force=True, uses_model=False, in_backfill=backfill), {}
    turns = turns_between(setup.calendar, first, last or first, slots, LONG_AFTER)
    for stretch in stretches(setup, history, turns, hindsight=hindsight):
        features = survey_stretch(stretch)
        for turn in stretch.turns:
            with Analyst(llm or LlmSettings(), Keys(), home.cache) as analyst:
                reports[tuple(turn)] = replayer.run(history, features, turn, analyst, LONG_AFTER)
    ledger.flush()
    # A run survives a step that raises, and a test must not pass over that.
    for report in () if may_raise else reports.values():
        assert not report.header.errors, [report.header.errors, *(unit.raised for unit in report.units.values())]
    return reports


def post_market(home, day, **options):
    return play(home, day, slots=[Slot.POST_MARKET], **options)[day, Slot.POST_MARKET]


def text(report):
    return plain(report.markdown)


def in_a_process(*arguments, expect=0, **variables):
    """The real command, which takes seconds to start. With --json, what it printed, parsed."""
    done = subprocess.run(
        [sys.executable, "-P", "-m", "sihwang", *map(str, arguments)],
        env=os.environ | variables,
        capture_output=True,
        encoding="utf-8",
        stdin=subprocess.DEVNULL,
        timeout=300,
    )
    assert done.returncode == expect, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return json.loads(done.stdout) if "--json" in arguments and done.stdout else done
