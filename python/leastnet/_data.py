"""Arrays and data frames as matrices of numbers. Any frame with `columns` will do, as will a dict."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native

Array = NDArray[Any]
NUMBERS = "biuf"


@dataclass
class Columns:
    """The inputs or the targets. A column with labels holds places among them."""

    values: Array
    names: list[str]
    has_names: bool
    labels: list[list[str]] = field(default_factory=list)
    dates: list[int] = field(default_factory=list)


Data = tuple[Columns, Columns]


def is_sparse(table: Any) -> bool:
    return hasattr(table, "toarray")


def frame_keys(table: Any) -> list[Any] | None:
    keys = table if isinstance(table, Mapping) and not is_sparse(table) else getattr(table, "columns", None)
    return None if keys is None else list(keys)


def as_array(table: Any, what: str) -> Array:
    if is_sparse(table):
        raise TypeError(f"{what} is sparse; give {what}.toarray()")
    if np.ma.is_masked(table):
        raise ValueError(f"{what} has masked values; drop or fill them")
    values = np.asarray(table)
    if values.ndim == 0 and not isinstance(table, Real):
        raise TypeError(f"{what} must be an array or a data frame, not {type(table).__name__}")
    return values


def as_floats(values: Array, what: str) -> Array:
    """C-contiguous f32 and f64 are returned as they are."""
    if values.dtype.kind not in NUMBERS + "O" or is_text(values):
        raise TypeError(f"{what} must hold real numbers, not {'text' if is_text(values) else values.dtype}")
    try:
        return np.require(values, np.float32 if values.dtype == np.float32 else np.float64, ["C", "A", "E"])
    except TypeError as error:
        raise TypeError(f"{what} must hold real numbers: {error}") from None


def as_seconds(values: Array) -> Array:
    return np.asarray((values - np.datetime64(0, "s")) / np.timedelta64(1, "s"))


def is_text(values: Array) -> bool:
    return values.dtype.kind in "UT" or (
        values.dtype == object and any(isinstance(value, str) for value in values.flat)
    )


def holds_labels(column: Any) -> bool:
    return str(getattr(column, "dtype", "")) == "category" or is_text(np.asarray(column))


def distinct(values: Array, what: str) -> tuple[list[str], Array]:
    """The labels in order, and each row's place among them."""
    seen: dict[Any, int] = {}
    codes = np.fromiter((seen.setdefault(value, len(seen)) for value in values.tolist()), np.intp)
    for value, code in seen.items():
        if not isinstance(value, str | Real) or value != value:
            raise ValueError(f"{what} has {value} at index {np.argmax(codes == code)}, in place of a label")
    order = sorted(seen, key=lambda value: (isinstance(value, str), value))
    return [str(value) for value in order], np.argsort([seen[value] for value in order])[codes]


def categories(values: Array, what: str) -> tuple[list[str], Array]:
    """As `distinct`, but the spellings of one label count as one, as they do in a file."""
    labels, codes = distinct(values, what)
    kept, merged = np.unique(np.array(_native.places(labels, labels), np.intp), return_inverse=True)
    return [labels[place] for place in kept], merged[codes]


def stack(columns: list[Array], what: str) -> Array:
    if len({column.shape for column in columns}) != 1 or columns[0].ndim != 1:
        raise ValueError(f"{what} needs one or more columns of the same length, each with a name of its own")
    return np.column_stack(columns)


def of_frame(table: Any, keys: list[Any], what: str) -> Columns:
    columns, labels, dates = [], [], []
    for at, key in enumerate(keys):
        values, own, place = np.asarray(table[key]), list[str](), f"column {key!r} of {what}"
        if values.dtype.kind == "M":
            values = as_seconds(values)
            dates.append(at)
        elif values.ndim == 1 and holds_labels(table[key]):
            own, values = categories(values, place)
        columns.append(as_floats(values, place))
        labels.append(own)
    has_names = all(isinstance(key, str) for key in keys)
    names = keys if has_names else default_names(len(keys), what)
    return Columns(stack(columns, what), names, has_names, labels, dates)


def default_names(count: int, what: str) -> list[str]:
    if what == "y" and count == 1:
        return ["y"]
    return [f"{'y' if what == 'y' else 'c'}{at + 1}" for at in range(count)]


def columns_of(table: Any, what: str) -> Columns:
    """A vector is one column."""
    if (keys := frame_keys(table)) is not None:
        return of_frame(table, keys, what)
    values, name = as_array(table, what), getattr(table, "name", None)
    if values.ndim == 1 and (isinstance(name, str) and name or holds_labels(table)):
        return of_frame({name or 0: table}, [name or 0], what)
    if values.ndim not in (1, 2) or values.size == 0:
        raise ValueError(f"{what} must have a row for each sample, but its shape is {values.shape}")
    values = as_floats(values, what).reshape(len(values), -1)
    return Columns(values, default_names(values.shape[1], what), False)


def data_of(X: Any, y: Any) -> Data:
    return columns_of(X, "X"), columns_of(y, "y")
