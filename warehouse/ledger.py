"""Our own record of runs and revisions: the truth for status, resume and catch-up."""

from bisect import bisect_left, insort
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import NamedTuple

from schemas.errors import cause_of, korean_cause_of
from schemas.home import Home
from schemas.inputs import Carry, Past, RunInputs, RunMode
from schemas.orders import OrderSheet
from schemas.predictions import Grade, Prediction
from schemas.runs import Attempt
from schemas.slots import Slot
from warehouse import database, mirror
from warehouse.packing import LONG_TEXTS, plain_text
from warehouse.queries.revisions import revision_sql
from warehouse.rows import LimitUpRow, RevisionRows, RunKey
from warehouse.views import matching

Tables = dict[str, Sequence[Mapping[str, object]]]
Key = tuple[date, int]

_ENTRY_COLUMNS = "date, slot, revision, status, live, book, analyst, digest, started_from, ended_with"
_FAILED_SINCE_PUBLISHED = """
    SELECT date, slot FROM failures JOIN all_runs USING (date, slot)
    GROUP BY ALL HAVING max(failed_at) > max(published_at)
"""


class RunEntry(NamedTuple):
    """One revision of one slot."""

    date: date
    slot: Slot
    revision: int
    status: str
    live: bool
    mode: RunMode
    analyst: str
    digest: str
    started_from: str
    ended_with: str

    @property
    def key(self) -> Key:
        return self.date, self.slot.order


@dataclass(frozen=True)
class RunRows(RevisionRows):
    """A finished run, as the ledger takes it."""

    limit_ups: list[LimitUpRow]
    day: date
    slot: Slot
    predictions: Sequence[Prediction]
    grades: Sequence[Grade]
    attempts: Sequence[Attempt]
    carry: Carry
    sheet: OrderSheet

    def details(self) -> Tables:
        return {
            "all_order_sheets": [{"sheet": self.sheet.model_dump_json()}],
            "all_units": self.units,
            "all_agent_results": self.agent_results,
            "all_verdicts": self.verdicts,
            "all_limit_ups": self.limit_ups,
            "all_themes": self.themes,
            "all_predictions": [each.model_dump(exclude={"live"}) for each in self.predictions],
            "all_grades": [
                each.prediction.model_dump(include={"id", "kind", "theme", "direction"})
                | each.model_dump(exclude={"prediction"})
                | {"prediction_live": each.prediction.live}
                for each in self.grades
            ],
            "all_events": [each.model_dump() for each in self.carry.book.events],
        }


@dataclass(frozen=True)
class Revision(RevisionRows):
    """What a re-run takes from the run that it mends."""

    entry: RunEntry
    inputs: RunInputs


class Ledger:
    """Use it under the home's `run` lock: it reads the database once, and holds what is added until `flush`."""

    def __init__(self, home: Home, first_day: date) -> None:
        """It can answer for runs from `first_day` on."""
        self._home = home
        self._current: dict[Key, RunEntry] = {}
        self._chains: dict[RunMode, dict[Key, RunEntry]] = {"live": {}, "replay": {}}
        self._keys: dict[RunMode, list[Key]] = {"live": [], "replay": []}
        self._predictions: dict[date, list[tuple[Key, int, Prediction]]] = {}
        self._last_carry: tuple[RunEntry, Carry] | None = None
        self._pending: list[Tables] = []
        with database.opened(home) as db:
            for day, slot, *rest in db.tuples(f"SELECT {_ENTRY_COLUMNS} FROM all_runs ORDER BY revision"):
                self._index(RunEntry(day, Slot(slot), *rest))
            for row in db.select("FROM all_predictions WHERE target_day >= ?", first_day):
                key, revision = (row.pop("date"), Slot(row.pop("slot")).order), row.pop("revision")
                self._remember(key, revision, [Prediction(**row)])
            graded = db.tuples("SELECT date, id, result FROM all_grades WHERE prediction_live ORDER BY revision")
            self._live_grades: dict[tuple[date, str], str] = {(day, call): result for day, call, result in graded}
            self._failed = {(day, Slot(slot)) for day, slot in db.tuples(_FAILED_SINCE_PUBLISHED)}

    def _index(self, entry: RunEntry) -> None:
        self._current[entry.key] = entry
        # A live run mended after the open belongs to neither chain: what traded was already published.
        if entry.live or entry.mode == "replay":
            if entry.key not in self._chains[entry.mode]:
                insort(self._keys[entry.mode], entry.key)
            self._chains[entry.mode][entry.key] = entry

    def _remember(self, key: Key, revision: int, predictions: Iterable[Prediction]) -> None:
        for each in predictions:
            self._predictions.setdefault(each.target_day, []).append((key, revision, each))

    def current(self, day: date, slot: Slot) -> RunEntry | None:
        return self._current.get((day, slot.order))

    def _before(self, key: Key, mode: RunMode) -> RunEntry | None:
        keys = self._keys[mode]
        at = bisect_left(keys, key)
        return self._chains[mode][keys[at - 1]] if at else None

    def is_stale(self, entry: RunEntry) -> bool:
        """Whether a replay's tracking no longer follows from the run before it."""
        before = self._before(entry.key, entry.mode)
        return entry.mode == "replay" and entry.started_from != (before.ended_with if before else "")

    def _carry(self, entry: RunEntry) -> Carry:
        if not self._last_carry or self._last_carry[0] != entry:
            self.flush()
            where = matching(date=entry.date, slot=entry.slot, revision=entry.revision)
            with database.opened(self._home) as db:
                tracking = db.value(f"SELECT tracking FROM all_runs WHERE {where}")
            self._last_carry = entry, Carry.model_validate_json(plain_text(tracking))
        return self._last_carry[1]

    def _predictions_for(self, day: date, key: Key) -> tuple[Prediction, ...]:
        """Each earlier slot's live predictions if it has any revision that is live, else its current ones."""
        found = []
        for made, revision, prediction in self._predictions.get(day, ()):
            entry = self._chains["live"].get(made) or self._current[made]
            if made < key and revision == entry.revision:
                found.append(prediction.model_copy(update={"live": entry.live}))
        return tuple(sorted(found, key=lambda each: each.id))

    def past(self, day: date, slot: Slot, mode: RunMode) -> Past:
        key = day, slot.order
        before = self._before(key, mode)
        graded = [result for (on, _), result in self._live_grades.items() if (on, Slot.POST_MARKET.order) < key]
        return Past(
            carry=self._carry(before) if before else Carry(),
            fingerprint=before.ended_with if before else "",
            predictions=self._predictions_for(day, key),
            live_grades=dict(sorted(Counter(graded).items())),
        )

    def revision(self, entry: RunEntry) -> Revision:
        with database.opened(self._home) as db:
            [rows] = db.select(revision_sql(entry.date, entry.slot, entry.revision))
        rows["run"] |= {name: plain_text(rows["run"][name]) for name in LONG_TEXTS["all_runs"]}
        return Revision(**rows, entry=entry, inputs=RunInputs.model_validate_json(rows["run"]["inputs"]))

    def add(self, record: RunRows, *, live: bool, published_at: datetime, always: bool = False) -> RunEntry:
        """A run that says just what the current revision says adds nothing but its calls, unless `always`.

        After a failure it adds a revision all the same, or the failure would remain the slot's last word.
        """
        entry, run = self.current(record.day, record.slot), record.run
        tables: Tables = {"llm_calls": call_rows(record.attempts)}
        always = always or (record.day, record.slot) in self._failed
        if always or not entry or (entry.digest, entry.live) != (run["digest"], live):
            revision = entry.revision + 1 if entry else 1
            fingerprints = run["digest"], run["started_from"], run["ended_with"]
            entry = RunEntry(
                record.day, record.slot, revision, run["status"], live, run["book"], run["analyst"], *fingerprints
            )
            self._index(entry)
            self._remember(entry.key, revision, record.predictions)
            self._live_grades |= {
                (record.day, each.prediction.id): each.result for each in record.grades if each.prediction.live
            }
            tables |= record.details() | {"all_runs": [{**run, "live": live, "published_at": published_at}]}
        key = RunKey(date=entry.date, slot=entry.slot.value, revision=entry.revision)
        # In one step, so that the flush after a Ctrl-C cannot store part of a revision.
        self._pending.append({table: [{**row, **key} for row in rows] for table, rows in tables.items()})
        self._last_carry = entry, record.carry
        return entry

    def flush(self, also: Callable[[database.Database], None] = lambda _: None) -> None:
        """Rows are offered once: an error can come after the commit, and a second try would double them.

        What `also` writes is stored with them, or not at all.
        """
        held, self._pending = self._pending, []
        if held:
            with database.opened(self._home) as db:
                for table in dict.fromkeys(table for tables in held for table in tables):
                    db.insert(table, [row for tables in held for row in tables.get(table, ())])
                also(db)


def call_rows(attempts: Sequence[Attempt]) -> list[dict[str, object]]:
    return [
        each.model_dump(exclude={"number", "called"}) | {"attempt": each.number, "passed": not each.failures}
        for each in attempts
        if each.called
    ]


def record_calls(home: Home, day: date, slot: str, attempts: Sequence[Attempt]) -> None:
    """For calls that belong to no revision."""
    if calls := call_rows(attempts):
        with database.opened(home) as db:
            db.insert("llm_calls", [call | {"date": day, "slot": slot} for call in calls])


def prune_calls(home: Home, days: int, now: datetime) -> None:
    """Drop the texts of older calls. A day goes whole, so that a kill leaves it in one published file."""
    old = "SELECT date FROM llm_calls WHERE NOT pruned GROUP BY date HAVING max(coalesce(started_at, date)) < ?"
    if days and mirror.sizes_on_disk(home, "llm_calls").keys() - {mirror.EMPTY}:
        with database.opened(home) as db:
            blanked = "UPDATE llm_calls SET prompt = '', answer = NULL, pruned = true"
            if db.value(f"{blanked} WHERE NOT pruned AND date IN ({old})", now - timedelta(days)):
                db.changed.add("llm_calls")


def record_failure(home: Home, day: date, slot: Slot, error: Exception, failed_at: datetime) -> None:
    cause = {"error": cause_of(error), "error_korean": korean_cause_of(error)}
    with database.opened(home) as db:
        db.insert("failures", [{"date": day, "slot": slot.value, "failed_at": failed_at, **cause}])
