import ctypes
import math
import os
import signal
import subprocess
import threading
import tracemalloc
from shutil import which

import leastnet
import numpy as np
import onnxruntime
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from scipy import sparse

QUICK = {"effort": "quick", "methods": ["table", "polynomial"], "seed": 0}


@pytest.fixture
def model(surface):
    return leastnet.train(*surface, hidden=(5, 3), epochs=20, seed=0).model


def compiled(name, points):
    subprocess.run(["gcc", "-shared", "-fPIC", f"{name}.c", "-o", f"{name}.so"], check=True)
    function, out = getattr(ctypes.CDLL(os.path.abspath(f"{name}.so")), name), (ctypes.c_float * 1)()
    return np.array([(function((ctypes.c_float * len(point))(*point), out), out[0])[1] for point in points])


def branching(b, a):
    return math.sin(a) + (b if b > 0 else 0.0)


@pytest.mark.parametrize(
    "source, evidence",
    [
        ("sin(a) + max(b, 0)", "proved"),
        (lambda x, y: np.sin(x) + np.maximum(y, 0), "searched"),
        (branching, "searched"),
        # On columns, this gives an array of the right shape with the wrong values.
        (lambda a, b: np.sin(a) + np.max([b, 0 * b]), "searched"),
    ],
)
def test_fitted_c_is_within_the_budget(source, evidence):
    fit = leastnet.fit(source, ranges={"a": (0, 2), "b": (-1, 1)}, max_error=0.02, **QUICK)
    assert fit.met and fit.evidence == evidence and fit.max_error <= 0.02
    fit.export("f.c")
    points = np.random.default_rng(0).uniform([0, -1], [2, 1], (2000, 2)).astype("f4")
    values = compiled("f", points)
    assert np.abs(values - np.sin(points[:, 0]) - np.maximum(points[:, 1], 0)).max() <= fit.max_error
    assert np.allclose(values, fit.predict(points), atol=1e-6)


def test_fit_takes_named_outputs_arrays_and_models(model, surface):
    both = lambda n: {"root": np.sqrt(n), "half": n / 2}  # noqa: E731
    fit = leastnet.fit(
        both, ranges={"n": (1, 1023)}, integer="n", max_error={"root": 0.05, "half": "1%"}, **QUICK
    )
    assert fit.model.outputs == ["root", "half"]
    assert fit.predict([400])[0] == pytest.approx([20, 200], abs=5.2)
    code = pd.Series(np.arange(256.0), name="code")
    fit = leastnet.fit(code, np.exp(code / 100), max_error=0.01, **QUICK)
    assert fit.evidence == "measured" and np.abs(fit.predict(code) - np.exp(code / 100)).max() <= 0.01
    fit = leastnet.fit(model, rmse=1, **QUICK)
    assert np.std(fit.predict(surface[0]) - model.predict(surface[0])) < 1.2


def test_a_budget_that_is_not_met_gives_no_code():
    fit = leastnet.fit("exp(x)", ranges={"x": (0, 1)}, max_error=1e-12, **QUICK)
    with pytest.raises(leastnet.BudgetError, match="Reason"):
        fit.export("f.c")
    assert not fit.met and not os.listdir()


def test_an_exception_in_the_callable_arrives_as_itself():
    calls = []

    def failing(x):
        calls.append(threading.current_thread())
        if np.size(x) > 1000:
            raise LookupError("no such entry")
        return x

    with pytest.raises(LookupError, match="no such entry"):
        leastnet.fit(failing, ranges={"x": (0, 1)}, max_error=0.1)
    assert set(calls) == {threading.current_thread()}


@pytest.mark.parametrize(
    "source, options, message",
    [
        (lambda x: np.where(x < 0.5, np.nan, x), {}, "is NaN at x = "),
        (lambda x: "text", {}, "real numbers"),
        (lambda x: 1j * x, {}, "real numbers"),
        (lambda x: None, {}, "returned None"),
        (lambda x, y: x, {}, "missing 1 required"),
        ("sin(z)", {}, r"sin\(z\)\n +\^"),
        ("x", {"ranges": {"x": (1, 0)}}, "^ranges: `x` runs from 1 to 0"),
        ("x", {"ranges": {"x": (0, 1, 2)}}, "^ranges: "),
        ("x", {"ranges": None}, "^ranges: give one"),
        ("x", {"chip": "z80"}, "^chip: .*avr"),
        ("x", {"max_error": -1}, "^max_error: "),
        ("x", {"threads": 0}, "^threads: "),
        (3, {}, "cannot fit int"),
    ],
)
def test_bad_fits_raise(source, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        leastnet.fit(source, **{"ranges": {"x": (0, 1)}, "max_error": 0.1} | options)


def test_predict_agrees_with_onnxruntime_in_any_layout(model, surface):
    model.export("m.onnx")
    X = np.resize(surface[0], (400_000, 2)).astype("f4")
    peer = onnxruntime.InferenceSession("m.onnx")
    y = model.predict(X)
    assert np.allclose(y, peer.run(None, {peer.get_inputs()[0].name: X})[0][:, 0], rtol=0, atol=0.01)
    for form in (X.astype("f8"), np.asfortranarray(X), X.astype(">f4"), pd.DataFrame(X)):
        assert np.array_equal(model.predict(form), y)
    for rows in (slice(0), slice(1), slice(17), slice(None, None, -3)):
        assert np.array_equal(model.predict(X[rows]), y[rows])
    assert model.predict(X[0].tolist()) == y[0]
    assert np.allclose(leastnet.load("m.onnx").predict(X), y, rtol=0, atol=0.01)


def test_contiguous_f32_is_not_copied(surface):
    X, y = np.ones((100_000, 20), "f4"), np.ones(100_000, "f4")
    net = leastnet.MLPRegressor((1,), max_iter=1, restarts=1)
    net.fit(X[:9], y[:9])
    tracemalloc.start()
    net.fit(X, y).predict(X)
    net.model_.predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 2


@pytest.mark.parametrize(
    "X, message",
    [
        (np.array([[0, 1], [2, np.nan]]), r"X\[1, 1\], the input `c2`, is NaN"),
        (np.r_[np.zeros((500_000, 2)), [[1e300, 0]]], r"X\[500000, 0\]"),
        (np.zeros((3, 5)), r"shape \(3, 5\)"),
        (np.zeros((3, 2, 2)), r"shape \(3, 2, 2\)"),
        (np.zeros(6), r"shape \(6,\)"),
        ([["1", "2"]], "not text"),
        ([[1j, 2]], "not complex"),
        ([[{}, 2]], "real numbers"),
        (np.ma.masked_equal([[1.0, 2.0]], 1), "masked"),
        (sparse.eye(2), "sparse"),
        (None, "not NoneType"),
    ],
)
def test_bad_inputs_raise(model, X, message):
    with pytest.raises((TypeError, ValueError), match=message):
        model.predict(X)


def test_bad_training_data_and_files_raise(model):
    with pytest.raises(ValueError, match="X has 3 rows, but y has 2"):
        leastnet.train(np.eye(3), [1, 2])
    with pytest.raises(ValueError, match="`y` is NaN in row 2"):
        leastnet.train(np.eye(3), [1, np.nan, 2])
    with pytest.raises(ValueError, match="column 'a' of X has .* at index 1"):
        leastnet.train(pd.DataFrame({"a": ["x", None, "y"]}), [1, 2, 3])
    with pytest.raises(ValueError, match="unknown field `rate`"):
        leastnet.train(np.eye(3), [1, 2, 3], rate=1)
    with pytest.raises(FileNotFoundError, match="absent.json"):
        leastnet.load("absent.json")
    with pytest.raises(ValueError, match="must end in"):
        model.export("m.txt")


def test_dates_count_in_seconds():
    days = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=30)})
    model = leastnet.train(days, np.arange(30.0), hidden=0, seed=0).model
    assert model.predict({"day": np.datetime64("2020-01-11")}) == pytest.approx(10, abs=0.01)


def test_other_threads_run_and_ctrl_c_interrupts(surface):
    # The timer's thread needs the GIL to send the signal, and the work would take years.
    endless = {"optimizer": "sgd", "epochs": 10**12, "holdout": 0}
    for work in (leastnet.train, leastnet.sweep):
        threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
        with pytest.raises(KeyboardInterrupt):
            work(*surface, **endless)


def test_a_report_shows_in_a_notebook_and_names_stay_text(surface):
    name = '"></iframe><script>parent.hacked = 1</script>'
    trained = leastnet.train(pd.DataFrame(surface[0], columns=[name, "b"]), surface[1], hidden=3)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=which("chromium")).new_page()
        page.set_content(trained._repr_html_())
        frame = page.frame_locator("iframe")
        assert name in frame.locator("h1").inner_text() and frame.locator("svg").count() > 2
        assert page.evaluate("window.hacked") is None
    trained.report().save("r.html")
    assert os.path.getsize("r.html") > 1000
