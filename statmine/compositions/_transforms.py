"""The log-ratio transforms and their inverses.

A labelled result remembers its parts, denominator or basis in ``.attrs``, so that the inverse
needs no arguments.
"""

import json
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import Table
from statmine._core.errors import InputError, listing
from statmine._core.labels import is_unlabelled
from statmine._core.options import as_list, check_integer
from statmine._model.simplex import centred, from_logs, helmert_coordinates, helmert_logs, ratios_to
from statmine.compositions._bases import (
    balance_names,
    coordinate_names,
    has_default_names,
    pivot_order,
    read_basis,
)
from statmine.compositions._parts import Parts, Rows, log_parts

_MEMORY = "statmine.compositions"


def clr(x: Table) -> Parts:
    """Centred log-ratios: the log of each part over the row's geometric mean.

    Parameters
    ----------
    x
        A composition, or a table with one in each row.

    Examples
    --------
    >>> clr([1, 2, 4]).round(4)
    array([-0.6931,  0.    ,  0.6931])
    """
    logs = log_parts(x)
    return logs.like(centred(logs.values))


def clr_inv(z: Table) -> Parts:
    """The compositions that have these centred log-ratios.

    Parameters
    ----------
    z
        The log-ratios.

    Examples
    --------
    >>> clr_inv([710, 709, 0]).round(4)
    array([0.7311, 0.2689, 0.    ])
    """
    coordinates = read_coordinates(z, of="clr")
    return coordinates.like(from_logs(coordinates.values))


def alr(x: Table, *, ivar: Hashable = -1) -> Parts:
    """Additive log-ratios: the log of each other part over `ivar`, a name or a position.

    Parameters
    ----------
    x
        The compositions.
    ivar
        The denominator. `alr_denominators` recommends one.

    Examples
    --------
    >>> alr([1, 2, 4]).round(6)
    array([-1.386294, -0.693147])
    """
    logs = log_parts(x)
    position = _position(ivar, logs.columns)
    result = logs.like(ratios_to(logs.values, position), logs.columns.delete(position))
    return _remember(result, "alr", logs.columns, ivar=position)


def alr_inv(z: Table, *, ivar: Hashable = None, parts: Sequence[Hashable] | None = None) -> Parts:
    """The compositions that have these additive log-ratios.

    `parts` and `ivar` are those that `z` remembers. Failing that, the denominator is the part that
    `z` has no column for, or else it comes last.

    Parameters
    ----------
    z
        The log-ratios.
    ivar, parts
        The denominator, and the names of all the parts.

    Examples
    --------
    >>> alr_inv([0, np.log(2)])
    array([0.25, 0.5 , 0.25])
    """
    coordinates, memory = read_coordinates(z), recall(z, "alr")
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


def ilr(x: Table, *, basis: Table | str = None) -> Parts:
    """Isometric log-ratios, in R's basis or in a `basis` with a row per part.

    Parameters
    ----------
    x
        The compositions.
    basis
        A matrix, as from `balance_basis` or `principal_balances`, or text such as "(a/b)/c".

    Examples
    --------
    >>> ilr([1, 2, 4]).round(7)
    array([0.4901291, 0.8489285])
    """
    return coordinates_of(log_parts(x), basis)


def pivot_coordinates(x: Table, *, pivot: Hashable = None) -> Parts:
    """Isometric log-ratios in which each part is set against all those after it.

    Parameters
    ----------
    x
        The compositions.
    pivot
        A part to move to the front, so that the first coordinate holds all that concerns it.

    Examples
    --------
    >>> pivot_coordinates({"a": 1, "b": 2, "c": 4}, pivot="c").round(4).to_dict()
    {'c/rest': 0.8489, 'a/rest': -0.4901}
    """
    logs = log_parts(x)
    order, names = pivot_order(logs, pivot)
    result = logs.like(helmert_coordinates(logs.values[:, order[::-1]])[:, ::-1], names)
    return _remember(result, "ilr", logs.columns, order=order)


def coordinates_of(logs: Rows, basis: Table | str) -> Any:
    if basis is None:
        result = logs.like(helmert_coordinates(logs.values), coordinate_names(len(logs.columns)))
        return _remember(result, "ilr", logs.columns)
    vectors = read_basis(basis).aligned(logs.columns, logs.label)
    result = logs.like(centred(logs.values) @ vectors.values.T, balance_names(vectors))
    # As text, because pandas copies attrs, number by number, at every step.
    return _remember(result, "ilr", logs.columns, basis=json.dumps(vectors.values.T.tolist()))


def ilr_inv(
    z: Table, *, basis: Table | str = None, parts: Sequence[Hashable] | None = None
) -> Parts:
    """The compositions that have these isometric log-ratios.

    `parts` and `basis` are those that `z` remembers. Failing that, the basis is R's for a list or
    an array and for coordinates named ilr1, ilr2, …; any others need `basis`.

    Parameters
    ----------
    z
        The log-ratios.
    basis, parts
        The basis that `ilr` was given, and the names of the parts.

    Examples
    --------
    >>> ilr_inv(ilr([1, 1, 2]))
    array([0.25, 0.25, 0.5 ])
    """
    logs = to_logs(read_coordinates(z), recall(z, "ilr"), basis, parts)
    return logs.like(from_logs(logs.values))


def to_logs(coordinates: Rows, memory: dict[str, Any], basis: Table | str, parts: Any) -> Rows:
    """The centred log-ratios that isometric ones stand for."""
    names = _part_names(parts, memory, len(coordinates.columns) + 1)
    coordinates = _in_order(coordinates, pd.Index(memory.get("coordinates", [])))
    if basis is None and not memory and coordinates.labelled:
        if not has_default_names(coordinates.columns):
            raise InputError(
                f"`z` no longer records the basis of {listing(coordinates.columns)}. Pass the one "
                f"that you gave `ilr` as `basis`, or `basis=ilr_basis({len(names)})` for R's."
            )
        coordinates = _in_order(coordinates, coordinate_names(len(names)))
    if basis is None and "basis" not in memory:
        if "order" in memory:  # pivot coordinates
            logs = helmert_logs(coordinates.values[:, ::-1])[:, ::-1]
            return replace(coordinates, values=logs[:, np.argsort(memory["order"])], columns=names)
        return replace(coordinates, values=helmert_logs(coordinates.values), columns=names)
    basis = json.loads(str(memory["basis"])) if basis is None else basis
    vectors = read_basis(basis).aligned(names, "the result")
    for order in (coordinate_names(len(names)), balance_names(vectors)):
        coordinates = _in_order(coordinates, order)
    return replace(coordinates, values=coordinates.values @ vectors.values, columns=vectors.columns)


def read_coordinates(z: Table, *, least: int = 1, of: str | None = None) -> Rows:
    """With `of`, the unchanged result of another transform is refused."""
    coordinates = Rows.read(z, "`z`")
    if len(coordinates.columns) < least:
        raise InputError(f"`z` has {len(coordinates.columns) or 'no'} coordinates.")
    coordinates.refuse("missing", "infinite")
    if of and coordinates.columns.tolist() == _memory_of(z).get("coordinates"):
        recall(z, of)
    return coordinates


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


def with_memory_of(source: pd.DataFrame, result: pd.DataFrame) -> pd.DataFrame:
    result.attrs[_MEMORY] = source.attrs[_MEMORY]
    return result


def _memory_of(z: Table) -> dict[str, Any]:
    return z.attrs.get(_MEMORY, {}) if isinstance(z, pd.Series | pd.DataFrame) else {}


def recall(z: Table, transform: str) -> dict[str, Any]:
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
