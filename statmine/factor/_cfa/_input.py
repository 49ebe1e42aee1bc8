"""Users' data as a discrepancy to minimise."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import (
    Floats,
    Table,
    as_matrix,
    as_weights,
    column_label,
    is_numeric,
    kind_of,
    select_columns,
)
from statmine._core.errors import InputError, listing
from statmine._core.options import as_list, check_choice, check_flags, check_integer, check_names
from statmine._core.shapes import as_variables
from statmine.correlation import asymptotic_covariance
from statmine.factor._cfa._discrepancy import Discrepancy, unit_diagonal
from statmine.factor._cfa._gaps import WithGaps
from statmine.factor._cfa._least_squares import LeastSquares
from statmine.factor._cfa._normal import Complete

_FOR_NUMBERS, _FOR_ORDERED = ("ML", "MLM", "MLR"), ("WLSMV", "ULSMV")
_ROWS_PER_ITEM = 15
_MISSING = {"listwise": "listwise", "pairwise": "pairwise", "ml": "ml", "fiml": "ml"}


@dataclass(frozen=True)
class Sample:
    """`rows` are those that were used, and `center` the numeric items' means."""

    data: Discrepancy
    estimator: str
    missing: str = "listwise"
    rows: pd.DataFrame | None = None
    center: Floats | None = None
    levels: dict[Any, pd.Index] = field(default_factory=dict)
    n_dropped: int = 0
    is_weighted: bool = False


def with_text_names(data: Table, label: str = "`data`") -> pd.DataFrame:
    """A model is text, so it names column 0 as "`0`"."""
    frame = as_variables(data, label)
    if all(isinstance(name, str) for name in frame.columns):
        return frame
    return as_variables(frame.set_axis(list(map(str, frame.columns)), axis="columns"), label)


def item_columns(frame: pd.DataFrame, items: Sequence[str], factors: Sequence[str]) -> pd.DataFrame:
    if taken := [name for name in factors if name in frame.columns]:
        raise InputError(f"{listing(taken)} is both a factor and a column of `data`. Rename one.")
    if len(items) < 2:
        raise InputError("`model` must name at least two items.")
    return select_columns(frame, items, "`data`", "Check the names in `model`.")


def ordinal_items(table: pd.DataFrame, ordered: Any, columns: pd.Index) -> list[str]:
    if isinstance(ordered, int | np.integer | np.bool_):
        check_flags(ordered=ordered)
        ordered = table.columns if ordered else []
    named = check_names([] if ordered is None else map(str, as_list(ordered)), "ordered", columns)
    ordinal = [str(x) for x, column in table.items() if x in named or kind_of(column) == "ordered"]
    for name, column in table.items():
        if name not in ordinal and kind_of(column) in {"factor", "text"}:
            raise InputError(
                f"{column_label(name)} holds categories with no stated order. If they are in "
                "order, name it in `ordered`, or set ordered=True; otherwise convert it to numbers."
            )
    return ordinal


def is_too_gappy(table: pd.DataFrame) -> bool:
    """Whether dropping incomplete rows would leave too few for the test to hold its level."""
    present = table.notna().to_numpy()
    n_complete = present.all(axis=1).sum()
    return bool(n_complete < min(present.any(axis=1).sum() / 2, _ROWS_PER_ITEM * table.shape[1]))


def choose_estimator(
    estimator: str | None, missing: str, has_ordinal: bool, is_weighted: bool
) -> tuple[str, str]:
    missing = _MISSING[check_choice(missing, "missing", _MISSING)]
    allowed = _FOR_ORDERED if has_ordinal else _FOR_NUMBERS
    estimator = allowed[0] if estimator is None else str(estimator).upper()
    if check_choice(estimator, "estimator", _FOR_NUMBERS + _FOR_ORDERED) not in allowed:
        remedy = "convert them to numbers" if has_ordinal else "name ordered items in `ordered`"
        kind = "ordered items" if has_ordinal else "numeric items"
        raise InputError(f"{estimator} is not for {kind}. Use {allowed[0]}, or {remedy}.")
    if missing == ("ml" if has_ordinal else "pairwise"):
        other = "pairwise" if has_ordinal else "ml"
        raise InputError(
            f'missing="{missing}" gives {estimator} no valid test. To use every row, set '
            f'missing="{other}".'
        )
    if estimator == "MLM" and missing == "ml":
        raise InputError('MLM needs complete rows. With missing="ml", use estimator="MLR".')
    return "MLR" if estimator == "ML" and is_weighted else estimator, missing


def is_covariance_matrix(frame: pd.DataFrame) -> bool:
    if len(frame) != frame.shape[1] or not all(is_numeric(x) for _, x in frame.items()):
        return False
    values = as_matrix(frame, allow_missing=True)
    return np.allclose(values, values.T, rtol=1e-6, atol=0)


def from_matrix(frame: pd.DataFrame, items: Sequence[str], n_obs: Any) -> Sample:
    if not is_covariance_matrix(frame):
        raise InputError(
            "With `n_obs`, `data` must be a full, symmetric covariance matrix. For rows of data, "
            "leave `n_obs` out."
        )
    n_obs, at = check_integer(n_obs, "n_obs", 2), frame.columns.get_indexer(pd.Index(items))
    matrix = as_matrix(frame)[np.ix_(at, at)]
    _check_positive_definite(matrix, items, n_obs)
    return Sample(Complete((matrix + matrix.T) / 2 * (n_obs - 1) / n_obs, n_obs), "ML")


def row_weights(given: Any, frame: pd.DataFrame) -> Floats:
    if given is None:
        return np.ones(len(frame))
    if isinstance(given, str):
        given = frame[check_names(given, "sampling_weights", frame.columns)[0]]
    try:
        return as_weights(given, frame)
    except InputError as error:
        raise InputError(str(error).replace("`weights`", "`sampling_weights`")) from None


def from_rows(
    table: pd.DataFrame, ordinal: list[str], weights: Floats | None, estimator: str, missing: str
) -> Sample:
    present = table.notna().to_numpy()
    used = present.all(axis=1) if missing == "listwise" else present.any(axis=1)
    used &= True if weights is None else weights > 0
    if used.sum() < 3:
        remedy = f' Try missing="{"pairwise" if ordinal else "ml"}".' * (missing == "listwise")
        raise InputError(f"Only {used.sum()} of {len(table):,} rows can be used.{remedy}")
    rows = table[used].copy()  # the result keeps them, for scores
    shares = np.ones(len(rows)) if weights is None else weights[used] / weights[used].max()
    shares = shares / shares.mean()
    if missing != "listwise":
        _check_overlap(present[used], table.columns)
    data: Discrepancy
    if ordinal:
        data, center, levels = _ordered(rows, ordinal, shares, estimator)
    else:
        (data, center), levels = _numeric(rows, shares, estimator, missing), {}
    dropped = len(table) - len(rows)
    return Sample(data, estimator, missing, rows, center, levels, dropped, weights is not None)


def _numeric(
    rows: pd.DataFrame, weights: Floats, estimator: str, missing: str
) -> tuple[Discrepancy, Floats]:
    values, items = as_matrix(rows, allow_missing=True), rows.columns.tolist()
    _refuse_constant(rows.columns[np.nanmin(values, axis=0) == np.nanmax(values, axis=0)])
    if not 1e-60 < np.nanmax(np.abs(values), axis=0).min() <= np.nanmax(np.abs(values)) < 1e60:
        raise InputError("Some items' values are too large or too small to fit. Rescale them.")
    if missing == "ml":
        data = WithGaps(values, weights, estimator)
        _check_positive_definite(data.observed, items, len(values))
        return data, data.means
    center = weights @ values / len(values)
    centred = values - center
    observed = (centred.T * weights) @ centred / len(values)
    _check_positive_definite(observed, items, len(values))
    if estimator == "ML":
        return Complete(observed, len(values)), center
    return Complete(observed, len(values), estimator, (centred, weights)), center


def _ordered(
    rows: pd.DataFrame, ordinal: list[str], weights: Floats, estimator: str
) -> tuple[Discrepancy, Floats, dict[Any, pd.Index]]:
    found = asymptotic_covariance(
        rows, ordinal=ordinal, use="pairwise", sampling_weights=weights, mimic="lavaan"
    )
    levels, names, rho = found.levels, rows.columns, found.correlations.to_numpy()
    if len(faulty := np.argwhere(np.triu(~(np.abs(rho) < 1), 1))):
        _refuse_constant(names[rows.nunique() < 2])
        pairs = listing([(names[i], names[j]) for i, j in faulty])
        raise InputError(
            f"The correlation is ±1 or undefined for {pairs}, so it has no standard error to weigh "
            "it by. Merge rare categories, or leave out one item of each pair."
        )
    is_ordinal = names.isin(list(levels))
    data, center = LeastSquares(found, is_ordinal, estimator), np.zeros(len(names))
    center[~is_ordinal] = data.margins.estimate[data.margins.term == "mean"]
    return data, center, levels


def _refuse_constant(names: pd.Index) -> None:
    if len(names):
        raise InputError(
            f"{listing(names)} does not vary in the rows used. Leave it out of `model`."
        )


def _check_overlap(present: Any, names: pd.Index) -> None:
    if len(empty := names[~present.any(axis=0)]):
        raise InputError(f"{listing(empty)} has no values. Leave it out of `model`.")
    counted = present.astype(np.float32)
    if len(apart := np.argwhere(np.triu(counted.T @ counted == 0))):
        pairs = listing([(names[i], names[j]) for i, j in apart])
        raise InputError(f"No row has both items of {pairs}. Leave out one item of each pair.")


def _check_positive_definite(matrix: Floats, items: Sequence[str], n_obs: int) -> None:
    if n_obs <= len(matrix):
        raise InputError(f"{n_obs:,} rows are too few for {len(matrix):,} items. Use fewer items.")
    values, vectors = np.linalg.eigh(unit_diagonal(matrix)[0])
    if values[0] < 1e-10:
        involved = [items[k] for k in np.flatnonzero(np.abs(vectors[:, 0]) > 0.01).tolist()]
        raise InputError(
            f"The covariance matrix is not positive definite, because of {listing(involved)}. "
            "Leave out an item that the others determine."
        )
