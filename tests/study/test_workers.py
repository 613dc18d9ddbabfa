import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_info

from vsel_scratch import load_dataset
from vsel_scratch.study.job import train_slice_in_worker
from vsel_scratch.study.plan import RunKey, Settings
from vsel_scratch.study.workers import Processes


def test_a_worker_has_one_blas_thread_and_its_death_costs_one_job():
    pool = Processes(1)
    try:
        with pytest.raises(RuntimeError, match="died"):
            pool.submit(os._exit, 1).result()
        with pytest.raises(ValueError, match="invalid literal"):
            pool.submit(int, "x").result()
        arguments = load_dataset("haberman"), RunKey("haberman", 1, "ce", 1), Settings(epochs=2), None, 60
        assert pool.submit(train_slice_in_worker, *arguments).result().finished
        assert {blas["num_threads"] for blas in pool.submit(threadpool_info).result()} == {1}
    finally:
        pool.close()


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_same_selections(study, wait_for, tmp_path):
    from distributed import Client, LocalCluster, SchedulerPlugin

    class TaskNames(SchedulerPlugin):
        def __init__(self):
            self.seen = set()

        def transition(self, key, *_, **__):
            self.seen.add(str(key))

    grid = ["--ratios", "1,5", "--epochs", 1500]
    with LocalCluster(
        n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0", processes=True
    ) as cluster:
        address = cluster.scheduler_address
        cluster.scheduler.add_plugin(TaskNames(), name="names")
        command = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--nthreads=1", "--no-nanny"]
        command += ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
        (tmp_path / "elsewhere").mkdir()
        workers = [
            subprocess.Popen(command, cwd=tmp_path / "elsewhere", stderr=subprocess.DEVNULL) for _ in range(2)
        ]

        def stored():
            return len(list((tmp_path / "cluster").rglob("*.npz")))

        def kill_one_midway():
            wait_for(lambda: stored() >= 4)
            workers[0].kill()
            return stored()

        try:
            with Client(address, set_as_default=False) as client:
                client.wait_for_workers(2, timeout=120)
            with ThreadPoolExecutor() as thread:
                killed = thread.submit(kill_one_midway)
                assert study(tmp_path / "cluster", *grid, "--scheduler", address).status == 0
            assert killed.result() < stored() == 36
            assert sum(task.startswith("loads") for task in cluster.scheduler.plugins["names"].seen) == 2
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    study(tmp_path / "local", *grid)
    assert (tmp_path / "cluster/selections.csv").read_bytes() == (
        tmp_path / "local/selections.csv"
    ).read_bytes()


@pytest.mark.skipif(not hasattr(signal, "pthread_sigmask"), reason="POSIX signals")
def test_a_worker_is_deaf_to_ctrl_c_from_its_first_instruction(capfd, wait_for):
    pool = Processes(1)
    try:
        answer = pool.submit(int, "7")
        wait_for(lambda: pool._started)
        os.kill(pool._started[0].pid, signal.SIGINT)
        assert answer.result() == 7 and "Traceback" not in capfd.readouterr().err
    finally:
        pool.close()


@pytest.mark.slow
def test_a_killed_scheduler_gets_one_message_and_no_traceback(start_vsel, wait_for, tmp_path):
    quiet = ["--host=127.0.0.1", "--port=0", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    note = tmp_path / "scheduler.json"
    command = [sys.executable, "-m", "distributed.cli.dask_scheduler", *quiet, f"--scheduler-file={note}"]
    scheduler = subprocess.Popen(command, stderr=subprocess.DEVNULL)
    try:
        wait_for(lambda: note.exists() and note.read_text().endswith("}"))
        address = json.loads(note.read_text())["address"]
        study = start_vsel(
            "replicate", "--datasets", "haberman", "--scheduler", address, "--out", tmp_path / "out"
        )
        wait_for((tmp_path / "out" / "store.json").exists)
    finally:
        scheduler.kill()
        scheduler.wait()
    _, errors = study.communicate(timeout=120)
    assert study.returncode == 2 and "scheduler is gone" in errors and "Traceback" not in errors
