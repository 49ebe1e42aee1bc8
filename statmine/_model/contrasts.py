"""R's contrasts: a row for each level of a factor, and a named column for each coefficient."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import Floats, as_frame, as_matrix
from statmine._core.errors import InputError, listing
from statmine._core.options import check_choice, check_integer
from statmine._model.encoding import level_name
from statmine._model.syntax import Call, Constant, Expression, Name, deparse

_KINDS = ("treatment", "sum", "helmert", "poly", "SAS")


def contrast_matrix(chosen: Any, levels: Sequence[str], label: str) -> tuple[Floats, list[str]]:
    """The matrix and its columns' names.

    `chosen` is a name such as "contr.sum", the position of a reference level, or a matrix.
    """
    size = len(levels)
    if isinstance(chosen, str):
        names = [prefix + kind for prefix in ("contr.", "") for kind in _KINDS]
        kind = check_choice(chosen, "contrasts", names).removeprefix("contr.")
        chosen = {"treatment": _Base(1), "SAS": _Base(size)}.get(kind, kind)
    if isinstance(chosen, _Base):
        base = check_integer(int(chosen), "base", 1, size) - 1
        return np.delete(np.eye(size), base, axis=1), [*levels[:base], *levels[base + 1 :]]
    if not isinstance(chosen, str):
        return _given(chosen, levels, label)
    if chosen == "poly":
        names = [".L", ".Q", ".C", *(f"^{degree}" for degree in range(4, size))]
        return _polynomials(size), names[: size - 1]
    if chosen == "sum":
        matrix = np.vstack([np.eye(size - 1), -np.ones(size - 1)])
    else:
        matrix = np.eye(size, size - 1, -1) * np.arange(1, size) - np.tri(size - 1, size).T
    return matrix, [str(j) for j in range(1, size)]


class _Base(int):
    """Treatment contrasts against the level at this position, from 1."""


def written_contrasts(variable: Expression) -> Any:
    """What C(f, sum) or C(f, base = 2) asks for, or None."""
    if not (isinstance(variable, Call) and variable.function == "C"):
        return None
    match (*variable.arguments[1:], *variable.keywords):
        case ():
            return None
        case [Name(kind) | Constant(str(kind)) | ("contr", Name(kind) | Constant(str(kind)))]:
            return kind
        case [("base", Constant(base))] | [
            Name("treatment" | "contr.treatment"),
            ("base", Constant(base)),
        ]:
            return _Base(check_integer(base, "base", 1))
    raise InputError(
        f"{deparse(variable)} must be like C(f, sum) or C(f, base = 2). "
        "Give other contrasts as a matrix, in `contrasts`."
    )


def _polynomials(size: int) -> Floats:
    """From the eigenvectors of their recurrence, which stay orthogonal at any degree."""
    degrees = np.arange(1.0, size)
    steps = degrees * np.sqrt((size**2 - degrees**2) / (4 * degrees**2 - 1))
    vectors = np.linalg.eigh(np.diag(steps, -1))[1]
    return (vectors[1:] * np.sign(vectors[0])).T


def _given(matrix: Any, levels: Sequence[str], label: str) -> tuple[Floats, list[str]]:
    table = as_frame(matrix, f"`contrasts` of {label}")
    if not isinstance(table.index, pd.RangeIndex):
        table = table.rename(index=level_name)
        if sorted(table.index) != sorted(levels):
            raise InputError(f"`contrasts` of {label} must have the rows {listing(levels)}.")
        table = table.loc[list(levels)]
    if len(table) != len(levels) or not 0 < table.shape[1] < len(levels):
        raise InputError(
            f"`contrasts` of {label} must have a row for each of its {len(levels)} levels, and "
            f"fewer columns, but its shape is {table.shape}."
        )
    numbered = isinstance(table.columns, pd.RangeIndex)
    return as_matrix(table).copy(), [str(name + 1 if numbered else name) for name in table]
