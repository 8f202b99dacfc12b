"""Features computed on a Dask cluster on loopback."""

from dataclasses import replace

import pytest

from schemas.errors import SihwangError
from schemas.home import Home
from schemas.slots import Slot
from tasks.runs.backfill import stretches, survey_stretch, turns_between
from tasks.user_files.setup import Setup
from tests.support.runs import LONG_AFTER, play
from tests.survival.mishaps import copy_of, differences, state


@pytest.mark.soak
@pytest.mark.new_warehouse
def test_a_dask_cluster_gives_the_same_backfill(small_home, small_market, prefect_url, sihwang, tmp_path):
    pytest.importorskip("distributed")
    from distributed import Client, LocalCluster

    first, last = small_market.days[-11], small_market.days[-8]
    alone = copy_of(small_home, tmp_path / "alone")
    play(alone, first, last, backfill=True)
    on_loopback = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path}
    with LocalCluster(n_workers=1, threads_per_worker=2, **on_loopback) as cluster, Client(cluster) as client:
        code, _, errors = sihwang("backfill", first, last, "--offline", "--dask", cluster.scheduler_address)
        [executed] = client.run(lambda dask_worker: dask_worker.state.executed_count).values()
    assert code == 0, errors
    assert executed == 3, "April's, and May's before and after a theme snapshot"
    assert differences(small_home, state(alone)) == []


def test_a_worker_that_cannot_see_the_home_says_so(small_home, small_market, tmp_path):
    setup, day = Setup.load(small_home), small_market.days[-1]
    turns = turns_between(setup.calendar, day, day, tuple(Slot), LONG_AFTER)
    [stretch] = stretches(setup, setup.history(), turns, hindsight=False)
    with pytest.raises(SihwangError, match="same path"):
        survey_stretch(replace(stretch, home=Home(tmp_path / "not-mounted")))
