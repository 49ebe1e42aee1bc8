"""Plots of a linear model's residuals and influence, and of intervals."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from statmine._core.columns import Floats
from statmine._core.errors import InputError
from statmine._core.options import check_integer
from statmine._core.plotting import axes_or_new, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from statmine.stats._linear import LinearFit

_MOST_SMOOTHED = 5_000
_MOST_OUTLINED = 2_000
_GUIDE: dict[str, Any] = {"color": "grey", "linestyle": ":", "linewidth": 1}
_TITLES = (
    "Residuals vs Fitted",
    "Q-Q Residuals",
    "Scale-Location",
    "Cook's distance",
    "Residuals vs Leverage",
    "Cook's distance vs Leverage",
)


def plot_diagnostics(fit: "LinearFit", which: int | None, id_n: int, ax: "Axes | None") -> "Axes":
    id_n = check_integer(id_n, "id_n", 0)
    which = None if which is None else check_integer(which, "which", 1, 6)
    if not (fit.rank and fit.df_residual and fit._sigma > 0):
        raise InputError("The fit is exact or has no coefficients, so it has nothing to plot.")
    used = fit._sample.weights > 0
    rows = fit.influence().assign(eta=fit._eta[used], pearson=fit._residuals("pearson")[used])
    rows["residual"] = (
        fit.residuals().to_numpy()[used] if fit._is_least_squares else rows["pearson"]
    )
    rows["scaled"] = rows["pearson"] / (
        fit._sigma * np.sqrt((1 - rows["hat"]).where(rows["hat"] < 1))
    )
    if which is not None or ax is not None:
        return _draw(fit, rows, which or 1, id_n, axes_or_new(ax))
    from matplotlib import pyplot

    panels = pyplot.subplots(2, 2, figsize=(9, 7.5), layout="constrained")[1].ravel()
    for number, panel in zip((1, 2, 3, 5), panels, strict=True):
        _draw(fit, rows, number, id_n, panel)
    return panels[0]


def _draw(fit: "LinearFit", rows: pd.DataFrame, which: int, id_n: int, ax: "Axes") -> "Axes":
    linear = fit._is_least_squares
    rows = rows if which == 1 else rows[rows["hat"] < 1]
    fitted = "Fitted values" if linear else "Predicted values"
    scaled = "Standardized residuals" if linear else "Std. Pearson residuals"
    x, hat, extremes = (rows[name].to_numpy() for name in ("eta", "hat", "cooks_distance"))
    balanced = len(hat) > 0 and np.ptp(hat) < 1e-9 * hat.max()
    if which == 1:
        y, labels = (
            rows["residual"].to_numpy(),
            (fitted, "Residuals" if linear else "Pearson residuals"),
        )
    elif which == 2:
        y = rows["rstandard"].to_numpy() if linear else rows["rstandard"].abs().to_numpy()
        x = _quantiles(y, linear, ax)
        labels = "Theoretical quantiles", scaled if linear else "|Std. deviance residuals|"
    elif which == 3:
        y, labels = np.sqrt(rows["scaled"].abs().to_numpy()), (fitted, f"√|{scaled}|")
    elif which == 4:
        x, y, labels = np.arange(1.0, len(rows) + 1), extremes, ("Row number", "Cook's distance")
    elif which == 5 and balanced:
        # Leverage says nothing here, so as in R the cells take its place.
        x = np.unique((x / (np.ptp(x) or 1)).round(9), return_inverse=True)[1] + 1.0
        y, labels = rows["scaled"].to_numpy(), ("Cells, in order of fitted value", scaled)
    elif which == 5:
        x, y, labels = hat, rows["scaled"].to_numpy(), ("Leverage", scaled)
    else:
        x, y, labels = hat / (1 - hat), extremes, ("Leverage / (1 - leverage)", "Cook's distance")
    if which == 4:
        spikes = np.c_[0 * y, y, 0 * y].ravel()
        ax.plot(
            np.repeat(x, 3),
            spikes,
            color="black",
            linewidth=0.8,
            rasterized=len(x) > _MOST_OUTLINED,
        )
    elif len(x) > _MOST_OUTLINED:
        ax.plot(x, y, ".", color="black", markersize=2, alpha=0.3, rasterized=True)
    else:
        ax.plot(x, y, "o", color="black", markersize=4, markerfacecolor="none", markeredgewidth=0.7)
    if which in {1, 3, 5, 6} and np.ptp(x) > 1e-9 * np.abs(x).max():
        ax.plot(*_smoothed(x, y, 3 if linear else 0), color="tab:red", linewidth=1)
    if which in {1, 5}:
        ax.axhline(0, **_GUIDE)
    if which in {5, 6} and not balanced:
        ax.set_xlim(0, 1.08 * x.max() or 1)
        _contours(ax, fit.rank, which)
    chosen = np.argsort(-(extremes if which > 3 else np.abs(y)), kind="stable")[:id_n]
    _label(ax, x[chosen], y[chosen], rows.index[chosen])
    ax.ticklabel_format(scilimits=(-3, 5))
    ax.set(xlabel=labels[0], ylabel=labels[1], title=_TITLES[which - 1])
    return ax


def _label(ax: "Axes", x: Floats, y: Floats, names: pd.Index) -> None:
    """Beside each point, towards the middle, and lower if another label is in the way."""
    (left, right), (low, high) = ax.get_xlim(), ax.get_ylim()
    taken: list[tuple[float, float]] = []
    for across, up, name in zip(x, y, names, strict=True):
        side = -1 if across > (left + right) / 2 else 1
        start, height = across + side * 0.015 * (right - left), up
        middle = start + side * 0.1 * (right - left)
        for other, level in sorted(taken, key=lambda place: -place[1]):
            if abs(other - middle) < 0.3 * (right - left) and abs(level - height) < 0.04 * (
                high - low
            ):
                height = level - 0.045 * (high - low)
        taken.append((middle, height))
        line = {"arrowstyle": "-", "color": "grey", "linewidth": 0.5} if height != up else None
        align = "left" if side > 0 else "right"
        ax.annotate(
            literal(name),
            (across, up),
            (start, height),
            arrowprops=line,
            ha=align,
            va="center",
            size=8,
        )


def _quantiles(y: Floats, linear: bool, ax: "Axes") -> Floats:
    """Each value's normal or half-normal score. Draws the line through the quartiles."""
    shift = 3 / 8 if len(y) <= 10 else 1 / 2
    shares = (np.argsort(np.argsort(y)) + 1 - shift) / (len(y) + 1 - 2 * shift)
    shares = np.append(shares, [0.25, 0.75])
    scores = ndtri(shares if linear else (1 + shares) / 2)
    ax.axline(*zip(scores[-2:], np.quantile(y, [0.25, 0.75]), strict=True), **_GUIDE)
    return scores[:-2]


def _smoothed(x: Floats, y: Floats, iterations: int) -> Floats:
    """R's lowess, of evenly spaced rows if there are many."""
    from statsmodels.nonparametric.smoothers_lowess import lowess

    chosen = np.argsort(x)[:: 1 + len(x) // _MOST_SMOOTHED]
    with np.errstate(all="ignore"):
        return lowess(y[chosen], x[chosen], it=iterations, delta=0.01 * np.ptp(x)).T


def _contours(ax: "Axes", rank: int, which: int) -> None:
    """Lines of equal Cook's distance, or of equal standardized residuals."""
    ax.set_ylim(ax.get_ylim())
    x = np.linspace(0, min(ax.get_xlim()[1], 1) if which == 5 else ax.get_xlim()[1], 200)[1:]
    for level in (0.5, 1) if which == 5 else (1, 2, 3):
        y = np.sqrt(level * rank * (1 - x) / x) if which == 5 else level**2 * x / rank
        for curve in (y, -y) if which == 5 else (y,):
            ax.plot(x, curve, color="grey", linestyle="--", linewidth=0.8)
            low, high = ax.get_ylim()
            if len(seen := np.flatnonzero((curve > low) & (curve < high))):
                end = x[seen[-1]], curve[seen[-1]]
                ax.annotate(f"{level:g}", end, color="grey", size=8, ha="right", va="top")


def plot_intervals(table: pd.DataFrame, title: str, ax: "Axes | None") -> "Axes":
    ax = axes_or_new(ax, (6.4, min(1.5 + 0.25 * len(table), 20)))
    places = np.arange(len(table))
    ax.hlines(places, table["conf_low"], table["conf_high"], color="black", linewidth=1)
    ax.plot(table["estimate"], places, "|", color="black")
    ax.axvline(0, **_GUIDE)
    every = 1 + len(table) // 80
    ax.set_yticks(places[::every], [literal(pair) for _, pair in table.index[::every]])
    ax.set(ylim=(len(table) - 0.5, -0.5), xlabel="Difference in means", title=title)
    return ax
