"""The thresholds behind features. Windows that name a figure (r5, MA20, ADV20) are fixed."""

from pydantic import Field

from schemas.strict import Strict


class PoolRules(Strict):
    min_cap_krw: int = 100_000_000_000
    """Of a leader or an earnings candidate."""
    min_adv20_krw: int = 5_000_000_000
    earnings_candidates: int = Field(15, ge=0)
    falling_leaders: int = Field(15, ge=0)


class ThemeRules(Strict):
    not_themes: tuple[str, ...] = ("대표주", "밸류업", "신규상장", "스팩", "SPAC", "지주사")
    """A theme whose name holds one of these is dropped."""
    giants: tuple[str, ...] = ("005930", "000660")
    """Left out of every share of traded value."""
    min_members: int = Field(3, ge=1)
    fold_share: float = Field(0.5, gt=0)
    """A theme that gets this share of its value from a higher one's members folds under it."""
    leading_groups: int = Field(8, ge=1)
    leading_comp: float = 75
    strong_comp: float = 60
    active_comp: float = 45
    cooling_days: int = Field(20, ge=1, le=60)
    accelerating: float = 1.3
    emerging_return_pct: float = 5
    emerging_value_ratio: float = 2
    cooling_drawdown_pct: float = 10
    falling_drawdown_pct: float = 15
    abandoned_drawdown_pct: float = 40


class ShiftRules(Strict):
    top: int = Field(30, ge=1)
    """Shifts are looked for among this many most traded stocks."""
    surge_ratio: float = Field(2, gt=1)
    """Of the previous day's value."""
    divergence_pct: float = 7
    """A move this large on less value than the day before."""
    anomaly_value_ratio: float = 5
    """Of ADV20, for the first time in 20 days."""
    anomaly_return_pct: float = 7
    anomaly_value_krw: int = 30_000_000_000


class LimitUpRules(Strict):
    peer_return_pct: float = 5
    net_buying_pct: float = 3
    """Of the day's volume."""
    catalyst_days: int = 2
    track_axes: int = 4
    watch_axes: int = 2


class FlowRules(Strict):
    dump_n5_pct: float = -10
    dump_r5_pct: float = -5
    significant_n5_pct: float = 3
    profit_taking_r20_pct: float = 10
    chase_r5_pct: float = 15
    dual_buy_pct: float = 0.5
    extreme_percentile: float = Field(97.5, ge=50, le=100)


class ChartRules(Strict):
    hvn_ratio: float = 1.5
    volume_ratio: float = 1.5
    """Of V20, for a breakout or an upthrust."""
    climax_r20_pct: float = 30
    climax_volume_ratio: float = 3
    base_depth_pct: float = 25
    pullback_min_pct: float = 5
    pullback_max_pct: float = 15
    channel_r2: float = 0.7
    peak_above_ma20_pct: float = 25
    peak_r5_pct: float = 60
    stop_buffer_atr: float = Field(0.5, ge=0)
    min_risk_atr: float = Field(1, gt=0)
    max_risk_pct: float = Field(10, gt=0, lt=100)
    target_atr: float = 4
    chase_atr: float = Field(0.5, ge=0)
    """How far above the close 매수 상한 may lie."""


class MaterialRules(Strict):
    fresh_days: int = 5
    aging_days: int = 20
    jump_pct: float = 30
    priced_in_pct: float = 30
    priced_in_at_peak_pct: float = 15
    partly_priced_in_pct: float = 10
    s_contract_pct: float = 30
    a_contract_pct: float = 10


class FundamentalRules(Strict):
    trend_points: float = 10
    extreme_percentile: float = 95
    extreme_multiple: float = 100
    dear_percentile: float = 75
    cheap_percentile: float = 25
    dilution_pct: float = 10


class EnvironmentRules(Strict):
    vix: float = 25
    usd_krw_r5_pct: float = 2
    weak_breadth_pct: float = 30
    strong_breadth_pct: float = 55
    rally_r20_pct: float = 3
    severe_yield_bp: float = 40
    severe_spread_bp: float = 75
    crowded_above_ma20_pct: float = 15
    axis_yield_bp: float = 15
    """A 20-day change this large moves the 금리 axis."""
    axis_oil_pct: float = 7
    axis_usd_krw_pct: float = 1.5
    axis_spread_bp: float = 20
    transfer_sigma: float = Field(1.5, gt=0)
    """A US sector's move this large is passed on to Korean themes."""
