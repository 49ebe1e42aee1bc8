"""R's histogram, and its rules for the number of classes."""

import math
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Floats, as_series
from statmine._core.errors import InputError, warn
from statmine._core.options import (
    check_choice,
    check_flags,
    check_integer,
    check_number,
)
from statmine._core.printing import frame_text
from statmine._core.result import frozen
from statmine._model.intervals import MOST_CLASSES, interval_labels
from statmine._model.rounding import signif_to
from statmine.descriptive._binned import Binned
from statmine.descriptive._cut import given_breaks
from statmine.descriptive._input import numbers, sorted_finite
from statmine.descriptive._left_out import left_out
from statmine.descriptive._moments import moments_of
from statmine.descriptive._order import iqr_of, quantile_of
from statmine.descriptive._pretty import check_span, pretty_breaks


@frozen
class Histogram(Binned):
    """R's histogram object. `missing` and `infinite` count the values that were left out."""

    right: bool
    include_lowest: bool

    def to_frame(self) -> pd.DataFrame:
        columns: dict[str, Any] = {
            "lower": self.breaks[:-1],
            "upper": self.breaks[1:],
            "mid": self.mids,
        }
        columns |= {"count": self.counts, "density": self.density}
        labels = interval_labels(self.breaks, 3, self.right, self.include_lowest)
        return pd.DataFrame(columns, pd.Index(labels, name="class"))

    def _text(self) -> str:
        return f"Histogram of {self._sample()}\n{frame_text(self.to_frame())}"


def hist(
    x: Column,
    breaks: str | int | Column = "Sturges",
    *,
    right: bool = True,
    include_lowest: bool = True,
    fuzz: float = 1e-7,
) -> Histogram:
    """Count the finite values of `x` in classes, as R's ``hist`` does. Draw them with ``.plot()``.

    Parameters
    ----------
    x
        Numbers.
    breaks
        The breakpoints, a number of classes, or a rule for that number: "Sturges", "Scott" or "FD".
        A number is a suggestion to `pretty`.
    right
        Whether classes include their upper end, or else their lower.
    include_lowest
        Whether the outermost open end is closed too.
    fuzz
        A value within this many class widths of a break counts as on it.

    Examples
    --------
    >>> result = hist([1, 2, 2, 3, 3, 3, 4], [1, 2, 3, 4])
    >>> result.counts.tolist(), hist(range(1, 11)).breaks.tolist()
    ([3, 3, 1], [0.0, 2.0, 4.0, 6.0, 8.0, 10.0])
    """
    check_flags(right=right, include_lowest=include_lowest)
    column, fuzz = as_series(x, "`x`"), check_number(fuzz, "fuzz", 0)
    values = numbers(column)
    ordered = sorted_finite(values)
    low, high = ordered.item(0), ordered.item(-1)
    check_span(low, high)
    if np.ndim(breaks):
        edges = given_breaks(breaks)
    else:
        edges, include_lowest = pretty_breaks(low, high, _class_count(ordered, breaks), 1), True
    widths = np.diff(edges)
    width = np.median(widths) if len(edges) > 5 else widths.min() if len(edges) > 3 else high - low
    slack = fuzz * width if math.isfinite(width) else 0.0
    moved = edges + slack if right else edges - slack
    places = np.searchsorted(ordered, moved, "right" if right else "left")
    if include_lowest and right:
        places[0] = np.searchsorted(ordered, edges[0] - slack, "left")
    elif include_lowest:
        places[-1] = np.searchsorted(ordered, edges[-1] + slack, "right")
    if outside := len(ordered) - (places[-1] - places[0]):
        raise InputError(
            f"{outside:,} values of `x` are outside `breaks`, which must span {low:g} to {high:g}."
        )
    return Histogram(
        edges, np.diff(places), column.name, *left_out(values, ordered), right, include_lowest
    )


def _class_count(ordered: Floats, breaks: Any) -> int:
    if not isinstance(breaks, str):
        return check_integer(breaks, "breaks", 1, MOST_CLASSES)
    count = _RULES[check_choice(breaks.lower(), "breaks", _RULES)](ordered)
    if count > MOST_CLASSES:
        warn(f"The rule {breaks!r} asks for too many classes, so {MOST_CLASSES:,} are used.")
    return max(math.ceil(min(count, MOST_CLASSES)), 1)


def sturges(ordered: Floats) -> float:
    return math.log2(len(ordered)) + 1


def _scott(ordered: Floats) -> float:
    width = 3.5 * moments_of(ordered).sd * len(ordered) ** (-1 / 3)
    return (ordered.item(-1) - ordered.item(0)) / width if width > 0 else 1


def _freedman_diaconis(ordered: Floats) -> float:
    """Five digits are kept, so that rounding noise is not taken for spread."""
    rounded = signif_to(ordered, 5)
    spread = 2 * iqr_of(rounded)
    for tail in (2.0**-power for power in range(3, 10)):
        between = quantile_of(rounded, 1 - tail) - quantile_of(rounded, tail)
        spread = spread or between / (1 - 2 * tail)
    spread = spread or 3.5 * moments_of(rounded).sd
    span = rounded.item(-1) - rounded.item(0)
    return span / spread * len(rounded) ** (1 / 3) if spread > 0 else 1


_RULES = {"sturges": sturges, "scott": _scott}
_RULES |= dict.fromkeys(["fd", "freedman-diaconis"], _freedman_diaconis)
