"""Frequency distributions as textbooks lay them out."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Floats, Integers, as_factor, as_series, kind_of
from statmine._core.errors import InputError
from statmine._core.interval_labels import are_ascending_intervals
from statmine._core.options import check_integer, check_number
from statmine._core.printing import frame_text
from statmine._core.result import Result, frozen
from statmine._model.intervals import MOST_CLASSES
from statmine._model.rounding import round_to
from statmine.descriptive._binned import Binned
from statmine.descriptive._histogram import sturges
from statmine.descriptive._input import numbers, sorted_finite
from statmine.descriptive._left_out import left_out, sample_text
from statmine.descriptive._pareto import cumulative_bars, pareto
from statmine.descriptive._pretty import check_span, pretty_width
from statmine.descriptive._statistics import weighted_mean

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_DECIMALS = 8
_FIRST_LOOK = 100
_SHARES = {"relative": 4, "cumulative_relative": 4}  # the decimals printed


@frozen
class FrequencyTable(Binned):
    """`breaks` are the class boundaries, half a `unit` of measurement outside the class limits."""

    lower_limits: Floats
    upper_limits: Floats
    unit: float

    @property
    def mean(self) -> float:
        """The grouped mean, which takes each value to be its class's midpoint."""
        return weighted_mean(self.mids, self.counts)

    def to_frame(self) -> pd.DataFrame:
        limits = zip(self.lower_limits, self.upper_limits, strict=True)
        labels = [f"{a:.12g} – {'' if self.unit else '<'}{b:.12g}" for a, b in limits]
        columns = {
            "lower_limit": self.lower_limits,
            "upper_limit": self.upper_limits,
            "lower_boundary": self.breaks[:-1],
            "upper_boundary": self.breaks[1:],
            "midpoint": self.mids,
        }
        return pd.DataFrame(columns | _frequencies(self.counts), pd.Index(labels, name="class"))

    def _text(self) -> str:
        shown = self.to_frame().loc[:, "midpoint":]
        return f"Frequencies of {self._sample()}\n{frame_text(shown.round(_SHARES), 12)}"


@frozen
class LevelTable(Result):
    """How often each level occurs, in the order of the levels."""

    counts: pd.Series
    missing: int
    ordered: bool

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(_frequencies(self.counts.to_numpy()), self.counts.index)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Bars under their running total: in the scale's order, or else as a Pareto chart."""
        if not self.ordered:
            return pareto(self.counts, ax)
        return cumulative_bars(self.counts.index, self.counts.to_numpy(float), ax)

    def _text(self) -> str:
        sample = sample_text(int(self.counts.sum()), self.missing)
        return f"Frequencies of {sample}\n{frame_text(self.to_frame().round(_SHARES))}"


def _frequencies(counts: Integers) -> dict[str, Any]:
    totals, n = np.cumsum(counts), max(counts.sum(), 1)
    return {
        "frequency": counts,
        "relative": counts / n,
        "cumulative": totals,
        "cumulative_relative": totals / n,
    }


def frequency_table(
    x: Column,
    *,
    classes: int | None = None,
    width: float | None = None,
    start: float | None = None,
    unit: float | None = None,
) -> FrequencyTable | LevelTable:
    """Plain, relative and cumulative frequencies: by class for numbers, and by level otherwise.

    Parameters
    ----------
    x
        A column. The other arguments are for numbers.
    classes, width
        The number of classes, or their width. By default it is the round one that `hist` would use.
    start
        The first lower limit.
    unit
        The precision of measurement, and so the gap between one class's upper limit and the next
        lower limit. By default it is the last decimal place in use, or 0 for unrounded data, whose
        classes then exclude their upper limit.

    Examples
    --------
    >>> frequency_table([0, 35, 112, 130, 199, 265], width=100)
    Frequencies of 6 values
    class     midpoint frequency relative cumulative cumulative_relative
    0 – 99        49.5         2   0.3333          2              0.3333
    100 – 199    149.5         3   0.5000          5              0.8333
    200 – 299    249.5         1   0.1667          6              1.0000
    """
    column = as_series(x, "`x`")
    if kind_of(column) != "numeric" and classes is width is start is unit is None:
        factor = as_factor(column, "`x`")
        counts = factor.counts()
        missing = len(column) - int(counts.sum())
        in_order = factor.ordered or _is_scale(factor.levels)
        return LevelTable(pd.Series(counts, factor.levels.rename(column.name)), missing, in_order)
    values = numbers(column)
    ordered = sorted_finite(values)
    limits, unit = _lower_limits(ordered, classes, width, start, unit)
    breaks, upper = _tidied(limits - unit / 2, unit / 2), _tidied(limits[1:] - unit, unit)
    counts = np.diff(np.searchsorted(ordered, breaks))
    return FrequencyTable(
        breaks, counts, column.name, *left_out(values, ordered), limits[:-1], upper, unit
    )


def _is_scale(levels: pd.Index) -> bool:
    """Numbers, dates and ascending intervals have an order without being told."""
    return (
        levels.dtype.kind in "iufMm"
        or levels.inferred_type in {"date", "period", "interval"}
        or are_ascending_intervals(levels)
    )


def _lower_limits(
    ordered: Floats,
    classes: int | None,
    width: float | None,
    start: float | None,
    unit: float | None,
) -> tuple[Floats, float]:
    """Those of each class and of the one after the last, and the unit."""
    low, high = ordered.item(0), ordered.item(-1)
    check_span(low, high)
    if classes is not None and width is not None:
        raise InputError("Give `classes` or `width`, not both: each fixes the other.")
    width = None if width is None else check_number(width, "width", 0, strict=True)
    start = None if start is None else check_number(start, "start", high=low)
    if unit is None:
        unit = _unit(np.append([given for given in (width, start) if given], ordered))
    unit = check_number(unit, "unit", 0, width or math.inf)
    if classes is not None:
        classes, start = (
            check_integer(classes, "classes", 1, MOST_CLASSES),
            low if start is None else start,
        )
        # The least round width that leaves the largest value inside the last class.
        step = unit or pretty_width(start, high, 100 * classes)
        width = (math.floor((high - start + unit / 2) / classes / step + 1e-9) + 1) * step
    else:
        width = width or max(pretty_width(low, high, math.ceil(sturges(ordered))), unit)
        if (high - (low if start is None else start)) / width >= MOST_CLASSES:
            raise InputError(f"`width` gives over {MOST_CLASSES:,} classes. Use a larger one.")
    if max(-low, high) > 1e14 * width:
        raise InputError("The classes are too narrow for values this large. Subtract a constant.")
    origin = math.floor(low / width) * width if start is None else start
    # A spare class at each end allows for rounding; those not needed are dropped.
    steps = np.arange(-1, (classes or math.floor((high - origin) / width) + 1) + 2)
    limits = _tidied(origin + width * steps, width)
    first, last = np.searchsorted(limits - unit / 2, [low, high], "right")
    if start is not None:
        first, limits[1] = 2, start
    return limits[first - 1 : max(last + 1, first + (classes or 0))], unit


def _unit(values: Floats) -> float:
    for decimals in range(_MOST_DECIMALS + 1):
        parts = values[:_FIRST_LOOK], values
        if all(_has_decimals(part, decimals) for part in parts):
            return 10.0**-decimals if np.abs(values).max() < 10.0 ** (13 - decimals) else 0.0
    return 0.0


def _has_decimals(values: Floats, decimals: int) -> bool:
    with np.errstate(over="ignore"):
        return bool((np.abs(np.round(values, decimals) - values) <= 1e-14 * np.abs(values)).all())


def _tidied(values: Floats, step: float) -> Floats:
    """Without the noise of binary arithmetic, so that three steps of 0.1 are 0.3."""
    return round_to(values, 10 - math.floor(math.log10(step))) if step else values
