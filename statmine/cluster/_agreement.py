"""How far two partitions of the same rows agree."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from statmine._core.columns import Integers, check_same_rows
from statmine._core.errors import InputError, warn
from statmine._core.heat_map import heat_map
from statmine._core.printing import frame_text
from statmine._core.result import Result, frozen
from statmine.cluster._labels import labels_of, read_labels

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_CELLS = 25_000_000


@frozen
class Agreement(Result):
    """`table` counts the rows by both labels, and `matching` pairs the clusters one to one."""

    indices: pd.Series
    table: pd.DataFrame
    matching: pd.Series

    @property
    def n_obs(self) -> int:
        return int(self.table.to_numpy().sum())

    def to_frame(self) -> pd.DataFrame:
        """A row per index."""
        return self.indices.to_frame("estimate").copy()

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """How each cluster's rows are shared among the reference's."""
        return heat_map(self.table.div(self.table.sum(axis=1), axis=0), "Share of the row", ax)

    def _text(self) -> str:
        title = "Agreement of {:,} and {:,} clusters".format(*self.table.shape)
        return f"{title}\n{frame_text(self.to_frame().round(4))}"


def agreement(labels: Any, reference: Any) -> Agreement:
    """Indices of agreement that do not depend on what the clusters are called.

    `matched` and `kappa` follow the one-to-one pairing of clusters that matches most rows. An index
    that one cluster, or clusters of one row each, leave undefined is NaN, with a warning.

    Parameters
    ----------
    labels, reference
        Columns of labels, or fitted clusterings. `purity` and `entropy` take `reference` for the
        true classes; the other indices are symmetric.

    Examples
    --------
    >>> agreement([0, 0, 1, 1, 1], ["b", "b", "b", "a", "a"]).indices[["matched", "rand"]].tolist()
    [0.8, 0.6]
    """
    (codes, names), (other, other_names) = (
        read_labels(labels, "`labels`"),
        read_labels(reference, "`reference`"),
    )
    check_same_rows(labels_of(labels), "`labels`", labels_of(reference), "`reference`")
    if len(codes) < 2:
        raise InputError(f"Agreement needs at least 2 rows, not {len(codes)}.")
    counts = cross(codes, other)
    found = measure(counts)
    indices = pd.Series(np.array([*found.values()]), pd.Index([*found], name="index"))
    if undefined := [name for name, value in found.items() if math.isnan(value)]:
        warn(f"One cluster, or one row in each, leaves these undefined: {', '.join(undefined)}.")
    rows, columns = _match(counts)
    matching = pd.Series(other_names.take(columns), names.take(rows))
    return Agreement(indices, pd.DataFrame(counts, names, other_names), matching)


def cross(codes: Integers, other: Integers) -> Integers:
    height, width = int(codes.max()) + 1, int(other.max()) + 1
    if height * width > _MOST_CELLS:
        raise InputError(
            f"{height:,} and {width:,} different labels are too many to cross. "
            "Check that these columns hold clusters."
        )
    return np.bincount(codes * width + other, minlength=height * width).reshape(height, width)


def measure(counts: Integers) -> dict[str, float]:
    """Every index of a cross table with no empty row or column.

    scikit-learn has several of them, but checks and crosses all the labels again for each.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        indices = _cell_indices(counts) | _pair_indices(counts) | _information_indices(counts)
    return {name: float(value) for name, value in indices.items()}


def _match(counts: Integers) -> tuple[Integers, Integers]:
    from scipy.optimize import linear_sum_assignment

    # Among equally good pairings, that with least chance agreement, so kappa ignores label order.
    chance = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum() ** 2
    return linear_sum_assignment(counts - chance / 2, maximize=True)


def _cell_indices(counts: Integers) -> dict[str, Any]:
    n, (rows, columns) = counts.sum(), _match(counts)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0) / n)
    matched, chance = counts[rows, columns].sum() / n, expected[rows, columns].sum() / n
    chi_squared, size = ((counts - expected) ** 2 / expected).sum(), min(counts.shape)
    return {
        "matched": matched,
        "kappa": (matched - chance) / (1 - chance),
        "cramers_v": np.sqrt(chi_squared / n / (size - 1)) if size > 1 else np.nan,
        "purity": counts.max(axis=1).sum() / n,
    }


def _pair_indices(counts: Integers) -> dict[str, Any]:
    """From the numbers of pairs of rows that both partitions, or each, put together."""
    groups = counts, counts.sum(axis=1), counts.sum(axis=0), counts.sum()
    both, first, second, pairs = (np.float64((x * (x - 1) // 2).sum()) for x in groups)
    differing = first + second - 2 * both
    by_chance = (first * (pairs - second) + second * (pairs - first)) / pairs
    return {
        "rand": 1 - differing / pairs,
        "adjusted_rand": 1 - differing / by_chance if differing else 1,
        "jaccard": both / (both + differing),
        "fowlkes_mallows": both / np.sqrt(first * second),
    }


def _information_indices(counts: Integers) -> dict[str, Any]:
    first, second = _entropy(counts.sum(axis=1)), _entropy(counts.sum(axis=0))
    left_in_first, left_in_second = _entropy(counts.T), _entropy(counts)
    return {
        "nmi": max(second - left_in_second, 0.0) / np.sqrt(first * second),
        "variation_of_information": left_in_first + left_in_second,
        "entropy": left_in_second / np.log(counts.shape[1]),
    }


def _entropy(counts: Integers) -> Any:
    """Of a vector of counts; or within the rows of a table, weighted by their sizes."""
    from scipy.special import xlogy

    return abs(xlogy(counts, counts / counts.sum(axis=-1, keepdims=True)).sum()) / counts.sum()
