"""Many settings times many seeds, here or on an executor."""

from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from . import _native
from ._data import Data, as_floats, data_of
from ._model import Model
from ._report import Result
from ._train import grid_of

if TYPE_CHECKING:
    import pandas

MOST_PARTS = 64
# Fewer would leave lanes of a vector empty.
LEAST_SEEDS_PER_PART = 16


class Executor(Protocol):
    """A `concurrent.futures` executor, or a Dask client."""

    def submit(self, function: Any, /, *arguments: Any) -> Any: ...


class Sweep(Result[_native.Sweep]):
    """`groups` has each setting's options and statistics. `best` is the run with the lowest loss."""

    def __init__(self, native: _native.Sweep) -> None:
        super().__init__(native)
        summary, best = native.summary(), native.best()
        self.seed: int = summary["seed"]
        self.groups: list[dict[str, Any]] = summary["groups"]
        self.best = None if best is None else Model(best)

    def to_frame(self) -> "pandas.DataFrame":
        """A row for each setting. It needs pandas."""
        import pandas

        rows = [
            {name: cell(value) for name, value in group.items() if name not in ("spread", "diagnosis")}
            for group in self.groups
        ]
        return pandas.DataFrame(rows)

    def runs_frame(self) -> "pandas.DataFrame":
        """A row for each run, with its row in `to_frame` and the options that vary. It needs pandas."""
        import pandas

        figures, ends = self._native.runs()
        group = np.repeat(np.arange(len(self.groups)), len(figures["seed"]) // len(self.groups))
        options = self.to_frame()[self._native.varied()].rename(columns={"epochs": "epoch_cap"})
        runs = options.iloc[group].reset_index(drop=True).assign(group=group, **figures)
        return runs.assign(end=pandas.Categorical.from_codes(figures["end"], pandas.Index(ends)))


def cell(value: Any) -> Any:
    """Tuples can be grouped by, and lists cannot."""
    return tuple(value) if isinstance(value, list) else value


def sweep(
    X: Any,
    y: Any,
    *,
    seeds: int = 100,
    executor: Executor | None = None,
    parts: int | None = None,
    threads: int | None = None,
    **options: Any,
) -> Sweep:
    """Trains `seeds` nets for each combination of the options, such as `lr=[0.5, 2], hidden=[4, (4, 4)]`.

    An executor gets the seeds in `parts` ranges, and the result is the same as without it. Each part
    takes one thread, unless `threads` says otherwise.
    """
    if seeds < 1 or (parts is not None and parts < 1):
        raise ValueError("`seeds` and `parts` must be at least 1")
    data, grid, done = data_of(X, y), grid_of(options), []
    if executor is not None:
        grid["seed"] = _native.check_sweep(data, grid, seeds)
        count = min(parts or min(MOST_PARTS, -(-seeds // LEAST_SEEDS_PER_PART)), seeds)
        done = run_parts(executor, data, grid, [seeds * at // count for at in range(count + 1)], threads or 1)
    return Sweep(_native.sweep(data, grid, seeds, threads, done))


def run_parts(
    executor: Executor, data: Data, grid: dict[str, Any], cuts: list[int], threads: int
) -> list[bytes]:
    # Dask passes a future's result to the tasks that name it, so the rows travel once to each worker.
    # Unlike scattered data, that result is made again if its worker dies.
    shared = executor.submit(pair, *data) if hasattr(executor, "scatter") else data
    futures = []
    try:
        for first, end in pairwise(cuts):
            own = grid | {"seed": (grid["seed"] + first) % 2**64}
            futures.append(executor.submit(run_part, shared, own, end - first, threads))
        return [future.result() for future in futures]
    except BaseException:
        for future in futures:
            future.cancel()
        raise


def pair(*parts: Any) -> tuple[Any, ...]:
    return parts


def run_part(data: Data, grid: dict[str, Any], seeds: int, threads: int) -> bytes:
    # Arrays that came over a network may lie at any address.
    X, y = (replace(columns, values=as_floats(columns.values, "X")) for columns in data)
    return _native.sweep_part((X, y), grid, seeds, threads)
