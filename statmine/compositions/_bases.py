"""Orthonormal bases of the log-ratios: R's, the user's balances, pivots and clusters of parts."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from statmine._core.columns import Floats, Table
from statmine._core.errors import InputError, listing
from statmine._core.labels import is_unlabelled
from statmine._core.memory import check_fits
from statmine._core.options import as_list, check_choice, check_integer
from statmine._distances.points import Points
from statmine._model.log_ratios import written_balances
from statmine._model.simplex import balance_vectors, centred, helmert_logs
from statmine._model.syntax import names_in, parse
from statmine.compositions._parts import Matrix, Rows, log_parts

_ORTHONORMAL = 1e-8


def ilr_basis(n_parts: int) -> Floats:
    """R's ``ilrBase``: column j contrasts part j + 1 with the parts before it.

    Parameters
    ----------
    n_parts
        The number of parts.

    Examples
    --------
    >>> ilr_basis(2).round(4).tolist()
    [[-0.7071], [0.7071]]
    """
    check_square(n_parts := check_integer(n_parts, "n_parts", 2))
    return helmert_logs(np.eye(n_parts - 1)).T


def balance_basis(signs: Table | str, *, parts: Sequence[Hashable] | None = None) -> Matrix:
    """The basis of a sequential binary partition: R's ``gsi.buildilrBase`` and ``balanceBase``.

    Parameters
    ----------
    signs
        A row per part and a column per balance, or the reverse, holding 1 for the parts in the
        numerator, -1 for those in the denominator and 0 for the rest. Or text such as "(a/b)/c", in
        which each / is a balance, and * only groups parts.
    parts
        For text, all of the parts, in order. By default, those that it names.

    Examples
    --------
    >>> balance_basis("(a/b)/c").round(4)
         ab/c     a/b
    a  0.4082  0.7071
    b  0.4082 -0.7071
    c -0.8165  0.0000
    """
    if isinstance(signs, str):
        expression = parse(signs)
        names = [*dict.fromkeys(names_in(expression))] if parts is None else as_list(parts)
        labels, table = written_balances(expression, [*map(str, names)])
        return pd.DataFrame(balance_vectors(table).T, names, labels)
    if parts is not None:
        raise InputError("`parts` is for balances written as text. Label the rows of `signs`.")
    balances = _vectors(signs, "`signs`")
    if not np.isin(balances.values, (1, -1, 0)).all():
        raise InputError("`signs` must hold only 1, -1 and 0.")
    if (one_sided := np.ptp(balances.values, axis=1) < 2).any():
        raise InputError(f"Balance {listing(balances.index[one_sided])} needs both a 1 and a -1.")
    if not _is_orthonormal(vectors := balance_vectors(balances.values)):
        raise InputError("In `signs`, each balance must split one group of an earlier balance.")
    return balances.like(vectors).T


def pivot_basis(parts: Sequence[Hashable], *, pivot: Hashable = None) -> pd.DataFrame:
    """The basis in which each coordinate sets one part against all those after it.

    Parameters
    ----------
    parts
        The parts' names, in order.
    pivot
        A part to move to the front, so that the first coordinate holds all that concerns it.

    Examples
    --------
    >>> pivot_basis(["a", "b", "c"], pivot="b").round(4)
       b/rest  a/rest
    a -0.4082  0.7071
    b  0.8165  0.0000
    c -0.4082 -0.7071
    """
    names = pd.Index(as_list(parts))
    if len(names) < 2 or not names.is_unique:
        raise InputError("`parts` must list two or more different names.")
    order, labels = pivot_order(Rows.named(names), pivot)
    return pd.DataFrame(ilr_basis(len(names))[::-1, ::-1][np.argsort(order)], names, labels)


def pivot_order(parts: Rows, pivot: Hashable) -> tuple[list[int], pd.Index]:
    """The parts' positions with the pivot first, and the names of the coordinates."""
    first = [] if pivot is None else parts.positions([pivot], "pivot")
    order = [*dict.fromkeys([*first, *range(len(parts.columns))])]
    return order, pd.Index([f"{name}/rest" for name in parts.columns[order[:-1]]])


def principal_balances(x: Table, *, method: str = "ward") -> Matrix:
    """The basis from clustering the parts, so that those in a nearly fixed ratio join first.

    The distance of two parts is the SD of their log-ratio. The first balance is the last join, and
    each has its larger group of parts, by geometric mean, in the numerator.

    Parameters
    ----------
    x
        The compositions.
    method
        "ward", which is R's "ward.D" on ``as.dist(variation(x))``, "complete", "average" or
        "single".

    Examples
    --------
    >>> x = {"a": [1, 2, 4], "b": [2, 4, 9], "c": [9, 7, 8]}
    >>> np.sign(principal_balances(x))
       balance1  balance2
    a      -1.0      -1.0
    b      -1.0       1.0
    c       1.0       0.0
    """
    from scipy.cluster.hierarchy import linkage

    check_choice(method, "method", ("ward", "complete", "average", "single"))
    logs = log_parts(x, least_rows=2)
    check_square(size := len(logs.columns))
    means = (ratios := centred(logs.values)).mean(axis=0)
    joins = linkage(Points.numeric((ratios - means).T, keeps_ties=False).triangle(), method)
    members, signs = {part: [part] for part in range(size)}, np.zeros((size - 1, size))
    for step, pair in enumerate(joins[:, :2].astype(int)):
        below, above = sorted(map(members.pop, pair), key=lambda group: means[group].mean())
        signs[-1 - step, above], signs[-1 - step, below] = 1, -1
        members[size + step] = above + below
    basis = balance_vectors(signs).T
    names = coordinate_names(size, "balance")
    return pd.DataFrame(basis, logs.columns, names, copy=False) if logs.labelled else basis


def check_square(n_parts: int) -> None:
    """Refuse, with its working copies, a matrix of parts by parts that would not fit."""
    check_fits(32 * n_parts**2, f"The pairs of {n_parts:,} parts", "Select fewer parts.")


def coordinate_names(n_parts: int, stem: str = "ilr") -> pd.Index:
    return pd.Index([f"{stem}{number}" for number in range(1, n_parts)])


def balance_names(vectors: Rows) -> pd.Index:
    """Never ilr1, ilr2, …: those stand for R's basis, and names are all that a join keeps."""
    if is_unlabelled(vectors.index) or has_default_names(vectors.index):
        return coordinate_names(len(vectors.columns), "balance")
    return vectors.index


def has_default_names(coordinates: pd.Index) -> bool:
    return set(coordinates) == set(coordinate_names(len(coordinates) + 1))


def read_basis(basis: Table | str) -> Rows:
    """A whole basis, with a row for each of its vectors."""
    if isinstance(basis, str):
        basis = balance_basis(basis)
        if basis.shape[1] < len(basis) - 1:
            raise InputError("`basis` must divide the parts to the end. Write / for every * or :.")
    vectors = _vectors(basis, "`basis`")
    if not _is_orthonormal(vectors.values):
        raise InputError(
            "`basis` must have orthonormal columns that each sum to 0. "
            "For a matrix of signs, pass `balance_basis(signs)`."
        )
    return vectors


def _vectors(matrix: Table, label: str) -> Rows:
    """D - 1 vectors of D parts as rows, whichever way round they were given."""
    rows = Rows.read(matrix, label)
    if len(rows.index) > len(rows.columns):
        rows = Rows(rows.values.T, rows.columns, rows.index, label, rows.labelled, single=False)
    if len(rows.index) != len(rows.columns) - 1:
        raise InputError(f"{label} must have a row per part, and one column fewer.")
    return rows


def _is_orthonormal(vectors: Floats) -> bool:
    """Whether the rows and the vector of ones are orthogonal, and the rows have length 1."""
    square = np.vstack([vectors, np.full(vectors.shape[1], vectors.shape[1] ** -0.5)])
    return bool(np.abs(square @ square.T - np.eye(len(square))).max() <= _ORTHONORMAL)
