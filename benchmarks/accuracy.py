"""`train` on defaults beside scikit-learn's MLP, on rows that neither saw."""

import os
import tempfile
import time
import warnings

import numpy as np
from product import Array, leastnet, print_table, save_table
from sklearn import datasets
from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

SETS = {
    "diabetes": (datasets.load_diabetes(return_X_y=True), False),
    "Friedman 1": (datasets.make_friedman1(1000, noise=1, random_state=0), False),
    "Friedman 3": (datasets.make_friedman3(10_000, noise=0.05, random_state=0), False),
    "wine": (datasets.load_wine(return_X_y=True), True),
    "breast cancer": (datasets.load_breast_cancer(return_X_y=True), True),
    "digits": (datasets.load_digits(return_X_y=True), True),
}


def ours(x: Array, y: Array, train: Array, test: Array, classes: bool) -> list[float]:
    task = "--classify" if classes else "--regress"
    run = leastnet("train", save_table("train.csv", x[train], y[train]), task, "--seed", 0, "-o", "m.json")
    scores = [
        leastnet("eval", "m.json", save_table("test.csv", x[test], y[test])).result,
        run.result["holdout"],
    ]
    return [
        *(100 - 100 * score["accuracy"] if classes else score["rmse"] for score in scores),
        run.wall_seconds,
    ]


def theirs(x: Array, y: Array, train: Array, test: Array, classes: bool) -> list[float]:
    grid = {"hidden_layer_sizes": [(8,), (32,), (16, 16)], "alpha": [0.01, 0.3, 10]}
    net = (MLPClassifier if classes else MLPRegressor)(solver="lbfgs", max_iter=300, random_state=0)
    model = make_pipeline(StandardScaler(), GridSearchCV(net, grid, cv=3))
    model = model if classes else TransformedTargetRegressor(model, transformer=StandardScaler())
    start = time.perf_counter()
    misses = model.fit(x[train], y[train]).predict(x[test]) - y[test]
    return [
        100 * np.mean(misses != 0) if classes else np.sqrt(np.mean(misses**2)),
        time.perf_counter() - start,
    ]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name, ((x, y), classes) in SETS.items():
            splits = KFold(5, shuffle=True, random_state=0).split(x)
            means = np.mean(
                [
                    ours(x, y, train, test, classes) + theirs(x, y, train, test, classes)
                    for train, test in splits
                ],
                0,
            )
            error = "%" if classes else ""
            cells = [
                f"{mean:.3g}{unit}"
                for mean, unit in zip(means, [error, error, " s", error, " s"], strict=True)
            ]
            rows.append([name, f"{len(x):,}", *cells])
    print_table(["Data", "Rows", "Test error", "Reported", "Time", "scikit-learn", "Its time"], rows)
