import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings

from schemas.home import Home

pytest_plugins = [f"tests.support.{name}" for name in ("command", "market", "prefect", "receiver", "shortcuts")]

SHARED = Path(__file__).resolve().parents[2] / "shared"

settings.register_profile("quick", max_examples=50, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

# The developer's own home, keys and servers must never reach a test.
for name in list(os.environ):
    if name.startswith(("SIHWANG_", "OPENAI_", "PREFECT_", "KIS_")) or name.endswith("_API_KEY"):
        del os.environ[name]

# As the command does, and for its reasons.
os.environ |= {"OPENBLAS_NUM_THREADS": "1", "ARROW_DEFAULT_MEMORY_POOL": "system"}
gc.set_threshold(100_000, 20, 50)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file's tests share a worker, and so their fixtures. So do all of the viewer's."""
    for item in items:
        folder = item.path.parent.name
        item.add_marker(pytest.mark.xdist_group(folder if folder == "web" else f"{folder}.{item.path.stem}"))


def pytest_collection_finish():
    gc.freeze()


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
