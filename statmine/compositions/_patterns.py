"""Which parts are zero or missing together."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from statmine._core.columns import Table
from statmine._core.options import check_integer, check_number
from statmine._core.plotting import axes_or_new, literal
from statmine._core.printing import format_numbers, frame_text, named_text
from statmine._core.result import Result, frozen
from statmine.compositions._censored import Censored
from statmine.compositions._limits import sparse_text, too_sparse
from statmine.compositions._parts import read_parts

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SYMBOLS = np.array(["-", "+", "?"])
_COLOURS = {"Observed": "white", "Zero": "C0", "Missing": "C1"}
_MOST_PRINTED = 40


@frozen
class ZeroPatterns(Result):
    """`patterns` has a row for each pattern: 0 where a part is observed, 1 if zero, 2 if missing.

    They are numbered from 1 in R's order, and `ids` gives each row's. `sparse_rows` and
    `sparse_parts` are what ``replace_zeros(z_delete=True)`` would drop.
    """

    patterns: pd.DataFrame
    ids: pd.Series
    sparse_rows: pd.Index
    sparse_parts: pd.Index
    _sparse: str

    @property
    def n_obs(self) -> int:
        return len(self.ids)

    @property
    def counts(self) -> pd.Series:
        """The number of rows with each pattern."""
        return self.ids.value_counts().sort_index()

    @property
    def percent(self) -> pd.Series:
        """The percentage of each part's values that are zero or missing."""
        patterns = self.patterns
        shares = self.counts.to_numpy() @ (patterns.to_numpy() > 0) / self.n_obs
        return pd.Series(100 * shares, patterns.columns)

    def to_frame(self) -> pd.DataFrame:
        """For each pattern, its unobserved parts and its rows."""
        counts, patterns = self.counts, self.patterns
        names, codes = np.array(patterns.columns.astype(str)), patterns.to_numpy()
        columns = {
            "zero": [", ".join(names[row == 1]) for row in codes],
            "missing": [", ".join(names[row == 2]) for row in codes],
            "n_unobserved": (codes > 0).sum(axis=1),
            "n_obs": counts,
            "percent": 100 * counts / self.n_obs,
        }
        return pd.DataFrame(columns, patterns.index)

    def plot(self, ax: "Axes | None" = None, *, most: int = 40) -> "Axes":
        """The patterns as a grid, commonest first, with bars for their shares and the parts'.

        Parameters
        ----------
        ax
            The axes to draw on.
        most
            How many patterns, and how many parts, to show at most: those most often met.
        """
        from matplotlib.colors import ListedColormap
        from matplotlib.patches import Patch

        most, counts, percent = check_integer(most, "most", 1), self.counts, self.percent
        rows = np.argsort(-counts.to_numpy(), kind="stable")[:most]
        columns = np.sort(np.argsort(-percent.to_numpy(), kind="stable")[:most])
        grid = self.patterns.iloc[rows, columns]
        ax = axes_or_new(ax, (3.5 + 0.25 * len(columns), 2.8 + 0.2 * len(rows)))
        colours = ListedColormap(list(_COLOURS.values()))
        x, y = np.arange(len(columns)), np.arange(len(rows))
        look: dict[str, Any] = {"vmin": 0, "vmax": 2, "edgecolors": "0.8", "linewidth": 0.5}
        ax.pcolormesh(
            np.append(x, len(x)) - 0.5, np.append(y, len(y)) - 0.5, grid, cmap=colours, **look
        )
        ax.set_xticks(x, [literal(name) for name in grid.columns], rotation=90)
        ax.set_yticks(y, grid.index)
        ax.set(ylim=(len(y) - 0.5, -0.5), xlim=(-0.5, len(x) - 0.5), ylabel="Pattern")
        top, side = ax.inset_axes((0, 1.03, 1, 0.2)), ax.inset_axes((1.03, 0, 0.2, 1))
        top.bar(x, percent.iloc[columns], color="0.5")
        top.set(xlim=ax.get_xlim(), xticks=[], ylabel="% of rows")
        side.barh(y, 100 * counts.iloc[rows] / self.n_obs, color="0.5")
        side.set(ylim=ax.get_ylim(), yticks=[], xlabel="% of rows")
        kinds = list(_COLOURS.items())[1 : 3 if (grid == 2).any(axis=None) else 2]
        handles = [Patch(color=colour, label=kind) for kind, colour in kinds]
        ax.legend(handles=handles, loc="lower left", bbox_to_anchor=(1.01, 1.01), frameon=False)
        cut = [
            f"{shown} of {total:,} {noun}"
            for shown, total, noun in zip(
                grid.shape, self.patterns.shape, ("patterns", "parts"), strict=True
            )
            if shown < total
        ]
        ax.set_xlabel(f"Showing {' and '.join(cut)}: the most often met" if cut else "")
        return ax

    def _notes(self) -> list[str]:
        overall = f"Zero or missing: {self.percent.mean():.2f}% of the values"
        return [overall, *([f"With {self._sparse}"] if self._sparse else [])]

    def _text(self) -> str:
        patterns, counts = self.patterns, self.counts
        shown = patterns.iloc[:_MOST_PRINTED, :_MOST_PRINTED]
        table = pd.DataFrame(_SYMBOLS[shown.to_numpy()], shown.index, shown.columns)
        table = pd.concat([table, counts.iloc[:_MOST_PRINTED].rename("(rows)")], axis="columns")
        percent = self.percent.iloc[:_MOST_PRINTED].round(2)
        lines = [
            f"{len(patterns):,} patterns of {patterns.shape[1]:,} parts in {self.n_obs:,} rows\n",
            f"+ is 0, ? is NA and - is observed\n{frame_text(table)}\n",
            f"Percent by part:\n{named_text(format_numbers(percent), percent.index)}\n",
        ]
        if shown.shape != patterns.shape:
            lines.append(f"Only the first {_MOST_PRINTED} patterns and parts are printed.")
        return "\n".join(lines + self._notes())


def zero_patterns(x: Table | Censored, *, z_warning: float = 0.8) -> ZeroPatterns:
    """The patterns of zeros and missing values among the rows: zCompositions' ``zPatterns``.

    Parameters
    ----------
    x
        A table of parts, or the result of `censored`.
    z_warning
        The share of zeros or missing values above which a part or a row is reported as sparse.

    Examples
    --------
    >>> zero_patterns({"a": [1, 0, 3, 0], "b": [2, 5, 0, 1]}).to_frame()[["zero", "n_obs"]]
            zero  n_obs
    pattern
    1                 1
    2          b      1
    3          a      2
    """
    most = check_number(z_warning, "z_warning", 0, 1)
    parts = read_parts(x.values if isinstance(x, Censored) else x, "`x`", 1)
    parts.refuse("infinite", "negative")
    codes = np.ascontiguousarray((parts.values == 0) + 2 * np.isnan(parts.values), np.int8)
    keys = codes.view(f"V{codes.shape[1]}").ravel()
    _, firsts, ids = np.unique(keys, return_index=True, return_inverse=True)
    rows, columns = too_sparse(codes > 0, most)
    return ZeroPatterns(
        pd.DataFrame(
            codes[firsts], pd.RangeIndex(1, len(firsts) + 1, name="pattern"), parts.columns
        ),
        pd.Series(ids + 1, parts.index, name="pattern"),
        parts.index[rows],
        parts.columns[columns],
        sparse_text(rows, columns, parts, most),
    )
