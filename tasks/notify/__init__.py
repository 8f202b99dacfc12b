"""Notifications. Nothing here raises, and Apprise is loaded only when there is something to send."""

from collections.abc import Callable, Sequence
from datetime import date, datetime
from typing import TYPE_CHECKING

from schemas.alerts import Alert
from schemas.home import Home
from schemas.settings import Settings
from schemas.slots import Slot
from schemas.timing import run_mode_at
from warehouse import notifications
from warehouse.notifications import INTRADAY, Notice

if TYPE_CHECKING:
    from schemas.orders import OrderSheet
    from tasks.user_files.setup import Setup
    from warehouse.ledger import RunEntry


def announce(setup: "Setup", entry: "RunEntry", actions: list[str], sheet: "OrderSheet", now: datetime) -> list[str]:
    """Send a live report once to each channel, and again only if `actions` or a sale's size changed."""

    def draft() -> Notice:
        from tasks.notify.messages import report_message

        until = setup.calendar.live_until(entry.slot, entry.date)
        sizes = [f"{row.code} {row.size}" for row in sheet.sales]
        return Notice(entry.date, entry.slot, "report", *report_message(sheet), actions + sizes, until)

    return _post(setup.home, setup.settings, now, draft) if entry.live else []


def alert(setup: "Setup", day: date, slot: Slot, cause: str, now: datetime) -> list[str]:
    """Say that a run failed, if it would have been live: once for each cause. Returns warnings."""
    return alert_with(setup.home, setup.settings, day, slot, cause, now)


def alert_with(home: Home, settings: Settings, day: date, slot: Slot, cause: str, now: datetime) -> list[str]:
    """The same, for when the rest of the home's files cannot be read."""
    calendar = settings.calendar.build()

    def draft() -> Notice:
        from tasks.notify.messages import failure

        return Notice(day, slot, "failure", *failure(day, slot, cause), [], calendar.live_until(slot, day))

    return _post(home, settings, now, draft) if run_mode_at(calendar, slot, day, now) == "live" else []


def send_alerts(
    home: Home, settings: Settings, alerts: Sequence[Alert], useful_until: datetime, now: datetime
) -> list[str]:
    """Send each once to each channel, however often it is given. Returns warnings."""

    def post() -> list[str]:
        from tasks.notify.alerts import post_alerts

        return post_alerts(home, settings.notify, alerts, useful_until, now)

    return _guarded(settings, post) if alerts else []


def send_owed(home: Home, settings: Settings, now: datetime) -> list[str]:
    """Try again what failed before and is still of use. Returns warnings."""

    def post() -> list[str]:
        if not (slots := {each["slot"] for each in notifications.undelivered(home) if each["useful_until"] > now}):
            return []
        from tasks.notify import alerts, outbox

        warnings = alerts.post_alerts(home, settings.notify, [], now, now) if INTRADAY in slots else []
        return warnings + (outbox.post(home, settings.notify, None, now) if slots - {INTRADAY} else [])

    return _guarded(settings, post)


def _post(home: Home, settings: Settings, now: datetime, draft: Callable[[], Notice]) -> list[str]:
    def post() -> list[str]:
        from tasks.notify import outbox

        return outbox.post(home, settings.notify, draft(), now)

    return _guarded(settings, post)


def _guarded(settings: Settings, post: Callable[[], list[str]]) -> list[str]:
    if settings.offline or not settings.notify.urls:
        return []
    try:
        return post()
    except Exception as error:  # Its text could quote an address.
        return [f"Notifying failed ({type(error).__name__}). Check it with: sihwang notify test"]
