"""Tables worked out from a span of the lake, kept in the cache under the name of all that they rest on."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from hashlib import sha256

import pyarrow as pa
import pyarrow.parquet as pq

from schemas.tables.declaration import Table
from warehouse import lake
from warehouse.as_of import View
from warehouse.batches import manifest
from warehouse.files import replacing


class DerivedTables:
    """One serves any view that has the same batches for its span, and a cutoff between the same two corrections.

    The span's first versions must all be knowable at the view's cutoff. `recipe` stands for how it is worked out.
    """

    def __init__(self, view: View, source: Table, name: str, recipe: str) -> None:
        self._view, self._source, self._recipe = view, source, recipe
        self._folder = view.history.home.cache / name
        home, batch = view.history.home, view.history.batch
        self._identity = manifest(home).identity
        files = lake.files_up_to(home, source, batch)
        self._touched = [(each.first, each.last, each.highest) for each in files if each.lowest == each.highest]
        # A replaced row is never its day's last.
        merged = [
            each for each in files if each.lowest < each.highest and not (each.replaced and each.replaced[0] <= batch)
        ]
        rows = lake.read_files(home, source, merged, columns=[source.dated_by, "batch"], batch=batch)
        days = rows.group_by(source.dated_by).aggregate([("batch", "max")]).to_pylist()
        self._touched += [(each[source.dated_by], each[source.dated_by], each["batch_max"]) for each in days]
        self.first_day = min((first for first, *_ in self._touched), default=None)

    def _name(self, first: date, last: date) -> str:
        """Batches are only added, so the last one with a row in the span fixes all of it, however they are merged."""
        batch = max((batch for since, until, batch in self._touched if since <= last and until >= first), default=0)
        return f"{last}_{sha256(repr((self._recipe, first, self._identity, batch)).encode()).hexdigest()[:16]}"

    def find(self, first: date, last: date) -> pa.Table | None:
        for path in self._folder.glob(f"{self._name(first, last)}_*.parquet"):
            since, until = map(float, path.stem.split("_")[2:])
            if since <= self._view.cutoff.timestamp() < until:
                # One that is damaged is built again.
                with (
                    suppress(OSError, pa.ArrowException),
                    pq.ParquetFile(path, page_checksum_verification=True) as file,
                ):
                    return file.read(use_threads=False)
        return None

    def keep(self, first: date, tables: Mapping[date, pa.Table]) -> None:
        """Each by the last day of its span."""
        cutoff = self._view.cutoff.timestamp()
        corrected = [each.timestamp() for each in self._view.history.revision_times(self._source, first, max(tables))]
        since = max((each for each in corrected if each <= cutoff), default=0)
        until = min((each for each in corrected if each > cutoff), default=float("inf"))
        for last, table in tables.items():
            path = self._folder / f"{self._name(first, last)}_{since}_{until}.parquet"
            # A cache that cannot be written only costs time.
            with suppress(OSError), replacing(path) as scratch:
                pq.write_table(table, scratch, write_page_checksum=True)
