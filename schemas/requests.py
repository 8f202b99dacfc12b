"""What a front door asks of a flow, and what it gets back. Both are plain JSON, as Prefect's parameters must be."""

from datetime import date
from pathlib import Path

from schemas.frozen import Frozen
from schemas.runs import LostInput, Status
from schemas.slots import Slot


class Redo(Frozen):
    """Which part of the current revision to mend."""

    unit: str | None = None
    """A unit's id, or a domain agent's name."""
    code: str | None = None
    failed: bool = False
    refresh: bool = False
    """Take in data that arrived after the run."""
    model: str | None = None
    """Another analyst than the run's: a model's name, or "rule"."""


class SlotRequest(Frozen):
    home: Path
    slot: Slot
    day: date
    offline: bool = False
    hindsight: bool = False
    use_model: bool = True
    """If one is set."""
    redo: Redo | None = None
    replace_live: bool = False
    """A replay may become the current report of a slot that ran live."""


class UnitSummary(Frozen):
    id: str
    status: Status
    attempts: int


class Summary(Frozen):
    date: date
    slot: Slot
    status: Status
    report: Path
    units: list[UnitSummary]
    revision: int
    live: bool
    verdicts: dict[str, int]
    actions: list[str]
    gaps: list[str]
    lost: list[LostInput]
    failed_agents: list[str]
    """Each as `CODE domain`."""
    changes: list[str]
    """From the revision before, for a re-run."""
    changes_korean: list[str]
    calls: int
    tokens: int
    cost_usd: float | None
    warnings: list[str]
    """Trouble with the model or with notifications."""
    warnings_korean: list[str]


class BackfillRequest(Frozen):
    home: Path
    first: date
    last: date
    slots: tuple[Slot, ...] = tuple(Slot)
    offline: bool = False
    hindsight: bool = False
    force: bool = False
    replace_live: bool = False
    only_stale: bool = False
    use_model: bool = False
    dask_address: str | None = None


class BackfillSummary(Frozen):
    done: int
    skipped: int
    partial: list[str]
    """Each as `DATE slot`, whether it was run now or before."""
    failed: dict[str, str]
    """Causes, by `DATE slot`."""
    gaps: list[str]
    """What the sources did not deliver."""
    verdicts: dict[str, int]
    calls: int
    tokens: int
