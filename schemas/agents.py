"""The five domain agents' standard output. In every field, null means unknown."""

from datetime import date, datetime
from typing import Annotated, Literal

from pydantic import Field

from schemas.frozen import Frozen
from schemas.plans import Plan
from schemas.tables.declaration import CODE_PATTERN

Domain = Literal["chart", "flow", "material", "fundamentals", "environment"]
NO_CATALYST = "뚜렷한 재료 없음"
DOMAIN_NAMES: dict[Domain, str] = {
    "chart": "차트",
    "flow": "수급",
    "material": "재료",
    "fundamentals": "펀더멘탈",
    "environment": "시장 환경",
}

Stance = Literal["긍정", "중립", "부정"]
Author = Literal["model", "rule", "fallback"]
"""Who answered. `fallback` is the rule analyst standing in for a model that failed."""

Trend = Literal["상승", "횡보", "하락"]
Structure = Literal["base_breakout", "pullback", "channel", "range"]
FlowPattern = Literal["매집", "추격", "차익실현", "전환", "혼조", "폭탄"]
CatalystGrade = Literal["S", "A", "B", "C", "D"]
StructuralGrade = Literal["structural", "semi_structural", "temporary"]
Freshness = Literal["Fresh", "Aging", "Stale"]
PricedIn = Literal["no", "partial", "yes"]
ProfitTrend = Literal["가속", "유지", "감속", "적자전환", "흑자전환", "적자지속"]
RedFlagInput = Literal["공시", "시장경보", "재무제표", "증자·사채 규모"]
Valuation = Literal["저평가", "적정", "고평가", "극단"]
Lifecycle = Literal["EMERGING", "ACCELERATING", "LEADING", "COOLING", "RE_ACCELERATING"]
Regime = Literal["risk_on_growth", "risk_on_rotation", "neutral", "risk_off"]
Conflict = Literal["none", "mild", "severe"]
Crowding = Literal["low", "moderate", "high"]
BizMatch = Literal["DIRECT", "INDIRECT", "NONE"]
FourAnswers = tuple[bool | None, bool | None, bool | None, bool | None]


class MetricSummary(Frozen):
    primary_metric: str | None = None
    value: float | None = None
    change_1d: float | None = None
    change_5d: float | None = None
    change_20d: float | None = None
    streak: int | None = None
    direction: str | None = None


class ChartFields(Frozen):
    trend: Trend | None = None
    sl: float | None = None
    tp: float | None = None
    rr_ratio: float | None = None
    sl_basis: str | None = None
    at_peak_signal: bool | None = None
    peak_evidence: str | None = None
    structure: Structure | None = None
    stop_too_far: bool = False
    """No stop leaves an acceptable risk, which fires VETO_RR. An R:R that is merely unknown does not."""
    tp_estimated: bool = False
    buy_limit: int | None = None
    """매수 상한."""
    plan: Plan | None = None
    heat: int | None = Field(None, ge=1, le=10)
    heat_missing: bool = False
    """Heat was looked for and is unknown. A file that only leaves `heat` out is not held to it."""
    odds: str | None = None
    """What became of stocks like it, for the reader. No rule reads it."""
    halted: bool = False
    bars_missing: bool = False
    """A trading day of the last 20 is absent from the warehouse."""


class FlowFields(Frozen):
    pattern: FlowPattern | None = None
    dual_buy: bool | None = None
    foreign_5d_cum: int | None = None
    inst_5d_cum: int | None = None
    foreign_20d_cum: int | None = None
    positioning_extreme: bool | None = None
    subject_dynamics: str | None = None


class MaterialFields(Frozen):
    catalyst_grade: CatalystGrade | None = None
    structural_grade: StructuralGrade | None = None
    freshness: Freshness | None = None
    freshness_days: int | None = None
    priced_in: PricedIn | None = None
    propagation: str | None = None
    theme: str | None = None
    catalyst: str | None = None
    """The graded item, with its date."""
    catalyst_url: str | None = None
    catalyst_is_bad: bool = False
    four_questions: FourAnswers | None = None
    """Reaches revenue, lasts four quarters, primary source, hard to substitute."""
    quotations: tuple[str, ...] = ()
    """The words on which each of a model's yeses rests, after the name of its question."""
    bad_results: str | None = None
    """Recent results that are bad news, whichever item was graded."""
    results_unknown: str | None = None
    """Why the latest results cannot be cleared of being bad news."""
    news_missing: bool = False
    """Its news was not searched."""
    biz_match: BizMatch | None = None
    policy: bool | None = None
    """A dated government measure covers its product."""
    monopoly: bool | None = None
    """A cited leading share, or few suppliers."""

    @property
    def is_no_catalyst(self) -> bool:
        """Nothing was found, or only a story that tells of nothing good."""
        return self.catalyst_grade == "D" and self.structural_grade == "temporary"

    def graded(self, lasting: str) -> str:
        """A grade and a lifetime say nothing of bad news, or of none."""
        if self.catalyst_is_bad:
            return "악재"
        return NO_CATALYST if self.is_no_catalyst else f"{self.catalyst_grade}급 {lasting}"


class FundamentalsFields(Frozen):
    op_yoy_trend: ProfitTrend | None = None
    op_yoy_quarters: tuple[float | None, ...] | None = None
    valuation_grade: Valuation | None = None
    red_flag: bool | None = None
    red_flag_detail: str | None = None
    red_flag_lacks: RedFlagInput | None = None
    dart_confirmed: bool | None = None

    @property
    def unchecked(self) -> RedFlagInput:
        """Why the red flag is unknown, if it is. A file for `synthesize` need not say."""
        return self.red_flag_lacks or "공시"


class EnvironmentFields(Frozen):
    theme_lifecycle: Lifecycle | None = None
    macro_regime: Regime | None = None
    bond_equity_conflict: Conflict | None = None
    crowding: Crowding | None = None
    sector_rs_rank: int | None = None
    themes_missing: bool = False
    """There is no theme snapshot, so at best industries stand in."""


class Result(Frozen):
    code: str = Field(pattern=CODE_PATTERN)
    name: str
    as_of: datetime | None = None
    verdict: Stance
    score: int = Field(ge=0, le=10)
    confidence: float = Field(ge=0, le=1)
    key_evidence: str
    risk_factor: str | None = None
    data_frame: MetricSummary = MetricSummary()
    author: Author = "model"


class ChartResult(Result):
    domain: Literal["chart"] = "chart"
    domain_specific: ChartFields


class FlowResult(Result):
    domain: Literal["flow"] = "flow"
    domain_specific: FlowFields


class MaterialResult(Result):
    domain: Literal["material"] = "material"
    domain_specific: MaterialFields


class FundamentalsResult(Result):
    domain: Literal["fundamentals"] = "fundamentals"
    domain_specific: FundamentalsFields


class EnvironmentResult(Result):
    domain: Literal["environment"] = "environment"
    domain_specific: EnvironmentFields


AgentResult = Annotated[
    ChartResult | FlowResult | MaterialResult | FundamentalsResult | EnvironmentResult, Field(discriminator="domain")
]


class Analysis(Frozen):
    """One stock's five results, and what the desk's own books say of it. A domain with no data is None."""

    code: str
    name: str
    chart: ChartResult | None = None
    flow: FlowResult | None = None
    material: MaterialResult | None = None
    fundamentals: FundamentalsResult | None = None
    environment: EnvironmentResult | None = None
    ineligible: bool = False
    """Too small, thin or new, and not held, watched, asked for or a graded limit-up."""
    sell_signal: bool = False
    cooling_off_until: date | None = None
    """The paper book was stopped out of it. This is the first close that may give a GO."""

    @property
    def results(self) -> list[AgentResult]:
        found = (self.chart, self.flow, self.material, self.fundamentals, self.environment)
        return [result for result in found if result]
