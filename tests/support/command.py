"""The command line, run in this process."""

import sys

import pytest


@pytest.fixture
def sihwang(monkeypatch, capsys):
    """Runs a command, and returns its exit code, stdout and stderr."""
    from sihwang.cli import main

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["sihwang", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    return run
