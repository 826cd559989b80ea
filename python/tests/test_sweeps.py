import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import leastnet
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, WorkerPlugin

X, y = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), [0, 1, 1, 0]
TEXTBOOK = {"plain": True, "activation": "sigmoid", "output_activation": "sigmoid", "optimizer": "sgd"}
OPTIONS = {
    "hidden": [2, (2, 2)],
    "lr": [0.01, 10],
    "epochs": 3000,
    "stop_loss": 1e-3,
    "seeds": 150,
    "seed": 7,
}


def sweep(**options):
    return leastnet.sweep(X, y, **TEXTBOOK | OPTIONS | options)


def assert_is_the_local_result(result):
    local = sweep()
    assert result.summary() == local.summary() and any(group["diagnosis"] for group in local.groups)
    assert result.runs_frame().equals(local.runs_frame())
    assert np.array_equal(result.best.predict(X), local.best.predict(X))


def test_frames_hold_what_the_command_gives(command):
    np.savetxt("xor.csv", np.c_[X, y], delimiter=",")
    words = "--plain --activation sigmoid --output-activation sigmoid --optimizer sgd --hidden 2 --hidden 2,2"
    words += " --lr 0.01,10 --epochs 3000 --stop-loss 1e-3 --seeds 150 --seed 7 --runs runs.csv"
    result = sweep(lr=np.array(OPTIONS["lr"]))
    assert result.summary() == command("sweep", "xor.csv", *words.split())
    runs, columns = result.runs_frame(), ["seed", "lr", "epochs", "loss", "converged", "end"]
    written = pd.read_csv("runs.csv")
    assert runs[columns].values.tolist() == written[columns].values.tolist()
    assert runs.groupby(["hidden", "lr"]).converged.sum().tolist() == result.to_frame().converged.tolist()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("start", [None, "fork", "spawn"])
def test_an_executor_gives_the_local_result(start):
    sweep(seeds=1)
    with (
        ProcessPoolExecutor(2, multiprocessing.get_context(start))
        if start
        else ThreadPoolExecutor(2) as executor
    ):
        assert_is_the_local_result(sweep(executor=executor, parts=7))


class DieOnce(WorkerPlugin):
    """Ends one worker's process, when it is at work on its second part."""

    def __init__(self, mark):
        self.mark, self.parts = mark, 0

    def transition(self, key, start, finish, **details):
        self.parts += finish == "executing" and key.startswith("run_part")
        if self.parts == 2 and not self.mark.exists():
            self.mark.touch()
            os._exit(1)


def test_dask_gives_the_local_result_though_a_worker_dies(tmp_path):
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )
    with cluster, Client(cluster) as client:
        client.register_plugin(DieOnce(tmp_path / "died"))
        assert_is_the_local_result(sweep(executor=client))
    assert (tmp_path / "died").exists()


def test_an_unseeded_sweep_can_be_repeated_and_a_bad_one_is_not_sent_out():
    with ThreadPoolExecutor(2) as executor:
        result = sweep(executor=executor, seed=None, seeds=40)
    assert result.summary() == sweep(seed=result.seed, seeds=40).summary()
    with pytest.raises(ValueError, match="^lr: must be a positive number"):
        sweep(executor=executor, lr=-1)
