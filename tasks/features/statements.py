"""A company's single quarters on one basis, and what they say about its profit."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import lru_cache
from typing import NamedTuple

from schemas.agents import ProfitTrend
from schemas.facts import EOK
from schemas.tables.earnings import UNSTATED
from warehouse.as_of import Row
from warehouse.prices import DIGITS, pct

STALE_DAYS = 275
BASIS_NAMES = {"consolidated": "연결", "separate": "별도", UNSTATED: ""}
_INCOME = ("revenue", "operating_income", "net_income")
_OTHER_SCALE = 2
"""Revenue this many times that of any recent statement may be defined otherwise, as a bank's often is."""


def quarter_number(period_end: date) -> int:
    return (period_end.year * 12 + period_end.month - 1) // 3


class ReleasedQuarter(NamedTuple):
    """A quarter that is known from a release, in the shape of a statement."""

    period_end: date
    basis: str
    filed_on: date | None
    revenue_krw: int | None
    operating_income_krw: int | None
    net_income_krw: int | None
    equity_krw: int | None = None
    comparable_revenue: bool = True


@dataclass(frozen=True, slots=True)
class Statements:
    quarters: dict[int, Row]
    last: int
    statement: Row | None = None
    """The latest with a balance sheet, which no release has."""

    @property
    def latest(self) -> Row:
        return self.quarters[self.last]

    def figure(self, column: str, quarters_ago: int = 0) -> int | None:
        """What insurers and holding companies report as revenue can be under their profit. That is no revenue."""
        row = self.quarters.get(self.last - quarters_ago)
        value: int | None = getattr(row, column, None)
        if column == "revenue_krw" and (value or 0) < (self.figure("operating_income_krw", quarters_ago) or 0):
            return None
        return value

    def yoy_pct(self, column: str, quarters_ago: int = 0) -> float | None:
        """There is no percentage on a base that is not positive."""
        now, before = self.figure(column, quarters_ago), self.figure(column, quarters_ago + 4)
        if column == "revenue_krw" and not getattr(self.latest, "comparable_revenue", True):
            return None
        return pct(now, before) if now is not None and before is not None and before > 0 else None

    def trailing(self, column: str, quarters_ago: int = 0) -> int | None:
        figures = [self.figure(column, quarters_ago + back) for back in range(4)]
        return None if None in figures else sum(filter(None, figures))

    def profit_trend(self, points: float, jump_pct: float) -> ProfitTrend | None:
        """Growth is judged once: what is enough for a jump is not also marked down for slowing."""
        now, year_ago = self.figure("operating_income_krw"), self.figure("operating_income_krw", 4)
        # Some sources round to whole 억원, so a zero is neither a profit nor a loss.
        if now is None or not year_ago:
            return None
        if now < 0:
            return "적자전환" if year_ago > 0 else "적자지속"
        if year_ago < 0:
            return "흑자전환" if now else None
        growth, earlier = pct(now, year_ago), self.yoy_pct("operating_income_krw", 1)
        if growth < 0:
            return "감속"
        if earlier is None:
            # A base that is not positive leaves nothing to compare. A quarter that is absent leaves it unknown.
            absent = None in (self.figure("operating_income_krw", 1), self.figure("operating_income_krw", 5))
            return None if absent else "유지"
        gain = round(growth - earlier, DIGITS)
        slowed = gain <= -points and growth < jump_pct
        return "감속" if slowed else "가속" if growth > 0 and gain >= points else "유지"

    def jumped(self, least_pct: float) -> bool:
        return (
            (self.yoy_pct("operating_income_krw") or 0) >= least_pct
            and (self.yoy_pct("revenue_krw") or 0) > 0
            and all((self.figure("operating_income_krw", back) or 0) > 0 for back in range(4))
        )

    @property
    def keeps_growing(self) -> bool | None:
        """Whether operating income grew on the year in three of the last four quarters."""
        pairs = [[self.figure("operating_income_krw", ago + year) for year in (0, 4)] for ago in range(4)]
        grew = [now > before for now, before in pairs if now is not None and before is not None]
        return True if grew.count(True) >= 3 else False if grew.count(False) >= 2 else None


def is_readable(release: Row) -> bool:
    """Negative revenue shows that a source took one period's figures from another's, and zeros that it read none."""
    revenue, income = release.revenue_krw, release.operating_income_krw
    return income is not None and (revenue or 0) >= 0 and (revenue, income) != (0, 0)


def _quarter_of(release: Row, suffix: str, number: int, quarters: dict[int, Row]) -> list[int | None]:
    """Revenue, operating and net income. A whole year gives its last quarter, if the other three are known."""
    earlier = [quarters.get(number - ago) for ago in range(1, release.months // 3)]
    figures = []
    for line in _INCOME:
        whole, parts = getattr(release, f"{line}{suffix}_krw"), [getattr(row, f"{line}_krw", None) for row in earlier]
        figures.append(None if whole is None or None in parts else whole - sum(filter(None, parts)))
    return figures


def _overrules(release: Row, statement: Row, revenue: int | None, income: int) -> bool:
    """An undated statement is a vendor's copy. Equal revenue shows that the report was read on its basis and scale."""
    if statement.filed_on:
        return "정정" in release.title and bool(release.filed_on > statement.filed_on)
    if "보고서" not in release.title or statement.basis != "consolidated" or not (revenue and statement.revenue_krw):
        return False
    return bool(abs(revenue - statement.revenue_krw) <= EOK < abs(income - (statement.operating_income_krw or 0)))


def _with_releases(filed: dict[int, Row], releases: Sequence[Row], basis: str) -> dict[int, Row]:
    """A later release replaces an earlier one. A statement stands, unless the company's own filing overrules it."""
    quarters = dict(filed)
    for release in releases:
        number, period_end = quarter_number(release.period_end), release.period_end
        revenue, income, net = _quarter_of(release, "", number, quarters)
        revenue_before, income_before, net_before = _quarter_of(release, "_year_ago", number - 4, quarters)
        earlier = [filed[number - ago] for ago in range(1, 5) if number - ago in filed]
        largest = max((row.revenue_krw or 0 for row in earlier), default=0)
        comparable = revenue_before is not None or not largest or (revenue or 0) <= _OTHER_SCALE * largest
        if income is None or (release.basis == UNSTATED and not comparable):
            continue
        statement = filed.get(number)
        stands = statement and not _overrules(release, statement, revenue, income)
        if not stands:
            equity = next((row.equity_krw for row in (statement, *earlier) if row), None)
            quarters[number] = ReleasedQuarter(
                period_end, basis, release.filed_on, revenue, income, net, equity, comparable
            )
        known_before = getattr(quarters.get(number - 4), "operating_income_krw", None) is not None
        # A release's own year-ago column is restated to match it, so it is the better comparison.
        if income_before is not None and not (stands and known_before):
            year_ago = (period_end - timedelta(350)).replace(day=1) - timedelta(1)
            quarters[number - 4] = ReleasedQuarter(year_ago, basis, None, revenue_before, income_before, net_before)
    return quarters


def _usual_basis(rows: Sequence[Row]) -> str:
    stated = [row for row in rows if row.basis != UNSTATED and row.operating_income_krw is not None]
    latest_end = max((row.period_end for row in stated), default=None)
    return min((row.basis for row in stated if row.period_end == latest_end), default=UNSTATED)


def unstated_basis(rows: Sequence[Row], releases: Sequence[Row]) -> str:
    """That of the statements, unless they are the parent's alone and the releases show that there is a group."""
    alone = {row.period_end: row.revenue_krw for row in rows if row.basis == "separate" and row.revenue_krw}

    def is_groups(release: Row) -> bool:
        own = alone.get(release.period_end) if release.basis == UNSTATED and release.months == 3 else None
        return release.basis == "consolidated" or bool(own and abs((release.revenue_krw or own) - own) > EOK + own / 20)

    return "consolidated" if any(map(is_groups, releases)) else _usual_basis(rows or releases)


@lru_cache(maxsize=8192)
def _on_one_basis(
    recent: tuple[Row, ...], releases: tuple[Row, ...], basis: str | None
) -> tuple[dict[int, Row], int | None, Row | None]:
    """The quarters, the last with an operating income, and the last statement. They change a few times a year."""
    releases = tuple(filter(is_readable, releases))
    rows = [row for row in recent if row.operating_income_krw is not None]
    basis, unstated = basis or _usual_basis(rows or releases), unstated_basis(rows, releases)
    filed = {quarter_number(row.period_end): row for row in recent if row.basis == basis}
    alike = [row for row in releases if (unstated if row.basis == UNSTATED else row.basis) == basis]
    quarters = _with_releases(filed, alike, basis)
    last = max((number for number, row in quarters.items() if row.operating_income_krw is not None), default=None)
    return quarters, last, next((row for row in reversed(rows) if row.basis == basis), None)


def read_statements(
    rows: list[Row], day: date, releases: Sequence[Row] = (), basis: str | None = None
) -> Statements | None:
    """Statements, with the quarters that are only in `releases`. None when the latest is too old to use.

    The basis is by default that of the latest statement, or else release: consolidated if there are both.
    """
    quarters, last, statement = _on_one_basis(tuple(rows[-32:]), tuple(releases), basis)
    if last is None or (day - quarters[last].period_end).days > STALE_DAYS:
        return None
    is_usable = statement and (day - statement.period_end).days <= STALE_DAYS
    return Statements(quarters, last, statement if is_usable else None)
