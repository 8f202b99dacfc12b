"""How work shows in Prefect's UI: named tasks, the Partial state, and artifacts."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from prefect import Task, get_run_logger, task
from prefect.artifacts import create_markdown_artifact
from prefect.cache_policies import NO_CACHE
from prefect.states import Completed

from flows.server.internals import filter_state_messages
from schemas.redaction import without_keys
from tasks.markdown import as_text

T = TypeVar("T")
step = partial(task, cache_policy=NO_CACHE, persist_result=False)
filter_state_messages(without_keys)


def named_task(name: str, work: Callable[[], T]) -> "Task[..., T]":
    """`work` carries its own arguments, since Prefect would walk through and hash any that it is given."""
    return Task(lambda: work(), name=name, task_run_name=name, **step.keywords)


def marked(result: T, is_partial: bool) -> T:
    """A task or flow that returns this ends Partial, and its caller still gets `result`."""
    return Completed(name="Partial", data=result) if is_partial else result  # type: ignore[return-value]


def table(columns: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """As Markdown, whose cells stay text."""
    lines = [" | ".join(map(as_text, row)) for row in (columns, *rows)]
    return "\n".join(f"| {line} |" for line in (lines[0], "|".join(["---"] * len(columns)), *lines[1:]))


def show(key: str, description: str, markdown: Callable[[], str]) -> None:
    """Post an artifact. It never raises; call it after the report is out, since a slow server makes it wait."""
    try:
        # Prefect's UI strikes out whatever lies between two single tildes, as in two ranges of dates.
        create_markdown_artifact(re.sub(r"(?<!\\)~", r"\\~", without_keys(markdown())), key, description)
    except Exception:
        get_run_logger().warning("The artifact %s was not posted.", key, exc_info=True)
