"""A home for the demo: the generated market, a user's book, and an arena season."""

import shutil
from datetime import timedelta

from schemas.calendar import in_seoul
from schemas.errors import UsageError
from schemas.home import Home
from tasks.arena import ledger, seasons
from tasks.demo.market import DemoMarket
from tasks.user_files import editing
from tasks.user_files.stocks import Stocks
from warehouse.database import ensure_published
from warehouse.files import write_text

_MARKER = "DEMO"
_NOTICE = "A generated market with fictional names."
_KEPT = ("prefect", "locks")
_SEASON_DAYS = 60
_PLAYERS = {"always-long": (1.0,), "switcher": (0.5, -1.0, 1.0)}


def clear(home: Home) -> None:
    """Only a folder that a demo made is ever emptied."""
    marker = home.root / _MARKER
    # The name alone proves nothing: on Windows and macOS anything called demo answers to it.
    is_demo = marker.is_file() and marker.read_bytes().startswith(_NOTICE.encode())
    if not is_demo and home.root.exists() and any(home.root.iterdir()):
        raise UsageError(f"{home.root} is not empty, and no demo made it. Give --home a new folder.")
    write_text(marker, f"{_NOTICE} `sihwang demo` replaces everything in this folder.\n")
    for path in home.root.iterdir():
        if path.name not in (_MARKER, *_KEPT):
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()


def furnish(home: Home, market: DemoMarket) -> None:
    # No command on this home should ever mix real data into the generated market.
    write_text(home.settings_file, "offline = true\n")
    market.store(home)
    ensure_published(home)
    stocks = Stocks(home)
    for holding in market.user_files.holdings:
        editing.add_holding(stocks, holding.code, holding.model_dump(exclude={"code"}))
    editing.watch(stocks, market.user_files.watchlist)


def play_a_season(home: Home, market: DemoMarket) -> None:
    opening = in_seoul(market.days[-_SEASON_DAYS], 12)
    season = seasons.create_season(home, "demo", opening.date(), market.days[-1], (), opening)
    keys = {name: ledger.join(home, name, "agent", opening) for name in _PLAYERS}
    moves = sorted((turn, name, position) for name, plan in _PLAYERS.items() for turn, position in enumerate(plan))
    for turn, name, position in moves:
        for asset in season.assets[:2]:
            ledger.submit(home, season, keys[name], asset.symbol, position, opening + timedelta(weeks=4 * turn))
