"""A broker's list of holdings, or a list of stocks to watch, merged into the user's own."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from tasks.spreadsheets.cells import parse_number
from tasks.spreadsheets.reading import Spreadsheet
from tasks.user_files import exports
from tasks.user_files.editing import StockFile, unknown_codes
from tasks.user_files.entries import EntryError, FileEntry
from tasks.user_files.exports import ForeignError, Merge
from tasks.user_files.files import HOLDINGS, WATCHLIST, holding, parse_quantity

BALANCE = HOLDINGS._replace(
    extra={
        **exports.ORIGIN_HEADINGS,
        "total_cost": ("매입금액", "매수금액", "매입원금", "총매입금액", "cost basis"),
        "day": ("기준일자", "기준일", "조회일자", "조회일", "매매일자", "일자", "as of"),
    },
    stand_ins={**HOLDINGS.stand_ins, "total_cost": "cost"},
)
_WATCHED = WATCHLIST._replace(extra=exports.ORIGIN_HEADINGS)


@dataclass
class _Balance:
    book: StockFile
    lots: dict[str, list[FileEntry]] = field(default_factory=dict)
    days: dict[tuple[str, str], str] = field(default_factory=dict)
    """By sheet and code. Balances of several days must not add up as lots."""
    errors: list[EntryError] = field(default_factory=list)
    doubtful: set[str] = field(default_factory=set)
    """Held, in a quantity or at a cost that could not be read."""
    sold_out: set[str] = field(default_factory=set)
    fractions: set[str] = field(default_factory=set)
    nameless: list[FileEntry] = field(default_factory=list)
    """Rows that might be any holding."""

    def take(self, entry: FileEntry) -> None:
        code = None
        try:
            exports.check_not_foreign(entry)
            code, is_sure = exports.identify(entry, self.book)
            entry.check_fit()
            if self.days.setdefault((entry.label, code), entry.text("day")) != entry.text("day"):
                raise entry.error("day", "is a second day of that stock. Export one day's holdings.")
            if 0 <= (shares := entry.required("quantity", parse_number)) < 1:
                (self.fractions if shares else self.sold_out).add(code)
                self.errors.append(entry.error("quantity", f"is no whole share of {self.book.label(code)}."))
                return
            cost = exports.unit_price(entry, "cost", "total_cost", entry.required("quantity", parse_quantity))
            if not is_sure:
                exports.check_price(entry, self.book, code, cost)
            lot = replace(entry, cells=entry.cells | {"cost": f"{cost:.6f}"})
            holding(code, [*self.lots.get(code, ()), lot])
            self.lots.setdefault(code, []).append(lot)
        except EntryError as error:
            self.errors.append(error)
            if code:
                self.doubtful.add(code)
            elif not isinstance(error, ForeignError) and entry.text("quantity"):
                self.nameless.append(entry)


def _drop_absent(merge: Merge, balance: _Balance, *, remove: bool) -> None:
    book, held = merge.book, {*balance.lots, *balance.doubtful, *balance.fractions}
    absent = [code for code in book.lots if code not in held]
    kept = [code for code in absent if not remove or (balance.nameless and code not in balance.sold_out)]
    if removed := [code for code in absent if code not in kept]:
        merge.notes.append(f"Removed, as the export does not hold them: {', '.join(map(book.label, removed))}.")
    for code in removed:
        book.put(code, None)
        merge.balances[code] = 0
    names = ", ".join(map(book.label, kept))
    if kept and remove:
        merge.notes.append(f"Kept, since a row that was left out may be one of them: {names}.")
    elif kept:
        merge.notes.append(f"Kept, though the export does not hold them: {names}. --replace removes them.")


def merge_balances(book: StockFile, sheets: Sequence[Spreadsheet], *, remove: bool = False) -> Merge:
    """Takes the export's quantities and costs, and keeps the user's own stops, targets and notes."""
    merge, balance = Merge(book), _Balance(book)
    for entry in (entry for sheet in sheets for entry in exports.exported_entries(sheet, BALANCE)):
        balance.take(entry)
    if balance.errors and not (balance.lots or balance.sold_out):
        raise balance.errors[0]
    merge.notes += exports.left_out(balance.errors)
    for code, lots in balance.lots.items():
        if code in balance.doubtful:
            merge.notes.append(f"Left out: the other rows of {book.label(code)}, which are only part of it.")
            continue
        given, before = holding(code, lots), book.held(code)
        merge.balances[code] = given.quantity
        if len({lot.label for lot in lots}) > 1:
            merge.notes.append(f"Added up from several lists: {book.label(code)}. Give one list for each account.")
        merge.notes += unknown_codes(book.stocks, {code: lots[0].text("name")})
        if before and before.model_copy(update=given.model_dump(exclude_none=True)) == before:
            merge.unchanged += 1
            continue
        book.put(code, given, lots[0].text("name"))
        merge.changed += before is not None
        merge.new += before is None
    _drop_absent(merge, balance, remove=remove)
    return merge


def merge_watchlist(watched: StockFile, sheets: Sequence[Spreadsheet]) -> Merge:
    merge, names, errors = Merge(watched), {}, []
    for entry in (entry for sheet in sheets for entry in exports.exported_entries(sheet, _WATCHED)):
        try:
            entry.check_fit()
            exports.check_not_foreign(entry)
            names[exports.identify(entry, watched)[0]] = entry.text("name")
        except EntryError as error:
            errors.append(error)
    if errors and not names:
        raise errors[0]
    merge.notes += (*exports.left_out(errors), *unknown_codes(watched.stocks, names))
    for code in (code for code in names if code not in watched.lots):
        watched.add(code, names[code])
        merge.new += 1
    merge.unchanged = len(names) - merge.new
    return merge
