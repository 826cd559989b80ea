"""Fits the prices of the cost model to real builds, and prints them as the tables of fixed/prices.rs.

With the argument `library`, it prints those of fit/formula_cost.rs instead.
"""

import ast
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from typing import Any

import numpy as np
from chips import COMPILERS, Measured, Signature, measure
from jobs import JOBS, Job, fit_and_measure
from product import HERE, Array, Failed
from scipy.optimize import nnls

METHODS = ["polynomial", "table", "graph", "mlp"]
# For each kind of value: each chip's table, and multiples of the budgets. Fits are for the first chip.
CORPORA: dict[str, tuple[dict[str, str], list[float]]] = {
    "i16": ({"avr": "AVR"}, [1, 4, 20]),
    "i32": ({"cortex-m0": "CORTEX_M0", "cortex-m4f": "CORTEX_M4F", "avr": "AVR_WIDE"}, [1, 4, 20]),
    "f32": ({"cortex-m4f": "CORTEX_M4F_FLOAT"}, [0.01, 0.003]),
}
PULL = 0.15
ROUTINES = ["a + b", "a*b", "a/b", "sqrt(a)", "ln(a)", "exp(a)", "sin(a)", "atan(a)", "a^b"]


def sample(job: Job, chips: list[str], method: str, looseness: float) -> tuple[Any, list[Measured]] | None:
    options = [
        "--max-error",
        job.budget * looseness,
        "--methods",
        method,
        "--effort",
        "quick",
        "--threads",
        1,
    ]
    try:
        return fit_and_measure(job, chips, *options)[1:]
    except Failed:
        return None


def present_prices(name: str) -> Array:
    source = (HERE.parent / "crates/leastnet/src/fixed/prices.rs").read_text()
    table = source.split(f"const {name}: Prices = [")[1].split("];")[0]
    return np.array([ast.literal_eval(line) for line in re.findall(r"\[.*\]", table)])


def solve(counts: Array, known: Array, measured: Array, present: Array, label: str) -> Array:
    """Least squares of the relative error. Items that always come together stay near their present prices."""
    weights = 1 / np.maximum(measured, 24)
    pull = PULL / (present + 0.5)
    system = np.vstack([counts * weights[:, None], np.diag(pull)])
    prices = nnls(system, np.concatenate([(measured - known) * weights, pull * present]))[0].round(1)
    misses = np.abs(counts @ prices + known - measured) * weights
    share = np.mean(misses * np.maximum(measured, 24) <= np.maximum(0.15 * measured, 8))
    print(
        f"{label}: {len(measured)} programs, median miss {np.median(misses):.1%},", end=" ", file=sys.stderr
    )
    print(f"worst {misses.max():.0%}, {share:.0%} within 15% or 8", file=sys.stderr)
    return np.asarray(prices)


def print_prices(name: str, samples: list[tuple[Any, Measured]]) -> None:
    items = np.array([[item[1:] for item in model["cost_items"]] for model, _ in samples])
    in_code, run, tables = items[:, :-1, 0], items[:, :-1, 1], items[:, -1, 0]
    flash, cycles, ram = np.array([[real.flash, real.cycles, real.ram] for _, real in samples]).T
    present = present_prices(name).T
    columns = [
        solve(in_code, tables, flash, present[0], f"{name} flash"),
        solve(run, 0 * tables, cycles, present[1], f"{name} time"),
        solve(in_code, 0 * tables, ram, present[2], f"{name} stack"),
    ]
    print(f"\nconst {name}: Prices = [")
    for (item, *_), prices in zip(samples[0][0]["cost_items"], np.transpose(columns), strict=False):
        print(f"    {prices.tolist()}, // {item}")
    print("];")


def programs(words: list[str]) -> None:
    for word in words:
        tables, loosenesses = CORPORA[word]
        with ThreadPoolExecutor(2) as pool:
            cases = product(JOBS, [list(tables)], METHODS, loosenesses)
            found = [found for found in pool.map(lambda case: sample(*case), cases) if found]
        for at, name in enumerate(tables.values()):
            print_prices(name, [(model, costs[at]) for model, costs in found if model["word"] == word])


def library() -> None:
    jobs = [Job("", f"y = {text}", {"a": [0.3, 3], "b": [0.3, 3]}, 0) for text in ROUTINES]
    for chip in COMPILERS:
        costs = [measure(chip, job.as_c(), Signature("f", True, 2), job.points(24).tolist()) for job in jobs]
        prices = [[cost.flash, cost.cycles] for cost in costs]
        print(f"const {chip.upper().replace('-', '_')}: Prices = {prices};")


if __name__ == "__main__":
    library() if sys.argv[1:] == ["library"] else programs(sys.argv[1:] or list(CORPORA))
