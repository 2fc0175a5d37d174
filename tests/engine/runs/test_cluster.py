"""Real worker processes on this computer."""

import logging

import psutil
import pytest
from distributed import Client, LocalCluster

from asymmetry.engine.api import CancelToken, InputError, Study, load_experiment, planned, read_result
from asymmetry.engine.runs import cluster
from samples import pairs_file, same_run


@pytest.mark.slow
def test_a_killed_worker_changes_no_result_and_stop_reaches_the_workers(tmp_path):
    plan = planned(load_experiment(pairs_file(tmp_path, training={"steps": 150})), 3)
    serial, killed = Study(plan, device="cpu").finish(), []
    settings = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, silence_logs=logging.CRITICAL, **settings) as local,
        Client(local, set_as_default=False) as client,
    ):
        study = Study(plan, scheduler=local.scheduler_address, out=tmp_path / "study.h5", device="cpu")
        for progress in study:
            if progress.fraction > 0.05 and not killed:
                (tmp_path / "pairs.csv").rename(tmp_path / "away.csv")  # Workers need no files.
                busy = next(worker for worker, keys in client.processing().items() if keys)
                killed.append(
                    psutil.Process(
                        next(each.pid for each in local.workers.values() if each.worker_address == busy)
                    )
                )
                killed[0].kill()
        found = read_result(tmp_path / "study.h5").runs
        assert not killed[0].is_running() and len(found) == 3 and all(map(same_run, found, serial.runs))

        (tmp_path / "away.csv").rename(tmp_path / "pairs.csv")
        endless, cancel = planned(plan[0], 4, {"search.steps": [10**7]}), CancelToken()
        study = Study(endless, scheduler=local.scheduler_address, cancel=cancel, device="cpu")
        for progress in study:
            if progress.fraction:
                cancel.cancel()
        statuses = [each.status for each in read_result(study.result.path).runs]
        assert "stopped" in statuses and "unfinished" in statuses and "finished" not in statuses


def test_an_address_that_is_no_scheduler_is_a_clear_error(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "SECONDS_TO_CONNECT", 0.2)
    with pytest.raises(InputError, match=r"No Dask scheduler answers at nonsense://"):
        Study([load_experiment(pairs_file(tmp_path))], scheduler="nonsense://here").finish()
