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
from warehouse import arena
from warehouse.database import Database, opened

_REPEATS_WITHIN = timedelta(minutes=30)
"""The standing position sent again this soon is a second try, as after a lost reply. It could change no score."""


def _hashed(key: str) -> str:
    # A key is 256 random bits, so a salt or a slow hash would add nothing.
    return sha256(key.strip().encode(errors="replace")).hexdigest()


def _issue_key(database: Database, name: str, now: datetime) -> str:
    key = f"sk_arena_{secrets.token_urlsafe(32)}"
    arena.add_key(database, name, _hashed(key), now)
    return key


def join(home: Home, name: str, kind: str, now: datetime) -> str:
    """Returns the new participant's key, which cannot be read again."""
    try:
        joined = Participant.model_validate(
            {"name": unicodedata.normalize("NFKC", name), "kind": kind, "joined_at": now}
        )
    except ValidationError as error:
        raise UsageError(f"Bad participant: {first_problem(error)}.") from None
    with opened(home) as database:
        if joined.name.casefold() in {*arena.names(database), *(rule.name for rule in BASELINES)}:
            raise UsageError(f"The name {joined.name!r} is taken. For a lost key, run `sihwang arena rekey`.")
        arena.add_participant(database, joined)
        return _issue_key(database, joined.name, now)


def replace_key(home: Home, name: str, now: datetime) -> str:
    """The old key stops working."""
    with opened(home) as database:
        names = arena.names(database)
        if (found := names.get(unicodedata.normalize("NFKC", name).casefold())) is None:
            raise UsageError(f"There is no participant {name!r}.{suggestion(name, names.values())}")
        return _issue_key(database, found, now)


def _owner(database: Database, key: str) -> str:
    if (owner := arena.key_owner(database, _hashed(key))) is None:
        raise WrongKeyError("That key is not valid. The organiser issues one with `sihwang arena join` or `rekey`.")
    return owner


def owner_of(home: Home, key: str) -> str:
    with opened(home) as database:
        return _owner(database, key)


def _check_pace(database: Database, participant: str, now: datetime) -> None:
    for period, (length, most) in SUBMISSION_LIMITS.items():
        if arena.submitted_since(database, participant, now - length) >= most:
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
        last = arena.standing(database, name, season.name, symbol)
        if last and last.requested == position and now - last.submitted_at < _REPEATS_WITHIN:
            return last.model_copy(update={"submitted_at": last.submitted_at.astimezone(UTC)})
        _check_pace(database, name, now)
        held = min(max(position, -1), 1)
        sent = Submission(
            season=season.name, asset=symbol, participant=name, position=held, requested=position, submitted_at=now
        )
        return arena.add_position(database, sent)
