"""`sihwang arena`."""

import os
import time
from dataclasses import asdict
from datetime import UTC
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from flows.clock import now
from schemas.errors import UsageError
from schemas.facts import figure
from schemas.home import Home
from sihwang.commands.score import price_session
from sihwang.terminal import FromOption, JsonFlag, OfflineFlag, ToOption, print_json, print_table, say, warn

if TYPE_CHECKING:
    from schemas.arena import Leaderboard, Season

KEY_VARIABLE = "SIHWANG_ARENA_KEY"

app = typer.Typer()
arena = typer.Typer(help="Run a contest of positions, scored against luck.", no_args_is_help=True)
app.add_typer(arena, name="arena")

Name = Annotated[str, typer.Argument(help="Letters, digits, dots, dashes and underscores.")]
SeasonOption = Annotated[str | None, typer.Option("--season", help="By default, the current one.")]


def _season(name: str | None) -> "Season":
    from tasks.arena.seasons import find_season

    return find_season(Home.locate(), name, now())


def _print_seasons(listed: list["Season"]) -> None:
    def assets(season: "Season") -> str:
        fees = ("Korean costs" if each.fee_pct is None else f"{each.fee_pct:g}%" for each in season.assets)
        return ", ".join(f"{each.symbol} ({fee})" for each, fee in zip(season.assets, fees, strict=True))

    rows = [(each.name, each.first, each.last, each.phase(now()), assets(each)) for each in listed]
    print_table(("season", "first day", "last day", "phase", "assets (fee)"), rows)


@arena.command()
def create(
    name: Name,
    first: FromOption = None,
    last: ToOption = None,
    assets: Annotated[
        list[str] | None, typer.Option("--asset", metavar="SYMBOL[:FEE_PCT]", help="Repeat it for each asset.")
    ] = None,
    unchecked: Annotated[bool, typer.Option("--unchecked", help="Take symbols whose prices are not found.")] = False,
    offline: OfflineFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Open a season. By default it runs 122 days from today, on NVDA, BTC-USD, GLD and USO."""
    from tasks.arena.seasons import create_season

    def check(season: "Season") -> None:
        if assets and not unchecked:
            from tasks.arena.refresh import check_symbols

            if unknown := check_symbols(price_session(offline), season):
                warn(f"No prices are at hand to check the spelling of {', '.join(unknown)}.")

    season = create_season(Home.locate(), name, first, last, assets or (), now(), check)
    if as_json:
        print_json(season.model_dump())
    else:
        _print_seasons([season])
        say("Next: `sihwang arena refresh` for prices, and `sihwang arena join NAME` for each player.")


@arena.command()
def remove(
    name: Name,
    yes: Annotated[bool, typer.Option("--yes", help="Even if it has positions.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Take a season out of the arena for good. Its rows stay in the ledger, and its name stays taken."""
    from tasks.arena.seasons import remove_season

    remove_season(Home.locate(), name, now(), with_positions=yes)
    if as_json:
        print_json({"removed": name})
    else:
        say(f"Removed {name}.")


@arena.command("seasons")
def list_seasons(as_json: JsonFlag = False) -> None:
    """List the seasons."""
    from warehouse.arena import seasons

    listed = seasons(Home.locate())
    if as_json:
        print_json([each.model_dump() | {"phase": each.phase(now())} for each in listed])
    elif listed:
        _print_seasons(listed)
    else:
        say("No seasons. Open one with `sihwang arena create NAME`.")


def _print_key(name: str, key: str, as_json: bool) -> None:
    if as_json:
        print_json({"name": name, "key": key})
    else:
        say(key)
        warn(f"This is the key of {name}, for {KEY_VARIABLE}. Only its hash is stored, so keep it now.")


@arena.command()
def join(
    name: Name,
    agent: Annotated[bool, typer.Option("--agent", help="List the player as an agent, not a human.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Add a participant, and print their key once. It serves in every season."""
    from tasks.arena import ledger

    _print_key(name, ledger.join(Home.locate(), name, "agent" if agent else "human", now()), as_json)


@arena.command()
def rekey(name: Name, as_json: JsonFlag = False) -> None:
    """Replace a lost or leaked key. The old one stops working."""
    from tasks.arena import ledger

    _print_key(name, ledger.replace_key(Home.locate(), name, now()), as_json)


@arena.command()
def participants(as_json: JsonFlag = False) -> None:
    """List the participants."""
    from warehouse.arena import participants as joined

    listed = joined(Home.locate())
    if as_json:
        print_json([each.model_dump(mode="json") for each in listed])
    else:
        print_table(("name", "kind", "joined"), [(each.name, each.kind, each.joined_at.date()) for each in listed])


# A short position begins with a dash, and must not be taken for an option.
@arena.command(context_settings={"ignore_unknown_options": True})
def submit(
    asset: Annotated[str, typer.Argument(help="One of the season's assets.")],
    position: Annotated[float, typer.Argument(help="From -1, all short, to 1, all long.")],
    season: SeasonOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Take a position, as the participant whose key is in SIHWANG_ARENA_KEY."""
    from tasks.arena import ledger

    if not (key := os.environ.get(KEY_VARIABLE)):
        raise UsageError(f"Put your key in {KEY_VARIABLE}. `sihwang arena join NAME` issues one.")
    entry = ledger.submit(Home.locate(), _season(season), key, asset, position, now())
    if as_json:
        print_json(entry.model_dump(mode="json"))
    else:
        clipped = "" if entry.position == position else f" (clipped from {position:g})"
        say(f"{entry.participant} holds {entry.position:+g} of {entry.asset}{clipped} from its next close.")


def _refresh_once(season: "Season", offline: bool, as_json: bool) -> bool:
    """Whether every fetch succeeded."""
    from tasks.arena.refresh import refresh

    results = refresh(price_session(offline), season)
    if as_json:
        print_json([asdict(each) for each in results])
    elif results:
        rows = [(each.asset, each.interval, each.last_close_at or "none", each.failure) for each in results]
        print_table(("asset", "bars", "last close", "failure"), rows)
    else:
        say("Nothing to fetch: Korean prices come with `sihwang run` and `sihwang import`.")
    return not any(each.failure for each in results)


@arena.command("refresh")
def refresh_prices(
    season: SeasonOption = None,
    every: Annotated[int | None, typer.Option(min=5, metavar="MINUTES", help="Repeat until stopped.")] = None,
    offline: OfflineFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Fetch the season's hourly and daily prices from Yahoo. A failed fetch leaves the stored ones as they are."""
    # Named once, so that a second season opening cannot stop the loop.
    found = _season(season)
    complete = _refresh_once(found, offline, as_json)
    while every:
        time.sleep(every * 60)
        _refresh_once(found, offline, as_json)
    if not complete:
        raise typer.Exit(1)


def _print_board(board: "Leaderboard") -> None:
    rows = [
        (
            each.rank,
            each.name,
            each.kind,
            figure(each.position),
            figure(each.return_pct),
            figure(each.turnover, ".1f"),
            figure(each.fees_pct, ".2f"),
            figure(each.score, ".2f"),
            {True: "beats luck", False: "within luck", None: ""}[each.beats_luck],
        )
        for each in board.standings
    ]
    through = f", on {board.interval} bars to {board.scored_through:%Y-%m-%d %H:%M} UTC" if board.scored_through else ""
    headings = ("rank", "name", "kind", "position", "return %", "turnover", "fees %", "score", "against luck")
    print_table(headings, rows, f"{board.season}: {board.asset}{through}")
    if line := board.luck_line:
        basis = (
            "on the real path" if line.method == "actual_path" else "for the whole season, a preview from past prices"
        )
        say(f"Luck line: {line.return_pct:+.2f}% {basis}.")
    say("".join(f"{note}\n" for note in board.notes))


@arena.command()
def leaderboard(
    asset: Annotated[str | None, typer.Argument(help="By default, each in turn.")] = None,
    season: SeasonOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Rank each asset's players, beside the baselines and the luck line."""
    from schemas.settings import load_settings
    from tasks.arena import standings
    from warehouse.as_of import History

    home, found = Home.locate(), _season(season)
    view = History(home, load_settings(home).calendar.build()).as_of(now())
    boards = [standings.leaderboard(view, found, each) for each in ([found.asset(asset)] if asset else found.assets)]
    if as_json:
        print_json([board.without_curves() for board in boards])
        return
    for board in boards:
        _print_board(board)


@arena.command("ledger")
def show_ledger(season: SeasonOption = None, as_json: JsonFlag = False) -> None:
    """List every position of a season, oldest first."""
    from warehouse.arena import submissions

    entries = submissions(Home.locate(), _season(season))
    if as_json:
        print_json([each.model_dump(mode="json") for each in entries])
        return
    for each in entries:
        stamp = each.submitted_at.astimezone(UTC)
        say(f"{stamp:%Y-%m-%d %H:%M:%S} UTC  {each.asset:<9}{each.position:+.3f}  {each.participant}")
    say(f"{len(entries):,} positions.")


def _print_counts(verb: str, counts: dict[str, int], as_json: bool) -> None:
    named = {table.rpartition("_")[2]: count for table, count in counts.items()}
    if as_json:
        print_json(named)
    else:
        say(f"{verb} " + ", ".join(f"{name}: {count:,}" for name, count in named.items()) + ".")


@arena.command("backup")
def write_backup(file: Path, as_json: JsonFlag = False) -> None:
    """Copy seasons, participants, key hashes and positions to a file. It never replaces a fuller backup."""
    from warehouse.arena_backup import back_up

    _print_counts("Saved", back_up(Home.locate(), file), as_json)


@arena.command("restore")
def restore_backup(file: Path, as_json: JsonFlag = False) -> None:
    """Add what a backup holds and the ledger lacks. A damaged or conflicting file changes nothing."""
    from warehouse.arena_backup import restore

    _print_counts("Added", restore(Home.locate(), file), as_json)
