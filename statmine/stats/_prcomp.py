"""Principal components."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from statmine._core.columns import (
    Column,
    Floats,
    Table,
    as_floats,
    as_frame,
    as_matrix,
    as_series,
    check_size,
    select_columns,
)
from statmine._core.errors import InputError, listing
from statmine._core.labels import is_unlabelled
from statmine._core.options import check_flags, check_integer, check_number
from statmine._core.shapes import as_variables
from statmine._model.frame import model_frame
from statmine.stats._components import PrincipalComponents, Princomp
from statmine.stats._samples import refuse_formula_options
from statmine.stats._tails import refuse_unused

_ROUNDING = (
    1e-8  # a covariance matrix may be this far from symmetric, or from having no negative root
)


class _Rows(NamedTuple):
    values: Floats  # a copy by columns, which `_standardize` changes
    index: pd.Index
    columns: pd.Index
    about: dict[str, Any]


def prcomp(
    x: Table | str,
    data: Table | None = None,
    *,
    subset: Column | str | None = None,
    center: bool | Column = True,
    scale: bool | Column = False,
    tol: float | None = None,
    rank: int | None = None,
) -> PrincipalComponents:
    """R's ``prcomp``: principal components by the singular value decomposition.

    Variances have divisor n - 1. As in R, each component's sign is whatever LAPACK gives.

    Parameters
    ----------
    x, data
        A table of numbers; or a formula such as "~ . - id" and its table, which leaves out and
        counts the rows with missing values.
    subset
        A formula's rows to use: a flag for each, or a condition in R's syntax.
    center
        Subtract each column's mean, or these values.
    scale
        Divide each column by its root mean square after centring, or by these values.
    tol
        Keep only the components whose `sdev` is over this share of the first's.
    rank
        Keep at most so many components.

    Examples
    --------
    >>> prcomp([[1, 2], [3, 3], [5, 7]], scale=True).sdev.round(4).tolist()
    [1.3946, 0.2347]
    """
    tol = None if tol is None else check_number(tol, "tol", 0, 1)
    rank = None if rank is None else check_integer(rank, "rank", 1)
    rows = _read(x, data, subset)
    divisor = len(rows.index) - 1
    means, scales = _standardize(rows, center, scale, divisor)
    singular, vectors = _decompose(rows.values)
    kept = len(singular) if tol is None else max(np.count_nonzero(singular > tol * singular[0]), 1)
    sdev = _named(singular / np.sqrt(divisor), "PC")
    vectors = vectors[:, : min(kept, rank or kept)]
    return PrincipalComponents(sdev, *_labelled(vectors, rows, sdev), means, scales, **rows.about)


def princomp(
    x: Table | str | None = None,
    data: Table | None = None,
    *,
    subset: Column | str | None = None,
    cor: bool = False,
    covmat: Table | None = None,
) -> Princomp:
    """R's ``princomp``. Variances have divisor n, and the first variable's loadings are positive.

    Parameters
    ----------
    x, data, subset
        As in `prcomp`. There must be as many rows as columns, or more.
    cor
        Analyse the correlations, and not the covariances.
    covmat
        A covariance or correlation matrix, in the place of `x`. There are then no scores.

    Examples
    --------
    >>> princomp([[1, 2], [3, 3], [5, 7]]).sdev.round(4).tolist()
    [2.6733, 0.4319]
    """
    check_flags(cor=cor)
    if (x is None) == (covmat is None):
        raise InputError("Give either the data as `x`, or their covariances as `covmat`.")
    if covmat is not None:
        refuse_unused("to `covmat`", data=data is not None, subset=subset is not None)
        return _from_covariances(as_frame(covmat, "`covmat`"), cor)
    rows = _read(x, data, subset)
    n, p = rows.values.shape
    if n < p:
        raise InputError(
            f"`princomp` needs a row for each of the {p:,} columns, not {n}. Use `prcomp`."
        )
    means, scales = _standardize(rows, True, cor, n)
    singular, vectors = _decompose(rows.values)
    sdev = _named(singular / np.sqrt(n), "Comp.")
    scales = pd.Series(1.0, rows.columns) if scales is None else scales
    return Princomp(sdev, *_labelled(_signed(vectors), rows, sdev), means, scales, **rows.about)


def _read(x: Table | str, data: Table | None, subset: Column | str | None) -> _Rows:
    about: dict[str, Any] = {}
    if isinstance(x, str):
        if data is None:
            raise InputError("A formula needs its table, as in `('~ a + b', data)`.")
        model = model_frame(x, data, missing="drop", subset=subset, one_sided=True)
        if any(len(term) > 1 for term in model.formula.terms) or model.offset is not None:
            raise InputError(f"The formula {x!r} must list variables, as '~ a + log(b)' does.")
        frame = pd.DataFrame({name: c.array for name, c in model.predictors.items()}, model.index)
        about = {"n_missing": model.n_missing, "_variables": model.formula.predictors}
    else:
        refuse_formula_options(data, subset)
        frame = as_variables(x, "`x`")
    check_size(frame, rows=2, label="`x`")
    values = np.array(as_matrix(frame, allow_missing=True), order="F")
    if (gaps := np.isnan(values.sum(axis=0))).any():
        raise InputError(
            f"`x` has missing values in {listing(frame.columns[gaps])}. Fill them, or write "
            "`('~ .', x)` to leave those rows out."
        )
    return _Rows(values, frame.index, frame.columns, about)


def _standardize(rows: _Rows, center: Any, scale: Any, divisor: int) -> tuple[Any, Any]:
    """In place. Returns what was subtracted and what was divided by, or None for either."""
    values = rows.values
    means, scales = _given(center, "center", rows.columns), _given(scale, "scale", rows.columns)
    if means is not None:
        values -= means
    elif center:
        means = np.zeros(values.shape[1])
        for _ in range(2):  # the second pass removes the first's rounding, and makes a constant 0
            values -= (step := values.mean(axis=0))
            means += step
    if scales is None and scale:
        from scipy.linalg.blas import dnrm2  # squares neither overflow nor vanish in it

        scales = np.array([dnrm2(column) for column in values.T]) / np.sqrt(divisor)
    if scales is not None:
        _check_scales(scales, rows.columns)
        values /= scales
    if not values.any():
        raise InputError("Every row of `x` is the same, so there are no components.")
    means, scales = (None if v is None else pd.Series(v, rows.columns) for v in (means, scales))
    return means, scales


def _check_scales(scales: Floats, names: pd.Index) -> None:
    if (flat := ~(scales > 0)).any():
        raise InputError(
            f"Column {listing(names[flat])} has no positive spread to be scaled by. Leave it out."
        )


def _given(option: Any, name: str, columns: pd.Index) -> Floats | None:
    """A value for each column, or None for a flag."""
    if not pd.api.types.is_list_like(option):
        check_flags(**{name: option})
        return None
    column = as_series(option, f"`{name}`")
    if not is_unlabelled(column.index):
        column = select_columns(column.to_frame().T, columns, f"`{name}`").iloc[0]
    if len(column) != len(columns):
        raise InputError(f"`{name}` has {len(column)} values for {len(columns)} columns.")
    return as_floats(column, f"`{name}`")


def _decompose(values: Floats) -> tuple[Floats, Floats]:
    """The singular values, and the right singular vectors as columns."""
    from scipy.linalg.lapack import dgemqrt, dgeqrt

    (n, p), size = values.shape, min(values.shape)
    if max(n, p) < 2 * size:
        _, singular, vectors = np.linalg.svd(values, full_matrices=False)
        return singular, vectors.T
    # LAPACK also starts from this triangle, so the signs stay R's, at a third of the cost.
    reflectors, blocks, _ = dgeqrt(min(size, 32), values if n > p else values.T)
    triangle = np.triu(reflectors[:size])
    _, singular, vectors = np.linalg.svd(triangle if n > p else triangle.T)
    if n > p:
        return singular, vectors.T
    return singular, dgemqrt(
        reflectors, blocks, np.pad(vectors, [(0, 0), (0, p - n)]).T, overwrite_c=True
    )[0]


def _signed(vectors: Floats) -> Floats:
    return np.where(vectors[0] < 0, -vectors, vectors)


def _named(sdev: Floats, prefix: str) -> pd.Series:
    return pd.Series(sdev, [f"{prefix}{number}" for number in range(1, len(sdev) + 1)])


def _labelled(vectors: Floats, rows: _Rows, sdev: pd.Series) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The loadings and the scores."""
    names, scores = sdev.index[: vectors.shape[1]], (vectors.T @ rows.values.T).T
    return pd.DataFrame(vectors, rows.columns, names), pd.DataFrame(
        scores, rows.index, names, copy=False
    )


def _from_covariances(frame: pd.DataFrame, cor: bool) -> Princomp:
    check_size(frame, label="`covmat`")
    matrix = as_matrix(frame)
    size = np.abs(matrix).max()
    if len(matrix) != matrix.shape[1] or np.abs(matrix - matrix.T).max() > _ROUNDING * size:
        raise InputError("`covmat` must be square and symmetric. Give rows of data as `x`.")
    scales = np.sqrt(matrix.diagonal().clip(0)) if cor else np.ones(len(matrix))
    _check_scales(scales, frame.columns)
    roots, vectors = np.linalg.eigh(matrix / np.outer(scales, scales))
    if roots[0] < -_ROUNDING * roots[-1] or not size:
        raise InputError(f"`covmat` has the eigenvalue {roots[0]:.3g}, so it holds no covariances.")
    sdev = _named(np.sqrt(roots[::-1].clip(0)), "Comp.")
    loadings = pd.DataFrame(_signed(vectors[:, ::-1]), frame.columns, sdev.index)
    return Princomp(sdev, loadings, None, None, pd.Series(scales, frame.columns))
