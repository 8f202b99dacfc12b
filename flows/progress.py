"""How a flow tells whoever started it where it is. Prefect's parameters must be JSON, so this is a context variable."""

from contextvars import ContextVar


class Progress:
    """Reports to nobody."""

    def begin(self, stage: str, total: int | None = None) -> None:
        """`stage` has `total` pieces of work, if they can be counted."""

    def advance(self, stage: str) -> None:
        """One piece of `stage` is done."""


PROGRESS: ContextVar[Progress] = ContextVar("progress", default=Progress())  # noqa: B039 - it holds no state
