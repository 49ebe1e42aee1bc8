"""What every plot shares."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def axes_or_new(ax: "Axes | None", size: tuple[float, float] | None = None) -> "Axes":
    """The axes that the user gave, or those of a new figure of `size` inches."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(figsize=size, layout="constrained")[1]


def literal(text: object) -> str:
    """A user's label for matplotlib, where two dollar signs would start a formula."""
    return str(text).replace("$", r"\$")


def axis_label(name: Any) -> str:
    return "" if name is None else literal(name)
