"""Regression trees whose response is a composition."""

import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Floats, Table
from statmine._core.errors import InputError, listing
from statmine._core.options import check_choice
from statmine._core.plotting import axes_or_new, literal
from statmine._core.result import frozen
from statmine._model.frame import model_frame
from statmine._trees.control import Control
from statmine._trees.methods.base import tint
from statmine._trees.training import fit_tree, usable_rows
from statmine.compositions._margins import make_room
from statmine.compositions._parts import log_parts, of_parts
from statmine.compositions._shown_parts import MOST_IN_A_NODE, most_changed
from statmine.compositions._ternary import ternary
from statmine.compositions._tree_method import DistanceMethod, SquaredMethod
from statmine.rng import Seed
from statmine.tree import Tree

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_PAIRED_ROWS = 100_000


@frozen
class AitchisonTree(Tree):
    """A `Tree` whose predictions are compositions, closed to 1. So are its residuals."""

    _METHODS = (DistanceMethod, SquaredMethod)

    @property
    def centres(self) -> pd.DataFrame:
        """Each leaf's closed geometric mean, from left to right."""
        leaves = ~self._fit.structure.inner
        numbers = pd.Index(self._fit.structure.nodes["number"][leaves], name="node")
        return self._fit.method.predict(self._fit.structure.values[leaves], "vector").set_axis(
            numbers
        )

    def plot(self, ax: "Axes | None" = None, **options: Any) -> "Axes":
        """Draw the tree, as `Tree.plot` does. Of many parts, it shows those that change most."""
        is_new, parts = ax is None, self.centres.columns
        ax = super().plot(ax, **options)
        if len(parts) > MOST_IN_A_NODE:
            shares = self._fit.method.predict(self._fit.structure.values, "vector").to_numpy()
            hidden = listing(parts.delete(most_changed(shares)), quote=False, most=12)
            which = "that the splits change most" if len(shares) > 1 else "that are largest"
            lines = [f"Shown: the {MOST_IN_A_NODE} of {len(parts):,} parts {which}."]
            text = literal("\n".join(lines + textwrap.wrap(f"Left out: {hidden}.", 80)))
            below: dict[str, Any] = {"xycoords": "axes fraction", "ha": "center", "va": "top"}
            note = ax.annotate(text, (0.5, 0), size="small", **below)
            make_room(ax, note if is_new else None)
        return ax

    def plot_ternary(
        self, ax: Any = None, *, parts: list[str] | None = None, **style: Any
    ) -> "Axes":
        """The training rows in a triangle, in their leaves' colours.

        Parameters
        ----------
        ax, style
            As in `ternary`, with its other options, such as `center`.
        parts
            Three of the parts. By default, those that the splits change most.
        """
        rows, where = self._fit.method.predict(self._fit.training.y, "vector"), self.where
        chosen = list(
            rows.columns[most_changed(self.centres.to_numpy(), 3)] if parts is None else parts
        )
        if len(set(chosen)) != 3 or not set(chosen) <= set(rows):
            raise InputError(
                f"A triangle shows 3 parts. Pass 3 of {listing(list(rows))} as `parts`."
            )
        # Rows that stay at an inner node follow the leaves.
        nodes = pd.unique(np.append(self.centres.index, where))
        groups = pd.Series(pd.Categorical(where.to_numpy(), nodes), name="node")
        ax = ternary(rows[chosen], groups=groups, ax=ax, **style)
        if parts is None and rows.shape[1] > 3:
            ax.set_title(f"The 3 of {rows.shape[1]:,} parts that the splits change most", y=1.04)
        return ax

    def plot_centres(self, ax: "Axes | None" = None) -> "Axes":
        """Each leaf's composition as a stacked bar. Of over 20 parts, the smallest share a band."""
        from matplotlib import colormaps

        bars = self.centres.rename(columns=literal)
        colours = [colormaps["tab20"](at) for at in (*range(0, 20, 2), *range(1, 20, 2))]
        if bars.shape[1] > len(colours):
            kept = bars.columns.isin(bars.max().nlargest(len(colours) - 1).index)
            rest = bars.loc[:, ~kept].sum(axis="columns").rename(f"{(~kept).sum():,} other parts")
            bars = pd.concat([bars.loc[:, kept], rest], axis="columns")
            colours.append(colours.pop(17))  # light grey
        ax = axes_or_new(ax, (max(6.4, min(2 + 0.3 * len(bars), 16)), 4.8))
        turn = 90 if len(bars) > 12 else 0
        bars.plot.bar(stacked=True, rot=turn, ax=ax, ylabel="Share", ylim=(0, 1), color=colours)
        look: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1), "reverse": True}
        ax.legend(ax.containers, bars.columns, fontsize="small", **look)
        return ax

    def _fills(self) -> Floats:
        """Each leaf has the colour of its rows in the ternary diagram."""
        inner = self._fit.structure.inner
        return np.where(inner[:, None], 1.0, tint(np.cumsum(~inner) - 1, np.ones(len(inner))))


def aitchison_tree(
    formula: str,
    data: Table,
    *,
    impurity: str = "distance",
    weights: Column | str | None = None,
    cost: Column | None = None,
    cp: float = 0.01,
    minsplit: int | None = None,
    minbucket: int | None = None,
    maxcompete: int = 4,
    maxsurrogate: int = 5,
    usesurrogate: int = 2,
    surrogatestyle: int = 0,
    maxdepth: int = 30,
    xval: int | Column = 10,
    seed: Seed = None,
) -> AitchisonTree:
    """Grow and cross-validate a tree for the composition ``cbind(part, part, ...)``.

    With `impurity="distance"` a node's risk is its weight times the mean Aitchison distance over
    its pairs of rows, and a held-out row's error is its mean distance to its leaf's training rows
    (Martins, Taconeli, Ribeiro Jr. and Gonçalves, Análise de dados composicionais via árvores de
    regressão). Time grows with the square of the rows. With "squared" the risk is the sum of
    squared distances to the centre, and time is linear. A leaf predicts its closed geometric mean.

    Parameters
    ----------
    formula, data
        The parts must be positive and present. Covariates are as in `rpart`.
    impurity
        "distance" or "squared".
    weights, cost, cp, minsplit, minbucket, maxcompete, maxsurrogate, usesurrogate
        As in `rpart`.
    surrogatestyle, maxdepth, xval, seed
        As in `rpart`.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> tree = aitchison_tree("cbind(sand, silt, clay) ~ depth", load("ArcticLake"), seed=1)
    >>> tree.centres.round(2)
          sand  silt  clay
    node
    2     0.57  0.37  0.05
    6     0.15  0.53  0.32
    7     0.05  0.50  0.45
    """
    check_choice(impurity, "impurity", ("distance", "squared"))
    control = Control.checked(
        cp=cp,
        minsplit=minsplit,
        minbucket=minbucket,
        maxcompete=maxcompete,
        maxsurrogate=maxsurrogate,
        usesurrogate=usesurrogate,
        surrogatestyle=surrogatestyle,
        maxdepth=maxdepth,
    )
    frame = model_frame(of_parts(formula), data)
    if len(frame.response) < 2 or frame.is_survival or frame.offset is not None:
        raise InputError(
            "The formula must have two or more parts and no offset, as in 'cbind(a, b, c) ~ x'."
        )
    parts, logs = list(frame.response), log_parts(frame.response, "the response").values
    frame, row_weights = usable_rows(frame, data, weights)
    if impurity == "distance" and len(frame.index) > _MOST_PAIRED_ROWS:
        raise InputError(
            f"`data` has {len(frame.index):,} rows. The mean distance compares every pair, so it "
            f"takes at most {_MOST_PAIRED_ROWS:,}. Use `impurity='squared'`, or a sample."
        )
    kind = DistanceMethod if impurity == "distance" else SquaredMethod
    method, y = kind.learn(logs[frame.kept], parts)
    fit = fit_tree(formula, frame, row_weights, method, y, control, cost=cost, xval=xval, seed=seed)
    return AitchisonTree(fit)
