"""Jobs whose method depends on the size of the data, beside scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import silhouette_samples
from sklearn.neighbors import KNeighborsClassifier

from r_compat import Tolerance, assert_matches
from statmine.cluster import stability, validate

DOT_PRODUCTS = Tolerance(atol=1e-8, why="scikit-learn's distances come from dot products")


@pytest.mark.parametrize("n_rows", [50, 2500])
def test_silhouettes_from_one_matrix_or_from_blocks(n_rows):
    random = np.random.default_rng(1)
    labels = np.append(random.integers(3, size=n_rows - 1), 3)  # the last row is alone
    values = random.normal(size=(n_rows, 3)) + labels[:, None]
    found = validate(values, labels, indices="silhouette").silhouettes.iloc[:, 0]
    assert_matches(found.to_numpy(), silhouette_samples(values, labels), DOT_PRODUCTS)


@pytest.mark.parametrize("n_columns", [3, 30])
def test_stability_classifies_by_the_nearest_neighbour_at_any_width(n_columns):
    values = np.random.default_rng(1).normal(size=(60, n_columns))
    expected = stability(values, "pam", 3, classifier=KNeighborsClassifier(1), b=3, seed=1)
    pd.testing.assert_frame_equal(stability(values, "pam", 3, b=3, seed=1).runs, expected.runs)
