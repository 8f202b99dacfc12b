"""Sending through Apprise. Its own messages can quote an address, so none of their words leaves this module."""

import logging
import re
from collections import Counter
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from apprise import Apprise, AppriseAsset, NotifyBase, NotifyFormat, OverflowMode
from apprise.conversion import convert_between
from tenacity import Retrying, retry_if_result, stop_after_attempt, wait_exponential

from schemas.settings import NotifySettings
from tasks.notify.messages import inert, repeat, split

logging.getLogger("apprise").propagate = False

_TRIES = 3
_MAIL = "E-Mail"
_UPLOAD_APART = ("Telegram", "Discord", "Slack")
_SHARE_FOR_TEXT = 0.9
"""The rest of a service's limit is for the title."""
_CAUSES = {"error=(\\d{3})": r"HTTP \1", "(?i)connection error|socket": "no connection", "(?i)timed? ?out": "timed out"}
_UNANSWERED = ("no connection", "timed out")
UNKNOWN_ADDRESS = "not an address that Apprise knows"


class MessagePart(NamedTuple):
    title: str
    text: str
    attachment: Path | None


class Delivery(NamedTuple):
    parts_sent: int
    cause: str
    """Empty when all of the message arrived."""
    title: str
    """It marks a repeat if a try got no answer, since that try may have arrived."""


@dataclass(frozen=True)
class Channel:
    name: str
    id: str
    service: NotifyBase | None
    settings: NotifySettings

    def send(self, title: str, body: str, attachment: Path | None = None, parts_sent: int = 0) -> Delivery:
        """It goes on from the part that failed before, so none arrives twice."""
        if not (service := self.service):
            return Delivery(0, UNKNOWN_ADDRESS, title)

        def post(number: int) -> str:
            nonlocal title
            cause = _post(service, _parts(service, title, body, attachment)[number])
            title = repeat(title) if cause in _UNANSWERED else title
            return cause

        retrying = Retrying(
            retry=retry_if_result(bool),
            stop=stop_after_attempt(_TRIES),
            wait=wait_exponential(self.settings.retry_seconds),
            retry_error_callback=lambda state: state.outcome and state.outcome.result(),
        )
        while parts_sent < len(_parts(service, title, body, attachment)):
            if cause := retrying(post, parts_sent):
                return Delivery(parts_sent, cause, title)
            parts_sent += 1
        return Delivery(parts_sent, "", title)

    def warning(self, what: str, cause: str) -> str:
        return f"{what} did not reach {self.name} ({cause}). Check it with: sihwang notify test"


def _fits(service: NotifyBase, text: str) -> bool:
    """As Apprise measures it, or it would split the part again and a retry would repeat half of it."""
    sent = convert_between(NotifyFormat.TEXT, service.resolve_format(NotifyFormat.TEXT), text)  # type: ignore[no-untyped-call]
    return len(sent) <= service.body_maxlen * _SHARE_FOR_TEXT


def _parts(service: NotifyBase, title: str, body: str, attachment: Path | None) -> list[MessagePart]:
    name = str(service.service_name)
    if name != _MAIL:
        title, body = inert(title), inert(body)
    texts = split(body, partial(_fits, service))
    parts = [
        MessagePart(title + f" ({n}/{len(texts)})" * (len(texts) > 1), text, None) for n, text in enumerate(texts, 1)
    ]
    # Of Slack's addresses, only a bot's can upload.
    if not attachment or not service.attachment_support or (name == "Slack" and getattr(service, "mode", "") != "bot"):
        return parts
    # An upload that fails must not repeat the text. Slack hangs a file on a message, which cannot be empty.
    if name in _UPLOAD_APART:
        return [*parts, MessagePart("", title if name == "Slack" else "", attachment)]
    return [*parts[:-1], parts[-1]._replace(attachment=attachment)]


def _post(service: NotifyBase, part: MessagePart) -> str:
    """Why it failed, or nothing."""
    attach = part.attachment and str(part.attachment)
    result = Apprise(service).notify(part.text, part.title, body_format=NotifyFormat.TEXT, attach=attach)
    if result:
        return ""
    said = " ".join(entry.message for entry in result.logs())
    causes = (found.expand(cause) for pattern, cause in _CAUSES.items() if (found := re.search(pattern, said)))
    return next(causes, "refused")


def open_channels(settings: NotifySettings) -> list[Channel]:
    # Apprise's pictures are fetched from its own site by whoever shows the message.
    asset = AppriseAsset(app_id="sihwang", app_desc="sihwang", app_url="", image_url_mask="", image_url_logo="")
    places = {url.get_secret_value().strip(): place for place, url in enumerate(settings.urls, 1)}
    channels = []
    seen: Counter[str] = Counter()
    for url, place in places.items():
        if service := Apprise.instantiate(url, asset=asset):
            service.overflow_mode = OverflowMode.SPLIT
            service.socket_connect_timeout = service.socket_read_timeout = settings.timeout_seconds
        # Of the masked address, so that it cannot confirm a guess at a password, and outlives a change of one.
        masked = service.url(privacy=True).partition("?")[0] if service else ""  # type: ignore[no-untyped-call]
        seen[masked] += 1
        identity = sha256(f"{masked} {seen[masked]}".encode()).hexdigest()[:12]
        channels.append(
            Channel(f"{service.service_name if service else 'Address'} #{place}", identity, service, settings)
        )
    return channels
