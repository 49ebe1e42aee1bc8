"""A tree whose leaves show their rows' distribution, on one scale."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from statmine._core.columns import Floats
from statmine._trees.fit import Fit
from statmine._trees.methods.classes import ClassMethod
from statmine.tree._plot import class_colours, plot_tree

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Draws one leaf's rows and weights, through a transform in which the panel is 1 wide.
Chart = Callable[["Axes", Any, Floats, Floats], None]
_LINE: dict[str, Any] = {"color": "0.2", "linewidth": 0.7}
_MOST_OUTLIERS = 200


def plot_distributions(
    fit: Fit, times: Floats | None, ax: "Axes | None", cex: float, digits: int
) -> "Axes":
    """`times` has a survival tree's times, and before them any times of entry."""
    structure, training, method = fit.structure, fit.training, fit.method
    legend, limits, y = None, (0.0, 1.0), training.y
    chart: Chart
    if isinstance(method, ClassMethod):
        legend = class_colours(method.classes)
        chart, title = partial(_class_bar, list(legend.values())), "Share"
    elif times is not None:
        y, longest = np.column_stack([times, y[:, 1]]), times.max()
        chart, title = partial(_survival_curve, longest), f"Survival, to time {longest:.{digits}g}"
    elif method.name in {"anova", "poisson"}:
        y = y[:, 0] if method.name == "anova" else y[:, 1] / y[:, 0]
        margin = (np.ptp(y) or 1.0) / 25
        limits = y.min() - margin, y.max() + margin
        chart, title = _box_plot, "Response" if method.name == "anova" else "Rate"
    else:
        centres = method.predict(structure.values, "vector")  # compositions
        legend, y = class_colours(list(centres)), centres.to_numpy()[training.where]
        chart, title = partial(_composition_bar, list(legend.values())), "Share"
    weights = training.weights if len(training.weights) else np.ones(len(y))

    def panels(ax: "Axes", places: Floats, points: float) -> None:
        for at, place in zip(np.flatnonzero(~structure.inner), places, strict=True):
            frame, rows = _onto(ax, place, limits), (training.where == at) & (weights > 0)
            corners = [0, 1, 1, 0, 0], np.array(limits)[[0, 0, 1, 1, 0]]
            ax.plot(*corners, transform=frame, color="0.45", linewidth=0.5)
            if rows.any():
                chart(ax, frame, y[rows], weights[rows])
        _scale(ax, places[0], limits, title, points)

    boxes = [f"[{node['number']}]\nn={node['n']}" for node in structure.nodes]
    style: dict[str, Any] = {"legend": legend, "panels": panels, "cex": cex, "digits": digits}
    return plot_tree(fit, np.ones((len(boxes), 3)), ax, type=5, boxes=boxes, **style)


def _onto(ax: "Axes", place: Floats, limits: tuple[float, float]) -> Any:
    from matplotlib.transforms import Affine2D

    left, bottom, width, height = place
    unit = Affine2D().translate(0, -limits[0]).scale(width, height / (limits[1] - limits[0]))
    return unit.translate(left, bottom) + ax.transData


def _scale(
    ax: "Axes", place: Floats, limits: tuple[float, float], title: str, points: float
) -> None:
    from matplotlib.ticker import MaxNLocator

    frame, ticks = _onto(ax, place, limits), np.array(MaxNLocator(4).tick_values(*limits))
    style: dict[str, Any] = {"fontsize": points * 0.9, "va": "center"}
    for tick in ticks[(ticks >= limits[0]) & (ticks <= limits[1])]:
        ax.plot([-0.08, 0], [tick, tick], transform=frame, **_LINE)
        ax.text(-0.12, tick, f"{tick:g}", transform=frame, ha="right", **style)
    ax.text(place[0], place[1] - 1.5, title, **style)


def _class_bar(colours: list[Floats], ax: "Axes", frame: Any, y: Floats, weights: Floats) -> None:
    _bar(colours, ax, frame, np.bincount(y[:, 0].astype(np.intp), weights) / weights.sum())


def _composition_bar(colours: list[Floats], ax: "Axes", frame: Any, y: Floats, _: Floats) -> None:
    """Each row of `y` is the leaf's centre."""
    _bar(colours, ax, frame, y[0])


def _bar(colours: list[Floats], ax: "Axes", frame: Any, shares: Any) -> None:
    tops = 1 - np.cumsum(shares) + shares  # the first class is on top, as in the legend
    for code in np.flatnonzero(shares):
        heights = tops[code] - shares[code] * np.array([0, 0, 1, 1])
        ax.fill([0, 1, 1, 0], heights, transform=frame, facecolor=colours[code], linewidth=0)


def _box_plot(ax: "Axes", frame: Any, y: Floats, weights: Floats) -> None:
    """The quartiles are those of the weighted distribution: R's type 2, if weights are equal."""
    order = np.argsort(y)
    y, cumulative = y[order], np.cumsum(weights[order])
    quarters = cumulative[-1] * np.array([0.25, 0.5, 0.75])
    below, above = cumulative.searchsorted(quarters), cumulative.searchsorted(quarters, "right")
    low, middle, high = (y[below] + y[above]) / 2
    near = (y >= low - 1.5 * (high - low)) & (y <= high + 1.5 * (high - low))
    ax.plot([0.5, 0.5], y[near][[0, -1]], transform=frame, zorder=1, **_LINE)
    box = [0.2, 0.8, 0.8, 0.2], [low, low, high, high]
    ax.fill(*box, transform=frame, facecolor="#b8d4e8", edgecolor="0.2", linewidth=0.7, zorder=2)
    ax.plot([0.2, 0.8], [middle, middle], transform=frame, zorder=3, color="0.2", linewidth=1.4)
    far = np.unique(y[~near])
    far = far[np.linspace(0, len(far) - 1, min(len(far), _MOST_OUTLIERS)).round().astype(np.intp)]
    ax.plot(np.full(len(far), 0.5), far, ".", transform=frame, markersize=2, color="0.2")


def _survival_curve(longest: float, ax: "Axes", frame: Any, y: Floats, weights: Floats) -> None:
    """Kaplan and Meier's. A third column, which comes first, is the time of entry."""
    times, at = np.unique(y[:, -2], return_inverse=True)
    at_risk = np.bincount(at, weights)[::-1].cumsum()[::-1]
    if y.shape[1] == 3:
        late = np.bincount(times.searchsorted(y[:, 0], "right"), weights, len(times) + 1)
        at_risk = at_risk - late[::-1].cumsum()[::-1][1:]
    alive = np.cumprod(1 - np.bincount(at, weights * y[:, -1]) / at_risk)
    steps = np.append(0, times) / longest, np.append(1, alive)
    ax.plot(*steps, transform=frame, drawstyle="steps-post", color="C0", linewidth=1)
