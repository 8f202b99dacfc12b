"""Whole slots with a scripted model on loopback."""

from itertools import cycle
from types import SimpleNamespace

import pytest

from prompts import instructions
from schemas.settings import Keys, LlmSettings, Settings
from schemas.slots import Slot
from tasks.doctor.model import check_model
from tests.support.lake import forget
from tests.support.model_providers import claude, deepseek, mode_of
from tests.support.model_server import PROSE, ModelServer, completion, error, plain_answer, point
from tests.support.runs import play, post_market, text
from warehouse import readers

FALSE_FIGURE = "987,654,321"


def model(server, **settings):
    return LlmSettings(model="scripted", base_url=server.url, **settings)


def lie(request):
    return plain_answer(request.schema, prose=f"외인이 {FALSE_FIGURE}원을 순매수했다.")


def test_a_false_figure_in_every_answer_reaches_no_report_and_allows_no_go(small_home, small_market):
    with ModelServer(lie) as server:
        reports = play(small_home, small_market.days[-1], llm=model(server))
    written = [path for folder in ("reports", "outputs") for path in (small_home.root / folder).rglob("*.*")]
    assert len(written) > 20
    assert not [path for path in written if FALSE_FIGURE in path.read_text(encoding="utf-8")]
    for report in reports.values():
        assert report.status == "PARTIAL"
        assert not report.decisions.called("GO")
    assert reports[small_market.days[-1], Slot.POST_MARKET].units["2"].attempts == 3
    [logged] = readers.query(small_home, "SELECT count(*) n, bool_or(passed) passed FROM llm_calls")
    assert logged == {"n": len(server.requests), "passed": False}


def test_a_day_under_anthropics_rules_has_no_fallback_and_a_slot_again_calls_nothing(small_home, small_market):
    day = small_market.days[-1]
    with ModelServer(claude) as server:
        reports = play(small_home, day, slots=[Slot.MORNING], llm=model(server))
        earlier = len(server.requests)
        first = reports[day, Slot.POST_MARKET] = post_market(small_home, day, llm=model(server))
        asked = server.requests[earlier:]
        assert post_market(small_home, day, llm=model(server)).markdown == first.markdown
        assert server.requests[earlier:] == asked
        reports |= play(small_home, day, slots=[Slot.EVENING], llm=model(server))
    assert sum(each.characters for each in asked) / len(first.decisions.stocks) < 25_000
    assert [report.status for report in reports.values()] == ["OK"] * 3
    assert set(map(mode_of, server.requests)) == {"json_schema"}
    [logged] = readers.query(small_home, "SELECT count(DISTINCT slot) slots, bool_and(passed) passed FROM llm_calls")
    assert logged == {"slots": 3, "passed": True}


@pytest.mark.parametrize(
    ("script", "settings", "status", "said"),
    [
        (claude, {}, "ok", "output mode json_schema"),
        (deepseek, {}, "ok", "output mode json_object"),
        (claude, {"temperature": 0}, "warn", "refuses llm.temperature"),
        (lambda request: plain_answer(request.schema) | {"confidence": 80}, {}, "fail", "confidence"),
    ],
)
def test_doctor_asks_with_an_agents_schema_and_says_what_worked(home, script, settings, status, said):
    with ModelServer(script) as server:
        check = check_model(SimpleNamespace(home=home, keys=Keys()), Settings(llm=model(server, **settings)))
    assert (check.status, said in check.detail) == (status, True)
    assert {"score", "catalyst"} <= server.requests[0].schema["properties"].keys()


def test_a_model_that_fails_once_is_repaired_by_the_retry(small_home, small_market):
    with ModelServer(lambda request: None if request.is_retry else lie(request)) as server:
        report = post_market(small_home, small_market.days[-1], llm=model(server))
    assert report.status == "OK"
    assert report.units["2"].attempts == 2
    assert PROSE in text(report)
    assert FALSE_FIGURE not in text(report)


UNUSABLE = (
    "rubbish",
    {"flows": [], "volatility": [point(" ")]},
    completion(None, refusal="no"),
    completion('{"verdict": "긍', finish_reason="length"),
)


@pytest.mark.parametrize("replies", [UNUSABLE, [error(429, code="insufficient_quota")]], ids=["unusable", "no credit"])
def test_a_broken_model_gives_a_partial_report_with_its_tables(small_home, small_market, replies):
    in_turn = cycle(replies)
    with ModelServer(lambda _: next(in_turn)) as server:
        report = post_market(small_home, small_market.days[-1], llm=model(server))
    assert report.status == "PARTIAL"
    assert text(report).count("> **PARTIAL**") > 2
    assert report.units["2"].status == "PARTIAL"
    assert report.units["2"].markdown.count("\n|") > 10


def test_confidence_is_capped_by_the_share_of_inputs_present(small_home, small_market):
    def sure(request):
        answer = plain_answer(request.schema)
        return answer | {"confidence": 1.0} if "confidence" in answer else answer

    forget(small_home, "filings", "filing_searches")
    by_rule = post_market(small_home, small_market.days[-1]).decisions
    with ModelServer(sure) as server:
        by_model = post_market(small_home, small_market.days[-1], llm=model(server)).decisions

    def confidences(decisions):
        return [result.confidence for decision in decisions.stocks.values() for result in decision.analysis.results]

    assert confidences(by_model) == confidences(by_rule)
    assert min(confidences(by_model)) < 1


def test_declined_signals_are_listed_with_their_reason_and_the_macro_prompt_has_each_verdict(small_home, small_market):
    def decline(request):
        answer = plain_answer(request.schema)
        return (
            answer | {"decision": "제외", "reason": [point("힘이 모자라 보인다.")]} if "decision" in answer else answer
        )

    with ModelServer(decline) as server:
        [evening] = play(small_home, small_market.days[-1], slots=[Slot.EVENING], llm=model(server)).values()
    scenarios = evening.units["ev3"]
    assert scenarios.facts.proposals and not scenarios.predictions
    assert scenarios.markdown.count("〔모델 해석: 힘이 모자라 보인다.〕") == len(scenarios.facts.proposals)
    [asked] = [each.text for each in server.requests if instructions("units/macro_axes") in each.text]
    assert all(f"{axis.name} 축 판정: {axis.verdict}" in asked for axis in evening.context.market.macro.axes)
