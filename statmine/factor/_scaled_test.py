"""A test of fit that needs neither normal data, complete rows, equal weights nor Pearson's r.

The residual correlations, less the part that other loadings could absorb, are to first order a sum
over the rows of each row's influence, whatever the method of extraction. The mean and variance of
their sum of squares follow from those influences, and the sum is scaled and shifted to those of a
χ² (Asparouhov and Muthén, 2010). The variance comes from products of different rows alone (Chen and
Qin, 2010): the usual estimate is too large by about df / n, and makes the test timid.
"""

import math

import numpy as np
import pandas as pd

from statmine._core.columns import Floats
from statmine._core.progress import progress
from statmine._core.threads import spans
from statmine.correlation import asymptotic_covariance
from statmine.factor._input import Rows

# Rows are multiplied in groups, so that the time grows with their number and not with its square.
_MOST_ROWS, _LEAST_ROWS, _MOST_CELLS = 700, 50, 3_000_000


class _Misfit:
    """Inner products of changes in the correlations, beyond what the model can follow.

    It can follow anything along the loadings, and anything on the diagonal.
    """

    def __init__(self, loadings: Floats) -> None:
        self._axes = np.linalg.qr(loadings)[0]
        rest = np.eye(len(loadings)) - self._axes @ self._axes.T
        values, vectors = np.linalg.eigh(rest**2)
        kept = values > 1e-10
        self._whitener = vectors[:, kept] / np.sqrt(values[kept])

    def products(self, changes: Floats) -> Floats:
        """(rows, rows), from changes of shape (rows, pairs)."""
        axes, size = self._axes, len(self._axes)
        first, second = np.triu_indices(size, 1)
        matrices = np.zeros((len(changes), size, size))
        matrices[:, first, second] = matrices[:, second, first] = changes
        along = matrices @ axes
        within = axes.T @ along
        diagonals = ((axes @ within - 2 * along) * axes).sum(axis=-1) @ self._whitener
        along, within = (part.reshape(len(changes), -1) for part in (along, within))
        followed = along @ along.T + (diagonals @ diagonals.T - within @ within.T) / 2
        return changes @ changes.T - followed


def scaled_statistic(rows: Rows, loadings: Floats, df: int) -> float:
    """A χ² on `df` if standardised `loadings` of this many factors hold; NaN if a pair is ±1."""
    n_rows, size = rows.standard.shape
    # In a fixed shuffle, each group of rows is typical of all, even if the file was sorted.
    order = np.random.RandomState(0).permutation(n_rows)
    estimated = asymptotic_covariance(
        pd.DataFrame(rows.standard[order], copy=False),
        use="pairwise",
        sampling_weights=None if rows.weights is None else rows.weights[order],
        **rows.options,
    )
    misfit = _Misfit(loadings)
    residuals = estimated.correlations.to_numpy() - loadings @ loadings.T
    observed = misfit.products(residuals[np.triu_indices(size, 1)][None]).item()

    mean = squares = n_products = 0.0
    most = min(max(_MOST_CELLS // size**2, _LEAST_ROWS), _MOST_ROWS)
    with progress(n_rows, "test of fit") as advance:
        for block in estimated.influence():
            for start, stop in spans(block.shape[1], most):
                products = misfit.products(np.ascontiguousarray(block[:, start:stop].T))
                own = np.diag(products)
                mean += own.sum()
                squares += float(np.vdot(products, products) - own @ own)
                n_products += len(own) * (len(own) - 1)
                advance(len(own))
    variance = 2 * squares * n_rows * (n_rows - 1) / n_products
    if not variance > 0:
        return math.nan
    return max(df + (observed - mean) * math.sqrt(2 * df / variance), 0.0)
