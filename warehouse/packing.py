"""A run's long texts, as the ledger holds them. What is published is plain.

Until a table has 2,048 rows, DuckDB rewrites all of it whenever one is added. That is nearly three years of runs.
"""

import base64
import zlib
from collections.abc import Callable

import pyarrow as pa

LONG_TEXTS = {"all_runs": ("inputs", "tracking", "report")}
_MARK = "zlib:"


def _packed_text(text: str) -> str:
    return _MARK + base64.b64encode(zlib.compress(text.encode())).decode()


def plain_text(stored: str) -> str:
    """0.1.0 stored them plain."""
    if not stored.startswith(_MARK):
        return stored
    return zlib.decompress(base64.b64decode(stored.removeprefix(_MARK))).decode()


def _converted(table: str, rows: pa.Table, convert: Callable[[str], str]) -> pa.Table:
    for name in LONG_TEXTS.get(table, ()):
        texts = pa.array([convert(each.as_py()) for each in rows[name]], rows[name].type)
        rows = rows.set_column(rows.column_names.index(name), name, texts)
    return rows


def packed(table: str, rows: pa.Table) -> pa.Table:
    return _converted(table, rows, _packed_text)


def plain(table: str, rows: pa.Table) -> pa.Table:
    return _converted(table, rows, plain_text)
