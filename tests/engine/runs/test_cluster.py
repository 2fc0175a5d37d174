"""Real worker processes on this computer."""

import logging
import os
import subprocess
import sys

import dask
import psutil
import pytest
from distributed import Client, LocalCluster, Security

from asymmetry.engine.api import CancelToken, InputError, Study, load_experiment, planned, read_result
from asymmetry.engine.results.result import Result
from asymmetry.engine.runs import cluster
from asymmetry.engine.runs.task import Task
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


@pytest.mark.slow
def test_a_local_cluster_lets_nobody_in_without_its_keys(tmp_path):
    task = Task(0, Result.planned(load_experiment(pairs_file(tmp_path))), None, "cpu", False)
    with cluster._client(cluster.LOCAL, [task]) as client:
        addresses = [client.scheduler.address, *client.scheduler_info()["workers"]]
        assert len(addresses) == 2 and all(each.startswith("tls://127.0.0.1") for each in addresses)
        with pytest.raises(OSError):
            Client(addresses[0], security=Security.temporary(), timeout=2, set_as_default=False)


@pytest.mark.slow
def test_a_study_runs_under_tls_on_workers_that_were_started_apart_and_survives_a_kill(tmp_path):
    keys, settings = Security.temporary(), {"distributed.comm.require-encryption": True}
    (pem := tmp_path / "keys.pem").write_text(keys.tls_client_key + keys.tls_client_cert)
    for key in ("ca-file", *(f"{role}.cert" for role in ("client", "scheduler", "worker"))):
        settings[f"distributed.comm.tls.{key}"] = str(pem)
    names = {
        f"DASK_{key.upper().replace('.', '__').replace('-', '_')}": str(each)
        for key, each in settings.items()
    }
    file, plan = (
        tmp_path / "scheduler.json",
        planned(load_experiment(pairs_file(tmp_path, training={"steps": 150})), 3),
    )
    common = ["--host", "127.0.0.1", "--protocol", "tls", "--scheduler-file", str(file), "--no-dashboard"]
    common += ["--dashboard-address", "127.0.0.1:0"]
    commands = [["scheduler", "--port", "0"], *[["worker", "--nthreads", "1", "--no-nanny"]] * 2]
    processes = [
        subprocess.Popen(
            [sys.executable, "-m", "dask", *each, *common], env=os.environ | names, stderr=subprocess.DEVNULL
        )
        for each in commands
    ]
    try:
        with dask.config.set(settings), Client(scheduler_file=str(file), set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            numbers, killed = client.run(os.getpid), None
            study = Study(plan, scheduler=client.scheduler.address, device="cpu")
            for progress in study:
                if progress.fraction > 0.05 and not killed:
                    busy = next(worker for worker, tasks in client.processing().items() if tasks)
                    (killed := next(each for each in processes if each.pid == numbers[busy])).kill()
            assert client.scheduler.address.startswith("tls://") and killed.wait(10)
        assert all(map(same_run, study.result.runs, Study(plan, device="cpu").finish().runs))
    finally:
        for each in processes:
            each.kill()
            each.wait()
