"""The arena's seasons, players, positions and standings."""

import re
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, Literal, Self

from pydantic import AwareDatetime, Field, field_validator, model_validator

from schemas.errors import SihwangError, UsageError, suggestion
from schemas.strict import Strict

DEFAULT_ASSETS = ("NVDA", "BTC-USD", "GLD", "USO")
DEFAULT_DAYS = 122
MAX_DAYS = 700
"""Yahoo keeps hourly bars for 730 days."""
MAX_ASSETS = 50
SUBMISSION_LIMITS = {"minute": (timedelta(minutes=1), 120), "day": (timedelta(days=1), 5_000)}
"""For each participant. Fees, not these, are what make churning lose."""

Interval = Literal["1h", "1d"]
Phase = Literal["upcoming", "running", "finished"]
ParticipantKind = Literal["human", "agent"]


class WrongKeyError(SihwangError):
    """The key is absent, or is nobody's current one."""


class RateLimitError(SihwangError):
    """A participant submitted faster than any strategy needs to."""


def _valid_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,31}", name):
        raise ValueError("use 1 to 32 letters, digits, dots, dashes or underscores, beginning with a letter or digit")
    return name


class Asset(Strict):
    symbol: str
    fee_pct: float | None = Field(ge=0, le=5)
    """For each 1.0 of change in position. None means Korean costs: commission, slippage and the sell tax."""

    @field_validator("symbol")
    @classmethod
    def _has_known_hours(cls, symbol: str) -> str:
        # With a wrong closing time a player could trade at a price already seen; futures also jump at each roll.
        if not re.fullmatch(r"[A-Z]{1,5}(-[A-Z])?|[A-Z0-9]{2,12}-USD|[0-9][0-9A-Z]{5}", symbol):
            raise ValueError(f"{symbol} is not a US stock or fund, a coin such as BTC-USD, or a Korean code")
        return symbol


class Season(Strict):
    """It runs from the start of its first day to the end of its last, in UTC."""

    name: str
    first: date = Field(ge=date(2000, 1, 1))
    last: date = Field(le=date(2100, 1, 1))
    assets: tuple[Asset, ...] = Field(min_length=1, max_length=MAX_ASSETS)

    _name = field_validator("name")(_valid_name)

    @model_validator(mode="after")
    def _is_playable(self) -> Self:
        if not 0 <= (self.last - self.first).days < MAX_DAYS:
            raise ValueError(f"a season lasts from 1 to {MAX_DAYS} days, so it cannot run {self.first} to {self.last}")
        if len({asset.symbol for asset in self.assets}) < len(self.assets):
            raise ValueError("an asset is named twice")
        return self

    @property
    def opens_at(self) -> datetime:
        return datetime.combine(self.first, time(), UTC)

    @property
    def closes_at(self) -> datetime:
        return datetime.combine(self.last + timedelta(days=1), time(), UTC)

    def phase(self, now: datetime) -> Phase:
        return "upcoming" if now < self.opens_at else "running" if now < self.closes_at else "finished"

    def asset(self, given: str) -> Asset:
        assets, name = {asset.symbol: asset for asset in self.assets}, given[:30].strip().upper()
        if found := assets.get(name) or assets.get(f"{name}-USD"):
            return found
        hint = suggestion(name, assets)
        raise UsageError(f"{self.name} has no asset {name!r}.{hint} Choose from: {', '.join(assets)}.")


class Participant(Strict):
    name: str
    kind: ParticipantKind
    joined_at: AwareDatetime

    _name = field_validator("name")(_valid_name)


class Submission(Strict):
    season: str
    asset: str
    participant: str
    position: float = Field(ge=-1, le=1)
    requested: float
    """As sent, before clipping."""
    submitted_at: AwareDatetime


class LuckLine(Strict):
    return_pct: float
    method: Literal["actual_path", "bootstrap"]
    """A bootstrap is a preview of the whole season, drawn from the past year. It never ranks anyone."""


class Standing(Strict):
    """The figures are None until a position has been held for one bar."""

    name: str
    kind: Literal["human", "agent", "baseline"]
    position: float | None
    """The latest, even if it has yet to take effect."""
    rank: int | None = None
    return_pct: float | None = None
    turnover: float | None = None
    fees_pct: float | None = None
    max_drawdown_pct: float | None = None
    p_value: float | None = None
    score: float | None = None
    beats_luck: bool | None = None
    """Also None while the season is too young to tell."""
    curve_pct: list[float] = []
    """The cumulative return at each of the leaderboard's `times`."""


class Leaderboard(Strict):
    season: str
    asset: str
    phase: Phase
    interval: Interval
    scored_through: datetime | None
    luck_line: LuckLine | None
    notes: list[str]
    notes_korean: list[str] = Field(exclude=True)
    standings: list[Standing]
    """Best first, with the baselines among them unranked."""
    times: list[datetime]

    def without_curves(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude={"times": True, "standings": {"__all__": {"curve_pct"}}})


class PriceBar(Strict):
    date: date
    closed_at: datetime
    close: float


class PriceHistory(Strict):
    asset: str
    interval: Interval
    as_of: datetime
    bars: list[PriceBar]
    """Oldest first."""
    notes: list[str]
