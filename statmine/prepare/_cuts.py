"""Where to cut a numeric column: by entropy, at the widest gaps, or for the least variance."""

import heapq
import math
from collections.abc import Iterable

import numpy as np

from statmine._core.columns import Column, Floats, Integers, as_floats, as_series
from statmine._core.compiled import kernel
from statmine._core.errors import InputError
from statmine._core.options import check_choice, check_integer, check_number
from statmine._core.run_sums import sums_from
from statmine._model.estimator import class_codes
from statmine._trees.engine.layout import cut_between
from statmine._trees.gain import TIE, best_split, information, sorted_rows

METHODS = ("entropy", "maxdiff", "v-optimal")
_DEFAULT_BINS = 3
_MOST_CELLS = 500_000_000  # of the table that finds V-optimal bins: 2 GB


def cut_points(
    x: Column,
    y: Column | None = None,
    *,
    method: str = "entropy",
    bins: int | None = None,
    min_gain: float | None = None,
) -> Floats:
    """The points that divide `x` into bins, each midway between two of its values.

    Parameters
    ----------
    x, y
        Numbers, whose missing values are ignored, and for "entropy" their classes.
    method
        "entropy" cuts again and again where the gain in information about the class is highest.
        "maxdiff" cuts at the widest gaps between neighbouring values. "v-optimal" has the least sum
        of squares within bins, exactly.
    bins
        For "entropy", keeps only the most useful cuts. The others make this many bins, by default
        3, or one for each distinct value if those are fewer.
    min_gain
        The bits that an "entropy" cut must exceed. By default it must pass Fayyad and Irani's test
        of description length.

    Examples
    --------
    >>> cut_points([1, 2, 3, 10, 11, 30], method="maxdiff")
    array([ 6.5, 20.5])
    """
    values = as_floats(as_series(x, "`x`"), "`x`", allow_missing=True)
    if not len(values):
        raise InputError("`x` is empty, so there is nothing to cut.")
    labels = class_codes(y, x, len(values))[1] if method == "entropy" else None
    return find_cuts(values, labels, method, bins, min_gain)[0]


def find_cuts(
    values: Floats, labels: Integers | None, method: str, bins: int | None, min_gain: float | None
) -> Floats:
    """A row of cuts, and a row of their margins."""
    check_choice(method, "method", METHODS)
    bins = None if bins is None else check_integer(bins, "bins", 1)
    min_gain = None if min_gain is None else check_number(min_gain, "min_gain", 0)
    known = ~np.isnan(values)
    if labels is not None:
        return _entropy_cuts(values[known], labels[known], bins or len(values), min_gain)
    distinct, counts = np.unique(values[known], return_counts=True)
    bins = min(bins or _DEFAULT_BINS, len(distinct))
    if bins < 2:
        return np.empty((2, 0))
    if method == "maxdiff":
        starts: Integers = 1 + _widest(np.diff(distinct), bins - 1)
    else:
        starts = _v_optimal_starts(distinct, counts.astype(float), bins)
    return _cuts_before(distinct, starts)


def _cuts_before(ascending: Floats, starts: Iterable[int]) -> Floats:
    cuts = [cut_between(ascending[at - 1], ascending[at]) for at in starts]
    return np.reshape(cuts, (-1, 2)).T.copy()


def _widest(gaps: Floats, count: int) -> Integers:
    """The positions of so many widest gaps, in order; of equals, the first."""
    wide = np.flatnonzero(gaps >= np.partition(gaps, -count)[-count])
    return np.sort(wide[np.argsort(-gaps[wide], kind="stable")[:count]])


def _entropy_cuts(values: Floats, labels: Integers, bins: int, min_gain: float | None) -> Floats:
    order, masses = sorted_rows(values), np.ones(labels.max(initial=0) + 1)
    values, labels, rows = values[order], labels[order], np.arange(len(order), dtype=np.int32)
    waiting: list[tuple[float, int, int, int]] = []

    def consider(start: int, stop: int) -> None:
        gain, cut, _ = best_split(values, rows[start:stop], labels, masses, False, 1)
        if gain > TIE:
            middle = int(np.searchsorted(values, cut))
            parts = labels[start:middle], labels[middle:stop]
            if gain > (_description_bound(*parts, masses) if min_gain is None else min_gain):
                heapq.heappush(waiting, (-gain * (stop - start), middle, start, stop))

    starts: list[int] = []
    consider(0, len(rows))
    while waiting and len(starts) + 1 < bins:
        _, middle, start, stop = heapq.heappop(waiting)
        starts.append(middle)
        consider(start, middle)
        consider(middle, stop)
    return _cuts_before(values, sorted(starts))


def _description_bound(low: Integers, high: Integers, masses: Floats) -> float:
    """The gain at which a cut pays for its own description (Fayyad and Irani, 1993)."""
    sides = [np.bincount(side, minlength=len(masses)).astype(float) for side in (low, high)]
    whole, n = sides[0] + sides[1], len(low) + len(high)
    bits = [np.count_nonzero(x) * information(x, masses) / x.sum() for x in (whole, *sides)]
    choices = (n - 1) * (3 ** int(np.count_nonzero(whole)) - 2)
    return (math.log2(choices) - bits[0] + bits[1] + bits[2]) / n


def _v_optimal_starts(distinct: Floats, counts: Floats, bins: int) -> Integers:
    """Where each bin but the first starts, by dynamic programming."""
    size, middle = len(distinct), len(distinct) // 2
    if bins * size > _MOST_CELLS:
        raise InputError(f"{bins:,} bins of {size:,} values need too much memory. Lower `bins`.")
    centred = distinct - distinct[middle]
    centred /= np.abs(centred).max()
    sums = np.column_stack([sums_from(counts * centred**power, middle) for power in range(3)])
    errors, starts = np.append(0.0, np.full(size, np.inf)), np.zeros((bins, size + 1), np.int32)
    for last_starts in starts:
        errors = _add_bin(sums, errors, last_starts)
    found = [size]
    for last_starts in starts[:0:-1]:
        found.append(last_starts[found[-1]])
    return np.array(found[:0:-1])


@kernel
def _add_bin(sums: Floats, before: Floats, starts: Integers) -> Floats:
    """The least error of each prefix with one more bin, whose start goes in `starts`.

    That start never falls as the prefix grows, so prefixes are solved between solved ones.
    """
    size, errors, step = len(before) - 1, np.full(len(before), np.inf), 1
    while 2 * step <= size:
        step *= 2
    while step:
        for stop in range(step, size + 1, 2 * step):
            latest = min(starts[stop + step] if stop + step <= size else stop, stop - 1)
            starts[stop] = starts[stop - step]
            for start in range(starts[stop], latest + 1):
                total = sums[stop, 1] - sums[start, 1]
                squares = sums[stop, 2] - sums[start, 2]
                error = before[start] + (squares - total * total / (sums[stop, 0] - sums[start, 0]))
                if error < errors[stop]:
                    errors[stop], starts[stop] = error, start
        step //= 2
    return errors
