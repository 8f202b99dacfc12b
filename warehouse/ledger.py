"""Our own record of runs and revisions: the truth for status, resume and catch-up."""

from bisect import bisect_left, insort
from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, NamedTuple

from schemas.home import Home
from schemas.inputs import BookName, Carry, Past, RunInputs
from schemas.predictions import Prediction
from schemas.slots import Slot
from warehouse import database

Rows = list[dict[str, Any]]
Key = tuple[date, int]

_FAILED_SINCE_PUBLISHED = """
    SELECT date, slot FROM failures JOIN all_runs USING (date, slot)
    GROUP BY ALL HAVING max(failed_at) > max(published_at)
"""


class Entry(NamedTuple):
    """One revision of one slot."""

    date: date
    slot: Slot
    revision: int
    status: str
    live: bool
    book: BookName
    analyst: str
    rules_hash: str
    digest: str
    started_from: str
    ended_with: str

    @classmethod
    def of(cls, row: dict[str, Any]) -> "Entry":
        return cls._make(row[name] for name in cls._fields)._replace(slot=Slot(row["slot"]))

    @property
    def key(self) -> Key:
        return self.date, self.slot.order


@dataclass(frozen=True)
class RunRecord:
    """A finished run as rows. The ledger adds the date, slot and revision to each."""

    day: date
    slot: Slot
    run: dict[str, Any]
    details: dict[str, Rows]
    calls: Rows
    carry: Carry


@dataclass(frozen=True)
class Revision:
    """What a re-run takes from the run that it mends."""

    entry: Entry
    inputs: RunInputs
    report: str
    units: Rows
    agent_results: Rows
    verdicts: Rows


class Ledger:
    """Use it under the home's `run` lock: it reads the database once, and holds what is added until `flush`."""

    def __init__(self, home: Home, first_day: date) -> None:
        """It can answer for runs from `first_day` on."""
        self._home = home
        self._current: dict[Key, Entry] = {}
        self._chains: dict[BookName, dict[Key, Entry]] = {"live": {}, "replay": {}}
        self._keys: dict[BookName, list[Key]] = {"live": [], "replay": []}
        self._predictions: dict[date, Rows] = {}
        self._live_grades: dict[tuple[date, str], str] = {}
        self._last_carry: tuple[Entry, Carry] | None = None
        self._pending: list[dict[str, Rows]] = []
        with database.opened(home) as db:
            for row in db.select(f"SELECT {', '.join(Entry._fields)} FROM all_runs ORDER BY revision"):
                self._index(Entry.of(row))
            self._remember("all_predictions", db.select("FROM all_predictions WHERE target_day >= ?", first_day))
            self._remember("all_grades", db.select("FROM all_grades WHERE prediction_live ORDER BY revision"))
            self._failed = {(row["date"], Slot(row["slot"])) for row in db.select(_FAILED_SINCE_PUBLISHED)}

    def _index(self, entry: Entry) -> None:
        self._current[entry.key] = entry
        # A live run mended after the open belongs to neither book: what traded was already published.
        if entry.live or entry.book == "replay":
            if entry.key not in self._chains[entry.book]:
                insort(self._keys[entry.book], entry.key)
            self._chains[entry.book][entry.key] = entry

    def _remember(self, table: str, rows: Rows) -> None:
        for row in rows:
            if table == "all_predictions":
                self._predictions.setdefault(row["target_day"], []).append(row)
            elif table == "all_grades" and row["prediction_live"]:
                self._live_grades[row["date"], row["id"]] = row["result"]

    def current(self, day: date, slot: Slot) -> Entry | None:
        return self._current.get((day, slot.order))

    def _before(self, key: Key, book: BookName) -> Entry | None:
        keys = self._keys[book]
        at = bisect_left(keys, key)
        return self._chains[book][keys[at - 1]] if at else None

    def is_stale(self, entry: Entry) -> bool:
        """Whether a replay's tracking no longer follows from the run before it."""
        before = self._before(entry.key, entry.book)
        return entry.book == "replay" and entry.started_from != (before.ended_with if before else "")

    def _carry(self, entry: Entry) -> Carry:
        if not self._last_carry or self._last_carry[0] != entry:
            self.flush()
            self._last_carry = entry, Carry.model_validate_json(self._select("all_runs", entry)[0]["tracking"])
        return self._last_carry[1]

    def _predictions_for(self, day: date, key: Key) -> tuple[Prediction, ...]:
        """Each earlier slot's live predictions if it has any revision that is live, else its current ones."""
        found = []
        for row in self._predictions.get(day, ()):
            made = row["date"], Slot(row["slot"]).order
            entry = self._chains["live"].get(made) or self._current[made]
            if made < key and row["revision"] == entry.revision:
                found.append(Prediction(**row, live=entry.live))
        return tuple(sorted(found, key=lambda each: each.id))

    def past(self, day: date, slot: Slot, book: BookName) -> Past:
        key = day, slot.order
        before = self._before(key, book)
        graded = [result for (on, _), result in self._live_grades.items() if (on, Slot.POST_MARKET.order) < key]
        return Past(
            carry=self._carry(before) if before else Carry(),
            fingerprint=before.ended_with if before else "",
            predictions=self._predictions_for(day, key),
            live_grades=dict(sorted(Counter(graded).items())),
        )

    def _select(self, table: str, entry: Entry, db: database.Database | None = None) -> Rows:
        if db is None:
            with database.opened(self._home) as opened:
                return self._select(table, entry, opened)
        where = "date = ? AND slot = ? AND revision = ?"
        return db.select(f"FROM {table} WHERE {where}", entry.date, entry.slot.value, entry.revision)

    def revision(self, entry: Entry) -> Revision:
        with database.opened(self._home) as db:
            (run,), *details = (
                self._select(f"all_{name}", entry, db) for name in ("runs", "units", "agent_results", "verdicts")
            )
        return Revision(entry, RunInputs.model_validate_json(run["inputs"]), run["report"], *details)

    def add(self, record: RunRecord, *, live: bool, published_at: datetime, always: bool = False) -> Entry:
        """A run that says just what the current revision says adds nothing but its calls, unless `always`.

        After a failure it adds a revision all the same, or the failure would remain the slot's last word.
        """
        entry, tables = self.current(record.day, record.slot), {"llm_calls": record.calls}
        always = always or (record.day, record.slot) in self._failed
        if always or not entry or (entry.digest, entry.live) != (record.run["digest"], live):
            identity = {"date": record.day, "slot": record.slot, "revision": entry.revision + 1 if entry else 1}
            run = record.run | identity | {"live": live, "published_at": published_at}
            entry = Entry.of(run)
            self._index(entry)
            tables |= record.details | {"all_runs": [run]}
        self._hold(tables, entry)
        self._last_carry = entry, record.carry
        return entry

    def _hold(self, tables: dict[str, Rows], entry: Entry) -> None:
        identity = {"date": entry.date, "slot": entry.slot.value, "revision": entry.revision}
        tables = {table: [row | identity for row in rows] for table, rows in tables.items()}
        for table, rows in tables.items():
            self._remember(table, rows)
        # In one step, so that the flush after a Ctrl-C cannot store part of a revision.
        self._pending.append(tables)

    def flush(self) -> None:
        """Rows are offered once: an error can come after the commit, and a second try would double them."""
        held, self._pending = self._pending, []
        if held:
            with database.opened(self._home) as db:
                for table in dict.fromkeys(table for tables in held for table in tables):
                    db.insert(table, [row for tables in held for row in tables.get(table, ())])


def record_calls(home: Home, day: date, slot: str, calls: Rows) -> None:
    """For calls that belong to no revision."""
    if calls:
        with database.opened(home) as db:
            db.insert("llm_calls", [call | {"date": day, "slot": slot} for call in calls])


def record_failure(home: Home, day: date, slot: Slot, error: str, failed_at: datetime) -> None:
    with database.opened(home) as db:
        db.insert("failures", [{"date": day, "slot": slot.value, "failed_at": failed_at, "error": error}])
