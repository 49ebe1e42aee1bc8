"""A path diagram, with a row for each item so that long questionnaires stay readable.

Everything is laid out in inches, with y running down the page.
"""

import textwrap
from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from statmine._core.options import check_flags, check_number
from statmine._core.plotting import axes_or_new, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Point = tuple[float, float]

_ROW, _FACTOR_ROW, _FACTOR_HEIGHT = 0.25, 0.62, 0.42
_GAP, _MARGIN, _LETTER, _FONT = 1.9, 0.15, 0.064, 8.0
_STUB = 0.42
_LONGEST_WORDING = 60
_POSITIVE, _NEGATIVE = "#333333", "#b2182b"


def path_diagram(
    loadings: pd.DataFrame,
    *,
    phi: pd.DataFrame | None = None,
    cut: float = 0.3,
    simple: bool = True,
    labels: Mapping[Any, str] | None = None,
    general: pd.Series | None = None,
    higher: pd.DataFrame | None = None,
    residual: pd.DataFrame | None = None,
    sort: bool = True,
    ax: "Axes | None" = None,
) -> "Axes":
    """Items by factors, as arrows. A value that is NaN, 0 or smaller than `cut` is not drawn.

    `simple` keeps only each item's largest loading, and `sort` orders a factor's items by size.
    `general` is a named factor on the items' other side. `higher` holds the loadings of factors
    (rows) on higher ones (columns). `phi` and `residual` are the correlations among any factors and
    among items' residuals, and `labels` is the items' wording.
    """
    check_flags(simple=simple, sort=sort)
    cut = check_number(cut, "cut", 0)
    loadings = _arranged(loadings, cut, simple, sort)
    texts = [_item_text(item, labels or {}) for item in loadings.index]
    box = 0.25 + _LETTER * max(map(len, texts))
    names = [*loadings.columns, *([] if higher is None else higher.columns)]
    names += [] if general is None else [general.name]
    oval = max(0.7, 0.3 + 1.15 * _LETTER * max(len(str(name)) for name in names))
    height = max(_ROW * len(loadings), _FACTOR_ROW * loadings.shape[1])
    rows = (np.arange(len(loadings)) + 0.5) * height / len(loadings)
    item_y = dict(zip(loadings.index, rows, strict=True))

    gap = _GAP + _STUB * (max(loadings.count(axis=1).max(), 1) - 1)
    places = _factor_places(loadings, item_y, box + gap + oval / 2, height)
    while (
        higher is not None and (waiting := higher.columns.difference(list(places), sort=False)).size
    ):
        ready = [x for x in waiting if set(higher[x].dropna().index) <= set(places)]
        x = max(place[0] for place in places.values()) + 0.7 * _GAP + oval
        places |= _factor_places(higher[ready], {k: at[1] for k, at in places.items()}, x, height)
    paths = _Paths(cut)
    for item, row in loadings.iterrows():
        for rank, factor in enumerate(row.dropna().abs().sort_values(ascending=False).index):
            x, y = places[factor]
            paths.arrow((x - oval / 2, y), (box, item_y[item]), row[factor], rank)
    for factor, column in () if higher is None else higher.items():
        for lower, value in column.dropna().items():
            (x0, y0), (x1, y1) = places[factor], places[lower]
            paths.arrow((x0 - oval / 2, y0), (x1 + oval / 2, y1), value)
    if phi is not None:
        ends = {item: (box, y) for item, y in item_y.items()}
        paths.arcs(phi, ends | {name: (x + oval / 2, y) for name, (x, y) in places.items()}, 1)
    if residual is not None:
        paths.arcs(residual, {item: (0.0, y) for item, y in item_y.items()}, -1)
    ovals = list(places.items())
    if general is not None:
        ovals.append((general.name, (-_GAP - oval / 2, height / 2)))
        for item, value in general.items():
            paths.arrow((-_GAP, height / 2), (0.0, item_y[item]), value)

    reach = [0.0, *paths.reach, *(x + side * oval / 2 for _, (x, _) in ovals for side in (-1, 1))]
    left, right = min(reach) - _MARGIN, max(reach) + _MARGIN
    size = right - left, height + 2 * _MARGIN
    ax = axes_or_new(ax, size, (0, 0, 0, 0))
    ax.set(xlim=(left, right), ylim=(height + _MARGIN, -_MARGIN))
    ax.set_axis_off()
    font = _FONT * min(1.0, *(np.array(ax.bbox.size) / ax.figure.dpi / size))
    paths.draw(ax, font)
    _draw_nodes(ax, dict(zip(rows, texts, strict=True)), box, ovals, oval, font)
    return ax


def _arranged(loadings: pd.DataFrame, cut: float, simple: bool, sort: bool) -> pd.DataFrame:
    """Each factor's items together, and those with no path last."""
    sizes = loadings.abs().fillna(0).to_numpy()
    main, largest = sizes.argmax(axis=1), sizes.max(axis=1)
    loadings = loadings.where((sizes >= cut) & (sizes > 0))
    if simple:
        loadings = loadings.where(np.arange(sizes.shape[1]) == main[:, None])
    return loadings.iloc[np.lexsort((-largest * sort, main, (largest < cut) | (largest == 0)))]


def _item_text(item: Hashable, labels: Mapping[Any, str]) -> str:
    if not (wording := labels.get(item)):
        return str(item)
    return f"{item}  {textwrap.shorten(str(wording), _LONGEST_WORDING, placeholder=' …')}"


def _factor_places(
    loadings: pd.DataFrame, below: Mapping[Any, float], x: float, height: float
) -> dict[Any, Point]:
    """Each factor beside the middle of what it loads on most, moved only to make room."""
    sizes = loadings.abs().fillna(0)
    wanted = {}
    for factor, column in sizes.items():
        own = column.index[(column > 0) & (column == sizes.max(axis=1))]
        wanted[factor] = np.median([below[name] for name in own]) if len(own) else height
    order = sorted(wanted, key=wanted.__getitem__)
    steps = _FACTOR_ROW * np.arange(len(order))
    starts = np.maximum.accumulate(np.array([wanted[factor] for factor in order]) - steps)
    starts = starts.clip(_FACTOR_ROW / 2, height - _FACTOR_ROW / 2 - steps[-1])
    return {factor: (x, y) for factor, y in zip(order, starts + steps, strict=True)}


class _Paths:
    """The arrows and arcs, gathered first because the figure's width depends on them."""

    def __init__(self, cut: float) -> None:
        self._cut = cut
        self._paths: list[tuple[list[Point], float, Point, bool]] = []
        self.reach: list[float] = []

    def _is_drawn(self, value: float) -> bool:
        return abs(value) >= self._cut and value != 0

    def arrow(self, start: Point, end: Point, value: float, rank: int = 0) -> None:
        """It arrives level, so that its label is in its item's row, after `rank` others."""
        if self._is_drawn(value):
            (x, y), step = end, np.copysign(_STUB, start[0] - end[0])
            bend = x + step * (rank + 1.2), y
            self._paths.append(([start, bend, end], value, (x + step * (rank + 0.65), y), False))

    def arcs(self, correlations: pd.DataFrame, ends: Mapping[Any, Point], side: int) -> None:
        """An arc bulges by the number of nodes that it passes, so no two labels share a place."""
        linked = correlations.index[
            (correlations.fillna(0) != 0).sum() > (np.diag(correlations) != 0)
        ]
        names, values = linked, correlations.loc[linked, linked].to_numpy()
        ranks = np.argsort(np.argsort([ends[name][1] for name in names]))
        pairs = [(i, j) for i, j in np.argwhere(np.triu(values, 1)) if self._is_drawn(values[i, j])]
        lengths = sorted({abs(ranks[i] - ranks[j]) for i, j in pairs})
        for i, j in pairs:
            start, end = ends[names[i]], ends[names[j]]
            x, y = np.add(start, end) / 2
            bulge = side * 0.36 * (1 + lengths.index(abs(ranks[i] - ranks[j])))
            self._paths.append(
                ([start, (x + 2 * bulge, y), end], values[i, j], (x + bulge, y), True)
            )
            self.reach.append(x + bulge + 0.15 * side)

    def draw(self, ax: "Axes", font: float) -> None:
        from matplotlib.patches import FancyArrowPatch
        from matplotlib.path import Path

        backing = {"facecolor": "white", "edgecolor": "none", "pad": 0.6}
        for points, value, place, is_arc in self._paths:
            colour = _POSITIVE if value > 0 else _NEGATIVE
            codes = [Path.MOVETO, Path.CURVE3, Path.CURVE3] if is_arc else None
            arrow = FancyArrowPatch(
                path=Path(points, codes),
                arrowstyle="<|-|>" if is_arc else "-|>",
                mutation_scale=font * 0.9,
                color=colour,
                linewidth=0.3 + min(abs(value), 1),
            )
            ax.add_artist(arrow)
            style: dict[str, Any] = {"size": font - 1, "color": colour, "bbox": backing}
            ax.text(*place, f"{value:.2f}".replace("-", "−"), ha="center", va="center", **style)


def _draw_nodes(
    ax: "Axes",
    items: Mapping[float, str],
    box: float,
    ovals: list[tuple[Any, Point]],
    oval: float,
    font: float,
) -> None:
    from matplotlib.patches import Ellipse, Rectangle

    outline: dict[str, Any] = {"edgecolor": _POSITIVE, "linewidth": 0.7, "zorder": 2}
    for y, text in items.items():
        ax.add_artist(Rectangle((0, y - 0.4 * _ROW), box, 0.8 * _ROW, facecolor="white", **outline))
        ax.text(0.08, y, literal(text), va="center", size=font)
    for name, place in ovals:
        ax.add_artist(Ellipse(place, oval, _FACTOR_HEIGHT, facecolor="#dbe9f6", **outline))
        ax.text(*place, literal(name), ha="center", va="center", size=font + 1)
