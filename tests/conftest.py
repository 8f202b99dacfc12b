import os
from pathlib import Path

import pytest
from hypothesis import settings

from schemas.home import Home

pytest_plugins = ["tests.support.command", "tests.support.market", "tests.support.prefect", "tests.support.receiver"]

SHARED = Path(__file__).resolve().parents[2] / "shared"

settings.register_profile("quick", max_examples=50, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

# The developer's own home, keys and servers must never reach a test.
for name in list(os.environ):
    if name.startswith(("SIHWANG_", "OPENAI_", "PREFECT_", "KIS_")) or name.endswith("_API_KEY"):
        del os.environ[name]


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """An empty home, which is also SIHWANG_HOME, in a folder with no `.env`."""
    monkeypatch.setenv("SIHWANG_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    return Home(tmp_path / "home")


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs real market data in ../shared, which cannot be redistributed")
    return SHARED
