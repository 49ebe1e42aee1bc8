"""A forecast, with its interval and its recurrence."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from statmine._core.errors import InputError
from statmine._core.printing import frame_text
from statmine._core.result import Result, frozen
from statmine.ssa import _plot

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@frozen
class Forecast(Result):
    """`mean`, `lower` and `upper` are Series, or DataFrames with a column for each channel.

    The bounds are None unless a `level` was asked for, and so is `bootstrap_mean`, the point
    forecast of Rssa's bforecast. `coefficients` is the recurrence by lag, and None for a row
    forecast, which mixes the channels. `observed` is the series that is continued.
    """

    mean: Any
    lower: Any
    upper: Any
    level: float | None
    interval: str
    method: str
    coefficients: pd.Series | None
    observed: Any
    bootstrap_mean: Any = None

    def to_frame(self) -> pd.DataFrame:
        """A row for each time, or for each channel and time."""
        columns = {"estimate": self.mean}
        if self.level is not None:
            columns |= {"conf_low": self.lower, "conf_high": self.upper}
        if isinstance(self.mean, pd.Series):
            return pd.DataFrame(columns)
        channels = self.mean.columns.to_flat_index()
        rows = pd.MultiIndex.from_product(
            [channels, self.mean.index], names=["channel", self.mean.index.name]
        )
        return pd.DataFrame({k: part.to_numpy().T.ravel() for k, part in columns.items()}, rows)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The end of the series, then the forecast with its band."""
        return _plot.forecast(self.observed, self.mean, self.lower, self.upper, self._title(), ax)

    def plot_coefficients(self, ax: "Axes | None" = None) -> "Axes":
        """The recurrence's coefficients against their lags."""
        if self.coefficients is None:
            raise InputError("A row forecast has no single recurrence. Use `direction='column'`.")
        return _plot.coefficients(self.coefficients, ax)

    def _title(self) -> str:
        title = f"{self.method.capitalize()} SSA forecast"
        if self.level is None:
            return title
        return f"{title} with {100 * self.level:g}% bootstrap {self.interval} interval"

    def _text(self) -> str:
        return f"{self._title()}\n\n{frame_text(self.to_frame())}"
