"""Curves of Hill numbers against the size and the coverage of a sample, and their plots."""

from typing import TYPE_CHECKING

import pandas as pd

from statmine._core.columns import Column
from statmine._core.errors import listing
from statmine._core.options import check_choice, check_flags, check_names
from statmine._core.plotting import axes_or_new, literal
from statmine._core.printing import frame_text
from statmine._core.result import Result, frozen
from statmine.abundance import _plot

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_TYPES = {1: "size", 2: "completeness", 3: "coverage"}
_DIVERSITIES = ["Species richness", "Shannon diversity", "Simpson diversity"]


@frozen
class Inext(Result):
    """`size_based` and `coverage_based` hold the same points, for each site, order and size.

    Their bands are for a fixed size and for a fixed coverage. `asymptotic` has the estimates for
    the whole population, and `data_info` describes each sample. Sites too small are `left_out`.
    """

    size_based: pd.DataFrame
    coverage_based: pd.DataFrame
    asymptotic: pd.DataFrame
    data_info: pd.DataFrame
    datatype: str
    conf: float
    nboot: int
    left_out: pd.Index

    @property
    def n_obs(self) -> int:
        """The number of sites."""
        return len(self.data_info)

    def to_frame(self) -> pd.DataFrame:
        return self.size_based.copy()

    def plot(
        self,
        ax: "Axes | None" = None,
        *,
        type: str | int = "size",
        q: int | Column | None = None,
        se: bool = True,
    ) -> "Axes":
        """One of ``ggiNEXT``'s plots. A dot marks the sample, and extrapolation is dashed.

        Parameters
        ----------
        ax
            Where to draw.
        type
            "size" (or 1) for diversity against the size of the sample, "completeness" (2) for
            coverage against size, and "coverage" (3) for diversity against coverage.
        q
            The orders to draw; by default, all that were computed.
        se
            Whether to draw the bands.
        """
        check_flags(se=se)
        check_choice(type, "type", [*_TYPES.values(), *_TYPES])
        kind = _TYPES[type] if isinstance(type, int) else type
        table = self.coverage_based if kind == "coverage" else self.size_based
        orders = table["q"].unique().tolist()
        orders = orders if q is None else check_names(q, "q", orders, "orders computed")
        x, y = "coverage" if kind == "coverage" else "size", ["estimate", "conf_low", "conf_high"]
        if kind == "completeness":  # the same for every order
            orders, y = orders[:1], ["coverage", "coverage_low", "coverage_high"]
        ax = axes_or_new(ax)
        for order in orders:
            rows = table[table["q"] == order]
            ends = []
            for number, (site, curve) in enumerate(rows.groupby("site", sort=False, dropna=False)):
                across, (up, *band) = curve[x].to_numpy(), curve[y].to_numpy().T
                label = literal(site) if order == orders[0] else None
                method = curve["method"].to_numpy()
                within, dot = int((method != "extrapolation").sum()), method == "observed"
                shown = band if se and self.nboot else None
                _plot.curve(ax, across, up, shown, within, dot, f"C{number}", label)
                ends.append((across[-1], up[-1]))
                if self.n_obs > _plot.MOST_IN_LEGEND and label:
                    _plot.label_end(ax, *ends[-1], label, f"C{number}")
            if len(orders) > 1:
                _plot.label_end(ax, *max(ends, key=lambda end: end[1]), f"q = {order}", "0.2")
        units = "Individuals" if self.datatype == "abundance" else "Sampling units"
        diversity = _DIVERSITIES[orders[0]] if len(orders) == 1 else "Hill number"
        ax.set_xlabel("Sample coverage" if kind == "coverage" else units)
        ax.set_ylabel("Sample coverage" if kind == "completeness" else diversity)
        if 1 < self.n_obs <= _plot.MOST_IN_LEGEND:
            ax.legend()
        return ax

    def _display(self) -> list[str | pd.DataFrame]:
        bands = f", with {100 * self.conf:g}% intervals from {self.nboot:,} bootstrap samples"
        curves = self.size_based.drop(columns=["coverage_low", "coverage_high"])
        by_curve = curves.groupby(["site", "q"], sort=False, dropna=False)["size"]
        shown = (curves["method"] == "observed") | (curves["size"] == by_curve.transform("max"))
        absent = [] if self.nboot else ["std_error", "conf_low", "conf_high"]
        tables = [
            table.drop(columns=absent, errors="ignore").set_index(["site", "q"])
            for table in (curves[shown], self.asymptotic)
        ]
        return [
            f"Hill numbers from {self.datatype.partition('_')[0]} data{bands * bool(self.nboot)}",
            self.data_info.loc[:, :"f2"],
            "At each sample's own size and at the end of its curve",
            tables[0],
            "Asymptotic estimates",
            tables[1],
        ]

    def _notes(self) -> list[str]:
        notes = []
        if self.datatype == "abundance":
            notes.append(
                "This is iNEXT's Chao1. `richness` gives vegan's, which is bias-corrected."
            )
        curves = self.size_based
        own = (
            self.data_info["size"].reindex(pd.Index(curves["site"], tupleize_cols=False)).to_numpy()
        )
        if ((curves["q"] == 0) & (curves["size"] > 2 * own)).any():
            notes.append("Beyond twice a sample's size, the richness may be far too low.")
        if len(left_out := self.left_out):
            notes.append(f"Left out as too small: {listing(left_out)}.")
        return notes

    def _text(self) -> str:
        lines = [part if isinstance(part, str) else frame_text(part, 4) for part in self._display()]
        return "\n".join([*lines, *self._notes()])
