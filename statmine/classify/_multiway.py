"""A fitted multiway tree, shown as statmine.tree shows its own."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from statmine._core.columns import Floats, Integers
from statmine._core.options import check_number
from statmine._core.result import Result, frozen
from statmine._model.predictors import Predictor
from statmine._trees.conditions import Condition, Cut, path_texts
from statmine._trees.diagram import check_drawable, draw_tree, percent, wrapped
from statmine._trees.methods.classes import ClassMethod
from statmine.classify._grow import LEAF, LOW, Nodes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DIGITS = 7


@frozen
class MultiwayTree(Result):
    """The nodes of a `CostSensitiveTree`, numbered in preorder from 0."""

    _nodes: Nodes
    _predictors: list[Predictor]
    _method: ClassMethod

    @property
    def n_obs(self) -> int:
        return int(self._nodes.counts[0].sum())

    @property
    def n_leaves(self) -> int:
        return int(np.count_nonzero(self._nodes.columns == LEAF))

    def to_frame(self) -> pd.DataFrame:
        """A row per node: the `split` that leads to it, and the `var` that it tests."""
        nodes, names = self._nodes, np.array([*(p.name for p in self._predictors), "<leaf>"])
        columns = {
            "parent": nodes.parents,
            "split": ["root", *(condition.text(_DIGITS) for condition in self._conditions())],
            "var": names[nodes.columns],
            "gain": nodes.gains,
            "n": nodes.counts.sum(axis=1).astype(int),
            "loss": self._losses().min(axis=1),
            "prediction": pd.Index(self._method.classes)[self._predictions()],
        }
        return pd.DataFrame(columns).rename_axis("node")

    def rules(self) -> pd.DataFrame:
        """A row per leaf, with the conditions that lead to it."""
        leaves = self.to_frame().loc[self._nodes.columns == LEAF, ["prediction", "n", "loss"]]
        words = path_texts(self._nodes.parents, self._conditions(), leaves.index, _DIGITS)
        return leaves.assign(rule=words)

    def plot(self, ax: "Axes | None" = None, *, cex: float = 1.0) -> "Axes":
        """Tests at the inner nodes, and the class and share of the rows at the leaves."""
        check_drawable(self.n_leaves, "Set `prune` or `maxdepth`.")
        nodes, values = self._nodes, self._values()
        shares, inner = nodes.counts.sum(axis=1) / nodes.counts[0].sum(), nodes.columns != LEAF
        fills = self._method.colours(values)
        fills[inner] = 1
        boxes = [
            f"{caption}\n{percent(share)}" if at == LEAF else wrapped(self._predictors[at].name)
            for at, caption, share in zip(
                nodes.columns, self._method.captions(values, 4), shares, strict=True
            )
        ]
        above = ["", *(wrapped(condition.values(4)) for condition in self._conditions())]
        cex = check_number(cex, "cex", 0, strict=True)
        return draw_tree(nodes.parents, boxes, [""] * len(boxes), above, fills, ax, cex)

    def _losses(self) -> Floats:
        """What each node's training rows would lose by each prediction."""
        return self._nodes.counts @ np.array(self._method.loss)[:, : len(self._method.classes)]

    def _predictions(self) -> Integers:
        return self._losses().argmin(axis=1)

    def _values(self) -> Floats:
        return np.column_stack([self._predictions() + 1, self._nodes.counts])

    def _conditions(self) -> list[Condition]:
        nodes, conditions = self._nodes, []
        for parent, branch in zip(nodes.parents[1:], nodes.branches[1:], strict=True):
            predictor = self._predictors[nodes.columns[parent]]
            cut = Cut(float(nodes.cuts[parent]), float(nodes.margins[parent]), predictor.time)
            if predictor.levels is not None:
                conditions.append(Condition(predictor.name, (predictor.levels[branch - 1],)))
            elif branch == LOW:
                conditions.append(Condition(predictor.name, high=cut))
            else:
                conditions.append(Condition(predictor.name, low=cut))
        return conditions

    def _text(self) -> str:
        table, printed = self.to_frame(), self._method.printed(self._values(), 4)
        width = len(str(len(table) - 1))
        lines = [
            f"{'  ' * depth}{row.Index:{width}}) {row.split} {row.n} {row.loss:g} {value}"
            + " *" * (row.var == "<leaf>")
            for row, depth, value in zip(
                table.itertuples(), self._nodes.depths, printed, strict=True
            )
        ]
        legend = f"node), split, n, {self._method.legend}\n      * denotes terminal node"
        return "\n".join([f"n= {self.n_obs}", "", legend, "", *lines])
