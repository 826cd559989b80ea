"""The cheapest code that meets an error budget."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from . import _native
from ._data import Array, data_of
from ._function import Function
from ._model import Layout, Model
from ._report import Path, Result
from ._train import listed, plain

Allowance = float | str
Budget = Allowance | Sequence[Allowance] | Mapping[str, Allowance]
Names = str | Sequence[str]


class BudgetError(ValueError):
    """There is no code, because the budget was not met. The message says why, and what to try."""


class Fit(Result[_native.Fit]):
    """The result of `fit`. If the budget is not `met`, using its code raises `BudgetError`."""

    def __init__(self, native: _native.Fit) -> None:
        super().__init__(native)
        summary, model = native.summary(), native.model()
        self._model = None if model is None else Model(model)
        self.met: bool = summary["met"]
        self.method: str | None = summary["method"]
        self.max_error: float | None = summary["max_error"]
        self.evidence: Literal["proved", "searched", "measured"] | None = summary["evidence"]
        self.cost: dict[str, Any] | None = summary["cost"]

    @property
    def model(self) -> Model:
        if self._model is None:
            raise BudgetError(f"the budget was not met\n{self!r}")
        return self._model

    def predict(self, X: Any) -> Array:
        """What the code gives, bit for bit."""
        return self.model.predict(X)

    def export(self, path: Path, *, testbench: bool = False, layout: Layout | None = None) -> None:
        """The extension picks the format: .c (with its .h), .rs, .v, .json or .html."""
        self.model.export(path, testbench=testbench, layout=layout)


def fit(
    source: Any,
    y: Any = None,
    *,
    ranges: Mapping[str, tuple[float, float]] | None = None,
    max_error: Budget | None = None,
    rmse: Budget | None = None,
    chip: Literal["cortex-m0", "avr", "cortex-m4f", "ice40", "host"] = "cortex-m0",
    minimize: Literal["balanced", "flash", "cycles"] = "balanced",
    max_flash: int | None = None,
    max_cycles: int | None = None,
    methods: Names | None = None,
    nodes: Names | None = None,
    effort: Literal["quick", "normal", "thorough"] = "normal",
    layout: Layout = "serial",
    integer: Names = (),
    target: Names = (),
    holdout: float | None = None,
    seed: int | None = None,
    threads: int | None = None,
) -> Fit:
    """Finds cheap, verified code for a chip. The options are those of `leastnet fit`.

    The source is a formula or a callable with `ranges`, or `X` with `y`, or a model or a fitted estimator.
    A callable gets an argument for each range, and returns a number, a tuple or a dict of outputs.
    A budget is a number, a share of the range such as "0.1%", or a dict with one for each output.
    """
    if (max_error is None) == (rmse is None):
        raise TypeError("give one of `max_error` and `rmse`")
    if not isinstance(ranges, Mapping | None):
        raise TypeError("`ranges` must be a dict such as {'x': (0, 1)}")
    budget, ranges, integer = max_error if rmse is None else rmse, ranges or {}, listed(integer)
    if y is not None and ranges:
        raise ValueError("ranges: arrays have the ranges of their rows")
    if y is None and holdout is not None:
        raise ValueError("holdout: it is for arrays")
    if y is None and (unknown := [name for name in integer if name not in ranges]):
        raise ValueError(f"integer: `{unknown[0]}` has no range")
    if listed(target) and not isinstance(source, str):
        raise ValueError("target: it names statements of a formula")
    named = [f"{name}={amount}" for name, amount in budget.items()] if isinstance(budget, Mapping) else None
    request = {
        "ranges": [(name, listed(ends), name in integer) for name, ends in ranges.items()],
        "target": listed(target),
        "budget": named or list(map(str, listed(budget))),
        "rms": rmse is not None,
        "chip": chip,
        "layout": layout,
        "minimize": minimize,
        "max_flash": plain(max_flash),
        "max_cycles": plain(max_cycles),
        "methods": None if methods is None else listed(methods),
        "nodes": None if nodes is None else listed(nodes),
        "effort": effort,
        "holdout": plain(holdout),
        "integer": integer,
        "seed": plain(seed),
    }
    return Fit(_native.fit(native_source(source, y, list(ranges)), request, threads))


def native_source(source: Any, y: Any, inputs: list[str]) -> Any:
    if y is not None:
        if isinstance(source, str) or callable(source):
            raise TypeError("give the ranges by name, as in ranges={'x': (0, 1)}")
        return data_of(source, y)
    if isinstance(model := getattr(source, "model_", getattr(source, "model", source)), Model):
        return model._native
    if not (isinstance(source, str) or callable(source)):
        raise TypeError(
            f"cannot fit {type(source).__name__}; give a formula, a callable, a model, or X and y"
        )
    if not inputs:
        raise ValueError("ranges: give one for each input, as in ranges={'x': (0, 1)}")
    return source if isinstance(source, str) else Function(source, inputs)
