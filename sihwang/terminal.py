"""What commands share: their common options, and how they print."""

import json
import math
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date
from decimal import Decimal
from typing import Annotated, Any

import typer

PARTIAL_EXIT = 3


def parse_date(text: str) -> date:
    try:
        return date.fromisoformat(text.strip().replace("/", "-").replace(".", "-"))
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not a date. Write it as 2026-05-14.") from None


JsonFlag = Annotated[bool, typer.Option("--json", help="Print only JSON.")]
OfflineFlag = Annotated[bool, typer.Option("--offline", help="Contact no data source and send no notification.")]
DateOption = Annotated[
    date | None, typer.Option("--date", parser=parse_date, metavar="D", help="A day, as 2026-05-14.")
]
FromOption = Annotated[date | None, typer.Option("--from", parser=parse_date, metavar="D", help="The first day.")]
ToOption = Annotated[date | None, typer.Option("--to", parser=parse_date, metavar="D", help="The last day.")]
ReplaceLiveFlag = Annotated[
    bool, typer.Option("--replace-live", help="Let a replay become the current report of a slot that ran live.")
]
HindsightFlag = Annotated[
    bool,
    typer.Option("--hindsight-themes", help="Before the first theme snapshot, use it anyway, and label the result."),
]


def _printable(text: object) -> str:
    """Outside text must not steer the terminal."""
    return "".join(each if each.isprintable() or each == "\n" else " " for each in str(text))


def say(text: str = "") -> None:
    typer.echo(_printable(text))


def warn(text: str) -> None:
    typer.echo(_printable(text), err=True)


def _as_json(value: Any) -> Any:
    """JSON has no NaN or infinity, so they become null."""
    if isinstance(value, Decimal):
        value = int(value) if value.as_tuple().exponent == 0 else float(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {str(_as_json(key)): _as_json(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_as_json(each) for each in value]
    if isinstance(value, date):
        return value.isoformat()
    return value if value is None or isinstance(value, str | int) else str(value)


def print_json(value: Any) -> None:
    typer.echo(json.dumps(_as_json(value), ensure_ascii=False, indent=2))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    columns = (Column(Text(_printable(heading)), overflow="fold") for heading in headings)
    table = Table(*columns, box=box.SIMPLE_HEAD, title=title and Text(title), title_justify="left", pad_edge=False)
    for row in rows:
        table.add_row(*(Text("" if cell is None else _printable(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else 200).print(table)


@contextmanager
def working(first_step: str) -> Iterator[Callable[[str], None]]:
    """A spinner on stderr. Call what it yields to name the current step."""
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status(first_step) as status:
        yield lambda step: status.update(Text(step))
