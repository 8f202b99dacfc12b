from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pyarrow as pa
import pytest

from schemas.calendar import in_seoul
from schemas.errors import HomeVersionError, QualityError
from schemas.tables.korea import BARS, FILINGS, FINANCIALS, NEWS, STOCK_FLOWS, THEMES
from tasks.quality.store import store
from tests.support.lake import CALENDAR, FRIDAY, LATER, THURSDAY, TUESDAY, WEDNESDAY, bar, put
from warehouse import readers
from warehouse.as_of import History
from warehouse.batches import highest_batch, read_manifest
from warehouse.database import ensure_published
from warehouse.files import replacing

MINUTE = timedelta(minutes=1)


def view(home, cutoff=LATER, batch=None, **options):
    return History(home, CALENDAR, batch).as_of(cutoff, **options)


def closes(home, cutoff=LATER, batch=None):
    """By both ways of reading, which must agree."""
    seen = view(home, cutoff, batch)
    found = seen.table(BARS).sort_by("date")["close"].to_pylist()
    assert found == [row.close for row in seen.rows(BARS, "100010")]
    return found


def members(day, *codes, provisional=False):
    return [{"date": day, "theme": "로봇", "code": code, "provisional": provisional} for code in codes]


def member_codes(seen):
    return [row.code for row in seen.snapshot(THEMES).rows]


def test_storing_the_same_rows_again_writes_nothing_even_with_nulls(home):
    rows = [{"code": "100010", "period_end": TUESDAY, "basis": "separate", "revenue_krw": None, "equity_krw": 5}]
    assert [put(home, rows, FINANCIALS) for _ in range(2)] == [(1, 0, 0), (0, 0, 1)]
    assert highest_batch(home) == 1
    assert put(home, [rows[0] | {"revenue_krw": 0}], FINANCIALS) == (0, 1, 0)


def test_a_bar_is_knowable_ten_minutes_after_the_close_or_from_an_earlier_fetch(home):
    put(home, [bar(WEDNESDAY, close=1013)])
    put(home, [bar(THURSDAY, close=1014)], at=in_seoul(THURSDAY, 15, 35))
    assert closes(home, in_seoul(WEDNESDAY, 15, 39)) == []
    assert closes(home, in_seoul(WEDNESDAY, 15, 40)) == [1013]
    assert closes(home, in_seoul(THURSDAY, 15, 35)) == [1013, 1014]


def test_a_correction_is_seen_only_from_its_fetch_and_its_batch(home):
    put(home, [bar(WEDNESDAY, close=1013), bar(THURSDAY, close=1014)])
    assert put(home, [bar(WEDNESDAY, close=2013), bar(THURSDAY, close=1014)], at=LATER + MINUTE) == (0, 1, 1)
    assert closes(home) == closes(home, LATER + MINUTE, batch=1) == [1013, 1014]
    assert closes(home, LATER + MINUTE) == [2013, 1014]
    assert put(home, [bar(WEDNESDAY, close=1013)], at=LATER + 2 * MINUTE) == (0, 1, 0)
    assert closes(home, LATER + 2 * MINUTE) == [1013, 1014]
    assert readers.query(home, "SELECT close FROM bars ORDER BY date") == [{"close": 1013}, {"close": 1014}]


def test_a_final_row_replaces_a_provisional_one_and_never_the_reverse(home):
    versions = [(1001, True), (1002, True), (1002, False), (1003, True)]
    outcomes = [put(home, [bar(THURSDAY, close=close, provisional=flag)]) for close, flag in versions]
    assert outcomes == [(1, 0, 0), (0, 1, 0), (0, 1, 0), (0, 0, 1)]
    assert [(row.close, row.provisional) for row in view(home).rows(BARS, "100010")] == [(1002, False)]


def test_a_changed_snapshot_replaces_its_whole_date(home):
    put(home, members(WEDNESDAY, "100010", "100020"), THEMES)
    assert put(home, members(WEDNESDAY, "100020", "100010"), THEMES) == (0, 0, 2)
    assert put(home, members(WEDNESDAY, "100020"), THEMES, LATER + MINUTE) == (0, 1, 0)
    assert member_codes(view(home)) == ["100010", "100020"]
    assert member_codes(view(home, LATER + MINUTE)) == ["100020"]
    assert readers.query(home, "SELECT code FROM themes") == [{"code": "100020"}]


def test_a_provisional_snapshot_is_settled_by_a_final_one_and_never_replaces_it(home):
    put(home, members(WEDNESDAY, "100010", provisional=True), THEMES)
    assert put(home, members(WEDNESDAY, "100010"), THEMES) == (0, 1, 0)
    assert put(home, members(WEDNESDAY, "100020", provisional=True), THEMES) == (0, 0, 1)


def test_a_later_snapshot_stands_in_only_with_hindsight(home):
    put(home, members(FRIDAY, "100020") + members(THURSDAY, "100010"), THEMES)
    before = in_seoul(WEDNESDAY, 23, 59)
    assert view(home, before).snapshot(THEMES) is None
    borrowed = view(home, before, hindsight=True).snapshot(THEMES)
    assert (borrowed.date, borrowed.hindsight) == (THURSDAY, True)
    assert member_codes(view(home, in_seoul(THURSDAY, 16), hindsight=True)) == ["100010"]


def test_a_reprinted_headline_keeps_its_first_sighting(home):
    seen = [
        {"first_seen_at": in_seoul(day, 18), "code": "100010", "title": "수주"} for day in (THURSDAY, TUESDAY, FRIDAY)
    ]
    store(home, NEWS, pa.Table.from_pylist(seen[:2]), source="test", fetched_at=LATER, calendar=CALENDAR)
    assert put(home, seen[2:], NEWS) == (0, 0, 1)
    assert [row.first_seen_at for row in view(home).rows(NEWS, "100010")] == [in_seoul(TUESDAY, 18)]


def test_a_filing_whose_date_is_corrected_stays_one_filing(home):
    filing = {"code": "100010", "receipt_no": "1", "title": "계약", "kind": "contract"}
    put(home, [filing | {"filed_on": THURSDAY}], FILINGS)
    assert put(home, [filing | {"filed_on": TUESDAY}], FILINGS) == (0, 1, 0)
    assert view(home).table(FILINGS)["filed_on"].to_pylist() == [TUESDAY]


def test_a_subject_appears_only_once_it_has_a_knowable_row(home):
    put(home, [{"date": THURSDAY, "code": "100010", "foreign_net_shares": 1, "institution_net_shares": 2}], STOCK_FLOWS)
    assert [view(home, in_seoul(THURSDAY, hour)).subjects(STOCK_FLOWS) for hour in (17, 18)] == [[], ["100010"]]


def test_a_refused_batch_is_quarantined_and_leaves_good_rows_alone(home):
    put(home, [bar(THURSDAY)])
    with pytest.raises(QualityError, match="row 1: close must be at least 1"):
        store(
            home, BARS, pa.Table.from_pylist([bar(THURSDAY, close=0)]), source="x", fetched_at=LATER, calendar=CALENDAR
        )
    assert closes(home) == [1000]
    assert sorted(path.suffix for path in home.quarantine.iterdir()) == [".parquet", ".txt"]


def test_writers_at_once_store_a_row_once(home):
    with ThreadPoolExecutor(4) as pool:
        outcomes = list(pool.map(lambda _: put(home, [bar(THURSDAY)]), range(4)))
    assert sorted(outcomes) == [(0, 0, 1)] * 3 + [(1, 0, 0)]


def test_a_write_that_fails_midway_leaves_the_old_file_and_no_scratch(home):
    path = home.root / "file"
    with replacing(path) as scratch:
        scratch.write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as scratch:
        scratch.write_bytes(b"half")
        raise KeyboardInterrupt
    assert [each.read_bytes() for each in home.root.iterdir()] == [b"old"]


@pytest.mark.parametrize(
    "use", [view, ensure_published, lambda home: put(home, [bar(FRIDAY)]), lambda home: readers.query(home, "SELECT 1")]
)
def test_a_home_of_a_later_format_is_neither_read_nor_written(home, use):
    put(home, [bar(THURSDAY)])
    (home.root / "format_version").write_text("99\n", encoding="utf-8")
    with pytest.raises(HomeVersionError, match="Upgrade sihwang"):
        use(home)
    assert read_manifest(home).batch == 1
