"""Tables of markets outside Korea."""

from schemas.tables import publication
from schemas.tables.declaration import DATE, Column, Kind, Table

GLOBAL_PRICES = Table(
    "global_prices",
    "Daily closes of foreign indices, stocks, currencies, futures and FRED series.",
    (
        DATE,
        Column("symbol", Kind.TEXT, "Yahoo's symbol, or FRED's series id"),
        Column("open", Kind.NUMBER, "in the symbol's own unit", nullable=True),
        Column("high", Kind.NUMBER, "in the symbol's own unit", nullable=True),
        Column("low", Kind.NUMBER, "in the symbol's own unit", nullable=True),
        Column("close", Kind.NUMBER, "in the symbol's own unit"),
        Column("volume", Kind.INTEGER, "shares or contracts", nullable=True, least=0),
    ),
    key=("date", "symbol"),
    subject="symbol",
    dated_by="date",
    knowable=publication.FOREIGN_CLOSE,
)

COT = Table(
    "cot",
    "The CFTC's weekly Traders in Financial Futures report, dated by Tuesday's positions.",
    (
        DATE,
        Column("contract", Kind.TEXT, "such as S&P 500"),
        Column("open_interest", Kind.INTEGER, "contracts", least=0),
        Column("asset_manager_long", Kind.INTEGER, "contracts", least=0),
        Column("asset_manager_short", Kind.INTEGER, "contracts", least=0),
        Column("leveraged_long", Kind.INTEGER, "contracts", least=0),
        Column("leveraged_short", Kind.INTEGER, "contracts", least=0),
    ),
    key=("date", "contract"),
    subject="contract",
    dated_by="date",
    knowable=publication.COT_RELEASE,
)

TABLES = (GLOBAL_PRICES, COT)
