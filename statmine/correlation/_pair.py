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
from statmine.correlation._influence import sandwich_errors
from statmine.correlation._input import (
    MOST_BINS,
    MOST_LEVELS,
    Source,
    checked_table,
    continuous_sample,
    ordinal_sample,
)
from statmine.correlation._notes import FRACTIONAL_COUNTS, ZERO_CELL_REMEDY, is_fractional, reason
from statmine.correlation._pair_result import Polychoric, Polyserial, shared_fields
from statmine.correlation._polychoric_ml import fit_table
from statmine.correlation._polyserial import METHODS, conditional_loglik, fit_polyserial
from statmine.correlation._sample import shared_rows
from statmine.correlation._tables import cross
from statmine.correlation._weights import Weighting, weighting, with_mean_weight_one


def polychor(
    x: Column = None,
    y: Column = None,
    *,
    table: Table = None,
    ml: bool = False,
    correct: float = 0.0,
    weights: Column = None,
    sampling_weights: Column = None,
    std_err: bool = True,
) -> Polychoric:
    """The correlation of the two normal variables behind two ordinal ones (Olsson, 1979).

    R's ``polycor::polychor``, solved exactly and with no cap on rho. A table that a perfect
    correlation reproduces gives ±1, with `on_boundary` set.

    Parameters
    ----------
    x, y
        The variables; incomplete rows are dropped.
    table
        Their table of counts, in place of `x` and `y`.
    ml
        Estimate the thresholds together with rho, and not from the margins.
    correct
        The count to put in each empty cell.
    weights, sampling_weights
        Frequencies, or a survey's weights, as in `hetcor`.
    std_err
        Give a standard error and a test, which need whole counts or `sampling_weights`.

    Examples
    --------
    >>> round(polychor(table=[[45, 5], [5, 45]]).rho, 7)
    0.9510565
    """
    check_flags(ml=ml, std_err=std_err)
    correct = check_number(correct, "correct", 0)
    weighed = weighting(weights, sampling_weights, ml_errors=ml and std_err)
    samples: list[Any] = []
    if table is None:
        samples, levels, listed = _ordinal_pair(x, y, weighed, std_err)
        codes = [read_only(sample.values, np.int16) for sample in samples]
        counts = cross(codes[0], codes[1], samples[0].weights, samples[0].size, samples[1].size)
        labels = "`x`", "`y`"
    elif x is None and y is None and weighed.given is None:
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
    if std_err and table is not None and is_fractional(counts):
        notes.append(FRACTIONAL_COUNTS)
    if notes:
        warn(" ".join(notes))
    rows, columns = (names[flags] for names, flags in zip(levels, used, strict=True))
    fields = shared_fields(estimate, "ml" if ml else "two-step", std_err)
    fields |= _weighted_fields(samples, estimate, weighed, std_err)
    return Polychoric(**fields, _row_levels=rows, _col_levels=columns)


def polyserial(
    x: Column,
    y: Column,
    *,
    method: str = "closed-form",
    bins: int = 4,
    weights: Column = None,
    sampling_weights: Column = None,
    std_err: bool = True,
) -> Polyserial:
    """The correlation of numeric `x` with the normal variable behind ordinal `y`.

    The methods are R's ``polycor::polyserial`` by default, with ``std.err`` and with ``ML``.
    Here the estimator never changes because a standard error is wanted.

    Parameters
    ----------
    x, y
        The variables; incomplete rows are dropped.
    method
        "closed-form" (Olsson, Drasgow and Dorans, 1982), "two-step" (the likelihood in rho, with
        thresholds from the margin) or "ml" (rho and the thresholds together).
    bins
        The number of groups into which the test of normality cuts `x`.
    weights, sampling_weights, std_err
        As in `polychor`.

    Examples
    --------
    >>> round(polyserial(range(1, 11), [1, 1, 2, 1, 2, 2, 3, 2, 3, 3]).rho, 7)
    0.9512642
    """
    check_flags(std_err=std_err)
    check_choice(method, "method", METHODS)
    bins = check_integer(bins, "bins", 2, MOST_BINS)
    weighed = weighting(weights, sampling_weights, ml_errors=method == "ml" and std_err)
    x_source, y_source, frequencies = _sources(x, y, weighed, std_err)
    numeric = continuous_sample(x_source, frequencies, bins)
    ordinal, levels = ordinal_sample(y_source, frequencies, declared=False)
    numeric, ordinal = _shared(numeric, ordinal, weighed)
    (estimate,) = fit_polyserial([(numeric, ordinal)], method, test=std_err)

    remedy = (
        'Try method="two-step".' if method == "closed-form" else "`x` separates the categories."
    )
    notes = _outcome_notes(estimate, ("`x`", "`y`"), remedy)
    if not (used := ordinal.margin > 0).all():
        notes += _unused_notes("`y`", levels[~used]) if _declares_levels(y_source) else []
        levels = levels[used]
    if notes:
        warn(" ".join(notes))
    fields = shared_fields(estimate, method, std_err)
    fields["loglik"] = conditional_loglik(numeric, ordinal, estimate)
    fields |= _weighted_fields([numeric, ordinal], estimate, weighed, std_err, polyserial=method)
    return Polyserial(**fields, _levels=levels)


def _shared(x: Any, y: Any, weighed: Weighting) -> list[Any]:
    samples = list(shared_rows(x, y))
    return with_mean_weight_one(samples) if weighed.is_sampling else samples


def _weighted_fields(
    samples: list[Any], estimate: Estimate, weighed: Weighting, std_err: bool, **options: Any
) -> dict[str, Any]:
    """What weights change in a result."""
    if weighed.given is None:
        return {}
    weights = samples[0].weights
    fields: dict[str, Any] = {"_weights_note": weighed.note(len(weights), weights.sum())}
    if weighed.is_sampling:
        fields |= {"n_obs": len(weights), "chisq": np.nan}
        if std_err:
            rho = np.full((2, 2), estimate.summary.rho)
            fields["std_error"] = float(sandwich_errors(samples, rho, **options)[0, 1])
    return fields


def _sources(
    x: Column, y: Column, weighed: Weighting, std_err: bool
) -> tuple[Source, Source, Floats]:
    """The two columns and their weights, on the rows that have any weight."""
    if x is None or y is None:
        raise InputError("Give both `x` and `y`. For counts, write `polychor(table=counts)`.")
    first, second = as_series(x, "`x`"), as_series(y, "`y`")
    check_same_rows(y, "`y`", x, "`x`")
    frequencies = weighed.values(x, "`x`", std_err)
    if weighed.given is not None and not (kept := frequencies > 0).all():
        first, second, frequencies = first[kept], second[kept], read_only(frequencies[kept])
    return Source(first, "`x`", "x"), Source(second, "`y`", "y"), frequencies


def _ordinal_pair(
    x: Column, y: Column, weighed: Weighting, std_err: bool
) -> tuple[list[Any], list[Any], list[bool]]:
    """Two columns as samples, their levels, and whether the user listed those levels."""
    *sources, frequencies = _sources(x, y, weighed, std_err)
    samples, levels = zip(
        *(ordinal_sample(s, frequencies, declared=False) for s in sources), strict=True
    )
    used = list(samples) if weighed.given is None else _shared(samples[0], samples[1], weighed)
    return used, list(levels), [_declares_levels(source) for source in sources]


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
