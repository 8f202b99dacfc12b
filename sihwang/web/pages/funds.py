"""Paper funds: the leaderboards, and one fund's allocations and decisions."""

from collections import defaultdict
from math import fsum

from fastapi import APIRouter, HTTPException, Response
from markupsafe import Markup

from schemas.funds import CASH, FundDay
from sihwang.web import plots
from sihwang.web.cached_reader import Reader, files_state, neighbours
from sihwang.web.rendering import render
from sihwang.web.vantage import DayQuery
from tasks.fund.files import fund_names
from tasks.fund.leaderboard import RankedGroup, leaderboard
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
}


def _word(term: str) -> str:
    return WORDS.get(term, term)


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
    layers = [(names[asset], [asset], colour) for asset, colour in zip(ranked, colours, strict=False)]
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


@router.get("/funds")
def funds(reader: Reader) -> Response:
    state = reader.state(), files_state(reader.home.root / "funds")
    found = reader.keep("funds", state, lambda: leaderboard(reader.home))
    return render("funds", it=found, boards=[(board, _curves(board)) for board in found.boards], word=_word)


@router.get("/funds/{name}")
def fund(reader: Reader, name: str, day: DayQuery = None) -> Response:
    if name not in fund_names(reader.home):
        raise HTTPException(404, f"{name[:60]} 펀드는 없습니다.")
    days = reader.ask(fund_days, name)
    if not (matches := [each for each in days if day in (None, each.date)]):
        raise HTTPException(
            404, f"{name} 펀드에는 {f'{day}의 ' if day else '아직 '}기록이 없습니다. sihwang fund run {name}"
        )
    shown, names = matches[-1], {each.asset: each.name for one in days for each in one.positions}
    return render(
        "fund",
        name=name,
        day=shown,
        days=days,
        names=names,
        links=[each and f"?date={each}" for each in neighbours([each.date for each in days], shown.date)],
        allocations=_allocations(days, names),
        decisions=reader.ask(decisions, name, shown.date),
    )
