"""The knee of a curve of quality against the number of clusters."""

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Floats, as_floats, as_series, check_same_rows
from statmine._core.errors import InputError
from statmine._core.observed import check_squarable
from statmine._core.options import check_flags

_LEAST_REFINED = 20  # points; Salvador and Chan's floor


def l_method(
    values: Column, k: Column | None = None, *, merges: bool = False, refine: bool = True
) -> int:
    """The k at the corner of the two straight lines that fit a curve best.

    The fit is the lines' root mean squared errors, weighted by their numbers of points, and the
    corner lies on both lines.

    Salvador and Chan (2004), Determining the number of clusters/segments in hierarchical
    clustering/segmentation algorithms.

    Parameters
    ----------
    values, k
        An index, such as the sum of squares within clusters, for each `k`. A Series or a dict
        brings its own k as its labels.
    merges
        Whether each value is the height at which k clusters become k - 1. The knee is then the last
        point of the steep line, as in the original method.
    refine
        A long tail drags the knee to the right, so this repeats the search on the points up to
        twice the knee, but no fewer than 20, until the knee stays.

    Examples
    --------
    >>> l_method([90, 60, 30, 9, 8, 7, 6], k=range(2, 9))
    5
    """
    check_flags(merges=merges, refine=refine)
    column = as_series(values, "`values`")
    if k is None and not isinstance(values, pd.Series | dict):
        raise InputError("`values` has no labels, so pass `k`, the number of clusters for each.")
    if k is not None:
        check_same_rows(k, "`k`", values, "`values`")
    x = as_floats(as_series(column.index if k is None else k, "`k`"), "`k`")
    if len(x) < 4 or len(np.unique(x)) < len(x) or (x != x.round()).any() or x.min() < 1:
        raise InputError("The L-method needs values for at least 4 different numbers of clusters.")
    order = np.argsort(x)
    x, y = x[order], as_floats(column, "`values`")[order]
    check_squarable(y, ["values"])

    knee = _knee(x, y, merges)
    while refine:
        kept = max(np.count_nonzero(x <= 2 * knee), _LEAST_REFINED)
        if (closer := _knee(x[:kept], y[:kept], merges)) >= knee:
            break
        knee = closer
    return knee


def _knee(x: Floats, y: Floats, merges: bool) -> int:
    left, right = _errors(x, y), _errors(x[::-1], y[::-1])[::-1]
    errors = left[:-2] + right[2:] if merges else left[:-1] + right[1:]
    return int(x[1 + errors.argmin()])


def _errors(x: Floats, y: Floats) -> Floats:
    """For the first 2, 3, ... points: their number times their line's root mean squared error."""
    x, y, count = x - x[0], y - y[0], np.arange(2, len(x) + 1)
    sx, sy, sxx, sxy, syy = np.cumsum([x, y, x * x, x * y, y * y], axis=1)[:, 1:]
    residual = syy - sy**2 / count - (sxy - sx * sy / count) ** 2 / (sxx - sx**2 / count)
    return np.sqrt(np.maximum(residual, 0) * count)
