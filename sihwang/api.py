"""The Python API.

Each call does its work in a process of its own. So it takes no notice of the caller's event loop, Prefect settings,
or own modules named `tasks`, `flows` or `schemas`, and leaves them as they were. Import nothing of ours here.
"""

import datetime as dt
import json
import os
import subprocess
import sys
import warnings
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    import pyarrow as pa
    from pandas import DataFrame

SlotName = Literal["morning", "post-market", "evening"]
Day = dt.date | str
AnyPath = str | os.PathLike[str]
_USAGE_EXIT, _PARTIAL_EXIT = 2, 3


class Error(Exception):
    """The work failed. The message gives the cause and the next step."""


class UsageError(Error):
    """An argument or a setting is wrong."""


@dataclass(frozen=True, eq=False)
class Run:
    date: dt.date
    slot: SlotName
    status: Literal["OK", "PARTIAL", "CLOSED"]
    report: Path | None
    """The Markdown file, with the HTML beside it. None on a closed day."""
    revision: int | None
    live: bool
    actions: list[str]
    gaps: list[str]
    """The data that the report lacks."""
    units: "DataFrame" = field(repr=False)
    verdicts: "DataFrame" = field(repr=False)


def _call(home: AnyPath | None, command: str, *arguments: str, given: bytes = b"") -> tuple[bytes, str]:
    """The command's output and its notes."""
    variables = os.environ | ({} if home is None else {"SIHWANG_HOME": os.fspath(home)})
    ended = subprocess.run(
        [sys.executable, "-P", "-m", "sihwang", command, *arguments], input=given, capture_output=True, env=variables
    )
    notes = ended.stderr.decode(errors="replace").strip()
    if ended.returncode not in (0, _PARTIAL_EXIT):
        _, found, cause = f"\n{notes}".partition("\nError: ")
        kind = UsageError if ended.returncode == _USAGE_EXIT else Error
        raise kind(cause if found else f"sihwang ended with code {ended.returncode}. {notes}".strip())
    return ended.stdout, notes


def _options(**values: object) -> list[str]:
    given = {f"--{name.replace('_', '-')}": value for name, value in values.items() if value not in (None, False)}
    return [name if value is True else f"{name}={value}" for name, value in given.items()]


def _day(day: Day | None) -> str | None:
    """A datetime or a Timestamp stands for its date."""
    return f"{day:%Y-%m-%d}" if isinstance(day, dt.date) else day


def _computable(column: "pa.ChunkedArray") -> "pa.ChunkedArray | pa.Array":
    """pandas would keep decimals, which every sum is, and intervals as objects, and let a narrow integer overflow."""
    import pyarrow as pa

    kind = column.type
    if pa.types.is_decimal(kind) and kind.scale:
        # Cast directly, 0.3 becomes 0.30000000000000004.
        return column.cast(pa.string()).cast(pa.float64())
    if pa.types.is_decimal(kind) or pa.types.is_signed_integer(kind):
        return column.cast(pa.int64())
    if pa.types.is_interval(kind):
        spans = (
            each and dt.timedelta(30 * each.months + each.days, microseconds=each.nanoseconds // 1000)
            for each in column.to_pylist()
        )
        return pa.array(spans, pa.duration("us"))
    return column


def _frame(home: AnyPath | None, *arguments: str, query: str = "") -> "DataFrame":
    import pandas as pd
    import pyarrow as pa

    table = pa.ipc.open_stream(_call(home, "rows", *arguments, given=query.encode())[0]).read_all()
    table = pa.table(list(map(_computable, table.columns)), table.column_names)
    frame: DataFrame = table.to_pandas(date_as_object=False)
    for each in table.schema:
        if pa.types.is_list(each.type):
            frame[each.name] = pd.Series(table[each.name].to_pylist(), dtype=object)
    return frame


def sql(query: str, *, home: AnyPath | None = None) -> "DataFrame":
    """One read-only SELECT over the warehouse's views. `SHOW TABLES` lists them."""
    return _frame(home, "sql", query=query)


def verdicts(
    date: Day | None = None,
    slot: SlotName | None = None,
    *,
    start: Day | None = None,
    end: Day | None = None,
    code: str | None = None,
    home: AnyPath | None = None,
) -> "DataFrame":
    """The current verdicts that match all that is given, oldest first, and best first within a run."""
    return _frame(home, "verdicts", *_options(date=_day(date), slot=slot, start=_day(start), end=_day(end), code=code))


def odds(*stocks: str, date: Day | None = None, home: AnyPath | None = None) -> "DataFrame":
    """Heat, setup and base rates of these codes or names, or else of every eligible stock. Unknown figures are NaN."""
    import pandas as pd

    listed = json.loads(_call(home, "odds", *_options(date=_day(date), json=True), "--", *stocks)[0])
    spans = ["count", "days", "first_day", "last_day"]
    figures = ("median_d5", "median_d20", "trails_pct", "leads_pct")
    spans += [f"{figure}_{part}" for figure in figures for part in ("value", "low", "high")]
    rates = [f"{rate}_{name}" for rate in ("by_heat", "by_setup") for name in spans]
    columns = ["date", "code", "name", "heat", "eligible", "setup", "line", *rates]
    frame = pd.json_normalize(listed, sep="_").reindex(columns=columns)
    return frame.astype({name: "datetime64[ms]" for name in columns if name.endswith(("date", "_day"))})


def run(
    slot: SlotName,
    date: Day | None = None,
    *,
    offline: bool = False,
    hindsight_themes: bool = False,
    replace_live: bool = False,
    home: AnyPath | None = None,
) -> Run:
    """Run one slot, by default for the latest day that is due. A PARTIAL run and a closed day do not raise."""
    import pandas as pd

    options = _options(
        date=_day(date), offline=offline, hindsight_themes=hindsight_themes, replace_live=replace_live, json=True
    )
    summary: dict[str, Any] = json.loads(_call(home, "run", *options, "--", slot)[0])
    for warning in summary.get("warnings", ()):
        warnings.warn(warning, stacklevel=2)
    return Run(
        date=dt.date.fromisoformat(summary["date"]),
        slot=summary["slot"],
        status=summary["status"],
        report=summary["report"] and Path(summary["report"]),
        revision=summary.get("revision"),
        live=summary.get("live", False),
        actions=summary.get("actions", []),
        gaps=summary.get("gaps", []),
        units=pd.DataFrame(summary["units"], columns=["id", "status", "attempts"]),
        verdicts=verdicts(summary["date"], slot, home=home),
    )


def import_files(
    *paths: AnyPath,
    date: Day | None = None,
    table: str | None = None,
    encoding: str | None = None,
    home: AnyPath | None = None,
) -> "DataFrame":
    """Check files or folders and store what is new, or nothing if any is bad. Returns each table's counts of rows."""
    import pandas as pd

    options = _options(date=_day(date), table=table, encoding=encoding, json=True)
    counts, notes = _call(home, "import", *options, "--", *(str(Path(path).expanduser()) for path in paths))
    for note in notes.splitlines():
        warnings.warn(note, stacklevel=2)
    return pd.DataFrame(json.loads(counts), columns=["table", "new", "corrected", "unchanged"])
