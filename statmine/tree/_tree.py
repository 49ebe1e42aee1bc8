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
from statmine._core.options import (
    check_choice,
    check_flags,
    check_integer,
    check_number,
    check_optional_flags,
)
from statmine._core.result import Result, frozen
from statmine._model.frame import model_frame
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
from statmine.tree import _captions, _distributions, _nodes, _plot, _tables, _words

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
        """``caret::varImp``: each predictor's total `improve`, competitors included.

        Parameters
        ----------
        surrogates, competes
            Whether to count surrogate splits, and competing ones.
        """
        check_flags(surrogates=surrogates, competes=competes)
        return _tables.caret_importance(self._fit, surrogates, competes)

    def to_frame(self) -> pd.DataFrame:
        return _tables.frame(self._fit).assign(split=_words.branch_labels(self._fit, 7))

    def predict(
        self, newdata: Table | None = None, type: str | None = None
    ) -> pd.Series | pd.DataFrame:
        """Predictions for `newdata`, or the fitted values of the training rows.

        Parameters
        ----------
        newdata
            A table, or one row. A Dask DataFrame gives a lazy result, partition by partition.
        type
            "vector" (the mean, rate or class number), "matrix" (all of a node's values) or "node"
            (its number), and for classes also "class" and the default, "prob".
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

    def residuals(self, type: str = "usual") -> pd.Series | pd.DataFrame:
        """The training rows' "usual", "pearson" or "deviance" residuals.

        Parameters
        ----------
        type
            Which of the three.
        """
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

        Parameters
        ----------
        data
            The table that the tree was fitted to.
        xval, seed
            As in `rpart`.
        cp
            The complexity for each column; by default a typical one for each row of the cp table.
        type
            As in `predict`.
        """
        training, cps = self._fit.training, self._typical_cps() if cp is None else _as_cps(cp)
        self._by_node(self._fit.structure.values[:1], type)
        columns, index = read_new_rows(self._fit.predictors, data)
        used = self._rows_in(index)
        weights, nodes = read_only(training.weights), self._fit.structure.nodes
        if not len(weights) and (nodes["weight"] != nodes["n"]).any():
            raise InputError("R did not keep this model's weights. Refit it with `model = TRUE`.")
        folds = draw_folds(xval, seed, training.kept, weights)
        if not len(folds.training_weights):
            raise InputError("Cross-validated predictions need at least two folds and two rows.")
        trees = grow_trees(
            self._fit.method.criterion(training.y, weights),
            engine_data(self._fit.predictors, np.array([x[used] for x in columns]), weights),
            self.control.limits(len(columns), self._fit.method.relative),
            self.control.cp,
            folds,
            full=False,
        )
        values = held_out_values(trees, folds, cps * nodes["risk"][0])
        predictions = [self._by_node(at_one_cp, type) for at_one_cp in values]
        return pd.concat(predictions, axis=1, keys=cps, names=["cp"]).set_axis(training.index)

    def prune(self, cp: float) -> Self:
        """The subtree of the splits whose complexity is above `cp`.

        Parameters
        ----------
        cp
            The complexity, as in the first column of `cptable`.
        """
        fit = self._fit.pruned(check_number(cp, "cp"))
        return self if fit is self._fit else type(self)(fit)

    def prune_1se(self) -> Self:
        """The smallest subtree whose `xerror` is within one `xstd` of the lowest."""
        if len(self._fit.subtrees) == 1:
            return self
        return self.prune(
            self._fit.subtrees[np.argmax(self._fit.subtrees[:, 3:4] <= self._one_se()), 0]
        )

    def snip(self, nodes: int | Column) -> Self:
        """``snip.rpart``: the tree with these nodes as leaves. As in R, `cptable` is unchanged.

        Parameters
        ----------
        nodes
            The numbers of the nodes.
        """
        return type(self)(_nodes.snipped(self._fit, _nodes.positions(self._fit, nodes)))

    def path(self, nodes: int | Column | None = None, *, digits: int = 7) -> dict[int, list[str]]:
        """``path.rpart``: for each node, the conditions on the way from the root.

        Parameters
        ----------
        nodes
            The numbers of the nodes; by default the leaves.
        digits
            The fewest digits of a cut.
        """
        leaves = np.flatnonzero(~self._fit.structure.inner)
        chosen = leaves if nodes is None else _nodes.positions(self._fit, nodes)
        return _nodes.paths(self._fit, chosen, _checked_digits(digits))

    def rsq(self) -> pd.DataFrame:
        """One minus each subtree's relative errors, which for a regression tree is R-square."""
        return _tables.rsq(self._fit)

    def summary(self, *, cp: float = 0.0, digits: int = 7) -> _words.Report:
        """R's ``summary``: every node above `cp`, with its competitors and surrogates.

        Parameters
        ----------
        cp, digits
            The complexity below which nodes are left out, and the fewest digits of a number.
        """
        return _words.summary(self._fit, check_number(cp, "cp"), _checked_digits(digits))

    def printcp(self, *, digits: int = 5) -> None:
        """Print the cp table, as R's ``printcp`` does.

        Parameters
        ----------
        digits
            The significant digits.
        """
        print(_words.cp_text(self._fit, _checked_digits(digits)))

    def rules(self, *, digits: int = 7) -> _words.Report:
        """For each leaf its prediction, and the conditions that lead there, merged by variable.

        Parameters
        ----------
        digits
            The digits of a cut, which gets more if it needs them to select exactly the leaf's rows.
        """
        return _words.rules(self._fit, _checked_digits(digits))

    def plot(
        self,
        ax: "Axes | None" = None,
        *,
        type: int = 2,
        extra: int | str = "auto",
        nn: bool = False,
        fallen_leaves: bool | None = None,
        cex: float = 1.0,
        digits: int = 4,
    ) -> "Axes":
        """Draw the tree as ``rpart.plot`` does, with a legend for more than two classes.

        Parameters
        ----------
        ax
            Where to draw. A new figure fits a page, unless its text would be under 5 points.
        type
            Types 0 to 2 give each split one condition, and rows that meet it go left: 0 has boxes
            only at the leaves, 1 puts the condition over each box, and 2 under it. Types 3 and 4
            label both branches, without and with inner boxes. Type 5 names the variable there.
        extra
            What a box adds to its prediction: 0 nothing, and 1 the counts. For classes, 2 and 3 the
            rows right and wrong; 4 each probability, 6 the second class's and 8 the predicted
            one's; 9 and 10 are 4 and 6 as shares of all rows; 5, 7 and 11 are 4, 6 and 10 without
            the class. For rates, 2 the events. Add 100 for the node's share of the rows.
        nn
            Show the nodes' numbers.
        fallen_leaves
            Put the leaves at the bottom. By default they are, if there is room.
        cex, digits
            The scale of the text, and the fewest digits of a number.
        """
        check_choice(type, "type", range(6))
        check_flags(nn=nn)
        check_optional_flags(fallen_leaves=fallen_leaves)
        cex, digits = check_number(cex, "cex", 0, strict=True), _checked_digits(digits)
        _plot.check_size(self._fit)
        boxes = _captions.box_texts(self._fit, extra, nn, digits)
        legend, fills = _plot.legend_and_fills(self._fit, self._fills())
        style: dict[str, Any] = {"legend": legend, "fallen": fallen_leaves, "digits": digits}
        return _plot.plot_tree(self._fit, fills, ax, type=type, boxes=boxes, cex=cex, **style)

    def plot_distributions(
        self,
        ax: "Axes | None" = None,
        *,
        data: Table | None = None,
        cex: float = 1.0,
        digits: int = 4,
    ) -> "Axes":
        """Draw the tree with each leaf's training rows under it, as partykit does.

        Classes, and a composition's centre, are stacked bars; numbers and rates are box plots; and
        survival is a Kaplan-Meier curve.

        Parameters
        ----------
        ax, cex, digits
            As in `plot`.
        data
            For a survival tree, which does not keep its times, the table that it was fitted to.
        """
        cex, digits = check_number(cex, "cex", 0, strict=True), _checked_digits(digits)
        _plot.check_size(self._fit)
        if (data is None) == (self.method == "exp"):
            raise InputError("`data` is needed for a survival tree, and has no use with any other.")
        times = None
        if data is not None:
            frame = model_frame(self.formula, data)
            times = np.array(list(frame.response.values())[:-1], float).T[
                self._rows_in(frame.index)
            ]
        return _distributions.plot_distributions(self._fit, times, ax, cex, digits)

    def plot_rsq(self, ax: "Axes | None" = None) -> "Axes":
        """R's ``rsq.rpart``: the table of `rsq` as curves.

        Parameters
        ----------
        ax
            Where to draw.
        """
        return _plot.plot_rsq(self.rsq(), self.method == "anova", ax)

    def plot_cp(self, ax: "Axes | None" = None) -> "Axes":
        """R's ``plotcp``: `xerror` by size, with a line one standard error above the lowest.

        Parameters
        ----------
        ax
            Where to draw.
        """
        return _plot.plot_cp(self._fit.subtrees, self._one_se(), ax)

    def save(self, path: FilePath) -> None:
        """Write the tree as JSON, with its training rows' responses but not their predictors.

        Parameters
        ----------
        path
            The file, which is replaced atomically.
        """
        storage.save(self._fit, path)

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Read a tree that `save` wrote. This runs no code from the file.

        Parameters
        ----------
        path
            The file.
        """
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

    def _rows_in(self, index: pd.Index) -> Integers:
        """Where the training rows are in the table that the tree was fitted to."""
        training = self._fit.training
        if len(index) == len(training.kept) and _same_labels(index[training.kept], training.index):
            return np.flatnonzero(training.kept)
        raise InputError(
            "`data` must be the table that the tree was fitted to, row for row; after `subset`, "
            "the rows that it chose."
        )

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
