"""The CFTC's Traders in Financial Futures report, futures only.

Evidence: public clients, undated.
"""

from datetime import date

import pyarrow as pa

from schemas.tables.abroad import COT
from tasks.sources.reading import day_of, integer, rows_of, some
from tasks.sources.services import CFTC
from tasks.sources.session import Session

CONTRACTS = {"13874A": "S&P 500", "209742": "Nasdaq-100", "124603": "Dow Jones", "1170E1": "VIX", "043602": "US 10Y"}
_DATED_BY = "report_date_as_yyyy_mm_dd"
_FIELDS = {
    "open_interest": "open_interest_all",
    "asset_manager_long": "asset_mgr_positions_long",
    "asset_manager_short": "asset_mgr_positions_short",
    "leveraged_long": "lev_money_positions_long",
    "leveraged_short": "lev_money_positions_short",
}


def positions(session: Session, first: date) -> pa.Table:
    codes = ", ".join(f"'{code}'" for code in CONTRACTS)
    query = {
        "$select": ", ".join([_DATED_BY, "cftc_contract_market_code", *_FIELDS.values()]),
        "$where": f"cftc_contract_market_code in ({codes}) AND {_DATED_BY} >= '{first}T00:00:00'",
        "$order": f"{_DATED_BY} DESC",
        "$limit": 10_000,
    }
    weeks = (
        {"date": day_of(row[_DATED_BY]), "contract": CONTRACTS[row["cftc_contract_market_code"]]}
        | {ours: integer(row[theirs]) for ours, theirs in _FIELDS.items()}
        for row in some(session.web.json(CFTC, "https://publicreporting.cftc.gov/resource/gpe5-46if.json", query))
    )
    return rows_of(COT, weeks)
