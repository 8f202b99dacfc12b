"""Delivering the day's alerts, once to each channel. One that a kill may have cut off is sent again, as a repeat."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

from schemas.alerts import Alert
from schemas.home import Home
from schemas.settings import NotifySettings
from tasks.notify.channels import Channel, open_channels
from tasks.notify.outbox import deliver
from warehouse import notifications
from warehouse.files import lock
from warehouse.notifications import AlertNotice


def _deliver(home: Home, channel: Channel, notices: Sequence[AlertNotice], now: datetime) -> list[str]:
    for notice in notices:
        if notice.channel_id != channel.id or notice.state == "sent" or notice.useful_until <= now:
            continue
        if cause := deliver(home, channel, notice, now):
            # The rest wait too, so that a dead channel does not hold up the next check.
            return [channel.warning("An alert", cause)]
    return []


def post_alerts(
    home: Home, settings: NotifySettings, alerts: Sequence[Alert], useful_until: datetime, now: datetime
) -> list[str]:
    """Send each to the channels that have not had it, and whatever else is still owed."""
    channels = open_channels(settings)
    with lock(home, "notify-alerts"), ThreadPoolExecutor(len(channels)) as threads:
        known = notifications.alerts_since(home, min([each.day for each in alerts], default=None), now)
        noted = {(each.date, each.kind, each.channel_id) for each in known}
        new = [
            AlertNotice(alert.day, alert.event, alert.title, alert.body, useful_until, channel.name, channel.id)
            for alert in alerts
            for channel in channels
            if (alert.day, alert.event, channel.id) not in noted
        ]
        notifications.record(home, new, now)
        delivered = threads.map(lambda channel: _deliver(home, channel, [*known, *new], now), channels)
        return [warning for warnings in delivered for warning in warnings]
