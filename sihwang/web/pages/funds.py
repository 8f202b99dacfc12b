"""Paper funds: the leaderboards, and one fund's allocations and decisions."""

from collections import Counter, defaultdict
from datetime import date
from math import fsum

from fastapi import APIRouter, HTTPException, Response
from markupsafe import Markup

from schemas.causes import kind_of_failure
from schemas.facts import clipped
from schemas.funds import CASH, FundDay, FundDecision, FundOrder
from schemas.tables.korea import BARS
from sihwang.web import plots
from sihwang.web.cached_reader import CachedReader, Reader, files_state, neighbours
from sihwang.web.rendering import render
from sihwang.web.vantage import DayQuery
from tasks.fund.analysts import ANALYSTS
from tasks.fund.files import fund_names
from tasks.fund.leaderboard import RankedGroup, leaderboard
from tasks.scoring.prices import is_code
from warehouse.funds import decisions, fund_days

router = APIRouter()
WORDS = {
    "us": "미국 주식",
    "korea": "한국 주식",
    "polymarket": "Polymarket",
    "committee": "위원회",
    "allocator": "배분가",
    "rule": "규칙 기반",
    "live": "실시간",
    "replay": "재현",
    "mixed": "실시간+재현",
    "equal weight": "동일 비중",
    "cash": "현금",
    "position": "포지션",
    "price": "가격",
    "news": "뉴스",
    "planner": "기획",
    "risk": "리스크",
    "manager": "운용역",
    "Bullish": "강세",
    "Bearish": "약세",
    "Neutral": "중립",
    CASH: "현금",
} | {name: label for name, (label, _) in ANALYSTS.items()}
# A fund's days are stored with their gaps in English.
_GAPS = {
    "No price, so not traded": "가격이 없어 매매하지 않음",
    "No recent news": "최근 뉴스 없음",
    "At a price limit all day, so one side could not trade": "종일 가격제한폭에 묶여 한쪽 매매 불가",
} | {f"The {name} analyst has no data": f"{label} 자료 없음" for name, (label, _) in ANALYSTS.items()}


def _word(term: str) -> str:
    return WORDS.get(term, term)


def _cause(failure: str) -> str:
    """A fund stores an attempt's failure without its number."""
    return kind_of_failure(f"attempt 1: {failure}")


def _curves(board: RankedGroup) -> Markup:
    funds = [plots.line(each.fund, board.days, each.curve_pct) for each in board.standings]
    others = [
        plots.line(_word(each.name), board.days, each.curve_pct, dash="dot", width=1.5) for each in board.baselines
    ]
    return plots.returns("펀드의 누적 수익률", [*funds, *others], board.luck_line_pct)


def _allocations(days: list[FundDay], names: dict[str, str]) -> Markup:
    """As many assets as there are colours, by their weight over all days; then the rest, and cash."""
    weights, totals = [day.weights for day in days], defaultdict[str, float](float)
    for asset, weight in (pair for each in weights for pair in each.items() if pair[0] != CASH):
        totals[asset] += weight
    ranked, colours = sorted(totals, key=lambda asset: -totals[asset]), plots.PALETTE
    layers = [
        (clipped(names[asset], 9) if is_code(asset) else names[asset], [asset], colour)
        for asset, colour in zip(ranked, colours, strict=False)
    ]
    layers += [("그 밖", ranked[len(colours) :], "var(--muted)"), ("현금", [CASH], "var(--faint)")]
    dates = [day.date for day in days]
    traces = [
        plots.line(
            name, dates, [100 * fsum(each.get(a, 0) for a in assets) for each in weights], width=0.5, color=colour
        )
        for name, assets, colour in layers
        if assets
    ]
    return plots.shares("자산 배분의 변화", traces)


def _gap(gap: str, names: dict[str, str]) -> tuple[str, list[str]]:
    """Its kind in Korean, and its assets."""
    kind, _, assets = gap.partition(": ")
    return _GAPS.get(kind, kind), [names.get(each, each) for each in assets.split(", ")]


def _by_asset(day: FundDay, made: list[FundDecision]) -> list[tuple[str, FundOrder | None, list[FundDecision]]]:
    """Failures first, then what is to be traded, then the largest holdings."""
    orders, groups = {each.asset: each for each in day.orders}, defaultdict(list)
    for each in made:
        groups[each.asset].append(each)

    def place(asset: str) -> tuple[bool, bool, float]:
        order, failed = orders.get(asset), any(each.author == "fallback" for each in groups[asset])
        return not failed, not (order and order.shares), -order.weight if order else 0

    return [(asset, orders.get(asset), groups[asset]) for asset in sorted(groups, key=place)]


def _names(reader: CachedReader, days: list[FundDay], shown: FundDay) -> dict[str, str]:
    names = {each.asset: each.name for day in days for each in day.positions}
    if codes := [each for each in shown.offered if each not in names and is_code(each)]:
        listed = reader.view().table(BARS, shown.date, shown.date, codes, ["name"])
        names |= zip(listed["code"].to_pylist(), listed["name"].to_pylist(), strict=True)
    return names


@router.get("/funds")
def funds(reader: Reader) -> Response:
    state = reader.state(), files_state(reader.home.root / "funds")
    found = reader.keep("funds", state, lambda: leaderboard(reader.home))
    boards = [(board, _curves(board), True) for board in found.on_shared_days]
    return render(
        "funds", it=found, boards=boards + [(each, _curves(each), False) for each in found.boards], word=_word
    )


@router.get("/funds/{name}")
def fund(reader: Reader, name: str, day: DayQuery = None) -> Response:
    if name not in fund_names(reader.home):
        raise HTTPException(404, f"{name[:60]} 펀드는 없습니다.")
    if not (days := reader.ask(fund_days, name)):
        raise HTTPException(404, f"{name} 펀드에는 아직 기록이 없습니다. sihwang fund run {name}")
    if day and not days[0].date <= day <= days[-1].date:
        raise HTTPException(404, f"{name} 펀드의 기록은 {days[0].date}부터 {days[-1].date}까지입니다.")
    shown = next(each for each in reversed(days) if each.date <= (day or date.max))
    names, made = _names(reader, days, shown), reader.ask(decisions, name, shown.date)
    return render(
        "fund",
        name=name,
        day=shown,
        days=days,
        names=names,
        is_code=is_code,
        word=_word,
        links=[each and f"?date={each}" for each in neighbours([each.date for each in days], shown.date)],
        allocations=reader.keep(("allocations", name), reader.state(), lambda: _allocations(days, names)),
        causes=Counter(_cause(each.failures[-1]) for each in made if each.author == "fallback" and each.failures),
        cause=_cause,
        gaps=[_gap(each, names) for each in shown.gaps],
        decided=_by_asset(shown, made),
    )
