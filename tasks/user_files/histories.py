"""A broker's trade history, read as fills."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

from schemas.costs import SETTLEMENT_DAYS
from schemas.user_files import Side
from tasks.spreadsheets.cells import parse_date, parse_integer, parse_price
from tasks.spreadsheets.reading import Spreadsheet, find_columns
from tasks.user_files import exports
from tasks.user_files.editing import StockFile
from tasks.user_files.entries import EntryError, FileEntry, FileForm
from tasks.user_files.files import STOCK_HEADINGS
from tasks.user_files.trading import Broker, Fill

_DAY = {
    "date": ("체결일자", "체결일", "매매일자", "매매일", "주문일자", "거래일자", "거래일", "일자", "날짜", "trade date")
}
_ORIGIN = {**exports.ORIGIN_HEADINGS, "account": ("계좌번호", "계좌", "account number")}
_SIDE_HEADINGS = ("side", "매도수구분", "매수매도구분", "매수/매도", "매매구분", "주문구분", "거래구분", "거래종류")
_VAGUE_SIDE_HEADINGS = ("거래유형", "적요명", "적요", "매매", "구분", "action", "type")
_SIDES: dict[Side, str] = {"buy": r"매수|구매|\b(buy|bought)\b|^b$", "sell": r"매도|판매|\b(sell|sold)\b|^s$"}
_CASH = re.compile(r"입금|출금|dividend|deposit", re.IGNORECASE)
_NO_PLAIN_TRADE = re.compile(r"취소|정정|거부|대주|공매도|청구|cancel|short", re.IGNORECASE)
_ON_SETTLEMENT = re.compile(r"입고|출고")

_FILLS = FileForm(
    "",
    {
        **_DAY,
        **STOCK_HEADINGS,
        "quantity": ("체결수량", "체결량", "거래수량", "매매수량", "수량", "shares", "qty"),
        "price": ("체결단가", "체결가", "체결가격", "체결평균가", "평균체결가", "거래단가", "매매단가", "단가", "가격"),
    },
    required=("date", "code", "quantity", "price"),
    stand_ins={"name": "code", "total": "price"},
    extra={
        **_ORIGIN,
        "total": ("체결금액", "거래금액", "매매금액", "약정금액"),
        "time": ("체결시간", "체결시각"),
        "cancelled": ("취소여부",),
    },
)
"""A row a trade."""
_DAYS = FileForm(
    "",
    {**_DAY, **STOCK_HEADINGS, "quantity": ("매수수량",), "sold": ("매도수량",)},
    required=("date", "code", "quantity", "sold"),
    extra={
        **_ORIGIN,
        "price": ("매수단가", "매수평균가", "매수가"),
        "total": ("매수금액",),
        "sold_at": ("매도단가", "매도평균가", "매도가"),
        "sold_for": ("매도금액",),
        "mean_cost": ("매입단가",),
        "held": ("보유수량", "잔고수량"),
    },
)
"""A row a stock and day, with what was bought beside what was sold."""


def _sides(text: str) -> list[Side]:
    plain = unicodedata.normalize("NFKC", text).strip().lower()
    return [side for side, pattern in _SIDES.items() if re.search(pattern, plain)]


def history_form(sheet: Spreadsheet) -> FileForm | None:
    """None unless it is a trade history. Several headings can mean the side, so the cells under them decide."""
    if not _DAYS.missing(header := _DAYS.header(sheet)) and header.columns.keys() & {
        "sold_at",
        "sold_for",
        "mean_cost",
    }:
        return _DAYS
    header = _FILLS.header(sheet)
    if "code" in _FILLS.missing(header):
        return None
    candidates = find_columns(header.cells, dict.fromkeys((*_SIDE_HEADINGS, *_VAGUE_SIDE_HEADINGS), ()))
    is_dated, found = "date" in header.columns, []
    for heading, at in candidates.items():
        sides = {side for _, cells in sheet.data_rows(header) for cell in cells[at : at + 1] for side in _sides(cell)}
        # A list of holdings may mark each as 매수.
        if "sell" in sides or (sides and is_dated):
            found.append(heading)
    # Sides in unknown words must not make it pass for a list of holdings.
    found += (each for each in candidates if each in _SIDE_HEADINGS and is_dated and "quantity" in header.columns)
    return _FILLS._replace(extra={**_FILLS.extra, "side": (found[0],)}) if found else None


class StatedFill(NamedTuple):
    fill: Fill
    name: str
    cost: float | None = None
    """Of the shares sold, if the broker states it."""
    held: int | None = None
    """At the end of its day, if the broker states it."""
    account: str = ""


def _account(text: str) -> str:
    """Its digits, as far as they survive masking and Excel."""
    return re.sub(r"\D", "", re.split(r"[*.]", text)[0]).lstrip("0")


def _account_in_title(sheet: Spreadsheet, form: FileForm) -> str:
    title = " ".join(cell for row in sheet.top[: max(form.header(sheet).row - 1, 0)] for cell in row)
    named = re.findall(r"계좌(?:번호)?\W*(\d[\d*-]+)", title)
    return named[0] if len(named) == 1 else ""


@dataclass
class HistoryReader:
    broker: Broker
    book: StockFile
    errors: list[EntryError] = field(default_factory=list)
    doubtful: set[str] = field(default_factory=set)
    """With a row that could not be read, so that the others do not add up to the holding."""
    notes: list[str] = field(default_factory=list)
    _mean_costs: dict[str, float] = field(default_factory=dict)

    def _day(self, entry: FileEntry) -> date:
        def trading_day(text: str) -> date:
            day = parse_date(text)
            # An account's ledger dates shares by their delivery.
            if _ON_SETTLEMENT.search(entry.text("side")):
                day = self.broker.calendar.shift(day, -SETTLEMENT_DAYS)
            self.broker.check_day(day)
            return day

        return entry.required("date", trading_day)

    def _fill(self, entry: FileEntry, code: str) -> Iterator[StatedFill]:
        sides, quantity = _sides(entry.text("side")), entry.required("quantity", parse_integer)
        if len(sides) != 1 or _NO_PLAIN_TRADE.search(entry.text("side")):
            raise entry.error("side", "is no plain purchase or sale.")
        if entry.text("cancelled").upper() not in ("", "-", "N"):
            raise entry.error("cancelled", "marks a cancelled trade. Delete it, and the row that it cancels.")
        if quantity < 0 and sides == ["buy"]:
            raise entry.error("quantity", "must be above 0.")
        price = exports.unit_price(entry, "price", "total", abs(quantity))
        yield StatedFill(Fill(self._day(entry), code, sides[0], abs(quantity), price), entry.text("name"))

    def _price_from_mean(self, entry: FileEntry, code: str, bought: int, sold: int) -> float:
        """매입단가 is the mean cost of all the shares held, so the day's price is what moved it there."""
        mean, total = entry.required("mean_cost", parse_price), entry.required("held", parse_integer) + sold
        earlier = self._mean_costs.get(code) if total > bought else 0
        if earlier is None or total < bought or (price := (total * mean - (total - bought) * earlier) / bought) <= 0:
            raise entry.error("mean_cost", "is a mean with earlier shares. Export it with the column 매수금액.")
        return round(price, 6)

    def _day_fills(self, entry: FileEntry, code: str) -> Iterator[StatedFill]:
        day, name, held = self._day(entry), entry.text("name"), entry.optional("held", parse_integer)
        bought, sold = (entry.optional(each, parse_integer) or 0 for each in ("quantity", "sold"))
        mean = entry.optional("mean_cost", parse_price) or None
        if min(bought, sold) < 0:
            raise entry.error("quantity" if bought < 0 else "sold", "must be above 0.")
        if bought:
            is_stated = mean is None or any(entry.optional(each, parse_price) for each in ("price", "total"))
            price = (
                exports.unit_price(entry, "price", "total", bought)
                if is_stated
                else self._price_from_mean(entry, code, bought, sold)
            )
            yield StatedFill(Fill(day, code, "buy", bought, price), name, None, held)
        if sold:
            price = exports.unit_price(entry, "sold_at", "sold_for", sold)
            yield StatedFill(Fill(day, code, "sell", sold, price), name, mean, held)
        if mean:
            self._mean_costs[code] = mean

    def _read(self, entry: FileEntry, form: FileForm) -> list[StatedFill]:
        code = None
        try:
            exports.check_not_foreign(entry, "side")
            code, is_sure = exports.identify(entry, self.book)
            entry.check_fit()
            fills = list((self._day_fills if form is _DAYS else self._fill)(entry, code))
            for each in () if is_sure else fills:
                exports.check_price(entry, self.book, code, each.fill.price)
        except EntryError as error:
            self.errors.append(error)
            self.doubtful.update([code] if code else [])
            return []
        return fills

    def read(self, sheet: Spreadsheet, form: FileForm) -> list[StatedFill]:
        """The earliest first."""
        entries = exports.exported_entries(sheet, form)
        idle = {each.row for each in entries if form is not _DAYS and _moves_no_shares(each)}
        if idle:
            self.notes.append(f"{sheet.label}: {len(idle)} rows move no shares, the first being row {min(idle)}.")
        dated = [(_moment(each), each) for each in entries if each.row not in idle]
        days = [day for (day, _), _ in dated if day != date.min]
        if days and days[0] > days[-1]:
            dated.reverse()
        account = _account_in_title(sheet, form)
        return [
            fill._replace(account=_account(entry.text("account") or account))
            for _, entry in sorted(dated, key=lambda each: each[0])
            for fill in self._read(entry, form)
        ]


def _moves_no_shares(entry: FileEntry) -> bool:
    """Cash, or an order that was not filled."""
    is_nothing = re.fullmatch(r"-|0*(\.0*)?", entry.text("quantity"))
    is_priced_trade = not entry.text("quantity") and _sides(entry.text("side"))
    return bool(_CASH.search(entry.text("side")) or (is_nothing and not is_priced_trade)) and not entry.misfit


def _moment(entry: FileEntry) -> tuple[date, int]:
    try:
        day = parse_date(entry.text("date"))
    except ValueError:
        return date.min, 0
    clock = re.search(r"(오후)?\s*(\d{1,2}):(\d\d)(?::(\d\d))?\s*(PM)?", entry.text("time") or entry.text("date"))
    if not clock:
        return day, 0
    hour = int(clock[2]) % 12 + 12 if clock[1] or clock[5] else int(clock[2])
    return day, hour * 3600 + int(clock[3]) * 60 + int(clock[4] or 0)
