"""scikit-learn's estimator interface."""

import json
import os
import warnings
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from numbers import Integral, Real
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from . import _native
from ._data import Array, Columns, columns_of, frame_keys, holds_labels
from ._model import Model, labels_of
from ._report import Path, Report
from ._takeover import ACTIVATIONS, dense_net, unwrap
from ._train import grid_of

FLOATS = [np.float64, np.float32]
# The parameter for each of leastnet's options, where their names differ.
PARAMETERS = {
    "hidden": "hidden_layer_sizes",
    "optimizer": "solver",
    "decay": "alpha",
    "batch": "batch_size",
    "lr": "learning_rate_init",
    "epochs": "max_iter",
    "holdout": "validation_fraction",
    "patience": "n_iter_no_change",
    "seed": "random_state",
}
SCHEDULES = {"auto": None, "constant": "constant", "invscaling": "linear", "adaptive": "linear"}
# scikit-learn divides `alpha` by the rows of a batch, and this is its default.
SKLEARN_BATCH = 200
WITHOUT_EFFECT = [
    "tol",
    "shuffle",
    "verbose",
    "power_t",
    "nesterovs_momentum",
    "beta_1",
    "beta_2",
    "epsilon",
    "max_fun",
]


@dataclass(repr=False, eq=False)
class MLP(BaseEstimator):  # type: ignore[misc]
    hidden_layer_sizes: int | Sequence[int] | None = None
    activation: Literal["tanh", "logistic", "relu", "identity", "softsign"] = "tanh"
    _: KW_ONLY
    solver: Literal["auto", "lm", "lbfgs", "adam", "sgd", "rprop"] = "auto"
    alpha: float | None = None
    batch_size: int | Literal["auto"] = "auto"
    learning_rate: Literal["auto", "constant", "invscaling", "adaptive"] = "auto"
    learning_rate_init: float | None = None
    max_iter: int | None = None
    momentum: float = 0.9
    early_stopping: bool | Literal["auto"] = "auto"
    validation_fraction: float = 0.1
    n_iter_no_change: int | None = None
    random_state: int | np.random.RandomState | None = None
    restarts: int | None = None
    ensemble: int | None = None
    n_jobs: int | None = None
    tol: float = 1e-4
    shuffle: bool = True
    verbose: bool = False
    power_t: float = 0.5
    nesterovs_momentum: bool = True
    beta_1: float = 0.9
    beta_2: float = 0.999
    epsilon: float = 1e-8
    max_fun: int = 15_000
    warm_start: Literal[False] = False

    @classmethod
    def from_sklearn(cls, estimator: Any, scaler: Any = None) -> Self:
        """As `leastnet.from_sklearn`."""
        if not isinstance(taken := from_sklearn(estimator, scaler), cls):
            raise TypeError(f"that gives an {type(taken).__name__}, and not an {cls.__name__}")
        return taken

    def export(self, path: Path, *, testbench: bool = False) -> None:
        """The extension picks the format: .json, .c (with its .h), .rs, .onnx or .html."""
        check_is_fitted(self)
        self.model_.export(path, testbench=testbench)

    def report(self) -> Report:
        check_is_fitted(self)
        return self.model_.report()

    @property
    def coefs_(self) -> list[Array]:
        """With the scaling folded in, so they apply to raw values."""
        return [layer[1:] for layer in raw_layers(self.model_)]

    @property
    def intercepts_(self) -> list[Array]:
        return [layer[0] for layer in raw_layers(self.model_)]

    @property
    def n_layers_(self) -> int:
        return len(self.coefs_) + 1

    @property
    def n_outputs_(self) -> int:
        return len(self.intercepts_[-1])

    def _train(self, X: Any, targets: Columns) -> None:
        keys = frame_keys(X)
        if keys is not None and any(
            holds_labels(X[key]) or np.asarray(X[key]).dtype.kind == "M" for key in keys
        ):
            inputs = columns_of(validate_data(self, X, skip_check_array=True), "X")
        else:
            inputs = columns_of(validate_data(self, X, dtype=FLOATS), "X")
            if hasattr(self, "feature_names_in_"):
                inputs = replace(inputs, names=self.feature_names_in_.tolist(), has_names=True)
        try:
            trained = _native.train((inputs, targets), self._grid(len(inputs.values)), False, self._threads())
        except (TypeError, ValueError) as error:
            option, colon, problem = str(error).partition(":")
            raise type(error)(PARAMETERS.get(option, option) + colon + problem) from None
        self.summary_ = summary = trained.summary()
        self.model_ = Model(trained.model())
        self.n_iter_ = max(summary["epochs"], 1)
        self.loss_curve_ = [loss for _, loss in summary.pop("history")]
        self.loss_ = summary["train"].get("cross_entropy", summary["train"].get("rmse", 0) ** 2)

    def _grid(self, rows: int) -> dict[str, Any]:
        if idle := [name for name in WITHOUT_EFFECT if getattr(self, name) != getattr(MLP, name)]:
            warnings.warn(f"leastnet has no use for {', '.join(idle)}", stacklevel=4)
        for name, only in {"warm_start": False, "loss": "squared_error"}.items():
            if getattr(self, name, only) != only:
                raise ValueError(f"{name}: leastnet has only {only!r}")
        if not isinstance(self.alpha, Real | None):
            raise TypeError("alpha: must be a number or None")
        if self.batch_size != "auto" and not isinstance(self.batch_size, Integral):
            raise TypeError("batch_size: must be a whole number or 'auto'")
        if self.learning_rate not in SCHEDULES:
            raise ValueError(f"learning_rate: must be one of {', '.join(SCHEDULES)}")
        if self.early_stopping not in (True, False, "auto"):
            raise ValueError("early_stopping: must be True, False or 'auto'")
        batch, schedule = (
            None if self.batch_size == "auto" else self.batch_size,
            SCHEDULES[self.learning_rate],
        )
        is_stepwise = self.solver in ("adam", "sgd") or (
            self.solver == "auto" and (batch, schedule, self.learning_rate_init) != (None, None, None)
        )
        per_step = min(batch or SKLEARN_BATCH, rows) if is_stepwise else rows
        seed = self.random_state
        options = {
            "hidden": None if self.hidden_layer_sizes is None else [self.hidden_layer_sizes],
            "activation": ACTIVATIONS.get(self.activation, self.activation),
            "optimizer": None if self.solver == "auto" else self.solver,
            "decay": None if self.alpha is None else self.alpha / per_step,
            "batch": batch,
            "schedule": schedule,
            "lr": self.learning_rate_init,
            "epochs": self.max_iter,
            "momentum": self.momentum if self.solver == "sgd" else None,
            "holdout": {"auto": None, True: self.validation_fraction, False: 0}[self.early_stopping],
            "patience": self.n_iter_no_change,
            "seed": seed if isinstance(seed, Integral) else check_random_state(seed).randint(2**31 - 1),
            "restarts": self.restarts,
            "ensemble": self.ensemble,
            "classify": is_classifier(self),
            "log_every": 1,
        }
        return grid_of(options)

    def _threads(self) -> int | None:
        if self.n_jobs is None or self.n_jobs == -1:
            return None
        return self.n_jobs if self.n_jobs >= 0 else max((os.cpu_count() or 1) + 1 + self.n_jobs, 1)

    def _apply(self, X: Any, probabilities: bool) -> Array:
        # scikit-learn's checks take far longer than a row does, so a plain matrix goes past them.
        model = vars(self).get("model_") if type(X) is np.ndarray and X.size else None
        if model and model._reads_numbers and "feature_names_in_" not in vars(self):
            if (outputs := self.model_._native.apply(X, probabilities, self._threads())) is not None:
                return outputs
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, dtype=FLOATS, skip_check_array=not self.model_._reads_numbers)
        return self.model_._apply(X, probabilities, self._threads())

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")


@dataclass(repr=False, eq=False, kw_only=True)
class MLPRegressor(RegressorMixin, MLP):  # type: ignore[misc]
    """A multi-layer perceptron for numbers, with the parameters of scikit-learn's.

    It scales the data itself. What is left as None or "auto" is chosen from the data.
    """

    loss: Literal["squared_error"] = "squared_error"

    def fit(self, X: Any, y: Any) -> Self:
        keys, name = frame_keys(y), getattr(y, "name", None)
        values = check_array(required(self, y), dtype=FLOATS, ensure_2d=False, input_name="y")
        targets, names = columns_of(values, "y"), keys or [name]
        if len(names) == len(targets.names) and all(isinstance(name, str) and name for name in names):
            targets.names = names
        self._train(X, targets)
        return self

    def predict(self, X: Any) -> Array:
        return self._apply(X, False)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


class MLPClassifier(ClassifierMixin, MLP):  # type: ignore[misc]
    """A multi-layer perceptron for up to 256 classes, with the parameters of scikit-learn's.

    It scales the data itself. What is left as None or "auto" is chosen from the data.
    """

    def fit(self, X: Any, y: Any) -> Self:
        name = getattr(y, "name", None)
        y = column_or_1d(
            check_array(required(self, y), dtype=None, ensure_2d=False, input_name="y"), warn=True
        )
        check_classification_targets(y)
        classes, places = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise ValueError("y has only one class")
        names, labels = [name if isinstance(name, str) and name else "y"], list(map(str, classes))
        self._train(X, Columns(places.astype(np.float64)[:, None], names, True, [labels]))
        self.classes_: Array = classes
        return self

    def predict(self, X: Any) -> Array:
        places = self._apply(X, False)
        return self.classes_[places.astype(np.intp)]

    def predict_proba(self, X: Any) -> Array:
        return self._apply(X, True)

    def predict_log_proba(self, X: Any) -> Array:
        return np.log(self.predict_proba(X))


def required(estimator: MLP, y: Any) -> Any:
    if y is None:
        raise ValueError(f"{type(estimator).__name__} requires y to be passed, but the target y is None")
    return y


def raw_layers(model: Model) -> list[Array]:
    """For each layer, a row of biases and then a row of weights for each value that it reads."""
    stored = json.loads(model._native.to_json())
    layers = [np.vstack([layer["biases"], np.transpose(layer["weights"])]) for layer in stored["layers"]]
    # Three or more labels are a value each.
    counts = [len(labels_of(column)) for column in stored["inputs"]]
    inputs = np.repeat(stored["inputs"], [count if count > 2 else 1 for count in counts])
    layers[0][1:] *= [[1 / column["scale"] if column["scale"] else 0] for column in inputs]
    layers[0][0] -= [column["offset"] for column in inputs] @ layers[0][1:]
    layers[-1] *= [column["scale"] for column in stored["outputs"]]
    layers[-1][0] += [column["offset"] for column in stored["outputs"]]
    return layers


def from_sklearn(estimator: Any, scaler: Any = None) -> MLPRegressor | MLPClassifier:
    """Takes over a fitted MLP of scikit-learn's, with the scaler that its inputs passed through.

    The MLP may also be inside a `Pipeline` of scalers, a `TransformedTargetRegressor` or a search.
    The result takes raw values, and gives the same answers.
    """
    mlp, inputs, targets = unwrap(estimator)
    net = dense_net(mlp, inputs if scaler is None else [scaler, *inputs], targets)
    taken = (MLPClassifier if is_classifier(mlp) else MLPRegressor)(mlp.hidden_layer_sizes, mlp.activation)
    taken.model_ = Model(_native.Model.from_layers(net))
    taken.n_features_in_, taken.n_iter_ = mlp.n_features_in_, mlp.n_iter_
    if net["names"] is not None:
        taken.feature_names_in_ = np.array(net["names"], object)
    if is_classifier(mlp):
        taken.classes_ = mlp.classes_
    return taken
