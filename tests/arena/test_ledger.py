import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta

import pytest
from typer.testing import CliRunner

from schemas.arena import SUBMISSION_LIMITS, RateLimitError, WrongKeyError
from schemas.errors import BadFileError, UsageError
from schemas.home import Home
from sihwang.cli import app
from tasks.arena.ledger import _hashed, join, owner_of, replace_key, submit
from tasks.arena.seasons import create_season, find_season, remove_season
from warehouse.arena import participants, seasons, submissions
from warehouse.arena_backup import back_up, restore

NOW = datetime(2026, 8, 24, 5, tzinfo=UTC)
MINUTE = timedelta(minutes=1)


def test_position_is_clipped_stamped_and_kept_in_order_when_the_clock_goes_back(home, season, key):
    submit(home, season, key, "btc", 2.5, NOW)
    submit(home, season, key, "BTC-USD", -7, NOW - MINUTE)
    first, second = submissions(home, season)
    assert (first.asset, first.position, first.requested, first.submitted_at) == ("BTC-USD", 1, 2.5, NOW)
    assert second.position == -1


def test_bad_submissions_are_refused_and_leave_no_row(home, season, key):
    for given, asset, position, now, error, complaint in [
        (key, "NVDA", float("nan"), NOW, UsageError, "must be a number"),
        (key, "NVDA", float("inf"), NOW, UsageError, "must be a number"),
        (key, "NVDIA", 1, NOW, UsageError, "Did you mean 'NVDA'"),
        (key + "x", "NVDA", 1, NOW, WrongKeyError, "not valid"),
        (_hashed(key), "NVDA", 1, NOW, WrongKeyError, "not valid"),
        (key, "NVDA", 1, season.closes_at, UsageError, "ended on 2026-12-24"),
    ]:
        with pytest.raises(error, match=complaint):
            submit(home, season, given, asset, position, now)
    assert submissions(home, season) == []


def test_key_is_stored_nowhere_and_its_hash_is_not_published(home, key):
    files = {path: path.read_bytes() for path in home.root.rglob("*") if path.is_file()}
    assert not [path for path, held in files.items() if key.encode() in held]
    with_hash = [path for path, held in files.items() if _hashed(key).encode() in held]
    assert home.private_database in with_hash and not any(home.published in path.parents for path in with_hash)


def test_new_key_ends_the_old_one(home, key):
    assert owner_of(home, replace_key(home, "하나", NOW)) == "하나"
    with pytest.raises(WrongKeyError):
        owner_of(home, key)


def test_taken_or_unprintable_names_are_refused(home):
    join(home, "Ann", "human", NOW)
    for name in ("ann", "ＡＮＮ", "RANDOM", "=cmd()", "a\nb", "", "x" * 33):
        with pytest.raises(UsageError):
            join(home, name, "human", NOW)
    assert [each.name for each in participants(home)] == ["Ann"]


def test_flood_is_refused_for_that_player_only_and_only_for_a_while(home, season, key, monkeypatch):
    monkeypatch.setitem(SUBMISSION_LIMITS, "minute", (MINUTE, 2))
    for position in (0, 0.5):
        submit(home, season, key, "NVDA", position, NOW)
    with pytest.raises(RateLimitError):
        submit(home, season, key, "NVDA", 1, NOW)
    submit(home, season, join(home, "other", "human", NOW), "NVDA", 1, NOW)
    submit(home, season, key, "NVDA", 1, NOW + MINUTE)
    assert len(submissions(home, season)) == 4


def test_submission_killed_before_publishing_is_listed_and_sending_it_again_adds_none(home, season, key, monkeypatch):
    with monkeypatch.context() as killed:
        killed.setattr("warehouse.database.publish", lambda *_: None)
        first = submit(home, season, key, "NVDA", 0.5, NOW)
    assert submissions(home, season) == [first]
    assert submit(home, season, key, "NVDA", 0.5, NOW + MINUTE) == first
    for position in (1, 0.5):
        submit(home, season, key, "NVDA", position, NOW + 2 * MINUTE)
    assert [each.position for each in submissions(home, season)] == [0.5, 1, 0.5]


def test_submissions_at_once_are_all_kept(home, season, key):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: submit(home, season, key, "NVDA", n / 10, NOW), range(4)))
    assert sorted(each.position for each in submissions(home, season)) == [0, 0.1, 0.2, 0.3]


def test_default_season_has_the_published_length_and_fees(home):
    made = create_season(home, "s", None, None, [], NOW)
    assert (made.first, made.last) == (date(2026, 8, 24), date(2026, 12, 23))
    assert {each.symbol: each.fee_pct for each in made.assets} == {
        "NVDA": 0.02,
        "BTC-USD": 0.06,
        "GLD": 0.02,
        "USO": 0.03,
    }
    assert seasons(home) == [made]


def test_bad_seasons_are_refused(home, season):
    for name, last, assets in [
        ("first", None, []),
        ("s", date(2026, 1, 1), []),
        ("s", None, ["CL=F"]),
        ("s", None, ["7203.T"]),
        ("s", None, ["GLD", "gld"]),
        ("s", None, ["GLD:nan"]),
        ("s", None, ["GLD:-1"]),
    ]:
        with pytest.raises(UsageError):
            create_season(home, name, None, last, assets, NOW)


def test_current_season_is_the_running_one_and_never_a_guess(home, season):
    create_season(home, "second", date(2026, 12, 1), date(2027, 3, 1), [], NOW)
    assert [find_season(home, None, NOW + timedelta(days)).name for days in (-9, 0, 900)] == [
        "first",
        "first",
        "second",
    ]
    with pytest.raises(UsageError, match="Several"):
        find_season(home, None, NOW + timedelta(105))


@pytest.fixture
def saved(home, season, key, tmp_path):
    submit(home, season, key, "NVDA", 1 / 3, NOW)
    back_up(home, tmp_path / "arena.backup")
    return tmp_path / "arena.backup"


def test_restored_home_has_the_same_ledger_and_accepts_the_same_key(home, season, key, saved, tmp_path):
    other = Home(tmp_path / "other")
    assert list(restore(other, saved).values()) == [1, 1, 1, 1, 0]
    assert set(restore(other, saved).values()) == {0}
    assert (seasons(other), submissions(other, season)) == ([season], submissions(home, season))
    assert owner_of(other, key) == "하나"


def test_restoring_an_old_backup_keeps_later_positions_and_revives_no_key(home, season, key, saved):
    submit(home, season, replace_key(home, "하나", NOW), "NVDA", -1, NOW + MINUTE)
    restore(home, saved)
    assert back_up(home, saved)["arena_positions"] == 2
    with pytest.raises(WrongKeyError):
        owner_of(home, key)


def test_damaged_or_conflicting_backup_changes_nothing(saved, tmp_path):
    other, damaged = Home(tmp_path / "other"), tmp_path / "damaged"
    for content in (b"", saved.read_bytes()[:-9], saved.read_bytes().replace(b"0.333", b"0.999")):
        damaged.write_bytes(content)
        with pytest.raises(BadFileError, match="damaged"):
            restore(other, damaged)
    join(other, "하나", "human", NOW)
    with pytest.raises(BadFileError, match="disagree about '하나'"):
        restore(other, saved)
    assert seasons(other) == []


def test_empty_ledger_never_overwrites_a_backup(saved, tmp_path):
    before = saved.read_bytes()
    with pytest.raises(BadFileError, match="4 rows that the ledger lacks"):
        back_up(Home(tmp_path / "empty"), saved)
    assert saved.read_bytes() == before


def test_command_line_goes_from_a_new_season_to_a_short_on_the_leaderboard(monkeypatch):
    def run(command):
        return CliRunner().invoke(app, f"arena {command}", catch_exceptions=False).stdout

    assert "BTC-USD (0.06%)" in run("create autumn")
    monkeypatch.setenv("SIHWANG_ARENA_KEY", run("join ann").strip())
    assert run("submit gld -1.5") == "ann holds -1 of GLD (clipped from -1.5) from its next close.\n"
    [board] = json.loads(run("leaderboard GLD --json"))
    assert [(row["position"], row["rank"]) for row in board["standings"] if row["name"] == "ann"] == [(-1, None)]
    assert "Nothing to score yet" in run("leaderboard")
    assert "-1.000  ann" in run("ledger")


def test_a_season_that_has_ended_is_refused_and_one_that_ends_today_is_not(home):
    with pytest.raises(UsageError, match="ended on 2026-08-23"):
        create_season(home, "late", date(2026, 8, 1), date(2026, 8, 23), [], NOW)
    assert [create_season(home, "late", date(2026, 8, 1), NOW.date(), [], NOW)] == seasons(home)


def test_a_removed_season_is_gone_from_the_arena_and_from_a_restored_one(home, season, saved, tmp_path):
    assert "--yes" in str(CliRunner().invoke(app, f"arena remove {season.name}").exception)
    assert seasons(home) == [season]
    remove_season(home, season.name, NOW, with_positions=True)
    assert (seasons(home), len(submissions(home, season))) == ([], 1)
    back_up(home, saved)
    restore(other := Home(tmp_path / "other"), saved)
    assert seasons(other) == []
