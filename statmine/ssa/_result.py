"""A decomposed series, and all that follows from it."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from statmine._core.blas import serial_blas
from statmine._core.columns import Floats, Integers
from statmine._core.errors import InputError
from statmine._core.options import check_choice, check_integer, check_number, check_optional_flags
from statmine._core.printing import format_numbers, matrix_text
from statmine._core.result import Result, frozen
from statmine.ssa import _grouping, _plot
from statmine.ssa._bootstrap import Bootstrap, Refit
from statmine.ssa._forecast import Forecast
from statmine.ssa._grouping import Bins, Components, Groups
from statmine.ssa._recurrence import Continuation, Subspace
from statmine.ssa._roots import Roots
from statmine.ssa._series import TimeSeries
from statmine.ssa._trajectory import Trajectory

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from statmine.rng import Seed

_LINKAGES = ("complete", "single", "average")
_LONGEST_POLYNOMIAL = 2000
_MOST_PRINTED = 10
_USUAL_PANELS = 10


@frozen
class SSA(Result):
    """The components of a series, numbered from 0 by decreasing singular value.

    `sigma` holds the singular values, and `contributions` their squares as shares of the whole
    trajectory matrix's sum of squares. Wherever a method takes `components`, that is a number, a
    slice or several numbers: ``range(13)`` is Rssa's ``list(1:13)``.
    """

    window: int
    kind: str
    sigma: pd.Series
    contributions: pd.Series
    _series: TimeSeries
    _vectors: Floats
    _at_rank: bool  # whether the series has no further components

    @property
    def n_components(self) -> int:
        return len(self.sigma)

    @property
    def n_obs(self) -> int:
        return len(self._series.index)

    @property
    def basis(self) -> pd.DataFrame:
        """The Karhunen-Loève basis: orthonormal left vectors, by position in the window."""
        positions = pd.RangeIndex(self.window, name="position")
        return pd.DataFrame(self._vectors.T, positions, self.sigma.index, copy=True)

    def principal_components(self, components: Components | None = None) -> pd.DataFrame:
        """Each window's coordinates in the `basis`, labelled by the time at which it starts.

        A column's length is its singular value; divide by `sigma` for the factor vectors.
        """
        chosen, matrix = self._positions(components), self._matrix()
        rows = self._series.index[: matrix.width]
        if self._series.channels is not None:
            levels = [self._series.channels.to_flat_index(), rows.to_flat_index()]
            rows = pd.MultiIndex.from_product(levels, names=["channel", rows.name])
        projections = matrix.project(self._vectors[chosen]).reshape(len(chosen), -1)
        return pd.DataFrame(projections.T, rows, self.sigma.index[chosen], copy=False)

    def reconstruct(self, components: Components | Groups | None = None) -> Any:
        """The part of the series that `components` span, labelled like the input.

        A dict or a list of groups gives a column for each group, or for each group and channel.

        >>> from statmine.datasets import load
        >>> from statmine.ssa import ssa
        >>> ssa(load("co2"), 120).reconstruct({"trend": [0, 3], "year": [1, 2]}).head(2).round(3)
                   trend   year
        time
        1959-01  315.716 -0.323
        1959-02  315.722  1.019
        """
        matrix, groups = self._matrix(), _grouping.named_groups(components)

        def part(group: Any) -> Any:
            return self._series.labelled(matrix.reconstruct(self._chosen(group)))

        if groups is None:
            return part(components)
        return pd.concat({name: part(group) for name, group in groups.items()}, axis=1)

    def residuals(self, components: Components | Groups | None = None) -> Any:
        """The series less its reconstruction from `components`, or from all the groups together."""
        if groups := _grouping.named_groups(components):
            components = np.concatenate([self._positions(group) for group in groups.values()])
        signal = self._matrix().reconstruct(self._chosen(components))
        return self._series.labelled(self._series.values - signal)

    def wcor(self, components: Components | Groups | None = None) -> pd.DataFrame:
        """The w-correlations between single `components`, or between groups.

        Each is the cosine between two reconstructions, with each time weighted by how often it
        appears in the trajectory matrix. Values near 0 mean that the two are well separated.
        """
        matrix = self._matrix()
        if groups := _grouping.named_groups(components):
            labels = pd.Index(list(groups))
            parts: Any = (matrix.reconstruct(self._chosen(group)) for group in groups.values())
        else:
            chosen = self._positions(components)
            labels, parts = self.sigma.index[chosen], matrix.elementary(self._vectors[chosen])
        cosines = _grouping.weighted_cosines(parts, len(labels), matrix.values, matrix.weights)
        return pd.DataFrame(cosines, labels, labels)

    def group_by_wcor(
        self,
        components: Components | None = None,
        *,
        nclust: int | None = None,
        method: str = "complete",
    ) -> dict[Hashable, list[int]]:
        """Cluster the components by w-correlation into `nclust` groups, by default half as many.

        `method` is the linkage. The result suits `reconstruct` and `wcor`.
        """
        chosen = self._positions(components)
        count = max(len(chosen) // 2, 1) if nclust is None else nclust
        count = check_integer(count, "nclust", 1, len(chosen))
        check_choice(method, "method", _LINKAGES)
        clusters = _grouping.cluster(self.wcor(chosen).to_numpy(), count, method)
        return {f"F{number + 1}": chosen[clusters == number].tolist() for number in range(count)}

    def frequency_shares(
        self, components: Components | None = None, *, freq_bins: Bins = 2
    ) -> pd.DataFrame:
        """The share of each component's periodogram that lies in each band of frequencies.

        `freq_bins` is a number of equal bands from 0 to 0.5 cycles a step, a list of the bands'
        upper ends, or a dict of named (low, high) pairs.
        """
        chosen, bands = self._positions(components), _grouping.as_bands(freq_bins)
        parts = self._matrix().elementary(self._vectors[chosen])
        shares = [_grouping.band_shares(part, bands.values()) for part in parts]
        return pd.DataFrame(shares, self.sigma.index[chosen], list(bands))

    def group_by_frequency(
        self, components: Components | None = None, *, freq_bins: Bins = 2, threshold: float = 0.0
    ) -> dict[Hashable, list[int]]:
        """Put each component in the band that holds most of it (see `frequency_shares`).

        With a `threshold`, each band takes the components that have at least that share in it.
        Empty groups are left out.
        """
        threshold = check_number(threshold, "threshold", 0, 1)
        shares = self.frequency_shares(components, freq_bins=freq_bins)
        values = shares.to_numpy()
        best = values.argmax(axis=1)[:, None] == np.arange(values.shape[1])
        members = values >= threshold if threshold else best
        return {
            band: shares.index[inside].tolist()
            for band, inside in zip(shares.columns, members.T, strict=True)
            if inside.any()
        }

    def lrr(self, components: Components) -> pd.Series:
        """The linear recurrence that `components` obey, by lag: 1 multiplies the latest value."""
        coefficients = self._subspace(components).coefficients()[::-1]
        return pd.Series(
            coefficients, pd.RangeIndex(1, self.window, name="lag"), name="coefficient"
        )

    def verticality(self, components: Components) -> float:
        """The sum of squares of the vectors' last entries. At 1 there is no recurrence."""
        return float(np.sum(self._vectors[self._positions(components), -1] ** 2))

    def roots(self, components: Components) -> Roots:
        """All ``window - 1`` roots of the recurrence; `esprit` gives the signal's alone."""
        if self.window > _LONGEST_POLYNOMIAL:
            raise InputError(
                f"All roots are found only for windows up to {_LONGEST_POLYNOMIAL:,}, and this one "
                f"is {self.window:,}. Use `esprit` for the signal's roots."
            )
        return Roots.of(np.roots(np.append(1, -self.lrr(components))))

    def esprit(
        self,
        components: Components,
        *,
        solve_method: str = "ls",
        normalize_roots: bool | None = None,
    ) -> Roots:
        """The periods and growth rates in `components`, from the eigenvalues of their shift matrix.

        `solve_method` is least squares ("ls") or total least squares ("tls"). `normalize_roots`
        puts the roots on the unit circle, which is the default for Toeplitz SSA.

        >>> from statmine.datasets import load
        >>> from statmine.ssa import ssa
        >>> ssa(load("co2"), 120).esprit(range(6)).periods.round(3)
        array([ 11.995, -11.995,   6.   ,  -6.   ,     inf,     inf])
        """
        check_optional_flags(normalize_roots=normalize_roots)
        check_choice(solve_method, "solve_method", ("ls", "tls"))
        normalize = self.kind == "toeplitz" if normalize_roots is None else normalize_roots
        shift = self._subspace(components).shift(solve_method)
        return Roots.of(np.linalg.eigvals(shift), normalize=normalize)

    def forecast(
        self,
        steps: int,
        components: Components,
        *,
        method: str = "recurrent",
        level: float | None = None,
        interval: str = "prediction",
        replicates: int = 100,
        seed: "Seed" = None,
        base: str = "reconstructed",
        direction: str | None = None,
    ) -> Forecast:
        """Continue the signal in `components` for `steps`, as Rssa's rforecast and vforecast do.

        `method` is "recurrent", which applies `lrr` to the `base` series ("reconstructed" or
        "original"), or "vector", which continues whole windows. For several channels, `direction`
        is "row" (the default), which uses the right vectors, or "column", the left ones.

        A `level` such as 0.95 adds bounds from `replicates` refits to the signal plus resampled
        residuals, as in Rssa's bforecast. `interval` is "prediction", for future values, or
        "confidence", for the signal. Both take the residuals to be independent noise.

        >>> from statmine.datasets import load
        >>> from statmine.ssa import ssa
        >>> ssa(load("AirPassengers"), 36).forecast(2, range(13)).mean.round(4)
        time
        1961-01    460.6431
        1961-02    416.8169
        Freq: M, Name: AirPassengers, dtype: float64
        """
        series, chosen = self._series, self._positions(components)
        continuation = Continuation.checked(steps, method, direction, base, len(series.values))
        future = series.future(continuation.steps)
        bootstrap = None if level is None else Bootstrap.checked(level, interval, replicates, seed)
        matrix, vectors = self._matrix(), self._vectors[chosen]

        def labelled(path: Floats) -> Any:
            return series.labelled(_finite(path), future)

        with serial_blas():
            mean = labelled(continuation(matrix, vectors))
            average = lower = upper = None
            if bootstrap is not None:
                refit = Refit(self.window, self.kind, chosen, continuation)
                paths = bootstrap.summarise(refit, series.values, matrix.reconstruct(vectors))
                average, lower, upper = map(labelled, paths)
        coefficients = self.lrr(chosen) if continuation.direction == "column" else None
        observed = series.labelled(series.values.copy())
        return Forecast(
            mean, lower, upper, level, interval, method, coefficients, observed, average
        )

    def to_frame(self) -> pd.DataFrame:
        """A row for each component."""
        shares = self.contributions
        return pd.DataFrame(
            {"sigma": self.sigma, "contribution": shares, "cumulative": shares.cumsum()}
        )

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The singular values on a log scale. A cycle shows as two that are nearly equal."""
        return _plot.singular_values(self.sigma, ax)

    def plot_vectors(
        self, components: Components | None = None, ax: "Axes | None" = None
    ) -> "Axes":
        """A panel for each vector of the `basis`, by default the first ten."""
        chosen = self._positions(self._or_first(components))
        return _plot.vectors(self._vectors[chosen], self.contributions.iloc[chosen], ax)

    def plot_paired(self, components: Components | None = None, ax: "Axes | None" = None) -> "Axes":
        """Each vector against the next. A cycle of period p draws a polygon with p corners."""
        chosen = self._positions(self._or_first(components))
        if len(chosen) < 2:
            raise InputError("A paired plot needs at least two `components`.")
        return _plot.paired(self._vectors[chosen], chosen, ax)

    def plot_wcor(
        self, components: Components | Groups | None = None, ax: "Axes | None" = None
    ) -> "Axes":
        """The absolute w-correlations, from white for 0 to black for 1."""
        return _plot.correlations(self.wcor(components), ax)

    def plot_components(
        self, components: Components | Groups | None = None, ax: "Axes | None" = None
    ) -> "Axes":
        """A panel for the reconstruction of each component or group, and one for the residuals."""
        groups = _grouping.named_groups(components) or {
            position: position for position in self._positions(self._or_first(components))
        }
        parts = [(name, self.reconstruct(group)) for name, group in groups.items()]
        return _plot.components([*parts, ("residuals", self.residuals(groups))], ax)

    def _text(self) -> str:
        channels = len(self._series.values)
        title = "Multichannel" if channels > 1 else self.kind.capitalize()
        size = f"{channels} series of {self.n_obs:,}" if channels > 1 else f"{self.n_obs:,}"
        table = self.to_frame().head(_MOST_PRINTED)
        shares = [[f"{share:.3%}" for share in table[name]] for name in table.columns[1:]]
        lines = [
            f"{title} SSA of {size} values: window {self.window:,}, {self.n_components} components",
            "",
            matrix_text([format_numbers(table["sigma"]), *shares], table.index, table.columns),
        ]
        if self.n_components > len(table):
            lines.append(f"... and {self.n_components - len(table)} more")
        return "\n".join(lines)

    def _matrix(self) -> Trajectory:
        return Trajectory(self._series.values, self.window)

    def _positions(self, components: Any) -> Integers:
        return _grouping.as_positions(components, self.n_components, self._at_rank)

    def _chosen(self, components: Any) -> Floats:
        return self._vectors[self._positions(components)]

    def _subspace(self, components: Components) -> Subspace:
        return Subspace(self._chosen(components)[:, None])

    def _or_first(self, components: Any) -> Any:
        return range(min(self.n_components, _USUAL_PANELS)) if components is None else components


def _finite(forecast: Floats) -> Floats:
    if not np.isfinite(forecast).all():
        raise InputError(
            "The forecast grows past the largest number. Ask for fewer `steps`, or leave out the "
            "components whose roots lie outside the unit circle (see `esprit`)."
        )
    return forecast
