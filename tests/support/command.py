"""The command line, run in this process."""

import sys
from datetime import datetime

import pytest
from typer.testing import CliRunner

from flows import clock
from sihwang.cli import app, main


@pytest.fixture
def sihwang(monkeypatch, capsys):
    """Runs a command, and returns its exit code, stdout and stderr."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["sihwang", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    return run


def stopped(moment):
    return type("Stopped", (datetime,), {"now": lambda _: moment})


@pytest.fixture
def set_time(monkeypatch):
    """Stops the clock, however a module imported it."""

    def set_time(moment):
        monkeypatch.setattr(clock, "datetime", stopped(moment))

    return set_time


@pytest.fixture
def command(prefect_url):
    """The real command in this process, which has its libraries loaded. Gives its output, or the error's."""

    def command(*arguments, expect=0):
        done = CliRunner().invoke(app, [str(each) for each in arguments])
        code = getattr(done.exception, "exit_code", done.exit_code)
        assert code == expect, done.output + repr(done.exception)
        return str(done.exception) if isinstance(done.exception, Exception) else done.stdout

    return command
