"""A unit or an agent that raises costs the report only itself."""

import json

import pytest
from prefect.client.orchestration import get_client

from schemas.settings import load_keys
from schemas.slots import Slot
from tasks.agents import AGENTS
from tasks.units.post_market import cooling
from tests.support.runs import post_market, text
from warehouse.readers import query


def broken(*_):
    raise KeyError("<b>odd</b>")


@pytest.fixture
def run(small_home, small_market, prefect_url, sihwang):
    def run(*command):
        code, printed, _ = sihwang(*command, "--date", small_market.days[-1], "--offline", "--json")
        return code, json.loads(printed)

    return run


def states():
    with get_client(sync_client=True) as client:
        return [each.state_name for each in sorted(client.read_flow_runs(), key=lambda each: each.created)]


def test_a_unit_that_raises_is_a_stub_as_are_those_that_need_it_until_a_rerun(
    run, small_home, small_market, monkeypatch
):
    with monkeypatch.context() as patched:
        patched.setattr(cooling, "_standing", broken)
        code, summary = run("run", "post-market")
    assert (code, [unit["id"] for unit in summary["units"] if unit["status"] == "PARTIAL"]) == (3, ["7", "8", "9"])
    report = small_home.report(small_market.days[-1], Slot.POST_MARKET).read_text(encoding="utf-8")
    assert report.count(r"KeyError: '\<b>odd\</b>'") == 3 and "unit 7 failed" in report
    assert "- **GO " in report and "GO 없음" not in report
    assert len(query(small_home, "FROM verdicts WHERE verdict = 'GO'")) == summary["verdicts"]["GO"] > 0

    code, mended = run("rerun", "post-market", "--failed")
    assert (code, mended["changes"]) == (0, [f"unit {unit}: PARTIAL -> OK" for unit in "789"])
    assert states()[-2:] == ["Partial", "Completed"]


def test_an_agent_that_raises_on_one_stock_costs_only_that_stock_its_go(
    run, small_home, small_market, monkeypatch, sihwang
):
    whole = post_market(small_home, small_market.days[-1]).decisions
    victim, real = whole.called("GO")[0].code, AGENTS["material"]
    with monkeypatch.context() as patched:
        patched.setitem(
            AGENTS, "material", lambda stock, market: (broken if stock.code == victim else real)(stock, small_market)
        )
        code, summary = run("run", "post-market")
    assert (code, summary["failed_agents"]) == (3, [f"{victim} material"])
    verdicts = {row["code"]: row["verdict"] for row in query(small_home, "FROM verdicts")}
    assert verdicts.pop(victim) != "GO"
    assert verdicts == {code: each.verdict.verdict for code, each in whole.stocks.items() if code != victim}
    assert f"{victim}, KeyError" in sihwang("status")[1]

    code, mended = run("rerun", "post-market", "--failed")
    assert code == 0 and "material agent: PARTIAL -> OK" in mended["changes"]
    assert query(small_home, f"SELECT verdict FROM verdicts WHERE code = '{victim}'") == [{"verdict": "GO"}]


@pytest.mark.parametrize("domain", AGENTS)
def test_a_backfill_survives_an_agent_that_always_raises_and_gives_no_go(small_home, small_market, monkeypatch, domain):
    monkeypatch.setitem(AGENTS, domain, broken)
    report = post_market(small_home, small_market.days[-1], may_raise=True)
    assert report.status == "PARTIAL" and not report.decisions.called("GO")
    assert "KeyError" in text(report).partition("## 행동 요약")[0]
    assert not any(unit.raised for unit in report.units.values())


def test_ctrl_c_while_prefect_makes_a_task_is_an_interruption_and_no_failure(
    small_home, small_market, prefect_url, sihwang, monkeypatch
):
    def interrupt(**_):
        raise KeyboardInterrupt

    monkeypatch.setattr("prefect.task_engine._create_task_run_locally", interrupt)
    assert sihwang("run", "evening", "--date", small_market.days[-1], "--offline")[0] == 130
    assert query(small_home, "FROM failures") == []


def test_a_key_that_an_exception_quotes_reaches_no_report(small_home, small_market, monkeypatch):
    def leaky(*_):
        raise ValueError("refused dart_key_0123")

    monkeypatch.setenv("DART_API_KEY", "dart_key_0123")
    load_keys(small_home)
    monkeypatch.setattr(cooling, "_standing", leaky)
    report = post_market(small_home, small_market.days[-1], may_raise=True)
    assert r"refused [key\]" in report.markdown and "0123" not in report.markdown.partition("refused")[2][:30]
