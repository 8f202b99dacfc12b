"""Prices within the day, on which the arena scores."""

from schemas.tables import publication
from schemas.tables.declaration import DATE, Column, Kind, RowRule, Table

HOURLY_PRICES = Table(
    "hourly_prices",
    "Finished hourly bars of foreign stocks, funds and coins, in regular hours.",
    (
        DATE,
        Column("symbol", Kind.TEXT, "Yahoo's symbol"),
        Column("ends_at", Kind.TIMESTAMP, "when the bar closed"),
        Column("close", Kind.NUMBER, "in the symbol's own unit"),
    ),
    key=("date", "symbol", "ends_at"),
    subject="symbol",
    dated_by="date",
    knowable=publication.when_stamped("ends_at"),
    row_rules=(RowRule("the close is above zero", "close > 0"),),
)

TABLES = (HOURLY_PRICES,)
