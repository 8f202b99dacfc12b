"""The stocks that a report judged, and the search for any other stock or a theme."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import RedirectResponse

from schemas.slots import Slot
from schemas.tables.korea import BARS
from schemas.verdicts import RANK
from sihwang.web.cached_reader import CachedReader, Reader
from sihwang.web.pages.reports import empty_home
from sihwang.web.rendering import render
from sihwang.web.stock_search import StockIndex
from sihwang.web.vantage import DayQuery, find_vantage
from tasks.report.chart_specs import verdict_of
from tasks.user_files.stocks import letters
from warehouse.batches import batches
from warehouse.queries.stocks import every_name

router = APIRouter()
MATCHES_SHOWN = 50


def stock_index(reader: CachedReader) -> StockIndex:
    return reader.keep("stocks", reader.lake_state(), lambda: StockIndex(every_name(reader.home)))


@router.get("/stocks")
def stocks(
    reader: Reader, q: Annotated[str, Query(max_length=100)] = "", day: DayQuery = None, slot: Slot | None = None
) -> Response:
    if not batches(reader.home, BARS):
        return empty_home(reader, "/stocks")
    at = find_vantage(reader, day, slot)
    if not letters(q):
        rows = sorted(
            at.verdicts.values(), key=lambda row: (-RANK[row["verdict"]], -row["weighted_score"], row["code"])
        )
        return render("stocks", at=at, kept_day=at.kept_day, judged=[(row, verdict_of(row)) for row in rows])
    index, query = stock_index(reader), f"?date={day}" if day else ""
    themes = [name for name in at.membership.members if letters(q) in letters(name)]
    if len(found := index.find(q)) == 1 and not themes:
        return RedirectResponse(f"/stocks/{found[0]['code']}{query}", 303)
    shown = found[:MATCHES_SHOWN] or index.near(q)
    return render("stock_search", q=q, query=query, kept_day=day, count=len(found), found=shown, themes=themes)
