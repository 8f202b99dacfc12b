from datetime import date
from pathlib import Path

import pytest

from schemas.errors import SihwangError
from schemas.home import Home
from schemas.rules import DEFAULT, STRICT, load_rules
from schemas.settings import load_keys, load_settings


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding=encoding)


def test_the_environment_beats_env_files_which_beat_the_settings_file_field_by_field(home, monkeypatch):
    write(home.settings_file, '[llm]\nmodel = "file"\nconcurrency = 1\ntoken_budget = 1', "utf-8-sig")
    write(home.root / ".env", "SIHWANG_LLM__MODEL=dotenv\nSIHWANG_LLM__CONCURRENCY=2\nOPENAI_API_KEY=sk-secret")
    monkeypatch.setenv("SIHWANG_LLM__MODEL", "environment")
    llm = load_settings(home).llm
    assert (llm.model, llm.concurrency, llm.token_budget) == ("environment", 2, 1)
    assert load_keys(home).openai_api_key.get_secret_value() == "sk-secret"
    assert "sk-secret" not in repr(load_keys(home))


def test_calendar_settings_reach_the_calendar(home):
    write(home.settings_file, "[calendar]\nclosed = [2026-05-14]")
    assert not load_settings(home).calendar.build().is_open(date(2026, 5, 14))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[llm]\nmodle = 'x'", "unknown name 'llm.modle'. Did you mean 'llm.model'"),
        ("ofline = true", "Did you mean 'offline'"),
        ("[calendar]\noffline = true", r"It goes above the first \[section\]"),
        ("concurrency = 4", r"It goes under \[llm\]"),
        ("_env_prefix = 'X'", "unknown name '_env_prefix'"),
        ("[llm]\nconcurrency = 0", "llm.concurrency: .* greater than or equal to 1"),
        pytest.param(f"x = {'[' * 5000}{']' * 5000}", "over 32 deep", id="nested lists"),
        pytest.param(f"[llm.extra_body{'.a' * 2000}]", "over 32 deep", id="nested tables"),
        ("rules = strict", "not valid TOML.*line 1"),
    ],
)
def test_a_bad_setting_names_itself_and_the_fix(home, text, message):
    write(home.settings_file, text)
    with pytest.raises(SihwangError, match=message):
        load_settings(home)


@pytest.mark.parametrize(
    ("variable", "meant"),
    [
        ("SIHWANG_OFLINE", "SIHWANG_OFFLINE"),
        ("SIHWANG_LLM_MODEL", "SIHWANG_LLM__MODEL"),
        ("SIHWANG_MODEL", "SIHWANG_LLM__MODEL"),
        ("SIHWANG_LLM__MODLE", "llm.model"),
    ],
)
@pytest.mark.parametrize("in_file", [False, True])
def test_a_misspelt_variable_names_the_nearest(home, monkeypatch, variable, meant, in_file):
    if in_file:
        write(Path(".env"), f"{variable}=1")
    else:
        monkeypatch.setenv(variable, "1")
    with pytest.raises(SihwangError, match=f"Did you mean '?{meant}"):
        load_settings(home)


def test_variables_that_are_not_settings_are_left_alone(home):
    write(Path(".env"), "SIHWANG_DEBUG=1\nSIHWANG_HOME=x\nSIHWANG_MCP_TOKEN=1\nSIHWANG_ARENA_KEY=1\nOFLINE=1")
    assert not load_settings(home).offline


def test_an_error_never_quotes_a_value_which_may_be_a_key(home):
    write(home.settings_file, "[notify]\nurls = 'tgram://secret'")
    with pytest.raises(SihwangError, match=r"notify.urls") as raised:
        load_settings(home)
    assert "secret" not in str(raised.value).removeprefix(f"Bad setting in {home.settings_file}")


def test_an_env_file_can_name_the_home_and_must_be_utf8(tmp_path, monkeypatch):
    monkeypatch.delenv("SIHWANG_HOME")
    write(Path(".env"), "SIHWANG_HOME=시황", "utf-8-sig")
    assert Home.locate().root == (tmp_path / "시황").resolve()
    write(Path(".env"), "SIHWANG_HOME=시황", "utf-16")
    with pytest.raises(SihwangError, match=r"\.env is not UTF-8"):
        Home.locate()


def test_a_rule_file_changes_only_what_it_names_in_its_base(home):
    write(home.rules / "mine.toml", 'base = "strict"\n[synthesis.weights]\nchart = 0.3')
    write(home.rules / "strict.toml", "")
    mine = load_rules(home, "mine")
    assert (mine.name, mine.synthesis.go_score) == ("mine", STRICT.synthesis.go_score)
    assert (mine.synthesis.weights.chart, mine.synthesis.weights.flow) == (0.3, 0.25)
    assert len({mine.hash, STRICT.hash, DEFAULT.hash}) == 3
    assert load_rules(home, "strict").hash == STRICT.hash


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [
        ("", "strcit", "Did you mean 'strict'"),
        ("base = 'loose'", "mine", "base must be default or strict"),
        ("[synthesis]\ngo_score = 0.1", "mine", "must not rise"),
        ("[synthesis]\nmin_rr = nan", "mine", "synthesis.min_rr"),
        ("[tracking]\nwait_day = 3", "mine", "Did you mean 'tracking.wait_days'"),
    ],
)
def test_a_bad_rule_set_names_the_cause(home, text, name, message):
    write(home.rules / "mine.toml", text)
    with pytest.raises(SihwangError, match=message):
        load_rules(home, name)
