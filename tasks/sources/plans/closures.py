"""Recognising a day on which the exchange closed although the calendar has it open."""

from collections.abc import Sequence
from datetime import date, timedelta
from functools import partial

from schemas.tables.korea import BARS
from tasks.sources.plans.daily import HISTORY_DAYS, INDEX_LEVELS
from tasks.sources.session import Session
from tasks.sources.source import attempt
from tasks.sources.web import SourceError
from warehouse.files import write_text

_WITNESSES = 2
_MOST_DAYS_ASKED = 10
_CHECKED_AGAIN_FOR = timedelta(days=14)
"""Sources that were all late would look like a closure, until they catch up."""


def _levels(session: Session, days: Sequence[date]) -> list[dict[date, float]]:
    """KOSPI's close by day, from each source that answers. One that runs days behind is no witness."""
    routes = (each for each in INDEX_LEVELS.routes if each.is_open(session) and not each.lag_days)
    return [
        {day: rows["close"][0].as_py() for day, rows in answers.items() if not isinstance(rows, SourceError)}
        for route in routes
        if not isinstance(answers := attempt(partial(route.fetch, "KOSPI", session, days)), SourceError)
    ]


def settle_closures(session: Session, first: date, last: date, *, lacks_bars: bool) -> bool:
    """Whether the calendar changed. Call it once every source has been asked for the bars up to `last`.

    A day is closed if no stock has a bar, and every source of the index that has the day before shows no trade.
    """
    calendar, known = session.calendar, session.home.recognised_closures()
    doubted = {day for day in known if day >= session.today - _CHECKED_AGAIN_FOR}
    if not (lacks_bars or doubted):
        return False
    first, last = calendar.shift(first, -HISTORY_DAYS), session.last_published(BARS, last)
    traded: set[date] = set(session.held(BARS, first)["date"].unique().to_pylist())
    missing = [day for day in calendar.days(first, last) if day not in traded and day not in calendar.opened]
    eves = {
        day: eve
        for day in {*missing[-_MOST_DAYS_ASKED:], *doubted}
        if (eve := max((each for each in traded if each < day), default=None))
    }
    sources, closed = _levels(session, sorted({*eves, *eves.values()})) if eves else [], set(known)
    for day, eve in eves.items():
        # A portal may repeat the last close for a day that never opened.
        moved = [levels.get(day, levels[eve]) != levels[eve] for levels in sources if eve in levels]
        if any(moved) or day in traded:
            closed.discard(day)
        elif len(moved) >= _WITNESSES:
            closed.add(day)
    if closed != known:
        write_text(session.home.closures, "".join(f"{day}\n" for day in sorted(closed)))
    return closed != known
