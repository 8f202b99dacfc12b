import shutil
from functools import partial

import pytest

from schemas.calendar import in_seoul
from schemas.home import Home
from schemas.tables import TABLES
from tasks.quality.conform import conform
from tasks.sources.session import Session
from tests.sources.helpers import YESTERDAY, served_rows
from tests.support import providers_market
from tests.support.providers import ROUTES, Providers, keys, loopback_only  # noqa: F401
from tests.support.providers_data import CALENDAR
from tests.support.providers_market import DAY
from warehouse import lake


@pytest.fixture(autouse=True)
def quick_gate(each_batch_is_checked_once):
    pass


@pytest.fixture(scope="session")
def tables():
    return providers_market.tables()


@pytest.fixture(scope="session")
def server(tables):
    with Providers(tables, in_seoul(DAY)) as providers:
        yield providers


@pytest.fixture
def providers(server):
    """At 16:05 on DAY, when the after-market has begun."""
    server.now, server.faults = in_seoul(DAY, 16, 5), {}
    server.requests.clear()
    yield server
    errors, server.errors = server.errors, []
    assert not errors


@pytest.fixture
def connect(home, providers):
    """Opens a run's session, with keys for the sources named and any changes to the source settings."""

    def connect(*keyed, day=DAY, **changes):
        return Session.open(home, providers.settings(**changes), keys(*keyed), CALENDAR, providers.clock).step(day)

    return connect


@pytest.fixture(scope="session")
def yesterdays_lake(tables, tmp_path_factory):
    home, fetched_at = Home(tmp_path_factory.mktemp("yesterday")), in_seoul(YESTERDAY, 21)
    append = partial(lake.append, home, source="import", fetched_at=fetched_at, calendar=CALENDAR)
    for name, last in {"bars": YESTERDAY, "companies": YESTERDAY, "stock_flows": CALENDAR.shift(DAY, -2)}.items():
        append(TABLES[name], conform(TABLES[name], served_rows(tables, name, last)))
    for name in ("indices", "market_flows", "futures_basis", "program_trading"):
        append(TABLES[name], conform(TABLES[name], served_rows(tables, name, CALENDAR.shift(DAY, -2))))
    return home


@pytest.fixture
def used_home(yesterdays_lake, home):
    """With final bars up to yesterday, and the other daily tables up to the day before."""
    shutil.copytree(yesterdays_lake.root, home.root, dirs_exist_ok=True)
    return home


@pytest.fixture
def serve(monkeypatch):
    """Puts an answer of the test's own before the providers' routes."""
    return lambda pattern, answer: monkeypatch.setattr(
        "tests.support.providers.ROUTES", [("own", pattern, answer), *ROUTES]
    )
