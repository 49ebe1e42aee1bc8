"""Long Euclidean jobs go through matrix products, which must not cost ties or close pairs."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist, squareform

from statmine._distances import points
from statmine._distances.points import Points


@pytest.fixture(autouse=True)
def every_job_is_long(monkeypatch):
    monkeypatch.setattr(points, "_LONG_JOB", 0)


def in_column_order(values):
    low, high = np.triu_indices(len(values), 1)
    return np.sqrt(np.cumsum((values[low] - values[high]) ** 2, axis=1)[:, -1])


def test_near_equal_rows_keep_their_digits():
    values = np.random.default_rng(1).normal(1e3, 1, (250, 30))
    values[200:240] = values[:40] + np.logspace(-12, -1, 40)[:, None]
    values[249] = values[3]
    found = Points.numeric(values, keeps_ties=False)
    assert found._pairs_by_products()
    assert_allclose(found.triangle(), pdist(values), rtol=1e-12)
    assert_array_equal(found.square(), squareform(found.triangle()))


@pytest.mark.parametrize("step", [1, 0.1])
def test_tied_distances_keep_their_last_bits(step):
    values = np.random.default_rng(2).integers(1, 6, (220, 30)) * step
    found = Points.numeric(values)
    assert found._pairs_by_products() == (step == 1)
    assert_array_equal(found.triangle(), in_column_order(values))
