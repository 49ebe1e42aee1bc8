"""A correlation matrix of numeric and ordinal columns."""

from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas

from statmine._core.columns import Column, Floats, Table, is_partitioned
from statmine._core.errors import InputError, warn
from statmine._core.options import (
    check_choice,
    check_flags,
    check_integer,
    check_names,
    check_number,
    check_use,
)
from statmine._core.shapes import as_variables
from statmine.correlation._columns import (
    count_incomplete,
    declared_ordinal,
    no_complete_rows,
    read_samples,
    usable_rows,
)
from statmine.correlation._estimate import Summary
from statmine.correlation._input import (
    MOST_BINS,
    row_weights,
)
from statmine.correlation._matrix import fit_counted, fit_pairs
from statmine.correlation._matrix_result import Hetcor
from statmine.correlation._nearest import (
    is_positive_definite,
    nearest_correlation,
    smoothed_correlation,
)
from statmine.correlation._notes import FRACTIONAL_COUNTS, is_fractional
from statmine.correlation._partitions import count_partitions
from statmine.correlation._polyserial import METHODS

_REPAIRS = {"nearest": nearest_correlation, "smooth": smoothed_correlation}


class _Fitted(NamedTuple):
    fields: Floats  # each field of `Summary` as a matrix
    n_obs: list[float]
    margins: dict[int, tuple[pandas.Index, Floats]]  # of the ordinal columns, by position
    fractional: bool
    n_incomplete: int


def hetcor(
    data: Table,
    *,
    ordinal: str | Iterable[Hashable] = (),
    use: str = "complete",
    ml: bool = False,
    polyserial: str = "two-step",
    correct: float = 0.0,
    weights: Column | str = None,
    thresholds: str = "pair",
    pd: bool = True,
    repair: str = "nearest",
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

    For psych's figures, ``thresholds="column"`` gives each polychoric pair the thresholds of its
    whole columns, and ``repair="smooth"`` raises the negative eigenvalues and rescales.

    A Dask DataFrame of ordinal columns is counted partition by partition.

    R's ``polycor::hetcor``. A pair that cannot be estimated is NaN, and `problems` says why.

    >>> from statmine.datasets import load
    >>> hetcor(load("bfi")[["A1", "A2", "age"]]).correlations.round(3)
            A1     A2    age
    A1   1.000 -0.407 -0.185
    A2  -0.407  1.000  0.121
    age -0.185  0.121  1.000
    """
    check_flags(ml=ml, pd=pd, std_err=std_err)
    listwise = check_use(use) == "complete"
    check_choice(polyserial, "polyserial", METHODS)
    by_column = check_choice(thresholds, "thresholds", ("pair", "column")) == "column"
    check_choice(repair, "repair", _REPAIRS)
    if by_column and ml:
        raise InputError("`ml` estimates each pair's own thresholds. Leave out it or `thresholds`.")
    if repair != "nearest" and not pd:
        raise InputError("`repair` has no use with `pd=False`. Leave one of them out.")
    correct, bins = check_number(correct, "correct", 0), check_integer(bins, "bins", 2, MOST_BINS)
    table = data if is_partitioned(data) else as_variables(data)
    names = table.columns
    if isinstance(weights, str):
        check_names(weights, "weights", names)
        names = names.drop(weights)
    declared = declared_ordinal(ordinal, names)
    if is_partitioned(data):
        fitted = _fit_partitions(table, names, declared, weights, listwise, ml, correct, by_column)
    else:
        column = table[weights] if isinstance(weights, str) else weights
        frequencies = row_weights(column, table, "`data`")
        frame = table.drop(columns=weights) if isinstance(weights, str) else table
        samples, levels = read_samples(frame, declared, frequencies, bins)
        used = usable_rows(samples, listwise)
        if not len(used[0].values):
            raise no_complete_rows(names, [sample.absent().sum() for sample in samples], len(frame))
        fitted = _Fitted(
            fit_pairs(
                used,
                ml=ml,
                polyserial=polyserial,
                correct=correct,
                test=std_err,
                by_column=by_column,
            ),
            [sample.n_obs for sample in used],
            {i: (labels, used[i].margin[: len(labels)]) for i, labels in levels.items()},
            weights is not None and is_fractional(frequencies),
            count_incomplete(samples),
        )

    pairs: Any = Summary(*fitted.fields)
    np.fill_diagonal(pairs.rho, 1)
    np.fill_diagonal(pairs.std_error, 0)
    np.fill_diagonal(pairs.n_obs, fitted.n_obs)
    if not std_err:
        pairs.std_error[:] = pairs.chisq[:] = np.nan
    is_repaired = pd and not np.isnan(pairs.rho).any() and not is_positive_definite(pairs.rho)
    labels = names.tolist()
    result = Hetcor(
        variables=names,
        ordinal=np.isin(range(len(names)), list(fitted.margins)),
        listwise=listwise,
        title=_title(ml, polyserial),
        n_incomplete=fitted.n_incomplete,
        _pairs=pairs,
        _nearest=_REPAIRS[repair](pairs.rho) if is_repaired else None,
        _margins={labels[i]: margin for i, margin in fitted.margins.items()},
        _smoothed=repair == "smooth",
    )
    notes = result.notes
    if std_err and fitted.fractional:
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


def _fit_partitions(
    data: Any,
    names: pandas.Index,
    declared: set[Hashable],
    weights: Any,
    listwise: bool,
    ml: bool,
    correct: float,
    by_column: bool,
) -> _Fitted:
    if not isinstance(weights, str | None):
        raise InputError("For a Dask table, `weights` must be the name of one of its columns.")
    counts = count_partitions(data, names, declared, weights, listwise)
    margins = np.split(np.diag(counts.table), counts.offsets[1:-1])
    return _Fitted(
        fit_counted(counts, ml=ml, correct=correct, margins=margins if by_column else ()),
        [margin.sum() for margin in margins],
        {i: (pandas.Index(counts.levels[i]), margin) for i, margin in enumerate(margins)},
        is_fractional(counts.table),
        counts.n_incomplete,
    )
