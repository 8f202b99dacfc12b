"""`sihwang import`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from schemas.home import Home
from sihwang.terminal import JsonFlag, now, print_json, print_table, working

app = typer.Typer()


@app.command("import")
def import_files(
    paths: Annotated[list[Path], typer.Argument(help="Files or folders.")], as_json: JsonFlag = False
) -> None:
    """Check files and store what is new. If any file is bad, nothing is stored."""
    from schemas.settings import load_settings
    from tasks.ingest import importing

    home = Home.locate()
    with working("Reading") as report:
        stored = importing.import_files(home, paths, load_settings(home).calendar.build(), now(), report)
    if as_json:
        print_json([asdict(each) for each in stored])
        return
    rows = [(each.table, f"{each.new:,}", f"{each.corrected:,}", f"{each.unchanged:,}") for each in stored]
    print_table(("table", "new", "corrected", "unchanged"), rows)
