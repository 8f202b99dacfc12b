"""One real Prefect server for all the tests that run a flow."""

import os
import sqlite3
from contextlib import closing
from copy import deepcopy

import pytest

from flows.server.client import client_settings
from flows.server.settings import client_variables, prefect_folder
from flows.server.starting import own_server
from schemas.home import Home


def _read_logging_once(patch):
    """Once for each set of variables. It takes a tenth of a second, and every test here changes them twice."""
    from prefect.logging import configuration

    known = {}

    def load(path, real=configuration.load_logging_config):
        key = path, frozenset(each for each in os.environ.items() if each[0].startswith("PREFECT_"))
        return deepcopy(known.get(key) or known.setdefault(key, real(path)))

    patch.setattr(configuration, "load_logging_config", load)


@pytest.fixture(scope="session")
def running_prefect(tmp_path_factory):
    """Its home and address. It sets no variable, so tests that do not ask for it never see it."""
    home = Home(tmp_path_factory.mktemp("prefect"))
    with own_server(home) as server, pytest.MonkeyPatch.context() as patch:
        _read_logging_once(patch)
        server.wait()
        yield home, server.url


@pytest.fixture
def prefect_url(running_prefect):
    """The server's address, exported as PREFECT_API_URL to this test and its subprocesses."""
    home, url = running_prefect
    with client_settings(client_variables(home, url), isolated=True):
        yield url


@pytest.fixture
def migrated_prefect(home, running_prefect):
    """Gives `home` an empty Prefect database, which a server of its own then need not migrate."""
    prefect_folder(home).mkdir(parents=True)
    with (
        closing(sqlite3.connect(prefect_folder(running_prefect[0]) / "prefect.db")) as source,
        closing(sqlite3.connect(prefect_folder(home) / "prefect.db")) as copy,
    ):
        source.backup(copy)
        copy.executescript(
            "pragma foreign_keys = on; delete from flow_run; delete from task_run; delete from deployment;"
        )
