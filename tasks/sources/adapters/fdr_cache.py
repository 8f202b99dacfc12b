"""FinanceDataReader's cache of KRX listings. A day's file is overwritten through the day, so it proves nothing.

Evidence: its files of March 2026. jacksungjinlee/baepsae found that its post-close copies stopped on 2026-11-17.
"""

import csv
import io
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from tasks.sources.adapters import marcap
from tasks.sources.plans.bar_checks import follows
from tasks.sources.reading import day_of, is_blank, some
from tasks.sources.services import FDR_CACHE
from tasks.sources.session import Session
from tasks.sources.source import Answers, attempt, for_each
from tasks.sources.web import Http404Error, SourceError

_REPOSITORY = "FinanceData/fdr_krx_data_cache"
_FILES = f"https://raw.githubusercontent.com/{_REPOSITORY}/refs/heads/master/"
_BEGAN = date(2026, 3, 9)
_FINAL_AFTER = timedelta(minutes=30)
_DESCRIPTION_DAYS = 7


class Description(NamedTuple):
    industry: str | None
    products: str | None
    listed_on: date | None
    needs_attention: bool
    """KOSDAQ's 투자주의환기종목."""


def _listing_path(day: date) -> str:
    return f"data/listing/krx/{day}.csv"


def parse_listing(body: bytes, day: date) -> pa.Table:
    options = pyarrow.csv.ConvertOptions(
        column_types={"Code": pa.string()}, include_columns=[*marcap.COLUMNS, "Marcap"]
    )
    listing = pyarrow.csv.read_csv(io.BytesIO(body), convert_options=options)
    if pa.types.is_string(listing["Close"].type):
        raise SourceError("a copy from before the open")
    # In the evening `Close` follows the after-market, while the capitalisation stays at the official close.
    official = pc.divide(listing["Marcap"].cast(pa.int64()), listing["Stocks"].cast(pa.int64()))
    changes = pc.add(listing["Changes"], pc.subtract(official, listing["Close"]))
    listing = listing.drop_columns(["Close", "Changes"]).append_column("Close", official)
    listing = listing.append_column("Changes", changes).append_column("Date", pa.repeat(day, len(listing)))
    return marcap.as_bars(listing, provisional=True)


def _require_late_commit(session: Session, day: date) -> None:
    url = f"https://api.github.com/repos/{_REPOSITORY}/commits"
    latest = some(session.web.json(FDR_CACHE, url, {"path": _listing_path(day), "per_page": 1}))[0]
    if datetime.fromisoformat(latest["commit"]["committer"]["date"]) < session.calendar.closes_at(day) + _FINAL_AFTER:
        raise SourceError("a copy from during the day")


def bars(session: Session, days: Sequence[date]) -> Answers[date]:
    newest_first = sorted((day for day in days if day >= _BEGAN), reverse=True)
    answers = for_each(
        newest_first, lambda day: parse_listing(session.web.get(FDR_CACHE, _FILES + _listing_path(day)), day)
    )
    fetched = {day: answer for day, answer in answers.items() if not isinstance(answer, SourceError)}
    # GitHub allows only 60 requests an hour for commits. Even an intraday copy has true base prices to go by.
    for day, rows in fetched.items():
        if (after := fetched.get(session.calendar.shift(day, 1))) is not None:
            if not follows(rows, after):
                answers[day] = SourceError("not the official closes: they are not the next day's base prices")
        elif failure := attempt(lambda: _require_late_commit(session, day)):  # noqa: B023
            answers[day] = failure
    return answers


def descriptions(session: Session) -> dict[str, Description]:
    """What each KOSPI and KOSDAQ company does, from the latest file of the past week."""
    for age in range(_DESCRIPTION_DAYS):
        try:
            body = session.web.get(FDR_CACHE, f"{_FILES}data/listing/desc/{session.today - timedelta(days=age)}.csv")
        except Http404Error:
            continue
        return {
            row["Code"]: Description(
                row["Industry"] or None,
                row["Products"] or None,
                None if is_blank(row["ListingDate"]) else day_of(row["ListingDate"]),
                "투자주의환기" in row["Sector"],
            )
            for row in some(list(csv.DictReader(io.StringIO(body.decode("utf-8-sig")))))
            if row["Market"] != "KONEX"
        }
    raise SourceError(f"no file of descriptions in the last {_DESCRIPTION_DAYS} days")
