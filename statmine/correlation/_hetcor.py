"""A correlation matrix of numeric and ordinal columns."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas

from statmine._core.columns import Column, Floats, Table, as_frame, column_label, kind_of
from statmine._core.compiled import read_only
from statmine._core.errors import InputError, listing, warn
from statmine._core.options import check_choice, check_integer, check_number
from statmine._core.threads import map_threads, spans
from statmine.correlation._estimate import Summary
from statmine.correlation._input import (
    MOST_BINS,
    Source,
    continuous_sample,
    ordinal_sample,
    row_weights,
)
from statmine.correlation._matrix import fit_pairs
from statmine.correlation._matrix_result import Hetcor
from statmine.correlation._nearest import is_positive_definite, nearest_correlation
from statmine.correlation._notes import FRACTIONAL_COUNTS, is_fractional
from statmine.correlation._polyserial import METHODS
from statmine.correlation._sample import Ordinal, Sample

MOST_COLUMNS = 10_000
_USES = ("complete", "pairwise", "complete.obs", "pairwise.complete.obs")
_VALUES_PER_TASK = 500_000


def hetcor(
    data: Table,
    *,
    ordinal: str | Iterable[Hashable] = (),
    use: str = "complete",
    ml: bool = False,
    polyserial: str = "two-step",
    correct: float = 0.0,
    weights: Column | str = None,
    pd: bool = True,
    bins: int = 4,
    std_err: bool = True,
) -> Hetcor:
    """Pearson, polyserial or polychoric correlations, as the types of each pair require.

    Categoricals, logicals and two-level text are ordinal. Numbers, integers included, are numeric
    unless `ordinal` names them or is "all". `use` is "complete", which drops every incomplete
    row, or "pairwise". `ml` estimates thresholds and correlation together; otherwise `polyserial`
    names the estimator for mixed pairs. `weights` is a column or its name. With `pd`, a matrix
    that is not positive definite is replaced by the nearest that is. `correct`, `bins` and
    `std_err` are as in `polychor` and `polyserial`.

    R's ``polycor::hetcor``. A pair that cannot be estimated is NaN, and `problems` says why.

    >>> from statmine.datasets import load
    >>> hetcor(load("bfi")[["A1", "A2", "age"]]).correlations.round(3)
            A1     A2    age
    A1   1.000 -0.407 -0.185
    A2  -0.407  1.000  0.121
    age -0.185  0.121  1.000
    """
    listwise = check_choice(use, "use", _USES).startswith("complete")
    check_choice(polyserial, "polyserial", METHODS)
    correct, bins = check_number(correct, "correct", 0), check_integer(bins, "bins", 2, MOST_BINS)
    frame = as_frame(data)
    if isinstance(weights, str):
        _check_names([weights], frame, "weights")
        frame, weights = frame.drop(columns=weights), frame[weights]
    frequencies = row_weights(weights, frame, "`data`")
    samples, levels = _samples(frame, _declared(ordinal, frame), frequencies, bins)
    samples = _rows_to_use(samples, frame.columns, listwise)

    fields = fit_pairs(samples, ml=ml, polyserial=polyserial, correct=correct)
    pairs: Any = Summary(*fields)
    np.fill_diagonal(pairs.rho, 1)
    np.fill_diagonal(pairs.std_error, 0)
    np.fill_diagonal(pairs.n_obs, [sample.n_obs for sample in samples])
    if not std_err:
        pairs.std_error[:] = pairs.chisq[:] = np.nan
    repair = pd and not np.isnan(pairs.rho).any() and not is_positive_definite(pairs.rho)
    names = frame.columns.tolist()
    result = Hetcor(
        variables=frame.columns,
        ordinal=np.array([isinstance(sample, Ordinal) for sample in samples]),
        listwise=listwise,
        title=_title(ml, polyserial),
        _pairs=pairs,
        _nearest=nearest_correlation(pairs.rho) if repair else None,
        _margins={names[i]: (labels, samples[i].margin) for i, labels in levels.items()},
    )
    notes = result.notes
    if std_err and weights is not None and is_fractional(frequencies):
        notes.append(FRACTIONAL_COUNTS)
    if notes:
        warn("\n".join(notes))
    return result


def _title(ml: bool, polyserial: str) -> str:
    if ml:
        return "Maximum-Likelihood Estimates"
    return "Two-Step Estimates" + (
        "" if polyserial == "two-step" else f" ({polyserial} polyserial)"
    )


def _check_names(names: list[Any], frame: pandas.DataFrame, option: str) -> None:
    if unknown := [name for name in names if name not in frame.columns]:
        raise InputError(
            f"`{option}` names {listing(unknown)}, but the columns are {listing(frame.columns)}."
        )


def _declared(ordinal: Any, frame: pandas.DataFrame) -> set[Hashable]:
    if isinstance(ordinal, str) and ordinal == "all":
        return set(frame.columns)
    names = list(ordinal) if pandas.api.types.is_list_like(ordinal) else [ordinal]
    _check_names(names, frame, "ordinal")
    return set(names)


def _samples(
    frame: pandas.DataFrame, declared: set[Hashable], weights: Floats, bins: int
) -> tuple[list[Any], dict[int, pandas.Index]]:
    """A sample for each column, and the levels of the ordinal ones by position."""
    n_rows, n_columns = frame.shape
    if not 2 <= n_columns <= MOST_COLUMNS:
        raise InputError(f"`data` must have 2 to {MOST_COLUMNS:,} columns, not {n_columns:,}.")
    if n_rows == 0:
        raise InputError("`data` has no rows.")
    sources = [Source(c, column_label(name), f"data[{name!r}]") for name, c in frame.items()]
    samples: list[Any] = [None] * n_columns
    levels = {}

    def convert(span: tuple[int, int]) -> None:
        for i in range(*span):
            named = sources[i].column.name in declared
            if named or kind_of(sources[i].column) != "numeric":
                samples[i], levels[i] = ordinal_sample(sources[i], weights, declared=named)
            else:
                samples[i] = continuous_sample(sources[i], weights, bins)

    map_threads(convert, spans(n_columns, _VALUES_PER_TASK // n_rows))
    return samples, dict(sorted(levels.items()))


def _rows_to_use(samples: list[Any], names: pandas.Index, listwise: bool) -> list[Any]:
    """The samples without rows of no weight and, if `listwise`, without incomplete rows."""
    weights = samples[0].weights
    dropped = weights == 0
    if listwise:
        for sample in samples:
            dropped |= sample.absent()
    if dropped.all():
        raise InputError(_no_complete_rows(samples, names))
    if not dropped.any():
        return samples
    rows = np.flatnonzero(~dropped)
    weights = read_only(weights.take(rows))
    return [sample.take(rows, weights) for sample in samples]


def _no_complete_rows(samples: list[Sample], names: pandas.Index) -> str:
    missing = [int(sample.absent().sum()) for sample in samples]
    return (
        f"No row of `data` is complete; {column_label(names[np.argmax(missing)])} is missing in "
        f'{max(missing):,} of {len(samples[0].values):,} rows. Drop it, or set use="pairwise".'
    )
