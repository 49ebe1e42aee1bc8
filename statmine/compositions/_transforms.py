"""The log-ratio transforms and their inverses.

A labelled result remembers its parts, denominator or basis in ``.attrs``, so that the inverse
needs no arguments.
"""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import Table
from statmine._core.errors import InputError, listing
from statmine._core.labels import is_unlabelled
from statmine._core.options import as_list, check_integer
from statmine._model.simplex import centred, from_logs, helmert_coordinates, helmert_logs
from statmine.compositions._parts import Rows, log_parts

_MEMORY = "statmine.compositions"
_ORTHONORMAL = 1e-8


def clr(x: Table) -> Any:
    """Centred log-ratios: the log of each part over the row's geometric mean."""
    logs = log_parts(x)
    return logs.like(centred(logs.values))


def clr_inv(z: Table) -> Any:
    """The compositions that have these centred log-ratios.

    >>> clr_inv([710, 709, 0]).round(4)
    array([0.7311, 0.2689, 0.    ])
    """
    coordinates = _read_coordinates(z)
    if coordinates.columns.tolist() == _memory_of(z).get("coordinates"):
        _recall(z, "clr")
    return coordinates.like(from_logs(coordinates.values))


def alr(x: Table, *, ivar: Hashable = -1) -> Any:
    """Additive log-ratios: the log of each other part over `ivar`, a name or a position.

    >>> alr([1, 2, 4]).round(6)
    array([-1.386294, -0.693147])
    """
    logs = log_parts(x)
    position = _position(ivar, logs.columns)
    ratios = np.delete(logs.values, position, axis=1)
    ratios -= logs.values[:, [position]]
    result = logs.like(ratios, logs.columns.delete(position))
    return _remember(result, "alr", logs.columns, ivar=position)


def alr_inv(z: Table, *, ivar: Hashable = None, parts: Sequence[Hashable] | None = None) -> Any:
    """The compositions that have these additive log-ratios.

    `parts` and `ivar` are those that `z` remembers. Failing that, the denominator is the part that
    `z` has no column for, or else it comes last.
    """
    coordinates, memory = _read_coordinates(z), _recall(z, "alr")
    size = len(coordinates.columns) + 1
    names = _part_names(parts, memory, size)
    position = memory.get("ivar", size - 1) if ivar is None else _position(ivar, names)
    if not is_unlabelled(coordinates.columns) and coordinates.columns.isin(names).all():
        absent = int(np.argmin(names.isin(coordinates.columns)))
        if ivar is not None and position != absent:
            raise InputError(
                f"`ivar` is {ivar!r}, but the columns of `z` are ratios to {names[absent]!r}."
            )
        position = absent
    if not is_unlabelled(names):
        coordinates = _in_order(coordinates, names.delete(position))
    elif not is_unlabelled(coordinates.columns) and not memory:
        names = coordinates.columns.insert(position, "denominator")
    return coordinates.like(from_logs(np.insert(coordinates.values, position, 0, axis=1)), names)


def ilr(x: Table, *, basis: Table = None) -> Any:
    """Isometric log-ratios, in R's basis or in a `basis` with a row per part.

    >>> ilr([1, 2, 4]).round(7)
    array([0.4901291, 0.8489285])
    """
    logs = log_parts(x)
    if basis is None:
        result = logs.like(helmert_coordinates(logs.values), coordinate_names(len(logs.columns)))
        return _remember(result, "ilr", logs.columns)
    vectors = _read_basis(basis).aligned(logs.columns, "`x`")
    result = logs.like(centred(logs.values) @ vectors.values.T, _balance_names(vectors))
    return _remember(result, "ilr", logs.columns, basis=vectors.values.T.tolist())


def ilr_inv(z: Table, *, basis: Table = None, parts: Sequence[Hashable] | None = None) -> Any:
    """The compositions that have these isometric log-ratios.

    `parts` and `basis` are those that `z` remembers. Failing that, the basis is R's for a list or
    an array and for coordinates named ilr1, ilr2, …; any others need `basis`.
    """
    coordinates, memory = _read_coordinates(z), _recall(z, "ilr")
    names = _part_names(parts, memory, len(coordinates.columns) + 1)
    coordinates = _in_order(coordinates, pd.Index(memory.get("coordinates", [])))
    if basis is None and not memory and coordinates.labelled:
        if not _has_default_names(coordinates.columns):
            raise InputError(
                f"`z` no longer records the basis of {listing(coordinates.columns)}. Pass the one "
                f"that you gave `ilr` as `basis`, or `basis=ilr_basis({len(names)})` for R's."
            )
        coordinates = _in_order(coordinates, coordinate_names(len(names)))
    if basis is None and "basis" not in memory:
        return coordinates.like(from_logs(helmert_logs(coordinates.values)), names)
    vectors = _read_basis(memory["basis"] if basis is None else basis).aligned(names, "the result")
    for order in (coordinate_names(len(names)), _balance_names(vectors)):
        coordinates = _in_order(coordinates, order)
    return coordinates.like(from_logs(coordinates.values @ vectors.values), vectors.columns)


def ilr_basis(n_parts: int) -> Any:
    """R's ``ilrBase``: column j contrasts part j + 1 with the parts before it."""
    return helmert_logs(np.eye(check_integer(n_parts, "n_parts", 2) - 1)).T


def balance_basis(signs: Table) -> Any:
    """The basis of a sequential binary partition: R's ``gsi.buildilrBase``.

    `signs` has a row per part and a column per balance, or the reverse, holding 1 for the parts
    in the numerator, -1 for those in the denominator and 0 for the rest.

    >>> balance_basis([[1, 1], [1, -1], [-1, 0]]).round(4)
    array([[ 0.4082,  0.7071],
           [ 0.4082, -0.7071],
           [-0.8165,  0.    ]])
    """
    balances = _vectors(signs, "`signs`")
    above, below = balances.values == 1, balances.values == -1
    if not (above | below | (balances.values == 0)).all():
        raise InputError("`signs` must hold only 1, -1 and 0.")
    n_above, n_below = above.sum(axis=1, keepdims=True), below.sum(axis=1, keepdims=True)
    if (one_sided := (n_above * n_below == 0).ravel()).any():
        raise InputError(f"Balance {listing(balances.index[one_sided])} needs both a 1 and a -1.")
    vectors = (above / n_above - below / n_below) / np.sqrt(1 / n_above + 1 / n_below)
    if not _is_orthonormal(vectors):
        raise InputError("In `signs`, each balance must split one group of an earlier balance.")
    return balances.like(vectors).T


def coordinate_names(n_parts: int, stem: str = "ilr") -> pd.Index:
    return pd.Index([f"{stem}{number}" for number in range(1, n_parts)])


def _balance_names(vectors: Rows) -> pd.Index:
    """Never ilr1, ilr2, …: those stand for R's basis, and names are all that a join keeps."""
    if is_unlabelled(vectors.index) or _has_default_names(vectors.index):
        return coordinate_names(len(vectors.columns), "balance")
    return vectors.index


def _has_default_names(coordinates: pd.Index) -> bool:
    return set(coordinates) == set(coordinate_names(len(coordinates) + 1))


def _read_coordinates(z: Table) -> Rows:
    coordinates = Rows.read(z, "`z`")
    if not len(coordinates.columns):
        raise InputError("`z` has no coordinates.")
    coordinates.refuse("missing", "infinite")
    return coordinates


def _vectors(matrix: Table, label: str) -> Rows:
    """D - 1 vectors of D parts as rows, whichever way round they were given."""
    rows = Rows.read(matrix, label)
    if len(rows.index) > len(rows.columns):
        rows = Rows(rows.values.T, rows.columns, rows.index, label, rows.labelled, single=False)
    if len(rows.index) != len(rows.columns) - 1:
        raise InputError(f"{label} must have a row per part, and one column fewer.")
    return rows


def _read_basis(basis: Table) -> Rows:
    vectors = _vectors(basis, "`basis`")
    if not _is_orthonormal(vectors.values):
        raise InputError(
            "`basis` must have orthonormal columns that each sum to 0. "
            "For a matrix of signs, pass `balance_basis(signs)`."
        )
    return vectors


def _is_orthonormal(vectors: Any) -> bool:
    """Whether the rows and the vector of ones are orthogonal, and the rows have length 1."""
    square = np.vstack([vectors, np.full(vectors.shape[1], vectors.shape[1] ** -0.5)])
    return np.abs(square @ square.T - np.eye(len(square))).max() <= _ORTHONORMAL


def _position(ivar: Hashable, parts: pd.Index) -> int:
    if isinstance(ivar, int | np.integer):
        return check_integer(ivar, "ivar", -len(parts), len(parts) - 1) % len(parts)
    if not isinstance(ivar, Hashable) or ivar not in parts:
        raise InputError(f"`ivar` is {ivar!r}, but the parts are {listing(parts)}.")
    return parts.get_loc(ivar)


def _remember(result: Any, transform: str, parts: pd.Index, **details: Any) -> Any:
    if not isinstance(result, np.ndarray):
        # Plain lists, since pandas compares attrs when it joins frames and saves them as JSON.
        result.attrs[_MEMORY] = details | {
            "transform": transform,
            "parts": None if is_unlabelled(parts) else parts.tolist(),
            "coordinates": result.axes[-1].tolist(),
        }
    return result


def _memory_of(z: Table) -> dict[str, Any]:
    return z.attrs.get(_MEMORY, {}) if isinstance(z, pd.Series | pd.DataFrame) else {}


def _recall(z: Table, transform: str) -> dict[str, Any]:
    memory = _memory_of(z)
    if memory.get("transform", transform) != transform:
        raise InputError(f"`z` came from `{memory['transform']}`; use `{memory['transform']}_inv`.")
    return memory


def _part_names(parts: Sequence[Hashable] | None, memory: dict[str, Any], size: int) -> pd.Index:
    given = memory.get("parts") if parts is None else as_list(parts)
    if given is not None and len(given) != size:
        raise InputError(f"`z` has {size - 1} coordinates, but there are {len(given)} parts.")
    return pd.RangeIndex(size) if given is None else pd.Index(given)


def _in_order(coordinates: Rows, names: pd.Index) -> Rows:
    """Undo a reordering of the coordinates. Renamed ones are taken as they stand."""
    if set(coordinates.columns) == set(names):
        return coordinates.aligned(names, "the transform")
    return coordinates
