"""The weights and scalings of an MLP that scikit-learn has fitted."""

from typing import Any

import numpy as np
from sklearn import neural_network, preprocessing
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from ._data import Array

ACTIVATIONS = {"logistic": "sigmoid", "identity": "linear"}


def unwrap(estimator: Any) -> tuple[Any, list[Any], list[Any]]:
    """The MLP, the scalers that its inputs pass through, and those that its targets did."""
    check_is_fitted(estimator)
    if isinstance(estimator, neural_network.MLPRegressor | neural_network.MLPClassifier):
        return estimator, [], []
    if hasattr(estimator, "best_estimator_"):
        return unwrap(estimator.best_estimator_)
    if isinstance(estimator, Pipeline):
        mlp, inputs, targets = unwrap(estimator[-1])
        return (
            mlp,
            [step for _, step in estimator.steps[:-1] if step not in (None, "passthrough")] + inputs,
            targets,
        )
    if isinstance(estimator, TransformedTargetRegressor):
        mlp, inputs, targets = unwrap(estimator.regressor_)
        return mlp, inputs, [estimator.transformer_, *targets]
    raise TypeError(f"cannot take over a {type(estimator).__name__}; give one of scikit-learn's MLPs")


def line_of(scaler: Any) -> tuple[Any, Any]:
    """Its gain and offset."""
    check_is_fitted(scaler)
    if isinstance(scaler, preprocessing.StandardScaler):
        gain = 1 / scaler.scale_ if scaler.with_std else 1
        return gain, -gain * scaler.mean_ if scaler.with_mean else 0
    if isinstance(scaler, preprocessing.RobustScaler):
        gain = 1 / scaler.scale_ if scaler.with_scaling else 1
        return gain, -gain * scaler.center_ if scaler.with_centering else 0
    if isinstance(scaler, preprocessing.MinMaxScaler) and not scaler.clip:
        return scaler.scale_, scaler.min_
    if isinstance(scaler, preprocessing.MaxAbsScaler) and not getattr(scaler, "clip", False):
        return 1 / scaler.scale_, 0
    raise TypeError(f"cannot take over {scaler!r}, which is not one of scikit-learn's linear scalers")


def combined(scalers: list[Any], width: int) -> tuple[Array, Array]:
    gain, offset = np.ones(width), np.zeros(width)
    for scaler in scalers:
        more, shift = line_of(scaler)
        if scaler.n_features_in_ != width:
            raise ValueError(f"the scaler has {scaler.n_features_in_} columns, but the net has {width}")
        gain, offset = more * gain, more * offset + shift
    return gain, offset


def dense_net(mlp: Any, inputs: list[Any], targets: list[Any]) -> dict[str, Any]:
    classes = getattr(mlp, "classes_", [])
    if mlp.out_activation_ == "exp" or (mlp.out_activation_ == "logistic" and mlp.n_outputs_ > 1):
        raise ValueError("cannot take over a net with the Poisson loss, or with several labels for each row")
    hidden = ACTIVATIONS.get(mlp.activation, mlp.activation)
    activations = [hidden] * (len(mlp.coefs_) - 1) + ["linear"]
    names = getattr([*inputs, mlp][0], "feature_names_in_", None)
    gain, offset = combined(targets, mlp.n_outputs_)
    return {
        "names": None if names is None else names.tolist(),
        "input_scaling": np.column_stack(combined(inputs, mlp.n_features_in_)).tolist(),
        "layers": [
            {"weights": weights.tolist(), "biases": biases.tolist(), "activation": activation}
            for weights, biases, activation in zip(mlp.coefs_, mlp.intercepts_, activations, strict=True)
        ],
        "output_scaling": np.column_stack([1 / gain, -offset / gain]).tolist(),
        "classes": list(map(str, classes)),
    }
