"""Figures for plotly.js, as JSON. A colour is written `var(--name)`, and the browser fills in the theme's."""

from collections.abc import Sequence
from datetime import date
from html import escape
from typing import Any

from markupsafe import Markup
from pydantic_core import to_json

Trace = dict[str, Any]
PALETTE = [f"var(--series{number})" for number in range(8)]


def label(text: object) -> str:
    """plotly.js reads a little HTML in text, links included."""
    return escape(str(text), quote=False).replace("%{", "%\u200b{")


def axis(**settings: Any) -> dict[str, Any]:
    return {"gridcolor": "var(--wash)", "zerolinecolor": "var(--line)", "automargin": True} | settings


def figure(description: str, traces: Sequence[Trace], height: int = 320, **layout: Any) -> Markup:
    base = {
        "height": height,
        "margin": {"l": 8, "r": 8, "t": 8, "b": 8},
        "paper_bgcolor": "var(--card)",
        "plot_bgcolor": "var(--card)",
        "font": {"color": "var(--muted)", "size": 11},
        "hoverlabel": {"bgcolor": "var(--card)", "font": {"color": "var(--ink)"}, "namelength": -1},
        "colorway": PALETTE,
        "legend": {"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom", "traceorder": "normal"},
        "xaxis": axis(),
        "yaxis": axis(),
    }
    spec = to_json({"data": traces, "layout": base | layout}, inf_nan_mode="null").decode()
    html = Markup('<div class="plot" role="img" aria-label="{}" style="height:{}px" data-figure="{}"></div>')
    return html.format(description, height, spec)


def line(name: str, days: Sequence[date], values: Sequence[float | None], **style: Any) -> Trace:
    mode = "lines" if len(days) > 1 else "markers"
    return {"type": "scatter", "mode": mode, "name": label(name), "x": days, "y": values, "line": {"width": 2} | style}


def _over_time(description: str, traces: Sequence[Trace], **percent: Any) -> Markup:
    days = axis(type="date", tickformat="%y-%m-%d", hoverformat="%Y-%m-%d", nticks=5)
    values = axis(ticksuffix="%", **percent)
    return figure(description, traces, 380, xaxis=days, yaxis=values, hovermode="x unified", showlegend=True)


def returns(description: str, traces: Sequence[Trace], luck_line_pct: float | None = None) -> Markup:
    """Cumulative returns, in percent, over time. The luck line judges only where they end, so it is a mark there."""
    if luck_line_pct is not None:
        mark = {"symbol": "line-ew", "size": 22, "line": {"width": 3, "color": "var(--ink)"}}
        traces = [*traces, line("운의 한계선", traces[0]["x"][-1:], [luck_line_pct]) | {"marker": mark}]
    return _over_time(description, traces, tickformat="+,.1~f", hoverformat="+,.2f")


def shares(description: str, lines: Sequence[Trace]) -> Markup:
    """Parts of a whole over time, in percent, stacked."""
    return _over_time(description, [each | {"stackgroup": "all"} for each in lines], hoverformat=".1f", range=[0, 100])
