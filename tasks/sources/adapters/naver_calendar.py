"""Naver's calendar of economic releases. Its days and times are Seoul's.

Evidence: five clients of 2026-11, of which one asks for a busy day's further pages.
"""

import re
from datetime import date, timedelta

import pyarrow as pa

from schemas.calendar import in_seoul
from schemas.tables.outlook import ECONOMIC_RELEASES
from tasks.sources.reading import Json, integer, listed, rows_of, some
from tasks.sources.services import NAVER
from tasks.sources.session import Session
from tasks.sources.web import SourceError

_EVENTS = "https://stock.naver.com/api/marketCalendars/v1/events"
_QUERY = {"codes": [], "category": "economicIndicators", "myStocksOnly": False}
_AHEAD = timedelta(days=20)


def _events_of(session: Session, group: Json) -> list[Json]:
    """A busy day comes cut short, and the rest is asked for apart."""
    events = listed(group["events"])
    if group.get("hasNext"):
        events += listed(session.web.json(NAVER, f"{_EVENTS}/more", post=_QUERY | {"date": group["date"]})["events"])
    distinct = list({event["eventKey"]: event for event in events}.values())
    if len(distinct) < (promised := integer(group.get("totalCount") or 0)):
        raise SourceError(f"only {len(distinct)} of {promised} releases on {group['date']}")
    return distinct


def _release(day: date, event: Json) -> dict[str, object]:
    subtitle = event.get("subtitle") or ""
    at, impact = re.search(r"(\d{1,2}):(\d\d)", subtitle), re.search(r"영향력 *([가-힣 ]+)", subtitle)
    return {
        "due_on": day,
        "due_at": in_seoul(day, int(at[1]), int(at[2])) if at else None,
        "country": event["nationType"],
        "title": (event.get("title") or event["eventName"]).strip(),
        "impact": impact[1].strip() if impact else None,
    }


def releases(session: Session) -> pa.Table:
    first, last = session.today, session.today + _AHEAD
    body = session.web.json(NAVER, f"{_EVENTS}/search", post=_QUERY | {"from": str(first), "to": str(last)})
    found = {}
    for group in some(body["dateGroups"]):
        if not first <= (day := date.fromisoformat(group["date"])) <= last:
            raise SourceError(f"a stale copy: it has {day}, and was asked for {first} to {last}")
        for row in (_release(day, event) for event in _events_of(session, group) if event.get("nationType")):
            found[day, row["country"], row["title"]] = row
    taken = {"date": first, "taken_at": session.clock()}
    return rows_of(ECONOMIC_RELEASES, ({**taken, **row} for row in some(list(found.values()))))
