"""The `sihwang` command."""

import atexit
import gc
import io
import os
import signal
import sys
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from schemas.errors import SihwangError, cause_of
from sihwang.terminal import say, warn

# In the order in which --help lists them.
COMMAND_MODULES = (
    *(
        "demo",
        "init",
        "doctor",
        "importing",
        "run",
        "backfill",
        "stocks",
        "odds",
        "study",
        "status",
        "sql",
        "web",
        "user_files",
        "rules",
    ),
    *("synthesize", "schedule", "notify", "deploy", "score", "review", "fund", "arena", "mcp", "rows", "backups"),
)
app = typer.Typer(
    help="A daily research desk for the Korean stock market. Research, not investment advice.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        say(f"sihwang {version('sihwang')}")
        raise typer.Exit


@app.callback()
def options(
    home: Annotated[Path | None, typer.Option(metavar="DIR", help="Use this home, in place of SIHWANG_HOME.")] = None,
    _version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the release.")] = False,
) -> None:
    if home:
        os.environ["SIHWANG_HOME"] = str(home.resolve())


for module in COMMAND_MODULES:
    app.add_typer(import_module(f"sihwang.commands.{module}").app)


def main() -> None:
    if sys.getfilesystemencoding() == "ascii" and os.environ.get("PYTHONUTF8") != "1":
        # In a C locale Python cannot hand a Korean path to Arrow or DuckDB, and only a new start changes that.
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], os.environ | {"PYTHONUTF8": "1"})
    # Imports and a run's features make many long-lived objects, which the collector would scan again and again.
    gc.set_threshold(1_000_000, 10, 10)
    atexit.register(gc.freeze)
    # Our matrices are small, and idle BLAS threads would spin after each.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if sys.platform == "linux":  # What Arrow frees is then there for NumPy, which saves a sixth of a run's memory.
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # A pipe on Windows, or a C locale, would otherwise refuse Korean.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        app(prog_name="sihwang")
    except SystemExit as ended:
        if ended.code == 128 + signal.SIGINT:  # Typer's answer to Ctrl-C.
            warn("Interrupted. Nothing stored is lost: run the same command again to finish.")
        raise
    except Exception as error:
        if os.environ.get("SIHWANG_DEBUG"):
            raise
        hint = "" if isinstance(error, SihwangError | OSError) else "\nRun it again with SIHWANG_DEBUG=1 to see where."
        if isinstance(error, PermissionError):
            hint = "\nGive yourself access to that path, or choose another home with SIHWANG_HOME."
        warn(f"Error: {cause_of(error)}{hint}")
        sys.exit(error.exit_code if isinstance(error, SihwangError) else 1)
