"""A candle chart as inline SVG: volume profile, levels, volume and flows. A few paths, so a few kilobytes."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import date
from typing import NamedTuple

import numpy as np
from markupsafe import Markup, escape

from schemas.facts import Measure, show
from tasks.features.levels import volume_profile
from tasks.report.prices import ChartPrices
from warehouse.panel import Flags, Floats

SHOWN_DAYS = 60
# Coordinates are whole numbers, ten to a pixel of a phone.
WIDTH, PLOT_WIDTH = 3600, 2820
PRICE_TOP, PRICE_BOTTOM, VOLUME_BOTTOM, FLOW_MIDDLE, FLOW_REACH, HEIGHT = 170, 1750, 2030, 2430, 210, 2820
VOLUME_HEIGHT, PROFILE_WIDTH, LINE_HEIGHT, MARKS_TOP = 200, 800, 125, 1775
DATES_SHOWN = 4


class Level(NamedTuple):
    kind: str
    """stop, target, entry or close: it picks the colour."""
    label: str
    price: float


def _path(style: str, pattern: str, *columns: Floats) -> str:
    rows = np.rint(np.column_stack(columns)).astype(int)
    return f'<path class="{style}" d="{pattern * len(rows) % tuple(rows.ravel().tolist())}"/>' if len(rows) else ""


def _bars(style: str, chosen: Flags, x: Floats, top: Floats, height: Floats) -> str:
    return _path(style, "M%d %dv%d", x[chosen], top[chosen], height[chosen])


def _text(style: str, x: float, y: float, text: str) -> str:
    return f'<text class="{style}" x="{x:.0f}" y="{y:.0f}">{escape(text)}</text>'


def spread_out(wanted: Sequence[float], gap: float, end: float) -> list[float]:
    """Ascending positions, moved only as far as it takes to keep them `gap` apart and before `end`."""
    placed: list[float] = []
    for position in wanted:
        placed.append(max(position, placed[-1] + gap) if placed else position)
    for at in reversed(range(len(placed))):
        placed[at] = min(placed[at], end)
        end = placed[at] - gap
    return placed


def _price_pane(prices: ChartPrices, levels: Sequence[Level], x: Floats) -> Iterator[str]:
    series, shown = prices.series, slice(-len(x), None)
    opened, high, low, close = (each[shown] for each in (series.open, series.high, series.low, series.close))
    levels = sorted([*levels, Level("close", "종가", close[-1])], key=lambda level: -level.price)
    top, bottom = max(high.max(), levels[0].price), min(low.min(), levels[-1].price)
    margin = (top - bottom) * 0.02 or top * 0.05
    scale = (PRICE_BOTTOM - PRICE_TOP) / (top - bottom + 2 * margin)

    def y(price: Floats) -> Floats:
        return np.asarray(np.clip(PRICE_TOP + (top + margin - price) * scale, PRICE_TOP, PRICE_BOTTOM))

    edges, volume = volume_profile(series)
    heights = y(edges[:-1]) - y(edges[1:])
    if longest := volume[heights > 0].max(initial=0):
        parts = y(edges[1:]), PROFILE_WIDTH * volume / longest, heights * 0.9
        for style, chosen in (("profile", volume < volume.max()), ("poc", volume == volume.max())):
            yield _path(style, "M0 %dh%dv%dH0", *(each[chosen & (heights > 0)] for each in parts))
    if len(series.close) > 20:
        mean = np.convolve(series.close, np.full(20, 0.05), "valid")[shown]
        yield _path("mean", "L%d %d", x[-len(mean) :], y(mean)).replace('"L', '"M')
    body_top = y(np.maximum(opened, close))
    body = np.maximum(y(np.minimum(opened, close)) - body_top, 10)
    for style, chosen in (("up", close > opened), ("down", close < opened), ("flat", close == opened)):
        yield _bars(f"wick {style}", chosen, x, y(high), y(low) - y(high))
        yield _bars(f"body {style}", chosen, x, body_top, body)

    lines = y(np.array([level.price for level in levels])).tolist()
    for level, line, at in zip(levels, lines, spread_out(lines, LINE_HEIGHT, VOLUME_BOTTOM), strict=True):
        start = PLOT_WIDTH if level.kind == "close" else 0
        yield f'<path class="level {level.kind}" d="M{start} {line:.0f}H{PLOT_WIDTH}L{PLOT_WIDTH + 50} {at:.0f}"/>'
        yield _text(level.kind, PLOT_WIDTH + 60, at + 35, f"{level.label} {level.price:,.0f}")
    yield _text("note", 10, PRICE_TOP - 60, f"{len(x)}일 고가 {high.max():,.0f} · 저가 {low.min():,.0f}")


def _flow_pane(prices: ChartPrices, x: Floats, step: float) -> Iterator[str]:
    flows = {"foreign": prices.foreign_krw[-len(x) :], "institution": prices.institution_krw[-len(x) :]}
    known = np.isfinite(flows["foreign"])
    if not known.any():
        yield _text("note", 10, FLOW_MIDDLE, "수급 자료 없음")
        return
    reach = max(float(np.abs(each[known]).max()) for each in flows.values()) or 1
    yield f'<path class="axis" d="M0 {FLOW_MIDDLE}H{PLOT_WIDTH}"/>'
    middle = np.full(len(x), float(FLOW_MIDDLE))
    for shift, (style, net) in zip((-step / 5, step / 5), flows.items(), strict=True):
        yield _bars(f"flow {style}", known, x + shift, middle, -FLOW_REACH * net / reach)
    first, last = (prices.series.days[at - len(x)] for at in np.flatnonzero(known)[[0, -1]])
    yield _text("note", 10, FLOW_MIDDLE - FLOW_REACH - 40, f"순매수 {first:%m-%d}~{last:%m-%d}")
    yield _text("foreign", 1100, FLOW_MIDDLE - FLOW_REACH - 40, "■ 외인")
    yield _text("institution", 1500, FLOW_MIDDLE - FLOW_REACH - 40, "■ 기관")
    for sign in (1, -1):
        yield _text("note", PLOT_WIDTH + 60, FLOW_MIDDLE + 35 - sign * FLOW_REACH, show(sign * reach, Measure.NET_KRW))


def candle_chart(
    prices: ChartPrices,
    levels: Sequence[Level],
    shown_days: int = SHOWN_DAYS,
    marks: Mapping[str, Collection[date]] | None = None,
) -> Markup:
    """`marks` are days by style: each style gets a row of dots under the candles."""
    series, step = prices.series, PLOT_WIDTH / shown_days
    days, volume = series.days[-shown_days:], series.volume[-shown_days:]
    x = PLOT_WIDTH - step * (np.arange(len(days), dtype=np.float64)[::-1] + 0.5)
    heights = VOLUME_HEIGHT * volume / (volume.max() or 1)
    form = "%m-%d" if shown_days <= SHOWN_DAYS else "%y-%m-%d"
    dated = range(len(days) - 1, -1, -(shown_days // DATES_SHOWN + 1))[:DATES_SHOWN]
    parts = [
        *_price_pane(prices, levels, x),
        _bars("body volume", volume > 0, x, VOLUME_BOTTOM - heights, heights),
        *_flow_pane(prices, x, step),
        *(_text("note end", x[at] + 20, HEIGHT - 30, f"{days[at]:{form}}") for at in dated),
    ]
    for row, (style, marked) in enumerate((marks or {}).items()):
        chosen = x[[day in marked for day in days]]
        parts.append(_path(f"mark {style}", "M%d %dh0", chosen, np.full(len(chosen), MARKS_TOP + 45.0 * row)))
    label = escape(f"{series.name} 일봉, {days[0]}부터 {days[-1]}까지")
    return Markup(
        f'<svg class="candles" viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="{label}">{"".join(parts)}</svg>'
    )
