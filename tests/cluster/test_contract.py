"""What every function of the package shares: its inputs and its results."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

from statmine import InputError, cluster
from tests.cluster.samples import CARS

DATA = CARS[["cyl", "hp", "gear", "carb"]].astype(float)
CALLS = {
    "daisy": lambda data: cluster.daisy(data, metric="gower"),
    "pam": lambda data: cluster.pam(data, 3),
    "cmeans": lambda data: cluster.cmeans(data, 3, seed=1),
    "spanning": cluster.spanning_tree_clusters,
    "evolve": lambda data: cluster.evolve_clusters(data, k_max=3, generations=1, seed=1),
    "variables": cluster.cluster_variables,
    "validate": lambda data: cluster.validate(data, "pam", k=[2, 3]),
    "gap": lambda data: cluster.clus_gap(data, "pam", 2, b=2, seed=1),
    "null": lambda data: cluster.null_thresholds(data, "pam", 2, b=3, level=0.5, seed=1),
    "stability": lambda data: cluster.stability(data, "pam", 2, b=2, seed=1),
    "agreement": lambda data: cluster.agreement(cluster.pam(data, 2), cluster.pam(data, 3)),
}
every_call = pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)


def numbers(result):
    return result.to_frame().select_dtypes("number").to_numpy()


@every_call
def test_any_table_gives_the_same_answer(call):
    frozen = DATA.to_numpy().repeat(2, axis=1)[:, ::2]
    frozen.flags.writeable = False
    odd = DATA.set_axis(["a"] * len(DATA)).set_axis([0, "b c", ("d", 1), "$"], axis="columns")
    nullable, arrow = DATA.convert_dtypes(), DATA.convert_dtypes(dtype_backend="pyarrow")
    expected = numbers(call(DATA))
    for table in [frozen, odd, nullable, arrow, DATA.astype("float32"), pl.from_pandas(DATA)]:
        assert_allclose(numbers(call(table)), expected, atol=1e-12)


@every_call
def test_unusable_tables_are_refused(call):
    twice = DATA.set_axis(list("aabc"), axis="columns")
    for table in [pd.DataFrame(), DATA[:0], DATA[:1], DATA * np.nan, DATA * np.inf, twice, "cars"]:
        with pytest.raises(InputError):
            call(table)


@every_call
def test_results_pickle_print_and_plot(call):
    result = call(DATA)
    again = pickle.loads(pickle.dumps(result))
    assert repr(again) == repr(result)
    assert "<table" in again._repr_html_()
    if not isinstance(result, cluster.Dissimilarity):
        ax = Figure().subplots()
        assert again.plot(ax) is ax
        assert ax.has_data()


def test_calls_from_several_threads_agree():
    values = np.random.default_rng(1).normal(size=(900, 3))
    with ThreadPoolExecutor(3) as pool:
        found = set(pool.map(lambda _: tuple(cluster.pam(values, 4).medoids), range(3)))
    assert found == {tuple(cluster.pam(values, 4).medoids)}
