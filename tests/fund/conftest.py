import pytest

from tests.support.model_server import ModelServer
from tests.support.providers import loopback_only  # noqa: F401


@pytest.fixture
def server():
    with ModelServer() as running:
        yield running
