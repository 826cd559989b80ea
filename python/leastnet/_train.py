"""Training one model."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from . import _native
from ._data import data_of
from ._model import Model
from ._report import Result

# These take one value, even in a sweep.
SINGLE = {"restarts", "ensemble", "classify", "plain", "seed", "log_every"}
# A value of these has an entry for each hidden layer.
LAYERED = {"hidden", "nodes"}


class Trained(Result[_native.Trained]):
    """The result of `train`. Its report replays the training."""

    def __init__(self, native: _native.Trained) -> None:
        super().__init__(native)
        self.model = Model(native.model())


def train(X: Any, y: Any, *, threads: int | None = None, **options: Any) -> Trained:
    """Trains a net, and chooses whatever the options leave open.

    The options are those of `leastnet train`, such as `hidden=(8, 8)`, `optimizer="adam"` or `seed=1`.
    """
    layered = {name: [options[name]] for name in LAYERED if options.get(name) is not None}
    return Trained(_native.train(data_of(X, y), grid_of(options | layered), True, threads))


def listed(value: Any) -> list[Any]:
    value = plain(value)
    is_several = isinstance(value, Iterable) and not isinstance(value, str)
    return list(map(plain, value)) if is_several else [value]


def plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value


def grid_of(options: Mapping[str, Any]) -> dict[str, Any]:
    """Each option with its list of values. For the layers, a tuple is one value, and a list is several."""
    grid = {}
    for name, value in options.items():
        if value is None:
            continue
        if name in LAYERED:
            values = [value] if isinstance(value, tuple) else listed(value)
            grid[name] = [[] if layers == [0] else layers for layers in map(listed, values)]
        else:
            grid[name] = plain(value) if name in SINGLE else listed(value)
        if grid[name] == []:
            raise ValueError(f"{name}: give at least one value")
    return grid
