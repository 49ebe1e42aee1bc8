"""A fitted tree."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd

from statmine._core.columns import (
    Column,
    Floats,
    Integers,
    Table,
    as_floats,
    as_series,
    is_partitioned,
)
from statmine._core.compiled import read_only
from statmine._core.errors import InputError
from statmine._core.files import FilePath
from statmine._core.options import check_choice, check_flags, check_integer, check_number
from statmine._core.result import Result, frozen
from statmine._model.predictors import read_new_rows
from statmine._trees import storage
from statmine._trees.control import Control, draw_folds
from statmine._trees.engine.run import grow_trees
from statmine._trees.engine.validation import held_out_values, typical_complexities
from statmine._trees.fit import Fit
from statmine._trees.methods.base import Method
from statmine._trees.methods.rpart import RPART_METHODS
from statmine._trees.training import engine_data
from statmine.rng import Seed
from statmine.tree import _plot, _tables, _words

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@frozen
class Tree(Result):
    """A tree from `rpart`. The root is node 1, and the children of node k are 2k and 2k + 1."""

    _METHODS: ClassVar[tuple[type[Method], ...]] = RPART_METHODS

    _fit: Fit

    @property
    def formula(self) -> str:
        return self._fit.formula

    @property
    def control(self) -> Control:
        return self._fit.control

    @property
    def method(self) -> str:
        return self._fit.method.name

    @property
    def n_obs(self) -> int:
        return len(self._fit.training.index)

    @property
    def frame(self) -> pd.DataFrame:
        """A row for each node, in preorder. For classes, `yval` is the class's number from 1."""
        return _tables.frame(self._fit)

    @property
    def splits(self) -> pd.DataFrame:
        """Each inner node's primary split, competitors and surrogates.

        `ncat` is -1 if values below the cut, `index`, go left, and 1 if they go right. For a
        factor it is the number of levels, and `sides` has L, R or - (absent) for each.
        """
        return _tables.splits_of(self._fit)

    @property
    def cptable(self) -> pd.DataFrame:
        """Each subtree that pruning can give, with its errors as shares of the root's risk."""
        names = ["cp", "nsplit", "rel_error", "xerror", "xstd"]
        columns = dict(zip(names, self._fit.subtrees.T, strict=False))
        return pd.DataFrame(columns | {"nsplit": columns["nsplit"].astype(np.int64)})

    @property
    def where(self) -> pd.Series:
        """The number of the node at which each training row ends."""
        numbers = self._fit.structure.nodes["number"][self._fit.training.where]
        return pd.Series(numbers, self._fit.training.index, name="node")

    @property
    def variable_importance(self) -> pd.Series:
        """rpart's importance: the improvement of primary splits, and of surrogates times `adj`."""
        return _tables.importance(self._fit)

    def var_imp(self, *, surrogates: bool = False, competes: bool = True) -> pd.Series:
        """``caret::varImp``: each predictor's total `improve`, competitors included."""
        check_flags(surrogates=surrogates, competes=competes)
        return _tables.caret_importance(self._fit, surrogates, competes)

    def to_frame(self) -> pd.DataFrame:
        return _tables.frame(self._fit).assign(split=_words.branch_labels(self._fit, 7))

    def predict(self, newdata: Table | None = None, type: str | None = None) -> Any:
        """Predictions for `newdata`, or the fitted values of the training rows.

        `type` is "vector" (the mean, rate or class number), "matrix" (all of a node's values) or
        "node" (its number), and for classes also "class" and the default, "prob". A Dask
        DataFrame gives a lazy result, computed partition by partition.
        """
        by_node = self._by_node(self._fit.structure.values, type, ("node",))
        if newdata is None:
            return _rows_of(by_node, self._fit.training.where, self._fit.training.index)
        if is_partitioned(newdata):
            # Workers need no training rows, which can be far larger than the tree.
            fit = replace(self._fit, training=None)  # type: ignore[arg-type]
            light = partial(replace(self, _fit=fit).predict, type=type)
            return newdata.map_partitions(light, meta=light(newdata._meta))
        columns, index = read_new_rows(self._fit.predictors, newdata)
        return _rows_of(by_node, self._fit.descend(columns), index)

    def residuals(self, type: str = "usual") -> Any:
        """The training rows' "usual", "pearson" or "deviance" residuals."""
        check_choice(type, "type", ("usual", "pearson", "deviance"))
        values = self._fit.structure.values[self._fit.training.where]
        return self._fit.method.residuals(self._fit.training.y, values, type).set_axis(
            self._fit.training.index
        )

    def xpred(
        self,
        data: Table,
        *,
        xval: int | Column = 10,
        cp: Column | float | None = None,
        type: str = "vector",
        seed: Seed = None,
    ) -> pd.DataFrame:
        """``xpred.rpart``: each row's prediction by a tree that was grown without its fold.

        `data` is the table that the tree was fitted to. There is a column for each `cp`, by
        default a typical one for each row of the cp table.
        """
        training, cps = self._fit.training, self._typical_cps() if cp is None else _as_cps(cp)
        self._by_node(self._fit.structure.values[:1], type)
        columns, index = read_new_rows(self._fit.predictors, data)
        if len(index) != len(training.kept) or not _same_labels(
            index[training.kept], training.index
        ):
            raise InputError("`data` must be the table that the tree was fitted to, row for row.")
        weights, nodes = read_only(training.weights), self._fit.structure.nodes
        if not len(weights) and (nodes["weight"] != nodes["n"]).any():
            raise InputError("R did not keep this model's weights. Refit it with `model = TRUE`.")
        folds = draw_folds(xval, seed, training.kept, weights)
        if not len(folds.training_weights):
            raise InputError("Cross-validated predictions need at least two folds and two rows.")
        trees = grow_trees(
            self._fit.method.criterion(training.y, weights),
            engine_data(
                self._fit.predictors, np.array([x[training.kept] for x in columns]), weights
            ),
            self.control.limits(len(columns), self._fit.method.relative),
            self.control.cp,
            folds,
            full=False,
        )
        values = held_out_values(trees, folds, cps * nodes["risk"][0])
        predictions = [self._by_node(at_one_cp, type) for at_one_cp in values]
        return pd.concat(predictions, axis=1, keys=cps, names=["cp"]).set_axis(training.index)

    def prune(self, cp: float) -> Self:
        """The subtree of the splits whose complexity is above `cp`."""
        fit = self._fit.pruned(check_number(cp, "cp"))
        return self if fit is self._fit else type(self)(fit)

    def prune_1se(self) -> Self:
        """The smallest subtree whose `xerror` is within one `xstd` of the lowest."""
        if len(self._fit.subtrees) == 1:
            return self
        return self.prune(
            self._fit.subtrees[np.argmax(self._fit.subtrees[:, 3:4] <= self._one_se()), 0]
        )

    def summary(self, *, cp: float = 0.0, digits: int = 7) -> _words.Report:
        """R's ``summary``: every node above `cp`, with its competitors and surrogates."""
        return _words.summary(self._fit, check_number(cp, "cp"), _checked_digits(digits))

    def printcp(self, *, digits: int = 5) -> None:
        """Print the cp table, as R's ``printcp`` does."""
        print(_words.cp_text(self._fit, _checked_digits(digits)))

    def rules(self, *, digits: int = 7) -> _words.Report:
        """For each leaf its prediction, and the conditions that lead there, merged by variable.

        A cut has more than `digits` digits if it needs them to select exactly the leaf's rows.
        """
        return _words.rules(self._fit, _checked_digits(digits))

    def plot(
        self, ax: "Axes | None" = None, *, type: int = 2, cex: float = 1.0, digits: int = 4
    ) -> "Axes":
        """Draw the tree, in the style of ``rpart.plot``'s `type` 2, 4 or 5. `cex` scales the text.

        Type 2 puts a condition under each node, and rows that meet it go left. Type 4 labels both
        branches. Type 5 does too, but shows only the variable's name at inner nodes.
        """
        check_choice(type, "type", (2, 4, 5))
        cex = check_number(cex, "cex", 0, strict=True)
        return _plot.plot_tree(self._fit, self._fills(), ax, type, cex, _checked_digits(digits))

    def plot_cp(self, ax: "Axes | None" = None) -> "Axes":
        """R's ``plotcp``: `xerror` by size, with a line one standard error above the lowest."""
        return _plot.plot_cp(self._fit.subtrees, self._one_se(), ax)

    def save(self, path: FilePath) -> None:
        """Write the tree as JSON, with its training rows' responses but not their predictors."""
        storage.save(self._fit, path)

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Read a tree that `save` wrote. This runs no code from the file."""
        return cls(storage.load(path, cls._METHODS))

    def _text(self) -> str:
        return _words.tree_text(self._fit, 7)

    def _display(self) -> list[str | pd.DataFrame]:
        table = self.to_frame().drop(columns=["var", "ncompete", "nsurrogate"])
        table.insert(0, "split", table.pop("split"))
        return [
            f"{self._fit.method.title}: {self.formula}",
            _words.size_line(self._fit),
            table,
            *_words.why_no_split(self._fit),
        ]

    def _fills(self) -> Floats:
        return self._fit.method.colours(self._fit.structure.values)

    def _by_node(self, values: Floats, type: str | None, others: tuple[str, ...] = ()) -> Any:
        types = self._fit.method.types
        if check_choice(types[0] if type is None else type, "type", types + others) == "node":
            return pd.Series(self._fit.structure.nodes["number"], name="node")
        return self._fit.method.predict(values, type or types[0])

    def _typical_cps(self) -> Floats:
        cps = self._fit.subtrees[:, 0]
        return np.append((1 + cps[0]) / 2, typical_complexities(cps))

    def _one_se(self) -> float:
        if self._fit.subtrees.shape[1] < 5:
            raise InputError("The tree was not cross-validated. Fit it again with `xval=10`.")
        errors, spreads = self._fit.subtrees[:, 3:].T
        return errors.min() + spreads[errors.argmin()]


def _rows_of(by_node: Any, where: Integers, index: pd.Index) -> Any:
    if isinstance(by_node, pd.Series):
        return pd.Series(by_node.array.take(where), index, name=by_node.name, copy=False)
    return pd.DataFrame(by_node.to_numpy().take(where, axis=0), index, by_node.columns, copy=False)


def _same_labels(labels: pd.Index, stored: pd.Index) -> bool:
    """A saved tree keeps unusual labels as text."""
    return labels.equals(stored) or list(map(str, labels)) == list(map(str, stored))


def _as_cps(cp: Column | float) -> Floats:
    cps = as_floats(as_series([cp] if np.isscalar(cp) else cp, "`cp`"), "`cp`")
    if not len(cps):
        raise InputError("`cp` is empty; it needs at least one number.")
    return cps


def _checked_digits(digits: int) -> int:
    return check_integer(digits, "digits", 1, 17)
