"""Enlarge a figure until a legend or a note lies within it."""

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PAD = 0.08  # inches


def make_room(ax: "Axes", artist: Any) -> None:
    """The axes keep their size, and the layout is then fixed."""
    if artist is None:
        return
    figure: Any = ax.figure
    if figure.get_constrained_layout():
        artist.set_in_layout(False)
        figure.get_layout_engine().execute(figure)
        figure.set_layout_engine("none")
        artist.set_in_layout(True)
    ax.apply_aspect()
    size, box = figure.get_size_inches(), artist.get_window_extent().get_points() / figure.dpi
    before, after = (_PAD - box[0]).clip(0), (box[1] + _PAD - size).clip(0)
    corners = (ax.get_position().get_points() * size + before) / (size + before + after)
    figure.set_size_inches(size + before + after)
    ax.set_position((*corners[0], *np.diff(corners, axis=0)[0]))
