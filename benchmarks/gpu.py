"""Wall times of large sweeps on a GPU, beside JAX on the same GPU and leastnet on one CPU core."""

import os
import sys
import tempfile
import time
from statistics import median

import jax
import peers
from product import leastnet, print_table, save_table
from training import TEXTBOOK, XOR, friedman

TURNS = 3
# The CPU trains this share of the nets, and its time is multiplied up.
CPU_SHARE = 64


def wall_seconds(peer: peers.Peer) -> float:
    start = time.perf_counter()
    peer()
    return time.perf_counter() - start


def race(work: str, nets: int, options: list[object], peer: peers.Peer) -> list[str]:
    sweep = ["sweep", *options, "--holdout", 0, "--decay", 0, "--seed", 0]
    turns = [
        (leastnet(*sweep, "--seeds", nets, "--device", "gpu").wall_seconds, wall_seconds(peer))
        for _ in range(TURNS)
    ]
    ours, theirs = (median(times) for times in zip(*turns, strict=True))
    core = CPU_SHARE * leastnet(*sweep, "--seeds", nets // CPU_SHARE, "--threads", 1).wall_seconds
    rivals = [f"{seconds:.3g} s, {seconds / ours:.1f}x" for seconds in (theirs, core)]
    return [f"{nets:,} {work}", f"{ours:.3g} s", *rivals]


def compare(xor_nets: int, adam_nets: int) -> None:
    x, y = friedman(256, 4)
    online = [save_table("xor.csv", *XOR), *TEXTBOOK, "--hidden", 2, "--lr", 0.5, "--epochs", 100_000]
    adam: list[object] = [save_table("t.csv", x, y), "--hidden", "8,8", "--optimizer", "adam", "--lr", 0.01]
    adam += ["--batch", 32, "--epochs", 400]
    rows = [
        race("XOR nets, 100,000 epochs", xor_nets, online, peers.jax_online(*XOR, xor_nets, 100_000, 0.5)),
        race("x 4-8-8-1, Adam", adam_nets, adam, peers.jax_adam(x, y, [8, 8], 32, 400, 0.01, adam_nets)),
    ]
    print_table(["Work", "leastnet", "JAX", "One core"], rows)


if __name__ == "__main__":
    adapters = leastnet("devices").result["gpus"]
    if not adapters or "emulated" in adapters[0] or jax.default_backend() != "gpu":
        sys.exit(f"This needs a real GPU. leastnet has {adapters}, and JAX has {jax.devices()}.")
    print(f"leastnet on {adapters[0]}, and JAX on {jax.devices()[0].device_kind}\n")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        compare(1 << 20, 1 << 16)
