from datetime import date, datetime

import pytest

from schemas.calendar import SEOUL, Calendar, in_seoul
from schemas.tables import TABLES

day = date.fromisoformat
NOON = in_seoul(day("2026-05-14"), 12)
EVENING = in_seoul(day("2026-05-14"), 18, 40)


@pytest.mark.parametrize(
    ("table", "values", "in_korea"),
    [
        ("bars", [day("2026-05-14")], "2026-05-14 15:40"),
        ("bars", [day("2026-11-19")], "2026-11-19 16:40"),
        ("market_flows", [day("2026-05-14")], "2026-05-14 16:00"),
        ("stock_flows", [day("2026-05-14")], "2026-05-14 18:00"),
        ("stock_flows", [day("2026-11-19")], "2026-11-19 19:00"),
        ("themes", [day("2026-05-14")], "2026-05-14 00:00"),
        ("news", [NOON, EVENING], "2026-05-14 12:00"),
        ("news", [None, EVENING], "2026-05-14 18:40"),
        ("filings", [day("2026-05-14"), None], "2026-05-15 06:00"),
        ("filings", [day("2026-05-14"), NOON], "2026-05-14 12:00"),
        ("financials", [day("2026-03-31"), day("2026-04-30")], "2026-05-01 06:00"),
        ("financials", [day("2026-03-31"), None], "2026-05-16 06:00"),
        ("financials", [day("2025-12-31"), None], "2026-04-01 06:00"),
        ("financials", [day("2026-09-30"), None], "2026-11-17 06:00"),
        ("global_prices", [day("2026-05-14"), "^GSPC"], "2026-05-15 05:00"),
        ("global_prices", [day("2026-01-14"), "^GSPC"], "2026-01-15 06:00"),
        ("global_prices", [day("2026-05-14"), "^VIX"], "2026-05-15 05:15"),
        ("global_prices", [day("2026-05-14"), "KRW=X"], "2026-05-15 06:00"),
        ("global_prices", [day("2026-05-14"), "BTC-USD"], "2026-05-15 09:00"),
        ("global_prices", [day("2026-05-22"), "DGS10"], "2026-05-27 06:00"),
        ("cot", [day("2026-05-12")], "2026-05-16 04:30"),
        ("cot", [day("2025-09-23")], "2025-09-27 04:30"),
        ("cot", [day("2025-09-30")], "2026-01-24 05:30"),
        ("cot", [day("2026-11-24")], "2026-12-01 05:30"),
    ],
)
def test_a_row_is_knowable_when_its_source_publishes_it(table, values, in_korea):
    assert TABLES[table].knowable.rule(Calendar(), *values) == datetime.fromisoformat(in_korea).replace(tzinfo=SEOUL)


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_a_declaration_names_only_its_own_columns_and_no_key_is_nullable(table):
    required = {column.name for column in table.columns if not column.nullable}
    assert {*table.key, table.subject, table.dated_by} <= required
    assert set(table.knowable.columns) <= set(table.column_names)
