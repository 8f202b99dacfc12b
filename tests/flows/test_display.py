"""What a slot leaves on a real Prefect server for its UI to show."""

import json
from datetime import timedelta

import pytest
from prefect.client.orchestration import get_client
from prefect.client.schemas.filters import FlowRunFilter, LogFilter

from flows import clock, display, steps
from flows.server.internals import send_what_is_queued
from schemas.slots import Slot
from tasks.quality.results import gate_results
from tasks.units.post_market import cooling
from tasks.units.slots import UNITS
from warehouse import fetches

KEY = "k3y/of+the_user_0123456789"


def leaking(*_, **__):
    raise RuntimeError(f"GET /list?crtfc_key={KEY} <b>refused</b>")


@pytest.fixture
def run(small_home, small_market, prefect_url, sihwang, monkeypatch):
    """Returns the exit code, the log's lines, and the artifacts by key."""
    monkeypatch.setenv("DART_API_KEY", KEY)

    def run():
        code, _, _ = sihwang("run", "post-market", "--date", small_market.days[-1], "--offline")
        return code, *shown()

    return run


def shown():
    send_what_is_queued()
    with get_client(sync_client=True) as client:
        last = {"any_": [max(client.read_flow_runs(), key=lambda each: each.created).id]}
        artifacts = client.read_artifacts(flow_run_filter=FlowRunFilter(id=last))
        logs = client.read_logs(LogFilter(flow_run_id=last))
    return logs, {each.key: each.data for each in artifacts}


def test_each_step_logs_one_line_and_the_report_is_an_artifact(run, small_home, small_market):
    code, logs, artifacts = run()
    by_steps = [each.task_run_id for each in logs if each.task_run_id]
    assert (code, len(by_steps)) == (0, len(set(by_steps)))
    assert len(by_steps) == 4 + 5 + len(UNITS[Slot.POST_MARKET])
    assert set(artifacts) == {"post-market-report", "post-market-gaps", "post-market-quality-gate"}
    report = small_home.report(small_market.days[-1], Slot.POST_MARKET).read_text(encoding="utf-8")
    assert artifacts["post-market-report"] == report.replace("~", r"\~")


def test_two_ranges_strike_nothing_out(monkeypatch):
    posted = []
    monkeypatch.setattr(display, "create_markdown_artifact", lambda text, *_: posted.append(text))
    display.show("key", "", lambda: r"1~2, 3~4, \~\~")
    assert posted == [r"1\~2, 3\~4, \~\~"]


def test_a_key_in_a_units_error_reaches_no_log_or_artifact(run, monkeypatch):
    monkeypatch.setattr(cooling, "_standing", leaking)
    code, logs, artifacts = run()
    assert code == 3
    assert any("Traceback" in each.message and "crtfc_key=[key]" in each.message for each in logs)
    assert r"[key] \<b>refused" in artifacts["post-market-report"]
    assert "0123456789" not in json.dumps([[each.message for each in logs], artifacts])


def test_a_key_in_an_error_that_ends_the_flow_reaches_no_log(run, monkeypatch):
    monkeypatch.setattr(steps, "read_context", leaking)
    code, logs, artifacts = run()
    assert code == 1
    assert any("Traceback" in each.message and not each.task_run_id for each in logs)
    assert "0123456789" not in json.dumps([[each.message for each in logs], artifacts])
    assert "post-market-quality-gate" in artifacts
    with get_client(sync_client=True) as client:
        last = max(client.read_flow_runs(), key=lambda each: each.created)
        steps_run = client.read_task_runs(flow_run_filter=FlowRunFilter(id={"any_": [last.id]}))
    failures = [each.state.message for each in (last, *steps_run) if each.state and each.state.is_failed()]
    assert failures and all("crtfc_key=[key]" in each for each in failures)


def test_an_artifact_that_cannot_be_posted_costs_only_a_warning(run, monkeypatch):
    monkeypatch.setattr(display, "create_markdown_artifact", leaking)
    code, logs, artifacts = run()
    assert (code, artifacts) == (0, {})
    assert sum("was not posted" in each.message for each in logs) == 3


def test_the_gates_results_are_this_runs_with_refusals_first(home, small_market):
    day, now = small_market.days[-1], clock.now()
    outcomes = [
        (now - timedelta(hours=1), "bars", True, 999, ""),
        (now, "news", True, 2, ""),
        (now, "news", True, 3, ""),
        (now, "cot", False, 0, "HTTP 503"),
        (now, "themes", False, 0, "list: quarantined: row 1: a|b <i>"),
    ]
    fetches.record(home, [fetches.Fetch(day, at, "naver", name, "", *rest) for at, name, *rest in outcomes])
    assert display.table("abcde", gate_results(home, day, now)).splitlines()[2:] == [
        r"| themes | naver | refused | 0 | list: quarantined: row 1: a\|b \<i> |",
        "| cot | naver | not fetched | 0 | HTTP 503 |",
        "| news | naver | passed | 5 |  |",
    ]
