"""Distances between the rows of a numeric table."""

import numpy as np

from statmine._core.columns import Floats, Table, as_matrix
from statmine._core.errors import InputError
from statmine._core.observed import check_squarable
from statmine._core.options import check_choice, check_number
from statmine._distances.dissimilarity import Dissimilarity
from statmine._distances.kernels import DIVIDED
from statmine._distances.points import Points
from statmine._distances.reading import all_pairs, read_rows

_METHODS = ("euclidean", "maximum", "manhattan", "canberra", "binary", "minkowski")
_LARGEST_EXPONENT = 290  # of ten, in a sum of powers


def dist(data: Table, method: str = "euclidean", *, p: float | None = None) -> Dissimilarity:
    """The distance between every pair of rows: R's ``dist``.

    A pair uses the columns that both rows have, and a sum is scaled up to all the columns. A pair
    with no such column is NaN, with a warning.

    Parameters
    ----------
    data
        A table of numbers or logicals, which may have gaps. For other columns, use `daisy`.
    method
        "euclidean", "maximum", "manhattan", "canberra", "binary" or "minkowski".
    p
        The power of Minkowski's distance, by default 2.

    Examples
    --------
    >>> dist([[0, 0], [3, 4], [6, None]]).condensed.round(3)
    array([5.   , 8.485, 4.243])
    """
    check_choice(method, "method", _METHODS)
    if p is not None and method != "minkowski":
        raise InputError('`p` applies only to method="minkowski". Leave it out.')
    power = 2 if p is None else check_number(p, "p", 0, strict=True)
    frame = read_rows(data)
    values = as_matrix(frame, allow_missing=True)
    if np.isnan(values).all():
        raise InputError("Every value of `data` is missing.")
    if method != "binary":
        check_squarable(values, frame.columns)
    points = Points.numeric(values, method, frame.index, p=power, scaling=DIVIDED)
    pairs = all_pairs(points)
    if method == "minkowski":
        _check_powers(pairs, values, power)
    return Dissimilarity(pairs, frame.index, method)


def _check_powers(pairs: Floats, values: Floats, power: float) -> None:
    """A high power can overflow, or vanish, where R would give a distance of Inf or 0."""
    least = 10 ** (-_LARGEST_EXPONENT / power)
    small = np.flatnonzero(pairs < least)
    largest = Points.numeric(values, "maximum").triangle()[small] if len(small) else small
    if np.isinf(pairs).any() or largest.any():
        raise InputError(
            f"The differences in `data` are too large or small for the power {power:g}. Rescale "
            'them, or use method="maximum", which high powers approach.'
        )
