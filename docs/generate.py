"""Write the pages under docs/reference from the code: uv run python docs/generate.py. A test keeps them current."""

import json
from collections.abc import Iterable, Iterator
from enum import EnumType
from inspect import cleandoc
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, get_args

import typer
from pydantic import BaseModel

from schemas.home import Home
from schemas.rules import RuleSet
from schemas.settings import Keys, Settings
from schemas.tables import TABLES
from sihwang.cli import app
from tasks.doctor.probes import feeds
from tasks.sources.services import SERVICES
from warehouse import readers, views

FOLDER = Path(__file__).parent / "reference"
NOTICE = "Generated from the code by `uv run python docs/generate.py`."
OTHER_VARIABLES = (
    ("`SIHWANG_HOME`", "The home. By default the platform's user data folder."),
    ("`SIHWANG_DEBUG`", "Show a traceback in place of the one-line error."),
    ("`SIHWANG_ARENA_KEY`", "A participant's key, for `arena submit` and `mcp` over stdio."),
    ("`SIHWANG_MCP_TOKEN`", "The token that `mcp --http` asks for away from loopback."),
    ("`PREFECT_API_URL`", "A Prefect server to use in place of a private one."),
)


def table(headings: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    def line(cells: Iterable[object]) -> str:
        return "| " + " | ".join(" ".join(str(cell or "").split()).replace("|", "\\|") for cell in cells) + " |"

    headings = list(headings)
    return "\n".join([line(headings), "|" + "---|" * len(headings), *map(line, rows)])


def parameter_row(parameter: Any) -> tuple[str, str]:
    is_option = parameter.param_type_name == "option"
    name = "/".join(parameter.opts) if is_option else parameter.metavar or parameter.name.upper()
    annotation = parameter.type_descriptor.annotation
    choices = next((kind for kind in (annotation, *get_args(annotation)) if isinstance(kind, EnumType)), ())
    notes = [
        parameter.help,
        choices and f"One of: {', '.join(choices)}.",
        parameter.default not in (None, False, "") and f"Default: {parameter.default}.",
    ]
    return f"`{name}`", " ".join(filter(None, notes))


def commands(command: Any, name: str) -> Iterator[str]:
    if not command.hidden:
        yield f"## `{name}`"
        yield " ".join((command.help or "").split())
        if shown := [each for each in command.params if not getattr(each, "hidden", False)]:
            yield table(("Parameter", "Meaning"), map(parameter_row, shown))
        for child, each in getattr(command, "commands", {}).items():
            yield from commands(each, f"{name} {child}")


def fields(model: BaseModel, prefix: str = "") -> Iterator[tuple[str, str, str]]:
    for name, field in type(model).model_fields.items():
        value = getattr(model, name)
        if isinstance(value, BaseModel):
            yield from fields(value, f"{prefix}{name}.")
        elif isinstance(value, dict) and value:
            yield (
                f"`{prefix}{name}`",
                f"{len(value)} entries, which `sihwang rules new` writes out",
                field.description or "",
            )
        else:
            default = "unset" if value is None else f"`{json.dumps(value, ensure_ascii=False)}`"
            yield f"`{prefix}{name}`", default, field.description or ""


def cli_page() -> Iterator[str]:
    yield "# Commands"
    yield NOTICE
    yield (
        "Exit codes: 0 done, or the market was closed; 1 failed; 2 wrong usage; "
        "3 done in part, such as a PARTIAL report."
    )
    yield from commands(typer.main.get_command(app), "sihwang")


def settings_page() -> Iterator[str]:
    yield "# Settings"
    yield NOTICE
    yield (
        "Settings come from `sihwang.toml` in the home, then `.env` in the home and in the working folder, then the "
        "environment; the later wins. `llm.model` is `SIHWANG_LLM__MODEL` in the environment. `sihwang init` writes "
        "a commented file."
    )
    yield table(("Setting", "Default", "Meaning"), fields(Settings.model_construct()))
    yield "## Keys and other variables"
    keys = [(f"`{name.upper()}`", field.description) for name, field in Keys.model_fields.items()]
    yield table(("Variable", "Meaning"), [*keys, *OTHER_VARIABLES])


def rules_page() -> Iterator[str]:
    yield "# Rule sets"
    yield NOTICE
    yield (
        "`sihwang rules new NAME` writes a file in which to change any of these, and the setting `rules` chooses it. "
        "Days are trading days, and thresholds are inclusive. The [glossary](../glossary.md) has the terms."
    )
    for name, section in RuleSet():
        if isinstance(section, BaseModel):
            yield f"## `{name}`"
            yield cleandoc(type(section).__doc__ or "")
            yield table(("Rule", "Default", "Meaning"), fields(section))


def feeds_page() -> Iterator[str]:
    yield "# Services and feeds"
    yield NOTICE
    services = [
        (f"`{each.name}`", ", ".join(each.hosts), ", ".join(f"`{key.upper()}`" for key in each.keys), each.per_second)
        for each in SERVICES.values()
    ]
    yield table(("Service", "Hosts", "Needs", "Requests a second"), services)
    yield "A feed is one thing that a run needs. What one route does not deliver is asked of the next."
    rows = [(each.name, ", ".join(route.label for route in each.routes), each.without) for each in feeds()]
    yield table(("Feed", "Routes, in order", "If none answers"), rows)


def tables_page() -> Iterator[str]:
    yield "# Tables and views"
    yield NOTICE
    yield (
        "Each table can be imported from a file with these columns, and is a SQL view of the same name. The view "
        "holds the latest version of each row, and adds `available_at`, `fetched_at`, `batch`, `source` and "
        "`provisional`. A row is knowable as its table says, or from its fetch if that came first. A correction is "
        "knowable from its fetch."
    )
    for each in TABLES.values():
        yield f"## `{each.name}`"
        yield f"{each.meaning} Key: {', '.join(each.key)}. Knowable: {each.knowable.meaning}."
        rows = [
            (
                f"`{column.name}`",
                column.kind,
                "" if column.nullable else "yes",
                ": ".join(filter(None, (column.meaning, ", ".join(column.choices)))),
            )
            for column in each.columns
        ]
        yield table(("Column", "Type", "Required", "Meaning"), rows)
        if each.row_rules:
            yield f"Every row must meet: {'; '.join(rule.meaning for rule in each.row_rules)}."
    yield "## Views of results"
    yield "A view named `all_*` holds every revision. Its namesake without the prefix holds the current one."
    with TemporaryDirectory() as folder:
        home = Home(Path(folder))
        described = {row["name"]: row["column_names"] for row in readers.query(home, "SHOW ALL TABLES")}
        names = sorted(views.definitions(home).keys() - TABLES.keys())
    yield table(("View", "Columns"), [(f"`{name}`", ", ".join(described[name])) for name in names])


def pages() -> dict[Path, str]:
    made = {"cli": cli_page(), "settings": settings_page(), "tables": tables_page()}
    made |= {"rules": rules_page(), "feeds": feeds_page()}
    return {FOLDER / f"{name}.md": "\n\n".join(filter(None, parts)) + "\n" for name, parts in made.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_bytes(text.encode())
