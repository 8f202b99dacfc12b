"""Seasons. Once created, one never changes, so nobody's rules move under them."""

from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime, timedelta

from pydantic import ValidationError

from schemas.arena import DEFAULT_ASSETS, DEFAULT_DAYS, Season
from schemas.errors import UsageError, first_problem, suggestion
from schemas.home import Home
from tasks.scoring.prices import tidy_symbol, usual_fee_pct
from warehouse.arena import add_removal, add_season, seasons, submissions
from warehouse.database import opened


def _asset(given: str) -> dict[str, object]:
    name, _, fee_pct = given.partition(":")
    symbol = tidy_symbol(name)
    return {"symbol": symbol, "fee_pct": fee_pct.removesuffix("%") or usual_fee_pct(symbol)}


def create_season(
    home: Home,
    name: str,
    first: date | None,
    last: date | None,
    assets: Sequence[str],
    now: datetime,
    check: Callable[[Season], None] = lambda _: None,
) -> Season:
    """An asset is SYMBOL or SYMBOL:FEE_PCT. By default: from today, for 122 days, on the four usual assets.

    `check` may refuse the season before it is stored.
    """
    today = now.astimezone(UTC).date()
    first = first or today
    last = last or first + min(timedelta(days=DEFAULT_DAYS - 1), date.max - first)
    given = {"name": name, "first": first, "last": last, "assets": [_asset(each) for each in assets or DEFAULT_ASSETS]}
    try:
        season = Season.model_validate(given)
    except ValidationError as error:
        raise UsageError(f"Bad season: {first_problem(error)}.") from None
    if season.phase(now) == "finished":
        raise UsageError(f"That season would have ended on {season.last}, so nobody could play. Give a later --to.")
    check(season)
    with opened(home) as database:
        if not add_season(database, season, today):
            raise UsageError(f"There is already a season {name!r}, or there was. Choose another name.")
    return season


def remove_season(home: Home, name: str, now: datetime, *, with_positions: bool = False) -> None:
    """It is no longer listed, played or scored. The ledger keeps its rows, and so its name."""
    season = find_season(home, name, now)
    if (count := len(submissions(home, season))) and not with_positions:
        raise UsageError(f"{name} has positions ({count:,}), and removing it cannot be undone. To go on, add --yes.")
    with opened(home) as database:
        add_removal(database, season.name, now.astimezone(UTC).date())


def find_season(home: Home, name: str | None, now: datetime) -> Season:
    """With no name: the one that is running, else the next to open, else the last to have closed."""
    known = {season.name: season for season in seasons(home)}
    if not known:
        raise UsageError("There is no season yet. The organiser opens one with `sihwang arena create NAME`.")
    if name is not None:
        if name not in known:
            hint = suggestion(name[:40], known)
            raise UsageError(f"There is no season {name[:40]!r}.{hint} Choose from: {', '.join(known)}.")
        return known[name]
    running = [season for season in known.values() if season.phase(now) == "running"]
    if len(running) > 1:
        raise UsageError(f"Several seasons are running. Name one: {', '.join(season.name for season in running)}.")
    upcoming = [season for season in known.values() if season.phase(now) == "upcoming"]
    return next(iter(running + upcoming), max(known.values(), key=lambda season: season.last))
