"""R's box plot, whose box runs between Tukey's hinges and not between quartiles."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Floats, Table, as_series, is_numeric
from statmine._core.errors import InputError
from statmine._core.options import check_flags, check_number
from statmine._core.plotting import axes_or_new, literal
from statmine._core.printing import format_numbers, named_text
from statmine._core.result import Result, frozen
from statmine._core.shapes import is_table, listed_columns
from statmine.descriptive._groups import split_rows
from statmine.descriptive._input import numbers, scored_frame, sort_present
from statmine.descriptive._left_out import sample_text
from statmine.descriptive._order import fivenum_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PARTS = ["lower_whisker", "lower_hinge", "median", "upper_hinge", "upper_whisker"]


@frozen
class BoxplotStats(Result):
    """The whiskers, hinges and median (`stats`), the notch (`conf`) and the outliers (`out`)."""

    stats: Floats
    n: int
    conf: Floats
    out: Floats
    missing: int

    def to_frame(self) -> pd.DataFrame:
        row = dict(zip([*_PARTS, "conf_low", "conf_high"], [*self.stats, *self.conf], strict=True))
        return pd.DataFrame([row | {"n_obs": self.n, "n_outliers": len(self.out)}])

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        return _draw([self], [""], False, ax)

    def _text(self) -> str:
        heading = f"Box plot of {sample_text(self.n, self.missing)}; outliers: {len(self.out):,}"
        return f"{heading}\n{named_text(format_numbers(self.stats), _PARTS)}"


def boxplot_stats(x: Column, *, coef: float = 1.5) -> BoxplotStats:
    """R's ``boxplot.stats``. Whiskers reach the last values within `coef` box lengths of the box.

    Parameters
    ----------
    x
        Numbers. Missing values are left out and counted.
    coef
        The whiskers' reach, in box lengths. With 0 they reach the extremes.

    Examples
    --------
    >>> box = boxplot_stats([1, 2, 3, 4, 5, 19.5])
    >>> box.stats.tolist(), box.out.tolist()
    ([1.0, 2.0, 3.5, 5.0, 5.0], [19.5])
    """
    values, coef = numbers(x), check_number(coef, "coef", 0)
    ordered = sort_present(values)
    stats = fivenum_of(ordered)
    length, out = stats[3] - stats[1], values[:0]
    if coef and not math.isnan(length):
        low, high = stats[1] - coef * length, stats[3] + coef * length
        out = values[(values < low) | (values > high)]
        if len(out):
            stats[0], stats[4] = ordered[(out < low).sum()], ordered[-1 - (out > high).sum()]
    notch = 1.58 * length / math.sqrt(max(len(ordered), 1))
    conf = np.array([stats[2] - notch, stats[2] + notch])
    return BoxplotStats(np.array(stats), len(ordered), conf, out, len(values) - len(ordered))


def boxplot(
    data: Table | Column,
    ax: "Axes | None" = None,
    *,
    by: Any = None,
    coef: float = 1.5,
    notch: bool = False,
) -> "Axes":
    """R's ``boxplot``: a box for each numeric column, or for each group of `by` (see `describe`).

    Parameters
    ----------
    data
        A table, a column, or a list or dictionary of samples, which may differ in length.
    ax
        The axes to draw on; by default new ones.
    by
        Groups, as in `describe`.
    coef
        As in `boxplot_stats`.
    notch
        Whether to draw an interval around each median.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> iris = load("iris")
    >>> ax = boxplot(iris["Sepal.Width"], by=iris["Species"])
    """
    check_flags(notch=notch)
    frame = scored_frame(_samples(data), "`data`")
    groups: list[tuple[Any, Any]] = [((), slice(None))]
    if by is not None:
        frame, levels, rows = split_rows(frame, by)
        groups = list(zip(levels, rows, strict=True))
    columns = {name: numbers(column) for name, column in frame.items() if is_numeric(column)}
    if not columns or not groups:
        raise InputError("`data` has no numbers to draw. Give a numeric column.")
    named = is_table(data) or getattr(data, "name", None) is not None
    boxes, labels = [], []
    for name, values in columns.items():
        for group, positions in groups:
            boxes.append(boxplot_stats(values[positions], coef=coef))
            labels.append("\n".join(map(literal, [name, *group] if len(columns) > 1 else group)))
    ax = _draw(boxes, labels, notch, ax)
    if len(columns) == 1 and named:
        ax.set_ylabel(literal(*columns))
    return ax


def _samples(data: Any) -> Any:
    """Samples of unequal lengths cannot be the rows of a table, so each is a column."""
    named = dict(enumerate(data)) if isinstance(data, list | tuple) else data
    is_ragged = (
        isinstance(named, dict)
        and all(map(pd.api.types.is_list_like, named.values()))
        and len(set(map(len, named.values()))) > 1
    )
    if not is_ragged or listed_columns(data) is not data:
        return listed_columns(data)
    samples = {
        name: as_series(x, "Each sample").reset_index(drop=True) for name, x in named.items()
    }
    return pd.DataFrame(samples)


def _draw(boxes: list[BoxplotStats], labels: list[str], notch: bool, ax: "Axes | None") -> "Axes":
    keys = "whislo", "q1", "med", "q3", "whishi", "cilo", "cihi"
    drawn = [
        dict(zip(keys, [*box.stats, *box.conf], strict=True), fliers=box.out, label=label)
        for box, label in zip(boxes, labels, strict=True)
    ]
    ax = axes_or_new(ax)
    ax.bxp(
        drawn,
        widths=0.7,
        shownotches=notch,
        patch_artist=True,
        boxprops={"facecolor": "lightgray"},
        medianprops={"color": "black", "linewidth": 2.5, "solid_capstyle": "butt"},
        whiskerprops={"linestyle": "--"},
    )
    return ax
