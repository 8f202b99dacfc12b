"""The desk's track record: live, replay and hindsight days, never pooled."""

import re
from dataclasses import replace

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import HTMLResponse
from markupsafe import Markup

from schemas.home import Home
from sihwang.web import plots
from sihwang.web.cached_reader import Reader
from sihwang.web.pages.reports import empty_home
from sihwang.web.rendering import render
from tasks.track_record.shapes import CalibrationBin, PaperRecord, SectionName
from tasks.track_record.summary import track_record
from tasks.track_record.wording import SECTION_TITLES, TextTable, paper_sentence, tables

router = APIRouter()
STUDIES_SHOWN = 4
_STUDY = re.compile(r"(\d{4})(\d\d)(\d\d)_study_(.+?)(?:_against_(.+?))?(?:_from_(\d{4})(\d\d)(\d\d))?")


def _equity(paper: PaperRecord) -> Markup:
    def curve(name: str, field: str, **style: object) -> plots.Trace:
        return plots.line(
            name, [each.day for each in paper.curve], [getattr(each, field) for each in paper.curve], **style
        )

    edge = {"width": 0, "color": "var(--faint)"}
    return plots.returns(
        "모의 계좌, KOSPI, 운의 범위",
        [
            curve("운의 범위 하단 (5%)", "luck_low_pct", **edge) | {"showlegend": False},
            curve("운의 범위 (5~95%)", "luck_high_pct", **edge) | {"fill": "tonexty", "fillcolor": "var(--band)"},
            curve("무작위 중앙값", "luck_median_pct", width=1, dash="dot", color="var(--muted)"),
            curve("KOSPI", "kospi_pct", width=1.5, color="var(--series5)"),
            curve("모의 계좌", "return_pct", width=2.5, color="var(--ink)"),
        ],
    )


def _calibration(bins: list[CalibrationBin]) -> Markup | None:
    if not (rated := [each for each in bins if each.hits.rate_pct is not None]):
        return None
    x = [100 * (each.mean_confidence or 0) for each in rated]
    rates = [each.hits.rate_pct or 0 for each in rated]
    errors = {
        "array": [
            None if each.hits.high_pct is None else each.hits.high_pct - at
            for each, at in zip(rated, rates, strict=True)
        ],
        "arrayminus": [
            None if each.hits.low_pct is None else at - each.hits.low_pct for each, at in zip(rated, rates, strict=True)
        ],
    }
    traces: list[plots.Trace] = [
        {
            "name": "확신도만큼 맞는다면",
            "x": [0, 100],
            "y": [0, 100],
            "mode": "lines",
            "line": {"color": "var(--faint)", "dash": "dot"},
        },
        {
            "name": "무작위",
            "x": x,
            "y": [each.hits.chance_pct for each in rated],
            "mode": "markers",
            "marker": {"symbol": "x", "color": "var(--series5)"},
        },
        {
            "name": "적중률 (95% 구간)",
            "x": x,
            "y": rates,
            "mode": "lines+markers",
            "line": {"color": "var(--ink)"},
            "error_y": errors,
        },
    ]
    across, up = (
        plots.axis(title={"text": title}, range=[0, 102], ticksuffix="%", hoverformat=".1f")
        for title in ("확신도", "적중률")
    )
    return plots.figure("확신도와 적중률", traces, 380, xaxis=across, yaxis=up)


def _verdict_first(table: TextTable) -> TextTable:
    """Right after the row's name, so that no figure is read without it."""
    order = sorted(range(len(table.headings)), key=lambda at: at > 0 and table.headings[at] != "판정")
    headings = [">" * (at > 0 and table.headings[at] != "판정") + table.headings[at] for at in order]
    return replace(table, headings=headings, rows=[[row[at] for at in order] for row in table.rows])


def _studies(home: Home) -> dict[str, str]:
    """The titles of the pages that `sihwang study` has written, by file, the newest first."""
    titles = {}
    for path in sorted(home.reports.glob("*_study_*.html"), key=lambda each: -each.stat().st_mtime):
        if it := _STUDY.fullmatch(path.stem):
            rules = f"{it[4]} 대 {it[5]}" if it[5] else it[4]
            titles[path.stem] = (
                f"{rules} 연구 ({f'{it[6]}-{it[7]}-{it[8]} ' if it[6] else ''}~ {it[1]}-{it[2]}-{it[3]})"
            )
    return titles


@router.get("/studies/{name}")
def study(reader: Reader, name: str) -> Response:
    if name not in _studies(reader.home):
        raise HTTPException(404, "그 연구는 없습니다. sihwang study로 만듭니다.")
    return HTMLResponse((reader.home.reports / f"{name}.html").read_bytes())


@router.get("/record")
def record(reader: Reader, section: SectionName | None = None) -> Response:
    studies = dict(list(_studies(reader.home).items())[:STUDIES_SHOWN])
    if not reader.revisions():
        return empty_home(reader, "/record", studies=studies)
    whole = reader.keep("record", reader.state(), lambda: track_record(reader.home, reader.clock()))
    shown = getattr(whole, section) if section else next((each for each in whole.sections if each.days), whole.live)
    return render(
        "record",
        whole=whole,
        it=shown,
        titles=SECTION_TITLES,
        studies=studies,
        tables=[_verdict_first(each) for each in tables(shown, "korean")],
        equity=shown.paper and shown.paper.curve and _equity(shown.paper),
        paper=shown.paper and paper_sentence(shown.paper).korean,
        calibration=_calibration(shown.calibration),
    )
