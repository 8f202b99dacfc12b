"""A run remembers its analyst, and a model that fails costs it no good answer."""

import json
import shutil

import pytest

from schemas.causes import kind_of_failure
from schemas.settings import LlmSettings
from schemas.slots import Slot
from tests.support.model_server import ModelServer, error
from tests.support.runs import play
from warehouse.queries import status
from warehouse.readers import query


@pytest.fixture
def day(small_market):
    return small_market.days[-1]


@pytest.fixture
def server(small_home, day, monkeypatch):
    """It has answered the day's evening."""
    with ModelServer() as server:
        play(small_home, day, slots=[Slot.EVENING], llm=LlmSettings(model="scripted", base_url=server.url))
        monkeypatch.setenv("SIHWANG_LLM__MODEL", "scripted")
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        server.requests.clear()
        yield server


@pytest.fixture
def rerun(command, day):
    return lambda *options, expect=0: command("rerun", "evening", "--date", day, "--offline", *options, expect=expect)


def authors(home):
    return query(
        home,
        "SELECT code, domain AS step, author FROM agent_results UNION SELECT '', id, author FROM units ORDER BY ALL",
    )


def test_another_analyst_answers_only_when_asked_for_and_then_the_whole_slot(small_home, server, rerun, monkeypatch):
    for model, said in (("other", "this process has other"), ("", "none is set")):
        monkeypatch.setenv("SIHWANG_LLM__MODEL", model)
        assert f"used the model scripted, and {said}" in rerun("--unit", "chart", expect=2)
    assert "leave out --unit" in rerun("--unit", "chart", "--model", "rule", expect=2)
    assert "analyst: scripted -> rule" in rerun("--model", "rule")
    monkeypatch.setenv("SIHWANG_LLM__MODEL", "scripted")
    rerun("--unit", "chart")
    assert ({row["author"] for row in authors(small_home)} - {"code"}, server.requests) == ({"rule"}, [])


@pytest.mark.soak
def test_a_model_that_is_down_replaces_no_good_answer(small_home, day, server, rerun, command):
    report, before = small_home.report(day, Slot.EVENING).read_bytes(), authors(small_home)
    server.script = lambda _: error(429, code="insufficient_quota")
    for unit in ("ev1", "chart"):
        summary = json.loads(rerun("--unit", unit, "--json"))
        assert (summary["status"], summary["changes"]) == ("OK", [])
        assert "the earlier ones stay" in summary["warnings"][-1]
        assert "잔액" in summary["warnings_korean"][0]
    shutil.rmtree(small_home.cache)
    assert "that revision stays current" in rerun("--refresh", expect=1)
    again = ("backfill", day, day, "--slot", "evening", "--force", "--llm", "--offline")
    assert "that revision stays current" in command(*again, expect=1)
    assert "--model rule --refresh" in command("run", "evening", "--date", day, "--offline", expect=1)
    assert (small_home.report(day, Slot.EVENING).read_bytes(), authors(small_home)) == (report, before)
    assert [(run["revision"], run["error"]) for run in status.runs(small_home)] == [(3, None)]


@pytest.mark.soak
def test_stale_slots_are_mended_each_by_its_own_analyst(small_home, small_market, day, server, command):
    for earlier in small_market.days[-2], small_market.days[-3]:
        play(small_home, earlier, slots=[Slot.EVENING])
    first, *later = status.runs(small_home)
    assert status.stale_after([first, *later], first) == later
    [line] = status.overview(small_home, None)["mend"]
    _, *words, flag = line.split()
    assert (flag, "Add --llm" in command(*words, "--offline", expect=2)) == ("--llm", True)
    command(*words, flag, "--offline")
    mended = [(run["revision"], run["analyst"], run["stale"]) for run in status.runs(small_home)]
    assert mended == [(1, "rule", False), (2, "rule", False), (2, "scripted", False)]


@pytest.mark.parametrize(
    ("line", "korean"),
    [
        ("attempt 2: figure: reading: take 12 out", "모델이 수치를 직접 적었습니다."),
        ("005930, attempt 1: call: HTTP 503: busy", "상대 서버가 오류로 답했습니다(HTTP 503)."),
        ("attempt 3: checking call: json: not one object", "답의 형식이 틀렸습니다."),
        ("005930, KeyError: 'odd'", "프로그램 오류입니다(KeyError)."),
        ("unit 7 failed: KeyError: 'odd'", "앞 단계인 유닛 7에서 오류가 났습니다."),
    ],
)
def test_a_failure_is_worded_for_the_pages(line, korean):
    assert kind_of_failure(line) == korean
