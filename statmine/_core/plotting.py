"""What every plot shares."""

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def axes_or_new(
    ax: "Axes | None",
    size: tuple[float, float] | None = None,
    margins: tuple[float, float, float, float] | None = None,
) -> "Axes":
    """The axes that the user gave, or those of a new figure of `size` inches.

    Giving the left, bottom, right and top `margins`, in inches, spares measuring every label.
    """
    if ax is not None:
        return ax
    from matplotlib import pyplot

    if margins is None:
        return pyplot.subplots(figsize=size, layout="constrained")[1]
    figure = pyplot.figure(figsize=size, layout="none")
    left, bottom, right, top = margins / np.tile(figure.get_size_inches(), 2)
    return figure.add_axes((left, bottom, 1 - left - right, 1 - bottom - top))


def literal(text: object) -> str:
    """A user's label for matplotlib, where two dollar signs would start a formula."""
    return str(text).replace("$", r"\$")


def axis_label(name: Any) -> str:
    return "" if name is None else literal(name)
