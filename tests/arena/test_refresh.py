import json
from datetime import UTC, date, datetime, timedelta

import pyarrow as pa
import pytest
from typer.testing import CliRunner

from schemas.calendar import US_CALENDAR, Calendar
from schemas.errors import UsageError
from schemas.settings import Keys, Settings
from schemas.tables.abroad import GLOBAL_PRICES
from sihwang.cli import app
from tasks.arena.refresh import refresh
from tasks.arena.seasons import create_season
from tasks.arena.standings import leaderboard
from tasks.scoring.prices import PriceError, hourly_prices
from tasks.sources.adapters import yahoo
from tasks.sources.plans import abroad, funds
from tasks.sources.reading import rows_of
from tasks.sources.session import Session
from tasks.sources.web import SourceError
from tests.support.prices import put_daily, view_at
from tests.support.providers import Providers, loopback_only  # noqa: F401
from warehouse.arena import seasons

FIRST_BAR = datetime(2026, 8, 24, 13, 30, tzinfo=UTC)
EVENING = datetime(2026, 8, 24, 23, tzinfo=UTC)


class Feed:
    """Stands in for the Yahoo adapter: seven hours of one day, and a flat daily history up to that day."""

    def __init__(self):
        self.closes, self.skipped, self.blocked, self.asked = [100.0 + n for n in range(7)], 0, False, []

    def hourly_bars(self, session, symbol, first, last):
        if self.blocked:
            raise SourceError("blocked")
        bars = [yahoo.HourlyBar(symbol, FIRST_BAR + timedelta(hours=n), *[c] * 4, 1) for n, c in enumerate(self.closes)]
        return bars[self.skipped :]

    def daily_prices(self, session, symbol, first, last):
        self.asked.append(symbol)
        if self.blocked:
            raise SourceError("blocked")
        days = US_CALENDAR.days(first, min(last, FIRST_BAR.date()))
        return rows_of(GLOBAL_PRICES, [{"date": day, "symbol": symbol, "close": 106.0} for day in days])


@pytest.fixture
def feed(monkeypatch):
    feed = Feed()
    monkeypatch.setitem(vars(funds.HOURLY_BARS.routes[0]), "fetch", feed.hourly_bars)
    monkeypatch.setitem(vars(abroad.PRICES.routes[0]), "fetch", feed.daily_prices)
    return feed


@pytest.fixture
def season(home):
    return create_season(home, "s", date(2026, 8, 24), None, ["NVDA:0", "005930"], EVENING)


def refreshed(home, season, now=EVENING, **settings):
    results = refresh(Session.open(home, Settings(**settings), Keys(), Calendar(), lambda: now), season)
    return {each.interval: each for each in results}


def test_fetched_bars_are_scored_and_the_last_one_ends_at_the_close(home, season, feed):
    results = refreshed(home, season)
    assert results["1h"].last_close_at == results["1d"].last_close_at == datetime(2026, 8, 24, 20, tzinfo=UTC)
    board = leaderboard(view_at(home, EVENING), season, season.assets[0])
    returns = {each.name: each.return_pct for each in board.standings}
    assert (board.interval, returns["buy_and_hold"], returns["volatility_target"]) == ("1h", *[pytest.approx(6)] * 2)


@pytest.mark.parametrize(
    ("fault", "complaint"),
    [
        ({"blocked": True}, "blocked"),
        ({"closes": []}, "no rows"),
        ({"closes": [10.0] * 3}, "cover less"),
        ({"closes": [10.0] * 7, "skipped": 4}, "cover less"),
        ({"closes": [0.0] * 7}, "quarantined"),
    ],
)
def test_failed_or_partial_fetch_leaves_the_stored_bars(home, season, feed, fault, complaint):
    refreshed(home, season)
    vars(feed).update(fault)
    assert complaint in refreshed(home, season, EVENING + timedelta(hours=1))["1h"].failure
    assert hourly_prices(view_at(home), "NVDA").close.tolist() == list(range(100, 107))


def test_split_rewrites_the_whole_history_and_is_no_return(home, season, feed):
    refreshed(home, season)
    feed.closes = [each / 10 for each in feed.closes]
    refreshed(home, season, EVENING + timedelta(hours=1))
    assert hourly_prices(view_at(home), "NVDA").close.tolist() == feed.closes


def test_refresh_through_yfinance_scores_on_hourly_bars_and_survives_a_block(home, season):
    days = US_CALENDAR.days(date(2025, 6, 2), date(2026, 8, 25))
    closes = [100.0] * (len(days) - 1) + [110.0]
    prices = dict.fromkeys(("open", "high", "low", "close"), closes)
    served = pa.table({"date": days, "symbol": ["NVDA"] * len(days), "volume": [1] * len(days), **prices})
    now = EVENING + timedelta(days=1)
    with Providers({"global_prices": served}, now) as providers:
        results = refreshed(home, season, now, sources=providers.source_settings())
        assert [each.failure for each in results.values()] == [None, None]
        providers.faults["yahoo"] = "blocked"
        assert "Yahoo gave no" in refreshed(home, season, now, sources=providers.source_settings())["1h"].failure
    board = leaderboard(view_at(home, now), season, season.assets[0])
    returns = {each.name: each.return_pct for each in board.standings}
    assert (board.interval, len(board.times), returns["buy_and_hold"]) == ("1h", 14, pytest.approx(10))


def test_offline_refresh_asks_nobody(home, season, feed):
    with pytest.raises(UsageError, match="switched off"):
        refreshed(home, season, offline=True)
    assert feed.asked == []


def test_score_rules_fetches_a_missing_symbol_once_with_its_warm_up_and_never_offline(feed):
    command = "score rules ABC --from 2025-03-03 --to 2025-06-02 --json"
    assert isinstance(CliRunner().invoke(app, f"{command} --offline").exception, PriceError)
    assert isinstance(CliRunner().invoke(app, command, env={"SIHWANG_OFFLINE": "1"}).exception, PriceError)
    assert feed.asked == []
    for _ in range(2):
        assert {row["note"] for row in json.loads(CliRunner().invoke(app, command).stdout)} == {None}
    assert feed.asked == ["ABC"]


def test_score_rules_never_replaces_imported_prices(home, feed):
    put_daily(home, "ABC", [date(2025, 3, 3), date(2025, 3, 4)], [1, 2])
    assert (CliRunner().invoke(app, "score rules ABC").exit_code, feed.asked) == (0, [])


def test_score_rules_names_the_cause_of_a_failed_fetch(feed):
    feed.blocked = True
    result = CliRunner().invoke(app, "score rules ABC --from 2025-03-03 --to 2025-06-02")
    assert (result.exit_code, result.stderr) == (1, "Yahoo gave no daily prices for ABC: blocked.\n")


def test_a_symbol_without_prices_opens_no_season_unless_the_organiser_insists(home, feed, monkeypatch):
    monkeypatch.setattr("sihwang.commands.score.now", lambda: EVENING)

    def create(words):
        return CliRunner().invoke(app, f"arena create {words}")

    assert create("a --asset AAPL").exit_code == 0
    feed.blocked = True
    assert "Did you mean 'AAPL'?" in str(create("b --asset APPL").exception)
    assert "Did you mean 'NVDA'?" in str(create("b --asset NVDIA --offline").exception)
    assert "check the spelling of MSFT" in create("c --asset MSFT --offline").stderr
    assert create("d --asset APPL --unchecked").exit_code == 0
    assert [each.name for each in seasons(home)] == ["a", "c", "d"]


def test_a_code_that_the_stored_market_lacks_opens_no_season(market, market_home):
    assert CliRunner().invoke(app, f"arena create a --offline --asset {market.cast['held']}").exit_code == 0
    assert "no stock 999999" in str(CliRunner().invoke(app, "arena create b --offline --asset 999999").exception)
