"""Fit the bivariate Poisson-lognormal model to the same species in two samples."""

import math
from functools import cached_property

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Floats
from statmine._core.errors import InputError, warn
from statmine._core.printing import format_number, format_numbers, matrix_text
from statmine._core.result import Convergence, Result, frozen
from statmine.abundance._bivariate_terms import pair_terms
from statmine.abundance._bounds import reported
from statmine.abundance._models import MODELS
from statmine.abundance._samples import as_pair

_NAMES = ["mu1", "mu2", "sigma1", "sigma2", "rho"]
# The search is over mu / sqrt(1 + sigma²), sigma and rho. Past these bounds fewer than one species
# in a million is seen, or the rates span a hundred orders of magnitude.
_LEAST_SCORE, _MOST_SIGMA = -5.0, 25.0
_BOUNDS = [(_LEAST_SCORE, 37.0)] * 2 + [(0.0, _MOST_SIGMA)] * 2 + [(-1.0, 1.0)]


@frozen
class BipoilogFit(Result):
    """`diversity` counts the species of both populations; `observed` those in either sample.

    If the likelihood has no finite maximum, `diversity` is infinite and `params` are NaN. It is
    also infinite, with `params`, where the data cannot bound it in practice, as in `pam_fit`.
    """

    params: pd.Series
    loglik: float
    diversity: float
    observed: int
    on_boundary: bool
    convergence: Convergence
    _pairs: Floats
    _frequencies: Floats

    @property
    def n_obs(self) -> int:
        return self.observed

    @property
    def rho(self) -> float:
        """The correlation between the two log rates of a species."""
        return float(self.params["rho"])

    @cached_property
    def std_errors(self) -> pd.Series:
        """From the observed information; NaN on a boundary, where they would mislead."""
        variances = np.full(len(_NAMES), np.nan)
        if not self.on_boundary:
            params = self.params.to_numpy()
            at = _loglik(self._pairs, self._frequencies, params)[1:]
            steps = np.diag(np.where(params > 0.5, -1e-6, 1e-6))  # never across a bound
            information = np.array(
                [
                    (at - _loglik(self._pairs, self._frequencies, params + s)[1:]) / s.sum()
                    for s in steps
                ]
            )
            if (np.linalg.eigvalsh(information) > 0).all():
                variances = np.diag(np.linalg.inv(information))
        return pd.Series(np.sqrt(variances), _NAMES, name="std_error")

    def to_frame(self) -> pd.DataFrame:
        return pd.concat([self.params, self.std_errors], axis="columns").rename_axis("term")

    def _text(self) -> str:
        cells = [format_numbers(self.params, 5), format_numbers(self.std_errors, 4)]
        lines = [
            f"Bivariate Poisson-lognormal model: {self.observed:,} species in either sample",
            matrix_text(cells, _NAMES, ["Estimate", "Std. Error"]),
        ]
        return "\n".join([*lines, *self._notes()])

    def _notes(self) -> list[str]:
        return [f"Log-likelihood {format_number(self.loglik)}", *filter(None, [self._warning()])]

    def _warning(self) -> str | None:
        if math.isnan(self.rho):
            return "The likelihood keeps rising with the diversity, so there is no finite estimate."
        if math.isinf(self.diversity):
            return "The data cannot bound the diversity in practice, so it is reported as inf."
        if not self.convergence.converged:
            return "The fit did not converge."
        return (
            "The estimate lies on a boundary: rho is ±1 or a sigma is 0." * self.on_boundary or None
        )


def bipoilog_fit(x: Column, y: Column) -> BipoilogFit:
    """Fit correlated lognormal rates to two samples: ``poilog::bipoilogMLE``.

    The likelihood is conditional on a species being seen in at least one sample. Two labelled
    Series are matched by species, with 0 for a species that one lacks.

    Parameters
    ----------
    x, y
        The counts of the same species in two samples.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> plots = load("BCI")
    >>> round(bipoilog_fit(plots.iloc[0], plots.iloc[1]).rho, 2)
    0.99
    """
    counts = as_pair(x, y, whole=True)
    if (counts.max(axis=1) < 2).any():
        raise InputError("`x` and `y` each need a species that was seen more than once.")
    pairs, frequencies = np.unique(counts.T[counts.any(axis=0)], axis=0, return_counts=True)
    pairs, weights = np.vstack([[0.0, 0.0], pairs]), frequencies.astype(np.float64)
    point, loglik, convergence = _maximise(pairs, weights, _start(counts))
    params, observed = _params(point), int(frequencies.sum())
    diversity = observed / -math.expm1(pair_terms(pairs[:1], params)[0, 0])
    diversity = reported(diversity, pairs[1:].sum(axis=1), weights)
    on_boundary = bool(abs(params[4]) == 1 or params[2:4].min() < 1e-4)
    if point[:2].min() == _LEAST_SCORE or point[2:4].max() == _MOST_SIGMA:
        params, diversity, on_boundary = np.full(len(_NAMES), np.nan), math.inf, True
    estimates = pd.Series(params, _NAMES, name="estimate")
    fit = BipoilogFit(
        estimates, loglik, diversity, observed, on_boundary, convergence, pairs, weights
    )
    if warning := fit._warning():
        warn(warning)
    return fit


def _loglik(pairs: Floats, frequencies: Floats, params: Floats) -> Floats:
    """The log-likelihood and its gradient. The first pair is (0, 0), and has no frequency."""
    terms = pair_terms(pairs, params)
    seen = -math.expm1(terms[0, 0])
    truncation = np.append(math.log(seen), terms[0, 1:] * (1 - 1 / seen))
    return frequencies @ terms[1:] - frequencies.sum() * truncation


def _params(point: Floats) -> Floats:
    return np.append(point[:2] * np.hypot(1, point[2:4]), point[2:])


def _start(counts: Floats) -> Floats:
    scores, sigmas = [], []
    for sample in counts:
        seen = sample[sample > 0]
        u, v = MODELS["lognorm"].start(seen, np.full(len(seen), 1 / len(seen)))
        sigmas.append(math.exp(v / 2))
        scores.append(u * math.hypot(1, sigmas[-1]))
    return np.array([*scores, *sigmas, 0.5])


def _maximise(
    pairs: Floats, frequencies: Floats, start: Floats
) -> tuple[Floats, float, Convergence]:
    from scipy.optimize import minimize

    species = frequencies.sum()

    def loss(point: Floats) -> tuple[float, Floats]:
        terms = _loglik(pairs, frequencies, _params(point)) / -species
        gradient, scales = terms[1:], np.hypot(1, point[2:4])
        gradient[2:4] += gradient[:2] * point[:2] * point[2:4] / scales
        gradient[:2] *= scales
        return terms[0], gradient

    options = {"ftol": 1e-14, "gtol": 1e-7, "maxcor": 25, "maxiter": 500}
    found = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=_BOUNDS, options=options)
    slope = float(np.abs(np.clip(found.x - found.jac, *np.transpose(_BOUNDS)) - found.x).max())
    return found.x, float(-species * found.fun), Convergence(slope < 1e-4, found.nit, slope)
