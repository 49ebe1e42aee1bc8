"""Classical multidimensional scaling."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from statmine._core.columns import Floats, Table
from statmine._core.errors import InputError, warn
from statmine._core.magnitude import unit_of
from statmine._core.options import check_flags, check_integer, check_optional_flags
from statmine._core.plotting import axes_or_new
from statmine._core.printing import format_number, frame_text
from statmine._core.result import Result, frozen
from statmine._distances.dissimilarity import Dissimilarity
from statmine._distances.reading import read_distances
from statmine.stats._components import draw_rows

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Up to this size all eigenvectors cost little, and their signs are those of R's LAPACK routine.
_MOST_DENSE = 500
_MOST_ADDED = 2_000


@frozen
class Scaling(Result):
    """`points` has a column for each dimension, and is what NumPy sees.

    `eig` holds every eigenvalue, and `gof` the share of them that the points explain, by absolute
    and by positive values; both are None without `eig=True`. `ac` is the additive constant.
    """

    points: pd.DataFrame
    eig: Floats | None
    gof: tuple[float, float] | None
    ac: float

    @property
    def n_obs(self) -> int:
        return len(self.points)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.array(self.points, dtype)

    def to_frame(self) -> pd.DataFrame:
        """The points."""
        return self.points.copy()

    def plot(self, ax: "Axes | None" = None, *, labels: bool | None = None) -> "Axes":
        """The first two dimensions, on one scale. By default, up to 100 points get `labels`."""
        check_optional_flags(labels=labels)
        plane = self.points.reindex(columns=["Dim1", "Dim2"], fill_value=0.0)
        ax = axes_or_new(ax, (6, 6))
        draw_rows(ax, plane.to_numpy(), plane.index, labels)
        ax.set(xlabel="Dim1", ylabel="Dim2")
        return ax

    def _notes(self) -> list[str]:
        notes = [f"Additive constant: {format_number(self.ac)}"] if self.ac else []
        if self.gof is not None:
            notes.append(f"Goodness of fit: {' and '.join(map(format_number, self.gof))}")
        return notes

    def _heading(self) -> str:
        return f"Classical scaling of {self.n_obs:,} objects"

    def _display(self) -> list[str | pd.DataFrame]:
        return [self._heading(), self.points]

    def _text(self) -> str:
        return "\n".join([self._heading(), frame_text(self.points), *self._notes()])


def cmdscale(
    d: Dissimilarity | Table, k: int = 2, *, eig: bool = False, add: bool = False
) -> Scaling:
    """R's ``cmdscale``: points whose distances approach `d`, also called principal coordinates.

    Only dimensions with positive eigenvalues are returned. The sign of each is arbitrary.

    Parameters
    ----------
    d
        A `Dissimilarity`, or a square matrix of them.
    k
        The number of dimensions, below the number of objects.
    eig
        Also compute every eigenvalue, and the goodness of fit.
    add
        First add Cailliez's (1983) constant, the least that makes `d` Euclidean. This takes up to
        2,000 objects.

    Examples
    --------
    >>> fit = cmdscale([[0, 3, 4], [3, 0, 5], [4, 5, 0]], eig=True)
    >>> fit.eig[:2].round(4)
    array([12.9641,  3.7025])
    """
    check_flags(eig=eig, add=add)
    pairs = read_distances(d)
    if len(pairs) < 2 or not pairs.condensed.any():
        raise InputError("`d` needs two objects that differ.")
    k = check_integer(k, "k", 1, len(pairs) - 1)
    if add and len(pairs) > _MOST_ADDED:
        raise InputError(
            f"`add=True` takes up to {_MOST_ADDED:,} objects, not {len(pairs):,}. The square roots "
            "of most dissimilarities are Euclidean without it."
        )
    square, unit = pairs.square(), unit_of(pairs.condensed)
    square /= unit
    constant = _cailliez(square) if add else 0.0
    if constant:
        square += constant
        np.fill_diagonal(square, 0)
    roots, vectors = _eigen(_centred(np.square(square, out=square)), k, eig)
    positive = int(np.count_nonzero(roots[:k] > len(pairs) * np.spacing(roots[0])))
    if positive < k:
        warn(f"Only {positive} of the first {k} eigenvalues are above 0, and give dimensions.")
    points = vectors[:, :positive] * np.sqrt(roots[:positive]) * unit
    frame = pd.DataFrame(points, pairs.index, [f"Dim{at + 1}" for at in range(positive)])
    if not eig:
        return Scaling(frame, None, None, constant * unit)
    explained = roots[:positive].sum()
    gof = float(explained / np.abs(roots).sum()), float(explained / roots.clip(0).sum())
    return Scaling(frame, roots * unit * unit, gof, constant * unit)


def _centred(matrix: Floats) -> Floats:
    """Gower's double centring of minus half the matrix, in place."""
    matrix -= matrix.mean(axis=0)
    matrix -= matrix.mean(axis=1, keepdims=True)
    matrix *= -0.5
    return matrix


def _cailliez(square: Floats) -> float:
    n = len(square)
    blocks = [
        [np.zeros((n, n)), 2 * _centred(square**2)],
        [-np.eye(n), -4 * _centred(square.copy())],
    ]
    return max(float(np.linalg.eigvals(np.block(blocks)).real.max()), 0.0)


def _eigen(products: Floats, k: int, every: bool) -> tuple[Floats, Floats]:
    """The first `k` eigenvalues or `every` one, and at least `k` vectors, the largest first."""
    from scipy.linalg import eigh, eigvalsh
    from scipy.sparse.linalg import eigsh

    n = len(products)
    if n <= _MOST_DENSE or k > n // 50:
        roots, vectors = eigh(products.T, overwrite_a=True, check_finite=False, driver="evr")
    else:
        roots, vectors = eigsh(products, k, which="LA", v0=np.random.default_rng(1).normal(size=n))
        if every:
            roots = eigvalsh(products.T, overwrite_a=True, check_finite=False)
    return roots[::-1], vectors[:, ::-1]
