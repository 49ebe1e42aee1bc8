"""Groups of one size are described together, so each must still get its own numbers."""

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose
from scipy.stats import median_abs_deviation

from statmine.descriptive import describe


def test_each_of_many_groups_gets_its_own_statistics():
    random = np.random.default_rng(2)
    data = pd.DataFrame(random.lognormal(size=(900, 2)), columns=["a", "b"])
    data = data.mask(random.random(data.shape) < 0.3).assign(g=random.integers(0, 200, 900))
    found = describe(data, by="g", type=2, quant=[0.2])
    for name in "ab":
        groups = data.groupby("g")[name]
        expected = groups.agg(["count", "mean", "std", "median", "min", "max", "skew"])
        expected["quantile"] = groups.quantile(0.2)
        present = data.dropna(subset=name).groupby("g")[name]
        expected["mad"] = 1.4826 * present.agg(median_abs_deviation)
        columns = ["n", "mean", "sd", "median", "min", "max", "skew", "Q0.2", "mad"]
        assert_allclose(found.xs(name, level="variable")[columns], expected, rtol=1e-9)
