"""Which message each channel is owed, and delivering it. Each state is noted before the next, so a crash loses none."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime
from pathlib import Path
from typing import TypeVar

from schemas.home import Home
from schemas.settings import NotifySettings
from tasks.notify import messages
from tasks.notify.channels import Channel, open_channels
from warehouse import notifications
from warehouse.files import lock
from warehouse.notifications import AlertNotice, Notice

N = TypeVar("N", Notice, AlertNotice)


def _recovered(notice: N) -> N:
    """One that a kill left `sending` may have gone."""
    if notice.state != "sending":
        return notice
    return notice._replace(title=messages.repeat(notice.title), state="owed", cause=notifications.CUT_SHORT)


def deliver(home: Home, channel: Channel, notice: N, now: datetime, attachment: Path | None = None) -> str:
    """Why it did not arrive, or nothing."""
    notice = _recovered(notice)
    notifications.record(home, [notice._replace(state="sending")], now)
    parts_sent, cause, title = channel.send(notice.title, notice.body, attachment, notice.parts_sent)
    outcome = notice._replace(title=title, state="owed" if cause else "sent", parts_sent=parts_sent, cause=cause)
    notifications.record(home, [outcome], now)
    return cause


def _run_of(notice: Notice) -> tuple[date, int]:
    return notice.date, notice.slot.order


def _latest(rows: Sequence[Notice]) -> list[Notice]:
    return list({(each.date, each.slot, each.kind): each for each in rows}.values())


def _later_report(notice: Notice, rows: Sequence[Notice]) -> Notice | None:
    later = (each for each in rows if each.kind == "report" and _run_of(each) > _run_of(notice))
    return max(later, key=_run_of, default=None)


def _changed_by(draft: Notice, rows: Sequence[Notice]) -> list[Notice]:
    """What the new message changes, given one channel's rows."""
    same_run = [each for each in rows if _run_of(each) == _run_of(draft)]
    latest = {each.kind: each for each in same_run}
    last = latest.get(draft.kind)
    if draft.kind == "failure":
        return [] if last and messages.gist(last.body) == messages.gist(draft.body) else [draft]
    withdrawn = {kind: each._replace(state="withdrawn") for kind, each in latest.items() if each.state == "owed"}
    may_have_gone = (
        each for each in reversed(same_run) if each.parts_sent or each.title == messages.repeat(each.title)
    )
    seen = next((each for each in may_have_gone if each.kind == "report"), None)
    if seen and seen.actions == draft.actions:
        if seen is last:
            withdrawn.pop("report", None)
        if seen is last or seen.state == "sent":
            return list(withdrawn.values())
    later = _later_report(draft, rows)
    if later and last and last.actions == draft.actions:
        return []
    if seen or later:
        title, body = messages.correction(draft.title, draft.body, later.slot if later else None)
        draft = draft._replace(title=title, body=body)
    withdrawn.pop("report", None)
    return [*withdrawn.values(), draft]


def to_note(home: Home, settings: NotifySettings, draft: Notice, now: datetime) -> list[Notice]:
    """The rows that make `draft` owed to each channel that has not had it. Store them under the `notify` lock."""
    known, new = notifications.still_of_use(home, now), []
    for channel in open_channels(settings):
        rows = [each for each in known if each.channel_id == channel.id]
        cut_short = [_recovered(each) for each in _latest(rows) if each.state == "sending"]
        new += cut_short + _changed_by(draft._replace(channel=channel.name, channel_id=channel.id), rows + cut_short)
    return new


def _deliver_owed(home: Home, channel: Channel, known: Sequence[Notice], now: datetime) -> list[str]:
    """A later slot's report makes useless all that was noted before it: an old GO must not follow its withdrawal."""
    rows = [each for each in known if each.channel_id == channel.id]
    noted = [each for each in rows if each.state == "owed" and not each.cause]
    places = {(each.date, each.slot, each.kind): place for place, each in enumerate(noted)}
    owed = [each for each in _latest(rows) if each.state in ("owed", "sending")]
    warnings = []
    for place, notice in sorted((places[each.date, each.slot, each.kind], each) for each in owed):
        if _later_report(notice, noted[place:]):
            notifications.record(
                home, [notice._replace(state="superseded", cause="a later report took its place")], now
            )
            continue
        page = home.report(notice.date, notice.slot, ".html")
        if cause := deliver(home, channel, notice, now, page if notice.kind == "report" and page.exists() else None):
            warnings.append(channel.warning(f"The {notice.slot} {notice.kind} of {notice.date}", cause))
    return warnings


def post(home: Home, settings: NotifySettings, draft: Notice | None, now: datetime) -> list[str]:
    """Send `draft` to each channel that has not had it, and whatever else is still owed."""
    channels = open_channels(settings)
    with lock(home, "notify"), ThreadPoolExecutor(len(channels)) as threads:
        if draft:
            notifications.record(home, to_note(home, settings, draft, now), now)
        known = notifications.still_of_use(home, now)
        delivered = threads.map(lambda channel: _deliver_owed(home, channel, known, now), channels)
        return [warning for warnings in delivered for warning in warnings]
