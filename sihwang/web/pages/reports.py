"""Today, the calendar of reports, and any revision of one."""

from calendar import Calendar
from datetime import date
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Response
from fastapi.responses import RedirectResponse

from schemas.slots import Slot
from sihwang.web.cached_reader import CachedReader, Reader, neighbours
from sihwang.web.drawn_reports import drawn_report
from sihwang.web.rendering import render
from tasks.report.html import page_of
from warehouse.batches import highest_batch
from warehouse.queries.revisions import Publication
from warehouse.queries.status import RunState

router = APIRouter()
Revision = Annotated[int | None, Query(ge=1, le=1_000_000)]
SUNDAY = 6
_GO_TAG = 'class="tag GO"'


def empty_home(reader: CachedReader, tab: str, **more: Any) -> Response:
    return render(
        "empty", tab=tab, home=reader.home.root, has_data=highest_batch(reader.home) > 0, failed=reader.runs(), **more
    )


def _revisions_of(reader: CachedReader, day: date, slot: Slot, revision: int | None) -> list[Publication]:
    revisions = [row for row in reader.revisions() if (row["date"], row["slot"]) == (day, slot)]
    if not any(revision in (None, row["revision"]) for row in revisions):
        raise HTTPException(404, f"{day} {slot.korean} 리포트{f'의 {revision}판은' if revision else '는'} 없습니다.")
    return revisions


def _address(published: list[Publication], day: date, slot: Slot | None) -> str:
    """Of that slot if the day has it, and else of the day's last."""
    slots = [row["slot"] for row in published if row["date"] == day]
    return f"/reports/{day}/{slot if slot in slots else slots[-1]}"


def _overdue(reader: CachedReader, last: Publication) -> tuple[date, list[Slot]] | None:
    """The latest day on which slots after `last` have come due, and those slots."""
    after = last["date"], Slot(last["slot"]).order
    due = {slot: reader.calendar.latest_due(slot, reader.clock()) for slot in Slot}
    day = max(due.values())
    slots = [slot for slot in Slot if due[slot] == day and (day, slot.order) > after]
    return (day, slots) if slots else None


def _report(
    reader: CachedReader, day: date, slot: Slot, revision: int | None, tab: str, asked: date | None = None
) -> Response:
    published, revisions = reader.revisions(), _revisions_of(reader, day, slot, revision)
    run = next(row for row in reversed(revisions) if revision in (None, row["revision"]))
    drawn = drawn_report(reader.home, run)
    days, opens_at = sorted({row["date"] for row in published}), reader.calendar.live_until(slot, day)
    failed = [row for row in reader.runs() if row["error"] and row["date"] >= day] if tab == "/" else []
    return render(
        "stored_report",
        tab=tab,
        kept_day=day if day < days[-1] else None,
        drawn=drawn,
        run=run,
        revisions=revisions,
        days=days,
        asked=asked,
        links=[each and _address(published, each, slot) for each in neighbours(days, day)],
        same_day={row["slot"] for row in published if row["date"] == day},
        overdue=_overdue(reader, run) if tab == "/" else None,
        failed=failed[-1] if failed else None,
        lapsed_at=opens_at if opens_at <= reader.clock() and _GO_TAG in drawn.body else None,
    )


@router.get("/")
def today(reader: Reader) -> Response:
    if not (published := reader.revisions()):
        return empty_home(reader, "/")
    return _report(reader, published[-1]["date"], Slot(published[-1]["slot"]), None, "/")


@router.get("/reports")
def calendar(
    reader: Reader,
    month: Annotated[str | None, Query(pattern=r"^[12]\d{3}-(0[1-9]|1[0-2])$")] = None,
    day: Annotated[date | None, Query(alias="date")] = None,
    slot: Slot | None = None,
) -> Response:
    if day and (published := reader.revisions()):
        nearest = min((row["date"] for row in published), key=lambda each: abs(each - day))
        return RedirectResponse(_address(published, nearest, slot) + f"?asked={day}" * (nearest != day), 303)
    if not (runs := reader.runs()):
        return empty_home(reader, "/reports")
    first = date.fromisoformat(f"{month}-01") if month else runs[-1]["date"].replace(day=1)
    by_day: dict[date, list[RunState]] = {}
    for run in runs:
        by_day.setdefault(run["date"], []).append(run)
    weeks = [week[1:6] for week in Calendar(SUNDAY).monthdatescalendar(first.year, first.month)]
    months = sorted({day.replace(day=1) for day in by_day})
    return render(
        "calendar",
        first=first,
        weeks=[week for week in weeks if any(day.month == first.month for day in week)],
        by_day=by_day,
        is_open=reader.calendar.is_open,
        months=months,
        links=[each and f"/reports?month={each:%Y-%m}" for each in neighbours(months, first)],
        revised=[row for row in reader.revisions() if row["revision"] > 1 and row["date"].replace(day=1) == first],
    )


@router.get("/reports/{day}/{slot}")
def report(reader: Reader, day: date, slot: Slot, revision: Revision = None, asked: date | None = None) -> Response:
    return _report(reader, day, slot, revision, "/reports", asked)


@router.get("/reports/{day}/{slot}/file")
def report_file(reader: Reader, day: date, slot: Slot, revision: Revision = None) -> Response:
    current = _revisions_of(reader, day, slot, revision)[-1]["revision"]
    name = reader.home.report(day, slot, ".html" if revision in (None, current) else f"_r{revision}.html").name
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(page_of(reader.home, day, slot, revision), media_type="text/html", headers=headers)
