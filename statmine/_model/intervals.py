"""R's ``cut`` of an array, for formulas and for statmine.descriptive."""

import math
from itertools import pairwise

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Floats, Integers, as_series
from statmine._core.errors import InputError, listing
from statmine._core.options import check_integer

MOST_CLASSES = 1_000_000
_MOST_LABEL_DIGITS = 12
_MOST_COMPARED = 32  # up to here, a pass for each edge beats an unpredictable binary search


def distinct_breaks(edges: Floats) -> Floats:
    if len(edges) < 2:
        raise InputError("`breaks` needs at least two breakpoints, or one number of classes.")
    if (repeated := edges[1:] == edges[:-1]).any():
        raise InputError(
            f"`breaks` repeats {listing(edges[1:][repeated].tolist())}. Give each once."
        )
    return edges


def interval_codes(values: Floats, edges: Floats, right: bool, include_lowest: bool) -> Integers:
    """The position of each value's interval, or -1 if it lies in none."""
    codes = _edges_passed(values, edges, right) - 1
    codes[codes == len(edges) - 1] = -1
    if include_lowest:
        codes[values == edges[0 if right else -1]] = 0 if right else len(edges) - 2
    return codes


def as_intervals(
    codes: Integers,
    edges: Floats,
    labels: Column,
    *,
    right: bool,
    include_lowest: bool,
    dig_lab: int,
    ordered: bool,
) -> pd.Categorical:
    """`interval_codes` under the given `labels`, or under R's."""
    if labels is None:
        digits = check_integer(dig_lab, "dig_lab", 1, 22)
        levels = pd.Index(interval_labels(edges, digits, right, include_lowest))
    else:
        # As in R, intervals that share a label become one level.
        merged, levels = pd.factorize(as_series(labels, "`labels`"))
        if len(merged) != len(edges) - 1:
            raise InputError(f"`labels` has {len(merged)} names for {len(edges) - 1} intervals.")
        codes = np.append(merged, -1)[codes]
    return pd.Categorical.from_codes(codes, levels, bool(ordered), validate=False)


def _edges_passed(values: Floats, edges: Floats, right: bool) -> Integers:
    """How many edges lie below each value. A missing value passes none, or all."""
    if len(edges) > _MOST_COMPARED:
        return np.searchsorted(edges, values, "left" if right else "right")
    passed, beyond = np.zeros(len(values), np.int8), np.greater if right else np.greater_equal
    for edge in edges:
        passed += beyond(values, edge).view(np.int8)
    return passed


def equal_breaks(values: Floats, count: int) -> Floats:
    count = check_integer(count, "breaks", 2, MOST_CLASSES)
    low, high = (float(end.reduce(values, initial=np.nan)) for end in (np.fmin, np.fmax))
    if not math.isfinite(high - low):
        raise InputError("`x` has no finite range to divide. Give the breakpoints as `breaks`.")
    margin = (high - low or abs(low) or 1) / 1000
    if low == high:
        return distinct_breaks(np.linspace(low - margin, high + margin, count + 1))
    edges = np.linspace(low, high, count + 1)
    edges[[0, -1]] = low - margin, high + margin
    return distinct_breaks(edges)


def interval_labels(edges: Floats, least: int, right: bool, include_lowest: bool) -> list[str]:
    """With the fewest digits, from `least`, that tell the breakpoints apart."""
    # R pads Inf to the width of -Inf, if that is there.
    infinite = {math.inf: " Inf" if edges[0] == -math.inf else "Inf", -math.inf: "-Inf"}
    for digits in range(least, max(least, _MOST_LABEL_DIGITS) + 1):
        texts = [infinite.get(edge) or f"{edge + 0.0:.{digits}g}" for edge in edges.tolist()]
        if len(set(texts)) == len(texts):
            break
    else:
        return [f"Range_{number}" for number in range(1, len(edges))]
    labels = [f"({a},{b}]" if right else f"[{a},{b})" for a, b in pairwise(texts)]
    if include_lowest:
        end = 0 if right else -1
        labels[end] = f"[{labels[end][1:-1]}]"
    return labels
