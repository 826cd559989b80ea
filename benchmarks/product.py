"""Runs the built program, and measures it as a whole process."""

import json
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
HERE = Path(__file__).resolve().parent
BINARY = HERE.parent / "target/release/leastnet"


@dataclass
class Run:
    result: Any
    cpu_seconds: float
    wall_seconds: float


class Failed(RuntimeError):
    """The program ended with an error, or did not meet a budget."""


def leastnet(*words: object) -> Run:
    start = time.perf_counter()
    command = [str(word) for word in (BINARY, *words, "--json")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
        output = child.stdout.read() if child.stdout else b""
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise Failed(" ".join(command))
    return Run(json.loads(output), usage.ru_utime + usage.ru_stime, time.perf_counter() - start)


def save_table(name: str, x: Array, y: Array) -> str:
    np.savetxt(name, np.column_stack([x, y]), "%.8g", ",")
    return name


def print_table(header: list[str], rows: list[list[str]]) -> None:
    for cells in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(cells) + " |")
    print(flush=True)
