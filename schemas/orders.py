"""The order sheet: all that a report's header says. It is stored with the run, and every medium prints from it."""

from datetime import date, datetime
from typing import Literal

from schemas.facts import UNKNOWN, Measure, show
from schemas.frozen import Frozen
from schemas.slots import Slot
from schemas.tracking import ACTION_NAMES, Action
from schemas.verdicts import CALL_NAMES, Call

Side = Action | Literal["BUY", "UNSIZED", "WITHDRAWN", "WATCH"]
"""UNSIZED is a GO with no shares to buy. WITHDRAWN was a GO for the same open in the report before."""
_SIDE_NAMES: dict[Side, str] = {"BUY": "GO 매수", "UNSIZED": "GO 수량 없음", "WITHDRAWN": "GO 취소", "WATCH": "관심"}
_SIDE_NAMES.update(ACTION_NAMES.items())


def _won(price: float | None) -> str:
    return show(price, Measure.PRICE)


class Line(Frozen):
    """Plain text, which may be anyone's."""

    label: str
    text: str
    url: str | None = None


class Fold(Frozen):
    """One line that opens to more."""

    label: str
    text: str
    lines: tuple[Line, ...] = ()


class SheetRow(Frozen):
    """What to do about one stock, or one lot of a holding."""

    side: Side
    code: str
    name: str
    verdict: Call | None = None
    """On buying it now. A PASS on a holding is no order to sell."""
    close: int | None = None
    change_pct: float | None = None
    shares: int | None = None
    """To sell or buy."""
    price: int | None = None
    """Of a purchase, 매수 상한. Of a sale, which is at the market, the last close."""
    stop: float | None = None
    target: float | None = None
    """Of a holding, these two are the user's own."""
    target_estimated: bool = False
    opens_at: datetime | None = None
    """The open that the order is for. None while the stock does not trade."""
    return_pct: float | None = None
    """Of a holding, on its cost."""
    higher_stop: int | None = None
    reason: str
    plan: str | None = None
    odds: str | None = None
    particulars: tuple[Line, ...] = ()
    sources: tuple[Line, ...] = ()

    @property
    def is_sale(self) -> bool:
        return self.side in ("SELL", "TRIM")

    @property
    def is_order(self) -> bool:
        return self.is_sale or self.side == "BUY"

    @property
    def is_holding(self) -> bool:
        return self.side in ACTION_NAMES

    @property
    def label(self) -> str:
        return _SIDE_NAMES[self.side]

    @property
    def call(self) -> str:
        return CALL_NAMES[self.verdict] if self.verdict else ""

    @property
    def quote(self) -> str:
        move = "" if self.change_pct is None else f"({show(self.change_pct, Measure.CHANGE_PCT)})"
        return _won(self.close) + move if self.close else f"시세 {UNKNOWN}"

    @property
    def size(self) -> str:
        return show(self.shares, Measure.SHARES) if self.shares else f"수량 {UNKNOWN}"

    @property
    def when(self) -> str:
        if self.opens_at:
            return f"{self.opens_at:%m-%d %H:%M} 시가"
        return "거래 재개 후 첫 시가" if self.shares else f"시점 {UNKNOWN}"

    @property
    def cause(self) -> str:
        """The reason's first clause, which is what set the side."""
        return self.reason.partition("; ")[0]

    @property
    def terms(self) -> list[str]:
        """An order's prices. For any other row, what is read at a glance."""
        stop = f"손절 {_won(self.stop)}" if self.stop else "손절가 없음"
        if self.side == "BUY":
            target = f"목표 {_won(self.target)}{'(추정)' * self.target_estimated}"
            return [f"매수 상한 {_won(self.price)}", stop, target]
        if self.is_sale:
            return [f"시장가(종가 {_won(self.price)})" if self.price else f"가격 {UNKNOWN}", stop]
        if self.side == "HOLD":
            offer = [f"{_won(self.higher_stop)}으로 상향 제안"] if self.higher_stop else []
            return [f"수익률 {show(self.return_pct, Measure.CHANGE_PCT)}", stop, *offer]
        # A plan with no reason before it would read as an order, once the price is inside it.
        return [self.call, self.cause, *filter(None, [self.plan])] if self.side == "WATCH" else [self.cause]

    @property
    def brief(self) -> str:
        """All that follows its side and name, on one line."""
        return " · ".join([self.size, *self.terms, self.when] if self.is_order else [self.quote, *self.terms])

    @property
    def details(self) -> list[Line]:
        """What it opens to."""
        odds = [Line(label="확률", text=self.odds)] if self.odds else []
        return [Line(label="이유", text=self.reason), *self.particulars, *odds, *self.sources]


class NewsItem(Frozen):
    code: str
    name: str
    held: bool
    kind: str
    tone: str
    when: str
    text: str
    url: str | None = None

    @property
    def label(self) -> str:
        return f"{'보유' if self.held else '관심'} {self.name} {self.kind} {self.tone}".strip()

    @property
    def is_bad(self) -> bool:
        return self.tone in ("악재", "컨센서스 하회", "부정적 보도")


class OrderSheet(Frozen):
    day: date
    slot: Slot
    title: str
    labels: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    """Why the run is PARTIAL."""
    corrections: tuple[Line, ...] = ()
    rows: tuple[SheetRow, ...] = ()
    """Sales, purchases, things to check, holdings with nothing to do, then the rest of the watchlist."""
    no_go: Fold | None = None
    unread: tuple[Line, ...] = ()
    """Lines of the user's holdings that could not be read."""
    news: tuple[NewsItem, ...] = ()
    stories_left_out: int = 0
    folds: tuple[Fold, ...] = ()
    """The account, the verdicts, the paper book and the data's health."""
    market: tuple[Line, ...] = ()
    """The day in a few lines."""

    def rows_of(self, code: str) -> list[SheetRow]:
        """A stock may be held in several lots, and be a GO too."""
        return [row for row in self.rows if row.code == code]

    def _on(self, *sides: Side) -> list[SheetRow]:
        return [row for row in self.rows if row.side in sides]

    @property
    def sales(self) -> list[SheetRow]:
        return self._on("SELL", "TRIM")

    @property
    def buys(self) -> list[SheetRow]:
        return self._on("BUY")

    @property
    def checks(self) -> list[SheetRow]:
        return self._on("WITHDRAWN", "CHECK", "UNSIZED")

    @property
    def news_by_stock(self) -> list[list[NewsItem]]:
        codes = dict.fromkeys(each.code for each in self.news)
        return [[each for each in self.news if each.code == code] for code in codes]

    @property
    def counts(self) -> str:
        withdrawn = len(self._on("WITHDRAWN"))
        orders = f"매도 {len(self.sales)} · 매수 {len(self.buys)}" + f" · 취소 {withdrawn}" * bool(withdrawn)
        return f"{orders} · 확인 {len(self.checks) - withdrawn + len(self.unread)} · 새 소식 {len(self.news)}"

    @property
    def quiet(self) -> list[tuple[Fold, list[SheetRow]]]:
        """Holdings with nothing to do, and the watchlist: the line that each folds to, and its rows."""
        held, watched = self._on("HOLD"), self._on("WATCH")
        counts = {
            "손절가 상향 제안": sum(bool(row.higher_stop) for row in held),
            "손절가 없음": sum(not row.stop for row in held),
        }
        holding = [f"{len({row.code for row in held})}종목 주문 없음", *(f"{k} {n}" for k, n in counts.items() if n)]
        movers = ", ".join(f"{row.name} {row.quote} {row.call}" for row in watched[:3])
        groups = (
            (Fold(label="내 보유", text=" · ".join(holding)), held),
            (Fold(label="관심 종목", text=movers + f" 외 {len(watched) - 3}종목" * (len(watched) > 3)), watched),
        )
        return [(fold, rows) for fold, rows in groups if rows]
