"""`sihwang backup`, `restore` and `repair`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from flows import clock
from schemas.home import Home
from sihwang.terminal import PARTIAL_EXIT, JsonFlag, print_json, say, working

if TYPE_CHECKING:
    from warehouse.archive import Contents

app = typer.Typer()
File = Annotated[Path, typer.Argument(metavar="FILE", help="A zip file.")]


def _tell(done: str, contents: "Contents", as_json: bool) -> None:
    if as_json:
        print_json(contents.model_dump(exclude={"line_ends"}) | {"files": len(contents.files)})
        return
    say(f"{done}: {len(contents.files):,} files, with {contents.ledger_rows:,} rows of the ledger.")
    say(f"Not in it, and to be set again after a restore: {'; '.join(['your .env', *contents.left_out])}.")
    if contents.kind == "daily":
        say("A daily copy has no prices, filings or news. Import them, or let a run fetch them.")


@app.command()
def backup(file: File, as_json: JsonFlag = False) -> None:
    """Write the home to one archive, without keys or channel addresses. A run may be under way."""
    from tasks.backups.backup import back_up

    with working("Backing up"):
        contents = back_up(Home.locate(), file, clock.now())
    _tell(f"Wrote {file} ({file.stat().st_size / 1e6:,.1f} MB)", contents, as_json)


@app.command()
def restore(file: File, as_json: JsonFlag = False) -> None:
    """Fill an empty home from a backup or a daily copy. A damaged archive leaves nothing."""
    from schemas.calendar import SEOUL
    from tasks.backups import restore as restoring

    home = Home.locate()
    with working("Restoring"):
        contents = restoring.restore(home, file, clock.now())
    taken_at = f"{contents.taken_at.astimezone(SEOUL):%Y-%m-%d %H:%M} in Seoul"
    _tell(f"Restored and verified {home.root}, as of {taken_at}", contents, as_json)


@app.command()
def repair(
    backup: Annotated[Path | None, typer.Option("--from", metavar="FILE", help="Draw on this backup too.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Rebuild what is damaged or lost. Exits 3, and says what, if something could not be recovered."""
    from tasks.backups import repair as repairing

    with working("Repairing"):
        done = repairing.repair(Home.locate(), clock.now(), backup)
    if as_json:
        print_json(asdict(done))
    else:
        lines = [*done.mended, *(f"Not recovered: {each}" for each in done.lost)]
        say("\n".join(lines) or "Nothing needed repair.")
    raise typer.Exit(PARTIAL_EXIT if done.lost else 0)
