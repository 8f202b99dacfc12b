"""`sihwang holdings` and `sihwang watchlist`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from flows.clock import now
from schemas.errors import UsageError
from schemas.home import Home
from schemas.stands import Stands
from sihwang.commands.importing import EncodingOption
from sihwang.terminal import JsonFlag, print_json, print_table, say, warn

if TYPE_CHECKING:
    from schemas.user_files import Side, UnusedLine

app = typer.Typer()
holdings = typer.Typer(help="The stocks that you own, kept in holdings.csv.", no_args_is_help=True)
watchlist = typer.Typer(help="Stocks to analyse every day, kept in watchlist.csv.", no_args_is_help=True)
app.add_typer(holdings, name="holdings")
app.add_typer(watchlist, name="watchlist")

StocksArgument = Annotated[list[str], typer.Argument(metavar="STOCK...", help="Codes or names.")]
StockArgument = Annotated[str, typer.Argument(help="A code or a name.")]
QuantityArgument = Annotated[str, typer.Argument(help="Shares.")]
PriceArgument = Annotated[str, typer.Argument(help="Of one share, in won.")]
StopOption = Annotated[str | None, typer.Option(metavar="WON", help="Your stop price.")]
TargetOption = Annotated[str | None, typer.Option(metavar="WON", help="Your target price.")]
OnOption = Annotated[
    str | None, typer.Option(metavar="D", help="The day of the trade. By default the last trading day.")
]
TradeForceFlag = Annotated[
    bool, typer.Option("--force", help="Accept a code with no bars, or a cost that looks older than a split.")
]
ForceFlag = Annotated[bool, typer.Option("--force", help="Accept a code that the stored bars do not have.")]


def _won(price: float | None) -> str | None:
    return None if price is None else f"{price:,.2f}".removesuffix(".00")


@holdings.command("add")
def add_holding(
    stock: StockArgument,
    quantity: QuantityArgument,
    cost: Annotated[str, typer.Argument(help="The mean price paid for one share, in won.")],
    stop: StopOption = None,
    target: TargetOption = None,
    bought_on: Annotated[str | None, typer.Option(metavar="D", help="The day of purchase.")] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Change a stock that you already hold.")] = False,
    force: ForceFlag = False,
) -> None:
    """Add a stock that you already own, with no trade recorded."""
    from schemas.calendar import SEOUL
    from tasks.spreadsheets.cells import parse_date
    from tasks.user_files import editing
    from tasks.user_files.files import parse_quantity, parse_won
    from tasks.user_files.stocks import Stocks

    day = editing.typed(bought_on, parse_date) if bought_on else None
    if day and day > now().astimezone(SEOUL).date():
        raise UsageError(f"--bought-on {day} is in the future.")
    prices = {"cost": cost, "stop": stop, "target": target}
    terms = {name: editing.typed(text, parse_won) for name, text in prices.items() if text is not None}
    shares, stocks = editing.typed(quantity, parse_quantity), Stocks(Home.locate())
    code = editing.add_holding(
        stocks, stock, {**terms, "quantity": shares, "bought_on": day}, replace=replace, force=force
    )
    say(f"Holding {shares:,} of {stocks.label(code)} at {_won(terms['cost'])}.")


def _trade(
    side: "Side", stock: str, quantity: str, price: str, on: str | None, force: bool, **levels: str | None
) -> None:
    from tasks.spreadsheets.cells import parse_date
    from tasks.user_files.editing import typed
    from tasks.user_files.files import parse_quantity, parse_won
    from tasks.user_files.stocks import Stocks
    from tasks.user_files.trading import Broker, trade

    stop, target = (
        None if (text := levels.get(name)) is None else typed(text, parse_won) for name in ("stop", "target")
    )
    terms = typed(quantity, parse_quantity), typed(price, parse_won), typed(on, parse_date) if on else None
    broker = Broker(Stocks(Home.locate()), now())
    made, held, notes = trade(broker, side, stock, *terms, stop=stop, target=target, force=force)
    label = f"{made.name} {made.code}".strip()
    say(f"{'Bought' if side == 'buy' else 'Sold'} {made.quantity:,} of {label} at {_won(made.price)} on {made.date}.")
    if made.realised_krw is not None:
        say(f"Realised {made.realised_krw:+,} won after tax and commission.")
    say(f"You hold {held.quantity:,} at {_won(held.cost)}." if held else "You hold no more of it.")
    for note in notes:
        warn(note)


@holdings.command("buy")
def buy(
    stock: StockArgument,
    quantity: QuantityArgument,
    price: PriceArgument,
    on: OnOption = None,
    stop: StopOption = None,
    target: TargetOption = None,
    force: TradeForceFlag = False,
) -> None:
    """Record a purchase, and add it to the holding at their mean cost."""
    _trade("buy", stock, quantity, price, on, force, stop=stop, target=target)


@holdings.command("sell")
def sell(
    stock: StockArgument,
    quantity: QuantityArgument,
    price: PriceArgument,
    on: OnOption = None,
    force: TradeForceFlag = False,
) -> None:
    """Record a sale with its profit, and take it from the holding."""
    _trade("sell", stock, quantity, price, on, force)


@holdings.command("stop")
def move_stop(stock: StockArgument, stop: PriceArgument) -> None:
    """Move a holding's stop."""
    from tasks.user_files import editing
    from tasks.user_files.files import parse_won
    from tasks.user_files.stocks import Stocks

    stocks = Stocks(Home.locate())
    held = editing.move_stop(stocks, stock, editing.typed(stop, parse_won))
    say(f"The stop of {stocks.label(held.code)} is {_won(held.stop)}.")


@holdings.command("remove")
def remove_holdings(wanted: StocksArgument) -> None:
    """Remove stocks, with no trade recorded."""
    from tasks.user_files import editing
    from tasks.user_files.files import HOLDINGS
    from tasks.user_files.stocks import Stocks

    stocks = Stocks(Home.locate())
    say(f"Removed {', '.join(editing.remove(stocks, HOLDINGS, wanted))}.")


def _signed(amount: int | None) -> str:
    return "unknown" if amount is None else f"{amount:+,}"


def _total(amounts: Mapping[str, int | None]) -> str:
    unknown = ", ".join(name for name, amount in amounts.items() if amount is None)
    if unknown and all(amount is None for amount in amounts.values()):
        return "unknown"
    return f"{sum(filter(None, amounts.values())):+,} won" + (f", without {unknown}" if unknown else "")


def _end_listing(notes: Sequence[str], unused: Sequence["UnusedLine"]) -> None:
    for note in (*notes, *(line.cause for line in unused)):
        warn(note)
    if unused:
        raise typer.Exit(1)


@holdings.command("list")
def list_holdings(as_json: JsonFlag = False) -> None:
    """Show your holdings as a run reads them, with open and realised profit after tax and commission."""
    from tasks.user_files.editing import unknown_codes
    from tasks.user_files.files import HOLDINGS, FileReader
    from tasks.user_files.stocks import Stocks
    from tasks.user_files.trading import Broker, profits
    from warehouse.trades import recorded_trades

    stocks = Stocks(Home.locate())
    reader, trades = FileReader(stocks), recorded_trades(stocks.home)
    held = reader.holdings()
    names = {code: stocks.name(code) or name or None for code, name in reader.typed_names.items()}
    made = list(zip(held, profits(Broker(stocks, now()), held, reader.typed_names, trades), strict=True))
    if as_json:
        print_json(
            [
                {"code": each.code, "name": names[each.code]} | each.model_dump() | profit._asdict()
                for each, profit in made
            ]
        )
    else:
        rows = [
            (
                *(each.code, names[each.code], f"{each.quantity:,}"),
                *(*map(_won, (each.cost, each.stop, each.target)), each.bought_on),
                *(_won(profit.close), _signed(profit.open_krw), _signed(profit.realised_krw)),
            )
            for each, profit in made
        ]
        if rows:
            print_table([*HOLDINGS.headings, "close", "open profit", "realised"], rows)
            say(f"Open profit: {_total({each.code: profit.open_krw for each, profit in made})}.")
        elif not reader.unused:
            say(f"No holdings. Use `sihwang holdings buy`, or edit {HOLDINGS.path(stocks.home)}.")
        if sales := {each.id: each.realised_krw for each in trades if each.side == "sell"}:
            say(f"Realised on all sales: {_total(sales)}.")
    _end_listing(unknown_codes(stocks, reader.typed_names), reader.unused)


@holdings.command("import")
def import_holdings(
    paths: Annotated[
        list[Path], typer.Argument(help="CSV or Excel exports, one per account.", exists=True, dir_okay=False)
    ],
    replace: Annotated[bool, typer.Option("--replace", help="Remove holdings that no export has.")] = False,
    stands: Annotated[
        Stands | None,
        typer.Option("--holdings", help="Whether your holdings are from before or after a history's trades."),
    ] = None,
    encoding: EncodingOption = None,
) -> None:
    """Take a broker's list of holdings, or its trade history. Your stops, targets and notes stay."""
    from tasks.user_files import merging
    from tasks.user_files.stocks import Stocks
    from tasks.user_files.trading import Broker

    broker, sheets = Broker(Stocks(Home.locate()), now()), merging.account_sheets(paths, encoding)
    merged = merging.merge(broker, "holdings", sheets, replace=replace, stands=stands)
    if merged.new_trades or merged.known_trades:
        say(f"{merged.new_trades} trades recorded, {merged.known_trades} already known.")
    say(f"{merged.new} new, {merged.changed} changed, {merged.unchanged} unchanged.")
    for note in merged.notes:
        warn(note)


@watchlist.command("add")
def watch(wanted: StocksArgument, force: ForceFlag = False) -> None:
    """Watch stocks."""
    from tasks.user_files import editing
    from tasks.user_files.stocks import Stocks

    stocks = Stocks(Home.locate())
    for code, added in editing.watch(stocks, wanted, force=force).items():
        say(f"{'Watching' if added else 'Already watching'} {stocks.label(code)}.")


@watchlist.command("remove")
def unwatch(wanted: StocksArgument) -> None:
    """Stop watching stocks."""
    from tasks.user_files import editing
    from tasks.user_files.files import WATCHLIST
    from tasks.user_files.stocks import Stocks

    stocks = Stocks(Home.locate())
    say(f"Removed {', '.join(editing.remove(stocks, WATCHLIST, wanted))}.")


@watchlist.command("list")
def list_watchlist(as_json: JsonFlag = False) -> None:
    """Show the watchlist as a run reads it."""
    from tasks.user_files.editing import unknown_codes
    from tasks.user_files.files import WATCHLIST, FileReader
    from tasks.user_files.stocks import Stocks

    stocks = Stocks(Home.locate())
    reader = FileReader(stocks)
    codes = reader.watchlist()
    if as_json:
        print_json([{"code": code, "name": stocks.name(code) or None} for code in codes])
    elif codes:
        print_table(("code", "name"), ((code, stocks.name(code) or None) for code in codes))
    elif not reader.unused:
        say(f"The watchlist is empty. Use `sihwang watchlist add`, or edit {WATCHLIST.path(stocks.home)}.")
    _end_listing(unknown_codes(stocks, dict.fromkeys(codes, "")), reader.unused)
