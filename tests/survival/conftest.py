import shutil

import pytest

from schemas.home import Home
from tasks.demo.market import generate


@pytest.fixture(scope="session")
def small_market():
    return generate(stocks=120, days=90)


@pytest.fixture(scope="session")
def stored_small_market(small_market, tmp_path_factory):
    """Shared, so only read it."""
    home = Home(tmp_path_factory.mktemp("small-market"))
    small_market.store(home)
    return home


@pytest.fixture
def small_home(stored_small_market, home):
    shutil.copytree(stored_small_market.root, home.root)
    return home
