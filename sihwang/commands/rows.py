"""Hidden commands by which the Python API reads. They print a pickle, since JSON would lose the columns' types."""

import pickle
import re
import sys
from datetime import date
from typing import Annotated

import typer

from schemas.errors import UsageError
from schemas.home import Home
from schemas.slots import Slot
from sihwang.terminal import DateOption, parse_date

app = typer.Typer()
rows = typer.Typer(hidden=True)
app.add_typer(rows, name="rows")
Bound = Annotated[date | None, typer.Option(parser=parse_date)]


def _print_pickled(sql: str) -> None:
    from warehouse.readers import query

    home = Home.locate()
    if found := query(home, sql):
        # A timestamp is a date too, hence the exact type.
        columns = {name: "DATE" * any(type(row[name]) is date for row in found) for name in found[0]}
    else:
        columns = {each["column_name"]: each["column_type"] for each in query(home, f"DESCRIBE {sql}")}
    sys.stdout.buffer.write(pickle.dumps((columns, [tuple(row.values()) for row in found])))


@rows.command()
def sql() -> None:
    _print_pickled(sys.stdin.buffer.read().decode())


@rows.command()
def verdicts(
    day: DateOption = None, slot: Slot | None = None, start: Bound = None, end: Bound = None, code: str | None = None
) -> None:
    from warehouse.lookups import SLOT_ORDER, matching

    start, end = start or date.min, end or date.max
    if start > end:
        raise UsageError(f"The start, {start}, is after the end, {end}.")
    if code is not None and not re.fullmatch("[0-9A-Z]{6}", code):
        raise UsageError(f"{code!r} is not a stock code. Write its six characters, as '005930'.")
    _print_pickled(
        f"FROM verdicts WHERE {matching(date=day, slot=slot, code=code)} AND date BETWEEN '{start}' AND '{end}' "
        f"ORDER BY date, {SLOT_ORDER}, list_position(['GO', 'WAIT', 'PASS'], verdict), weighted_score DESC, code"
    )
