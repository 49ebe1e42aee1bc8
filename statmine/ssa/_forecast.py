"""A forecast, with its interval and its recurrence."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeAlias

import pandas as pd

from statmine._core.columns import Floats
from statmine._core.errors import InputError, listing
from statmine._core.options import as_list, check_number
from statmine._core.printing import frame_text
from statmine._core.result import Result, frozen
from statmine.ssa import _plot
from statmine.ssa._series import Labelled, TimeSeries

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Level: TypeAlias = float | Sequence[float] | None


def check_levels(level: Level) -> list[float]:
    if level is None:
        return []
    levels = [check_number(each, "level", 0, 1, strict=True) for each in as_list(level)]
    if not levels or len(set(levels)) < len(levels):
        raise InputError(f"`level` is {level!r}; give each of one or more levels once.")
    return levels


def labelled_bounds(
    series: TimeSeries, index: pd.Index, level: Level, bounds: Floats
) -> tuple[Labelled | None, Labelled | None, Level]:
    """`lower`, `upper` and `level` for a result, from (side, level, channel, step)."""
    if level is None:
        return None, None, None
    levels, sides = check_levels(level), [[series.labelled(b, index) for b in s] for s in bounds]
    if not pd.api.types.is_list_like(level):
        return sides[0][0], sides[1][0], levels[0]
    lower, upper = (pd.concat(side, axis=1, keys=levels, names=["level"]) for side in sides)
    return lower, upper, tuple(levels)


def bound_names(level: Level) -> list[tuple[str, str]]:
    """The columns of a tidy table that hold each level's bounds."""
    if not pd.api.types.is_list_like(level):
        return [] if level is None else [("conf_low", "conf_high")]
    return [(f"conf_low_{100 * each:g}", f"conf_high_{100 * each:g}") for each in as_list(level)]


@frozen
class Prediction(Result):
    """What every forecast holds. `observed` is the series that is continued."""

    mean: Labelled
    lower: Labelled | None
    upper: Labelled | None
    level: Level
    observed: Labelled

    @property
    def n_obs(self) -> int:
        """The number of times at which a value was observed."""
        return len(self.observed.dropna(how="all"))

    def to_frame(self) -> pd.DataFrame:
        """A row for each time, or for each channel and time."""
        mean = self.mean
        columns = {"estimate": mean}
        for names, band in zip(bound_names(self.level), self._bands(), strict=True):
            columns |= dict(zip(names, band, strict=True))
        if isinstance(mean, pd.Series):
            return pd.DataFrame(columns)
        levels = [mean.columns.to_flat_index(), mean.index]
        rows = pd.MultiIndex.from_product(levels, names=["channel", mean.index.name])
        table = pd.DataFrame({k: part.to_numpy().T.ravel() for k, part in columns.items()}, rows)
        return table.dropna(subset="estimate")

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The end of the series, then the forecast with its bands; a panel for each channel.

        Parameters
        ----------
        ax
            The axes to draw on; by default, a new figure's.
        """
        return _plot.forecast(self.observed, self.mean, self._bands(), self._title(), ax)

    def _bands(self) -> list[tuple[Labelled, Labelled]]:
        lower, upper = self.lower, self.upper
        if lower is None or upper is None:
            return []
        if isinstance(self.level, tuple):
            return [(lower[level], upper[level]) for level in self.level]
        return [(lower, upper)]

    def _levels_text(self) -> str:
        return listing([f"{100 * each:g}%" for each in as_list(self.level)], quote=False)

    def _title(self) -> str:
        return "Forecast"


@frozen
class Forecast(Prediction):
    """`mean`, `lower` and `upper` are Series, or DataFrames with a column for each channel.

    The bounds are None unless a `level` was asked for; for a list of levels, their columns are the
    levels. `bootstrap_mean`, the point forecast of Rssa's bforecast, is None unless the bootstrap
    ran. `coefficients` is the recurrence by lag, and None for a row forecast, which mixes the
    channels, and for a polynomial drift. `observed` is the series that is continued.
    """

    interval: str
    method: str
    coefficients: pd.Series | None
    bootstrap_mean: Labelled | None = None

    def plot_coefficients(self, ax: "Axes | None" = None) -> "Axes":
        """The recurrence's coefficients against their lags.

        Parameters
        ----------
        ax
            The axes to draw on; by default, a new figure's.
        """
        if self.coefficients is None:
            raise InputError(
                "This forecast has no single recurrence. "
                "Use `direction='column'`, and no `row_projector`."
            )
        return _plot.coefficients(self.coefficients, ax)

    def _title(self) -> str:
        title = f"{self.method.capitalize()} SSA forecast"
        if self.level is None:
            return title
        kind = "back-tested" if self.interval == "backtest" else f"bootstrap {self.interval}"
        return f"{title} with {self._levels_text()} {kind} interval"

    def _text(self) -> str:
        return f"{self._title()}\n\n{frame_text(self.to_frame())}"
