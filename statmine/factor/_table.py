"""Loadings as a paper shows them: sorted, cut, and beside the items' wording."""

import html
from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from statmine._core.options import check_number
from statmine._core.plotting import axes_or_new, literal
from statmine._core.printing import matrix_text
from statmine._core.result import Result, frozen
from statmine.factor._report import as_cells

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ROW_INCHES, _COLUMN_INCHES, _LETTER_INCHES = 0.19, 0.55, 0.068
_MOST_ROWS, _MOST_WRITTEN, _MOST_LETTERS = 200, 1500, 70


@frozen
class LoadingsTable(Result):
    """`loadings` are whole, in the order shown; those below `cut` are hidden."""

    loadings: pd.DataFrame
    cut: float
    _beside: pd.DataFrame
    _wording: list[str]

    def to_frame(self) -> pd.DataFrame:
        """With NaN for a hidden loading, and a column `item` if there is any wording."""
        loadings = self.loadings
        table = pd.concat([loadings.where(loadings.abs() >= self.cut), self._beside], axis=1)
        return table.assign(item=self._wording) if any(self._wording) else table

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """A heat map with a line for each item, as tall as they need."""
        loadings = self.loadings
        values, (n_items, size) = loadings.to_numpy(), loadings.shape
        labels = [
            f"{words[:_MOST_LETTERS]}{'…' * (len(words) > _MOST_LETTERS)}  {name}".strip()
            for name, words in zip(loadings.index, self._wording, strict=True)
        ]
        left = 0.3 + _LETTER_INCHES * min(max(map(len, labels)), 2 * _MOST_LETTERS)
        width = left + max(_COLUMN_INCHES * size, 1.5) + 0.2
        height = 0.6 + max(_ROW_INCHES * min(n_items, _MOST_ROWS), 1.5)
        ax = axes_or_new(ax, (width, height), (left, 0.3, 0.2, 0.3))
        limit, is_shown = max(np.abs(values).max(), 1), np.abs(values) >= self.cut
        shown = np.ma.array(values, mask=~is_shown)
        ax.imshow(shown, "RdBu", aspect="auto", interpolation="nearest", vmin=-limit, vmax=limit)
        rows = range(0, n_items, -(-n_items // _MOST_ROWS))
        ax.set_yticks(rows, [literal(labels[row]) for row in rows], fontsize=8)
        ax.set_xticks(range(size), [literal(name) for name in loadings], fontsize=9)
        ax.tick_params(length=0, labeltop=n_items > 20)
        if n_items <= _MOST_ROWS and is_shown.sum() <= _MOST_WRITTEN:
            for row, column in np.argwhere(is_shown):
                value = values[row, column]
                colour = "white" if abs(value) > 0.6 * limit else "black"
                ax.text(column, row, f"{value:z.2f}", ha="center", va="center", c=colour, size=8)
        else:
            ax.figure.colorbar(ax.images[0], ax=ax, fraction=0.05, pad=0.02, location="top")
        return ax

    def _cells(self) -> pd.DataFrame:
        loadings = self.loadings
        shown = as_cells(loadings).where(loadings.abs() >= self.cut, "")
        return pd.concat([shown, as_cells(self._beside)], axis=1)

    def _text(self) -> str:
        cells = self._cells()
        text = matrix_text(cells.to_numpy().T.tolist(), cells.index, cells.columns)
        if not any(self._wording):
            return text
        # After the last block of columns, where its length pushes nothing aside.
        lines, words = text.split("\n"), ["item", *self._wording]
        last = zip(lines[-len(words) :], words, strict=True)
        return "\n".join([*lines[: -len(words)], *(f"{a}  {b}".rstrip() for a, b in last)])

    def _repr_html_(self) -> str:
        """Every row and all of the wording, which pandas would shorten."""
        cells = self._cells()

        def row(tag: str, name: Hashable, figures: list[str], words: str) -> str:
            parts = [f"<th>{html.escape(str(name))}</th>"]
            parts += [f"<{tag}>{html.escape(str(figure))}</{tag}>" for figure in figures]
            if any(self._wording):
                parts.append(f'<{tag} style="text-align: left">{html.escape(words)}</{tag}>')
            return f"<tr>{''.join(parts)}</tr>"

        each = zip(cells.index, cells.to_numpy().tolist(), self._wording, strict=True)
        body = "\n".join(row("td", *parts) for parts in each)
        head = row("th", "", cells.columns.tolist(), "item")
        return f'<table class="dataframe"><thead>{head}</thead><tbody>\n{body}\n</tbody></table>'


def loadings_table(
    loadings: pd.DataFrame,
    beside: Mapping[str, pd.Series],
    wording: Mapping[Hashable, str],
    *,
    sort: bool,
    cut: float,
    general: int = 0,
) -> LoadingsTable:
    """The first `general` factors load on everything, so they do not group the variables."""
    cut, order = check_number(cut, "cut", 0), np.arange(len(loadings))
    if sort:
        sizes = np.abs(loadings.to_numpy())[:, min(general, loadings.shape[1] - 1) :]
        order = np.lexsort([-sizes.max(axis=1), sizes.argmax(axis=1)])
    words = [wording.get(name, "") for name in loadings.index[order]]
    return LoadingsTable(loadings.iloc[order], cut, pd.DataFrame(beside).iloc[order], words)
