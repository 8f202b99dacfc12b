"""What a report lacks, for its header. Unknown is not neutral, so it is named."""

from collections.abc import Iterator, Sequence
from datetime import date

from schemas.agents import DOMAIN_NAMES
from schemas.runs import Gap, LostInput
from schemas.slots import Slot
from schemas.tables import abroad, korea
from schemas.tables.declaration import Table
from tasks.decisions.context import SlotContext
from tasks.decisions.deciding import Decisions
from tasks.features.market import WARNINGS_FRESH_CALENDAR_DAYS, Market

THEMES_FRESH_CALENDAR_DAYS = 14


def _none_since(table: str, label: str, name: str, last: date | None) -> Gap:
    """A bare 공시 없음 would say that nothing was filed."""
    if last:
        return Gap(table=table, text=f"{label} {last} 이후 없음", english=f"No {name} since {last}")
    return Gap(table=table, text=f"{label} 자료 없음", english=f"No data on {name}")


def _behind(market: Market, table: Table, label: str, due: date) -> Iterator[Gap]:
    last = market.view.last_date(table)
    if last is None or last < due:
        yield _none_since(table.name, label, table.name.replace("_", " "), last)


def _snapshots(market: Market) -> Iterator[Gap]:
    membership, companies = market.features.membership, market.companies
    for table, label, taken, hindsight, fresh_days in (
        (korea.THEMES, "테마 구성", membership.snapshot_date, membership.hindsight, THEMES_FRESH_CALENDAR_DAYS),
        (
            korea.COMPANIES,
            "기업 정보·시장경보",
            market.warnings_day,
            companies and companies.hindsight,
            WARNINGS_FRESH_CALENDAR_DAYS,
        ),
    ):
        if not taken and table is korea.THEMES:
            grouped = "업종으로 묶어 표시하며, " * membership.by_industry
            english = "No data on themes: " + "stocks are grouped by industry, and " * membership.by_industry
            yield Gap(
                table=table.name, text=f"{label} 자료 없음: {grouped}GO를 내지 않음", english=f"{english}none is a GO"
            )
        elif not taken:
            yield _none_since(table.name, label, table.name, None)
        elif hindsight:
            yield Gap(
                table=table.name,
                text=f"{label}: 사후({taken}) 스냅샷 사용",
                english=f"The snapshot of {table.name} is hindsight, from {taken}",
            )
        elif (market.day - taken).days > fresh_days:
            yield Gap(
                table=table.name,
                text=f"{label} {taken} 기준",
                english=f"The snapshot of {table.name} is old, from {taken}",
            )


def _market_gaps(market: Market, slot: Slot) -> Iterator[Gap]:
    macro, calendar, day = market.macro, market.view.calendar, market.day
    if missing := market.missing_days:
        listed = ", ".join(f"{each:%m-%d}" for each in missing[-5:])
        yield Gap(
            table="bars",
            text=f"시세 {len(missing)}거래일 누락({listed}): 그날을 건너뛰고 계산",
            english=f"Trading days without bars are skipped: {len(missing)} ({listed})",
        )
    if market.features.panel.row_of[day] < 60:
        yield Gap(
            table="bars",
            text="시세 이력 60일 미만: 테마와 차트를 계산할 수 없음",
            english="Under 60 days of bars: themes and charts cannot be computed",
        )
    if absent := [name for name in ("KOSPI", "KOSDAQ") if name not in macro.indices]:
        yield Gap(
            table="indices",
            text=f"{day} {'·'.join(absent)} 지수 없음",
            english=f"No index level for {' or '.join(absent)} on {day}",
        )
    yield from _snapshots(market)
    flows_due = calendar.shift(day, -1) if slot is Slot.POST_MARKET else day
    yield from _behind(market, korea.STOCK_FLOWS, "종목 수급", flows_due)
    if not market.view.first_date(korea.FILING_SEARCHES):
        yield Gap(
            table=korea.FILINGS.name,
            text="공시 미확인: 빠짐없이 검색한 기록이 없음",
            english="Filings are unknown: no complete search is on record",
        )
    yield from _behind(market, korea.NEWS, "뉴스", calendar.shift(day, -1))
    series = {"^GSPC": macro.sp500, "^VIX": macro.vix, "^VIX3M": macro.vix3m, "KRW=X": macro.usd_krw}
    for symbol, quote in (series | {"DGS10": macro.us10y, "BAMLH0A0HYM2": macro.spread}).items():
        if not quote:
            rows = market.view.rows(abroad.GLOBAL_PRICES, symbol)
            name = symbol.lstrip("^")
            yield _none_since("global_prices", name, name, rows[-1].date if rows else None)
    if slot is Slot.POST_MARKET:
        yield from _behind(market, korea.MARKET_FLOWS, "시장 수급", day)
        yield from _behind(market, korea.FUTURES_BASIS, "베이시스", day)
        yield from _behind(market, korea.PROGRAM_TRADING, "프로그램 매매", day)
        if not market.derivatives.commitments:
            yield _none_since("cot", "COT", "COT", market.view.last_date(abroad.COT))


def data_gaps(market: Market, slot: Slot, gaps: Sequence[Gap]) -> list[Gap]:
    """The sources' own `gaps`, then whatever else the stored data lacks."""
    # A source's own gap already says why a one-series table is behind.
    explained = {gap.table for gap in gaps} - {"bars", "global_prices", "themes", "companies"}
    return [*gaps, *(gap for gap in _market_gaps(market, slot) if gap.table not in explained)]


def find_gaps(context: SlotContext, decisions: Decisions) -> list[Gap]:
    gaps = data_gaps(context.market, context.slot, context.inputs.source_gaps)
    unsearched = sum(not stock.filings_searched for stock in context.stocks)
    if unsearched and korea.FILINGS.name not in {gap.table for gap in gaps}:
        text = f"공시 미확인: 분석한 {len(context.stocks)}종목 중 {unsearched}종목은 빠짐없이 검색한 기록이 없음"
        english = f"Filings are unknown for {unsearched} of {len(context.stocks)} stocks: no complete search"
        gaps.append(Gap(table=korea.FILINGS.name, text=text, english=english))
    if unsearched := sum(not stock.news_searched for stock in context.stocks):
        text = f"뉴스 미확인: 분석한 {len(context.stocks)}종목 중 {unsearched}종목은 검색한 기록이 없음"
        english = f"News is unknown for {unsearched} of {len(context.stocks)} stocks: no search"
        gaps.append(Gap(table=korea.NEWS_SEARCHES.name, text=text, english=english))
    counts = {each.domain: len(context.stocks) - len(each.answers) - len(each.raised) for each in decisions.agents}
    if lacking := {domain: count for domain, count in counts.items() if count}:
        text = ", ".join(f"{DOMAIN_NAMES[domain]} {count}" for domain, count in lacking.items())
        english = ", ".join(f"{domain} {count}" for domain, count in lacking.items())
        gaps.append(
            Gap(
                table="agents",
                text=f"분석한 {len(context.stocks)}종목 중 자료가 없는 종목 수: {text}",
                english=f"Stocks with no data, of {len(context.stocks)}: {english}",
            )
        )
    etfs = {each.code for each in decisions.book.holdings if each.is_etf}
    for stock in context.stocks:
        if stock.chart and (days := ", ".join(f"{day:%m-%d}" for day in stock.chart.missing_days)):
            gaps.append(
                Gap(
                    table="bars",
                    text=f"{stock.name} 시세 누락({days}): 그날을 건너뛰고 계산",
                    english=f"{stock.name} has no bars on {days}, which are skipped",
                )
            )
    members = dict.fromkeys(code for codes in context.inputs.user_files.themes.values() for code in codes)
    if gone := [code for code in members if code not in context.market.names]:
        gaps.append(
            Gap(
                table="bars",
                text=f"themes.csv의 {', '.join(gone)} 시세 없음: 테마에서 빼고 계산",
                english=f"No bars for {', '.join(gone)} of themes.csv: left out of their themes",
            )
        )
    if unpriced := [code for code in context.pool if code not in decisions.stocks and code not in etfs]:
        gaps.append(
            Gap(table="bars", text=f"{', '.join(unpriced)} 시세 없음", english=f"No bars for {', '.join(unpriced)}")
        )
    return gaps


def lost_inputs(context: SlotContext) -> list[LostInput]:
    """What a GO needs, and a failed fetch has left most of the analysed stocks without."""
    failed, count = {gap.table for gap in context.inputs.source_gaps}, len(context.stocks)
    lacking = {
        korea.THEMES: None if context.market.features.membership.snapshot_date is None else 0,
        korea.STOCK_FLOWS: sum(stock.flow is None for stock in context.stocks),
        korea.FILINGS: sum(not stock.filings_searched for stock in context.stocks),
        korea.NEWS: sum(not stock.news_searched for stock in context.stocks),
    }
    return [
        LostInput(table=table.name, stocks=None if stocks == count else stocks)
        for table, stocks in lacking.items()
        if table.name in failed and (stocks is None or 2 * stocks > count)
    ]
