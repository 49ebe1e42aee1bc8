"""The engine's shortcuts against the long way round, and what must not change a tree."""

import multiprocessing
import pickle
import signal
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from r_compat import EXACT, assert_matches
from statmine.datasets import load
from statmine.tree import rpart
from tests.tree.cases import random_case, random_predictors
from tests.tree.in_r import PARITY, TABLES, tables


def many_levels(seed, levels, classes, rows):
    generator = np.random.default_rng(seed)
    codes = generator.integers(0, levels, rows)
    chances = generator.dirichlet(np.full(classes, generator.choice([0.5, 20])), levels)
    y = (generator.random((rows, 1)) > chances.cumsum(axis=1)[codes]).sum(axis=1)
    return pd.DataFrame({"f": pd.Categorical(codes), "y": pd.Categorical(y)})


def test_branch_and_bound_finds_the_subset_that_rpart_enumerates(r):
    cases = [
        {
            "d": many_levels(seed, 13 + seed % 8, 3 + seed % 4, 400),
            "minbucket": [7, 120, 190][seed % 3],
            "split": ["gini", "information"][seed // 20],
        }
        for seed in range(40)
    ]
    expected = r(
        """sapply(cases, function(k) {
           fit <- rpart::rpart(y ~ f, k$d, parms = list(split = k$split),
             minbucket = k$minbucket, minsplit = 2, maxdepth = 1, cp = -1, xval = 0)
           c(fit$splits[1, "improve"], fit$csplit[1, 1:13]) })""",
        cases=cases,
    )
    for case, (improve, *sides) in zip(cases, np.transpose(expected), strict=True):
        data = case.pop("d")
        split = rpart("y ~ f", data, minsplit=2, maxdepth=1, cp=-1, xval=0, **case).splits.iloc[0]
        assert split["improve"] == pytest.approx(improve, rel=1e-10)
        assert ["L-R".index(side) + 1 for side in split["sides"][:13]] == sides


def test_levels_that_are_all_alike_end_the_search_at_once():
    data = pd.DataFrame({"f": pd.Categorical(np.arange(960) % 32), "y": np.arange(960) // 320})
    assert len(rpart("y ~ f", data, method="class", cp=-1).frame) == 1


@pytest.mark.parametrize("method", ["anova", "class", "information", "four", "poisson", "exp"])
def test_thousands_of_rows_match_rpart(r, method):
    """Enough rows for skipping, threads, a growing store, and more than 1,000 event times."""
    generator = np.random.default_rng(11)
    data, signal = random_predictors(generator, 6000, 8)
    noisy = (signal + generator.normal(size=6000)).round(6)
    formula, parms, options = "y ~ .", "", {}
    if method in {"information", "four"}:
        parms, options = ", parms = list(split = 'information')", {"split": "information"}
    if method == "anova":
        data["y"] = noisy
    elif method == "poisson":
        data["y"], data["t"], formula = (
            generator.poisson(np.exp(signal / 2)),
            2.0,
            "cbind(t, y) ~ .",
        )
    elif method == "exp":
        data["y"], data["t"] = generator.integers(0, 2, 6000), np.exp(noisy).round(7)
        formula = "Surv(t, y) ~ ."
    else:
        data["y"] = pd.Categorical(np.digitize(noisy, [-1, 0, 1.5] if method == "four" else [0.4]))
    expected = r(
        f"{TABLES}set.seed(1); fit <- rpart({formula}, d, cp = 0.002{parms})\n"
        "tables(fit, d[1:50, ])[-9]",
        d=data,
    )
    actual = tables(rpart(formula, data, cp=0.002, seed=1, **options), data[:50])
    del actual["where"]
    assert_matches(actual, expected, PARITY)


@pytest.mark.parametrize("spacing", [2.0**-52, 2.0**-44, 1.0])
def test_values_that_differ_only_in_their_last_bits_are_sorted(spacing):
    steps = np.random.default_rng(0).integers(0, 700, 3000)
    y = np.sin(steps / 20.0)
    close = rpart("y ~ x", {"y": y, "x": -1 - steps * spacing}, cp=0, seed=1)
    plain = rpart("y ~ x", {"y": y, "x": -steps}, cp=0, seed=1)
    assert_matches(close.frame, plain.frame, EXACT)


@given(st.integers(0, 10_000))
def test_the_parts_of_a_tree_agree_with_each_other(seed):
    case = random_case(seed)
    tree = case.fit()
    frame, cptable = tree.frame, tree.cptable
    leaves = frame[frame["var"] == "<leaf>"]
    assert tree.where.value_counts()[leaves.index].tolist() == leaves["n"].tolist()
    for row in cptable.itertuples():
        pruned = tree.prune(row.cp).frame
        assert len(pruned) == 2 * row.nsplit + 1 or (cptable["cp"] == row.cp).sum() > 1
    assert leaves["dev"].sum() / frame["dev"][1] == pytest.approx(cptable["rel_error"].iloc[-1])
    complete = case.data.dropna()
    weighed = complete.index[
        case.options.get("weights", np.ones(len(case.data)))[complete.index] > 0
    ]
    if not any(getattr(dtype, "ordered", False) for dtype in complete.dtypes):
        assert tree.predict(complete.loc[weighed], "node").equals(tree.where[weighed])


def test_cross_validated_predictions_give_xerror():
    data = load("stagec")
    tree = rpart("Surv(pgtime, pgstat) ~ .", data, shrink=1, xval_error="sqrt", seed=4)
    exposure = ((data.pgstat - tree.residuals()) / tree.predict()).to_numpy()[:, None]
    expected = exposure * tree.xpred(data, seed=4).to_numpy()
    errors = ((data[["pgstat"]].to_numpy() ** 0.5 - expected**0.5) ** 2).sum(axis=0)
    assert_matches(tree.cptable["xerror"], errors / tree.frame["dev"][1])


def titanic_table(seed):
    return rpart("survived ~ .", load("ptitanic"), cp=0.002, seed=seed).cptable


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_threads_and_forks_do_not_change_the_result(monkeypatch):
    monkeypatch.setenv("STATMINE_THREADS", "1")
    expected = [titanic_table(seed) for seed in range(4)]
    monkeypatch.setenv("STATMINE_THREADS", "3")
    with ThreadPoolExecutor(4) as pool:
        assert_matches(list(pool.map(titanic_table, range(4))), expected, EXACT)
    if "fork" in multiprocessing.get_all_start_methods():
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
            assert_matches(list(pool.map(titanic_table, range(4))), expected, EXACT)


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_ctrl_c_stops_a_long_fit():
    script = """
import numpy as np, os, signal, threading
from statmine.tree import rpart
data = np.random.default_rng(0).random((100_000, 5))
rpart("`0` ~ .", data[:100])
threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
rpart("`0` ~ .", data, cp=0, xval=100_000)
"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120)
    assert ended.returncode == -signal.SIGINT


def test_a_pickled_tree_predicts_and_prunes():
    data = load("cu.summary")
    tree = rpart("Mileage ~ .", data, seed=1)
    copy = pickle.loads(pickle.dumps(tree))
    assert copy.prune(0.05).predict(data).equals(tree.prune(0.05).predict(data))
