"""The correlation of one pair of variables."""

from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Floats, Table, as_series, check_same_rows
from statmine._core.compiled import read_only
from statmine._core.errors import InputError, listing, warn
from statmine._core.options import check_choice, check_flags, check_integer, check_number
from statmine.correlation import _estimate
from statmine.correlation._estimate import Estimate
from statmine.correlation._input import (
    MOST_BINS,
    MOST_LEVELS,
    Source,
    checked_table,
    continuous_sample,
    ordinal_sample,
    row_weights,
)
from statmine.correlation._notes import FRACTIONAL_COUNTS, ZERO_CELL_REMEDY, is_fractional, reason
from statmine.correlation._pair_result import Polychoric, Polyserial, shared_fields
from statmine.correlation._polychoric_ml import fit_table
from statmine.correlation._polyserial import METHODS, conditional_loglik, fit_polyserial
from statmine.correlation._sample import shared_rows
from statmine.correlation._tables import cross


def polychor(
    x: Column = None,
    y: Column = None,
    *,
    table: Table = None,
    ml: bool = False,
    correct: float = 0.0,
    weights: Column = None,
    std_err: bool = True,
) -> Polychoric:
    """The correlation of the two normal variables behind two ordinal ones (Olsson, 1979).

    Give the vectors `x` and `y`, whose incomplete rows are dropped, or their `table` of counts.
    The thresholds come from the margins, unless `ml` estimates them together with rho. `weights`
    count as frequencies, and `correct` is put in each empty cell. With `std_err` off, there is no
    standard error or test, and so no warning about counts that are not whole.

    R's ``polycor::polychor``, solved exactly and with no cap on rho. A table that a perfect
    correlation reproduces gives ±1, with `on_boundary` set.

    >>> round(polychor(table=[[45, 5], [5, 45]]).rho, 7)
    0.9510565
    """
    check_flags(ml=ml, std_err=std_err)
    correct = check_number(correct, "correct", 0)
    if table is None:
        counts, levels, listed = _cross(x, y, weights)
        labels = "`x`", "`y`"
    elif x is None and y is None and weights is None:
        counts, *levels = checked_table(table)
        labels, listed = ("the row variable", "the column variable"), [True, True]
    else:
        raise InputError("Give either `table`, or `x` and `y` with their `weights`; not both.")
    used = [counts.any(axis=1), counts.any(axis=0)]
    if (size := max(map(np.count_nonzero, used))) > MOST_LEVELS:
        raise InputError(
            f"`table` has {size:,} categories on one side, and may have {MOST_LEVELS}. "
            "If it holds raw data, pass its columns as `x` and `y`."
        )
    estimate = fit_table(counts, ml=ml, correct=correct)

    notes = _outcome_notes(estimate, labels, ZERO_CELL_REMEDY)
    for label, names, flags, declared in zip(labels, levels, used, listed, strict=True):
        notes += _unused_notes(label, names[~flags]) if declared else []
    if std_err and is_fractional(counts):
        notes.append(FRACTIONAL_COUNTS)
    if notes:
        warn(" ".join(notes))
    rows, columns = (names[flags] for names, flags in zip(levels, used, strict=True))
    fields = shared_fields(estimate, "ml" if ml else "two-step", std_err)
    return Polychoric(**fields, _row_levels=rows, _col_levels=columns)


def polyserial(
    x: Column,
    y: Column,
    *,
    method: str = "closed-form",
    bins: int = 4,
    weights: Column = None,
    std_err: bool = True,
) -> Polyserial:
    """The correlation of numeric `x` with the normal variable behind ordinal `y`.

    Incomplete rows are dropped. `method` is "closed-form" (Olsson, Drasgow and Dorans, 1982),
    "two-step" (the likelihood in rho, with thresholds from the margin) or "ml" (rho and the
    thresholds together). The normality test cuts `x` into `bins`. `weights` and `std_err` are as
    in `polychor`.

    These are R's ``polycor::polyserial`` by default, with ``std.err=TRUE`` and with ``ML=TRUE``.
    Here the estimator never changes because a standard error is wanted.

    >>> round(polyserial(range(1, 11), [1, 1, 2, 1, 2, 2, 3, 2, 3, 3]).rho, 7)
    0.9512642
    """
    check_flags(std_err=std_err)
    check_choice(method, "method", METHODS)
    bins = check_integer(bins, "bins", 2, MOST_BINS)
    x_source, y_source, frequencies = _sources(x, y, weights)
    numeric = continuous_sample(x_source, frequencies, bins)
    ordinal, levels = ordinal_sample(y_source, frequencies, declared=False)
    numeric, ordinal = shared_rows(numeric, ordinal)
    estimate = fit_polyserial(numeric, ordinal, method, test=std_err)

    remedy = (
        'Try method="two-step".' if method == "closed-form" else "`x` separates the categories."
    )
    notes = _outcome_notes(estimate, ("`x`", "`y`"), remedy)
    if not (used := ordinal.margin > 0).all():
        notes += _unused_notes("`y`", levels[~used]) if _declares_levels(y_source) else []
        levels = levels[used]
    if std_err and is_fractional(frequencies):
        notes.append(FRACTIONAL_COUNTS)
    if notes:
        warn(" ".join(notes))
    fields = shared_fields(estimate, method, std_err)
    fields["loglik"] = conditional_loglik(numeric, ordinal, estimate)
    return Polyserial(**fields, _levels=levels)


def _sources(x: Column, y: Column, weights: Column) -> tuple[Source, Source, Floats]:
    """The two columns and their weights, on the rows that have any weight."""
    if x is None or y is None:
        raise InputError("Give both `x` and `y`. For counts, write `polychor(table=counts)`.")
    first, second = as_series(x, "`x`"), as_series(y, "`y`")
    check_same_rows(y, "`y`", x, "`x`")
    frequencies = row_weights(weights, x, "`x`")
    if weights is not None and not (kept := frequencies > 0).all():
        first, second, frequencies = first[kept], second[kept], read_only(frequencies[kept])
    return Source(first, "`x`", "x"), Source(second, "`y`", "y"), frequencies


def _cross(x: Column, y: Column, weights: Column) -> tuple[Floats, list[Any], list[bool]]:
    """The table of two columns, their levels, and whether the user listed those levels."""
    *sources, frequencies = _sources(x, y, weights)
    samples, levels = zip(
        *(ordinal_sample(s, frequencies, declared=False) for s in sources), strict=True
    )
    codes = [read_only(sample.values, np.int16) for sample in samples]
    counts = cross(codes[0], codes[1], frequencies, samples[0].size, samples[1].size)
    return counts, list(levels), [_declares_levels(source) for source in sources]


def _declares_levels(source: Source) -> bool:
    return isinstance(source.column.dtype, pd.CategoricalDtype)


def _outcome_notes(estimate: Estimate, labels: tuple[str, str], remedy: str) -> list[str]:
    """What to warn of; an undefined correlation is an error."""
    summary = estimate.summary
    if summary.status == _estimate.INTERIOR:
        return []
    why = reason(summary.status, *labels)
    if np.isnan(summary.rho):
        raise InputError(f"The correlation is undefined: {why}. Both variables must vary.")
    if summary.status == _estimate.BOUNDARY:
        return [f"The correlation is {summary.rho:+.0f}, {why}. {remedy}"]
    return [f"The correlation is unreliable: {why}."]


def _unused_notes(label: str, levels: pd.Index) -> list[str]:
    return [f"Dropped the empty categories of {label}: {listing(levels)}."] if len(levels) else []
