"""`sihwang doctor`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from flows.clock import now
from schemas.home import Home
from sihwang.terminal import JsonFlag, OfflineFlag, print_json, print_table, say, working

app = typer.Typer()


@app.command()
def doctor(
    offline: OfflineFlag = False,
    save: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep the sources' raw replies there, without keys.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Check the settings, every stored file, each route and the model. Offline, check the data's age instead."""
    from tasks.doctor.examination import examine

    with working("Checking"):
        checks = examine(Home.locate(), now, offline=offline, save_to=save)
    failed = [check.name for check in checks if check.status == "fail"]
    if as_json:
        print_json({"ok": not failed, "checks": [asdict(check) for check in checks]})
    else:
        rows = [(check.name, check.status, check.detail, check.advice) for check in checks]
        print_table(("check", "status", "found", "what to do"), rows)
        say(f"{len(failed)} of {len(checks)} checks failed." if failed else "No check failed.")
        if save and save.is_dir():
            say(f"The replies are in {save}.")
    if failed:
        raise typer.Exit(1)
