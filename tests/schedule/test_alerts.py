import subprocess
import sys
from datetime import date, timedelta

import pytest

from flows import clock
from flows.schedule.alerts import check_if_due
from schemas.calendar import Calendar, in_seoul
from schemas.predictions import Prediction
from schemas.settings import load_settings
from tasks.alerts.checks import QUOTES_EVERY, is_due
from tasks.notify import send_owed
from tests.support.providers import Providers, loopback_only  # noqa: F401
from tests.support.providers_data import KEY, Data
from tests.support.trading_day import TradingDay
from warehouse.notifications import undelivered

ONCE = """
import datetime, sys
from flows import clock
moment = datetime.datetime.fromisoformat(sys.argv[1])
clock.now = lambda: moment
from sihwang.commands.schedule import app
app(["--once"])
"""


class Desk:
    def __init__(self, home, day, providers, receiver):
        self.home, self.day, self.providers, self.receiver = home, day, providers, receiver
        self.arrived, self.log = [], []

    def hold(self, *lines):
        text = "\n".join(["code,quantity,cost,stop,target,bought_on", *lines])
        (self.home.root / "holdings.csv").write_text(text, encoding="utf-8")

    def check(self, first, last=None):
        """Wakes each minute. Returns the titles that arrived, each after its time."""
        self.providers.now, before = self.day.at(first), len(self.arrived)
        while self.providers.now <= self.day.at(last or first):
            self.log += check_if_due(self.home, self.settings)
            self.note_arrivals()
            self.providers.now += timedelta(minutes=1)
        return self.arrived[before:]

    def note_arrivals(self):
        new = self.receiver.got[len(self.arrived) :]
        self.arrived += [f"{self.providers.now:%H:%M} {each.json['title']}" for each in new]

    def about(self, code, level="", pct=0):
        return f"{self.day.name(code)} ({code})" + f" {level} {self.day.won(code, pct):,}원 도달" * bool(level)


@pytest.fixture
def day(market):
    return TradingDay(market)


@pytest.fixture
def desk(market_home, day, receiver, monkeypatch):
    with Providers(day.tables(), day.at("07:00")) as providers:
        monkeypatch.setattr("tests.support.providers_korea.live_bars", day.bars)
        monkeypatch.setattr(clock, "now", providers.clock)
        monkeypatch.setenv("SIHWANG_SOURCES", providers.environment()["SIHWANG_SOURCES"])
        monkeypatch.setenv("SIHWANG_NOTIFY", f'{{"urls": ["json://{receiver.address}"], "retry_seconds": 0}}')
        desk = Desk(market_home, day, providers, receiver)
        desk.settings = load_settings(market_home)
        yield desk


def signal(day, number, direction, codes):
    words = dict.fromkeys(("reason", "trigger", "void_if"), "")
    about = {"id": f"S{number}", "kind": "signal", "target_day": day.day, "theme": f"테마{number}"}
    return Prediction(**about, **words, codes=codes, direction=direction)


class KillsTheSender(list):
    """A receiver's `got`. The sender dies once its message has arrived, before it has the answer."""

    sender = None

    def append(self, request):
        super().append(request)
        if self.sender:
            self.sender.kill()
            self.sender.wait()


@pytest.mark.soak
def test_a_day_delivers_each_alert_once_and_one_cut_off_by_a_kill_again_as_a_repeat(desk, day, receiver):
    dipped, winner, split, calm, bought, killed, blind, gapped, sunk, entered, *theme = day.codes[:16]
    held = [day.holding(code, 95) for code in (dipped, split, calm, killed, blind)] + [day.holding(winner, 90, 110, 98)]
    day.trades = {
        dipped: {"09:32": 95, "09:33": 99, "11:00": 90},
        winner: {"09:05": 97, "09:50": 110, "14:00": 98},
        split: {"09:00": 20},
        bought: {"09:10": 90, "09:20": 100, "14:42": 89, "14:43": 100},
        killed: {"12:00": 94},
        blind: {"13:10": 94, "13:11": 100},
        gapped: {"09:00": 103, "10:00": 90},
        sunk: {"09:00": 94},
        entered: {"09:00": 101, "15:30": 95},
        **{code: {"10:00": 99} for code in theme[:2]},
        **{code: {"10:00": 99, "10:33": 101} for code in theme[3:]},
    }
    day.changes[split] = {"base_price": day.won(split, 20)}
    day.file(calm, day.at("11:05"), "횡령ㆍ배임혐의발생")
    day.file(calm, day.at("11:06"), "단일판매ㆍ공급계약체결")
    day.file(gapped, day.at("11:05"), "횡령ㆍ배임혐의발생")
    desk.providers.data = Data(day.tables())
    desk.hold(*held)
    gos = [(code, 95, 102, 115) for code in (gapped, sunk, entered)]
    day.publish_morning(desk.home, gos, [signal(day, 1, "up", theme[:3]), signal(day, 2, "down", theme[3:])])

    desk.check("08:50", "09:59")
    desk.hold(*held, day.holding(bought, 95, bought_on=day.day))
    desk.check("10:00", "12:00")
    receiver.got, desk.providers.now = KillsTheSender(receiver.got), day.at("12:01")
    with subprocess.Popen([sys.executable, "-P", "-c", ONCE, day.at("12:01").isoformat()]) as sender:
        receiver.got.sender = sender
        assert sender.wait(120) != 0
    receiver.got.sender = None
    desk.note_arrivals()
    desk.check("12:02", "12:59")
    desk.providers.faults = {"naver": "broken", "daum": "stale"}
    desk.check("13:00", "13:45")
    desk.providers.faults = {}
    desk.check("13:46", "16:10")

    assert desk.arrived == [
        f"09:01 확인 필요: {desk.about(split)} 기준가 변경",
        f"09:01 GO 무효: {desk.about(gapped)}",
        f"09:01 GO 무효: {desk.about(sunk)}",
        f"09:36 매도: {desk.about(dipped, '손절가', 95)}",
        f"09:51 절반 매도: {desk.about(winner, '목표가', 110)}",
        "10:31 시그널 무효: 테마1",
        f"11:16 악재 공시: {desk.about(calm)}",
        f"12:01 매도: {desk.about(killed, '손절가', 95)}",
        f"12:02 재전송: 매도: {desk.about(killed, '손절가', 95)}",
        "13:26 경고: 시세 수신 중단",
        f"13:46 매도: {desk.about(blind, '손절가', 95)}",
        f"14:01 매도: {desk.about(winner, '손절가', 98)}",
        f"14:46 매도: {desk.about(bought, '손절가', 95)}",
        f"15:31 GO {desk.about(entered, '손절가', 95)}",
    ]
    assert undelivered(desk.home) == []
    # One request for each of 79 checks, and one for the check that was killed. Nine were tried thrice, then at Daum.
    assert (len(desk.providers.asked("naver.polling")), len(desk.providers.asked("daum.quotes"))) == (80 + 9 * 2, 9)
    assert len({each.now for each in desk.providers.asked("kind.filings")}) == 27


def test_daum_stands_in_and_a_range_that_may_hold_the_pre_market_touches_no_stop(desk, day):
    on_nxt, off_nxt, falls, before_the_open = day.codes[:4]
    desk.hold(*(day.holding(code, 95) for code in day.codes[:4]))
    day.publish_morning(desk.home)
    day.changes = {code: {"low": day.won(code, 90), "is_on_nxt": code == on_nxt} for code in (on_nxt, off_nxt)}
    day.changes[before_the_open] = {"close": day.won(before_the_open, 90), "traded_at": day.at("08:59")}
    day.trades[falls], desk.providers.faults = {"09:00": 94}, {"naver": "html"}
    assert desk.check("09:01") == [f"09:01 매도: {desk.about(code, '손절가', 95)}" for code in (off_nxt, falls)]
    assert desk.check("09:31", "09:41") == [f"09:31 경고: {desk.about(before_the_open)} 시세 없음"]


def test_what_the_report_said_is_not_said_again_and_a_lost_memory_doubles_nothing(desk, day, monkeypatch):
    reported, code = day.codes[:2]
    desk.hold(day.holding(reported, 105, 110, bought_on=date(2026, 5, 14)), day.holding(code, 95))
    day.publish_morning(desk.home)
    day.trades = {code: {"09:00": 94}, reported: {"09:00": 111}}
    day.file(code, day.at("08:10"), "주요사항보고서(유상증자결정)")
    desk.providers.data = Data(day.tables())
    assert [each.split()[1] for each in desk.check("09:01")] == ["매도:", "악재"]
    (desk.home.root / "alerts.json").write_text("{", encoding="utf-8")
    monkeypatch.setenv("DART_API_KEY", KEY)
    assert desk.check("09:06") == [] and desk.providers.asked("dart.filings")


def test_an_alert_that_a_channel_refused_comes_later_unmarked_but_not_after_the_report_is_due(desk, day, receiver):
    early, late = day.codes[:2]
    desk.hold(day.holding(early, 95), day.holding(late, 95))
    day.trades, receiver.status = {early: {"15:00": 94}, late: {"15:30": 94}}, 500
    assert desk.check("15:21") == [] and "did not reach JSON #1 (HTTP 500)" in desk.log[-1]
    receiver.status = 200
    assert desk.check("15:26") == [f"15:26 매도: {desk.about(early, '손절가', 95)}"]
    receiver.status = 500
    desk.check("15:31")
    receiver.status = 200
    assert send_owed(desk.home, desk.settings, day.at("16:00")) == [] and len(receiver.got) == 1
    assert send_owed(desk.home, desk.settings, day.at("15:59")) == [] and len(receiver.got) == 2


def test_a_stock_with_no_stored_close_gets_a_check_and_no_order(desk, day):
    day.yesterday["069500"] = day.yesterday[day.codes[0]] | {"code": "069500", "name": "KODEX 200"}
    desk.hold(day.holding("069500", 95))
    day.trades["069500"] = {"09:00": 94}
    assert desk.check("09:01") == [f"09:01 확인 필요: {desk.about('069500', '손절가', 95)}로 보임"]


def test_a_holding_restated_for_a_merger_that_has_not_come_gives_no_order(desk, day):
    code = day.codes[0]
    desk.hold(day.holding(code, 95))
    day.publish_morning(desk.home)
    desk.hold(f"{code},1,{day.won(code, 1000)},{day.won(code, 950)},,")
    assert desk.check("09:01") == []


def test_a_check_that_fails_says_so_once(desk):
    desk.home.settings_file.write_text("rules = 'absent'\n", encoding="utf-8")
    assert desk.check("09:01", "09:11") == ["09:01 경고: 장중 감시 실패"]


def test_the_setting_switches_it_off(desk, day, monkeypatch):
    desk.hold(day.holding(day.codes[0], 105))
    monkeypatch.setenv("SIHWANG_NOTIFY__ALERTS", "false")
    desk.settings = load_settings(desk.home)
    assert desk.settings.notify.urls and desk.check("09:01") == [] and not desk.providers.requests


@pytest.mark.parametrize(
    ("on", "span"),
    [
        (date(2026, 5, 15), ["09:01", "15:31"]),
        (date(2027, 1, 4), ["10:01", "15:31"]),
        (date(2026, 11, 19), ["10:01", "16:31"]),
        (date(2026, 5, 25), []),
    ],
)
def test_checks_follow_the_calendars_hours(on, span):
    checks = []
    for now in (in_seoul(on) + timedelta(minutes=minute) for minute in range(24 * 60)):
        checks += [now] * is_due(Calendar(), QUOTES_EVERY, checks[-1] if checks else None, now)
    assert [f"{each:%H:%M}" for each in checks[:1] + checks[-1:]] == span
