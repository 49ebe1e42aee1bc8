"""Random compositions. With a seed they are those of R's compositions."""

import numpy as np
import pandas as pd

from statmine._core.columns import Floats, Table
from statmine._core.errors import InputError, warn
from statmine._core.memory import check_fits
from statmine._core.options import check_integer
from statmine._model.simplex import closed, from_logs, helmert_coordinates, helmert_logs
from statmine.compositions._conversions import read_covariance
from statmine.compositions._parts import Matrix, Rows, one_composition, read_parts
from statmine.rng import Seed, as_random


def rdirichlet(n: int, alpha: Table, *, seed: Seed = None) -> Matrix:
    """Draws from a Dirichlet distribution: R's ``rDirichlet.acomp``.

    Parameters
    ----------
    n
        The number of rows.
    alpha
        A positive number for each part. All ones give the uniform distribution, ``runif.acomp``.
    seed
        As in R's ``set.seed``, or an `RRandom` to draw from.

    Examples
    --------
    >>> rdirichlet(2, {"a": 1, "b": 2, "c": 3}, seed=1).round(3)
           a      b      c
    0  0.015  0.335  0.650
    1  0.243  0.265  0.492
    """
    shapes = read_parts(alpha, "`alpha`", 1)
    if len(shapes.index) > 1 or not (np.isfinite(shapes.values) & (shapes.values > 0)).all():
        raise InputError("`alpha` must be one positive number for each part.")
    n, size = _checked_size(n, shapes), len(shapes.columns)
    gammas = as_random(seed).rgamma(n * size, np.repeat(shapes.values[0], n) if n else 1.0)
    gammas = gammas.reshape(size, n).T
    if (gammas == 0).all(axis=1).any():
        raise InputError("`alpha` is so small that every part of some rows rounds to 0. Raise it.")
    if (gammas == 0).any():
        warn("`alpha` is so small that some parts round to 0, and have no log-ratios.")
    return _labelled(closed(gammas), shapes)


def rnorm(n: int, mean: Table, var: Table, *, seed: Seed = None) -> Matrix:
    """Draws from a logistic-normal distribution, the simplex's normal: R's ``rnorm.acomp``.

    Parameters
    ----------
    n
        The number of rows.
    mean, var
        The centre, which is a composition, and the covariance of the centred log-ratios.
    seed
        As in R's ``set.seed``, or an `RRandom` to draw from.

    Examples
    --------
    >>> rnorm(2, [1, 1, 2], np.eye(3) / 10, seed=1).round(3)
    array([[0.332, 0.251, 0.417],
           [0.168, 0.182, 0.65 ]])
    """
    center = one_composition(mean, "`mean`")
    n, size = _checked_size(n, center), len(center.columns) - 1
    covariance = helmert_coordinates(helmert_coordinates(read_covariance(var, "`var`", center)).T)
    try:
        root = np.linalg.cholesky(covariance)
    except np.linalg.LinAlgError:  # some log-ratio is constant
        variances, axes = np.linalg.eigh(covariance)
        root = axes * np.sqrt(variances.clip(0))
    coordinates = (root @ as_random(seed).rnorm(n * size).reshape(size, n)).T
    return _labelled(from_logs(helmert_logs(coordinates) + center.values), center)


def _checked_size(n: int, parts: Rows) -> int:
    n = check_integer(n, "n", 0)
    check_fits(32 * n * len(parts.columns), f"{n:,} compositions", "Draw fewer at a time.")
    return n


def _labelled(values: Floats, parts: Rows) -> Matrix:
    return pd.DataFrame(values, columns=parts.columns, copy=False) if parts.labelled else values
