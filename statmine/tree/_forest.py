"""Random forests."""

import pandas as pd

from statmine._core.columns import Column, Table
from statmine._core.options import check_flags
from statmine._core.result import frozen
from statmine._model.frame import model_frame
from statmine._trees.forest import fit_forest
from statmine._trees.training import usable_rows
from statmine.rng import Seed
from statmine.tree._ensemble import TreeEnsemble, learn_response


@frozen
class Forest(TreeEnsemble):
    """A forest from `random_forest`."""

    _KIND = "forest"

    @property
    def mtry(self) -> int:
        return int(self._fit.settings["mtry"])

    @property
    def nodesize(self) -> int:
        return int(self._fit.settings["nodesize"])

    @property
    def tree_sizes(self) -> pd.Series:
        """The number of leaves in each tree."""
        groups = self._fit.groups
        sizes = [len(group.split_variables(at)) + 1 for group in groups for at in range(len(group))]
        return pd.Series(sizes, name="leaves")

    def _title(self) -> str:
        return f"Random forest for {'classification' if self._fit.classes else 'regression'}"

    def _heading(self) -> list[str]:
        return [
            f"{self._title()}: {self.formula}",
            f"Trees: {self.ntree:,}; predictors tried at each split: {self.mtry:,} of "
            f"{len(self._fit.predictors):,}; node size: {self.nodesize:,}",
        ]


def random_forest(
    formula: str,
    data: Table,
    *,
    ntree: int = 500,
    mtry: int | None = None,
    nodesize: int | None = None,
    maxnodes: int | None = None,
    maxdepth: int | None = None,
    replace: bool = True,
    sampsize: int | Column | None = None,
    weights: Column | str | None = None,
    method: str | None = None,
    seed: Seed = None,
) -> Forest:
    """Breiman's random forest for classes or numbers, with the defaults of R's randomForest.

    Rows without a response, or without any predictor, are left out. Each split sends other missing
    values to the side where they fit best. Text and categoricals are factors, of any number of
    levels, and ordered ones are cut in their order.

    Parameters
    ----------
    formula, data
        As in `rpart`.
    ntree
        The number of trees.
    mtry
        How many predictors are drawn at each node. By default the square root of their number for
        classes, and a third of it for numbers, rounded down.
    nodesize
        A node with this many drawn rows or fewer is not split: 1 for classes, 5 for numbers.
    maxnodes, maxdepth
        The most leaves in a tree, and the most splits above a leaf. By default any number.
    replace, sampsize
        How each tree draws its rows, and how many: by default as many as there are, or 63.2% of
        them without replacement. A size for each class, as a list or a dict, draws within classes.
    weights
        Each row's relative chance of being drawn, or the name of a column.
    method
        "class" or "anova". By default "class" for text or a categorical.
    seed
        Gives the same forest on any number of threads. The draws are not those of R's packages.

    References
    ----------
    Breiman (2001), Random forests, Machine Learning 45, 5-32.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> forest = random_forest("Species ~ .", load("iris"), seed=1)
    >>> forest.oob_error < 0.07, sorted(forest.importance().nlargest(2).index)
    (True, ['Petal.Length', 'Petal.Width'])
    """
    check_flags(replace=replace)
    frame, row_weights = usable_rows(model_frame(formula, data), data, weights)
    return Forest(
        fit_forest(
            formula,
            frame,
            row_weights,
            *learn_response(frame, method),
            ntree=ntree,
            mtry=mtry,
            nodesize=nodesize,
            maxnodes=maxnodes,
            maxdepth=maxdepth,
            replace=replace,
            sampsize=sampsize,
            seed=seed,
        )
    )
