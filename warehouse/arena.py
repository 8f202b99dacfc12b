"""The arena's tables. What takes a `Database` is part of a writer's transaction; the rest blocks nobody."""

import json
from datetime import UTC, date, datetime, timedelta
from typing import TypedDict

from schemas.arena import Participant, ParticipantKind, Season, Submission
from schemas.home import Home
from warehouse.database import Database
from warehouse.readers import query, select
from warehouse.views import literal, matching

_TICK = timedelta(microseconds=1)


class PositionHistory(TypedDict):
    name: str
    kind: ParticipantKind
    stamps_us: list[int]
    positions: list[float]


def seasons(home: Home) -> list[Season]:
    """Earliest first, without those that were removed."""
    kept = "FROM arena_seasons WHERE name NOT IN (SELECT season FROM arena_removals) ORDER BY first_day, name"
    return [
        Season(name=row["name"], first=row["first_day"], last=row["last_day"], assets=json.loads(row["assets"]))
        for row in query(home, kept)
    ]


def participants(home: Home) -> list[Participant]:
    return [Participant(**row) for row in query(home, "SELECT * EXCLUDE (date) FROM arena_participants")]


def submissions(home: Home, season: Season) -> list[Submission]:
    """Oldest first."""
    rows = f"SELECT * EXCLUDE (date) FROM arena_positions WHERE season = {literal(season.name)} ORDER BY submitted_at"
    return [Submission(**row) for row in query(home, rows)]


def position_histories(home: Home, season: str, asset: str, cutoff: datetime) -> list[PositionHistory]:
    each = f"""
        SELECT name, kind, list(epoch_us(submitted_at) ORDER BY submitted_at) AS stamps_us,
            list(position ORDER BY submitted_at) AS positions
        FROM arena_positions JOIN arena_participants ON participant = name
        WHERE {matching(season=season, asset=asset)} AND submitted_at <= {literal(cutoff.isoformat())} GROUP BY ALL
    """
    return select(home, PositionHistory, f"FROM ({each})")


def add_season(db: Database, season: Season, today: date) -> bool:
    """False if the name is taken."""
    if db.select("FROM arena_seasons WHERE name = ?", season.name):
        return False
    row = {"date": today, "name": season.name, "first_day": season.first, "last_day": season.last}
    db.insert("arena_seasons", [row | {"assets": json.dumps([asset.model_dump() for asset in season.assets])}])
    return True


def add_removal(db: Database, season: str, today: date) -> None:
    if not db.select("FROM arena_removals WHERE season = ?", season):
        db.insert("arena_removals", [{"date": today, "season": season}])


def names(db: Database) -> dict[str, str]:
    """Of the participants, by their casefolded form."""
    return {name.casefold(): name for (name,) in db.tuples("SELECT name FROM arena_participants")}


def add_participant(db: Database, joined: Participant) -> None:
    db.insert("arena_participants", [{"date": joined.joined_at.astimezone(UTC).date(), **joined.model_dump()}])


def _next_stamp(db: Database, table: str, column: str, participant: str, now: datetime) -> datetime:
    """A participant's stamps keep their order even if the clock is set back."""
    latest = db.value(f"SELECT max({column}) FROM {table} WHERE participant = ?", participant)
    return (max(now, latest + _TICK) if latest else now).astimezone(UTC)


def add_key(db: Database, participant: str, key_hash: str, now: datetime) -> None:
    issued_at = _next_stamp(db, "private_arena_keys", "issued_at", participant, now)
    db.insert("private_arena_keys", [{"key_hash": key_hash, "participant": participant, "issued_at": issued_at}])


def key_owner(db: Database, key_hash: str) -> str | None:
    """Only a participant's newest key has one."""
    newest = "SELECT participant FROM private_arena_keys GROUP BY ALL HAVING arg_max(key_hash, issued_at) = ?"
    return next((name for (name,) in db.tuples(newest, key_hash)), None)


def submitted_since(db: Database, participant: str, since: datetime) -> int:
    recent = "SELECT count(*) FROM arena_positions WHERE participant = ? AND submitted_at > ?"
    return int(db.value(recent, participant, since))


def standing(db: Database, participant: str, season: str, asset: str) -> Submission | None:
    where = matching(participant=participant, season=season, asset=asset)
    rows = db.select(f"SELECT * EXCLUDE (date) FROM arena_positions WHERE {where} ORDER BY submitted_at DESC LIMIT 1")
    return Submission(**rows[0]) if rows else None


def add_position(db: Database, sent: Submission) -> Submission:
    """As it was stamped."""
    stamp = _next_stamp(db, "arena_positions", "submitted_at", sent.participant, sent.submitted_at)
    entry = sent.model_copy(update={"submitted_at": stamp})
    db.insert("arena_positions", [{"date": stamp.date(), **entry.model_dump()}])
    return entry
