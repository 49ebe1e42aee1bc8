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
    check_number,
    check_use,
)
from statmine._core.shapes import as_variables
from statmine.correlation._columns import Read, declared_ordinal, read_table
from statmine.correlation._estimate import Summary
from statmine.correlation._influence import sandwich_errors
from statmine.correlation._input import MOST_BINS
from statmine.correlation._matrix import fit_counted, fit_pairs
from statmine.correlation._matrix_result import Hetcor
from statmine.correlation._nearest import (
    is_positive_definite,
    lifted_correlation,
    nearest_correlation,
    smoothed_correlation,
)
from statmine.correlation._partitions import count_partitions
from statmine.correlation._polyserial import METHODS
from statmine.correlation._sample import Continuous, Ordinal
from statmine.correlation._tables import Tabulator
from statmine.correlation._weights import Weighting, check_whole, rows_in_pairs, weighting

_REPAIRS = {"nearest": nearest_correlation, "smooth": smoothed_correlation}


class _Fitted(NamedTuple):
    fields: Floats  # each field of `Summary` as a matrix
    n_obs: list[float]
    margins: dict[int, tuple[pandas.Index, Floats]]  # of the ordinal columns, by position
    weights_note: str
    n_incomplete: int
    binned: Tabulator | None = None  # the numeric columns, for the tests of their pairs
    is_semidefinite: bool = False  # as Pearson's correlations of complete rows are


def hetcor(
    data: Table,
    *,
    ordinal: str | Iterable[Hashable] = (),
    use: str = "complete",
    ml: bool = False,
    polyserial: str = "two-step",
    correct: float = 0.0,
    weights: Column | str = None,
    sampling_weights: Column | str = None,
    thresholds: str = "pair",
    pd: bool = True,
    repair: str = "nearest",
    bins: int = 4,
    std_err: bool = True,
) -> Hetcor:
    """Pearson, polyserial or polychoric correlations, as the types of each pair require.

    R's ``polycor::hetcor``. A pair that cannot be estimated is NaN, and `problems` says why.

    Parameters
    ----------
    data
        Categoricals, logicals and two-level text are ordinal; numbers, integers included, are
        numeric. A Dask DataFrame of ordinal columns is counted partition by partition.
    ordinal
        The columns of numbers to take as ordinal, or "all".
    use
        "complete" drops every incomplete row; "pairwise" fits each pair on the rows that it has.
    ml
        Estimate each pair's thresholds and correlation together.
    polyserial
        The estimator for mixed pairs, without `ml`: see `polyserial`.
    correct
        The count to put in each empty cell.
    weights
        How many times each row occurs: a column or its name. Fractions need ``std_err=False``.
    sampling_weights
        A survey's weights, on any scale: a column or its name. Standard errors are then sandwich
        estimates, `n_obs` counts rows, and there are no tests of normality.
    thresholds
        "column" gives each polychoric pair the thresholds of its whole columns, as psych does.
    pd
        Repair a matrix that is not positive definite.
    repair
        "nearest" finds the nearest correlation matrix; "smooth" raises the negative eigenvalues
        and rescales, as psych does.
    bins
        The number of groups into which the tests of normality cut a numeric column.
    std_err
        Give standard errors and tests.

    Examples
    --------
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
    weighed = weighting(weights, sampling_weights, ml_errors=std_err and (ml or polyserial == "ml"))
    names = weighed.variables(table.columns)
    declared = declared_ordinal(ordinal, names)
    options: dict[str, Any] = {"ml": ml, "correct": correct, "by_column": by_column}
    if is_partitioned(data):
        fitted = _fit_partitions(table, names, declared, weighed, listwise, std_err, **options)
    else:
        read = read_table(table, declared, weighed, listwise, std_err=std_err, bins=bins)
        fitted = _fit_table(read, weighed, std_err, polyserial=polyserial, **options)

    pairs: Any = Summary(*fitted.fields)
    for field in fitted.fields:
        np.fill_diagonal(field, np.nan)
    np.fill_diagonal(pairs.rho, 1)
    np.fill_diagonal(pairs.std_error, 0)
    np.fill_diagonal(pairs.n_obs, fitted.n_obs)
    if not std_err:
        pairs.std_error[:] = pairs.chisq[:] = np.nan
    is_repaired = pd and not np.isnan(pairs.rho).any() and not is_positive_definite(pairs.rho)
    mend = lifted_correlation if fitted.is_semidefinite else _REPAIRS[repair]
    labels = names.tolist()
    result = Hetcor(
        variables=names,
        ordinal=np.isin(range(len(names)), list(fitted.margins)),
        listwise=listwise,
        title=_title(ml, polyserial),
        n_incomplete=fitted.n_incomplete,
        _pairs=pairs,
        _nearest=mend(pairs.rho) if is_repaired else None,
        _margins={labels[i]: margin for i, margin in fitted.margins.items()},
        _smoothed=repair == "smooth",
        _binned=fitted.binned,
        _weights_note=fitted.weights_note,
    )
    if notes := result.notes:
        warn("\n".join(notes))
    return result


def _title(ml: bool, polyserial: str) -> str:
    if ml:
        return "Maximum-Likelihood Estimates"
    return "Two-Step Estimates" + (
        "" if polyserial == "two-step" else f" ({polyserial} polyserial)"
    )


def _fit_table(read: Read, weighed: Weighting, std_err: bool, **options: Any) -> _Fitted:
    used, weights = read.samples, read.samples[0].weights
    test = std_err and not weighed.is_sampling
    fields = fit_pairs(used, test=test, **options)
    n_obs = [sample.n_obs for sample in used]
    if weighed.is_sampling:
        pairs: Any = Summary(*fields)
        pairs.chisq[:], pairs.n_obs[:] = np.nan, rows_in_pairs(used)
        n_obs = pairs.n_obs.diagonal().tolist()
        if std_err:
            settings = {name: options[name] for name in ("polyserial", "by_column")}
            pairs.std_error[:] = sandwich_errors(used, pairs.rho, **settings)
    margins = {i: (labels, used[i].margin[: len(labels)]) for i, labels in read.levels.items()}
    note = weighed.note(len(weights), weights.sum())
    numeric = [sample for sample in used if isinstance(sample, Continuous)]
    binned = None
    if test and len(numeric) > 1:
        binned = Tabulator([Ordinal(x.binned, weights, x.bins) for x in numeric])
    is_semidefinite = not margins and all(sample.complete for sample in used)
    return _Fitted(fields, n_obs, margins, note, read.n_incomplete, binned, is_semidefinite)


def _fit_partitions(
    data: Any,
    names: pandas.Index,
    declared: set[Hashable],
    weighed: Weighting,
    listwise: bool,
    std_err: bool,
    *,
    ml: bool,
    correct: float,
    by_column: bool,
) -> _Fitted:
    if weighed.is_sampling:
        raise InputError(
            "`sampling_weights` need the table in memory. For the estimates alone from a Dask "
            "table, give them as `weights`, with std_err=False."
        )
    if not isinstance(weights := weighed.given, str | None):
        raise InputError("For a Dask table, `weights` must be the name of one of its columns.")
    counts = count_partitions(data, names, declared, weights, listwise)
    if std_err:
        check_whole(counts.table)
    margins = np.split(np.diag(counts.table), counts.offsets[1:-1])
    return _Fitted(
        fit_counted(counts, np.diag(counts.table) if by_column else None, ml=ml, correct=correct),
        [margin.sum() for margin in margins],
        {i: (pandas.Index(counts.levels[i]), margin) for i, margin in enumerate(margins)},
        weighed.note(counts.n_used, counts.weight_used),
        counts.n_incomplete,
    )
