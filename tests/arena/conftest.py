from datetime import UTC, date, datetime

import pytest

from tasks.arena.ledger import join
from tasks.arena.seasons import create_season

BEFORE = datetime(2026, 8, 20, tzinfo=UTC)


@pytest.fixture
def season(home):
    return create_season(home, "first", date(2026, 8, 24), date(2026, 12, 24), ["BTC-USD", "NVDA:0"], BEFORE)


@pytest.fixture
def key(home):
    return join(home, "하나", "agent", BEFORE)
