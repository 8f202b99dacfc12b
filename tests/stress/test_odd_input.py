"""Odd settings, stocks and models, offline."""

import shutil

import pytest

from flows.analyze import analyze
from schemas.calendar import in_seoul
from schemas.errors import BadFileError
from schemas.facts import plain, traced
from schemas.rules import load_rules
from schemas.slots import Slot
from tasks.user_files.setup import Setup
from tests.support.lake import forget
from tests.support.model_server import ModelServer, error
from tests.support.runs import post_market, sihwang, text


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("material.aging_days = 1_000_000_000", "material.aging_days"),
        ("flow.dump_n5_pct = 10", "flow.dump_n5_pct"),
        ("themes.falling_drawdown_pct = -15", "themes.falling_drawdown_pct"),
        ("chart.target_atr = 0", "chart.target_atr"),
        ("synthesis.weights.chart = 25", "Write 25% as 0.25"),
    ],
)
def test_a_rule_of_the_wrong_sign_or_scale_is_refused_by_name(home, line, named):
    home.rules.mkdir(parents=True)
    (home.rules / "mine.toml").write_text(line, encoding="utf-8")
    with pytest.raises(BadFileError, match=named):
        load_rules(home, "mine")


def test_resuming_a_backfill_still_names_the_slot_that_ran_out_of_credit(market_home, market, command, monkeypatch):
    day = market.days[-1]
    backfill = "backfill", day, day, "--slot", "post-market", "--llm", "--offline"
    with ModelServer(lambda _: error(429, code="insufficient_quota")) as model:
        monkeypatch.setenv("SIHWANG_LLM__MODEL", "m")
        monkeypatch.setenv("OPENAI_BASE_URL", model.url)
        assert "out of credit" in command(*backfill, expect=1)
        assert f"rerun post-market --date {day} --failed" in command(*backfill, expect=3)


def test_another_time_zone_locale_and_home_path_give_the_same_report(market_home, market, command, tmp_path):
    day, other = market.days[-1], shutil.copytree(market_home.root, tmp_path / "내 시황 폴더")
    run = "run", "post-market", "--date", day, "--offline"
    command(*run)
    sihwang(*run, SIHWANG_HOME=str(other), TZ="America/Los_Angeles", LC_ALL="C", PYTHONUTF8="0")
    for suffix in (".md", ".html"):
        report = market_home.report(day, Slot.POST_MARKET, suffix)
        assert (other / "reports" / report.name).read_bytes() == report.read_bytes()


def test_analyze_does_not_offer_another_stock_for_a_delisted_one(market_home, market, command):
    message = command("analyze", market.cast["delisting"], "--offline", expect=2)
    assert "delisted" in message and "Did you mean" not in message


def test_analyze_in_the_next_session_says_that_it_knows_nothing_of_the_night(market_home, market, set_time):
    setup, day, code = Setup.load(market_home, offline=True), market.days[-2], market.cast["waiting"]
    set_time(in_seoul(market.days[-1], 8))
    assert analyze(setup, [code], Slot.POST_MARKET, None).notes == []
    set_time(in_seoul(market.days[-1], 11))
    [note] = analyze(setup, [code], Slot.POST_MARKET, None).notes
    assert f"{day} 16:30" in note and "--slot morning" in note


def test_analyze_names_a_table_that_is_missing(market_home, market):
    forget(market_home, "themes")
    found = analyze(Setup.load(market_home, offline=True), [market.cast["waiting"]], Slot.POST_MARKET, market.days[-1])
    assert [note[:5] for note in found.notes] == ["테마 구성"]


def test_a_stray_private_use_character_takes_no_text_with_it():
    assert plain(f"가\ue001나 | 손절 900원\n{traced('+1.00%', 'bars')}") == "가나 | 손절 900원\n+1.00%"


def test_a_theme_with_odd_characters_is_printed_as_text_in_a_whole_report(market_home, market):
    members = (market.cast[role] for role in ("last_head", "last_follower", "last_alone", "theme_head", "last_go"))
    rows = "".join(f'"가|나 {{x}} <i>\ue000\ue001다\n# 끝",{code}\n' for code in members)
    (market_home.root / "themes.csv").write_text(f"theme,code\n{rows}", encoding="utf-8")
    report = post_market(market_home, market.days[-1])
    assert report.status == "OK"
    assert r"| 가\|나 {x} \<i>다 # 끝 |" in text(report)
