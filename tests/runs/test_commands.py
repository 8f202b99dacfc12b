"""The slot commands as users type them, against a real Prefect server."""

import json
import shutil
import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest

from flows.slots import SLOT_FLOWS
from schemas.agents import DOMAIN_NAMES
from schemas.home import Home
from schemas.requests import SlotRequest
from schemas.slots import Slot
from tasks.units.post_market import POST_MARKET_UNITS
from tests.support.model_server import ModelServer
from tests.support.runs import in_a_process, play
from warehouse import readers

UNITS = [unit.id for unit in POST_MARKET_UNITS]


@pytest.fixture
def answer(command):
    return lambda *arguments, expect=0: json.loads(command(*arguments, "--json", expect=expect))


def task_runs(home):
    """Each with those that it follows, as the command's private server recorded them, in the order of their starts."""
    [database] = (home.root / "prefect").glob("*.db")
    with closing(sqlite3.connect(database)) as connection:
        rows = connection.execute(
            "SELECT id, name, task_inputs FROM task_run WHERE state_type = 'COMPLETED' ORDER BY start_time"
        ).fetchall()
    names = {id: name for id, name, _ in rows}
    return {
        name: {names[each["id"]] for edges in json.loads(inputs).values() for each in edges} for _, name, inputs in rows
    }


def test_run_publishes_a_report_through_a_dag_of_named_tasks(small_home, small_market, migrated_prefect, tmp_path):
    day = small_market.days[-9]
    (tmp_path / "tasks.py").write_text("raise SystemExit('not ours')", encoding="utf-8")
    summary = in_a_process("run", "post-market", "--date", day, "--offline", "--json")
    assert (summary["date"], summary["slot"], summary["status"]) == (str(day), "post-market", "OK")
    assert [(unit["id"], unit["status"]) for unit in summary["units"]] == [
        (unit, "SKIP" if unit in ("6.5", "7.5") else "OK") for unit in UNITS
    ]
    assert summary["report"] == str(small_home.reports / f"{day:%Y%m%d}_post_market.md")
    assert small_home.report(day, Slot.POST_MARKET, ".html").stat().st_size > 10_000
    view = json.loads((small_home.outputs(day) / "post_market_view.json").read_text(encoding="utf-8"))
    stored = readers.query(small_home, "SELECT code, verdict FROM verdicts")
    assert {row["code"]: row["verdict"] for row in stored} == {
        code: stock["verdict"]["verdict"] for code, stock in view["stocks"].items()
    }

    tasks = task_runs(small_home)
    assert {f"unit {unit}" for unit in UNITS} <= tasks.keys() and list(tasks)[-1] == "publish"
    agents = {f"{domain} agent" for domain in DOMAIN_NAMES}
    assert (tasks["features"], tasks["chart agent"]) == ({"ingest"}, {"features"})
    assert tasks["synthesis"] == {"features", *agents}
    assert tasks["unit 4"] == {"features"} and tasks["unit 8"] == {"features", "unit 5", "unit 6", "unit 7"}
    assert tasks["publish"] == {"features", "synthesis", *(f"unit {unit}" for unit in UNITS)}


@pytest.mark.soak
def test_a_backfill_equals_the_same_days_run_one_by_one_and_resumes(small_home, small_market, answer, tmp_path):
    days, single = small_market.days[-2:], Home(tmp_path / "single")
    shutil.copytree(small_home.root, single.root)
    assert answer("backfill", days[0], days[0], "--slot", "morning", "--offline")["done"] == 1
    resumed = answer("backfill", *days, "--offline")
    assert (resumed["done"], resumed["skipped"]) == (5, 1)
    for day in days:
        for slot in Slot:
            SLOT_FLOWS[slot](SlotRequest(home=single.root, slot=slot, day=day, offline=True))
            assert single.report(day, slot).read_bytes() == small_home.report(day, slot).read_bytes()


def test_rerunning_a_partial_unit_asks_only_it_and_its_dependants_and_mends_the_report(
    small_home, small_market, command, answer, monkeypatch
):
    day = small_market.days[-1]
    with ModelServer(lambda request: "rubbish" if "volatility" in request.schema["properties"] else None) as server:
        monkeypatch.setenv("SIHWANG_LLM__MODEL", "scripted")
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        broken = answer("run", "post-market", "--date", day, "--offline", expect=3)
        assert [unit for unit in broken["units"] if unit["status"] == "PARTIAL"] == [
            {"id": "2", "status": "PARTIAL", "attempts": 3}
        ]
        status = command("status")
        assert "attempt 3:" in status
        assert f"sihwang rerun post-market --date {day} --unit 2" in status

        server.script, server.requests = None, []
        shutil.rmtree(small_home.cache)
        mended = answer("rerun", "post-market", "--date", day, "--unit", "2")
        assert [list(each.schema["properties"]) for each in server.requests] == [
            ["flows", "volatility"],
            ["market", "themes", "rotation"],
        ]
        assert (mended["status"], mended["revision"], mended["changes"]) == ("OK", 2, ["unit 2: PARTIAL -> OK"])

    assert "PARTIAL" not in small_home.report(day, Slot.POST_MARKET).read_text(encoding="utf-8")
    assert "PARTIAL" in command("report", "post-market", "--revision", "1")


def test_analyze_agrees_with_why_and_its_files_synthesize_to_the_same_verdict(
    small_home, small_market, command, answer, tmp_path
):
    day = small_market.days[-1]
    decision = play(small_home, day, slots=[Slot.POST_MARKET])[day, Slot.POST_MARKET].decisions.called("GO")[0]
    [analysed] = answer("analyze", decision.name, "--offline", "--out", "answers")
    explained = answer("why", decision.code)
    assert analysed["agents"] == explained["agents"]
    assert (analysed["verdict"], analysed["shares"]) == ("GO", explained["shares"])
    command("synthesize", "--dir", "answers")
    [decided] = json.loads((tmp_path / "answers/verdicts.json").read_text(encoding="utf-8"))
    assert (decided["verdict"], decided["weighted_score"]) == ("GO", explained["weighted_score"])
    assert f"Buy {decision.shares:,} shares" in command("why", decision.name)
    assert decision.name in command("why", decision.name[:-1], expect=1)

    close, bought_on = round(decision.stock.close), small_market.days[-3]
    stopped = f"code,quantity,cost,stop,bought_on\n{decision.code},10,{close * 1.1:.0f},{close + 1},{bought_on}\n"
    (small_home.root / "holdings.csv").write_text(stopped, encoding="utf-8")
    [held] = answer("analyze", decision.name, "--offline")
    assert (held["verdict"], held["reasons"][0]["rule"], held["shares"]) == ("PASS", "SELL_SIGNAL", None)


def test_a_day_without_bars_fails_naming_the_last_good_day(small_home, small_market, command, answer):
    monday = small_market.days[-1] + timedelta(3)
    refused = command("run", "post-market", "--date", monday, "--offline", expect=1)
    assert f"No bars for {monday}. The last good day is {small_market.days[-1]}." in refused
    assert not small_home.reports.exists()
    assert answer("status")["mend"] == [f"sihwang run post-market --date {monday}"]


def test_a_closed_day_says_so(command):
    assert "closed on 2026-05-05" in command("run", "morning", "--date", "2026-05-05")


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("run post-market --date 2099-01-05", "cannot run before"),
        ("run post-market --date 14/05/2026", "2026-05-14"),
        ("backfill 2026-05-15 2026-05-11", "2026-05-11 2026-05-15"),
        ("backfill 2026-05-11 2099-01-01", "in the future"),
        ("backfill 2026-05-11 2026-05-12 --llm", "llm.model"),
        ("rerun post-market --date 2026-05-14 --unit 10", "9, chart"),
        ("rerun morning --date 2026-05-14", "mo1"),
    ],
)
def test_wrong_usage_is_refused_with_the_way_out(line, named, home, sihwang):
    code, _, error = sihwang(*line.split(), "--offline")
    assert code == 2 and named in error
    assert not home.root.exists()


def test_the_demo_plays_every_verdict_and_leaves_the_users_home_alone(home, command, answer, monkeypatch):
    monkeypatch.setenv("SIHWANG_LLM__MODEL", "must-not-be-called")
    played = answer("demo", "--days", "2")
    assert [run["status"] for run in played["runs"]] == ["OK"] * 3
    assert all(played["backfill"]["verdicts"][call] for call in ("GO", "WAIT", "PASS"))
    assert [path.name for path in home.root.iterdir()] == ["demo"]
    assert "no demo made it" in command("demo", "--home", home.root, expect=2)


def test_status_in_an_empty_home_points_to_the_demos(home, command):
    (home.root / "demo").mkdir(parents=True)
    assert f'--home "{home.root / "demo"}" status' in command("status")


def test_rerunning_what_failed_when_nothing_did_adds_no_revision(small_home, small_market, command, answer):
    day = small_market.days[-1]
    play(small_home, day, slots=[Slot.POST_MARKET])
    assert "Nothing failed" in command("rerun", "post-market", "--date", day, "--failed")
    assert answer("rerun", "post-market", "--date", day, "--failed")["status"] == "OK"
    assert readers.query(small_home, "SELECT revision FROM all_runs") == [{"revision": 1}]
