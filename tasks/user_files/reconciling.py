"""A history's fills against the trade book and the holdings, so that no trade counts twice."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from itertools import accumulate, groupby

from schemas.calendar import SEOUL
from schemas.stands import Stands
from schemas.user_files import Holding, RealTrade
from tasks.spreadsheets.reading import Spreadsheet
from tasks.user_files import exports
from tasks.user_files.editing import unknown_codes
from tasks.user_files.entries import FileForm
from tasks.user_files.exports import Merge
from tasks.user_files.histories import HistoryReader, StatedFill
from tasks.user_files.trading import Broker, Fill, after, as_trade
from warehouse.trades import last_balances, recorded_trades

_SAME_COST = 0.005


class _UnsureError(Exception):
    """Why a stock's trades are left out."""


def _may_be_one_account(one: StatedFill, other: StatedFill) -> bool:
    """A number may be missing, masked, or lack the digits of its product."""
    return one.account.startswith(other.account) or other.account.startswith(one.account)


def _unpaired(stated: Iterable[StatedFill], known: Iterable[StatedFill]) -> tuple[list[StatedFill], list[StatedFill]]:
    """What is left of each, once those that are the same trade are paired off."""
    alike, new = defaultdict(list), []
    for each in sorted(known, key=lambda each: -len(each.account)):
        alike[each.fill].append(each)
    for each in stated:
        if twin := next((other for other in alike[each.fill] if _may_be_one_account(each, other)), None):
            alike[each.fill].remove(twin)
        else:
            new.append(each)
    return new, [each for rest in alike.values() for each in rest]


def _unrecorded(stated: Sequence[StatedFill], recorded: Sequence[RealTrade]) -> list[StatedFill]:
    """A trade typed as one may have been filled in parts, so a day's equal totals match too."""
    new, spare = _unpaired(stated, (StatedFill(Fill.of(each), "", account=each.account) for each in recorded))
    typed = {Fill.of(each) for each in recorded if not each.imported}
    for day, side in {(each.fill.day, each.fill.side) for each in spare}:
        given, kept = (
            [each for each in both if (each.fill.day, each.fill.side) == (day, side)] for both in (new, spare)
        )
        ours = [each.fill for each in kept if any(_may_be_one_account(each, other) for other in given)]
        given = [each for each in given if any(_may_be_one_account(each, other) for other in kept)]
        theirs = [each.fill for each in given]
        same_shares = sum(fill.quantity for fill in ours) == sum(fill.quantity for fill in theirs)
        paid, stated_paid = (sum(fill.quantity * fill.price for fill in each) for each in (ours, theirs))
        is_typed = not typed.isdisjoint(ours)
        if same_shares and (is_typed or abs(paid - stated_paid) <= sum(fill.quantity for fill in ours)):
            new = [each for each in new if each not in given]
        elif theirs and is_typed:
            raise _UnsureError(f"they differ from the {side} that you recorded on {day}")
    return new


def _playable(stated: Sequence[StatedFill], shares: int) -> list[StatedFill] | None:
    """In an order in which no sale exceeds the holding. A file need not keep a day's trades in order."""
    ordered: list[StatedFill] = []
    for _, group in groupby(stated, lambda each: each.fill.day):
        day = list(group)
        if min(accumulate((each.fill.change for each in day), initial=shares)) < 0:
            day.sort(key=lambda each: each.fill.side == "sell")
        if (shares := shares + sum(each.fill.change for each in day)) < 0:
            return None
        ordered += day
    return ordered


def _adds_up_to(held: Holding | None, stated: Sequence[StatedFill]) -> bool:
    if (ordered := _playable(sorted(stated, key=lambda each: each.fill.day), 0)) is None:
        return False
    made = None
    for each in ordered:
        made = after(made, each.fill)
    if made and held:
        return made.quantity == held.quantity and abs(made.cost / held.cost - 1) <= _SAME_COST
    return made is held


@dataclass(frozen=True)
class _Reconciler:
    broker: Broker
    merge: Merge
    stands: Stands | None

    @cached_property
    def _balances(self) -> dict[str, tuple[int, date]]:
        return last_balances(self.broker.stocks.home)

    def _stands(self, held: Holding | None, new: Sequence[StatedFill], recorded: Sequence[RealTrade]) -> Stands:
        first, last, shares = new[0].fill, new[-1].fill, held.quantity if held else 0
        net, path = sum(each.fill.change for each in new), self.merge.book.file.path
        balance, exported_on = self._balances.get(first.code, (None, date.min))
        follows = all(each.date <= first.day for each in recorded)
        if self.stands:
            return self.stands
        if new[-1].held is not None and net and follows and shares in (new[-1].held, new[-1].held - net):
            return Stands.AFTER if shares == new[-1].held else Stands.BEFORE
        if balance == shares and exported_on >= first.day:
            if exported_on > last.day or _adds_up_to(
                held, [*(StatedFill(Fill.of(each), "") for each in recorded), *new]
            ):
                return Stands.AFTER
        elif follows and (recorded[-1].held_after == shares if recorded else not held):
            return Stands.BEFORE
        elif _adds_up_to(held, [*(StatedFill(Fill.of(each), "") for each in recorded), *new]):
            return Stands.AFTER
        elif balance == shares or (
            path.exists() and datetime.fromtimestamp(path.stat().st_mtime, SEOUL).date() < first.day
        ):
            return Stands.BEFORE
        raise _UnsureError(
            f"nothing tells whether your {shares:,} shares are from before or after them. "
            "Give --holdings before, or --holdings after"
        )

    def _check_no_split(self, new: Sequence[StatedFill], held: Holding | None, shares: int) -> None:
        """`held` is what the trades are applied to."""
        code, first, last = new[0].fill.code, new[0].fill.day, new[-1].fill.day
        if not self.broker.stocks.last_day:
            return
        panel = self.broker.panel([code], self.broker.calendar.shift(first, -1))
        split = self.broker.unshown_split(held, panel, first) if held else None
        for day in (day for day in panel.days if first < day <= last):
            is_held = shares + sum(each.fill.change for each in new if each.fill.day < day)
            if is_held and (bar := panel.bar(code, day)) and bar.adjustment != 1:
                split = day
        if split:
            raise _UnsureError(f"a split or the like on {split} changed the shares. Import each side of it by itself")

    def take(self, stated: Sequence[StatedFill], recorded: list[RealTrade]) -> None:
        """One stock's fills, and its trades so far."""
        merge, book, code = self.merge, self.merge.book, stated[0].fill.code
        new, held = _unrecorded(stated, recorded), book.held(code)
        merge.known_trades += len(stated) - len(new)
        if not new:
            return
        applies, name = self._stands(held, new, recorded) is Stands.BEFORE, book.typed_name(code) or stated[0].name
        shares = (held.quantity if held else 0) - (0 if applies else sum(each.fill.change for each in new))
        if shares < 0 or (ordered := _playable(new, shares)) is None:
            raise _UnsureError(
                "they sell more than is held. Add what you held before them, or give --holdings after"
                if applies
                else "they do not lead to your holding. Export the history up to today"
            )
        if applies and new[-1].held not in (None, shares + sum(each.fill.change for each in new)):
            raise _UnsureError(f"they do not lead to the {new[-1].held:,} shares that the history ends with")
        self._check_no_split(ordered, held if applies else None, shares)
        position = held if applies else None
        for at, (fill, _, cost, _, account) in enumerate(ordered):
            # Shares from before the history have no known cost, unless no purchase has moved it since.
            is_costed = shares == (position.quantity if position else 0)
            if not cost and is_costed and position:
                cost = position.cost
            elif not cost and held and all(each.fill.side == "sell" for each in ordered[at:]):
                cost = held.cost
            profit = self.broker.profit_krw(fill, cost, name) if cost and fill.side == "sell" else None
            position, shares = after(position, fill) if is_costed else None, shares + fill.change
            made = as_trade(fill, recorded, book.stocks.name(code) or name, profit, shares, imported=True)
            recorded.append(made.model_copy(update={"account": account}))
            merge.trades.append(recorded[-1])
        if applies and position != held:
            book.put(code, position, name)
            merge.new += held is None
            merge.changed += held is not None
            merge.notes += unknown_codes(book.stocks, {code: name} if position else {})


def merge_histories(
    broker: Broker, merge: Merge, sheets: Sequence[tuple[Spreadsheet, FileForm]], stands: Stands | None
) -> None:
    """Files may overlap: a fill counts as often as the one file of its account that has it most."""
    reader, reconciler = HistoryReader(broker, merge.book), _Reconciler(broker, merge, stands)
    by_code: dict[str, list[StatedFill]] = {}
    for sheet, form in sheets:
        stated = reader.read(sheet, form)
        new, _ = _unpaired(stated, (each for earlier in by_code.values() for each in earlier))
        for each in new:
            by_code.setdefault(each.fill.code, []).append(each)
        if len(new) < len(stated) and not all(each.account for each in stated):
            merge.notes.append(
                f"{sheet.label}: {len(stated) - len(new)} trades are in another file too, and count once. "
                "If the files are of different accounts, give each a column 계좌번호 and import them again."
            )
    if reader.errors and not by_code:
        raise reader.errors[0]
    merge.notes += (*reader.notes, *exports.left_out(reader.errors))
    recorded = recorded_trades(broker.stocks.home)
    for code, stated in by_code.items():
        try:
            if code in reader.doubtful:
                raise _UnsureError("one of its rows could not be read")
            reconciler.take(sorted(stated, key=lambda each: each.fill.day), [t for t in recorded if t.code == code])
        except _UnsureError as error:
            merge.notes.append(f"Left out: the trades in {merge.book.label(code)}, since {error}.")
