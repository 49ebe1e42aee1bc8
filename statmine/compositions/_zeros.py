"""Replace zeros, so that log-ratios exist. No row or part is dropped unless that is asked for."""

from dataclasses import replace
from typing import Any

import numpy as np

from statmine._core.columns import Floats, Table, rows_where
from statmine._core.errors import InputError, listing, warn
from statmine._core.options import check_choice, check_flags, check_number
from statmine.compositions._parts import Rows, parts_with_zeros, read_parts

_METHODS = ("multiplicative", "GBM", "SQ", "BL", "CZM")
_SAME_TOTAL = 1e-5


def replace_zeros(
    x: Table,
    *,
    method: str = "multiplicative",
    dl: Table | float = None,
    frac: float = 0.65,
    threshold: float = 0.5,
    adjust: bool = True,
    output: str = "prop",
    imp_missing: bool = False,
    z_delete: bool = False,
    z_warning: float | None = None,
) -> Any:
    """Replace each zero with a small share, keeping the ratios of the other parts.

    "multiplicative" (``zCompositions::multRepl``) is for values below a detection limit `dl`: a
    number, one per part, or one per value; by default each part's least positive value. A zero
    becomes `frac` of its limit. Rows with a common total keep it; otherwise the observed values
    stay as they are.

    The other methods (``zCompositions::cmultRepl``) are for counts. "GBM", "SQ" and "BL" use the
    posterior mean under a Dirichlet prior, and "CZM" uses `frac` × `threshold` of one count. With
    `adjust`, a replacement above the part's least observed share becomes `frac` of that share.
    `output` is "prop" for shares or "p-counts" for pseudo-counts.

    With `imp_missing`, "multiplicative" replaces missing values instead of zeros, each by its
    part's geometric mean.

    `z_delete` first drops, with a warning, the parts and then the rows in which more than the
    share `z_warning` (0.8) of the values are 0. zCompositions does that by default.

    >>> replace_zeros([[60, 0, 40], [50, 10, 40]], dl=2)
    array([[59.22,  1.3 , 39.48],
           [50.  , 10.  , 40.  ]])
    """
    check_flags(adjust=adjust, imp_missing=imp_missing, z_delete=z_delete)
    check_choice(method, "method", _METHODS)
    check_choice(output, "output", ("prop", "p-counts"))
    frac = check_number(frac, "frac", 0, 1)
    if frac == 0:
        raise InputError("`frac` is 0, which would leave the zeros as they are.")
    if imp_missing and (method != "multiplicative" or dl is not None or frac != 0.65):
        raise InputError("`imp_missing` uses geometric means. Leave out `method`, `dl` and `frac`.")
    parts = _missing_as_zeros(x) if imp_missing else parts_with_zeros(x)
    if method != "multiplicative" and dl is not None:
        raise InputError(f'`dl` is for method="multiplicative"; {method} replaces counts.')
    if z_warning is not None and not z_delete:
        raise InputError("`z_warning` says what `z_delete=True` drops. Add that, or leave it out.")
    limits = _given_limits(parts, dl)
    if z_delete:
        most = check_number(0.8 if z_warning is None else z_warning, "z_warning", 0, 1)
        parts, limits = _without_sparse(parts, limits, most)
    values, zero = parts.values, parts.values == 0
    largest = values.max(axis=1, keepdims=True)
    totals = (values / largest).sum(axis=1, keepdims=True)  # in units of the largest part
    shares = values / largest / totals

    if imp_missing:
        small = _geometric_means(parts) / largest / totals
    elif method == "multiplicative":
        small = frac * _limits(parts, limits) / largest / totals
    else:
        small = _count_shares(
            parts, method, frac * check_number(threshold, "threshold", 0, strict=True)
        )
        least = np.min(shares, axis=0, where=~zero, initial=np.inf)
        small = np.where(small > least, frac * least, small) if adjust else small

    remaining = 1 - np.sum(small, axis=1, where=zero, keepdims=True)
    if (exhausted := remaining.ravel() <= 0).any():
        raise InputError(
            f"The replacements in {rows_where(exhausted, parts.index)} exceed the row's total. "
            + ("Add" if imp_missing else "Lower `dl` or `frac`, or add")
            + " a part that holds the rest of the whole."
        )
    if method != "multiplicative" and output == "prop":
        return parts.like(np.where(zero, small, shares * remaining))
    replaced = np.where(zero, small * totals / remaining * largest, values)
    log_totals = np.log(totals) + np.log(largest)
    common_total = method == "multiplicative" and len(values) and np.ptp(log_totals) < _SAME_TOTAL
    return parts.like(replaced * remaining if common_total else replaced)


def _missing_as_zeros(x: Table) -> Rows:
    parts = read_parts(x, "`x`", 1)
    parts.refuse("infinite", "negative", "0")
    missing = np.isnan(parts.values)
    if (empty := missing.all(axis=1)).any():
        where = rows_where(np.asarray(empty), parts.index)
        raise InputError(f"In `x`, every part is missing in {where}. Drop those rows.")
    return replace(parts, values=np.where(missing, 0, parts.values))


def _geometric_means(parts: Rows) -> Floats:
    present = parts.values > 0
    if (empty := ~present.any(axis=0)).any():
        raise InputError(f"In `x`, {listing(parts.columns[empty])} has no value. Drop such parts.")
    return np.exp(np.log(np.where(present, parts.values, 1)).sum(axis=0) / present.sum(axis=0))


def _without_sparse(parts: Rows, limits: Floats | None, most: float) -> tuple[Rows, Floats | None]:
    zero = parts.values == 0
    columns = zero.sum(axis=0) / max(len(zero), 1) <= most
    if columns.sum() < 2:
        raise InputError("`z_delete` would leave fewer than 2 parts. Raise `z_warning`.")
    rows = zero[:, columns].mean(axis=1) <= most
    dropped = [] if columns.all() else [f"part(s) {listing(parts.columns[~columns])}"]
    dropped += [] if rows.all() else [rows_where(~rows, parts.index)]
    if dropped:
        warn(f"Dropped for having over {100 * most:g}% zeros: {'; '.join(dropped)}.")
    kept = np.ix_(rows, columns)
    return replace(
        parts, values=parts.values[kept], index=parts.index[rows], columns=parts.columns[columns]
    ), None if limits is None else limits[kept]


def _given_limits(parts: Rows, dl: Any) -> Floats | None:
    if dl is None:
        return None
    if np.isscalar(dl):
        limits = np.array(check_number(dl, "dl", 0, strict=True))
    else:
        given = Rows.read(dl, "`dl`").aligned(parts.columns, "`x`")
        if len(given.index) not in {1, len(parts.index)}:
            raise InputError(
                f"`dl` has {len(given.index):,} rows, but `x` has {len(parts.index):,}."
            )
        limits = given.values
    return np.broadcast_to(limits, parts.values.shape)


def _limits(parts: Rows, given: Floats | None) -> Floats:
    """The detection limit of every zero."""
    zero = parts.values == 0
    limits = np.min(parts.values, axis=0, where=~zero, initial=np.inf) if given is None else given
    if (unknown := zero & ~(np.isfinite(limits) & (limits > 0))).any():
        raise InputError(
            f"In `x`, {parts.places(unknown, '0')}, with no positive limit. Give `dl`."
        )
    return np.where(zero, limits, 0)


def _count_shares(parts: Rows, method: str, fraction_of_one: float) -> Floats:
    """The share that a zero count stands for (Martín-Fernández and others, 2015)."""
    counts = parts.values
    if (fractional := counts != np.rint(counts)).any():
        raise InputError(
            f"{method} needs counts, but {parts.places(fractional, 'not whole')}. "
            'For other data, use method="multiplicative".'
        )
    trials = counts.sum(axis=1, keepdims=True)
    if method == "CZM":
        return np.broadcast_to(fraction_of_one / trials, counts.shape)
    others = counts.sum(axis=0) - counts  # a row's prior comes from the other rows
    if (unseen := ((others == 0) & ((counts == 0) | (method == "GBM"))).any(axis=0)).any():
        raise InputError(
            f"{method} takes each row's prior from the other rows, but they have no count of "
            f'{listing(parts.columns[unseen])}. Drop such parts, or use method="CZM".'
        )
    prior = others / others.sum(axis=1, keepdims=True)
    if method == "GBM":
        strength = np.exp(-np.log(prior).mean(axis=1, keepdims=True))
    else:
        strength = np.sqrt(trials) if method == "SQ" else counts.shape[1]
    return prior * strength / (trials + strength)
