"""Live and replay, revisions, staleness, and what a re-run keeps."""

import json
from datetime import timedelta

import pytest
from typer.testing import CliRunner

from flows import clock
from flows.slots import SLOT_FLOWS
from schemas.calendar import Calendar
from schemas.errors import UsageError
from schemas.requests import Redo, SlotRequest
from schemas.slots import Slot
from schemas.tables.korea import STOCK_FLOWS
from sihwang.cli import app
from tasks.runs.backfill import Replayer, SlotDay
from tasks.user_files.setup import Setup
from tests.support.lake import forget, put
from tests.support.model_server import ModelServer, plain_answer
from tests.support.runs import LONG_AFTER, play
from warehouse import database, readers
from warehouse.ledger import Ledger
from warehouse.queries import status

CALENDAR = Calendar()


@pytest.fixture
def run(small_home, prefect_url, monkeypatch):
    def run(slot, day, *, live=False, **options):
        monkeypatch.setattr(
            clock, "now", lambda: CALENDAR.cutoff(slot, day) + timedelta(minutes=1) if live else LONG_AFTER
        )
        return SLOT_FLOWS[slot](SlotRequest(home=small_home.root, slot=slot, day=day, offline=True, **options))

    return run


def test_a_later_replay_never_rewrites_a_live_prediction(run, small_home, small_market):
    eve, day = small_market.days[-2:]
    assert run(Slot.EVENING, eve, live=True).live
    published = readers.query(small_home, "SELECT id, theme FROM predictions ORDER BY id")
    dropped = ", ".join(f'"{row["theme"]}"' for row in published)
    small_home.rules.mkdir()
    (small_home.rules / "default.toml").write_text(f"[themes]\nnot_themes = [{dropped}]", encoding="utf-8")
    with pytest.raises(UsageError, match="published live"):
        run(Slot.EVENING, eve)
    assert not run(Slot.EVENING, eve, replace_live=True).live
    assert readers.query(small_home, "SELECT id, theme FROM predictions ORDER BY id") != published

    run(Slot.POST_MARKET, day, live=True)
    assert readers.query(small_home, "SELECT id, theme FROM grades WHERE prediction_live ORDER BY id") == published
    assert "실시간 예측 성적: HIT" in small_home.report(day, Slot.POST_MARKET).read_text(encoding="utf-8")


def test_the_ledger_holds_a_run_in_a_fraction_of_its_published_size(small_home, small_market):
    day, size = small_market.days[-2], "SELECT strlen(inputs || tracking || report) AS size FROM all_runs"
    play(small_home, day, slots=[Slot.EVENING])
    [published] = readers.query(small_home, size)
    with database.opened(small_home) as db:
        assert db.value(size) < published["size"] / 2
    [run] = readers.query(small_home, "SELECT report FROM runs")
    assert run["report"] == small_home.report(day, Slot.EVENING).read_text(encoding="utf-8")


def test_live_and_replay_keep_separate_books(small_home, small_market):
    play(small_home, small_market.days[-2], slots=[Slot.EVENING])
    ledger = Ledger(small_home, small_market.days[-1])
    assert ledger.past(small_market.days[-1], Slot.MORNING, "replay").carry.book.stocks
    assert not ledger.past(small_market.days[-1], Slot.MORNING, "live").carry.book.stocks


def test_the_same_run_again_adds_no_revision(small_home, small_market):
    for _ in range(2):
        play(small_home, small_market.days[-1])
    assert readers.query(small_home, "SELECT count(*) n FROM all_runs") == [{"n": 3}]


def test_filling_in_an_earlier_day_marks_later_ones_stale_until_they_are_backfilled(small_home, small_market):
    first, second, third = small_market.days[-3:]
    play(small_home, second, third)
    play(small_home, first)
    assert status.overview(small_home, None)["mend"] == [f"sihwang backfill {second} {third} --stale"]
    fold = Replayer(Setup.load(small_home), Ledger(small_home, first), hindsight=False, force=False, uses_model=False)
    assert fold.is_done(SlotDay(first, Slot.EVENING))
    assert not fold.is_done(SlotDay(second, Slot.MORNING))
    play(small_home, second, third)
    assert status.overview(small_home, None)["mend"] == []


def test_rerunning_one_stocks_agent_goes_past_the_cache_and_changes_its_verdict(
    run, small_home, small_market, monkeypatch
):
    day = small_market.days[-1]
    with ModelServer() as server:
        monkeypatch.setenv("SIHWANG_LLM__MODEL", "scripted")
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        run(Slot.EVENING, day)
        [stock] = readers.query(small_home, "SELECT code, name, verdict FROM verdicts WHERE verdict != 'PASS' LIMIT 1")
        server.requests, server.script = (
            [],
            lambda request: plain_answer(request.schema) | {"verdict": "부정", "score": 1},
        )
        mended = run(Slot.EVENING, day, redo=Redo(unit="chart", code=stock["code"]))
        with pytest.raises(UsageError, match="no answer for 000000"):
            run(Slot.EVENING, day, redo=Redo(unit="chart", code="000000"))
    assert len(server.requests) == 1
    assert f"{stock['code']} verdict: {stock['verdict']} -> PASS" in mended.changes
    assert f"{stock['name']} 판정: {stock['verdict']} → PASS" in mended.changes_korean


def test_a_rerun_reads_frozen_inputs_and_refresh_takes_in_late_data(run, small_home, small_market):
    day = small_market.days[-1]
    forget(small_home, "stock_flows")
    run(Slot.POST_MARKET, day)
    report = small_home.report(day, Slot.POST_MARKET).read_bytes()
    [gaps] = [line for line in CliRunner().invoke(app, ["status"]).stdout.splitlines() if "Gaps:" in line]
    assert gaps.isascii()
    put(small_home, small_market.tables[STOCK_FLOWS].to_pylist(), STOCK_FLOWS, small_market.fetched_at)
    small_home.settings_file.write_text('rules = "strict"', encoding="utf-8")

    assert run(Slot.POST_MARKET, day, redo=Redo(unit="flow")).changes == []
    assert small_home.report(day, Slot.POST_MARKET).read_bytes() == report
    refreshed = run(Slot.POST_MARKET, day, redo=Redo(refresh=True))
    assert refreshed.revision == 3
    assert any("-> GO" in change for change in refreshed.changes)
    assert "규칙 default" in small_home.report(day, Slot.POST_MARKET).read_text(encoding="utf-8")


def test_a_run_with_no_date_on_a_closed_day_leaves_the_live_report_alone(run, small_home, small_market, monkeypatch):
    friday = small_market.days[-1]
    first = run(Slot.MORNING, friday, live=True)
    monkeypatch.setattr("sihwang.commands.run.now", lambda: CALENDAR.cutoff(Slot.MORNING, friday + timedelta(1)))
    assert "Nothing new is due" in CliRunner().invoke(app, ["run", "morning", "--offline"]).stdout
    kept = json.loads(CliRunner().invoke(app, ["run", "morning", "--offline", "--json"]).stdout)
    assert kept["gaps"] == first.gaps
    monkeypatch.setattr(clock, "now", lambda: LONG_AFTER)
    for line in (f"run morning --date {friday}", f"backfill {friday} {friday} --slot morning --force"):
        assert "--replace-live" in CliRunner().invoke(app, [*line.split(), "--offline"]).stdout
    assert readers.query(small_home, "SELECT revision, live FROM runs") == [{"revision": 1, "live": True}]
