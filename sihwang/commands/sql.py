"""`sihwang sql`."""

from typing import Annotated

import typer

from schemas.home import Home
from sihwang.terminal import JsonFlag, print_json, print_table, say

app = typer.Typer()
ROWS_SHOWN = 500


@app.command()
def sql(
    query: Annotated[str, typer.Argument(help="One SELECT. SHOW TABLES lists the views.")], as_json: JsonFlag = False
) -> None:
    """Query the warehouse, read-only."""
    from warehouse import readers

    rows = readers.query(Home.locate(), query, None if as_json else ROWS_SHOWN + 1)
    if as_json:
        print_json(rows)
    elif not rows:
        say("No rows.")
    else:
        print_table(list(rows[0]), [list(row.values()) for row in rows[:ROWS_SHOWN]])
        if len(rows) > ROWS_SHOWN:
            say(f"Only the first {ROWS_SHOWN} rows are shown. Add --json for all of them.")
