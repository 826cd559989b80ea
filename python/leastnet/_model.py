"""A trained net or fitted code."""

from typing import Any, Literal

import numpy as np

from . import _native
from ._data import Array, as_array, as_floats, as_seconds, distinct, frame_keys, stack
from ._report import Path, Result

Layout = Literal["serial", "pipeline"]


class Model(Result[_native.Model]):
    """It takes and returns values in your own units. `inputs` and `outputs` are the names of its columns."""

    def __init__(self, native: _native.Model) -> None:
        super().__init__(native)
        summary = native.summary()
        self.inputs: list[str] = [column["name"] for column in summary["inputs"]]
        self.outputs: list[str] = [column["name"] for column in summary["outputs"]]
        self._labels = [labels_of(column) for column in summary["inputs"]]
        self._reads_numbers = all("meaning" not in column for column in summary["inputs"])
        labels = labels_of(summary["outputs"][0])
        self.classes: Array | None = typed(labels) if labels else None

    def predict(self, X: Any, *, threads: int | None = None) -> Array:
        """A value or a label for each row, or a row of values if there are several outputs.

        A data frame's columns are matched by name, if the model has names.
        """
        outputs = self._apply(X, False, threads)
        return outputs if self.classes is None else self.classes[outputs.astype(np.intp)]

    def predict_proba(self, X: Any, *, threads: int | None = None) -> Array:
        """For each row, the probability of each of `classes`."""
        return self._apply(X, True, threads)

    def export(self, path: Path, *, testbench: bool = False, layout: Layout | None = None) -> None:
        """The extension picks the format: .json, .c (with its .h), .rs, .v, .onnx or .html."""
        self._native.export(path, testbench, layout)

    def _apply(self, X: Any, probabilities: bool, threads: int | None) -> Array:
        is_plain = self._reads_numbers and type(X) is np.ndarray
        outputs = self._native.apply(X, probabilities, threads) if is_plain else None
        if outputs is None:
            matrix = self._matrix(X)
            outputs = self._native.apply(matrix, probabilities, threads)
            if outputs is None:
                raise ValueError(self._misfit(matrix.shape))
        return outputs

    def _matrix(self, X: Any) -> Array:
        if (keys := frame_keys(X)) is None:
            values = as_array(X, "X") if self._reads_numbers else np.asarray(X, object)
            if values.ndim < 2:
                values = values.reshape((-1, 1) if len(self.inputs) == 1 else (1, -1))
            if values.ndim != 2 or values.shape[1] != len(self.inputs):
                raise ValueError(self._misfit(np.shape(X)))
            if self._reads_numbers:
                return as_floats(values, "X")
            columns = list(values.T)
        else:
            if self._native.has_names() and any(isinstance(key, str) for key in keys):
                if missing := [name for name in self.inputs if name not in keys]:
                    raise ValueError(f"X lacks the columns {missing}; it has {keys}")
                keys = self.inputs
            columns = [np.atleast_1d(np.asarray(X[key])) for key in keys]
            if len(columns) != len(self.inputs):
                raise ValueError(self._misfit((len(columns[0]) if columns else 0, len(columns))))
        return stack(list(map(encode, columns, self.inputs, self._labels)), "X")

    def _misfit(self, shape: tuple[int, ...]) -> str:
        return f"X has the shape {shape}, but needs a column for each of {', '.join(self.inputs)}"

    def __getstate__(self) -> str:
        return self._native.to_json()

    def __setstate__(self, text: str) -> None:
        Model.__init__(self, _native.Model(text))


def load(path: Path) -> Model:
    """Reads a model file (.json), or imports an ONNX or FANN net."""
    return Model(_native.Model.load(path))


def labels_of(column: dict[str, Any]) -> list[str]:
    meaning = column.get("meaning")
    return meaning.get("labels", []) if isinstance(meaning, dict) else []


def typed(labels: list[str]) -> Array:
    """A model keeps its labels as text. Those that were numbers or truth values come back as such."""
    if labels == ["False", "True"]:
        return np.array([False, True])
    for kind in (int, float):
        try:
            if all(str(kind(label)) in (label, f"{label}.0") for label in labels):
                return np.array([kind(label) for label in labels])
        except ValueError:
            continue
    return np.array(labels)


def encode(values: Array, name: str, labels: list[str]) -> Array:
    what = f"column {name!r} of X"
    if not labels or values.ndim != 1:
        return as_floats(as_seconds(values) if values.dtype.kind == "M" else values, what)
    texts, codes = distinct(values, what)
    places = _native.places(labels, texts)
    if None in places:
        raise ValueError(f"{what} has {texts[places.index(None)]!r}, but the model knows only {labels}")
    return np.array(places, np.float64)[codes]
