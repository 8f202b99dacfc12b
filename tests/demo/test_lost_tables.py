"""Unknown is not neutral: with any one table gone, no stock becomes a GO and no GO grows."""

import shutil

import pytest

from schemas.home import Home
from schemas.settings import Keys, LlmSettings
from schemas.slots import Slot
from schemas.tables.korea import BARS, FILINGS, NEWS
from schemas.tracking import Book
from tasks.decisions.analysis import analyse_stocks
from tasks.llm.analyst import Analyst
from tests.support.features import CALENDAR, market_at
from tests.support.lake import forget, put
from warehouse.batches import write_manifest

DAY = -6
"""On which six of the stories are GOs."""


def shares(home, small_market):
    seen = market_at(home, small_market.days[DAY], Slot.EVENING)
    codes = [
        small_market.cast[role] for role in ("stop", "gap_through_stop", "red_flag", "dumped", "target_then_entry")
    ]
    with Analyst(LlmSettings(), Keys(), home.cache) as analyst:
        found = analyse_stocks(seen, codes, analyst, 10**8, seen.view.cutoff, (), {}, Book(), seen.day)
    return [each.shares for each in found]


@pytest.fixture
def troubled(stored_small_market, small_market, tmp_path):
    """Two of the GOs have bad news, each in one table."""
    home, day = Home(shutil.copytree(stored_small_market.root, tmp_path / "home")), small_market.days[DAY]
    at, cast = CALENDAR.closes_at(day), small_market.cast
    filed = {"filed_on": day, "filed_at": at, "receipt_no": "1"}
    put(home, [filed | {"code": cast["stop"], "title": "횡령ㆍ배임혐의발생", "kind": "embezzlement"}], FILINGS)
    title = f"{market_at(home, day).names[cast['red_flag']]}, 횡령 혐의로 압수수색"
    put(home, [{"code": cast["red_flag"], "title": title, "first_seen_at": at, "published_at": at}], NEWS)
    return home


def test_taking_away_any_one_table_makes_no_new_go_and_no_larger_size(troubled, small_market):
    whole = shares(troubled, small_market)
    assert [each > 0 for each in whole] == [False, True, False, True, True]
    for table in small_market.tables.keys() - {BARS}:
        before = forget(troubled, table.name)
        assert all(less <= more for less, more in zip(shares(troubled, small_market), whole, strict=True)), table.name
        write_manifest(troubled, before)
