"""On a real cluster: two worker processes on loopback."""

import os
import signal

import dask.dataframe as dd
import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

from r_compat import EXACT, Tolerance, assert_matches
from statmine import InputError
from statmine.abundance import pam_fit
from statmine.cluster import clus_gap
from statmine.correlation import hetcor, hetcor_bootstrap
from statmine.datasets import load
from statmine.ssa import ssa
from statmine.tree import rpart

pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore:::(dask|distributed)")
ITEMS = load("bfi").iloc[:, :8].reset_index(drop=True)
WORDS = ["never", "rarely", "at times", "often", "mostly", "always"]
SAME_COUNTS = Tolerance(rtol=1e-12, why="weights are summed in another order")


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1"}
    with (
        LocalCluster(
            **options, dashboard_address=None, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.mark.parametrize("use", ["complete", "pairwise"])
@pytest.mark.parametrize("weights", [None, "w"])
def test_hetcor_sums_tables_over_partitions(client, use, weights):
    # Sorted, so that most partitions lack most levels of the first item.
    data = ITEMS.astype(float).sort_values("A1", ignore_index=True)
    data = data.assign(flag=data.A2 > 4, word=np.where(data.A1 > 1, "Yes", "no")).drop(columns="A2")
    data = data.assign(
        word=data.word.mask(data.index % 9 == 0, "Yes").mask(data.index % 7 == 0, "no")
    )
    data = data if weights is None else data.assign(w=data.index // 300 % 3)
    options = {"ordinal": list(ITEMS.columns.drop("A2")), "use": use, "weights": weights}
    parts = dd.from_pandas(data, npartitions=11)
    found = hetcor(dd.concat([parts, parts[parts.A1 > 9]]), **options)
    expected = hetcor(data, **options)
    assert_matches(found.to_frame(), expected.to_frame(), SAME_COUNTS)
    assert_matches(found.thresholds, expected.thresholds, SAME_COUNTS)
    assert str(found) == str(expected)


def write_parts(folder, *levels):
    """A Parquet file for each list of levels, which is all that its categorical knows."""
    words = ITEMS[["A1", "A2"]].dropna().apply(lambda item: item.cat.rename_categories(WORDS))
    parts = [words[words.A1.isin(kept)] for kept in levels]
    for number, (part, kept) in enumerate(zip(parts, levels, strict=True)):
        part.assign(A1=part.A1.cat.set_categories(kept)).to_parquet(folder / f"{number}.parquet")
    return dd.read_parquet(folder), pd.concat(parts)


def test_parquet_files_with_different_levels(client, tmp_path):
    parts, whole = write_parts(tmp_path, WORDS[3:], WORDS[:2], WORDS[1:4])
    assert_matches(hetcor(parts, ml=True).raw, hetcor(whole, ml=True).raw, EXACT)


def test_what_partitions_cannot_give_is_refused(client, tmp_path):
    with pytest.raises(InputError, match="do not settle the order"):
        hetcor(write_parts(tmp_path, WORDS[3:], WORDS[:3])[0])
    text = dd.from_pandas(pd.DataFrame({"a": list("xxyyzz"), "b": [True, False] * 3}), 3)
    with pytest.raises(InputError, match="no stated order"):
        hetcor(text)
    with pytest.raises(InputError, match="'age' is numeric"):
        hetcor(dd.from_pandas(load("bfi"), 2))
    with pytest.raises(InputError, match=r"\.compute\(\)"):
        rpart("a ~ b", text)


def test_a_worker_lost_in_mid_run(client, tmp_path):
    tests = os.getpid()

    def die_once(part, partition_info=None):
        assert os.getpid() != tests
        if partition_info["number"] == 5 and not (tmp_path / "died").exists():
            (tmp_path / "died").write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        return part

    parts = dd.from_pandas(ITEMS, npartitions=12).map_partitions(die_once, meta=ITEMS.head(0))
    assert_matches(hetcor(parts).to_frame(), hetcor(ITEMS).to_frame(), EXACT)
    client.wait_for_workers(2, timeout=120)
    assert int((tmp_path / "died").read_text()) not in {
        os.getpid(),
        *client.run(os.getpid).values(),
    }


@pytest.mark.parametrize("type", ["prob", "class", "node"])
def test_a_tree_predicts_partition_by_partition(client, type):
    cars = load("cu.summary").reset_index(drop=True)
    tree = rpart("Type ~ Price + Country + Mileage", cars, xval=0)
    new = cars.sort_values("Country", ignore_index=True).astype({"Country": str})
    lazy = tree.predict(dd.from_pandas(new, npartitions=6), type=type)
    assert lazy.npartitions == 6
    assert_matches(lazy.compute(), tree.predict(new, type=type), EXACT)


REPEATED_FITS = {
    "hetcor": lambda: hetcor_bootstrap(ITEMS.iloc[:, :3], replicates=50, seed=1),
    "ssa": lambda: ssa(load("co2"), 48).forecast(3, range(4), level=0.9, replicates=12, seed=1),
    "abundance": lambda: pam_fit(load("BCI").head(4), "geom"),
    "cluster": lambda: clus_gap(load("iris").iloc[:60, :4], "pam", 3, b=6, seed=1),
}


@pytest.mark.parametrize("name", REPEATED_FITS)
def test_repeated_fits_do_not_depend_on_the_workers(client, name):
    alone = REPEATED_FITS[name]().to_frame()
    before = sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())
    with joblib.parallel_config(backend="dask"):
        spread = REPEATED_FITS[name]().to_frame()
    assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) > before
    assert_matches(spread, alone, EXACT)
