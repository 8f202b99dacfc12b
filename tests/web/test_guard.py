import re
import shutil
import socket
import subprocess
import sys
import time

import httpx
import pytest
from fastapi.testclient import TestClient

from flows.clock import now
from schemas.slots import Slot
from sihwang.web.app import build_app
from tests.support.model_server import ModelServer

TOKEN = "a-token-of-twenty-one"
OWN_PAGE = {"Sec-Fetch-Site": "same-origin"}


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:1", 200), ("[::1]:8700", 200), ("other.example", 400), ("localhost.other.example", 400)],
)
def test_without_a_token_only_loopback_names_are_served(viewer, host, status):
    assert viewer.get("/runs", headers={"Host": host}).status_code == status


@pytest.mark.parametrize("path", ["/", "/nowhere", "/static/plots.js"])
def test_every_answer_forbids_inline_scripts_frames_and_other_origins(viewer, path):
    policy = viewer.get(path).headers["content-security-policy"]
    assert all(each in policy for each in ("default-src 'none';", "script-src 'self';", "frame-ancestors 'none'"))


def test_with_a_token_nothing_is_served_until_it_is_given(played, serve):
    with serve(played.home, TOKEN) as client:
        assert {client.get(path).status_code for path in ("/", "/llms.txt", "/runs")} == {401}
        assert client.post(f"/runs/{played.days[1]}/evening/rerun", headers=OWN_PAGE).status_code == 401
        assert client.get("/", headers={"Authorization": f"Bearer {TOKEN}", "Host": "desk.lan"}).status_code == 200
        for wrong, status in (("틀린 토큰", 401), ("", 401), ("x" * 5000, 413)):
            assert client.post("/sign-in", data={"token": wrong}, headers=OWN_PAGE).status_code == status
        cookie = client.post("/sign-in", data={"token": TOKEN}, headers=OWN_PAGE).headers["set-cookie"]
        assert "HttpOnly" in cookie and TOKEN not in cookie
        assert client.get("/").status_code == 200


@pytest.mark.parametrize(
    "headers",
    [{}, {"Origin": "https://other.example"}, {"Origin": "null"}, {"Origin": "http://127.0.0.1:1"}]
    + [{"Sec-Fetch-Site": site} for site in ("cross-site", "same-site")],
)
def test_a_rerun_from_anywhere_but_our_own_page_is_refused(played, viewer, headers):
    assert viewer.post(f"/runs/{played.days[1]}/evening/rerun", headers=headers).status_code == 403


@pytest.mark.parametrize("query", ["unit=--refresh", "unit=7.5", "unit=chart&code=--failed", "code=005930", "unit="])
def test_a_rerun_with_wrong_arguments_starts_nothing(played, viewer, query):
    origin = {"Origin": str(viewer.base_url)}
    assert viewer.post(f"/runs/{played.days[1]}/evening/rerun?{query}", headers=origin).status_code == 400
    assert "진행 중" not in viewer.get(f"/runs/{played.days[1]}/evening").text


def outcome(client, address):
    while "재실행 중" in (page := client.get(address).text):
        time.sleep(0.2)
    return page


def test_the_button_mends_a_partial_run_once_and_shows_what_changed(
    played, home, serve, prefect_url, tmp_path, monkeypatch
):
    shutil.copytree(played.home.root, home.root)
    (tmp_path / "tasks.py").write_text("raise SystemExit(9)", encoding="utf-8")
    run = f"/runs/{played.days[1]}/evening"
    with serve(home) as client, ModelServer() as model:
        monkeypatch.setenv("SIHWANG_LLM__MODEL", "m")
        monkeypatch.setenv("OPENAI_BASE_URL", model.url)
        started = client.post(f"{run}/rerun", headers=OWN_PAGE)
        assert client.post(f"{run}/rerun", headers=OWN_PAGE).headers["location"] == started.headers["location"]
        assert client.post(f"{run}/rerun?unit=chart", headers=OWN_PAGE).status_code == 409
        page = outcome(client, started.headers["location"])
        assert "3판" in page and "PARTIAL → OK" in page
        assert "실패한 것 모두 재실행" not in client.get(run).text
        assert "이미 정상" in client.post(f"{run}/rerun?seen=2", headers=OWN_PAGE).text
        assert "그사이 3판" in client.post(f"{run}/rerun?unit=chart&seen=2", headers=OWN_PAGE).text


def test_a_rerun_that_fails_says_why_in_korean_over_the_commands_error(played, home):
    shutil.copytree(played.home.root, home.root)
    client = TestClient(build_app(home, now), base_url="http://localhost")
    home.settings_file.write_text("ofline = true", encoding="utf-8")
    started = client.app.state.reruns.start(played.days[1], Slot.EVENING, None, None)
    page = outcome(client, f"/reruns/{started.id}")
    assert "명령이나 설정이 잘못되었습니다." in page and "ofline" in page


def test_a_rerun_with_another_model_than_the_runs_starts_nothing(played, viewer):
    refusal = viewer.post(f"/runs/{played.days[1]}/evening/rerun", headers=OWN_PAGE)
    assert (refusal.status_code, "m 모델이 맡았습니다" in refusal.text) == (409, True)


@pytest.mark.parametrize("options", [("--host", "0.0.0.0"), ("--token", "short")])
def test_the_command_refuses_another_address_without_a_long_token(options, sihwang):
    code, _, error = sihwang("web", *options)
    assert code == 2 and "SIHWANG_WEB_TOKEN" in error


def test_the_command_names_a_port_that_is_taken(sihwang):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        code, _, error = sihwang("web", "--port", taken.getsockname()[1])
    assert code == 1 and "--port" in error


def test_the_command_serves_on_loopback_at_the_address_that_it_prints():
    command = [sys.executable, "-P", "-m", "sihwang", "web", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
            assert "sihwang demo" in httpx.get(address, trust_env=False, timeout=60).text
        finally:
            server.terminate()


@pytest.mark.parametrize(
    ("asked", "lands_on"),
    [("/runs?page=2", "/runs?page=2")]
    + [(each, "/") for each in ("//other.example", "/\\other.example", "https://other.example", "/\t/x", "")],
)
def test_signing_in_returns_to_the_page_asked_for_and_never_leaves_the_viewer(home, asked, lands_on):
    client = TestClient(build_app(home, now, token=TOKEN), headers=OWN_PAGE, follow_redirects=False)
    assert f'name="next" value="{lands_on}"' in client.post("/sign-in", data={"token": "x", "next": asked}).text
    assert client.post("/sign-in", data={"token": TOKEN, "next": asked}).headers["location"] == lands_on


def test_the_sign_in_page_remembers_the_address_and_signing_out_ends_the_visit(home):
    client = TestClient(build_app(home, now, token=TOKEN), headers=OWN_PAGE)
    page = client.get("/themes/반도체?date=2026-05-15").text
    assert 'value="/themes/%EB%B0%98%EB%8F%84%EC%B2%B4?date=2026-05-15"' in page and "로그아웃" not in page
    assert "로그아웃" in client.post("/sign-in", data={"token": TOKEN}).text
    assert client.post("/sign-out").status_code == client.get("/runs").status_code == 401
