"""Files of filings and results that leave out what their titles tell, in a folder with other things."""

from datetime import date

import pytest

from schemas.calendar import Calendar
from schemas.errors import BadFileError
from tasks.importing.loading import Loading, Options

COLUMNS, FILED = "code,filed_on,receipt_no,title", "100010,2026-05-12,1"


def load(folder, **files):
    for name, text in files.items():
        (folder / f"{name}.csv").write_text(text, encoding="utf-8")
    loading = Loading(Calendar(), Options())
    loading.read([folder], lambda _: None)
    return {file.layout.table.name: file.rows.to_pylist() for file in loading.files}, loading.notes


@pytest.mark.parametrize(
    ("title", "quarter", "period_end", "basis"),
    [
        ("연결재무제표기준영업(잠정)실적(공정공시)", "2026Q1", date(2026, 3, 31), "consolidated"),
        ("영업 (잠정)실적", "2025 4q", date(2025, 12, 31), "separate"),
        ("분기보고서 (2026.02)", "2026Q1", date(2026, 2, 28), "unstated"),
    ],
)
def test_a_results_period_and_basis_come_from_its_quarter_and_title(tmp_path, title, quarter, period_end, basis):
    tables, _ = load(tmp_path, earnings=f"{COLUMNS},Quarter,operating_income_krw\n{FILED},{title},{quarter},5\n")
    assert [(row["period_end"], row["months"], row["basis"]) for row in tables["earnings"]] == [(period_end, 3, basis)]


def test_a_result_with_no_period_is_refused(tmp_path):
    with pytest.raises(BadFileError, match="row 2: give its period_end"):
        load(tmp_path, earnings=f"{COLUMNS},quarter\n{FILED},영업(잠정)실적,봄\n")


def test_a_kind_is_derived_and_what_is_no_table_is_named_and_skipped(tmp_path):
    (tmp_path / "raw").mkdir()
    (tmp_path / "raw/page.html").touch()
    index = f"{COLUMNS},repo,path\n{FILED},보고서,a,b\n"
    with pytest.raises(BadFileError, match="needs a column"):
        load(tmp_path, where=index)
    tables, [note] = load(tmp_path, filings=f"{COLUMNS}\n{FILED},주요사항보고서(유상증자결정)\n")
    assert [row["kind"] for row in tables["filings"]] == ["dilution"]
    assert "skipped raw/, where.csv: no table matches" in note


@pytest.mark.parametrize("title", ["사업보고서 (2025.12)", "반기보고서 (2025.06)"])
def test_a_year_or_half_is_not_taken_for_a_quarter(tmp_path, title):
    with pytest.raises(BadFileError, match="give its months"):
        load(tmp_path, earnings=f"{COLUMNS},operating_income_krw\n{FILED},{title},5\n")
