"""Fitted code in both layouts, and the training core, on an iCE40 UP5K by yosys and nextpnr."""

import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from chips.ice40 import megahertz, synthesise
from jobs import JOBS, Job
from product import leastnet, print_table

TEXTBOOK = (
    "--plain --activation sigmoid --output-activation sigmoid --optimizer sgd --lr 1 --epochs 1".split()
)
misses: list[float] = []


def build(name: str, *export: str) -> tuple[Any, str]:
    found = leastnet("export", *export, "-o", f"{name}.v").result["verilog"]
    cost, real = found["cost"] | {"cells": found["cost"]["flash"]}, synthesise(name)
    misses.extend(abs(cost[key] - value) / max(value, 1) for key, value in real.items())
    fits = real["cells"] < 4800 and real["dsps"] <= 8 and real["rams"] <= 30
    speed = f"{megahertz(name):.0f} MHz" if fits else "too large"
    return cost, f"{real['cells']:,} ({real['luts']:,}) / {real['dsps']} / {real['rams']}, {speed}"


def inference(job: Job) -> list[str]:
    model = f"{job.name}.json"
    leastnet("fit", *job.source(), "--max-error", job.budget, "--chip", "ice40", "--seed", 0, "-o", model)
    built = [build(f"{job.name}_{layout}", model, "--layout", layout) for layout in ("serial", "pipeline")]
    return [job.name, *(cell for cost, figures in built for cell in (figures, str(cost["cycles"])))]


def trainer(inputs: int) -> list[str]:
    ranges = [word for name in "ab"[:inputs] for word in ("--range", f"{name}=0..1")]
    source = ["--formula", "*".join("ab"[:inputs]), *ranges]
    leastnet("train", *source, *TEXTBOOK, "--hidden", inputs, "--seed", 0, "-o", f"core{inputs}.json")
    cost, figures = build(f"core{inputs}", f"core{inputs}.json", "--trainer")
    return [f"{inputs}-{inputs}-1", figures, str(cost["cycles"])]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        os.chdir(scratch)
        print_table(["Job", "Serial", "Clocks", "Pipeline", "Clocks"], list(pool.map(inference, JOBS)))
        print_table(["Core", "Size and clock", "Nets"], list(pool.map(trainer, [1, 2])))
    print(f"Predictions miss by {max(misses):.0%} at worst.")
