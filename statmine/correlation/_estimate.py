"""What every estimator of one correlation returns."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from statmine._core.columns import Floats
from statmine._core.result import Convergence

# How an estimate ended. Numbers, because kernels report them.
INTERIOR, BOUNDARY, NOT_CONVERGED, NO_ROWS, FIRST_CONSTANT, SECOND_CONSTANT = map(float, range(6))


class Summary(NamedTuple):
    """The figures of one pair. All are floats, so that a matrix of pairs is one array."""

    status: float
    n_obs: float
    rho: float = math.nan
    std_error: float = math.nan
    chisq: float = math.nan
    df: float = math.nan
    loglik: float = math.nan
    iterations: float = 0.0
    gradient_norm: float = 0.0


@dataclass(frozen=True)
class Estimate:
    """A summary with the thresholds and, if they were estimated jointly, the covariance of all."""

    summary: Summary
    cuts: Floats = field(default_factory=lambda: np.empty(0))
    covariance: Floats | None = None


def joint_estimate(
    summary: Summary, cuts: Floats, jacobian: Floats, covariance: Floats, convergence: Convergence
) -> Estimate:
    """A maximum-likelihood estimate; `jacobian` maps the searched parameters to rho and cuts."""
    covariance = jacobian @ covariance @ jacobian.T
    summary = summary._replace(
        status=INTERIOR if convergence.converged else NOT_CONVERGED,
        std_error=math.sqrt(covariance[0, 0]),
        iterations=convergence.iterations,
        gradient_norm=convergence.gradient_norm,
    )
    return Estimate(summary, cuts, covariance)
