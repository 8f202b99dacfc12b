"""Every table of the lake, by name."""

from schemas.tables import abroad, funds, hourly, korea

TABLES = {table.name: table for table in (*korea.TABLES, *abroad.TABLES, *hourly.TABLES, *funds.TABLES)}
