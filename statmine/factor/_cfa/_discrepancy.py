"""What the estimators share: a discrepancy from the data, and a model at one point of it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from scipy.linalg import block_diag
from scipy.special import chdtrc

from statmine._core.columns import Floats, Integers
from statmine.factor._cfa._model import Cells, Implied, Model

# "complete" is the expected information of data without gaps, which is quick to find.
Information = Literal["expected", "observed", "complete"]

# An information matrix with a unit diagonal counts as singular below this eigenvalue.
SINGULAR = 1e-11


@dataclass(frozen=True)
class ChiSquare:
    """A statistic, with what a robust test divides it by and then adds."""

    standard: float
    df: int
    scaling: float = 1.0
    shift: float = 0.0

    @property
    def scaled(self) -> float:
        return self.standard / self.scaling + self.shift if self.df else self.standard

    def p_value(self, statistic: float) -> float:
        return float(chdtrc(self.df, statistic)) if self.df else np.nan


def scaled_and_shifted(standard: float, df: int, trace: float, squares: float) -> ChiSquare:
    """Asparouhov and Muthén's, from the sums of the weights in its law and of their squares."""
    if not df:
        return ChiSquare(standard, df, np.nan)
    scaling = float(np.sqrt(squares / df))
    return ChiSquare(standard, df, scaling, df - trace / scaling)


class Slopes(NamedTuple):
    """Half the discrepancy, which changes by trace(`in_sigma` @ d sigma) + `in_means` @ d mu."""

    value: float
    in_sigma: Floats
    in_means: Floats
    parts: tuple[Floats, ...] = ()  # whatever the second derivatives will need


class Discrepancy(ABC):
    """Compares the entries (`rows`, `columns`) of `observed` with a model's.

    `means` are estimated along with the model, if there are any. `divisor` turns the discrepancy
    into a test statistic.
    """

    observed: Floats
    rows: Integers
    columns: Integers
    n_obs: int
    divisor: int
    means: Floats = np.empty(0)
    slow_hessian = False

    @abstractmethod
    def at(self, sigma: Floats, means: Floats) -> Slopes | None:
        """None where it is not defined."""

    @abstractmethod
    def weighted(self, at: "Point", u: Floats, v: Floats, kind: Information) -> Floats:
        """The moments' information times `jacobian(u, v)`."""

    @abstractmethod
    def test(self, at: "Point") -> ChiSquare: ...

    @abstractmethod
    def covariance(self, at: "Point") -> Floats:
        """Of the free parameters, and then of any thresholds and means."""

    @abstractmethod
    def likelihood_test(self, at: "Point") -> ChiSquare | None:
        """The normal discrepancy of complete, numeric data, and its scaling: for robust indices."""

    def information(self, at: "Point", kind: Information) -> Floats:
        """Of the parameters, as if the moments were linear in them."""
        return at.jacobian.T @ at.weighted(kind)

    def products(self, u: Floats, v: Floats) -> Floats:
        """The entries of u v' + v u', for each pair of columns."""
        return u[self.rows] * v[self.columns] + v[self.rows] * u[self.columns]

    def jacobian(self, u: Floats, v: Floats) -> Floats:
        """Of the moments and the means, in these terms and the means."""
        products = self.products(u, v)
        return block_diag(products, np.eye(len(self.means))) if len(self.means) else products


class Point:
    """A model's free parameters, followed by the discrepancy's means."""

    def __init__(self, model: Model, data: Discrepancy, values: Floats) -> None:
        self.model, self.data, self.values = model, data, values
        self.implied, self.means = Implied(model, values[: model.n_free]), values[model.n_free :]
        slopes = data.at(self.implied.sigma, self.means)
        self.slopes = slopes or Slopes(np.inf, self.implied.sigma, self.means)
        self.value = self.slopes.value if np.isfinite(self.slopes.value) else np.inf
        self.df = len(data.rows) - model.n_free
        self.curvatures: dict[str, Floats] = {}  # for a discrepancy to keep what is slow to find

    def directions(self, cells: Cells | None = None) -> tuple[Floats, Floats]:
        """Those of the free terms, or of other cells, on the items."""
        u, v = self.implied.directions(cells or self.model.cells.take(self.model.is_free))
        return u[: self.model.n_items], v[: self.model.n_items]

    def pooled(self, derivatives: Floats) -> Floats:
        terms, means = np.split(derivatives, [len(self.model.free)], axis=-1)
        return np.concatenate([self.model.pooled(terms), means], axis=-1)

    def slopes_along(self, u: Floats, v: Floats) -> Floats:
        return 2 * (u * (self.slopes.in_sigma @ v)).sum(axis=0)

    @cached_property
    def gradient(self) -> Floats:
        return self.pooled(np.append(self.slopes_along(*self.directions()), self.slopes.in_means))

    @cached_property
    def jacobian(self) -> Floats:
        return self.pooled(self.data.jacobian(*self.directions()))

    def weighted(self, kind: Information) -> Floats:
        return self.pooled(self.data.weighted(self, *self.directions(), kind))

    def information(self, kind: Information) -> Floats:
        """For one row. The observed information is the Hessian."""
        information = self.data.information(self, kind)
        if kind == "observed":
            bending = self.model.pooled(
                self.model.pooled(self.implied.bending(self.slopes.in_sigma)).T
            )
            information[: len(bending), : len(bending)] += bending
        return information

    @property
    def statistic(self) -> float:
        return max(2 * self.data.divisor * self.value, 0.0)


def paired_traces(u: Floats, v: Floats, a: Floats, b: Floats) -> Floats:
    """trace(a D_k b D_l) for all D = u v' + v u', without forming them: 20× faster at 250 items."""
    (auu, auv, avv), (buu, buv, bvv) = ((u.T @ x @ u, u.T @ x @ v, v.T @ x @ v) for x in (a, b))
    return auu * bvv + auv * buv.T + auv.T * buv + avv * buu


def absorbed(jacobian: Floats, weighted: Floats, response: Floats, spread: Floats) -> float:
    """How much fitting takes from trace(V Γ), the expected size of the errors in a metric V.

    `weighted` is V times `jacobian`. The estimates follow the moments by `response`, and `spread`
    is Γ times that.
    """
    return 2 * (weighted * spread).sum() - (jacobian.T @ weighted * (response.T @ spread)).sum()


def unit_diagonal(matrix: Floats) -> tuple[Floats, Floats]:
    """The matrix rescaled, so that parameters' units do not matter, and the factors that do it."""
    diagonal = np.abs(matrix.diagonal())
    scale = 1 / np.sqrt(np.where(diagonal > 0, diagonal, 1))
    return matrix * scale * scale[:, None], scale


def inverse(information: Floats) -> Floats:
    """All NaN unless it is positive definite."""
    scaled, scale = unit_diagonal(information)
    if not np.isfinite(scaled).all():
        return information * np.nan
    values, vectors = np.linalg.eigh(scaled)
    if values.min(initial=1) < SINGULAR:
        return information * np.nan
    vectors *= scale[:, None]
    return vectors / values @ vectors.T
