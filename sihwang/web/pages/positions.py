"""The forms of a stock's page: a trade, a stop, the watchlist. Each calls what its command calls."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Literal
from urllib.parse import parse_qsl

from fastapi import APIRouter, Depends, HTTPException, Path, Request, Response
from fastapi.responses import RedirectResponse

from schemas.errors import BadFileError
from schemas.tables.declaration import CODE_PATTERN
from schemas.user_files import Side
from sihwang.web.cached_reader import Reader
from sihwang.web.guard import MAX_FORM_BYTES
from sihwang.web.pages.stock import Done, stock_page
from sihwang.web.vantage import find_vantage
from tasks.spreadsheets.cells import parse_date
from tasks.user_files import editing
from tasks.user_files.editing import RefusedChangeError, StalePositionError
from tasks.user_files.entries import Value
from tasks.user_files.files import WATCHLIST, parse_quantity, parse_won
from tasks.user_files.stocks import Stocks
from tasks.user_files.trading import SENT_TWICE, Broker, trade

router = APIRouter()
Action = Literal["buy", "sell", "stop", "watch", "unwatch"]
PLAUSIBLE_TIMES = 1.5
"""A figure further than this from the last close is asked about, since a recorded trade cannot be taken back."""
_FIELDS = {"quantity": "수량", "price": "체결가", "stop": "손절가", "target": "목표가", "on": "거래일"}
_UNREADABLE = "보유·관심 파일을 읽거나 쓸 수 없습니다. 엑셀에서 열려 있으면 닫으세요. 원인 보기: sihwang holdings list"


class _FormError(Exception):
    """In Korean."""


class _DoubtError(_FormError):
    """The user may confirm it."""


@dataclass(frozen=True)
class _Form:
    typed: dict[str, str]

    def text(self, field: str) -> str:
        return self.typed.get(field, "").strip()

    def required(self, field: str, parse: Callable[[str], Value]) -> Value:
        try:
            return parse(self.text(field))
        except ValueError:
            wanted = {"on": "날짜로", "quantity": "1 이상의 정수로"}.get(field, "0보다 큰 숫자로")
            raise _FormError(f"{_FIELDS[field]} 칸을 {wanted} 적으세요.") from None

    def optional(self, field: str, parse: Callable[[str], Value]) -> Value | None:
        return self.required(field, parse) if self.text(field) else None

    def doubt(self, *questions: str) -> None:
        """All at once, since one tick confirms them all."""
        if any(questions) and not self.text("confirmed"):
            raise _DoubtError(" ".join(filter(None, questions)))


async def _form(request: Request) -> _Form:
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > MAX_FORM_BYTES:
            raise HTTPException(413, "요청이 너무 큽니다.")
    return _Form(dict(parse_qsl(body.decode(errors="replace"))))


def _doubt_of_stop(stop: float | None, price: float | None) -> str:
    if stop and price and not price / PLAUSIBLE_TIMES**2 < stop < price:
        return f"손절가 {stop:,.0f}원이 {price:,.0f}원{' 이상입니다' if stop >= price else '보다 한참 낮습니다'}."
    return ""


def _trade(broker: Broker, side: Side, code: str, form: _Form) -> Done:
    quantity, price = form.required("quantity", parse_quantity), form.required("price", parse_won)
    stop, target = (form.optional(each, parse_won) if side == "buy" else None for each in ("stop", "target"))
    day = form.optional("on", parse_date)
    close = broker.stocks.far_close(code, price, PLAUSIBLE_TIMES)
    form.doubt(
        f"체결가 {price:,.0f}원이 최근 종가 {close:,}원과 많이 다릅니다." if close else "",
        _doubt_of_stop(stop, price),
        f"목표가 {target:,.0f}원이 체결가 이하입니다." if target and target <= price else "",
    )
    made = trade(broker, side, code, quantity, price, day, stop=stop, target=target, seen=form.text("seen"))
    return "repeat" if SENT_TWICE in made.notes else "trade"


def _apply(broker: Broker, action: Action, code: str, form: _Form) -> Done:
    stocks = broker.stocks
    match action:
        case "buy" | "sell":
            return _trade(broker, action, code, form)
        case "stop":
            stop = form.required("stop", parse_won)
            form.doubt(_doubt_of_stop(stop, stocks.last_close(code)))
            editing.move_stop(stocks, code, stop, seen=form.text("seen"))
        case "watch":
            editing.watch(stocks, [code])
        case "unwatch":
            # It is refused only if the stock is gone, as a second tap finds it.
            with suppress(RefusedChangeError):
                editing.remove(stocks, WATCHLIST, [code])
    return action


@router.post("/stocks/{code}/{action}")
def change(
    reader: Reader,
    code: Annotated[str, Path(pattern=CODE_PATTERN)],
    action: Action,
    form: Annotated[_Form, Depends(_form)],
) -> Response:
    try:
        done = _apply(Broker(Stocks(reader.home), reader.clock()), action, code, form)
    except (_FormError, RefusedChangeError, BadFileError) as error:
        is_stale = isinstance(error, StalePositionError)
        why = error.korean if isinstance(error, RefusedChangeError) else str(error)
        refused = {
            "action": action,
            "why": _UNREADABLE if isinstance(error, BadFileError) else why,
            "is_doubt": isinstance(error, _DoubtError),
            # Only a refusal that shows the changed position lets the form be sent against it.
            "typed": {name: text for name, text in form.typed.items() if not (is_stale and name == "seen")},
        }
        return stock_page(find_vantage(reader), code, status=409 if is_stale else 400, refused=refused)
    return RedirectResponse(f"/stocks/{code}?done={done}", 303)
