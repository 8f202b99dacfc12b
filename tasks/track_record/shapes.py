"""The track record as plain data. A figure that the sample cannot give is None, never zero."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from schemas.agents import Domain
from schemas.words import Words
from tasks.inference import Estimate, Standing
from tasks.scoring.metrics import Metrics

SectionName = Literal["live", "replay", "hindsight"]
SECTIONS: tuple[SectionName, ...] = ("live", "replay", "hindsight")

HORIZONS_DAYS = (1, 5, 20)
MAIN_HORIZON_DAYS = 5
"""For domains, vetoes, calibration, the model and the monthly review."""


@dataclass(frozen=True)
class HitRate:
    hit: int
    miss: int
    flat: int
    void: int
    pending: int
    rate_pct: float | None
    """HIT among HIT and MISS."""
    low_pct: float | None
    high_pct: float | None
    chance_pct: float | None
    """The rate of random picks that call the same direction on the same days."""
    edge: Estimate
    """The rate less chance, in points."""
    mean_excess_pct: float | None
    """Over the market index, whatever the direction called."""


@dataclass(frozen=True)
class CallRecord:
    kind: str
    """`signal` or `q3`."""
    hits: HitRate
    mean_gap_pct: float | None
    """Before the open, in the called direction. Nobody could buy it, and no grade holds it."""


@dataclass(frozen=True)
class VerdictRecord:
    verdict: str
    horizon_days: int
    hits: HitRate
    """GO and WAIT call a rise against the index, and PASS a fall."""


@dataclass(frozen=True)
class Rung:
    higher: str
    lower: str
    horizon_days: int
    lead: Estimate
    """Points of excess by which the higher verdict beat the lower on the same days."""


@dataclass(frozen=True)
class DomainWorth:
    domain: Domain
    per_point: Estimate
    """Points of excess for each point of its score, among one day's stocks."""


@dataclass(frozen=True)
class VetoWorth:
    rule: str
    fired: int
    saved: Estimate
    """Points of excess by which the stocks that it spared beat those that it held back on the same days."""


@dataclass(frozen=True)
class CalibrationBin:
    least: float
    most: float
    mean_confidence: float | None
    hits: HitRate
    """Of the agents' 긍정 and 부정."""


@dataclass(frozen=True)
class Duel:
    """The model against the rule analyst, on the answers that the model gave."""

    domain: str
    """A domain, or `all`."""
    answers: int
    model: HitRate
    rule: HitRate
    lead: Estimate
    """Where they differ: points of excess over the day's pool, in the direction in which the model leaned."""


@dataclass(frozen=True)
class PaperDay:
    """At the close. Percentages are cumulative, from the first day's open."""

    day: date
    equity_krw: int
    return_pct: float
    kospi_pct: float | None
    luck_low_pct: float
    """The 5th percentile of random pickers."""
    luck_median_pct: float
    luck_high_pct: float
    """Their 95th."""


@dataclass(frozen=True)
class PaperRecord:
    """Net of costs. Open positions count at their last close."""

    capital_krw: int
    trades: int
    closed: int
    wins: int
    mean_trade_pct: float | None
    invested_pct: float
    """The mean share of equity in stocks at the close."""
    metrics: Metrics
    """Beta and alpha are against KOSPI."""
    kospi: Metrics | None
    luck_line_pct: float
    luck_median_pct: float
    p_value: float
    two_sided_p_value: float
    score: float
    standing: Standing
    """It allows for the section's other comparisons, so a book above its line can be within luck."""
    curve: list[PaperDay]


@dataclass(frozen=True)
class RecordSection:
    name: SectionName
    days: int
    """Opens for which something was published. With none, the lists are empty."""
    first: date | None
    last: date | None
    analysts: list[str]
    rule_sets: list[str]
    conclusion: Words
    notes: list[Words]
    calls: list[CallRecord]
    verdicts: list[VerdictRecord]
    ladder: list[Rung]
    domains: list[DomainWorth]
    vetoes: list[VetoWorth]
    calibration: list[CalibrationBin]
    duels: list[Duel]
    paper: PaperRecord | None


@dataclass(frozen=True)
class TrackRecord:
    prices_through: date | None
    live: RecordSection
    replay: RecordSection
    hindsight: RecordSection

    @property
    def sections(self) -> tuple[RecordSection, ...]:
        return self.live, self.replay, self.hindsight
