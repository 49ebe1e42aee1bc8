"""Plots of a forest, or of bagged trees."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from statmine._core.plotting import axes_or_new, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_LINES = 10  # the colours repeat after these
_MOST_LEVELS_NAMED = 40


def plot_errors(errors: pd.Series, error_name: str, ax: "Axes | None") -> "Axes":
    ax = axes_or_new(ax)
    ax.plot(errors.index, errors.to_numpy(), marker="o" if len(errors) < 30 else "")
    ax.locator_params(axis="x", integer=True)
    ax.set(xlabel="Trees", ylabel=f"Out-of-bag {error_name}")
    return ax


def plot_importance(importance: pd.Series, most: int, scaled: bool, ax: "Axes | None") -> "Axes":
    shown = importance.nlargest(most)[::-1]
    ax = axes_or_new(ax, (6.4, 1.2 + 0.22 * len(shown)))
    places = np.arange(len(shown))
    ax.hlines(places, 0, shown.to_numpy(), color="0.75", linewidth=1)
    ax.plot(shown.to_numpy(), places, "o")
    ax.set_yticks(places, [literal(name) for name in shown.index])
    label = "Fall in impurity" if importance.name == "impurity" else "Rise in error when shuffled"
    ax.set(xlabel=label + ", in standard errors" * scaled, ylim=(-0.7, len(shown) - 0.3))
    if len(shown) < len(importance):
        ax.set_title(f"{len(shown):,} of {len(importance):,} predictors")
    return ax


def plot_partial(means: pd.DataFrame, label: str, ax: "Axes | None") -> "Axes":
    """A line for each column, or dots for a factor. Of many columns, those that change most."""
    ax, is_factor = axes_or_new(ax), means.index.dtype.kind == "O"
    if not is_factor:
        means = means.sort_index()
    changes = (means.max() - means.min()).to_numpy()
    shown = np.sort(np.argsort(-changes, kind="stable")[:_MOST_LINES])
    at, name = np.arange(len(means)) if is_factor else means.index, literal(means.index.name)
    if isinstance(at, pd.TimedeltaIndex):
        at, name = at.total_seconds(), f"{name} (seconds)"
    lines = ax.plot(at, means.to_numpy()[:, shown], "o" if is_factor or len(at) == 1 else "-")
    if is_factor:
        step = -(-len(at) // _MOST_LEVELS_NAMED)
        names = [literal(level) for level in means.index[::step]]
        ax.set_xticks(at[::step], names, rotation=90 if sum(map(len, names)) > 35 else 0)
        ax.set_xlim(-0.5, len(at) - 0.5)
    ax.set(xlabel=name, ylabel=label)
    if means.shape[1] > 1:
        title = f"{len(shown)} of {means.shape[1]:,}" if len(shown) < means.shape[1] else None
        names = [literal(column) for column in means.columns[shown]]
        ax.legend(lines, names, title=title, loc="upper left", bbox_to_anchor=(1, 1))
    return ax
