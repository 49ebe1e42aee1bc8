"""R's default generator: Mersenne Twister, normals by inversion, sampling by rejection."""

import secrets
from functools import partial
from numbers import Real
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from statmine._core.columns import Column, Floats, Integers, Table, as_series
from statmine._core.errors import InputError
from statmine._core.options import check_choice, check_flags, check_integer, check_number
from statmine.rng import _continuous, _counts, _laws, _multivariate
from statmine.rng._laws import LARGEST_COUNT, draws, located, parameter, truncated
from statmine.rng._sampler import Sampler, read_shares
from statmine.rng._shuffles import shuffles
from statmine.rng._twister import Twister

_LARGEST_SEED = 2**31 - 1
_LARGEST_POPULATION = 2**47
# Beyond these, Cheng's test of a beta value is lost in rounding, and might never pass.
_LEAST_SHAPE, _LARGEST_SHAPE = 1e-100, 10**12
_MOST_TRIALS = 10**12  # SciPy's binomial quantile fails near 2^53
_ROUNDING = 2.0**-26  # the share of the largest eigenvalue by which one may be negative


class RRandom:
    """The stream of random numbers that follows R's ``set.seed(seed)``.

    Calls advance one stream, as in R. Without a seed, the stream starts from the system's entropy.
    A law's parameters are numbers, or vectors that are recycled, and a count drops its fraction.

    Parameters
    ----------
    seed
        A whole number.
    sample_kind
        "Rejection", or "Rounding" for the `sample` of R before 3.6, which is not quite uniform.

    Examples
    --------
    >>> RRandom(1).runif(3).round(7)
    array([0.2655087, 0.3721239, 0.5728534])
    >>> RRandom(1).sample(range(1, 11))
    array([ 9,  4,  7,  1,  2,  5,  3, 10,  6,  8])
    """

    def __init__(self, seed: int | None = None, *, sample_kind: str = "Rejection") -> None:
        if seed is None:
            seed = secrets.randbits(31)
        self.seed = check_integer(seed, "seed", -_LARGEST_SEED, _LARGEST_SEED)
        self.sample_kind = check_choice(sample_kind, "sample_kind", ("Rejection", "Rounding"))
        self._twister = Twister(self.seed)

    def __repr__(self) -> str:
        kind = ', sample_kind="Rounding"' if self.sample_kind == "Rounding" else ""
        return f"RRandom({self.seed}{kind})"

    def runif(self, n: int, min: ArrayLike = 0.0, max: ArrayLike = 1.0) -> Floats:
        """`n` uniform values from `min` to `max`."""
        n = truncated(n, "n")
        low, high = parameter(min, "min", n), parameter(max, "max", n)
        if (high < low).any():
            raise InputError("`max` is below `min`. Swap them.")
        return located(self._twister.uniforms, n, low, high - low)

    def rnorm(self, n: int, mean: ArrayLike = 0.0, sd: ArrayLike = 1.0) -> Floats:
        """`n` normal values with this `mean` and standard deviation `sd`."""
        n = truncated(n, "n")
        centre, spread = parameter(mean, "mean", n), parameter(sd, "sd", n)
        if (spread < 0).any():
            raise InputError("`sd` is negative; it must be 0 or more.")
        return located(partial(_laws.normals, self._twister), n, centre, spread)

    def rexp(self, n: int, rate: ArrayLike = 1.0) -> Floats:
        """`n` exponential values, whose mean is 1 / `rate`.

        >>> RRandom(1).rexp(2).round(7)
        array([0.7551818, 1.1816428])
        """
        n = truncated(n, "n")
        scale = 1 / parameter(rate, "rate", n, 0, strict=True)
        return draws(self._twister, _continuous.fill, _continuous.EXPONENTIAL, n, scale)

    def rgamma(
        self,
        n: int,
        shape: ArrayLike,
        rate: ArrayLike | None = None,
        *,
        scale: ArrayLike | None = None,
    ) -> Floats:
        """`n` gamma values with this `shape`, and either a `rate` or its inverse, a `scale`.

        As in R, and unlike in NumPy, the third argument is the rate.
        """
        n = truncated(n, "n")
        if rate is None:
            scale = parameter(1.0 if scale is None else scale, "scale", n, 0)
        elif scale is None:
            scale = 1 / parameter(rate, "rate", n, 0, strict=True)
        else:
            raise InputError("Give `rate` or `scale`, not both.")
        shape = parameter(shape, "shape", n, 0)
        return draws(self._twister, _continuous.fill, _continuous.GAMMA, n, shape, scale)

    def rchisq(self, n: int, df: ArrayLike, ncp: ArrayLike | None = None) -> Floats:
        """`n` chi-square values on `df` degrees of freedom, with non-centrality `ncp`."""
        n = truncated(n, "n")
        return _laws.chi_squares(self._twister, n, parameter(df, "df", n, 0), ncp)

    def rt(self, n: int, df: ArrayLike, ncp: ArrayLike | None = None) -> Floats:
        """`n` values of Student's t on `df` degrees of freedom, with non-centrality `ncp`.

        As in R, an `ncp` of 0 gives other draws than none.
        """
        n = truncated(n, "n")
        df = parameter(df, "df", n, 0, strict=True, infinite=ncp is None)
        if ncp is None:
            return draws(self._twister, _continuous.fill, _continuous.STUDENT, n, df)
        return self.rnorm(n, parameter(ncp, "ncp", n)) / np.sqrt(self.rchisq(n, df) / df)

    def rbeta(
        self, n: int, shape1: ArrayLike, shape2: ArrayLike, ncp: ArrayLike | None = None
    ) -> Floats:
        """`n` beta values with shapes `shape1` and `shape2`, and non-centrality `ncp`.

        As in R, an `ncp` of 0 gives other draws than none.
        """
        n = truncated(n, "n")
        a = parameter(shape1, "shape1", n, 0, _LARGEST_SHAPE, strict=ncp is not None)
        b = parameter(shape2, "shape2", n, 0, _LARGEST_SHAPE)
        if any(((shape > 0) & (shape < _LEAST_SHAPE)).any() for shape in (a, b)):
            raise InputError(f"A shape is below {_LEAST_SHAPE:g}. Use 0 for the limit.")
        if ncp is None:
            return draws(self._twister, _continuous.fill, _continuous.BETA, n, a, b)
        part = self.rchisq(n, 2 * a, ncp)
        return part / (part + self.rchisq(n, 2 * b))

    def rpois(self, n: int, lambda_: ArrayLike) -> Integers:
        """`n` Poisson counts with mean `lambda_`.

        >>> RRandom(1).rpois(5, 3)
        array([2, 2, 3, 5, 2])
        """
        n = truncated(n, "n")
        means = parameter(lambda_, "lambda_", n, 0, LARGEST_COUNT)
        return draws(self._twister, _counts.fill, _counts.POISSON, n, means).astype(np.int64)

    def rbinom(self, n: int, size: ArrayLike, prob: ArrayLike) -> Integers:
        """`n` counts of the successes in `size` trials, each with chance `prob`."""
        n = truncated(n, "n")
        trials = parameter(size, "size", n, 0, _MOST_TRIALS)
        return _laws.binomials(self._twister, n, trials, parameter(prob, "prob", n, 0, 1))

    def rmultinom(self, n: int, size: int, prob: Column) -> Integers | pd.DataFrame:
        """`n` ways for `size` items to fall into classes with the weights `prob`.

        As in R, each column is a draw. Weights with names give a table with those for its rows.

        >>> RRandom(1).rmultinom(2, 10, [0.2, 0.3, 0.5])
        array([[1, 2],
               [3, 5],
               [6, 3]])
        """
        n, weights = truncated(n, "n"), as_series(prob, "`prob`")
        size = check_integer(truncated(size, "size"), "size", 0, _counts.HUGE_SIZE - 1)
        counts = _laws.multinomials(self._twister, n, size, read_shares(weights, len(weights)))
        unnamed = isinstance(weights.index, pd.RangeIndex)
        return counts if unnamed else pd.DataFrame(counts, weights.index)

    def mvrnorm(
        self, n: int, mu: Column, sigma: Table, *, tol: float = 1e-6, empirical: bool = False
    ) -> Floats | pd.DataFrame:
        """`n` rows of multivariate normal values: ``MASS::mvrnorm``.

        Parameters
        ----------
        n
            The number of rows. One row is still a matrix.
        mu, sigma
            The means and the covariance matrix. If either has names, the result is a table.
        tol
            The share of the largest eigenvalue of `sigma` by which another may be negative.
        empirical
            Make `mu` and `sigma` those of the sample itself.
        """
        check_flags(empirical=empirical)
        n, (means, covariance, names) = (
            truncated(n, "n"),
            _multivariate.read_normal(mu, sigma, "`mu`"),
        )
        spreads, axes = _multivariate.principal_axes(covariance, check_number(tol, "tol", 0))
        if empirical and n <= len(means):
            raise InputError(f"`empirical` needs more rows than the {len(means):,} variables.")
        normals = self.rnorm(n * len(means)).reshape(len(means), n).T
        normals = _multivariate.whitened(normals) if empirical else normals
        return _multivariate.named(means + normals @ (axes * spreads).T, names)

    def rmvnorm(
        self, n: int, mean: Column | None = None, sigma: Table = None, *, method: str = "eigen"
    ) -> Floats | pd.DataFrame:
        """`n` rows of multivariate normal values: ``mvtnorm::rmvnorm``.

        Parameters
        ----------
        n
            The number of rows.
        mean, sigma
            By default zeros and the identity. If either has names, the result is a table.
        method
            The root of `sigma`: "eigen" and "svd" give the symmetric one, and "chol" Cholesky's.
        """
        check_choice(method, "method", ("eigen", "svd", "chol"))
        if sigma is None:
            sigma = np.eye(len(as_series(mean, "`mean`")))
        means, covariance, names = _multivariate.read_normal(mean, sigma, "`mean`")
        n, (spreads, axes) = truncated(n, "n"), _multivariate.principal_axes(covariance, _ROUNDING)
        root = (
            _multivariate.pivoted_root(covariance) if method == "chol" else axes * spreads @ axes.T
        )
        normals = self.rnorm(n * len(means)).reshape(n, len(means))
        return _multivariate.named(means + normals @ root, names)

    def sample(
        self,
        values: Column,
        size: float | None = None,
        *,
        replace: bool = False,
        prob: Column | None = None,
    ) -> np.ndarray | pd.Series | pd.Index | pd.api.extensions.ExtensionArray:
        """`size` of the `values`, by default all of them in a random order.

        A number n stands for the positions 0 to n - 1, so the result is R's ``sample(n) - 1``.
        `prob` gives a weight to each value. pandas values come back as the same type, and all
        others as an array.
        """
        check_flags(replace=replace)
        sampler = Sampler(self._twister, self.sample_kind == "Rounding")
        if isinstance(values, Real):
            count = int(check_number(values, "values", 0, _LARGEST_POPULATION))
            return sampler.positions(count, size, replace, prob)
        if not isinstance(values, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
            plain = isinstance(values, np.ndarray) and values.ndim == 1
            values = values if plain else as_series(values, "`values`").to_numpy()
        return values.take(sampler.positions(len(values), size, replace, prob))

    def permutations(self, size: int, count: int) -> Integers:
        """`count` successive results of ``sample(size)``, one in each row.

        >>> RRandom(1).permutations(4, 2)
        array([[0, 2, 3, 1],
               [0, 2, 3, 1]])
        """
        sampler = Sampler(self._twister, self.sample_kind == "Rounding")
        return shuffles(sampler, truncated(size, "size"), truncated(count, "count"))

    def generator(self) -> np.random.Generator:
        """NumPy's generator on this same stream, for other laws. Its draws are not R's.

        >>> RRandom(1).generator().weibull(3.0, size=5).shape
        (5,)
        """
        return np.random.Generator(self._twister.bits)


Seed: TypeAlias = int | RRandom | None


def as_random(seed: Seed) -> RRandom:
    """The stream that a `seed=` argument stands for.

    Parameters
    ----------
    seed
        A number, as for R's ``set.seed``; None for a fresh stream; or an `RRandom`, which is used
        itself, and advances.
    """
    return seed if isinstance(seed, RRandom) else RRandom(seed)
