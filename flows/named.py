"""Plain functions as named Prefect tasks."""

from collections.abc import Callable
from typing import Any, TypeVar

from prefect import Task
from prefect.cache_policies import NO_CACHE

T = TypeVar("T")


def named_task(name: str, work: Callable[[], T]) -> "Task[..., T]":
    """`work` carries its own arguments, since Prefect would walk through and hash any that it is given."""

    def run() -> T:
        return work()

    options: dict[str, Any] = {"cache_policy": NO_CACHE, "persist_result": False}
    return Task(run, name=name, task_run_name=name, **options)
