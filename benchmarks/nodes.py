"""Compares the kinds of node at equal cost: in parameters when trained, and on a Cortex-M0 when fitted."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from jobs import JOBS, Job
from product import Failed, leastnet, print_table

CHOSEN = ["gamma", "altitude", "tilt", "mosfet", "bumps", "sonar", "arm"]
OTHERS = [
    Job(
        "ridges",
        "y = tanh(3*a - 2*b + c) + 0.7*tanh(a + 3*b - 2*c + 1)",
        {name: [-1, 1] for name in "abc"},
        0,
    ),
    Job("limiter", "y = max(min(a + 0.5*b, 0.6), b - 0.8)", {name: [-1, 1] for name in "ab"}, 0),
]
FUNCTIONS = [job for job in JOBS if job.name in CHOSEN] + OTHERS
PARAMETERS = 48
KINDS = ["dense", "product", "curve", "nested"]
# Bytes × instructions.
COST = 30_000
FAMILIES = {name: ["--methods", name] for name in ("table", "polynomial", "mlp")}
FAMILIES |= {kind: ["--methods", "graph", "--nodes", kind] for kind in ("product", "curve", "nested")}
FAMILIES |= {"all kinds": ["--methods", "graph"]}


def span(job: Job) -> float:
    return float(np.ptp(job.values(job.points(20_000))))


def trained(job: Job, kind: str) -> float:
    """The least holdout RMSE of the widest nets of one to three layers that have few enough parameters."""
    errors = []
    for depth, wiring in ((1, "layered"), (2, "layered"), (2, "cascade"), (3, "cascade")):
        common = ["train", *job.source(), "--samples", 2000, "--nodes", kind, "--wiring", wiring, "--seed", 0]
        sizes = [["--hidden", ",".join([str(width)] * depth)] for width in range(1, 17)]
        fitting = [size for size in sizes if parameters(*common, *size) <= PARAMETERS]
        errors += [
            leastnet(*common, *size, "--restarts", 8).result["holdout"]["rmse"] for size in fitting[-1:]
        ]
    return float(min(errors)) / span(job)


def parameters(*words: object) -> int:
    return int(leastnet(*words, "--optimizer", "rprop", "--epochs", 1, "--restarts", 1).result["parameters"])


def fitted(job: Job, options: list[str]) -> float:
    """The least error at the cost, by bisection of the budget between 2e-4 and 0.2 of the range."""
    low, high, best = np.log(2e-4), np.log(0.2), np.inf
    for _ in range(5):
        middle = (low + high) / 2
        try:
            common = [
                "--max-error",
                np.exp(middle) * span(job),
                "--effort",
                "quick",
                "--threads",
                1,
                "--seed",
                0,
            ]
            fit = leastnet("fit", *job.source(), *common, *options).result
        except Failed:
            fit = None
        if fit and fit["cost"]["flash"] * fit["cost"]["cycles"] <= COST:
            high, best = middle, min(best, fit["max_error"] / span(job))
        else:
            low = middle
    return float(best)


def print_rows(header: list[str], results: list[list[float]]) -> None:
    def text(error: float, least: float) -> str:
        shown = f"{100 * error:.2g}" if np.isfinite(error) else "none"
        return f"**{shown}**" if error <= 1.1 * least else shown

    rows = [
        [job.name, *(text(error, min(row)) for error in row)]
        for job, row in zip(FUNCTIONS, results, strict=True)
    ]
    print_table(["Function", *header], rows)


if __name__ == "__main__":
    with ThreadPoolExecutor(2) as pool:
        print_rows(KINDS, list(pool.map(lambda job: [trained(job, kind) for kind in KINDS], FUNCTIONS)))
        each = pool.map(lambda job: [fitted(job, options) for options in FAMILIES.values()], FUNCTIONS)
        print_rows(list(FAMILIES), list(each))
