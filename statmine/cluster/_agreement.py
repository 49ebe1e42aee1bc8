"""How far two partitions of the same rows agree."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from statmine._core.columns import Integers, check_same_rows
from statmine._core.errors import InputError, warn
from statmine._core.heat_map import heat_map
from statmine._core.printing import frame_text
from statmine._core.result import Result, frozen
from statmine.cluster._input import labels_of, read_labels

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_CELLS = 25_000_000


@frozen
class Agreement(Result):
    """`table` counts the rows by both labels, and `matching` pairs the clusters one to one."""

    indices: pd.Series
    table: pd.DataFrame
    matching: pd.Series

    def to_frame(self) -> pd.DataFrame:
        """A row per index."""
        return self.indices.to_frame("estimate")

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """How each cluster's rows are shared among the reference's."""
        return heat_map(self.table.div(self.table.sum(axis=1), axis=0), "Share of the row", ax)

    def _text(self) -> str:
        title = "Agreement of {:,} and {:,} clusters".format(*self.table.shape)
        return f"{title}\n{frame_text(self.to_frame().round(4))}"


def agreement(labels: Any, reference: Any) -> Agreement:
    """Indices of agreement that do not depend on what the clusters are called.

    Each argument is a column of labels or a fitted clustering. `matched` and `kappa` follow the
    one-to-one pairing of clusters that matches most rows. `purity` and `entropy` take `reference`
    for the true classes; the others are symmetric. An index that one cluster, or clusters of one
    row each, leave undefined is NaN, with a warning.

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
    indices = pd.Series(measure(codes, other)).rename_axis("index")
    if len(undefined := indices.index[indices.isna()]):
        warn(f"One cluster, or one row in each, leaves these undefined: {', '.join(undefined)}.")
    rows, columns = _match(counts)
    matching = pd.Series(other_names[columns], names[rows])
    return Agreement(indices, pd.DataFrame(counts, names, other_names), matching)


def cross(codes: Integers, other: Integers) -> Integers:
    height, width = int(codes.max()) + 1, int(other.max()) + 1
    if height * width > _MOST_CELLS:
        raise InputError(
            f"{height:,} and {width:,} different labels are too many to cross. "
            "Check that these columns hold clusters."
        )
    return np.bincount(codes * width + other, minlength=height * width).reshape(height, width)


def measure(codes: Integers, other: Integers) -> dict[str, float]:
    """Every index, for labels that are numbered from 0 without gaps."""
    from sklearn.metrics import adjusted_rand_score, pair_confusion_matrix

    counts = cross(codes, other)
    (apart, only_other), (only_first, together) = pair_confusion_matrix(other, codes).T.astype(
        float
    )
    differing = only_first + only_other
    with np.errstate(divide="ignore", invalid="ignore"):
        indices = {
            **_cell_indices(counts),
            "rand": (together + apart) / (together + apart + differing),
            "adjusted_rand": adjusted_rand_score(other, codes),
            "jaccard": together / (together + differing),
            "fowlkes_mallows": together
            / np.sqrt((together + only_first) * (together + only_other)),
            **_information_indices(counts),
        }
    return {name: float(value) for name, value in indices.items()}


def _match(counts: Integers) -> tuple[Integers, Integers]:
    from scipy.optimize import linear_sum_assignment

    # Among equally good pairings, that with least chance agreement, so kappa ignores label order.
    chance = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum() ** 2
    return linear_sum_assignment(counts - chance / 2, maximize=True)


def _cell_indices(counts: Integers) -> dict[str, Any]:
    from scipy.stats.contingency import association

    n, (rows, columns) = counts.sum(), _match(counts)
    matched = counts[rows, columns].sum() / n
    chance = counts.sum(axis=1)[rows] @ counts.sum(axis=0)[columns] / n**2
    return {
        "matched": matched,
        "kappa": (matched - chance) / (1 - chance),
        "cramers_v": association(counts) if min(counts.shape) > 1 else np.nan,
        "purity": counts.max(axis=1).sum() / n,
    }


def _information_indices(counts: Integers) -> dict[str, Any]:
    from scipy.special import entr
    from sklearn.metrics import mutual_info_score

    first, second = (entr(counts.sum(axis) / counts.sum()).sum() for axis in (1, 0))
    shared = np.float64(mutual_info_score(None, None, contingency=counts))
    return {
        "nmi": shared / np.sqrt(first * second),
        "variation_of_information": max(first + second - 2 * shared, 0),
        "entropy": max(second - shared, 0) / np.log(counts.shape[1]),
    }
