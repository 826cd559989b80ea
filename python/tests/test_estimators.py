import pickle

import leastnet
import numpy as np
import pandas as pd
import polars as pl
import pytest
from leastnet import MLPClassifier, MLPRegressor
from sklearn import neural_network, preprocessing
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.datasets import load_iris
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.mark.parametrize("kind", [MLPRegressor, MLPClassifier])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learns_own_checks(kind):
    results = check_estimator(kind((5,)), on_fail=None)
    assert len(results) > 40
    assert [
        (result["check_name"], result["exception"]) for result in results if result["status"] == "failed"
    ] == []
    check_dataframe_column_names_consistency(kind.__name__, kind((2,)))


@pytest.mark.filterwarnings("error")
def test_the_parameters_are_scikit_learns():
    X, y = load_iris(return_X_y=True)
    for kind in (MLPRegressor, MLPClassifier):
        theirs = getattr(neural_network, kind.__name__)(random_state=0).get_params()
        assert kind(**theirs).fit(X, y).score(X, y) > 0.9


def test_search_pipeline_clone_and_pickle(surface):
    X, y = surface
    pipeline = make_pipeline(preprocessing.MinMaxScaler(), MLPRegressor(random_state=0))
    grid = {"mlpregressor__hidden_layer_sizes": [(1,), (np.int64(6),)]}
    search = GridSearchCV(pipeline, grid, cv=2, n_jobs=2, error_score="raise").fit(X, y)
    assert search.best_params_ == {"mlpregressor__hidden_layer_sizes": (6,)} and search.best_score_ > 0.999
    best = search.best_estimator_
    for again in (pickle.loads(pickle.dumps(best)), clone(best).fit(X, y)):
        assert np.array_equal(again.predict(X), best.predict(X))


@pytest.mark.parametrize("solver", ["auto", "lm", "lbfgs", "adam", "sgd", "rprop"])
def test_each_solver_learns_and_its_weights_apply_to_raw_values(surface, solver):
    X, y = surface
    net = MLPRegressor(8, solver=solver, max_iter=300, random_state=1).fit(X, y)
    assert net.score(X, y) > 0.95 and net.loss_curve_[-1] < net.loss_curve_[0]
    (first, second), (inner, outer) = net.coefs_, net.intercepts_
    assert np.allclose((np.tanh(X @ first + inner) @ second + outer)[:, 0], net.predict(X), rtol=0, atol=1e-3)


def test_alpha_shrinks_a_linear_model_as_ridge_regression_does():
    X = preprocessing.scale(np.random.default_rng(1).normal(size=(80, 3)))
    y = preprocessing.scale(X @ [1, -2, 0.5])
    net = MLPRegressor((), alpha=20, early_stopping=False, random_state=0).fit(X, y)
    assert np.allclose(net.coefs_[0][:, 0], np.linalg.solve(X.T @ X + 20 * np.eye(3), X.T @ y), atol=1e-3)


def test_one_seed_gives_the_commands_model(surface, command):
    X, y = surface
    np.savetxt("t.csv", np.c_[X, y], delimiter=",")
    command("train", "t.csv", "--hidden", 4, "--seed", 3, "-o", "m.json")
    net = MLPRegressor((4,), random_state=3, n_jobs=1).fit(X, y)
    assert np.array_equal(leastnet.load("m.json").predict(X), net.predict(X))


@pytest.mark.parametrize("Frame", [pd.DataFrame, pl.DataFrame])
def test_frames_keep_names_and_may_hold_categories(Frame, command):
    size, metal = np.linspace(1, 2, 90), np.resize(["iron", "Tin", "zinc", "tin"], 90)
    mass = size**2 * [{"iron": 1, "tin": 2, "zinc": 4}[name.lower()] for name in metal]
    table = Frame({"size": size, "metal": metal, "mass": mass})
    net = MLPRegressor((4,), random_state=0).fit(table[["size", "metal"]], table["mass"])
    assert list(net.feature_names_in_) == net.model_.inputs == ["size", "metal"]
    assert net.model_.outputs == ["mass"] and net.coefs_[0].shape == (4, 4)
    assert np.allclose(net.predict(table[["size", "metal"]]), mass, atol=0.02)
    assert np.allclose(net.model_.predict(table[["mass", "metal", "size"]]), mass, atol=0.02)
    assert net.model_.predict([[1.5, "ZINC"]]) == pytest.approx(9, abs=0.02)
    with pytest.raises(ValueError, match="'lead'"):
        net.predict(Frame({"size": [1.0], "metal": ["lead"]}))
    net.export("m.json")
    pd.DataFrame({"mass": mass, "metal": metal, "size": size}).to_csv("t.csv", index=False)
    assert command("eval", "m.json", "t.csv")["max_error"] < 0.02


def test_classes_keep_their_type():
    X, y = load_iris(return_X_y=True)
    for labels in (np.array(["setosa", "versicolor", "virginica"])[y], 10 - 4 * y, y == 1):
        net = MLPClassifier((4,), random_state=0).fit(X, labels)
        net.export("m.json")
        assert net.score(X, labels) > 0.95
        assert np.array_equal(leastnet.load("m.json").predict(X), net.predict(X))
        assert np.array_equal(net.classes_[net.predict_proba(X).argmax(1)], net.predict(X))


@pytest.mark.parametrize("activation", ["relu", "logistic", "tanh", "identity"])
@pytest.mark.parametrize("scaler", ["StandardScaler", "MinMaxScaler", "RobustScaler", "MaxAbsScaler"])
def test_from_sklearn_gives_the_same_answers(surface, activation, scaler):
    X, y = pd.DataFrame(surface[0], columns=["a", "b"]), np.c_[surface[1], -surface[1]]
    mlp = neural_network.MLPRegressor(
        hidden_layer_sizes=(7, 5), activation=activation, max_iter=20, random_state=0
    )
    theirs = make_pipeline(getattr(preprocessing, scaler)(), mlp)
    theirs = TransformedTargetRegressor(theirs, transformer=preprocessing.StandardScaler()).fit(X, y)
    ours = leastnet.from_sklearn(theirs)
    assert ours.model_.inputs == ["a", "b"]
    assert np.allclose(ours.predict(X), theirs.predict(X), rtol=0, atol=1e-3)


@pytest.mark.parametrize("classes", [2, 3])
def test_from_sklearn_takes_a_classifier_and_its_scaler(classes):
    X, y = load_iris(return_X_y=True)
    y, scaler = np.array(["a", "b", "c"])[y % classes], preprocessing.StandardScaler().fit(X)
    theirs = neural_network.MLPClassifier((6,), max_iter=50, random_state=0).fit(scaler.transform(X), y)
    ours = MLPClassifier.from_sklearn(theirs, scaler)
    assert np.allclose(ours.predict_proba(X), theirs.predict_proba(scaler.transform(X)), atol=1e-5)
    assert np.array_equal(ours.predict(X), theirs.predict(scaler.transform(X)))
    with pytest.raises(TypeError, match="PCA"):
        leastnet.from_sklearn(theirs, PCA().fit(X))


@pytest.mark.parametrize(
    "parameter",
    [
        {"hidden_layer_sizes": (-1,)},
        {"hidden_layer_sizes": (10**6,)},
        {"hidden_layer_sizes": "big"},
        {"activation": "swish"},
        {"solver": "newton"},
        {"alpha": -1},
        {"alpha": "small"},
        {"learning_rate_init": float("nan")},
        {"max_iter": 0},
        {"max_iter": 1.5},
        {"batch_size": "large"},
        {"random_state": -1},
        {"warm_start": True},
        {"loss": "poisson"},
    ],
)
def test_a_bad_parameter_is_named(surface, parameter):
    with pytest.raises((ValueError, TypeError), match=f"^{next(iter(parameter))}: "):
        MLPRegressor(**parameter).fit(*surface)


def test_a_parameter_without_effect_is_pointed_out(surface):
    with pytest.warns(UserWarning, match="no use for beta_1"):
        MLPRegressor((1,), beta_1=0.5).fit(*surface)
