"""Telling a monitor elsewhere that a slot has run, so that it notices when none does."""

from urllib.error import HTTPError
from urllib.request import Request, urlopen

from schemas.settings import Settings


def beat(settings: Settings) -> list[str]:
    """Returns warnings. The address is a secret, and urllib, unlike other clients, logs none."""
    if settings.offline or not (url := settings.notify.heartbeat_url):
        return []
    try:
        request = Request(url.get_secret_value(), headers={"User-Agent": "sihwang"})
        urlopen(request, timeout=settings.notify.timeout_seconds).close()
    except Exception as error:
        cause = f"HTTP {error.code}" if isinstance(error, HTTPError) else "no connection"
        return [f"The heartbeat did not arrive ({cause}). Check notify.heartbeat_url."]
    return []
