"""Every function of the package refuses a table that it cannot cluster."""

import numpy as np
import pandas as pd
import pytest

from statmine import InputError, cluster
from tests.cluster.samples import CARS

DATA = CARS[["cyl", "hp", "gear", "carb"]].astype(float)
CALLS = {
    "daisy": lambda data: cluster.daisy(data, metric="gower"),
    "pam": lambda data: cluster.pam(data, 3),
    "cmeans": lambda data: cluster.cmeans(data, 3, seed=1),
    "dist": lambda data: cluster.hclust(cluster.dist(data)),
    "kmeans": lambda data: cluster.kmeans(data, 3, seed=1),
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


@every_call
def test_unusable_tables_are_refused(call):
    twice = DATA.set_axis(list("aabc"), axis="columns")
    for table in [pd.DataFrame(), DATA[:0], DATA[:1], DATA * np.nan, DATA * np.inf, twice, "cars"]:
        with pytest.raises(InputError):
            call(table)
