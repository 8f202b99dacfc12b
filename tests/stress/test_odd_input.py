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
from tests.support.runs import in_a_process, post_market, text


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


def test_resuming_a_backfill_still_names_the_slot_that_ran_out_of_credit(
    small_home, small_market, command, monkeypatch
):
    day = small_market.days[-1]
    backfill = "backfill", day, day, "--slot", "post-market", "--llm", "--offline"
    with ModelServer(lambda _: error(429, code="insufficient_quota")) as model:
        monkeypatch.setenv("SIHWANG_LLM__MODEL", "m")
        monkeypatch.setenv("OPENAI_BASE_URL", model.url)
        assert "out of credit" in command(*backfill, expect=1)
        assert f"rerun post-market --date {day} --failed" in command(*backfill, expect=3)


def test_another_time_zone_locale_and_home_path_give_the_same_report(small_home, small_market, command, tmp_path):
    day, other = small_market.days[-1], shutil.copytree(small_home.root, tmp_path / "내 시황 폴더")
    run = "run", "post-market", "--date", day, "--offline"
    command(*run)
    in_a_process(*run, SIHWANG_HOME=str(other), TZ="America/Los_Angeles", LC_ALL="C", PYTHONUTF8="0")
    for suffix in (".md", ".html"):
        report = small_home.report(day, Slot.POST_MARKET, suffix)
        assert (other / "reports" / report.name).read_bytes() == report.read_bytes()


def test_analyze_does_not_offer_another_stock_for_a_delisted_one(small_home, small_market, command):
    message = command("analyze", small_market.cast["delisting"], "--offline", expect=2)
    assert "delisted" in message and "Did you mean" not in message


def test_analyze_in_the_next_session_says_that_it_knows_nothing_of_the_night(small_home, small_market, set_time):
    setup, day, code = Setup.load(small_home, offline=True), small_market.days[-2], small_market.cast["waiting"]
    set_time(in_seoul(small_market.days[-1], 8))
    assert analyze(setup, [code], Slot.POST_MARKET, None).notes == []
    set_time(in_seoul(small_market.days[-1], 11))
    [note] = analyze(setup, [code], Slot.POST_MARKET, None).notes
    assert f"{day} 16:30" in note and "--slot morning" in note


def test_analyze_names_a_table_that_is_missing(small_home, small_market):
    forget(small_home, "themes")
    found = analyze(
        Setup.load(small_home, offline=True), [small_market.cast["waiting"]], Slot.POST_MARKET, small_market.days[-1]
    )
    assert [note.partition(":")[0] for note in found.notes] == ["No data on themes"]


def test_a_stray_private_use_character_takes_no_text_with_it():
    assert plain(f"가\ue001나 | 손절 900원\n{traced('+1.00%', 'bars')}") == "가나 | 손절 900원\n+1.00%"


def test_a_theme_with_odd_characters_is_printed_as_text_in_a_whole_report(small_home, small_market):
    members = (
        small_market.cast[role] for role in ("last_head", "last_follower", "last_alone", "theme_head", "last_go")
    )
    rows = "".join(f'"가|나 {{x}} <i>\ue000\ue001다\n# 끝",{code}\n' for code in members)
    (small_home.root / "themes.csv").write_text(f"theme,code\n{rows}", encoding="utf-8")
    report = post_market(small_home, small_market.days[-1])
    assert report.status == "OK"
    assert r"| 가\|나 {x} \<i>다 # 끝 |" in text(report)
