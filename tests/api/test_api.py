import asyncio
import os
import subprocess
import sys
from datetime import date

import pandas as pd
import pytest

import sihwang
from schemas.tables import TABLES
from tests.survival.futures import put

COT = TABLES["cot"]


def python(script, folder):
    (folder / "script.py").write_text(script, encoding="utf-8")
    return subprocess.run([sys.executable, "script.py"], cwd=folder, capture_output=True, encoding="utf-8")


def test_importing_loads_no_library_and_none_of_our_other_packages(tmp_path):
    heavy = "{'pandas', 'prefect', 'pydantic', 'duckdb', 'typer', 'tasks', 'flows', 'schemas', 'warehouse'}"
    assert python(f"import sys, sihwang; print({heavy} & set(sys.modules))", tmp_path).stdout == "set()\n"


def test_a_script_keeps_its_own_tasks_and_schemas_modules(market_home, tmp_path):
    for name in ("tasks", "flows", "schemas", "warehouse"):
        (tmp_path / f"{name}.py").write_text(f"MINE = {name!r}", encoding="utf-8")
    script = "import schemas, sihwang\nn = sihwang.sql('SELECT count(DISTINCT date) n FROM bars').n[0]\nimport tasks\n"
    assert python(script + "print(n, schemas.MINE, tasks.MINE)", tmp_path).stdout == "300 schemas tasks\n"


def test_two_runs_inside_an_event_loop_return_their_verdicts(market_home, prefect_url, monkeypatch):
    monkeypatch.delenv("SIHWANG_HOME")
    before, home = dict(os.environ), market_home.root

    async def cell():
        days = ("2026-05-14", pd.Timestamp("2026-05-15"))
        return [sihwang.run("post-market", day, offline=True, home=home) for day in days]

    first, second = asyncio.run(cell())
    assert (first.date, first.status, first.revision, first.live) == (date(2026, 5, 14), "OK", 1, False)
    assert f"판정 {len(second.verdicts)}종목" in second.report.read_text(encoding="utf-8")
    assert set(second.verdicts.date) == {pd.Timestamp("2026-05-15")}
    assert "7.5" in set(first.units.id)
    assert dict(os.environ) == before
    both = sihwang.verdicts(start=date(2026, 5, 14), end="2026-05-15", home=home)
    assert list(both.code) == [*first.verdicts.code, *second.verdicts.code]
    assert set(sihwang.verdicts(code=both.code[0], home=home).code) == {both.code[0]}


def test_a_closed_day_gives_empty_frames_with_their_columns():
    closed = sihwang.run("morning", "2026-05-16")
    assert (closed.status, closed.report, len(closed.verdicts)) == ("CLOSED", None, 0)
    assert {"code", "verdict", "weighted_score"} <= set(closed.verdicts)


def test_sql_keeps_types_leading_zeros_and_korean():
    frame = sihwang.sql("-- 주석\nSELECT DATE '2026-05-14' d, '005930' code, '삼성' 이름, 1.5 x, 2 n, now() t")
    assert frame.iloc[0, :5].tolist() == [pd.Timestamp("2026-05-14"), "005930", "삼성", 1.5, 2]
    assert (frame.x.dtype, frame.n.dtype, str(frame.t.dt.tz)) == ("float64", "int64", "Asia/Seoul")


def test_sql_gives_sums_intervals_lists_and_repeated_names_as_pandas_computes_with_them():
    frame = sihwang.sql("SELECT 0.3 x, sum(2) x, INTERVAL 36 HOUR span, ['G1', 'X3'] fired")
    assert frame.iloc[0].to_dict() == {"x": 0.3, "x_": 2, "span": pd.Timedelta(hours=36), "fired": ["G1", "X3"]}
    assert [each.kind for each in frame.dtypes] == ["f", "i", "m", "O"]


def test_an_import_counts_what_was_new_and_what_was_there(market, home, tmp_path):
    rows = market.tables[COT]
    rows.to_pandas().to_parquet(tmp_path / "cot.parquet")
    put(home, COT, rows[:3], market.fetched_at)
    assert sihwang.import_files(tmp_path / "cot.parquet").to_numpy().tolist() == [["cot", len(rows) - 3, 0, 3]]


@pytest.mark.parametrize(
    ("call", "kind", "says"),
    [
        (lambda: sihwang.run("noon"), sihwang.UsageError, "'noon' is not one of"),
        (lambda: sihwang.run("morning", "yesterday"), sihwang.UsageError, "'yesterday' is not a date"),
        (lambda: sihwang.verdicts(code=5930), sihwang.UsageError, "^'5930' is not a stock code"),
        (lambda: sihwang.verdicts(start="2026-05-15", end="2026-05-14"), sihwang.UsageError, "is after the end"),
        (lambda: sihwang.sql("FROM verdict"), sihwang.Error, "Did you mean 'verdicts'"),
        (lambda: sihwang.import_files("absent.csv"), sihwang.Error, "absent.csv"),
    ],
)
def test_a_mistake_raises_with_its_cause(call, kind, says):
    with pytest.raises(kind, match=says):
        call()
