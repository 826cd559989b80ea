"""The Python package: `fit` beside a tuned scikit-learn MLP, and `predict` beside onnxruntime."""

import os
import tempfile
import time
import timeit
import warnings
from typing import Any

import leastnet
import numpy as np
import onnxruntime
from product import Array, print_table
from sklearn import datasets
from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

SETS = {
    "diabetes": datasets.load_diabetes(return_X_y=True),
    "Friedman 1": datasets.make_friedman1(1500, noise=1, random_state=0),
    "Friedman 2": datasets.make_friedman2(1500, noise=10, random_state=0),
    "Friedman 3": datasets.make_friedman3(5000, noise=0.05, random_state=0),
}
GRID = {
    "hidden_layer_sizes": [(8,), (32,), (16, 16)],
    "activation": ["relu", "tanh"],
    "alpha": [0.01, 0.3, 10],
}


def timed_fit(model: Any, x: Array, y: Array) -> tuple[float, float]:
    x_train, x_test, y_train, y_test = train_test_split(x, y, test_size=1 / 3, random_state=0)
    start = time.perf_counter()
    model.fit(x_train, y_train)
    return time.perf_counter() - start, float(np.sqrt(np.mean((model.predict(x_test) - y_test) ** 2)))


def fitting() -> None:
    rows = []
    for name, (x, y) in SETS.items():
        ours, error = timed_fit(leastnet.MLPRegressor(random_state=0), x, y)
        cells = [name, f"{error:.3g}, {ours:.2f} s"]
        for solver in ("adam", "lbfgs"):
            search = GridSearchCV(MLPRegressor(solver=solver, max_iter=1000, random_state=0), GRID, n_jobs=-1)
            peer = make_pipeline(StandardScaler(), search)
            theirs, error = timed_fit(TransformedTargetRegressor(peer, transformer=StandardScaler()), x, y)
            cells += [f"{error:.3g}, {theirs:.1f} s", f"{theirs / ours:.0f}x"]
        rows.append(cells)
    print_table(["Data", "leastnet", "Tuned Adam", "Ratio", "Tuned L-BFGS", "Ratio"], rows)


def predicting() -> None:
    x = np.random.default_rng(0).random((100_000, 8), np.float32)
    model = leastnet.train(x[:2000], x[:2000].sum(1), hidden=(32, 32), optimizer="adam", epochs=5).model
    model.export("m.onnx")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    peer = onnxruntime.InferenceSession("m.onnx", options)

    def row(batch: Array) -> list[str]:
        feed, calls = {peer.get_inputs()[0].name: batch}, max(3, 20_000 // len(batch))
        ours, theirs = (
            1e9 * min(timeit.repeat(call, number=calls, repeat=15)) / calls / len(batch)
            for call in (lambda: model.predict(batch, threads=1), lambda: peer.run(None, feed))
        )
        return [f"{len(batch):,}", f"{ours:,.0f}", f"{theirs:,.0f}", f"{theirs / ours:.1f}x"]

    print_table(["Rows", "ns a row", "onnxruntime", "Ratio"], [row(x[:rows]) for rows in (1, 1000, 100_000)])


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        predicting()
        fitting()
