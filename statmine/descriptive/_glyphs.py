"""What stars and faces share: scaled rows, and a grid with a place for each."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from statmine._core.columns import (
    Column,
    Floats,
    Table,
    as_matrix,
    as_series,
    check_same_rows,
    is_numeric,
)
from statmine._core.errors import InputError
from statmine._core.plotting import axes_or_new, literal
from statmine.descriptive._input import scored_frame

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_GLYPHS = 400
CELL = np.array([2.4, -2.8])  # a glyph has a radius of 1, and a label below it


def read_glyphs(data: Table, labels: Column | None, scale: bool) -> tuple[Floats, pd.Index, Any]:
    """The numeric columns from 0 to 1, their names, and a title for each row."""
    frame = scored_frame(data, "`data`")
    titles = frame.index if labels is None else as_series(labels, "`labels`")
    if labels is not None:
        check_same_rows(labels, "`labels`", frame, "`data`")
    frame = frame.loc[:, [is_numeric(column) for _, column in frame.items()]]
    if frame.empty or len(frame) > _MOST_GLYPHS:
        raise InputError(f"`data` needs a numeric column, and from 1 to {_MOST_GLYPHS} rows.")
    values = as_matrix(frame, allow_missing=True)
    if scale:
        low, high = np.fmin.reduce(values) / 2, np.fmax.reduce(values) / 2
        values = (values / 2 - low) / np.where(high > low, high - low, np.nan)
    elif ((values < 0) | (values > 1)).any():
        raise InputError("`data` has values outside 0 to 1. Rescale it, or use `scale=True`.")
    return values, frame.columns, titles


def lay_out(ax: "Axes | None", titles: Any) -> tuple["Axes", Floats]:
    """Bare axes with the titles on a grid, and the centre of each glyph."""
    across = math.ceil(math.sqrt(len(titles)))
    down = math.ceil(len(titles) / across)
    centres = np.column_stack(np.divmod(np.arange(len(titles)), across)[::-1]) * CELL
    ax = axes_or_new(ax, (min(1.2 * across + 2.5, 16), min(1.35 * down + 0.5, 16)))
    for (x, y), title in zip(centres, titles, strict=True):
        ax.text(x, y - 1.1, literal(title), ha="center", va="top", fontsize="x-small")
    right, bottom = centres[:, 0].max(), centres[:, 1].min()
    ax.set(xlim=(-1.3, right + 1.3), ylim=(bottom - 1.6, 1.5), aspect="equal")
    ax.set_axis_off()
    return ax, centres
