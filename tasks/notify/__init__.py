"""Notifications. Nothing here raises, and Apprise is loaded only when there is something to send."""

from collections.abc import Callable
from datetime import date, datetime
from typing import Literal

from schemas.slots import Slot
from tasks.desk.freezing import Setup
from tasks.desk.timing import book_at
from tasks.notify import messages
from warehouse import notifications
from warehouse.ledger import Entry
from warehouse.notifications import Notice


def announce(setup: Setup, entry: Entry, actions: list[str], markdown: str, now: datetime) -> list[str]:
    """Send a live report once to each channel, and again only if `actions` changed. Returns warnings."""
    if not entry.live:
        return []
    return _post(
        setup, now, lambda: _draft(setup, entry.date, entry.slot, "report", *messages.action_header(markdown), actions)
    )


def alert(setup: Setup, day: date, slot: Slot, cause: str, now: datetime) -> list[str]:
    """Say that a run failed, if it would have been live: once for each cause. Returns warnings."""
    if book_at(setup.calendar, slot, day, now) != "live":
        return []
    return _post(setup, now, lambda: _draft(setup, day, slot, "failure", *messages.failure(day, slot, cause), []))


def send_owed(setup: Setup, now: datetime) -> list[str]:
    """Try again what failed before and is still of use. Returns warnings."""
    return _post(setup, now, None)


def _draft(
    setup: Setup, day: date, slot: Slot, kind: Literal["report", "failure"], title: str, body: str, actions: list[str]
) -> Notice:
    return Notice(day, slot, kind, "", "", title, body, actions, setup.calendar.live_until(slot, day))


def _post(setup: Setup, now: datetime, draft: Callable[[], Notice] | None) -> list[str]:
    home, settings = setup.home, setup.settings
    if settings.offline or not settings.notify.urls:
        return []
    try:
        if not draft and not any(each["useful_until"] > now for each in notifications.undelivered(home)):
            return []
        from tasks.notify.outbox import post

        return post(home, settings.notify, draft() if draft else None, now)
    except Exception as error:  # Its text could quote an address.
        return [f"Notifying failed ({type(error).__name__}). Check it with: sihwang notify test"]
