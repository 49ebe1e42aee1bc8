"""Correlation matrices of resampled data, for methods that need hundreds of them."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from statmine._core.columns import Column, Floats, Table, column_label
from statmine._core.errors import InputError
from statmine._core.options import check_choice, check_flags, check_number
from statmine._core.shapes import as_variables
from statmine.correlation._columns import declared_ordinal, read_table, take_rows
from statmine.correlation._estimate import Summary
from statmine.correlation._matrix import fit_pairs
from statmine.correlation._polyserial import METHODS
from statmine.correlation._weights import weighting


def resampler(
    data: Table,
    *,
    shuffle: bool = False,
    ordinal: str | Iterable[Hashable] = (),
    polyserial: str = "two-step",
    correct: float = 0.0,
    thresholds: str = "pair",
    sampling_weights: Column | str = None,
) -> Callable[[np.random.Generator], Floats]:
    """A function from a NumPy generator to `hetcor`'s matrix for one resample of the data.

    The data are checked and encoded once. The matrix is pairwise and unrepaired, with NaN for a
    pair that has no estimate in that resample.

    Parameters
    ----------
    data, ordinal, polyserial, correct, thresholds, sampling_weights
        As in `hetcor`.
    shuffle
        Put each column in a random order of its own, gaps included, which leaves no correlation.
        Otherwise rows are drawn with replacement, and keep their weights.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> draw = resampler(load("bfi")[["A2", "A3"]], ordinal="all", shuffle=True)
    >>> bool(abs(draw(np.random.default_rng(1))[0, 1]) < 0.1)
    True
    """
    check_flags(shuffle=shuffle)
    options: dict[str, Any] = {
        "polyserial": check_choice(polyserial, "polyserial", METHODS),
        "correct": check_number(correct, "correct", 0),
        "by_column": check_choice(thresholds, "thresholds", ("pair", "column")) == "column",
    }
    table, weighed = as_variables(data), weighting(None, sampling_weights)
    names = weighed.variables(table.columns)
    samples = read_table(
        table, declared_ordinal(ordinal, names), weighed, False, std_err=False
    ).samples
    for name, sample in zip(names, samples, strict=True):
        if sample.absent().all():
            raise InputError(f"{column_label(name)} has no values. Leave it out.")
    n_rows = len(samples[0].values)

    def draw(random: np.random.Generator) -> Floats:
        if shuffle:
            drawn = [replace(x, values=x.values.take(random.permutation(n_rows))) for x in samples]
        else:
            drawn = take_rows(samples, random.integers(n_rows, size=n_rows))
        matrix = fit_pairs(drawn, ml=False, test=False, **options)[Summary._fields.index("rho")]
        np.fill_diagonal(matrix, 1)
        return matrix

    return draw
