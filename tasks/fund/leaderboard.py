"""Funds side by side. Only those that ran on the same assets, days and costs are ranked against each other."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import combinations
from statistics import fmean
from typing import get_args

import bottleneck
import numpy as np

from schemas.errors import BadFileError, UsageError, suggestion
from schemas.funds import RULE, Effort, FundDay, FundSettings, Input, Manager, MarketName
from schemas.home import Home
from tasks.fund.baselines import Course
from tasks.fund.files import fund_names, fund_terms
from tasks.fund.manager_view import total
from tasks.fund.venues import venue_of
from tasks.scoring.accounting import Floats, step_returns
from tasks.scoring.luck import PLAYERS
from tasks.scoring.metrics import Metrics, measure
from tasks.scoring.odds import Luck
from tasks.user_files.setup import Setup
from warehouse.funds import fund_days

LEAST_RANKED = 3
GIVEN = "your ranking"
Span = tuple[date, date]


@dataclass(frozen=True)
class FundStanding:
    fund: str
    manager: Manager
    model: str
    book: str
    """live, replay or mixed. A model may remember a replayed period."""
    live_return_pct: float | None
    """Of the days that followed a live decision alone."""
    metrics: Metrics
    curve_pct: list[float]
    fees: float
    p_value: float | None
    """The chance that a random allocator does as well."""
    delay_deltas_pct: dict[int, float | None]
    cites_pct: dict[Input, float | None]
    valid_pct: float | None
    """Of the questions put to the model, those that got a valid answer."""
    valid_at_once_pct: float | None
    failed_days: int
    effort: Effort


@dataclass(frozen=True)
class Baseline:
    name: str
    metrics: Metrics
    curve_pct: list[float]


@dataclass(frozen=True)
class RankedGroup:
    market: MarketName
    assets: tuple[str, ...]
    fee_pct: float | None
    days: list[date]
    standings: list[FundStanding]
    """The highest return first."""
    baselines: list[Baseline]
    luck_line_pct: float | None


@dataclass(frozen=True)
class Correlation:
    between: tuple[str, str]
    entrants: int
    spearman: float | None


@dataclass(frozen=True)
class FundLeaderboard:
    boards: list[RankedGroup]
    correlations: list[Correlation]
    without_days: list[str]
    on_shared_days: list[RankedGroup]
    """Funds that differ only in their days, over those that they have in common."""
    unreadable: dict[str, str]
    """Why, by fund."""


def spearman(first: Sequence[float], second: Sequence[float]) -> float | None:
    ranks = np.array([bottleneck.rankdata(np.array(each, float)) for each in (first, second)])
    return float(np.corrcoef(ranks)[0, 1]) if len(first) >= LEAST_RANKED and ranks.std(axis=1).all() else None


def _share_pct(count: int, among: int) -> float | None:
    return 100 * count / among if among else None


def _measured(course: Course, curve: Floats, turnover: float | None = None) -> tuple[Metrics, list[float]]:
    metrics = measure(
        # Trading moves a float's last bits, which must not count as a winning day.
        step_returns(curve).round(14),
        turnover=turnover,
        benchmark=step_returns(course.index_closes) if course.index else None,
        periods_per_year=course.venue.days_per_year,
        risk_free_pct=course.venue.risk_free_pct,
    )
    return metrics, ((curve / curve[0] - 1) * 100).tolist()


def _standing(fund: str, course: Course, luck: Luck | None) -> FundStanding:
    terms, days = course.venue.settings, course.days
    values = np.maximum([day.value for day in days], 1e-9)
    traded = [(each, day.value) for day in days[1:] for each in day.trades if each.kind != "settlement" and day.value]
    metrics, curve_pct = _measured(course, values, sum(abs(each.quantity) * each.price / of for each, of in traded))
    live = np.array([day.live for day in days])
    effort, cites = total([day.effort for day in days]), [each for day in days for each in day.cites]
    return FundStanding(
        fund=fund,
        manager=terms.manager,
        model=terms.model or RULE,
        book="live" if live.all() else "mixed" if live.any() else "replay",
        live_return_pct=measure(step_returns(values)[live[:-1]]).return_pct if live[:-1].any() else None,
        metrics=metrics,
        curve_pct=curve_pct,
        fees=sum(each.fee for each, _ in traded),
        p_value=luck.p_value(metrics.return_pct) if luck else None,
        delay_deltas_pct=course.delay_deltas_pct(),
        cites_pct={name: _share_pct(sum(name in each for each in cites), len(cites)) for name in get_args(Input)},
        valid_pct=_share_pct(effort.valid, effort.questions),
        valid_at_once_pct=_share_pct(effort.valid_at_once, effort.questions),
        failed_days=sum(bool(day.failures) for day in days),
        effort=effort,
    )


def _board(courses: Mapping[str, Course], players: int) -> RankedGroup:
    course = next(iter(courses.values()))
    terms, luck = course.venue.settings, course.luck(players)
    curves = {
        "equal weight": course.equal_weight(),
        course.index: course.held_index(),
        "cash": np.ones(len(course.days)),
    }
    standings = (_standing(fund, own, luck) for fund, own in courses.items())
    return RankedGroup(
        market=terms.market,
        assets=terms.assets,
        fee_pct=terms.fee_pct,
        days=[day.date for day in course.days],
        standings=sorted(standings, key=lambda each: (-each.metrics.return_pct, each.fund)),
        baselines=[Baseline(name, *_measured(course, own)) for name, own in curves.items() if name and own is not None],
        luck_line_pct=luck.line_pct if luck else None,
    )


def _correlations(boards: Sequence[RankedGroup], ranking: Sequence[str]) -> list[Correlation]:
    """An entrant is a model, at the mean of its funds' returns in a market. A ranking may name funds instead."""
    everyone = [(board.market, each) for board in boards for each in board.standings]
    models, funds = {each.model for _, each in everyone}, {each.fund for _, each in everyone}
    for name in ranking:
        if name not in models | funds:
            raise UsageError(
                f"The ranking names {name!r}, which is no model or fund here.{suggestion(name, models | funds)}"
            )
    if len(set(ranking)) < len(ranking) or not (models >= set(ranking) or funds >= set(ranking)):
        raise UsageError("A ranking names each model once, or each fund once, best first.")

    def scores(by: str) -> dict[str, dict[str, float]]:
        returns: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        for market, each in everyone:
            returns[market][getattr(each, by)].append(each.metrics.return_pct)
        return {market: {name: fmean(own) for name, own in named.items()} for market, named in returns.items()}

    pairs = list(combinations(scores("model").items(), 2))
    if ranking:
        given = {name: -float(place) for place, name in enumerate(ranking)}
        pairs += [((GIVEN, given), each) for each in scores("model" if models >= set(ranking) else "fund").items()]
    return [
        Correlation((one, other), len(both), spearman([first[n] for n in both], [second[n] for n in both]))
        for (one, first), (other, second) in pairs
        for both in [sorted(first.keys() & second.keys())]
    ]


def _window(days: list[FundDay], first: date, last: date) -> tuple[list[FundDay], FundDay | None]:
    return [day for day in days if first <= day.date <= last], next((d for d in reversed(days) if d.date < first), None)


def overlaps(spans: Collection[Span]) -> list[Span]:
    """The days common to each largest set of different spans that share two days or more."""
    sets = {frozenset(each for each in spans if each[0] <= start < each[1]) for start, _ in spans}
    largest = (each for each in sets if len(each) > 1 and not any(each < other for other in sets))
    return sorted((max(first for first, _ in each), min(last for _, last in each)) for each in largest)


def leaderboard(
    home: Home,
    funds: Sequence[str] = (),
    *,
    first: date | None = None,
    last: date | None = None,
    ranking: Sequence[str] = (),
    players: int = PLAYERS,
) -> FundLeaderboard:
    """Of every fund unless some are named. `ranking` lists models or funds, best first."""
    setup = Setup.load(home)
    history, without_days, unreadable = setup.history(), [], {}
    stored: dict[str, tuple[FundSettings, list[FundDay]]] = {}
    alike: dict[object, dict[Span, list[str]]] = defaultdict(lambda: defaultdict(list))
    for fund in dict.fromkeys(funds or fund_names(home)):
        try:
            terms = fund_terms(home, fund)
        except (UsageError, BadFileError, OSError) as error:
            if funds:
                raise
            unreadable[fund] = str(error)
            continue
        stored[fund] = terms, fund_days(home, fund)
        if days := _window(stored[fund][1], first or date.min, last or date.max)[0]:
            alike[terms.market, frozenset(terms.assets), terms.fee_pct][days[0].date, days[-1].date].append(fund)
        else:
            without_days.append(fund)

    def board(names: Iterable[str], span: Span) -> RankedGroup:
        venues = {name: venue_of(stored[name][0], history, setup.rules, *span) for name in names}
        return _board(
            {name: Course.of(each, *_window(stored[name][1], *span)) for name, each in venues.items()}, players
        )

    boards = [board(names, span) for spans in alike.values() for span, names in spans.items()]
    shared = [
        board(
            [name for (since, until), names in spans.items() if since <= start and end <= until for name in names],
            (start, end),
        )
        for spans in alike.values()
        for start, end in overlaps(spans)
    ]
    return FundLeaderboard(boards, _correlations(boards, ranking), without_days, shared, unreadable)
