import json
import subprocess
import sys

import numpy as np
import pytest


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def surface():
    """Badly scaled inputs, and a smooth target."""
    u = np.random.default_rng(0).uniform(-1, 1, (300, 2))
    return u * [1e-3, 500] + [0, 101_325], 3000 + 100 * np.sin(2 * u[:, 0]) * u[:, 1]


@pytest.fixture
def command():
    def run(*words):
        line = [sys.executable, "-m", "leastnet", *map(str, words), "--json"]
        return json.loads(subprocess.run(line, check=True, stdout=subprocess.PIPE).stdout)

    return run
