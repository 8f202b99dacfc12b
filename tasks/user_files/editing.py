"""Changes to the holdings and the watchlist, by command."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from decimal import Decimal
from hashlib import sha256
from math import inf

from schemas.errors import UsageError
from schemas.user_files import Holding, RealTrade
from tasks.user_files.entries import FileForm, UserFile, Value, sentence
from tasks.user_files.files import HOLDINGS, WATCHLIST, by_code, holding
from tasks.user_files.stocks import Stocks, codes_by_name, folded
from warehouse.trades import book_lock, recorded_trades


class RefusedChangeError(UsageError):
    """A change to the user's files that was not made. The viewer prints `korean`."""

    def __init__(self, english: str, korean: str) -> None:
        super().__init__(english)
        self.korean = korean


class StalePositionError(RefusedChangeError):
    def __init__(self) -> None:
        super().__init__(
            "The holding has changed since it was shown.",
            "이 화면을 연 뒤에 보유 내역이 바뀌었습니다. 지금 내역을 확인하고 다시 입력하세요.",
        )


def position_stamp(code: str, held: Holding | None, trades: Sequence[RealTrade]) -> str:
    """What a form was filled in against. The count of trades tells a position that has come back to the same."""
    return f"{sum(each.code == code for each in trades)}-{sha256(repr(held).encode()).hexdigest()[:16]}"


def typed(text: str, parse: Callable[[str], Value]) -> Value:
    """An argument, read as a cell would be."""
    try:
        return parse(text)
    except ValueError as error:
        raise UsageError(f"{text!r} {sentence(error)}") from None


def unknown_codes(stocks: Stocks, typed_names: Mapping[str, str]) -> list[str]:
    """A sentence on each of these codes that has no prices."""
    return [
        f"{stocks.label(code)} has had no bar for a month: it may be delisted."
        if stocks.name(code)
        else f"{code} is no stock in the stored bars.{stocks.nearest(code)}"
        for code, name in typed_names.items()
        if stocks.is_unknown(code) and not stocks.is_etf(code, name)
    ]


def _known_code(stocks: Stocks, text: str, *, force: bool) -> str:
    code = typed(text, stocks.code)
    if not force and (unknown := unknown_codes(stocks, {code: ""})):
        raise RefusedChangeError(f"{unknown[0]} --force adds it anyway.", "최근 한 달의 시세가 없는 종목입니다.")
    return code


def _cells(values: Mapping[str, float | date | None]) -> dict[str, str]:
    return {
        name: str(value) if isinstance(value, date) else f"{Decimal(str(value)).normalize():f}"
        for name, value in values.items()
        if value is not None
    }


class StockFile:
    """holdings.csv or watchlist.csv, by stock. Change each stock once, then save `file`."""

    def __init__(self, stocks: Stocks, form: FileForm) -> None:
        self.stocks, self.file = stocks, UserFile(stocks.home, form)
        self.lots = by_code(self.file.entries, stocks)
        self._written = codes_by_name((code, lot.text("name")) for code, lots in self.lots.items() for lot in lots)

    def written_as(self, name: str) -> str | None:
        """The code that the file has beside this name. The bars may lack it, as they do an ETF's."""
        codes = self._written.get(folded(name), []) if name.strip() else []
        return codes[0] if len(codes) == 1 else None

    def typed_name(self, code: str) -> str:
        return next((lot.text("name") for lot in self.lots.get(code, ()) if lot.text("name")), "")

    def label(self, code: str) -> str:
        return f"{self.stocks.name(code) or self.typed_name(code)} {code}".strip()

    def code(self, text: str, *, force: bool) -> str:
        """Of a stock that the file or the bars have."""
        code = self.written_as(text) or typed(text, self.stocks.code)
        return code if code in self.lots else _known_code(self.stocks, code, force=force)

    def present(self, text: str) -> str:
        """Of a stock that the file has."""
        code = self.code(text, force=True)
        if code not in self.lots:
            near = self.stocks.nearest(code, among=self.lots)
            raise RefusedChangeError(
                f"{self.label(code)} is not in {self.file.path}.{near}", f"{self.file.path.name}에 없는 종목입니다."
            )
        return code

    def held(self, code: str) -> Holding | None:
        return holding(code, self.lots[code]) if code in self.lots else None

    def add(self, code: str, name: str = "", **cells: str) -> None:
        self.file.add({"code": code, "name": self.stocks.name(code) or name, **cells})

    def put(self, code: str, held: Holding | None, name: str = "") -> None:
        """What `held` leaves unset stays as it is. Lots become their first row, and the others become comments."""
        lots = self.lots.get(code, [])
        if held is None:
            self.file.remove(lots)
        elif lots:
            joint = holding(code, lots).model_dump(exclude={"code"}) if len(lots) > 1 else {}
            self.file.update(lots[0], _cells(joint) | _cells(held.model_dump(exclude={"code"})))
            self.file.comment_out(lots[1:])
        else:
            self.add(code, name, **_cells(held.model_dump(exclude={"code"})))


def add_holding(
    stocks: Stocks, stock: str, terms: Mapping[str, object], *, replace: bool = False, force: bool = False
) -> str:
    """`terms` are the fields of a Holding but its code. Returns the code."""
    with book_lock(stocks.home):
        book = StockFile(stocks, HOLDINGS)
        code = book.code(stock, force=force)
        if code in book.lots and not replace:
            raise UsageError(f"You already hold {book.label(code)}. Use `holdings buy`, or give totals with --replace.")
        book.put(code, Holding.model_validate({"code": code, **terms}))
        book.file.save()
    return code


def move_stop(stocks: Stocks, stock: str, stop: float, *, seen: str | None = None) -> Holding:
    """With `seen`, a `position_stamp`, it refuses a holding that has changed since, unless to this very stop."""
    if not 0 < stop < inf:
        raise UsageError("A stop must be above 0.")
    with book_lock(stocks.home):
        book = StockFile(stocks, HOLDINGS)
        code = book.present(stock)
        held = None if seen is None else book.held(code)
        if held and held.stop != stop and seen != position_stamp(code, held, recorded_trades(stocks.home)):
            raise StalePositionError
        for lot in book.lots[code]:
            book.file.update(lot, _cells({"stop": stop}))
        moved = holding(code, [dataclasses.replace(lot, cells=lot.cells | {"stop": ""}) for lot in book.lots[code]])
        book.file.save()
    return moved.model_copy(update={"stop": stop})


def watch(stocks: Stocks, wanted: Sequence[str], *, force: bool = False) -> dict[str, bool]:
    """By code, whether it was added or was there already."""
    with book_lock(stocks.home):
        watched = StockFile(stocks, WATCHLIST)
        added = {(code := watched.code(text, force=force)): code not in watched.lots for text in wanted}
        for code in filter(added.get, added):
            watched.add(code)
        watched.file.save()
    return added


def remove(stocks: Stocks, form: FileForm, wanted: Sequence[str]) -> list[str]:
    """A row that names no stock goes by its text. Returns what was removed, in words."""
    removed = []
    with book_lock(stocks.home):
        book = StockFile(stocks, form)
        known = {lot.row for lots in book.lots.values() for lot in lots}
        strays = [entry for entry in book.file.entries if entry.row not in known and entry.stock]
        for text in wanted:
            rows = [entry for entry in strays if folded(entry.stock) == folded(text)]
            removed.append(text if rows else book.label(book.present(text)))
            book.file.remove(rows or book.lots[book.present(text)])
        book.file.save()
    return list(dict.fromkeys(removed))
