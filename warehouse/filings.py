"""A stock's filings as a view holds them, and how far they are known to be all of them."""

from datetime import date, datetime, timedelta
from operator import attrgetter

from schemas.calendar import SEOUL, in_seoul
from schemas.tables.declaration import Table
from schemas.tables.korea import EVERY_STOCK, FILING_SEARCHES, FILINGS, company_code
from warehouse.as_of import Row, View

FILING_DAYS = 60
"""The trading days over which a filing is a red flag or a catalyst."""
_MINUTE = timedelta(minutes=1)


def end_of(day: date) -> datetime:
    return in_seoul(day, 23, 59)


def first_open_day(complete_to: datetime) -> date:
    """Where the next search must begin, to leave no hole."""
    return (complete_to + _MINUTE).astimezone(SEOUL).date()


def searched_to(view: View, stock: str, first: date, table: Table = FILING_SEARCHES) -> datetime:
    """The end of the unbroken span that was searched from `first`. With none, the start of that day."""
    searches = view.rows(table, EVERY_STOCK)
    if stock != EVERY_STOCK:
        searches = sorted([*searches, *view.rows(table, company_code(stock))], key=attrgetter("first_day"))
    reach = in_seoul(first)
    for search in searches:
        if search.complete_to > reach and search.first_day <= first_open_day(reach):
            reach = search.complete_to
    return reach


def filings_of(view: View, code: str) -> list[Row]:
    """Oldest first. A preferred share has its company's, and any that were imported under its own code."""
    codes = dict.fromkeys((code, company_code(code)))
    rows = {row.receipt_no: row for each in codes for row in view.rows(FILINGS, each)}
    return sorted(rows.values(), key=attrgetter("filed_on", "receipt_no"))
