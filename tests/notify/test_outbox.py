import base64
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest
from typer.testing import CliRunner

from schemas.alerts import Alert
from schemas.calendar import in_seoul
from schemas.errors import MissingBarsError, UsageError
from schemas.settings import load_settings
from schemas.slots import Slot
from sihwang.commands.notify import app
from tasks.notify import alert, announce, channels, send_alerts, send_owed
from tasks.notify.heartbeat import beat
from tasks.notify.salvage import salvaged_settings
from tests.support.orders import row, sheet
from tests.support.receiver import receiving
from warehouse.database import opened
from warehouse.files import write_text
from warehouse.ledger import RunEntry
from warehouse.notifications import undelivered
from warehouse.readers import query

DAY = date(2026, 5, 14)
NOW = in_seoul(DAY, 16, 10)
NEXT_OPEN = in_seoul(date(2026, 5, 15), 9)
BUY = row("BUY", name="가*나")


def publish(setup, actions=("GO 000010",), *, slot=Slot.POST_MARKET, live=True, now=NOW, killed=False):
    write_text(setup.home.report(DAY, slot, ".html"), "<p>전문</p>")
    entry = RunEntry(DAY, slot, 1, "OK", live, "live" if live else "replay", "rule", "", "", "")

    def commit(note):
        with opened(setup.home) as db:
            note(db)
        if killed:
            raise KeyboardInterrupt

    return announce(setup, entry, list(actions), sheet(BUY, slot=slot), now, commit)


def titles(receiver):
    return [each.json["title"].replace("2026-05-14 (목) ", "") for each in receiver.got]


def test_a_live_report_sends_its_header_as_text_with_the_page_attached(setup, receiver):
    assert publish(setup) == []
    (message,) = (each.json for each in receiver.got)
    assert message["title"] == "2026-05-14 (목) 장마감 리포트"
    assert message["message"] == (
        "매도 0 · 매수 1 · 확인 0 · 새 소식 0\n"
        "• GO 매수 가＊나 40주 · 매수 상한 10,000원 · 손절 9,500원 · 목표 12,000원 · 05-15 09:00 시가"
    )
    (page,) = message["attachments"]
    assert (page["filename"], base64.b64decode(page["base64"]).decode()) == ("20260514_post_market.html", "<p>전문</p>")


def test_the_same_actions_are_sent_once_even_by_runs_at_the_same_time(setup, receiver):
    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(publish, [setup] * 3)) == [[]] * 3
    assert len(receiver.got) == 1


def test_each_change_of_actions_sends_one_correction(setup, receiver):
    for actions in (["GO 1"], [], [], ["GO 1"]):
        publish(setup, actions)
    assert titles(receiver) == ["장마감 리포트", "정정: 장마감 리포트", "정정: 장마감 리포트"]


def test_a_change_to_a_report_that_never_arrived_is_no_correction(setup, receiver):
    receiver.statuses = [500] * 3
    publish(setup, ["GO 1"])
    publish(setup, ["GO 2"])
    assert titles(receiver) == ["장마감 리포트"]


def test_an_undelivered_correction_is_withdrawn_when_the_actions_change_back(setup, receiver):
    publish(setup, ["GO 1"])
    receiver.statuses = [500] * 3
    publish(setup, ["GO 2"])
    publish(setup, ["GO 1"])
    send_owed(setup.home, setup.settings, NOW)
    assert (titles(receiver), undelivered(setup.home)) == (["장마감 리포트"], [])


def test_replays_and_offline_runs_are_silent(setup, configure, receiver):
    publish(setup, live=False)
    alert(setup.home, setup.settings, DAY, Slot.POST_MARKET, MissingBarsError("no bars"), NEXT_OPEN)
    offline = configure(f"json://{receiver.address}", offline=True)
    publish(offline)
    alert(offline.home, offline.settings, DAY, Slot.POST_MARKET, MissingBarsError("no bars"), NOW)
    assert receiver.asked == 0


def test_a_failure_alerts_once_for_each_cause(setup, receiver):
    for cause in ("no bars", "no bars", "disk full"):
        alert(setup.home, setup.settings, DAY, Slot.POST_MARKET, MissingBarsError(cause), NOW)
    assert titles(receiver) == ["장마감 실행 실패"] * 2
    assert (
        receiver.got[0].json["message"]
        == "원인: 그날의 시세가 없거나 일부뿐입니다.\nno bars\n다시 실행: sihwang run post-market --date 2026-05-14"
    )


def test_an_undelivered_alert_is_withdrawn_when_the_report_comes(setup, receiver):
    receiver.statuses = [500] * 3
    alert(setup.home, setup.settings, DAY, Slot.POST_MARKET, MissingBarsError("no bars"), NOW)
    publish(setup)
    assert (titles(receiver), undelivered(setup.home)) == (["장마감 리포트"], [])


def test_a_brief_outage_is_ridden_out_within_the_run(setup, receiver):
    receiver.statuses = [503, 503]
    assert (publish(setup), len(receiver.got)) == ([], 1)


def test_a_long_outage_warns_and_is_mended_later_for_that_channel_alone(configure, receiver):
    with receiving() as healthy:
        setup = configure(f"json://{healthy.address}", f"json://{receiver.address}")
        receiver.statuses = [500] * 3
        (warning,) = publish(setup)
        assert "JSON #2 (HTTP 500)" in warning
        assert [(each["channel"], each["cause"]) for each in undelivered(setup.home)] == [("JSON #2", "HTTP 500")]
        assert send_owed(setup.home, setup.settings, in_seoul(DAY, 17)) == []
        assert (len(healthy.got), len(receiver.got), undelivered(setup.home)) == (1, 1, [])


def test_a_report_is_not_sent_after_the_open_or_after_a_later_report(setup, receiver):
    receiver.statuses = [500] * 3
    publish(setup)
    send_owed(setup.home, setup.settings, NEXT_OPEN)
    publish(setup, slot=Slot.EVENING, now=in_seoul(DAY, 20, 31))
    send_owed(setup.home, setup.settings, in_seoul(DAY, 21))
    assert titles(receiver) == ["저녁 리포트"]
    assert [each["slot"] for each in undelivered(setup.home)] == ["post-market"]


def test_no_part_of_an_address_reaches_a_warning_a_log_or_the_warehouse(configure, receiver, caplog, capfd):
    receiver.status = 401
    setup = configure(f"json://me:hunter2@{receiver.address}/s3cret", "nosuch://hunter2/s3cret")
    warnings = publish(setup)
    assert "Address #2 (not an address that Apprise knows)" in warnings[1]
    kept = f"{warnings} {query(setup.home, 'FROM notifications')} {capfd.readouterr()}"
    assert "HTTP 401" in kept
    assert not [secret for secret in ("hunter2", "s3cret", receiver.address) if secret in kept]


def test_a_message_noted_with_its_run_goes_at_the_next_start(setup, receiver):
    with pytest.raises(KeyboardInterrupt):
        publish(setup, killed=True)
    assert [each["cause"] for each in undelivered(setup.home)] == ["the program was cut short"]
    for _ in range(2):
        send_owed(setup.home, setup.settings, NOW)
    assert titles(receiver) == ["장마감 리포트"]


@pytest.mark.parametrize(("actions", "then"), [(None, "재전송"), (["GO 1"], "재전송"), (["GO 2"], "정정")])
def test_a_message_that_may_have_gone_is_followed_by_a_repeat_or_a_correction(
    setup, receiver, monkeypatch, actions, then
):
    def send_and_die(*given, post=channels._post):
        post(*given)
        raise KeyboardInterrupt

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(channels, "_post", send_and_die)
        publish(setup, ["GO 1"])
    publish(setup, actions) if actions else send_owed(setup.home, setup.settings, NOW)
    assert (titles(receiver), undelivered(setup.home)) == (["장마감 리포트", f"{then}: 장마감 리포트"], [])


def test_a_try_that_got_no_answer_makes_the_next_a_repeat(setup, receiver):
    receiver.statuses = [None]
    publish(setup)
    assert titles(receiver) == ["장마감 리포트", "재전송: 장마감 리포트"]


def test_a_post_market_that_changes_after_the_evening_is_a_correction_that_defers_to_it(setup, receiver):
    publish(setup, ["GO 1 stop 9"])
    publish(setup, ["GO 1 stop 9"], slot=Slot.EVENING, now=in_seoul(DAY, 20, 31))
    for actions in (["GO 1 stop 9"], ["GO 1 stop 8"], ["GO 1 stop 8"]):
        assert publish(setup, actions, now=in_seoul(DAY, 21)) == []
    assert (titles(receiver), undelivered(setup.home)) == (["장마감 리포트", "저녁 리포트", "정정: 장마감 리포트"], [])
    assert "매수는 그 뒤에 나온 저녁 리포트를" in receiver.got[-1].json["message"]


def test_with_no_warehouse_a_stop_is_told_all_the_same_and_once(setup, receiver):
    (setup.home.root / "warehouse").write_text("", encoding="utf-8")
    stop = Alert(day=DAY, event="stop", title="매도", body="손절")
    for _ in range(2):
        assert send_alerts(setup.home, setup.settings, [stop], NEXT_OPEN, NOW) == []
    assert titles(receiver) == ["매도"]


@pytest.mark.parametrize(
    ("text", "encoding", "found"),
    [
        (
            'capitol = 1\n[notify]\nurls = ["json://a/#b", "json://c"] # "json://old"',
            "utf-8",
            ["json://a/#b", "json://c"],
        ),
        ('[notfy]\nurl = [\n  "json://a,\n# "json://old",\n', "utf-8-sig", ["json://a"]),
        ('# 알림\n[llm]\nbase_url = "http://model"\n[notify]\nurls = ["json://a"]', "cp949", ["json://a"]),
        ("[notify]\r\nurls = ['json://a']\r\nheartbeat_url = 'https://b'", "utf-16", ["json://a"]),
    ],
)
def test_the_channels_are_found_in_settings_that_cannot_be_loaded(home, monkeypatch, text, encoding, found):
    def urls():
        return [each.get_secret_value() for each in salvaged_settings(home).notify.urls]

    home.root.mkdir()
    home.settings_file.write_bytes(text.encode(encoding))
    assert (urls(), salvaged_settings(home).offline) == (found, False)
    (home.root / ".env").write_text("SIHWANG_NOTIFY__URLS=json://d\nSIHWANG_OFFLINE=1", encoding="utf-8")
    assert (urls(), salvaged_settings(home).offline) == (["json://d"], True)


def test_a_heartbeat_that_fails_is_a_warning_without_its_address(home, receiver, monkeypatch, caplog):
    caplog.set_level("DEBUG")
    monkeypatch.setenv("SIHWANG_NOTIFY__HEARTBEAT_URL", f"http://{receiver.address}/s3cret")
    receiver.statuses = [404]
    warnings = [beat(load_settings(home)) for _ in range(2)]
    assert warnings == [["The heartbeat did not arrive (HTTP 404). Check notify.heartbeat_url."], []]
    assert ([each.path for each in receiver.got], "s3cret" in caplog.text) == (["/s3cret"], False)


def test_with_no_address_apprise_is_never_imported(home):
    script = """
import sys, datetime
from schemas.home import Home
from schemas.settings import load_settings
from tasks.notify import send_owed
send_owed(Home.locate(), load_settings(Home.locate()), datetime.datetime.now(datetime.UTC))
sys.exit("apprise" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_the_test_command_reports_each_channel_and_fails_if_one_does(configure, receiver):
    configure(f"json://{receiver.address}", "telegram-ish")
    result = CliRunner().invoke(app, ["notify", "test", "--json"])
    assert [each["sent"] for each in json.loads(result.stdout)] == [True, False]
    assert (result.exit_code, len(receiver.got[0].json["attachments"])) == (1, 1)


def test_the_test_command_says_where_to_put_an_address(home):
    with pytest.raises(UsageError, match=r"\[notify\]"):
        CliRunner().invoke(app, ["notify", "test"], catch_exceptions=False)
