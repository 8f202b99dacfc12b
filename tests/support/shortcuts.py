"""Slow work that hundreds of tests would repeat, and that a few tests of its own cover."""

import shutil
import ssl
from functools import cache

import pytest

from schemas.home import Home
from tasks.quality import gate
from warehouse import database, mirror, views
from warehouse.files import write_text
from warehouse.lake import write_empty_files


@pytest.fixture(scope="session", autouse=True)
def certificates_are_read_once():
    """Every HTTP client reads them all, and a flow makes five clients. No test's server speaks TLS."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ssl, "create_default_context", cache(ssl.create_default_context))
        yield


@pytest.fixture(scope="session")
def empty_ledger(tmp_path_factory):
    database.ensure_published(home := Home(tmp_path_factory.mktemp("empty-ledger")))
    return home


@pytest.fixture(autouse=True)
def quick_warehouse(request, empty_ledger, monkeypatch):
    """A new home's ledger is a copy, and it gets no database for notebooks, which sihwang's own queries do not use."""

    def connected(home, real=database.connected):
        if not (home.private_database.exists() or home.published.exists() or mirror.has_history(home)):
            shutil.copytree(empty_ledger.published, home.published)
            home.private_database.parent.mkdir(exist_ok=True)
            shutil.copy(empty_ledger.private_database, home.private_database)
        return real(home)

    def note_views(home):
        if not mirror.has_views(home, script := views.script(views.definitions(home))):
            write_empty_files(home)
            write_text(mirror.views_path(home), script)

    if not request.node.get_closest_marker("new_warehouse"):
        monkeypatch.setattr("os.fsync", lambda _: None)
        monkeypatch.setattr(database, "connected", connected)
        monkeypatch.setattr(database, "_define_views", note_views)


@pytest.fixture(scope="session")
def passed_the_gate():
    return {}


@pytest.fixture
def each_batch_is_checked_once(passed_the_gate, monkeypatch):
    """The quality gate takes most of a fetch's time, and many tests store the very same rows."""

    def check(table, rows, calendar, now):
        key = table.name, frozenset(zip(*rows.to_pydict().values(), strict=True)), len(rows)
        if key not in passed_the_gate or now < passed_the_gate[key][0]:
            passed_the_gate[key] = now, gate.check(table, rows, calendar, now)
        return passed_the_gate[key][1]

    monkeypatch.setattr("tasks.quality.store.check", check)
