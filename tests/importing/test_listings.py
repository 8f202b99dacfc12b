"""Whole-market files that carry no date: KRX's downloads and FinanceDataReader's copies."""

import os
from datetime import date

import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

from schemas.calendar import in_seoul
from schemas.errors import BadFileError
from schemas.tables.korea import BARS
from tasks.importing.importer import import_files
from tasks.importing.loading import Options
from tests.support.lake import CALENDAR, FRIDAY, LATER, THURSDAY, TUESDAY, WEDNESDAY, bar, put
from warehouse import lake

KRX = "종목코드,종목명,시장구분,종가,대비,시가,고가,저가,거래량,거래대금,시가총액,상장주식수"
FDR = "Code,Name,Market,Close,Changes,Open,High,Low,Volume,Amount,Marcap,Stocks"
STOCKS = range(30)


def close_of(stock, day):
    """Each day closes 10 above the one before."""
    return 1000 + stock * 100 + day.day * 10


def store(home, day):
    put(home, [bar(day, f"1{n:04}0", close_of(n, day), base_price=close_of(n, day) - 10) for n in STOCKS])


def listing(path, day, header=FDR, *, off_close=0, off_cap=0):
    lines = [header]
    for n in STOCKS:
        close = close_of(n, day) + off_close
        figures = (close, 10 + off_close, close, close + 9, close - 9, 10, close * 10, (close + off_cap) * 5000, 5000)
        lines.append(f"1{n:04}0,회사,KOSPI," + ",".join(f'"{figure}"' for figure in figures))
    path.write_bytes("\n".join(lines).encode("cp949" if header == KRX else "utf-8-sig"))
    return path


def imported(home, *paths, now=LATER, **options):
    return " ".join(import_files(home, paths, CALENDAR, now, options=Options(**options)).notes)


def first_stock(home):
    rows = lake.read(home, BARS).filter(pc.field("code") == "100000").to_pylist()
    return [(row["date"], row["close"], row["base_price"], row["provisional"]) for row in rows]


def test_a_krx_download_that_follows_the_stored_day_is_final_and_needs_no_note(home, tmp_path):
    store(home, WEDNESDAY)
    assert imported(home, listing(tmp_path / "data_3651_20260514.csv", THURSDAY, KRX)) == ""
    assert first_stock(home)[-1] == (THURSDAY, 1140, 1130, False)


def test_a_date_that_nothing_confirms_is_said_to_be_assumed(home, tmp_path):
    assert "stored as 2026-05-14. No bars" in imported(home, listing(tmp_path / "20260514.csv", THURSDAY, KRX))


@pytest.mark.parametrize(
    ("stored", "holds", "message"),
    [
        (WEDNESDAY, WEDNESDAY, "repeats 2026-05-13"),
        (TUESDAY, WEDNESDAY, "Give --date 2026-05-13"),
        (WEDNESDAY, date(2026, 5, 7), "does not start from the closes of 2026-05-13"),
    ],
)
def test_a_file_named_after_a_later_day_than_it_holds_is_refused(home, tmp_path, stored, holds, message):
    store(home, stored)
    with pytest.raises(BadFileError, match=message):
        imported(home, listing(tmp_path / "2026-05-14.csv", holds))
    assert len(first_stock(home)) == 1


def test_the_date_option_overrides_the_name(home, tmp_path):
    store(home, TUESDAY)
    imported(home, listing(tmp_path / "data_20260514.csv", WEDNESDAY, KRX), day=WEDNESDAY)
    assert first_stock(home)[-1] == (WEDNESDAY, 1130, 1120, False)


def test_of_two_files_with_the_same_prices_the_later_is_blamed(home, tmp_path):
    paths = [listing(tmp_path / f"{day}.csv", WEDNESDAY) for day in (WEDNESDAY, THURSDAY)]
    with pytest.raises(BadFileError, match=r"2026-05-14.csv is dated 2026-05-14, but repeats 2026-05-13"):
        imported(home, *paths)


@pytest.mark.parametrize("stored", [THURSDAY, FRIDAY])
def test_an_intraday_copy_is_refused_when_a_stored_day_shows_the_real_closes(home, tmp_path, stored):
    store(home, stored)
    with pytest.raises(BadFileError, match="does not hold the closes of 2026-05-14"):
        imported(home, listing(tmp_path / "2026-05-14.csv", THURSDAY, off_close=3))


def test_a_copy_saved_or_imported_during_trading_hours_is_refused(home, tmp_path):
    path, noon = listing(tmp_path / "20260514.csv", THURSDAY, KRX), in_seoul(THURSDAY, 12)
    with pytest.raises(BadFileError, match="has not closed yet"):
        imported(home, path, now=noon)
    os.utime(path, (noon.timestamp(),) * 2)
    with pytest.raises(BadFileError, match="saved at 12:00"):
        imported(home, path)


def test_a_pre_open_copy_is_refused(home, tmp_path):
    path = tmp_path / "2026-05-14.csv"
    path.write_text(f"{FDR}\n100000,회사,KOSPI,-,-,-,-,-,-,-,-,5000", encoding="utf-8")
    with pytest.raises(BadFileError, match="before the open"):
        imported(home, path)


def test_a_weekday_copy_is_provisional_and_the_weekends_is_final(home, tmp_path):
    store(home, THURSDAY)
    friday, sunday = (listing(tmp_path / f"2026-05-{day}.csv", FRIDAY) for day in (15, 17))
    assert "confirm yet that it was saved after the close" in imported(home, friday)
    assert "read as 2026-05-15" in imported(home, friday, sunday)
    assert first_stock(home)[1:] == [(FRIDAY, 1150, 1140, True), (FRIDAY, 1150, 1140, False)]


def test_an_after_market_price_gives_way_to_the_close_in_the_market_cap(home, tmp_path):
    notes = imported(home, listing(tmp_path / "2026-05-14.csv", THURSDAY, off_close=5, off_cap=-5))
    assert first_stock(home) == [(THURSDAY, 1140, 1130, True)]
    assert "30 closes were after-market prices" in notes


def test_the_real_provider_files_agree_with_the_real_bars(home, shared):
    imported(home, shared / "providers" / "krx_download", shared / "providers" / "fdr_cache")
    days = [date(2025, 3, 28), date(2025, 6, 27), *(date(2026, 3, day) for day in (6, 19, 20))]
    real = pq.read_table(shared / "market" / "bars.parquet", filters=[("date", "in", days)]).to_pylist()
    expected = {(row["date"], row["code"]): row for row in real}
    stored = lake.read(home, BARS).to_pylist()
    assert len(stored) == len(expected)
    for row in stored:
        assert row["provisional"] == (row["date"] == date(2026, 3, 19))
        settled = [name for name in BARS.column_names if not (row["provisional"] and name in ("volume", "value_krw"))]
        assert [row[name] for name in settled] == [expected[row["date"], row["code"]][name] for name in settled]
