"""Starting flows from a front door."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from flows.progress import PROGRESS
from flows.server import prefect_server
from schemas.home import Home
from schemas.requests import SlotRequest, Summary


@contextmanager
def prefect_ready(home: Home) -> Iterator[None]:
    """The server starts while the flows' libraries load."""
    with prefect_server(home) as server:
        PROGRESS.get().begin("Starting")
        import flows.slot  # noqa: F401

        server.wait()
        yield


class _NoPandas:
    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("pandas is not loaded for a run that ingests nothing", name=name)


@contextmanager
def without_pandas() -> Iterator[None]:
    """pyarrow and DuckDB load pandas only to ask whether a value is one of its types, which is a sixth of a run."""
    finder = _NoPandas()
    sys.meta_path.insert(0, finder)
    try:
        yield
    finally:
        sys.meta_path.remove(finder)


def run_request(request: SlotRequest) -> Summary:
    with prefect_ready(Home(request.home)):
        from flows.slot import SLOT_FLOWS

        return SLOT_FLOWS[request.slot](request)
