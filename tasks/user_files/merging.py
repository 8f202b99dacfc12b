"""Importing exports into the user's files: which kind a sheet is, and saving the result."""

import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from schemas.stands import Stands
from tasks.spreadsheets.reading import Spreadsheet, read_sheets
from tasks.user_files import balances
from tasks.user_files.editing import StockFile
from tasks.user_files.exports import Merge
from tasks.user_files.files import HOLDINGS, WATCHLIST
from tasks.user_files.histories import history_form
from tasks.user_files.reconciling import merge_histories
from tasks.user_files.trading import Broker
from warehouse.trades import book_lock, note_balances

PARTS = {"holdings": "holdings", "trades": "holdings", "watchlist": "watchlist"}
"""By the name that a user gives, the file that a sheet goes into."""
_NAMES = PARTS | {"관심": "watchlist"}


class Merged(NamedTuple):
    new: int
    changed: int
    unchanged: int
    new_trades: int
    known_trades: int
    notes: list[str]


def _is_account(sheet: Spreadsheet) -> bool:
    return not balances.BALANCE.missing(balances.BALANCE.header(sheet)) or history_form(sheet) is not None


def part_of(sheet: Spreadsheet, names: Sequence[str]) -> str | None:
    """By the names of the sheet and its file, or else by its columns."""
    composed = [unicodedata.normalize("NFC", name).lower() for name in names]
    named = next((part for start, part in _NAMES.items() for name in composed if name.startswith(start)), None)
    return named or ("holdings" if _is_account(sheet) else None)


def account_sheets(paths: Sequence[Path], encoding: str | None) -> list[Spreadsheet]:
    """A workbook's other sheets, such as an account summary, are passed over."""
    found = []
    for path in dict.fromkeys(path.resolve() for path in paths):
        sheets = read_sheets(path, encoding)
        found += [sheet for sheet in sheets if _is_account(sheet)] or sheets[:1]
    return found


def _merges(
    broker: Broker, part: str, sheets: Sequence[Spreadsheet], replace: bool, stands: Stands | None
) -> Iterator[Merge]:
    """Balances come first: they tell what the histories have led to. Save each before taking the next."""
    if part == "watchlist":
        yield balances.merge_watchlist(StockFile(broker.stocks, WATCHLIST), sheets)
        return
    forms = [(sheet, history_form(sheet)) for sheet in sheets]
    if stated := [sheet for sheet, form in forms if not form]:
        yield balances.merge_balances(StockFile(broker.stocks, HOLDINGS), stated, remove=replace)
    if histories := [(sheet, form) for sheet, form in forms if form]:
        merge = Merge(StockFile(broker.stocks, HOLDINGS))
        merge_histories(broker, merge, histories, stands or (Stands.AFTER if stated else None))
        if replace and not stated:
            merge.notes.append("--replace removed nothing, since a trade history does not list all that you hold.")
        yield merge


def check(
    broker: Broker, part: str, sheets: Sequence[Spreadsheet], *, replace: bool = False, stands: Stands | None = None
) -> None:
    """Raises what `merge` would, and saves nothing."""
    for each in _merges(broker, part, sheets, replace, stands):
        each.book.file.text()


def merge(
    broker: Broker, part: str, sheets: Sequence[Spreadsheet], *, replace: bool = False, stands: Stands | None = None
) -> Merged:
    home, done = broker.stocks.home, []
    with book_lock(home):
        check(broker, part, sheets, replace=replace, stands=stands)
        for each in _merges(broker, part, sheets, replace, stands):
            if each.balances:
                note_balances(home, each.balances, broker.today)
            if each.book.file.is_changed or each.trades:
                each.book.file.save(each.trades)
            done.append(each)
    return Merged(
        new=sum(each.new for each in done),
        changed=sum(each.changed for each in done),
        unchanged=sum(each.unchanged for each in done),
        new_trades=sum(len(each.trades) for each in done),
        known_trades=sum(each.known_trades for each in done),
        notes=[note for each in done for note in each.notes],
    )
