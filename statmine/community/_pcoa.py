"""Principal coordinates."""

import numpy as np
import pandas as pd

from statmine._core.columns import Floats, Table
from statmine._core.options import check_flags, check_integer
from statmine._core.printing import format_number, format_numbers, named_text
from statmine._core.result import frozen
from statmine._distances.dissimilarity import Dissimilarity
from statmine.community._inertia import gower_matrix, threads_for
from statmine.community._ordination import Ordination, refuse_scaling
from statmine.community._sites import read_pairs

_ZERO = np.sqrt(np.finfo(float).eps)  # an eigenvalue's share of the largest
_MOST_SHOWN = 8


@frozen
class PrincipalCoordinates(Ordination):
    """`points` has an axis for each positive eigenvalue, and `eig` the negative ones too.

    `ac` is the constant that was added.
    """

    points: pd.DataFrame
    eig: pd.Series
    ac: float
    metric: str

    @property
    def n_obs(self) -> int:
        return len(self.points)

    @property
    def proportion(self) -> pd.Series:
        """Each eigenvalue's share of the sum of the positive ones."""
        return self.eig / self.eig.clip(lower=0).sum()

    def _scores(self, scaling: int | str | None) -> dict[str, pd.DataFrame]:
        refuse_scaling(scaling)
        return {"sites": self.points}

    def _n_shown(self) -> int:
        return self.points.shape[1]

    def _axis_title(self, axis: str) -> str:
        return f"{axis} ({self.proportion[axis]:.1%})"

    def _notes(self) -> list[str]:
        added = [f"Additive constant: {format_number(self.ac)}"] if self.ac else []
        return [signs_note(self.eig), *added]

    def _text(self) -> str:
        heading = f"Principal coordinates of {self.metric} dissimilarities of {self.n_obs:,} sites"
        return "\n".join([heading, *self._notes(), "", eigenvalues_text(self.eig)])


def signs_note(eig: pd.Series) -> str:
    return f"Eigenvalues: {(eig > 0).sum():,} positive and {(eig < 0).sum():,} negative"


def eigenvalues_text(eig: pd.Series, title: str = "Eigenvalues") -> str:
    shown = eig.iloc[:_MOST_SHOWN]
    more = f" (the first {len(shown)} of {len(eig):,})" if len(shown) < len(eig) else ""
    return f"{title}{more}:\n{named_text(format_numbers(shown, 4), shown.index)}"


def coordinates(products: Floats, sites: pd.Index) -> tuple[pd.DataFrame, pd.Series]:
    """On every axis whose eigenvalue is not 0. Those of negative ones stand for imaginary parts."""
    with threads_for(products):
        roots, vectors = np.linalg.eigh(products)
    kept = np.flatnonzero(np.abs(roots) > _ZERO * roots[-1])[::-1]
    axes = [f"PCoA{at + 1}" for at in range(len(kept))]
    points = oriented(vectors[:, kept]) * np.sqrt(np.abs(roots[kept]))
    return pd.DataFrame(points, sites, axes, copy=False), pd.Series(roots[kept], axes, name="eig")


def axis_signs(axes: Floats) -> Floats:
    """What makes each axis's farthest point positive, so that no diagram depends on LAPACK."""
    sizes = np.abs(axes)
    farthest = (sizes >= (1 - 1e-9) * sizes.max(axis=0)).argmax(axis=0)
    return np.where(axes[farthest, np.arange(axes.shape[1])] < 0, -1.0, 1.0)


def oriented(axes: Floats) -> Floats:
    return axes * axis_signs(axes)


def pcoa(
    d: Dissimilarity | Table,
    k: int | None = None,
    *,
    sqrt_dist: bool = False,
    add: bool | str = False,
) -> PrincipalCoordinates:
    """Principal coordinates, with every eigenvalue: vegan's ``wcmdscale(d, eig = TRUE)``.

    For a few axes of many thousands of sites, `stats.cmdscale` is faster.

    Parameters
    ----------
    d
        Dissimilarities, such as ``vegdist(x)``.
    k
        The most axes to keep. By default, all that have a positive eigenvalue.
    sqrt_dist, add
        As in `adonis2`.

    Examples
    --------
    >>> from statmine.community import vegdist
    >>> from statmine.datasets import load
    >>> pcoa(vegdist(load("dune"))).eig.round(3).tolist()[:3]
    [1.716, 1.022, 0.461]
    """
    check_flags(sqrt_dist=sqrt_dist)
    pairs = read_pairs(d)
    most = len(pairs) if k is None else check_integer(k, "k", 1, len(pairs) - 1)
    products, constant = gower_matrix(pairs, sqrt_dist, add)
    points, eig = coordinates(products, pairs.index)
    real = points.iloc[:, : min(most, (eig > 0).sum())].copy()
    return PrincipalCoordinates(real, eig, constant, pairs.metric)
