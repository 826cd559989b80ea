"""The same training with other tools. Each peer returns its CPU seconds and its final loss.

Imports, compilation and the loading of data are not timed.
"""

import subprocess
import time
import warnings
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
import scipy.linalg
from product import HERE, Array
from sklearn.neural_network import MLPRegressor

Peer = Callable[[], tuple[float, float]]


def clocked(work: Callable[[], Any]) -> Peer:
    def run() -> tuple[float, float]:
        start = time.process_time()
        loss = float(np.median(work()))
        return time.process_time() - start, loss

    return run


def compiled(function: Callable[..., Any], *arguments: Any) -> Peer:
    program = jax.jit(function).lower(*arguments).compile()
    return clocked(lambda: program(*arguments))


def starting_layers(widths: list[int], seed: int, nets: tuple[int, ...] = ()) -> list[Array]:
    """A matrix for each layer, with the biases as its last row."""
    random = np.random.default_rng(seed)
    return [
        (random.uniform(-1, 1, (*nets, reads + 1, nodes)) * (6 / (reads + nodes)) ** 0.5).astype("f4")
        for reads, nodes in pairwise(widths)
    ]


def jax_online(x: Array, y: Array, nets: int, epochs: int, rate: float) -> Peer:
    """2-2-1 sigmoid nets. Each weight is a vector over the nets, and the rows are compiled in."""

    def node(weights: list[Any], a: Any, b: Any) -> Any:
        return jax.nn.sigmoid(weights[0] * a + weights[1] * b + weights[2])

    def moved(weights: list[Any], delta: Any, a: Any, b: Any) -> list[Any]:
        return [weights[0] - delta * a, weights[1] - delta * b, weights[2] - delta]

    def epoch(_: int, nodes: list[list[Any]]) -> list[list[Any]]:
        for (a, b), target in zip(x.tolist(), y.tolist(), strict=True):
            hidden = [node(weights, a, b) for weights in nodes[:2]]
            output = node(nodes[2], *hidden)
            delta = rate * (output - target) * output * (1 - output)
            nodes = [
                *(moved(nodes[i], delta * nodes[2][i] * h * (1 - h), a, b) for i, h in enumerate(hidden)),
                moved(nodes[2], delta, *hidden),
            ]
        return nodes

    def train(start: Any) -> Any:
        first, second, last = jax.lax.fori_loop(0, epochs, epoch, [list(weights) for weights in start])
        a, b = x.T[:, :, None]
        return ((node(last, node(first, a, b), node(second, a, b)) - y[:, None]) ** 2).mean(0)

    return compiled(train, np.random.default_rng(0).uniform(-1, 1, (3, 3, nets)).astype("f4"))


def jax_adam(x: Array, y: Array, hidden: list[int], batch: int, epochs: int, rate: float, nets: int) -> Peer:
    """The whole run is one compiled loop, mapped over the nets if there are several."""
    random, optimizer = np.random.default_rng(0), optax.adam(rate)
    batches = random.permuted(np.tile(np.arange(len(y), dtype="i4"), (epochs, 1)), axis=1).reshape(-1, batch)

    def loss(layers: Any, values: Any, targets: Any) -> Any:
        for depth, (weights, biases) in enumerate(layers):
            values = (jnp.tanh(values) if depth else values) @ weights + biases
        return jnp.mean((values[:, 0] - targets) ** 2)

    def train(layers: Any, x: Any, y: Any, batches: Any) -> Any:
        def step(carry: Any, rows: Any) -> Any:
            updates, state = optimizer.update(jax.grad(loss)(carry[0], x[rows], y[rows]), carry[1])
            return (optax.apply_updates(carry[0], updates), state), None

        (layers, _), _ = jax.lax.scan(step, (layers, optimizer.init(layers)), batches)
        return loss(layers, x, y)

    matrices = starting_layers([x.shape[1], *hidden, 1], 0, (nets,) if nets > 1 else ())
    layers = [(matrix[..., :-1, :], matrix[..., -1, :]) for matrix in matrices]
    return compiled(jax.vmap(train, (0, None, None, None)) if nets > 1 else train, layers, x, y, batches)


def sklearn_adam(x: Array, y: Array, hidden: list[int], batch: int, epochs: int, rate: float) -> Peer:
    warnings.filterwarnings("ignore", "Stochastic Optimizer")
    options = {
        "batch_size": batch,
        "learning_rate_init": rate,
        "max_iter": epochs,
        "n_iter_no_change": epochs,
    }
    net = MLPRegressor(hidden_layer_sizes=hidden, activation="tanh", alpha=0, random_state=0, **options)
    return clocked(lambda: 2 * net.fit(x, y).loss_)


def numpy_lm(x: Array, y: Array, hidden: list[int], goal: float, seed: int) -> Peer:
    """Levenberg-Marquardt in f32 on OpenBLAS, until the loss is `goal`, or for 500 steps."""
    ones = np.ones((1, len(y)), "f4")

    def forward(layers: list[Array]) -> tuple[list[Array], Array]:
        values = [np.vstack([x.T, ones])]
        for matrix in layers[:-1]:
            values.append(np.vstack([np.tanh(matrix.T @ values[-1]), ones]))
        return values, layers[-1][:, 0] @ values[-1] - y

    def train() -> float:
        layers, damping = starting_layers([x.shape[1], *hidden, 1], seed), 1e-3
        ends = np.cumsum([matrix.size for matrix in layers])
        jacobian = np.empty((ends[-1], len(y)), "f4")
        values, residual = forward(layers)
        for _ in range(500):
            if np.mean(residual**2) <= goal or damping > 1e9:
                break
            delta = ones
            for matrix, read, rows in [*zip(layers, values, np.split(jacobian, ends[:-1]), strict=True)][
                ::-1
            ]:
                np.multiply(read[:, None], delta, out=rows.reshape(*matrix.shape, -1))
                delta = np.dot(matrix[:-1], delta) * (1 - read[:-1] ** 2)
            gram, gradient = jacobian @ jacobian.T, jacobian @ residual
            while damping <= 1e9:
                damped = gram + damping * np.eye(len(gram), dtype="f4")
                _, step, failed = scipy.linalg.lapack.sposv(damped, gradient)
                steps = np.split(step, ends[:-1])
                trial = [
                    matrix - part.reshape(matrix.shape) for matrix, part in zip(layers, steps, strict=True)
                ]
                if not failed and (after := forward(trial))[1] @ after[1] < residual @ residual:
                    layers, (values, residual), damping = trial, after, damping / 10
                    break
                damping *= 10
        return float(np.mean(residual**2))

    return clocked(train)


def fann(x: Array, y: Array, hidden: list[int], method: str, epochs: int, goal: float) -> Peer:
    subprocess.run(["gcc", "-O2", HERE / "fann.c", "-o", "fann", "-lfloatfann"], check=True)
    np.savetxt(f"{method}.data", np.column_stack([x, y]), header=f"{len(y)} {x.shape[1]} 1", comments="")

    def run() -> tuple[float, float]:
        words = ["./fann", f"{method}.data", method, epochs, goal, x.shape[1], *hidden, 1]
        seconds, loss = map(float, subprocess.check_output([str(word) for word in words]).split())
        return seconds, loss

    return run
