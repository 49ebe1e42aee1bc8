"""A matrix fits its pairs in stacks, and each must get what it would get alone."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from statmine import EstimateWarning
from statmine.correlation import hetcor, polychor


def test_tables_of_many_shapes_match_their_single_fits():
    random = np.random.default_rng(1)
    latent = random.normal(size=(300, 1)) + random.normal(size=(300, 30))
    cuts = [np.linspace(-1.5, 2, [1, 3, 18][j % 3]) for j in range(30)]
    data = pd.DataFrame(np.transpose(list(map(np.digitize, latent.T, cuts))))
    data = data.mask(random.random(data.shape) < 0.1)
    pairs = hetcor(data, ordinal="all", use="pairwise", pd=False).to_frame()[::11]
    alone = [polychor(data[x], data[y]) for x, y in zip(pairs.x, pairs.y, strict=True)]
    expected = [(fit.rho, fit.std_error, fit.chisq) for fit in alone]
    assert_allclose(pairs[["estimate", "std_error", "statistic"]], expected, rtol=1e-7, atol=1e-9)


@pytest.mark.parametrize("gaps", [0, 0.1])
def test_wide_numbers_match_pandas_with_rows_repeated_by_their_weights(gaps):
    random = np.random.default_rng(2)
    data = pd.DataFrame(random.normal(100, 1, (30, 520))).mask(random.random((30, 520)) < gaps)
    weights = random.integers(1, 4, 30)
    found = hetcor(data, weights=weights, use="pairwise", pd=False, std_err=False)
    assert_allclose(found.raw, data.loc[data.index.repeat(weights)].corr(), atol=1e-11)


def test_a_singular_matrix_is_lifted_just_past_singular():
    with pytest.warns(EstimateWarning, match="not positive definite"):
        found = hetcor(np.random.default_rng(3).normal(size=(5, 12)))
    values = np.linalg.eigvalsh(found.correlations)
    assert values[0] / values[-1] == pytest.approx(1e-8, rel=1e-4)
    assert_allclose(found.correlations, found.raw, atol=1e-7)


def test_a_likelihood_that_levels_off_is_on_the_boundary():
    """With the whole columns' thresholds, the occupied cells only gain as rho nears 1."""
    rows = np.repeat([[0, 0], [0, 1], [1, 1], [np.nan, 0], [np.nan, 1]], [3, 34, 5, 2, 16], axis=0)
    with pytest.warns(EstimateWarning, match="boundary"):
        found = hetcor(rows, ordinal="all", use="pairwise", thresholds="column", pd=False)
    assert found.raw.iloc[0, 1] == 1
