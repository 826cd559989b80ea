"""`fit` beside the formula with libm and an MLP from emlearn, all built and run on simulated chips."""

import tempfile
import warnings
from contextlib import chdir
from pathlib import Path

import emlearn
import numpy as np
from chips import Measured, Signature, measure
from jobs import JOBS, Job, fit_and_measure
from product import print_table
from sklearn.neural_network import MLPRegressor

SIZES = [(8,), (16,), (12, 12), (20, 20)]


def emlearn_net(job: Job) -> tuple[str, float]:
    """The C of the smallest net within the budget, or else of the closest, and its error in budgets."""
    low, high = np.array(list(job.ranges.values()), float).T
    middle, half = (low + high) / 2, (high - low) / 2
    points, fresh = job.points(4000), job.points(100_000, seed=1)
    values, found = job.values(points), []
    for size in SIZES:
        net = MLPRegressor(
            hidden_layer_sizes=size,
            activation="tanh",
            solver="lbfgs",
            alpha=0,
            tol=0,
            max_iter=1500,
            random_state=0,
        )
        with warnings.catch_warnings(action="ignore"):
            net.fit((points - middle) / half, (values - values.mean()) / values.std())
        results = values.mean() + values.std() * net.predict((fresh - middle) / half)
        found.append((float(np.abs(results - job.values(fresh)).max()) / job.budget, net))
        if found[-1][0] <= 1:
            break
    error, net = min(found, key=lambda pair: pair[0])
    # emlearn builds a test program under the current folder.
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        emlearn.convert(net, method="loadable").save(name="net", file=f"{folder}/net.h")
        header = Path(folder, "net.h").read_text()
    scaled = ", ".join(f"(in[{at}] - {middle[at]}f) * {1 / half[at]}f" for at in range(len(low)))
    result = f"{values.mean()}f + {values.std()}f * net_regress1(x, {len(low)})"
    body = f"const float x[] = {{{scaled}}}; *out = {result};"
    return f"{header}\nvoid f(const float *in, float *out) {{ {body} }}\n", error


def cell(cost: Measured) -> str:
    return f"{cost.flash:,} / {cost.cycles:,}"


def main() -> None:
    for chip in ("cortex-m0", "avr", "cortex-m4f"):
        rows, misses = [], []
        for job in JOBS:
            run, _, (ours,) = fit_and_measure(job, [chip], "--max-error", job.budget)
            fit, signature, cases = run.result, Signature("f", True, len(job.ranges)), job.points(12).tolist()
            misses += [
                abs(fit["cost"][key] / real - 1)
                for key, real in (("flash", ours.flash), ("cycles", ours.cycles))
            ]
            row = [job.name, fit["method"], fit["evidence"], f"{run.wall_seconds:.1f} s", cell(ours)]
            has_library = chip != "avr" or "erf" not in job.formula
            row.append(cell(measure(chip, job.as_c(), signature, cases)) if has_library else "no erf")
            if chip == "cortex-m0":
                source, error = emlearn_net(job)
                peer = cell(measure(chip, source, signature, cases[:2], [f"-I{emlearn.includedir}"]))
                row.append(peer + ("" if error <= 1 else f", {error:.1f} budgets off"))
            rows.append(row)
        print(f"{chip}: costs miss by {np.median(misses):.0%} at the median, and {max(misses):.0%} at worst")
        print_table(
            ["Job", "Method", "Evidence", "Time", "leastnet", "libm", "emlearn"][: len(rows[0])], rows
        )


if __name__ == "__main__":
    main()
