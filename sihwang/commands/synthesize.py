"""`sihwang synthesize`."""

from pathlib import Path
from typing import Annotated

import typer

from schemas.home import Home
from sihwang.terminal import JsonFlag, print_json, print_table, say, warn

app = typer.Typer()


@app.command()
def synthesize(
    folder: Annotated[Path, typer.Option("--dir", metavar="DIR", help="Holds files named like 042700_chart.json.")],
    code: Annotated[
        str | None, typer.Option("--code", metavar="C", help="Only this stock. Other stocks' entries are kept.")
    ] = None,
    rules_name: Annotated[
        str | None, typer.Option("--rules", metavar="NAME", help="A rule set. By default, the one in the settings.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Decide GO, WAIT or PASS from agents' JSON files, and write verdicts.json beside them."""
    from schemas.rules import load_rules
    from schemas.settings import load_settings
    from tasks.synthesis.folder import synthesize_folder

    home = Home.locate()
    rules = load_rules(home, rules_name or load_settings(home).rules)
    written = synthesize_folder(home, folder, rules, code)
    for name in written.ignored:
        warn(f"Ignored {name}: it is not named for chart, flow, material, fundamentals or environment.")
    if outdated := sum(each.get("rules_hash") != rules.hash for each in written.kept):
        warn(f"Kept entries decided by other rules: {outdated}. Run without --code to decide them again.")
    if as_json:
        print_json([each.model_dump(mode="json") for each in written.verdicts])
        return
    rows = [
        (each.code, each.name, each.verdict, each.size, f"{each.weighted_score:.2f}", each.summary)
        for each in written.verdicts
    ]
    print_table(("code", "name", "verdict", "size", "score", "why"), rows)
    say(f"Wrote {written.path}." + (f" Other stocks' entries kept: {len(written.kept)}." if written.kept else ""))
