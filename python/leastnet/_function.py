"""A Python callable as a source, whether it takes arrays or only numbers."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ._data import Array, as_floats

Answers = tuple[list[str], Array]
PROBES = 7


class Function:
    """Calls it with whole columns, if on a few points that gives the same as calling it point by point."""

    def __init__(self, function: Callable[..., Any], inputs: list[str]) -> None:
        self.function, self.inputs = function, inputs
        self.by_name = takes_names(function, inputs)
        self.evaluate: Callable[[Array], Answers] | None = None

    def __call__(self, points: Array) -> Answers:
        if self.evaluate is None:
            # A count of its own, so that neither inputs nor outputs can be mistaken for points.
            self.evaluate = self.choose(np.resize(points, (PROBES + len(self.inputs), len(self.inputs))))
        names, values = self.evaluate(points)
        return names, values.astype(np.float64).ravel()

    def choose(self, probes: Array) -> Callable[[Array], Answers]:
        try:
            together = self.on_columns(probes)[1]
        except Exception:
            return self.on_each_point
        try:
            alone = self.on_each_point(probes)[1]
        except Exception:
            return self.on_columns
        agree = together.shape == alone.shape and np.allclose(together, alone, 1e-6, 0, equal_nan=True)
        return self.on_columns if agree else self.on_each_point

    def call(self, values: Sequence[Any]) -> tuple[list[str], list[Any]]:
        result = (
            self.function(**dict(zip(self.inputs, values, strict=True)))
            if self.by_name
            else self.function(*values)
        )
        if isinstance(result, Mapping):
            return list(map(str, result)), list(result.values())
        if result is None:
            raise TypeError("the function returned None")
        return [], list(result) if isinstance(result, tuple | list) else [result]

    def on_columns(self, points: Array) -> Answers:
        names, outputs = self.call(list(points.T.copy()))
        values = np.column_stack(outputs)
        if len(values) != len(points):
            raise ValueError(f"the function gave {len(values)} rows for {len(points)} points")
        return names, as_floats(values, "the function's result")

    def on_each_point(self, points: Array) -> Answers:
        names, rows = list[str](), []
        for point in points.tolist():
            names, outputs = self.call(point)
            rows.append(outputs)
        return names, as_floats(np.array(rows), "the function's result").reshape(len(points), -1)


def takes_names(function: Callable[..., Any], inputs: list[str]) -> bool:
    try:
        inspect.signature(function).bind(**dict.fromkeys(inputs))
        return set(inputs) <= set(inspect.signature(function).parameters)
    except (TypeError, ValueError):
        return False
