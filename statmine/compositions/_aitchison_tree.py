"""Regression trees whose response is a composition."""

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
from statmine.compositions._parts import log_parts, of_parts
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

    def plot_ternary(
        self, ax: Any = None, *, parts: list[str] | None = None, **style: Any
    ) -> "Axes":
        """The training rows in a triangle, in their leaves' colours. `parts` picks three."""
        rows, where = self._fit.method.predict(self._fit.training.y, "vector"), self.where
        chosen = list(rows if parts is None else parts)
        if len(set(chosen)) != 3 or not set(chosen) <= set(rows):
            raise InputError(
                f"A triangle shows 3 parts. Pass 3 of {listing(list(rows))} as `parts`."
            )
        # Rows that stay at an inner node follow the leaves.
        nodes = pd.unique(np.append(self.centres.index, where))
        groups = pd.Series(pd.Categorical(where.to_numpy(), nodes), name="node")
        return ternary(rows[chosen], groups=groups, ax=ax, **style)

    def plot_centres(self, ax: "Axes | None" = None) -> "Axes":
        """Each leaf's composition as a stacked bar."""
        bars = self.centres.rename(columns=literal)
        ax = bars.plot.bar(stacked=True, rot=0, ax=axes_or_new(ax), ylabel="Share", ylim=(0, 1))
        ax.legend(
            ax.containers, bars.columns, loc="upper left", bbox_to_anchor=(1, 1), reverse=True
        )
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

    Parts must be positive and present. Covariates, and all other arguments, are as in `rpart`.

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
