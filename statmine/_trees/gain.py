"""The information, in bits, that splitting on one column gives about the classes.

`rows` is in the order of `values`, with missing values last. A row of class k weighs `masses[k]`.
"""

import math

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._core.compiled import kernel
from statmine._trees.engine.classes import impurity
from statmine._trees.engine.layout import cut_between

TIE = 1e-12  # gains that differ by less are equal but for rounding


def sorted_rows(values: Floats) -> Integers:
    """The rows as the kernels want them."""
    return np.argsort(values).astype(np.int32)


@kernel
def information(counts: Floats, masses: Floats) -> float:
    """A group's weight times the entropy of its classes."""
    weight, entropy = _weight(counts, masses), 0.0
    for k in range(len(counts)):
        entropy += impurity(counts[k] * masses[k] / weight, True)
    return weight * entropy / math.log(2)


@kernel
def best_split(
    values: Floats, rows: Integers, labels: Integers, masses: Floats, by_level: bool, minbucket: int
) -> tuple[float, float, float]:
    """The gain of a branch per level or of the best cut, -1 if none; that cut; and its margin.

    Two branches must have `minbucket` rows. As in C4.5, the gain among the known values is
    multiplied by their share of the weight.
    """
    counts, weight, known = np.zeros(len(masses)), 0.0, 0
    for row in rows:
        weight += masses[labels[row]]
        if not np.isnan(values[row]):
            counts[labels[row]] += 1
            known += 1
    before, cut, margin = information(counts, masses), np.nan, np.nan
    if by_level:
        after = _after_levels(values, rows[:known], labels, masses, minbucket)
    else:
        after, cut, margin = _after_cut(values, rows[:known], labels, masses, minbucket, counts)
    return (max(before - after, 0.0) / weight if after < np.inf else -1.0), cut, margin


@kernel(inline="always")
def _weight(counts: Floats, masses: Floats) -> float:
    weight = 0.0
    for k in range(len(counts)):
        weight += counts[k] * masses[k]
    return weight


@kernel
def _after_levels(
    values: Floats, rows: Integers, labels: Integers, masses: Floats, minbucket: int
) -> float:
    counts, total, start, large = np.zeros(len(masses)), 0.0, 0, 0
    for i in range(len(rows)):
        counts[labels[rows[i]]] += 1
        if i + 1 == len(rows) or values[rows[i + 1]] != values[rows[i]]:
            total += information(counts, masses)
            large += i + 1 - start >= minbucket
            start = i + 1
            counts[:] = 0
    return total if large > 1 else np.inf


@kernel
def _after_cut(
    values: Floats, rows: Integers, labels: Integers, masses: Floats, minbucket: int, high: Floats
) -> tuple[float, float, float]:
    low, least, cut, margin = np.zeros(len(masses)), np.inf, np.nan, np.nan
    tie, last = TIE * _weight(high, masses), len(rows) - minbucket - 1
    for i in range(last + 1):
        label, value, following = labels[rows[i]], values[rows[i]], values[rows[i + 1]]
        low[label] += 1
        high[label] -= 1
        if value == following or i + 1 < minbucket:
            continue
        # The gain is convex along a run of one class, so a neighbouring cut is at least as good.
        within_run = minbucket <= i < last and labels[rows[i + 1]] == label
        if within_run and values[rows[i - 1]] < value and following < values[rows[i + 2]]:
            continue
        total = information(low, masses) + information(high, masses)
        if total < least - tie:
            least, (cut, margin) = total, cut_between(value, following)
    return least, cut, margin
