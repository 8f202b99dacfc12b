"""A company's latest results: how they compare with the year before and the consensus, and how old they are."""

import re
from calendar import monthrange
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime
from functools import lru_cache
from typing import Literal

from schemas.calendar import DAY
from schemas.facts import UNKNOWN, Measure, show
from schemas.links import filing_address
from schemas.rules.features import MaterialRules
from schemas.tables.earnings import UNSTATED
from schemas.tables.publication import next_morning
from tasks.features.published import Published
from tasks.features.statements import (
    BASIS_NAMES,
    Statements,
    is_readable,
    quarter_number,
    read_statements,
    unstated_basis,
)
from warehouse.as_of import Row
from warehouse.prices import DIGITS

Tone = Literal["bad", "miss", "plain", "good"]
_INCOME = "operating_income_krw"
_PERIOD_IN_TITLE = re.compile(r"\((20\d\d)\.(0[1-9]|1[0-2])\)")


@dataclass(frozen=True, slots=True)
class Comparison:
    """Of the latest quarter's operating income."""

    statements: Statements
    consensus_krw: int | None
    rules: MaterialRules

    @property
    def income_krw(self) -> int:
        return self.statements.figure(_INCOME) or 0

    @property
    def year_ago_krw(self) -> int | None:
        return self.statements.figure(_INCOME, 4)

    @property
    def fell(self) -> bool:
        return self.year_ago_krw is not None and self.income_krw < self.year_ago_krw

    @property
    def surprise_pct(self) -> float | None:
        expected = self.consensus_krw
        return round(100 * (self.income_krw - expected) / abs(expected), DIGITS) if expected else None

    @property
    def missed(self) -> bool:
        return self.surprise_pct is not None and self.surprise_pct <= -self.rules.surprise_pct

    @property
    def beat(self) -> bool:
        return self.surprise_pct is not None and self.surprise_pct >= self.rules.surprise_pct

    @property
    def tone(self) -> Tone:
        growth = self.statements.yoy_pct(_INCOME)
        if self.fell and (self.missed or (growth is not None and growth <= -self.rules.fall_pct)):
            return "bad"
        if self.missed:
            return "miss"
        turned = (self.year_ago_krw or 0) < 0 < self.income_krw
        grew = turned or (growth is not None and growth >= self.rules.jump_pct)
        return "good" if grew or (self.beat and not self.fell) else "plain"

    def _on_the_year(self) -> str:
        before, growth = self.year_ago_krw, self.statements.yoy_pct(_INCOME)
        if before is None:
            return f"전년 동기 {UNKNOWN}"
        if growth is not None and self.income_krw >= 0:
            return f"전년 동기 대비 {show(growth, Measure.CHANGE_PCT)}"
        turn = ", 적자전환" if self.income_krw < 0 < before else ", 흑자전환" if before < 0 < self.income_krw else ""
        return f"전년 동기 {show(before, Measure.KRW)}{turn}"

    def _on_the_consensus(self) -> str:
        if not self.consensus_krw:
            return ""
        gap = f" 대비 {show(self.surprise_pct, Measure.CHANGE_PCT)}" * (self.consensus_krw > 0 <= self.income_krw)
        return f", 컨센서스 {show(self.consensus_krw, Measure.KRW)}{gap}{' 하회' * self.missed}{' 상회' * self.beat}"

    @property
    def text(self) -> str:
        revenue, growth = self.statements.figure("revenue_krw"), self.statements.yoy_pct("revenue_krw")
        sales = f", 매출 {show(revenue, Measure.KRW)}" if revenue else ""
        sales += f" ({show(growth, Measure.CHANGE_PCT)})" if revenue and growth is not None else ""
        return f"영업이익 {show(self.income_krw, Measure.KRW)}, {self._on_the_year()}{self._on_the_consensus()}{sales}"


@dataclass(frozen=True, slots=True)
class LatestResult:
    comparison: Comparison
    release: Row | None
    """The row of `earnings` that first told this. None if only the statement did."""
    receipt_no: str | None
    stage: str
    """잠정 or 정정, of the figures shown; empty once they are final."""
    told_on: date
    """When the figures first said this."""
    earliest_on: date
    released_on: date | None
    """`earliest_on`, if a search from the quarter's end shows that nothing came before."""

    def is_recent(self, since: date) -> bool:
        """Bad news runs from when it could be read, since the first release may have said otherwise."""
        return (self.told_on if self.comparison.tone == "bad" else self.earliest_on) >= since

    def as_item(self, since: date) -> Published:
        """Grade D is no catalyst, as old or unremarkable results are not."""
        compared, statements = self.comparison, self.comparison.statements
        tone, latest, recent = compared.tone, statements.latest, self.is_recent(since)
        jumped = tone != "bad" and statements.jumped(compared.rules.jump_pct)
        words = (f"{latest.period_end:%Y.%m} 분기", BASIS_NAMES[latest.basis], self.stage, compared.text)
        growth = statements.yoy_pct("revenue_krw")
        return Published(
            "실적",
            " ".join(filter(None, words)),
            self.released_on,
            self.told_on,
            "D" if not recent else "A" if jumped else "B" if tone in ("good", "bad") else "D",
            lasting=statements.keeps_growing,
            reaches_revenue=None if growth is None else growth > 0,
            bad=recent and tone == "bad",
            missed=compared.missed,
            beat=compared.beat,
            known_at=self.release and self.release.filed_at,
            url=filing_address(self.receipt_no or ""),
            receipt_no=self.receipt_no,
            identity=f"{quarter_number(latest.period_end)} {tone}",
        )


@lru_cache(maxsize=4096)
def period_named(title: str) -> date | None:
    """Its last day."""
    if not (named := _PERIOD_IN_TITLE.search(title)):
        return None
    year, month = map(int, named.groups())
    return date(year, month, monthrange(year, month)[1])


def quarter_reported(filing: Row) -> int:
    """The one that its title names, or else the last that had ended."""
    named = period_named(filing.title)
    return quarter_number(named) if named else quarter_number(filing.filed_on) - 1


def _time_of(release: Row) -> tuple[datetime, str, bool]:
    """Within one filing, a quarter's own figures come last, and so replace those derived from its year."""
    return release.filed_at or next_morning(release.filed_on), release.receipt_no, release.months == 3


def in_order(releases: list[Row]) -> list[Row]:
    return sorted(filter(is_readable, releases), key=_time_of)


def _compare(statements: list[Row], releases: list[Row], day: date, rules: MaterialRules) -> Comparison | None:
    """On the basis that has the latest quarter, consolidated if both do."""
    unstated = unstated_basis(statements, releases)
    bases = sorted({unstated, *(row.basis for row in (*statements[-2:], *releases) if row.basis != UNSTATED)})
    each_basis = filter(None, (read_statements(statements, day, releases, basis) for basis in bases))
    if not (found := max(each_basis, key=lambda each: each.last, default=None)):
        return None
    # Analysts forecast a group's consolidated figures. A consensus that is dated after the release expects nothing.
    is_parent_alone = found.latest.basis != unstated and unstated == "consolidated"
    own = [row for row in releases if quarter_number(row.period_end) == found.last]
    own = [row for row in own if (unstated if row.basis == UNSTATED else row.basis) == found.latest.basis]
    forecast = own and own[0].months == 3 and not is_parent_alone
    return Comparison(found, own[0].operating_income_consensus_krw if forecast else None, rules)


def read_result(
    statements: list[Row],
    releases: list[Row],
    filings: list[Row],
    searched_from: Callable[[date], bool],
    day: date,
    rules: MaterialRules,
) -> LatestResult | None:
    """`releases` are `in_order`. None if nothing dates the latest quarter."""
    if not (compared := _compare(statements, releases, day, rules)):
        return None
    number, latest = compared.statements.last, compared.statements.latest
    own = [row for row in releases if quarter_number(row.period_end) == number]
    filed = [
        row
        for row in filings
        if row.kind == "earnings" and row.filed_on > latest.period_end and quarter_reported(row) <= number
        if quarter_reported(row) == number or not period_named(row.title)
    ]
    days = [*(row.filed_on for row in (*own, *filed)), *filter(None, [latest.filed_on])]
    if not days:
        return None
    # A repeat on the same or another basis is no news. One that says otherwise is.
    before, release = [row for row in statements if quarter_number(row.period_end) < number], None
    for row in reversed(own):
        then = _compare(before, releases[: releases.index(row) + 1], day, rules)
        if then and then.statements.last == number and then.tone == compared.tone:
            release = row
        elif release:
            break
    source = release or (filed[-1] if filed else None)
    told_on = min(filter(None, (release and release.filed_on, latest.filed_on)), default=max(days))
    title = own[-1].title if own and latest not in statements else "보고서"
    stage = "정정" if "정정" in title else "" if "보고서" in title else "잠정"
    released_on = min(days) if searched_from(latest.period_end + DAY) else None
    return LatestResult(compared, release, source and source.receipt_no, stage, told_on, min(days), released_on)


def unread_results(filings: list[Row], statements: Statements | None) -> list[Row]:
    """The filings of results whose figures are not known: of a later quarter, or of the whole group."""
    last, is_alone = (statements.last, statements.latest.basis == "separate") if statements else (0, False)
    return [
        row
        for row in filings
        if row.kind == "earnings" and quarter_reported(row) > last - (is_alone and "연결" in row.title)
    ]


def doubt_about(result: LatestResult | None, unread: list[Row], since: date) -> str | None:
    """Why the latest results cannot be cleared of being bad news. Losing a source must raise no verdict."""
    if unread:
        return f"{unread[0].filed_on:%m-%d} 실적 공시의 수치 {UNKNOWN}"
    if not result or result.told_on < since or result.comparison.tone == "bad":
        return None
    if result.comparison.year_ago_krw is None:
        return f"전년 동기 실적 {UNKNOWN}"
    return (
        f"이익 감소, 컨센서스 {UNKNOWN}" if result.comparison.fell and result.comparison.surprise_pct is None else None
    )
