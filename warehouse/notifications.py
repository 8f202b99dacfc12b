"""What was sent to each channel, and what is still owed. No row holds an address or a key."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from schemas.home import Home
from schemas.slots import Slot
from warehouse.readers import query
from warehouse.views import SLOT_ORDER, literal, matching

if TYPE_CHECKING:
    from warehouse.database import Database

INTRADAY = "intraday"
CUT_SHORT = "the program was cut short"
_IS_LATEST = "number = max(number) OVER (PARTITION BY date, slot, kind, channel_id)"


class Notice(NamedTuple):
    """One message to one channel. Each change of its state is a new row."""

    date: date
    slot: Slot
    kind: Literal["report", "failure"]
    title: str
    body: str
    actions: list[str]
    useful_until: datetime
    channel: str = ""
    """The service, and its place in the settings."""
    channel_id: str = ""
    state: Literal["owed", "sending", "sent", "withdrawn", "superseded"] = "owed"
    parts_sent: int = 0
    cause: str = ""


class AlertNotice(NamedTuple):
    """One alert to one channel. Its rows have the slot `intraday`."""

    date: date
    kind: str
    """The event."""
    title: str
    body: str
    useful_until: datetime
    channel: str
    channel_id: str
    state: Literal["owed", "sending", "sent"] = "owed"
    parts_sent: int = 0
    cause: str = ""


def add(db: "Database", notices: Sequence[Notice | AlertNotice], now: datetime) -> None:
    if notices:
        first = db.value("SELECT coalesce(max(number) + 1, 0) FROM notifications")
        common = {"slot": INTRADAY, "actions": [], "noted_at": now}
        db.insert("notifications", [common | each._asdict() | {"number": first + n} for n, each in enumerate(notices)])


def record(home: Home, notices: Sequence[Notice | AlertNotice], now: datetime) -> None:
    from warehouse import database

    if notices:
        with database.opened(home) as db:
            add(db, notices, now)


def still_of_use(home: Home, now: datetime) -> list[Notice]:
    """Every row of the reports and failures whose time has not passed, oldest first."""
    from warehouse import database

    with database.opened(home) as db:
        wanted = "FROM notifications WHERE useful_until > ? AND slot != ? ORDER BY number"
        rows = db.select(f"SELECT {', '.join(Notice._fields)} {wanted}", now, INTRADAY)
    return [Notice(**row)._replace(slot=Slot(row["slot"])) for row in rows]


def alerts_since(home: Home, day: date | None, now: datetime) -> list[AlertNotice]:
    """How each stands, of those from that day on and those whose time has not passed."""
    from warehouse import database

    # From the database itself: a kill can fall between recording a message and publishing the record.
    with database.opened(home) as db:
        rows = db.select(
            f"SELECT {', '.join(AlertNotice._fields)} FROM notifications "
            f"WHERE slot = ? AND (date >= ? OR useful_until > ?) QUALIFY {_IS_LATEST} ORDER BY number",
            *(INTRADAY, day, now),
        )
    return [AlertNotice(**row) for row in rows]


def undelivered(home: Home, day: date | None = None) -> list[dict[str, Any]]:
    """Messages that never arrived, oldest first. None is tried again after its `useful_until`."""
    return query(
        home,
        f"""
        SELECT date, slot, kind, channel, state, if(cause = '', {literal(CUT_SHORT)}, cause) AS cause,
            noted_at AS tried_at, useful_until
        FROM notifications
        WHERE {matching(date=day)}
        QUALIFY {_IS_LATEST} AND state IN ('owed', 'sending', 'superseded')
        ORDER BY date, {SLOT_ORDER}, channel
        """,
    )
