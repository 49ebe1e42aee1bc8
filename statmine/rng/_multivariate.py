"""Multivariate normal values, as MASS and mvtnorm make them from standard ones."""

from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Floats, Table, as_floats, as_frame, as_matrix, as_series
from statmine._core.errors import InputError

_ASYMMETRY = 1e-8


def read_normal(mean: Column | None, sigma: Table, name: str) -> tuple[Floats, Floats, Any]:
    """The means, the covariances, and the variables' names, or None if they have none."""
    frame = as_frame(sigma, "`sigma`")
    covariance, names = as_matrix(frame), frame.columns
    if not frame.size or len(frame) != len(names):
        raise InputError(f"`sigma` must be a square matrix, not of shape {frame.shape}.")
    if np.abs(covariance - covariance.T).max() > _ASYMMETRY * np.abs(covariance).max():
        raise InputError("`sigma` must be symmetric. Fill in both of its triangles.")
    means = as_series(np.zeros(len(names)) if mean is None else mean, name)
    if len(means) != len(names):
        raise InputError(f"{name} has {len(means):,} values, but `sigma` has {len(names):,} rows.")
    if not isinstance(means.index, pd.RangeIndex):
        if set(means.index) == set(names) and not means.index.equals(names):
            raise InputError(
                f"{name} and `sigma` have their names in different orders. Align them."
            )
        names = means.index
    return as_floats(means, name), covariance, None if isinstance(names, pd.RangeIndex) else names


def principal_axes(covariance: Floats, tol: float) -> tuple[Floats, Floats]:
    """The standard deviations along the axes, from the largest, and the axes as columns."""
    from scipy.linalg import eigh

    # The routine and triangle that R's `eigen` uses, which decide the vectors' signs.
    variances, axes = eigh(covariance, lower=True, driver="evr")
    if variances[0] < -tol * abs(variances[-1]):
        raise InputError(
            f"`sigma` is no covariance matrix: it has the eigenvalue {variances[0]:.3g}. "
            "Check that its correlations can occur together."
        )
    return np.sqrt(np.maximum(variances[::-1], 0)), axes[:, ::-1]


def whitened(normals: Floats) -> Floats:
    """With means of exactly 0 and exactly the identity for their covariance."""
    centred = normals - normals.mean(axis=0)
    turned = centred @ np.linalg.svd(centred, full_matrices=False).Vh.T
    return turned / turned.std(axis=0, ddof=1)


def pivoted_root(covariance: Floats) -> Floats:
    """Cholesky's factor with pivoting, its columns back in the variables' order."""
    from scipy.linalg.lapack import dpstrf

    factor, pivots, rank, _ = dpstrf(covariance)
    factor[rank:] = 0  # LAPACK leaves the rows past the rank unfinished
    return np.triu(factor)[:, np.argsort(pivots)]


def named(values: Floats, names: Any) -> Floats | pd.DataFrame:
    return values if names is None else pd.DataFrame(values, columns=names, copy=False)
