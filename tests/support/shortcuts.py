"""Slow work that hundreds of tests would repeat, and that a few tests of its own cover."""

import pytest

from tasks.quality import gate
from warehouse import database, mirror, views
from warehouse.files import write_text
from warehouse.lake import write_empty_files


@pytest.fixture(autouse=True)
def no_database_for_notebooks(request, monkeypatch):
    """It is most of the cost of a new home. sihwang's own queries define the same views for themselves."""

    def note_views(home):
        if not mirror.has_views(home, script := views.script(views.definitions(home))):
            write_empty_files(home)
            write_text(mirror.views_path(home), script)

    if not request.node.get_closest_marker("new_warehouse"):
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
