"""Principal components and common factors."""

import math

import numpy as np
import pandas as pd

from statmine._core.blas import serial_blas
from statmine._core.columns import Floats, Table
from statmine._core.errors import InputError, listing, warn
from statmine._core.options import check_choice, check_integer, check_number
from statmine._core.result import Convergence
from statmine.correlation import Hetcor
from statmine.factor import _extract, _rotate
from statmine.factor._input import Correlations, read_correlations
from statmine.factor._result import FactorAnalysis

_ROUNDING = 1e-10


def principal(
    data: Table | Hetcor, nfactors: int = 1, *, rotate: str = "varimax"
) -> FactorAnalysis:
    """Rotated principal components: R's ``psych::principal``. The arguments are those of `fa`.

    >>> from statmine.datasets import load
    >>> principal(load("iris").iloc[:, :4], 2).communalities.round(3).tolist()
    [0.923, 0.991, 0.984, 0.935]
    """
    check_choice(rotate, "rotate", _rotate.ROTATIONS)
    correlations = read_correlations(data)
    size = check_integer(nfactors, "nfactors", 1, len(correlations.variables))
    loadings = _extract.components(correlations.matrix, size)
    return _finish(correlations, loadings, "principal", rotate, Convergence(True, 0, 0.0), None)


def fa(
    data: Table | Hetcor,
    nfactors: int = 1,
    *,
    fm: str = "minres",
    rotate: str = "oblimin",
    n_obs: float | None = None,
) -> FactorAnalysis:
    """Exploratory factor analysis: R's ``psych::fa``.

    `data` is a table, a `hetcor` result or a matrix of correlations or covariances. A table's
    correlations are those of ``hetcor(data, use="pairwise")``, so ordered categoricals get
    polychoric ones. `fm` is "minres" or "ml", and `rotate` is "oblimin", "promax", "varimax" or
    "none". `n_obs` gives a matrix its test of fit. A uniqueness at its lower limit (a Heywood
    case) warns.

    >>> from statmine.datasets import load
    >>> fit = fa(load("bfi").iloc[:, :25], 5)
    >>> fit.loadings.abs().idxmax().tolist()
    ['N1', 'E2', 'C2', 'A3', 'O3']
    """
    check_choice(fm, "fm", _extract.METHODS)
    check_choice(rotate, "rotate", _rotate.ROTATIONS)
    correlations = read_correlations(data)
    matrix, n_variables = correlations.matrix, len(correlations.variables)
    size = check_integer(nfactors, "nfactors", 1)
    if size >= n_variables or (n_variables - size) ** 2 < n_variables + size:
        raise InputError(
            f"{n_variables} variables cannot identify {size} factor(s). "
            "Lower `nfactors`, or use `principal`."
        )
    if fm == "ml" and np.linalg.eigvalsh(matrix)[0] < _ROUNDING:
        raise InputError('The correlations are not positive definite. Use fm="minres".')
    with serial_blas():
        loadings, uniquenesses, convergence = _extract.common_factors(matrix, size, fm)
    n_obs = correlations.n_obs if n_obs is None else check_number(n_obs, "n_obs", 2)
    result = _finish(correlations, loadings, fm, rotate, convergence, n_obs)

    notes = [] if convergence.converged else ["The search did not converge; try fewer factors."]
    if (heywood := uniquenesses <= _extract.LEAST_UNIQUENESS).any():
        names = listing(correlations.variables[heywood])
        notes.append(f"Heywood case: the factors leave {names} no unique variance.")
    if notes:
        warn(" ".join(notes))
    return result


def _finish(
    correlations: Correlations,
    loadings: Floats,
    method: str,
    rotate: str,
    convergence: Convergence,
    n_obs: float | None,
) -> FactorAnalysis:
    """Rotate, score and label."""
    matrix, variables, size = correlations.matrix, correlations.variables, loadings.shape[1]
    if (found := int(((loadings**2).sum(axis=0) > _ROUNDING).sum())) < size:
        raise InputError(f"The correlations hold only {found} factor(s). Lower `nfactors`.")
    pattern, phi = _rotate.rotate(loadings, rotate, components=method == "principal")
    stem = {"minres": "MR", "ml": "ML"}.get(method, "PC" if rotate == "none" or size == 1 else "RC")
    names = pd.Index([f"{stem}{number}" for number in range(1, size + 1)])
    weights = np.linalg.pinv(matrix, hermitian=True) @ pattern @ phi

    chisq = math.nan
    if n_obs is not None:
        bartlett = n_obs - 1 - (2 * len(variables) + 5) / 6 - 2 * size / 3
        chisq = _extract.likelihood_ratio(matrix, loadings) * bartlett if bartlett > 0 else chisq
    standard = correlations.standard
    scores = None if standard is None else (standard @ weights).set_axis(names, axis="columns")
    return FactorAnalysis(
        loadings=pd.DataFrame(pattern, variables, names),
        phi=pd.DataFrame(phi, names, names),
        weights=pd.DataFrame(weights, variables, names),
        correlations=pd.DataFrame(matrix, variables, variables),
        eigenvalues=np.linalg.eigvalsh(matrix)[::-1].astype(float),
        method=method,
        rotation=rotate if size > 1 else "none",
        n_obs=n_obs or correlations.n_obs,
        chisq=chisq,
        convergence=convergence,
        _source=correlations.source,
        _scaling=correlations.scaling,
        _scores=scores,
    )
