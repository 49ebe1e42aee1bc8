"""An index against the size of the sample: the sizes, the table and the result."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Floats
from statmine._core.errors import InputError
from statmine._core.options import check_flags, check_integer
from statmine._core.printing import frame_text
from statmine._core.result import Result, frozen
from statmine.abundance import _plot
from statmine.abundance._samples import Samples, as_counts

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@frozen
class Curve(Result):
    """An index against the size of the sample, with a row of `table` for each site and size."""

    label: str
    table: pd.DataFrame

    def to_frame(self) -> pd.DataFrame:
        return self.table.copy()

    def plot(self, ax: "Axes | None" = None, *, label: bool = True) -> "Axes":
        """A line for each site, dashed beyond the size of its sample, and named if `label`."""
        check_flags(label=label)
        return _plot.curves(ax, self.table, self.label, label)

    def _text(self) -> str:
        return f"{self.label} by sample size\n{frame_text(self.table)}"


def check_sizes(sample: int | Column) -> Floats:
    if not np.ndim(sample):
        return np.array([check_integer(sample, "sample", 1)], np.float64)
    sizes = as_counts(sample, "`sample`")
    if not len(sizes) or not sizes.all():
        raise InputError("`sample` needs one or more sizes, each at least 1.")
    return sizes


def size_axis(sample: int | Column, sizes: Floats) -> pd.Index | None:
    return pd.Index(sizes.astype(int), name="sample") if np.ndim(sample) else None


def tidy(samples: Samples, grid: Floats, **columns: Floats) -> pd.DataFrame:
    """Sites × sizes matrices as a row for each site and size."""
    samples.warn_if_empty()
    totals = samples.tally.individuals[:, None]
    table = {
        "site": samples.labels.repeat(grid.shape[1]),
        "sample": grid.astype(int).ravel(),
    }
    table |= {
        name: np.where(totals > 0, values, np.nan).ravel() for name, values in columns.items()
    }
    return pd.DataFrame(table | {"extrapolated": (grid > totals).ravel()})
