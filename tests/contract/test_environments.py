"""Threads, forked workers and an installation that cannot be written to."""

import multiprocessing
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.axes import Axes

import statmine
from statmine import cluster, correlation, outliers, rules, ssa, tree
from tests.contract.answers import assert_same
from tests.contract.calls import CALLS, plain_answer

_RANDOM = np.random.default_rng(5)
_NUMBERS = pd.DataFrame(_RANDOM.normal(size=(20_000, 12)).cumsum(axis=1)).add_prefix("x")
# Large enough to be shared among statmine's own threads.
LARGE_CALLS = {
    "hetcor": lambda: correlation.hetcor(np.sign(_NUMBERS.round()), ordinal="all"),
    "rpart": lambda: tree.rpart("x0 ~ .", _NUMBERS[:5_000], xval=3, seed=1),
    "ssa": lambda: ssa.ssa(_NUMBERS.x0.cumsum(), n_components=4),
    "pam": lambda: cluster.pam(_NUMBERS[:900], 4),
    "neighbours": lambda: outliers.neighbour_distance(_NUMBERS[:5_000]),
    "apriori": lambda: rules.apriori(_NUMBERS > 0, support=0.3),
}


def answer_of(name):
    return LARGE_CALLS[name]() if name in LARGE_CALLS else CALLS[name].run(CALLS[name].table)


@pytest.fixture(scope="module")
def expected():
    """matplotlib is not safe in threads, so the functions that only draw are left out."""
    answers = {name: plain_answer(name) for name in CALLS} | {n: answer_of(n) for n in LARGE_CALLS}
    return {name: answer for name, answer in answers.items() if not isinstance(answer, Axes)}


def test_calls_from_several_threads(expected):
    names = [name for name in expected for _ in range(2)]
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-4)  # or a small call would finish before its twin began
    try:
        with ThreadPoolExecutor(4) as pool:
            answers = list(pool.map(answer_of, names))
    finally:
        sys.setswitchinterval(interval)
    for name, answer in zip(names, answers, strict=True):
        assert_same(answer, expected[name])


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_calls_from_workers_forked_after_the_parent_used_its_threads(expected):
    with multiprocessing.get_context("fork").Pool(2) as pool:
        answers = pool.map_async(answer_of, expected).get(timeout=40)
    for answer, name in zip(answers, expected, strict=True):
        assert_same(answer, expected[name])


_FIRST_USE = """
import statmine
from statmine import abundance, compositions, correlation, rules, ssa, tree
from statmine.datasets import load
from statmine.rng import RRandom
print(statmine.__file__, len(load("iris")), *RRandom(1).sample(10, 3), sep="\\n")
"""


def test_read_only_installation_and_home(tmp_path):
    """A file stands where each cache folder would go, which stops root as it stops anyone."""
    package = tmp_path / "statmine"
    shutil.copytree(statmine.__path__[0], package, ignore=shutil.ignore_patterns("__pycache__"))
    for module in package.rglob("__init__.py"):
        module.with_name("__pycache__").touch()
    (home := tmp_path / "home").touch()
    files = set(tmp_path.rglob("*"))
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    environment |= dict.fromkeys(["HOME", "XDG_CACHE_HOME", "LOCALAPPDATA"], str(home))
    command = [sys.executable, "-W", "error", "-c", _FIRST_USE]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    path, *numbers = done.stdout.splitlines()
    assert Path(path).parent.samefile(package)
    assert numbers == ["150", "8", "3", "6"]  # R: set.seed(1); sample(10, 3) - 1
    assert set(tmp_path.rglob("*")) == files
