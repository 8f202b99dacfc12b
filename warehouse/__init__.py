"""The Parquet lake, the as-of view, DuckDB and the run ledger."""
