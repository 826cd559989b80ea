"""Odd shapes beside scikit-learn on one core, and how the time grows with rows and with nets."""

import os
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import leastnet
import numpy as np
import product
from product import Array, print_table, save_table
from sklearn import neural_network

# Inputs, hidden layers, outputs, and whether those are classes.
SHAPES = [(1, (3,), 1, False), (3, (7, 5), 2, False), (50, (21,), 1, False), (13, (37, 19), 5, True)]
SOLVERS = [("adam", 32), ("adam", 200), ("sgd", 1), ("lbfgs", "auto")]


def table(rows: int, inputs: int, outputs: int, classes: bool = False) -> tuple[Array, Array]:
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, inputs))
    y = np.sin(x @ random.normal(size=(inputs, outputs)) / inputs**0.5) + 0.05 * random.normal(
        size=(rows, outputs)
    )
    return x, y.argmax(1) if classes else y.squeeze()


def seconds(work: Callable[[], object], turns: int = 3) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return min(once() for _ in range(turns))


def beside_scikit_learn() -> None:
    rows = []
    for inputs, hidden, outputs, classes in SHAPES:
        (x, y), kind, ratios = (
            table(2000, inputs, outputs, classes),
            "MLPClassifier" if classes else "MLPRegressor",
            [],
        )
        for solver, batch in SOLVERS:
            shared: dict[str, Any] = {
                "hidden_layer_sizes": hidden,
                "activation": "tanh",
                "solver": solver,
                "batch_size": batch,
            }
            shared |= {
                "max_iter": 3 if batch == 1 else 40,
                "early_stopping": False,
                "learning_rate_init": 1e-3,
            }
            ours = getattr(leastnet, kind)(**shared, restarts=1, n_jobs=1, random_state=0)
            theirs = getattr(neural_network, kind)(**shared, tol=0, n_iter_no_change=99, random_state=0)
            own, its = (seconds(partial(net.fit, x, y)) / net.n_iter_ for net in (ours, theirs))
            ratios.append(f"{its / own:.1f}x")
        rows.append(["-".join(map(str, (inputs, *hidden, outputs))) + " classes" * classes, *ratios])
    print_table(["Net", "Adam, batch 32", "Adam, batch 200", "SGD, batch 1", "L-BFGS"], rows)


def growth() -> None:
    counts = [10**power for power in range(1, 7)]
    rows = []
    for label, options in {
        "Adam": {"optimizer": "adam"},
        "RPROP": {"optimizer": "rprop"},
        "LM": {"optimizer": "lm"},
        "Adam, products": {"optimizer": "adam", "nodes": "product"},
        "Adam, curves": {"optimizer": "adam", "nodes": "curve"},
        "Adam, nested": {"optimizer": "adam", "nodes": "nested"},
    }.items():
        train = partial(
            leastnet.train, hidden=(7, 5), epochs=5, restarts=1, holdout=0, seed=0, threads=1, **options
        )
        rows.append(
            [
                f"{label}, rows",
                *(f"{1e3 * seconds(partial(train, *table(count, 3, 2))):,.1f}" for count in counts),
            ]
        )
    file = save_table("t.csv", *table(100, 3, 2))
    for simd in ("auto", "avx2"):
        sweep = [
            "sweep",
            file,
            *"--target 4,5 --hidden 7,5 --optimizer adam --epochs 5 --threads 1 --simd".split(),
            simd,
        ]
        runs = (product.leastnet(*sweep, "--seeds", count) for count in counts)
        rows.append([f"Adam, nets, `--simd {simd}`", *(f"{1e3 * run.wall_seconds:,.0f}" for run in runs)])
    print_table(["Milliseconds", *(f"{count:,}" for count in counts)], rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        beside_scikit_learn()
        growth()
