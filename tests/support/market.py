"""The generated markets, stored once for all tests. A slot on the small one takes half the time."""

import shutil

import pytest

from schemas.home import Home
from tasks.demo.market import generate
from warehouse.database import ensure_published


def _stored(market, folder):
    market.store(home := Home(folder))
    ensure_published(home)
    return home


@pytest.fixture(scope="session")
def market():
    """Its `tables`, `days`, `user_files`, and `cast`: the code of each role in tasks/demo/stories.py."""
    return generate()


@pytest.fixture(scope="session")
def stored_market(market, tmp_path_factory):
    """A home that holds the market. It is shared, so only read it."""
    return _stored(market, tmp_path_factory.mktemp("market"))


@pytest.fixture
def market_home(stored_market, home):
    """This test's own `home`, which is SIHWANG_HOME, holding a copy of the market."""
    shutil.copytree(stored_market.root, home.root, dirs_exist_ok=True)
    return home


@pytest.fixture(scope="session")
def small_market():
    """With the same stories, and too little history for the odds."""
    return generate(stocks=120, days=90)


@pytest.fixture(scope="session")
def stored_small_market(small_market, tmp_path_factory):
    return _stored(small_market, tmp_path_factory.mktemp("small-market"))


@pytest.fixture
def small_home(stored_small_market, home):
    shutil.copytree(stored_small_market.root, home.root, dirs_exist_ok=True)
    return home
