"""Base rates, and the line in which a stock carries them."""

from dataclasses import dataclass
from datetime import date
from typing import Literal, get_args

SetupName = Literal["limit_up", "breakout", "pullback", "falling_leader"]
SETUPS: tuple[SetupName, ...] = get_args(SetupName)
"""A stock that is several of these is taken for the first."""
SETUP_NAMES = dict(zip(SETUPS, ("상한가", "돌파", "눌림목", "꺾인 주도주"), strict=True))
SHORT_DAYS, LONG_DAYS = 5, 20
WIDE_POINTS = 10


@dataclass(frozen=True, slots=True)
class Ranged:
    """With its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True, slots=True)
class BaseRate:
    """Excess is in points, from the next open, over the mean eligible stock, before costs."""

    count: int
    days: int
    first_day: date
    last_day: date
    median_d5: Ranged
    median_d20: Ranged
    trails_pct: Ranged
    leads_pct: Ranged

    @property
    def text(self) -> str:
        chances = self.trails_pct, self.leads_pct
        trails, leads = (f"{each.value:.0f}%({each.low:.0f}–{each.high:.0f})" for each in chances)
        return (
            f"{self.count:,}건 중 {LONG_DAYS}일 뒤 시장보다 {WIDE_POINTS}%p 이상 뒤진 것 {trails}, 앞선 것 {leads}, "
            f"중앙값 {self.median_d20.value:+.1f}%p"
        )


@dataclass(frozen=True, slots=True)
class StockOdds:
    heat: int | None
    eligible: bool
    setup: SetupName | None
    by_heat: BaseRate | None
    by_setup: BaseRate | None
    """Either is None with too little history."""
    unreadable: bool = False

    @property
    def hottest_first(self) -> int:
        return -(self.heat or 0)

    @property
    def line(self) -> str:
        return ". ".join(filter(None, (self.main_rate, self.setup_rate)))

    @property
    def setup_name(self) -> str:
        return SETUP_NAMES[self.setup] if self.setup else ""

    @property
    def main_rate(self) -> str:
        """What it shares with the other stocks of its heat."""
        heat = f"과열도 {self.heat}" if self.heat else "과열도 미확인"
        # Most limit-ups are too small for the rates by heat, which are those of eligible stocks.
        if self.by_setup and (self.setup == "limit_up" or not self.by_heat):
            return f"과거 {self.setup_name} {self.by_setup.text}"
        if not self.by_heat:
            cause = "지난 시세를 읽지 못함" if self.unreadable else "지난 시세 부족"
            return f"과거 확률 미확인 ({heat}, {cause})" if self.heat else f"과거 확률 미확인 ({heat})"
        line = f"과거 {heat} 종목 {self.by_heat.text}"
        return line if self.eligible else f"{line} (이 종목과 달리 규모·거래 기준을 넘는 종목의 기록)"

    @property
    def setup_rate(self) -> str:
        """Empty unless it adds to the main rate."""
        if not (self.by_heat and (rate := self.by_setup)) or self.setup == "limit_up":
            return ""
        return f"{self.setup_name} {rate.count:,}건은 각각 {rate.trails_pct.value:.0f}%, {rate.leads_pct.value:.0f}%"
