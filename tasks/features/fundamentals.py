"""Whether a company's profit is improving, what it costs, and whether anything is wrong with it."""

from bisect import bisect_right
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

from schemas.agents import ProfitTrend, RedFlagInput, Valuation
from schemas.rules import RuleSet
from schemas.rules.features import FundamentalRules
from schemas.tables.korea import FLAGGED_FILING_KINDS
from tasks.features.statements import Statements
from warehouse.as_of import Row
from warehouse.prices import DIGITS, Series

LEAST_VALUATION_DAYS = 60
_FLAGGED_WARNINGS = ("관리종목", "투자경고", "투자위험", "정리매매")
_MULTIPLES = (("PER", "net_income_krw"), ("POR", "operating_income_krw"), ("PBR", "equity_krw"))


@dataclass(frozen=True, slots=True)
class Multiple:
    name: str
    value: float
    percentile: float | None
    grade: Valuation | None


@dataclass(frozen=True, slots=True)
class Earnings:
    period_end: date
    filed_on: date | None
    basis: str
    revenue_krw: int | None
    operating_income_krw: int | None
    revenue_yoy_pct: float | None
    op_yoy_pct: float | None
    previous_op_yoy_pct: float | None
    trend: ProfitTrend | None
    multiple: Multiple | None


@dataclass(frozen=True, slots=True)
class Fundamentals:
    earnings: Earnings | None
    red_flag: bool | None
    red_flag_detail: str | None
    red_flag_lacks: RedFlagInput | None = None
    """The first input for want of which it is unknown."""


def _denominator(statements: Statements, column: str, quarters_ago: int) -> int | None:
    figure = (statements.figure if column == "equity_krw" else statements.trailing)(column, quarters_ago)
    return figure if figure and figure > 0 else None


def _grade(value: float, percentile: float | None, rules: FundamentalRules) -> Valuation | None:
    if value > rules.extreme_multiple or (percentile or 0) > rules.extreme_percentile:
        return "극단"
    if percentile is None:
        return None
    return (
        "고평가" if percentile > rules.dear_percentile else "저평가" if percentile <= rules.cheap_percentile else "적정"
    )


def _multiple(series: Series, statements: Statements, rules: FundamentalRules) -> Multiple | None:
    """Each past day's market value is set against the figures that had been published by then."""
    for name, column in _MULTIPLES:
        if now := _denominator(statements, column, 0):
            denominators = np.full(len(series.days), np.nan)
            for quarters_ago in range(5, -1, -1):
                if row := statements.quarters.get(statements.last - quarters_ago):
                    published = row.filed_on or row.period_end + timedelta(90 if row.period_end.month == 12 else 45)
                    since = bisect_right(series.days, published)
                    denominators[since:] = _denominator(statements, column, quarters_ago) or np.nan
            history = (series.cap_krw / denominators)[~np.isnan(denominators)]
            value, percentile = float(series.cap_krw[-1]) / now, None
            if len(history) >= LEAST_VALUATION_DAYS:
                percentile = (
                    50 * int(np.count_nonzero(history < value) + np.count_nonzero(history <= value)) / len(history)
                )
            return Multiple(name, value, percentile, _grade(value, percentile, rules))
    return None


def _earnings(series: Series | None, statements: Statements, rules: FundamentalRules, jump_pct: float) -> Earnings:
    latest = statements.latest
    return Earnings(
        period_end=latest.period_end,
        filed_on=latest.filed_on,
        basis=latest.basis,
        revenue_krw=statements.figure("revenue_krw"),
        operating_income_krw=latest.operating_income_krw,
        revenue_yoy_pct=statements.yoy_pct("revenue_krw"),
        op_yoy_pct=statements.yoy_pct("operating_income_krw"),
        previous_op_yoy_pct=statements.yoy_pct("operating_income_krw", 1),
        trend=statements.profit_trend(rules.trend_points, jump_pct),
        multiple=_multiple(series, statements, rules) if series else None,
    )


def _red_flags(statements: Statements | None, company: Row | None, filings: list[Row], least_pct: float) -> list[str]:
    flags = [
        f"{word} ({company.date} 기준)" for word in _FLAGGED_WARNINGS if company and word in (company.warning or "")
    ]
    diluted_pct = round(sum(filing.size_pct or 0 for filing in filings if filing.kind == "dilution"), DIGITS)
    for filing in filings:
        if filing.kind in FLAGGED_FILING_KINDS or (filing.kind == "dilution" and diluted_pct >= least_pct):
            flags.append(f"{filing.title} ({filing.filed_on} 공시)")
    filed = statements.statement if statements else None
    if filed and filed.equity_krw is not None and 2 * filed.equity_krw <= (filed.capital_stock_krw or 0):
        flags.append(f"자본잠식 ({filed.period_end} 재무제표)")
    return flags


def read_fundamentals(
    series: Series | None,
    statements: Statements | None,
    company: Row | None,
    filings: list[Row],
    filings_searched: bool,
    warnings_are_fresh: bool,
    rules: RuleSet,
) -> Fundamentals | None:
    """`filings` are those of the last 60 days. Finding no flag means there is none only if all could be checked."""
    flags = _red_flags(statements, company, filings, rules.fundamentals.dilution_pct)
    if not statements and not flags:
        return None
    inputs: dict[RedFlagInput, object] = {
        "공시": filings_searched,
        "시장경보": warnings_are_fresh and company,
        "재무제표": statements and statements.statement,
        "증자·사채 규모": all(filing.size_pct is not None for filing in filings if filing.kind == "dilution"),
    }
    lacks = None if flags else next((name for name, is_there in inputs.items() if not is_there), None)
    return Fundamentals(
        earnings=_earnings(series, statements, rules.fundamentals, rules.material.jump_pct) if statements else None,
        red_flag=None if lacks else bool(flags),
        red_flag_lacks=lacks,
        red_flag_detail="; ".join(flags) or None,
    )
