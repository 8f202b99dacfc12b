"""The whole market's filings, so that a stock with none is known to have none."""

from datetime import date

from schemas.runs import Gap
from schemas.tables.korea import FILINGS
from tasks.sources.adapters import dart_filings
from tasks.sources.plans.daily import JUST_NOW
from tasks.sources.plans.gaps import KOREAN, gap
from tasks.sources.services import DART
from tasks.sources.session import Session
from tasks.sources.source import WHOLE, as_a_whole, fill

_HISTORY_DAYS = 60


def filings(session: Session, first: date, last: date) -> list[Gap]:
    last = min(last, session.today)
    days = session.calendar.days(session.calendar.shift(first, -_HISTORY_DAYS), last)
    if not days:
        return []
    held = session.held(FILINGS, days[0], last)
    filed = set(held["filed_on"].to_pylist())
    if not session.secret("dart_api_key"):
        return (
            []
            if last in filed
            else [Gap(table=FILINGS.name, text=f"{KOREAN[FILINGS.name]} 미수집 (DART_API_KEY 없음)")]
        )
    missing = [day for day in days if day not in filed and day < session.today]
    if not missing and session.fetched_within(JUST_NOW, FILINGS):
        return []
    # The day before a hole, like the last day held, may have been fetched before its evening's filings.
    first_hole = min(missing, default=date.max)
    since = max((day for day in filed if day < first_hole), default=days[0])
    known = set(held["receipt_no"].to_pylist())
    source = as_a_whole(DART, lambda session: dart_filings.filings(session, since, last, known))
    return (
        [gap(session, FILINGS, held_to=max(filed, default=None))] if fill(session, FILINGS, [source], [WHOLE]) else []
    )
