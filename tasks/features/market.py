"""All features as one slot sees them: the day's MarketFeatures, and whatever else was knowable at the cutoff."""

from bisect import bisect_left
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache, cached_property, partial
from itertools import islice
from operator import attrgetter

import numpy as np

from schemas.agents import Crowding
from schemas.odds import StockOdds
from schemas.tables.earnings import EARNINGS
from schemas.tables.filing_texts import FILING_TERMS
from schemas.tables.korea import (
    EVERY_STOCK,
    FILINGS,
    FINANCIALS,
    INDICES,
    NEWS,
    NEWS_SEARCHES,
    STOCK_FLOWS,
    company_code,
)
from tasks.features.business import Quotation, ThemeReasons
from tasks.features.chart import Chart
from tasks.features.companies import read_companies
from tasks.features.derivatives import Derivatives, read_derivatives
from tasks.features.flow import Flow, read_flow
from tasks.features.fundamentals import Fundamentals, read_fundamentals
from tasks.features.macro import Macro, read_macro
from tasks.features.market_features import MarketFeatures
from tasks.features.material import (
    Catalyst,
    aged,
    as_their_texts_say,
    by_weight,
    filed_items,
    weightiest,
    with_enlarged_dilutions,
)
from tasks.features.published import Published
from tasks.features.results import Comparison, LatestResult, doubt_about, in_order, read_result, unread_results
from tasks.features.rotation import Rotation, rotation
from tasks.features.statements import Statements, quarter_number, read_statements
from tasks.features.stories import Stories
from tasks.features.theme_homes import NEW_LISTING, Homes, is_newly_listed
from tasks.features.themes import RRG_DAYS, Theme
from warehouse.as_of import Row, View
from warehouse.filings import FILING_DAYS, end_of, filings_of, searched_to
from warehouse.issuers import issuer_rows
from warehouse.prices import Series, pct

SEARCH_STAYS_GOOD = timedelta(hours=1)
"""A run fetches before its cutoff, and a replay's cutoff is up to this much later than the daily run."""
WARNINGS_FRESH_CALENDAR_DAYS = 30
WARNINGS_LATE_DAYS = 2
"""A new home's first snapshot can be this many trading days later than the close that its first run reads."""
CATALYSTS_KEPT = 6
REPORTERS_ASKED = 60


@dataclass(frozen=True, slots=True)
class Stock:
    code: str
    name: str
    day: date
    close: int
    return_pct: float
    adv20_krw: float | None
    eligible: bool
    heat: int | None
    odds: StockOdds
    business: str | None
    theme: Theme | None
    """Its home theme."""
    printed_theme: str | None
    crowding: Crowding | None
    rotation: Rotation | None
    suspended: bool
    chart: Chart | None
    flow: Flow | None
    catalysts: list[Catalyst] | None
    """Empty when we looked and found none; None when there was nowhere to look."""
    filings_searched: bool
    """Its filings were searched completely, over all the days that a red flag is read from."""
    news_searched: bool
    result: Comparison | None
    results_unknown: str | None
    fundamentals: Fundamentals | None


class Market:
    def __init__(self, view: View, features: MarketFeatures, day: date) -> None:
        """`day` is the last close that the slot can see."""
        self.view, self.features, self.day, self.rules = view, features, day, features.rules
        features.require(day, view.history)
        # First, so that building a new month's does not add to the memory that the survey holds.
        self.base_rates = features.base_rates(view, day)
        self.survey = features.survey(day)
        self.companies, self.warnings_day = read_companies(view)
        self.recently = view.calendar.shift(day, -self.rules.material.aging_days)
        self._filings_since = view.calendar.shift(day, -FILING_DAYS)
        self._catalyst_days = view.calendar.days(min(self.recently, self._filings_since), day)
        self._searches_due = min(view.cutoff - SEARCH_STAYS_GOOD, end_of(day))
        # A record of a search proves nothing once the table that it filled is gone.
        self._holds = cache(lambda table: view.first_date(table) is not None)
        self._results: dict[str, LatestResult | None] = {}
        self._published: dict[str, list[Published]] = {}
        self._stocks: dict[str, Stock | None] = {}

    @cached_property
    def placement(self) -> Homes:
        fitted = self.survey.themes.placement
        companies = {row.code: row for row in (self.companies.rows if self.companies else ())}
        return Homes(fitted.fits, fitted.counts_in, self.features.membership, self.names, companies)

    @cached_property
    def macro(self) -> Macro:
        return read_macro(self.view, self.day, self.survey.movers.breadth_pct, self.rules.environment)

    @cached_property
    def stories(self) -> Stories:
        return Stories(self.view, self.names, self.recently)

    @cached_property
    def derivatives(self) -> Derivatives:
        return read_derivatives(self.view, self.day)

    def filings_searched(self, code: str, since: date | None = None) -> bool:
        """From `since`, or else over a red flag's span, to the cutoff or the end of the close's day."""
        return self._holds(FILINGS) and searched_to(self.view, code, since or self._filings_since) >= self._searches_due

    def news_searched(self, code: str) -> bool:
        """By a run, or by a declared span that covers the days in which a story counts."""
        fetched = not self._news_searched.isdisjoint((code, company_code(code)))
        declared = searched_to(self.view, code, self.recently, NEWS_SEARCHES) >= self._searches_due
        return self._holds(NEWS) and (fetched or declared)

    @cached_property
    def _news_searched(self) -> set[str]:
        """By a run for this close, or for the morning after it."""
        return self.view.looked_for(NEWS, (self.day, self.view.calendar.shift(self.day, 1)))

    @cached_property
    def _warnings_are_from_later(self) -> bool:
        """A snapshot that stands in with hindsight knows which stocks went on to be halted or put under watch."""
        return bool(self.companies and self.companies.date > self.view.calendar.shift(self.day, WARNINGS_LATE_DAYS))

    @cached_property
    def warnings_are_fresh(self) -> bool:
        recent = self.warnings_day and (self.day - self.warnings_day).days <= WARNINGS_FRESH_CALENDAR_DAYS
        return bool(recent) and not self._warnings_are_from_later

    @cached_property
    def missing_days(self) -> list[date]:
        """Trading days of the last 120 that the warehouse lacks."""
        since = self.view.calendar.shift(self.day, -120)
        return [day for day in self.features.panel.missing_days if since <= day < self.day]

    @cached_property
    def recent_bars_missing(self) -> bool:
        return self.any_recent(self.missing_days)

    def any_recent(self, days: list[date]) -> bool:
        return bool(days) and days[-1] >= self.view.calendar.shift(self.day, -20)

    def company(self, code: str) -> Row | None:
        rows = self.companies.rows if self.companies else []
        at = bisect_left(rows, code, key=attrgetter("code"))
        return rows[at] if at < len(rows) and rows[at].code == code else None

    @property
    def names(self) -> dict[str, str]:
        """Of every stock with a bar on the day, by code."""
        return self.features.names(self.day)

    @cached_property
    def _index_closes(self) -> dict[str, dict[date, float]]:
        return {
            name: {row.date: row.close for row in self.view.rows(INDICES, name)[-90:]} for name in ("KOSPI", "KOSDAQ")
        }

    def _index_change_pct(self, market: str, since: date) -> float | None:
        closes = self._index_closes[market]
        return pct(closes[self.day], closes[since]) if self.day in closes and since in closes else None

    def rotation(self, prices: list[float] | tuple[float, ...], market: str) -> Rotation | None:
        row, closes = self.features.panel.row_of[self.day], self._index_closes[market]
        days = self.features.panel.days[max(row + 1 - RRG_DAYS, 0) : row + 1]
        return rotation(prices, [closes[day] for day in days if day in closes])

    def excess_pct(self, theme: Theme) -> float | None:
        """The theme's return that day, less that of its members' indices."""
        kospi, kosdaq = (
            quote.change_pct() if (quote := self.macro.indices.get(name)) else None for name in ("KOSPI", "KOSDAQ")
        )
        if kospi is None or kosdaq is None:
            return None
        return theme.return_pct - theme.kospi_share * kospi - (1 - theme.kospi_share) * kosdaq

    def theme_of(self, code: str) -> Theme | None:
        """Its home theme."""
        return self.survey.themes.themes.get(self.placement.home(code) or "")

    def printed_theme(self, code: str) -> str | None:
        """The name of its home theme, or else a word for its business, or else that it is new."""
        label = self.placement.home(code) or self.placement.business_label(code)
        return label or (NEW_LISTING if is_newly_listed(self.features.panel, code, self.day) else None)

    @cached_property
    def _theme_reasons(self) -> ThemeReasons:
        return ThemeReasons(self.view)

    def theme_reason(self, code: str, theme: str) -> Quotation | None:
        """Why the stock is in that theme, as the source says it of one of the themes that it joins."""
        reasons = (self._theme_reasons.of(code, part) for part in self.features.membership.parts.get(theme, (theme,)))
        return next(filter(None, reasons), None)

    def representatives(self, theme: str) -> tuple[str, ...]:
        """Of the stocks that count in it, the three most traded over five days. A call on it is graded by them."""
        panel, giants = self.features.panel, self.rules.themes.giants
        row = panel.row_of[self.day]
        codes = [code for code in self.placement.counted(theme) if code not in giants]
        values = np.nansum(
            panel.value_krw[max(row - 4, 0) : row + 1, [panel.column_of[code] for code in codes]], axis=0
        )
        return tuple(codes[each] for each in np.argsort(-values, kind="stable")[:3])

    @cached_property
    def _warned_themes(self) -> set[str]:
        warned = [
            row.code for row in (self.companies.rows if self.companies else ()) if "투자경고" in (row.warning or "")
        ]
        return {theme for code in warned for theme in self.placement.themes_of(code)}

    def _crowding(self, theme: Theme, flow: Flow | None) -> Crowding | None:
        """Signs that are present are a floor. It is low only if the unknown ones could not change that."""
        stretch_pct = theme.above_ma20_pct
        signs = (
            theme.share_is_high,
            None if stretch_pct is None else stretch_pct >= self.rules.environment.crowded_above_ma20_pct,
            max(flow.foreign_5d_shares, flow.institution_5d_shares) < 0 if flow else None,
            theme.name in self._warned_themes if self.warnings_are_fresh else None,
        )
        if signs.count(True) >= 2:
            return "high" if signs.count(True) >= 3 else "moderate"
        return "low" if signs.count(False) >= 3 else None

    def recent_reporters(self) -> list[str]:
        """The most traded members of strong themes that have lately filed results, or may have, unseen."""
        has_whole_market = self.filings_searched(EVERY_STOCK)

        def may_have_reported(code: str) -> bool:
            days = [row.filed_on for row in self._filings(code) if row.kind == "earnings"]
            if days and days[-1] >= self.recently:
                return True
            reported_earlier = bool(days) and quarter_number(days[-1]) == quarter_number(self.day)
            return not reported_earlier and not has_whole_market

        return list(islice(filter(may_have_reported, self.survey.themes.strong_members), REPORTERS_ASKED))

    def _figures(self, code: str) -> tuple[list[Row], list[Row]]:
        """Its company's statements and releases."""
        return issuer_rows(self.view, FINANCIALS, code), in_order(issuer_rows(self.view, EARNINGS, code))

    def statements(self, code: str) -> Statements | None:
        filed, releases = self._figures(code)
        return read_statements(filed, self.day, releases)

    def result(self, code: str) -> LatestResult | None:
        if code not in self._results:
            filings, searched = self._filings(code), partial(self.filings_searched, code)
            self._results[code] = read_result(*self._figures(code), filings, searched, self.day, self.rules.material)
        return self._results[code]

    def _filings(self, code: str) -> list[Row]:
        return as_their_texts_say(filings_of(self.view, code), issuer_rows(self.view, FILING_TERMS, code))

    def _recent_filings(self, code: str) -> list[Row]:
        return [row for row in self._filings(code) if row.filed_on >= self._filings_since]

    def filed(self, code: str) -> list[Published]:
        """Its filings and results. Only filings count from before `recently`."""
        result, filings, since = self.result(code), self._recent_filings(code), self.recently
        unread = unread_results(filings, result.comparison.statements if result else None)
        filings = [row for row in filings if row.kind != "earnings" or row in unread]
        found = filed_items(filings, issuer_rows(self.view, FILING_TERMS, code), since, self.rules.material)
        if result and result.told_on >= since:
            found.append(result.as_item(since))
        return found

    def published(self, code: str) -> list[Published]:
        """What it filed, and its stories, the weightiest first."""
        if code not in self._published:
            self._published[code] = by_weight(self.filed(code) + self.stories.headlines(code), self.recently)
        return self._published[code]

    def earnings_candidates(self) -> list[str]:
        def jumped(code: str) -> bool:
            # Reading results is the slow part, and most stocks have no recent filing.
            rows = (row for table in (FINANCIALS, EARNINGS) for row in self.view.rows(table, code)[-2:])
            result = self.result(code) if any((row.filed_on or date.max) >= self.recently for row in rows) else None
            return result is not None and result.as_item(self.recently).grade == "A"

        return list(islice(filter(jumped, self.survey.themes.strong_members), self.rules.pool.earnings_candidates))

    def stock(self, code: str) -> Stock | None:
        """None if it has no bar on the day."""
        if code not in self._stocks:
            series = self.features.series(code, self.day)
            self._stocks[code] = self._read(series) if series else None
        return self._stocks[code]

    def _read(self, series: Series) -> Stock:
        code, rules, view = series.code, self.rules, self.view
        chart, theme, company = self.features.chart(series), self.theme_of(code), self.company(code)
        issuer = company_code(code)
        # A company's profit is set against the value of its common shares.
        common = series if issuer == code else self.features.series(issuer, self.day)
        flow = read_flow(series, view.rows(STOCK_FLOWS, code), rules.flow)
        result, statements, filings = self.result(code), self.statements(code), self._recent_filings(code)
        searched, news_searched = self.filings_searched(code), self.news_searched(code)
        at_peak, index_change = bool(chart and chart.peak_evidence), partial(self._index_change_pct, series.market)
        catalysts = [
            aged(item.shortened(), series, self._catalyst_days, at_peak, index_change, rules.material)
            for item in weightiest(self.published(code), CATALYSTS_KEPT)
        ]
        warned = None if self._warnings_are_from_later else company
        if any(row.kind == "dilution" for row in filings):
            filings = with_enlarged_dilutions(filings, issuer_rows(view, FILING_TERMS, code))
        return Stock(
            code=code,
            name=series.name,
            day=self.day,
            close=round(series.close[-1]),
            return_pct=series.return_pct,
            adv20_krw=series.adv20_krw,
            eligible=code in self.survey.eligible,
            heat=self.survey.heat.get(code),
            odds=self.base_rates.odds(self.features.signals(self.day), code),
            business=" / ".join(filter(None, (company.industry, company.products)))[:120] or None if company else None,
            theme=theme,
            printed_theme=self.printed_theme(code),
            crowding=self._crowding(theme, flow) if theme else None,
            rotation=self.rotation(series.close[-RRG_DAYS:].tolist(), series.market),
            # After the snapshot's day, the bars tell whether it trades.
            suspended=bool(warned and warned.date >= self.day and "거래정지" in (warned.warning or "")),
            chart=chart,
            flow=flow,
            catalysts=catalysts if catalysts or news_searched or searched else None,
            filings_searched=searched,
            news_searched=news_searched,
            result=result.comparison if result else None,
            results_unknown=doubt_about(result, unread_results(filings, statements), self.recently),
            fundamentals=read_fundamentals(
                common, statements, warned, filings, searched, self.warnings_are_fresh, rules
            ),
        )
