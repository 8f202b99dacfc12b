"""The report's candle chart, with what a finger or a pointer reads of each day."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from math import isnan
from typing import NamedTuple

from markupsafe import Markup

from schemas.facts import Measure, show
from sihwang.web.headlines import Headline
from tasks.report.candles import PLOT_WIDTH, WIDTH, Level, candle_chart
from tasks.report.prices import ChartPrices
from warehouse.prices import pct


class DayReading(NamedTuple):
    day: date
    change_pct: float | None
    prices: str
    amounts: str
    headlines: list[Headline]


@dataclass(frozen=True)
class StockChart:
    svg: Markup
    readings: list[DayReading]
    shown_days: int
    plot_pct: float = 100 * PLOT_WIDTH / WIDTH


def _by_bar(days: list[date], headlines: Sequence[Headline]) -> dict[date, list[Headline]]:
    """What came out on a closed day goes with the next bar."""
    found: dict[date, list[Headline]] = {}
    for each in headlines:
        if days[0] <= each.day <= days[-1]:
            found.setdefault(days[bisect_left(days, each.day)], []).append(each)
    return found


def stock_chart(
    prices: ChartPrices, levels: Sequence[Level], shown_days: int, filings: list[Headline], stories: list[Headline]
) -> StockChart:
    series = prices.series
    filed, told = (_by_bar(series.days[-shown_days:], each) for each in (filings, stories))
    readings = []
    for at in range(len(series.days))[-shown_days:]:
        day, bar = series.days[at], (each[at] for each in (series.open, series.high, series.low, series.close))
        amounts = f"거래대금 {show(series.value_krw[at], Measure.KRW)}" if series.volume[at] else "거래 없음"
        for name, net in (("외인", prices.foreign_krw[at]), ("기관", prices.institution_krw[at])):
            amounts += "" if isnan(net) else f" · {name} {show(net, Measure.NET_KRW)}"
        is_last = day == series.days[-1]
        readings.append(
            DayReading(
                day,
                series.return_pct if is_last else pct(series.close[at], series.close[at - 1]) if at else None,
                "시 {:,.0f} 고 {:,.0f} 저 {:,.0f} 종 {:,.0f}".format(*bar),
                amounts,
                [*filed.get(day, ()), *told.get(day, ())][:2],
            )
        )
    return StockChart(candle_chart(prices, levels, shown_days, {"filing": filed, "story": told}), readings, shown_days)
