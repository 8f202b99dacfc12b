"""The events of stories already read, kept between runs: a slot has a month's stories, and few of them are new."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from hashlib import sha256
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from tasks.news.events import READ, READ_LOCK, StoryEvent
from warehouse.files import replacing

_COLUMNS = ("said", "is_counterparty", *StoryEvent._fields)


@cache
def _recipe() -> bytes:
    """An event follows from the headline, this package's rules and weights, and how Python sums."""
    files = sorted(each for each in Path(__file__).parent.iterdir() if each.suffix in (".py", ".tsv"))
    return sha256(b"".join(each.read_bytes() for each in files) + sys.version.encode()).hexdigest().encode()


def _stored(path: Path) -> dict[tuple[str, bool], StoryEvent]:
    with suppress(OSError, KeyError, pa.ArrowException), pq.ParquetFile(path, page_checksum_verification=True) as file:
        if (file.schema_arrow.metadata or {}).get(b"recipe") == _recipe():
            table = file.read(use_threads=False)
            rows = zip(*(table[name].to_pylist() for name in _COLUMNS), strict=True)
            return {(said, is_counterparty): StoryEvent(*event) for said, is_counterparty, *event in rows}
    return {}


@contextmanager
def events_kept_in(folder: Path) -> Iterator[None]:
    """A file that is damaged, from other rules or cannot be written only costs time."""
    stored = _stored(path := folder / "story_events.parquet")
    with READ_LOCK:
        READ.update(stored)
    yield
    with READ_LOCK:
        read = dict(READ)
    if read.keys() - stored.keys():
        columns = zip(*((*key, *event) for key, event in read.items()), strict=True)
        table = pa.table(dict(zip(_COLUMNS, columns, strict=True)), metadata={b"recipe": _recipe()})
        with suppress(OSError), replacing(path) as scratch:
            pq.write_table(table, scratch, write_page_checksum=True)
