import json
import zipfile
from datetime import date, datetime

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from schemas.errors import SihwangError
from schemas.tables.korea import BARS, NEWS, THEMES
from tasks.importing.importer import import_files
from tasks.importing.loading import Loading, Options
from tasks.spreadsheets import reading
from tasks.user_files.files import load_user_files
from tests.support.lake import CALENDAR, LATER, THURSDAY, WEDNESDAY, bar
from warehouse import lake
from warehouse.batches import highest_batch

HEADER = "date,code,name,market,open,high,low,close,base_price,volume,value_krw,listed_shares"
ROW = "2026-05-14,001230,회사,KOSPI,1000,1000,1000,1000,1000,10,10000,5000"
EXPECTED = bar(THURSDAY, "001230", name="회사")


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def parquet(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.Table.from_pylist(rows), path)
    return path


def loaded(path, **options):
    loading = Loading(CALENDAR, Options(**options))
    loading.read([path], lambda _: None)
    return loading


def rows_of(path, **options):
    return [row for file in loaded(path, **options).files for row in file.rows.to_pylist()]


@pytest.mark.parametrize(
    "text",
    [
        f"{HEADER}\n{ROW}",
        f"\ufeff{HEADER}\r\n{ROW}\r\n,,,\r\n",
        f"{HEADER}\r{ROW}\r",
        f"sep=;\n{HEADER}\n{ROW}".replace(",", ";"),
        f"{HEADER}\n{ROW}".replace(",", "\t").replace("10000", "10,000"),
        f"Prices, May\n\n{HEADER.upper().replace('_', ' ')}\n \n{ROW}\n합계,,,,,,,,,10,10000,",
        f"{HEADER},memo\n{ROW},x\n{HEADER},memo\n",
        f'{HEADER}\n2026/5/14, 1230, 회사, kospi, "1,000",1000.0,1e3,1000원,1000,10,"10,000",5000',
    ],
)
def test_bars_saved_in_any_ordinary_way_read_alike(tmp_path, text):
    assert rows_of(write(tmp_path / "export.CSV", text)) == [EXPECTED]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            f"Title\n{HEADER}\n\n{ROW.replace('2026-05-14', '01/02/2026')}",
            r"bars.csv, row 4, column date: '01/02/2026'",
        ),
        (f"{HEADER}\n{ROW.replace('001230', '1.23E+05')}", r"row 2, column code: '1.23E\+05'.*as text"),
        (f"{HEADER.replace('value_krw', '거래대금(백만원)')}\n{ROW}", r"row 1: '거래대금\(백만원\)'.*in won"),
        (f"(단위: 백만원)\n{HEADER}\n{ROW}", r"row 1: '\(단위: 백만원\)'.*in won"),
        (f"{HEADER}\n{ROW.replace('10000', '10,000')}", "row 2: 10,000 could be one number or two"),
        (f"{HEADER}\n{ROW.replace('회사', chr(34) + '회사')}\n{ROW}", "row 2.*unclosed quote"),
        (f"{HEADER},close\n{ROW},5", "two columns are headed 'close'"),
        (f"{HEADER.replace('base_price', 'baseprce')}\n{ROW}", "needs a column 'base_price'. Did you mean 'baseprce'"),
        ("Date,Open,High,Low,Close,Volume,Change\n2026-05-14,1,1,1,1,1,0", "one stock's or index's price history"),
        ("", "lacks the header of bars"),
    ],
)
def test_an_ambiguous_file_names_its_row_and_the_fix(tmp_path, text, message):
    with pytest.raises(SihwangError, match=message):
        rows_of(write(tmp_path / "bars.csv", text))


def test_a_misspelt_optional_column_is_refused_not_dropped(tmp_path):
    text = "code,period_end,basis,filled_on\n001230,2026-03-31,separate,2026-05-15"
    with pytest.raises(SihwangError, match=r"'filled_on'. Did you mean 'filed_on'"):
        rows_of(write(tmp_path / "financials.csv", text))


def test_cp949_is_ordinary_and_no_other_encoding_is_guessed(tmp_path):
    assert rows_of(write(tmp_path / "bars.csv", f"{HEADER}\n{ROW}", "cp949")) == [EXPECTED]
    path = write(tmp_path / "bars.csv", f"{HEADER}\n{ROW.replace('회사', 'Café')}", "cp1252")
    with pytest.raises(SihwangError, match="is not utf-8 or cp949 text"):
        rows_of(path)
    assert rows_of(path, encoding="cp1252") == [EXPECTED | {"name": "Café"}]


def test_a_workbook_gives_its_typed_cells_and_skips_a_sheet_of_notes(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Read me first"])
    sheet = workbook.create_sheet("May")
    sheet.append(HEADER.split(","))
    sheet.append([THURSDAY, 1230, "회사", "KOSPI", *[1000] * 5, 10, 10000.0, 5000])
    workbook.save(tmp_path / "bars.xlsx")
    assert rows_of(tmp_path / "bars.xlsx") == [EXPECTED]
    assert "sheet Sheet: skipped" in loaded(tmp_path / "bars.xlsx").notes[0]


def test_files_past_a_size_limit_are_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "MAX_UNZIPPED_BYTES", 2**20)
    monkeypatch.setattr(reading, "MAX_FILE_BYTES", 2**20)
    with zipfile.ZipFile(tmp_path / "bars.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 2**21)
    with pytest.raises(SihwangError, match="unzips to over 1 MB"):
        rows_of(tmp_path / "bars.xlsx")
    with pytest.raises(SihwangError, match="is over 1 MB"):
        rows_of(write(tmp_path / "bars.csv", " " * 2**21))


@pytest.mark.parametrize("name", ["bars.xlsx", "bars.xls", "bars.parquet", "bars.json", "bars.csv.gz"])
def test_a_file_that_is_not_what_its_suffix_says_is_named(tmp_path, name):
    with pytest.raises(SihwangError, match=name):
        rows_of(write(tmp_path / name, "<html>"))


@pytest.mark.parametrize("kind", ["text", "nested text", "shared prefixes", "numbers"])
def test_a_small_parquet_file_that_expands_hugely_is_refused(tmp_path, monkeypatch, kind):
    monkeypatch.setattr("tasks.importing.reading._ALWAYS_READ_BYTES", 2**20)
    texts = pa.repeat("가" * 3000, 300)
    column = {"nested text": pa.ListArray.from_arrays([0, 300], texts), "numbers": pa.repeat(1, 200_000)}
    encoding = {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"} if kind == "shared prefixes" else {}
    pq.write_table(
        pa.table({"name": column.get(kind, texts)}),
        tmp_path / "bars.parquet",
        compression="zstd",
        write_statistics=False,
        **encoding,
    )
    with pytest.raises(SihwangError, match="would take over 1 MB of memory"):
        loaded(tmp_path / "bars.parquet")


def test_a_partitioned_folder_is_one_table_and_other_files_are_skipped(tmp_path):
    for day in (WEDNESDAY, THURSDAY):
        row = {name: value for name, value in bar(day).items() if name != "date"}
        parquet(tmp_path / "data" / "bars" / f"date={day}" / "part-0.parquet", [row])
    for name in ("README.md", "._bars.csv", "~$bars.xlsx", "bars/_SUCCESS"):
        write(tmp_path / "data" / name, "not data")
    assert rows_of(tmp_path / "data") == [bar(WEDNESDAY), bar(THURSDAY)]


def test_parquet_codes_are_padded_as_integers_and_never_as_text(tmp_path):
    member = {"date": THURSDAY, "theme": "로봇"}
    assert rows_of(parquet(tmp_path / "themes.parquet", [member | {"code": 1230}]))[0]["code"] == "001230"
    path = parquet(tmp_path / "themes.parquet", [member | {"code": code} for code in ("0004", "45226", "A001230")])
    assert [row["code"] for row in rows_of(path)] == ["0004", "45226", "001230"]
    assert loaded(path).notes == ["themes.parquet: 2 rows have a code cut short, such as 0004, and match no stock."]


@pytest.mark.parametrize(("given", "read"), [(["1230", "45226K"], "001230"), (["1230", "004560"], "1230")])
def test_theme_codes_in_text_are_padded_only_if_the_column_lost_its_zeros(tmp_path, given, read):
    path = write(tmp_path / "themes_20260514.csv", "테마,종목코드\n" + "\n".join(f"로봇,{code}" for code in given))
    assert rows_of(path)[0] == {"date": THURSDAY, "theme": "로봇", "code": read, "provisional": False}


def test_a_file_of_one_day_needs_its_date_and_a_dated_one_refuses_it(tmp_path):
    path = write(tmp_path / "list.csv", "theme,code\n로봇,001230")
    with pytest.raises(SihwangError, match="Give --table"):
        rows_of(path)
    with pytest.raises(SihwangError, match="Did you mean 'themes'"):
        rows_of(path, table="theme")
    with pytest.raises(SihwangError, match="Give --date"):
        rows_of(path, table=THEMES.name)
    assert rows_of(path, table=THEMES.name, day=THURSDAY)[0]["date"] == THURSDAY
    with pytest.raises(SihwangError, match="Leave it out"):
        rows_of(write(tmp_path / "bars.csv", f"{HEADER}\n{ROW}"), day=WEDNESDAY)


def test_marcap_rows_become_bars_without_konex(tmp_path):
    shared = {"Date": datetime.fromisoformat("2026-05-14"), "Name": "회사", "Changes": -50.0, "Volume": 10.0}
    shared |= dict.fromkeys(("Open", "High", "Low", "Close"), 1000.0) | {"Amount": 1e4, "Marcap": 5e6, "Stocks": 5000}
    rows = [shared | {"Code": "001230", "Market": "KOSDAQ GLOBAL"}, shared | {"Code": "004560", "Market": "KONEX"}]
    path = parquet(tmp_path / "marcap-2026.parquet", rows)
    assert rows_of(path) == [EXPECTED | {"market": "KOSDAQ", "base_price": 1050}]
    assert loaded(path).notes == ["1 KONEX rows were dropped."]


def test_one_bad_file_stores_nothing_and_is_quarantined_with_its_row(home, tmp_path):
    write(tmp_path / "in" / "a_news.csv", "first_seen_at,code,title\n2026-05-14 18:40,001230,제목")
    write(tmp_path / "in" / "account.csv", "종목코드,보유수량,매입가\nA001230,3,900")
    write(tmp_path / "in" / "bars_1.csv", f"{HEADER}\n{ROW}")
    bad = write(tmp_path / "in" / "bars_2.csv", f"Title\n{HEADER}\n{ROW.replace('05-14', '05-05')}")
    with pytest.raises(SihwangError, match=r"bars_2.csv, row 3: KRX was closed"):
        import_files(home, [tmp_path / "in"], CALENDAR, LATER)
    assert highest_batch(home) == 0
    assert not load_user_files(home).holdings
    assert "KRX was closed" in next(home.quarantine.glob("bars_*.txt")).read_text(encoding="utf-8")
    bad.unlink()
    import_files(home, [tmp_path / "in"], CALENDAR, LATER)
    assert (len(lake.read(home, NEWS)), len(lake.read(home, BARS)), load_user_files(home).holdings[0].quantity) == (
        1,
        1,
        3,
    )


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([bar(THURSDAY, low=1100)], "between low and high"),
        ([bar(THURSDAY, value_krw=1)], "value_krw is in won"),
        ([bar(THURSDAY, market="NYSE")], "must be one of KOSPI, KOSDAQ"),
        ([bar(THURSDAY, "1230")], "six characters"),
        ([bar(THURSDAY, volume=None)], "volume is empty"),
        ([bar(THURSDAY, volume=1.5)], "not a valid integer"),
        ([bar(date(2026, 6, 2))], "in the future"),
        ([bar(THURSDAY), bar(THURSDAY, close=1001)], "row 2: an earlier row has the same key"),
    ],
)
def test_the_gate_refuses_impossible_bars(home, tmp_path, rows, message):
    with pytest.raises(SihwangError, match=message):
        import_files(home, [parquet(tmp_path / "bars.parquet", rows)], CALENDAR, LATER)


def test_importing_twice_changes_nothing_and_a_correction_is_explained(home, tmp_path, sihwang):
    path = write(tmp_path / "bars.csv", f"{HEADER}\n{ROW}\n{ROW}")
    assert sihwang("import", path)[0] == 0
    _, out, err = sihwang("import", path, "--json")
    assert (json.loads(out), err) == ([{"table": "bars", "new": 0, "corrected": 0, "unchanged": 1}], "")
    assert highest_batch(home) == 1
    _, out, err = sihwang("import", write(path, f"{HEADER}\n{ROW.replace('5000', '6000')}"), "--json")
    assert json.loads(out)[0]["corrected"] == 1
    assert "cutoff after now" in err
