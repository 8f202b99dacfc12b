"""What a trade on KOSPI or KOSDAQ costs: the sell tax, commission and slippage."""

from dataclasses import dataclass
from datetime import date

from schemas.calendar import Calendar
from schemas.rules.tracking import TrackingRules

SELL_TAX_PCT = {2020: 0.25, 2021: 0.23, 2022: 0.23, 2023: 0.20, 2024: 0.18, 2025: 0.15, 2026: 0.20}
"""By year of settlement, rural surtax included. A year outside the table takes the nearest one's rate."""
SETTLEMENT_DAYS = 2


def sell_tax_pct(traded_on: date, calendar: Calendar) -> float:
    """A sale in a year's last two trading days settles in the next year, and pays that year's rate."""
    year = calendar.shift(traded_on, SETTLEMENT_DAYS).year
    return SELL_TAX_PCT[min(max(year, min(SELL_TAX_PCT)), max(SELL_TAX_PCT))]


@dataclass(frozen=True)
class Costs:
    """Each cost is a share of the value traded at the quoted price."""

    rules: TrackingRules
    calendar: Calendar

    @property
    def side_pct(self) -> float:
        return self.rules.commission_pct + self.rules.slippage_pct

    def paid_krw(self, value_krw: float) -> float:
        """The cash that buying this value takes."""
        return value_krw * (1 + self.side_pct / 100)

    def received_krw(self, value_krw: float, day: date) -> float:
        """The cash that selling this value brings."""
        return value_krw * (1 - (self.side_pct + sell_tax_pct(day, self.calendar)) / 100)
