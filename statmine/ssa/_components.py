"""Reconstruct, group and draw the components of a series."""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from statmine._core.columns import Integers
from statmine._core.errors import InputError
from statmine._core.options import as_list, check_choice, check_integer, check_number
from statmine._core.result import Result, frozen
from statmine.ssa import _grouping, _plot
from statmine.ssa._decompose import Decomposition
from statmine.ssa._grouping import Bins, Components, Groups
from statmine.ssa._recipe import Recipe
from statmine.ssa._series import Labelled, TimeSeries
from statmine.ssa._signal import Signal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LINKAGES = {name: name for name in ("complete", "single", "average")}
_LINKAGES |= {"mcquitty": "weighted", "ward.D2": "ward"}  # R's names, and SciPy's
_USUAL_PANELS = 10


@frozen
class Decomposed(Result):
    """The part of `SSA` that needs no recurrence."""

    _series: TimeSeries
    _recipe: Recipe
    _parts: Decomposition
    _at_rank: bool  # whether the series has no further components

    @property
    def window(self) -> int:
        return self._recipe.window

    @property
    def kind(self) -> str:
        return self._recipe.kind

    @property
    def n_components(self) -> int:
        return len(self._parts.sigma)

    @property
    def n_special(self) -> int:
        """The number of components that the projectors gave."""
        return sum(self._recipe.projectors)

    @property
    def n_obs(self) -> int:
        """The number of times at which a value was observed."""
        return int((~np.isnan(self._series.values)).any(axis=0).sum())

    @property
    def sigma(self) -> pd.Series:
        return pd.Series(self._parts.sigma, self._numbers(), name="sigma", copy=True)

    @property
    def contributions(self) -> pd.Series:
        return pd.Series(self._parts.contributions, self._numbers(), name="contribution", copy=True)

    @property
    def basis(self) -> pd.DataFrame:
        """The Karhunen-Loève basis: the left vectors, by position in the window.

        They are orthonormal, but for those of a `row_projector` or of `iossa`.
        """
        positions = pd.RangeIndex(self.window, name="position")
        return pd.DataFrame(self._parts.vectors.T, positions, self._numbers(), copy=True)

    def principal_components(self, components: Components | None = None) -> pd.DataFrame:
        """Each window's coordinates in the `basis`, labelled by the time at which it starts.

        A column's length is its singular value; divide by `sigma` for the factor vectors.

        Parameters
        ----------
        components
            One group; by default, all the components.
        """
        chosen = self._positions(components)
        signal = self._signal(chosen)
        rows = self._series.index[: signal.matrix.width]
        if self._series.channels is not None:
            levels = [self._series.channels.to_flat_index(), rows.to_flat_index()]
            rows = pd.MultiIndex.from_product(levels, names=["channel", rows.name])
        projections = signal.principal_components().reshape(len(chosen), -1)
        table = pd.DataFrame(projections.T, rows, self._numbers()[chosen], copy=False)
        return table[signal.matrix.complete.ravel()] if signal.matrix.has_gaps else table

    def reconstruct(self, components: Components | Groups | None = None) -> Labelled:
        """The part of the series that `components` span, labelled like the input.

        Several groups give a column for each group, or for each group and channel.

        Parameters
        ----------
        components
            One group, or a list or a dict of groups; by default, all the components.

        Examples
        --------
        >>> from statmine.datasets import load
        >>> from statmine.ssa import ssa
        >>> ssa(load("co2"), 120).reconstruct({"trend": [0, 3], "year": [1, 2]}).head(2).round(3)
                   trend   year
        time
        1959-01  315.716 -0.323
        1959-02  315.722  1.019
        """
        if groups := _grouping.named_groups(components):
            parts = {name: self._reconstruction(group) for name, group in groups.items()}
            return pd.concat(parts, axis=1)
        return self._reconstruction(components)

    def residuals(self, components: Components | Groups | None = None) -> Labelled:
        """The series less its reconstruction from `components`, or from all the groups together.

        Parameters
        ----------
        components
            One group, or a list or a dict of groups; by default, all the components.
        """
        if groups := _grouping.named_groups(components):
            components = np.concatenate([self._positions(group) for group in groups.values()])
        return self._series.labelled(self._series.values - self._signal(components).reconstruct())

    def wcor(self, components: Components | Groups | None = None) -> pd.DataFrame:
        """The w-correlations between single `components`, or between groups.

        Each is the cosine between two reconstructions, with each time weighted by how often it
        appears in the trajectory matrix. Values near 0 mean that the two are well separated.

        Parameters
        ----------
        components
            One group, or a list or a dict of groups; by default, all the components.
        """
        matrix = self._signal(0).matrix
        if groups := _grouping.named_groups(components):
            labels = pd.Index(list(groups))
            parts: Any = (self._signal(group).reconstruct() for group in groups.values())
        else:
            chosen = self._positions(components)
            labels, parts = self._numbers()[chosen], self._signal(chosen).elementary()
        cosines = _grouping.weighted_cosines(parts, len(labels), matrix.values, matrix.weights)
        return pd.DataFrame(cosines, labels, labels)

    def group_by_wcor(
        self,
        components: Components | None = None,
        *,
        nclust: int | None = None,
        method: str = "complete",
    ) -> dict[Hashable, list[int]]:
        """Cluster the components by w-correlation. The result suits `reconstruct` and `wcor`.

        Parameters
        ----------
        components
            Those to be grouped; by default, all.
        nclust
            The number of groups; by default, half that of the components.
        method
            The linkage: "complete", "single", "average", "mcquitty" or "ward.D2".
        """
        chosen = self._positions(components)
        count = max(len(chosen) // 2, 1) if nclust is None else nclust
        count = check_integer(count, "nclust", 1, len(chosen))
        linkage = _LINKAGES[check_choice(method, "method", _LINKAGES)]
        clusters = _grouping.cluster(self.wcor(chosen).to_numpy(), count, linkage)
        return {f"F{number + 1}": chosen[clusters == number].tolist() for number in range(count)}

    def frequency_shares(
        self,
        components: Components | None = None,
        *,
        freq_bins: Bins = 2,
        base: str = "series",
        method: str = "constant",
    ) -> pd.DataFrame:
        """The share of each component's periodogram that lies in each band of frequencies.

        Parameters
        ----------
        components
            One group; by default, all the components.
        freq_bins
            A number of equal bands from 0 to 0.5 cycles a step, a list of the bands' upper ends,
            or a dict of named (low, high) pairs.
        base
            Whose periodogram: the reconstruction's ("series"), or the left ("eigen") or the right
            ("factor") vector's.
        method
            "constant" takes the ordinates as separate bars, and "linear" interpolates between them.
        """
        chosen, bands = self._positions(components), _grouping.as_bands(freq_bins)
        check_choice(base, "base", ("series", "eigen", "factor"))
        check_choice(method, "method", ("constant", "linear"))
        signal = self._signal(chosen)
        sides = {"eigen": "column", "factor": "row"}
        parts = signal.elementary() if base == "series" else signal.lagged(sides[base])[0]
        shares = [_grouping.band_shares(part, bands.values(), method) for part in parts]
        return pd.DataFrame(shares, self._numbers()[chosen], list(bands))

    def group_by_frequency(
        self,
        components: Components | None = None,
        *,
        freq_bins: Bins = 2,
        threshold: float | Sequence[float] = 0.0,
        base: str = "series",
        method: str = "constant",
    ) -> dict[Hashable, list[int]]:
        """Put each component in the band that holds most of it. Empty groups are left out.

        Parameters
        ----------
        components, freq_bins, base, method
            As in `frequency_shares`.
        threshold
            If above 0, each band takes instead the components with at least this share in it.
            A list gives each band its own.
        """
        least = np.array([check_number(each, "threshold", 0, 1) for each in as_list(threshold)])
        shares = self.frequency_shares(components, freq_bins=freq_bins, base=base, method=method)
        values = shares.to_numpy()
        if len(least) not in {1, values.shape[1]}:
            raise InputError(f"`threshold` has {len(least)} values for {values.shape[1]} bands.")
        best = values.argmax(axis=1)[:, None] == np.arange(values.shape[1])
        members = values >= least if least.any() else best
        return {
            band: shares.index[inside].tolist()
            for band, inside in zip(shares.columns, members.T, strict=True)
            if inside.any()
        }

    def to_frame(self) -> pd.DataFrame:
        """A row for each component."""
        shares = self.contributions
        return pd.DataFrame(
            {"sigma": self.sigma, "contribution": shares, "cumulative": shares.cumsum()}
        )

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The singular values on a log scale. A cycle shows as two that are nearly equal.

        Parameters
        ----------
        ax
            The axes to draw on; by default, a new figure's.
        """
        return _plot.singular_values(self.sigma, ax)

    def plot_vectors(
        self, components: Components | None = None, ax: "Axes | None" = None
    ) -> "Axes":
        """A panel for each vector of the `basis`.

        Parameters
        ----------
        components
            One group; by default, the first ten.
        ax
            The axes to draw on; by default, a new figure's.
        """
        chosen = self._positions(self._or_first(components))
        return _plot.vectors(self._parts.vectors[chosen], self.contributions.iloc[chosen], ax)

    def plot_paired(self, components: Components | None = None, ax: "Axes | None" = None) -> "Axes":
        """Each vector against the next. A cycle of period p draws a polygon with p corners.

        Parameters
        ----------
        components
            One group; by default, the first ten.
        ax
            The axes to draw on; by default, a new figure's.
        """
        chosen = self._positions(self._or_first(components))
        if len(chosen) < 2:
            raise InputError("A paired plot needs at least two `components`.")
        return _plot.paired(self._parts.vectors[chosen], chosen, ax)

    def plot_wcor(
        self, components: Components | Groups | None = None, ax: "Axes | None" = None
    ) -> "Axes":
        """The absolute w-correlations, from white for 0 to black for 1.

        Parameters
        ----------
        components
            One group, or a list or a dict of groups; by default, all the components.
        ax
            The axes to draw on; by default, a new figure's.
        """
        return _plot.correlations(self.wcor(components), ax)

    def plot_components(
        self, components: Components | Groups | None = None, ax: "Axes | None" = None
    ) -> "Axes":
        """A panel for the reconstruction of each component or group, and one for the residuals.

        Parameters
        ----------
        components
            Single components, by default the first ten, or a list or a dict of groups.
        ax
            The axes to draw on; by default, a new figure's.
        """
        groups = self._grouped(self._or_first(components))
        parts = [(name, self.reconstruct(group)) for name, group in groups.items()]
        return _plot.components([*parts, ("residuals", self.residuals(groups))], ax)

    def _numbers(self) -> pd.Index:
        return pd.RangeIndex(self.n_components, name="component")

    def _positions(self, components: Any) -> Integers:
        return _grouping.as_positions(components, self.n_components, self._at_rank)

    def _signal(self, components: Any) -> Signal:
        return self._parts.signal(self._series.values, self._positions(components))

    def _reconstruction(self, components: Any) -> Labelled:
        return self._series.labelled(self._signal(components).reconstruct())

    def _grouped(self, components: Any) -> dict[Hashable, Any]:
        """The groups, or each component as a group of its own."""
        groups = _grouping.named_groups(components)
        return groups or {position: position for position in self._positions(components).tolist()}

    def _or_first(self, components: Any) -> Any:
        return range(min(self.n_components, _USUAL_PANELS)) if components is None else components
