"""A home that 0.1.0 wrote, from its generated market: holdings, two funds, an arena season, replays of 05-12 and 05-13,
and live runs of 05-14. Its lake also holds 05-15."""

import json
from datetime import date

import duckdb
import pytest

from schemas.calendar import in_seoul
from schemas.slots import Slot
from schemas.tables.korea import NEWS
from tests.support.lake import put
from tests.survival.damage import unpack_old_home
from warehouse.readers import query

VERDICTS = "SELECT date, slot, code, verdict, size, buy_limit, sl FROM verdicts ORDER BY ALL"


@pytest.fixture
def old_home(home):
    return unpack_old_home(home.root.parent)


def published_counts(home):
    tables = (home.root / "warehouse" / "published").glob("*/")
    return {each.name: duckdb.read_parquet(str(each / "*.parquet"), union_by_name=True).shape[0] for each in tables}


def test_it_opens_whole(old_home, sihwang):
    before, report = published_counts(old_home), old_home.report(date(2026, 5, 14), Slot.EVENING).read_text("utf-8")
    for arguments, shown in {
        ("status", "--date", "2026-05-14"): "live",
        ("holdings", "list"): "68,000",
        ("fund", "compare"): "allocator",
        ("arena", "leaderboard"): "switcher",
        ("score",): "luck",
        ("report", "evening", "--date", "2026-05-14"): report.splitlines()[0],
    }.items():
        code, printed, error = sihwang(*arguments)
        assert code == 0 and shown in printed, (arguments, printed, error)
    assert published_counts(old_home).items() >= before.items() and before["all_runs"] == 9


@pytest.mark.soak
def test_a_unit_is_run_again_and_the_next_day_follows_on(old_home, command, set_time):
    as_published = "FROM all_verdicts WHERE revision = 1 ORDER BY date, slot, code"
    verdicts = query(old_home, as_published)
    set_time(in_seoul(date(2026, 5, 15), 7, 35))
    again = json.loads(command("rerun", "post-market", "--date", "2026-05-13", "--unit", "4", "--json"))
    assert (again["revision"], again["status"]) == (2, "OK") and again["verdicts"]["GO"]
    assert verdicts and query(old_home, as_published) == verdicts

    last_evening = "date = '2026-05-14' AND slot = 'evening'"
    waiting = query(old_home, f"SELECT code FROM verdicts WHERE {last_evening} AND verdict = 'WAIT'")
    for slot, hour in (("morning", 7), ("post-market", 16)):
        set_time(in_seoul(date(2026, 5, 15), hour, 35))
        ran = json.loads(command("run", slot, "--json"))
        assert (ran["date"], ran["status"], ran["live"]) == ("2026-05-15", "OK", True)
    followed = query(old_home, "SELECT code FROM verdicts WHERE date = '2026-05-15' AND slot = 'morning'")
    assert waiting and all(each in followed for each in waiting)
    assert query(old_home, "FROM grades WHERE date = '2026-05-15' AND prediction_live")


def test_its_headlines_stand_beside_new_ones_that_have_a_snippet(old_home):
    [before] = query(old_home, "SELECT count(*) AS stories, count(summary) AS snippets FROM news")
    story = {"first_seen_at": in_seoul(date(2026, 5, 15), 9), "code": "100010", "title": "수주", "summary": "수주했다."}
    put(old_home, [story], NEWS)
    [after] = query(old_home, "SELECT count(*) AS stories, count(summary) AS snippets FROM news")
    assert before["stories"] and after == {"stories": before["stories"] + 1, "snippets": 1}
