"""Participants, their keys, and the append-only ledger of their positions."""

import math
import secrets
import unicodedata
from datetime import UTC, datetime, timedelta
from hashlib import sha256

from pydantic import ValidationError

from schemas.arena import SUBMISSION_LIMITS, Participant, RateLimitError, Season, Submission, WrongKeyError
from schemas.errors import UsageError, first_problem, suggestion
from schemas.home import Home
from tasks.scoring.rules import BASELINES
from warehouse import readers
from warehouse.database import Database, opened
from warehouse.views import literal

_TICK = timedelta(microseconds=1)


def _hashed(key: str) -> str:
    # A key is 256 random bits, so a salt or a slow hash would add nothing.
    return sha256(key.strip().encode(errors="replace")).hexdigest()


def _after(now: datetime, latest: datetime | None) -> datetime:
    """Stamps keep their order even if the clock is set back."""
    return (max(now, latest + _TICK) if latest else now).astimezone(UTC)


def _issue_key(database: Database, name: str, now: datetime) -> str:
    key = f"sk_arena_{secrets.token_urlsafe(32)}"
    [last] = database.select("SELECT max(issued_at) AS stamp FROM private_arena_keys WHERE participant = ?", name)
    row = {"key_hash": _hashed(key), "participant": name, "issued_at": _after(now, last["stamp"])}
    database.insert("private_arena_keys", [row])
    return key


def _names(database: Database) -> dict[str, str]:
    return {row["name"].casefold(): row["name"] for row in database.select("SELECT name FROM arena_participants")}


def join(home: Home, name: str, kind: str, now: datetime) -> str:
    """Returns the new participant's key, which cannot be read again."""
    try:
        joined = Participant.model_validate(
            {"name": unicodedata.normalize("NFKC", name), "kind": kind, "joined_at": now}
        )
    except ValidationError as error:
        raise UsageError(f"Bad participant: {first_problem(error)}.") from None
    with opened(home) as database:
        if joined.name.casefold() in {*_names(database), *(rule.name for rule in BASELINES)}:
            raise UsageError(f"The name {joined.name!r} is taken. For a lost key, run `sihwang arena rekey`.")
        database.insert("arena_participants", [{"date": now.astimezone(UTC).date(), **joined.model_dump()}])
        return _issue_key(database, joined.name, now)


def replace_key(home: Home, name: str, now: datetime) -> str:
    """The old key stops working."""
    with opened(home) as database:
        names = _names(database)
        if (found := names.get(unicodedata.normalize("NFKC", name).casefold())) is None:
            raise UsageError(f"There is no participant {name!r}.{suggestion(name, names.values())}")
        return _issue_key(database, found, now)


def participants(home: Home) -> list[Participant]:
    return [Participant(**row) for row in readers.query(home, "SELECT * EXCLUDE (date) FROM arena_participants")]


def _owner(database: Database, key: str) -> str:
    current = "SELECT participant, arg_max(key_hash, issued_at) AS newest FROM private_arena_keys GROUP BY ALL"
    owners = database.select(f"FROM ({current}) WHERE newest = ?", _hashed(key))
    if not owners:
        raise WrongKeyError("That key is not valid. The organiser issues one with `sihwang arena join` or `rekey`.")
    return str(owners[0]["participant"])


def owner_of(home: Home, key: str) -> str:
    with opened(home) as database:
        return _owner(database, key)


def _check_pace(database: Database, participant: str, now: datetime) -> None:
    recent = "SELECT count(*) AS n FROM arena_positions WHERE participant = ? AND submitted_at > ?"
    for period, (length, most) in SUBMISSION_LIMITS.items():
        if database.select(recent, participant, now - length)[0]["n"] >= most:
            raise RateLimitError(f"At most {most:,} positions a {period} are taken. Your last one stands; try later.")


def submit(home: Home, season: Season, key: str, asset: str, position: float, now: datetime) -> Submission:
    """`now` is the server's clock: a participant never gives a time."""
    symbol = season.asset(asset).symbol
    if not math.isfinite(position):
        raise UsageError(f"A position must be a number from -1 to 1, not {position}. Nothing was recorded.")
    if season.phase(now) == "finished":
        raise UsageError(f"{season.name} ended on {season.last}, and takes no more positions.")
    with opened(home) as database:
        name = _owner(database, key)
        _check_pace(database, name, now)
        [last] = database.select("SELECT max(submitted_at) AS stamp FROM arena_positions WHERE participant = ?", name)
        entry = Submission(
            season=season.name,
            asset=symbol,
            participant=name,
            position=min(max(position, -1), 1),
            requested=position,
            submitted_at=_after(now, last["stamp"]),
        )
        database.insert("arena_positions", [{"date": entry.submitted_at.date(), **entry.model_dump()}])
    return entry


def submissions(home: Home, season: Season) -> list[Submission]:
    """Oldest first."""
    rows = f"SELECT * EXCLUDE (date) FROM arena_positions WHERE season = {literal(season.name)} ORDER BY submitted_at"
    return [Submission(**row) for row in readers.query(home, rows)]
