"""The Korean market's tables."""

from dataclasses import replace

from schemas.tables import publication
from schemas.tables.declaration import CODE, CODE_PATTERN, DATE, Column, Kind, RowRule, Table

MARKETS = ("KOSPI", "KOSDAQ")


def company_code(code: str) -> str:
    """A preferred share's company goes by the code of its common share."""
    return f"{code[:5]}0"


BARS = Table(
    "bars",
    "Unadjusted daily prices of every KOSPI and KOSDAQ listing.",
    (
        DATE,
        CODE,
        Column("name", Kind.TEXT, "the name on that day"),
        Column("market", Kind.TEXT, "where it is listed", choices=MARKETS),
        Column("open", Kind.INTEGER, "won; 0 on an untraded day", least=0),
        Column("high", Kind.INTEGER, "won; 0 on an untraded day", least=0),
        Column("low", Kind.INTEGER, "won; 0 on an untraded day", least=0),
        Column("close", Kind.INTEGER, "the official close, carried over on an untraded day", least=1),
        Column("base_price", Kind.INTEGER, "what the day's change is measured from; a split resets it", least=1),
        Column("volume", Kind.INTEGER, "shares", least=0),
        Column("value_krw", Kind.INTEGER, "traded value", least=0),
        Column("listed_shares", Kind.INTEGER, "shares", least=1),
    ),
    key=("date", "code"),
    subject="code",
    dated_by="date",
    knowable=publication.after_close(10),
    row_rules=(
        RowRule(
            "open and close lie between low and high",
            "high == 0 or (0 < low <= open <= high and low <= close <= high)",
        ),
        RowRule(
            "value_krw is in won: within ten times of close times volume",
            "close * volume / 10 <= value_krw <= close * volume * 10",
        ),
    ),
    trading_days_only=True,
)

INDICES = Table(
    "indices",
    "Daily index levels.",
    (
        DATE,
        Column("index", Kind.TEXT, "the index", choices=(*MARKETS, "KOSPI200", "VKOSPI")),
        Column("open", Kind.NUMBER, "points", nullable=True, least=0),
        Column("high", Kind.NUMBER, "points", nullable=True, least=0),
        Column("low", Kind.NUMBER, "points", nullable=True, least=0),
        Column("close", Kind.NUMBER, "points", least=0.01),
        Column("value_krw", Kind.INTEGER, "traded value", nullable=True, least=0),
    ),
    key=("date", "index"),
    subject="index",
    dated_by="date",
    knowable=publication.after_close(10),
    trading_days_only=True,
)

STOCK_FLOWS = Table(
    "stock_flows",
    "Net buying of one stock on KRX, by investor group.",
    (
        DATE,
        CODE,
        Column("foreign_net_shares", Kind.INTEGER, "bought less sold"),
        Column("institution_net_shares", Kind.INTEGER, "bought less sold"),
    ),
    key=("date", "code"),
    subject="code",
    dated_by="date",
    knowable=publication.AT_SIX_PM,
    trading_days_only=True,
)

MARKET_FLOWS = Table(
    "market_flows",
    "Net buying of a whole market, by investor group.",
    (
        DATE,
        Column("market", Kind.TEXT, "the market", choices=(*MARKETS, "K200_FUTURES", "K200_CALLS", "K200_PUTS")),
        Column("unit", Kind.TEXT, "of the three amounts", choices=("krw", "contracts")),
        Column("foreign_net", Kind.INTEGER, "bought less sold"),
        Column("institution_net", Kind.INTEGER, "bought less sold"),
        Column("individual_net", Kind.INTEGER, "bought less sold"),
    ),
    key=("date", "market"),
    subject="market",
    dated_by="date",
    knowable=publication.after_close(30),
    trading_days_only=True,
)

THEMES = Table(
    "themes",
    "Snapshots of theme membership.",
    (
        DATE,
        Column("theme", Kind.TEXT, "the theme's name"),
        # Scraped lists cut a code at its first letter. Padding the stump would name another stock.
        Column(
            "code", Kind.TEXT, "a code; one cut short at its letter matches no stock", pattern=r"^[0-9][0-9A-Z]{3,5}$"
        ),
    ),
    key=("date", "theme", "code"),
    subject="theme",
    dated_by="date",
    knowable=publication.ON_ITS_DATE,
    revised="by_snapshot",
)

COMPANIES = Table(
    "companies",
    "Snapshots of each company's business and exchange warnings.",
    (
        DATE,
        CODE,
        Column("industry", Kind.TEXT, "its industry", nullable=True),
        Column("products", Kind.TEXT, "its main products", nullable=True),
        Column("listed_on", Kind.DATE, "its first trading day", nullable=True),
        Column(
            "warning",
            Kind.TEXT,
            "any of 관리종목, 거래정지, 정리매매, 투자주의, 투자주의환기, 투자경고, 투자위험, joined by commas",
            nullable=True,
        ),
    ),
    key=("date", "code"),
    subject="code",
    dated_by="date",
    knowable=publication.ON_ITS_DATE,
    revised="by_snapshot",
)

FINANCIALS = Table(
    "financials",
    "Income and equity for single quarters.",
    (
        CODE,
        Column("period_end", Kind.DATE, "the quarter's last day"),
        Column("basis", Kind.TEXT, "of the statement", choices=("consolidated", "separate")),
        Column("filed_on", Kind.DATE, "when it was filed, if known", nullable=True),
        Column("revenue_krw", Kind.INTEGER, "for the three months", nullable=True),
        Column("operating_income_krw", Kind.INTEGER, "for the three months", nullable=True),
        Column("net_income_krw", Kind.INTEGER, "for the three months", nullable=True),
        Column("equity_krw", Kind.INTEGER, "at the quarter's end", nullable=True),
        Column("capital_stock_krw", Kind.INTEGER, "paid-in capital, to detect its erosion", nullable=True),
    ),
    key=("code", "period_end", "basis"),
    subject="code",
    dated_by="period_end",
    knowable=publication.STATEMENT,
    row_rules=(RowRule("filed_on is not before period_end", "not (filed_on < period_end)"),),
)

NEWS = Table(
    "news",
    "Stories about a stock.",
    (
        Column("first_seen_at", Kind.TIMESTAMP, "when the source first held it"),
        Column("published_at", Kind.TIMESTAMP, "when it was published, if known", nullable=True),
        CODE,
        Column("title", Kind.TEXT, "the headline"),
        Column("publisher", Kind.TEXT, "who published it", nullable=True),
        Column("url", Kind.TEXT, "its address", nullable=True),
        Column("summary", Kind.TEXT, "a snippet of its text", nullable=True),
    ),
    key=("code", "title"),
    subject="code",
    dated_by="first_seen_at",
    knowable=publication.WHEN_PUBLISHED,
    revised="never",
)

FILING_KINDS = (
    "contract",
    "approval",
    "policy",
    "mou",
    "earnings",
    "buyback",
    "dilution",
    "audit_opinion",
    "delisting",
    "embezzlement",
    "unfaithful_disclosure",
    "contract_cancelled",
    "other",
)

FLAGGED_FILING_KINDS = ("audit_opinion", "delisting", "embezzlement", "unfaithful_disclosure")
BAD_FILING_KINDS = ("dilution", *FLAGGED_FILING_KINDS, "contract_cancelled")

FILINGS = Table(
    "filings",
    "Regulatory disclosures.",
    (
        Column("filed_on", Kind.DATE, "the day of receipt"),
        Column("filed_at", Kind.TIMESTAMP, "the time of receipt, if known", nullable=True),
        CODE,
        Column("receipt_no", Kind.TEXT, "DART's number for it, or `kind:` and KIND's"),
        Column("title", Kind.TEXT, "its title"),
        Column("kind", Kind.TEXT, "what it announces; `audit_opinion` is a bad one", choices=FILING_KINDS),
        Column("amount_krw", Kind.INTEGER, "a contract's size", nullable=True, least=0),
        Column(
            "size_pct",
            Kind.NUMBER,
            "a contract as a percent of revenue, or new shares as a percent of listed shares",
            nullable=True,
            least=0,
        ),
    ),
    key=("code", "receipt_no"),
    subject="code",
    dated_by="filed_on",
    knowable=publication.WHEN_FILED,
)

KIND_PREFIX = "kind:"
"""KIND's numbers look like DART's, and are not."""
EVERY_STOCK = "ALL"

FILING_SEARCHES = Table(
    "filing_searches",
    "The spans over which `filings` holds every filing of a stock. Only these show that it filed nothing.",
    (
        Column(
            "stock", Kind.TEXT, f"a common share's code, or {EVERY_STOCK}", pattern=f"{CODE_PATTERN}|^{EVERY_STOCK}$"
        ),
        Column("first_day", Kind.DATE, "the span's first day"),
        Column("complete_to", Kind.TIMESTAMP, "the span's end; 23:59 for a whole day", past=True),
    ),
    key=("stock", "first_day", "complete_to"),
    subject="stock",
    dated_by="first_day",
    knowable=publication.WITH_ITS_SPAN,
    revised="never",
)

NEWS_SEARCHES = replace(
    FILING_SEARCHES,
    name="news_searches",
    meaning="The spans of past days over which a stock's news was searched.",
)

INSIDER_TRADES = Table(
    "insider_trades",
    "Changes in insiders' holdings, dated by their disclosure.",
    (
        Column("filed_on", Kind.DATE, "the day of disclosure"),
        Column("symbol", Kind.TEXT, "a Korean code or a US ticker"),
        Column("insider", Kind.TEXT, "who reported"),
        Column("position", Kind.TEXT, "their office", nullable=True),
        Column("change_shares", Kind.INTEGER, "positive for an increase, which may be a grant"),
    ),
    key=("filed_on", "symbol", "insider", "change_shares"),
    subject="symbol",
    dated_by="filed_on",
    knowable=publication.morning_after("filed_on"),
)

FUTURES_BASIS = Table(
    "futures_basis",
    "The front KOSPI200 future against its index.",
    (
        DATE,
        Column("index", Kind.TEXT, "the underlying", choices=("KOSPI200",)),
        Column("futures_close", Kind.NUMBER, "points", least=0.01),
        Column("spot_close", Kind.NUMBER, "points", least=0.01),
    ),
    key=("date", "index"),
    subject="index",
    dated_by="date",
    knowable=publication.after_close(30),
    trading_days_only=True,
)

PROGRAM_TRADING = Table(
    "program_trading",
    "Net program buying.",
    (
        DATE,
        Column("market", Kind.TEXT, "the market", choices=MARKETS),
        Column("arbitrage_net_krw", Kind.INTEGER, "bought less sold"),
        Column("non_arbitrage_net_krw", Kind.INTEGER, "bought less sold"),
    ),
    key=("date", "market"),
    subject="market",
    dated_by="date",
    knowable=publication.after_close(30),
    trading_days_only=True,
)

CHECKPOINTS = Table(
    "checkpoints",
    "The whole market as it stood during the day.",
    (
        DATE,
        Column("checkpoint", Kind.TEXT, "its time on a day of usual hours", choices=("10:30", "15:20", "15:45")),
        Column("taken_at", Kind.TIMESTAMP, "when it was taken"),
        Column("symbol", Kind.TEXT, "a stock's code, KOSPI or KOSDAQ"),
        Column("price", Kind.NUMBER, "won or points", least=0.01),
        Column("base_price", Kind.NUMBER, "what the day's change is measured from", least=0.01),
        Column("value_krw", Kind.INTEGER, "traded so far that day", nullable=True, least=0),
    ),
    key=("date", "checkpoint", "symbol"),
    subject="checkpoint",
    dated_by="date",
    knowable=publication.when_stamped("taken_at"),
    revised="never",
    trading_days_only=True,
)

TABLES = (
    BARS,
    INDICES,
    STOCK_FLOWS,
    MARKET_FLOWS,
    THEMES,
    COMPANIES,
    FINANCIALS,
    NEWS,
    FILINGS,
    FILING_SEARCHES,
    NEWS_SEARCHES,
    INSIDER_TRADES,
    FUTURES_BASIS,
    PROGRAM_TRADING,
    CHECKPOINTS,
)
