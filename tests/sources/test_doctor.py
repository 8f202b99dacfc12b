import json

import pytest
from typer.testing import CliRunner

from schemas.calendar import in_seoul
from schemas.errors import UsageError
from sihwang.cli import app
from tests.support import providers_abroad
from tests.support.model_server import ModelServer, error
from tests.support.providers import ROUTES
from tests.support.providers_data import KEY
from tests.support.providers_market import DAY
from tests.support.replay import Replay

ALL_KEYS = dict.fromkeys(("DART_API_KEY", "KRX_API_KEY", "KIS_APP_KEY", "KIS_APP_SECRET", "FRED_API_KEY"), KEY)


@pytest.fixture
def doctor(providers, monkeypatch):
    monkeypatch.setattr("sihwang.commands.doctor.now", providers.clock)

    def doctor(*arguments, **environment):
        result = CliRunner().invoke(
            app, ["doctor", "--json", *arguments], env=providers.environment() | environment, catch_exceptions=False
        )
        report = json.loads(result.stdout)
        assert result.exit_code == (not report["ok"]) and KEY not in result.stdout
        return {check["name"]: check for check in report["checks"]}

    return doctor


def named(checks, status):
    return {name for name, check in checks.items() if check["status"] == status}


@pytest.mark.parametrize("hour", [7, 8, 12, 17])
def test_sound_sources_pass_at_any_hour(doctor, providers, home, hour):
    providers.now = in_seoul(DAY, hour, 30)
    checks = doctor(**ALL_KEYS)
    assert checks.keys() - named(checks, "ok") == {"model", "daily copies"}, checks
    assert not home.lake.exists()


def test_every_route_that_the_providers_serve_is_probed(doctor, providers):
    providers.now = in_seoul(DAY, 17)
    doctor(**ALL_KEYS)
    served = {name for name, *_ in ROUTES if "retired" not in name}
    # yfinance asks for these of its own accord.
    assert served - {name for name, _ in providers.requests} <= {"yahoo.quote", "yahoo.crumb"}


def test_a_dead_route_is_named_with_the_one_that_stands_in(doctor, providers):
    providers.faults = {"marcap": "gone"}
    check = doctor(KRX_API_KEY=KEY)["marcap: history"]
    assert check["status"] == "fail" and "Meanwhile a run uses krx." in check["advice"]


def test_polymarkets_refusal_of_korea_fails_nothing(doctor, providers):
    providers.faults = {"polymarket": "forbidden"}
    checks = doctor()
    assert not named(checks, "fail") and checks["polymarket: questions"]["status"] == "warn"


def test_saved_replies_hold_no_key_and_replay_to_the_same_checks(doctor, providers, tmp_path, monkeypatch):
    # This fault's reply quotes the request, key and all.
    providers.faults = {"dart.insider_trades": "error", "marcap": "gone"}
    first = doctor("--save", str(saved := tmp_path / "saved"), **ALL_KEYS)
    assert named(first, "fail") == {"dart: insider trades", "marcap: history"}
    kept = b"".join(path.read_bytes() for path in saved.iterdir())
    assert b"crtfc_key=***" in kept and KEY.encode() not in kept and b'"access_token": "***"' in kept
    providers.requests.clear()
    with Replay(saved) as replay:
        monkeypatch.setattr("sihwang.commands.doctor.now", replay.clock)
        again = doctor(SIHWANG_HOME=str(tmp_path / "another"), **ALL_KEYS, **replay.environment())
    assert [again[check["name"]] for check in replay.checks] == replay.checks and len(replay.checks) > 30
    assert not providers.requests


def test_saving_overwrites_nothing(doctor, providers, tmp_path):
    (tmp_path / "mine.txt").touch()
    with pytest.raises(UsageError, match="not an empty folder"):
        doctor("--save", str(tmp_path))
    assert not providers.requests


def test_a_failing_source_is_named_with_what_to_do(doctor, providers):
    providers.faults = {"cftc": "stale", "google_news": "blocked", "naver.program_trading": "error"}
    checks = doctor(KRX_API_KEY="wrong")
    assert named(checks, "fail") == {
        "cftc: positions",
        "google_news: headlines",
        "google_news: market wraps",
        "naver: program trading",
        "krx: history",
        "krx: indices",
        "krx: futures basis",
    }
    assert "a stale copy" in checks["cftc: positions"]["detail"]
    assert "Leave it alone" in checks["google_news: headlines"]["advice"]
    assert (
        "Check the key" in checks["krx: history"]["advice"] and "DART_API_KEY" in checks["dart: statements"]["advice"]
    )


def test_closes_that_two_sources_disagree_on_fail(doctor, monkeypatch):
    def evening_prices(request, symbol, real=providers_abroad.yahoo_bars):
        zone, bars = real(request, symbol)
        return zone, {start: bar | {"close": bar["close"] + 10} for start, bar in bars.items()}

    monkeypatch.setattr(providers_abroad, "yahoo_bars", evening_prices)
    checks = doctor()
    assert named(checks, "fail") == {"closes"} and "daum has" in checks["closes"]["detail"]


@pytest.mark.parametrize(
    ("setting", "day", "remedy"), [("CLOSED", "2026-06-10", "opened"), ("OPENED", "2026-06-03", "closed")]
)
def test_a_calendar_that_the_index_contradicts_fails(doctor, setting, day, remedy):
    check = doctor(**{f"SIHWANG_CALENDAR__{setting}": f'["{day}"]'})["calendar"]
    assert check["status"] == "fail" and day in check["detail"] and f"calendar.{remedy}" in check["advice"]


@pytest.mark.parametrize(("arguments", "environment"), [(["--offline"], {}), ([], {"SIHWANG_OFFLINE": "1"})])
def test_offline_it_checks_what_is_stored_and_contacts_no_source(used_home, doctor, providers, arguments, environment):
    checks = doctor(*arguments, **environment)
    assert named(checks, "ok") == {
        "settings",
        "home",
        "lake",
        "ledger",
        "reports",
        "stored: bars",
        "closes",
        "calendar",
    }
    assert checks["stored: indices"]["detail"] == "up to 2026-10-20, 2 trading days behind"
    assert not providers.requests


def test_bad_settings_are_a_failed_check(doctor, home, providers):
    home.root.mkdir()
    home.settings_file.write_text("capital = 5\n", encoding="utf-8")
    checks = doctor()
    assert (
        named(checks, "fail") == {"settings"}
        and "capital_krw" in checks["settings"]["detail"]
        and not providers.requests
    )


def test_the_model_is_asked_afresh_each_time(doctor):
    with ModelServer() as model:
        environment = {"SIHWANG_LLM__MODEL": "tiny", "OPENAI_BASE_URL": model.url, "OPENAI_API_KEY": KEY}
        assert doctor("--offline", **environment)["model"]["status"] == "ok"
        model.queue(error(401, "bad key"))
        assert doctor("--offline", **environment)["model"]["status"] == "fail"


def test_a_dead_yahoo_is_told_in_the_table_alone(doctor, providers, caplog, monkeypatch):
    from yfinance.data import YfData

    monkeypatch.setattr(YfData(), "_crumb", None)
    providers.faults = {"yahoo": "broken"}
    assert doctor()["yahoo: VIX3M"]["status"] == "fail"
    assert not [each for each in caplog.records if each.name == "yfinance"]
