"""The order sheet of a stored run."""

from datetime import date

from schemas.home import Home
from schemas.orders import OrderSheet
from warehouse.readers import query
from warehouse.views import matching


def order_sheet(home: Home, day: date, slot: str, revision: int | None = None) -> OrderSheet | None:
    """By default the current revision's. None if there is no such run, or 0.1.0 stored it."""
    run = matching(date=day, slot=slot, revision=revision)
    latest = f"SELECT max(revision) FROM all_runs WHERE {run}"
    rows = query(home, f"SELECT sheet FROM all_order_sheets WHERE {run} AND revision = ({latest})")
    return OrderSheet.model_validate_json(rows[0]["sheet"]) if rows else None
