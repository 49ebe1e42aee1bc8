"""Points in the colours of their groups, and the legend that names them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Table, as_factor, as_series, check_same_rows
from statmine._core.errors import InputError
from statmine._core.labels import is_unlabelled
from statmine._core.plotting import literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MARKERS = "os^Dvp"
_IN_A_COLUMN = 20
_NEED_NO_EDGE = {"s", "c", "color", "alpha", "clip_on", "zorder", "rasterized", "label"}


def group_column(groups: Column, rows: Table, owner: str) -> pd.Series:
    """A group for each row. Where labelled rows were dropped, their groups are dropped too."""
    if isinstance(groups, pd.Series) and isinstance(rows, pd.Series | pd.DataFrame):
        is_longer = len(groups) > len(rows) and groups.index.is_unique
        if is_longer and not is_unlabelled(rows.index) and rows.index.isin(groups.index).all():
            return groups.loc[rows.index]
    column = as_series(groups, "`groups`")
    check_same_rows(groups, "`groups`", rows, owner)
    return column


@dataclass(frozen=True)
class Groups:
    """The rows of each group by its label, with those of no group last."""

    rows: dict[str, Any]
    title: str | None = None
    are_given: bool = False

    @classmethod
    def read(cls, groups: Column, rows: Table, owner: str = "`x`") -> Self:
        if groups is None:
            return cls({"": slice(None)})
        column = group_column(groups, rows, owner)
        factor = as_factor(column, "`groups`")
        used = sorted(np.unique(factor.codes), key=lambda code: code < 0)
        if len(used) > (most := 10 * len(_MARKERS)):
            raise InputError(f"`groups` has {len(used):,} levels; a legend can show {most}.")
        found = {literal(factor.levels[c]) if c >= 0 else "<NA>": factor.codes == c for c in used}
        return cls(found, None if column.name is None else literal(column.name), True)

    def scatter(self, ax: "Axes", points: Any, **style: Any) -> list[Any]:
        """A collection for each group. Past ten colours, the markers change."""
        handles = []
        for number, rows in enumerate(self.rows.values()):
            look: dict[str, Any] = {"marker": _MARKERS[number // 10]}
            if set(style) <= _NEED_NO_EDGE:  # an edge would swell the smallest points
                look["linewidths"] = 0
            if self.are_given and not {"c", "color"} & set(style):
                look["color"] = f"C{number % 10}"
            own = {
                key: np.asarray(value)[rows] if np.shape(value)[:1] == (len(points),) else value
                for key, value in style.items()
                if key in {"c", "s"}
            }
            handles.append(ax.scatter(*points[rows].T, **look | style | own))
        return handles

    def legend(self, ax: "Axes", handles: list[Any], at: tuple[float, float] = (1, 1)) -> None:
        if self.are_given:
            look: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": at, "frameon": False}
            columns = -(-len(handles) // _IN_A_COLUMN)
            legend = ax.legend(handles, list(self.rows), title=self.title, ncols=columns, **look)
            for handle in legend.legend_handles:
                if handle is not None and hasattr(handle, "set_sizes"):
                    handle.set_sizes([30])

    def legend_width(self) -> float:
        """About how many inches the legend takes."""
        longest = max(map(len, [self.title or "", *self.rows]), default=0)
        return self.are_given * -(-len(self.rows) // _IN_A_COLUMN) * (0.7 + 0.085 * longest)


def point_size(n_points: int, largest: float) -> float:
    """The area of a marker, so that many points do not merge into one blot."""
    return float(np.clip(largest * (500 / max(n_points, 1)) ** 0.7, 1, largest))
