"""Which message each channel is owed, and delivering it. It is noted before it is sent, so a crash loses none."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

from schemas.home import Home
from schemas.settings import NotifySettings
from tasks.notify import messages
from tasks.notify.channels import Channel, open_channels
from warehouse import notifications
from warehouse.files import lock
from warehouse.notifications import Notice


def _latest(rows: Sequence[Notice]) -> list[Notice]:
    return list({(each.date, each.slot, each.kind): each for each in rows}.values())


def _to_note(draft: Notice, rows: Sequence[Notice]) -> list[Notice]:
    """What the new message changes, given one channel's rows."""
    same_run = [each for each in rows if (each.date, each.slot) == (draft.date, draft.slot)]
    latest = {each.kind: each for each in same_run}
    last = latest.get(draft.kind)
    if draft.kind == "failure":
        return [] if last and last.body == draft.body else [draft]
    withdrawn = {kind: each._replace(state="withdrawn") for kind, each in latest.items() if each.state == "owed"}
    seen = next((each for each in reversed(same_run) if each.kind == "report" and each.parts_sent), None)
    if seen and seen.actions == draft.actions:
        if seen is last:
            withdrawn.pop("report", None)
        if seen is last or seen.state == "sent":
            return list(withdrawn.values())
    if seen:
        title, body = messages.correction(draft.title, draft.body)
        draft = draft._replace(title=title, body=body)
    withdrawn.pop("report", None)
    return [*withdrawn.values(), draft]


def _deliver(home: Home, channel: Channel, rows: Sequence[Notice], now: datetime) -> list[str]:
    """A later report makes all before it useless: an old GO must not arrive after the report that withdrew it."""
    latest = sorted(_latest(rows), key=lambda each: (each.date, each.slot.order))
    newest = max(((each.date, each.slot.order) for each in latest if each.kind == "report"), default=None)
    warnings = []
    for notice in latest:
        if notice.state != "owed" or (newest and (notice.date, notice.slot.order) < newest):
            continue
        page = home.report(notice.date, notice.slot, ".html")
        attachment = page if notice.kind == "report" and page.exists() else None
        parts_sent, cause = channel.send(notice.title, notice.body, attachment, notice.parts_sent)
        outcome = notice._replace(state="owed" if cause else "sent", parts_sent=parts_sent, cause=cause)
        notifications.record(home, [outcome], now)
        if cause:
            warnings.append(
                f"The {notice.slot} {notice.kind} of {notice.date} did not reach {channel.name} ({cause}). "
                "Check it with: sihwang notify test"
            )
    return warnings


def post(home: Home, settings: NotifySettings, draft: Notice | None, now: datetime) -> list[str]:
    """Send `draft` to each channel that has not had it, and whatever else is still owed."""
    channels = open_channels(settings)
    with lock(home, "notify"), ThreadPoolExecutor(len(channels)) as threads:
        known = notifications.still_of_use(home, now)
        rows = {channel.id: [each for each in known if each.channel_id == channel.id] for channel in channels}
        if draft:
            drafts = (draft._replace(channel=channel.name, channel_id=channel.id) for channel in channels)
            new = [notice for each in drafts for notice in _to_note(each, rows[each.channel_id])]
            notifications.record(home, new, now)
            for notice in new:
                rows[notice.channel_id].append(notice)
        delivered = threads.map(lambda channel: _deliver(home, channel, rows[channel.id], now), channels)
        return [warning for warnings in delivered for warning in warnings]
