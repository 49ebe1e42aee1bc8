"""Ternary axes whose three coordinates are the parts, in order, even when they are centred.

Importing this module loads matplotlib.
"""

from typing import Any

import numpy as np
from matplotlib import pyplot
from matplotlib.transforms import Transform
from mpltern.ternary import TernaryAxes

from statmine._core.columns import Floats
from statmine._core.errors import InputError
from statmine._core.plotting import literal
from statmine._model.simplex import closed
from statmine.compositions._parts import Rows

# As in R: left, right and top, with room above for the top label, below any title.
_CORNERS = (-0.9 / 3**0.5, 0), (0.9 / 3**0.5, 0), (0, 0.9)
_GRID = np.array([0.1, 0.3, 0.5, 0.7, 0.9])


class _Perturbation(Transform):
    input_dims = output_dims = 3
    has_inverse = True

    def __init__(self, factors: Floats) -> None:
        super().__init__()
        self.factors = factors

    def transform_non_affine(self, values: Any) -> Any:
        moved = np.asarray(values) * self.factors
        return moved / moved.sum(axis=-1, keepdims=True)

    def inverted(self) -> "_Perturbation":
        return _Perturbation(1 / self.factors)


def triangle_for(parts: Rows, ax: Any) -> tuple[Any, Rows]:
    """The axes, new if need be, and the three of `parts` that they show, in their order."""
    if ax is not None and not isinstance(ax, TernaryAxes):
        raise InputError('`ax` must be made with projection="ternary", after `import mpltern`.')
    is_used = ax is not None and (ax.has_data() or ax.get_tlabel())  # and not cleared since
    if is_used and (shown := getattr(ax, "shown_parts", None)) is not None:
        if len(parts.columns) > 3 and shown.isin(parts.columns).all():
            parts = parts.take(parts.columns.get_indexer(shown))
        return ax, parts.aligned(shown, "the diagram")
    if len(parts.columns) != 3:
        raise InputError(
            f"{parts.label} has {len(parts.columns)} parts, and a triangle shows 3. Select 3, or "
            "use `ternary_matrix`."
        )
    if ax is None:
        figure = pyplot.figure(figsize=(6.4, 5.6), layout="none")
        ax = figure.add_axes((0.11, 0.13, 0.78, 0.78), projection="ternary", corners=_CORNERS)
        ax.set_title("", y=1.04)  # mpltern's search for a place would take most of the drawing time
    ax.shown_parts = parts.columns
    ax.transProjection = ax.plain_projection = getattr(ax, "plain_projection", ax.transProjection)
    for axis, name in zip((ax.taxis, ax.laxis, ax.raxis), parts.columns, strict=True):
        axis.set_label_text(literal(name))
        axis.set_label_rotation_mode("horizontal")
    ax.grid(True, color="0.9")
    return ax, parts


def center_on(ax: Any, center: Floats) -> None:
    """Move `center` to the middle, with all that is drawn from now on, and with the grid."""
    if ax.has_data():
        raise InputError("`ax` already shows data. Give `center` only when you first draw on it.")
    ax.transProjection = _Perturbation(1 / center) + ax.plain_projection
    ax.grid(False)
    corners = ax.corners_data
    for part, axis in enumerate((ax.taxis, ax.laxis, ax.raxis)):
        axis.set_ticks([])
        before, after = (part - 1) % 3, (part + 1) % 3
        outward = (corners[part] + corners[before]) / 2 - corners[after]
        outward *= 5 / np.hypot(*outward)
        side = {
            "ha": _toward(outward[0], "left", "right"),
            "va": _toward(outward[1], "bottom", "top"),
        }
        for share in _round_shares(center[part] * _GRID, center[before] * (1 - _GRID)):
            ends = np.zeros((2, 3))
            ends[:, part], ends[[0, 1], [before, after]] = share, 1 - share
            ax.plot(*ends.T, color="0.9", linewidth=0.8, zorder=0.5)
            place = ax.transProjection.transform(closed(ends))[0]
            ax.annotate(
                _share_text(share), place, outward, textcoords="offset points", size="small", **side
            )


def _share_text(share: float) -> str:
    return f"{share:g}" if share < 0.99995 else f"1-{1 - share:.0e}"


def _toward(step: float, positive: str, negative: str) -> str:
    return "center" if abs(step) < 1 else positive if step > 0 else negative


def _round_shares(own: Floats, other: Floats) -> list[float]:
    """Near own / (own + other), with one digit in the share or in what it leaves."""
    lesser = np.array([float(f"{x:.0e}") for x in np.minimum(own, other) / (own + other)])
    return sorted(set(np.where(own < other, lesser, 1 - lesser).tolist()))
