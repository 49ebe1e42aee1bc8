"""Compositions of fewer parts: some of them, or groups of them."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import Floats, Table
from statmine._core.errors import InputError, listing
from statmine._core.options import check_choice, check_number
from statmine._model.simplex import closed
from statmine.compositions._parts import Parts, Rows, read_parts, with_zeros

_WAYS = ("sum", "geometric")


def subcomposition(
    x: Table, parts: Sequence[Hashable], *, rest: str | None = None, total: float = 1.0
) -> Parts:
    """Some of the parts, closed again.

    Parameters
    ----------
    x
        The compositions. Zeros are kept, and columns that are not used may hold anything.
    parts
        The parts to keep, by name or position.
    rest
        Adds a last part, "rest", for all the others: their "sum" (R's ``rcompmargin``) or their
        "geometric" mean (``acompmargin``).
    total
        What each row adds up to.

    Examples
    --------
    >>> x = {"a": 1, "b": 3, "c": 2, "d": 8}
    >>> subcomposition(x, ["b", "a"], rest="geometric").round(3).to_dict()
    {'b': 0.375, 'a': 0.125, 'rest': 0.5}
    """
    check_choice(rest, "rest", (None, *_WAYS))
    total = check_number(total, "total", 0, strict=True)
    if rest is None and isinstance(x, pd.DataFrame):
        x = x.iloc[:, (parts := Rows.named(x.columns).positions(parts, "parts"))]
        parts = x.columns.tolist()
    whole = read_parts(x, "`x`", 0)
    kept = whole.positions(parts, "parts")
    groups = [(whole.columns[j], [j]) for j in kept]
    if rest is not None:
        if not (others := np.delete(np.arange(len(whole.columns)), kept).tolist()):
            raise InputError("`parts` lists every part, so there is no `rest`.")
        groups.append(("rest", others))
    return _grouped(whole, groups, rest, total)


def amalgamate(
    x: Table, groups: Mapping[Hashable, Sequence[Hashable]], *, how: str = "sum", total: float = 1.0
) -> Parts:
    """Merge each group of parts into one, and close the result: R's ``groupparts``.

    The groups come first, and then the parts that are in none.

    Parameters
    ----------
    x
        The compositions. Zeros are kept.
    groups
        From each new part's name to its parts, by name or position.
    how
        "sum", as R does for an ``rcomp``; or their "geometric" mean, as it does for an ``acomp``.
    total
        What each row adds up to.

    Examples
    --------
    >>> amalgamate({"sand": 2, "silt": 5, "clay": 1}, {"mud": ["silt", "clay"]}).to_dict()
    {'mud': 0.75, 'sand': 0.25}
    """
    check_choice(how, "how", _WAYS)
    total, whole = check_number(total, "total", 0, strict=True), read_parts(x, "`x`", 0)
    if not isinstance(groups, Mapping) or not groups:
        raise InputError("`groups` must be like {'mud': ['silt', 'clay']}.")
    found = [(name, whole.positions(members, "groups")) for name, members in groups.items()]
    uses = np.bincount([j for _, group in found for j in group], minlength=len(whole.columns))
    if (uses > 1).any():
        raise InputError(f"{listing(whole.columns[uses > 1])} is in more than one of `groups`.")
    found += [(whole.columns[j], [j]) for j in np.flatnonzero(uses == 0).tolist()]
    return _grouped(whole, found, how, total)


def _grouped(
    whole: Rows, groups: list[tuple[Any, list[int]]], how: str | None, total: float
) -> Parts:
    names = pd.Index([name for name, _ in groups])
    if len(names) < 2:
        raise InputError("The result must have at least 2 parts.")
    if not names.is_unique:
        raise InputError(f"Two parts would be called {listing(names[names.duplicated()])}.")
    used = with_zeros(whole.take([j for _, group in groups for j in group]))
    sizes = np.array([len(group) for _, group in groups])
    shares, starts = closed(used.values), np.cumsum(sizes) - sizes
    merged: Floats = np.add.reduceat(shares, starts, axis=1)
    if how == "geometric":
        with np.errstate(divide="ignore"):
            merged = np.exp(np.add.reduceat(np.log(shares), starts, axis=1) / sizes)
    result = with_zeros(Rows(merged, whole.index, names, "the result", True, whole.single))
    return whole.like(closed(result.values) * total, names)
