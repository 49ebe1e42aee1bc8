"""The layers of an ordination diagram."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from statmine._core.columns import Factor, Floats
from statmine._core.errors import InputError
from statmine._core.options import check_integer
from statmine._core.plotting import literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SPECIES, VARIABLES = "firebrick", "navy"
_MARKERS = "o^sDv<>P"
_MOST_NAMED = 50
_MOST_IN_LEGEND = 20
_MOST_ARROWS = 30
_NAME = "name"  # marks the labels that later ones avoid
_LINE, _LETTER, _MOST_LINES = 9.5, 5.0, 6  # a label's size in points, and how far it may move


def colours(n_groups: int) -> Floats:
    from matplotlib import colormaps

    if n_groups <= 10:
        return colormaps["tab10"](np.arange(n_groups))
    return colormaps["turbo"](np.linspace(0.05, 0.95, n_groups))


def sites(
    ax: "Axes", points: pd.DataFrame, groups: Factor | None, labels: bool | None, title: Any
) -> None:
    values = points.to_numpy()
    style: dict[str, Any] = {"s": np.clip(6000 / len(values), 3, 28), "linewidths": 0}
    codes = np.full(len(values), -1) if groups is None else groups.codes
    if (codes < 0).any():
        ax.scatter(*values[codes < 0].T, color="0.5", **style)
    if groups is not None and len(groups.levels) > _MOST_IN_LEGEND:
        x, y = values[codes >= 0].T
        ax.scatter(x, y, c=colours(len(groups.levels))[codes[codes >= 0]], **style)
    elif groups is not None and len(groups.levels):
        handles = [
            ax.scatter(
                *values[codes == at].T, color=c, marker=_MARKERS[at % len(_MARKERS)], **style
            )
            for at, c in enumerate(colours(len(groups.levels)))
        ]
        ax.legend(
            handles,
            [literal(level) for level in groups.levels],
            title=None if title is None else literal(title),
            loc="upper left",
            bbox_to_anchor=(1, 1),
            frameon=False,
            markerscale=np.sqrt(28 / style["s"]),
        )
    if (groups is None and len(values) <= _MOST_NAMED) if labels is None else labels:
        for name, point in zip(points.index, values, strict=True):
            ax.annotate(literal(name), point, (3, 2), textcoords="offset points", size="x-small")


def spiders(ax: "Axes", points: pd.DataFrame, groups: Factor, centres: pd.DataFrame | None) -> None:
    from matplotlib.collections import LineCollection

    codes, values = groups.codes[groups.codes >= 0], points.to_numpy()[groups.codes >= 0]
    middles = (
        pd.DataFrame(values).groupby(codes).mean() if centres is None else centres
    ).to_numpy()
    legs: Any = np.stack([middles[codes], values], axis=1)
    shades = colours(len(groups.levels))[codes]
    ax.add_collection(LineCollection(legs, colors=shades, linewidths=0.5, alpha=0.6, zorder=0.6))


def farthest(points: pd.DataFrame | None, count: int) -> pd.DataFrame:
    if not check_integer(count, "species", 0):
        return pd.DataFrame(np.empty((0, 2)))
    if points is None:
        raise InputError("This ordination was made from dissimilarities, so it has no `species`.")
    return points.iloc[np.argsort(-np.hypot(*points.to_numpy().T), kind="stable")[:count]].dropna()


def names(ax: "Axes", points: pd.DataFrame, colour: str) -> None:
    """Each name at its point, or if that is taken, on the nearest free line, with a leader."""
    from matplotlib.text import Annotation

    if points.empty:
        return
    ax.update_datalim(1.1 * points.to_numpy())
    ax.autoscale_view()
    spans = np.maximum(ax.dataLim.size, 1e-300)
    scale = 0.8 * 72 / ax.figure.dpi * (ax.bbox.size / spans).min()  # points in a unit of data
    taken = [
        (*(np.array(text.xy) * scale + text.xyann), len(text.get_text()))
        for text in ax.texts
        if isinstance(text, Annotation) and text.get_label() == _NAME
    ]
    shifts = _LINE * np.array(sorted(range(-_MOST_LINES, _MOST_LINES + 1), key=abs))
    for name, point in zip(map(literal, points.index), points.to_numpy(), strict=True):
        (x, y), (xs, ys, lengths) = point * scale, np.reshape(taken, (-1, 3)).T
        is_beside = np.abs(xs - x) < _LETTER * (lengths + len(name)) / 2
        shift = shifts[(np.abs(ys[is_beside] - y - shifts[:, None]) < _LINE).sum(axis=1).argmin()]
        leader = {"arrowstyle": "-", "color": colour, "linewidth": 0.4} if shift else None
        style: dict[str, Any] = {"size": "small", "ha": "center", "va": "center", "label": _NAME}
        ax.annotate(name, point, (0, shift), "data", "offset points", leader, color=colour, **style)
        taken.append((x, y + shift, len(name)))


def arrows(ax: "Axes", tips: pd.DataFrame) -> None:
    """From the origin, all stretched alike so that the longest stays among the points."""
    tips = farthest(tips, _MOST_ARROWS)
    values = tips.to_numpy()
    if not values.any():
        return
    reach = np.abs(ax.dataLim.get_points()).max() if ax.has_data() else 1
    values = values * (0.8 * reach / np.hypot(*values.T).max())
    for name, (x, y) in zip(tips.index, values, strict=True):
        ax.annotate("", (x, y), (0, 0), arrowprops={"arrowstyle": "->", "color": VARIABLES})
        side: dict[str, Any] = {"ha": "left" if x > 0 else "right"}
        ax.text(x, y, literal(name), color=VARIABLES, va="bottom" if y > 0 else "top", **side)
    ax.update_datalim(np.vstack([1.25 * values, [0, 0]]))
    ax.autoscale_view()
