from datetime import UTC, date, datetime, timedelta

import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from schemas.calendar import US_CALENDAR, Calendar, in_seoul
from schemas.slots import Slot

KRX = Calendar()
day = date.fromisoformat


@pytest.mark.parametrize(("year", "count"), [(2025, 242), (2026, 244), (2027, 245)])
def test_a_year_has_its_known_number_of_trading_days(year, count):
    assert len(KRX.days(date(year, 1, 1), date(year, 12, 31))) == count


@pytest.mark.parametrize("closed", ["2026-05-01", "2026-06-03", "2026-07-17", "2026-12-31", "2027-05-03", "2026-05-16"])
def test_elections_labour_day_year_end_and_weekends_are_closed(closed):
    assert not KRX.is_open(day(closed))


def test_new_york_has_its_own_closures():
    assert (US_CALENDAR.is_open(day("2026-04-03")), US_CALENDAR.is_open(day("2026-05-05"))) == (False, True)


def test_the_real_market_traded_on_exactly_the_calendars_days(shared):
    traded = sorted(pq.read_table(shared / "market" / "bars.parquet", columns=["date"])["date"].unique().to_pylist())
    assert KRX.days(traded[0], traded[-1]) == traded


def test_overrides_close_open_and_delay_days():
    calendar = Calendar.with_overrides([day("2026-05-14")], [day("2026-05-16")], [day("2026-05-15")])
    assert calendar.days(day("2026-05-14"), day("2026-05-17")) == [day("2026-05-15"), day("2026-05-16")]
    assert calendar.closes_at(day("2026-05-15")) == in_seoul(day("2026-05-15"), 16, 30)


@pytest.mark.parametrize(
    ("when", "times"),
    [
        ("2026-05-14", "09:00 15:30 07:30 16:30 20:30"),
        ("2027-01-04", "10:00 15:30 07:30 16:30 20:30"),
        ("2025-11-13", "10:00 16:30 07:30 17:30 21:30"),
        ("2026-11-19", "10:00 16:30 07:30 17:30 21:30"),
    ],
)
def test_the_open_close_and_cutoffs_follow_late_days(when, times):
    moments = (KRX.opens_at(day(when)), KRX.closes_at(day(when)), *(KRX.cutoff(slot, day(when)) for slot in Slot))
    assert " ".join(f"{moment:%H:%M}" for moment in moments) == times


@pytest.mark.parametrize(
    ("slot", "utc", "due"),
    [
        (Slot.POST_MARKET, "2026-05-14 06:59", "2026-05-13"),
        (Slot.POST_MARKET, "2026-05-14 07:00", "2026-05-14"),
        (Slot.POST_MARKET, "2026-11-19 07:30", "2026-11-18"),
        (Slot.MORNING, "2026-05-13 22:00", "2026-05-14"),
        (Slot.EVENING, "2026-05-14 11:29", "2026-05-13"),
        (Slot.EVENING, "2026-05-25 13:00", "2026-05-22"),
    ],
)
def test_the_latest_due_day_goes_by_seouls_clock(slot, utc, due):
    assert KRX.latest_due(slot, datetime.fromisoformat(utc).replace(tzinfo=UTC)) == day(due)


def test_slots_look_across_a_long_weekend():
    friday, tuesday = day("2026-05-22"), day("2026-05-26")
    assert KRX.price_day(Slot.MORNING, tuesday) == friday
    assert KRX.live_until(Slot.EVENING, friday) == KRX.live_until(Slot.MORNING, tuesday) == in_seoul(tuesday, 9)


@given(st.dates(date(2024, 1, 1), date(2027, 12, 31)), st.integers(0, 40))
def test_shifting_and_counting_days_agree(start, count):
    start = KRX.on_or_before(start)
    end = KRX.shift(start, count)
    assert (KRX.days_since(start, end), KRX.shift(end, -count)) == (count, start)
    assert end - start >= timedelta(count)
