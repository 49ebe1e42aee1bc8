"""Principal components and common factors."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from statmine._core.blas import serial_blas
from statmine._core.columns import Floats, Table
from statmine._core.errors import InputError, listing, warn
from statmine._core.options import check_choice, check_integer
from statmine._core.result import Convergence
from statmine.correlation import Hetcor
from statmine.factor import _extract, _rotate
from statmine.factor._input import Correlations, read_correlations
from statmine.factor._result import FactorAnalysis
from statmine.factor._scores import bartlett_weights, component_weights, regression_weights

_ROUNDING = 1e-10
_MODEL_WEIGHTS = (
    "The correlations are too nearly singular to give scores, so `weights` come from the model's."
)


class _Extracted(NamedTuple):
    loadings: Floats
    eigenvalues: Floats
    convergence: Convergence = Convergence(True, 0, 0.0)  # components need no search
    chisq: float = math.nan
    problems: tuple[str, ...] = ()
    beats_first: bool = False
    uniquenesses: Floats | None = None
    is_factanal: bool = False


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
    loadings, eigenvalues = _extract.components(correlations.matrix, size)
    return _finish(correlations, _Extracted(loadings, eigenvalues), "principal", rotate)


def fa(
    data: Table | Hetcor,
    nfactors: int = 1,
    *,
    fm: str = "minres",
    rotate: str = "oblimin",
    n_obs: float | None = None,
) -> FactorAnalysis:
    """Exploratory factor analysis: R's ``psych::fa``.

    `data` is a table, a `hetcor` result or a matrix of correlations or covariances, of which one
    triangle is enough. A table's
    correlations are those of ``hetcor(data, use="pairwise")``, so ordered categoricals get
    polychoric ones. `fm` is "minres", "ml" or "pa" (principal axes), and `rotate` is "oblimin",
    "promax", "varimax" or "none". `n_obs` gives a matrix its test of fit. A uniqueness at its lower
    limit (a Heywood case) warns.

    >>> from statmine.datasets import load
    >>> fit = fa(load("bfi").iloc[:, :25], 5)
    >>> fit.loadings.abs().idxmax().tolist()
    ['N1', 'E2', 'C2', 'A3', 'O3']
    """
    check_choice(fm, "fm", (*_extract.METHODS, "pa"))
    check_choice(rotate, "rotate", _rotate.ROTATIONS)
    correlations = read_correlations(data, n_obs=n_obs)
    extracted = _common_factors(correlations, nfactors, "nfactors", fm)
    return _finish(correlations, extracted, fm, rotate)


def factanal(
    data: Table | Hetcor,
    factors: int,
    *,
    rotation: str = "varimax",
    scores: str = "regression",
    n_obs: float | None = None,
) -> FactorAnalysis:
    """Maximum-likelihood factor analysis by the conventions of R's ``factanal``.

    The factors are those of ``fa(fm="ml")``. Here promax sharpens loadings that are not normalised,
    factors are ordered by their squared loadings, and in a Heywood case `uniquenesses` and `chisq`
    are those at the limit of 0.005.

    Parameters
    ----------
    data
        A table, a `hetcor` result, or a matrix of correlations or covariances (R's ``covmat``).
    factors
        How many to extract.
    rotation
        "varimax", "promax", "oblimin" or "none".
    scores
        "regression" (Thomson's) or "Bartlett".
    n_obs
        The number of rows behind a matrix, for the test of fit.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> round(factanal(load("mtcars"), 2).chisq, 2)
    68.57
    """
    check_choice(rotation, "rotation", _rotate.ROTATIONS)
    check_choice(scores, "scores", ("regression", "Bartlett"))
    correlations = read_correlations(data, n_obs=n_obs)
    extracted = _common_factors(correlations, factors, "factors", "ml", as_searched=True)
    return _finish(correlations, extracted, "ml", rotation, scores)


def _common_factors(
    correlations: Correlations, number: int, argument: str, fm: str, *, as_searched: bool = False
) -> _Extracted:
    """psych's model has uniquenesses of 1 - communality; factanal's keeps them `as_searched`."""
    matrix, n_variables = correlations.matrix, len(correlations.variables)
    size = check_integer(number, argument, 1)
    if size >= n_variables or (n_variables - size) ** 2 < n_variables + size:
        raise InputError(
            f"{n_variables} variables cannot identify {size} factor(s). "
            f"Lower `{argument}`, or use `principal`."
        )
    eigenvalues = np.linalg.eigvalsh(matrix)[::-1].astype(float)
    if fm == "ml" and eigenvalues[-1] < _ROUNDING:
        raise InputError('The correlations are not positive definite. Use `fa` with fm="minres".')
    with serial_blas():
        found = (
            _extract.principal_axes(matrix, size)
            if fm == "pa"
            else _extract.common_factors(matrix, size, fm)
        )
    loadings, uniquenesses, discrepancy, convergence, beats_first = found
    if not as_searched:
        discrepancy = _extract.likelihood_ratio(matrix, loadings)
    bartlett = (correlations.n_obs or 0) - 1 - (2 * n_variables + 5) / 6 - 2 * size / 3
    chisq = max(discrepancy, 0) * bartlett if bartlett > 0 else math.nan
    problems = [] if convergence.converged else ["The search did not converge; try fewer factors."]
    if (heywood := uniquenesses <= _extract.LEAST_UNIQUENESS).any():
        names = listing(correlations.variables[heywood])
        problems.append(f"Heywood case: the factors leave {names} no unique variance.")
    return _Extracted(
        loadings,
        eigenvalues,
        convergence,
        chisq,
        tuple(problems),
        beats_first,
        uniquenesses,
        as_searched,
    )


def _finish(
    correlations: Correlations,
    extracted: _Extracted,
    method: str,
    rotate: str,
    scoring: str = "regression",
) -> FactorAnalysis:
    """Rotate, score and label."""
    loadings, variables = extracted.loadings, correlations.variables
    size, is_principal = loadings.shape[1], method == "principal"
    is_factanal = extracted.is_factanal
    if (found := int(((loadings**2).sum(axis=0) > _ROUNDING).sum())) < size:
        raise InputError(f"The correlations hold only {found} factor(s). Lower `nfactors`.")
    with serial_blas():
        pattern, phi, (_, rotated, beats_first) = _rotate.rotate(
            loadings, rotate, components=is_principal or is_factanal
        )
    stem = {"minres": "MR", "ml": "ML", "pa": "PA"}.get(
        method, "PC" if rotate == "none" or size == 1 else "RC"
    )
    stem = "Factor" if is_factanal else stem
    names = pd.Index([f"{stem}{number}" for number in range(1, size + 1)])
    if is_principal:
        weights, from_data = component_weights(pattern), True
    elif scoring == "Bartlett" and extracted.uniquenesses is not None:
        weights, from_data = bartlett_weights(pattern, extracted.uniquenesses), True
    else:
        weights, from_data = regression_weights(pattern, phi, correlations.of_scored_values())

    problems = list(extracted.problems)
    if not rotated.converged:
        problems.append("The rotation did not converge; try fewer factors.")
    if problems:
        warn(" ".join(problems))
    remarks = [] if from_data else [_MODEL_WEIGHTS]
    if extracted.beats_first or beats_first:
        remarks.append("R's one start leads to a worse optimum, so its loadings may differ.")
    standard = correlations.standard
    scores = None if standard is None else (standard @ weights).set_axis(names, axis="columns")
    return FactorAnalysis(
        loadings=pd.DataFrame(pattern, variables, names),
        phi=pd.DataFrame(phi, names, names),
        weights=pd.DataFrame(weights, variables, names),
        correlations=pd.DataFrame(correlations.matrix, variables, variables),
        eigenvalues=extracted.eigenvalues,
        method=method,
        rotation=rotate if size > 1 else "none",
        n_obs=correlations.n_obs,
        chisq=extracted.chisq,
        convergence=Convergence(
            extracted.convergence.converged and rotated.converged,
            extracted.convergence.iterations + rotated.iterations,
            max(extracted.convergence.gradient_norm, rotated.gradient_norm),
        ),
        notes=(*correlations.notes, *problems, *remarks),
        _source=correlations.source,
        _scaling=correlations.scaling,
        _scores=scores,
        _searched=extracted.uniquenesses,
        _is_factanal=is_factanal,
        _scoring=scoring,
    )
