import html
import json
import re
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from fastapi.testclient import TestClient

from schemas.errors import MissingBarsError
from schemas.slots import Slot
from sihwang.web import drawn_reports
from sihwang.web.app import build_app
from sihwang.web.cached_reader import CachedReader
from sihwang.web.drawn_reports import drawn_report, still_to_draw
from sihwang.web.graph import lay_out
from sihwang.web.rendering import MENU
from tasks.report.html import page_of
from tasks.track_record.summary import track_record
from tasks.units.slots import UNITS, graph
from tests.support.runs import play
from warehouse.funds import decisions
from warehouse.ledger import record_failure
from warehouse.queries.revisions import publications


def figure(page):
    return json.loads(html.unescape(re.search(r'data-figure="([^"]*)"', page)[1]))


def test_every_link_of_every_page_stays_on_the_viewer_and_each_kind_answers(viewer, paths):
    kinds = {}
    for path in paths:
        response = viewer.get(path)
        assert response.status_code == 200, path
        # Only a link to a source may leave the viewer, and it tells that site nothing.
        page = re.sub(r'<a href="https?://[^"]*" rel="noopener noreferrer">', "", response.text)
        for link in map(html.unescape, re.findall(r'<(?:a|link|script)\b[^>]* (?:href|src)="([^"]*)"', page)):
            assert re.match(r"/(?!/)|[#?]|data:,$", link), (path, link)
            if link[0] in "/?":
                kinds[re.sub(r"(?<=^/themes/)[^?]+|\d", "", link)] = str(response.url.join(link))
    assert len(kinds) > 25
    assert {link: code for link in kinds.values() if (code := viewer.get(link).status_code) != 200} == {}


def test_an_empty_home_says_what_to_run_on_every_page(home, serve):
    with serve(home) as client:
        for path in MENU:
            response = client.get(path)
            assert (response.status_code, "<pre>sihwang " in response.text) == (200, True), path


def test_today_is_the_latest_report_and_says_when_that_is_old(played, viewer, serve):
    page = viewer.get("/").text
    assert f"<h1>{played.days[-1]} (금) 저녁 리포트" in page
    assert "지난 리포트" not in page
    with serve(played.home, days_later=3) as later:
        assert "지난 리포트입니다. " in later.get("/").text


def test_a_go_is_marked_once_its_open_has_passed_and_any_day_is_one_step_away(played, viewer, serve):
    first, _, last = played.days
    page = viewer.get(f"/reports/{last}/post-market").text
    assert 'class="row BUY"' in page and "개장용" not in page
    with serve(played.home, days_later=3) as later:
        assert f"GO는 {last + timedelta(3)} 09:00 개장용" in later.get(f"/reports/{last}/post-market").text
    asked = viewer.get("/reports?date=2020-01-01&slot=morning")
    assert asked.headers["location"] == f"/reports/{first}/morning?asked=2020-01-01"


def test_an_earlier_revision_is_marked_and_saved_as_its_own_page(played, viewer):
    day = played.days[1]
    assert "예전 판" in viewer.get(f"/reports/{day}/evening?revision=1").text
    assert "예전 판" not in viewer.get(f"/reports/{day}/evening").text
    assert viewer.get(f"/reports/{day}/evening/file?revision=1").text == page_of(played.home, day, Slot.EVENING, 1)


def test_the_record_draws_the_paper_book_in_the_band_of_luck_and_never_calls_replays_live(played, market, viewer):
    curve = track_record(played.home, market.fetched_at).replay.paper.curve
    drawn = {trace["name"]: trace["y"] for trace in figure(viewer.get("/record").text)["data"]}
    assert drawn["모의 계좌"] == [day.return_pct for day in curve]
    assert drawn["KOSPI"] == [day.kospi_pct for day in curve]
    assert drawn["운의 범위 (5~95%)"] == [day.luck_high_pct for day in curve]
    assert "data-figure" not in viewer.get("/record?section=live").text


def test_a_funds_allocations_add_up_and_each_decision_shows_its_inputs(played, viewer):
    day = played.days[1]
    page = viewer.get(f"/funds/committee?date={day}").text
    layers = [trace["y"] for trace in figure(page)["data"]]
    assert len(layers) > 1
    assert [sum(each) for each in zip(*layers, strict=True)] == pytest.approx([100] * 8)
    made, text = decisions(played.home, "committee", day), html.unescape(re.sub(r"<[^>]*>", "", page))
    assert made and all(each.inputs in text and each.explanation in text for each in made)
    assert page.count('class="profile decision"') == len({each.asset for each in made}) < len(made)


def test_an_asset_with_no_player_shows_the_reference_rules_in_the_empty_chart(viewer):
    assert "단순 보유" in {trace["name"] for trace in figure(viewer.get("/arena?asset=GLD").text)["data"]}
    assert "switcher" in {trace["name"] for trace in figure(viewer.get("/arena").text)["data"]}


def test_llms_txt_gives_the_tools_the_season_and_the_rules_in_both_languages(viewer):
    text = viewer.get("/llms.txt").text
    assert all(each in text for each in ("submit_position", "- demo (running)", "luck line", "운의 한계선"))


def test_a_partial_run_shows_its_gate_failures_tokens_and_button(played, viewer):
    page = viewer.get(f"/runs/{played.days[1]}/evening").text
    assert "attempt 1: json: the answer is not one JSON object" in page
    assert "<b>원인</b>: 답의 형식이 틀렸습니다." in page and page.count("답의 형식이") == 2
    assert " disabled>실패한 것 모두 재실행" in page and "이 실행은 m 모델이 맡았습니다." in page
    assert "뒤따르는 재현 3개" in page
    calls, tokens = re.search(
        r'모델 실패</td>.*?data-h="호출" class="n">(\d+)</td><td data-h="토큰" class="n">([\d,]+)', page
    ).groups()
    assert int(tokens.replace(",", "")) == 120 * int(calls)


def test_a_run_that_failed_shows_its_cause_as_text(played, home, serve):
    day = played.days[0]
    record_failure(home, day, Slot.MORNING, MissingBarsError("No bars <b>"), datetime(2026, 5, 13, tzinfo=UTC))
    with serve(home) as client:
        assert f'href="/runs/{day}/morning"' in client.get("/reports").text
        assert "No bars &lt;b&gt;" in client.get(f"/runs/{day}/morning").text


@pytest.mark.parametrize("slot", Slot)
def test_each_step_is_drawn_below_those_that_it_needs(slot):
    steps = {"synthesis": [], **graph(UNITS[slot])}
    centres = lay_out(steps).centres
    assert len(set(centres.values())) == len(steps)
    assert all(centres[need][1] < centres[step][1] for step, needs in steps.items() for need in needs)


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/nowhere", 404),
        ("/reports/2026-13-01/morning", 400),
        ("/reports/2026-05-15/noon", 400),
        ("/reports/0001-01-01/morning", 404),
        ("/reports/2026-05-15/morning/file?revision=9", 404),
        ("/reports?month=2026-13", 400),
        ("/reports?month=1999-01", 200),
        ("/stocks/999'99", 404),
        ("/stocks?q=%00'\"<b>", 200),
        ("/themes?date=0001-01-01", 404),
        ("/limit-ups?date=2020-01-01", 404),
        ("/arena?season=<b>", 400),
        ("/arena?asset=none", 400),
        ("/runs?page=99", 200),
        ("/reruns/none", 404),
        ("/record?section=all", 400),
        ("/funds/none", 404),
        ("/studies/20260515_post_market", 404),
        ("/funds/committee?date=2020-01-01", 404),
    ],
)
def test_a_wrong_address_gets_a_page_that_explains(viewer, path, status):
    response = viewer.get(path)
    assert (response.status_code, response.headers["content-type"]) == (status, "text/html; charset=utf-8")
    assert "<b>”" not in response.text and "&#39;<b>" not in response.text


@pytest.mark.soak
def test_ten_readers_during_a_backfill_see_no_error_and_then_the_new_day(small_market, small_home, serve):
    first, *later = small_market.days[-3:]
    play(small_home, first)
    wanted = ["/", "/reports", "/stocks", "/themes", "/limit-ups", "/runs", f"/runs/{first}/evening", "/record"]
    with serve(small_home) as client, ThreadPoolExecutor(11) as pool:
        writing = pool.submit(lambda: [play(small_home, day) for day in later])

        def problem(path):
            response = client.get(path)
            return None if response.is_success else (path, response.text[-300:])

        def read(path):
            seen = {problem(path)}
            while not writing.done():
                seen.add(problem(path))
                time.sleep(0.5)
            return seen

        assert set().union(*pool.map(read, [*wanted, "/", f"/stocks/{small_market.cast['held']}"])) == {None}
        writing.result()
        assert f"<h1>{later[-1]}" in client.get("/").text


def test_a_reading_is_kept_until_the_state_changes_and_a_failure_never_is(home):
    reader = CachedReader(home, datetime.now)
    with pytest.raises(ZeroDivisionError):
        reader.keep("key", 0, lambda: 1 / 0)
    assert [reader.keep("key", state, each.upper) for state, each in ((0, "a"), (0, "b"), (1, "c"))] == ["A", "A", "C"]


def test_readers_who_ask_at_once_share_one_reading(home):
    reader, readings = CachedReader(home, datetime.now), []

    def read():
        readings.append(time.sleep(0.05))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: reader.keep("key", 0, read), range(4)))
    assert len(readings) == 1


def test_a_home_that_is_made_again_is_not_served_from_memory(played, market_home, serve):
    play(market_home, played.days[-1], slots=[Slot.EVENING])
    with serve(market_home) as client:
        assert "내 보유" not in client.get("/").text
        shutil.rmtree(market_home.root)
        shutil.copytree(played.home.root, market_home.root)
        assert "내 보유" in client.get("/").text


def test_no_page_says_a_sentence_in_english_outside_a_command_or_an_original(viewer, paths):
    for path in (each for each in paths if each.startswith(("/record", "/funds", "/arena", "/runs"))):
        shown = re.sub(r"(?s)<(pre|code)\b.*?</\1>|<[^>]*>", "|", viewer.get(path).text)
        assert re.findall(r"[a-z]+ [a-z]+ [a-z]+|Bullish|Bearish|PARTIAL|FAILED|\[\{", shown) == [], path


def test_a_bad_fund_file_is_named_and_a_study_is_linked_and_served(home, serve):
    for path, text in (("funds/bad.toml", "market = "), ("reports/20260515_study_v2_from_20250102.html", "<p>연구")):
        (home.root / path).parent.mkdir(parents=True, exist_ok=True)
        (home.root / path).write_text(text, encoding="utf-8")
    with serve(home) as client:
        assert "funds/bad.toml을 읽을 수 없어" in client.get("/funds").text
        link = re.search(r'href="([^"]*)">v2 연구 \(2025-01-02 ~ 2026-05-15\)', client.get("/record").text)[1]
        assert client.get(link).text == "<p>연구"


def test_a_stored_drawing_is_the_report_and_a_damaged_or_outdated_one_is_drawn_again(played, home, monkeypatch):
    shutil.copytree(played.home.root, home.root, ignore=shutil.ignore_patterns("cache"))
    *_, run = published = publications(home)
    drawn = drawn_report(home, run)
    [path] = (home.cache / "pages").iterdir()
    path.write_bytes(path.read_bytes()[:500])
    assert drawn_report(home, run).body == drawn.body
    monkeypatch.setattr(drawn_reports, "draw_stored", None)
    assert (drawn_report(home, run).body, len(still_to_draw(home, published))) == (drawn.body, 8)
    monkeypatch.setattr(drawn_reports, "_drawing_code", lambda: b"a later release")
    assert (still_to_draw(home, published)[-1], path.exists()) == (run, False)


def test_the_viewer_prepares_the_latest_report_unasked_and_behind_its_token(played, market, home):
    shutil.copytree(played.home.root, home.root, ignore=shutil.ignore_patterns("cache"))
    with TestClient(build_app(home, lambda: market.fetched_at, token="t" * 16, prepares=True)):
        for _ in range(600):
            if drawn := list((home.cache / "pages").glob("*.gz")):
                break
            time.sleep(0.1)
    assert drawn[0].name.startswith(f"{played.days[-1]}_evening_1_")
