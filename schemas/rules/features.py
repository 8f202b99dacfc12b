"""The thresholds behind features. Windows that name a figure (r5, MA20, ADV20) are fixed."""

from pydantic import Field, NonNegativeFloat, NonNegativeInt, NonPositiveFloat, PositiveFloat

from schemas.rules.theme_names import THEME_NAMES
from schemas.strict import Strict


class PoolRules(Strict):
    """Which stocks are analysed beside yours, the tracked ones, the leaders of LEADING groups and the limit-ups."""

    min_cap_krw: NonNegativeInt = 100_000_000_000
    """Of an eligible stock, which alone can lead a theme or join the pool by the counts below."""
    min_adv20_krw: NonNegativeInt = 5_000_000_000
    """The same. It must also be a common share with 60 days of bars."""
    earnings_candidates: int = Field(15, ge=0)
    """The most traded eligible stocks with an earnings jump, in STRONG themes."""
    falling_leaders: int = Field(15, ge=0)
    """The latest that led a LEADING group on three of the 60 days before, and have since fallen."""
    most_traded: int = Field(30, ge=0)
    gainers: int = Field(15, ge=0)
    new_highs: int = Field(15, ge=0)
    """The most traded of those at their highest close of 250 days."""


class ThemeRules(Strict):
    """A stock's fit is the 60-day correlation of its return with the other members', weighted by the root of traded
    value, after regressing out the equal-weight market; then its mean over 10 days. Its home is the theme that its
    industry and products name, else its best fit. It has none with a fit under 0.3 if its products name another of its
    themes, nor as a holding company, which moves with its group, unless its main business names the theme, or it has
    products of its own and a fit of 0.5.

    A theme's return is its members' mean, without first listing days or moves past the daily limit, since one
    liquidation would sink it. Amt% is its share of the market's traded value, each stock divided among the themes that
    it counts in. Accel is Amt% over 5 days against 20. RS is the percentile of 0.3 r5 + 0.5 r20 + 0.2 r60. Comp is 35%
    RS, 25% the percentile of 5-day Amt%, 20% that of Accel, and 20% the share of members above MA20. Its leaders
    (대장주) are the best three on percentiles of 5-day value (40%), r20 (30%) and nearness to the 60-day high (30%). No
    stock is first in two groups.

    The lifecycle climbs one step a day: EMERGING on a burst, ACCELERATING when it rises, LEADING after three days of
    that grade. It is COOLING after two days under `strong_comp` or off its run's peak, and RE_ACCELERATING if it then
    rises above its MA20. Otherwise EMERGING lapses after five days, and COOLING after 20. Rotation approximates an RRG:
    of the price over the index, ratio is the 10-day mean over the 30-day, and momentum is the ratio over its own 10-day
    mean.
    """

    not_themes: tuple[str, ...] = ("대표주", "밸류업", "신규상장", "스팩", "SPAC", "지주사")
    """A theme whose name holds one of these is dropped, unless `names` lists it."""
    names: dict[str, tuple[str, ...]] = THEME_NAMES
    """By the name to print, the themes that it joins: whole names, or what stands before the bracket."""
    min_fit: float = Field(0.2, ge=-1, le=1)
    """A stock counts in a theme only if it moves with the other members this closely."""
    fit_margin: float = Field(0.1, ge=0, le=2)
    """And only if that fit is within this of its best."""
    giants: tuple[str, ...] = ("005930", "000660")
    """Left out of every share of traded value, and counted in their home theme alone."""
    min_members: int = Field(3, ge=1)
    """Listed ones. A theme also needs 61 days of bars."""
    fold_share: float = Field(0.5, gt=0)
    """A theme that gets this share of its value from a higher one's members folds under it."""
    leading_groups: int = Field(8, ge=1)
    """At most this many are LEADING."""
    leading_comp: NonNegativeFloat = 75
    """LEADING, with a positive r20."""
    strong_comp: NonNegativeFloat = 60
    """STRONG."""
    active_comp: NonNegativeFloat = 45
    """ACTIVE."""
    cooling_days: int = Field(20, ge=1, le=60)
    """COOLING: under `strong_comp`, and LEADING within this many days."""
    accelerating: NonNegativeFloat = 1.3
    """A theme rises after two days of this Accel and `strong_comp`, or three of LEADING: a steady leader has no Accel.
    """
    emerging_return_pct: NonNegativeFloat = 5
    """A burst is three members that gain this much."""
    emerging_value_ratio: NonNegativeFloat = 2
    """On this many times their ADV20."""
    cooling_drawdown_pct: NonNegativeFloat = 10
    """Off the peak of the present run, or every rebound would cool against the old high."""
    falling_drawdown_pct: NonNegativeFloat = 15
    """A former leader this far under its 60-day high is falling, or half as far if its theme has cooled."""
    abandoned_drawdown_pct: NonNegativeFloat = 40
    """One this far under it is given up."""


class ShiftRules(Strict):
    """신규진입 was not among the most traded yesterday. Breadth is the share of stocks above their MA20."""

    top: int = Field(30, ge=1)
    """Shifts are looked for among this many most traded stocks."""
    surge_ratio: float = Field(2, gt=1)
    """급변: this many times the previous day's value, or as small a part of it."""
    divergence_pct: NonNegativeFloat = 7
    """가격괴리: a move this large on less value than the day before."""
    anomaly_value_ratio: NonNegativeFloat = 5
    """Of ADV20, for the first time in 20 days."""
    anomaly_return_pct: NonNegativeFloat = 7
    """An anomaly also moves this much."""
    anomaly_value_krw: NonNegativeInt = 30_000_000_000
    """And trades this much."""


class LimitUpRules(Strict):
    """A 상한가 closes at the exchange's upper limit, computed in ticks. First days, stocks with no limit and mere
    touches are listed apart. Each has six axes: 테마리더, 수급 and 재료직접, below; 구조변화, structural or
    semi_structural material; 정책, a dated government measure; and 독점, a quoted leading share. An axis with no data
    is ?; three make NOISE 자료부족. A grade is 잠정 until an evening has the stock's flows and news.
    """

    peer_return_pct: NonNegativeFloat = 5
    """테마리더: it traded most in its theme, and two peers gained this much."""
    net_buying_pct: NonNegativeFloat = 3
    """수급: foreigners and institutions together bought this much of the day's volume."""
    catalyst_days: int = Field(2, ge=0, le=250)
    """재료직접: within this many days it filed something that is not bad news, or has a headline graded above C."""
    track_axes: NonNegativeInt = 4
    """TRACK, if one of them is 구조변화 or 재료직접."""
    watch_axes: NonNegativeInt = 2
    """WATCH. The rest are NOISE."""


class FlowRules(Strict):
    """N5 and N20 are the net shares of foreigners plus institutions, over the volume of 5 and 20 days. Every window
    ends on the last day with flows, which needs five in a row that end at most three days ago. The pattern is the first
    that fits of 폭탄, 차익실현, 추격, 전환 and 매집, else 혼조; it is unknown if an earlier one cannot be decided.

    The rule analyst scores 매집 8, 전환 upward 7, 추격 and 혼조 5, 차익실현 and 전환 downward 3 and 폭탄 1, plus 1 for
    `dual_buy`.
    """

    dump_n5_pct: NonPositiveFloat = -10
    """폭탄: N5 this low."""
    dump_r5_pct: NonPositiveFloat = -5
    """With r5 this low."""
    significant_n5_pct: NonNegativeFloat = 3
    """전환: N5 this large, against N20. 매집: with N20, and net buying on three of the five days."""
    profit_taking_r20_pct: NonNegativeFloat = 10
    """차익실현: r20 this high, and significant selling."""
    chase_r5_pct: NonNegativeFloat = 15
    """추격."""
    dual_buy_pct: NonNegativeFloat = 0.5
    """동반 매수: each group bought this much of the five days' volume."""
    extreme_percentile: float = Field(97.5, ge=50, le=100)
    """Positioning is extreme above it, among 40 or more earlier N20s, or if five days trade all listed shares."""


class ChartRules(Strict):
    """A chart needs 61 days of bars. The trend is 상승 with the close and MA20 both above MA60, and 하락 with both
    under; the weekly trend uses 10 and 30 five-day closes. A peak signal is 업스러스트 or 클라이맥스 within three days,
    or a stretched price. 수요 부재 and 공급 부재 are a rise and a fall with range and volume up to 0.7 of ATR and V20.
    하락 멈춤 거래량 is a fall on 2 V20 that closes in the upper half of its range.

    Supports are the 3- and 10-day lows, MA20, swing highs, HVN floors and a base's top. A swing high tops five days on
    either side; a recent one counts once a day has failed to pass it, or the nearest resistance would be hidden. The
    target is the nearest HVN or swing high over one ATR above. Targets and supports' stops round down to ticks.

    The rule analyst scores 5; +2 for 상승, -3 for 하락; +2 for a breakout or pullback; -2 for a peak signal.
    """

    hvn_ratio: NonNegativeFloat = 1.5
    """Of the mean of 40 bins, over which 120 days' volume is spread. The largest bin is the POC."""
    volume_ratio: NonNegativeFloat = 1.5
    """Of V20, for a breakout, or for 업스러스트: a 20-day high that closes back under, in the lowest 30% of its range.
    """
    climax_r20_pct: NonNegativeFloat = 30
    """클라이맥스: this r20, and a range of 1.5 ATR that closes in its lower half."""
    climax_volume_ratio: NonNegativeFloat = 3
    """On this many V20."""
    base_depth_pct: NonNegativeFloat = 25
    """A breakout left a base of 15 to 60 days, at most this deep, within three days, and is still above it."""
    pullback_min_pct: NonNegativeFloat = 5
    """A pullback is 상승, within one ATR of MA20, and this far under the 20-day high."""
    pullback_max_pct: NonNegativeFloat = 15
    """And no further than this."""
    channel_r2: NonNegativeFloat = 0.7
    """A channel is a line that fits 40 log closes this well. Anything else is a range."""
    peak_above_ma20_pct: NonNegativeFloat = 25
    """A close this far over MA20 is stretched."""
    peak_r5_pct: NonNegativeFloat = 60
    """So is this r5."""
    stop_buffer_atr: float = Field(0.5, ge=0)
    """A stop lies this far under a support."""
    min_risk_atr: float = Field(1, gt=0)
    """The highest support that leaves this much risk is taken."""
    usual_risk_pct: float = Field(10, gt=0, lt=100)
    """A stop may lie this far under the price, or `volatility_stop_atr` if that is more."""
    volatility_stop_atr: PositiveFloat = 2
    """변동성 손절 lies this far under the close, when no support is near enough."""
    widest_risk_pct: float = Field(25, gt=0, lt=100)
    """However volatile the stock."""
    max_risk_pct: float | None = Field(None, gt=0, lt=100)
    """If set, a hard limit on a stop's distance, in place of the usual and the widest."""
    broken_off_peak_pct: PositiveFloat = 20
    """This far off the 60-day high and under MA20, a chart is not 긍정."""
    target_atr: PositiveFloat = 4
    """With no level above, the target is 추정: the 20-day high, plus its range or this many ATR if more."""
    chase_atr: float = Field(0.5, ge=0)
    """How far above the close 매수 상한 may lie."""


class MaterialRules(Strict):
    """Catalysts are filings of the last 60 days, and results, stories and bad news of the last 20. Six are kept: bad
    news first, then recent before stale, grade and date. A preferred share has its company's. Good results other than a
    jump, a smaller contract, an approval and a government project grade B, since a title does not tell whether they
    last. A contract with no figure, an MOU, a buyback, unread results and a good story grade C. With none it is D.

    A quarter comes from its statement, or until then from its latest release. A correction replaces either, and a whole
    year gives its last quarter if the other three are known. Freshness runs from the first release, and a later filing
    is news again only if it changes the reading. Revenue is not compared when it is under operating income, or when a
    release with no year-ago column gives over twice any of the last four statements', as banks' do. A month's sales
    have the title of preliminary results, and are told apart by their text.

    The rule analyst scores the first catalyst: S 9, A 8, B 6, C and D 4, bad news 2; -1 if Aging, -2 if Stale.
    """

    fresh_days: int = Field(5, ge=0, le=250)
    """Fresh to this many days after publication."""
    aging_days: int = Field(20, ge=0, le=250)
    """Then Aging to this many, then Stale."""
    jump_pct: NonNegativeFloat = 30
    """An earnings jump, A: operating income rose this much on the year, with more revenue and four quarters of profit.
    """
    fall_pct: PositiveFloat = 30
    """Results are bad if it fell this much on the year, turned to loss, or fell and missed."""
    surprise_pct: PositiveFloat = 10
    """How far from the consensus a beat or a miss is. A parent's separate figures never meet its group's."""
    priced_in_pct: NonNegativeFloat = 30
    """The excess return, from five days before publication, at which a catalyst is priced in."""
    priced_in_at_peak_pct: NonNegativeFloat = 15
    """The same, with a peak signal."""
    partly_priced_in_pct: NonNegativeFloat = 10
    s_contract_pct: NonNegativeFloat = 30
    """Of revenue, for grade S."""
    a_contract_pct: NonNegativeFloat = 10
    """For grade A, and for it to count as reaching revenue."""


class FundamentalRules(Strict):
    """Statements are single quarters on the basis with the latest operating income, and lapse 275 calendar days after
    the quarter. Growth on a loss has no percentage, so 적자전환, 흑자전환 and 적자지속 are trends of their own. The
    multiple is the first positive one of PER, POR and PBR, ranked within 250 days as each was then known; 60 are
    needed.

    The rule analyst scores 가속 8, 유지 and 흑자전환 6, 감속 4 and a loss 2; +1 for 저평가, -2 for 극단.
    """

    trend_points: NonNegativeFloat = 10
    """가속 is growth this far over last quarter's. 감속 is this far under it and below 30%, or negative."""
    extreme_percentile: NonNegativeFloat = 95
    """극단."""
    extreme_multiple: NonNegativeFloat = 100
    """극단, at any percentile."""
    dear_percentile: NonNegativeFloat = 75
    """고평가."""
    cheap_percentile: NonNegativeFloat = 25
    """저평가."""
    dilution_pct: NonNegativeFloat = 10
    """Share issues totalling this within 60 days, enlargements included, are a red flag."""


class EnvironmentRules(Strict):
    """The regime is `risk_off` on two of four signs: KOSPI under MA60, and the first three below. It is
    `risk_on_rotation` with KOSPI above MA60, and else neutral. It is unknown when a missing input could change it, and
    a foreign series is missing once it is over seven calendar days old.

    A theme's crowding is high on three signs and moderate on two: Amt% above 90% of its last 120 days, a stretched
    price, foreigners and institutions both selling the stock over five days, and a member under 투자경고.

    The rule analyst scores a tenth of the theme's Comp, less 2 in `risk_off`.
    """

    vix: NonNegativeFloat = 25
    """VIX this high, or above VIX3M."""
    usd_krw_r5_pct: NonNegativeFloat = 2
    """USD/KRW up this much in five days."""
    weak_breadth_pct: NonNegativeFloat = 30
    """Breadth under this."""
    strong_breadth_pct: NonNegativeFloat = 55
    """`risk_on_growth`, with both indices above MA20 and MA60."""
    rally_r20_pct: NonNegativeFloat = 3
    """Bonds can conflict with stocks while KOSPI or the S&P 500 has this r20."""
    severe_yield_bp: NonNegativeFloat = 40
    """The conflict is severe if the US 10-year yield rose this much in 20 days, and mild at half."""
    severe_spread_bp: NonNegativeFloat = 75
    """The same, for the high-yield spread."""
    crowded_above_ma20_pct: NonNegativeFloat = 15
    """A theme this far over its MA20 is stretched."""
    axis_yield_bp: NonNegativeFloat = 15
    """A 20-day change this large moves the 금리 axis: a rise is -1, a fall +1. The next three are alike."""
    axis_oil_pct: NonNegativeFloat = 7
    axis_usd_krw_pct: NonNegativeFloat = 1.5
    axis_spread_bp: NonNegativeFloat = 20
    transfer_sigma: float = Field(1.5, gt=0)
    """A US sector's move of this many deviations of its 60 earlier days is passed on to Korean themes."""
    transfer_pct: PositiveFloat = 3
    """So is one this large, if it is also at least one deviation: a wild month must not hide a sharp fall."""
