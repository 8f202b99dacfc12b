"""One day's limit-ups, and what became of the earlier ones."""

from fastapi import APIRouter, Response

from sihwang.web.cached_reader import CachedReader, Reader
from sihwang.web.pages.reports import empty_home
from sihwang.web.pages.themes import closing_day, closing_runs
from sihwang.web.rendering import render
from sihwang.web.vantage import DayQuery
from tasks.decisions.limit_up_axes import AXES, grade_label
from tasks.features.follow_ups import LOOKBACK_DAYS, follow_up_board
from tasks.features.limit_ups import FOLLOWED_DAYS, HORIZONS, LimitUpBoard
from tasks.inference import LEAST_N
from warehouse.as_of import History
from warehouse.queries.revisions import Publication
from warehouse.queries.viewer import limit_ups_between

router = APIRouter()


def _board(reader: CachedReader, run: Publication) -> LimitUpBoard:
    return follow_up_board(History(reader.home, reader.calendar, run["batch"]).as_of(run["cutoff"]), run["date"])


@router.get("/limit-ups")
def limit_ups(reader: Reader, day: DayQuery = None) -> Response:
    if not (runs := closing_runs(reader)):
        return empty_home(reader, "/limit-ups")
    day, of_the_day = closing_day(runs, day, "/limit-ups")
    rows = reader.ask(limit_ups_between, reader.calendar.shift(day, -LOOKBACK_DAYS), day)
    return render(
        "limit_ups",
        **of_the_day,
        least_count=LEAST_N,
        today=[row for row in rows if row["date"] == day],
        grades={(row["code"], row["date"]): grade_label(row["grade"], row["axes"]) for row in rows},
        board=reader.keep(
            ("limit-ups", day), (runs[day]["digest"], runs[day]["batch"]), lambda: _board(reader, runs[day])
        ),
        axes=AXES,
        horizons=HORIZONS,
        headings=[f">D+{days}" for days in HORIZONS],
        followed_days=FOLLOWED_DAYS,
    )
