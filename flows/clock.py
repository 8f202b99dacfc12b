"""The one place where flows and front doors read the time."""

from datetime import UTC, datetime


def now() -> datetime:
    return datetime.now(UTC)
