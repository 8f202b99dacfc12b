"""Running slots in a test: as plain functions, or through the command line."""

import json
import os
import subprocess
import sys
from datetime import UTC, datetime

from schemas.facts import plain
from schemas.settings import Keys, LlmSettings
from schemas.slots import Slot
from tasks.agents.analyst import Analyst
from tasks.desk.backfilling import Fold, stretches, survey_stretch, turns_between
from tasks.desk.freezing import Setup
from warehouse.ledger import Ledger

LONG_AFTER = datetime(2030, 1, 1, tzinfo=UTC)


def play(home, first, last=None, slots=tuple(Slot), *, llm=None, hindsight=False):
    """Replays the slots in order, with no Prefect, and returns each edition by (day, slot)."""
    setup = Setup.load(home, offline=True)
    history, ledger = setup.history(), Ledger(home, first)
    fold, editions = Fold(setup, ledger, hindsight, force=True, uses_model=False), {}
    turns = turns_between(setup.calendar, first, last or first, slots, LONG_AFTER)
    for stretch in stretches(setup, history, turns, hindsight=hindsight):
        tape = survey_stretch(stretch)
        for turn in stretch.turns:
            with Analyst(llm or LlmSettings(), Keys(), home.cache) as analyst:
                editions[tuple(turn)] = fold.run(history, tape, turn, analyst, LONG_AFTER)
    ledger.flush()
    return editions


def post_market(home, day, **options):
    return play(home, day, slots=[Slot.POST_MARKET], **options)[day, Slot.POST_MARKET]


def text(edition):
    return plain(edition.markdown)


def sihwang(*arguments, expect=0, **variables):
    """The real command, in a process of its own. With --json, what it printed, parsed."""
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
