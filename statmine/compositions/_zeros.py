"""Replace zeros, so that log-ratios exist. No row or part is dropped unless that is asked for."""

from dataclasses import replace

import numpy as np

from statmine._core.columns import Flags, Table, rows_where
from statmine._core.errors import InputError, listing, warn
from statmine._core.options import check_choice, check_flags, check_integer, check_number
from statmine.compositions._censored import Censored
from statmine.compositions._limits import (
    given_limits,
    limits_of_zeros,
    sparse_text,
    too_sparse,
)
from statmine.compositions._parts import Parts, Rows, parts_with_zeros
from statmine.compositions._replacements import (
    LogRatioEM,
    filled_by_part,
    filled_counts,
    lognormal_means,
)

_COUNT_OPTIONS = ("frac", "threshold", "adjust", "output")
_OPTIONS = {
    "multiplicative": ("dl", "frac", "imp_missing", "closure"),
    "multLN": ("dl", "closure"),
    "lrEM": ("dl", "frac", "imp_missing", "closure", "ini_cov", "center", "tolerance", "max_iter"),
    **dict.fromkeys(["GBM", "SQ", "BL", "CZM"], _COUNT_OPTIONS),
}


def replace_zeros(
    x: Table | Censored,
    *,
    method: str = "multiplicative",
    dl: Table | float = None,
    frac: float = 0.65,
    threshold: float = 0.5,
    adjust: bool = True,
    output: str = "prop",
    imp_missing: bool = False,
    closure: float | None = None,
    ini_cov: str | None = None,
    center: bool = False,
    tolerance: float = 1e-4,
    max_iter: int = 50,
    z_delete: bool = False,
    z_warning: float | None = None,
) -> Parts:
    """Replace each zero with a small share, keeping the ratios of the other parts.

    Below detection limits, rows with a common total keep it; otherwise the observed values stay as
    they are. The methods are those of R's zCompositions.

    Parameters
    ----------
    x
        A table with zeros, or what `censored` made of a laboratory's table.
    method
        For values below a limit: "multiplicative" (``multRepl``) takes `frac` of the limit;
        "multLN" the geometric mean below it, from a lognormal fit to the part; and "lrEM" the
        expected value below it, given the row's other parts.
        For counts (``cmultRepl``): "GBM", "SQ" and "BL" take the posterior mean under a Dirichlet
        prior, and "CZM" takes `frac` × `threshold` of one count.
    dl
        The detection limits: a number, one per part, or one per value. By name, only the parts that
        have zeros need one. The default is each part's least positive value. Limits that `censored`
        read come first.
    frac, threshold
        See `method`.
    adjust
        For counts, whether a replacement above its part's least share becomes `frac` of that.
    output
        For counts, "prop" for shares or "p-counts" for pseudo-counts.
    imp_missing
        Whether to fill missing values too: "multiplicative" with their part's geometric mean, and
        "lrEM" with their expected value. With zeros and `dl`: ``multReplus``, ``lrEMplus``.
    closure
        The whole of which the parts are a little, such as 1e6 for ppm.
    ini_cov
        Whether lrEM starts from the "complete.obs", or from "multRepl". By default it takes the
        complete rows if they outnumber the parts, and otherwise `frac` of the limits.
    center
        Whether lrEM regresses about the mean, so that the parts' units do not matter. R does not.
    tolerance, max_iter
        lrEM stops when no mean or covariance of the log-ratios changes by more than `tolerance`,
        and warns if that takes more than `max_iter` steps.
    z_delete, z_warning
        A warning names the parts, and then the rows, of which more than the share `z_warning` (0.8)
        is 0 or missing. `z_delete` drops them first, as R does by default.

    Examples
    --------
    >>> replace_zeros([[60, 0, 40], [50, 10, 40]], dl=2)
    array([[59.22,  1.3 , 39.48],
           [50.  , 10.  , 40.  ]])
    """
    check_flags(adjust=adjust, imp_missing=imp_missing, center=center, z_delete=z_delete)
    check_choice(method, "method", _OPTIONS)
    check_choice(output, "output", ("prop", "p-counts"))
    check_choice(ini_cov, "ini_cov", (None, "complete.obs", "multRepl"))
    if (frac := check_number(frac, "frac", 0, 1)) == 0:
        raise InputError("`frac` is 0, which would leave the zeros as they are.")
    threshold = check_number(threshold, "threshold", 0, strict=True)
    tolerance = check_number(tolerance, "tolerance", 0, strict=True)
    max_iter = check_integer(max_iter, "max_iter", 1)
    most = check_number(0.8 if z_warning is None else z_warning, "z_warning", 0, 1)
    _refuse_unused(
        method,
        dl=dl is not None or isinstance(x, Censored),
        frac=frac != 0.65,
        threshold=threshold != 0.5,
        adjust=not adjust,
        output=output != "prop",
        imp_missing=imp_missing,
        closure=closure is not None,
        ini_cov=ini_cov is not None,
        center=center,
        tolerance=tolerance != 1e-4,
        max_iter=max_iter != 50,
    )
    parts = parts_with_zeros(x.values if isinstance(x, Censored) else x, allow_missing=imp_missing)
    if imp_missing and dl is None and not isinstance(x, Censored) and (parts.values == 0).any():
        raise InputError(
            f"In `x`, {parts.places(parts.values == 0, '0')}. If that is below a detection limit, "
            "give `dl`; if it is missing, make it NaN."
        )
    closure = None if closure is None else _checked_closure(closure, parts)
    stated = x.limits.to_numpy() if isinstance(x, Censored) else None
    limits = [None if dl is None else given_limits(parts, dl), stated]
    rows, columns = too_sparse(~(parts.values > 0), most)
    sparse = sparse_text(rows, columns, parts, most)
    if sparse and z_delete:
        parts = _without(parts, rows, columns)
        limits = [None if table is None else table[np.ix_(~rows, ~columns)] for table in limits]
        warn(f"Dropped for having {sparse}.")

    if _OPTIONS[method] is _COUNT_OPTIONS:
        filled = filled_counts(parts, method, frac, threshold, adjust, output)
    elif method == "lrEM":
        em = LogRatioEM(frac, closure, ini_cov, center, tolerance, max_iter)
        filled = em.fill(parts, limits_of_zeros(parts, *limits))
    else:
        below = limits_of_zeros(parts, *limits)
        small = lognormal_means(parts, below) if method == "multLN" else frac * below
        filled = filled_by_part(parts, small, closure)
    if sparse and not z_delete and not parts.single:
        warn(f"Kept despite {sparse}. `z_delete=True` drops these; `z_warning=1` is quiet.")
    return parts.like(filled)


def _refuse_unused(method: str, **is_given: bool) -> None:
    for name in (name for name, given in is_given.items() if given):
        if name not in _OPTIONS[method]:
            users = [other for other, options in _OPTIONS.items() if name in options]
            raise InputError(f"`{name}` is for method {listing(users)}, not for {method!r}.")


def _checked_closure(closure: float, parts: Rows) -> float:
    closure = check_number(closure, "closure", 0, strict=True)
    if (over := np.nansum(parts.values / closure, axis=1) > 1 + 1e-5).any():
        where = rows_where(over, parts.index)
        raise InputError(f"`closure` is {closure:g}, but the parts add up to more in {where}.")
    return closure


def _without(parts: Rows, rows: Flags, columns: Flags) -> Rows:
    if np.count_nonzero(~columns) < 2:
        raise InputError("`z_delete` would leave fewer than 2 parts. Raise `z_warning`.")
    return replace(parts, values=parts.values[~rows], index=parts.index[~rows]).take(~columns)
