"""The ledger's rows. A field is a column, so a wrong name is a type error. The ledger adds the `RunKey` to each."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import TYPE_CHECKING, TypedDict

if TYPE_CHECKING:
    from schemas.agents import Domain, Stance
    from schemas.inputs import RunMode
    from schemas.verdicts import Call


class RunKey(TypedDict):
    date: date
    slot: str
    revision: int


class RunRow(TypedDict):
    status: str
    book: "RunMode"
    hindsight: bool
    analyst: str
    cutoff: datetime
    batch: int
    rules: str
    rules_hash: str
    digest: str
    started_from: str
    ended_with: str
    gaps: list[str]
    gaps_english: list[str] | None
    actions: list[str]
    inputs: str
    tracking: str
    report: str


class UnitRow(TypedDict):
    id: str
    title: str
    needs: list[str]
    status: str
    author: str
    attempts: int
    failures: list[str]
    answer: str


class AgentRow(TypedDict):
    code: str
    domain: "Domain"
    verdict: "Stance"
    score: int
    confidence: float
    author: str
    rule_verdict: "Stance"
    rule_score: int
    attempts: int
    failures: list[str]
    result: str


class VerdictRow(TypedDict):
    code: str
    name: str
    verdict: "Call"
    size: str | None
    weighted_score: float
    theme: str | None
    roles: list[str]
    close: int | None
    sl: float | None
    tp: float | None
    rr_ratio: float | None
    buy_limit: int | None
    shares: int | None
    fired: list[str]
    reasons: str
    conditions: str
    rules_hash: str


class LimitUpRow(TypedDict):
    code: str
    name: str
    theme: str | None
    close: int
    return_pct: float
    value_krw: int
    axes: str
    grade: str
    provisional: bool


class ThemeRow(TypedDict):
    theme: str
    comp: float
    grade: str | None
    lifecycle: str | None
    share_pct: float
    accel: float
    rs: float
    return_pct: float | None
    r20_pct: float | None
    rrg_ratio: float | None
    rrg_momentum: float | None
    leader_code: str | None
    leader_name: str | None


@dataclass(frozen=True)
class RevisionRows:
    """What a page or a re-run reads of one revision."""

    run: RunRow
    units: list[UnitRow]
    agent_results: list[AgentRow]
    verdicts: list[VerdictRow]
    themes: list[ThemeRow]
