"""Extract, rotate and score: what `fa`, `principal` and `factanal` have in common."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from statmine._core.columns import Floats
from statmine._core.errors import InputError, listing
from statmine._core.options import check_integer
from statmine._core.result import Convergence
from statmine.factor import _extract
from statmine.factor._extract import Method
from statmine.factor._indices import likelihood_ratio
from statmine.factor._input import Correlations
from statmine.factor._rotate import Rotated, rotate

_ROUNDING = 1e-10


class Solution(NamedTuple):
    """`loadings` are unrotated and standardised; `rotated` is in the variables' `units`."""

    loadings: Floats
    units: Floats
    rotated: Rotated
    searched: Floats  # the standardised uniquenesses that gave the loadings
    objective: float  # the ML discrepancy
    convergence: Convergence
    problems: tuple[str, ...]
    beats_first: bool

    @property
    def pattern(self) -> Floats:
        """Rotated and standardised."""
        return self.rotated.pattern / self.units[:, None]

    def names(self, stem: str) -> pd.Index:
        return pd.Index([f"{stem}{number + 1}" for number in self.rotated.numbers])


def principal_components(
    correlations: Correlations, number: int, rotation: str, *, covar: bool = False
) -> Solution:
    units = _units(correlations, covar)
    size = check_integer(number, "nfactors", 1, len(units))
    loadings = _extract.components(correlations.matrix * units * units[:, None], size)[0]
    found = _extract.Factors(
        loadings / units[:, None], np.ones(len(units)), math.nan, Convergence(True, 0, 0.0), False
    )
    return _rotated(found, units, rotation, [], components=True)


def common_factors(
    correlations: Correlations,
    number: int,
    method: Method,
    rotation: str,
    *,
    covar: bool = False,
    as_factanal: bool = False,
) -> Solution:
    """psych's model has uniquenesses of 1 - communality; factanal's keeps them as searched."""
    matrix, units = correlations.matrix, _units(correlations, covar)
    argument = "factors" if as_factanal else "nfactors"
    size = check_integer(number, argument, 1)
    if size > _extract.most_factors(len(matrix)):
        raise InputError(
            f"{len(matrix)} variables cannot identify {size} factor(s). "
            f"Lower `{argument}`, or use `principal`."
        )
    check_invertible(matrix, method)
    found = _extract.extract(matrix, size, method, units if covar else None)
    if not as_factanal:
        found = found._replace(discrepancy=likelihood_ratio(matrix, found.loadings))
    problems = []
    if not found.convergence.converged:
        remedy = " or a higher `max_iter`" * (method.name == "pa")
        problems.append(f"The search did not converge; try fewer factors{remedy}.")
    # From communalities of 1, one step of principal axes has searched nothing.
    is_searched = method.smc or found.convergence.iterations > 1
    heywood = (found.uniquenesses <= _extract.LEAST_UNIQUENESS * (1 + _ROUNDING)) & is_searched
    if heywood.any():
        names = listing(correlations.variables[heywood])
        problems.append(f"Heywood case: the factors leave {names} no unique variance.")
    return _rotated(found, units, rotation, problems, components=as_factanal)


def after_varimax(unrotated: Solution, rotation: str) -> Solution:
    """Rotated from the sorted varimax factors, and so numbered after those."""
    found = _extract.Factors(
        rotate(unrotated.loadings, "varimax").pattern,
        unrotated.searched,
        unrotated.objective,
        unrotated.convergence,
        unrotated.beats_first,
    )
    return _rotated(found, unrotated.units, rotation, list(unrotated.problems), components=False)


def check_invertible(matrix: Floats, method: Method) -> None:
    if method.name in _extract.INVERTING and np.linalg.eigvalsh(matrix)[0] < _ROUNDING:
        raise InputError('The correlations are not positive definite. Use `fa` with fm="minres".')


def _units(correlations: Correlations, covar: bool) -> Floats:
    if not covar:
        return np.ones(len(correlations.matrix))
    if correlations.deviations is None:
        raise InputError("`covar` needs raw data or covariances, not a `hetcor` result.")
    return correlations.deviations


def _rotated(
    found: _extract.Factors, units: Floats, rotation: str, problems: list[str], *, components: bool
) -> Solution:
    loadings, searched, objective, extraction, beats_first = found
    if (held := int(((loadings**2).sum(axis=0) > _ROUNDING).sum())) < loadings.shape[1]:
        raise InputError(f"The correlations hold only {held} factor(s). Lower `nfactors`.")
    rotated = rotate(loadings * units[:, None], rotation, components=components)
    turning = rotated.convergence
    if not turning.converged:
        problems = [*problems, "The rotation did not converge; try fewer factors."]
    convergence = Convergence(
        extraction.converged and turning.converged,
        extraction.iterations + turning.iterations,
        max(extraction.gradient_norm, turning.gradient_norm),
    )
    beats_first = bool(beats_first or rotated.beats_first)
    objective = max(objective, 0.0)  # keeps NaN
    return Solution(
        loadings, units, rotated, searched, objective, convergence, tuple(problems), beats_first
    )
