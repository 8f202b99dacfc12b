import json

import pytest
from prefect.client.orchestration import get_client
from prefect.client.schemas.actions import WorkPoolCreate
from prefect.client.schemas.filters import FlowRunFilter
from prefect.workers.process import ProcessWorker
from typer.testing import CliRunner

from flows.schedule.jobs import JOBS
from schemas.errors import UsageError
from sihwang.commands.deploy import app
from warehouse.readers import query


def deploy(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


@pytest.fixture
def client(prefect_url):
    template = ProcessWorker.get_default_base_job_template()
    with get_client(sync_client=True) as opened:
        opened.create_work_pool(WorkPoolCreate(name="desk", type="process", base_job_template=template), overwrite=True)
        yield opened


@pytest.mark.soak
def test_a_real_worker_runs_a_deployed_slot(small_home, client, started, monkeypatch):
    old_flow = client.create_flow_from_name("sihwang")
    client.create_deployment(old_flow, "morning", entrypoint="flows.schedule.run_job")
    theirs = client.create_deployment(old_flow, "theirs", entrypoint="their.own")
    first, again = (json.loads(deploy("--pool", "desk", "--json")) for _ in range(2))
    assert first == again
    assert [each.id for each in client.read_deployments() if each.flow_id == old_flow] == [theirs]
    assert [each["deployment"] for each in first] == [f"{name}/{name}" for name in JOBS]
    deployment = client.read_deployment_by_name("post-market/post-market")
    assert deployment.schedules[0].schedule.timezone == "Asia/Seoul"
    run = client.create_flow_run_from_deployment(deployment.id, parameters={"day": "2026-05-14"})
    monkeypatch.setenv("SIHWANG_OFFLINE", "1")
    monkeypatch.delenv("SIHWANG_HOME")
    with started("prefect", "worker", "start", "--pool", "desk", "--run-once") as worker:
        assert worker.wait(180) == 0
    assert client.read_flow_run(run.id).state.message.startswith("2026-05-14 post-market: OK, replay")
    assert len(client.read_artifacts(flow_run_filter=FlowRunFilter(id={"any_": [run.id]}))) == 3
    assert query(small_home, "SELECT slot, status FROM runs") == [{"slot": "post-market", "status": "OK"}]


def test_an_unknown_pool_names_the_nearest(client):
    with pytest.raises(UsageError, match=r"no work pool 'dsek'\. Did you mean 'desk'"):
        deploy("--pool", "dsek")


def test_a_relative_home_is_refused(prefect_url):
    with pytest.raises(UsageError, match="full path"):
        deploy("--pool", "desk", "--home", "data")


def test_with_no_server_named_it_points_to_schedule():
    with pytest.raises(UsageError, match=r"PREFECT_API_URL.*sihwang schedule"):
        deploy("--pool", "desk")
