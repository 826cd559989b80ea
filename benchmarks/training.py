"""Training speed beside other tools, on one core, and how it scales with threads and rows."""

import os
import tempfile
from statistics import median

import numpy as np
import peers
from product import Array, leastnet, print_table, save_table

TURNS = 5
ONE_RUN = "--threads 1 --holdout 0 --decay 0 --restarts 1".split()
TEXTBOOK = "--plain --activation sigmoid --output-activation sigmoid --optimizer sgd --batch 1".split()
XOR = np.array([[0, 0], [0, 1], [1, 0], [1, 1]], "f4"), np.array([0, 1, 1, 0], "f4")


def friedman(rows: int, inputs: int) -> tuple[Array, Array]:
    """Friedman's first function, less its last term, with standardised values."""
    u = np.random.default_rng(1).random((rows, inputs), "f4")
    y = 10 * np.sin(np.pi * u[:, 0] * u[:, 1]) + 20 * (u[:, 2] - 0.5) ** 2 + 10 * u[:, 3]
    return (u - u.mean(0)) / u.std(0), (y - y.mean()) / y.std()


def franke() -> tuple[Array, Array]:
    u, v = np.indices((64, 64), "f4").reshape(2, -1) / 7
    bumps = [(0.75, 2, 2, 4), (0.5, 7, 3, 4), (-0.2, 4, 7, 1)]
    z = 0.75 * np.exp(-((u + 1) ** 2) / 49 - (v + 1) / 10)
    for height, a, b, spread in bumps:
        z += height * np.exp(-((u - a) ** 2 + (v - b) ** 2) / spread)
    return np.column_stack([u, v]) / 4.5 - 1, z


def race(
    work: str, command: list[object], rivals: dict[str, tuple[list[peers.Peer], float]]
) -> list[list[str]]:
    """Takes turns with each rival. A rival that does a share of the work has its time multiplied up."""
    rows = []
    for name, (turns, multiple) in rivals.items():
        pairs = [(leastnet(*command, "--seed", seed), *peer()) for seed, peer in enumerate(turns)]
        result = pairs[0][0].result
        loss = result["groups"][0]["median_loss"] if "groups" in result else result["train"]["rmse"] ** 2
        rows.append(
            [
                work,
                f"{median(ours.cpu_seconds for ours, _, _ in pairs):.3f} s",
                name,
                f"{median(multiple * theirs for _, theirs, _ in pairs):.3g} s",
                f"{median(multiple * theirs / ours.cpu_seconds for ours, theirs, _ in pairs):.1f}x",
                f"{loss:.1e} / {median(theirs for _, _, theirs in pairs):.1e}",
            ]
        )
    return rows


def against_peers() -> None:
    xor = ["sweep", save_table("xor.csv", *XOR), *TEXTBOOK, *ONE_RUN, "--hidden", 2, "--lr", 0.5]
    xor += ["--epochs", 100_000, "--seeds", 1024]
    online = [peers.jax_online(*XOR, 1024, 100_000, 0.5)] * TURNS
    one_fann = [peers.fann(*XOR, [2], "xor", 100_000, -1)] * TURNS
    rows = race("1,024 XOR nets, 100,000 epochs", xor, {"JAX": (online, 1), "FANN": (one_fann, 1024)})
    rows += race("The same, stopping at 1e-4", [*xor, "--stop-loss", 1e-4], {"JAX": (online, 1)})

    for nets, (x, y), hidden, batch, epochs, rate in [
        (256, friedman(256, 4), [8, 8], 32, 400, 0.01),
        (1, friedman(20_480, 8), [32, 32], 32, 200, 0.001),
        (1, friedman(20_480, 8), [32, 32], 256, 200, 0.001),
    ]:
        command: list[object] = ["sweep", "--seeds", nets] if nets > 1 else ["train"]
        command += [save_table("t.csv", x, y), *ONE_RUN, "--hidden", ",".join(map(str, hidden))]
        command += ["--optimizer", "adam", "--lr", rate, "--batch", batch, "--epochs", epochs]
        rivals: dict[str, tuple[list[peers.Peer], float]] = {
            "JAX": ([peers.jax_adam(x, y, hidden, batch, epochs, rate, nets)] * TURNS, 1),
            "scikit-learn": ([peers.sklearn_adam(x, y, hidden, batch, epochs, rate)], nets),
        }
        shape = "-".join(map(str, [x.shape[1], *hidden, 1]))
        rows += race(f"{nets} x {shape}, Adam, batch {batch}", command, rivals)

    x, y = franke()
    command = ["train", save_table("t.csv", x, y), *ONE_RUN, "--hidden", "12,12", "--stop-loss", 9e-8]
    rivals = {
        "numpy LM": ([peers.numpy_lm(x, y, [12, 12], 9e-8, seed) for seed in range(TURNS)], 1),
        "FANN RPROP, cut short": ([peers.fann(x, y, [12, 12], "rprop", 3000, 9e-8)], 1),
    }
    rows += race("Franke's function to RMSE 3e-4", command, rivals)
    print_table(["Work", "leastnet", "Peer", "Its time", "Ratio", "Loss, ours / theirs"], rows)


def scaling() -> None:
    sweep = ["sweep", save_table("xor.csv", *XOR), *TEXTBOOK, "--hidden", 2, "--stop-loss", 1e-4, "--seed", 0]
    slow = [*sweep, "--lr", 0.5, "--epochs", 100_000, "--seeds", 8192]
    big = save_table("big.csv", *friedman(1_000_000, 8))
    jobs: dict[str, list[object]] = {
        "8,192 XOR runs, one thread": [*slow, "--threads", 1],
        "The same, two threads": [*slow, "--threads", 2],
        "The same, one thread, AVX2": [*slow, "--threads", 1, "--simd", "avx2"],
        "1,000,000 XOR runs at rate 10": [*sweep, "--lr", 10, "--epochs", 3000, "--seeds", 1_000_000],
        "`train` on defaults, 4 rows": ["train", "xor.csv", "--seed", 0],
        "`train` on defaults, 1,000 rows": ["train", save_table("t.csv", *friedman(1000, 8)), "--seed", 0],
        "`train` on defaults, 1,000,000 rows": ["train", big, "--seed", 0, "-o", "m.json"],
        f"`eval` on those rows ({os.path.getsize(big) / 1e6:.0f} MB of CSV)": ["eval", "m.json", big],
    }
    seconds = {name: median(leastnet(*job).wall_seconds for _ in range(3)) for name, job in jobs.items()}
    print_table(["Work", "Time"], [[name, f"{time:.3g} s"] for name, time in seconds.items()])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        scaling()
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
        against_peers()
