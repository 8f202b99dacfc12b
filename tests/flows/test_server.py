import os
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import httpx
import psutil
import pytest

from flows.server.settings import prefect_folder
from flows.server.starting import ServerError, prefect_server, scheduled_url

COMMAND = """
import sys
from flows.server.starting import prefect_server
from schemas.home import Home

with prefect_server(Home.locate()) as server:
    assert "prefect" not in sys.modules
    from prefect import flow, task

    double = task(lambda number: 2 * number)
    server.wait()
    print(flow(lambda: sum(double(number) for number in range(50)))(), flush=True)
    sys.stdin.read()
"""

OTHER_PROJECTS_SETTINGS = """
home = "elsewhere"
api.url = "http://127.0.0.1:1/api"
logging.level = "DEBUG"
server.database.connection_url = "sqlite+aiosqlite:///elsewhere"
"""


def start_command(**environment):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(
        [sys.executable, "-P", "-c", COMMAND], env=os.environ | environment, encoding="utf-8", **pipes
    )


def query(home, sql):
    with closing(sqlite3.connect(prefect_folder(home) / "prefect.db")) as connection, connection:
        return connection.execute(sql).fetchall()


def completed_tasks(home):
    return query(home, "select count(*) from task_run where state_type = 'COMPLETED'")[0][0]


def run_flow(tasks):
    from prefect import flow, task

    double = task(lambda number: 2 * number)
    return flow(lambda: [double(number) for number in range(tasks)])()


def unused_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_gone(process):
    """A zombie counts: in a container, nobody may collect it."""
    for _ in range(300):
        with suppress(psutil.TimeoutExpired):
            process.wait(0.1)
        with suppress(psutil.NoSuchProcess):
            if process.status() != psutil.STATUS_ZOMBIE:
                continue
        return True
    return False


@pytest.fixture
def used_home(home, migrated_prefect):
    return home


@pytest.mark.soak
def test_two_first_commands_in_a_foreign_folder_record_every_task_silently_and_a_kill_leaves_no_server(home, tmp_path):
    for module in ("tasks", "flows", "schemas"):
        Path(f"{module}.py").write_text("raise SystemExit('the wrong module')", encoding="utf-8")
    Path("prefect.toml").write_text(OTHER_PROJECTS_SETTINGS, encoding="utf-8")
    user, proxy = tmp_path / "user", f"http://127.0.0.1:{unused_port()}"
    user.mkdir()
    environment = {"HOME": str(user), "USERPROFILE": str(user), "http_proxy": proxy, "https_proxy": proxy}
    finishing, killed = start_command(**environment), start_command(**environment)

    assert [finishing.stdout.readline(), killed.stdout.readline()] == ["2450\n"] * 2
    finished_servers, killed_servers = (psutil.Process(each.pid).children(True) for each in (finishing, killed))
    assert finishing.communicate() == ("", "")
    assert finished_servers
    assert not any(server.is_running() for server in finished_servers)
    assert completed_tasks(home) >= 50
    killed.kill()
    killed.communicate()

    assert killed_servers
    assert all(is_gone(server) for server in killed_servers)
    assert query(home, "select state_type from flow_run") == [("COMPLETED",)] * 2
    assert list(user.iterdir()) == []
    assert not Path("elsewhere").exists()


@pytest.mark.soak
def test_a_second_call_in_one_process_records_all_prunes_old_runs_and_restores_the_environment(
    used_home, monkeypatch, caplog
):
    monkeypatch.setenv("PREFECT_API_KEY", "meant for another server")
    before = dict(os.environ)
    with prefect_server(used_home) as server:
        server.wait()
        assert "PREFECT_API_KEY" not in os.environ
        run_flow(3)
        run_flow(1)
    assert completed_tasks(used_home) == 4
    long_ago = "'2020-01-01 00:00:00.000000'"
    query(used_home, f"update flow_run set end_time = {long_ago}, state_timestamp = {long_ago}")
    query(
        used_home,
        "update flow_run set end_time = null, state_type = 'RUNNING' where rowid = (select max(rowid) from flow_run)",
    )

    with prefect_server(used_home) as server:
        server.wait()
        run_flow(200)

    from prefect.settings import get_current_settings

    assert completed_tasks(used_home) == 200
    assert "Still processing" not in caplog.text
    assert dict(os.environ) == before
    assert get_current_settings().api.url != server.url


def test_a_damaged_database_is_replaced(used_home):
    with (prefect_folder(used_home) / "prefect.db").open("rb+") as database:
        database.seek(50_000)
        database.write(b"\xff" * 100_000)
    with prefect_server(used_home) as server:
        server.wait()
        run_flow(2)
    assert completed_tasks(used_home) == 2


def test_a_server_that_cannot_start_names_its_log(home):
    (prefect_folder(home) / "prefect.db").mkdir(parents=True)
    with prefect_server(home) as server, pytest.raises(ServerError, match=r"server\.log"):
        server.wait()
    assert "prefect.db" in (prefect_folder(home) / "server.log").read_text(encoding="utf-8")


def test_a_command_that_fails_before_it_waits_leaves_no_server(home):
    children = set(psutil.Process().children())
    with pytest.raises(KeyError), prefect_server(home):
        raise KeyError
    assert set(psutil.Process().children()) == children


def test_the_named_server_is_used_and_none_is_started(home, prefect_url):
    with prefect_server(home) as server:
        server.wait()
        assert server.url == prefect_url
        assert run_flow(2) == [0, 2]
    assert not home.root.exists()


@pytest.mark.parametrize("url", ["http://me:secret@127.0.0.1:{port}/api", "secret"])
def test_an_unreachable_named_server_is_an_error_that_quotes_no_password(home, monkeypatch, url):
    monkeypatch.setenv("PREFECT_HOME", str(home.root.parent))
    monkeypatch.setenv("PREFECT_API_URL", url.format(port=unused_port()))
    with prefect_server(home) as server, pytest.raises(ServerError, match="PREFECT_API_URL") as raised:
        server.wait()
    assert "secret" not in str(raised.value)


@pytest.mark.soak
def test_the_schedules_server_has_a_ui_serves_other_commands_and_is_the_only_one(used_home):
    port = unused_port()
    with prefect_server(used_home, persistent=True, port=port) as server:
        server.wait()
        assert scheduled_url(used_home) == f"http://127.0.0.1:{port}/api"
        assert "<html" in httpx.get(server.ui_url).text
        assert httpx.get(f"{server.url}/health", headers={"Host": "other.example"}).status_code == 400
        assert httpx.post(f"{server.url}/flows/", json={"name": "from a web page"}).status_code == 403
        with pytest.raises(ServerError, match="already running"), prefect_server(used_home, persistent=True):
            pass
        command = start_command(PREFECT_API_URL="")
        assert command.stdout.readline() == "2450\n"
        assert psutil.Process(command.pid).children(True) == [] or sys.platform == "win32"
        assert command.communicate() == ("", "")
    assert completed_tasks(used_home) == 50
    assert scheduled_url(used_home) is None


def test_an_address_left_by_a_killed_schedule_is_ignored_even_if_something_answers_there(home, running_prefect):
    prefect_folder(home).mkdir(parents=True)
    (prefect_folder(home) / "schedule.url").write_text(running_prefect[1], encoding="utf-8")
    assert scheduled_url(home) is None


def test_a_port_in_use_is_an_error_that_names_it(home):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        with pytest.raises(ServerError, match=str(port)), prefect_server(home, persistent=True, port=port):
            pass
