"""Themes on one day: the map, the ranking, each one's stages, and the rotation graph."""

from datetime import date
from typing import Any

from fastapi import APIRouter, HTTPException, Response
from markupsafe import Markup

from schemas.slots import Slot
from sihwang.web.cached_reader import CachedReader, Reader, neighbours
from sihwang.web.pages.reports import empty_home
from sihwang.web.plots import PALETTE, Trace, axis, figure, label
from sihwang.web.rendering import render
from sihwang.web.vantage import DayQuery, run_query
from tasks.features.rotation import Rotation
from tasks.report.html import theme_map
from warehouse.queries.revisions import Publication
from warehouse.queries.viewer import DatedTheme, theme_ranks

router = APIRouter()
STAGE_DAYS, TAIL_DAYS, LIFECYCLES_SHOWN = 30, 5, 20
STAGES = ("EMERGING", "ACCELERATING", "LEADING", "RE_ACCELERATING", "COOLING")
THEME_WORDS = {
    **dict(zip(STAGES, ("태동", "가속", "주도", "재가속", "냉각"), strict=True)),
    "STRONG": "강세",
    "ACTIVE": "활발",
    "Leading": "선도",
    "Weakening": "약화",
    "Lagging": "부진",
    "Improving": "개선",
}
_CORNERS = {"Leading": (1, 1), "Weakening": (1, 0), "Lagging": (0, 0), "Improving": (0, 1)}


def closing_runs(reader: CachedReader) -> dict[date, Publication]:
    """Each day's last run after the close, oldest first."""
    return {row["date"]: row for row in reader.revisions() if row["slot"] != Slot.MORNING}


def closing_day(runs: dict[date, Publication], wanted: date | None, path: str) -> tuple[date, dict[str, Any]]:
    """The last of these days up to the one wanted, and what a page of it needs to name it and to leave it."""
    if wanted and wanted < min(runs):
        raise HTTPException(404, f"{wanted}까지는 장마감이나 저녁 리포트가 없습니다.")
    day = max(each for each in runs if each <= (wanted or date.max))
    links = [each and f"{path}?date={each}" for each in neighbours(list(runs), day)]
    return day, {
        "day": day,
        "run": runs[day],
        "query": run_query(runs[day]),
        "picker": (path, day, min(runs), max(runs), links),
        "kept_day": day if day < max(runs) else None,
    }


def _around_100(traces: list[Trace], coordinate: str) -> list[float]:
    """With the cross in the middle, each corner's label lies in its own quadrant."""
    reach = max(abs(each - 100) for trace in traces for each in trace[coordinate]) * 1.15 or 1
    return [100 - reach, 100 + reach]


def _rotation(ranked: list[DatedTheme], by_day: dict[tuple[str, date], DatedTheme], days: list[date]) -> Markup | None:
    placed = [row for row in ranked if row["rrg_ratio"] is not None]
    if not placed:
        return None
    others = placed[len(PALETTE) :]
    traces: list[Trace] = [
        {
            "type": "scatter",
            "mode": "markers",
            "name": "그 밖의 테마",
            "x": [row["rrg_ratio"] for row in others],
            "y": [row["rrg_momentum"] for row in others],
            "hovertext": [label(row["theme"]) for row in others],
            "hoverinfo": "text+x+y",
            "marker": {"color": "var(--faint)", "size": 7},
        }
    ]
    for row, colour in zip(placed, PALETTE, strict=False):
        tail = [each for day in days if (each := by_day.get((row["theme"], day))) and each["rrg_ratio"] is not None]
        traces.append(
            {
                "type": "scatter",
                "mode": "lines+markers",
                "name": label(row["theme"]),
                "x": [each["rrg_ratio"] for each in tail],
                "y": [each["rrg_momentum"] for each in tail],
                "hovertext": [label(f"{row['theme']} {each['date']}") for each in tail],
                "hoverinfo": "text+x+y",
                "line": {"color": colour, "width": 1.5},
                "marker": {"size": [4] * (len(tail) - 1) + [12], "opacity": 1, "line": {"width": 0}},
            }
        )
    cross = {"type": "line", "line": {"color": "var(--muted)", "width": 1}}
    return figure(
        "테마 순환 그래프",
        traces,
        520,
        xaxis=axis(title={"text": "상대 강도 (KOSPI 대비)"}, hoverformat=".1f", range=_around_100(traces, "x")),
        yaxis=axis(title={"text": "모멘텀"}, hoverformat=".1f", range=_around_100(traces, "y")),
        shapes=[
            cross | {"x0": 100, "x1": 100, "yref": "paper", "y0": 0, "y1": 1},
            cross | {"y0": 100, "y1": 100, "xref": "paper", "x0": 0, "x1": 1},
        ],
        annotations=[
            {"text": THEME_WORDS[name], "x": x, "y": y, "xref": "paper", "yref": "paper", "showarrow": False}
            for name, (x, y) in _CORNERS.items()
        ],
    )


@router.get("/themes")
def themes(reader: Reader, day: DayQuery = None) -> Response:
    if not (runs := closing_runs(reader)):
        return empty_home(reader, "/themes")
    day, of_the_day = closing_day(runs, day, "/themes")
    days = [each for each in runs if each <= day][-STAGE_DAYS:]
    rows = reader.ask(theme_ranks, days[0], day)
    by_day = {(row["theme"], row["date"]): row for row in rows}
    lifecycle_on = {key: row["lifecycle"] for key, row in by_day.items()}
    ranked = sorted((row for row in rows if row["date"] == day), key=lambda row: (-row["comp"], row["theme"]))
    return render(
        "themes",
        **of_the_day,
        words=THEME_WORDS,
        ranked=ranked,
        quadrants={
            row["theme"]: Rotation(row["rrg_ratio"], row["rrg_momentum"]).quadrant
            for row in ranked
            if row["rrg_ratio"] is not None and row["rrg_momentum"] is not None
        },
        map=theme_map(ranked, of_the_day["query"].removeprefix("?"), words=THEME_WORDS),
        rotation=_rotation(ranked, by_day, days[-TAIL_DAYS:]),
        days=days,
        stages=STAGES,
        lifecycles={
            row["theme"]: [lifecycle_on.get((row["theme"], each)) for each in days] for row in ranked[:LIFECYCLES_SHOWN]
        },
    )
