"""The last trading day in a few lines, each with its source. What moved with the index comes first."""

from collections.abc import Iterator, Sequence

from schemas.facts import Measure, show
from schemas.korean import korean
from schemas.orders import Line
from schemas.slots import Slot
from schemas.tables.korea import INDICES
from tasks.decisions.context import SlotContext
from tasks.features.causes import IndexCauses
from tasks.features.market import Market
from tasks.features.quotes import Gauge, foreign_quote
from tasks.features.themes import Theme

_OVERNIGHT = {"S&P 500": ("^GSPC",), "나스닥": ("^IXIC",), "반도체": ("^SOX", "SOXX", "SMH")}
_THEMES_NAMED = 3


def _move(change_pct: float | None) -> str:
    return show(change_pct, Measure.CHANGE_PCT)


def _overnight(market: Market) -> Iterator[Line]:
    quotes = {name: quote for name, symbols in _OVERNIGHT.items() if (quote := foreign_quote(market.view, *symbols))}
    moves = [f"{name} {_move(quote.change_pct())} ({quote.day:%m-%d})" for name, quote in quotes.items()]
    yield Line(label="미국", text=", ".join(moves) or "지수 자료 없음")


def _index(market: Market, quote: Gauge) -> str:
    bar = next(row for row in reversed(market.view.rows(INDICES, quote.symbol)) if row.date == quote.day)
    text = f"{quote.symbol} {show(quote.close, Measure.LEVEL)}({_move(quote.change_pct())})"
    if not (bar.high and bar.low):
        return text
    return f"{text}, 고가 {show(bar.high, Measure.LEVEL)} · 저가 {show(bar.low, Measure.LEVEL)}"


def _causes(found: IndexCauses) -> Iterator[Line]:
    yield Line(label="보도된 배경", text="·".join(found.drivers) or "이유를 밝힌 기사를 찾지 못함")
    for each in found.quotes:
        yield Line(
            label="기사",
            text=f"「{each.quote}」 ({each.publisher or ''} {each.dated})".replace("( ", "("),
            url=each.url,
        )


def _themes(label: str, groups: Sequence[Theme]) -> list[Line]:
    named = ", ".join(f"{each.name} {_move(each.return_pct)}" for each in groups[:_THEMES_NAMED])
    return [Line(label=label, text=named)] * bool(groups)


def _breadth(market: Market) -> Line:
    movers, text = market.survey.movers, ""
    if flows := market.derivatives.today.get("KOSPI"):
        bought = {"외인": flows.foreign, "기관": flows.institution, "개인": flows.individual}
        text = ". KOSPI 순매수 " + ", ".join(f"{who} {show(net, flows.measure)}" for who, net in bought.items())
    counts = f"상승 {movers.advancing:,} · 하락 {movers.declining:,}종목"
    return Line(label=f"국면 {korean(market.macro.regime)}", text=counts + text)


def day_lines(context: SlotContext) -> Iterator[Line]:
    market, board = context.market, context.market.survey.themes
    indices = {name: quote for name in ("KOSPI", "KOSDAQ") if (quote := market.macro.indices.get(name))}
    change_pct = indices["KOSPI"].change_pct() if "KOSPI" in indices else None
    if context.slot is Slot.MORNING:
        yield from _overnight(market)
    levels = ". ".join(_index(market, quote) for quote in indices.values())
    yield Line(label="시장", text="전일 " * (market.day != context.day) + (levels or "지수 자료 없음"))
    if change_pct is not None:
        yield from _causes(context.causes.of_index(change_pct))
    risen = sorted(
        (each for each in board.groups if each.return_pct > 0 and each.leaders), key=lambda each: -each.return_pct
    )
    themes = _themes("강세 테마", risen) + _themes("약세 테마", board.weakest)
    yield from reversed(themes) if (change_pct or 0) < 0 else themes
    yield _breadth(market)
    yield Line(
        label="출처", text=f"{market.day:%m-%d}의 지수, 시세, 시장 수급. 배경은 기사의 설명이며 입증된 원인이 아닙니다"
    )
