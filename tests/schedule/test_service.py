import signal
import sys

import httpx
import psutil
import pytest
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.schedules import IntervalSchedule

from flows.server.starting import scheduled_url
from warehouse.readers import query

pytestmark = [pytest.mark.soak, pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")]


def await_serving(schedule, wait_for):
    wait_for(lambda: "Serving" in schedule.log() or schedule.poll() is not None)
    assert schedule.poll() is None


def test_a_real_server_fires_a_schedule_twice_and_one_message_arrives(
    live_home, receiver, hostile_folder, migrated_prefect, started, wait_for
):
    with started("sihwang", "schedule", "--port", "0", "--no-catch-up") as schedule:
        await_serving(schedule, wait_for)
        url = scheduled_url(live_home)
        assert "text/html" in httpx.get(url.removesuffix("api"), trust_env=False).headers["content-type"]
        with SyncPrefectClient(url) as client:
            deployment = client.read_deployment_by_name("post-market/post-market")
            (often,) = client.create_deployment_schedules(deployment.id, [(IntervalSchedule(interval=5), True)])

            def runs():
                return [run for run in client.read_flow_runs() if run.deployment_id == deployment.id]

            wait_for(lambda: sum(not run.state.is_scheduled() for run in runs()) >= 2)
            client.delete_deployment_schedule(deployment.id, often.id)
            wait_for(lambda: {"Completed", "Skipped"} <= {run.state_name for run in runs()})
            assert all(run.auto_scheduled for run in runs())
        family = schedule.children(recursive=True)
        schedule.send_signal(signal.SIGINT)
        assert schedule.wait(90) == 0
        assert not psutil.wait_procs(family, timeout=5)[1]
    (message,) = (each.json for each in receiver.got)
    assert message["title"] == "2026-05-15 (금) 장마감 리포트"
    assert message["attachments"][0]["filename"] == "20260515_post_market.html"
    runs = query(live_home, "SELECT slot, revision, live FROM all_runs")
    assert runs == [{"slot": "post-market", "revision": 1, "live": True}]


def test_a_start_catches_up_and_sigterm_in_the_middle_leaves_no_process(
    live_home, receiver, migrated_prefect, started, wait_for, tmp_path, monkeypatch
):
    # As after another user's Prefect: nothing can be made under that name.
    (tmp_path / "runner_storage").touch()
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with started("sihwang", "schedule", "--port", "0") as schedule:
        await_serving(schedule, wait_for)
        wait_for((live_home.locks / "run.lock").exists)
        family = schedule.children(recursive=True)
        schedule.terminate()
        assert schedule.wait(90) == 0
        assert len(family) >= 2
        assert not psutil.wait_procs(family, timeout=5)[1]
        assert "Catching up: evening, due 2026-05-15 20:30." in schedule.log()
        assert "Traceback" not in schedule.log()
    assert not [each for each in receiver.got if "실패" in each.json["title"]]
