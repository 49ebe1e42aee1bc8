"""Adjust p-values for multiple testing."""

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Floats, Table, as_floats, as_frame, as_matrix, as_series
from statmine._core.errors import InputError, listing
from statmine._core.options import check_integer
from statmine._core.shapes import is_table

METHODS = "holm", "hochberg", "hommel", "bonferroni", "BH", "BY", "fdr", "none"


def p_adjust(
    p: Column | Table, method: str = "holm", *, n: int | None = None
) -> Floats | pd.Series | pd.DataFrame:
    """R's ``p.adjust``. A missing p-value stays missing, and does not count as a test.

    pandas input keeps its labels, and a matrix its shape.

    Parameters
    ----------
    p
        The p-values.
    method
        "holm", "hochberg", "hommel" or "bonferroni" for the family-wise error rate; "BH" (also
        "fdr") or "BY" for the false discovery rate; or "none".
    n
        The number of tests, if `p` holds only the smallest p-values.

    Examples
    --------
    >>> p_adjust([0.01, 0.04, 0.03], "BH")
    array([0.03, 0.04, 0.04])
    """
    if not (isinstance(method, str) and method in METHODS):
        raise InputError(
            f"{method!r} is no adjustment; it must be one of {listing(METHODS, most=8)}."
        )
    if is_table(p):
        values = as_matrix(as_frame(p, "`p`"), allow_missing=True).copy()
    else:
        column = as_series([p] if np.isscalar(p) else p, "`p`")
        values = as_floats(column, "`p`", allow_missing=True).copy()
    known = values[present := ~np.isnan(values)]
    if len(outside := known[(known < 0) | (known > 1)]):
        raise InputError(f"`p` holds {listing(outside.tolist())}, but a p-value is from 0 to 1.")
    n = len(known) if n is None else check_integer(n, "n", len(known))
    if method != "none" and len(known):
        order = np.argsort(known)
        known[order] = np.minimum(_adjust_sorted(known[order], method, n), 1)
        values[present] = known
    if isinstance(p, pd.DataFrame):
        return pd.DataFrame(values, p.index, p.columns)
    return pd.Series(values, p.index, name=p.name) if isinstance(p, pd.Series) else values


def _adjust_sorted(p: Floats, method: str, n: int) -> Floats:
    from scipy.special import digamma

    if method == "bonferroni":
        return n * p
    if method == "hommel":
        return _hommel(np.pad(p, (0, n - len(p)), constant_values=1))[: len(p)]
    smaller = np.arange(len(p))
    if method == "holm":
        return np.maximum.accumulate((n - smaller) * p)
    factors = n - smaller if method == "hochberg" else n / (smaller + 1)
    if method == "BY":
        factors = factors * (digamma(n + 1) + np.euler_gamma)  # 1 + 1/2 + ... + 1/n
    return np.minimum.accumulate((factors * p)[::-1])[::-1]


def _hommel(p: Floats) -> Floats:
    """In n log n steps, where the definition takes n².

    With s(m) for Simes's p-value of the m largest, a p-value becomes the least max(m p, s(m + 1)).
    s(m) / m is the slope of the tangent from (n - m, 0) to the lower hull of the points (rank, p).
    """
    from scipy.optimize import isotonic_regression

    n, zeros = len(p), int(np.count_nonzero(p == 0))
    if zeros == n:
        return p
    hull = isotonic_regression(np.diff(p[zeros:])) if n > zeros + 1 else None
    corners = zeros + (np.zeros(1, int) if hull is None else hull.blocks)
    with np.errstate(divide="ignore", over="ignore"):
        crossings = corners[:-1] + 1 - p[corners[:-1]] * np.diff(corners) / np.diff(p[corners])
    starts = np.arange(n - 1, zeros - 1, -1)
    touched = corners[np.searchsorted(crossings, starts, "right")].clip(starts)
    simes = np.pad((n - starts) * p[touched] / (touched + 1 - starts), (0, zeros + 1))
    # The first m at which m p reaches s(m + 1).
    sizes = 1 + np.searchsorted(-simes[1:] / np.arange(1, n + 1), -p)
    return np.minimum(sizes * p, simes[sizes - 1])
