"""The ways to fill a table's gaps. Each keeps the ratios of the parts that were observed."""

from dataclasses import dataclass, replace

import numpy as np

from statmine._core.columns import Flags, Floats, rows_where
from statmine._core.errors import InputError, listing, warn
from statmine._core.memory import check_fits
from statmine.compositions._em import Moments, censored_normal, log_ratio_em, shortfall
from statmine.compositions._parts import Rows

_SAME_TOTAL = 1e-5


def _log_totals(values: Floats) -> Floats:
    """In units of the largest part, a total cannot overflow."""
    largest = np.nanmax(values, axis=1, keepdims=True)
    return np.log(np.nansum(values / largest, axis=1, keepdims=True)) + np.log(largest)


def _on_scale_of(parts: Rows, filled: Floats) -> Rows:
    """Rows that had a common total get it back. Otherwise observed values stay as they were."""
    totals = _log_totals(parts.values)
    if len(totals) and np.ptp(totals) < _SAME_TOTAL:
        filled = filled * np.exp(totals - _log_totals(filled))
    return replace(parts, values=filled)


def _remaining(parts: Rows, gaps: Flags, shares: Floats, remedy: str) -> Floats:
    """What is left of each row after the `shares` of its gaps."""
    remaining = 1 - np.sum(shares, axis=1, where=gaps, keepdims=True)
    if (exhausted := remaining.ravel() <= 0).any():
        raise InputError(
            f"The replacements in {rows_where(exhausted, parts.index)} exceed the row's total. "
            + remedy
        )
    return remaining


def _multiplied(parts: Rows, gaps: Flags, small: Floats, closure: float | None = None) -> Floats:
    """With `small` in the gaps, as it stands to the other parts once those have made room."""
    log_totals = _log_totals(parts.values) if closure is None else np.log(closure)
    with np.errstate(divide="ignore"):
        shares = np.exp(np.log(np.where(gaps, small, 0)) - log_totals)
    remedy = "Lower `dl` or `frac`, or give the rest of the whole, as a part or with `closure`."
    return np.where(gaps, small / _remaining(parts, gaps, shares, remedy), parts.values)


def filled_by_part(parts: Rows, small: Floats, closure: float | None) -> Floats:
    """Each missing value from its part's geometric mean, and then each zero from `small`."""
    if (missing := np.isnan(parts.values)).any():
        parts = _on_scale_of(parts, _multiplied(parts, missing, _geometric_means(parts), closure))
    return _on_scale_of(parts, _multiplied(parts, parts.values == 0, small, closure)).values


def _geometric_means(parts: Rows) -> Floats:
    """Of each part's positive values."""
    present = parts.values > 0
    if (empty := ~present.any(axis=0)).any():
        raise InputError(f"In `x`, {listing(parts.columns[empty])} has no value. Drop such parts.")
    return np.exp(np.log(np.where(present, parts.values, 1)).sum(axis=0) / present.sum(axis=0))


def lognormal_means(parts: Rows, limits: Floats) -> Floats:
    """The geometric mean below each zero's limit, from a lognormal fit to its part."""
    small = np.zeros(limits.shape)
    for j in np.flatnonzero((parts.values == 0).any(axis=0)):
        values = parts.values[:, j]
        below = np.log(limits[values == 0, j])
        if (fit := censored_normal(np.log(values[values > 0]), below)) is None:
            raise InputError(
                f"multLN needs two different values of part {listing([parts.columns[j]])} above "
                "its limit. Drop the part, or use method='multiplicative'."
            )
        mean, sd = fit
        small[values == 0, j] = np.exp(mean - sd * shortfall((below - mean) / sd))
    return small


@dataclass(frozen=True)
class LogRatioEM:
    """lrEM's options."""

    frac: float
    closure: float | None
    ini_cov: str | None
    center: bool
    tolerance: float
    max_iter: int

    def fill(self, parts: Rows, limits: Floats) -> Floats:
        if (parts.values > 0).all():
            return parts.values.copy()
        n_rows, n_parts = parts.values.shape
        if n_rows <= n_parts:
            raise InputError(
                f"lrEM needs more rows than parts, but `x` has {n_rows:,} and {n_parts:,}. "
                "Use method='multLN' or 'multiplicative'."
            )
        check_fits(80 * n_parts**2, f"The covariances of {n_parts:,} parts", "Use method='multLN'.")
        _geometric_means(parts)  # refuses a part that was never seen
        zero, missing = parts.values == 0, np.isnan(parts.values)
        if zero.any() and missing.any() and not self.center:
            filled, change = self._in_turn(parts, limits, zero, missing)
        else:
            filled, change = self._fill(parts, limits)
        if change > self.tolerance:
            warn(
                f"lrEM did not converge in {self.max_iter} iterations: the last one changed the "
                f"estimates by {change:.2g}. Raise `max_iter`."
            )
        return filled.values

    def _guesses(self, parts: Rows, limits: Floats) -> Floats:
        return np.where(parts.values == 0, self.frac * limits, _geometric_means(parts))

    def _fill(self, parts: Rows, limits: Floats) -> tuple[Rows, float]:
        gaps = ~(parts.values > 0)
        logs, guesses = np.log(np.where(gaps, np.nan, parts.values)), self._guesses(parts, limits)
        has_enough = np.count_nonzero(~gaps.any(axis=1)) > len(parts.columns)
        if self.ini_cov == "complete.obs" and not has_enough:
            raise InputError("`x` has too few complete rows to start from. Leave out `ini_cov`.")
        if self.ini_cov == "multRepl":
            first = np.log(_multiplied(parts, gaps, guesses, self.closure))
        else:
            first = logs if has_enough else np.where(gaps, np.log(guesses), logs)
        start = Moments.of(first, int(gaps.sum(axis=0).argmin()))
        if not self.center:  # as in R, a row with no ratio to go by is not modelled
            has_room = guesses.sum(axis=1, where=gaps) < (
                self.closure or np.nanmax(parts.values, 1)
            )
            alone = gaps & (has_room & (np.count_nonzero(~gaps, axis=1) == 1))[:, None]
            logs[alone] = np.log(_multiplied(parts, alone, guesses, self.closure)[alone])
        options = self.center, self.tolerance, self.max_iter
        logs, change = log_ratio_em(logs, np.log(limits), start, *options)
        return _on_scale_of(parts, np.where(gaps, np.exp(logs), parts.values)), change

    def _in_turn(
        self, parts: Rows, limits: Floats, zero: Flags, missing: Flags
    ) -> tuple[Rows, float]:
        """lrEMplus: fill the zeros and the missing values in turn, each with the other held."""
        commoner, rarer = (zero, missing) if zero.sum() > missing.sum() else (missing, zero)
        filled = replace(
            parts, values=np.where(commoner, self._guesses(parts, limits), parts.values)
        )
        before, change = None, np.inf
        for _ in range(self.max_iter):
            for gaps in (rarer, commoner):
                opened = replace(parts, values=np.where(gaps, parts.values, filled.values))
                filled = self._fill(opened, limits)[0]
            moments = Moments.of(np.log(filled.values), 0)
            change, before = np.inf if before is None else moments.distance(before), moments
            if change <= self.tolerance:
                break
        return _on_scale_of(parts, filled.values), change


def filled_counts(
    parts: Rows, method: str, frac: float, threshold: float, adjust: bool, output: str
) -> Floats:
    zero, small = parts.values == 0, _count_shares(parts, method, frac * threshold)
    trials = parts.values.sum(axis=1, keepdims=True)
    shares = parts.values / trials
    if adjust:
        least = np.min(shares, axis=0, where=~zero, initial=np.inf)
        small = np.where(small > least, frac * least, small)
    remaining = _remaining(parts, zero, small, "Drop rare parts with `z_delete`, or lower `frac`.")
    if output == "prop":
        return np.where(zero, small, shares * remaining)
    return np.where(zero, small * (trials / remaining), parts.values)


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
