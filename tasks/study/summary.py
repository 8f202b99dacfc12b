"""The study as plain data. A figure that the sample cannot give is None, never zero."""

from dataclasses import dataclass
from datetime import date

import pandas as pd

from schemas.rules import RuleSet
from schemas.words import Words
from tasks.features.arrays import known
from tasks.study.cases import Cases
from tasks.study.catalogue import untested
from tasks.study.comparing import RuleDifference, compare, differences
from tasks.study.findings import RuleWorth, judge_together, rule_worths
from tasks.study.trades import WITHOUT

HEAVY_LOSS_PCT = 20


@dataclass(frozen=True)
class TradeFigures:
    """After costs, each trade weighing the same."""

    count: int
    mean_pct: float | None
    median_pct: float | None
    excess_pct: float | None
    wins_pct: float | None
    heavy_losses_pct: float | None
    days: float | None


@dataclass(frozen=True)
class StudyResult:
    rules: str
    rules_hash: str
    against: str | None
    differences: list[RuleDifference]
    first: date
    last: date
    """Of the days whose outcomes are known."""
    last_year_from: date
    prices_through: date
    missing_days: list[date]
    stock_days: int
    stocks: int
    delisted: int
    """Of those stocks, the ones with no bar on the last day."""
    ended_at_last_close: int
    """Stock-days whose stock had no bar at D+20."""
    charts: int
    lapses: int
    unsold: int
    """Trades that count at their last close."""
    unknown_trades: int
    """Left out, for an unexplained reset of the base price."""
    findings: list[RuleWorth]
    trades: TradeFigures
    trades_by_year: dict[int, TradeFigures]
    trades_without: dict[str, TradeFigures]
    untested: dict[str, tuple[str, ...]]
    """By what they would need."""

    def standing(self, standing: str) -> list[RuleWorth]:
        return [each for each in self.findings if each.earlier.standing == standing]

    @property
    def conclusion(self) -> Words:
        tried, few = len(self.findings), len(self.standing("too_few"))
        if few == tried:
            return Words(
                "Too little history to tell any rule from luck: that takes about two years and three months of bars.",
                "시세가 짧아 어느 규칙도 운과 구별할 수 없습니다. 약 2년 3개월의 시세가 필요합니다.",
            )
        better, worse, luck = (len(self.standing(each)) for each in ("better", "worse", "within_luck"))
        return Words(
            f"Of {tried} things tried, {better} helped and {worse} hurt by more than luck; {luck} are within luck"
            + (f", and {few} have too few cases." if few else "."),
            f"시험한 {tried}가지 중 {better}가지는 운 이상으로 도움이 됐고 {worse}가지는 해가 됐습니다. "
            + (f"{luck}가지는 운의 범위이고 {few}가지는 표본 부족입니다." if few else f"{luck}가지는 운의 범위입니다."),
        )


def _trade_figures(trades: pd.DataFrame) -> TradeFigures:
    trades = trades.dropna(subset="return_pct")
    returns = trades["return_pct"]
    means = (trades["excess_pct"], 100 * (returns > 0), 100 * (returns <= -HEAVY_LOSS_PCT), trades["days"])
    return TradeFigures(
        len(trades), known(returns.mean()), known(returns.median()), *(known(each.mean()) for each in means)
    )


def summarise(cases: Cases, against: RuleSet | None = None, its_cases: Cases | None = None) -> StudyResult:
    """A rule set that differs in nothing that is studied needs no cases."""
    findings = rule_worths(cases) + (compare(cases, its_cases) if its_cases else [])
    judge_together(findings)
    market, days, trades = cases.market, cases.days, cases.trades
    played = trades[trades["without"] == ""]
    return StudyResult(
        rules=cases.rules.name,
        rules_hash=cases.rules.hash,
        against=against.name if against else None,
        differences=differences(cases.rules, against) if against else [],
        first=days[int(market["day"].min())],
        last=days[int(market["day"].max())],
        last_year_from=days[cases.last_year_from],
        prices_through=days[-1],
        missing_days=cases.missing_days,
        stock_days=len(market),
        stocks=market["code"].nunique(),
        delisted=cases.delisted,
        ended_at_last_close=int(market["ends_without_bar"].sum()),
        charts=len(cases.leaders),
        lapses=cases.lapses,
        unsold=int((played["unsold"] & played["return_pct"].notna()).sum()),
        unknown_trades=int(played["return_pct"].isna().sum()),
        findings=findings,
        trades=_trade_figures(played),
        trades_by_year={
            year: _trade_figures(played[among]) for year, among in cases.by_year(played["day"].to_numpy()).items()
        },
        trades_without={rule: _trade_figures(trades[trades["without"] == rule]) for rule in WITHOUT},
        untested={lack.english: rules for lack, rules in untested().items()},
    )
