"""Notifications. Sending never raises, and Apprise is loaded only when there is something to send.

Each function returns warnings.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date, datetime
from typing import TYPE_CHECKING

from schemas.alerts import Alert
from schemas.calendar import SEOUL
from schemas.errors import SihwangError
from schemas.home import Home
from schemas.redaction import without_keys
from schemas.settings import Settings
from schemas.slots import Slot
from schemas.timing import run_mode_at
from tasks.notify.salvage import salvaged_settings
from warehouse import notifications
from warehouse.files import lock
from warehouse.notifications import INTRADAY, Notice

if TYPE_CHECKING:
    from schemas.orders import OrderSheet
    from tasks.user_files.setup import Setup
    from warehouse.database import Database
    from warehouse.ledger import RunEntry


def _is_wanted(settings: Settings) -> bool:
    return bool(settings.notify.urls) and not settings.offline


def announce(
    setup: "Setup",
    entry: "RunEntry",
    actions: list[str],
    sheet: "OrderSheet",
    now: datetime,
    commit: Callable[[Callable[["Database"], None]], None],
) -> list[str]:
    """Send a live report once to each channel, and again only if `actions` or a sale's size changed.

    `commit` stores the run, and notes the message in the same transaction. Its errors are the only ones raised.
    """
    home, settings, notices = setup.home, setup.settings, list[Notice]()

    def draft() -> list[str]:
        from tasks.notify import messages, outbox

        until = setup.calendar.live_until(entry.slot, entry.date)
        sizes = [f"{row.code} {row.size}" for row in sheet.sales]
        report = Notice(entry.date, entry.slot, "report", *messages.report_message(sheet), actions + sizes, until)
        notices.extend(outbox.to_note(home, settings.notify, report, now))
        return []

    with lock(home, "notify"):
        warnings = _guarded(home, settings, now, draft) if entry.live else []
        commit(lambda db: notifications.add(db, notices, now))
    return warnings + send_owed(home, settings, now)


def alert(home: Home, settings: Settings, day: date, slot: Slot, error: Exception, now: datetime) -> list[str]:
    """Say that a run failed, if it would have been live: once for each cause."""
    calendar = settings.calendar.build()
    if not _is_wanted(settings) or run_mode_at(calendar, slot, day, now) != "live":
        return []
    from tasks.notify import messages, outbox

    title, body = messages.failure(day, slot, error)
    draft = Notice(day, slot, "failure", title, body, [], calendar.live_until(slot, day))
    plain = Alert(day=day, event=messages.gist(title, body), title=title, body=body)
    return _guarded(home, settings, now, lambda: outbox.post(home, settings.notify, draft, now), [plain])


def alert_trouble(home: Home, error: Exception, now: datetime) -> list[str]:
    """Say that the schedule cannot do its work, once a day for each cause. The settings may be what is wrong."""
    return _tell_trouble(home, salvaged_settings(home), error, now)


def alert_stopped(home: Home, what: str, body: str, now: datetime) -> list[str]:
    """Say that work which no report needs has stopped, once a day for each."""
    stopped = Alert(day=now.astimezone(SEOUL).date(), event=what, title=f"경고: {what}", body=without_keys(body))
    return tell(home, salvaged_settings(home), [stopped])


def _tell_trouble(home: Home, settings: Settings, error: Exception, now: datetime) -> list[str]:
    if not _is_wanted(settings):
        return []
    from tasks.notify import messages

    title, body = messages.trouble(error)
    today = now.astimezone(SEOUL).date()
    return tell(home, settings, [Alert(day=today, event=messages.gist(title, body), title=title, body=body)])


def tell(home: Home, settings: Settings, alerts: Sequence[Alert]) -> list[str]:
    """Send each once to each channel, with no ledger, lock or room on the disk."""
    if not _is_wanted(settings):
        return []
    try:
        from tasks.notify.direct import send_directly

        return send_directly(home, settings.notify, alerts)
    except Exception as error:
        return [_failed(error)]


def send_alerts(
    home: Home, settings: Settings, alerts: Sequence[Alert], useful_until: datetime, now: datetime
) -> list[str]:
    """Send each once to each channel, however often it is given."""

    def post() -> list[str]:
        from tasks.notify.alerts import post_alerts

        return post_alerts(home, settings.notify, alerts, useful_until, now)

    return _guarded(home, settings, now, post, alerts) if alerts else []


def send_owed(home: Home, settings: Settings, now: datetime) -> list[str]:
    """Send what was noted, has not arrived, and is still of use."""

    def post() -> list[str]:
        owed = (each for each in notifications.undelivered(home) if each["state"] != "superseded")
        if not (slots := {each["slot"] for each in owed if each["useful_until"] > now}):
            return []
        from tasks.notify import alerts, outbox

        warnings = alerts.post_alerts(home, settings.notify, [], now, now) if INTRADAY in slots else []
        return warnings + (outbox.post(home, settings.notify, None, now) if slots - {INTRADAY} else [])

    return _guarded(home, settings, now, post)


def _failed(error: Exception) -> str:
    """The error's text could quote an address."""
    return f"Notifying failed ({type(error).__name__}). Check it with: sihwang notify test"


def _guarded(
    home: Home, settings: Settings, now: datetime, post: Callable[[], list[str]], urgent: Sequence[Alert] = ()
) -> list[str]:
    """If the ledger fails `post`, what is `urgent` goes without it. Otherwise the failure itself does."""
    if not _is_wanted(settings):
        return []
    try:
        return post()
    except Exception as error:
        if urgent:
            return tell(home, settings, urgent)
        with suppress(Exception):
            _tell_trouble(
                home, settings, error if isinstance(error, SihwangError) else SihwangError(_failed(error)), now
            )
        return [_failed(error)]
