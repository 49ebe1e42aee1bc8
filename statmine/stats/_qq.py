"""The normal quantile-quantile plot."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from statmine._core.columns import Column, as_series
from statmine._core.errors import InputError
from statmine._core.options import check_flags, check_number
from statmine._core.plotting import axes_or_new
from statmine._core.printing import format_number
from statmine._core.result import Result, frozen
from statmine.stats._htest import missing_note
from statmine.stats._samples import finite_numbers

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MARKS_ACROSS = 4000


@frozen
class NormalQQ(Result):
    """`y` is the sample and `x` its normal quantiles. `intercept` and `slope` are ``qqline``'s."""

    x: pd.Series
    y: pd.Series
    intercept: float
    slope: float
    n_obs: int
    n_missing: int

    def to_frame(self) -> pd.DataFrame:
        """A row for each value, in the order given."""
        return pd.DataFrame({"theoretical": self.x, "sample": self.y}, copy=True)

    def plot(self, ax: "Axes | None" = None, *, line: bool = True) -> "Axes":
        """The points, and with `line` R's ``qqline``."""
        check_flags(line=line)
        points = np.sort([self.x.to_numpy(), self.y.to_numpy()])[:, : self.n_obs]
        # Marks that are far less than a pixel apart are drawn once.
        offsets = points - points[:, :1]
        spots = np.round(_MARKS_ACROSS * (offsets / offsets[:, -1:].clip(1e-300)))
        x, y = points[:, np.diff(spots, prepend=np.nan).any(axis=0)]
        ax = axes_or_new(ax, (5, 5))
        ax.plot(x, y, "o", markersize=4, markerfacecolor="none")
        if line:
            ax.axline((0, self.intercept), slope=self.slope, color="0.3", linewidth=1)
        ax.set(title="Normal Q-Q Plot", xlabel="Theoretical Quantiles", ylabel="Sample Quantiles")
        return ax

    def _notes(self) -> list[str]:
        return missing_note(self.n_missing)

    def _heading(self) -> str:
        line = f"intercept {format_number(self.intercept)}, slope {format_number(self.slope)}"
        return f"Normal quantiles of {self.n_obs:,} values; the line has {line}"

    def _display(self) -> list[str | pd.DataFrame]:
        return [self._heading(), self.to_frame()]

    def _text(self) -> str:
        return "\n".join([self._heading(), *self._notes()])


def qqnorm(y: Column, *, probs: tuple[float, float] = (0.25, 0.75)) -> NormalQQ:
    """R's ``qqnorm`` with ``qqline``. Draw it with `.plot()`.

    Parameters
    ----------
    y
        The sample. A missing value keeps its row, and has no quantile.
    probs
        The line passes through the quantiles at these two probabilities.

    Examples
    --------
    >>> qqnorm([3.1, 0.4, 1.7]).x.round(4).tolist()
    [0.8694, -0.8694, 0.0]
    """
    from scipy.special import ndtri

    ends = [check_number(p, "probs", 0, 1, strict=True) for p in np.ravel(probs).tolist()]
    if len(set(ends)) != 2 or len(ends) != 2:
        raise InputError(f"`probs` is {probs!r}; it must be two different probabilities.")
    column = as_series(y, "`y`")
    values = finite_numbers(column, "`y`")
    if not (n := int(np.count_nonzero(~np.isnan(values)))):
        raise InputError("`y` has no values that are not missing.")
    ordered, offset = np.sort(values)[:n], 3 / 8 if n <= 10 else 1 / 2
    # Ties take their quantiles in the order of their rows. Without any, the quicker sort will do.
    order = np.argsort(values, stable=bool((ordered[1:] == ordered[:-1]).any()))[:n]
    quantiles = np.full(len(values), np.nan)
    quantiles[order] = ndtri((np.arange(1, n + 1) - offset) / (n + 1 - 2 * offset))
    (x0, x1), (y0, y1) = ndtri(ends).tolist(), np.quantile(ordered, ends).tolist()
    slope = (y1 - y0) / (x1 - x0)
    x, sample = (pd.Series(side, column.index, copy=True) for side in (quantiles, values))
    return NormalQQ(x, sample, y0 - slope * x0, slope, n, len(values) - n)
